//! Arguments from the command line.

use crate::Error;
use crate::files::read_into;
use arrc_files::unpacked;
use arrc_values::format::Reader;
use arrc_values::{Array, Signature};
use std::io::IsTerminal;
use std::path::Path;

/// Each word is a file, `-` for standard input, or values. With none, standard input is read.
pub fn read_arguments(
    signature: &Signature,
    words: &[String],
    lossy: bool,
) -> Result<Vec<Array>, Error> {
    let mut reader = Reader::for_arguments(signature);
    if words.is_empty() && !signature.parameters.is_empty() {
        if std::io::stdin().is_terminal() {
            super::terminal::tell(format!(
                "Reading the arguments of {signature} from standard input."
            ));
        }
        read_standard_input(&mut reader)?;
    }
    for (position, word) in words.iter().enumerate() {
        if word == "-" {
            read_standard_input(&mut reader)?;
        } else if is_file_name(word) {
            read_into(
                &mut reader,
                signature,
                Path::new(word),
                position + 1 == words.len(),
                lossy,
            )?;
        } else {
            reader.feed_with_random(word.trim_start().as_bytes())?;
        }
    }
    Ok(reader.finish()?)
}

/// A word that is a scalar is a value, even if a file has that name.
fn is_file_name(word: &str) -> bool {
    let is_value =
        word.trim().parse::<arrc_values::Scalar>() != Err(arrc_values::LiteralError::Malformed);
    let has_extension = word
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    let looks_like_path =
        (has_extension || word.contains(['/', '\\'])) && !word.contains(['[', '(', '{', '#', '"']);
    !is_value && (looks_like_path || Path::new(word).exists())
}

fn read_standard_input(reader: &mut Reader) -> Result<(), Error> {
    let input = unpacked(std::io::stdin().lock());
    Ok(reader.feed_from(
        input.map_err(|reason| Error::usage(format!("Cannot read standard input: {reason}.")))?,
    )?)
}
