//! The payloads that a sum does not have are blanks. Their sizes mean nothing, but must agree with their neighbours'.

use crate::object::{Fallible, Object};
use crate::types::{Entry, Interface};
use arrc_runtime::Value;
use arrc_values::{Size, ValueType};
use std::collections::BTreeMap;

/// For each leaf, whether it is a blank. Within an array, none counts as one.
pub fn blanks(ty: &ValueType, leaves: &[Value]) -> Vec<bool> {
    fn mark(ty: &ValueType, leaves: &[Value], is_blank: bool, marks: &mut Vec<bool>) {
        match ty.representation() {
            ValueType::Record(fields) if !fields.is_empty() => {
                (fields.iter()).for_each(|(_, ty)| mark(ty, leaves, is_blank, marks));
            }
            ValueType::Sum(variants) => {
                let tag = leaves.get(marks.len()).and_then(Value::as_scalar);
                marks.push(is_blank);
                for (position, (_, payload)) in (0..).zip(variants) {
                    let is_blank = is_blank || tag.is_none_or(|tag| tag.bits() != position);
                    (payload.iter()).for_each(|ty| mark(ty, leaves, is_blank, marks));
                }
            }
            _ => marks.extend(ty.leaves().iter().map(|_| is_blank)),
        }
    }
    let mut marks = Vec::new();
    mark(ty, leaves, false, &mut marks);
    marks
}

impl Interface {
    /// Gives the blanks in a call's arguments the sizes that the entry point expects, given the rest.
    pub fn size_blanks(&self, entry: &Entry, arguments: &mut [Object]) -> Fallible {
        let (mut known, mut pending) = (BTreeMap::new(), Vec::new());
        for (parameter, argument) in entry.signature.parameters.iter().zip(arguments) {
            if let [leaf] = &argument.leaves[..]
                && let Some(size) = leaf.as_scalar()
            {
                known.insert(parameter.name.clone(), size.bits() as i64);
            }
            let marks = blanks(&parameter.ty, &argument.leaves);
            let leaves = parameter.ty.leaves().into_iter().zip(&mut argument.leaves);
            for ((wanted, leaf), is_blank) in leaves.zip(marks) {
                if is_blank {
                    pending.push((wanted, leaf));
                    continue;
                }
                for (size, extent) in wanted.sizes.into_iter().zip(leaf.extents()) {
                    if let Size::Named(name) = size {
                        known.insert(name, extent);
                    }
                }
            }
        }
        for (wanted, leaf) in pending {
            let extent = |(size, own)| match size {
                Size::Any => own,
                Size::Constant(extent) => extent as i64,
                Size::Named(name) => (*known.entry(name).or_insert(own)).max(0),
            };
            let shape: Vec<i64> = wanted
                .sizes
                .into_iter()
                .zip(leaf.extents())
                .map(extent)
                .collect();
            if !leaf.extents().eq(shape.iter().copied()) {
                *leaf = Value::zeros(wanted.element, &shape)?;
            }
        }
        Ok(())
    }
}
