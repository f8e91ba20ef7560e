//! Automatic differentiation: `jvp` and `vjp` become ordinary code, innermost first.
//!
//! Each mode takes derivative-free code and gives derivative-free code, so any nesting of the two works,
//! and no perturbation is ever confused with another. Before each round the code is inlined and
//! simplified. That only makes the cheap rules apply more often: every construct has a general one.

mod erase_custom_rules;
mod forward;
mod partials;
mod probe;
mod recursion;
mod reverse;

pub use erase_custom_rules::EraseCustomRules;
pub use probe::AddProbes;

use crate::accumulations::reduce_accumulations;
use crate::calls::CallGraph;
use crate::drop_dead_functions::drop_dead_functions;
use crate::inline::{LIMIT, bind_results, inline_calls};
use crate::simplify::{drop_dead_code, simplify};
use arrc_ir::*;
use recursion::Derived;

type L = Differentiable;
type Builder<'a> = arrc_ir::Builder<'a, L>;

/// Replaces each `jvp` and `vjp` by code that computes it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExpandDerivatives;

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
        let mut driver = Driver { inlinable: inlinable.collect(), derived: Derived::default(), budget: LIMIT };
        for function in graph.order {
            driver.function(&mut program, function)?;
        }
        while let Some((source, mode, target)) = driver.derived.next_wanted()? {
            let mut body = program.functions[source.index()].body.renamed(&mut program.names);
            driver.inline(&mut program, &mut body)?;
            recursion::define(&mut program, &mut driver.derived, body, (source, mode, target))?;
        }
        program.translate()
    }
}

struct Driver {
    inlinable: Vec<bool>,
    derived: Derived,
    budget: usize,
}

fn has_derivative(block: &Block<L>) -> bool {
    block.any(&mut |statement| matches!(statement.expression, Expression::Derivative { .. }))
}

impl Driver {
    fn function(&mut self, program: &mut Program<L>, index: usize) -> Result<(), PassError> {
        let mut is_first = true;
        while has_derivative(&program.functions[index].body) {
            Self::with_body(program, index, |program, body| self.inline_under_derivatives(program, body))?;
            simplify(program, index);
            if !std::mem::take(&mut is_first) {
                reduce_accumulations(program, index, false);
            }
            Self::with_body(program, index, |program, body| self.expand_innermost(program, body))?;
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
        let is_chosen = |callee: FunctionId| self.inlinable.get(callee.index()).is_some_and(|&inlinable| inlinable);
        while block.any(
            &mut |statement| matches!(statement.expression, Expression::Call { function, .. } if is_chosen(function)),
        ) {
            inline_calls(program, block, &is_chosen, &mut self.budget)?;
        }
        Ok(())
    }

    fn inline_under_derivatives(&mut self, program: &mut Program<L>, block: &mut Block<L>) -> Result<(), PassError> {
        block.statements.iter_mut().try_for_each(|statement| match &mut statement.expression {
            Expression::Derivative { function, .. } => self.inline(program, function),
            other => other.blocks_mut().into_iter().try_for_each(|inner| self.inline_under_derivatives(program, inner)),
        })
    }

    fn expand_innermost(&mut self, program: &mut Program<L>, block: &mut Block<L>) -> Result<(), PassError> {
        for mut statement in std::mem::take(&mut block.statements) {
            match &statement.expression {
                Expression::Derivative { mode, function, arguments, seeds, .. } if !has_derivative(function) => {
                    let mut builder = Builder::new(&mut program.names, statement.origin);
                    let mut context = Context { functions: &mut program.functions, derived: &mut self.derived };
                    let results = builder.guarded(&statement.guards, |builder| {
                        context.apply(builder, *mode, function, arguments, seeds)
                    });
                    let results = results.map_err(|error| error.or_at(statement.origin))?;
                    block.statements.extend(builder.finish());
                    block.statements.extend(bind_results(&program.names, &statement, &results));
                }
                _ => {
                    statement
                        .expression
                        .blocks_mut()
                        .into_iter()
                        .try_for_each(|inner| self.expand_innermost(program, inner))?;
                    block.statements.push(statement);
                }
            }
        }
        Ok(())
    }
}

/// What both modes need of the rest of the program.
struct Context<'a> {
    functions: &'a mut Vec<Function<L>>,
    derived: &'a mut Derived,
}

impl Context<'_> {
    /// Emits what a [`Expression::Derivative`] computes, and gives its results.
    fn apply(
        &mut self,
        builder: &mut Builder,
        mode: Mode,
        function: &Block<L>,
        arguments: &[Atom],
        seeds: &[Atom],
    ) -> Result<Vec<Atom>, PassError> {
        // The parameters keep names of their own, since an argument may also be free in the function.
        let mut function = function.renamed(builder.names);
        for (&parameter, &argument) in function.parameters.iter().zip(arguments) {
            builder.bind_to(vec![parameter], Expression::Atom(argument));
        }
        let mut results = function.results.clone();
        results.extend(match mode {
            Mode::Forward => {
                erase_custom_rules::erase(builder.names, &mut function, &|_| true);
                forward::tangents(builder, self, function, seeds)
            }
            Mode::Reverse => reverse::adjoints(builder, self, function, seeds)?,
        });
        Ok(results.into_iter().map(|result| builder.copy(result)).collect())
    }
}
