//! The contents of a file, as a stream.

use arrc_values::Mapped;
use std::io::{self, BufRead, Cursor, Read, Seek};

const GZIP: [u8; 2] = [0x1f, 0x8b];

pub trait Seekable: BufRead + Seek {}

impl<T: BufRead + Seek> Seekable for T {}

/// The first bytes of a stream, and the whole stream.
pub fn peek(mut input: impl Read, count: u64) -> io::Result<(Vec<u8>, impl Read)> {
    let mut start = Vec::new();
    input.by_ref().take(count).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(input)))
}

/// The stream, unpacked if it is gzipped.
pub fn unpacked<'a>(input: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let (start, input) = peek(input, 2)?;
    Ok(if start == GZIP {
        Box::new(flate2::read::MultiGzDecoder::new(input))
    } else {
        Box::new(input)
    })
}

/// The contents of a file, which may be gzipped.
pub enum Input {
    /// Such as a pipe.
    Stream(Box<dyn Read>),
    Seekable(Box<dyn Seekable>),
    /// Its arrays can stay where they are.
    Mapped(Mapped),
}

impl From<Vec<u8>> for Input {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Seekable(Box::new(Cursor::new(bytes)))
    }
}

impl Input {
    /// The contents, unpacked.
    pub fn stream(self) -> io::Result<Box<dyn Read>> {
        match self {
            Self::Stream(input) => unpacked(input),
            Self::Seekable(input) => unpacked(input),
            Self::Mapped(mapped) => unpacked(Cursor::new(mapped)),
        }
    }

    /// For the formats that jump about. A pipe or a gzipped file has to be held in memory for that.
    pub(crate) fn seekable(self) -> io::Result<Box<dyn Seekable>> {
        let mut stream = match self {
            Self::Stream(input) => unpacked(input)?,
            Self::Mapped(mapped) => {
                return Self::Seekable(Box::new(Cursor::new(mapped))).seekable();
            }
            Self::Seekable(mut input) => match input.fill_buf()?.starts_with(&GZIP) {
                true => unpacked(input)?,
                false => return Ok(input),
            },
        };
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        Ok(Box::new(Cursor::new(bytes)))
    }
}
