//! Type expressions to types.
//!
//! An anonymous size `[]` gets a name of its own. In a function's result it is existential. Anywhere else
//! it is handed to the caller, since a pattern infers it and an abbreviation hides it.

use super::checker::Checker;
use crate::fields::{map_fields, try_map_fields};
use crate::resolved::{self, TypeArgument, TypeKind};
use crate::session::Checked;
use crate::symbols::{Id, Lifting, Parameter, Symbol};
use crate::types::{Argument, Arrow, Marks, Part, Size, Type};
use arrc_syntax::{Class, Diagnostic, Span};

pub struct Annotation {
    pub ty: Type,
    pub marks: Marks,
    /// The most that any named type or arrow in it may hide.
    pub lifting: Lifting,
    pub anonymous: Vec<Id>,
}

/// What the parts of a type expression add up to.
struct Gathered {
    lifting: Lifting,
    anonymous: Vec<Id>,
    /// The anonymous sizes in the parameters of functions, which no result binds.
    in_parameters: Vec<Id>,
}

impl Checker<'_> {
    pub fn annotation(&mut self, syntax: &resolved::Type) -> Checked<Annotation> {
        let mut gathered = Gathered {
            lifting: Lifting::Unlifted,
            anonymous: vec![],
            in_parameters: vec![],
        };
        let (ty, marks) = self.type_expression(syntax, &mut gathered)?;
        let Gathered {
            lifting,
            anonymous,
            in_parameters,
        } = gathered;
        Ok(Annotation {
            ty,
            marks,
            lifting,
            anonymous: [anonymous, in_parameters].concat(),
        })
    }

    /// An annotation whose anonymous sizes are to be inferred.
    pub fn inferred_annotation(&mut self, syntax: &resolved::Type) -> Checked<(Type, Marks)> {
        let Annotation {
            ty,
            marks,
            anonymous,
            ..
        } = self.annotation(syntax)?;
        Ok((self.with_any_sizes(&anonymous, &ty, syntax.span), marks))
    }

    /// An annotation whose anonymous sizes are existential, so that each must be the size of some array.
    pub fn closed_annotation(&mut self, syntax: &resolved::Type) -> Checked<Annotation> {
        let annotation = self.annotation(syntax)?;
        if let Some(size) = annotation
            .anonymous
            .iter()
            .find(|size| !annotation.ty.may_witness(**size))
        {
            let message = "a function's parameter cannot have an anonymous size here";
            let error = Diagnostic::error(Class::Size, self.symbols()[*size].span, message);
            return Err(error
                .hint("name it with a size parameter, such as `[n]`")
                .into());
        }
        Ok(Annotation {
            ty: Type::exists(annotation.anonymous.clone(), annotation.ty),
            ..annotation
        })
    }

    pub fn bind_sizes(&mut self, sizes: impl IntoIterator<Item = Id>) {
        sizes
            .into_iter()
            .for_each(|size| self.bind(size, Type::SIZE));
    }

    /// Rejects a size parameter that the type does not mention, since nothing could give it a value.
    pub fn sizes_are_used(&self, parameters: &[Parameter], ty: &Type) -> Checked<()> {
        let mut sizes = parameters
            .iter()
            .filter_map(|parameter| parameter.size())
            .peekable();
        let used = sizes
            .peek()
            .map_or(vec![], |_| self.resolve(ty).free_names());
        let Some(id) = sizes.find(|size| !used.contains(size)) else {
            return Ok(());
        };
        let message = format!(
            "the size parameter `[{}]` is not used in the type",
            self.name(id)
        );
        Err(Diagnostic::error(Class::Size, self.symbols()[id].span, message).into())
    }

    /// What a type's name may hide. An abstract type that turns out to be plain data is no longer lifted.
    pub fn lifting_of(&self, id: Id, meaning: &Type) -> Lifting {
        let declared = self
            .found
            .liftings
            .get(&id)
            .copied()
            .unwrap_or(self.symbols().lifting(id));
        let mut plain = self
            .found
            .schemes
            .get(&id)
            .is_some_and(|scheme| matches!(scheme.body, Type::Named(..)));
        meaning.walk(&mut |part| {
            plain &= !matches!(
                part,
                Part::Type(Type::Named(..) | Type::Function(_) | Type::Exists(..))
            )
        });
        if plain { Lifting::Unlifted } else { declared }
    }

    fn size_expression(
        &mut self,
        syntax: &resolved::Size,
        gathered: &mut Gathered,
    ) -> Checked<Size> {
        let syntax = match syntax {
            resolved::Size::Anonymous(span) => {
                return Ok(self.unknown_among(
                    &mut gathered.anonymous,
                    *span,
                    "this anonymous size",
                ));
            }
            resolved::Size::Stated(syntax) => syntax,
        };
        let expression = self.expression(syntax)?;
        self.as_size(&expression).ok_or_else(|| {
            let error = Diagnostic::error(
                Class::Size,
                syntax.span,
                "a size cannot bind or consume variables",
            );
            error
                .hint("give it a name with `let` or `def`, and use that")
                .into()
        })
    }

    /// A part whose lifting is not that of the whole. Gives the type and that lifting.
    fn enclosed_type(
        &mut self,
        syntax: &resolved::Type,
        gathered: &mut Gathered,
    ) -> Checked<(Type, Lifting)> {
        let outer = std::mem::replace(&mut gathered.lifting, Lifting::Unlifted);
        let (ty, _) = self.type_expression(syntax, gathered)?;
        Ok((ty, std::mem::replace(&mut gathered.lifting, outer)))
    }

    fn type_expression(
        &mut self,
        syntax: &resolved::Type,
        gathered: &mut Gathered,
    ) -> Checked<(Type, Marks)> {
        Ok(match &syntax.kind {
            TypeKind::Scalar(scalar) => (Type::Scalar(*scalar), Marks::None),
            TypeKind::Named(id, arguments) => (
                self.type_application(*id, arguments, syntax.span, gathered)?,
                Marks::None,
            ),
            TypeKind::Unique(inner) => (self.type_expression(inner, gathered)?.0, Marks::All),
            TypeKind::Array(size, row) => {
                let size = self.size_expression(size, gathered)?;
                let (row_type, lifting) = self.enclosed_type(row, gathered)?;
                if lifting > Lifting::Unlifted && !self.item.trusted {
                    let message = "an array cannot hold functions, or values of a type declared with `~` or `^`";
                    return Err(Diagnostic::error(Class::Type, row.span, message).into());
                }
                (Type::array(size, row_type), Marks::None)
            }
            TypeKind::Record(fields) => {
                let fields: Vec<_> =
                    try_map_fields(fields, |ty| self.type_expression(ty, gathered))?;
                let marks = Marks::of_fields(map_fields(&fields, |field| field.1.clone()));
                (
                    Type::Record(map_fields(&fields, |field| field.0.clone())),
                    marks,
                )
            }
            TypeKind::Sum(constructors) => {
                let mut marked = false;
                let payload = |parts: &Vec<resolved::Type>| -> Checked<Type> {
                    let parts = parts
                        .iter()
                        .map(|ty| self.type_expression(ty, gathered))
                        .collect::<Checked<Vec<_>>>()?;
                    marked |= parts.iter().any(|part| part.1.any());
                    Ok(Type::tuple(parts.into_iter().map(|part| part.0)))
                };
                (
                    Type::Sum(try_map_fields(constructors, payload)?),
                    if marked { Marks::All } else { Marks::None },
                )
            }
            TypeKind::Exists(sizes, body) => self.deeper(|checker| {
                checker.bind_sizes(sizes.iter().copied());
                let (ty, marks) = checker.type_expression(body, gathered)?;
                if let Some(size) = sizes.iter().find(|size| !ty.witnesses(**size)) {
                    let Symbol { name, span, .. } = &checker.symbols()[*size];
                    let message =
                        format!("the existential size `{name}` is not the size of any array");
                    let hint = format!("add an array of type `[{name}]()` beside the value");
                    return Err(Box::new(
                        Diagnostic::error(Class::Size, *span, message).hint(hint),
                    ));
                }
                gathered.anonymous.extend(sizes);
                Ok((ty, marks))
            })?,
            TypeKind::Function(name, parameter, result) => {
                let Annotation {
                    ty: parameter,
                    marks,
                    anonymous,
                    ..
                } = self.annotation(parameter)?;
                let outer = std::mem::take(&mut gathered.anonymous);
                let (result, unique) = self.deeper(|checker| {
                    name.iter()
                        .for_each(|name| checker.bind(*name, parameter.clone()));
                    checker.type_expression(result, gathered)
                })?;
                let result =
                    Type::exists(std::mem::replace(&mut gathered.anonymous, outer), result);
                gathered.in_parameters.extend(anonymous);
                gathered.lifting = Lifting::Functions;
                let arrow = Arrow {
                    name: *name,
                    parameter,
                    consumes: marks.any(),
                    result,
                    unique: Some(unique),
                };
                (Type::Function(arrow.into()), Marks::None)
            }
        })
    }

    fn type_application(
        &mut self,
        id: Id,
        arguments: &[TypeArgument],
        span: Span,
        gathered: &mut Gathered,
    ) -> Checked<Type> {
        let argument = |argument: &TypeArgument| match argument {
            TypeArgument::Size(size) => self.size_expression(size, gathered).map(Argument::Size),
            TypeArgument::Type(ty) => self
                .enclosed_type(ty, gathered)
                .map(|(ty, _)| Argument::Type(ty)),
        };
        let arguments = arguments
            .iter()
            .map(argument)
            .collect::<Checked<Vec<_>>>()?;
        let meaning = self.global(id)?.unwrap_or_else(|| Type::named(id).into());
        gathered.lifting = gathered.lifting.max(self.lifting_of(id, &meaning.body));
        Ok(self.unpack(&meaning.apply(&arguments), span, &mut gathered.anonymous))
    }
}
