//! Why two types do not fit, in words.

use super::checker::Checker;
use crate::symbols::{Id, Role};
use crate::types::{Printer, Size, Type};
use arrc_syntax::{Class, Diagnostic, Span};

/// Why two types do not fit.
pub enum Mismatch {
    Sizes(Size, Size),
    Infinite,
    /// A variable would have to mention this name outside its scope.
    Escapes(Id),
    /// A type that must have fixed sizes depends on a function's argument or result.
    Irregular(Type),
    Consumes,
    NotUnique,
    /// Type inference should have rejected the program.
    Skeletons,
}

impl Checker<'_> {
    /// `types` are the expected one and the actual one.
    pub fn explain(
        &mut self,
        mismatch: Mismatch,
        types: [&Type; 2],
        span: Span,
        subject: &str,
    ) -> Box<Diagnostic> {
        let types = types.map(|ty| self.expand_fully(ty));
        let printer = &mut Printer::new(self.symbols());
        let [wanted, found] = types.map(|ty| printer.ty(&ty));
        let error = |class| {
            Diagnostic::error(
                class,
                span,
                format!("{subject} has the type `{found}`, but `{wanted}` is expected"),
            )
        };
        Box::new(match mismatch {
            Mismatch::Sizes(left, right) => {
                self.explain_sizes(error(Class::Size), printer, [right, left])
            }
            Mismatch::Infinite => error(Class::Size).note("a size would have to contain itself"),
            Mismatch::Escapes(id) => {
                let name = printer.name(id);
                error(Class::Size)
                    .label(self.symbols()[id].span, format!("`{name}` is bound here"))
                    .note(format!(
                        "`{name}` would be part of a type outside its scope"
                    ))
                    .hint("annotate the parameters, or coerce the size with `:>`")
            }
            Mismatch::Irregular(ty) => error(Class::Size)
                .note(format!(
                    "the sizes in `{}` can differ from call to call",
                    printer.ty(&self.resolve(&ty))
                ))
                .hint("compute the size outside the function, and coerce to it with `:>`"),
            Mismatch::Consumes => error(Class::Consumption)
                .note("a function that consumes its argument cannot stand in for one that does not")
                .hint("wrap it in a function that passes a `copy`"),
            Mismatch::NotUnique => error(Class::Consumption)
                .note("the function's result must be free of aliases, as `*` says"),
            Mismatch::Skeletons => {
                error(Class::Internal).note("they differ in more than their sizes")
            }
        })
    }

    /// Says where each of two sizes came from.
    fn explain_sizes(
        &self,
        error: Diagnostic,
        printer: &mut Printer,
        sizes: [Size; 2],
    ) -> Diagnostic {
        let sizes = sizes.map(|size| self.variables.resolve_size(&size));
        let note = format!(
            "the sizes `{}` and `{}` are not known to be equal",
            printer.size(&sizes[0]),
            printer.size(&sizes[1])
        );
        let mut names: Vec<Id> = sizes.iter().flat_map(Size::free_names).collect();
        names.sort();
        names.dedup();
        let sources = self.session.sources.borrow();
        let names = names
            .into_iter()
            .filter(|id| !sources.in_prelude(self.symbols()[*id].span));
        let error = names.fold(error.note(note), |error, id| {
            let symbol = &self.symbols()[id];
            let source = match symbol.role {
                Role::Unknown(source) => source,
                Role::SizeOf(_) => "a size of this value",
                _ => "bound here",
            };
            error.label(symbol.span, format!("`{}` is {source}", printer.name(id)))
        });
        let constants = sizes.iter().all(|size| matches!(size, Size::Constant(_)));
        if constants {
            error
        } else {
            error.hint("if they are equal when the program runs, say so with `:>` or `sized`")
        }
    }
}
