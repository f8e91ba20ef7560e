//! An entry point's types as its source gives them, and how they map to flat arrays.
//!
//! A compiled program knows only scalars and arrays of scalars. A source value crosses into it as a
//! list of such *leaves*:
//!
//! | Type | Leaves |
//! | --- | --- |
//! | a scalar | itself |
//! | `[n]t` | those of `t`, each with one more outer dimension |
//! | a record or tuple | those of its fields, in the order listed |
//! | `()` | one `bool`, which is `false`, so that an array of `()` keeps its shape |
//! | a sum | a `u16` tag, which counts constructors in the order listed, then the payloads of all constructors in that order; the absent ones are blank (zeros) |
//! | an opaque type | those of its representation |
//!
//! Sizes are not leaves: they are read from the shapes.

use crate::array::Array;
use crate::declaration::Declaration;
use crate::failure::{Failure, FailureKind};
use crate::scalar::ScalarType;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// What an entry point takes and gives.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: ValueType,
    #[serde(default)]
    pub declaration: Declaration,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parameter {
    /// The name in the source, or `_` for any other pattern.
    pub name: String,
    pub ty: ValueType,
    /// Whether the type is marked `*`.
    pub consumed: bool,
}

/// A first-order source type.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ValueType {
    Scalar(ScalarType),
    Array(Size, Box<ValueType>),
    /// A tuple is a record whose fields are `0`, `1` and so on, in that order.
    Record(Vec<(String, ValueType)>),
    /// Constructors, without their `#`, and their payloads.
    Sum(Vec<(String, Vec<ValueType>)>),
    /// An abstract type, and its representation. Abbreviations are expanded: the [`Declaration`] has their names.
    Opaque(String, Box<ValueType>),
}

/// The extent of one dimension.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    /// Anonymous, or an expression that the program checks itself.
    Any,
    Constant(u64),
    /// A size parameter, or an `i64` parameter. All dimensions with one name must agree.
    Named(String),
}

/// The type of one flat array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub element: ScalarType,
    pub sizes: Vec<Size>,
}

impl ValueType {
    /// The type of a sum's tag.
    pub const TAG: ScalarType = ScalarType::U16;

    pub fn tuple(components: impl IntoIterator<Item = Self>) -> Self {
        Self::Record(
            components
                .into_iter()
                .enumerate()
                .map(|(position, ty)| (position.to_string(), ty))
                .collect(),
        )
    }

    /// An array of scalars with anonymous sizes.
    pub fn array(element: ScalarType, rank: usize) -> Self {
        (0..rank).fold(Self::Scalar(element), |row, _| {
            Self::Array(Size::Any, Box::new(row))
        })
    }

    /// The type behind any names.
    pub fn representation(&self) -> &Self {
        match self {
            Self::Opaque(_, inner) => inner.representation(),
            _ => self,
        }
    }

    /// The components, if this is a tuple or `()`.
    pub fn components(&self) -> Option<Vec<&Self>> {
        let Self::Record(fields) = self.representation() else {
            return None;
        };
        let numbered = fields
            .iter()
            .enumerate()
            .all(|(position, (name, _))| *name == position.to_string());
        (numbered && fields.len() != 1).then(|| fields.iter().map(|(_, ty)| ty).collect())
    }

    /// The element type and rank, if this is a scalar or an array of scalars.
    pub fn primitive(&self) -> Option<(ScalarType, usize)> {
        match self.representation() {
            Self::Scalar(element) => Some((*element, 0)),
            Self::Array(_, row) => row.primitive().map(|(element, rank)| (element, rank + 1)),
            _ => None,
        }
    }

    /// The same type with every size anonymous.
    pub fn without_sizes(&self) -> Self {
        match self {
            Self::Scalar(_) => self.clone(),
            Self::Array(_, row) => Self::Array(Size::Any, row.without_sizes().into()),
            Self::Opaque(name, inner) => Self::Opaque(name.clone(), inner.without_sizes().into()),
            Self::Record(fields) => Self::Record(
                fields
                    .iter()
                    .map(|(name, ty)| (name.clone(), ty.without_sizes()))
                    .collect(),
            ),
            Self::Sum(constructors) => {
                let erase = |(name, payload): &(String, Vec<Self>)| {
                    (
                        name.clone(),
                        payload.iter().map(Self::without_sizes).collect(),
                    )
                };
                Self::Sum(constructors.iter().map(erase).collect())
            }
        }
    }

    pub fn leaves(&self) -> Vec<Leaf> {
        let scalar = |element| Leaf {
            element,
            sizes: Vec::new(),
        };
        match self {
            Self::Scalar(element) => vec![scalar(*element)],
            Self::Array(size, row) => {
                let mut leaves = row.leaves();
                leaves
                    .iter_mut()
                    .for_each(|leaf| leaf.sizes.insert(0, size.clone()));
                leaves
            }
            Self::Record(fields) if fields.is_empty() => vec![scalar(ScalarType::Bool)],
            Self::Record(fields) => fields.iter().flat_map(|(_, ty)| ty.leaves()).collect(),
            Self::Sum(constructors) => {
                let payloads = constructors
                    .iter()
                    .flat_map(|(_, payload)| payload)
                    .flat_map(Self::leaves);
                [scalar(Self::TAG)].into_iter().chain(payloads).collect()
            }
            Self::Opaque(_, inner) => inner.leaves(),
        }
    }
}

