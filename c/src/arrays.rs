//! The functions of array types.

use crate::context::Context;
use crate::handle::{Handle, Memory, borrow, give, object};
use crate::session::{Fallible, Session, misuse};
use arrc_interface::TypeId;
use arrc_runtime::Value;
use std::ffi::{c_int, c_void};

/// A shape, or indices.
///
/// # Safety
/// There is a number for each of the type's dimensions.
#[inline]
unsafe fn numbers<'a>(session: &Session, ty: usize, start: *const i64) -> &'a [i64] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(start, session.interface[TypeId(ty)].rank()) }
}

/// An array with no elements needs no memory.
#[inline]
fn expect_memory(is_null: bool, mut shape: impl Iterator<Item = i64>) -> Fallible {
    match is_null && shape.all(|extent| extent > 0) {
        true => Err(misuse("The pointer to an array's elements is NULL.")),
        false => Ok(()),
    }
}

/// # Safety
/// As for [`numbers`], and there are as many elements as the shape says.
#[inline(always)]
unsafe fn create(
    context: &Context,
    ty: usize,
    shape: *const i64,
    elements: *const u8,
    memory: Memory,
) -> *mut Handle {
    // SAFETY: the caller's promises.
    context.pointer(|session| unsafe {
        let (shape, interface) = (numbers(session, ty, shape), &session.interface);
        expect_memory(elements.is_null(), shape.iter().copied())?;
        let (element, _) = interface[TypeId(ty)].leaves[0];
        let leaf = match memory {
            Memory::Borrowed(start) => borrow(element, shape, start)?,
            _ => Value::copied(element, shape, elements)?,
        };
        Ok(Handle::of_leaf(interface, TypeId(ty), leaf, memory))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_array_new(
    context: &Context,
    ty: usize,
    shape: *const i64,
    elements: *const u8,
) -> *mut Handle {
    // SAFETY: the crate's rule.
    unsafe { create(context, ty, shape, elements, Memory::Private) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_array_borrow(
    context: &Context,
    ty: usize,
    shape: *const i64,
    elements: *mut u8,
) -> *mut Handle {
    // SAFETY: the crate's rule.
    unsafe { create(context, ty, shape, elements, Memory::Borrowed(elements)) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_array_values(
    context: &Context,
    ty: usize,
    array: *mut Handle,
    destination: *mut u8,
) -> c_int {
    // SAFETY: the crate's rule.
    context.status(|session| unsafe {
        let leaf = &object(session, TypeId(ty), array)?.leaves[0];
        expect_memory(destination.is_null(), leaf.extents())?;
        session.program.read(leaf, destination)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_array_expose(
    context: &Context,
    ty: usize,
    array: *mut Handle,
) -> *mut u8 {
    // SAFETY: the crate's rule.
    context.pointer(|session| unsafe {
        object(session, TypeId(ty), array)?;
        let array = &mut *array;
        if let Memory::Borrowed(start) = array.memory {
            return Ok(start);
        }
        array.memory = Memory::Exposed;
        session.program.expose(&mut array.object.leaves[0])
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_index(
    context: &Context,
    ty: usize,
    out: *mut c_void,
    array: *mut Handle,
    indices: *const i64,
) -> c_int {
    // SAFETY: the crate's rule.
    context.status(|session| unsafe {
        let (indices, ty) = (numbers(session, ty, indices), TypeId(ty));
        let array = object(session, ty, array)?;
        let element = (session.interface).index(&mut session.program, ty, array, indices)?;
        give(&session.interface, element, out);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_set(
    context: &Context,
    ty: usize,
    array: *mut Handle,
    element: *mut Handle,
    indices: *const i64,
) -> c_int {
    // SAFETY: the crate's rule. An array and its element have different types, so they are different handles.
    context.status(|session| unsafe {
        let (indices, ty) = (numbers(session, ty, indices), TypeId(ty));
        let element = object(session, session.interface.element(ty)?, element)?;
        let array = object(session, ty, array)?;
        (session.interface).set(&mut session.program, array, indices, element)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_stack(
    context: &Context,
    ty: usize,
    out: *mut c_void,
    elements: *const *mut Handle,
    shape: *const i64,
) -> c_int {
    // SAFETY: the crate's rule.
    context.status(|session| unsafe {
        let (shape, ty) = (numbers(session, ty, shape), TypeId(ty));
        let (element, count) = (
            session.interface.element(ty)?,
            session.interface.count(ty, shape)?,
        );
        expect_memory(elements.is_null(), shape.iter().copied())?;
        let each = |position| object(session, element, *elements.add(position)).cloned();
        let elements = (0..count).map(each).collect::<Fallible<Vec<_>>>()?;
        let array = (session.interface).stack(&mut session.program, ty, shape, &elements)?;
        give(&session.interface, array, out);
        Ok(())
    })
}
