//! Replaces calls by the bodies of their functions.
//!
//! ```text
//! let y = call square(x)   =>   let t = multiply(x, x)
//!                               let y = t
//! ```
//!
//! A function is measured as if its own calls were inlined, which bounds the growth. Only the functions that
//! stay are written out, so a chain of calls is copied once and not once for each link. Each of those gets
//! a signature that says what its results really alias, so that callers may move more code around it.

use crate::calls::CallGraph;
use crate::drop_dead_functions::drop_dead_functions;
use arrc_ir::query::Aliases;
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most statements in a function that is inlined at several calls for the sake of speed alone.
const SMALL: usize = 400;
/// The most statements in a constant that is computed again wherever it is named.
const TRIVIAL: usize = 32;
/// The most statements that inlining may copy.
pub(crate) const LIMIT: usize = 4_000_000;

program_pass! {
    /// Inlines functions that are small, called once, or marked `#[inline]`, and drops those left unused.
    InlineFunctions "inline-functions" within LIMIT = |program| inline(program, |function: &Function<L>, size, callers| {
        function.kind == FunctionKind::Inline || function.kind == FunctionKind::Ordinary && (size <= SMALL || callers == 1)
    })
}

program_pass! {
    /// Inlines every function that is neither a constant nor recursive: kernels make no calls.
    InlineAll "inline-all" = |program| inline(program, |_, _, _| true)
}

fn inline<L: Language>(
    program: &mut Program<L>,
    is_worthwhile: impl Fn(&Function<L>, usize, usize) -> bool,
) -> Result<(), PassError> {
    let graph = CallGraph::of(program);
    let mut chosen = vec![false; program.functions.len()];
    let (mut sizes, mut budget) = (vec![0usize; program.functions.len()], LIMIT);
    let entries: FxHashSet<usize> = program
        .entries
        .iter()
        .map(|entry| entry.function.index())
        .collect();
    for &index in &graph.order {
        let (function, mut size) = (&program.functions[index], 0usize);
        function.body.for_each_statement(&mut |statement| {
            size = size.saturating_add(match statement.expression {
                Expression::Call { function, .. } if chosen[function.index()] => {
                    sizes[function.index()].saturating_add(statement.names.len())
                }
                _ => 1,
            })
        });
        let (is_constant, may_inline) = (
            function.kind == FunctionKind::Constant,
            !graph.closes_cycle[index],
        );
        let is_chosen =
            may_inline && !is_constant && is_worthwhile(function, size, graph.callers[index]);
        if !is_chosen || entries.contains(&index) {
            let mut body = std::mem::take(&mut program.functions[index].body);
            inline_calls(
                program,
                &mut body,
                &|callee| chosen[callee.index()],
                &mut budget,
            )?;
            program.functions[index].body = body;
        }
        let is_trivial = size <= TRIVIAL
            && program.functions[index]
                .body
                .statements
                .iter()
                .all(is_scalar_work);
        (sizes[index], chosen[index]) =
            (size, is_chosen || may_inline && is_constant && is_trivial);
    }
    drop_dead_functions(program);
    for index in CallGraph::of(program).order {
        narrow_aliases(program, index);
    }
    Ok(())
}

fn is_scalar_work<L: Language>(statement: &Statement<L>) -> bool {
    matches!(
        statement.expression,
        Expression::Atom(_) | Expression::Scalar(..) | Expression::Check { .. }
    )
}

/// Inlines the calls of the chosen functions at any depth of a block, and in their bodies. They do not recurse.
pub(crate) fn inline_calls<L: Language>(
    program: &mut Program<L>,
    block: &mut Block<L>,
    is_chosen: &dyn Fn(FunctionId) -> bool,
    budget: &mut usize,
) -> Result<(), PassError> {
    let mut pending: Vec<Statement<L>> = block.statements.drain(..).rev().collect();
    while let Some(mut statement) = pending.pop() {
        match &statement.expression {
            Expression::Call {
                function,
                arguments,
            } if is_chosen(*function) => {
                let callee = &program.functions[function.index()].body;
                *budget = budget.checked_sub(callee.size()).ok_or_else(|| {
                    PassError::unsupported(format!(
                        "inlining makes this program longer than {LIMIT} statements"
                    ))
                    .or_at(statement.origin)
                })?;
                let mut builder = Builder::new(&mut program.names, statement.origin);
                let results = builder.guarded(&statement.guards, |builder| {
                    builder.inline(callee, arguments)
                });
                let mut inlined = Block {
                    parameters: Vec::new(),
                    statements: builder.finish(),
                    results,
                };
                let mut origins = FxHashMap::default();
                inlined.for_each_statement_mut(&mut |inner| {
                    inner.origin = *origins
                        .entry(inner.origin)
                        .or_insert_with(|| program.origins.inlined(inner.origin, statement.origin));
                });
                inlined.statements.extend(bind_results(
                    &program.names,
                    &statement,
                    &inlined.results,
                ));
                pending.extend(inlined.statements.into_iter().rev());
            }
            _ => {
                for inner in statement.expression.blocks_mut() {
                    inline_calls(program, inner, is_chosen, budget)?;
                }
                block.statements.push(statement);
            }
        }
    }
    Ok(())
}

/// Statements that bind a statement's names to the values instead, with sizes before the arrays that mention them.
pub(crate) fn bind_results<L: Language, M: Language>(
    names: &Names,
    statement: &Statement<M>,
    values: &[Atom],
) -> Vec<Statement<L>> {
    let bind = |(&name, &value)| Statement {
        names: vec![name],
        expression: Expression::Atom(value),
        guards: statement.guards.clone(),
        origin: statement.origin,
    };
    let mut statements: Vec<_> = statement.names.iter().zip(values).map(bind).collect();
    statements.sort_by_key(|statement| !names.ty(statement.key()).is_scalar());
    statements
}

fn narrow_aliases<L: Language>(program: &mut Program<L>, index: usize) {
    let function = &program.functions[index];
    if function
        .results
        .iter()
        .all(|result| result.aliases.is_empty() && result.shares.is_empty())
    {
        return;
    }
    let aliases = Aliases::of(program, function);
    let Function { body, results, .. } = &mut program.functions[index];
    let may_alias = |a: Atom, b: Atom| {
        a.name()
            .zip(b.name())
            .is_some_and(|(a, b)| aliases.may_alias(a, b))
    };
    for (result, &value) in results.iter_mut().zip(&body.results) {
        result
            .aliases
            .retain(|&position| may_alias(value, body.parameters[position].into()));
        result
            .shares
            .retain(|&position| may_alias(value, body.results[position]));
    }
}
