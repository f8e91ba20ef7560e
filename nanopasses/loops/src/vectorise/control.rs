//! Blocks, branches and loops in lanes. Where the lanes disagree, a mask says which are running: both arms
//! of a branch run, and a loop goes on until its last lane is done.

use super::facts::Facts;
use super::lanes::{Lanes, Widener, fold, repeated};
use arrc_plan::loops::*;
use arrc_values::{Operator, Scalar, ScalarType};

/// An arm with no more statements than this, all simple, runs without first asking whether any lane wants it.
const SHORT_ARM: usize = 12;

pub struct Swept {
    pub reached: Operand,
    pub totals: Vec<Operand>,
    /// Whether it leaves the first and last points to single steps.
    pub has_edges: bool,
}

/// Writes the sweep for a loop's body. `None` if the body cannot run in lanes. The
/// totals are vectors, unless they are running ones. The sweep's own buffers go at the depth `around`.
pub fn sweep(
    code: &mut Builder,
    old: &Function,
    outside: &[Operand],
    (body, facts): (&Block, &Facts),
    [start, end]: [Operand; 2],
    (lanes, around): (u8, usize),
    totals: &[Operand],
) -> Option<Swept> {
    let types = code.types_of(&[&[start], totals].concat());
    code.enter(Frame::Repeated);
    let (parameters, head) = (code.fresh_all(&types), Some(code.depth()));
    // Whatever depends only on the counter goes before this, in the head.
    code.enter(Frame::Repeated);
    let mut widener = Widener {
        around,
        ..widener(code, old, outside, facts, lanes, head)
    };
    // With room for only one vector, its masks are constants or can be hoisted.
    let is_single = start
        .integer()
        .is_some_and(|start| end.integer() == Some(start + i128::from(lanes)));
    let first = if is_single {
        start
    } else {
        parameters[0].into()
    };
    let counter = Lanes::Affine {
        first,
        step: 1.into(),
    };
    let in_order = widener.at(first, 1.into(), lanes - 1);
    widener
        .assumed
        .insert(widener.code.binary(Operator::LessEqual, first, in_order));
    let arguments = [counter]
        .into_iter()
        .chain(
            operands(&parameters[1..])
                .into_iter()
                .map(|own| widener.lanes_of(own)),
        )
        .collect();
    let results =
        widener
            .block(body, arguments)
            .and_then(|results| match facts.running.is_empty() {
                true => widener.vectors(&results),
                false => body.parameters[1..]
                    .iter()
                    .map(|parameter| widener.running.get(parameter).copied())
                    .collect(),
            });
    let has_edges = widener.has_edges;
    let rest = code.leave(Vec::new(), Vec::new());
    let mut body = code.leave(parameters, Vec::new());
    body.statements.extend(rest.statements);
    body.results = results?;
    let last = operands(&code.push(
        &types,
        Expression::Sweep {
            start,
            end,
            lanes,
            initial: totals.to_vec(),
            body,
            site: code.site,
        },
    ));
    Some(Swept {
        reached: last[0],
        totals: last[1..].to_vec(),
        has_edges,
    })
}

/// Whether [`combine_vectors`] can write a combining block.
pub fn combines_in_lanes(combine: &Block, types: &[Type]) -> bool {
    let suits =
        |result: &Variable| matches!(types[result.index()], Type::Scalar(ty) if has_vectors(ty));
    let mut all_suit = !combine.any(&|own| !own.is_pure() && !matches!(own, Expression::If { .. }));
    combine.for_each_statement(&mut |statement| all_suit &= statement.results.iter().all(suits));
    all_suit
}

