//! NumPy's `.npy`, in either order and endianness, and `.npz`.

use super::archive::Archive;
use super::binding::Parsed;
use super::convert::{convert, store, zeros};
use super::input::{Seekable, peek};
use arrc_values::{Array, Mapped, Scalar, ScalarType};
use npyz::{DType, Endianness, NpyHeader, Order};
use std::io::{Cursor, Read, Write};

/// NumPy itself refuses a longer header.
const MOST_HEADER_BYTES: u64 = 10_012;
const BYTES_AT_A_TIME: usize = 1 << 16;

/// NumPy's name for a type, without the byte order.
fn code(element: ScalarType) -> String {
    format!("{}{}", &element.name()[..1], element.bytes())
}

/// How a file lays out an array's elements.
pub struct Stored {
    element: ScalarType,
    shape: Vec<usize>,
    order: Order,
    is_big_endian: bool,
}

impl Stored {
    /// Row-major and little-endian.
    pub fn packed(element: ScalarType, shape: Vec<usize>) -> Self {
        Self {
            element,
            shape,
            order: Order::C,
            is_big_endian: false,
        }
    }
}

/// Reads an array as one of `wanted` elements, or else of its own.
pub fn read(input: impl Read, wanted: Option<ScalarType>, lossy: bool) -> Parsed<Array> {
    let (stored, elements) = read_header(input)?;
    read_elements(elements, stored, wanted, lossy)
}

/// The array in its file, if it has `wanted` elements and needs no conversion.
pub fn in_place(file: &Mapped, wanted: ScalarType) -> Option<Array> {
    let bytes = file.as_ref();
    let (stored, _) = read_header(bytes).ok()?;
    let is_plain = stored.element == wanted && stored.order == Order::C && !stored.is_big_endian;
    // The header ends with a line feed, and its length, in the first 12 bytes, may hold one.
    let header = 13 + bytes.get(12..)?.iter().position(|&byte| byte == b'\n')?;
    Array::in_file(wanted, stored.shape, file.after(header)).filter(|_| is_plain)
}

/// Gives the layout, and the stream of elements.
fn read_header(input: impl Read) -> Parsed<(Stored, impl Read)> {
    let damaged = |error: std::io::Error| format!("it is not a whole .npy file ({error})");
    let (start, mut input) = peek(input, MOST_HEADER_BYTES).map_err(damaged)?;
    // The header is a Python literal, whose parser recurses and multiplies without limit.
    let header = start.iter().skip(10).take_while(|&&byte| byte != b'\n');
    let (brackets, digits) = (
        header.clone().filter(|byte| b"([{".contains(byte)),
        header.filter(|byte| byte.is_ascii_digit()),
    );
    if start.starts_with(b"\x93NUMPY") && (brackets.count() > 2 || digits.count() > 20) {
        return Err("its header describes records, or an array too large to hold".into());
    }
    let header = NpyHeader::from_reader(input.by_ref().take(MOST_HEADER_BYTES)).map_err(damaged)?;
    let DType::Plain(ty) = header.dtype() else {
        return Err("it holds records".into());
    };
    let element = ScalarType::ALL
        .into_iter()
        .find(|&element| code(element) == ty.to_string()[1..]);
    let element =
        element.ok_or_else(|| format!("Futhark has nothing like its element type, {ty}"))?;
    let shape: Vec<usize> = header
        .shape()
        .iter()
        .map(|&extent| extent as usize)
        .collect();
    let stored = Stored {
        element,
        shape,
        order: header.order(),
        is_big_endian: ty.endianness() == Endianness::Big,
    };
    Ok((stored, input))
}

