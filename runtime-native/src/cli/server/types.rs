//! Types as the protocol sees them: arrays by rank, and records and sums by their parts.

use crate::Error;
use arrc_values::{Size, ValueType};
use std::collections::BTreeMap;

pub fn collect_types(ty: &ValueType, types: &mut BTreeMap<String, ValueType>) {
    types.insert(ty.to_string(), ty.clone());
    let payloads = constructors(ty)
        .unwrap_or_default()
        .iter()
        .flat_map(|(_, payload)| payload.clone());
    let row = if let ValueType::Array(_, row) = ty.representation() {
        Some((**row).clone())
    } else {
        None
    };
    let parts = fields(ty)
        .unwrap_or_default()
        .into_iter()
        .map(|(_, ty)| ty)
        .chain(payloads)
        .chain(row);
    parts.for_each(|part| collect_types(&part, types));
}

/// The rank, and the type of the elements.
pub fn peel(ty: &ValueType) -> (usize, &ValueType) {
    let ValueType::Array(_, row) = ty.representation() else {
        return (0, ty);
    };
    let (rank, element) = peel(row);
    (rank + 1, element)
}

/// The fields of a record, or the arrays of them in an array of records.
pub fn fields(ty: &ValueType) -> Result<Vec<(String, ValueType)>, Error> {
    let (rank, element) = peel(ty);
    let ValueType::Record(fields) = element.representation() else {
        return Err(Error::usage(format!("{ty} is not a record.")));
    };
    let within = |field: &ValueType| {
        (0..rank).fold(field.clone(), |row, _| {
            ValueType::Array(Size::Any, row.into())
        })
    };
    Ok(fields
        .iter()
        .map(|(name, field)| (name.clone(), within(field)))
        .collect())
}

pub fn constructors(ty: &ValueType) -> Result<&[(String, Vec<ValueType>)], Error> {
    let ValueType::Sum(constructors) = ty.representation() else {
        return Err(Error::usage(format!("{ty} is not a sum.")));
    };
    Ok(constructors)
}
