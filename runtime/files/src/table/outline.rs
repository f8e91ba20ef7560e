//! What the start of a table shows: its delimiter, its header, and where its numbers are.

use super::cells::{Cells, Event, is_comment};
use super::numbers::{Kind, kind, trimmed};
use crate::binding::{Parsed, Wanted, resembles};

/// In the order in which they win a tie.
const DELIMITERS: [u8; 5] = *b";\t|, ";
/// How many of the last rows choose the delimiter.
const ROWS_THAT_VOTE: usize = 32;

pub struct Row {
    pub line: u64,
    pub cells: Vec<String>,
}

pub struct Outline {
    pub delimiter: u8,
    /// The columns' names, if a row gives them.
    pub header: Option<Vec<String>>,
    /// The rows between the header and the first numbers, such as one of units.
    pub below_header: Vec<Row>,
    /// The first rows of numbers, at least one. The last may be cut short.
    pub rows: Vec<Row>,
    /// How many columns there are, not counting empty ones at the end. `None` if no row is whole.
    pub width: Option<usize>,
}

impl Row {
    pub fn kind(&self, column: usize) -> Kind {
        self.cells
            .get(column)
            .map_or(Kind::Empty, |cell| kind(cell))
    }

    fn count(&self, wanted: Kind) -> usize {
        self.cells
            .iter()
            .filter(|cell| kind(cell) == wanted)
            .count()
    }

    fn width(&self) -> usize {
        self.cells
            .iter()
            .rposition(|cell| !cell.is_empty())
            .map_or(0, |last| last + 1)
    }

    fn is_comment(&self) -> bool {
        is_comment(self.cells[0].as_bytes())
    }

    /// Whether it holds values, or was meant to.
    fn is_data(&self) -> bool {
        let is_numeric = || self.count(Kind::Text) == 0 && self.width() > 0;
        !self.is_comment() && (self.count(Kind::Number) > 0 || is_numeric())
    }

    /// Whether it is the header that pandas gives an array: no name for the index, and then 0, 1 and so on.
    fn counts_columns(&self, next: Option<&Row>) -> bool {
        let counts = self.cells[1..]
            .iter()
            .zip(0..)
            .all(|(cell, number)| *cell == format!("{number}"));
        self.cells[0].is_empty()
            && self.cells.len() > 1
            && counts
            && next.is_some_and(|next| next.cells[0] == "0")
    }

    /// Whether it is 0, 1 and so on, above rows whose writer would have put 0.0 and 1.0.
    fn may_number_columns(&self, below: &[Row]) -> bool {
        let cells = || below.iter().flat_map(|row| &row.cells);
        self.cells
            .iter()
            .zip(0..)
            .all(|(cell, number)| *cell == format!("{number}"))
            && cells().all(|cell| cell.contains(['.', 'e']))
            && cells().any(|cell| cell.ends_with(".0") || self.cells.len() > 1)
    }

    /// As the names of this many columns. NumPy puts `#` before them, and parts them as its user typed them.
    fn names(&self, width: usize) -> Vec<String> {
        let mut names = self.cells[..self.width()].to_vec();
        if let Some(rest) = names
            .first()
            .and_then(|first| first.strip_prefix('#'))
            .map(|rest| rest.trim().to_owned())
        {
            names.splice(
                ..1,
                Some(rest).filter(|rest| !rest.is_empty() || self.cells.len() == width),
            );
            let words = names
                .iter()
                .flat_map(|name| name.split([',', ';', ' ', '\t']))
                .filter(|word| !word.is_empty());
            if names.len() != width && words.clone().count() == width {
                return words.map(str::to_owned).collect();
            }
        }
        names
    }
}

fn rows(sample: &[u8], delimiter: u8) -> Parsed<Vec<Row>> {
    let (mut rows, mut cells) = (Vec::new(), Vec::new());
    Cells::new(sample, delimiter, false).visit(|line, event| {
        match event {
            Event::Cell { text, .. } => cells.push(trimmed(text)),
            Event::End { .. } => rows.push(Row {
                line,
                cells: std::mem::take(&mut cells),
            }),
        }
        Ok(())
    })?;
    Ok(rows)
}

