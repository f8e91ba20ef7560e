//! Turns structured values into leaves, a column at a time: an array of records becomes an array for
//! each field. The payload of an absent constructor is a gap in its column, filled with zeros.

use crate::array::Array;
use crate::signature::{Size, ValueType};
use crate::tree::Tree;
use std::collections::BTreeMap;

/// Blanks take their sizes from the type, so a small input could otherwise ask for any amount of memory.
const MOST_BLANK_BYTES: usize = 1 << 28;

pub(super) fn flatten(
    wanted: &[(String, &ValueType)],
    trees: Vec<Tree>,
) -> Result<Vec<Array>, String> {
    let mut flattener = Flattener::default();
    // The first round only learns the named sizes, which blanks and empty arrays need.
    for ((_, ty), tree) in wanted.iter().zip(&trees) {
        flattener.learn(ty, tree);
    }
    for ((name, ty), tree) in wanted.iter().zip(trees) {
        flattener
            .whole(ty, tree)
            .map_err(|problem| format!("Cannot read {name}, of type {ty}: {problem}."))?;
    }
    Ok(flattener.leaves)
}

/// The leaves of a vector whose elements hold no arrays. A tree takes many times the room of its leaves, so
/// elements are flattened a batch at a time.
pub(super) struct Columns<'a> {
    element: &'a ValueType,
    batch: Vec<Tree>,
    length: usize,
    bytes: Vec<Vec<u8>>,
}

impl<'a> Columns<'a> {
    pub fn new(element: &'a ValueType) -> Self {
        Self {
            element,
            batch: Vec::new(),
            length: 0,
            bytes: vec![Vec::new(); element.leaves().len()],
        }
    }

    pub fn push(&mut self, element: Tree) -> Result<(), String> {
        self.batch.push(element);
        if self.batch.len() < 1024 {
            Ok(())
        } else {
            self.flush()
        }
    }

    fn flush(&mut self) -> Result<(), String> {
        let mut flattener = Flattener::default();
        flattener.column(
            self.element,
            &self.batch.iter().map(Some).collect::<Vec<_>>(),
            &[self.batch.len()],
        )?;
        self.bytes
            .iter_mut()
            .zip(flattener.leaves)
            .for_each(|(bytes, leaf)| bytes.extend_from_slice(leaf.bytes()));
        self.length += self.batch.drain(..).len();
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<Array>, String> {
        self.flush()?;
        let leaves = self.element.leaves().into_iter().zip(self.bytes);
        let leaves = leaves.map(|(leaf, bytes)| Array::new(leaf.element, vec![self.length], bytes));
        leaves
            .collect::<Option<_>>()
            .ok_or_else(|| "the array is ragged".to_owned())
    }
}

#[derive(Default)]
struct Flattener {
    sizes: BTreeMap<String, usize>,
    leaves: Vec<Array>,
}

impl Flattener {
    fn learn(&mut self, ty: &ValueType, tree: &Tree) {
        let mut note = |size: &Size, extent: usize| {
            if let Size::Named(name) = size {
                self.sizes.entry(name.clone()).or_insert(extent);
            }
        };
        match (ty.representation(), tree) {
            (_, Tree::Leaves(arrays)) => {
                for (leaf, array) in ty.leaves().iter().zip(arrays) {
                    leaf.sizes
                        .iter()
                        .zip(array.shape())
                        .for_each(|(size, &extent)| note(size, extent));
                }
            }
            (ValueType::Array(size, row), Tree::Rows(rows)) => {
                note(size, rows.len());
                rows.iter().for_each(|tree| self.learn(row, tree));
            }
            (ValueType::Record(fields), Tree::Fields(trees)) => {
                fields
                    .iter()
                    .zip(trees)
                    .for_each(|((_, ty), tree)| self.learn(ty, tree));
            }
            (ValueType::Sum(constructors), Tree::Constructor(tag, trees)) => {
                constructors[*tag]
                    .1
                    .iter()
                    .zip(trees)
                    .for_each(|(ty, tree)| self.learn(ty, tree));
            }
            _ => {}
        }
    }

