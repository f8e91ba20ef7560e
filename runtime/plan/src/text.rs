//! The plan as text: JSON to store it, and a listing to read it.

use crate::{Dimension, FORMAT_VERSION, Instruction, Operand, Plan, Register};
use serde::Deserialize;
use std::fmt::{self, Display, Formatter};

/// Why a stored plan cannot be run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    #[error("The plan has format version {0}, and this runtime reads up to {FORMAT_VERSION}. Update the runtime.")]
    Newer(u32),
    #[error("The plan is damaged ({0}). Build it again.")]
    Damaged(String),
}

impl Plan {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn from_json(json: &str) -> Result<Self, LoadError> {
        #[derive(Deserialize)]
        struct Header {
            format_version: u32,
        }
        let damaged = |error: serde_json::Error| LoadError::Damaged(error.to_string());
        let json = json.trim_start_matches('\u{feff}');
        match serde_json::from_str::<Header>(json).map_err(damaged)?.format_version {
            version if version > FORMAT_VERSION => Err(LoadError::Newer(version)),
            _ => serde_json::from_str(json).map_err(damaged),
        }
    }
}

/// Items with commas between them.
struct List<'a, T>(&'a [T]);

impl<T: Display> Display for List<'_, T> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(at, item)| write!(f, "{}{item}", if at == 0 { "" } else { ", " }))
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Register(register) => register.fmt(f),
            Self::Constant(value) => value.fmt(f),
        }
    }
}

impl Display for Dimension {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::At(index) => index.fmt(f),
            Self::Range { start, count, step } => write!(f, "{count} from {start} by {step}"),
        }
    }
}

impl Plan {
    fn list_instruction(&self, instruction: &Instruction, f: &mut Formatter) -> fmt::Result {
        use Instruction::*;
        match instruction {
            Move { to, from } => write!(f, "{} = {}", List(to), List(from)),
            Release(registers) => write!(f, "release {}", List(registers)),
            Scalar { to, operator, operands } => write!(f, "{to} = {operator}({})", List(operands)),
            Check { condition, check, values } => {
                let message = self.checks.get(*check as usize).map(|check| check.pieces.join("{}"));
                write!(f, "check {condition} else {:?} ({})", message.unwrap_or_default(), List(values))
            }
            Trace { label, values } => write!(f, "trace {label:?} ({})", List(values)),
            Volume { to, sizes } => write!(f, "{to} = volume [{}]", List(sizes)),
            Allocate { to, element, shape } => write!(f, "{to} = allocate [{}]{element}", List(shape)),
            Literal { to, element, shape, elements } => {
                write!(f, "{to} = [{}] as [{}]{element}", List(elements), List(shape))
            }
            Slice { to, array, slice } => write!(f, "{to} = {array}[{}]", List(slice)),
            Transpose { to, array, permutation } => write!(f, "{to} = transpose {array} ({})", List(permutation)),
            Reshape { to, array, shape } => write!(f, "{to} = reshape {array} [{}]", List(shape)),
            Read { to, array, indices } => write!(f, "{to} = read {array}[{}]", List(indices)),
            Write { array, indices, value } => write!(f, "write {array}[{}] = {value}", List(indices)),
            Copy { destination, source } => write!(f, "copy {source} into {destination}"),
            Launch { kernel, workgroups, scalars, arrays } => {
                let name =
                    self.kernels.get(*kernel as usize).map_or(format!("#{kernel}"), |kernel| kernel.name.clone());
                write!(f, "launch {name} in {workgroups} groups ({}; {})", List(scalars), List(arrays))
            }
            Jump(target) => write!(f, "jump {target}"),
            JumpUnless { condition, target } => write!(f, "jump {target} unless {condition}"),
            Call { function, arguments, results } => {
                let name = self.functions.get(*function as usize).map_or("?", |function| &function.name);
                write!(f, "{} = call {name}({})", List(results), List(arguments))
            }
            Return(values) => write!(f, "return {}", List(values)),
        }
    }
}

/// Lists the host's code, and with `{:#}` the kernels' WGSL as well.
impl Display for Plan {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for entry in &self.entries {
            writeln!(f, "entry {}: {}", entry.name, entry.signature)?;
        }
        for function in &self.functions {
            let kind = if function.constant { "constant" } else { "function" };
            writeln!(f, "\n{kind} {}({})", function.name, List(&function.parameters))?;
            for (position, instruction) in function.code.iter().enumerate() {
                write!(f, "{position:>4}  ")?;
                self.list_instruction(instruction, f)?;
                writeln!(f)?;
            }
        }
        for kernel in &self.kernels {
            let line = kernel.location.as_ref().map(|location| format!(" (line {})", location.line));
            writeln!(f, "\nkernel {}{}: {}", kernel.name, line.unwrap_or_default(), kernel.summary)?;
            if f.alternate() {
                kernel.source.lines().try_for_each(|line| writeln!(f, "{}", format!("  {line}").trim_end()))?;
            }
        }
        Ok(())
    }
}
