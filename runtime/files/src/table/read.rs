//! A table is a matrix, or a vector if it has one row or column, or a vector for each of some columns.

use super::cells::{Cells, Event};
use super::numbers::{Kind, Numbers, kind, trimmed};
use super::outline::{Outline, Row};
use crate::binding::{Parsed, Request};
use arrc_values::{Array, ScalarType, format::decoded};
use std::io::{BufReader, Read};

const SAMPLE_BYTES: u64 = 1 << 15;
/// How far into a file the first numbers may be.
const MOST_SAMPLE_BYTES: usize = 1 << 24;
const TOTALS: [&str; 4] = ["total", "totals", "grand total", "sum"];

/// What becomes of a column.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// It goes to the array with this number.
    Read(usize),
    /// The parameters found their columns by name, and this is another.
    Unwanted,
    /// It has only text, or nothing.
    Label,
    /// It has no name and counts the rows, as pandas's index does.
    Index,
}

pub fn read(input: impl Read, request: &Request) -> Parsed<Vec<Array>> {
    let (mut input, mut sample) = (decoded(input), Vec::new());
    let outline = loop {
        let more = SAMPLE_BYTES.max(sample.len() as u64);
        let read = input
            .by_ref()
            .take(more)
            .read_to_end(&mut sample)
            .map_err(|error| error.to_string())?;
        let is_whole = (read as u64) < more;
        if sample.contains(&0) {
            return Err("it is not text in UTF-8, and has no byte-order mark of UTF-16".into());
        }
        match Outline::of(&sample, is_whole, request.wanted)? {
            Some(outline) if is_whole || outline.rows.len() > 1 || sample.len() >= 1 << 19 => {
                break outline;
            }
            None if is_whole || sample.len() >= MOST_SAMPLE_BYTES => {
                return Err("it holds no numbers".into());
            }
            _ => {}
        }
    };
    let (roles, is_split) = roles(&outline, request)?;
    let count = roles
        .iter()
        .filter_map(|role| {
            if let Role::Read(array) = role {
                Some(array + 1)
            } else {
                None
            }
        })
        .max();
    let arrays = request.wanted[..count.unwrap_or(1)]
        .iter()
        .map(|wanted| (wanted.element, Vec::new()))
        .collect();
    let (numbers, is_open) = (Numbers::new(request.lossy), outline.width.is_none());
    let mut table = Table {
        outline: &outline,
        roles,
        is_open,
        arrays,
        numbers,
        height: 0,
        gap: None,
        total: None,
    };
    let cells = Cells::new(
        BufReader::with_capacity(1 << 16, sample.chain(input)),
        outline.delimiter,
        true,
    );
    let outcome = cells.visit(|line, event| {
        if line < outline.rows[0].line {
            Ok(())
        } else {
            table.take(line, event)
        }
    });
    // A comma that was taken wrongly explains what may follow from it.
    table.numbers.check_commas().and(outcome)?;
    if let Some((line, _)) = table
        .total
        .filter(|(_, row)| *row > 0 && row + 1 == table.height)
    {
        return Err(format!(
            "line {line} seems to hold the totals of the rows above. Remove it, or label it otherwise"
        ));
    }

    let (height, (element, bytes)) = (table.height, &table.arrays[0]);
    let columns = bytes.len() / element.bytes() / height.max(1);
    let shape = match request.wanted[0].rank {
        _ if is_split => vec![height],
        2 => vec![height, columns],
        1 if columns == 1 || height == 1 => vec![height * columns],
        0 if height * columns == 1 => Vec::new(),
        rank => return Err(no_array(height, columns, rank)),
    };
    let arrays = table
        .arrays
        .into_iter()
        .map(|(element, bytes)| Array::new(element, shape.clone(), bytes));
    arrays
        .collect::<Option<_>>()
        .ok_or_else(|| "its rows differ in length".into())
}

fn no_array(height: usize, columns: usize, rank: usize) -> String {
    format!("it has {height} rows of {columns} values, which is no array of rank {rank}")
}

/// The role of each column, and whether the columns go to different parameters.
fn roles(outline: &Outline, request: &Request) -> Parsed<(Vec<Role>, bool)> {
    let Outline { header, rows, .. } = outline;
    let name = |column: usize| header.as_ref().map_or("", |names| &names[column]);
    let holds =
        |column: usize, kinds: &[Kind]| rows.iter().any(|row| kinds.contains(&row.kind(column)));
    let role = |column: usize| {
        let has_values = holds(column, &[Kind::Number])
            || holds(column, &[Kind::AlmostNumber]) && !holds(column, &[Kind::Text]);
        // With no name over it, text may be a mistake, or the corner of a header of numbers.
        let is_label = match holds(column, &[Kind::Text]) {
            true => header.is_some(),
            false => {
                !holds(column, &[Kind::Missing])
                    && (rows.len() > 1
                        || name(column).is_empty()
                            && rows[0].cells[..column.min(rows[0].cells.len())]
                                .iter()
                                .all(String::is_empty))
            }
        };
        match column {
            0 if has_values
                && header.as_ref().is_some_and(|names| names.len() > 1)
                && name(0).is_empty() =>
            {
                Role::Index
            }
            _ if is_label && !has_values => Role::Label,
            _ => Role::Read(0),
        }
    };
    let mut roles: Vec<Role> = (0..outline.width.unwrap_or(0)).map(role).collect();
    let numeric: Vec<usize> = (0..roles.len())
        .filter(|&column| roles[column] == Role::Read(0))
        .collect();
    let vectors = &request.wanted[..request
        .wanted
        .iter()
        .take_while(|wanted| wanted.rank == 1)
        .count()];
    let by_name = header.as_ref().filter(|_| !vectors.is_empty());
    let by_name = by_name.map_or(Ok(None), |names| {
        Request {
            wanted: vectors,
            ..*request
        }
        .bind(names, &numeric)
    })?;
    if by_name.is_some() {
        roles.fill(Role::Unwanted);
    } else if numeric.is_empty() && outline.width.is_some() {
        return Err("it holds no numbers".into());
    }
    let is_split =
        (2..=vectors.len()).contains(&numeric.len()) && (rows.len() > 1 || header.is_some());
    let split = by_name.or(Some(numeric.clone()).filter(|_| is_split));
    split
        .iter()
        .flatten()
        .enumerate()
        .for_each(|(array, &column)| roles[column] = Role::Read(array));
    check_rows_above(outline, &roles, !vectors.is_empty())?;
    Ok((roles, split.is_some()))
}

