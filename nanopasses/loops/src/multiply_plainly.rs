//! Multiplies plainly in a derivative, and takes care over zeros only if a NaN comes of that.
//!
//! ```text
//! p = chain_multiply(a, b)           p = multiply(a, b)
//! q = chain_multiply(p, c)     =>    q = multiply(p, c)
//! ys[i] <- q                         r = if is_nan(q) then (the old statements) else q
//!                                    ys[i] <- r
//! ```
//!
//! The two products differ only where the plain one is NaN, and a NaN survives all arithmetic. So in a run of
//! statements without effects, it is enough to look at the values that go on to anything else.

use crate::rewrite::{Rewriter, Rule, function_pass, rewrite};
use Operator::*;
use arrc_plan::loops::*;
use arrc_values::Operator;
use rustc_hash::{FxHashMap, FxHashSet};

function_pass!(MultiplyPlainly "multiply-plainly" = |function| {
    if !function.body.any(&|own| matches!(own, Expression::Apply(ChainMultiply, _))) {
        return function;
    }
    let mut finder = Finder { types: &function.types, uses: FxHashMap::default(), runs: FxHashMap::default() };
    function.body.for_each_use(&mut |operand| *finder.uses.entry(operand).or_default() += 1);
    finder.block(&function.body);
    let plain = finder.runs.values().flat_map(|run| &run.statements).map(|own| own.results[0]).collect();
    rewrite(&function, Speculate { runs: finder.runs, plain })
});

/// The instructions that a plain product saves, and those that it takes to look at one value and to branch.
const SAVING: usize = 4;
const LOOKING: usize = 1;
const BRANCHING: usize = 2;

/// The statements of a run that depend on its products.
struct Run {
    statements: Vec<Statement>,
    /// Their results that would show a NaN, and those that are used after the run.
    watched: Vec<Variable>,
    outputs: Vec<Variable>,
}

struct Finder<'a> {
    types: &'a [Type],
    uses: FxHashMap<Operand, usize>,
    /// By their last results.
    runs: FxHashMap<Variable, Run>,
}

fn keeps_nans(expression: &Expression) -> bool {
    matches!(
        expression,
        Expression::Apply(
            Add | Subtract | Multiply | ChainMultiply | Divide | Negate | Fma,
            _
        )
    )
}

impl Finder<'_> {
    fn block(&mut self, block: &Block) {
        let (mut run, mut bound) = (Vec::new(), FxHashSet::<Operand>::default());
        for statement in &block.statements {
            statement
                .expression
                .blocks()
                .for_each(|inner| self.block(inner));
            let mut depends = false;
            statement.for_each_use(&mut |operand| depends |= bound.contains(&operand));
            let ty = statement
                .results
                .first()
                .map(|result| self.types[result.index()]);
            let is_alike = run
                .first()
                .is_none_or(|first: &&Statement| Some(self.types[first.results[0].index()]) == ty);
            let joins = is_alike && keeps_nans(&statement.expression);
            if depends && !joins {
                self.close(std::mem::take(&mut run));
                bound.clear();
            } else if joins
                && (depends || matches!(statement.expression, Expression::Apply(ChainMultiply, _)))
            {
                bound.insert(statement.results[0].into());
                run.push(statement);
            }
        }
        self.close(run);
    }

    fn close(&mut self, statements: Vec<&Statement>) {
        let mut within: FxHashMap<Operand, usize> = FxHashMap::default();
        statements.iter().for_each(|own| {
            own.for_each_use(&mut |operand| *within.entry(operand).or_default() += 1)
        });
        let results = || statements.iter().map(|own| own.results[0]);
        let watched: Vec<Variable> = results()
            .filter(|own| !within.contains_key(&(*own).into()))
            .collect();
        let outputs = results()
            .filter(|own| self.uses.get(&(*own).into()) > within.get(&(*own).into()))
            .collect();
        let products = statements
            .iter()
            .filter(|own| matches!(own.expression, Expression::Apply(ChainMultiply, _)))
            .count();
        if let Some(last) = results()
            .next_back()
            .filter(|_| SAVING * products > LOOKING * watched.len() + BRANCHING)
        {
            self.runs.insert(
                last,
                Run {
                    statements: statements.into_iter().cloned().collect(),
                    watched,
                    outputs,
                },
            );
        }
    }
}

struct Speculate {
    runs: FxHashMap<Variable, Run>,
    plain: FxHashSet<Variable>,
}

impl Rule for Speculate {
    fn replace(rewriter: &mut Rewriter<Self>, statement: &Statement) -> Option<Vec<Operand>> {
        let result = *statement
            .results
            .first()
            .filter(|own| rewriter.rule.plain.contains(own))?;
        let Expression::Apply(operator, given) = &statement.expression else {
            return None;
        };
        let given = rewriter.all(given);
        rewriter.new[result.index()] = rewriter.code.apply(
            if *operator == ChainMultiply {
                Multiply
            } else {
                *operator
            },
            &given,
        );
        if let Some(Run {
            statements,
            watched,
            outputs,
        }) = rewriter.rule.runs.remove(&result)
        {
            let sum = rewriter
                .all(&operands(&watched))
                .into_iter()
                .reduce(|sum, next| rewriter.code.add(sum, next))?;
            let mut is_nan = rewriter.code.unary(IsNan, sum);
            if let Some(mask) = is_nan
                .variable()
                .filter(|mask| rewriter.code.ty(*mask).lanes().is_some())
            {
                is_nan = rewriter.code.pure(Type::BOOL, Expression::Any(mask)).into();
            }
            let plain = rewriter.all(&operands(&outputs));
            let chosen = rewriter.branch(is_nan, |this, is_nan| {
                if !is_nan {
                    return plain.clone();
                }
                this.code.push(&[], Expression::Seldom);
                statements
                    .iter()
                    .for_each(|own| this.new[own.results[0].index()] = this.copy(own)[0]);
                this.all(&operands(&outputs))
            });
            outputs
                .iter()
                .zip(chosen)
                .for_each(|(output, value)| rewriter.new[output.index()] = value);
        }
        Some(vec![rewriter.get(result)])
    }
}
