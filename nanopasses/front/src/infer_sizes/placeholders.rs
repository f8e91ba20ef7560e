//! Makes variables: for sizes, for the skeletons that type inference found, and for the parameters of a scheme.

use super::checker::{Checker, ill_typed};
use super::variables::{Placeholder, SizeKind, SizeVariable};
use crate::fields::map_fields;
use crate::resolved::Node;
use crate::session::Checked;
use crate::symbols::{Id, Lifting, Parameter, Role};
use crate::typed::Skeleton;
use crate::types::{Argument, Arrow, Fold, Marks, Scheme, Size, Substitution, Type};
use arrc_syntax::Span;

impl Checker<'_> {
    pub fn head(&self, ty: &Type) -> Type {
        self.variables.head(ty).clone()
    }

    pub fn resolve(&self, ty: &Type) -> Type {
        self.variables.resolve(ty)
    }

    pub fn any_size(&mut self, span: Span) -> Size {
        self.size_variable(self.level, span)
    }

    fn size_variable(&mut self, level: u32, span: Span) -> Size {
        self.variables.sizes.push(SizeVariable {
            solution: None,
            level,
            kind: SizeKind::Ordinary,
            span,
        });
        Size::Variable(self.variables.sizes.len() - 1)
    }

    /// Runs `inside`, and gives the size variables that it makes a kind.
    pub fn making<T>(&mut self, kind: SizeKind, inside: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.variables.sizes.len();
        let result = inside(self);
        self.variables.sizes[first..]
            .iter_mut()
            .for_each(|variable| variable.kind = kind);
        result
    }

    /// `ty` with a fresh variable for each of `sizes`.
    pub fn with_any_sizes(&mut self, sizes: &[Id], ty: &Type, span: Span) -> Type {
        if sizes.is_empty() {
            return ty.clone();
        }
        Substitution::of_sizes(sizes.iter().map(|id| (*id, self.any_size(span)))).apply(ty)
    }

    /// Some type with the skeleton that was inferred at a node.
    pub fn type_at(&mut self, node: Node, regular: bool, span: Span) -> Checked<Type> {
        let skeleton = self
            .typed
            .types
            .nodes
            .get(&node)
            .ok_or_else(|| ill_typed("typed", span))?;
        Ok(self.placeholder(skeleton, regular, self.level, span))
    }

    fn parameters_of(&self, ty: Id) -> &[Parameter] {
        self.found
            .schemes
            .get(&ty)
            .map_or(&[], |scheme| &scheme.parameters)
    }

    /// A skeleton that leaves nothing open needs no variable.
    fn placeholder(&mut self, skeleton: &Skeleton, regular: bool, level: u32, span: Span) -> Type {
        let placeholder = Placeholder {
            solution: None,
            skeleton: skeleton.clone(),
            regular,
            level,
            span,
        };
        let open = |part: &Skeleton| match part {
            Skeleton::Named(id, _) => self
                .parameters_of(*id)
                .iter()
                .any(|parameter| parameter.size().is_some()),
            other => matches!(other, Skeleton::Array(_) | Skeleton::Function(_)),
        };
        if !skeleton.any(&open) {
            return self.outermost_form(&placeholder);
        }
        self.variables.types.push(placeholder);
        Type::Variable(self.variables.types.len() - 1)
    }

    fn outermost_form(
        &mut self,
        &Placeholder {
            ref skeleton,
            regular,
            level,
            span,
            ..
        }: &Placeholder,
    ) -> Type {
        let mut part = |skeleton, regular| self.placeholder(skeleton, regular, level, span);
        match skeleton {
            Skeleton::Scalar(scalar) => Type::Scalar(*scalar),
            Skeleton::Record(fields) => {
                Type::Record(map_fields(fields, |field| part(field, regular)))
            }
            Skeleton::Sum(constructors) => {
                Type::Sum(map_fields(constructors, |payload| part(payload, regular)))
            }
            Skeleton::Array(row) => {
                let row = part(row, true);
                Type::array(self.size_variable(level, span), row)
            }
            Skeleton::Function(sides) => {
                let [parameter, result] = sides.each_ref().map(|side| part(side, false));
                Type::Function(
                    Arrow {
                        name: None,
                        parameter,
                        consumes: false,
                        result,
                        unique: Some(Marks::None),
                    }
                    .into(),
                )
            }
            Skeleton::Named(id, types) => {
                let (parameters, mut types) = (self.parameters_of(*id).to_vec(), types.iter());
                let argument = |parameter| match parameter {
                    Parameter::Size(_) => Some(Argument::Size(self.size_variable(level, span))),
                    Parameter::Type(_) => Some(Argument::Type(self.placeholder(
                        types.next()?,
                        false,
                        level,
                        span,
                    ))),
                };
                Type::Named(*id, parameters.into_iter().filter_map(argument).collect())
            }
            Skeleton::Variable(never) => match *never {},
        }
    }

    /// The type with its outermost form known.
    pub fn expand(&mut self, ty: &Type) -> Type {
        let index = match self.head(ty) {
            Type::Variable(index) => index,
            known => return known,
        };
        let form = self.outermost_form(&self.variables.types[index].clone());
        self.variables.types[index].solution.insert(form).clone()
    }

    /// The type with all solutions filled in, and with variables only for sizes.
    pub fn expand_fully(&mut self, ty: &Type) -> Type {
        struct Expand<'c, 'a>(&'c mut Checker<'a>);
        impl Fold for Expand<'_, '_> {
            fn ty(&mut self, ty: &Type) -> Type {
                self.0.expand(ty).fold_parts(self)
            }

            fn size(&mut self, size: &Size) -> Size {
                self.0.variables.resolve_size(size)
            }
        }
        Expand(self).ty(ty)
    }

    /// The scheme's type where it is used at a node, with a variable for each parameter.
    pub fn instantiate(&mut self, scheme: &Scheme, node: Node, span: Span) -> Checked<Type> {
        if scheme.parameters.is_empty() {
            return Ok(scheme.body.clone());
        }
        let mut inferred = self.typed.types.instances.get(&node).into_iter().flatten();
        let argument = |parameter: &Parameter| {
            let Parameter::Type(id) = *parameter else {
                return Ok(Argument::Size(self.any_size(span)));
            };
            let skeleton = self
                .skeletons
                .get(&id)
                .or_else(|| inferred.next())
                .ok_or_else(|| ill_typed("typed", span))?
                .clone();
            let regular = self.symbols().lifting(id) == Lifting::Unlifted;
            Ok(Argument::Type(
                self.placeholder(&skeleton, regular, self.level, span),
            ))
        };
        let arguments: Vec<_> = scheme
            .parameters
            .iter()
            .map(argument)
            .collect::<Checked<_>>()?;
        let substitution = Substitution::of_arguments(scheme, &arguments);
        Ok(self.instantiate_choices(&substitution.apply(&scheme.body), &substitution))
    }

    /// Solves each size that nothing constrains as one that is never known.
    pub fn close_variables(&mut self) {
        let mut index = 0;
        while index < self.variables.types.len() {
            self.expand(&Type::Variable(index));
            index += 1;
        }
        for index in 0..self.variables.sizes.len() {
            if let SizeVariable {
                solution: None,
                span,
                ..
            } = self.variables.sizes[index]
            {
                self.variables.sizes[index].solution =
                    Some(Size::Name(self.invent(span, Role::Ambiguous)));
            }
        }
    }
}
