//! Array literals, ranges, indexing, fields and updates.

use super::checker::{Checker, ill_typed};
use super::sizes::unpacking;
use crate::fields::{field, with_field};
use crate::resolved::{self, Node};
use crate::session::Checked;
use crate::sized::{Expression, Kind, Literal, Range, Step, Subscript};
use crate::types::{Size, Type, zip_sizes};
use arrc_syntax::Span;
use arrc_syntax::tree::{Identifier, Number, RangeEnd};
use arrc_values::ScalarType;

fn integer(expression: &Expression) -> Option<i64> {
    let Kind::Literal(Literal {
        number: Number::Integer(value),
        ..
    }) = expression.kind
    else {
        return None;
    };
    value.try_into().ok()
}

/// Whether a part is left out, or is the literal that leaving it out would mean.
fn is_default(part: &Option<Expression>, default: i64) -> bool {
    part.as_ref()
        .is_none_or(|part| integer(part) == Some(default))
}

impl Checker<'_> {
    pub fn array(
        &mut self,
        rows: &[resolved::Expression],
        node: Node,
        span: Span,
    ) -> Checked<Expression> {
        let rows = self.expressions(rows)?;
        let row = rows.first().map_or_else(
            || self.type_at(node, true, span),
            |first| Ok(first.ty.clone()),
        )?;
        self.make_regular(&row);
        rows.iter()
            .skip(1)
            .try_for_each(|other| self.expect(&row, &other.ty, other.span, "this element"))?;
        Ok(Expression {
            ty: Type::array(Size::Constant(rows.len() as i64), row),
            kind: Kind::Array(rows),
            span,
        })
    }

    pub fn range(
        &mut self,
        syntax: &Range<resolved::Expression>,
        span: Span,
    ) -> Checked<Expression> {
        let range = syntax.try_map(|bound| self.expression(bound))?;
        let mut unknowns = vec![];
        let size = self
            .range_length(&range)
            .unwrap_or_else(|| self.unknown_among(&mut unknowns, span, "the length of this range"));
        let ty = Type::array(size, range.start.ty.clone());
        Ok(unpacking(unknowns, Kind::Range(range.into()), ty, span))
    }

    fn range_length(&self, range: &Range<Expression>) -> Option<Size> {
        let wide = matches!(range.start.ty, Type::Scalar(ScalarType::I64));
        let size = |bound: &Expression| {
            integer(bound)
                .map(Size::Constant)
                .or_else(|| self.as_size(bound).filter(|_| wide))
        };
        let end = || size(&range.end);
        let difference = || self.size_arithmetic("-", end()?, size(&range.start)?);
        match (
            integer(&range.start),
            range.second.as_ref().map(integer),
            range.kind,
        ) {
            (Some(0), None | Some(Some(1)), RangeEnd::Below)
            | (Some(1), Some(Some(2)), RangeEnd::Inclusive) => end(),
            (_, None, RangeEnd::Below) => difference(),
            (_, None, RangeEnd::Inclusive) => {
                self.size_arithmetic("+", difference()?, Size::Constant(1))
            }
            _ => None,
        }
    }

    fn step(&mut self, step: &Step<resolved::Expression>) -> Checked<Step<Expression>> {
        step.try_map(|part| self.expression(part))
    }

    fn field_type(&mut self, record: &Type, name: &Identifier) -> Checked<Type> {
        field(self.expand(record).fields(), &name.name)
            .cloned()
            .ok_or_else(|| ill_typed("a record", name.span))
    }

    /// The type of a slice. `length` gives the size of each sliced dimension from its bounds and its old size.
    fn slice_type(
        &mut self,
        array: &Type,
        subscripts: &[Subscript<Expression>],
        span: Span,
        mut length: impl FnMut(&mut Self, &[Option<Expression>; 3], Size) -> Size,
    ) -> Checked<Type> {
        let (mut row, mut sizes) = (array.clone(), vec![]);
        for subscript in subscripts {
            let Type::Array(size, inner) = self.expand(&row) else {
                return Err(ill_typed("an array", span));
            };
            if let Subscript::Slice(bounds) = subscript {
                sizes.push(length(self, bounds, size));
            }
            row = (*inner).clone();
        }
        Ok(sizes
            .into_iter()
            .rev()
            .fold(row, |row, size| Type::array(size, row)))
    }

    fn slice_length(
        &self,
        [start, end, stride]: &[Option<Expression>; 3],
        whole: Size,
    ) -> Option<Size> {
        if !is_default(stride, 1) {
            return (is_default(stride, -1) && start.is_none() && end.is_none()).then_some(whole);
        }
        let end = end.as_ref().map_or(Some(whole), |end| self.as_size(end))?;
        if is_default(start, 0) {
            Some(end)
        } else {
            self.size_arithmetic("-", end, self.as_size(start.as_ref()?)?)
        }
    }

    pub fn access(
        &mut self,
        target: &resolved::Expression,
        step: &Step<resolved::Expression>,
        span: Span,
    ) -> Checked<Expression> {
        let (target, step, mut unknowns) = (self.expression(target)?, self.step(step)?, vec![]);
        let ty = match &step {
            Step::Field(name) => self.field_type(&target.ty, name)?,
            Step::Index(subscripts) => {
                self.slice_type(&target.ty, subscripts, span, |checker, bounds, whole| {
                    let known = checker.slice_length(bounds, whole);
                    known.unwrap_or_else(|| {
                        checker.unknown_among(&mut unknowns, span, "the length of this slice")
                    })
                })?
            }
        };
        let ty = self.unpack(&ty, span, &mut unknowns);
        Ok(unpacking(
            unknowns,
            Kind::Access(target.into(), step),
            ty,
            span,
        ))
    }

    pub fn update(
        &mut self,
        target: &resolved::Expression,
        steps: &[Step<resolved::Expression>],
        value: &resolved::Expression,
        span: Span,
    ) -> Checked<Expression> {
        let target = self.expression(target)?;
        let steps = steps
            .iter()
            .map(|step| self.step(step))
            .collect::<Checked<Vec<_>>>()?;
        let value = self.expression(value)?;
        let ty = self.updated(&target.ty, &steps, &value, target.span, true)?;
        Ok(Expression {
            kind: Kind::Update(target.into(), steps, value.into()),
            ty,
            span,
        })
    }

    /// The type after an update. Outside any array, a field may change its sizes.
    fn updated(
        &mut self,
        ty: &Type,
        steps: &[Step<Expression>],
        value: &Expression,
        span: Span,
        resizable: bool,
    ) -> Checked<Type> {
        match steps.split_first() {
            None if resizable => {
                let [old, new] = [ty, &value.ty].map(|ty| self.expand_fully(ty));
                Ok(zip_sizes(&new, &old, &mut |new, old| {
                    self.variables.replaced.push([new.clone(), old.clone()]);
                    new.clone()
                }))
            }
            None => self
                .expect(ty, &value.ty, value.span, "the new value")
                .map(|()| ty.clone()),
            Some((Step::Index(subscripts), rest)) => {
                // The length of a slice is checked against the value's when the program runs.
                let part =
                    self.slice_type(ty, subscripts, span, |checker, _, _| checker.any_size(span))?;
                self.updated(&part, rest, value, span, false)
                    .map(|_| ty.clone())
            }
            Some((Step::Field(name), rest)) => {
                let part = self.field_type(ty, name)?;
                let new = self.updated(&part, rest, value, span, resizable)?;
                Ok(Type::Record(with_field(
                    self.head(ty).fields(),
                    &name.name,
                    &new,
                )))
            }
        }
    }
}
