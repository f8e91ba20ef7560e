//! Opens files as streams.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::path::Path;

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

pub fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    unpacked(File::open(path)?)
}

/// For the formats that jump about. A pipe or a gzipped file has to be held in memory for that.
pub fn open_seekable(path: &Path) -> io::Result<Box<dyn Seekable>> {
    let mut file = BufReader::new(File::open(path)?);
    if file.get_ref().metadata()?.is_file() && !file.fill_buf()?.starts_with(&GZIP) {
        return Ok(Box::new(file));
    }
    let mut bytes = Vec::new();
    unpacked(file)?.read_to_end(&mut bytes)?;
    Ok(Box::new(Cursor::new(bytes)))
}
