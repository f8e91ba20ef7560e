//! A plan as text, for people.

use crate::Plan;
use crate::loops::Listing;
use std::fmt::{self, Display, Formatter};

/// Lists the host's code, and with `{:#}` the kernels' WGSL as well.
impl Display for Plan {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for entry in &self.entries {
            writeln!(f, "entry {}: {}", entry.name, entry.signature)?;
        }
        let named = |name: Option<&String>, number| name.cloned().unwrap_or(format!("#{number}"));
        let function_name = &|at| {
            named(
                self.functions
                    .get(at as usize)
                    .map(|function| &function.name),
                at,
            )
        };
        let kernel_name = &|at| named(self.kernels.get(at as usize).map(|kernel| &kernel.name), at);
        let message = &|at| {
            named(
                self.checks
                    .get(at as usize)
                    .map(|check| check.pieces.join("{}"))
                    .as_ref(),
                at,
            )
        };
        for function in &self.functions {
            write!(
                f,
                "\n{}",
                Listing {
                    function,
                    function_name,
                    kernel_name,
                    message
                }
            )?;
        }
        for kernel in &self.kernels {
            let line = kernel
                .location
                .as_ref()
                .map(|location| format!(" (line {})", location.line));
            writeln!(
                f,
                "\nkernel {}{}: {}",
                kernel.name,
                line.unwrap_or_default(),
                kernel.summary
            )?;
            if f.alternate() {
                kernel
                    .source
                    .lines()
                    .try_for_each(|line| writeln!(f, "{}", format!("  {line}").trim_end()))?;
            }
        }
        Ok(())
    }
}
