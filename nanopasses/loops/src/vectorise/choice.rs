//! Chooses the loops that get vectors, innermost first. Each candidate is written once on scrap, and
//! counts as chosen if that costs less than its body does at its best.

use super::control::sweep;
use super::cost::{cost, steps};
use super::lanes::{Facts, repeated};
use arrc_plan::loops::*;
use arrc_values::ScalarType;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Vectors must save this much of the cost, since they also make more code to compile.
const MARGIN: f64 = 0.85;
/// What it costs to set up a sweep, and to combine the lanes of each total.
const SET_UP: f64 = 12.0;
const GATHERING: f64 = 14.0;
/// A body with up to this many statements has registers to spare for longer vectors.
const SMALL_BODY: usize = 28;
/// A larger one than this is left alone.
const LARGEST_BODY: usize = 3000;

#[derive(Clone)]
pub struct Choice {
    /// The lanes of each sweep. A second, narrower one takes what the first leaves.
    pub widths: Vec<u8>,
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
    let mut chooser = Chooser { function, scrap, outside, chosen: FxHashMap::default() };
    chooser.best(&function.body);
    chooser.chosen
}

struct Chooser<'a> {
    function: &'a Function,
    scrap: Builder,
    /// The function's variables, as the scrap has them.
    outside: Vec<Operand>,
    chosen: FxHashMap<Variable, Choice>,
}

impl Chooser<'_> {
    /// The cost of a block once its loops are chosen.
    fn best(&mut self, block: &Block) -> f64 {
        let types = &self.function.types;
        cost(block, &|operand| operand.ty(types), &mut |statement| {
            let Expression::For { start, end, initial, body, combine: Some(combine), .. } = &statement.expression else { return None };
            let (steps, single) = (steps(*start, *end), 2.0 + self.best(body));
            let widths = self.widths(body, initial.len(), end.integer().map(|_| steps));
            let Some((swept, facts)) = widths.first().and_then(|lanes| self.attempt(body, combine, initial, *lanes)) else {
                return Some(steps * single);
            };
            let lanes = f64::from(widths[0]);
            let left = if end.integer().is_some() { steps % lanes } else { f64::from(widths[widths.len() - 1]) / 4.0 };
            let together = SET_UP + GATHERING * initial.len() as f64 + (steps / lanes).floor() * swept + left * single;
            if together < MARGIN * steps * single {
                self.chosen.insert(body.parameters[0], Choice { widths, facts: facts.into() });
                return Some(together);
            }
            Some(steps * single)
        })
    }

    /// Enough lanes for two or four registers of the body's data, whose instructions then overlap.
    fn widths(&self, body: &Block, totals: usize, steps: Option<f64>) -> Vec<u8> {
        let ty = |operand: Operand| operand.ty(&self.function.types).element();
        let is_wide = body.any(&|expression| match expression {
            Expression::Apply(_, operands) => ty(operands[0]) == ScalarType::F64,
            Expression::Load { buffer, .. } | Expression::Store { buffer, .. } => ty((*buffer).into()).bytes() == 8,
            _ => false,
        });
        let mut data = 0;
        body.for_each_statement(&mut |statement| {
            data += usize::from(statement.results.iter().any(|result| !matches!(ty((*result).into()), ScalarType::I64 | ScalarType::U64 | ScalarType::Bool)))
        });
        let diverges = body.any(&|expression| matches!(expression, Expression::While { .. }));
        let registers = if data <= SMALL_BODY && totals <= 2 && !diverges { 4 } else { 2 };
        let most = registers * if is_wide { 2 } else { 4 };
        let fits = |lanes: &u8| *lanes <= most && steps.is_none_or(|steps| f64::from(*lanes) <= steps);
        let widest = [16, 8, 4].into_iter().find(fits).filter(|_| body.size() <= LARGEST_BODY);
        let leaves_some = |lanes: u8| steps.is_none_or(|steps| steps % f64::from(lanes) >= 4.0);
        let narrower = widest.filter(|lanes| *lanes > 4 && leaves_some(*lanes) && body.size() <= 4 * SMALL_BODY).map(|_| 4);
        widest.into_iter().chain(narrower).collect()
    }

    /// The cost of one step of a sweep, if the body can run in lanes.
    fn attempt(&mut self, body: &Block, combine: &Block, initial: &[Operand], lanes: u8) -> Option<(f64, Facts)> {
        let is_hopeless = |expression: &Expression| {
            matches!(expression, Expression::Call { .. } | Expression::Routine { .. } | Expression::Parallel { .. })
        };
        let has_vectors = |total: &Operand| matches!(total.ty(&self.function.types), Type::Scalar(ty) if has_vectors(ty));
        if body.any(&is_hopeless) || !initial.iter().all(has_vectors) {
            return None;
        }
        let facts = Facts::of(body, combine);
        self.scrap.enter(Frame::Repeated);
        let totals: Vec<Operand> = initial.iter().map(|total| repeated(&mut self.scrap, *total, lanes)).collect();
        let swept = sweep(&mut self.scrap, self.function, &self.outside, (body, &facts), [0.into(); 2], lanes, &totals);
        let written = self.scrap.leave(Vec::new(), Vec::new());
        swept.map(|_| (cost(&written, &|operand| self.scrap.ty(operand), &mut |_| None), facts))
    }
}
