//! Which sizes are known to be equal.

use crate::language::Language;
use crate::names::Names;
use crate::tree::{Block, Expression};
use crate::types::{Atom, Type};
use arrc_analyses::Point;
use arrc_analyses::shapes::{self, Operation, Size};
use arrc_values::Operator;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// Equality of sizes, as far as it follows from copies and from equal arithmetic on equal operands.
pub struct Shapes {
    sizes: IndexSet<Atom, FxBuildHasher>,
    answers: shapes::Shapes,
}

impl Shapes {
    pub fn of<L: Language>(names: &Names, block: &Block<L>) -> Self {
        Self::with_demands(names, block, &[])
    }

    /// Also asks that each pair be equal; [`Self::first_misfit`] tells the first that is not.
    pub(crate) fn with_demands<L: Language>(
        names: &Names,
        block: &Block<L>,
        demands: &[(Atom, Atom)],
    ) -> Self {
        let mut sizes = IndexSet::default();
        let mut size = |atom: Atom| Size(sizes.insert_full(atom).0 as u32);
        let mut facts = shapes::Facts::default();
        block.for_each_statement(&mut |statement| {
            let name = statement.key();
            match &statement.expression {
                _ if *names.ty(name) != Type::SIZE => {}
                Expression::Atom(value) => facts.equal.push((size(name.into()), size(*value))),
                Expression::Scalar(operator, operands) => {
                    if let ([a, b], Some(code)) = (
                        &operands[..],
                        Operator::PLAIN.iter().position(|other| other == operator),
                    ) {
                        let operation = Operation {
                            code: code as u32,
                            commutes: operator.is_commutative(),
                        };
                        facts
                            .computes
                            .push((size(name.into()), operation, size(*a), size(*b)));
                    }
                }
                _ => {}
            }
        });
        facts.fits = demands
            .iter()
            .zip(0..)
            .map(|(&(a, b), position)| (Point(position), size(a), size(b)))
            .collect();
        Self {
            answers: shapes::Shapes::of(facts),
            sizes,
        }
    }

    /// The size that the analysis knows by this number.
    pub(crate) fn size(&self, number: u32) -> Option<Atom> {
        self.sizes.get_index(number as usize).copied()
    }

    pub(crate) fn first_misfit(&self) -> Option<usize> {
        self.answers
            .misfits()
            .first()
            .map(|(point, ..)| point.0 as usize)
    }

    /// One size for all that are equal, to key a table by. It need not be in scope where `size` is.
    pub fn representative(&self, size: Atom) -> Atom {
        self.sizes.get_index_of(&size).map_or(size, |number| {
            self.sizes[self.answers.representative(Size(number as u32)).0 as usize]
        })
    }

    pub fn same_size(&self, a: Atom, b: Atom) -> bool {
        a == b || self.representative(a) == self.representative(b)
    }

    pub fn same_shape(&self, a: &[Atom], b: &[Atom]) -> bool {
        a.len() == b.len() && a.iter().zip(b).all(|(&a, &b)| self.same_size(a, b))
    }
}
