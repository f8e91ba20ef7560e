//! Gathers arguments: some typed, and some that files have given.

use crate::leaf::Leaf;
use arrc_values::format::{ReadError, Reader};
use arrc_values::{Array, Parameter, Signature};
use std::ops::Range;
use wasm_bindgen::prelude::*;

/// Some parameters, and their leaves.
#[wasm_bindgen]
pub struct Given(Range<usize>, Vec<Array>);

#[wasm_bindgen]
impl Given {
    #[wasm_bindgen(constructor)]
    pub fn new(first: usize, count: usize, leaves: Vec<Leaf>) -> Given {
        Self(
            first..first + count,
            leaves.into_iter().map(|leaf| leaf.0).collect(),
        )
    }
}

/// The leaves that a text gives to each of the parameters at these positions.
fn typed(whole: &Signature, positions: &[usize], text: &str) -> Result<Vec<Given>, ReadError> {
    let parameters = positions
        .iter()
        .map(|position| whole.parameters[*position].clone());
    let signature = Signature::new(parameters.collect(), whole.result.clone());
    let mut reader = Reader::for_arguments(&signature);
    reader.feed_with_random(text.as_bytes())?;
    let mut leaves = reader.finish()?.into_iter();
    let share = |(position, parameter): (&usize, &Parameter)| {
        let own = leaves.by_ref().take(parameter.ty.leaves().len());
        Given(*position..position + 1, own.collect())
    };
    Ok(positions
        .iter()
        .zip(&signature.parameters)
        .map(share)
        .collect())
}

/// The text gives, in order, the arguments that no file does. Or it gives them all, and the files take their places.
pub fn gather(
    signature: &Signature,
    text: &str,
    mut given: Vec<Given>,
) -> Result<Vec<Array>, ReadError> {
    let all: Vec<usize> = (0..signature.parameters.len()).collect();
    let is_typed = |position: &usize| !given.iter().any(|own| own.0.contains(position));
    let others: Vec<usize> = all.iter().copied().filter(is_typed).collect();
    let values = match typed(signature, &others, text) {
        Err(error) if others != all => typed(signature, &all, text).map_err(|_| error),
        outcome => outcome,
    };
    given.extend(
        values?
            .into_iter()
            .filter(|own| others.contains(&own.0.start)),
    );
    let leaves = |position: usize| {
        let own = given.iter_mut().find(|own| own.0.start == position);
        own.map_or_else(Vec::new, |own| std::mem::take(&mut own.1))
    };
    Ok(all.into_iter().flat_map(leaves).collect())
}
