//! Which arrays may a thread read from the buffer of a parameter, which the next iteration overwrites?
//!
//! The question is wider than [`aliases`](crate::aliases). A thread puts off a copy for as long as nothing
//! consumes either side, so an array that aliases nothing may still be read from another's buffer.

use crate::{ids::Name, table::Table};
use ascent::ascent;

ascent! {
    struct Rules;

    /// The array is a parameter whose buffer gets the next value when its block ends.
    relation buffer(Name);
    /// The second array may be read from wherever the first is kept.
    relation read_from(Name, Name);

    // A parameter lies in its own buffer.
    relation lies_in(Name, Name);
    lies_in(parameter, parameter) <-- buffer(parameter);

    // So does whatever is read from there.
    lies_in(to, parameter) <-- lies_in(from, parameter), read_from(from, to);
}

#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub buffer: Vec<(Name,)>,
    pub read_from: Vec<(Name, Name)>,
}

impl Facts {
    /// The parameters in whose buffers each array may lie.
    pub fn solve(self) -> Table<Name, Name> {
        let mut rules = Rules {
            buffer: self.buffer,
            read_from: self.read_from,
            ..Rules::default()
        };
        rules.run();
        rules.lies_in.into_iter().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_array_lies_in_every_buffer_that_it_may_be_read_from() {
        let pairs = |pairs: &[(u32, u32)]| {
            pairs
                .iter()
                .map(|&(from, to)| (Name(from), Name(to)))
                .collect::<Vec<_>>()
        };
        let (buffer, read_from) = (
            vec![(Name(0),), (Name(1),)],
            pairs(&[(0, 2), (2, 3), (1, 3), (4, 5)]),
        );
        assert_eq!(
            Facts { buffer, read_from }.solve().pairs(),
            pairs(&[(0, 0), (1, 1), (2, 0), (3, 0), (3, 1)])
        );
    }
}
