//! Accepts the older `unflatten n m xs`, with a warning that shows today's spelling.
//!
//! ```text
//! unflatten n m xs    =>    intrinsics.unflatten n m xs
//! ```
//!
//! Today's `unflatten` takes one argument and gives an array, so no valid use of it has more. This runs
//! before names are resolved, and so leaves alone a program that defines an `unflatten` of its own.

use crate::{Parsed, Session};
use arrc_ir::{Pass, PassError};
use arrc_syntax::tree::{Expression, ExpressionKind, Identifier};
use arrc_syntax::{Class, Diagnostic, Visit};

pub struct UpgradeLegacy<'a>(pub &'a Session<'a>);

impl Pass for UpgradeLegacy<'_> {
    type From = Parsed;
    type To = Parsed;
    const NAME: &'static str = "upgrade-legacy";

    fn run(&self, mut parsed: Parsed) -> Result<Parsed, PassError> {
        let mut redefined = false;
        for (_, file) in &mut parsed.files {
            file.visit(&mut |part| redefined |= matches!(part, Visit::Binder("unflatten" | "intrinsics")));
        }
        for (_, file) in parsed.files.iter_mut().filter(|_| !redefined) {
            file.visit(&mut |part| {
                if let Visit::Expression(expression) = part {
                    self.upgrade(expression)
                }
            });
        }
        Ok(parsed)
    }
}

impl UpgradeLegacy<'_> {
    fn upgrade(&self, expression: &mut Expression) {
        if let ExpressionKind::Apply(function, arguments) = &mut expression.kind
            && let (ExpressionKind::Name(path), [outer, inner, rest @ ..]) = (&mut function.kind, &arguments[..])
            && matches!(&path[..], [only] if &*only.name == "unflatten")
        {
            path.insert(0, Identifier { name: "intrinsics".into(), span: function.span });
            let size = format!("sized ({} * {})", outer.as_atom(), inner.as_atom());
            let today = rest
                .first()
                .map_or(format!("{size} |> unflatten"), |array| format!("unflatten ({size} {})", array.as_atom()));
            let warning = Diagnostic::warning(
                Class::Legacy,
                expression.span,
                "`unflatten` no longer takes its sizes as arguments",
            );
            self.0.report(warning.hint(format!("write `{today}`")));
        }
    }
}
