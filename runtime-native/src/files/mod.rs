//! Data files, by extension: NumPy's, CSV and PNG beside Futhark's own formats.

mod csv;
mod npy;
mod png;

use crate::Error;
use arrc_values::format::{Reader, Style, write_results};
use arrc_values::{Array, Operator, Scalar, ScalarType, Signature};
use std::io::Read;
use std::path::Path;

/// The errors of a format are clauses, which get the file's name here.
type Parsed<T> = Result<T, String>;

/// A parameter that is a scalar or an array of scalars.
struct Wanted<'a> {
    name: &'a str,
    element: ScalarType,
    rank: usize,
}

fn extension(path: &Path) -> String {
    let name = path.to_string_lossy().to_lowercase();
    Path::new(name.trim_end_matches(".gz")).extension().unwrap_or_default().to_string_lossy().into_owned()
}

/// Reads a file, and unpacks it if it is gzipped.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).and_then(unpack).map_err(|reason| Error::file("read", path, reason))
}

pub fn unpack(bytes: Vec<u8>) -> std::io::Result<Vec<u8>> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).map(|_| unpacked)
}

/// Makes a file appear whole or not at all.
pub fn write_whole(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    // A device or a pipe cannot be replaced by renaming, and a link should be written through.
    let target = std::fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, bytes).map_err(|reason| Error::file("write", path, reason));
    }
    let partial = target.with_added_extension(format!("{}.partial", std::process::id()));
    std::fs::write(&partial, bytes).and_then(|()| std::fs::rename(&partial, &target)).map_err(|reason| {
        let _ = std::fs::remove_file(&partial);
        Error::file("write", path, reason)
    })
}

/// Gives `reader` the next arguments from a file. With `lossy`, numbers may be rounded to fit their types.
pub fn read_into(reader: &mut Reader, signature: &Signature, path: &Path, lossy: bool) -> Result<(), Error> {
    let bytes = read_bytes(path)?;
    let wanted = signature.parameters.iter().skip(reader.count()).map_while(|parameter| {
        parameter.ty.primitive().map(|(element, rank)| Wanted { name: &parameter.name, element, rank })
    });
    let wanted: Vec<Wanted> = wanted.collect();
    let arrays = match (extension(path).as_str(), wanted.first()) {
        ("npy", Some(_)) => npy::read(&bytes).map(|array| vec![array]),
        ("npz", Some(_)) => npy::read_archive(&bytes, &wanted),
        ("csv" | "tsv", Some(_)) => csv::read(&bytes, &wanted, lossy),
        ("png", Some(first)) => png::read(&bytes, first, lossy).map(|array| vec![array]),
        ("npy" | "npz" | "csv" | "tsv" | "png", None) => Err(match reader.next_wanted() {
            Some((name, ty)) => format!("{name} has type {ty}, and this format holds only arrays of scalars"),
            None => "the entry point takes no more arguments".into(),
        }),
        _ => return reader.feed(&bytes).map_err(|error| Error::from(error).within(path.display())),
    };
    let refuse = |reason| Error::file("read", path, reason);
    for (position, array) in arrays.map_err(refuse)?.into_iter().enumerate() {
        let element = wanted.get(position).map_or(array.element(), |wanted| wanted.element);
        reader
            .push(convert(array, element, lossy).map_err(refuse)?)
            .map_err(|error| Error::from(error).within(path.display()))?;
    }
    Ok(())
}

fn convert_scalar(value: Scalar, to: ScalarType, lossy: bool) -> Parsed<Scalar> {
    let converted = Operator::Convert(to).apply(&[value]);
    let is_same = match (value.integer().ok_or(value.float()), converted.integer().ok_or(converted.float())) {
        (Ok(before), Ok(after)) => before == after,
        (Ok(whole), Err(float)) | (Err(float), Ok(whole)) => {
            float.is_some_and(|float| float.fract() == 0.0 && float as i128 == whole)
        }
        (Err(before), Err(after)) => before == after || before.is_some_and(f64::is_nan),
    };
    if is_same || lossy {
        Ok(converted)
    } else {
        Err(format!("{value} would become {converted}. To allow that, pass `--lossy`"))
    }
}

fn convert(array: Array, to: ScalarType, lossy: bool) -> Parsed<Array> {
    if array.element() == to {
        return Ok(array);
    }
    let converted = array.scalars().map(|value| convert_scalar(value, to, lossy).map(Scalar::bits));
    let bits = converted.collect::<Parsed<Vec<u64>>>()?;
    Ok(Array::from_fn(to, array.shape().to_vec(), |position| bits[position]))
}

/// Writes results in the format that the extension names, or else in one of Futhark's.
pub fn write(path: &Path, signature: &Signature, results: &[Array], style: Style, lossy: bool) -> Result<(), Error> {
    let is_plain = signature.results().iter().all(|ty| ty.primitive().is_some());
    let bytes = match (extension(path).as_str(), results) {
        ("npy" | "npz" | "csv" | "tsv" | "png", _) if !is_plain => {
            Err(format!("this format cannot hold a {}", signature.result))
        }
        ("npy", [only]) => npy::write(only),
        ("png", [only]) => png::write(only, lossy),
        ("npy" | "png", _) => {
            Err(format!("there are {} results, and this format holds one. Use `.npz`", results.len()))
        }
        ("npz", _) => npy::write_archive(results),
        ("csv", _) => csv::write(results, ","),
        ("tsv", _) => csv::write(results, "\t"),
        _ => Ok(write_results(signature, results, style)),
    };
    let mut bytes = bytes.map_err(|reason| Error::file("write", path, reason))?;
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut packed = Vec::new();
        let mut encoder = flate2::read::GzEncoder::new(&bytes[..], flate2::Compression::default());
        encoder.read_to_end(&mut packed).map_err(|reason| Error::file("write", path, reason))?;
        bytes = packed;
    }
    write_whole(path, bytes)
}

/// The positions of `names` in the order of the parameters, if every one is a parameter's name.
fn by_name(names: &[String], wanted: &[Wanted]) -> Option<Vec<usize>> {
    let position = |wanted: &Wanted| names.iter().position(|name| name.eq_ignore_ascii_case(wanted.name));
    wanted.get(..names.len())?.iter().map(position).collect()
}
