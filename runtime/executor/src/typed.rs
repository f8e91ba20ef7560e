//! Rust types for Futhark's, as the modules from `arrc build --target rust` use them.
//!
//! | Futhark | Rust |
//! | --- | --- |
//! | a scalar | the same, with [`f16`](struct@f16) from `half` |
//! | `[]t` | `Vec<T>` |
//! | scalars in two or more dimensions | [`Tensor`] |
//! | a tuple | a tuple |
//! | a record, a sum | a generated `struct`, `enum` |

use crate::support::malformed;
use crate::{Device, Plan, Program};
use arrc_values::{Array, Failure, FailureKind, Scalar, ScalarType};

#[doc(hidden)]
pub use arrc_values::Tree;
pub use arrc_values::f16;

/// A regular array of `RANK` dimensions, in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor<T, const RANK: usize> {
    pub shape: [usize; RANK],
    pub data: Vec<T>,
}

/// A Rust type that stands for a Futhark type. Its methods are for generated code.
pub trait Data: Sized {
    /// `None` if a tensor's data does not fill its shape.
    #[doc(hidden)]
    fn to_tree(&self) -> Option<Tree>;

    #[doc(hidden)]
    fn from_tree(tree: Tree) -> Option<Self>;

    #[doc(hidden)]
    fn rows_to_tree(rows: &[Self]) -> Option<Tree> {
        rows.iter()
            .map(Self::to_tree)
            .collect::<Option<_>>()
            .map(Tree::Rows)
    }

    #[doc(hidden)]
    fn rows_from_tree(tree: Tree) -> Option<Vec<Self>> {
        tree.into_children()
            .into_iter()
            .map(Self::from_tree)
            .collect()
    }
}

macro_rules! scalars {
    ($($ty:ty: $element:ident, |$value:ident| $to_bits:expr, |$bits:ident| $from_bits:expr;)*) => {$(
        impl Data for $ty {
            fn to_tree(&self) -> Option<Tree> {
                let $value = *self;
                Some(Scalar::from_bits(ScalarType::$element, $to_bits as u64).into())
            }

            fn from_tree(tree: Tree) -> Option<Self> {
                Self::rows_from_tree(tree)?.pop()
            }

            fn rows_to_tree(rows: &[Self]) -> Option<Tree> {
                let bits = |position: usize| { let $value = rows[position]; $to_bits as u64 };
                Some(Array::from_fn(ScalarType::$element, vec![rows.len()], bits).into())
            }

            fn rows_from_tree(tree: Tree) -> Option<Vec<Self>> {
                let array = tree.array().filter(|array| array.element() == ScalarType::$element)?;
                Some(array.scalars().map(Scalar::bits).map(|$bits| $from_bits).collect())
            }
        }
    )*};
}

scalars! {
    bool: Bool, |value| value, |bits| bits != 0;
    i8: I8, |value| value, |bits| bits as i8;
    i16: I16, |value| value, |bits| bits as i16;
    i32: I32, |value| value, |bits| bits as i32;
    i64: I64, |value| value, |bits| bits as i64;
    u8: U8, |value| value, |bits| bits as u8;
    u16: U16, |value| value, |bits| bits as u16;
    u32: U32, |value| value, |bits| bits as u32;
    u64: U64, |value| value, |bits| bits;
    f16: F16, |value| value.to_bits(), |bits| f16::from_bits(bits as u16);
    f32: F32, |value| value.to_bits(), |bits| f32::from_bits(bits as u32);
    f64: F64, |value| value.to_bits(), |bits| f64::from_bits(bits);
}

impl<T: Data> Data for Vec<T> {
    fn to_tree(&self) -> Option<Tree> {
        T::rows_to_tree(self)
    }

    fn from_tree(tree: Tree) -> Option<Self> {
        T::rows_from_tree(tree)
    }
}

impl<T: Data, const RANK: usize> Data for Tensor<T, RANK> {
    fn to_tree(&self) -> Option<Tree> {
        let Tree::Leaves(mut leaves) = T::rows_to_tree(&self.data)? else {
            return None;
        };
        let flat = leaves.pop()?;
        Array::new(flat.element(), self.shape.into(), flat.into_bytes()).map(Tree::from)
    }

    fn from_tree(tree: Tree) -> Option<Self> {
        Some(Self {
            shape: tree.array()?.shape().try_into().ok()?,
            data: T::rows_from_tree(tree)?,
        })
    }
}

macro_rules! tuples {
    ($(($($component:ident $position:tt)*))*) => {$(
        impl<$($component: Data),*> Data for ($($component,)*) {
            fn to_tree(&self) -> Option<Tree> {
                Some(Tree::Fields(vec![$(self.$position.to_tree()?),*]))
            }

            fn from_tree(tree: Tree) -> Option<Self> {
                let mut _fields = tree.into_children().into_iter();
                Some(($($component::from_tree(_fields.next()?)?,)*))
            }
        }
    )*};
}

tuples!(() (A 0 B 1) (A 0 B 1 C 2) (A 0 B 1 C 2 D 3) (A 0 B 1 C 2 D 3 E 4) (A 0 B 1 C 2 D 3 E 4 F 5));

/// The longest tuple that is [`Data`]. A longer one becomes a generated `struct`.
#[doc(hidden)]
pub const LONGEST_TUPLE: usize = 6;

impl Program {
    /// Loads a plan that `arrc build` wrote.
    pub fn from_json(device: &Device, plan: &str) -> Result<Self, Failure> {
        Self::new(
            device,
            Plan::from_json(plan)
                .map_err(|error| Failure::new(FailureKind::Usage, error.to_string()))?,
        )
    }

    #[doc(hidden)]
    pub async fn run_trees(&mut self, entry: &str, arguments: Vec<Tree>) -> Result<Tree, Failure> {
        let signature = self.signature(entry)?.clone();
        let arguments = arrc_values::format::flatten_arguments(&signature, arguments);
        let results = self
            .run(
                entry,
                arguments.map_err(|error| Failure::new(FailureKind::Usage, error.0))?,
            )
            .await?;
        Tree::gather(&signature.result, results)
            .ok_or_else(|| malformed("a result does not have its type"))
    }

    #[doc(hidden)]
    pub async fn run_typed<T: Data>(
        &mut self,
        entry: &str,
        arguments: Vec<Option<Tree>>,
    ) -> Result<T, Failure> {
        let misfit = || {
            Failure::new(
                FailureKind::Usage,
                "A tensor's data does not fill its shape.",
            )
        };
        let result = self
            .run_trees(
                entry,
                arguments
                    .into_iter()
                    .collect::<Option<_>>()
                    .ok_or_else(misfit)?,
            )
            .await?;
        T::from_tree(result).ok_or_else(|| malformed("it does not belong with this module"))
    }
}
