//! Data files, by extension: NumPy's, CSV and PNG beside Futhark's own formats.

mod binding;
mod convert;
mod input;
mod npy;
mod png;
mod table;

use crate::error::Error;
use arrc_values::format::{Reader, Style, decoded, write_results};
use arrc_values::{Array, ScalarType, Signature};
use binding::{Request, Wanted};
use std::io::Read;
use std::path::Path;

pub use input::unpacked;

fn extension(path: &Path) -> String {
    let name = path.to_string_lossy().to_lowercase();
    Path::new(name.trim_end_matches(".gz"))
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// Reads a file, and unpacks it if it is gzipped.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    open(path)?
        .read_to_end(&mut bytes)
        .map_err(|reason| Error::file("read", path, reason))?;
    Ok(bytes)
}

/// A file as a stream, unpacked if it is gzipped.
pub fn open(path: &Path) -> Result<Box<dyn Read>, Error> {
    input::open(path).map_err(|reason| Error::file("read", path, reason))
}

/// Makes a file appear whole or not at all.
pub fn write_whole(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    // A device or a pipe cannot be replaced by renaming, and a link should be written through.
    let target = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes).map_err(|reason| Error::file("write", path, reason));
    }
    let partial = target.with_added_extension(format!("{}.partial", std::process::id()));
    std::fs::write(&partial, bytes)
        .and_then(|()| std::fs::rename(&partial, &target))
        .map_err(|reason| {
            let _ = std::fs::remove_file(&partial);
            Error::file("write", path, reason)
        })
}

/// Gives `reader` the next arguments from a file, which `is_last` among the arguments or not. With `lossy`,
/// numbers may be rounded to fit their types.
pub fn read_into(
    reader: &mut Reader,
    signature: &Signature,
    path: &Path,
    is_last: bool,
    lossy: bool,
) -> Result<(), Error> {
    let wanted = signature
        .parameters
        .iter()
        .skip(reader.count())
        .map_while(|parameter| {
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
    let unreadable = |reason: std::io::Error| Error::file("read", path, reason);
    let misfit = |error| Error::from(error).within(path.display());
    let arrays = match (extension(path).as_str(), wanted.first()) {
        ("npy", Some(first)) => {
            npy::read(open(path)?, first.element, lossy).map(|array| vec![array])
        }
        ("npz", Some(_)) => {
            npy::read_archive(input::open_seekable(path).map_err(unreadable)?, request)
        }
        ("csv" | "tsv", Some(_)) => table::read(open(path)?, request),
        ("png", Some(first)) => png::read(
            input::open_seekable(path).map_err(unreadable)?,
            first,
            lossy,
        )
        .map(|array| vec![array]),
        ("npy" | "npz" | "csv" | "tsv" | "png", None) => Err(match reader.next_wanted() {
            Some((name, ty)) => {
                format!("{name} has type {ty}, and this format holds only arrays of scalars")
            }
            None => "the entry point takes no more arguments".into(),
        }),
        ("txt" | "dat", Some(first)) if first.rank > 0 => {
            let (start, text) = input::peek(decoded(open(path)?), 1 << 12).map_err(unreadable)?;
            if starts_array(&start, first) {
                return reader.feed_from(text).map_err(misfit);
            }
            table::read(text, request)
        }
        _ => return reader.feed_from(open(path)?).map_err(misfit),
    };
    let arrays = arrays.map_err(|reason| Error::file("read", path, reason))?;
    arrays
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

/// Writes results in the format that the extension names, or else in one of Futhark's.
pub fn write(
    path: &Path,
    signature: &Signature,
    results: &[Array],
    style: Style,
    lossy: bool,
) -> Result<(), Error> {
    let is_plain = signature
        .results()
        .iter()
        .all(|ty| ty.primitive().is_some());
    let bytes = match (extension(path).as_str(), results) {
        ("npy" | "npz" | "csv" | "tsv" | "png", _) if !is_plain => {
            Err(format!("this format cannot hold a {}", signature.result))
        }
        ("npy", [only]) => npy::write(only),
        ("png", [only]) => png::write(only, lossy),
        ("npy" | "png", _) => Err(format!(
            "there are {} results, and this format holds one. Use `.npz`",
            results.len()
        )),
        ("npz", _) => npy::write_archive(results),
        ("csv", _) => table::write(results, ","),
        ("tsv", _) => table::write(results, "\t"),
        _ => Ok(write_results(signature, results, style)),
    };
    let mut bytes = bytes.map_err(|reason| Error::file("write", path, reason))?;
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut packed = Vec::new();
        let mut encoder = flate2::read::GzEncoder::new(&bytes[..], flate2::Compression::default());
        encoder
            .read_to_end(&mut packed)
            .map_err(|reason| Error::file("write", path, reason))?;
        bytes = packed;
    }
    write_whole(path, bytes)
}
