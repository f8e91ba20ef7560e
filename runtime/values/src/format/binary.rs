//! The binary format: `b`, a version, a rank, a type in four characters, the extents, the elements.

use super::window::Window;
use crate::array::Array;
use crate::scalar::ScalarType;

const VERSION: u8 = 2;

/// Appends one value in the binary format.
pub fn write_binary(array: &Array, output: &mut Vec<u8>) {
    output.extend([b'b', VERSION, array.shape().len() as u8]);
    output.extend(format!("{:>4}", array.element().name()).bytes());
    output.extend(
        array
            .shape()
            .iter()
            .flat_map(|&extent| (extent as u64).to_le_bytes()),
    );
    output.extend_from_slice(array.bytes());
}

/// Whether a binary value starts here, and not a word such as `banana`.
pub(super) fn starts(input: &[u8]) -> bool {
    matches!(input, [b'b'] | [b'b', 0..=8, ..])
}

/// Reads one value. Nothing is allocated on a header's word alone.
pub(super) fn read(input: &mut Window) -> Result<Array, String> {
    let cut = || "the binary value ends within its header".to_owned();
    let &[_, version, rank, ref name @ ..] = input.ahead(7).first_chunk::<7>().ok_or_else(cut)?;
    if version != VERSION {
        return Err(format!(
            "the binary value has version {version}, and only version {VERSION} can be read"
        ));
    }
    let element = ScalarType::ALL
        .into_iter()
        .find(|ty| ty.name().as_bytes() == name.trim_ascii_start());
    let element = element.ok_or_else(|| {
        format!(
            "the binary value has the unknown element type \"{}\"",
            name.escape_ascii()
        )
    })?;
    let length = 7 + 8 * usize::from(rank);
    let extents = input.ahead(length).get(7..length).ok_or_else(cut)?;
    let extents: Vec<u64> = extents
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u64::from_le_bytes)
        .collect();
    input.skip(length);
    let shape: Option<Vec<usize>> = extents
        .iter()
        .map(|&extent| {
            i64::try_from(extent)
                .ok()
                .and_then(|extent| extent.try_into().ok())
        })
        .collect();
    let size = shape
        .as_ref()
        .and_then(|shape| Array::size_in_bytes(element, shape));
    let bytes = input.take(size.unwrap_or(usize::MAX));
    let found = bytes.len();
    shape
        .and_then(|shape| Array::new(element, shape, bytes))
        .ok_or_else(|| {
            let shape: String = extents.iter().map(|extent| format!("[{extent}]")).collect();
            format!("the binary header announces {shape}{element}, but only {found} bytes follow")
        })
}