/// Applies a loop's combining block to vectors, outside any sweep.
pub fn combine_vectors(
    code: &mut Builder,
    old: &Function,
    outside: &[Operand],
    (combine, facts): (&Block, &Facts),
    vectors: &[Operand],
) -> Option<Vec<Operand>> {
    let lanes = code
        .ty(vectors[0])
        .lanes()
        .filter(|_| combines_in_lanes(combine, &old.types))?;
    let mut widener = widener(code, old, outside, facts, lanes, None);
    let results = widener.block(
        combine,
        vectors.iter().copied().map(Lanes::Vector).collect(),
    )?;
    widener.vectors(&results)
}

fn widener<'a>(
    code: &'a mut Builder,
    old: &'a Function,
    outside: &'a [Operand],
    facts: &'a Facts,
    count: u8,
    head: Option<usize>,
) -> Widener<'a> {
    let (values, assumed, around, interleaved, staged, running) = Default::default();
    let may_leave = head.is_some();
    Widener {
        code,
        old,
        outside,
        facts,
        count,
        values,
        mask: None,
        head,
        around,
        interleaved,
        staged,
        running,
        may_leave,
        has_edges: false,
        assumed,
    }
}

impl Widener<'_> {
    fn all(&self, operands: &[Operand]) -> Vec<Lanes> {
        operands.iter().map(|operand| self.get(*operand)).collect()
    }

    fn vectors(&mut self, values: &[Lanes]) -> Option<Vec<Operand>> {
        values.iter().map(|value| self.vector(value)).collect()
    }

    fn block(&mut self, block: &Block, arguments: Vec<Lanes>) -> Option<Vec<Lanes>> {
        self.values
            .extend(block.parameters.iter().copied().zip(arguments));
        for statement in &block.statements {
            let results = self.statement(statement)?;
            self.values
                .extend(statement.results.iter().copied().zip(results));
            statement
                .results
                .iter()
                .for_each(|result| self.stage(*result));
        }
        Some(self.all(&block.results))
    }

    /// Writes a nested block, and closes it even if that fails.
    fn enclosed<T>(
        &mut self,
        frame: Frame,
        types: &[Type],
        write: impl FnOnce(&mut Self, &[Operand]) -> Option<T>,
    ) -> Option<(Block, T)> {
        self.code.enter(frame);
        let parameters = self.code.fresh_all(types);
        let written = write(self, &operands(&parameters));
        let block = self.code.leave(parameters, Vec::new());
        Some((block, written?))
    }

    /// The lanes that are running, and for which the condition holds.
    fn narrowed(&mut self, condition: Operand) -> Operand {
        self.mask.map_or(condition, |mask| {
            self.code.binary(Operator::And, mask, condition)
        })
    }

    fn under<T>(&mut self, mask: Operand, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.mask.replace(mask);
        let written = write(self);
        self.mask = outer;
        written
    }

    fn statement(
        &mut self,
        Statement {
            results,
            expression,
        }: &Statement,
    ) -> Option<Vec<Lanes>> {
        if expression.is_loop()
            && expression
                .blocks()
                .any(|body| self.facts.combines_in_shared_memory(body))
        {
            self.commit();
        }
        match expression {
            Expression::Apply(operator, both) if self.facts.running.contains_key(&results[0]) => {
                Some(vec![self.run_on(results[0], *operator, both)?])
            }
            Expression::Routine { arguments, .. } => {
                self.allocate(results[0], arguments).map(|()| Vec::new())
            }
            Expression::Apply(operator, operands) => {
                let is_expected = self.mask.is_none() && self.facts.expected.contains(&results[0]);
                Some(vec![self.apply(
                    *operator,
                    &self.all(operands),
                    is_expected,
                )?])
            }
            Expression::Load { buffer, index } => Some(vec![self.load(
                Some(results[0]),
                *buffer,
                &self.get(*index),
            )?]),
            Expression::Store {
                buffer,
                index,
                value,
                combine,
            } => self
                .store(*buffer, &self.get(*index), &self.get(*value), *combine)
                .map(|()| Vec::new()),
            Expression::Seldom => Some(self.code.push(&[], Expression::Seldom)).map(|_| Vec::new()),
            Expression::Check { condition, .. } => {
                self.check(&self.get(*condition)).map(|()| Vec::new())
            }
            Expression::If {
                condition,
                then,
                otherwise,
            } => match self.get(*condition) {
                Lanes::Uniform(condition) => self.together(condition, [then, otherwise]),
                condition => self.apart(&condition, [then, otherwise], results),
            },
            Expression::For {
                start,
                end,
                initial,
                body,
                ..
            } => match (self.get(*start), self.get(*end)) {
                (Lanes::Uniform(start), Lanes::Uniform(end)) => {
                    self.loop_together(Some([start, end]), initial, body)
                }
                (start, end) => self.count_apart([start, end], initial, body, results),
            },
            Expression::While { initial, body } => match self.facts.varies(body.parameters[0]) {
                false => self.loop_together(None, initial, body),
                true => self.loop_apart(self.all(initial), results, |this, state| {
                    this.block(body, state)
                }),
            },
            _ => None,
        }
    }

    /// A running total's value in each lane: the prefixes of what the lanes add, after the total so far.
    fn run_on(&mut self, next: Variable, operator: Operator, both: &[Operand]) -> Option<Lanes> {
        let parameter = self.facts.running[&next];
        let (Lanes::Uniform(before), term) = (
            self.get(parameter),
            both[usize::from(both[0] == parameter.into())],
        ) else {
            return None;
        };
        let terms = self
            .vector(&self.get(term))
            .filter(|terms| self.code.ty(*terms).element() != ScalarType::Bool)?;
        let (lanes, total) = if self.facts.uses(next) == 1 {
            // Only the next iteration wants it.
            (terms, fold(self.code, operator, terms))
        } else {
            let prefixes = self.code.pure(
                self.code.ty(terms),
                Expression::Prefixes(operator, terms.variable()?),
            );
            let last = self.code.pure(
                self.code.ty(before),
                Expression::Lane(prefixes, self.count - 1),
            );
            (self.code.binary(operator, before, prefixes), last.into())
        };
        self.running
            .insert(parameter, self.code.binary(operator, before, total));
        Some(Lanes::Vector(lanes))
    }

    /// A lane that fails makes the old body fail, so it does not matter what has been stored by then.
    fn check(&mut self, condition: &Lanes) -> Option<()> {
        let conditions = match (condition, self.mask) {
            (Lanes::Uniform(same), _) => vec![*same],
            (Lanes::Each(all), None) => all.clone(),
            _ => {
                let holds = self.vector(condition)?;
                let fails = self.code.unary(Operator::Not, holds);
                let fails = self.narrowed(fails);
                let any = self.any(fails);
                vec![self.code.unary(Operator::Not, any)]
            }
        };
        for condition in conditions
            .into_iter()
            .filter(|condition| *condition != true.into())
        {
            self.code.push(&[], Expression::Assume(condition));
        }
        Some(())
    }

    /// A branch on which all lanes agree.
    fn together(&mut self, condition: Operand, arms: [&Block; 2]) -> Option<Vec<Lanes>> {
        if let Some(known) = condition.integer() {
            return self.block(arms[usize::from(known == 0)], Vec::new());
        }
        // Each arm offers its results as they are and as vectors, since it depends on the other which will do.
        let [then, otherwise] = arms.map(|arm| {
            self.enclosed(Frame::Branch, &[], |this, _| {
                let results = this.block(arm, Vec::new())?;
                Some(
                    results
                        .into_iter()
                        .map(|value| (this.vector(&value), value))
                        .collect::<Vec<_>>(),
                )
            })
        });
        let ((mut then, from_then), (mut otherwise, from_otherwise), mut steps) =
            (then?, otherwise?, Vec::new());
        for ((one_vector, one), (other_vector, other)) in from_then.into_iter().zip(from_otherwise)
        {
            let (one, other, step) = match (one, other) {
                (Lanes::Uniform(one), Lanes::Uniform(other)) if !self.code.ty(one).is_buffer() => {
                    (one, other, None)
                }
                (
                    Lanes::Affine { first, step },
                    Lanes::Affine {
                        first: other,
                        step: same,
                    },
                ) if step == same && step.constant().is_some() => (first, other, Some(step)),
                _ => (one_vector?, other_vector?, None),
            };
            then.results.push(one);
            otherwise.results.push(other);
            steps.push(step);
        }
        let merged = self.code.push(
            &self.code.types_of(&then.results),
            Expression::If {
                condition,
                then,
                otherwise,
            },
        );
        let lanes = |(first, step): (Operand, Option<Operand>)| {
            step.map_or(self.lanes_of(first), |step| Lanes::Affine { first, step })
        };
        Some(
            operands(&merged)
                .into_iter()
                .zip(steps)
                .map(lanes)
                .collect(),
        )
    }

    fn apart(
        &mut self,
        condition: &Lanes,
        [then, otherwise]: [&Block; 2],
        results: &[Variable],
    ) -> Option<Vec<Lanes>> {
        let holds = self.vector(condition)?;
        let fails = self.code.unary(Operator::Not, holds);
        let (one, other) = (
            self.arm(holds, then, results)?,
            self.arm(fails, otherwise, results)?,
        );
        let choose = |(one, other): (Lanes, Lanes)| {
            let (one, other) = (self.vector(&one)?, self.vector(&other)?);
            Some(Lanes::Vector(self.code.select(holds, one, other)))
        };
        one.into_iter().zip(other).map(choose).collect()
    }

    /// Runs an arm in the lanes for which the condition holds. In the others its results mean nothing.
    fn arm(&mut self, condition: Operand, arm: &Block, results: &[Variable]) -> Option<Vec<Lanes>> {
        let mask = self.narrowed(condition);
        let is_costly = |expression: &Expression| match expression {
            Expression::Apply(operator, operands) => {
                let ty = operands[0].ty(&self.old.types).element();
                !is_vector_operator(*operator, ty) && *operator != Operator::Convert(ty)
            }
            other => !matches!(other, Expression::Load { .. } | Expression::If { .. }),
        };
        if arm.size() <= SHORT_ARM && !arm.any(&is_costly) {
            return self.under(mask, |this| this.block(arm, Vec::new()));
        }
        let (mut then, values) = self.enclosed(Frame::Branch, &[], |this, _| {
            let values = this.under(mask, |this| this.block(arm, Vec::new()))?;
            this.vectors(&values)
        })?;
        let blank = |result: &Variable| {
            repeated(
                self.code,
                Scalar::zero(self.old.types[result.index()].element()).into(),
                self.count,
            )
        };
        let otherwise = Block {
            results: results.iter().map(blank).collect(),
            ..Block::default()
        };
        let (condition, types) = (self.any(mask), self.code.types_of(&values));
        then.results = values;
        Some(
            operands(&self.code.push(
                &types,
                Expression::If {
                    condition,
                    then,
                    otherwise,
                },
            ))
            .into_iter()
            .map(Lanes::Vector)
            .collect(),
        )
    }

    /// What a loop carries: a vector for each value that varies.
    fn carry(&mut self, parameters: &[Variable], values: &[Lanes]) -> Option<Vec<Operand>> {
        let carried = |(parameter, value): (&Variable, &Lanes)| match value {
            Lanes::Uniform(same) if !self.facts.varies(*parameter) => {
                Some(*same).filter(|same| !self.code.ty(*same).is_buffer())
            }
            _ => self.vector(value).filter(|_| self.facts.varies(*parameter)),
        };
        parameters.iter().zip(values).map(carried).collect()
    }

    /// A loop that takes as many steps in every lane: a `for` over this range, or else a `while`.
    fn loop_together(
        &mut self,
        range: Option<[Operand; 2]>,
        initial: &[Operand],
        body: &Block,
    ) -> Option<Vec<Lanes>> {
        let (counter, carried) = (
            range.map(|[start, _]| start),
            &body.parameters[usize::from(range.is_some())..],
        );
        let initial = self.carry(carried, &self.all(initial))?;
        let types = self.code.types_of(&[counter.as_slice(), &initial].concat());
        let (mut new, next) = self.enclosed(Frame::Repeated, &types, |this, state| {
            let next = this.block(body, state.iter().map(|own| this.lanes_of(*own)).collect())?;
            this.carry(carried, &next)
        })?;
        let types = self.code.types_of(&initial);
        new.results = next;
        let expression = match range {
            Some([start, end]) => Expression::For {
                start,
                end,
                initial,
                body: new,
                combine: None,
                site: self.code.site,
            },
            None => Expression::While { initial, body: new },
        };
        Some(
            operands(&self.code.push(&types, expression))
                .into_iter()
                .map(|own| self.lanes_of(own))
                .collect(),
        )
    }

    fn count_apart(
        &mut self,
        [start, end]: [Lanes; 2],
        initial: &[Operand],
        body: &Block,
        results: &[Variable],
    ) -> Option<Vec<Lanes>> {
        let one = Lanes::Uniform(Scalar::from_i64(self.element(&start), 1).into());
        let (start, end) = (
            Lanes::Vector(self.vector(&start)?),
            Lanes::Vector(self.vector(&end)?),
        );
        let goes_on = self.apply(Operator::Less, &[start.clone(), end.clone()], false)?;
        let last = self.loop_apart(
            [vec![goes_on, start], self.all(initial)].concat(),
            results,
            |this, state| {
                let (next, counter) = (
                    this.block(body, state[1..].to_vec())?,
                    this.apply(Operator::Add, &[state[1].clone(), one], false)?,
                );
                Some(
                    [
                        vec![
                            this.apply(Operator::Less, &[counter.clone(), end], false)?,
                            counter,
                        ],
                        next,
                    ]
                    .concat(),
                )
            },
        )?;
        Some(last[2..].to_vec())
    }

    /// A loop whose first carried value says which lanes go on. A lane that has stopped keeps those of
    /// the last values that are used as `results`.
    fn loop_apart(
        &mut self,
        first: Vec<Lanes>,
        results: &[Variable],
        step: impl FnOnce(&mut Self, Vec<Lanes>) -> Option<Vec<Lanes>>,
    ) -> Option<Vec<Lanes>> {
        let mut initial = self.vectors(&first)?;
        initial[0] = self.narrowed(initial[0]);
        let any = self.any(initial[0]);
        initial.insert(0, any);
        let types = self.code.types_of(&initial);
        let (mut body, next) = self.enclosed(Frame::Repeated, &types, |this, state| {
            let running = state[1];
            let next = this.under(running, |this| {
                step(
                    this,
                    state[1..].iter().copied().map(Lanes::Vector).collect(),
                )
            })?;
            let next = this.vectors(&next)?;
            let still = this.code.binary(Operator::And, running, next[0]);
            let any = this.any(still);
            let is_used = |position: usize| {
                (position + results.len())
                    .checked_sub(next.len())
                    .is_some_and(|own| this.facts.uses(results[own]) > 0)
            };
            let used: Vec<bool> = (0..next.len()).map(is_used).collect();
            let kept = (1..next.len()).map(|at| {
                if used[at] {
                    this.code.select(running, next[at], state[at + 1])
                } else {
                    next[at]
                }
            });
            Some([any, still].into_iter().chain(kept).collect())
        })?;
        body.results = next;
        Some(
            operands(&self.code.push(&types, Expression::While { initial, body })[1..])
                .into_iter()
                .map(Lanes::Vector)
                .collect(),
        )
    }
}
