//! Writes results as a table.

use crate::binding::Parsed;
use arrc_values::{Array, Scalar};

/// A matrix as its rows, or vectors and scalars as columns.
pub fn write(arrays: &[Array], delimiter: &str) -> Parsed<Vec<u8>> {
    let height = |array: &Array| array.shape().first().copied().unwrap_or(1);
    let rows = arrays.first().map_or(0, height);
    if arrays
        .iter()
        .any(|array| array.shape().len() > 2 || height(array) != rows)
    {
        return Err(
            "a table holds only matrices and vectors with the same number of rows. Use `.npz`"
                .into(),
        );
    }
    let cell = |value: Scalar| value.unsuffixed().replace(&format!("{}.", value.ty()), "");
    let line = |row: usize| {
        let parts: Vec<Array> = arrays
            .iter()
            .map(|array| array.row(row).unwrap_or_else(|| array.clone()))
            .collect();
        parts
            .iter()
            .flat_map(Array::scalars)
            .map(cell)
            .collect::<Vec<_>>()
            .join(delimiter)
            + "\n"
    };
    Ok((0..rows).map(line).collect::<String>().into_bytes())
}
