//! Values as views of shared cells, so that an update is in place, and shows through any alias. A scalar is
//! a view with no dimensions. Out of bounds, which only `#[unsafe]` reaches, a cell is 0 and ignores writes.

use arrc_values::{Array, Failure, FailureKind, Scalar, ScalarType};
use std::cell::Cell;
use std::rc::Rc;

const MOST_ELEMENTS: usize = 1 << 27;

#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: i64,
    pub stride: i64,
}

/// What a slice takes from one dimension: a position, or a start, a count and a step.
#[derive(Clone, Copy)]
pub enum Cut {
    At(i64),
    Range([i64; 3]),
}

#[derive(Clone)]
pub struct Value {
    element: ScalarType,
    cells: Rc<[Cell<u64>]>,
    offset: i64,
    pub axes: Vec<Axis>,
}

fn row_major(shape: &[i64]) -> Vec<Axis> {
    let volume = |inner: &[i64]| {
        inner
            .iter()
            .fold(1, |volume: i64, size| volume.wrapping_mul(*size))
    };
    (0..shape.len())
        .map(|at| Axis {
            extent: shape[at].max(0),
            stride: volume(&shape[at + 1..]),
        })
        .collect()
}

impl From<&Array> for Value {
    fn from(array: &Array) -> Self {
        let shape: Vec<i64> = array.shape().iter().map(|size| *size as i64).collect();
        let cells = array
            .scalars()
            .map(|scalar| Cell::new(scalar.bits()))
            .collect();
        Self {
            element: array.element(),
            cells,
            offset: 0,
            axes: row_major(&shape),
        }
    }
}

impl Value {
    pub fn scalar(value: Scalar) -> Self {
        Self {
            element: value.ty(),
            cells: Rc::new([Cell::new(value.bits())]),
            offset: 0,
            axes: Vec::new(),
        }
    }

    /// What a token or an accumulator has for a value.
    pub fn nothing() -> Self {
        Self::scalar(false.into())
    }

    pub fn zeros(element: ScalarType, shape: &[i64]) -> Result<Self, Failure> {
        if shape.iter().any(|size| *size < 0) && !shape.contains(&0) {
            return Err(Failure::new(
                FailureKind::Program,
                format!("An array cannot have the shape {shape:?}."),
            ));
        }
        let count = shape.iter().fold(1, |count: u64, size| {
            count.saturating_mul(*size.max(&0) as u64)
        });
        if count > MOST_ELEMENTS as u64 {
            return Err(Failure::new(
                FailureKind::Limit,
                "An array is too large for the reference evaluator.",
            ));
        }
        Ok(Self {
            element,
            cells: vec![Cell::new(0); count as usize].into(),
            offset: 0,
            axes: row_major(shape),
        })
    }

    pub fn shape(&self) -> Vec<i64> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }

    /// The first element.
    pub fn get(&self) -> Scalar {
        Scalar::from_bits(
            self.element,
            self.cells.get(self.offset as usize).map_or(0, Cell::get),
        )
    }

    /// Cuts the leading dimensions, and takes the rest whole.
    pub fn slice(&self, cuts: &[Cut]) -> Self {
        let mut slice = Self {
            axes: Vec::new(),
            cells: self.cells.clone(),
            ..*self
        };
        for (cut, axis) in cuts.iter().zip(&self.axes) {
            let (Cut::At(start) | Cut::Range([start, ..])) = *cut;
            slice.offset = slice.offset.wrapping_add(start.wrapping_mul(axis.stride));
            if let Cut::Range([_, count, step]) = *cut {
                slice.axes.push(Axis {
                    extent: count.max(0),
                    stride: axis.stride.wrapping_mul(step),
                });
            }
        }
        slice.axes.extend(self.axes.iter().skip(cuts.len()));
        slice
    }

    pub fn row(&self, indices: &[i64]) -> Self {
        self.slice(&indices.iter().copied().map(Cut::At).collect::<Vec<_>>())
    }

    /// The positions of the elements, in row-major order.
    fn positions(&self) -> Vec<i64> {
        if self.axes.iter().any(|axis| axis.extent == 0) {
            return Vec::new();
        }
        let along = |starts: Vec<i64>, &Axis { extent, stride }| {
            let run = |start: i64| {
                (0..extent).map(move |index| start.wrapping_add(index.wrapping_mul(stride)))
            };
            starts.into_iter().flat_map(run).collect()
        };
        self.axes.iter().fold(vec![self.offset], along)
    }

    fn elements(&self) -> Vec<u64> {
        self.positions()
            .into_iter()
            .map(|position| self.cells.get(position as usize).map_or(0, Cell::get))
            .collect()
    }

    /// Overwrites the elements with those of `source`, over and over.
    pub fn assign(&self, source: &Self) {
        for (position, bits) in self
            .positions()
            .into_iter()
            .zip(source.elements().into_iter().cycle())
        {
            self.cells
                .get(position as usize)
                .into_iter()
                .for_each(|cell| cell.set(bits));
        }
    }

    /// The same elements in new cells.
    pub fn copy(&self) -> Self {
        let cells = self.elements().into_iter().map(Cell::new).collect();
        Self {
            element: self.element,
            cells,
            offset: 0,
            axes: row_major(&self.shape()),
        }
    }

    /// A view if the elements lie in order, and otherwise a copy.
    pub fn reshape(&self, shape: &[i64]) -> Self {
        let mut pairs = self.axes.iter().zip(row_major(&self.shape()));
        let is_packed = pairs.all(|(own, packed)| own.extent == 1 || own.stride == packed.stride);
        Self {
            axes: row_major(shape),
            ..if is_packed { self.clone() } else { self.copy() }
        }
    }

    pub fn export(&self) -> Array {
        let (elements, shape) = (
            self.elements(),
            self.axes.iter().map(|axis| axis.extent as usize).collect(),
        );
        Array::from_fn(self.element, shape, |position| elements[position])
    }
}
