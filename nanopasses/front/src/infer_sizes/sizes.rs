//! How sizes come and go: an expression becomes a size, a size outlives its names, an existential size is opened.

use super::checker::Checker;
use super::variables::Variables;
use crate::fields::sorted;
use crate::sized::{Expression, Kind, Step};
use crate::symbols::{Id, Role, Symbol};
use crate::types::{Argument, Aside, Form, Part, Size, Type};
use arrc_syntax::{Span, tree::Number};

/// The most nodes in one size. A larger one is replaced by an unknown size, which bounds the cost of types.
const MAX_TERM: usize = 400;

fn weight(size: &Size) -> usize {
    let mut count = 0;
    Part::Size(size).walk(&mut |_| count += 1);
    count
}

impl Checker<'_> {
    /// The expression as a size, unless it binds or consumes a variable.
    pub fn as_size(&self, expression: &Expression) -> Option<Size> {
        self.term_of(expression, &mut { MAX_TERM })
            .map(|size| self.variables.resolve_size(&size))
    }

    fn term_of(&self, expression: &Expression, budget: &mut usize) -> Option<Size> {
        *budget = budget.checked_sub(1)?;
        let mut operands: Vec<&Expression> = vec![];
        let form = match &expression.kind {
            Kind::Literal(literal) => {
                let bits = match literal.number {
                    Number::Integer(value) => value as u128,
                    Number::Float(value) => 1 << 100 | u128::from(value.to_bits()),
                };
                Form::Literal(bits, Aside((*literal, expression.ty.clone())))
            }
            Kind::Variable(id) => {
                let local = self.symbols()[*id].role != Role::Global;
                if local
                    || matches!(
                        self.head(&expression.ty),
                        Type::Scalar(arrc_values::ScalarType::I64)
                    )
                {
                    return Some(Size::Name(*id));
                }
                // The values will supply the sizes.
                Form::Instance(
                    *id,
                    Aside(self.resolve(&expression.ty).map_sizes(|_| Size::Name(*id))),
                )
            }
            Kind::Unpack(_, inner)
            | Kind::Attribute(_, inner)
            | Kind::Coerce(inner)
            | Kind::Assert(_, inner) => {
                return self.term_of(inner, budget);
            }
            Kind::Apply {
                function,
                arguments,
                ..
            } => {
                let ty = self.resolve(&function.ty);
                let stored = |argument: &Expression| {
                    !matches!(argument.bare().kind, Kind::Apply { .. } | Kind::Array(_))
                };
                if ty
                    .spine()
                    .0
                    .iter()
                    .zip(arguments)
                    .any(|(arrow, argument)| arrow.consumes && stored(&argument.value))
                {
                    return None;
                }
                operands.push(function);
                operands.extend(arguments.iter().map(|argument| &argument.value));
                Form::Apply
            }
            Kind::Section(operator, operand) => {
                operands.extend([&**operator, &operand.value]);
                Form::Section
            }
            Kind::Record(fields) => {
                let fields = sorted(fields.iter().map(|(name, value)| (name.clone(), value)));
                operands.extend(fields.iter().map(|field| field.1));
                Form::Record(fields.into_iter().map(|field| field.0).collect())
            }
            Kind::Access(record, Step::Field(field)) => {
                operands.push(record);
                Form::Field(field.name.clone())
            }
            Kind::Access(array, Step::Index(subscripts)) => {
                operands.push(array);
                let mut place = |part| {
                    operands.push(part);
                    Ok::<_, ()>(operands.len() - 1)
                };
                Form::Index(
                    subscripts
                        .iter()
                        .map(|subscript| subscript.try_map(&mut place))
                        .collect::<Result<_, _>>()
                        .ok()?,
                )
            }
            Kind::Range(range) => {
                operands.extend([&range.start, &range.end].into_iter().chain(&range.second));
                let Type::Scalar(element) = range.start.ty else {
                    return None;
                };
                Form::Range(range.kind, Aside(element))
            }
            Kind::Array(rows) if !rows.is_empty() => {
                operands.extend(rows);
                Form::Array
            }
            Kind::If(condition, yes, no) => {
                operands.extend([&**condition, yes, no]);
                Form::If
            }
            _ => return None,
        };
        Some(Size::term(
            form,
            operands
                .into_iter()
                .map(|operand| self.term_of(operand, budget))
                .collect::<Option<_>>()?,
        ))
    }

    /// `left operator right`, for one of the built-in operators.
    pub fn size_arithmetic(&self, operator: &str, left: Size, right: Size) -> Option<Size> {
        let id = *self.typed.resolved.intrinsics.get(operator)?;
        let operator = Form::Instance(
            id,
            Aside(
                self.found
                    .schemes
                    .get(&id)?
                    .apply(&[Argument::Type(Type::SIZE)]),
            ),
        );
        Some(Size::term(
            Form::Apply,
            vec![Size::term(operator, vec![]), left, right],
        ))
    }

    /// Replaces the sizes that mention a `hidden` name by unknown ones, and gives those with the new type.
    ///
    /// Small sizes go first, so that `([m]t, [m + 1]t)` becomes `([k]t, [k + 1]t)`.
    pub fn hide(&mut self, ty: &Type, hidden: impl Fn(Id) -> bool, span: Span) -> (Vec<Id>, Type) {
        let ty = self.resolve(ty);
        let mut names = ty.free_names();
        names.retain(|name| hidden(*name));
        let mut whole = ty.outside_functions();
        if names.is_empty() && whole.iter().all(|size| weight(size) <= MAX_TERM) {
            return (vec![], ty);
        }
        whole.sort_by_key(|size| weight(size));
        let mut replaced: Vec<(Size, Id)> = vec![];
        let rewrite = |size: &Size, replaced: &[(Size, Id)]| {
            size.rewrite(&mut |part| {
                replaced
                    .iter()
                    .find(|pair| pair.0 == *part)
                    .map(|pair| Size::Name(pair.1))
            })
        };
        for size in whole {
            let rest = rewrite(size, &replaced);
            if weight(&rest) > MAX_TERM || rest.free_names().iter().any(|name| names.contains(name))
            {
                replaced.push((size.clone(), self.successor(size, span)));
            }
        }
        // What is left is inside function types, where no value tells the size.
        for name in ty.map_sizes(|size| rewrite(size, &replaced)).free_names() {
            if names.contains(&name) && !replaced.iter().any(|pair| pair.0 == Size::Name(name)) {
                replaced.push((Size::Name(name), self.successor(&Size::Name(name), span)));
            }
        }
        (
            replaced.iter().map(|pair| pair.1).collect(),
            ty.map_sizes(|size| rewrite(size, &replaced)),
        )
    }

    /// The unknown size that stands for one whose scope has ended.
    pub fn successor(&mut self, size: &Size, span: Span) -> Id {
        match size {
            Size::Name(old)
                if let Symbol {
                    role: Role::Unknown(source),
                    span,
                    ..
                } = self.symbols()[*old] =>
            {
                let new = self.unknown(span, source);
                self.inherit_choice(*old, new);
                new
            }
            _ => self.unknown(span, "a size whose names are not in scope outside this"),
        }
    }

    /// The unknown size that an existential one is in one value.
    pub fn computed_size(&mut self, existential: Id, span: Span) -> Id {
        let id = self.unknown(span, "a size that this computes");
        self.inherit_choice(existential, id);
        id
    }

    /// Opens a type's existential sizes as unknown ones, and adds those to `unknowns`.
    pub fn unpack(&mut self, ty: &Type, span: Span, unknowns: &mut Vec<Id>) -> Type {
        fn packed(variables: &Variables, ty: &Type) -> bool {
            let ty = variables.head(ty);
            matches!(ty, Type::Exists(..))
                || ty.fields().iter().any(|field| packed(variables, &field.1))
        }
        if !packed(&self.variables, ty) {
            return ty.clone();
        }
        self.resolve(ty).open(&mut |existential| {
            let id = self.computed_size(existential, span);
            unknowns.push(id);
            Size::Name(id)
        })
    }
}

/// An expression that brings `unknowns` into being.
pub fn unpacking(unknowns: Vec<Id>, kind: Kind, ty: Type, span: Span) -> Expression {
    if unknowns.is_empty() {
        return Expression { kind, ty, span };
    }
    Expression {
        kind: Kind::Unpack(
            unknowns,
            Expression {
                kind,
                ty: ty.clone(),
                span,
            }
            .into(),
        ),
        ty,
        span,
    }
}
