//! An inner loop that makes a new array in every step reads one half of a buffer and writes the other. It then
//! allocates once, and carries an offset and no buffer, so the map around it can run in lanes.

use super::state::{Lowering, Value};
use super::tables::Side;
use arrc_ir::query::Aliases;
use arrc_ir::{Block, Language, Name, Operator};
use arrc_plan::loops::{Home, Operand, View};

impl<L: Language> Lowering<'_, L> {
    /// Whether a carried array keeps its shape, is new in each step, and is not kept for longer under any name.
    fn alternates(
        &self,
        carried: &[Name],
        body: &Block<L>,
        aliases: &Aliases,
        position: usize,
    ) -> bool {
        let own = carried[position];
        let Some(next) = body.results[position]
            .name()
            .filter(|_| self.names.ty(own).is_array())
        else {
            return false;
        };
        let keeps_shape = self
            .names
            .shape(own)
            .iter()
            .all(|size| size.name().is_none_or(|size| !carried.contains(&size)));
        let start = body
            .statements
            .first()
            .and_then(|first| aliases.span(first.key()));
        let is_apart = |other: Name| {
            [own, next]
                .iter()
                .all(|array| !aliases.may_alias(*array, other))
        };
        let mut others = body
            .results
            .iter()
            .enumerate()
            .filter(|(at, _)| *at != position)
            .filter_map(|(_, other)| other.name());
        let is_updated = aliases.is_ever_consumed(own);
        keeps_shape
            && !is_updated
            && start.is_some_and(|span| aliases.is_owned_since(next, span.start))
            && others.all(is_apart)
    }

    /// Copies each initial array that will alternate into a first half, and gives the length of that.
    pub(super) fn double_buffers(
        &mut self,
        carried: &[Name],
        body: &Block<L>,
        initial: &mut [Value],
    ) -> Vec<Option<Operand>> {
        let suits = self.copies_by_loops && self.side == Side::Host && !self.may_split;
        let has_arrays = carried.iter().any(|name| self.names.ty(*name).is_array());
        let aliases = (suits && has_arrays)
            .then(|| Aliases::of_block(self.names, &self.program.functions, body));
        let halve = |(position, value): (usize, &mut Value)| {
            let shape = self
                .alternates(carried, body, aliases.as_ref()?, position)
                .then(|| self.shape(carried[position]))?;
            let both = self.code.allocate(
                self.names.ty(carried[position]).element(),
                &[&[2.into()], &shape[..]].concat(),
                Home::Host,
            );
            let first = self.code.row(&both, &[0.into()]);
            self.write(&first, value);
            *value = Value::Array(first);
            Some(both.axes[0].stride)
        };
        initial.iter_mut().enumerate().map(halve).collect()
    }

    pub(super) fn other_half(&mut self, name: Name, length: Operand) -> View {
        let own = self.array(name);
        let offset = self.code.binary(Operator::Subtract, length, own.offset);
        self.code.dense(own.buffer, offset, &own.shape())
    }
}
