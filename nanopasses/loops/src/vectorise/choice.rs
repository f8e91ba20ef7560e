//! Chooses the loops that get vectors, innermost first. Each candidate is written once on scrap, and
//! counts as chosen if that costs less than its body does at its best.

use super::control::{combines_in_lanes, sweep};
use super::cost::{cost, steps};
use super::facts::Facts;
use super::lanes::repeated;
use crate::rewrite::private_buffers;
use arrc_plan::loops::*;
use arrc_values::ScalarType;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// Vectors must save this much of the cost, since they also make more code to compile.
const MARGIN: f64 = 0.8;
/// What it costs to set up a sweep, and to combine the lanes of each total.
const SET_UP: f64 = 12.0;
const GATHERING: f64 = 10.0;
/// A shorter loop than this handles its edges with masks.
const LEAST_WITH_MIDDLE: f64 = 32.0;
/// A point that costs this much is worth one more round to run in a vector.
const WORTH_REPEATING: f64 = 24.0;
/// A body with up to this many statements has registers to spare for longer vectors.
const SMALL_BODY: usize = 28;
/// A larger one than this is left alone.
const LARGEST_BODY: usize = 3000;

#[derive(Clone)]
pub struct Choice {
    /// The lanes of each sweep. A second, narrower one takes what the first leaves.
    pub widths: Vec<u8>,
    /// Whether the last few points are best run as a vector that overlaps the one before.
    pub repeats_points: bool,
    pub facts: Rc<Facts>,
}

impl Choice {
    pub fn narrowest(&self) -> u8 {
        self.widths[self.widths.len() - 1]
    }
}

pub fn choose(function: &Function) -> FxHashMap<Variable, Choice> {
    let mut scrap = Builder::default();
    let outside = operands(&scrap.fresh_all(&function.types));
    let mut chooser = Chooser {
        function,
        scrap,
        outside,
        unshared: private_buffers(function),
        chosen: FxHashMap::default(),
    };
    chooser.best(&function.body);
    chooser.chosen
}

struct Chooser<'a> {
    function: &'a Function,
    scrap: Builder,
    /// The function's variables, as the scrap has them.
    outside: Vec<Operand>,
    unshared: FxHashSet<Variable>,
    chosen: FxHashMap<Variable, Choice>,
}

