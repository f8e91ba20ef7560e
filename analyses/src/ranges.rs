//! Between which bounds does an integer lie? A `bool` counts as 0 or 1.
//!
//! Definitions form no cycle (what a loop carries is given its type's whole range), so no widening is needed.

use crate::ids::Name;
use ascent::{Lattice, ascent};

/// The integers from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// The left operand, converted.
    Convert,
    /// One operand or the other.
    Either,
    /// A loop's counter, from the left operand up to just below the right.
    Count,
    Add,
    Subtract,
    Multiply,
    /// Rounds either way, and gives 0 for a zero divisor.
    Divide,
    /// Takes the divisor's sign.
    Modulo,
    /// Takes the dividend's sign.
    Remainder,
    Min,
    Max,
    And,
    Or,
    ShiftRight,
    Less,
    LessEqual,
    Equal,
}

ascent! {
    struct Rules;

    /// The name is a constant, or is known to lie in the interval.
    relation given(Name, Interval);
    /// The name is the result of an operation, in a type that holds the interval.
    relation computed(Name, Operation, Interval);
    relation left_operand(Name, Name);
    relation right_operand(Name, Name);

    // A name lies where it is given to.
    lattice range(Name, Interval);
    range(name, *interval) <-- given(name, interval);

    // An operation's operands lie where their names do.
    lattice left(Name, Interval);
    left(result, *interval) <-- range(operand, interval), left_operand(result, operand);
    lattice right(Name, Interval);
    right(result, *interval) <-- range(operand, interval), right_operand(result, operand);

    // A result lies in the image of its operands, unless that overflows its type: then it may be anything.
    range(result, operation.image(*a, *b).filter(|image| ty.contains(*image)).unwrap_or(*ty)) <--
        left(result, a), right(result, b), computed(result, operation, ty);
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    given: Vec<(Name, Interval)>,
    computed: Vec<(Name, Operation, Interval)>,
    left_operand: Vec<(Name, Name)>,
    right_operand: Vec<(Name, Name)>,
}

impl Facts {
    pub fn given(&mut self, name: Name, interval: Interval) {
        self.given.push((name, interval));
    }

    pub fn computed(
        &mut self,
        name: Name,
        operation: Operation,
        [left, right]: [Name; 2],
        ty: Interval,
    ) {
        self.computed.push((name, operation, ty));
        self.left_operand.push((name, left));
        self.right_operand.push((name, right));
    }

    /// The interval of each name, in order of names.
    pub fn solve(self) -> Vec<(Name, Interval)> {
        let Self {
            given,
            computed,
            left_operand,
            right_operand,
        } = self;
        let mut rules = Rules {
            given,
            computed,
            left_operand,
            right_operand,
            ..Rules::default()
        };
        rules.run();
        rules.range.sort_unstable_by_key(|(name, _)| *name);
        rules.range
    }
}

