//! Makes up arguments, as text that the reader takes.

use super::project::Project;
use arrc_values::{Array, Parameter, ScalarType, Size, ValueType};
use wasm_bindgen::prelude::*;

/// The size of an array that can be given by its type, and of one that must be written out.
const LONG: u32 = 32;
const SHORT: u32 = 3;

struct Sampler {
    /// The sizes that files have settled.
    known: Vec<(String, u32)>,
    usual: u32,
    seed: u64,
}

impl Sampler {
    fn named(&self, name: &str) -> u64 {
        self.known
            .iter()
            .find(|(own, _)| own == name)
            .map_or(self.usual, |(_, extent)| *extent)
            .into()
    }

    fn extent(&self, size: &Size) -> u64 {
        match size {
            Size::Any => self.usual.into(),
            Size::Constant(extent) => *extent,
            Size::Named(name) => self.named(name),
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.seed += 1;
        let random = Array::random(ScalarType::U16, Vec::new(), self.seed);
        random
            .as_scalar()
            .map_or(0, |value| value.bits() as usize % bound)
    }

    fn parameter(&mut self, Parameter { name, ty, .. }: &Parameter) -> String {
        match ty.primitive() {
            // A lone integer is usually a size, so it matches the arrays' own.
            Some((element, 0)) if element.is_integer() => self.named(name).to_string(),
            Some((element, 1..)) => {
                let sizes = ty.leaves().into_iter().flat_map(|leaf| leaf.sizes);
                sizes
                    .map(|size| format!("[{}]", self.extent(&size)))
                    .chain([element.to_string()])
                    .collect()
            }
            _ => self.literal(ty),
        }
    }

    fn literal(&mut self, ty: &ValueType) -> String {
        let list = |items: Vec<String>| items.join(", ");
        match ty {
            ValueType::Opaque(_, inner) => self.literal(inner),
            ValueType::Scalar(ScalarType::Bool) => (self.below(2) == 1).to_string(),
            ValueType::Scalar(element) if element.is_float() => format!("0.{:02}", self.below(100)),
            ValueType::Scalar(_) => self.below(self.usual as usize).to_string(),
            ValueType::Array(size, row) => format!(
                "[{}]",
                list((0..self.extent(size)).map(|_| self.literal(row)).collect())
            ),
            ValueType::Record(fields) if ty.components().is_some() => {
                format!(
                    "({})",
                    list(fields.iter().map(|(_, ty)| self.literal(ty)).collect())
                )
            }
            ValueType::Record(fields) => {
                format!(
                    "{{{}}}",
                    list(
                        fields
                            .iter()
                            .map(|(name, ty)| format!("{name} = {}", self.literal(ty)))
                            .collect()
                    )
                )
            }
            ValueType::Sum(constructors) => {
                let (name, payload) = &constructors[self.below(constructors.len())];
                let payload: String = payload
                    .iter()
                    .map(|ty| format!(" {}", self.literal(ty)))
                    .collect();
                format!("(#{name}{payload})")
            }
        }
    }
}

/// For the parameters at these positions, given the extents of some sizes. An error is a sentence.
#[wasm_bindgen]
pub fn sample(
    project: &Project,
    entry: &str,
    positions: Vec<usize>,
    sizes: Vec<String>,
    extents: Vec<u32>,
    seed: u32,
) -> Result<String, String> {
    let signature = project.signature(entry)?;
    let wanted: Vec<&Parameter> = positions
        .iter()
        .filter_map(|position| signature.parameters.get(*position))
        .collect();
    let is_long = |own: &&Parameter| {
        own.ty.primitive().is_none() && own.ty.leaves().iter().any(|leaf| !leaf.sizes.is_empty())
    };
    let mut sampler = Sampler {
        known: sizes.into_iter().zip(extents).collect(),
        usual: if wanted.iter().any(is_long) {
            SHORT
        } else {
            LONG
        },
        seed: u64::from(seed) << 32,
    };
    Ok(wanted
        .iter()
        .map(|parameter| sampler.parameter(parameter))
        .collect::<Vec<_>>()
        .join(" "))
}
