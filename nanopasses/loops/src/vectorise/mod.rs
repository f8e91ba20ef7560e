//! Runs several iterations of a loop at once, as the lanes of vectors, where that is estimated to pay.
//!
//! ```text
//! for all i in 0..n               while i < n
//!   check i + 1 < m                 sweep i in i..n by 8
//!   ys[i] <- xs[i + 1]     =>         assume i + 8 < m
//!                                     ys[i] <- xs[i + 1]        (8 lanes)
//!                                   for i in the next few: the old body
//! ```
//!
//! The vector code *assumes* whatever makes it simple: that checks pass, that a comparison of indices comes
//! out alike in all lanes, that a clamp or a wrap does nothing. Where an assumption fails, as at the edges
//! of a stencil, the old body takes a few steps and the sweep starts again. So the middle of a loop is free
//! of checks, and a failure is reported by the same code as ever.
//!
//! An outer loop can be swept too. Its inner loops then run once for all lanes, as on a GPU, however short they are.
//!
//! | File | Holds |
//! | --- | --- |
//! | [`facts`] | what is known of a loop beforehand |
//! | [`lanes`] | how a value differs between lanes, and the assumptions |
//! | [`arithmetic`], [`memory`], [`control`] | the statements of a body, in lanes |
//! | [`choice`], [`cost`] | which loops of a nest get vectors, and how long |

mod arithmetic;
mod choice;
mod control;
mod cost;
mod facts;
mod lanes;
mod memory;

use crate::rewrite::{Rewriter, Rule, function_pass, rewrite};
use arrc_plan::loops::*;
use arrc_values::Operator;
use choice::{Choice, choose};
use control::{Swept, combine_vectors, sweep};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

function_pass!(Vectorise "vectorise" = |function| rewrite(&function, Chosen(choose(&function))));

/// By the counters of their loops.
struct Chosen(FxHashMap<Variable, Choice>);

impl Rule for Chosen {
    fn replace(rewriter: &mut Rewriter<Self>, statement: &Statement) -> Option<Vec<Operand>> {
        let Expression::For {
            start,
            end,
            initial,
            body,
            combine: Some(combine),
            ..
        } = &statement.expression
        else {
            return None;
        };
        let choice = rewriter.rule.0.get(&body.parameters[0])?.clone();
        let ([start, end], initial) = (
            [*start, *end].map(|bound| rewriter.get(bound)),
            rewriter.all(initial),
        );
        let whole = Loop {
            body,
            combine,
            choice: &choice,
            end,
            initial: &initial,
            around: rewriter.code.depth(),
        };

        let count = start
            .integer()
            .zip(end.integer())
            .map(|(start, end)| end - start);
        if count.is_some_and(|count| count % i128::from(choice.narrowest()) == 0)
            && !choice.facts.has_middle
        {
            // Only a failure, or a vector past the end of a buffer, leaves any points.
            let (reached, totals) = whole.sweeps(rewriter, start, &initial);
            return Some(
                rewriter.count([reached, end], totals, None, |this, index, totals| {
                    this.inline(body, &[&[index], totals].concat())
                }),
            );
        }

        // It carries whether to go on, where it is, its last run of single steps, and the totals.
        let first = [
            &[
                rewriter.code.binary(Operator::Less, start, end),
                start,
                0.into(),
            ],
            &initial[..],
        ]
        .concat();
        let last = rewriter.repeat(first, |this, state| {
            let (reached, totals) = whole.sweeps(this, state[1], &state[3..]);
            let is_left = this.code.binary(Operator::Less, reached, end);
            this.branch(is_left, |this, is_left| match is_left {
                true => whole.single_steps(this, [state[1], reached], state[2], &totals),
                false => [&[false.into(), reached, state[2]], &totals[..]].concat(),
            })
        });
        Some(last[3..].to_vec())
    }
}

/// A loop that is being written in lanes.
struct Loop<'a> {
    body: &'a Block,
    combine: &'a Block,
    choice: &'a Choice,
    end: Operand,
    initial: &'a [Operand],
    around: usize,
}

