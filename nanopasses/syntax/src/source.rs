//! Source files, places in them, and the trait through which imports are read.

use arrc_values::Location;
use std::{collections::BTreeMap, sync::Arc};

/// The largest source file that arrc reads.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The smallest span that covers both.
    pub fn to(self, other: Span) -> Span {
        Span {
            file: self.file,
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    pub fn contains(self, file: FileId, offset: u32) -> bool {
        self.file == file && self.start <= offset && offset < self.end
    }
}

/// Supplies the files that a program imports.
pub trait Loader {
    /// The bytes of the file at `path`, or a phrase that says why there are none. The path is that of the
    /// importing file's folder joined with the import, with `.fut` added.
    fn load(&self, path: &str) -> Result<Vec<u8>, String>;
}

/// Files in memory, by path.
impl Loader for BTreeMap<String, String> {
    fn load(&self, path: &str) -> Result<Vec<u8>, String> {
        self.get(path)
            .map(|text| text.clone().into_bytes())
            .ok_or_else(|| "there is no such file".into())
    }
}

#[derive(Clone, Debug)]
pub struct SourceFile {
    pub name: Arc<str>,
    pub text: Arc<str>,
    line_starts: Vec<u32>,
    ascii: bool,
}

impl SourceFile {
    /// The line and column of a byte offset, from 1.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = &self.text[self.line_starts[line - 1] as usize..offset as usize];
        let column = if self.ascii {
            before.len()
        } else {
            before.chars().count()
        };
        (line as u32, column as u32 + 1)
    }

    /// The byte offset of a line and column that count from 1.
    pub fn offset(&self, line: u32, column: u32) -> Option<u32> {
        let start = *self.line_starts.get(line.checked_sub(1)? as usize)?;
        let text = self.line(line);
        let within = text
            .char_indices()
            .nth(column.checked_sub(1)? as usize)
            .map_or(text.len(), |(at, _)| at);
        Some(start + within as u32)
    }

    /// The whole lines from the least of these byte offsets to the greatest: the first one's number, and their bytes.
    pub(crate) fn lines_around(
        &self,
        offsets: impl Iterator<Item = u32>,
    ) -> (usize, std::ops::Range<usize>) {
        let lines =
            offsets.map(|offset| self.line_starts.partition_point(|&start| start <= offset));
        let (first, last) = lines.fold((self.line_starts.len(), 1), |(first, last), line| {
            (first.min(line), last.max(line))
        });
        let end = self
            .line_starts
            .get(last)
            .map_or(self.text.len(), |&start| start as usize);
        (first, self.line_starts[first - 1] as usize..end)
    }

    /// The text of a line, without its ending. Lines count from 1.
    pub fn line(&self, line: u32) -> &str {
        let start = self.line_starts.get((line as usize).wrapping_sub(1));
        start
            .and_then(|&start| self.text[start as usize..].lines().next())
            .unwrap_or_default()
    }
}

/// Every file of one compilation.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<SourceFile>,
}

impl SourceMap {
    pub fn add(&mut self, name: &str, text: &str) -> FileId {
        let breaks = text
            .bytes()
            .zip(1..)
            .filter_map(|(byte, after)| (byte == b'\n').then_some(after));
        let line_starts = std::iter::once(0).chain(breaks).collect();
        self.files.push(SourceFile {
            name: name.into(),
            text: text.into(),
            line_starts,
            ascii: text.is_ascii(),
        });
        FileId(self.files.len() as u32 - 1)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn find(&self, name: &str) -> Option<FileId> {
        self.files
            .iter()
            .position(|file| &*file.name == name)
            .map(|index| FileId(index as u32))
    }

    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.start as usize..span.end as usize]
    }

    pub fn location(&self, span: Span) -> Location {
        let file = self.file(span.file);
        let ((line, column), (end_line, end_column)) =
            (file.position(span.start), file.position(span.end));
        Location {
            file: file.name.clone(),
            line,
            column,
            end_line,
            end_column,
        }
    }

    /// The inverse of `location`.
    pub fn span(&self, location: &Location) -> Option<Span> {
        let id = self.find(&location.file)?;
        let file = self.file(id);
        let start = file.offset(location.line, location.column)?;
        Some(Span {
            file: id,
            start,
            end: file.offset(location.end_line, location.end_column)?,
        })
    }

    pub fn in_prelude(&self, span: Span) -> bool {
        self.file(span.file).name.starts_with("prelude:")
    }
}
