//! A value in a kernel is an index function: its indices give a position, and a source gives the element
//! there. So slicing, transposing, replicating and counting cost no memory, even when sizes vary.

use crate::imperative::{self, MemoryId, Value, Writer};
use arrc_ir::{Operator, ScalarType};
use std::rc::Rc;

/// Sizes, strides and offsets are `i32`s. A scalar is a view with no dimensions.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    pub element: ScalarType,
    pub source: Source,
    pub offset: Value,
    pub dimensions: Vec<Extent>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extent {
    pub size: Value,
    pub stride: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Memory(MemoryId),
    /// These values, in registers.
    Values(Rc<[Value]>),
    /// `start + position * step`.
    Sequence {
        start: Value,
        step: Value,
    },
    /// Another view's elements in row-major order.
    Flattened(Rc<View>),
}

impl View {
    pub fn scalar(element: ScalarType, value: Value) -> Self {
        Self {
            element,
            source: Source::Values([value].into()),
            offset: 0.into(),
            dimensions: Vec::new(),
        }
    }

    /// A row-major view whose neighbouring elements lie `stride` apart.
    pub fn row_major(
        code: &mut Writer,
        element: ScalarType,
        source: Source,
        offset: Value,
        sizes: &[Value],
        mut stride: Value,
    ) -> Self {
        let mut dimensions: Vec<Extent> = Vec::new();
        for size in sizes.iter().rev().copied() {
            if let Some(inner) = dimensions.last() {
                stride = code.binary(Operator::Multiply, stride, inner.size);
            }
            dimensions.push(Extent { size, stride });
        }
        dimensions.reverse();
        Self {
            element,
            source,
            offset,
            dimensions,
        }
    }

    pub fn sizes(&self) -> Vec<Value> {
        self.dimensions.iter().map(|extent| extent.size).collect()
    }

    /// What is left after indexing the leading dimensions.
    pub fn at(&self, code: &mut Writer, indices: &[Value]) -> Self {
        let offset = indices
            .iter()
            .zip(&self.dimensions)
            .fold(self.offset, |offset, (index, extent)| {
                code.advance(offset, *index, extent.stride)
            });
        Self {
            offset,
            dimensions: self.dimensions[indices.len()..].to_vec(),
            ..self.clone()
        }
    }

    pub fn reshaped(&self, code: &mut Writer, sizes: &[Value]) -> Self {
        match self.dimensions[..] {
            [only] => Self::row_major(
                code,
                self.element,
                self.source.clone(),
                self.offset,
                sizes,
                only.stride,
            ),
            _ => Self::row_major(
                code,
                self.element,
                Source::Flattened(self.clone().into()),
                0.into(),
                sizes,
                1.into(),
            ),
        }
    }

    /// The same element, with any flattening undone.
    pub fn resolved(&self, code: &mut Writer) -> Self {
        let Source::Flattened(inner) = &self.source else {
            return self.clone();
        };
        let position = code.convert(ScalarType::U32, self.offset);
        let indices = unflatten(code, position, &inner.sizes());
        inner.at(code, &indices).resolved(code)
    }

    /// The element at the offset.
    pub fn read(&self, code: &mut Writer) -> Value {
        match &self.source {
            Source::Memory(memory) => {
                code.define(self.element, imperative::Source::Load(*memory, self.offset))
            }
            Source::Values(values) => {
                values
                    .iter()
                    .enumerate()
                    .skip(1)
                    .fold(values[0], |chosen, (position, value)| {
                        let here = code.binary(Operator::Equal, self.offset, position as i32);
                        code.select(here, *value, chosen)
                    })
            }
            Source::Sequence { start, step } => {
                let position = code.convert(self.element, self.offset);
                code.advance(*start, position, *step)
            }
            Source::Flattened(_) => self.resolved(code).read(code),
        }
    }

    /// The same value, but if it is a scalar, one that later writes cannot change.
    pub fn settled(self, code: &mut Writer) -> Self {
        if self.dimensions.is_empty() {
            Self::scalar(self.element, self.read(code))
        } else {
            self
        }
    }

    pub fn memory(&self) -> Option<MemoryId> {
        match &self.source {
            Source::Memory(memory) => Some(*memory),
            Source::Flattened(inner) => inner.memory(),
            Source::Values(_) | Source::Sequence { .. } => None,
        }
    }
}

/// The `i32` indices of a row-major position, which is a `u32`.
pub fn unflatten(code: &mut Writer, mut position: Value, sizes: &[Value]) -> Vec<Value> {
    let mut indices = Vec::new();
    for (dimension, size) in sizes.iter().enumerate().rev() {
        let mut index = position;
        if sizes[..dimension]
            .iter()
            .all(|outer| outer.integer() == Some(1))
        {
            position = 0u32.into();
        } else {
            let size = code.convert(ScalarType::U32, *size);
            (position, index) = code.divide(position, size);
        }
        let index = code.convert(ScalarType::I32, index);
        indices.push(code.below(index, *size));
    }
    indices.reverse();
    indices
}
