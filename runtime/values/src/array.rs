//! The flat, typed values that enter and leave a running program.

use crate::bytes::{Bytes, Mapped};
use crate::scalar::{Scalar, ScalarType};
use serde::{Deserialize, Serialize};

/// A regular array in row-major order. A scalar is an array of rank 0.
///
/// Elements are little-endian, and a `bool` is one byte, 0 or 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Array {
    element: ScalarType,
    shape: Vec<usize>,
    bytes: Bytes,
}

impl Array {
    /// `None` unless `bytes` has exactly the size that the shape gives.
    pub fn new(element: ScalarType, shape: Vec<usize>, mut bytes: Vec<u8>) -> Option<Self> {
        if element == ScalarType::Bool {
            bytes
                .iter_mut()
                .for_each(|byte| *byte = u8::from(*byte != 0));
        }
        (Self::size_in_bytes(element, &shape)? == bytes.len()).then_some(Self {
            element,
            shape,
            bytes: bytes.into(),
        })
    }

    /// An array that stays in its file. `None` unless the bytes are aligned numbers of exactly this shape.
    pub fn in_file(element: ScalarType, shape: Vec<usize>, mapped: Mapped) -> Option<Self> {
        let bytes = Bytes::Mapped(mapped);
        let fits =
            Self::size_in_bytes(element, &shape)? == bytes.len() && element != ScalarType::Bool;
        (fits && bytes.as_ptr().addr().is_multiple_of(element.bytes())).then_some(Self {
            element,
            shape,
            bytes,
        })
    }

    /// Where the array is, if it stays in its file.
    pub fn mapped(&self) -> Option<&Mapped> {
        match &self.bytes {
            Bytes::Own(_) => None,
            Bytes::Mapped(mapped) => Some(mapped),
        }
    }

    /// The array whose element at each row-major position has the bits that `bits` gives.
    pub fn from_fn(
        element: ScalarType,
        shape: Vec<usize>,
        mut bits: impl FnMut(usize) -> u64,
    ) -> Self {
        let count = if shape.contains(&0) {
            0
        } else {
            shape.iter().product()
        };
        let mut bytes = Vec::with_capacity(count * element.bytes());
        for position in 0..count {
            let bits = Scalar::from_bits(element, bits(position)).bits();
            bytes.extend_from_slice(&bits.to_le_bytes()[..element.bytes()]);
        }
        Self {
            element,
            shape,
            bytes: bytes.into(),
        }
    }

    /// How many bytes an array of this shape takes, or `None` on overflow.
    pub fn size_in_bytes(element: ScalarType, shape: &[usize]) -> Option<usize> {
        if shape.contains(&0) {
            return Some(0);
        }
        shape
            .iter()
            .try_fold(element.bytes(), |size, &extent| size.checked_mul(extent))
    }

    pub fn element(&self) -> ScalarType {
        self.element
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes.into()
    }

    /// The number of elements, over all dimensions.
    pub fn len(&self) -> usize {
        self.bytes.len() / self.element.bytes()
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The element at a row-major position.
    pub fn get(&self, position: usize) -> Option<Scalar> {
        self.bytes
            .chunks_exact(self.element.bytes())
            .nth(position)
            .map(|bytes| decode(self.element, bytes))
    }

    /// The elements, in row-major order.
    pub fn scalars(&self) -> impl ExactSizeIterator<Item = Scalar> + '_ {
        self.bytes
            .chunks_exact(self.element.bytes())
            .map(|bytes| decode(self.element, bytes))
    }

    /// A copy of one row along the outer dimension.
    pub fn row(&self, index: usize) -> Option<Self> {
        let (&extent, shape) = self
            .shape
            .split_first()
            .filter(|(extent, _)| index < **extent)?;
        let size = self.bytes.len() / extent;
        Some(Self {
            element: self.element,
            shape: shape.to_vec(),
            bytes: self.bytes[index * size..][..size].to_vec().into(),
        })
    }

    /// The value of an array of rank 0.
    pub fn as_scalar(&self) -> Option<Scalar> {
        self.get(0).filter(|_| self.shape.is_empty())
    }

    /// The type in Futhark's syntax, such as `[2][3]f32`.
    pub fn type_name(&self) -> String {
        self.shape
            .iter()
            .map(|extent| format!("[{extent}]"))
            .chain([self.element.to_string()])
            .collect()
    }
}

fn decode(element: ScalarType, bytes: &[u8]) -> Scalar {
    Scalar::from_bits(
        element,
        bytes
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u64::from(byte)),
    )
}

impl From<Scalar> for Array {
    fn from(scalar: Scalar) -> Self {
        Self::from_fn(scalar.ty(), Vec::new(), |_| scalar.bits())
    }
}
