//! What C's pointer to an array or an opaque value points to, and how values pass by their addresses.

use crate::scalars::{read_scalar, write_bits};
use crate::session::{Fallible, Session, misuse};
use arrc_interface::{Form, Interface, Object, TypeId};
use arrc_runtime::{Foreign, Value};
use arrc_values::ScalarType;
use smallvec::SmallVec;
use std::ffi::c_void;

/// Only whoever holds its context's lock changes it, and never its shape.
pub struct Handle {
    /// It has no leaves once an entry point has consumed it.
    pub object: Object,
    shape: SmallVec<[i64; 3]>,
    pub memory: Memory,
}

/// Whether C can write to an array's elements.
#[derive(Clone, Copy, PartialEq)]
pub enum Memory {
    Private,
    /// C has been given their address.
    Exposed,
    /// They are C's own.
    Borrowed(*mut u8),
}

impl Handle {
    #[inline]
    pub fn new(interface: &Interface, object: Object, memory: Memory) -> *mut Self {
        let mut shape = SmallVec::new();
        interface
            .shape(&object)
            .for_each(|extent| shape.push(extent));
        Box::into_raw(Box::new(Self {
            object,
            shape,
            memory,
        }))
    }

    /// As [`Self::new`], for a type with one leaf. It is built where it will lie.
    #[inline(always)]
    pub fn of_leaf(interface: &Interface, ty: TypeId, leaf: Value, memory: Memory) -> *mut Self {
        let room = Box::new_uninit();
        let (object, shape) = (
            Object {
                ty,
                leaves: [leaf].into(),
            },
            SmallVec::new(),
        );
        let mut handle = Box::write(
            room,
            Self {
                object,
                shape,
                memory,
            },
        );
        let Self { object, shape, .. } = &mut *handle;
        interface
            .shape(object)
            .for_each(|extent| shape.push(extent));
        Box::into_raw(handle)
    }

    /// Takes in what C may have written since the last use.
    #[cold]
    fn refresh(&mut self, session: &mut Session) -> Fallible {
        let leaf = &mut self.object.leaves[0];
        match self.memory {
            // SAFETY: C promised that the memory lasts as long as the array.
            Memory::Borrowed(start) => {
                *leaf = unsafe { borrow(leaf.element(), &self.shape, start) }?
            }
            _ => _ = session.program.expose(leaf)?,
        }
        Ok(())
    }
}

/// # Safety
/// `start` has the row-major elements for as long as the value lives, and they do not change during a call.
pub unsafe fn borrow(element: ScalarType, shape: &[i64], start: *mut u8) -> Fallible<Value> {
    let extents = shape.iter().map(|&extent| usize::try_from(extent));
    let extents = extents.collect::<Result<Vec<_>, _>>().ok();
    let extents = extents
        .filter(|own| arrc_values::Array::size_in_bytes(element, own).is_some())
        .ok_or_else(|| misuse(format!("An array cannot have the shape {shape:?}.")))?;
    let stride = |inner: usize| {
        let times = |stride: isize, &extent: &usize| stride.wrapping_mul(extent as isize);
        extents[inner..]
            .iter()
            .fold(element.bytes() as isize, times)
    };
    let strides: Vec<isize> = (1..=extents.len()).map(stride).collect();
    let array = Foreign {
        start,
        element,
        shape: &extents,
        strides: &strides,
    };
    // SAFETY: the caller's promise.
    unsafe { Value::borrowed(array) }
}

/// The object behind a handle, which must be able to stand for the type.
///
/// # Safety
/// The handle is null or alive, and nothing else refers to it while the result does, except to read.
#[inline]
pub unsafe fn object<'a>(
    session: &mut Session,
    ty: TypeId,
    handle: *mut Handle,
) -> Fallible<&'a mut Object> {
    // SAFETY: the caller's promise.
    let handle = unsafe { handle.as_mut() }.ok_or_else(|| misuse("A value is NULL."))?;
    session.interface.expect(&handle.object, ty)?;
    if handle.object.leaves.is_empty() {
        return Err(misuse(
            "An entry point has consumed this value, so it can only be freed.",
        ));
    }
    if handle.memory != Memory::Private {
        handle.refresh(session)?;
    }
    Ok(&mut handle.object)
}

/// The values at a list of addresses.
///
/// # Safety
/// The list has the address of a C value for each type.
pub unsafe fn receive(
    session: &mut Session,
    types: &[TypeId],
    addresses: *const *const c_void,
) -> Fallible<Vec<Object>> {
    // SAFETY: the caller's promise.
    let one = |(position, &ty): (usize, &TypeId)| unsafe {
        let address = *addresses.add(position);
        match session.interface[ty].form {
            Form::Scalar(scalar) => {
                let leaf = read_scalar(scalar, address).into();
                Ok(session.interface.take(ty, std::iter::once(leaf)))
            }
            _ => object(session, ty, *address.cast()).cloned(),
        }
    };
    types.iter().enumerate().map(one).collect()
}

/// Writes a scalar, or the pointer to a new handle.
///
/// # Safety
/// There is room for a C value of the object's type at the address.
#[inline]
pub unsafe fn give(interface: &Interface, object: Object, address: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe {
        match (&interface[object.ty].form, object.leaves[0].as_scalar()) {
            (Form::Scalar(_), Some(scalar)) => write_bits(scalar.ty(), scalar.bits(), address),
            _ => *address.cast() = Handle::new(interface, object, Memory::Private),
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn arrc_free(_: Option<Box<Handle>>) {}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_shape(handle: *const Handle) -> *const i64 {
    // SAFETY: the crate's rule, and the shape never changes.
    unsafe { (*handle).shape.as_ptr() }
}
