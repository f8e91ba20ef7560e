//! A stream with look-ahead. Only a window of it is in memory, so reading takes little more than the values do.

use std::io::{self, Read};

const BYTES_AT_A_TIME: usize = 1 << 16;

pub struct Window<'a> {
    source: &'a mut dyn Read,
    buffer: Vec<u8>,
    /// Where the buffer starts in the stream.
    start: Place,
    /// The offset in the stream of the next byte. It may go back as far as the last [`Self::release`].
    pub position: u64,
    has_ended: bool,
    /// Lines mean nothing once a binary value has been met.
    pub is_binary: bool,
    /// Why the stream ended early, if it did.
    pub error: Option<io::Error>,
}

#[derive(Clone, Copy, Default)]
struct Place {
    offset: u64,
    lines: usize,
    /// The characters since the last line break.
    columns: usize,
}

impl Place {
    fn after(self, bytes: &[u8]) -> Self {
        let last_line = bytes
            .iter()
            .rposition(|&byte| byte == b'\n')
            .map(|at| &bytes[at + 1..]);
        let characters = |bytes: &[u8]| bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        Self {
            offset: self.offset + bytes.len() as u64,
            lines: self.lines + bytes.iter().filter(|&&byte| byte == b'\n').count(),
            columns: last_line.map_or_else(|| self.columns + characters(bytes), characters),
        }
    }
}

impl<'a> Window<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        let (buffer, start) = (Vec::new(), Place::default());
        Self {
            source,
            buffer,
            start,
            position: 0,
            has_ended: false,
            is_binary: false,
            error: None,
        }
    }

    fn passed(&self) -> usize {
        (self.position - self.start.offset) as usize
    }

    /// What comes next: at least `count` bytes, unless the stream ends first.
    #[inline]
    pub fn ahead(&mut self, count: usize) -> &[u8] {
        while self.buffer.len() < self.passed() + count && !self.has_ended {
            let read = self
                .source
                .take(BYTES_AT_A_TIME as u64)
                .read_to_end(&mut self.buffer);
            self.has_ended = !matches!(read, Ok(BYTES_AT_A_TIME));
            self.error = read.err();
        }
        &self.buffer[self.passed()..]
    }

    pub fn skip(&mut self, count: usize) {
        self.position += count as u64;
    }

    /// Forgets what has been passed, if that is much.
    pub fn release(&mut self) {
        let passed = self.passed();
        if passed >= BYTES_AT_A_TIME {
            self.start = self.start.after(&self.buffer[..passed]);
            self.buffer.drain(..passed);
        }
    }

    /// Goes back to an earlier position to report an error there, unless that is forgotten.
    pub fn blame(&mut self, position: u64) {
        if position >= self.start.offset {
            self.position = position;
        }
    }

    /// The next `count` bytes, or as many as there are. Nothing is allocated for bytes that do not come.
    pub fn take(&mut self, count: usize) -> Vec<u8> {
        let mut bytes = Vec::new();
        while bytes.len() < count && !self.ahead(1).is_empty() {
            let ahead = self.ahead(1);
            let length = ahead.len().min(count - bytes.len());
            bytes.extend_from_slice(&ahead[..length]);
            self.skip(length);
            self.release();
        }
        bytes
    }

    pub fn place(&self) -> String {
        let Place {
            offset,
            lines,
            columns,
        } = self.start.after(&self.buffer[..self.passed()]);
        if self.is_binary {
            format!("byte {offset}")
        } else {
            format!("line {}, column {}", lines + 1, columns + 1)
        }
    }
}
