//! Gathers an entry point's arguments, or a test's expected results, from streams and ready-made arrays.

use super::{encoding::decoded, flatten::flatten, parse::Cursor, window::Window};
use crate::array::Array;
use crate::signature::{Signature, ValueType};
use crate::tree::Tree;
use std::io::Read;

/// Input that is malformed, or does not have the type wanted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(pub String);

/// Reads an entry point's arguments from one stream, as flat leaves.
pub fn read_arguments(signature: &Signature, input: &[u8]) -> Result<Vec<Array>, ReadError> {
    let mut reader = Reader::for_arguments(signature);
    reader.feed(input)?;
    reader.finish()
}

/// The flat leaves of arguments that have the parameters' types.
#[doc(hidden)]
pub fn flatten_arguments(
    signature: &Signature,
    arguments: Vec<Tree>,
) -> Result<Vec<Array>, ReadError> {
    Reader {
        read: arguments,
        ..Reader::for_arguments(signature)
    }
    .finish()
}

/// Reads what a test expects an entry point to give, as flat leaves.
pub fn read_results(signature: &Signature, input: &[u8]) -> Result<Vec<Array>, ReadError> {
    let wanted = signature.results().into_iter().enumerate();
    let wanted = wanted
        .map(|(position, ty)| (format!("result {}", position + 1), ty))
        .collect();
    let mut reader = Reader {
        wanted,
        read: Vec::new(),
    };
    reader.feed(input)?;
    reader.finish()
}

/// Gathers an entry point's arguments from any number of streams and ready-made arrays.
pub struct Reader<'a> {
    wanted: Vec<(String, &'a ValueType)>,
    read: Vec<Tree>,
}

impl<'a> Reader<'a> {
    pub fn for_arguments(signature: &'a Signature) -> Self {
        let wanted = signature.parameters.iter().enumerate();
        let wanted = wanted
            .map(|(position, parameter)| (signature.describe_parameter(position), &parameter.ty));
        Self {
            wanted: wanted.collect(),
            read: Vec::new(),
        }
    }

    /// How many values have been read.
    pub fn count(&self) -> usize {
        self.read.len()
    }

    /// How messages name the next value, and its type.
    pub fn next_wanted(&self) -> Option<(&str, &'a ValueType)> {
        self.wanted
            .get(self.read.len())
            .map(|(name, ty)| (name.as_str(), *ty))
    }

    /// Reads all the values in `input`, which must end between two of them.
    pub fn feed(&mut self, input: &[u8]) -> Result<(), ReadError> {
        self.read_all(input, false)
    }

    /// As [`Self::feed`], from a stream, of which little is in memory at a time.
    pub fn feed_from(&mut self, input: impl Read) -> Result<(), ReadError> {
        self.read_all(input, false)
    }

    /// As [`Self::feed`], but a type such as `[10][20]f32` stands for a [random](Array::random) value.
    pub fn feed_with_random(&mut self, input: &[u8]) -> Result<(), ReadError> {
        self.read_all(input, true)
    }

    fn read_all(&mut self, input: impl Read, random: bool) -> Result<(), ReadError> {
        let mut input = decoded(input);
        let mut cursor = Cursor {
            input: Window::new(&mut input),
            seed: None,
        };
        let outcome = self.read_values(&mut cursor, random);
        cursor.input.error.map_or(outcome, |error| {
            Err(ReadError(format!("Cannot read the input: {error}.")))
        })
    }

    fn read_values(&mut self, cursor: &mut Cursor, random: bool) -> Result<(), ReadError> {
        while cursor.peek().is_some() {
            let Some((name, ty)) = self.next_wanted() else {
                return Err(self.too_many(&format!(" at {}", cursor.input.place())));
            };
            cursor.seed = random.then_some((self.read.len() as u64) << 16);
            let tree = cursor.outermost(ty).map_err(|problem| {
                ReadError(format!(
                    "Cannot read {name}, of type {ty}, at {}: {problem}.",
                    cursor.input.place()
                ))
            })?;
            self.read.push(tree);
        }
        Ok(())
    }

    /// Takes `array` as the next value.
    pub fn push(&mut self, array: Array) -> Result<(), ReadError> {
        let (name, ty) = self.next_wanted().ok_or_else(|| self.too_many(""))?;
        if ty.primitive() != Some((array.element(), array.shape().len())) {
            return Err(ReadError(format!(
                "The type of {name} is {ty}, but it was given {}.",
                array.type_name()
            )));
        }
        self.push_leaves(vec![array])
    }

    /// Takes these flat leaves as the next value.
    pub fn push_leaves(&mut self, arrays: Vec<Array>) -> Result<(), ReadError> {
        let (name, ty) = self.next_wanted().ok_or_else(|| self.too_many(""))?;
        let given = arrays.iter().map(|own| (own.element(), own.shape().len()));
        if !given.eq(ty.leaves().iter().map(|own| (own.element, own.sizes.len()))) {
            let given: Vec<String> = arrays.iter().map(Array::type_name).collect();
            return Err(ReadError(format!(
                "The type of {name} is {ty}, but it was given {}.",
                given.join(", ")
            )));
        }
        self.read.push(Tree::Leaves(arrays));
        Ok(())
    }

    fn too_many(&self, place: &str) -> ReadError {
        let count = self.wanted.len();
        ReadError(format!(
            "Expected {count} value{}, but the input goes on{place}.",
            if count == 1 { "" } else { "s" }
        ))
    }

    /// The leaves of all the values.
    pub fn finish(mut self) -> Result<Vec<Array>, ReadError> {
        while let Some((name, ty)) = self.next_wanted() {
            if !ty
                .components()
                .is_some_and(|components| components.is_empty())
            {
                return Err(ReadError(format!(
                    "The input ends before {name}, of type {ty}."
                )));
            }
            self.read.push(Tree::Fields(Vec::new()));
        }
        flatten(&self.wanted, self.read).map_err(ReadError)
    }
}
