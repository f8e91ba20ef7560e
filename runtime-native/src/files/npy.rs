//! NumPy's `.npy`, in either order and endianness, and `.npz`.

use super::{Parsed, Wanted, by_name};
use arrc_values::{Array, ScalarType};
use npyz::{DType, Endianness, NpyHeader, Order};
use std::io::{Cursor, Read, Write};

/// NumPy's name for a type, without the byte order.
fn code(element: ScalarType) -> String {
    format!("{}{}", &element.name()[..1], element.bytes())
}

pub fn read(mut bytes: &[u8]) -> Parsed<Array> {
    // The header is a Python literal, whose parser recurses and multiplies without limit.
    let header = bytes.iter().skip(10).take_while(|&&byte| byte != b'\n');
    let (brackets, digits) =
        (header.clone().filter(|byte| b"([{".contains(byte)), header.filter(|byte| byte.is_ascii_digit()));
    if bytes.starts_with(b"\x93NUMPY") && (brackets.count() > 2 || digits.count() > 20) {
        return Err("its header describes records, or an array too large to hold".into());
    }
    let header =
        NpyHeader::from_reader(&mut bytes).map_err(|error| format!("it is not a whole .npy file ({error})"))?;
    let DType::Plain(ty) = header.dtype() else { return Err("it holds records".into()) };
    let element = ScalarType::ALL.into_iter().find(|&element| code(element) == ty.to_string()[1..]);
    let element = element.ok_or_else(|| format!("Futhark has nothing like its element type, {ty}"))?;
    let shape: Vec<usize> = header.shape().iter().map(|&extent| extent as usize).collect();
    let mut stored = bytes.to_vec();
    if ty.endianness() == Endianness::Big {
        stored.chunks_mut(element.bytes()).for_each(<[u8]>::reverse);
    }
    let stored = Array::new(element, shape.clone(), stored);
    let stored = stored
        .ok_or_else(|| format!("its header announces {shape:?} of {element}, but {} bytes follow", bytes.len()))?;
    if header.order() == Order::C {
        return Ok(stored);
    }
    Ok(Array::from_fn(element, shape.clone(), |position| {
        let step =
            |(rest, reversed): (usize, usize), &extent: &usize| (rest / extent, reversed * extent + rest % extent);
        stored.get(shape.iter().rev().fold((position, 0), step).1).map_or(0, |value| value.bits())
    }))
}

/// The arrays by the parameters' names if they have those, and otherwise in the archive's order.
pub fn read_archive(bytes: &[u8], wanted: &[Wanted]) -> Parsed<Vec<Array>> {
    let damaged = |error: zip::result::ZipError| format!("it is not a whole .npz file ({error})");
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let (mut names, mut arrays) = (Vec::new(), Vec::new());
    for position in 0..archive.len() {
        let (mut member, mut bytes) = (archive.by_index(position).map_err(damaged)?, Vec::new());
        member.read_to_end(&mut bytes).map_err(|error| damaged(error.into()))?;
        let name = String::from_utf8_lossy(member.name_raw()).trim_end_matches(".npy").to_owned();
        arrays.push(read(&bytes).map_err(|reason| format!("in `{name}`, {reason}"))?);
        names.push(name);
    }
    Ok(by_name(&names, wanted)
        .map(|order| order.iter().map(|&position| arrays[position].clone()).collect())
        .unwrap_or(arrays))
}

pub fn write(array: &Array) -> Parsed<Vec<u8>> {
    use npyz::WriterBuilder;
    let order = if array.element().bytes() == 1 { '|' } else { '<' };
    let ty = format!("{order}{}", code(array.element())).parse().map_err(|error| format!("{error}"))?;
    let (shape, mut bytes): (Vec<u64>, _) = (array.shape().iter().map(|&extent| extent as u64).collect(), Vec::new());
    let options = npyz::WriteOptions::new_header_only().dtype(DType::Plain(ty)).shape(&shape);
    options.writer(&mut bytes).write_header_only().map_err(|error| error.to_string())?;
    bytes.extend_from_slice(array.bytes());
    Ok(bytes)
}

/// Names the arrays as `numpy.savez` does.
pub fn write_archive(arrays: &[Array]) -> Parsed<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (position, array) in arrays.iter().enumerate() {
        let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        let options = options.large_file(array.bytes().len() >= 1 << 31);
        archive.start_file(format!("arr_{position}.npy"), options).map_err(|error| error.to_string())?;
        archive.write_all(&write(array)?).map_err(|error| error.to_string())?;
    }
    archive.finish().map(Cursor::into_inner).map_err(|error| error.to_string())
}