impl Signature {
    /// The signature of a function that no source declares.
    pub fn new(parameters: Vec<Parameter>, result: ValueType) -> Self {
        Self {
            parameters,
            result,
            declaration: Declaration::default(),
        }
    }

    pub fn parameter_leaves(&self) -> Vec<Leaf> {
        self.parameters
            .iter()
            .flat_map(|parameter| parameter.ty.leaves())
            .collect()
    }

    /// The results as the data formats list them: a tuple is its components.
    pub fn results(&self) -> Vec<&ValueType> {
        self.result
            .components()
            .filter(|components| !components.is_empty())
            .unwrap_or(vec![&self.result])
    }

    /// How a message names the parameter at `position`.
    pub fn describe_parameter(&self, position: usize) -> String {
        match self
            .parameters
            .get(position)
            .map(|parameter| parameter.name.as_str())
        {
            Some("_" | "") | None => format!("argument {}", position + 1),
            Some(name) => format!("argument {} (`{name}`)", position + 1),
        }
    }

    /// Checks that `leaves` have the parameters' types, and that sizes with one name agree.
    pub fn check_arguments(&self, leaves: &[Array]) -> Result<(), Failure> {
        let describe = |leaf: &Array| {
            (
                leaf.element(),
                leaf.shape().to_vec(),
                leaf.as_scalar().map(|scalar| scalar.bits() as i64),
            )
        };
        self.check_shapes(&leaves.iter().map(describe).collect::<Vec<_>>())
    }

    /// As [`Self::check_arguments`], given each leaf's element type, shape and, for a scalar, bits.
    pub fn check_shapes(
        &self,
        leaves: &[(ScalarType, Vec<usize>, Option<i64>)],
    ) -> Result<(), Failure> {
        let wanted = self.parameter_leaves().len();
        if wanted != leaves.len() {
            let message = format!(
                "The entry point takes {wanted} flat arguments, but was given {}.",
                leaves.len()
            );
            return Err(Failure::new(FailureKind::Usage, message));
        }
        let disagree = |message: String| Err(Failure::new(FailureKind::Program, message));
        let mut known = BTreeMap::<String, (i64, usize)>::new();
        let mut given = leaves.iter();
        for (position, Parameter { name, ty, .. }) in self.parameters.iter().enumerate() {
            let this = || self.describe_parameter(position);
            for (leaf, (element, shape, value)) in ty.leaves().into_iter().zip(&mut given) {
                if (leaf.element, leaf.sizes.len()) != (*element, shape.len()) {
                    let found = ValueType::array(*element, shape.len());
                    let message =
                        format!("The type of {} is {ty}, but it was given {found}.", this());
                    return Err(Failure::new(FailureKind::Usage, message));
                }
                let is_size = ty.primitive() == Some((ScalarType::I64, 0)) && name != "_";
                let own = value
                    .filter(|_| is_size)
                    .map(|value| (Size::Named(name.clone()), value));
                for (size, extent) in leaf
                    .sizes
                    .into_iter()
                    .zip(shape.iter().map(|&extent| extent as i64))
                    .chain(own)
                {
                    match size {
                        Size::Constant(constant) if constant != extent as u64 => {
                            return disagree(format!(
                                "The type of {} is {ty}, but its size is {extent}.",
                                this()
                            ));
                        }
                        Size::Named(size) => {
                            let (first, source) =
                                *known.entry(size.clone()).or_insert((extent, position));
                            if first != extent {
                                let source = self.describe_parameter(source);
                                return disagree(format!(
                                    "The entry point's arguments have invalid sizes: `{size}` is {first} in {source}, \
                                     but {extent} in {}.",
                                    this()
                                ));
                            }
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Any => Ok(()),
            Self::Constant(extent) => write!(f, "{extent}"),
            Self::Named(name) => f.write_str(name),
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let nested = |ty: &Self| {
            if matches!(ty, Self::Sum(_)) {
                format!("({ty})")
            } else {
                ty.to_string()
            }
        };
        match self {
            Self::Scalar(element) => write!(f, "{element}"),
            Self::Array(size, row) => write!(f, "[{size}]{}", nested(row)),
            Self::Opaque(name, _) => f.write_str(name),
            Self::Record(fields) if self.components().is_some() => {
                write!(
                    f,
                    "({})",
                    fields
                        .iter()
                        .map(|(_, ty)| ty.to_string())
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            }
            Self::Record(fields) => {
                let fields: Vec<_> = fields
                    .iter()
                    .map(|(name, ty)| format!("{name}: {ty}"))
                    .collect();
                write!(f, "{{{}}}", fields.join(", "))
            }
            Self::Sum(constructors) => {
                let constructor = |(name, payload): &(String, Vec<Self>)| {
                    payload.iter().fold(format!("#{name}"), |text, ty| {
                        format!("{text} {}", nested(ty))
                    })
                };
                f.write_str(
                    &constructors
                        .iter()
                        .map(constructor)
                        .collect::<Vec<_>>()
                        .join(" | "),
                )
            }
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for Parameter { name, ty, consumed } in &self.parameters {
            write!(f, "({name}: {}{ty}) -> ", if *consumed { "*" } else { "" })?;
        }
        write!(f, "{}", self.result)
    }
}
