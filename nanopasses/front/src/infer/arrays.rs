//! Array literals, ranges, indexing, fields and updates.

use super::sizes::unpacking;
use super::variables::Shape;
use super::*;
use crate::typed::{Expression, Kind, Range, Step, Subscript};
use arrc_syntax::Class;
use arrc_syntax::tree::{self, Number, RangeEnd};
use arrc_values::ScalarType;

fn integer(expression: &Expression) -> Option<i64> {
    let Kind::Literal(tree::Literal { number: Number::Integer(value), .. }) = expression.kind else { return None };
    value.try_into().ok()
}

/// Whether a part is left out, or is the literal that leaving it out would mean.
fn is_default(part: &Option<Expression>, default: i64) -> bool {
    part.as_ref().is_none_or(|part| integer(part) == Some(default))
}

impl Checker<'_> {
    pub fn array(&mut self, rows: &[tree::Expression], span: Span) -> Checked<Expression> {
        let rows = self.expressions(rows)?;
        let row = rows.first().map_or_else(|| self.any_type(span), |first| first.ty.clone());
        self.limit_lifting(&row, Lifting::Unlifted, span, "array elements")?;
        rows.iter().skip(1).try_for_each(|other| self.expect(&row, &other.ty, other.span, "this element"))?;
        Ok(Expression { ty: Type::array(Size::Constant(rows.len() as i64), row), kind: Kind::Array(rows), span })
    }

    pub fn range(&mut self, syntax: &Range<tree::Expression>, span: Span) -> Checked<Expression> {
        let ty = self.one_of(span, ScalarType::is_signed);
        let mut bound = |part| self.expression_of(&ty, part, "this bound of the range");
        let (start, second) = (bound(&syntax.start)?, syntax.second.as_ref().map(&mut bound).transpose()?);
        let range = Range { start, second, end: bound(&syntax.end)?, kind: syntax.kind };
        let known = self.range_length(&range, &ty);
        let unknown = known.is_none().then(|| self.unknown(span, "the length of this range"));
        let size = known.or(unknown.map(Size::Name)).unwrap_or(Size::Constant(0));
        Ok(unpacking(unknown.into_iter().collect(), Kind::Range(range.into()), Type::array(size, ty), span))
    }

    fn range_length(&self, range: &Range<Expression>, ty: &Type) -> Option<Size> {
        let narrow = matches!(self.head(ty), Type::Scalar(scalar) if scalar != ScalarType::I64);
        let end = || integer(&range.end).map(Size::Constant).or_else(|| self.as_size(&range.end).filter(|_| !narrow));
        let difference = || {
            if let (Some(start), Some(end)) = (integer(&range.start), integer(&range.end)) {
                return self.size_arithmetic("-", Size::Constant(end), Size::Constant(start));
            }
            let wide = matches!(self.head(ty), Type::Scalar(ScalarType::I64));
            self.size_arithmetic("-", self.as_size(&range.end).filter(|_| wide)?, self.as_size(&range.start)?)
        };
        match (integer(&range.start), range.second.as_ref().map(integer), range.kind) {
            (Some(0), None | Some(Some(1)), RangeEnd::Below) | (Some(1), Some(Some(2)), RangeEnd::Inclusive) => end(),
            (_, None, RangeEnd::Below) => difference(),
            (_, None, RangeEnd::Inclusive) => self.size_arithmetic("+", difference()?, Size::Constant(1)),
            _ => None,
        }
    }

    fn step(&mut self, step: &Step<tree::Expression>) -> Checked<Step<Expression>> {
        let subscripts = match step {
            Step::Field(field) => return Ok(Step::Field(field.clone())),
            Step::Index(subscripts) => subscripts,
        };
        let subscript = |subscript: &Subscript<tree::Expression>| match subscript {
            Subscript::At(index) => {
                let ty = self.one_of(index.span, ScalarType::is_signed);
                self.expression_of(&ty, index, "the index").map(Subscript::At)
            }
            Subscript::Slice(_) => {
                subscript.try_map(|part| self.expression_of(&Type::SIZE, part, "this bound of the slice"))
            }
        };
        subscripts.iter().map(subscript).collect::<Checked<_>>().map(Step::Index)
    }

    fn field_type(&mut self, record: &Type, name: &tree::Identifier, span: Span) -> Checked<Type> {
        let head = self.head(record);
        let known = match &head {
            Type::Record(fields) => &fields[..],
            Type::Variable(index) if let Shape::Fields(fields) = &self.variables.types[*index].shape => fields,
            _ => &[],
        };
        if let Some(ty) = field(known, &name.name) {
            return Ok(ty.clone());
        }
        let near = arrc_syntax::closest(&name.name, known.iter().map(|field| &*field.0))
            .map(|near| format!("did you mean `{near}`?"));
        let ty = self.any_type(name.span);
        let wanted = self.constrained(span, Shape::Fields(vec![(name.name.clone(), ty.clone())]), Lifting::Functions);
        if self.fit(&wanted, record, span, false).is_err() {
            let message = format!("a value of type `{}` has no field `{}`", self.show(record), name.name);
            return Err(Diagnostic { hint: near, ..Diagnostic::error(Class::Type, name.span, message) }.into());
        }
        Ok(ty)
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
            let (size, inner) = match self.head(&row) {
                Type::Array(size, inner) => (size, (*inner).clone()),
                _ => {
                    let (size, inner) = (self.any_size(span), self.constrained(span, Shape::Any, Lifting::Unlifted));
                    if self.fit(&Type::array(size.clone(), inner.clone()), &row, span, false).is_err() {
                        let count = crate::counted(subscripts.len(), "dimension");
                        let message = format!("a value of type `{}` cannot be indexed in {count}", self.show(array));
                        return Err(Diagnostic::error(Class::Type, span, message).into());
                    }
                    (size, inner)
                }
            };
            if let Subscript::Slice(bounds) = subscript {
                sizes.push(length(self, bounds, size));
            }
            row = inner;
        }
        Ok(sizes.into_iter().rev().fold(row, |row, size| Type::array(size, row)))
    }

    fn slice_length(&self, [start, end, stride]: &[Option<Expression>; 3], whole: Size) -> Option<Size> {
        if !is_default(stride, 1) {
            return (is_default(stride, -1) && start.is_none() && end.is_none()).then_some(whole);
        }
        let end = end.as_ref().map_or(Some(whole), |end| self.as_size(end))?;
        if is_default(start, 0) { Some(end) } else { self.size_arithmetic("-", end, self.as_size(start.as_ref()?)?) }
    }

    pub fn access(&mut self, target: Expression, step: &Step<tree::Expression>, span: Span) -> Checked<Expression> {
        let (step, mut unknowns) = (self.step(step)?, vec![]);
        let ty = match &step {
            Step::Field(name) => self.field_type(&target.ty, name, target.span)?,
            Step::Index(subscripts) => {
                self.slice_type(&target.ty, subscripts, target.span, |checker, bounds, whole| {
                    checker.slice_length(bounds, whole).unwrap_or_else(|| {
                        unknowns.push(checker.unknown(span, "the length of this slice"));
                        Size::Name(unknowns[unknowns.len() - 1])
                    })
                })?
            }
        };
        Ok(unpacking(unknowns, Kind::Access(target.into(), step), ty, span))
    }

    pub fn update(
        &mut self,
        target: &tree::Expression,
        steps: &[Step<tree::Expression>],
        value: &tree::Expression,
        span: Span,
    ) -> Checked<Expression> {
        let target = self.expression(target)?;
        let steps = steps.iter().map(|step| self.step(step)).collect::<Checked<Vec<_>>>()?;
        let value = self.expression(value)?;
        let ty = self.updated(&target.ty, &steps, &value, target.span, true)?;
        Ok(Expression { kind: Kind::Update(target.into(), steps, value.into()), ty, span })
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
                self.expect_shape(ty, &value.ty, value.span, "the new value").map(|()| value.ty.clone())
            }
            None => self.expect(ty, &value.ty, value.span, "the new value").map(|()| ty.clone()),
            Some((Step::Index(subscripts), rest)) => {
                // The length of a slice is checked against the value's when the program runs.
                let part = self.slice_type(ty, subscripts, span, |checker, _, _| checker.any_size(span))?;
                self.updated(&part, rest, value, span, false).map(|_| ty.clone())
            }
            Some((Step::Field(name), rest)) => {
                let part = self.field_type(ty, name, span)?;
                let Type::Record(fields) = self.head(ty) else {
                    return self.updated(&part, rest, value, span, false).map(|_| ty.clone());
                };
                let new = self.updated(&part, rest, value, span, resizable)?;
                let replace =
                    |(field, old): &(Name, Type)| (field.clone(), if *field == name.name { &new } else { old }.clone());
                Ok(Type::Record(fields.iter().map(replace).collect()))
            }
        }
    }
}
