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
//! | File | Holds |
//! | --- | --- |
//! | [`lanes`] | how a value differs between lanes, and the assumptions |
//! | [`arithmetic`], [`memory`], [`control`] | the statements of a body, in lanes |
//! | [`choice`], [`cost`] | which loops of a nest get vectors, and how long |

mod arithmetic;
mod choice;
mod control;
mod cost;
mod lanes;
mod memory;

use crate::rewrite::{Rewriter, Rule, function_pass, rewrite};
use arrc_plan::loops::*;
use arrc_values::Operator;
use choice::{Choice, choose};
use control::{combine_vectors, sweep};
use rustc_hash::FxHashMap;

function_pass!(Vectorise "vectorise" = |function| rewrite(&function, Chosen(choose(&function))));

/// By the counters of their loops.
struct Chosen(FxHashMap<Variable, Choice>);

impl Rule for Chosen {
    fn replace(rewriter: &mut Rewriter<Self>, statement: &Statement) -> Option<Vec<Operand>> {
        let Expression::For { start, end, initial, body, combine: Some(combine), .. } = &statement.expression else { return None };
        let choice = rewriter.rule.0.get(&body.parameters[0])?.clone();
        let (start, end, neutral) = (rewriter.get(*start), rewriter.get(*end), rewriter.all(initial));
        let count = neutral.len();

        // The loop carries whether to go on, where it is, its last run of single steps, and then totals:
        // those of the single steps, and those of each sweep.
        let mut first = vec![rewriter.code.binary(Operator::Less, start, end), start, 0.into()];
        first.extend(&neutral);
        for &lanes in &choice.widths {
            first.extend(neutral.iter().map(|value| lanes::repeated(&mut rewriter.code, *value, lanes)));
        }
        let last = rewriter.repeat(first, |this, state| {
            let (mut position, mut vectors) = (state[1], Vec::new());
            for (number, &lanes) in choice.widths.iter().enumerate() {
                let totals = &state[3 + count * (1 + number)..][..count];
                let swept = sweep(&mut this.code, this.old, &this.new, (body, &choice.facts), [position, end], lanes, totals);
                let swept = swept.expect("the same sweep was written to estimate its cost");
                position = swept[0];
                vectors.extend(&swept[1..]);
            }
            let steps = single_steps(&mut this.code, [state[1], position, end], state[2], choice.narrowest());
            let stop = this.code.add(position, steps);
            let totals = this.count([position, stop], state[3..3 + count].to_vec(), None, |this, index, totals| {
                this.inline(body, &[&[index], totals].concat())
            });
            [vec![this.code.binary(Operator::Less, stop, end), stop, steps], totals, vectors].concat()
        });

        let length = rewriter.code.binary(Operator::Subtract, end, start);
        let mut totals = last[3..3 + count].to_vec();
        for (vectors, &lanes) in last[3 + count..].chunks(count.max(1)).zip(&choice.widths) {
            let has_swept = rewriter.code.binary(Operator::LessEqual, i64::from(lanes), length);
            totals = rewriter.branch(has_swept, |this, has_swept| match has_swept {
                true => gather(this, combine, &choice, vectors, totals.clone()),
                false => totals.clone(),
            });
        }
        Some(totals)
    }
}

/// How many iterations the old body takes after a sweep. That is all that are left if they would not fill
/// a vector. Otherwise it is one, or twice as many as last time if the sweep got nowhere.
fn single_steps(code: &mut Builder, [began, reached, end]: [Operand; 3], before: Operand, lanes: u8) -> Operand {
    let (left, is_stuck) = (code.binary(Operator::Subtract, end, reached), code.binary(Operator::Equal, began, reached));
    let doubled = code.add(before, before);
    let steps = code.select(is_stuck, doubled, 1);
    let steps = code.binary(Operator::Max, steps, 1);
    let (steps, is_last) = (code.binary(Operator::Min, steps, left), code.binary(Operator::LessEqual, left, i64::from(lanes)));
    code.select(is_last, left, steps)
}

/// Combines the lanes of vectors into totals: by halves while those are vectors, and then one at a time.
fn gather(rewriter: &mut Rewriter<Chosen>, combine: &Block, choice: &Choice, vectors: &[Operand], totals: Vec<Operand>) -> Vec<Operand> {
    let mut lanes: Vec<Vec<Operand>> = vectors.iter().map(|vector| lanes::split(&mut rewriter.code, *vector)).collect();
    while lanes[0].len() > 4 {
        let half = lanes[0].len() / 2;
        let sides = [0..half, half..2 * half].into_iter().flat_map(|side| lanes.iter().map(move |own| &own[side.clone()]));
        let sides: Vec<Operand> = sides.map(|side| lanes::pack(&mut rewriter.code, side)).collect();
        let Some(combined) = combine_vectors(&mut rewriter.code, rewriter.old, &rewriter.new, (combine, &choice.facts), &sides) else { break };
        lanes = combined.into_iter().map(|vector| lanes::split(&mut rewriter.code, vector)).collect();
    }
    (0..lanes[0].len()).fold(totals, |totals, lane| {
        let both: Vec<Operand> = totals.into_iter().chain(lanes.iter().map(|own| own[lane])).collect();
        rewriter.inline(combine, &both)
    })
}
