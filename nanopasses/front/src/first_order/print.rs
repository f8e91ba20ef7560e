//! The first-order languages as text.

use super::tree::*;
use super::types::{Extent, Operand, Type, Variable};
use crate::fields::{map_fields, show_record};
use crate::words::{joined, spaced};
use arrc_syntax::{hanging, indented};
use std::fmt::{self, Display, Formatter};

impl<L: Language> Display for Program<L> {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&joined(
            self.functions.iter().enumerate(),
            "\n",
            |(at, function)| self.function(at, function),
        ))
    }
}

impl<L: Language> Program<L> {
    fn function(&self, position: usize, Function { head, body }: &Function<L>) -> String {
        let keyword = match head.convention {
            Convention::Plain(_) => "def",
            Convention::Recursive(_) => "recursive",
            Convention::Entry(_) => "entry",
        };
        let sizes = spaced(&head.sizes, |size| format!("[{}]", self.variable(*size)));
        let parameters = spaced(
            body.parameters.iter().zip(&head.consumes),
            |(parameter, consumed)| {
                format!(
                    "{}{}",
                    if *consumed { "*" } else { "" },
                    self.variable(*parameter)
                )
            },
        );
        format!(
            "{keyword} {}_{position}{sizes}{parameters} ={}\n",
            head.name,
            hanging(self.body(body))
        )
    }

    fn variable(&self, variable: Variable) -> String {
        format!(
            "{}_{}",
            self.names[variable.index()].as_deref().unwrap_or("t"),
            variable.index()
        )
    }

    fn operand(&self, operand: &Operand) -> String {
        match operand {
            Operand::Constant(value) => value.to_string(),
            Operand::Variable(variable) => self.variable(*variable),
            Operand::Record(fields) => {
                show_record(map_fields(fields, |part| self.operand(part)), " =")
            }
            Operand::Field(record, name) => format!("{}.{name}", self.operand(record)),
            Operand::Tag(sum) => format!("tag({})", self.operand(sum)),
            Operand::Length(array, dimension) => {
                format!("size({}, {dimension})", self.operand(array))
            }
        }
    }

