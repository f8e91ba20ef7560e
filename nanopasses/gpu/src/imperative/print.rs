//! Prints the imperative language. Variables are numbered in order of appearance.

use super::tree::*;
use indexmap::IndexSet;
use std::fmt;

impl fmt::Display for Imperative {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.kernels
            .iter()
            .try_for_each(|kernel| writeln!(f, "{kernel}"))?;
        self.plan.fmt(f)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "kernel {} -- {}", self.name, self.summary)?;
        for (number, Memory { element, space }) in self.memories.iter().enumerate() {
            match space {
                Space::Device { rank } => {
                    writeln!(f, "  device m{number}: {}{element}", "[]".repeat(*rank))?
                }
                Space::Table { shape } => writeln!(f, "  workgroup m{number}: {shape:?}{element}")?,
                Space::Section { table, first, last } => {
                    let first = first.map_or(":".into(), |first| first.to_string());
                    writeln!(
                        f,
                        "  workgroup m{number} = m{}[{first}, :, {last}]",
                        table.0
                    )?
                }
                Space::Workgroup { length } => {
                    writeln!(f, "  workgroup m{number}: [{length}]{element}")?
                }
                Space::Private { length } => {
                    writeln!(f, "  private m{number}: [{length}]{element}")?
                }
            }
        }
        Printer {
            kernel: self,
            seen: IndexSet::new(),
            out: f,
        }
        .steps(&self.body, 1)
    }
}

struct Printer<'a, 'f> {
    kernel: &'a Kernel,
    seen: IndexSet<Variable>,
    out: &'a mut fmt::Formatter<'f>,
}

impl Printer<'_, '_> {
    fn value(&mut self, value: impl Into<Value>) -> String {
        match value.into() {
            Value::Variable(variable) => format!("v{}", self.seen.insert_full(variable).0),
            Value::Constant(constant) => constant.to_string(),
        }
    }

    fn steps(&mut self, steps: &[Step], depth: usize) -> fmt::Result {
        for step in steps {
            let line = self.line(step);
            writeln!(self.out, "{}{line}", "  ".repeat(depth))?;
            for (position, list) in step.lists().into_iter().enumerate() {
                if position > 0 && !list.is_empty() {
                    writeln!(self.out, "{}else", "  ".repeat(depth))?;
                }
                self.steps(list, depth + 1)?;
            }
        }
        Ok(())
    }

    fn line(&mut self, step: &Step) -> String {
        let operands: Vec<String> = step
            .operands()
            .into_iter()
            .map(|value| self.value(*value))
            .collect();
        let place = |memory: &MemoryId| format!("m{}[{}]", memory.0, operands[0]);
        match step {
            Step::Define(variable, source) => {
                let source = match source {
                    Source::Apply(operator, _) => format!("{operator}({})", operands.join(", ")),
                    Source::Get(cell) => format!("c{}", cell.0),
                    Source::Load(memory, _) => place(memory),
                    Source::Fetch {
                        operator: Some(operator),
                        memory,
                        ..
                    } => {
                        format!("atomic {operator}({}, {})", place(memory), operands[1])
                    }
                    Source::Fetch {
                        operator: None,
                        memory,
                        ..
                    } => {
                        format!("atomic swap({}, {})", place(memory), operands[1])
                    }
                    Source::Scalar(position) => format!("scalar {position}"),
                    Source::Layout(memory, 0) => format!("offset of m{}", memory.0),
                    Source::Layout(memory, position) => {
                        format!("stride {} of m{}", position - 1, memory.0)
                    }
                    Source::Group => "group".into(),
                    Source::Lane => "lane".into(),
                    Source::Subgroup(part) => format!("subgroup {part:?}").to_lowercase(),
                    Source::Total(operator, _) => format!("subgroup {operator}({})", operands[0]),
                    Source::Zero => "zero".into(),
                    Source::Failed => "failed".into(),
                };
                format!(
                    "let {}: {} = {source}",
                    self.value(*variable),
                    self.kernel.type_of((*variable).into())
                )
            }
            Step::Set(cell, _) => format!("c{} <- {}", cell.0, operands[0]),
            Step::LoadFour { memory, cells, .. } => {
                let cells = cells.map(|cell| format!("c{}", cell.0));
                format!(
                    "{} <- m{}[{}]",
                    cells.join(", "),
                    memory.0,
                    operands.join(", ")
                )
            }
            Step::Store { memory, .. } => format!("{} <- {}", place(memory), operands[1]),
            Step::Atomic {
                operator, memory, ..
            } => format!("atomic {operator}({}, {})", place(memory), operands[1]),
            Step::Exchange { memory, old, .. } => {
                format!(
                    "exchange {} from {} to {} where",
                    place(memory),
                    self.value(*old),
                    operands[1]
                )
            }
            Step::If { .. } => format!("if {}", operands[0]),
            Step::For { counter, .. } => {
                format!(
                    "for {} from {} below {} by {}",
                    self.value(*counter),
                    operands[0],
                    operands[1],
                    operands[2]
                )
            }
            Step::Loop(_) => "loop".into(),
            Step::Fence => "fence".into(),
            Step::Break => "break".into(),
            Step::Return => "return".into(),
            Step::Barrier => "barrier".into(),
            Step::Fail { check, .. } => format!("fail {check}({})", operands.join(", ")),
        }
    }
}