    fn blank_extent(&self, size: &Size) -> usize {
        match size {
            Size::Any => 0,
            Size::Constant(extent) => *extent as usize,
            Size::Named(name) => self.sizes.get(name).copied().unwrap_or(0),
        }
    }

    fn whole(&mut self, ty: &ValueType, tree: Tree) -> Result<(), String> {
        match (ty.representation(), tree) {
            (_, Tree::Leaves(arrays)) => self.leaves.extend(arrays),
            (ValueType::Record(fields), Tree::Fields(trees)) if !fields.is_empty() => {
                fields
                    .iter()
                    .zip(trees)
                    .try_for_each(|((_, ty), tree)| self.whole(ty, tree))?;
            }
            (_, tree) => self.column(ty, &[Some(&tree)], &[])?,
        }
        Ok(())
    }

    /// Flattens the values of type `ty` that make up an array of shape `outer`.
    fn column(
        &mut self,
        ty: &ValueType,
        values: &[Option<&Tree>],
        outer: &[usize],
    ) -> Result<(), String> {
        let ragged = || "the array is ragged".to_owned();
        let too_large = || "its absent payloads are too large".to_owned();
        let child = |position: usize, tag: Option<usize>| -> Vec<Option<&Tree>> {
            values
                .iter()
                .map(|value| {
                    value
                        .filter(|tree| tree.tag() == tag)?
                        .children()
                        .get(position)
                })
                .collect()
        };
        match ty.representation() {
            ValueType::Array(size, row) if ty.primitive().is_none() => {
                let mut extents = values.iter().flatten().map(|tree| tree.children().len());
                let extent = extents.next().unwrap_or_else(|| self.blank_extent(size));
                if extents.any(|other| other != extent) {
                    return Err(ragged());
                }
                values
                    .len()
                    .checked_mul(extent)
                    .filter(|&count| count < MOST_BLANK_BYTES / 8)
                    .ok_or_else(too_large)?;
                let rows = values.iter().flat_map(|value| {
                    (0..extent).map(|row| value.map(|tree| &tree.children()[row]))
                });
                self.column(row, &rows.collect::<Vec<_>>(), &[outer, &[extent]].concat())?;
            }
            ValueType::Record(fields) if !fields.is_empty() => {
                for (position, (_, ty)) in fields.iter().enumerate() {
                    self.column(ty, &child(position, None), outer)?;
                }
            }
            ValueType::Sum(constructors) => {
                let tag =
                    |position: usize| values[position].and_then(Tree::tag).unwrap_or(0) as u64;
                self.leaves
                    .push(Array::from_fn(ValueType::TAG, outer.to_vec(), tag));
                for (tag, (_, payload)) in constructors.iter().enumerate() {
                    for (position, ty) in payload.iter().enumerate() {
                        self.column(ty, &child(position, Some(tag)), outer)?;
                    }
                }
            }
            _ => {
                let leaf = ty.leaves().remove(0);
                let inner = match values.iter().flatten().find_map(|tree| tree.array()) {
                    Some(first) => first.shape().to_vec(),
                    None => leaf
                        .sizes
                        .iter()
                        .map(|size| self.blank_extent(size))
                        .collect(),
                };
                let row_size = Array::size_in_bytes(leaf.element, &inner).ok_or_else(too_large)?;
                let mut bytes = Vec::new();
                for value in values {
                    match value.and_then(Tree::array) {
                        Some(array) if array.shape() == inner => {
                            bytes.extend_from_slice(array.bytes())
                        }
                        Some(_) => return Err(ragged()),
                        None if row_size.saturating_mul(values.len()) > MOST_BLANK_BYTES => {
                            return Err(too_large());
                        }
                        None => bytes.resize(bytes.len() + row_size, 0),
                    }
                }
                self.leaves.push(
                    Array::new(leaf.element, [outer, &inner].concat(), bytes).ok_or_else(ragged)?,
                );
            }
        }
        Ok(())
    }
}
