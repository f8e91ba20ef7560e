//! For software adapters, hides from the driver that all threads count a loop alike.
//!
//! lavapipe runs eight threads in one vector, but keeps a value that it knows to be the same for all as a
//! scalar. A loop that such a value controls costs several times more for each iteration than one that a
//! vector controls. A load at a scalar address is far cheaper than a gather, though, so where a load
//! profits, the scalar counter stays beside the one that controls the loop.
//!
//! ```text
//! for i from 0 below n        =>    for i from (lane & zero) below n
//! ```

use crate::{imperative::*, tuning::Tuning};
use arrc_analyses::{Name, Table, variance};
use arrc_ir::{Operator, Pass, PassError, ScalarType};

const LANE: Name = Name(u32::MAX);

pub struct SpreadCounters(pub Tuning);

impl Pass for SpreadCounters {
    type From = Imperative;
    type To = Imperative;
    const NAME: &'static str = "spread-counters";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let loops = |step: &Step| matches!(step, Step::For { .. } | Step::Loop(_));
        for kernel in program
            .kernels
            .iter_mut()
            .filter(|kernel| !self.0.for_gpu() && any_step(&kernel.body, loops))
        {
            let (varies, body) = (variance(kernel), std::mem::take(&mut kernel.body));
            let mut code = Writer::new(std::mem::take(kernel));
            let (lane, zero) = (
                code.define(ScalarType::U32, Source::Lane),
                code.define(ScalarType::U32, Source::Zero),
            );
            let zero = code.binary(Operator::And, lane, zero);
            let mut spreader = Spreader { code, varies, zero };
            spreader.steps(body);
            *kernel = spreader.code.finish();
        }
        Ok(program)
    }
}

/// Which values vary with the lane, and with each loop's counter.
fn variance(kernel: &Kernel) -> Table<Name, Name> {
    let mut facts = variance::Facts {
        index: vec![(LANE,)],
        ..Default::default()
    };
    for_each_step(&kernel.body, &mut |step| {
        let (Step::Define(to, _) | Step::For { counter: to, .. } | Step::Exchange { old: to, .. }) =
            step
        else {
            return;
        };
        let sources: Vec<Name> = match step {
            Step::Define(_, Source::Lane | Source::Get(_) | Source::Fetch { .. })
            | Step::Exchange { .. } => vec![LANE],
            Step::For { start, .. } => start.name().into_iter().collect(),
            _ => step
                .operands()
                .into_iter()
                .filter_map(|value| value.name())
                .collect(),
        };
        facts
            .flows
            .extend(sources.into_iter().map(|from| (from, to.name())));
        facts
            .index
            .extend(matches!(step, Step::For { .. }).then_some((to.name(),)));
    });
    facts.solve().varies
}

struct Spreader {
    code: Writer,
    varies: Table<Name, Name>,
    /// Zero in every lane, which the driver cannot know.
    zero: Value,
}

impl Spreader {
    fn varies_with(&self, value: Value, index: Name) -> bool {
        value
            .name()
            .is_some_and(|name| self.varies.get(name).contains(&index))
    }

    fn spread(&mut self, value: Value) -> Value {
        let zero = self
            .code
            .convert(self.code.kernel.type_of(value), self.zero);
        self.code.binary(Operator::Or, value, zero)
    }

    fn steps(&mut self, steps: Vec<Step>) {
        let last_while = steps.iter().rposition(|step| matches!(step, Step::Loop(_)));
        for (position, mut step) in steps.into_iter().enumerate() {
            let has_barrier = step
                .lists()
                .into_iter()
                .any(|list| any_step(list, |inner| matches!(inner, Step::Barrier)));
            for list in step.lists_mut() {
                self.code.enter();
                self.steps(std::mem::take(list));
                *list = self.code.leave();
            }
            match &mut step {
                // What a `while` loop carries may well be its counter.
                Step::Set(_, value)
                    if last_while > Some(position)
                        && self.code.kernel.type_of(*value).is_integer()
                        && !self.varies_with(*value, LANE) =>
                {
                    *value = self.spread(*value);
                }
                // The driver unrolls a short loop of known length, which is better still.
                Step::For { end, .. } if end.integer().is_some_and(|end| end <= 16) => {}
                Step::For {
                    counter,
                    start,
                    stride,
                    body,
                    ..
                } if !has_barrier && !self.varies_with(*start, LANE) => {
                    let scalar_load = |step: &Step| matches!(step, Step::Define(_, Source::Load(_, at)) if self.varies_with(*at, counter.name()) && !self.varies_with(*at, LANE));
                    if any_step(body, scalar_load) {
                        let (cell, control) = (
                            self.code.cell_with(*start),
                            self.code.variable(self.code.kernel.type_of(*start)),
                        );
                        self.code.enter();
                        self.code.push(Step::Define(*counter, Source::Get(cell)));
                        let next = self.code.binary(Operator::Add, *counter, *stride);
                        self.code.set(cell, next);
                        body.splice(..0, self.code.leave());
                        *counter = control;
                    }
                    *start = self.spread(*start);
                }
                _ => {}
            }
            self.code.push(step);
        }
    }
}
