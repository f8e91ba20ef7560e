//! The fields of a record and the constructors of a sum, which every language keeps in one order.

use arrc_syntax::tree::Name;
use std::{cmp::Ordering, rc::Rc};

/// Sorted by [`field_order`].
pub type Fields<T> = Rc<[(Name, T)]>;

/// Positions in order, then names alphabetically.
pub fn field_order(left: &str, right: &str) -> Ordering {
    let digits = |name: &str| {
        if name.starts_with(|c: char| c.is_ascii_digit()) {
            name.len()
        } else {
            usize::MAX
        }
    };
    (digits(left), left).cmp(&(digits(right), right))
}

pub fn sorted<T>(fields: impl IntoIterator<Item = (Name, T)>) -> Vec<(Name, T)> {
    let mut fields: Vec<_> = fields.into_iter().collect();
    fields.sort_by(|left, right| field_order(&left.0, &right.0));
    fields
}

pub fn position<T>(fields: &[(Name, T)], name: &str) -> Option<usize> {
    fields
        .binary_search_by(|field| field_order(&field.0, name))
        .ok()
}

pub fn field<'a, T>(fields: &'a [(Name, T)], name: &str) -> Option<&'a T> {
    position(fields, name).map(|at| &fields[at].1)
}

pub fn numbered<T>(items: impl IntoIterator<Item = T>) -> Vec<(Name, T)> {
    items
        .into_iter()
        .enumerate()
        .map(|(index, item)| (index.to_string().into(), item))
        .collect()
}

pub fn map_fields<'a, T, U, C: FromIterator<(Name, U)>>(
    fields: &'a [(Name, T)],
    mut change: impl FnMut(&'a T) -> U,
) -> C {
    fields
        .iter()
        .map(|(name, part)| (name.clone(), change(part)))
        .collect()
}

pub fn try_map_fields<'a, T, U, E, C: FromIterator<(Name, U)>>(
    fields: &'a [(Name, T)],
    mut change: impl FnMut(&'a T) -> Result<U, E>,
) -> Result<C, E> {
    fields
        .iter()
        .map(|(name, part)| Ok((name.clone(), change(part)?)))
        .collect()
}

/// The same fields, but for one.
pub fn with_field<T: Clone, C: FromIterator<(Name, T)>>(
    fields: &[(Name, T)],
    name: &str,
    new: &T,
) -> C {
    fields
        .iter()
        .map(|(field, old)| {
            (
                field.clone(),
                if **field == *name { new } else { old }.clone(),
            )
        })
        .collect()
}

pub fn is_tuple<T>(fields: &[(Name, T)]) -> bool {
    let mut numbered = fields.iter().enumerate();
    fields.len() != 1 && numbered.all(|(index, field)| *field.0 == index.to_string())
}

/// Fields as a tuple if they are one, else in braces with `sign` after each name.
pub fn show_record(fields: Vec<(Name, String)>, sign: &str) -> String {
    if is_tuple(&fields) {
        return format!(
            "({})",
            fields
                .into_iter()
                .map(|field| field.1)
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    let fields: Vec<String> = fields
        .iter()
        .map(|(name, text)| format!("{name}{sign} {text}"))
        .collect();
    format!("{{{}}}", fields.join(", "))
}
