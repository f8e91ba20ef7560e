//! Type expressions and type parameters.

use super::*;

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Parsed<Type> {
        let start = self.here();
        let (name, parameter) =
            if self.at("(") && self.ahead(1).kind == Kind::Name && self.ahead(2).is(":") {
                self.position += 1;
                let name = self.take();
                self.position += 1;
                let parameter = self.nested(Self::ty)?;
                self.mark(Shape::Item, name.span);
                self.close(")", start);
                self.mark(Shape::Brackets, start);
                self.expect("->")?;
                (Some(name), parameter)
            } else {
                let term = self.type_term()?;
                if !self.accept("->") {
                    return Ok(term);
                }
                (None, term)
            };
        let result = self.nested(Self::ty)?;
        self.mark(Shape::Aligned, start);
        Ok(Type {
            kind: TypeKind::Function(name, parameter.into(), result.into()),
            span: self.since(start),
        })
    }

    /// A type with no arrow outside parentheses.
    pub(super) fn type_term(&mut self) -> Parsed<Type> {
        self.nested(|parser| {
            let start = parser.here();
            let kind = if parser.accept("*") {
                TypeKind::Unique(parser.type_term()?.into())
            } else if parser.at("[") {
                TypeKind::Array(parser.size()?.map(Box::new), parser.type_term()?.into())
            } else if parser.accept("?") {
                let sizes = parser.size_binders()?;
                parser.expect(".")?;
                TypeKind::Exists(sizes, parser.ty()?.into())
            } else if parser.peek().kind == Kind::Constructor {
                parser.sum_type()?
            } else if parser.peek().kind == Kind::Name {
                TypeKind::Named(
                    parser.path()?,
                    parser.repeat(Self::at_type_atom, Self::type_argument)?,
                )
            } else {
                return parser.type_atom();
            };
            Ok(parser.type_node(start, kind))
        })
    }

    fn sum_type(&mut self) -> Parsed<TypeKind> {
        let mut constructors = vec![];
        while constructors.is_empty() || self.accept("|") {
            if self.peek().kind != Kind::Constructor {
                return Err(self.expected("a constructor, such as `#name`"));
            }
            constructors.push((
                self.constructor(),
                self.repeat(Self::at_type_atom, Self::type_atom)?,
            ));
        }
        Ok(TypeKind::Sum(constructors))
    }

    fn at_type_atom(&self) -> bool {
        self.peek().kind == Kind::Name || self.at_any(&["(", "{", "["])
    }

    fn type_argument(&mut self) -> Parsed<TypeArgument> {
        let start = self.here();
        Ok(if self.at("[") {
            TypeArgument::Size(self.size()?, self.since(start))
        } else {
            TypeArgument::Type(self.type_atom()?)
        })
    }

    fn type_atom(&mut self) -> Parsed<Type> {
        let start = self.here();
        let kind = if self.at("(") {
            match <[Type; 1]>::try_from(self.list(")", Self::ty)?) {
                Ok([only]) => return Ok(only),
                Err(parts) => TypeKind::Record(positional(parts, |part| part.span)),
            }
        } else if self.at("{") {
            TypeKind::Record(self.list("}", |parser| {
                let name = parser.field()?;
                parser.expect(":")?;
                Ok((name, parser.ty()?))
            })?)
        } else if self.at("[") {
            TypeKind::Array(
                self.size()?.map(Box::new),
                self.nested(Self::type_atom)?.into(),
            )
        } else if self.peek().kind == Kind::Name {
            TypeKind::Named(self.path()?, vec![])
        } else {
            return Err(self.expected("a type"));
        };
        Ok(self.type_node(start, kind))
    }

    fn type_node(&mut self, start: Span, kind: TypeKind) -> Type {
        let shape = match kind {
            TypeKind::Sum(_) => Shape::Sum,
            TypeKind::Named(..) => Shape::Application,
            _ => Shape::Tight,
        };
        self.mark(shape, start);
        Type {
            kind,
            span: self.since(start),
        }
    }

    /// `[size]` or `[]`
    fn size(&mut self) -> Parsed<Option<Expression>> {
        let opening = self.take().span;
        let size = (!self.at("]")).then(|| self.expression()).transpose()?;
        self.close("]", opening);
        Ok(size)
    }

    fn size_binder(&mut self) -> Parsed<Identifier> {
        let opening = self.take().span;
        let name = self.name()?;
        self.close("]", opening);
        Ok(name)
    }

    pub(super) fn size_binders(&mut self) -> Parsed<Vec<Identifier>> {
        self.repeat(|parser| parser.at("["), Self::size_binder)
    }

    pub(super) fn at_type_parameter(&self) -> bool {
        self.at_any(&["[", "'", "'~", "'^"])
    }

    pub(super) fn type_parameters(&mut self) -> Parsed<Vec<TypeParameter>> {
        self.repeat(Self::at_type_parameter, |parser| {
            if parser.at("[") {
                return Ok(TypeParameter::Size(parser.size_binder()?));
            }
            let quote = parser.take();
            let lifting = match &*quote.name {
                "'~" => Lifting::Sizes,
                "'^" => Lifting::Functions,
                _ => Lifting::Unlifted,
            };
            let name = parser.name()?;
            parser.mark(Shape::Tight, quote.span);
            Ok(TypeParameter::Type(name, lifting))
        })
    }
}
