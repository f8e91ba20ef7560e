//! Why two types are not equal, in words.
//!
//! A type that has no name in the source gets one that counts from 1 within a message: `t₁`.

use super::checker::Checker;
use super::variables::{Form, Scalars, Type, Variable, Variables};
use crate::symbols::{Id, Name, Symbols};
use crate::typed::Names;
use crate::words::{joined, ordinal};
use arrc_syntax::{Class, Diagnostic, Span, closest};

pub enum Mismatch {
    Types(Type, Type),
    /// A type that is known to be a record or sum lacks this field or constructor.
    Lacks(Type, Name),
    Payloads(Name),
    NotOneOf(Type, Scalars),
    Infinite,
    /// The variable would have to mention this type parameter outside its scope.
    Escapes(Id),
    Lifted(Type),
    NotComparable(Type),
}

#[derive(PartialEq)]
enum Unnamed {
    Parameter(Id),
    Variable(Variable),
}

/// Writes the types of one message.
pub struct Printer<'a> {
    symbols: &'a Symbols,
    variables: &'a mut Variables,
    unnamed: Vec<Unnamed>,
}

impl Printer<'_> {
    pub fn ty(&mut self, ty: &Type) -> String {
        self.variables.resolve(ty, &Type::Variable).show(self)
    }
}

impl Names<Variable> for Printer<'_> {
    fn named(&mut self, id: Id) -> String {
        match &*self.symbols[id].name {
            "" => format!("t{}", ordinal(&mut self.unnamed, Unnamed::Parameter(id))),
            name => name.into(),
        }
    }

    fn variable(&mut self, variable: Variable) -> String {
        match self.variables.bounds(variable).map(|bounds| bounds.form) {
            Some(Form::OneOf(scalars)) => format!("{{{}}}", scalars.describe()),
            Some(Form::Fields(known)) => {
                format!(
                    "{{{}...}}",
                    joined(known.iter(), "", |(name, ty)| format!(
                        "{name}: {}, ",
                        self.ty(ty)
                    ))
                )
            }
            Some(Form::Constructors(known)) => {
                format!("({} | ...)", self.ty(&Type::Sum(known[..].into())))
            }
            Some(Form::Any) | None => format!(
                "t{}",
                ordinal(&mut self.unnamed, Unnamed::Variable(variable))
            ),
        }
    }
}

impl Checker<'_> {
    pub fn printer(&mut self) -> Printer<'_> {
        Printer {
            symbols: &self.found.symbols,
            variables: &mut self.variables,
            unnamed: vec![],
        }
    }

    pub fn show(&mut self, ty: &Type) -> String {
        self.printer().ty(ty)
    }

    /// A function that the item uses, and a parameter of it that has the expected type only by default.
    fn defaulted_helper(&self, mismatch: &Mismatch) -> Option<(Name, Span)> {
        let Mismatch::Types(Type::Scalar(expected), Type::Scalar(_)) = mismatch else {
            return None;
        };
        let defaulted = |id: &Id| {
            Some((
                self.found.symbols[*id].name.clone(),
                *self.found.defaulted.get(&(*id, *expected))?,
            ))
        };
        self.item.mentions.iter().find_map(defaulted)
    }

    pub fn explain(
        &mut self,
        mismatch: Mismatch,
        types: [&Type; 2],
        span: Span,
        subject: &str,
    ) -> Box<Diagnostic> {
        let [wants_function, is_function] =
            types.map(|ty| matches!(self.variables.head(ty), Type::Function(_)));
        let lacks_argument =
            is_function && !wants_function && !matches!(mismatch, Mismatch::Infinite);
        let culprit = self.defaulted_helper(&mismatch);
        let (session, mut printer) = (self.session, self.printer());
        let [wanted, found] = types.map(|ty| printer.ty(ty));
        let message = format!("{subject} has the type `{found}`, but `{wanted}` is expected");
        let advice = match session
            .sources
            .borrow()
            .text(span)
            .trim_start_matches('(')
            .split_whitespace()
            .next()
        {
            Some("vjp" | "vjp2") => {
                "this lacks its seed, the adjoint of the result: for a gradient, write `vjp f x 1`"
            }
            Some("jvp" | "jvp2") => {
                "this lacks its seed, the direction in which to differentiate: write `jvp f x dx`"
            }
            _ => "this is still a function, so it may lack an argument",
        };
        let hint = lacks_argument.then(|| advice.into());
        let error = Diagnostic {
            hint,
            ..Diagnostic::error(Class::Type, span, message)
        };
        Box::new(match mismatch {
            Mismatch::Types(left, right) => {
                let scalars = matches!((&left, &right), (Type::Scalar(_), Type::Scalar(_)));
                match (printer.ty(&left), printer.ty(&right)) {
                    (to, from) if let Some((helper, place)) = culprit => error
                        .label(
                            place,
                            format!(
                                "nothing in `{helper}` says which type this has, so it is `{to}`"
                            ),
                        )
                        .hint(format!(
                            "if `{from}` is meant, annotate the parameter of `{helper}`"
                        )),
                    (left, right) if left == right => {
                        error.note(format!("two different types are both called `{left}`"))
                    }
                    (left, right) if left != wanted || right != found => {
                        error.note(format!("`{right}` is not `{left}`"))
                    }
                    (to, from) if scalars => {
                        let (function, sources) =
                            (format!("{to}.{from}"), session.sources.borrow());
                        let error = error
                            .hint(format!("nothing is converted implicitly: use `{function}`"));
                        error.edit_to_apply(&function, span, &sources.file(span.file).text)
                    }
                    _ => error,
                }
            }
            Mismatch::Lacks(ty, name) => {
                let (what, mark) = if matches!(ty, Type::Sum(_)) {
                    ("constructor", "#")
                } else {
                    ("field", "")
                };
                let near = closest(&name, ty.fields().iter().map(|field| &*field.0));
                let error = error.note(format!(
                    "`{}` has no {what} `{mark}{name}`",
                    printer.ty(&ty)
                ));
                Diagnostic {
                    hint: near.map(|near| format!("did you mean `{mark}{near}`?")),
                    ..error
                }
            }
            Mismatch::Payloads(name) => {
                error.note(format!("they give `#{name}` different numbers of values"))
            }
            Mismatch::NotOneOf(ty, scalars) => error.note(format!(
                "`{}` is no {} type",
                printer.ty(&ty),
                scalars.describe()
            )),
            Mismatch::Infinite => error.note("a type would have to contain itself"),
            Mismatch::Escapes(id) => {
                let name = printer.named(id);
                error
                    .label(printer.symbols[id].span, format!("`{name}` is bound here"))
                    .note(format!(
                        "`{name}` would be part of a type outside its scope"
                    ))
                    .hint("annotate the parameters")
            }
            Mismatch::Lifted(ty) => {
                let ty = printer.ty(&ty);
                error
                    .note(format!("`{ty}` may be a function or hide sizes, which this type parameter does not allow"))
                    .hint("a type parameter written `'^t` allows functions, and one written `'~t` allows hidden sizes")
            }
            Mismatch::NotComparable(ty) => error.note(format!(
                "values of type `{}` cannot be compared with `==`",
                printer.ty(&ty)
            )),
        })
    }
}
