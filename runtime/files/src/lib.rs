//! Data files, by their names' extensions: NumPy's, safetensors, CSV and PNG beside Futhark's own formats. This crate is internal
//! to arrc. It works on bytes and streams, so the command line and the playground read the same files in the same way.

mod archive;
mod binding;
mod convert;
mod input;
mod npy;
mod png;
mod table;
mod tensors;

use archive::Archive;
use arrc_values::format::{ReadError, Reader, Style, decoded, write_results};
use arrc_values::{Array, ScalarType, Signature};
use binding::{Parsed, Request, Wanted};
use std::io::Read;
use std::path::Path;

pub use input::{Input, Seekable, unpacked};

/// What a file is read for.
#[derive(Clone, Copy)]
pub struct Reading {
    /// To how many parameters it may give values.
    pub most_arguments: usize,
    /// Whether no argument follows it.
    pub is_last: bool,
    /// Whether numbers may be rounded to fit their types.
    pub lossy: bool,
}

fn extension(name: &str) -> String {
    Path::new(name.to_lowercase().trim_end_matches(".gz"))
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The formats that hold named arrays.
#[derive(Clone, Copy)]
enum Named {
    Npz,
    Safetensors,
}

impl Named {
    fn of(name: &str) -> Parsed<Self> {
        match extension(name).as_str() {
            "npz" => Ok(Self::Npz),
            "safetensors" => Ok(Self::Safetensors),
            _ => Err("only `.safetensors` and `.npz` hold named arrays".into()),
        }
    }

    fn open(self, input: Input) -> Parsed<Box<dyn Archive>> {
        let input = input.seekable().map_err(|reason| reason.to_string())?;
        Ok(match self {
            Self::Npz => Box::new(npy::Zipped::open(input)?),
            Self::Safetensors => Box::new(tensors::Tensors::open(input)?),
        })
    }
}

/// Every array of a `.safetensors` or `.npz` file, with its name. An error is a clause that says why not.
pub fn read_named(name: &str, input: Input) -> Result<Vec<(String, Array)>, String> {
    let mut archive = Named::of(name)?.open(input)?;
    let names = archive.names().to_vec().into_iter().enumerate();
    let read = |(position, name)| {
        archive::read_member(&mut *archive, position, None, false).map(|array| (name, array))
    };
    names.map(read).collect()
}

/// The contents of a `.safetensors` or `.npz` file of this name. The arrays' names are distinct.
pub fn write_named(name: &str, arrays: &[(&str, &Array)]) -> Result<Vec<u8>, String> {
    let bytes = match Named::of(name)? {
        Named::Npz => npy::write_archive(arrays),
        Named::Safetensors => tensors::write(arrays),
    };
    packed(name, bytes?)
}

/// Gives `reader` the next arguments from the file of this name.
pub fn read_into(
    reader: &mut Reader,
    signature: &Signature,
    name: &str,
    input: Input,
    reading: Reading,
) -> Result<(), ReadError> {
    let Reading {
        most_arguments,
        is_last,
        lossy,
    } = reading;
    let parameters = signature
        .parameters
        .get(reader.count()..)
        .unwrap_or_default();
    let parameters = &parameters[..parameters.len().min(most_arguments)];
    let wanted = parameters.iter().map_while(|parameter| {
        parameter.ty.primitive().map(|(element, rank)| Wanted {
            name: &parameter.name,
            element,
            rank,
        })
    });
    let wanted: Vec<Wanted> = wanted.collect();
    let request = &Request {
        wanted: &wanted,
        is_last,
        lossy,
    };
    let refusal = |reason: String| ReadError(format!("Cannot read {name}: {reason}."));
    let unreadable = |reason: std::io::Error| refusal(reason.to_string());
    let misfit = |error: ReadError| ReadError(format!("{name}: {error}"));
    let stream = |input: Input| input.stream().map_err(unreadable);
    let seekable = |input: Input| input.seekable().map_err(unreadable);
    if let Ok(format) = Named::of(name)
        && !parameters.is_empty()
    {
        let arguments = format
            .open(input)
            .and_then(|mut archive| archive::read_arguments(&mut *archive, parameters, request));
        let mut arguments = arguments.map_err(refusal)?.into_iter();
        return arguments.try_for_each(|leaves| reader.push_leaves(leaves).map_err(misfit));
    }
    let arrays = match (extension(name).as_str(), wanted.first()) {
        ("npy", Some(first))
            if let Input::Mapped(file) = &input
                && let Some(array) = npy::in_place(file, first.element) =>
        {
            Ok(vec![array])
        }
        ("npy", Some(first)) => {
            npy::read(stream(input)?, Some(first.element), lossy).map(|array| vec![array])
        }
        ("csv" | "tsv", Some(_)) => table::read(stream(input)?, request),
        ("png", Some(first)) => png::read(seekable(input)?, first, lossy).map(|array| vec![array]),
        ("npy" | "npz" | "safetensors" | "csv" | "tsv" | "png", None) => {
            Err(match reader.next_wanted() {
                Some((name, ty)) => {
                    format!("{name} has type {ty}, and this format holds only arrays of scalars")
                }
                None => "the entry point takes no more arguments".into(),
            })
        }
        ("txt" | "dat", Some(first)) if first.rank > 0 => {
            let (start, text) =
                input::peek(decoded(stream(input)?), 1 << 12).map_err(unreadable)?;
            if starts_array(&start, first) {
                return reader.feed_from(text).map_err(misfit);
            }
            table::read(text, request)
        }
        _ => return reader.feed_from(stream(input)?).map_err(misfit),
    };
    arrays
        .map_err(refusal)?
        .into_iter()
        .try_for_each(|array| reader.push(array))
        .map_err(misfit)
}

/// Whether text starts as an array does in Futhark's formats, and so is no table.
fn starts_array(text: &[u8], wanted: &Wanted) -> bool {
    match text.trim_ascii_start() {
        [] | [b'[', ..] | [b'-', b'-', ..] | [b'b', 0..=8, ..] => true,
        [b'"', ..] => (wanted.element, wanted.rank) == (ScalarType::U8, 1),
        other => other
            .strip_prefix(b"empty")
            .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"(")),
    }
}

