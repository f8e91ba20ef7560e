//! Converts everything in a plan of format 1 but its code.

use super::format as old;
use crate::{Access, ArrayArgument, Check, CheckKind, Entry, Hardware, Kernel, Schedule};
use arrc_values::{Location, Operator, Parameter, Scalar, ScalarType, Signature, Size, ValueType};

macro_rules! same_variants {
    ($($name:ident { $($variant:ident)* })*) => {$(
        impl From<old::$name> for $name {
            fn from(old: old::$name) -> Self {
                match old { $(old::$name::$variant => Self::$variant),* }
            }
        }
    )*};
}

same_variants! {
    Schedule { Gpu Cpu }
    CheckKind { Program Limit }
    Access { Read ReadWrite }
    ScalarType { Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 F32 F64 }
}

macro_rules! convert_operators {
    ($($plain:ident)*) => {
        impl From<old::Operator> for Operator {
            fn from(old: old::Operator) -> Self {
                match old {
                    $(old::Operator::$plain => Self::$plain,)*
                    old::Operator::Convert(to) => Self::Convert(to.into()),
                    old::Operator::Bitcast(to) => Self::Bitcast(to.into()),
                }
            }
        }
    };
}
old::with_plain_operators!(convert_operators);

fn all<Old: Into<New>, New>(items: Vec<Old>) -> Vec<New> {
    items.into_iter().map(Into::into).collect()
}

impl From<old::Scalar> for Scalar {
    fn from(old: old::Scalar) -> Self {
        Self::from_bits(old.ty.into(), old.bits)
    }
}

impl From<old::Hardware> for Hardware {
    fn from(old: old::Hardware) -> Self {
        let old::Hardware {
            native_i64,
            native_f64,
            subgroups,
            storage_buffers,
            workgroup_bytes,
            cuts_loops,
            ..
        } = old;
        let schedule = old.schedule.into();
        Self {
            native_i64,
            native_f64,
            subgroups,
            storage_buffers,
            workgroup_bytes,
            schedule,
            cuts_loops,
        }
    }
}

impl From<old::Location> for Location {
    fn from(
        old::Location {
            file,
            line,
            column,
            end_line,
            end_column,
        }: old::Location,
    ) -> Self {
        Self {
            file: file.into(),
            line,
            column,
            end_line,
            end_column,
        }
    }
}

impl From<old::Check> for Check {
    fn from(old: old::Check) -> Self {
        Self {
            kind: old.kind.into(),
            pieces: old.pieces,
            types: Vec::new(),
            locations: all(old.locations),
        }
    }
}

impl From<old::ArrayArgument> for ArrayArgument {
    fn from(old: old::ArrayArgument) -> Self {
        Self {
            element: old.element.into(),
            slot: old.slot,
            access: old.access.into(),
        }
    }
}

impl From<old::Kernel> for Kernel {
    fn from(old: old::Kernel) -> Self {
        let old::Kernel {
            name,
            location,
            summary,
            can_fail,
            slots,
            vector_slots,
            arrays,
            source,
        } = old;
        let (location, slots, arrays) = (location.map(Into::into), all(slots), all(arrays));
        Self {
            name,
            location,
            summary,
            can_fail,
            is_divisible: false,
            slots,
            vector_slots,
            arrays,
            source,
        }
    }
}

impl From<old::ValueType> for ValueType {
    fn from(old: old::ValueType) -> Self {
        match old {
            old::ValueType::Scalar(element) => Self::Scalar(element.into()),
            old::ValueType::Array(size, row) => {
                let size = match size {
                    old::Size::Any => Size::Any,
                    old::Size::Constant(size) => Size::Constant(size),
                    old::Size::Named(name) => Size::Named(name),
                };
                Self::Array(size, Box::new((*row).into()))
            }
            old::ValueType::Record(fields) => Self::Record(
                fields
                    .into_iter()
                    .map(|(name, ty)| (name, ty.into()))
                    .collect(),
            ),
            old::ValueType::Sum(cases) => Self::Sum(
                cases
                    .into_iter()
                    .map(|(name, types)| (name, all(types)))
                    .collect(),
            ),
            old::ValueType::Opaque(name, inner) => Self::Opaque(name, Box::new((*inner).into())),
        }
    }
}

/// The entry point, whose function still follows the old convention.
pub fn entry(old: old::Entry) -> Entry {
    let parameter = |old::Parameter { name, ty, consumed }| Parameter {
        name,
        ty: ty.into(),
        consumed,
    };
    let parameters: Vec<Parameter> = old
        .signature
        .parameters
        .into_iter()
        .map(parameter)
        .collect();
    let (mut consumes, mut position) = (Vec::new(), 0);
    for (number, leaf) in (0..).zip(
        parameters
            .iter()
            .flat_map(|parameter| parameter.ty.leaves()),
    ) {
        position += leaf.sizes.len() as u32;
        consumes.extend(old.consumes.contains(&position).then_some(number));
        position += 1;
    }
    let signature = Signature::new(parameters, old.signature.result.into());
    Entry {
        name: old.name,
        signature,
        function: old.function,
        consumes,
    }
}
