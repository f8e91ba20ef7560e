//! How far apart in device memory neighbouring threads, or successive iterations, read and write.
//!
//! A GPU serves the accesses of neighbouring threads together when their addresses are neighbours too. This
//! follows the difference between two such threads through the arithmetic of a kernel, for the usual pair:
//! one that is within a row, and away from any edge. Of a view, whose strides a launch gives, it says nothing.

use super::tree::*;
use arrc_ir::Operator;
use rustc_hash::{FxHashMap, FxHashSet};

/// How a value differs between a thread or an iteration and the next.
#[derive(Clone, Copy, PartialEq)]
enum Difference {
    By(i128),
    /// By a size or a stride, which only a launch gives.
    Far,
    /// By what the data says.
    Unknown,
}

use Difference::*;

struct Strides<'a> {
    kernel: &'a Kernel,
    differences: FxHashMap<Value, Difference>,
    /// The memories whose last stride is not known to be 1.
    views: Vec<MemoryId>,
    /// Whether any read, and any write, is at addresses that lie apart.
    apart: [bool; 2],
}

impl Kernel {
    /// An addition to the summary, if the kernel's own indexing keeps neighbouring threads apart in memory.
    pub fn uncoalesced(&self) -> Option<&'static str> {
        let mut strides = Strides::new(self);
        for_each_step(&self.body, &mut |step| {
            if let Step::Define(_, Source::Layout(memory, position)) = *step
                && self.memory(memory).space == (Space::Device { rank: position })
            {
                strides.views.push(memory);
            }
        });
        strides.steps(&self.body);
        match strides.apart {
            [false, false] => None,
            [true, false] => Some("; strided reads"),
            [false, true] => Some("; strided writes"),
            [true, true] => Some("; strided reads and writes"),
        }
    }

    /// The values that usually rise by one from a thread to the next. It is an estimate, not a proof.
    pub fn rising_with_lane(&self) -> FxHashSet<Value> {
        Strides::new(self).rising(&self.body)
    }

    /// The same from one iteration of a loop to the next.
    pub fn rising_with_counter(&self, counter: Variable, body: &[Step]) -> FxHashSet<Value> {
        let mut strides = Strides::new(self);
        strides.differences.insert(counter.into(), By(1));
        strides.rising(body)
    }
}

impl<'a> Strides<'a> {
    fn new(kernel: &'a Kernel) -> Self {
        Self {
            kernel,
            differences: FxHashMap::default(),
            views: Vec::new(),
            apart: [false; 2],
        }
    }

    fn rising(mut self, steps: &[Step]) -> FxHashSet<Value> {
        self.steps(steps);
        self.differences
            .into_iter()
            .filter_map(|(value, by)| (by == By(1)).then_some(value))
            .collect()
    }

    fn of(&self, value: Value) -> Difference {
        self.differences.get(&value).copied().unwrap_or(By(0))
    }

    fn access(&mut self, memory: MemoryId, position: Value, is_write: bool) {
        let on_device = matches!(self.kernel.memory(memory).space, Space::Device { .. });
        self.apart[usize::from(is_write)] |= on_device
            && !self.views.contains(&memory)
            && !matches!(self.of(position), By(-1..=1) | Unknown);
    }

    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Define(variable, source) => {
                    let difference = self.source(source);
                    self.differences.insert((*variable).into(), difference);
                }
                Step::For { counter, start, .. } => {
                    self.differences.insert((*counter).into(), self.of(*start));
                }
                Step::Store {
                    memory, position, ..
                } => self.access(*memory, *position, true),
                _ => {}
            }
            step.lists().into_iter().for_each(|list| self.steps(list));
        }
    }

    fn source(&mut self, source: &Source) -> Difference {
        match source {
            Source::Lane => By(1),
            Source::Apply(operator, operands) => {
                self.apply(*operator, operands[0], operands[operands.len().min(2) - 1])
            }
            Source::Load(memory, position) => {
                self.access(*memory, *position, false);
                if self.of(*position) == By(0) {
                    By(0)
                } else {
                    Unknown
                }
            }
            Source::Get(_) | Source::Fetch { .. } | Source::Subgroup(_) | Source::Total(..) => {
                Unknown
            }
            Source::Scalar(_)
            | Source::Layout(..)
            | Source::Group
            | Source::Zero
            | Source::Failed => By(0),
        }
    }

    fn apply(&self, operator: Operator, left: Value, right: Value) -> Difference {
        use Operator::*;
        let scaled = |by: i128, factor: Value| {
            factor
                .integer()
                .map_or(Far, |factor| By(by.saturating_mul(factor)))
        };
        match (operator, self.of(left), self.of(right)) {
            (_, By(0), By(0)) => By(0),
            (_, Unknown, _) | (_, _, Unknown) => Unknown,
            (Add, By(a), By(b)) => By(a.saturating_add(b)),
            (Subtract, By(a), By(b)) => By(a.saturating_sub(b)),
            (Multiply, By(by), By(0)) => scaled(by, right),
            (Multiply, By(0), By(by)) => scaled(by, left),
            (Quotient | Divide, By(-1..=1), By(0)) => By(0),
            (Convert(_) | Remainder | Modulo, own, _)
            | (Min | Max | Select, own, By(0))
            | (Min | Max | Select, _, own) => own,
            (Add | Subtract | Multiply, ..) => Far,
            _ => Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imperative::writer::Writer;
    use arrc_ir::ScalarType;

    /// What is said of a kernel that reads a matrix at these indices.
    fn reading(indices: impl FnOnce(Value) -> [Value; 2]) -> Option<&'static str> {
        let mut code = Writer::default();
        let memory = code.memory(ScalarType::F32, Space::Device { rank: 2 });
        let [row, column] = indices(code.define(ScalarType::I32, Source::Lane));
        let stride = code.define(ScalarType::I32, Source::Layout(memory, 1));
        let position = code.advance(column, row, stride);
        code.define(ScalarType::F32, Source::Load(memory, position));
        code.finish().uncoalesced()
    }

    #[test]
    fn a_row_is_coalesced_and_a_column_is_not() {
        assert_eq!(reading(|lane| [3.into(), lane]), None);
        assert_eq!(reading(|lane| [lane, 3.into()]), Some("; strided reads"));
    }
}
