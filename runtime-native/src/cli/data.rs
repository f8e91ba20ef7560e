//! Arguments from the command line and from files, and files that appear whole or not at all.

use super::Outcome;
use crate::Error;
use arrc_values::format::Reader;
use arrc_values::{Array, Signature};
use std::io::{IsTerminal, Read};
use std::path::Path;

/// Reads a file, and unpacks it if it is gzipped.
pub fn read_file(path: &Path) -> Result<Vec<u8>, Error> {
    std::fs::read(path).and_then(unpack).map_err(|reason| Error::file("read", path, reason))
}

fn unpack(bytes: Vec<u8>) -> std::io::Result<Vec<u8>> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return Ok(bytes);
    }
    let mut unpacked = Vec::new();
    flate2::read::MultiGzDecoder::new(&bytes[..]).read_to_end(&mut unpacked).map(|_| unpacked)
}

pub fn write_file(path: &Path, bytes: impl AsRef<[u8]>) -> Outcome {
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

/// Each word is a file, `-` for standard input, or values. With none, standard input is read.
pub fn read_arguments(signature: &Signature, words: &[String]) -> Result<Vec<Array>, Error> {
    let mut reader = Reader::for_arguments(signature);
    if words.is_empty() && !signature.parameters.is_empty() {
        if std::io::stdin().is_terminal() {
            super::tell(format!("Reading the arguments of {signature} from standard input."));
        }
        read_standard_input(&mut reader)?;
    }
    for word in words {
        let path = Path::new(word);
        if word == "-" {
            read_standard_input(&mut reader)?;
        } else if is_file_name(word) {
            reader.feed(&read_file(path)?).map_err(|error| Error::from(error).within(word))?;
        } else {
            reader.feed_with_random(word.trim_start().as_bytes())?;
        }
    }
    Ok(reader.finish()?)
}

/// A word that is a scalar is a value, even if a file has that name.
fn is_file_name(word: &str) -> bool {
    let is_value = word.trim().parse::<arrc_values::Scalar>() != Err(arrc_values::LiteralError::Malformed);
    let has_extension = word.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let looks_like_path = (has_extension || word.contains(['/', '\\'])) && !word.contains(['[', '(', '{', '#', '"']);
    !is_value && (looks_like_path || Path::new(word).exists())
}

fn read_standard_input(reader: &mut Reader) -> Outcome {
    let mut bytes = Vec::new();
    let bytes = std::io::stdin().read_to_end(&mut bytes).and_then(|_| unpack(bytes));
    Ok(reader.feed(&bytes.map_err(|reason| Error::usage(format!("Cannot read standard input: {reason}.")))?)?)
}
