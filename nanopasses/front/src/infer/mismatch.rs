//! Why two types do not fit, in words.

use super::variables::describe;
use super::*;
use arrc_syntax::Class;

/// Why two types do not fit.
pub enum Mismatch {
    Types(Type, Type),
    Sizes(Size, Size),
    /// A type that is known to be a record or sum lacks this field or constructor.
    Lacks(Type, Name),
    Payloads(Name),
    NotOneOf(Type, Scalars),
    Infinite,
    /// The variable would have to mention this name outside its scope.
    Escapes(Id),
    Lifted(Type),
    /// A type that must have fixed sizes depends on a function's argument or result.
    Irregular(Type),
    NotComparable(Type),
    Consumes,
    NotUnique,
}

impl Checker<'_> {
    pub fn explain(
        &self,
        mismatch: Mismatch,
        expected: &Type,
        actual: &Type,
        span: Span,
        subject: &str,
    ) -> Box<Diagnostic> {
        self.print(|printer| {
            let mut show = |ty: &Type| printer.ty(&self.resolve(ty));
            let (wanted, found) = (show(expected), show(actual));
            let message = format!("{subject} has the type `{found}`, but `{wanted}` is expected");
            let error = Diagnostic::error(Class::Type, span, message);
            let size_error = Diagnostic { class: Class::Size, ..error.clone() };
            match mismatch {
                Mismatch::Types(left, right) => {
                    match (show(&left), show(&right), self.head(&left), self.head(&right)) {
                        (left, right, _, _) if left == right => {
                            error.note(format!("two different types are both called `{left}`"))
                        }
                        (left, right, Type::Scalar(to), Type::Scalar(from)) if left == wanted && right == found => {
                            error.hint(format!("nothing is converted implicitly: use `{to}.{from}`"))
                        }
                        (left, right, ..) if left == wanted && right == found => error,
                        (left, right, ..) => error.note(format!("`{right}` is not `{left}`")),
                    }
                }
                Mismatch::Sizes(left, right) => self.explain_sizes(size_error, printer, [right, left]),
                Mismatch::Lacks(ty, name) => {
                    let ty = self.resolve(&ty);
                    let (what, mark) = if matches!(ty, Type::Sum(_)) { ("constructor", "#") } else { ("field", "") };
                    let error = error.note(format!("`{}` has no {what} `{mark}{name}`", show(&ty)));
                    match arrc_syntax::closest(&name, ty.fields().iter().map(|field| &*field.0)) {
                        Some(near) => error.hint(format!("did you mean `{mark}{near}`?")),
                        None => error,
                    }
                }
                Mismatch::Payloads(name) => error.note(format!("they give `#{name}` different numbers of values")),
                Mismatch::NotOneOf(ty, scalars) => {
                    error.note(format!("`{}` is no {} type", show(&ty), describe(scalars)))
                }
                Mismatch::Infinite => error.note("a type or size would have to contain itself"),
                Mismatch::Escapes(id) => {
                    let (name, symbol) = (printer.name(id), &self.program.symbols[id]);
                    let error = if matches!(symbol.role, Role::Type(_)) { error } else { size_error };
                    error
                        .label(symbol.span, format!("`{name}` is bound here"))
                        .note(format!("`{name}` would be part of a type outside its scope"))
                        .hint("annotate the parameters, or coerce the size with `:>`")
                }
                Mismatch::Lifted(ty) => error
                    .note(format!(
                        "`{}` may be a function or hide sizes, which this type parameter does not allow",
                        show(&ty)
                    ))
                    .hint("a type parameter written `'^t` allows functions, and one written `'~t` allows hidden sizes"),
                Mismatch::Irregular(ty) => size_error
                    .note(format!("the sizes in `{}` can differ from call to call", show(&ty)))
                    .hint("compute the size outside the function, and coerce to it with `:>`"),
                Mismatch::NotComparable(ty) => {
                    error.note(format!("values of type `{}` cannot be compared with `==`", show(&ty)))
                }
                Mismatch::Consumes => Diagnostic { class: Class::Consumption, ..error }
                    .note("a function that consumes its argument cannot stand in for one that does not")
                    .hint("wrap it in a function that passes a `copy`"),
                Mismatch::NotUnique => Diagnostic { class: Class::Consumption, ..error }
                    .note("the function's result must be free of aliases, as `*` says"),
            }
            .into()
        })
    }

    /// Says where each of two sizes came from.
    fn explain_sizes(&self, error: Diagnostic, printer: &mut Printer, sizes: [Size; 2]) -> Diagnostic {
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
        let names = names.into_iter().filter(|id| !sources.in_prelude(self.program.symbols[*id].span));
        let error = names.fold(error.note(note), |error, id| {
            let symbol = &self.program.symbols[id];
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
