//! A Rust module for a plan: a method for each entry point, and a type for each record and sum.

use super::Scope;
use arrc_runtime::{Plan, typed::LONGEST_TUPLE};
use arrc_values::{ScalarType, ValueType};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen \
    if impl in let loop macro match mod move mut override priv pub ref return self Self static struct super trait true try type \
    typeof unsafe unsized use virtual where while yield";
const DERIVE: &str =
    "#[derive(Clone, Debug, PartialEq)]\n#[allow(dead_code, non_camel_case_types, non_snake_case)]";

struct Types {
    scope: Scope,
    /// Each record or sum, spelled without sizes, and its name.
    known: Vec<(String, String)>,
    definitions: String,
}

fn camel_case(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    words
        .flat_map(|word| word.split_at_checked(1))
        .map(|(first, rest)| first.to_uppercase() + rest)
        .collect()
}

impl Types {
    /// `hint` names a record or sum that the source does not.
    fn name(&mut self, ty: &ValueType, hint: &str) -> String {
        match (ty, ty.primitive(), ty.components()) {
            (_, Some((element, rank)), _) => {
                let element = if element == ScalarType::F16 {
                    "typed::f16"
                } else {
                    element.name()
                };
                match rank {
                    0 => element.to_owned(),
                    1 => format!("Vec<{element}>"),
                    _ => format!("typed::Tensor<{element}, {rank}>"),
                }
            }
            (ValueType::Opaque(name, inner), ..) => {
                self.name(inner, name.split([' ', '[']).next().unwrap_or(hint))
            }
            (ValueType::Array(_, row), ..) => format!("Vec<{}>", self.name(row, hint)),
            (_, _, Some(components)) if components.len() <= LONGEST_TUPLE => {
                format!(
                    "({})",
                    components
                        .iter()
                        .map(|ty| self.name(ty, hint))
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            _ => {
                let spelling = ty.without_sizes().to_string();
                if let Some((_, name)) = self.known.iter().find(|(known, _)| *known == spelling) {
                    return name.clone();
                }
                let name = self.scope.name(&camel_case(hint));
                self.known.push((spelling, name.clone()));
                self.define(&name, ty);
                name
            }
        }
    }

    fn define(&mut self, name: &str, ty: &ValueType) {
        const NEXT: &str = "typed::Data::from_tree(parts.next()?)?";
        let (mut members, mut taken_apart, mut put_together) =
            (String::new(), String::new(), String::new());
        let mut scope = Scope::new(KEYWORDS);
        let (kind, to_tree, from_tree) = if let ValueType::Sum(constructors) = ty {
            for (tag, (constructor, payload)) in constructors.iter().enumerate() {
                let variant = scope.name(&camel_case(constructor));
                let list = |items: Vec<String>| {
                    if items.is_empty() {
                        String::new()
                    } else {
                        format!("({})", items.join(", "))
                    }
                };
                let each = |item: &dyn Fn(usize) -> String| {
                    (0..payload.len()).map(item).collect::<Vec<_>>()
                };
                members += &format!(
                    "    {variant}{},\n",
                    list(
                        payload
                            .iter()
                            .map(|ty| self.name(ty, constructor))
                            .collect()
                    )
                );
                let (binders, trees) = (
                    list(each(&|at| format!("x{at}"))),
                    each(&|at| format!("x{at}.to_tree()?")).join(", "),
                );
                taken_apart += &format!(
                    "            Self::{variant}{binders} => typed::Tree::Constructor({tag}, vec![{trees}]),\n"
                );
                put_together += &format!(
                    "            {tag} => Self::{variant}{},\n",
                    list(each(&|_| NEXT.to_owned()))
                );
            }
            let from_tree =
                format!("match _tag? {{\n{put_together}            _ => return None,\n        }}");
            (
                "enum",
                format!("match self {{\n{taken_apart}        }}"),
                from_tree,
            )
        } else {
            for (field, ty) in if let ValueType::Record(fields) = ty {
                &fields[..]
            } else {
                &[]
            } {
                let own = scope.name(field);
                members += &format!("    pub {own}: {},\n", self.name(ty, field));
                taken_apart += &format!("            self.{own}.to_tree()?,\n");
                put_together += &format!("            {own}: {NEXT},\n");
            }
            (
                "struct",
                format!("typed::Tree::Fields(vec![\n{taken_apart}        ])"),
                format!("Self {{\n{put_together}        }}"),
            )
        };
        self.definitions += &format!(
            "
/// `{ty}`
{DERIVE}
pub {kind} {name} {{
{members}}}

impl typed::Data for {name} {{
    fn to_tree(&self) -> Option<typed::Tree> {{
        Some({to_tree})
    }}

    #[allow(unused_mut, unused_variables)]
    fn from_tree(tree: typed::Tree) -> Option<Self> {{
        let (_tag, mut parts) = (tree.tag(), tree.into_children().into_iter());
        Some({from_tree})
    }}
}}
"
        );
    }
}

pub fn module(stem: &str, plan: &Plan) -> String {
    let scope = Scope::new("Self Program Failure Option Result Vec Some None");
    let mut types = Types {
        scope,
        known: Vec::new(),
        definitions: String::new(),
    };
    let (mut methods, mut method_names) = (String::new(), Scope::new(&format!("{KEYWORDS} new")));
    for entry in &plan.entries {
        let (mut parameters, mut trees, mut scope) =
            (String::new(), Vec::new(), Scope::new(KEYWORDS));
        for parameter in &entry.signature.parameters {
            let (name, ty) = (
                scope.name(&parameter.name),
                types.name(&parameter.ty, &parameter.name),
            );
            let (ty, tree) = match ty
                .strip_prefix("Vec<")
                .and_then(|rest| rest.strip_suffix('>'))
            {
                Some(row) => (
                    format!("&[{row}]"),
                    format!("typed::Data::rows_to_tree({name})"),
                ),
                None if matches!(parameter.ty.primitive(), Some((_, 0))) => {
                    (ty, format!("typed::Data::to_tree(&{name})"))
                }
                None => (format!("&{ty}"), format!("typed::Data::to_tree({name})")),
            };
            parameters += &format!(", {name}: {ty}");
            trees.push(tree);
        }
        methods += &format!(
            "\n    /// `{}`\n    pub async fn {}(&mut self{parameters}) -> Result<{}, Failure> {{\n        \
             self.0.run_typed({:?}, vec![{}]).await\n    }}\n",
            entry.signature,
            method_names.name(&entry.name),
            types.name(&entry.signature.result, &format!("{} output", entry.name)),
            entry.name,
            trees.join(", "),
        );
    }
    format!(
        "// Generated by `arrc build --target rust`. It needs the crate `arrc-runtime`.

use arrc_runtime::{{typed, values::Failure}};

/// The entry points. The program inside can also keep its results on the device.
pub struct Program(pub arrc_runtime::Program);

#[allow(dead_code, non_snake_case, clippy::too_many_arguments, clippy::type_complexity)]
impl Program {{
    pub fn new(device: &arrc_runtime::Device) -> Result<Self, Failure> {{
        arrc_runtime::Program::from_json(device, include_str!({:?})).map(Self)
    }}
{methods}}}
{}",
        format!("{stem}.plan.json"),
        types.definitions
    )
}
