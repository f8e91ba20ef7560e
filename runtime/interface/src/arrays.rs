//! Reads and writes the elements of an array of any type.

use crate::blanks::blanks;
use crate::object::{Fallible, Object, misuse};
use crate::types::{Form, Interface, TypeId};
use arrc_runtime::{Program, Value};
use arrc_values::{Failure, FailureKind};

fn ragged() -> Failure {
    let message = "The value does not have the shape of the array's other elements.";
    Failure::new(FailureKind::Program, message)
}

impl Interface {
    /// The type of an array's elements.
    pub fn element(&self, ty: TypeId) -> Fallible<TypeId> {
        match self[ty].form {
            Form::Array { element, .. } => Ok(element),
            _ => Err(misuse(format!("{} is not an array.", self[ty].name))),
        }
    }

    /// The array's own dimensions, without those inside its elements.
    #[inline]
    pub fn shape<'a>(&self, array: &'a Object) -> impl Iterator<Item = i64> + use<'a> {
        let extents = array.leaves.iter().take(1).flat_map(Value::extents);
        extents.take(self[array.ty].rank())
    }

    fn locate(&self, ty: TypeId, array: &Object, indices: &[i64]) -> Fallible<TypeId> {
        self.expect(array, ty)?;
        let (element, shape) = (self.element(ty)?, self.shape(array).collect::<Vec<_>>());
        let mut pairs = indices.iter().zip(&shape);
        if indices.len() == shape.len() && pairs.all(|(at, extent)| (0..*extent).contains(at)) {
            return Ok(element);
        }
        let message =
            format!("Index {indices:?} is out of bounds for an array of shape {shape:?}.");
        Err(Failure::new(FailureKind::Program, message))
    }

    /// A copy of one element.
    pub fn index(
        &self,
        program: &mut Program,
        ty: TypeId,
        array: &Object,
        indices: &[i64],
    ) -> Fallible<Object> {
        let ty = self.locate(ty, array, indices)?;
        let leaves = array.leaves.iter();
        let leaves = leaves.map(|leaf| program.element(leaf, indices));
        Ok(Object {
            ty,
            leaves: leaves.collect::<Fallible<_>>()?,
        })
    }

    /// Overwrites one element. No other object sees that, even if it shared the array's memory.
    pub fn set(
        &self,
        program: &mut Program,
        array: &mut Object,
        indices: &[i64],
        element: &Object,
    ) -> Fallible {
        let ty = self.locate(array.ty, array, indices)?;
        self.expect(element, ty)?;
        let marks = blanks(&self[ty].structure, &element.leaves);
        let mut rows = Vec::new();
        for ((column, leaf), is_blank) in array.leaves.iter().zip(&element.leaves).zip(marks) {
            let inner: Vec<i64> = column.extents().skip(indices.len()).collect();
            rows.push(match leaf.extents().eq(inner.iter().copied()) {
                true => leaf.clone(),
                false if is_blank => Value::zeros(leaf.element(), &inner)?,
                false => return Err(ragged()),
            });
        }
        let mut pairs = array.leaves.iter_mut().zip(&rows);
        pairs.try_for_each(|(column, row)| program.overwrite(column, indices, row))
    }

    /// How many elements an array of this type and shape has.
    pub fn count(&self, ty: TypeId, shape: &[i64]) -> Fallible<usize> {
        let times = |count: usize, extent: &i64| count.checked_mul((*extent).try_into().ok()?);
        let count = shape.iter().try_fold(1, times);
        count
            .filter(|_| shape.len() == self[ty].rank())
            .ok_or_else(|| {
                misuse(format!(
                    "A {} cannot have the shape {shape:?}.",
                    self[ty].name
                ))
            })
    }

    /// An array of copies of these elements, which are in row-major order.
    pub fn stack(
        &self,
        program: &mut Program,
        ty: TypeId,
        shape: &[i64],
        elements: &[Object],
    ) -> Fallible<Object> {
        let (element, count) = (self.element(ty)?, self.count(ty, shape)?);
        if count != elements.len() {
            let given = elements.len();
            return Err(misuse(format!("Expected {count} values, but got {given}.")));
        }
        (elements.iter()).try_for_each(|own| self.expect(own, element))?;
        let marks = elements.iter();
        let marks: Vec<_> = marks
            .map(|own| blanks(&self[element].structure, &own.leaves))
            .collect();
        let column = |(position, &(scalar, rank)): (usize, &(_, usize))| {
            let present = marks.iter().position(|marks| !marks[position]);
            let inner = match elements.get(present.unwrap_or(0)) {
                Some(model) => model.leaves[position].extents().collect(),
                None => vec![0; rank],
            };
            Value::zeros(scalar, &[shape, &inner].concat())
        };
        let columns = self[element].leaves.iter().enumerate().map(column);
        let mut array = Object {
            ty,
            leaves: columns.collect::<Fallible<_>>()?,
        };
        let mut indices = vec![0; shape.len()];
        for own in elements {
            self.set(program, &mut array, &indices, own)?;
            for (index, extent) in indices.iter_mut().zip(shape).rev() {
                *index = (*index + 1) % extent;
                if *index != 0 {
                    break;
                }
            }
        }
        Ok(array)
    }
}