impl Loop<'_> {
    /// Sweeps as far as the vectors get, and gives that position and the totals.
    fn sweeps(
        &self,
        this: &mut Rewriter<Chosen>,
        began: Operand,
        totals: &[Operand],
    ) -> (Operand, Vec<Operand>) {
        let (Choice { widths, facts, .. }, mut position) = (self.choice, began);
        let in_lanes = !self.combine.parameters.is_empty();
        let start = |neutral: &Operand| lanes::repeated(&mut this.code, *neutral, widths[0]);
        let mut carried = if in_lanes {
            self.initial.iter().map(start).collect()
        } else {
            totals.to_vec()
        };
        for &lanes in widths {
            carried = self.narrowed(this, carried, lanes);
            let swept = sweep(
                &mut this.code,
                this.old,
                &this.new,
                (self.body, facts),
                [position, self.end],
                (lanes, self.around),
                &carried,
            );
            Swept {
                reached: position,
                totals: carried,
                ..
            } = swept.expect("the same sweep was written to estimate its cost");
        }
        if !in_lanes {
            return (position, carried);
        }
        let vectors = self.narrowed(this, carried, 4);
        let columns: Vec<Vec<Operand>> = vectors
            .into_iter()
            .map(|vector| lanes::split(&mut this.code, vector))
            .collect();
        let mut rows: VecDeque<Vec<Operand>> = (0..columns[0].len())
            .map(|lane| columns.iter().map(|own| own[lane]).collect())
            .collect();
        rows.push_back(totals.to_vec());
        while rows.len() > 1 {
            let pair: Vec<Operand> = rows.drain(..2).flatten().collect();
            rows.push_back(this.inline(self.combine, &pair));
        }
        (position, rows.into_iter().flatten().collect())
    }

    /// Combines the halves of totals until they have this many lanes, if the combining block allows that.
    fn narrowed(
        &self,
        this: &mut Rewriter<Chosen>,
        vectors: Vec<Operand>,
        lanes: u8,
    ) -> Vec<Operand> {
        let is_wide = vectors
            .first()
            .is_some_and(|vector| this.code.ty(*vector).lanes() > Some(lanes));
        let halves = vectors
            .iter()
            .map(|vector| lanes::halves(&mut this.code, *vector));
        let Some(halves) = is_wide
            .then(|| halves.collect::<Option<Vec<_>>>())
            .flatten()
        else {
            return vectors;
        };
        let sides: Vec<Operand> = [0, 1]
            .into_iter()
            .flat_map(|side| halves.iter().map(move |own| own[side]))
            .collect();
        let combined = combine_vectors(
            &mut this.code,
            this.old,
            &this.new,
            (self.combine, &self.choice.facts),
            &sides,
        );
        combined.map_or(vectors, |combined| self.narrowed(this, combined, lanes))
    }

    /// Runs the old body after a sweep: for all the points that are left if they would not fill a vector, and
    /// otherwise for one, or for twice as many as last time if the sweep got nowhere.
    fn single_steps(
        &self,
        this: &mut Rewriter<Chosen>,
        [began, reached]: [Operand; 2],
        before: Operand,
        totals: &[Operand],
    ) -> Vec<Operand> {
        let (code, end, lanes) = (&mut this.code, self.end, i64::from(self.choice.narrowest()));
        let (left, is_stuck) = (
            code.binary(Operator::Subtract, end, reached),
            code.binary(Operator::Equal, began, reached),
        );
        let doubled = code.add(before, before);
        let steps = code.select(is_stuck, doubled, 1);
        let steps = code.binary(Operator::Max, steps, 1);
        let (steps, is_last) = (
            code.binary(Operator::Min, steps, left),
            code.binary(Operator::LessEqual, left, lanes),
        );
        let steps = code.select(is_last, left, steps);
        let mut stop = code.add(reached, steps);
        if totals.is_empty() && self.choice.repeats_points {
            // Points may run twice, so the last few go back and make one more whole vector.
            let last = code.add(end, -lanes);
            let is_past = [(last, reached), (began, last), (1.into(), left)]
                .map(|(low, high)| code.binary(Operator::Less, low, high));
            let goes_back = is_past.into_iter().fold(true.into(), |all, next| {
                code.binary(Operator::And, all, next)
            });
            stop = code.select(goes_back, last, stop);
        }
        let totals = this.count(
            [reached, stop],
            totals.to_vec(),
            None,
            |this, index, totals| this.inline(self.body, &[&[index], totals].concat()),
        );
        [
            vec![this.code.binary(Operator::Less, stop, end), stop, steps],
            totals,
        ]
        .concat()
    }
}
