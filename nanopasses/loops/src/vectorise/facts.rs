//! What is known of a loop before any of it is written in lanes.

use arrc_analyses::{Name, Table, variance};
use arrc_plan::loops::*;
use arrc_values::Operator;
use rustc_hash::{FxHashMap, FxHashSet};

pub struct Facts {
    /// With which loops' counters each variable varies: this one's, and those inside it.
    varies: Table<Name, Name>,
    counter: Variable,
    uses: FxHashMap<Variable, usize>,
    /// The conditions that are expected to hold, since a check depends on them.
    pub expected: FxHashSet<Variable>,
    /// The buffers that each iteration allocates for itself.
    pub private: FxHashSet<Variable>,
    /// In a loop with no combining block, each carried value's next one, with that value.
    pub running: FxHashMap<Variable, Variable>,
    /// For each load that walks the same row of a buffer again and again, the index at which that starts.
    pub rows: FxHashMap<Variable, Variable>,
    /// The starts of those rows, with their buffers.
    pub row_starts: Vec<(Variable, Variable)>,
    /// Whether the loop may be long enough to have a middle, away from the edges of its arrays.
    pub has_middle: bool,
}

fn flows(statements: &[&Statement], seed: Variable) -> Vec<(Name, Name)> {
    let mut flows = Vec::new();
    let mut flow = |from: &Operand, to: &Variable| {
        flows.extend(from.variable().map(|from| (Name(from.0), Name(to.0))))
    };
    for Statement {
        results,
        expression,
    } in statements
    {
        match (expression, expression.carried()) {
            (_, Some((initial, carried, body))) => {
                let controls = match expression {
                    Expression::For { start, end, .. } => vec![*start, *end],
                    _ => vec![body.parameters[0].into()],
                };
                controls
                    .iter()
                    .for_each(|control| body.parameters.iter().for_each(|own| flow(control, own)));
                for (at, own) in carried.iter().enumerate() {
                    [&initial[at], &body.results[at]]
                        .into_iter()
                        .for_each(|source| flow(source, own));
                    flow(&(*own).into(), &results[at]);
                }
            }
            (
                Expression::If {
                    condition,
                    then,
                    otherwise,
                },
                _,
            ) => {
                for (at, own) in results.iter().enumerate() {
                    [condition, &then.results[at], &otherwise.results[at]]
                        .into_iter()
                        .for_each(|source| flow(source, own));
                }
            }
            (Expression::Routine { .. }, _) => flow(&seed.into(), &results[0]),
            (other, _) => other.for_each_operand(&mut |operand| {
                results.iter().for_each(|own| flow(&operand, own))
            }),
        }
    }
    flows
}

impl Facts {
    /// `None` if the body does something that cannot run in lanes. `unshared` has the function's buffers that
    /// are only loaded from and stored to.
    pub fn of(
        body: &Block,
        combine: &Block,
        unshared: &FxHashSet<Variable>,
        has_middle: bool,
    ) -> Option<Self> {
        let (mut statements, mut private, mut expected) =
            (Vec::new(), FxHashSet::default(), FxHashSet::default());
        [body, combine].into_iter().for_each(|block| {
            block.for_each_statement(&mut |statement| statements.push(statement))
        });
        for Statement {
            results,
            expression,
        } in statements.iter().rev()
        {
            match expression {
                Expression::Routine { .. }
                    if results.first().is_some_and(|own| unshared.contains(own)) =>
                {
                    private.extend(results)
                }
                Expression::Call { .. }
                | Expression::Routine { .. }
                | Expression::Parallel { .. } => return None,
                Expression::Check { condition, .. } => expected.extend(condition.variable()),
                Expression::Apply(Operator::And, both) if expected.contains(&results[0]) => {
                    expected.extend(both.iter().filter_map(|own| own.variable()))
                }
                _ => {}
            }
        }
        let seed = body.parameters[0];
        let mut flows = flows(&statements, seed);
        flows.extend(
            body.parameters
                .iter()
                .chain(&combine.parameters)
                .map(|parameter| (Name(seed.0), Name(parameter.0))),
        );
        let inner = statements
            .iter()
            .filter_map(|own| own.expression.carried())
            .map(|(.., inner)| inner.parameters[0]);
        let index = inner
            .chain([seed])
            .map(|counter| (Name(counter.0),))
            .collect();
        let varies = variance::Facts {
            index,
            flows,
            ..Default::default()
        }
        .solve()
        .varies;
        let (uses, running, rows, row_starts) = Default::default();
        let mut facts = Self {
            varies,
            counter: seed,
            uses,
            expected,
            private,
            running,
            rows,
            row_starts,
            has_middle,
        };
        body.for_each_use(&mut |operand| {
            operand
                .variable()
                .into_iter()
                .for_each(|own| *facts.uses.entry(own).or_default() += 1)
        });
        if combine.parameters.is_empty() {
            facts.find_running_totals(body)?;
        }
        facts.find_rows(body, &statements);
        Some(facts)
    }

