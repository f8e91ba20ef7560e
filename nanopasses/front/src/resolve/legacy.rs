//! Accepts the older `unflatten n m xs`, with a warning that shows today's spelling.
//!
//! ```text
//! unflatten n m xs    =>    intrinsics.unflatten n m xs
//! ```
//!
//! Today's `unflatten` takes one argument and gives an array, so no valid use of it has more.

use super::resolver::Resolver;
use super::scope::{Meaning, Space};
use crate::resolved::{Expression, Kind};
use arrc_syntax::{Class, Diagnostic, Span, tree};

impl Resolver<'_> {
    pub fn upgrade_unflatten(
        &mut self,
        function: &mut Expression,
        arguments: &[tree::Expression],
        span: Span,
    ) {
        let (Kind::Variable(id), [outer, inner, rest @ ..]) = (&mut function.kind, arguments)
        else {
            return;
        };
        let name = self.name(*id);
        if &**name != "unflatten"
            || !matches!(self.prelude.get(&(Space::Terms, name.clone())), Some(Meaning::Value(own)) if own == id)
        {
            return;
        }
        *id = self.program.intrinsics[name];
        self.mentions.push(*id);
        let size = format!("sized ({} * {})", outer.as_atom(), inner.as_atom());
        let today = match rest.first() {
            Some(array) => format!("unflatten ({size} {})", array.as_atom()),
            None => format!("{size} |> unflatten"),
        };
        let warning = Diagnostic::warning(
            Class::Legacy,
            span,
            "`unflatten` no longer takes its sizes as arguments",
        );
        let warning = warning.hint(format!("write `{today}`"));
        self.session.report(if rest.len() == 1 {
            warning.edit(span, today)
        } else {
            warning
        });
    }
}
