//! Which sizes are equal, and does every value fit the place that it is put?
//!
//! Sizes are ordinary values, so two names can hold one size. Each size is labelled with the least
//! size known to equal it, which keeps the relation linear where all equal pairs would be quadratic.

use crate::ids::Point;
use crate::witness::run;
use ascent::{Dual, ascent};
use rustc_hash::FxHashMap;

/// A variable or a constant that may be the length of a dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Size(pub u32);

/// A function of two sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operation {
    pub code: u32,
    pub commutes: bool,
}

ascent! {
    struct Rules;

    relation equal(Size, Size);
    /// The first size is the operation on the other two.
    relation computes(Size, Operation, Size, Size);
    /// At the point, a dimension of the first size is put where the second is expected.
    relation fits(Point, Size, Size);

    // Every size equals itself.
    lattice label(Size, Dual<u32>);
    label(a, Dual(a.0)), label(b, Dual(b.0)) <-- equal(a, b);
    label(a, Dual(a.0)), label(b, Dual(b.0)) <-- fits(_, a, b);
    label(size, Dual(size.0)), label(a, Dual(a.0)), label(b, Dual(b.0)) <-- computes(size, _, a, b);

    // Equal sizes share their least label.
    label(a, *least) <-- equal(a, b), label(b, least);
    label(b, *least) <-- equal(a, b), label(a, least);

    // One operation on equal operands gives equal sizes.
    relation formula(Size, (Operation, u32, u32));
    formula(size, if operation.commutes && y.0 < x.0 { (*operation, y.0, x.0) } else { (*operation, x.0, y.0) }) <--
        computes(size, operation, a, b), label(a, x), label(b, y);
    lattice formula_label((Operation, u32, u32), Dual<u32>);
    formula_label(key, *least) <-- formula(size, key), label(size, least);
    label(size, *least) <-- formula(size, key), formula_label(key, least);

    // Once the labels have settled, a dimension whose label is not the expected one's is an error.
    relation misfit(Point, Size, Size);
    misfit(at, a, b) <-- fits(at, a, b), label(a, x), label(b, y), if x != y;
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub equal: Vec<(Size, Size)>,
    pub computes: Vec<(Size, Operation, Size, Size)>,
    pub fits: Vec<(Point, Size, Size)>,
}

#[derive(Clone, Debug)]
pub struct Shapes {
    labels: FxHashMap<Size, Size>,
    misfits: Vec<(Point, Size, Size)>,
}

impl Shapes {
    pub fn of(facts: Facts) -> Self {
        let mut rules = Rules {
            equal: facts.equal,
            computes: facts.computes,
            fits: facts.fits,
            ..Rules::default()
        };
        run!(rules as shapes::Rules: equal computes fits label formula formula_label misfit);
        let labels = rules
            .label
            .into_iter()
            .map(|(size, least)| (size, Size(least.0)))
            .collect();
        rules.misfit.sort_unstable();
        Self {
            labels,
            misfits: rules.misfit,
        }
    }

    /// The least size that is known to equal `size`.
    pub fn representative(&self, size: Size) -> Size {
        self.labels.get(&size).copied().unwrap_or(size)
    }

    pub fn same(&self, a: Size, b: Size) -> bool {
        self.representative(a) == self.representative(b)
    }

    /// The facts of `fits` that do not hold, in order.
    pub fn misfits(&self) -> &[(Point, Size, Size)] {
        &self.misfits
    }
}
