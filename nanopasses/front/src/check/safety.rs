//! Warns of each check under `#[warn(safety_checks)]` that is still in the program.
//!
//! It looks at the core, so it must come after the simplifications that decide checks.

use crate::session::Session;
use arrc_ir::{Core, Expression, Pass, PassError, Program};
use arrc_syntax::{Class, Diagnostic};

pub struct CheckSafety<'a>(pub &'a Session<'a>);

impl Pass for CheckSafety<'_> {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "check-safety";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        for function in &program.functions {
            function.body.for_each_statement(&mut |statement| {
                if let Expression::Check { .. } = statement.expression
                    && let Some(place) = program.origins.watched(statement.origin)
                    && let Some(span) = self.0.sources.borrow().span(&place)
                {
                    self.0.report(Diagnostic::warning(
                        Class::Performance,
                        span,
                        "this needs a check when the program runs",
                    ));
                }
            });
        }
        Ok(program)
    }
}