/// The one that a first line `sep=` declares, or else the one that parts the most numbers.
fn delimiter(sample: &[u8]) -> Parsed<u8> {
    if let [b's', b'e', b'p', b'=', declared, ..] = sample {
        return Ok(*declared);
    }
    let mut best = (0, b',');
    for delimiter in DELIMITERS
        .into_iter()
        .filter(|delimiter| sample.contains(delimiter))
    {
        let rows = rows(sample, delimiter)?;
        let last = || {
            rows.iter()
                .rev()
                .filter(|row| !row.is_comment())
                .take(ROWS_THAT_VOTE)
                .filter(|row| row.is_data())
        };
        let parts = last().any(|row| row.cells.len() > 1);
        // A space beside another delimiter only pads a cell.
        let pads = delimiter == b' '
            && last()
                .flat_map(|row| &row.cells)
                .any(|cell| cell.contains([',', ';', '|', '\t']));
        let votes: usize = last()
            .map(|row| 2 * row.count(Kind::Number) + row.count(Kind::AlmostNumber))
            .sum();
        if parts && !pads && votes > best.0 {
            best = (votes, delimiter);
        }
    }
    Ok(best.1)
}

impl Outline {
    /// `None` if the sample has no numbers. Unless it `is_whole`, it may end anywhere in the table.
    pub fn of(sample: &[u8], is_whole: bool, wanted: &[Wanted]) -> Parsed<Option<Self>> {
        let last_line = sample
            .iter()
            .rposition(|byte| b"\r\n".contains(byte))
            .filter(|_| !is_whole);
        if let Some(end) = last_line
            && let Some(outline) = Self::of(&sample[..end], true, wanted)?
        {
            return Ok(Some(outline));
        }
        let delimiter = delimiter(sample)?;
        let mut above = rows(sample, delimiter)?;
        above.retain(|row| row.line > 1 || !sample.starts_with(b"sep="));
        let starts =
            |at: usize| above[at].is_data() && !above[at].counts_columns(above.get(at + 1));
        let Some(first) = (0..above.len()).find(|&at| starts(at)) else {
            return Ok(None);
        };
        let rows: Vec<Row> = above
            .drain(first..)
            .filter(|row| !row.is_comment())
            .collect();
        if above.is_empty() && rows[0].may_number_columns(&rows[1..]) {
            return Err(format!(
                "line {} may be values, or the numbers that pandas gives unnamed columns. Save it with `header=False`, \
                 or write the values as 0.0 and so on",
                rows[0].line
            ));
        }
        let width = rows.iter().map(Row::width).max().filter(|_| is_whole);
        let mut outline = Self {
            delimiter,
            header: None,
            below_header: above,
            rows,
            width,
        };
        if let Some(width) = width {
            outline.find_header(width, wanted)?;
        }
        Ok(Some(outline))
    }

    /// The header is the row that names the most parameters, or else the first that names every column.
    fn find_header(&mut self, width: usize, wanted: &[Wanted]) -> Parsed<()> {
        let (above, first) = (&self.below_header, &self.rows[0]);
        let cells = self
            .rows
            .iter()
            .map(|row| row.cells.len())
            .fold(width, usize::max);
        let names: Vec<Vec<String>> = above.iter().map(|row| row.names(width)).collect();
        let matches = |at: usize| {
            names[at]
                .iter()
                .filter(|name| {
                    wanted
                        .iter()
                        .any(|parameter| resembles(name, parameter.name))
                })
                .count()
        };
        let fits = |&at: &usize| (width..=cells).contains(&names[at].len());
        let rank = |&at: &usize| {
            (
                matches(at),
                !above[at].is_comment(),
                names[at].iter().filter(|name| !name.is_empty()).count(),
            )
        };
        let Some(best) = (0..above.len()).rev().filter(fits).max_by_key(rank) else {
            let is_header = |&at: &usize| {
                let is_last = at + 1 == above.len() && !above[at].is_comment();
                is_last && names[at].len() > cells
                    || matches(at) > 0 && 2 * matches(at) > names[at].len() && names[at].len() > 1
            };
            return match (0..above.len()).rev().find(is_header) {
                Some(at) => Err(format!(
                    "its header has {} columns, and line {} has {width}",
                    names[at].len(),
                    first.line
                )),
                None => Ok(()),
            };
        };
        let is_rival = |&at: &usize| {
            matches(best) > 0 && matches(at) == matches(best) && names[at] != names[best]
        };
        if let Some(rival) = (0..above.len()).filter(fits).find(is_rival) {
            let [one, other] = [best.min(rival), best.max(rival)].map(|at| above[at].line);
            return Err(format!(
                "lines {one} and {other} both name parameters, so either may be the header. Remove one"
            ));
        }
        (self.width, self.header) = (Some(names[best].len()), Some(names[best].clone()));
        self.below_header.drain(..=best);
        self.below_header.retain(|row| !row.is_comment());
        Ok(())
    }
}
