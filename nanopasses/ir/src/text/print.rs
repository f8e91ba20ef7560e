//! Writes a program as text. Names are numbered afresh in each function, by first appearance, so that
//! the text does not depend on how many variables earlier passes made.

use crate::language::Language;
use crate::names::Names;
use crate::origin::Origin;
use crate::tree::*;
use crate::types::{Atom, Name, Type};
use arrc_values::{Operator, Scalar, ScalarType};
use rustc_hash::{FxHashMap, FxHashSet};
use std::fmt::{self, Write};

/// A program's text, with the origin of each line.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub text: String,
    pub origins: Vec<Origin>,
}

pub fn listing<L: Language>(program: &Program<L>) -> Listing {
    let mut printer = Printer::new(program);
    for entry in &program.entries {
        let name = if identifier(&entry.name) == entry.name {
            entry.name.clone()
        } else {
            format!("{:?}", entry.name)
        };
        printer.line(format!("entry {name} = {}", printer.callee(entry.function)));
    }
    for (function, id) in program.functions.iter().zip(0..) {
        printer.function(FunctionId(id), function);
    }
    printer.listing.text.push('\n');
    printer.listing
}

impl<L: Language> fmt::Display for Program<L> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&listing(self).text)
    }
}

const KEYWORDS: &[&str] = &[
    "after", "blank", "false", "fn", "if", "launch", "let", "loop", "map", "nan", "inf", "true",
    "with", "yield",
];

fn identifier(hint: &str) -> String {
    let word: String = hint
        .chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() || c == '\'' {
                c
            } else {
                '_'
            }
        })
        .collect();
    match word.trim_matches('_') {
        word if word.starts_with(|c: char| c.is_ascii_alphabetic()) => word.to_owned(),
        word => format!("v{word}"),
    }
}

/// Hands out distinct identifiers.
#[derive(Default)]
struct Identifiers {
    taken: FxHashSet<String>,
    suffixes: FxHashMap<String, u32>,
}

impl Identifiers {
    fn fresh(&mut self, hint: &str) -> String {
        let stem = identifier(hint);
        let suffix = self.suffixes.entry(stem.clone()).or_default();
        loop {
            let candidate = if *suffix == 0 {
                stem.clone()
            } else {
                format!("{stem}_{suffix}")
            };
            *suffix += 1;
            if !KEYWORDS.contains(&candidate.as_str()) && self.taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    }
}

/// How the variables of one function are written.
pub(crate) struct Spelling<'a> {
    names: &'a Names,
    identifiers: Identifiers,
    known: FxHashMap<Name, String>,
}

impl<'a> Spelling<'a> {
    fn new(names: &'a Names) -> Self {
        Self {
            names,
            identifiers: Identifiers::default(),
            known: FxHashMap::default(),
        }
    }

    /// The spelling in the listing of `function`.
    pub(crate) fn of<L: Language>(program: &'a Program<L>, function: &Function<L>) -> Self {
        let mut printer = Printer::new(program);
        printer.function(FunctionId(0), function);
        printer.spelling
    }

    pub(crate) fn atom(&mut self, atom: impl Into<Atom>) -> String {
        match atom.into() {
            Atom::Name(name) => self
                .known
                .entry(name)
                .or_insert_with(|| self.identifiers.fresh(self.names.hint(name)))
                .clone(),
            Atom::Constant(value) => constant(value),
        }
    }

    fn atoms<A: Into<Atom> + Copy>(&mut self, atoms: &[A]) -> String {
        commas(atoms, |&atom| self.atom(atom))
    }

    pub(crate) fn ty(&mut self, ty: &Type) -> String {
        match ty {
            Type::Value { element, shape } => {
                shape
                    .iter()
                    .map(|&size| format!("[{}]", self.atom(size)))
                    .collect::<String>()
                    + element.name()
            }
            Type::Accumulator(accumulator) => {
                format!(
                    "acc({}, {}, {})",
                    self.atom(accumulator.root),
                    accumulator.rank,
                    commas(&accumulator.arrays, |ty| self.ty(ty))
                )
            }
            Type::Token => "token".to_owned(),
        }
    }

    fn binder(&mut self, name: Name) -> String {
        format!("{}: {}", self.atom(name), self.ty(self.names.ty(name)))
    }

    fn binders(&mut self, binders: &[Name]) -> String {
        commas(binders, |&name| self.binder(name))
    }