    fn applied<'o>(&self, name: &str, operands: impl IntoIterator<Item = &'o Operand>) -> String {
        format!(
            "{name}{}",
            spaced(operands, |operand| self.operand(operand))
        )
    }

    fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Scalar(scalar) => scalar.to_string(),
            Type::Array(Extent::Known(size), row) => {
                format!("[{}]{}", self.operand(size), self.ty(row))
            }
            Type::Array(Extent::Hidden(number), row) => format!("[?{number}]{}", self.ty(row)),
            Type::Array(Extent::Unstated, row) => format!("[]{}", self.ty(row)),
            Type::Record(fields) => show_record(map_fields(fields, |part| self.ty(part)), ":"),
            Type::Sum(constructors) => {
                let payload = |payload: &Type| spaced(payload.fields(), |part| self.ty(&part.1));
                format!(
                    "({})",
                    joined(constructors.iter(), " | ", |(name, own)| format!(
                        "#{name}{}",
                        payload(own)
                    ))
                )
            }
            Type::Accumulator => "acc".into(),
        }
    }

    fn body(&self, block: &Block<L>) -> String {
        let statement = |Statement {
                             variable,
                             operation,
                             guards,
                             ..
                         }: &Statement<L>| {
            let guards = if guards.is_empty() {
                String::new()
            } else {
                format!(
                    " after {}",
                    joined(guards, ", ", |token| self.variable(*token))
                )
            };
            format!(
                "let {}{guards} ={}\n",
                self.variable(*variable),
                hanging(self.operation(operation))
            )
        };
        let keyword = if block.statements.is_empty() {
            ""
        } else {
            "in "
        };
        format!(
            "{}{keyword}{}",
            joined(&block.statements, "", statement),
            self.operand(&block.result)
        )
    }

    /// A block on a line of its own, after a word that says what it is for.
    fn lambda(&self, word: &str, block: &Block<L>) -> String {
        let parameters = spaced(&block.parameters, |parameter| self.variable(*parameter));
        indented(format!(
            "{word}{parameters} ->{}",
            hanging(self.body(block))
        ))
    }

    fn operation(&self, operation: &Operation<L>) -> String {
        match operation {
            Operation::Simple(simple) => self.simple(simple),
            Operation::Nested(nested) => self.nested(nested),
            Operation::Match { subject, cases, .. } => {
                let case = |(pattern, body): &(Pattern, Block<L>)| {
                    format!("\ncase {pattern} ->{}", hanging(self.body(body)))
                };
                self.applied("match", [subject]) + &joined(cases, "", case)
            }
            Operation::Fallible(_, Safety::Unchecked, fallible) => {
                format!("#[unsafe] {}", self.fallible(fallible))
            }
            Operation::Fallible(_, _, fallible) => self.fallible(fallible),
        }
    }

    fn fallible(&self, fallible: &Fallible) -> String {
        let step = |step: &Step<Operand>| step.show(|part| self.operand(part));
        match fallible {
            Fallible::Assert(condition, _) => self.applied("assert", [condition]),
            Fallible::Count(count) => self.applied("count", [count]),
            Fallible::Fit { value, ty, .. } => {
                format!("{} fits {}", self.operand(value), self.ty(ty))
            }
            Fallible::Strides {
                array,
                offset,
                dimensions,
            } => self.applied(
                "strides",
                [array, offset]
                    .into_iter()
                    .chain(dimensions.iter().flatten()),
            ),
            Fallible::Arithmetic(operator, _, operands) => {
                self.applied(&format!("checked {operator}"), operands)
            }
            Fallible::Range(
                _,
                Range {
                    start,
                    second,
                    end,
                    kind,
                },
            ) => {
                let start = joined([start].into_iter().chain(second), "..", |part| {
                    self.operand(part)
                });
                format!("{start}{kind}{}", self.operand(end))
            }
            Fallible::Index(array, subscripts) => {
                self.operand(array) + &step(&Step::Index(subscripts.clone()))
            }
            Fallible::Update {
                array,
                steps,
                value,
            } => {
                format!(
                    "{} with {} = {}",
                    self.operand(array),
                    joined(steps, "", step),
                    self.operand(value)
                )
            }
            Fallible::Unflatten { array, shape } => {
                self.applied("unflatten", shape.iter().chain([array]))
            }
        }
    }

    fn slice(&self, slice: &[Dimension]) -> String {
        let dimension = |dimension: &Dimension| match dimension {
            Dimension::At(index) => self.operand(index),
            Dimension::Range { start, count, step } => {
                format!(
                    "{} :+ {} * {}",
                    self.operand(start),
                    self.operand(count),
                    self.operand(step)
                )
            }
        };
        format!("[{}]", joined(slice, ", ", dimension))
    }

    fn simple(&self, simple: &Simple) -> String {
        let blank = |filling: &Filling| {
            if *filling == Filling::Zeros {
                "zeros"
            } else {
                "blank"
            }
        };
        match simple {
            Simple::Operand(operand) => self.operand(operand),
            Simple::Anchor(operand) => self.applied("anchor", [operand]),
            Simple::Scalar(operator, operands) => self.applied(&operator.to_string(), operands),
            Simple::Compare { equal, operands } => {
                joined(operands, if *equal { " == " } else { " != " }, |side| {
                    self.operand(side)
                })
            }
            Simple::Check {
                condition,
                text,
                values,
            } => self.applied(
                &format!("check {} {text:?}", self.operand(condition)),
                values,
            ),
            Simple::Token => "token".into(),
            Simple::Construct {
                ty,
                constructor,
                payload,
            } => {
                format!(
                    "{} : {}",
                    self.applied(&format!("#{constructor}"), payload),
                    self.ty(ty)
                )
            }
            Simple::Blank(ty, filling) => format!("{} {}", blank(filling), self.ty(ty)),
            Simple::BlankLike(model, filling) => {
                self.applied(&format!("{} like", blank(filling)), [model])
            }
            Simple::Coerce(value, ty) => format!("{} as {}", self.operand(value), self.ty(ty)),
            Simple::Regroup(value) => self.applied("regroup", [value]),
            Simple::Copy(value) => self.applied("copy", [value]),
            Simple::Opaque(value) => self.applied("opaque", [value]),
            Simple::Trace(caption, value) => {
                self.applied(&format!("trace {:?}", caption.label), [value])
            }
            Simple::Bytes(bytes) => format!("{:?}", String::from_utf8_lossy(bytes)),
            Simple::Array(rows) => format!("[{}]", joined(rows, ", ", |row| self.operand(row))),
            Simple::Iota { start, step, count } => self.applied("iota", [count, start, step]),
            Simple::SensitiveIota(count) => self.applied("sensitive iota", [count]),
            Simple::Replicate { count, row } => self.applied("replicate", [count, row]),
            Simple::Concat(parts) => self.applied("concat", parts),
            Simple::Transpose(array) => self.applied("transpose", [array]),
            Simple::Reshape {
                array,
                dimensions,
                outer,
            } => self.applied(
                &format!("reshape {dimensions} of {} to", self.operand(array)),
                outer,
            ),
            Simple::Index(array, slice) => self.operand(array) + &self.slice(slice),
            Simple::Update {
                array,
                fields,
                slice,
                value,
            } => {
                let place = self.slice(slice) + &joined(fields, "", |name| format!(".{name}"));
                format!(
                    "{} with {place} = {}",
                    self.operand(array),
                    self.operand(value)
                )
            }
            Simple::Accumulate {
                accumulator,
                place,
                value,
            } => {
                format!(
                    "{} with {} += {}",
                    self.operand(accumulator),
                    self.slice(std::slice::from_ref(place)),
                    self.operand(value)
                )
            }
            Simple::Call {
                function,
                sizes,
                arguments,
            } => {
                let sizes = spaced(sizes, |size| format!("[{}]", self.operand(size)));
                self.applied(
                    &format!(
                        "{}_{}{sizes}",
                        self.functions[function.0].head.name, function.0
                    ),
                    arguments,
                )
            }
        }
    }

    fn monoid(&self, word: &str, monoid: &Monoid<Block<L>>) -> String {
        self.lambda(
            &format!("{word} from {} by", self.operand(&monoid.neutral)),
            &monoid.operator,
        )
    }

    fn target(&self, Target { array, combine }: &Target<Block<L>>) -> String {
        self.applied(" into", [array])
            + &joined(combine, "", |monoid| self.monoid("combine", monoid))
    }

    fn nested(&self, nested: &Nested<Block<L>>) -> String {
        match nested {
            Nested::If {
                condition, arms, ..
            } => {
                let [yes, no] = arms.each_ref().map(|arm| hanging(self.body(arm)));
                format!("if {}\nthen{yes}\nelse{no}", self.operand(condition))
            }
            Nested::Loop {
                form,
                initial,
                ty,
                body,
                ..
            } => {
                let form = match form {
                    LoopForm::For(bound) => self.applied(" below", [bound]),
                    LoopForm::While(condition) => self.lambda("while", condition),
                };
                format!(
                    "loop {} : {}{form}{}",
                    self.operand(initial),
                    self.ty(ty),
                    self.lambda("do", body)
                )
            }
            Nested::Map {
                count,
                body,
                output,
                ..
            } => {
                let output = match output {
                    Output::Collect(row) => format!(" rows {}", self.ty(row)),
                    Output::Reduce(monoid) => self.monoid("reduce", monoid),
                    Output::Scan(monoid) => self.monoid("scan", monoid),
                    Output::Write(target) => self.target(target),
                    Output::Lend(accumulator) => self.applied(" lending", [accumulator]),
                };
                self.applied("map", [count]) + &output + &self.lambda("each", body)
            }
            Nested::WithAccumulator { target, body } => {
                format!(
                    "accumulate{}{}",
                    self.target(target),
                    self.lambda("do", body)
                )
            }
            Nested::Derivative {
                mode,
                function,
                point,
                seed,
                ..
            } => {
                self.applied(
                    if *mode == arrc_ir::Mode::Forward {
                        "jvp"
                    } else {
                        "vjp"
                    },
                    [point, seed],
                ) + &self.lambda("of", function)
            }
            Nested::CustomRule {
                function,
                rule,
                point,
                ..
            } => {
                self.applied("custom", [point])
                    + &self.lambda("of", function)
                    + &self.lambda("adjoint", rule)
            }
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        match self {
            Self::Any => formatter.write_str("_"),
            Self::Constant(value) => value.fmt(formatter),
            Self::Record(fields) => {
                formatter.write_str(&show_record(map_fields(fields, Self::to_string), " ="))
            }
            Self::Constructor(name, _, payload) => write!(formatter, "#{name} {payload}"),
        }
    }
}
