//! Data files on disk. `arrc-files` knows their formats.

use crate::error::Error;
use arrc_files::{Input, Reading};
use arrc_values::format::{Reader, Style};
use arrc_values::{Array, Signature};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

fn input(path: &Path) -> io::Result<Input> {
    let file = File::open(path)?;
    Ok(if file.metadata()?.is_file() {
        Input::Seekable(Box::new(BufReader::new(file)))
    } else {
        Input::Stream(Box::new(file))
    })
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
    input(path)
        .and_then(Input::stream)
        .map_err(|reason| Error::file("read", path, reason))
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
    let is_npy = path
        .extension()
        .is_some_and(|own| own.eq_ignore_ascii_case("npy"));
    let mapped = is_npy.then(|| crate::mapping::mapped(path)).flatten();
    let input = mapped.map_or_else(|| input(path), |mapped| Ok(Input::Mapped(mapped)));
    let input = input.map_err(|reason| Error::file("read", path, reason))?;
    let reading = Reading {
        most_arguments: usize::MAX,
        is_last,
        lossy,
    };
    Ok(arrc_files::read_into(
        reader,
        signature,
        &path.to_string_lossy(),
        input,
        reading,
    )?)
}

/// Writes results in the format that the extension names, or else in one of Futhark's.
pub fn write(
    path: &Path,
    signature: &Signature,
    results: &[Array],
    style: Style,
    lossy: bool,
) -> Result<(), Error> {
    let bytes = arrc_files::write(&path.to_string_lossy(), signature, results, style, lossy);
    write_whole(
        path,
        bytes.map_err(|reason| Error::file("write", path, reason))?,
    )
}

/// Every array of a `.safetensors` or `.npz` file, with its name.
pub fn read_named(path: &Path) -> Result<Vec<(String, Array)>, Error> {
    let input = input(path).map_err(|reason| Error::file("read", path, reason))?;
    arrc_files::read_named(&path.to_string_lossy(), input)
        .map_err(|reason| Error::file("read", path, reason))
}

pub fn write_named(path: &Path, arrays: &[(&str, &Array)]) -> Result<(), Error> {
    let bytes = arrc_files::write_named(&path.to_string_lossy(), arrays);
    write_whole(
        path,
        bytes.map_err(|reason| Error::file("write", path, reason))?,
    )
}