    fn slice(&mut self, array: Name, slice: &[Dimension]) -> String {
        let array = self.atom(array);
        let dimensions = commas(slice, |dimension| match *dimension {
            Dimension::At(index) => self.atom(index),
            Dimension::Range { start, count, step } if step == 1.into() => {
                format!("{} :+ {}", self.atom(start), self.atom(count))
            }
            Dimension::Range { start, count, step } => {
                format!(
                    "{} :+ {} * {}",
                    self.atom(start),
                    self.atom(count),
                    self.atom(step)
                )
            }
        });
        format!("{array}[{dimensions}]")
    }
}

fn commas<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(", ")
}

fn numbers<T: ToString>(numbers: &[T]) -> String {
    commas(numbers, T::to_string)
}

fn constant(value: Scalar) -> String {
    let ty = value.ty();
    match (value.integer(), value.float()) {
        (Some(bit), _) if ty == ScalarType::Bool => (bit != 0).to_string(),
        (Some(integer), _) if ty == ScalarType::I64 => integer.to_string(),
        (Some(integer), _) => format!("{integer}{ty}"),
        (_, Some(float)) if float.is_nan() => format!("{ty}.nan"),
        (_, Some(float)) if float.is_infinite() => {
            format!("{}{ty}.inf", if float < 0.0 { "-" } else { "" })
        }
        (_, Some(float)) if ty == ScalarType::F64 => format!("{float:?}{ty}"),
        (_, Some(float)) => format!("{:?}{ty}", float as f32),
        (None, None) => unreachable!("a scalar is an integer or a float"),
    }
}

struct Printer<'a, L: Language> {
    program: &'a Program<L>,
    functions: Vec<String>,
    spelling: Spelling<'a>,
    listing: Listing,
    depth: usize,
    origin: Origin,
}

/// Continues the current line.
macro_rules! put {
    ($printer:ident, $($format:tt)*) => {{
        let text = format!($($format)*);
        $printer.listing.text.push_str(&text);
    }};
}

impl<'a, L: Language> Printer<'a, L> {
    fn new(program: &'a Program<L>) -> Self {
        let mut identifiers = Identifiers::default();
        let functions = program
            .functions
            .iter()
            .map(|function| identifiers.fresh(&function.name))
            .collect();
        let spelling = Spelling::new(&program.names);
        Self {
            program,
            functions,
            spelling,
            listing: Listing::default(),
            depth: 0,
            origin: Origin::default(),
        }
    }

    fn callee(&self, function: FunctionId) -> &str {
        self.functions
            .get(function.index())
            .map_or("unknown", String::as_str)
    }

    fn line(&mut self, text: String) {
        let separator = if self.listing.origins.is_empty() {
            ""
        } else {
            "\n"
        };
        let _infallible = write!(
            self.listing.text,
            "{separator}{:width$}{text}",
            "",
            width = 2 * self.depth
        );
        self.listing.origins.push(self.origin);
    }

    fn function(&mut self, id: FunctionId, function: &Function<L>) {
        self.spelling = Spelling::new(&self.program.names);
        self.origin = Origin::default();
        if !self.listing.origins.is_empty() {
            self.line(String::new());
        }
        self.origin = function.origin;
        let kind = match function.kind {
            FunctionKind::Ordinary => "",
            FunctionKind::Inline => "inline ",
            FunctionKind::NoInline => "noinline ",
            FunctionKind::Constant => "constant ",
        };
        let parameters = commas(
            function.body.parameters.iter().enumerate(),
            |(position, &parameter)| {
                format!(
                    "{}{}",
                    if function.consumes.contains(&position) {
                        "*"
                    } else {
                        ""
                    },
                    self.spelling.binder(parameter)
                )
            },
        );
        let results = commas(&function.results, |result| {
            let list = |word, positions: &[usize]| {
                if positions.is_empty() {
                    String::new()
                } else {
                    format!(" {word}({})", numbers(positions))
                }
            };
            self.spelling.binder(result.name)
                + &list("aliases", &result.aliases)
                + &list("shares", &result.shares)
        });
        self.line(format!(
            "{kind}fn {}({parameters}) -> ({results})",
            self.callee(id)
        ));
        self.body(&function.body);
    }

