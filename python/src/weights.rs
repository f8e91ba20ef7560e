//! Files of named arrays.

use crate::errors::{Error, sentence};
use crate::leaves::element_of;
use arrc::cli::hosted;
use arrc_values::Array;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::{prelude::*, types::PyByteArray};
use std::path::PathBuf;

fn refusal(error: arrc::Error) -> PyErr {
    Error::new_err(sentence(&error))
}

/// Each array's name, element type, shape and bytes.
#[pyfunction]
pub fn read_weights(
    py: Python<'_>,
    path: PathBuf,
) -> PyResult<Vec<(String, &'static str, Vec<usize>, Bound<'_, PyByteArray>)>> {
    let arrays = py.detach(|| hosted::read_named(&path)).map_err(refusal)?;
    let row = |(name, array): (String, Array)| {
        let bytes = PyByteArray::new(py, array.bytes());
        (name, array.element().name(), array.shape().to_vec(), bytes)
    };
    Ok(arrays.into_iter().map(row).collect())
}

/// Takes each array's name, its shape, and its elements as a contiguous vector.
#[pyfunction]
pub fn write_weights(
    py: Python,
    path: PathBuf,
    arrays: Vec<(String, Vec<usize>, Bound<PyAny>)>,
) -> PyResult<()> {
    let array = |(name, shape, elements): (String, Vec<usize>, Bound<PyAny>)| {
        let buffer = PyUntypedBuffer::get(&elements)?;
        let bytes = match buffer.len_bytes() {
            length if length > 0 && buffer.is_c_contiguous() => {
                // SAFETY: a contiguous buffer has this many bytes at its start while it is held.
                unsafe { std::slice::from_raw_parts(buffer.buf_ptr().cast::<u8>(), length) }
            }
            _ => &[],
        };
        match Array::new(element_of(&buffer)?, shape, bytes.to_vec()) {
            Some(array) => Ok((name, array)),
            None => Err(Error::new_err(format!("`{name}` does not fill its shape."))),
        }
    };
    let arrays = arrays
        .into_iter()
        .map(array)
        .collect::<PyResult<Vec<_>>>()?;
    let arrays: Vec<(&str, &Array)> = arrays.iter().map(|(name, own)| (&**name, own)).collect();
    py.detach(|| hosted::write_named(&path, &arrays))
        .map_err(refusal)
}
