//! An opaque value as bytes. All numbers are little-endian.
//!
//! | Bytes | Hold |
//! | --- | --- |
//! | 8 | [`MAGIC`] |
//! | 4 | The format's version |
//! | 8 | The size of the whole |
//! | 4, 4 | The CRC-32 of all that follows the header, and that of the header so far |
//! | | The type's structure in Futhark's syntax, and a zero |
//! | | For each leaf, 8 bytes for each extent, and then the elements |
//!
//! C passes no length, so the header is checked before anything that it announces is read.

#![allow(unsafe_code)]

use crate::object::{Fallible, Object, misuse};
use crate::types::{Abstraction, Interface, TypeId, structure};
use arrc_runtime::{Program, Value};
use arrc_values::{Array, Failure, Scalar};

pub const MAGIC: &[u8; 8] = b"arrc-val";
pub const HEADER_BYTES: usize = 28;
const VERSION: u32 = 1;

fn damaged() -> Failure {
    misuse("The stored value is damaged.")
}

fn number(bytes: &[u8]) -> u64 {
    let digits = bytes.iter().rev();
    digits.fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// The size of the whole stored value that starts with these bytes.
pub fn announced_size(bytes: &[u8]) -> Fallible<usize> {
    if !bytes.starts_with(MAGIC) {
        return Err(misuse("The bytes are not a value that arrc has stored."));
    }
    let header = bytes.get(..HEADER_BYTES).ok_or_else(damaged)?;
    if u64::from(crc32fast::hash(&header[..24])) != number(&header[24..]) {
        return Err(damaged());
    }
    match number(&header[8..12]) {
        version if version > VERSION.into() => Err(misuse(format!(
            "The stored value has format version {version}, and this runtime reads up to {VERSION}."
        ))),
        _ => usize::try_from(number(&header[12..20]))
            .ok()
            .filter(|size| (HEADER_BYTES..=isize::MAX as usize).contains(size))
            .ok_or_else(damaged),
    }
}

fn element_bytes(leaf: &Value) -> usize {
    Array::size_in_bytes(leaf.element(), &leaf.shape()).unwrap_or(usize::MAX)
}

impl Interface {
    fn stored_type(&self, ty: TypeId) -> String {
        structure(&self[ty].structure, Abstraction::Revealed).to_string()
    }

    pub fn stored_size(&self, object: &Object) -> usize {
        let sizes = object.leaves.iter();
        let sizes =
            sizes.map(|leaf| element_bytes(leaf).saturating_add(8 * leaf.extents().count()));
        let start = HEADER_BYTES + self.stored_type(object.ty).len() + 1;
        sizes.fold(start, usize::saturating_add)
    }

    /// Fills `bytes`, which has the [stored size](Self::stored_size).
    pub fn store(&self, program: &mut Program, object: &Object, bytes: &mut [u8]) -> Fallible {
        let size = bytes.len() as u64;
        let (header, body) = bytes.split_at_mut(HEADER_BYTES);
        let mut rest = &mut *body;
        let mut next = |length: usize| rest.split_off_mut(..length).ok_or_else(damaged);
        let name = self.stored_type(object.ty) + "\0";
        next(name.len())?.copy_from_slice(name.as_bytes());
        for leaf in &object.leaves {
            for extent in leaf.extents() {
                next(8)?.copy_from_slice(&extent.to_le_bytes());
            }
            // SAFETY: the slice has room for the elements.
            unsafe { program.read(leaf, next(element_bytes(leaf))?.as_mut_ptr())? };
        }
        let sum = crc32fast::hash(body).to_le_bytes();
        let fields = [
            &MAGIC[..],
            &VERSION.to_le_bytes(),
            &size.to_le_bytes(),
            &sum,
        ]
        .concat();
        header.copy_from_slice(&[&fields[..], &crc32fast::hash(&fields).to_le_bytes()].concat());
        Ok(())
    }

    pub fn restore(&self, ty: TypeId, bytes: &[u8]) -> Fallible<Object> {
        if announced_size(bytes)? != bytes.len()
            || u64::from(crc32fast::hash(&bytes[HEADER_BYTES..])) != number(&bytes[20..24])
        {
            return Err(damaged());
        }
        let mut halves = bytes[HEADER_BYTES..].splitn(2, |&byte| byte == 0);
        let (found, mut rest) = halves.next().zip(halves.next()).ok_or_else(damaged)?;
        if found != self.stored_type(ty).as_bytes() {
            let (found, wanted) = (String::from_utf8_lossy(found), &self[ty].name);
            return Err(misuse(format!(
                "The stored value has the type {found}, and not {wanted}."
            )));
        }
        let mut next = |length: usize| rest.split_off(..length).ok_or_else(damaged);
        let leaf = |&(element, rank): &(_, usize)| {
            let extents = next(8 * rank)?.chunks(8).map(number);
            let shape: Vec<usize> = extents.clone().map(|extent| extent as usize).collect();
            let elements = next(Array::size_in_bytes(element, &shape).ok_or_else(damaged)?)?;
            if rank == 0 {
                return Ok(Scalar::from_bits(element, number(elements)).into());
            }
            let shape: Vec<i64> = extents.map(|extent| extent as i64).collect();
            // SAFETY: the slice has as many elements as the shape says.
            unsafe { Value::copied(element, &shape, elements.as_ptr()) }
        };
        let leaves = self[ty].leaves.iter().map(leaf).collect::<Fallible<_>>()?;
        rest.is_empty()
            .then_some(Object { ty, leaves })
            .ok_or_else(damaged)
    }
}
