//! Replaces each custom rule by its function, once no derivative is left to use the rule.
//!
//! ```text
//! let y = custom(x) (a) { yield exp(a) } adjoint ...    =>    let y = exp(x)
//! ```

use crate::inline::bind_results;
use arrc_ir::*;

/// Replaces each `with_vjp` by the function that it wraps.
#[derive(Clone, Copy, Debug, Default)]
pub struct EraseCustomRules;

impl Pass for EraseCustomRules {
    type From = Program<Differentiated>;
    type To = Program<Core>;
    const NAME: &'static str = "erase-custom-rules";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for function in &mut program.functions {
            erase(&mut program.names, &mut function.body, &|_| true);
        }
        program.translate()
    }
}

pub(super) fn erase<L: Language>(
    names: &mut Names,
    block: &mut Block<L>,
    is_chosen: &dyn Fn(RuleKind) -> bool,
) {
    block.for_each_block_mut(&mut |block| {
        for statement in std::mem::take(&mut block.statements) {
            let (function, arguments) = match &statement.expression {
                Expression::CustomRule {
                    kind,
                    function,
                    arguments,
                    ..
                } if is_chosen(*kind) => (function, arguments),
                _ => {
                    block.statements.push(statement);
                    continue;
                }
            };
            let mut builder = Builder::new(names, statement.origin);
            let results = builder.guarded(&statement.guards, |builder| {
                builder.inline(function, arguments)
            });
            // The rule's results were fresh.
            let results: Vec<Atom> = results
                .into_iter()
                .map(|result| builder.copy(result))
                .collect();
            block.statements.extend(builder.finish());
            block
                .statements
                .extend(bind_results(names, &statement, &results));
        }
    });
}