impl Interval {
    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    pub fn contains(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    fn truth(always: bool, never: bool) -> Self {
        Self::new(always.into(), (!never).into())
    }
}

impl Operation {
    /// An interval that holds every result, where there is a useful one.
    pub fn image(self, a: Interval, b: Interval) -> Option<Interval> {
        let natural = a.low >= 0 && b.low >= 0;
        let (low, high) = match self {
            Self::Convert => return Some(a),
            Self::Either => return Some(a.hull(b)),
            Self::Less => return Some(Interval::truth(a.high < b.low, b.high <= a.low)),
            Self::LessEqual => return Some(Interval::truth(a.high <= b.low, b.high < a.low)),
            Self::Equal => {
                return Some(Interval::truth(
                    a == b && a.low == a.high,
                    a.high < b.low || b.high < a.low,
                ));
            }
            Self::Multiply => {
                let corner = |x: i128, y: i128| {
                    x.checked_mul(y)
                        .map(|product| Interval::new(product, product))
                };
                return Some(
                    corner(a.low, b.low)?
                        .hull(corner(a.low, b.high)?)
                        .hull(corner(a.high, b.low)?)
                        .hull(corner(a.high, b.high)?),
                );
            }
            Self::Count => (a.low, a.low.max(b.high - 1)),
            Self::Add => (a.low + b.low, a.high + b.high),
            Self::Subtract => (a.low - b.high, a.high - b.low),
            Self::Min => (a.low.min(b.low), a.high.min(b.high)),
            Self::Max => (a.low.max(b.low), a.high.max(b.high)),
            Self::Divide if natural => (0, a.high / b.low.max(1)),
            Self::Divide if b.low >= 0 => (a.low, a.high.max(0)),
            Self::Modulo | Self::Remainder if natural => (0, a.high.min(b.high.max(1) - 1)),
            Self::Modulo if b.low >= 0 => (0, b.high.max(1) - 1),
            Self::Remainder | Self::ShiftRight => (a.low.min(0), a.high.max(0)),
            Self::And if a.low == a.high && a == b => (a.low, a.high),
            Self::And if natural => (0, a.high.min(b.high)),
            Self::And if a.low >= 0 || b.low >= 0 => (0, if a.low >= 0 { a.high } else { b.high }),
            Self::Or if natural => (
                a.low.max(b.low),
                (a.high.max(b.high) as u128 + 1).next_power_of_two() as i128 - 1,
            ),
            Self::Divide | Self::Modulo | Self::And | Self::Or => return None,
        };
        Some(Interval::new(low, high))
    }
}

/// Intervals are ordered by inclusion.
impl PartialOrd for Interval {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        let (inside, around) = (other.contains(*self), self.contains(*other));
        (inside || around).then(|| around.cmp(&inside))
    }
}

impl Lattice for Interval {
    fn meet_mut(&mut self, other: Self) -> bool {
        let met = Self::new(self.low.max(other.low), self.high.min(other.high));
        std::mem::replace(self, met) != met
    }

    fn join_mut(&mut self, other: Self) -> bool {
        let joined = self.hull(other);
        std::mem::replace(self, joined) != joined
    }
}

#[cfg(test)]
mod tests {
    use super::{Operation::*, *};

    #[test]
    fn an_image_holds_every_result() {
        let floor = |a: i128, b: i128| {
            if b == 0 {
                0
            } else {
                (a as f64 / b as f64).floor() as i128
            }
        };
        let intervals =
            || (-5..=5).flat_map(|low| (low..=5).map(move |high| Interval::new(low, high)));
        for (a, b) in intervals().flat_map(|a| intervals().map(move |b| (a, b))) {
            for (x, y) in (a.low..=a.high).flat_map(|x| (b.low..=b.high).map(move |y| (x, y))) {
                let results = [
                    (Add, x + y),
                    (Subtract, x - y),
                    (Multiply, x * y),
                    (Min, x.min(y)),
                    (Max, x.max(y)),
                    (And, x & y),
                    (Or, x | y),
                    (Divide, floor(x, y)),
                    (Divide, x.checked_div(y).unwrap_or(0)),
                    (Remainder, x.checked_rem(y).unwrap_or(0)),
                    (Modulo, if y == 0 { 0 } else { x - y * floor(x, y) }),
                    (ShiftRight, x >> (y & 31)),
                    (Less, (x < y).into()),
                    (LessEqual, (x <= y).into()),
                    (Equal, (x == y).into()),
                    (Either, x),
                    (Either, y),
                ];
                for (operation, result) in results {
                    let holds = operation
                        .image(a, b)
                        .is_none_or(|image| image.contains(Interval::new(result, result)));
                    assert!(holds, "{operation:?} of {x} in {a:?} and {y} in {b:?}");
                }
            }
        }
    }

    #[test]
    fn overflow_gives_the_whole_type() {
        let byte = Interval::new(0, 255);
        let mut facts = Facts::default();
        facts.given(Name(0), Interval::new(0, 100));
        facts.computed(Name(1), Add, [Name(0), Name(0)], byte);
        facts.computed(Name(2), Add, [Name(1), Name(0)], byte);
        assert_eq!(
            facts.solve()[1..],
            [(Name(1), Interval::new(0, 200)), (Name(2), byte)]
        );
    }
}
