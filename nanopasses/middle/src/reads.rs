//! How code reads its arrays: at which indices, under which loops. Fusion and reverse mode decide from this.

use arrc_ir::*;
use rustc_hash::FxHashMap;

/// A map or a loop around a read.
#[derive(Clone, Copy)]
pub(crate) struct Level {
    /// None for a `while` loop or an operator.
    pub index: Option<Name>,
    /// The number of iterations, where there is an index.
    pub width: Option<Atom>,
    pub is_map: bool,
    /// Whether it is a map that only collects.
    pub collects: bool,
}

/// A read of one element.
pub(crate) struct Read {
    pub key: Name,
    pub indices: Vec<Atom>,
    /// Outermost first.
    pub levels: Vec<Level>,
}

#[derive(Default)]
struct Uses {
    reads: Vec<Read>,
    /// How often the array is used in any other way.
    others: usize,
}

#[derive(Default)]
pub(crate) struct Reads(FxHashMap<Name, Uses>);

impl Reads {
    pub fn in_statements<L: Language>(
        names: &Names,
        statements: &[Statement<L>],
        results: &[Atom],
    ) -> Self {
        let mut reads = Self::default();
        reads.visit(names, statements, results, &mut Vec::new());
        reads
    }

    /// The reads of an array, if it has no other uses.
    pub fn of(&self, array: Name) -> Option<&[Read]> {
        self.0
            .get(&array)
            .map_or(Some(&[]), |uses| (uses.others == 0).then_some(&uses.reads))
    }

    pub fn has_one_use(&self, array: Name) -> bool {
        self.0
            .get(&array)
            .is_some_and(|uses| uses.others + uses.reads.len() == 1)
    }

    fn escapes(&mut self, names: &Names, operand: Atom) {
        if let Some(array) = operand.name().filter(|&name| names.ty(name).is_array()) {
            self.0.entry(array).or_default().others += 1;
        }
    }

    fn visit<L: Language>(
        &mut self,
        names: &Names,
        statements: &[Statement<L>],
        results: &[Atom],
        levels: &mut Vec<Level>,
    ) {
        results
            .iter()
            .for_each(|&result| self.escapes(names, result));
        for statement in statements {
            if let Expression::Index { array, slice } = &statement.expression
                && names.ty(statement.key()).is_scalar()
            {
                let indices = slice
                    .iter()
                    .filter_map(|dimension| {
                        if let Dimension::At(at) = dimension {
                            Some(*at)
                        } else {
                            None
                        }
                    })
                    .collect();
                let read = Read {
                    key: statement.key(),
                    indices,
                    levels: levels.clone(),
                };
                self.0.entry(*array).or_default().reads.push(read);
                continue;
            }
            statement
                .expression
                .for_each_operand(&mut |operand| self.escapes(names, operand));
            for (position, block) in statement.expression.blocks().into_iter().enumerate() {
                let outer = levels.len();
                let sequential = |index, width| Level {
                    index,
                    width,
                    is_map: false,
                    collects: false,
                };
                levels.extend(match &statement.expression {
                    Expression::If { .. } => None,
                    Expression::WithAccumulators { .. } if position == 0 => None,
                    Expression::Map(map) if position == 0 => Some(Level {
                        index: Some(map.index()),
                        width: Some(map.width()),
                        is_map: true,
                        collects: only_collects(map),
                    }),
                    Expression::Loop {
                        form: LoopForm::For(count),
                        ..
                    } => Some(sequential(Some(block.parameters[0]), Some(*count))),
                    _ => Some(sequential(None, None)),
                });
                self.visit(names, &block.statements, &block.results, levels);
                levels.truncate(outer);
            }
        }
    }
}

pub(crate) fn only_collects<L: Language>(map: &Map<L>) -> bool {
    map.outputs
        .iter()
        .all(|output| matches!(output, Output::Collect))
}
