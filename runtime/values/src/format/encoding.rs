//! The one place where bytes become text.

use std::io::{Cursor, Read, Result as Io};

/// The stream as UTF-8, without the byte-order mark that may declare UTF-16. A stream with no mark passes unchanged,
/// so it may hold binary values.
///
/// `encoding_rs_io` does the same, but links the tables of every legacy encoding: 125 KB of the playground's download.
pub fn decoded(rest: impl Read) -> impl Read {
    Decoded { start: None, rest }
}

struct Decoded<R> {
    start: Option<Cursor<Vec<u8>>>,
    rest: R,
}

impl<R: Read> Decoded<R> {
    /// What stands for the first three bytes, or for all of a stream of UTF-16.
    fn open(&mut self) -> Io<Vec<u8>> {
        let mut bytes = Vec::new();
        self.rest.by_ref().take(3).read_to_end(&mut bytes)?;
        let unit = match bytes[..] {
            [0xef, 0xbb, 0xbf] => return Ok(Vec::new()),
            [0xff, 0xfe, ..] => u16::from_le_bytes,
            [0xfe, 0xff, ..] => u16::from_be_bytes,
            _ => return Ok(bytes),
        };
        self.rest.read_to_end(&mut bytes)?;
        let (pairs, odd) = bytes[2..].as_chunks();
        let units = pairs.iter().copied().map(unit);
        let units: Vec<u16> = units.chain(odd.iter().map(|_| 0xfffd)).collect();
        Ok(String::from_utf16_lossy(&units).into_bytes())
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, into: &mut [u8]) -> Io<usize> {
        let start = match self.start.take() {
            Some(start) => start,
            None => Cursor::new(self.open()?),
        };
        self.start.insert(start).chain(&mut self.rest).read(into)
    }
}

/// The whole text of a file. The error is a clause that names the line.
pub fn decode_text(bytes: &[u8]) -> Result<String, String> {
    let mut text = Vec::new();
    decoded(bytes)
        .read_to_end(&mut text)
        .map_err(|error| error.to_string())?;
    String::from_utf8(text).map_err(|error| {
        let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        format!(
            "line {line} is not UTF-8, but perhaps Latin-1 or Windows-1252; save the file as UTF-8"
        )
    })
}
