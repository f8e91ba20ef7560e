//! Proves the inequalities that indices evidently satisfy, such as `0 <= i` and `n - 1 - i < n` in a map
//! over `i < n`. The bounds are symbolic, which is what the numeric intervals of the ranges analysis lack.
//!
//! A proof holds only inside the loops and branches that it draws on, and the check that it removes leaves no trace.
//! So [hoisting](super::hoist) takes no missing check to mean that a statement is safe elsewhere.

use super::rewriter::Rewriter;
use arrc_ir::Operator::*;
use arrc_ir::*;

/// How many definitions deep a proof may look.
const DEPTH: u32 = 6;
/// How many of the innermost assumptions it may draw on.
const ASSUMPTIONS: usize = 8;

impl<L: Language> Rewriter<'_, L> {
    /// Whether `a + gap <= b`, for signed integers.
    pub fn is_at_most(&self, a: Atom, gap: i128, b: Atom) -> bool {
        [a, b]
            .iter()
            .all(|&atom| self.names.element_of(atom).is_signed())
            && self.prove(a, gap, b, DEPTH)
    }

    /// Notes what follows from a condition having this value, and gives every `bool` that is then known.
    pub fn assume(&mut self, condition: Name, value: bool) -> Vec<(Name, bool)> {
        let (mut known, mut next) = (vec![(condition, value)], 0);
        while let Some(&(name, value)) = known.get(next).filter(|_| next < 4 * ASSUMPTIONS) {
            next += 1;
            let Some((operator, x, y)) = self.arithmetic(name.into()) else {
                continue;
            };
            match (operator, value) {
                (And, true) | (Or, false) => {
                    known.extend([x, y].iter().filter_map(|part| Some((part.name()?, value))))
                }
                (Not, _) => known.extend(x.name().map(|inner| (inner, !value))),
                _ if !self.names.element_of(x).is_signed() => {}
                (Less | LessEqual, true) => {
                    self.bounds.assumed.push((x, (operator == Less).into(), y))
                }
                (Less | LessEqual, false) => {
                    self.bounds
                        .assumed
                        .push((y, (operator == LessEqual).into(), x))
                }
                // An index that is not at one end of its range is further in.
                (Equal, false) | (NotEqual, true) => {
                    let ordered = [(x, y), (y, x)]
                        .into_iter()
                        .find(|&(low, high)| self.is_at_most(low, 0, high));
                    self.bounds
                        .assumed
                        .extend(ordered.map(|(low, high)| (low, 1, high)));
                }
                _ => {}
            }
        }
        known
    }

    fn arithmetic(&self, atom: Atom) -> Option<(Operator, Atom, Atom)> {
        match self.definition(atom)? {
            Expression::Scalar(operator, operands) => {
                Some((*operator, operands[0], *operands.last()?))
            }
            _ => None,
        }
    }

    /// Whether a value is so far from the limits of `i64` that sums of a few such cannot wrap.
    fn is_moderate(&self, atom: Atom, depth: u32) -> bool {
        self.names.element_of(atom) == ScalarType::I64
            && match self.arithmetic(atom) {
                _ if self.bounds.least(atom).is_some() => true,
                Some((Add | Subtract | Min | Max, x, y)) => {
                    depth > 0 && self.is_moderate(x, depth - 1) && self.is_moderate(y, depth - 1)
                }
                _ => atom.integer().is_some_and(|value| value.abs() < 1 << 32),
            }
    }

    fn prove(&self, a: Atom, gap: i128, b: Atom, depth: u32) -> bool {
        if a == b {
            return gap <= 0;
        }
        if let Some((a, least)) = a.integer().zip(b.integer().or(self.bounds.least(b)))
            && a + gap <= least
        {
            return true;
        }
        depth > 0 && (self.raise(a, gap, b, depth - 1) || self.lower(a, gap, b, depth - 1))
            || depth > 1 && self.by_assumption(a, gap, b, depth - 2)
    }

    /// Replaces a variable by what a branch has bounded it with. That counts as two steps, since there may be many.
    fn by_assumption(&self, a: Atom, gap: i128, b: Atom, depth: u32) -> bool {
        self.bounds
            .assumed
            .iter()
            .rev()
            .take(ASSUMPTIONS)
            .any(|&(low, least, high)| {
                low == a && a.name().is_some() && self.prove(high, gap - least, b, depth)
                    || high == b && b.name().is_some() && self.prove(a, gap - least, low, depth)
            })
    }

    /// Replaces `a` by an upper bound of it.
    fn raise(&self, a: Atom, gap: i128, b: Atom, depth: u32) -> bool {
        if let Some(bound) = self.bounds.bound_of(a) {
            return self.prove(bound, gap - 1, b, depth);
        }
        let Some((operator, x, y)) = self.arithmetic(a) else {
            return false;
        };
        match (operator, y.integer()) {
            (Min, _) => self.prove(x, gap, b, depth) || self.prove(y, gap, b, depth),
            (Max, _) => self.prove(x, gap, b, depth) && self.prove(y, gap, b, depth),
            (Modulo, _) => self.prove(1.into(), 0, y, depth) && self.prove(y, gap - 1, b, depth),
            (And, Some(0..)) => self.prove(y, gap, b, depth),
            (Convert(_), _) => self.is_widened(x, a) && self.prove(x, gap, b, depth),
            (Add, Some(offset)) => self.is_moderate(a, 3) && self.prove(x, gap + offset, b, depth),
            (Add, None) => {
                self.is_moderate(a, 3)
                    && [(x, y), (y, x)]
                        .into_iter()
                        .any(|(start, offset)| self.is_in_window(start, offset, gap, b, depth))
            }
            (Subtract, _) => {
                self.is_moderate(a, 3)
                    && self.prove(0.into(), 0, y, depth)
                    && self.prove(x, gap, b, depth)
            }
            _ => false,
        }
    }

    /// Whether `start + offset + gap <= b` because `start` is an index below `size - width + k`, and `offset` is
    /// below `width`, as in a window that slides over an array.
    fn is_in_window(&self, start: Atom, offset: Atom, gap: i128, b: Atom, depth: u32) -> bool {
        let Some(bound) = self.bounds.bound_of(start) else {
            return false;
        };
        let (difference, k) = match self.arithmetic(bound) {
            Some((Add, difference, Atom::Constant(k))) => (difference, k.integer()),
            _ => (bound, Some(0)),
        };
        let (size, width) = match self.arithmetic(difference) {
            Some((Subtract, size, width)) => (size, width),
            _ => (difference, 0.into()),
        };
        // With a constant width, its subtraction has been folded into `k`.
        let widest = self
            .bounds
            .bound_of(offset)
            .and_then(Atom::integer)
            .filter(|_| width == 0.into());
        self.is_moderate(bound, 4)
            && (widest.is_some() || self.prove(offset, 1, width, depth))
            && k.is_some_and(|k| self.prove(size, gap + k + widest.unwrap_or(0) - 2, b, depth))
    }

    /// Replaces `b` by a lower bound of it.
    fn lower(&self, a: Atom, gap: i128, b: Atom, depth: u32) -> bool {
        let Some((operator, x, y)) = self.arithmetic(b) else {
            return false;
        };
        match (operator, y.integer()) {
            (Max, _) => self.prove(a, gap, x, depth) || self.prove(a, gap, y, depth),
            (Min, _) => self.prove(a, gap, x, depth) && self.prove(a, gap, y, depth),
            (Modulo, _) => self.prove(1.into(), 0, y, depth) && self.prove(a, gap, 0.into(), depth),
            (And, Some(0..)) => self.prove(a, gap, 0.into(), depth),
            (Convert(_), _) => self.is_widened(x, b) && self.prove(a, gap, x, depth),
            (Add, Some(offset)) => self.is_moderate(b, 3) && self.prove(a, gap - offset, x, depth),
            (Add, None) => {
                self.is_moderate(b, 3)
                    && self.prove(0.into(), 0, y, depth)
                    && self.prove(a, gap, x, depth)
            }
            (Subtract, _) => {
                self.is_moderate(b, 3)
                    && a.integer()
                        .is_some_and(|a| self.prove(y, gap + a, x, depth))
            }
            _ => false,
        }
    }

    /// Whether converting `from` into `to` keeps its value.
    fn is_widened(&self, from: Atom, to: Atom) -> bool {
        let (from, to) = (self.names.element_of(from), self.names.element_of(to));
        from.is_signed() && to.is_signed() && from.bits() <= to.bits()
    }
}
