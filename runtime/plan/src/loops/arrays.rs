//! Arrays as arithmetic on offsets and strides. Making a view costs nothing at run time.

use super::builder::Builder;
use super::structure::Structure;
use super::tree::*;
use arrc_values::{Array, Operator, ScalarType};

/// What a slice takes from one dimension.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    At(Operand),
    Range {
        start: Operand,
        count: Operand,
        step: Operand,
    },
}

impl View {
    /// The operands that carry it out of a block: the buffer, the offset and the strides.
    pub fn parts(&self) -> impl Iterator<Item = Operand> {
        [self.buffer.into(), self.offset]
            .into_iter()
            .chain(self.axes.iter().map(|axis| axis.stride))
    }

    pub fn part_types(element: ScalarType, rank: usize) -> impl Iterator<Item = Type> {
        [Type::Buffer(element)]
            .into_iter()
            .chain(std::iter::repeat_n(Type::INDEX, 1 + rank))
    }

    /// The inverse of [`Self::parts`]. `None` unless they start with a buffer and an offset.
    pub fn from_parts(parts: &[Operand], shape: &[Operand]) -> Option<Self> {
        let [buffer, offset, strides @ ..] = parts else {
            return None;
        };
        let axes = shape
            .iter()
            .zip(strides)
            .map(|(&extent, &stride)| Axis { extent, stride })
            .collect();
        Some(Self {
            buffer: buffer.variable()?,
            offset: *offset,
            axes,
        })
    }

    #[must_use]
    pub fn transposed(&self, permutation: &[usize]) -> Self {
        Self {
            axes: permutation
                .iter()
                .map(|dimension| self.axes[*dimension])
                .collect(),
            ..*self
        }
    }
}

impl Builder {
    /// The array of this shape that lies at `offset`, row-major without gaps.
    pub fn dense(&mut self, buffer: Variable, offset: Operand, shape: &[Operand]) -> View {
        let mut axes: Vec<Axis> = shape
            .iter()
            .map(|&extent| Axis {
                extent,
                stride: 1.into(),
            })
            .collect();
        for inner in (1..axes.len()).rev() {
            axes[inner - 1].stride = self.multiply(axes[inner].stride, axes[inner].extent);
        }
        View {
            buffer,
            offset,
            axes,
        }
    }

    pub fn allocate(&mut self, element: ScalarType, shape: &[Operand], home: Home) -> View {
        let sizes = shape.iter().copied().map(Argument::Scalar).collect();
        let buffer = self.routine(Routine::Allocate(home), sizes, &[Type::Buffer(element)])[0];
        self.dense(buffer, 0.into(), shape)
    }

    /// A new array of these scalars, in row-major order.
    pub fn literal(
        &mut self,
        element: ScalarType,
        shape: &[Operand],
        elements: &[Operand],
    ) -> View {
        /// Up to this many constants are cheaper to store one by one than to call for.
        const FEW: usize = 16;
        let constants: Option<Vec<_>> = elements.iter().map(|element| element.constant()).collect();
        if let Some(constants) = constants.filter(|constants| constants.len() > FEW) {
            let array = Array::from_fn(element, vec![constants.len()], |position| {
                constants[position].bits()
            });
            let buffer = self.routine(
                Routine::Constants(array),
                Vec::new(),
                &[Type::Buffer(element)],
            )[0];
            return self.dense(buffer, 0.into(), shape);
        }
        let array = self.allocate(element, shape, Home::Host);
        (0i64..)
            .zip(elements)
            .for_each(|(position, value)| self.store(array.buffer, position.into(), *value, None));
        array
    }

    /// Cuts the leading dimensions, and takes the rest whole.
    pub fn slice(&mut self, array: &View, cuts: &[Cut]) -> View {
        let mut slice = View {
            axes: Vec::new(),
            ..*array
        };
        for (cut, axis) in cuts.iter().zip(&array.axes) {
            let (Cut::At(start) | Cut::Range { start, .. }) = *cut;
            let distance = self.multiply(start, axis.stride);
            slice.offset = self.add(slice.offset, distance);
            if let Cut::Range { count, step, .. } = *cut {
                slice.axes.push(Axis {
                    extent: count,
                    stride: self.multiply(axis.stride, step),
                });
            }
        }
        slice.axes.extend(array.axes.iter().skip(cuts.len()));
        slice
    }

    /// Indexes the leading dimensions.
    pub fn row(&mut self, array: &View, indices: &[Operand]) -> View {
        self.slice(
            array,
            &indices.iter().copied().map(Cut::At).collect::<Vec<_>>(),
        )
    }

    /// Whether each index lies within its dimension.
    pub fn contains(&mut self, array: &View, indices: &[Operand]) -> Operand {
        indices
            .iter()
            .zip(&array.axes)
            .fold(true.into(), |all, (index, axis)| {
                let extent = self.binary(Operator::Max, axis.extent, 0);
                let inside = self.is_below(*index, extent);
                self.binary(Operator::And, all, inside)
            })
    }

    pub fn copy(&mut self, to: &View, from: Argument) {
        self.routine(Routine::Copy, vec![Argument::Array(to.clone()), from], &[]);
    }

    pub fn fetch(&mut self, array: &View, to_write: bool) {
        self.routine(
            Routine::Fetch { to_write },
            vec![Argument::Array(array.clone())],
            &[],
        );
    }

    pub fn volume(&mut self, sizes: &[Operand]) -> Operand {
        let sizes = sizes.iter().copied().map(Argument::Scalar).collect();
        self.routine(Routine::Volume, sizes, &[Type::INDEX])[0].into()
    }
}

/// The same elements in a new shape: a view if the array is row-major without gaps, and otherwise a copy,
/// which `fill` writes.
pub fn reshape<S: Structure>(
    writer: &mut S,
    array: &View,
    shape: &[Operand],
    home: Home,
    fill: impl Fn(&mut S, &View),
) -> View {
    let code = writer.code();
    let (element, packed) = (
        code.ty(array.buffer).element(),
        code.dense(array.buffer, array.offset, &array.shape()),
    );
    let is_packed = array
        .axes
        .iter()
        .zip(&packed.axes)
        .fold(true.into(), |all, (own, packed)| {
            let same = code.binary(Operator::Equal, own.stride, packed.stride);
            let single = code.binary(Operator::Equal, own.extent, 1);
            let fits = code.binary(Operator::Or, same, single);
            code.binary(Operator::And, all, fits)
        });
    let place = writer.branch(is_packed, |writer, is_packed| {
        if is_packed {
            return vec![array.buffer.into(), array.offset];
        }
        let copy = writer.code().allocate(element, &array.shape(), home);
        fill(writer, &copy);
        vec![copy.buffer.into(), copy.offset]
    });
    writer
        .code()
        .dense(place[0].variable().unwrap_or(array.buffer), place[1], shape)
}
