//! A rough count of the instructions that code takes, to choose between ways of writing a loop.

use arrc_plan::loops::*;
use arrc_values::{Operator, ScalarType};

/// For a loop whose length is not known.
const USUAL_STEPS: f64 = 32.0;

pub fn steps(start: Operand, end: Operand) -> f64 {
    end.integer().map_or(USUAL_STEPS, |end| {
        (end - start.integer().unwrap_or(0)).max(0) as f64
    })
}

/// How many 128-bit registers a value takes.
fn registers(ty: Type) -> f64 {
    ty.lanes().map_or(1.0, |lanes| {
        f64::from(lanes) * ty.element().bytes().max(4) as f64 / 16.0
    })
}

fn operation(operator: Operator, ty: Type) -> f64 {
    use Operator::*;
    // Processors lack these for lanes of 64 bits.
    let is_wide_vector = matches!(ty, Type::Vector(ScalarType::I64 | ScalarType::U64, _));
    match operator {
        Divide | Sqrt if ty.element().is_float() => 4.0,
        Divide | Modulo | Quotient | Remainder => 10.0,
        Bitcast(_) => 0.0,
        Convert(to) if to.is_integer() && ty.element().is_integer() && ty.lanes().is_none() => 0.0,
        Multiply if is_wide_vector => 7.0,
        Less | LessEqual | Min | Max | ShiftRight | Abs if is_wide_vector => 3.0,
        Multiply if ty.lanes().is_some() && !ty.element().is_float() => 3.0,
        Add | Subtract | Negate | ShiftLeft if ty.lanes().is_some() && ty.element().bytes() < 4 => {
            2.5
        }
        Min | Max | ChainMultiply if ty.element().is_float() => 3.0,
        Convert(_) | PopCount | LeadingZeros | TrailingZeros | MultiplyHigh => 2.0,
        _ if ty.element() != ScalarType::F16
            && (ty.element().bytes() < 4 || is_vector_operator(operator, ty.element())) =>
        {
            1.0
        }
        _ => 30.0,
    }
}

/// `of_loop` gives the cost of a `for` loop that is going to be written otherwise.
pub fn cost(
    block: &Block,
    ty: &dyn Fn(Operand) -> Type,
    of_loop: &mut dyn FnMut(&Statement) -> Option<f64>,
) -> f64 {
    let mut total = 0.0;
    for statement @ Statement {
        results,
        expression,
    } in &block.statements
    {
        let size = results
            .first()
            .map_or(1.0, |result| registers(ty((*result).into())));
        let chosen = matches!(expression, Expression::For { .. })
            .then(|| of_loop(statement))
            .flatten();
        let mut inner = |block| cost(block, ty, of_loop);
        total += chosen.unwrap_or_else(|| match expression {
            Expression::Apply(operator, operands) => {
                operation(*operator, ty(operands[0])) * size.max(registers(ty(operands[0])))
            }
            Expression::Pack(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => 1.0,
            Expression::Pack(lanes) => 1.5 * lanes.len() as f64,
            Expression::Load { .. } => 2.0 + size,
            Expression::Store { value, combine, .. } => {
                2.0 + registers(ty(*value)) * if combine.is_some() { 3.0 } else { 1.0 }
            }
            Expression::Lane(..) if ty(results[0].into()).lanes().is_some() => 0.0,
            Expression::Lane(..) => 2.0,
            Expression::Prefixes(..) => 6.0 * size,
            Expression::Any(mask) => 1.0 + registers(ty((*mask).into())),
            Expression::If {
                then, otherwise, ..
            } if then.runs_seldom() => 3.0 + inner(otherwise),
            // Lanes that disagree take an arm more often than one alone would, but never mispredict it.
            Expression::If {
                then, otherwise, ..
            } => 3.0 + 0.5 * (inner(then) + inner(otherwise)),
            Expression::For {
                start, end, body, ..
            } => 2.0 + steps(*start, *end) * (3.0 + inner(body)),
            Expression::While { body, .. } | Expression::Parallel { body, .. } => {
                USUAL_STEPS * (3.0 + inner(body))
            }
            Expression::Sweep { body, .. } => 2.0 + inner(body),
            Expression::Routine {
                routine: Routine::Allocate(_),
                ..
            } => 8.0,
            Expression::Call { .. } | Expression::Routine { .. } => 50.0,
            _ => 1.0,
        });
    }
    total
}
