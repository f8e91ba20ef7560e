//! The functions of records and sums, and storing any opaque value.

use crate::context::Context;
use crate::handle::{Handle, Memory, give, object, receive};
use arrc_interface::{HEADER_BYTES, MAGIC, TypeId, announced_size};
use arrc_values::{Failure, FailureKind};
use std::ffi::{c_int, c_void};
use std::slice::from_raw_parts;

/// Also zips arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_record(
    context: &Context,
    ty: usize,
    out: *mut c_void,
    fields: *const *const c_void,
) -> c_int {
    // SAFETY: the crate's rule.
    context.status(|session| unsafe {
        let types = session.interface.fields(TypeId(ty))?.iter();
        let fields = receive(session, &types.map(|own| own.1).collect::<Vec<_>>(), fields)?;
        let record = session.interface.record(TypeId(ty), &fields)?;
        give(&session.interface, record, out);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_project(
    context: &Context,
    ty: usize,
    out: *mut c_void,
    record: *mut Handle,
    field: usize,
) -> c_int {
    // SAFETY: the crate's rule.
    context.status(|session| unsafe {
        let record = object(session, TypeId(ty), record)?;
        let field = session.interface.project(TypeId(ty), record, field)?;
        give(&session.interface, field, out);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_construct(
    context: &Context,
    ty: usize,
    out: *mut c_void,
    payload: *const *const c_void,
    variant: usize,
) -> c_int {
    // SAFETY: the crate's rule.
    context.status(|session| unsafe {
        let types = session.interface.variants(TypeId(ty))?[variant].1.clone();
        let payload = receive(session, &types, payload)?;
        let sum = session.interface.construct(TypeId(ty), variant, &payload)?;
        give(&session.interface, sum, out);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_destruct(
    context: &Context,
    ty: usize,
    outs: *const *mut c_void,
    sum: *mut Handle,
    variant: usize,
) -> c_int {
    // SAFETY: the crate's rule.
    context.status(|session| unsafe {
        let sum = object(session, TypeId(ty), sum)?;
        let payload = session.interface.destruct(TypeId(ty), sum, variant)?;
        for (position, part) in payload.into_iter().enumerate() {
            give(&session.interface, part, *outs.add(position));
        }
        Ok(())
    })
}

/// -1 for a value that is null or consumed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_variant(context: &Context, ty: usize, sum: *mut Handle) -> c_int {
    let variant = context.with(|session| {
        // SAFETY: the crate's rule.
        let sum = unsafe { object(session, TypeId(ty), sum) }?;
        session.interface.variant(sum)
    });
    variant.map_or(-1, |variant| variant as c_int)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_store(
    context: &Context,
    ty: usize,
    value: *mut Handle,
    destination: Option<&mut *mut u8>,
    size: &mut usize,
) -> c_int {
    // SAFETY: the crate's rule. The bytes are initialised before a slice refers to them.
    context.status(|session| unsafe {
        let value = object(session, TypeId(ty), value)?;
        *size = session.interface.stored_size(value);
        let Some(destination) = destination else {
            return Ok(());
        };
        let is_ours = destination.is_null();
        let start = if is_ours {
            libc::malloc(*size).cast()
        } else {
            *destination
        };
        if start.is_null() {
            let message = "There is not enough memory to store the value.";
            return Err(Failure::new(FailureKind::Limit, message));
        }
        start.write_bytes(0, *size);
        let bytes = std::slice::from_raw_parts_mut(start, *size);
        let outcome = session.interface.store(&mut session.program, value, bytes);
        match outcome {
            Ok(()) => *destination = start,
            Err(_) if is_ours => libc::free(start.cast()),
            Err(_) => {}
        }
        outcome
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_restore(
    context: &Context,
    ty: usize,
    start: *const u8,
) -> *mut Handle {
    // SAFETY: the crate's rule. Each step reads only as far as the bytes before it show that a stored value goes.
    context.pointer(|session| unsafe {
        let is_ours =
            !start.is_null() && (0..).zip(MAGIC).all(|(at, byte)| *start.add(at) == *byte);
        let header = if is_ours {
            from_raw_parts(start, HEADER_BYTES)
        } else {
            &[]
        };
        let size = announced_size(header)?;
        let value = (session.interface).restore(TypeId(ty), from_raw_parts(start, size))?;
        Ok(Handle::new(&session.interface, value, Memory::Private))
    })
}
