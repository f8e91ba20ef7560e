//! For a profile, tells the runtime where each costly statement starts and ends. Nothing inside a map is timed, and
//! nothing that would take less time than reading the clock, so the code is otherwise what it would have been.

use super::state::Lowering;
use super::tables::Timing;
use super::work::{Measure, weight};
use arrc_ir::{Expression, Language, Operator, Output, Statement};
use arrc_plan::loops::{Activity, Routine, Structure};

/// In operations. Less counts towards the statement around it.
const LEAST_WORK: f64 = 10_000.0;

fn repeats<L: Language>(statement: &Statement<L>) -> bool {
    matches!(
        statement.expression,
        Expression::Map(_) | Expression::Loop { .. }
    )
}

impl<'a, L: Language> Lowering<'a, L> {
    fn activity(&self, statement: &Statement<L>) -> Option<Activity> {
        Some(match &statement.expression {
            Expression::Map(map) => {
                let each = map.outputs.iter().map(|output| match output {
                    Output::Collect | Output::Accumulator(_) => Activity::Map,
                    Output::Reduce(_) => Activity::Reduce,
                    Output::Scan(_) => Activity::Scan,
                    Output::Write(target) if target.combine.is_some() => Activity::Histogram,
                    Output::Write(_) => Activity::Scatter,
                });
                each.max()?
            }
            Expression::WithAccumulators { .. } => Activity::Accumulate,
            Expression::Loop { .. } => Activity::Loop,
            Expression::Call { function, .. }
                if self.program.function(*function).body.any(&mut repeats) =>
            {
                Activity::Call
            }
            Expression::Iota { .. }
            | Expression::Replicate(_)
            | Expression::Copy(_)
            | Expression::Concat(_) => Activity::Copy,
            _ => return None,
        })
    }

    /// Runs `lower` between the two marks, if the statement gets them.
    pub(super) fn timed(&mut self, statement: &'a Statement<L>, lower: impl FnOnce(&mut Self)) {
        let (around, site) = (self.timing, self.code.site);
        let Some(activity) = self.activity(statement).filter(|_| around != Timing::Off) else {
            return lower(self);
        };
        let is_costly = match around == Timing::All || activity == Activity::Call {
            true => true.into(),
            false => {
                let work = self.measure(Measure::Work, statement, statement, true);
                self.code.binary(Operator::Less, weight(LEAST_WORK), work)
            }
        };
        let mark = |this: &mut Self, routine| {
            this.code.site = site;
            this.when(is_costly, |this| {
                drop(this.code.routine(routine, Vec::new(), &[]))
            });
        };
        mark(self, Routine::Enter(activity));
        self.timing = match activity {
            Activity::Loop | Activity::Call => Timing::Costly,
            _ => Timing::Off,
        };
        lower(self);
        self.timing = around;
        mark(self, Routine::Leave);
    }
}
