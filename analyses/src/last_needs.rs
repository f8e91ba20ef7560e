//! Until which statement of a block is a name needed, when cheap values are computed again wherever they are used?
//!
//! This is [`liveness`](crate::liveness) for a block that is cut into kernels: a value need not be stored
//! past a cut if it can be recomputed, but then what it is computed from must be.

use crate::ids::{Name, Point};
use ascent::ascent;
use rustc_hash::FxHashMap;

ascent! {
    struct Rules;

    /// The statement or the results at the point use the name.
    relation uses(Point, Name);
    /// Wherever the first name is needed, it is computed again from the second.
    relation recomputed_from(Name, Name);

    // A name is needed until each of its uses.
    lattice needed_until(Name, u32);
    needed_until(name, at.0) <-- uses(at, name);

    // It is needed for as long as anything that is recomputed from it.
    needed_until(operand, *at) <-- needed_until(name, at), recomputed_from(name, operand);
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub uses: Vec<(Point, Name)>,
    pub recomputed_from: Vec<(Name, Name)>,
}

impl Facts {
    pub fn solve(self) -> FxHashMap<Name, Point> {
        let mut rules = Rules {
            uses: self.uses,
            recomputed_from: self.recomputed_from,
            ..Rules::default()
        };
        rules.run();
        rules
            .needed_until
            .into_iter()
            .map(|(name, at)| (name, Point(at)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_recomputed_value_keeps_its_operands() {
        let uses = [(1, 0), (2, 1), (3, 2), (9, 3)]
            .map(|(at, name)| (Point(at), Name(name)))
            .into();
        let recomputed_from = [(3, 2), (2, 1)]
            .map(|(name, operand)| (Name(name), Name(operand)))
            .into();
        let until = Facts {
            uses,
            recomputed_from,
        }
        .solve();
        assert_eq!([0, 1, 2, 3].map(|name| until[&Name(name)].0), [1, 9, 9, 9]);
    }
}
