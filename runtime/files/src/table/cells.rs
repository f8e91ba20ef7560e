//! Splits a stream into cells, holding only one at a time, since one row may be the whole file.

use csv_core::ReadFieldResult;
use std::io::{self, BufRead};

pub struct Cells<R> {
    input: R,
    parser: csv_core::Reader,
    delimiter: u8,
    buffer: Vec<u8>,
    /// Of the last cell, counting from 1.
    line: u64,
    /// How many cells and how many fields of this row have come. Between runs of spaces the fields are empty.
    column: usize,
    fields: usize,
    is_comment: bool,
    /// Whether to skip rows that start with `# `.
    skips_comments: bool,
}

pub enum Event<'a> {
    Cell {
        column: usize,
        text: &'a [u8],
    },
    /// The end of a row that has this many cells. A blank line is no row.
    End {
        cells: usize,
    },
}

impl<R: BufRead> Cells<R> {
    /// A space stands for any run of spaces.
    pub fn new(input: R, delimiter: u8, skips_comments: bool) -> Self {
        let (parser, buffer) = (
            csv_core::ReaderBuilder::new().delimiter(delimiter).build(),
            vec![0; 256],
        );
        Self {
            input,
            parser,
            delimiter,
            buffer,
            line: 0,
            column: 0,
            fields: 0,
            is_comment: false,
            skips_comments,
        }
    }

    /// Shows `visit` every cell and every end of a row, each with its line.
    pub fn visit(
        mut self,
        mut visit: impl FnMut(u64, Event) -> Result<(), String>,
    ) -> Result<(), String> {
        while let Some((length, ends_row)) = self.field().map_err(|error| error.to_string())? {
            let text = &self.buffer[..length];
            if self.column == 0 && !self.is_comment {
                self.is_comment = self.skips_comments && is_comment(text);
            }
            // A lone empty field was written as `""`, and DOS ends a file with control-Z.
            let is_blank = || {
                length > 0
                    && text
                        .iter()
                        .all(|byte| byte.is_ascii_whitespace() || *byte == 0x1a)
            };
            let is_gap = if self.delimiter == b' ' {
                length == 0 || is_blank()
            } else {
                self.fields == 0 && ends_row && is_blank()
            };
            self.fields += 1;
            if !self.is_comment && !is_gap {
                visit(
                    self.line,
                    Event::Cell {
                        column: self.column,
                        text,
                    },
                )?;
                self.column += 1;
            }
            if ends_row {
                if self.column > 0 {
                    visit(self.line, Event::End { cells: self.column })?;
                }
                (self.column, self.fields, self.is_comment) = (0, 0, false);
            }
        }
        Ok(())
    }

    /// Reads a field into the buffer, and gives its length and whether it is the last of its row.
    fn field(&mut self) -> io::Result<Option<(usize, bool)>> {
        let mut length = 0;
        loop {
            let input = self.input.fill_buf()?;
            let (outcome, read, written) =
                self.parser.read_field(input, &mut self.buffer[length..]);
            let ends_line = input[..read].last() == Some(&b'\n');
            self.input.consume(read);
            length += written;
            match outcome {
                ReadFieldResult::InputEmpty => {}
                ReadFieldResult::OutputFull => self.buffer.resize(2 * length, 0),
                ReadFieldResult::End => return Ok(None),
                ReadFieldResult::Field { record_end } => {
                    if self.fields == 0 {
                        // The parser does not count lines that end with a carriage return alone.
                        self.line = (self.parser.line() - u64::from(ends_line)).max(self.line + 1);
                    }
                    return Ok(Some((length, record_end)));
                }
            }
        }
    }
}

/// Whether a row with this first cell is a comment, and not `#N/A` or a colour.
pub fn is_comment(cell: &[u8]) -> bool {
    matches!(cell.trim_ascii_start(), [b'#'] | [b'#', b' ' | b'\t', ..])
}
