//! How does an index move as the iterations of a region go by, and can it be computed outside that region?
//!
//! An index that is affine in a map's own tells which part of an array the map touches, and which
//! iterations touch a given element. That turns the updates of a gradient into gathers.

use crate::ids::{Name, Region};
use ascent::ascent;
use rustc_hash::{FxHashMap, FxHashSet};

/// A size that is not known until the program runs, or that is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Size {
    Name(Name),
    Constant(i64),
}

/// How a result follows one of its operands, if the others stand still.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    Times(Size),
    /// It is the operand modulo this.
    Wrapped(Size),
    Other,
}

/// What a step of a region's index does to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Motion {
    Still,
    /// It grows by this much.
    By(Size),
    /// It grows by one, modulo this.
    Around(Size),
    /// It moves in another way, or depends on something that only the region can compute.
    Irregular,
}

impl Motion {
    fn through(self, term: Term) -> Option<Self> {
        use Size::Constant;
        match (self, term) {
            (Self::By(step), Term::Times(Constant(1)))
            | (Self::By(Constant(1)), Term::Times(step)) => Some(Self::By(step)),
            (Self::By(Constant(a)), Term::Times(Constant(b))) => {
                a.checked_mul(b).map(|step| Self::By(Constant(step)))
            }
            (Self::By(Constant(1)), Term::Wrapped(size)) => Some(Self::Around(size)),
            _ => None,
        }
    }
}

ascent! {
    struct Rules;

    /// The name counts the iterations of the region.
    relation index(Name, Region);
    /// The first region lies directly in the second.
    relation parent(Region, Region);
    /// The first name is computed by arithmetic, and the second is one of its operands.
    relation term(Name, Name, Term);

    /// The region binds the name by something other than arithmetic, such as a read.
    relation opaque(Name, Region);
    opaque(name, outer) <-- opaque(name, region), parent(region, outer);

    // Arithmetic on what only a region can compute is pinned in that region too.
    relation pinned(Name, Region);
    pinned(name, region) <-- opaque(name, region);
    pinned(result, region) <-- pinned(operand, region), term(result, operand, _);

    // Arithmetic on a value that moves may move.
    relation moves(Name, Region);
    moves(name, region) <-- index(name, region);
    moves(result, region) <-- moves(operand, region), term(result, operand, _);

    // If two of its operands move, neither tells how.
    relation tangled(Name, Region);
    tangled(result, region) <-- moves(a, region), term(result, a, _), term(result, b, _), if a != b, moves(b, region);

    // An index moves by one, and a result follows its one moving operand.
    relation motion(Name, Region, Motion);
    motion(name, region, Motion::By(Size::Constant(1))) <-- index(name, region);
    motion(result, region, next) <--
        motion(operand, region, motion), term(result, operand, term), !tangled(result, region),
        if let Some(next) = motion.through(*term);
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub index: Vec<(Name, Region)>,
    pub parent: Vec<(Region, Region)>,
    pub term: Vec<(Name, Name, Term)>,
    pub opaque: Vec<(Name, Region)>,
}

pub struct Footprints {
    pinned: FxHashSet<(Name, Region)>,
    moves: FxHashSet<(Name, Region)>,
    motions: FxHashMap<(Name, Region), Motion>,
}

impl Footprints {
    pub fn of(
        Facts {
            index,
            parent,
            term,
            opaque,
        }: Facts,
    ) -> Self {
        let mut rules = Rules {
            index,
            parent,
            term,
            opaque,
            ..Rules::default()
        };
        rules.run();
        Self {
            pinned: rules.pinned.into_iter().collect(),
            moves: rules.moves.into_iter().collect(),
            motions: rules
                .motion
                .into_iter()
                .map(|(name, region, motion)| ((name, region), motion))
                .collect(),
        }
    }

    /// The indices of the regions inside this one count as standing still.
    pub fn motion(&self, name: Name, region: Region) -> Motion {
        match self.motions.get(&(name, region)) {
            _ if self.pinned.contains(&(name, region)) => Motion::Irregular,
            Some(&motion) => motion,
            None if self.moves.contains(&(name, region)) => Motion::Irregular,
            None => Motion::Still,
        }
    }
}
