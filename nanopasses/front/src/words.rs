//! Small pieces of the wording of messages and listings.

/// "1 argument", "2 arguments".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub fn subscript(number: usize) -> String {
    let lowered = |digit: char| char::from_u32(digit as u32 - '0' as u32 + '₀' as u32);
    number.to_string().chars().filter_map(lowered).collect()
}

/// The item's place among those seen so far, from 1, as a subscript.
pub fn ordinal<T: PartialEq>(seen: &mut Vec<T>, item: T) -> String {
    let index = seen
        .iter()
        .position(|other| *other == item)
        .unwrap_or_else(|| {
            seen.push(item);
            seen.len() - 1
        });
    subscript(index + 1)
}

pub fn joined<T>(
    items: impl IntoIterator<Item = T>,
    separator: &str,
    show: impl FnMut(T) -> String,
) -> String {
    items
        .into_iter()
        .map(show)
        .collect::<Vec<_>>()
        .join(separator)
}

/// Each item after a space.
pub fn spaced<T>(items: impl IntoIterator<Item = T>, mut show: impl FnMut(T) -> String) -> String {
    joined(items, "", |item| format!(" {}", show(item)))
}