    fn body(&mut self, block: &Block<L>) {
        put!(self, " {{");
        self.depth += 1;
        let origin = self.origin;
        block
            .statements
            .iter()
            .for_each(|statement| self.statement(statement));
        self.origin = origin;
        let results = format!("yield {}", self.spelling.atoms(&block.results));
        self.line(results.trim_end().to_owned());
        self.depth -= 1;
        self.line("}".to_owned());
    }

    fn lambda(&mut self, block: &Block<L>) {
        put!(self, " ({})", self.spelling.binders(&block.parameters));
        self.body(block);
    }

    fn statement(&mut self, statement: &Statement<L>) {
        self.origin = statement.origin;
        let binders = self.spelling.binders(&statement.names);
        self.line(format!("let {binders} = "));
        self.expression(&statement.expression);
        if !statement.guards.is_empty() {
            put!(self, " after {}", self.spelling.atoms(&statement.guards));
        }
    }

    fn expression(&mut self, expression: &Expression<L>) {
        let s = &mut self.spelling;
        match expression {
            Expression::Atom(value) => put!(self, "{}", s.atom(*value)),
            Expression::Opaque(value) => put!(self, "opaque({})", s.atom(*value)),
            Expression::Trace { caption, values } => {
                put!(self, "trace({:?}, {})", caption.label, s.atoms(values))
            }
            Expression::Scalar(operator, operands) => {
                put!(self, "{operator}({})", s.atoms(operands))
            }
            Expression::Check {
                kind,
                condition,
                message,
            } => {
                let word = match kind {
                    CheckKind::Program => "check",
                    CheckKind::Limit => "check_limit",
                    CheckKind::Witness => "witness",
                };
                put!(self, "{word}({}", s.atom(*condition));
                for part in message {
                    match part {
                        MessagePart::Text(text) => put!(self, ", {text:?}"),
                        MessagePart::Value(value) => put!(self, ", {}", s.atom(*value)),
                    }
                }
                put!(self, ")");
            }
            Expression::Literal(rows) => put!(self, "[{}]", s.atoms(rows)),
            Expression::Constants(values) => put!(self, "constants({})", s.atoms(values)),
            Expression::Blank => put!(self, "blank"),
            Expression::Iota { start, step } => put!(self, "iota({})", s.atoms(&[*start, *step])),
            Expression::Replicate(value) => put!(self, "replicate({})", s.atom(*value)),
            Expression::Copy(array) => put!(self, "copy({})", s.atom(*array)),
            Expression::Concat(arrays) => put!(self, "concat({})", s.atoms(arrays)),
            Expression::Index { array, slice } => put!(self, "{}", s.slice(*array, slice)),
            Expression::Transpose { array, permutation } => {
                put!(
                    self,
                    "transpose({}, {})",
                    s.atom(*array),
                    numbers(permutation)
                )
            }
            Expression::Reshape(array) => put!(self, "reshape({})", s.atom(*array)),
            Expression::Coerce(array) => put!(self, "coerce({})", s.atom(*array)),
            Expression::Update {
                array,
                slice,
                value,
            } => {
                put!(self, "{} <- {}", s.slice(*array, slice), s.atom(*value))
            }
            Expression::Accumulate {
                accumulator,
                slice,
                values,
            } => {
                put!(
                    self,
                    "{} += {}",
                    s.slice(*accumulator, slice),
                    s.atoms(values)
                )
            }
            Expression::Call {
                function,
                arguments,
            } => {
                let arguments = s.atoms(arguments);
                put!(self, "call {}({arguments})", self.callee(*function));
            }
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                put!(self, "if {}", s.atom(*condition));
                self.body(then);
                put!(self, " else");
                self.body(otherwise);
            }
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                let carried = body.parameters.iter().skip(form.counters()).zip(initial);
                put!(
                    self,
                    "loop ({})",
                    commas(carried, |(&parameter, &value)| format!(
                        "{} = {}",
                        s.binder(parameter),
                        s.atom(value)
                    ))
                );
                match (form, body.parameters.first()) {
                    (LoopForm::For(bound), Some(&counter)) => {
                        put!(self, " for {} < {}", s.binder(counter), s.atom(*bound))
                    }
                    (LoopForm::While, Some(&condition)) => {
                        put!(self, " while {}", s.atom(condition))
                    }
                    // The verifier lists a program to say what is wrong with it.
                    (_, None) => put!(self, " with no parameter"),
                }
                self.body(body);
            }
            Expression::Map(map) => self.map("map", map),
            Expression::Launch(_, Launch { map, tiling }) => {
                self.map("launch", map);
                if let Some((_, Tiling::Workgroups)) = tiling {
                    put!(self, " by_workgroups");
                } else if let Some((
                    _,
                    Tiling::Tiles(TileShape {
                        threads,
                        registers,
                        staged,
                    }),
                )) = tiling
                {
                    put!(
                        self,
                        " tiled threads({}) registers({}) staged({staged})",
                        numbers(threads),
                        numbers(registers)
                    );
                }
            }
            Expression::WithAccumulators { targets, body } => {
                put!(self, "with");
                self.list(targets, Self::target);
                put!(self, " as");
                self.lambda(body);
            }
            Expression::Derivative {
                mode,
                function,
                arguments,
                seeds,
                ..
            } => {
                put!(
                    self,
                    "{}({}) seeds({})",
                    if *mode == Mode::Forward { "jvp" } else { "vjp" },
                    s.atoms(arguments),
                    s.atoms(seeds)
                );
                self.lambda(function);
            }
            Expression::CustomRule {
                kind,
                function,
                adjoint,
                arguments,
                ..
            } => {
                let word = match kind {
                    RuleKind::Given => "custom",
                    RuleKind::Count => "custom_count",
                    RuleKind::Replay => "custom_replay",
                };
                put!(self, "{word}({})", s.atoms(arguments));
                self.lambda(function);
                put!(self, " adjoint");
                self.lambda(adjoint);
            }
        }
    }

    fn list<T>(&mut self, items: &[T], print: impl Fn(&mut Self, &T)) {
        for (position, item) in items.iter().enumerate() {
            put!(self, "{}", if position == 0 { " " } else { ", " });
            print(self, item);
        }
    }

    fn map(&mut self, keyword: &str, map: &Map<L>) {
        let s = &mut self.spelling;
        put!(
            self,
            "{keyword} {}",
            commas(
                map.body.parameters.iter().zip(&map.space),
                |(&index, &size)| format!("{} < {}", s.atom(index), s.atom(size))
            )
        );
        if let Some(lent @ [_, ..]) = map.body.parameters.get(map.space.len()..) {
            put!(self, " ({})", s.binders(lent));
        }
        match map.parallelism {
            Parallelism::Any => {}
            Parallelism::Sequential => put!(self, " sequential"),
            Parallelism::SequentialOuter => put!(self, " sequential_outer"),
            Parallelism::SequentialInner => put!(self, " sequential_inner"),
        }
        self.body(&map.body);
        self.list(&map.outputs, |printer, output| match output {
            Output::Collect => put!(printer, "collect"),
            Output::Reduce(monoid) => printer.monoid("reduce", monoid),
            Output::Scan(monoid) => printer.monoid("scan", monoid),
            Output::Write(target) => printer.target(target),
            Output::Accumulator(accumulator) => {
                put!(printer, "lend({})", printer.spelling.atom(*accumulator))
            }
        });
    }

    fn target(&mut self, target: &Target<L>) {
        put!(
            self,
            "write({}) rank({})",
            self.spelling.atoms(&target.arrays),
            target.rank
        );
        target
            .combine
            .iter()
            .for_each(|monoid| self.monoid(" combine", monoid));
    }

    fn monoid(&mut self, keyword: &str, monoid: &Monoid<L>) {
        put!(self, "{keyword}({})", self.spelling.atoms(&monoid.neutral));
        match monoid.operator.as_operator() {
            Some(operator) if monoid.commutative => put!(self, " {operator}"),
            _ => {
                put!(
                    self,
                    "{}",
                    if monoid.commutative {
                        " commutative"
                    } else {
                        ""
                    }
                );
                self.lambda(&monoid.operator);
            }
        }
    }
}

impl<L: Language> Block<L> {
    /// The scalar operator that the block applies to its two parameters, if that is all it does.
    pub fn as_operator(&self) -> Option<Operator> {
        let ([x, y], [statement]) = (&self.parameters[..], &self.statements[..]) else {
            return None;
        };
        let Expression::Scalar(operator, operands) = &statement.expression else {
            return None;
        };
        let (x, y) = (Atom::from(*x), Atom::from(*y));
        let applied = operands[..] == [x, y] || operator.is_commutative() && operands[..] == [y, x];
        (applied && statement.guards.is_empty() && self.results == [statement.key().into()])
            .then_some(*operator)
    }
}
