//! Results go to standard output, and everything else to standard error.

use super::progress::aside;
use crate::Error;
use arrc_values::{Array, Caption};
use std::io::Write;

pub type Outcome = Result<(), Error>;

/// Writes to standard output. A reader that has gone away is no error.
pub fn emit(bytes: impl AsRef<[u8]>) -> Outcome {
    let mut output = std::io::stdout();
    match aside(|| {
        output
            .write_all(bytes.as_ref())
            .and_then(|()| output.flush())
    }) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::usage(format!("Cannot write the output: {error}.")))
        }
        _ => Ok(()),
    }
}

/// Writes lines to standard error, with the openings of diagnostics in colour on a terminal.
pub fn tell(message: impl std::fmt::Display) {
    use std::io::IsTerminal;
    let mut stream = std::io::stderr();
    let colour =
        stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut text = String::new();
    for line in message.to_string().lines() {
        let code = [("error", 31), ("warning", 33)]
            .into_iter()
            .find(|(word, _)| colour && line.starts_with(word));
        text += &match (code, line.split_once(':')) {
            (Some((_, code)), Some((head, rest))) => {
                format!("\x1b[1;{code}m{head}\x1b[39m:{rest}\x1b[0m\n")
            }
            _ => format!("{line}\n"),
        };
    }
    // With standard error closed, there is nobody left to tell.
    let _ = aside(|| stream.write_all(text.as_bytes()));
}

pub fn trace(caption: &Caption, leaves: &[Array]) {
    aside(|| crate::program::print_trace(caption, leaves));
}
