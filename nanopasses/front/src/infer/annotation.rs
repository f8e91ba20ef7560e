//! Type expressions to types.
//!
//! An anonymous size `[]` gets a name of its own. In a function's result it is existential. Anywhere else
//! it is handed to the caller, since a pattern infers it and an abbreviation hides it.

use super::scope::{distinct, distinct_fields, dotted};
use super::*;
use arrc_syntax::Class;
use arrc_syntax::tree::{self, TypeArgument, TypeKind, TypeParameter};

/// Futhark's own limit.
const MAX_CONSTRUCTORS: usize = 256;

pub struct Annotation {
    pub ty: Type,
    pub marks: Marks,
    /// The most that any named type or arrow in it may hide.
    pub lifting: Lifting,
    pub anonymous: Vec<Id>,
}

impl Checker<'_> {
    pub fn annotation(&mut self, syntax: &tree::Type) -> Checked<Annotation> {
        let (mut anonymous, mut in_parameters) = (vec![], vec![]);
        let (ty, marks, lifting) = self.type_expression(syntax, &mut anonymous, &mut in_parameters)?;
        anonymous.extend(in_parameters);
        Ok(Annotation { ty, marks, lifting, anonymous })
    }

    /// An annotation whose anonymous sizes are to be inferred.
    pub fn inferred_annotation(&mut self, syntax: &tree::Type) -> Checked<(Type, Marks)> {
        let Annotation { ty, marks, anonymous, .. } = self.annotation(syntax)?;
        Ok((self.with_any_sizes(&anonymous, &ty, syntax.span), marks))
    }

    /// An annotation whose anonymous sizes are existential, so that each must be the size of some array.
    pub fn closed_annotation(&mut self, syntax: &tree::Type) -> Checked<Annotation> {
        let annotation = self.annotation(syntax)?;
        if let Some(size) = annotation.anonymous.iter().find(|size| !annotation.ty.witnesses(**size)) {
            let message = "a function's parameter cannot have an anonymous size here";
            let error = Diagnostic::error(Class::Size, self.program.symbols[*size].span, message);
            return Err(error.hint("name it with a size parameter, such as `[n]`").into());
        }
        Ok(Annotation { ty: Type::exists(annotation.anonymous.clone(), annotation.ty), ..annotation })
    }

    /// Brings parameters into the current scope.
    pub fn type_parameters(&mut self, parameters: &[TypeParameter]) -> Checked<Vec<Parameter>> {
        if parameters.is_empty() {
            return Ok(vec![]);
        }
        let (mut scope, mut declared) = (Structure::default(), vec![]);
        for parameter in parameters {
            declared.push(match parameter {
                TypeParameter::Size(name) => Parameter::Size(self.symbol(&name.name, name.span, Role::Local)),
                TypeParameter::Type(name, lifting) => {
                    let id = self.symbol(&name.name, name.span, Role::Type(*lifting));
                    scope.types.insert(name.name.clone(), Abbreviation::of_abstract(id, vec![], *lifting));
                    Parameter::Type(id)
                }
            });
        }
        let (sizes, types): (Vec<Parameter>, Vec<Parameter>) =
            declared.iter().partition(|parameter| matches!(parameter, Parameter::Size(_)));
        self.distinct_symbols("parameter", sizes.iter().map(|size| size.id()))?;
        self.distinct_symbols("parameter", types.iter().map(|ty| ty.id()))?;
        self.scopes.push(scope.into());
        sizes.into_iter().for_each(|size| self.bind(size.id(), Type::SIZE));
        Ok(declared)
    }

    pub fn distinct_symbols(&self, what: &str, ids: impl IntoIterator<Item = Id>) -> Checked<()> {
        distinct(what, ids.into_iter().map(|id| (self.name(id), self.program.symbols[id].span)))
    }

    /// Rejects a size parameter that the type does not mention, since nothing could give it a value.
    pub fn sizes_are_used(&self, parameters: &[Parameter], ty: &Type) -> Checked<()> {
        for parameter in parameters {
            if let Parameter::Size(id) = parameter
                && !self.resolve(ty).free_names().contains(id)
            {
                let message = format!("the size parameter `[{}]` is not used in the type", self.name(*id));
                return Err(Diagnostic::error(Class::Size, self.program.symbols[*id].span, message).into());
            }
        }
        Ok(())
    }

    fn size_expression(
        &mut self,
        syntax: Option<&tree::Expression>,
        span: Span,
        anonymous: &mut Vec<Id>,
    ) -> Checked<Size> {
        let Some(syntax) = syntax else {
            anonymous.push(self.unknown(span, "this anonymous size"));
            return Ok(Size::Name(anonymous[anonymous.len() - 1]));
        };
        let expression = self.expression_of(&Type::SIZE, syntax, "the size")?;
        self.as_size(&expression).ok_or_else(|| {
            let error = Diagnostic::error(Class::Size, syntax.span, "a size cannot bind or consume variables");
            error.hint("give it a name with `let` or `def`, and use that").into()
        })
    }

    fn type_expression(
        &mut self,
        syntax: &tree::Type,
        anonymous: &mut Vec<Id>,
        in_parameters: &mut Vec<Id>,
    ) -> Checked<(Type, Marks, Lifting)> {
        let mut most = Lifting::Unlifted;
        let mut part = |checker: &mut Self, syntax: &tree::Type, anonymous: &mut Vec<Id>| -> Checked<(Type, Marks)> {
            let (ty, marks, lifting) = checker.type_expression(syntax, anonymous, in_parameters)?;
            most = most.max(lifting);
            Ok((ty, marks))
        };
        let whole = |marked: bool| if marked { Marks::All } else { Marks::None };
        let (ty, marks) = match &syntax.kind {
            TypeKind::Named(path, arguments) => {
                return self.type_application(path, arguments, syntax.span, anonymous, in_parameters);
            }
            TypeKind::Unique(inner) => (part(self, inner, anonymous)?.0, Marks::All),
            TypeKind::Array(size, row) => {
                let size = self.size_expression(size.as_deref(), syntax.span, anonymous)?;
                let (row_type, _) = part(self, row, anonymous)?;
                if most > Lifting::Unlifted {
                    let message = "an array cannot hold functions, or values of a type declared with `~` or `^`";
                    return Err(Diagnostic::error(Class::Type, row.span, message).into());
                }
                (Type::array(size, row_type), Marks::None)
            }
            TypeKind::Record(fields) => {
                distinct_fields("field", fields)?;
                let fields = fields.iter().map(|(field, ty)| Ok((field.name.clone(), part(self, ty, anonymous)?)));
                let fields = sorted(fields.collect::<Checked<Vec<_>>>()?);
                let marks =
                    Marks::of_fields(fields.iter().map(|(name, (_, marks))| (name.clone(), marks.clone())).collect());
                (Type::Record(fields.into_iter().map(|(name, (ty, _))| (name, ty)).collect()), marks)
            }
            TypeKind::Sum(constructors) => {
                distinct_fields("constructor", constructors)?;
                let (mut all, mut marked) = (vec![], false);
                for (constructor, payload) in constructors {
                    let payload = payload.iter().map(|ty| part(self, ty, anonymous)).collect::<Checked<Vec<_>>>()?;
                    marked |= payload.iter().any(|part| part.1.any());
                    all.push((constructor.name.clone(), Type::tuple(payload.into_iter().map(|part| part.0))));
                }
                if all.len() > MAX_CONSTRUCTORS {
                    let message = format!("a sum type may have at most {MAX_CONSTRUCTORS} constructors");
                    return Err(Diagnostic::error(Class::Type, syntax.span, message).into());
                }
                (Type::Sum(sorted(all).into()), whole(marked))
            }
            TypeKind::Exists(names, body) => self.scoped(|checker| {
                let sizes: Vec<Id> =
                    names.iter().map(|name| checker.symbol(&name.name, name.span, Role::Local)).collect();
                checker.distinct_symbols("size", sizes.iter().copied())?;
                sizes.iter().for_each(|size| checker.bind(*size, Type::SIZE));
                let (ty, marks) = part(checker, body, anonymous)?;
                if let Some(size) = sizes.iter().find(|size| !ty.witnesses(**size)) {
                    let Symbol { name, span, .. } = &checker.program.symbols[*size];
                    let error = Diagnostic::error(
                        Class::Size,
                        *span,
                        format!("the existential size `{name}` is not the size of any array"),
                    );
                    return Err(Box::new(error.hint(format!("add an array of type `[{name}]()` beside the value"))));
                }
                anonymous.extend(sizes);
                Ok((ty, marks))
            })?,
            TypeKind::Function(name, parameter, result) => {
                let arrows = std::iter::successors(Some(syntax), |ty| {
                    if let TypeKind::Function(_, _, result) = &ty.kind { Some(result) } else { None }
                });
                let names = arrows
                    .filter_map(|ty| if let TypeKind::Function(name, ..) = &ty.kind { name.as_ref() } else { None });
                distinct("parameter", names.take_while(|_| name.is_some()).map(|name| (&name.name, name.span)))?;
                let Annotation { ty: parameter, marks, anonymous: unnamed, .. } = self.annotation(parameter)?;
                let mut existential = vec![];
                let (name, (result, unique)) = self.scoped(|checker| {
                    let name = name.as_ref().map(|name| checker.symbol(&name.name, name.span, Role::Local));
                    name.into_iter().for_each(|name| checker.bind(name, parameter.clone()));
                    part(checker, result, &mut existential).map(|result| (name, result))
                })?;
                in_parameters.extend(unnamed);
                let result = Type::exists(existential, result);
                let arrow = Arrow { name, parameter, consumes: marks.any(), result, unique: Some(unique) };
                return Ok((Type::Function(arrow.into()), Marks::None, Lifting::Functions));
            }
        };
        Ok((ty, marks, most))
    }

    fn type_application(
        &mut self,
        path: &[tree::Identifier],
        arguments: &[TypeArgument],
        span: Span,
        anonymous: &mut Vec<Id>,
        in_parameters: &mut Vec<Id>,
    ) -> Checked<(Type, Marks, Lifting)> {
        let definition = self.look_up("type", path, |scope| &scope.types)?;
        let parameters = &definition.scheme.parameters;
        let misapplied = |checker: &Self, message: String| {
            let declared = checker
                .print(|printer| format!("it is declared as `{}{}`", dotted(path), printer.parameters(parameters)));
            Box::new(Diagnostic::error(Class::Type, span, message).note(declared))
        };
        if parameters.len() != arguments.len() {
            let (name, count) = (dotted(path), crate::counted(parameters.len(), "argument"));
            return Err(misapplied(self, format!("the type `{name}` takes {count}, but is given {}", arguments.len())));
        }
        let mut given = vec![];
        for pair in parameters.iter().zip(arguments) {
            given.push(match pair {
                (Parameter::Size(_), TypeArgument::Size(size, span)) => {
                    Argument::Size(self.size_expression(size.as_ref(), *span, anonymous)?)
                }
                (Parameter::Type(_), TypeArgument::Type(ty)) => {
                    Argument::Type(self.type_expression(ty, anonymous, in_parameters)?.0)
                }
                (Parameter::Size(_), _) => {
                    return Err(misapplied(self, "a type is given where a size is expected".into()));
                }
                _ => {
                    let error = misapplied(self, "a size is given where a type is expected".into());
                    return Err(error.hint("an array type needs parentheses here").into());
                }
            });
        }
        let ty = self.unpack(&definition.scheme.apply(&given), span, anonymous);
        Ok((ty, Marks::None, definition.lifting))
    }
}