/// The rows above the numbers must not be rows of the table that lack their values.
fn check_rows_above(outline: &Outline, roles: &[Role], wants_vector: bool) -> Parsed<()> {
    let read = || (0..roles.len()).filter(|&column| matches!(roles[column], Role::Read(_)));
    let has_names = |row: &&Row| {
        read().any(|column| matches!(row.kind(column), Kind::Text | Kind::AlmostNumber))
    };
    let above = &outline.below_header;
    // With no header, only a row that nothing follows but the numbers is sure to be the table's.
    let own = match &outline.header {
        Some(_) => &above[..],
        None if above
            .iter()
            .all(|row| row.cells.iter().all(String::is_empty) || row.cells[0].starts_with('#')) =>
        {
            &above[..]
        }
        None => &[],
    };
    if let Some((row, column)) = own
        .iter()
        .find(|row| !has_names(row) && !row.cells[0].starts_with('#'))
        .zip(read().next())
    {
        return Err(format!(
            "on line {}, in column {}, a value is missing",
            row.line,
            column + 1
        ));
    }
    let has_one_name = outline.header.is_none()
        && above
            .last()
            .is_some_and(|row| row.cells.len() == 1 && !row.cells[0].starts_with('#'));
    let has_point = outline
        .rows
        .iter()
        .flat_map(|row| &row.cells)
        .any(|cell| cell.contains('.'));
    if has_one_name
        && outline.delimiter == b','
        && outline.width == Some(2)
        && !has_point
        && wants_vector
    {
        return Err(format!(
            "on line {}, the comma may mark decimals or part two columns. Use decimal points, or name both columns",
            outline.rows[0].line
        ));
    }
    Ok(())
}

/// The arrays, while the cells stream into them.
struct Table<'a> {
    outline: &'a Outline,
    roles: Vec<Role>,
    /// Whether the first row is longer than the outline saw, and has not ended yet.
    is_open: bool,
    /// The first empty cell of that row, which only more empty ones may follow.
    gap: Option<usize>,
    /// The line and the number of the last row that is labelled as a total.
    total: Option<(u64, usize)>,
    arrays: Vec<(ScalarType, Vec<u8>)>,
    numbers: Numbers,
    height: usize,
}

impl Table<'_> {
    fn take(&mut self, line: u64, event: Event) -> Parsed<()> {
        let at = |column: usize, reason: &str| {
            format!("on line {line}, in column {}, {reason}", column + 1)
        };
        let (column, text) = match event {
            Event::Cell { column, text } => (column, text),
            Event::End { cells } => {
                (self.height, self.is_open) = (self.height + 1, false);
                // Between spaces, any of the values may be the missing one.
                let is_needed = |&column: &usize| {
                    self.outline.delimiter == b' ' || matches!(self.roles[column], Role::Read(_))
                };
                return (cells..self.roles.len())
                    .find(is_needed)
                    .map_or(Ok(()), |column| Err(at(column, "a value is missing")));
            }
        };
        if self.is_open {
            match (text.trim_ascii().is_empty(), self.gap) {
                (true, _) => drop(self.gap.get_or_insert(column)),
                (false, Some(gap)) => return Err(at(gap, "a value is missing")),
                (false, None) => self.roles.push(Role::Read(0)),
            }
        }
        let reason = match self.roles.get(column) {
            Some(&Role::Read(array)) => {
                let (element, bytes) = &mut self.arrays[array];
                let value = self
                    .numbers
                    .read(line, text, *element)
                    .map_err(|reason| at(column, &reason))?;
                bytes.extend_from_slice(&value.bits().to_le_bytes()[..element.bytes()]);
                return Ok(());
            }
            Some(Role::Index) if trimmed(text).parse() != Ok(self.height) => {
                return Err(
                    "its first column has no name, so it may be a row index. Name it or remove it"
                        .into(),
                );
            }
            Some(Role::Label) if !text.is_empty() && kind(&trimmed(text)) == Kind::Number => {
                "there is a number, but the rows above have text or nothing there"
            }
            None if !trimmed(text).is_empty() => {
                "there is a value, but the rows above have no such column"
            }
            _ => {
                if TOTALS
                    .iter()
                    .any(|label| text.trim_ascii().eq_ignore_ascii_case(label.as_bytes()))
                {
                    self.total = Some((line, self.height));
                }
                return Ok(());
            }
        };
        Err(at(column, reason))
    }
}
