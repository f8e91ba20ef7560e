//! A script's values. What is written out has no type until it meets a parameter.

use crate::Error;
use arrc_values::format::{read_arguments, show_value};
use arrc_values::{Array, Parameter, ScalarType, Signature, ValueType};
use std::rc::Rc;

#[derive(Clone)]
pub enum Value {
    Literal(String),
    Array(Rc<[Value]>),
    Record(Vec<(String, Value)>),
    /// With its flat leaves.
    Typed(ValueType, Rc<[Array]>),
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        let ty = ValueType::array(array.element(), array.shape().len());
        Self::Typed(ty, [array].into())
    }
}

fn read(ty: &ValueType, bytes: &[u8]) -> Result<Vec<Array>, Error> {
    let parameter = Parameter {
        name: "_".into(),
        ty: ty.clone(),
        consumed: false,
    };
    Ok(read_arguments(
        &Signature::new(vec![parameter], ValueType::tuple([])),
        bytes,
    )?)
}

/// Takes a value in the binary format from the front of the bytes.
pub fn binary(bytes: &mut &[u8]) -> Result<Value, Error> {
    let mut split = || {
        let rank = usize::from(*bytes.get(2)?);
        let element = ScalarType::from_name(str::from_utf8(bytes.get(3..7)?).ok()?.trim())?;
        let extents = bytes.get(7..7 + 8 * rank)?.as_chunks().0.iter();
        let shape: Vec<usize> = extents
            .map(|extent| u64::from_le_bytes(*extent) as usize)
            .collect();
        let length = Array::size_in_bytes(element, &shape)?.checked_add(7 + 8 * rank)?;
        Some((ValueType::array(element, rank), bytes.split_off(..length)?))
    };
    let (ty, own) =
        split().ok_or_else(|| Error::usage("A binary value is damaged or cut short."))?;
    read(&ty, own).map(|leaves| Value::Typed(ty, leaves.into()))
}

/// The flat leaves of a call's arguments. One tuple may stand for all of them.
pub fn arguments(signature: &Signature, mut values: Vec<Value>) -> Result<Vec<Array>, Error> {
    let count = signature.parameters.len();
    if let [only] = &values[..] {
        values = only.clone().spread(count)?;
    }
    if values.len() != count {
        return Err(miscount(count, values.len()));
    }
    let each = values.iter().zip(&signature.parameters).enumerate();
    let each = each.map(|(position, (value, parameter))| {
        let leaves = value.leaves(&parameter.ty);
        leaves.map_err(|error| error.within(format!("For argument {}", position + 1)))
    });
    flat(each)
}

fn flat(parts: impl Iterator<Item = Result<Vec<Array>, Error>>) -> Result<Vec<Array>, Error> {
    Ok(parts
        .collect::<Result<Vec<_>, _>>()?
        .into_iter()
        .flatten()
        .collect())
}

fn miscount(wanted: usize, given: usize) -> Error {
    Error::usage(format!("Expected {wanted} values, but got {given}."))
}

impl Value {
    /// One value is itself.
    pub fn tuple(mut components: Vec<Self>) -> Self {
        match components.len() {
            1 => components.remove(0),
            _ => Self::Record(
                (0..)
                    .map(|number: usize| number.to_string())
                    .zip(components)
                    .collect(),
            ),
        }
    }

    fn fields(&self) -> Option<Vec<(String, Self)>> {
        match self {
            Self::Record(fields) => Some(fields.clone()),
            Self::Typed(ValueType::Record(fields), leaves) => {
                let mut rest = &leaves[..];
                let field = |(name, ty): &(String, ValueType)| {
                    let own = rest.split_off(..ty.leaves().len())?;
                    Some((name.clone(), Self::Typed(ty.clone(), own.into())))
                };
                fields.iter().map(field).collect()
            }
            _ => None,
        }
    }

    pub fn field(&self, name: &str) -> Result<Self, Error> {
        let found = self
            .fields()
            .into_iter()
            .flatten()
            .find(|own| own.0 == name);
        found
            .map(|own| own.1)
            .ok_or_else(|| Error::usage(format!("The value has no field `{name}`.")))
    }

    /// The inverse of [`Self::tuple`].
    pub fn spread(self, count: usize) -> Result<Vec<Self>, Error> {
        if count == 1 {
            return Ok(vec![self]);
        }
        let is_tuple = |fields: &Vec<(String, _)>| {
            fields
                .iter()
                .zip(0..)
                .all(|(own, number)| own.0.parse() == Ok(number))
        };
        match self.fields().filter(is_tuple) {
            Some(fields) if fields.len() == count => {
                Ok(fields.into_iter().map(|own| own.1).collect())
            }
            other => Err(miscount(count, other.map_or(1, |fields| fields.len()))),
        }
    }

    pub fn row(self, index: &Self) -> Result<Self, Error> {
        let index = index.text();
        let digits = index.split(['i', 'u']).next().unwrap_or_default();
        let row = digits.parse::<usize>().ok().and_then(|at| match &self {
            Self::Array(rows) => rows.get(at).cloned(),
            Self::Typed(ValueType::Array(_, row), leaves) => {
                let own = |leaf: &Array| {
                    let (_, shape) = leaf.shape().split_first().filter(|own| at < *own.0)?;
                    let length = Array::size_in_bytes(leaf.element(), shape)?;
                    Array::new(
                        leaf.element(),
                        shape.into(),
                        leaf.bytes()[at * length..][..length].into(),
                    )
                };
                Some(Self::Typed(
                    (**row).clone(),
                    leaves.iter().map(own).collect::<Option<_>>()?,
                ))
            }
            _ => None,
        });
        row.ok_or_else(|| Error::usage(format!("The value has no element at {index}.")))
    }

    pub fn file_name(&self) -> Result<String, Error> {
        let bytes = self.leaves(&ValueType::array(ScalarType::U8, 1))?;
        Ok(bytes
            .iter()
            .map(|own| String::from_utf8_lossy(own.bytes()))
            .collect())
    }

    /// In the text format of data.
    fn text(&self) -> String {
        let joined = |parts: Vec<String>| parts.join(", ");
        match self {
            Self::Literal(text) => text.clone(),
            Self::Typed(ty, leaves) => show_value(ty, leaves, None),
            Self::Array(rows) => format!("[{}]", joined(rows.iter().map(Self::text).collect())),
            Self::Record(fields) if fields.first().is_none_or(|own| own.0 == "0") => {
                format!(
                    "({})",
                    joined(fields.iter().map(|own| own.1.text()).collect())
                )
            }
            Self::Record(fields) => {
                let field = |(name, value): &(String, Self)| format!("{name} = {}", value.text());
                format!("{{{}}}", joined(fields.iter().map(field).collect()))
            }
        }
    }

    fn leaves(&self, wanted: &ValueType) -> Result<Vec<Array>, Error> {
        match (self, wanted.representation()) {
            (Self::Typed(ty, leaves), _) if ty.without_sizes() == wanted.without_sizes() => {
                Ok(leaves.to_vec())
            }
            (Self::Record(own), ValueType::Record(fields))
                if own.len() == fields.len() && !own.is_empty() =>
            {
                flat(fields.iter().map(|(name, ty)| self.field(name)?.leaves(ty)))
            }
            _ => read(wanted, self.text().as_bytes()),
        }
    }
}
