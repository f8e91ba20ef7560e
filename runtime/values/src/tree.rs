//! Structured values, for those who take records and sums apart: readers, bindings and the server.

use crate::array::Array;
use crate::scalar::Scalar;
use crate::signature::ValueType;

/// A value of some [`ValueType`], which is kept beside it.
#[derive(Clone, Debug, PartialEq)]
pub enum Tree {
    /// Already flat. Within another value, this is a scalar or an array of scalars.
    Leaves(Vec<Array>),
    Rows(Vec<Tree>),
    Fields(Vec<Tree>),
    Constructor(usize, Vec<Tree>),
}

impl Tree {
    /// Takes a flat value apart. `None` if the leaves do not fit the type.
    pub fn gather(ty: &ValueType, leaves: Vec<Array>) -> Option<Self> {
        let each = |types: &mut dyn Iterator<Item = &ValueType>,
                    leaves: &mut dyn Iterator<Item = Array>| {
            types
                .map(|ty| Self::gather(ty, leaves.take(ty.leaves().len()).collect()))
                .collect::<Option<Vec<_>>>()
        };
        let first = leaves.first()?;
        Some(match ty.representation() {
            ValueType::Array(_, row) if ty.primitive().is_none() => {
                let rows = (0..*first.shape().first()?).map(|index| {
                    Self::gather(
                        row,
                        leaves
                            .iter()
                            .map(|leaf| leaf.row(index))
                            .collect::<Option<_>>()?,
                    )
                });
                Self::Rows(rows.collect::<Option<_>>()?)
            }
            ValueType::Record(fields) => Self::Fields(each(
                &mut fields.iter().map(|(_, ty)| ty),
                &mut leaves.into_iter(),
            )?),
            ValueType::Sum(constructors) => {
                let tag = first.as_scalar()?.bits() as usize;
                let earlier = constructors
                    .iter()
                    .take(tag)
                    .flat_map(|(_, payload)| payload)
                    .flat_map(ValueType::leaves);
                let mut own = leaves.into_iter().skip(1 + earlier.count());
                Self::Constructor(tag, each(&mut constructors.get(tag)?.1.iter(), &mut own)?)
            }
            _ => Self::Leaves(leaves),
        })
    }

    pub fn children(&self) -> &[Tree] {
        match self {
            Self::Leaves(_) => &[],
            Self::Rows(children) | Self::Fields(children) | Self::Constructor(_, children) => {
                children
            }
        }
    }

    pub fn into_children(self) -> Vec<Tree> {
        match self {
            Self::Leaves(_) => Vec::new(),
            Self::Rows(children) | Self::Fields(children) | Self::Constructor(_, children) => {
                children
            }
        }
    }

    pub fn tag(&self) -> Option<usize> {
        if let Self::Constructor(tag, _) = self {
            Some(*tag)
        } else {
            None
        }
    }

    pub fn array(&self) -> Option<&Array> {
        if let Self::Leaves(arrays) = self {
            arrays.first()
        } else {
            None
        }
    }
}

impl From<Array> for Tree {
    fn from(array: Array) -> Self {
        Self::Leaves(vec![array])
    }
}

impl From<Scalar> for Tree {
    fn from(scalar: Scalar) -> Self {
        Array::from(scalar).into()
    }
}
