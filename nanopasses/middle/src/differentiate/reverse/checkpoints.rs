//! Keeps a loop's tapes within a budget. They hold one strip of its iterations, the forward sweep keeps the
//! carried values at the start of each strip, and the return sweep runs a strip again before it undoes it.
//!
//! ```text
//! loop (x, saved, tape) for strip < strips { saved[strip] <- x; loop (x, tape) for j < length { tape[j] <- x ... } }
//! loop (dx, tape) for back < strips { fill the tape from saved[strip]; loop (dx) for j < length { ... } }
//! ```
//!
//! The length is chosen as the program runs. The last strip is still on the tapes, so a loop that fits is one
//! strip, and runs once.

use super::super::context::{Builder, L};
use super::super::sequential::silence;
use super::tape::{self, Tapes};
use crate::arrays::Arrays;
use arrc_ir::Operator::*;
use arrc_ir::*;

/// The length of a strip that holds any loop.
const WHOLE: i64 = 1 << 62;

pub(super) struct Checkpoints {
    strips: Strips,
    /// What the loop over the strips carries, other than tapes, and the arrays of those values.
    carried: Vec<Name>,
    saved: Tapes,
    /// The body that fills the tapes, which are its last parameters.
    recording: Block<L>,
    /// The tapes as the forward sweep leaves them.
    tapes: Vec<Name>,
}

/// The length of a strip, which is a power of two, given the bytes in a row of the tapes and in a checkpoint.
///
/// It passes the budget only where the checkpoints would otherwise outweigh the tapes, or take longer to copy
/// than their strips take to run.
pub(super) fn strip_length(
    builder: &mut Builder,
    total: Atom,
    row: Atom,
    checkpoint: Atom,
    budget: i64,
) -> Atom {
    let affordable = builder.binary(Quotient, budget, row);
    let half = builder.binary(ShiftRight, affordable, 1);
    let ratio = builder.binary(Quotient, checkpoint, row);
    let [within_budget, amortised, all] = [half, ratio, total].map(|size| builder.digits(size));
    let both = builder.binary(Add, amortised, all);
    let balanced = builder.binary(ShiftRight, both, 1);
    let digits = [amortised, balanced]
        .into_iter()
        .fold(within_budget, |most, next| builder.binary(Max, most, next));
    let (length, fits) = (
        builder.binary(ShiftLeft, 1, digits),
        builder.binary(LessEqual, total, affordable),
    );
    builder.select(fits, WHOLE, length)
}

impl Checkpoints {
    /// Cuts a loop that records. Its first `values` carried values are not tapes, and `greatest` bounds the sizes
    /// among them, by position.
    pub fn keep(
        builder: &mut Builder,
        statement: &mut Statement<L>,
        strips: Strips,
        values: usize,
        greatest: &[(usize, Atom)],
    ) -> Self {
        let (recording, tapes) = (
            statement.expression.blocks()[0].clone(),
            statement.names[values..].to_vec(),
        );
        builder.cut_loop(statement, strips);
        let carried = statement.expression.blocks()[0].parameters[1..=values].to_vec();
        let layout = tape::Layout {
            lengths: [(strips.count, strips.count)].into_iter().collect(),
            greatest: greatest
                .iter()
                .map(|&(position, size)| (carried[position], size))
                .collect(),
            ring: None,
        };
        let saved = tape::record(builder, statement, &carried, &Default::default(), &layout);
        Self {
            strips,
            carried,
            saved,
            recording,
            tapes,
        }
    }

    /// Turns the loop of the return sweep into one over the strips, whose further results are of no use. Its
    /// body must count the steps backwards from the end of the whole loop.
    pub fn rewind(self, builder: &mut Builder, statement: &mut Statement<L>) {
        let [stale, last] =
            [(); 2].map(|()| Substitution::default().copy_binders(builder.names, &self.tapes));
        let mut filled = Vec::new();
        builder.nest_loop(statement, self.strips.count, |builder, back, body| {
            let index = builder.mirror(self.strips.count, back);
            let (start, count) = builder.strip(self.strips, index);
            let is_on_tape = builder.binary(Equal, back, 0);
            let missing = builder.select(is_on_tape, 0, count);
            filled = self.run_again(builder, index, start, missing, &stale);
            let fresh: Substitution = self
                .tapes
                .iter()
                .copied()
                .zip(filled.iter().copied())
                .collect();
            fresh.apply_to_block(builder.names, body);
            let end = builder.binary(Add, start, count);
            let undone = builder.binary(Subtract, self.strips.total, end);
            builder.count_from(body, undone);
            count
        });
        if let Expression::Loop { initial, body, .. } = &mut statement.expression {
            initial.extend(atoms(&self.tapes));
            body.parameters.extend(stale);
            body.results.extend(atoms(&filled));
            statement.names.extend(last);
        }
    }

    /// Runs `count` iterations from the checkpoint of a strip, and gives the tapes.
    fn run_again(
        &self,
        builder: &mut Builder,
        index: Atom,
        start: Atom,
        count: Atom,
        tapes: &[Name],
    ) -> Vec<Name> {
        let values = Substitution::default().copy_binders(builder.names, &self.carried);
        tape::restore(builder, index, &self.carried, &values, &self.saved);
        let initial = values
            .iter()
            .map(|&value| builder.copy(value.into()))
            .chain(atoms(tapes))
            .collect();
        let mut body = self.recording.renamed(builder.names);
        silence(builder.names, &mut body);
        builder.count_from(&mut body, start);
        let results = Substitution::default().copy_binders(builder.names, &body.parameters[1..]);
        builder.bind_to(
            results.clone(),
            Expression::Loop {
                form: LoopForm::For(count),
                initial,
                body,
            },
        );
        results[values.len()..].to_vec()
    }
}