/// The contents of a file of this name that holds the results: in the format that its extension names, or else in one
/// of Futhark's. An error is a clause that says why there can be no such file.
pub fn write(
    name: &str,
    signature: &Signature,
    results: &[Array],
    style: Style,
    lossy: bool,
) -> Result<Vec<u8>, String> {
    if Named::of(name).is_ok() {
        let names = archive::result_names(signature)
            .ok_or_else(|| format!("this format cannot hold a {}", signature.result))?;
        let arrays: Vec<_> = names.iter().map(String::as_str).zip(results).collect();
        return write_named(name, &arrays);
    }
    let is_plain = signature
        .results()
        .iter()
        .all(|ty| ty.primitive().is_some());
    let bytes = match (extension(name).as_str(), results) {
        ("npy" | "csv" | "tsv" | "png", _) if !is_plain => {
            Err(format!("this format cannot hold a {}", signature.result))
        }
        ("npy", [only]) => npy::write(only),
        ("png", [only]) => png::write(only, lossy),
        ("npy" | "png", _) => Err(format!(
            "there are {} results, and this format holds one. Use `.npz`",
            results.len()
        )),
        ("csv", _) => table::write(results, ","),
        ("tsv", _) => table::write(results, "\t"),
        _ => Ok(write_results(signature, results, style)),
    };
    packed(name, bytes?)
}

/// The bytes, gzipped if the name says so.
fn packed(name: &str, bytes: Vec<u8>) -> Parsed<Vec<u8>> {
    if !name.ends_with(".gz") {
        return Ok(bytes);
    }
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(&bytes[..], flate2::Compression::default())
        .read_to_end(&mut packed)
        .map_err(|reason| reason.to_string())?;
    Ok(packed)
}
