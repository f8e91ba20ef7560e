//! Prints values: in the data formats where those can hold them, and otherwise as source would.

use super::binary::write_binary;
use crate::array::Array;
use crate::signature::{Signature, ValueType};
use std::fmt::Write;

/// Which of the two data formats to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Text,
    Binary,
}

/// The results of a call, from their flat leaves. In text, each has a line of its own.
pub fn write_results(signature: &Signature, leaves: &[Array], style: Style) -> Vec<u8> {
    let (mut output, mut rest) = (Vec::new(), leaves);
    for ty in signature.results() {
        let Some(own) = rest.split_off(..ty.leaves().len()) else {
            break;
        };
        match (style, own) {
            (Style::Binary, [array]) if ty.primitive().is_some() => {
                write_binary(array, &mut output)
            }
            _ => output.extend(show_value(ty, own, None).bytes().chain([b'\n'])),
        }
    }
    output
}

/// One value as text. With `most_rows`, a longer array has its middle left out.
pub fn show_value(ty: &ValueType, leaves: &[Array], most_rows: Option<usize>) -> String {
    let mut printer = Printer {
        text: String::new(),
        most_rows: most_rows.unwrap_or(usize::MAX),
    };
    printer.value(ty, leaves, 0, 0);
    printer.text
}

impl std::fmt::Display for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let ty = ValueType::array(self.element(), self.shape().len());
        f.write_str(&show_value(&ty, std::slice::from_ref(self), None))
    }
}

struct Printer {
    text: String,
    most_rows: usize,
}

impl Printer {
    /// Prints the value at row-major `position` within the `depth` outer dimensions of `leaves`.
    /// Gives `None`, having printed less, if the leaves do not fit the type.
    fn value(
        &mut self,
        ty: &ValueType,
        leaves: &[Array],
        depth: usize,
        position: usize,
    ) -> Option<()> {
        let first = leaves.first()?;
        match ty {
            ValueType::Opaque(_, inner) => self.value(inner, leaves, depth, position)?,
            ValueType::Scalar(_) => write!(self.text, "{}", first.get(position)?).ok()?,
            ValueType::Array(..)
                if ty.primitive().is_some() && first.shape().get(depth..)?.contains(&0) =>
            {
                let shape: String = first.shape()[depth..]
                    .iter()
                    .map(|extent| format!("[{extent}]"))
                    .collect();
                write!(self.text, "empty({shape}{})", first.element()).ok()?;
            }
            ValueType::Array(_, row) => {
                let extent = *first.shape().get(depth)?;
                let gap = if extent > self.most_rows {
                    self.most_rows / 2..extent - self.most_rows / 2
                } else {
                    0..0
                };
                self.text.push('[');
                for index in (0..gap.start).chain(gap.end..extent) {
                    if index > 0 {
                        self.text
                            .push_str(if index == gap.end { ", ..., " } else { ", " });
                    }
                    self.value(row, leaves, depth + 1, position * extent + index)?;
                }
                self.text.push(']');
            }
            ValueType::Record(fields) => {
                let (is_tuple, mut rest) = (ty.components().is_some(), leaves);
                self.text.push(if is_tuple { '(' } else { '{' });
                for (count, (name, ty)) in fields.iter().enumerate() {
                    self.text.push_str(if count > 0 { ", " } else { "" });
                    if !is_tuple {
                        write!(self.text, "{name} = ").ok()?;
                    }
                    self.value(ty, rest.split_off(..ty.leaves().len())?, depth, position)?;
                }
                self.text.push(if is_tuple { ')' } else { '}' });
            }
            ValueType::Sum(constructors) => {
                let tag = first.get(position)?.bits() as usize;
                let (name, payload) = constructors.get(tag)?;
                let earlier = constructors[..tag].iter().flat_map(|(_, payload)| payload);
                let mut rest =
                    leaves.get(1 + earlier.map(|ty| ty.leaves().len()).sum::<usize>()..)?;
                write!(self.text, "#{name}").ok()?;
                for ty in payload {
                    self.text.push(' ');
                    let start = self.text.len();
                    self.value(ty, rest.split_off(..ty.leaves().len())?, depth, position)?;
                    if self.text[start..].starts_with(['#', '-']) {
                        self.text.insert(start, '(');
                        self.text.push(')');
                    }
                }
            }
        }
        Some(())
    }
}