    pub fn varies(&self, operand: impl Into<Operand>) -> bool {
        self.varies_with(operand.into(), self.counter)
    }

    fn varies_with(&self, operand: Operand, counter: Variable) -> bool {
        operand
            .variable()
            .is_some_and(|variable| self.varies.get(Name(variable.0)).contains(&Name(counter.0)))
    }

    /// How often the body uses a variable.
    pub fn uses(&self, variable: Variable) -> usize {
        self.uses.get(&variable).copied().unwrap_or(0)
    }

    pub fn combines_in_shared_memory(&self, block: &Block) -> bool {
        block.any(&|own| matches!(own, Expression::Store { buffer, combine: Some(_), .. } if !self.private.contains(buffer)))
    }

    /// Each carried value must be used once, by an associative operator that gives its next value.
    fn find_running_totals(&mut self, body: &Block) -> Option<()> {
        for (parameter, next) in body.parameters[1..].iter().zip(&body.results) {
            let step = body
                .statements
                .iter()
                .find(|statement| operands(&statement.results) == [*next])?;
            let Expression::Apply(operator, both) = &step.expression else {
                return None;
            };
            let is_total = is_associative(*operator)
                && both.contains(&(*parameter).into())
                && self.uses(*parameter) == 1;
            self.running
                .insert(step.results[0], *parameter)
                .is_none()
                .then_some(())
                .filter(|()| is_total)?;
        }
        Some(())
    }

    /// A load that some inner loop repeats, whose index is a start that varies and then offsets that do not.
    fn find_rows(&mut self, body: &Block, statements: &[&Statement]) {
        let (mut earlier, mut stored) = (FxHashMap::default(), FxHashSet::default());
        for Statement {
            results,
            expression,
        } in statements
        {
            match expression {
                Expression::Apply(Operator::Add, both)
                    if self.varies(both[0]) != self.varies(both[1]) =>
                {
                    earlier.extend(
                        both[usize::from(self.varies(both[1]))]
                            .variable()
                            .map(|varying| (results[0], varying)),
                    )
                }
                Expression::Store { buffer, .. } => stored.extend([*buffer]),
                _ => {}
            }
        }
        let outermost: FxHashSet<Variable> = body
            .statements
            .iter()
            .flat_map(|own| own.results.iter().copied())
            .collect();
        let mut pending = vec![(body, Vec::new())];
        while let Some((block, loops)) = pending.pop() {
            for Statement {
                results,
                expression,
            } in &block.statements
            {
                let counter = expression.carried().map(|(.., inner)| inner.parameters[0]);
                pending.extend(
                    expression
                        .blocks()
                        .map(|inner| (inner, [&loops[..], counter.as_slice()].concat())),
                );
                let Expression::Load { buffer, index } = expression else {
                    continue;
                };
                let mut chain =
                    std::iter::successors(index.variable(), |own| earlier.get(own).copied());
                let is_repeated = loops
                    .iter()
                    .any(|counter| !self.varies_with(*index, *counter));
                let is_reread = is_repeated && !stored.contains(buffer) && !self.varies(*buffer);
                if let Some(start) = chain
                    .find(|own| outermost.contains(own))
                    .filter(|own| is_reread && self.varies(*own))
                {
                    self.rows.insert(results[0], start);
                    self.row_starts.extend(
                        Some((start, *buffer)).filter(|own| !self.row_starts.contains(own)),
                    );
                }
            }
        }
    }
}
