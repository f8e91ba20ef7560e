//! Loops as text, for people.

use super::tree::*;
use std::fmt::{self, Display, Formatter};

/// A function, with what it takes to name the things that it refers to by number.
pub struct Listing<'a> {
    pub function: &'a Function,
    pub function_name: &'a dyn Fn(u32) -> String,
    pub kernel_name: &'a dyn Fn(u32) -> String,
    pub message: &'a dyn Fn(u32) -> String,
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items
        .into_iter()
        .map(|item| item.to_string())
        .collect::<Vec<_>>()
        .join(", ")
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Variable(variable) => variable.fmt(f),
            Self::Constant(value) if value.ty() == arrc_values::ScalarType::I64 => {
                f.write_str(&value.unsuffixed())
            }
            Self::Constant(value) => value.fmt(f),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Scalar(element) => element.fmt(f),
            Self::Vector(element, lanes) => write!(f, "{element}x{lanes}"),
            Self::Buffer(element) => write!(f, "[]{element}"),
        }
    }
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Scalar(operand) => operand.fmt(f),
            Self::Array(View {
                buffer,
                offset,
                axes,
            }) => {
                let axes = axes
                    .iter()
                    .map(|axis| format!("{} by {}", axis.extent, axis.stride));
                write!(
                    f,
                    "{buffer}[{}]",
                    list([offset.to_string()].into_iter().chain(axes))
                )
            }
        }
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Function {
            name,
            constant,
            body,
            ..
        } = self.function;
        writeln!(
            f,
            "{} {name}({})",
            if *constant { "constant" } else { "function" },
            self.binders(&body.parameters)
        )?;
        self.block(body, 1, f)
    }
}

impl Listing<'_> {
    fn binders(&self, variables: &[Variable]) -> String {
        list(
            variables
                .iter()
                .map(|variable| format!("{variable}: {}", self.function.types[variable.index()])),
        )
    }

    fn block(&self, block: &Block, depth: usize, f: &mut Formatter) -> fmt::Result {
        let indent = "  ".repeat(depth);
        for Statement {
            results,
            expression,
        } in &block.statements
        {
            let binders = if results.is_empty() {
                String::new()
            } else {
                self.binders(results) + " = "
            };
            writeln!(f, "{indent}{binders}{}", self.head(expression))?;
            for (position, inner) in expression.blocks().enumerate() {
                match expression {
                    _ if position == 0 => {}
                    _ if *inner == Block::default() => continue,
                    Expression::If { .. } => writeln!(f, "{indent}else")?,
                    _ => writeln!(f, "{indent}combining {}", self.binders(&inner.parameters))?,
                }
                self.block(inner, depth + 1, f)?;
            }
        }
        if block.results.is_empty() {
            Ok(())
        } else {
            writeln!(f, "{indent}give {}", list(&block.results))
        }
    }

    fn head(&self, expression: &Expression) -> String {
        use Expression::*;
        let carried = expression
            .carried()
            .filter(|(initial, ..)| !initial.is_empty());
        let carried = carried.map_or(String::new(), |(initial, parameters, _)| {
            format!(
                " with {}",
                list(
                    parameters
                        .iter()
                        .zip(initial)
                        .map(|(name, first)| format!("{name} = {first}"))
                )
            )
        });
        match expression {
            Apply(operator, operands) => format!("{operator}({})", list(operands)),
            Pack(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                format!("<{}, ...>", lanes[0])
            }
            Pack(lanes) => format!("<{}>", list(lanes)),
            Lane(vector, lane) => format!("{vector}<{lane}>"),
            Prefixes(operator, vector) => format!("prefixes {operator}({vector})"),
            Seldom => "seldom".into(),
            Commit => "commit".into(),
            Any(mask) => format!("any {mask}"),
            Length(buffer) => format!("length {buffer}"),
            Load { buffer, index } => format!("{buffer}[{index}]"),
            Store {
                buffer,
                index,
                value,
                combine: None,
            } => format!("{buffer}[{index}] <- {value}"),
            Store {
                buffer,
                index,
                value,
                combine: Some(operator),
            } => format!("{buffer}[{index}] <- {operator} {value}"),
            Check {
                condition,
                check,
                values,
            } => {
                format!(
                    "check {condition} else {:?} ({})",
                    (self.message)(*check),
                    list(values)
                )
            }
            If { condition, .. } => format!("if {condition}"),
            For {
                start,
                end,
                body,
                combine,
                ..
            } => {
                let all = if combine.is_some() { "all " } else { "" };
                format!("for {all}{} in {start}..{end}{carried}", body.parameters[0])
            }
            While { body, .. } => format!("while {}{carried}", body.parameters[0]),
            Sweep {
                start,
                end,
                lanes,
                body,
                ..
            } => {
                format!(
                    "sweep {} in {start}..{end} by {lanes}{carried}",
                    body.parameters[0]
                )
            }
            Assume(condition) => format!("assume {condition}"),
            Parallel { tasks, body, .. } => format!("parallel {} < {tasks}", body.parameters[0]),
            Call {
                function,
                arguments,
                ..
            } => format!(
                "call {}({})",
                (self.function_name)(*function),
                list(arguments)
            ),
            Routine {
                routine, arguments, ..
            } => format!("{}({})", self.routine(routine), list(arguments)),
            Retain(buffer) => format!("retain {buffer}"),
            Release(buffer) => format!("release {buffer}"),
        }
    }

    fn routine(&self, routine: &Routine) -> String {
        match routine {
            Routine::Allocate(Home::Host) => "allocate".into(),
            Routine::Allocate(Home::Undecided) => "reserve".into(),
            Routine::Constants(array) => format!("constants {}", array.type_name()),
            Routine::Volume => "volume".into(),
            Routine::Copy => "copy".into(),
            Routine::Fetch { to_write: false } => "fetch".into(),
            Routine::Fetch { to_write: true } => "fetch to write".into(),
            Routine::Product { absorbs: false } => "product".into(),
            Routine::Product { absorbs: true } => "chain product".into(),
            Routine::Trace(caption) => format!("trace {:?}", caption.label),
            Routine::Enter(activity) => format!("enter {}", activity.name()),
            Routine::Leave => "leave".into(),
            Routine::Journal(_) => "print journal".into(),
            Routine::Launch(kernel) => format!("launch {}", (self.kernel_name)(*kernel)),
            Routine::Offload(nest) => format!("offload #{nest}"),
        }
    }
}
