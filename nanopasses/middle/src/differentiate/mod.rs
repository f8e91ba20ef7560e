//! Automatic differentiation: `jvp` and `vjp` become ordinary code, innermost first.
//!
//! Each mode takes derivative-free code and gives derivative-free code, so any nesting of the two works,
//! and no perturbation is ever confused with another. Before each round the code is inlined and
//! simplified. That only makes the cheap rules apply more often: every construct has a general one.
//!
//! | File | Settles, for both modes |
//! | --- | --- |
//! | [`partials`] | the slope of each scalar operator, and that zero times infinity is zero |
//! | [`integers`], [`bits`] | what passes from a float through an integer to a float |
//! | [`ties`], [`writers`] | which of equal operands, or of the writes to one position, gets the derivative |
//! | [`witness`] | that a derivative fails where its function would |
//!
//! Before reverse mode, [`journal`] prepares recursion, and the loops that no regular tape fits.

mod apply;
mod bits;
mod context;
mod entry;
mod erase_custom_rules;
mod forward;
mod integers;
mod journal;
mod partials;
mod probe;
mod recursion;
mod reverse;
mod sequential;
mod ties;
mod witness;
mod writers;

pub use entry::{Derivation, DeriveEntries, Part, Seeds};
pub use erase_custom_rules::EraseCustomRules;
pub use probe::AddProbes;

use crate::accumulations::reduce_accumulations;
use crate::calls::CallGraph;
use crate::drop_dead_functions::drop_dead_functions;
use crate::inline::{LIMIT, bind_results, inline_calls};
use crate::simplify::{drop_dead_code, simplify};
use arrc_ir::query::Liveness;
use arrc_ir::*;
use context::{Builder, Context, Derived, L};

/// Replaces each `jvp` and `vjp` by code that computes it.
#[derive(Clone, Copy, Debug)]
pub struct ExpandDerivatives {
    /// The most bytes on a loop's tapes before it keeps checkpoints.
    pub tape_bytes: i64,
    /// Whether a derivative that is NaN or infinite is a failure.
    pub checks_floats: bool,
}

impl Pass for ExpandDerivatives {
    type From = Program<Differentiable>;
    type To = Program<Differentiated>;
    const NAME: &'static str = "expand-derivatives";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        drop_dead_functions(&mut program);
        let graph = CallGraph::of(&program);
        let inlinable = program
            .functions
            .iter()
            .zip(&graph.closes_cycle)
            .map(|(function, &recurs)| !recurs && function.kind != FunctionKind::Constant);
        let mut driver = Driver {
            inlinable: inlinable.collect(),
            derived: Derived::new(self.checks_floats),
            budget: LIMIT,
            tape_bytes: self.tape_bytes,
        };
        for function in graph.order {
            driver.function(&mut program, function)?;
        }
        while let Some(request) = driver.derived.next_wanted()? {
            let model = recursion::model(&driver.derived, &request);
            let mut body = program.functions[model.index()]
                .body
                .renamed(&mut program.names);
            driver.inline(&mut program, &mut body)?;
            recursion::define(&mut program, &mut driver.derived, body, request)?;
        }
        driver
            .derived
            .marks
            .into_iter()
            .for_each(|(origin, mark)| program.origins.mark(origin, mark));
        program.translate()
    }
}

struct Driver {
    inlinable: Vec<bool>,
    derived: Derived,
    budget: usize,
    tape_bytes: i64,
}

fn has_derivative(block: &Block<L>) -> bool {
    block.any(&mut |statement| matches!(statement.expression, Expression::Derivative { .. }))
}

impl Driver {
    fn function(&mut self, program: &mut Program<L>, index: usize) -> Result<(), PassError> {
        let mut is_first = true;
        while has_derivative(&program.functions[index].body) {
            Self::with_body(program, index, |program, body| {
                self.inline_under_derivatives(program, body)
            })?;
            simplify(program, index);
            if !std::mem::take(&mut is_first) {
                reduce_accumulations(program, index, None);
            }
            Self::with_body(program, index, |program, body| {
                self.expand_innermost(
                    program,
                    &Liveness::of(&program.names, body),
                    body,
                    (Some(self.tape_bytes), true),
                )
            })?;
            drop_dead_code(program, index);
        }
        Ok(())
    }

    /// Works on a function's body while the function itself stays whole, since the body may call it.
    fn with_body(
        program: &mut Program<L>,
        index: usize,
        work: impl FnOnce(&mut Program<L>, &mut Block<L>) -> Result<(), PassError>,
    ) -> Result<(), PassError> {
        let mut body = program.functions[index].body.clone();
        work(program, &mut body)?;
        program.functions[index].body = body;
        Ok(())
    }

    fn inline(&mut self, program: &mut Program<L>, block: &mut Block<L>) -> Result<(), PassError> {
        let is_chosen = |callee: FunctionId| {
            self.inlinable
                .get(callee.index())
                .is_some_and(|&inlinable| inlinable)
        };
        inline_calls(program, block, &is_chosen, &mut self.budget)
    }

    fn inline_under_derivatives(
        &mut self,
        program: &mut Program<L>,
        block: &mut Block<L>,
    ) -> Result<(), PassError> {
        block
            .statements
            .iter_mut()
            .try_for_each(|statement| match &mut statement.expression {
                Expression::Derivative { function, .. } => self.inline(program, function),
                other => other
                    .blocks_mut()
                    .into_iter()
                    .try_for_each(|inner| self.inline_under_derivatives(program, inner)),
            })
    }

    fn expand_innermost(
        &mut self,
        program: &mut Program<L>,
        liveness: &Liveness,
        block: &mut Block<L>,
        (tape_bytes, is_outermost): (Option<i64>, bool),
    ) -> Result<(), PassError> {
        for mut statement in std::mem::take(&mut block.statements) {
            match &statement.expression {
                Expression::Derivative {
                    mode,
                    function,
                    arguments,
                    seeds,
                    ..
                } if !has_derivative(function) => {
                    let mut builder = Builder::new(&mut program.names, statement.origin);
                    let mut context = Context {
                        functions: &mut program.functions,
                        derived: &mut self.derived,
                        tape_bytes,
                        is_outermost,
                    };
                    let unused = liveness.last_used_in(&statement);
                    let is_used: Vec<bool> = statement
                        .names
                        .iter()
                        .map(|name| !unused.contains(name))
                        .collect();
                    let results = builder.guarded(&statement.guards, |builder| {
                        let function = apply::bind_parameters(builder, function, arguments);
                        apply::derivative(builder, &mut context, *mode, function, seeds, &is_used)
                    });
                    let results = results.map_err(|error| error.or_at(statement.origin))?;
                    block.statements.extend(builder.finish());
                    block
                        .statements
                        .extend(bind_results(&program.names, &statement, &results));
                }
                other => {
                    let tape_bytes = tape_bytes.filter(|_| {
                        matches!(other, Expression::If { .. } | Expression::Loop { .. })
                    });
                    let is_outermost =
                        is_outermost && !matches!(other, Expression::Derivative { .. });
                    statement
                        .expression
                        .blocks_mut()
                        .into_iter()
                        .try_for_each(|inner| {
                            self.expand_innermost(
                                program,
                                liveness,
                                inner,
                                (tape_bytes, is_outermost),
                            )
                        })?;
                    block.statements.push(statement);
                }
            }
        }
        Ok(())
    }
}
