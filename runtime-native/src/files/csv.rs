//! Tables of numbers, as spreadsheets and people save them.
//!
//! A table is a matrix, or a vector if it has one row or column, or one vector for each column. Rows of
//! text above the numbers are a title or a header. Where a number could be read two ways, it is refused.

use super::{Parsed, Wanted, by_name, convert_scalar};
use arrc_values::{Array, LiteralError, Scalar, ScalarType, format::decode_text};

const MISSING: [&str; 9] = ["na", "n/a", "#n/a", "null", "none", "-", "?", "#div/0!", "#value!"];

struct Row {
    line: usize,
    cells: Vec<String>,
}

/// Whether a cell is, or was meant to be, a value.
fn is_data(cell: &str) -> bool {
    let word = cell.to_lowercase();
    let rest = word.trim_start_matches(['+', '-', '−', '.', ',', '(', '$', '€', '£', '\'']);
    rest.starts_with(|first: char| first.is_ascii_digit())
        && rest.chars().filter(|each| each.is_alphabetic()).count() < 4
        || ["nan", "inf", "infinity", "true", "false"].contains(&rest)
        || MISSING.contains(&word.as_str())
}

fn rows(bytes: &[u8]) -> Parsed<Vec<Row>> {
    let text = decode_text(bytes).map_err(|name| format!("it is {name}. Save it as UTF-8"))?;
    // Only headers hold letters, so their encoding does not matter.
    let text = String::from_utf8_lossy(&text).replace("\r\n", "\n").replace('\r', "\n");
    let text = text.trim_end_matches(['\0', '\x1a']);
    let last = text
        .lines()
        .rfind(|line| line.contains(|each: char| each.is_ascii_digit()) && !line.starts_with('#'))
        .unwrap_or(text);
    let declared = text.strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let delimiter =
        declared.or(b";|\t".iter().copied().find(|&each| last.trim().contains(each as char))).unwrap_or(b',');
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes());
    let mut rows = Vec::new();
    for record in reader.records() {
        let record = record.map_err(|error| error.to_string())?;
        let start = record.position().map_or((1, 0), |position| (position.line() as usize, position.byte() as usize));
        let line = start.0 + text.as_bytes()[start.1..].iter().take_while(|&&byte| byte == b'\n').count();
        let mut cells: Vec<String> =
            record.iter().map(|cell| cell.trim().trim_matches(['"', '\u{feff}']).trim().to_owned()).collect();
        cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
        if cells.first().is_some_and(|first| !first.starts_with("# ")) {
            rows.push(Row { line, cells });
        }
    }
    Ok(rows)
}

/// Commas within cells are decimal, if no cell has a point and some comma cannot be grouping thousands.
fn check_commas(rows: &[Row]) -> Parsed<()> {
    let cells = || rows.iter().flat_map(|row| row.cells.iter().map(|cell| (row.line, cell)));
    let Some((line, cell)) = cells().find(|(_, cell)| cell.contains(',')) else { return Ok(()) };
    let is_decimal = |cell: &str| {
        let parts = cell.trim_start_matches(['+', '-']).split_once(',');
        parts.is_some_and(|(whole, rest)| {
            !rest.contains(',') && (rest.len() != 3 || !(1..=3).contains(&whole.len()) || whole == "0")
        })
    };
    if cells().any(|(_, cell)| cell.contains('.')) || !cells().any(|(_, cell)| is_decimal(cell)) {
        return Err(format!(
            "on line {line}, the comma in `{cell}` may mark decimals or thousands. Use decimal points and no grouping"
        ));
    }
    Ok(())
}

fn scalar(cell: &str, element: ScalarType, lossy: bool) -> Parsed<Scalar> {
    let word =
        cell.trim_start_matches('+').replace(',', ".").replace('−', "-").to_lowercase().replace("infinity", "inf");
    match Scalar::parse(&word, Some(element)) {
        Ok(value) => Ok(value),
        Err(_) if cell.is_empty() || MISSING.contains(&word.as_str()) => Err("a value is missing".into()),
        Err(LiteralError::Fractional) if word.contains('.') && word.trim_end_matches('0').ends_with('.') => {
            scalar(word.trim_end_matches('0').trim_end_matches('.'), element, lossy)
        }
        Err(LiteralError::Malformed) => {
            Err(format!("`{}` is not a plain number", cell.chars().take(40).collect::<String>()))
        }
        Err(error) => {
            let wide = word.parse().or(Scalar::parse(&word, Some(ScalarType::F64)));
            wide.map_err(|_| format!("`{cell}` {error}")).and_then(|value| convert_scalar(value, element, lossy))
        }
    }
}

