//! Scalar types and their values.

use crate::maths;
use serde::{Deserialize, Serialize};
use std::fmt;

/// One of Futhark's primitive types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScalarType {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

impl ScalarType {
    pub const ALL: [Self; 12] = {
        use ScalarType::*;
        [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, F32, F64]
    };

    pub fn name(self) -> &'static str {
        [
            "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "f32", "f64",
        ][self as usize]
    }

    /// The JavaScript class that holds an array of this type.
    pub fn typed_array(self) -> &'static str {
        match self {
            Self::Bool | Self::U8 => "Uint8Array",
            Self::I8 => "Int8Array",
            Self::I16 => "Int16Array",
            Self::I32 => "Int32Array",
            Self::I64 => "BigInt64Array",
            Self::U16 => "Uint16Array",
            Self::U32 => "Uint32Array",
            Self::U64 => "BigUint64Array",
            Self::F16 => "Float16Array",
            Self::F32 => "Float32Array",
            Self::F64 => "Float64Array",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|ty| ty.name() == name)
    }

    /// The size of an array element. A `bool` takes one byte.
    pub fn bytes(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes() as u32
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }

    pub fn is_integer(self) -> bool {
        self.is_signed() || self.is_unsigned()
    }
}

impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A scalar as its bit pattern, extended with zeros. Equality compares bits, so a NaN equals itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Scalar {
    ty: ScalarType,
    bits: u64,
}

impl Scalar {
    /// Keeps as many low bits as the type has.
    pub fn from_bits(ty: ScalarType, bits: u64) -> Self {
        let mask = if ty == ScalarType::Bool {
            1
        } else {
            u64::MAX >> (64 - ty.bits())
        };
        Self {
            ty,
            bits: bits & mask,
        }
    }

    /// `value` converted to `ty`.
    pub fn from_i64(ty: ScalarType, value: i64) -> Self {
        match ty {
            ScalarType::Bool => Self::from(value != 0),
            ScalarType::F32 => Self::from_bits(ty, (value as f32).to_bits().into()),
            ScalarType::F16 | ScalarType::F64 => Self::from_f64(ty, value as f64),
            _ => Self::from_bits(ty, value as u64),
        }
    }

    /// `value` converted to `ty`.
    pub fn from_f64(ty: ScalarType, value: f64) -> Self {
        match ty {
            ScalarType::Bool => Self::from(value != 0.0),
            ScalarType::F16 => Self::from_bits(ty, maths::round_to_f16(value).to_bits().into()),
            ScalarType::F32 => Self::from_bits(ty, (value as f32).to_bits().into()),
            ScalarType::F64 => Self::from_bits(ty, value.to_bits()),
            ScalarType::I32 => Self::from_bits(ty, maths::finite_or_zero(value) as i32 as u64),
            ScalarType::I64 => Self::from_bits(ty, maths::finite_or_zero(value) as i64 as u64),
            _ => Self::from_bits(ty, maths::wrap_to_integer(value)),
        }
    }

    pub fn zero(ty: ScalarType) -> Self {
        Self { ty, bits: 0 }
    }

    pub fn ty(self) -> ScalarType {
        self.ty
    }

    pub fn bits(self) -> u64 {
        self.bits
    }

    /// The value of an integer or `bool`.
    pub fn integer(self) -> Option<i128> {
        let spare = 64 - self.ty.bits();
        match self.ty {
            ty if ty.is_float() => None,
            ty if ty.is_signed() => Some(((self.bits << spare) as i64 >> spare).into()),
            _ => Some(self.bits.into()),
        }
    }

    /// The value of a float.
    pub fn float(self) -> Option<f64> {
        match self.ty {
            ScalarType::F16 => Some(half::f16::from_bits(self.bits as u16).to_f64()),
            ScalarType::F32 => Some(f32::from_bits(self.bits as u32).into()),
            ScalarType::F64 => Some(f64::from_bits(self.bits)),
            _ => None,
        }
    }
}

impl From<bool> for Scalar {
    fn from(value: bool) -> Self {
        Self {
            ty: ScalarType::Bool,
            bits: value.into(),
        }
    }
}

impl From<i64> for Scalar {
    fn from(value: i64) -> Self {
        Self {
            ty: ScalarType::I64,
            bits: value as u64,
        }
    }
}
