//! Until which of a block's statements each name is needed, when some statements are computed again at every use.

use super::{facts::fact, scopes::Scopes};
use crate::{Block, Language, Name};
use arrc_analyses::{self as analyses, Point, last_needs::Facts};
use rustc_hash::FxHashMap;

pub struct LastNeeds(FxHashMap<analyses::Name, Point>);

impl LastNeeds {
    /// `scopes` covers the block, and `is_recomputed` takes the position of a statement.
    pub fn of<L: Language>(
        scopes: &Scopes,
        block: &Block<L>,
        is_recomputed: impl Fn(usize) -> bool,
    ) -> Self {
        let (mut facts, end) = (Facts::default(), Point(block.statements.len() as u32));
        facts.uses.extend(
            block
                .results
                .iter()
                .filter_map(|result| Some((end, fact(result.name()?)))),
        );
        for (position, statement) in block.statements.iter().enumerate() {
            let recomputed = if is_recomputed(position) {
                &statement.names[..]
            } else {
                &[]
            };
            for &free in scopes.free_in_statement(statement) {
                facts.uses.push((Point(position as u32), fact(free)));
                facts
                    .recomputed_from
                    .extend(recomputed.iter().map(|&name| (fact(name), fact(free))));
            }
        }
        Self(facts.solve())
    }

    /// The position of the last statement that needs the name. The block's results come after them all.
    pub fn position(&self, name: Name) -> Option<usize> {
        self.0.get(&fact(name)).map(|at| at.0 as usize)
    }
}