pub fn read(bytes: &[u8], wanted: &[Wanted], lossy: bool) -> Parsed<Vec<Array>> {
    let all = rows(bytes)?;
    let (above, rows) = all.split_at(all.iter().take_while(|row| !row.cells.iter().any(|cell| is_data(cell))).count());
    let header = above.last().map_or(&[][..], |row| &row.cells);
    let Some(width) = rows.iter().map(|row| row.cells.len()).max() else { return Err("it holds no numbers".into()) };
    if header.len() == width && header[0].is_empty() {
        return Err("its first column has no name, so it may be a row index. Name it or remove it".into());
    }
    // A column that is empty throughout is a margin.
    let margin = (0..width)
        .take_while(|&column| rows.iter().all(|row| row.cells.get(column).is_none_or(String::is_empty)))
        .count();
    if header.len() > width {
        return Err(format!("its header has {} columns, and line {} has {width}", header.len(), rows[0].line));
    }
    if header.len() == 1
        && width == 2
        && rows.iter().all(|row| !row.cells.concat().contains('.'))
        && wanted[0].rank == 1
    {
        return Err(format!(
            "on line {}, the comma may mark decimals or part two columns. Use decimal points, or name both columns",
            rows[0].line
        ));
    }
    check_commas(rows)?;
    let (height, columns) = (rows.len(), width - margin);
    let gather = |element, shape: Vec<usize>, columns: std::ops::Range<usize>| {
        let mut bits = Vec::new();
        for (row, column) in rows.iter().flat_map(|row| columns.clone().map(move |column| (row, column))) {
            let value = scalar(row.cells.get(column).map_or("", String::as_str), element, lossy);
            bits.push(
                value.map_err(|reason| format!("on line {}, in column {}, {reason}", row.line, column + 1))?.bits(),
            );
        }
        Ok(Array::from_fn(element, shape, |position| bits[position]))
    };
    let is_vectors = wanted.get(..columns).is_some_and(|wanted| wanted.iter().all(|each| each.rank == 1));
    let shape = match wanted[0].rank {
        2 => vec![height, columns],
        1 if columns == 1 || height == 1 && !(is_vectors && header.len() == width) => vec![height * columns],
        0 if height * columns == 1 => Vec::new(),
        1 if is_vectors => {
            let order =
                header.get(margin..).filter(|names| names.len() == columns).and_then(|names| by_name(names, wanted));
            let order = order.unwrap_or((0..columns).collect()).into_iter().map(|column| margin + column);
            return order
                .zip(wanted)
                .map(|(column, own)| gather(own.element, vec![height], column..column + 1))
                .collect();
        }
        rank => return Err(format!("it has {height} rows of {columns} values, which is no array of rank {rank}")),
    };
    Ok(vec![gather(wanted[0].element, shape, margin..width)?])
}

/// A matrix as its rows, or vectors and scalars as columns.
pub fn write(arrays: &[Array], delimiter: &str) -> Parsed<Vec<u8>> {
    let height = |array: &Array| array.shape().first().copied().unwrap_or(1);
    let rows = arrays.first().map_or(0, height);
    if arrays.iter().any(|array| array.shape().len() > 2 || height(array) != rows) {
        return Err("a table holds only matrices and vectors with the same number of rows. Use `.npz`".into());
    }
    let cell = |value: Scalar| value.unsuffixed().replace(&format!("{}.", value.ty()), "");
    let line = |row: usize| {
        let parts: Vec<Array> = arrays.iter().map(|array| array.row(row).unwrap_or_else(|| array.clone())).collect();
        parts.iter().flat_map(Array::scalars).map(cell).collect::<Vec<_>>().join(delimiter) + "\n"
    };
    Ok((0..rows).map(line).collect::<String>().into_bytes())
}