/// Converts and reorders the elements as they stream past.
pub fn read_elements(
    mut input: impl Read,
    stored: Stored,
    wanted: Option<ScalarType>,
    lossy: bool,
) -> Parsed<Array> {
    let Stored {
        element,
        shape,
        order,
        is_big_endian,
    } = stored;
    let wanted = wanted.unwrap_or(element);
    let mut bytes = zeros(wanted, &shape)?;
    let (size, mut found) = (bytes.len() / wanted.bytes() * element.bytes(), 0);
    let (mut positions, mut chunk) = (Positions::new(&shape, order), Vec::new());
    loop {
        chunk.clear();
        let length = input
            .by_ref()
            .take(BYTES_AT_A_TIME as u64)
            .read_to_end(&mut chunk)
            .map_err(|error| format!("its elements are damaged ({error})"))?;
        found += length;
        if length == 0 {
            break;
        } else if found > size {
            continue;
        }
        if is_big_endian {
            chunk.chunks_mut(element.bytes()).for_each(<[u8]>::reverse);
        }
        if element == wanted && order == Order::C {
            bytes[found - length..found].copy_from_slice(&chunk);
            continue;
        }
        for stored in chunk.chunks_exact(element.bytes()) {
            let bits = stored
                .iter()
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            let value = if element == ScalarType::Bool {
                (bits != 0).into()
            } else {
                Scalar::from_bits(element, bits)
            };
            store(
                &mut bytes,
                positions.advance(),
                if element == wanted {
                    value
                } else {
                    convert(value, wanted, lossy)?
                },
            );
        }
    }
    let array = Array::new(wanted, shape.clone(), bytes).filter(|_| found == size);
    array.ok_or_else(|| {
        format!("its header announces {shape:?} of {element}, but {found} bytes follow")
    })
}

/// The row-major positions of an array's elements, in the order in which a file has them.
struct Positions {
    next: usize,
    /// The index, extent and stride of each dimension, the fastest first.
    wheels: Vec<[usize; 3]>,
}

impl Positions {
    fn new(shape: &[usize], order: Order) -> Self {
        let stride = |dimension: usize| {
            shape[dimension + 1..]
                .iter()
                .fold(1, |all: usize, own| all.saturating_mul(*own))
        };
        let mut wheels: Vec<_> = (0..shape.len())
            .map(|dimension| [0, shape[dimension], stride(dimension)])
            .collect();
        if order == Order::C {
            wheels.reverse();
        }
        Self { next: 0, wheels }
    }

    fn advance(&mut self) -> usize {
        let position = self.next;
        for [index, extent, stride] in &mut self.wheels {
            (*index, self.next) = (*index + 1, self.next + *stride);
            if index < extent {
                break;
            }
            (*index, self.next) = (0, self.next - *extent * *stride);
        }
        position
    }
}

/// An `.npz` file.
pub struct Zipped {
    archive: zip::ZipArchive<Box<dyn Seekable>>,
    names: Vec<String>,
}

fn damaged_zip(error: zip::result::ZipError) -> String {
    format!("it is not a whole .npz file ({error})")
}

impl Zipped {
    pub fn open(input: Box<dyn Seekable>) -> Parsed<Self> {
        let archive = zip::ZipArchive::new(input).map_err(damaged_zip)?;
        let names = archive
            .file_names()
            .map(|name| name.map(|name| name.strip_suffix(".npy").unwrap_or(&name).to_owned()));
        let names = names.collect::<Result<_, _>>().map_err(damaged_zip)?;
        Ok(Self { archive, names })
    }
}

impl Archive for Zipped {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn order(&self) -> Option<Vec<usize>> {
        Some((0..self.names.len()).collect())
    }

    fn read(&mut self, position: usize, wanted: Option<ScalarType>, lossy: bool) -> Parsed<Array> {
        let member = self.archive.by_index(position).map_err(damaged_zip)?;
        read(member, wanted, lossy)
    }
}

pub fn write(array: &Array) -> Parsed<Vec<u8>> {
    use npyz::WriterBuilder;
    let order = if array.element().bytes() == 1 {
        '|'
    } else {
        '<'
    };
    let ty = format!("{order}{}", code(array.element()))
        .parse()
        .map_err(|error| format!("{error}"))?;
    let (shape, mut bytes): (Vec<u64>, _) = (
        array.shape().iter().map(|&extent| extent as u64).collect(),
        Vec::new(),
    );
    let options = npyz::WriteOptions::new_header_only()
        .dtype(DType::Plain(ty))
        .shape(&shape);
    options
        .writer(&mut bytes)
        .write_header_only()
        .map_err(|error| error.to_string())?;
    bytes.extend_from_slice(array.bytes());
    Ok(bytes)
}

pub fn write_archive(arrays: &[(&str, &Array)]) -> Parsed<Vec<u8>> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, array) in arrays {
        let options = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored);
        let options = options.large_file(array.bytes().len() >= 1 << 31);
        archive
            .start_file(format!("{name}.npy"), options)
            .map_err(|error| error.to_string())?;
        archive
            .write_all(&write(array)?)
            .map_err(|error| error.to_string())?;
    }
    archive
        .finish()
        .map(Cursor::into_inner)
        .map_err(|error| error.to_string())
}
