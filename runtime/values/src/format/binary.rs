//! The binary format: `b`, a version, a rank, a type in four characters, the extents, the elements.

use crate::{Array, ScalarType};

const VERSION: u8 = 2;

/// Appends one value in the binary format.
pub fn write_binary(array: &Array, output: &mut Vec<u8>) {
    output.extend([b'b', VERSION, array.shape().len() as u8]);
    output.extend(format!("{:>4}", array.element().name()).bytes());
    output.extend(array.shape().iter().flat_map(|&extent| (extent as u64).to_le_bytes()));
    output.extend_from_slice(array.bytes());
}

/// Whether a binary value starts here, and not a word such as `banana`.
pub(super) fn starts(input: &[u8]) -> bool {
    matches!(input, [b'b'] | [b'b', 0..=8, ..])
}

/// Reads one value and gives its length in bytes. Nothing is allocated on a header's word alone.
pub(super) fn read(input: &[u8]) -> Result<(Array, usize), String> {
    let cut = || "the binary value ends within its header".to_owned();
    let (&[_, version, rank, ref name @ ..], rest) = input.split_first_chunk::<7>().ok_or_else(cut)?;
    if version != VERSION {
        return Err(format!("the binary value has version {version}, and only version {VERSION} can be read"));
    }
    let name = String::from_utf8_lossy(name);
    let element = ScalarType::from_name(name.trim_start())
        .ok_or_else(|| format!("the binary value has the unknown element type {name:?}"))?;
    let (extents, rest) = rest.split_at_checked(8 * usize::from(rank)).ok_or_else(cut)?;
    let extents: Vec<u64> = extents.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    let shape: Option<Vec<usize>> =
        extents.iter().map(|&extent| i64::try_from(extent).ok().and_then(|extent| extent.try_into().ok())).collect();
    let array = shape.and_then(|shape| {
        let bytes = rest.get(..Array::size_in_bytes(element, &shape)?)?;
        Array::new(element, shape, bytes.to_vec())
    });
    let array = array.ok_or_else(|| {
        let shape: String = extents.iter().map(|extent| format!("[{extent}]")).collect();
        format!("the binary header announces {shape}{element}, but only {} bytes follow", rest.len())
    })?;
    let length = input.len() - rest.len() + array.bytes().len();
    Ok((array, length))
}