impl Chooser<'_> {
    /// The cost of a block once its loops are chosen.
    fn best(&mut self, block: &Block) -> f64 {
        let types = &self.function.types;
        cost(block, &|operand| operand.ty(types), &mut |statement| {
            let Expression::For {
                start,
                end,
                body,
                combine: Some(_),
                ..
            } = &statement.expression
            else {
                return None;
            };
            let (steps, single) = (steps(*start, *end), 2.0 + self.best(body));
            let chosen = self
                .attempt(&statement.expression, single, false)
                .filter(|(_, cost)| *cost < MARGIN * steps * single);
            let Some((choice, cost)) = chosen else {
                return Some(steps * single);
            };
            self.chosen.insert(body.parameters[0], choice);
            Some(cost)
        })
    }

    /// How many values want registers in the leanest innermost loop, which has most need of overlap.
    fn pressure(&self, block: &Block) -> usize {
        let is_data = |own: &&Variable| {
            !matches!(
                self.function.types[own.index()].element(),
                ScalarType::I64 | ScalarType::U64 | ScalarType::Bool
            )
        };
        let (mut own, mut deepest) = (0, None);
        block.for_each_statement(&mut |statement| {
            own += statement.results.iter().filter(is_data).count().min(1);
            if let Some((_, _, body)) = statement
                .expression
                .carried()
                .filter(|(_, _, body)| !body.any(&Expression::is_loop))
            {
                deepest = deepest.into_iter().chain([self.pressure(body)]).min();
            }
        });
        deepest.unwrap_or(own)
    }

    /// Enough lanes for two or four registers of the body's data, whose instructions then overlap.
    fn widths(&self, body: &Block, combine: &Block, steps: Option<f64>, is_wide: bool) -> Vec<u8> {
        let diverges = body.any(&|expression| matches!(expression, Expression::While { .. }));
        let registers = if self.pressure(body) <= SMALL_BODY && body.results.len() <= 2 && !diverges
        {
            4
        } else {
            2
        };
        let is_large = body.size() > 4 * SMALL_BODY;
        let most = (registers * if is_wide { 2 } else { 4 }).min(
            if is_large && body.any(&Expression::is_loop) {
                8
            } else {
                16
            },
        );
        let fits =
            |lanes: &u8| *lanes <= most && steps.is_none_or(|steps| f64::from(*lanes) <= steps);
        let widest = [16, 8, 4]
            .into_iter()
            .find(fits)
            .filter(|_| body.size() <= LARGEST_BODY);
        let leaves_some = |lanes: u8| steps.is_none_or(|steps| steps % f64::from(lanes) >= 4.0);
        let can_narrow = !is_large
            && !body.any(&Expression::is_loop)
            && combines_in_lanes(combine, &self.function.types);
        let narrower = widest
            .filter(|lanes| *lanes > 4 && leaves_some(*lanes) && can_narrow)
            .map(|_| 4);
        widest.into_iter().chain(narrower).collect()
    }

    /// How a loop would run in lanes, if it can, and its cost then. `single` is that of one point alone.
    /// It `is_wide` if many of its vectors have lanes of 64 bits.
    fn attempt(&mut self, whole: &Expression, single: f64, is_wide: bool) -> Option<(Choice, f64)> {
        let Expression::For {
            start,
            end,
            initial,
            body,
            combine: Some(combine),
            ..
        } = whole
        else {
            return None;
        };
        let (steps, is_known, types) = (
            steps(*start, *end),
            end.integer().is_some(),
            &self.function.types,
        );
        let has_vectors =
            |total: &Operand| matches!(total.ty(types), Type::Scalar(ty) if has_vectors(ty));
        let widths = self.widths(body, combine, is_known.then_some(steps), is_wide);
        let lanes = *widths
            .first()
            .filter(|_| start.ty(types) == Type::INDEX && initial.iter().all(has_vectors))?;
        let facts = Facts::of(body, combine, &self.unshared, steps >= LEAST_WITH_MIDDLE)?;

        self.scrap.enter(Frame::Repeated);
        let start = |total: &Operand| {
            if facts.running.is_empty() {
                repeated(&mut self.scrap, *total, lanes)
            } else {
                *total
            }
        };
        let totals: Vec<Operand> = initial.iter().map(start).collect();
        let swept = sweep(
            &mut self.scrap,
            self.function,
            &self.outside,
            (body, &facts),
            [0.into(); 2],
            (lanes, 0),
            &totals,
        );
        let written = self.scrap.leave(Vec::new(), Vec::new());
        // It shows only now which integers are more than a start and a step.
        let mut kinds = [0, 0];
        written.for_each_statement(&mut |statement| {
            if let Some(Type::Vector(element, _)) =
                statement.results.first().map(|own| self.scrap.ty(*own))
            {
                kinds[usize::from(element.bytes() == 8)] += 1;
            }
        });
        if !is_wide && 4 * kinds[1] > kinds[0] {
            return self.attempt(whole, single, true);
        }
        let (has_edges, step) = (
            swept?.has_edges,
            cost(&written, &|operand| self.scrap.ty(operand), &mut |_| None),
        );

        let repeats_points = initial.is_empty()
            && !facts.combines_in_shared_memory(body)
            && single >= WORTH_REPEATING;
        let choice = Choice {
            widths,
            repeats_points,
            facts: facts.into(),
        };
        // A nest's outermost loop is usually long, so its last few points hardly count.
        let usual_rest = if body.any(&Expression::is_loop) {
            0.5
        } else {
            1.5
        };
        let left = if is_known && !has_edges {
            steps % f64::from(choice.narrowest())
        } else {
            usual_rest + 2.0 * f64::from(has_edges)
        };
        Some((
            choice,
            SET_UP
                + GATHERING * initial.len() as f64
                + (steps - left) / f64::from(lanes) * step
                + left * single,
        ))
    }
}
