//! Calls an entry point. On a few numbers, this path is all that a call costs, so it allocates only its results.

use crate::context::Context;
use crate::handle::{Handle, Memory, give, object, receive};
use crate::scalars::{read_scalar, write_bits};
use crate::session::{Fallible, Session, now};
use arrc_interface::Form;
use arrc_runtime::Lent;
use arrc_values::{Failure, FailureKind, Scalar};
use smallvec::SmallVec;
use std::ffi::{c_int, c_void};

type Inputs = *const *const c_void;
type Outputs = *const *mut c_void;

#[unsafe(no_mangle)]
pub unsafe extern "C" fn arrc_call(
    context: &Context,
    entry: usize,
    outputs: Outputs,
    inputs: Inputs,
) -> c_int {
    // SAFETY: the crate's rule.
    context.status(|session| unsafe {
        if let Some(call) = &session.scalar_calls[entry] {
            return call.run(&mut session.program, entry, outputs, inputs);
        }
        match session.logs || session.recorder.is_enabled {
            true => observe(session, entry, outputs, inputs),
            false => call(session, entry, outputs, inputs),
        }
    })
}

/// # Safety
/// As for [`call`].
#[cold]
unsafe fn observe(
    session: &mut Session,
    entry: usize,
    outputs: Outputs,
    inputs: Inputs,
) -> Fallible {
    let started = now();
    // SAFETY: the caller's promise.
    let outcome = unsafe { call(session, entry, outputs, inputs) };
    let (seconds, profile) = (now() - started, session.program.take_profile());
    let name = &session.interface.entries[entry].name;
    session.recorder.record(name, seconds, &profile);
    if session.logs {
        session
            .log
            .line(arrc_interface::describe_call(name, seconds, &profile));
    }
    outcome
}

/// # Safety
/// The lists have an address for each of the entry point's results and parameters.
#[inline(never)]
unsafe fn call(session: &mut Session, entry: usize, outputs: Outputs, inputs: Inputs) -> Fallible {
    // SAFETY: the caller's promise. No handle changes while it is lent.
    unsafe {
        let handle = |position: usize| *(*inputs.add(position)).cast::<*mut Handle>();
        let (mut lent, mut consumes) = (SmallVec::<[Lent; 8]>::new(), false);
        // One handle may be passed twice, so all are brought up to date before any is lent.
        for position in 0..session.interface.entries[entry].inputs.len() {
            let port = &session.interface.entries[entry].inputs[position];
            if !matches!(session.interface[port.ty].form, Form::Scalar(_)) {
                consumes |= port.unique;
                object(session, port.ty, handle(position))?;
            }
        }
        let mut resized;
        if session.interface.entries[entry].has_blanks {
            let ports = session.interface.entries[entry].inputs.iter();
            resized = receive(
                session,
                &ports.map(|port| port.ty).collect::<Vec<_>>(),
                inputs,
            )?;
            (session.interface).size_blanks(&session.interface.entries[entry], &mut resized)?;
            let lent: Vec<Lent> = resized
                .iter()
                .flat_map(|own| &own.leaves)
                .map(Lent::from)
                .collect();
            let outcome = run(session, entry, &lent, outputs);
            return conclude(session, entry, consumes.then_some(inputs), outcome);
        }
        for (position, port) in session.interface.entries[entry].inputs.iter().enumerate() {
            match session.interface[port.ty].form {
                Form::Scalar(ty) => lent.push(read_scalar(ty, *inputs.add(position)).into()),
                _ => (*handle(position))
                    .object
                    .leaves
                    .iter()
                    .for_each(|leaf| lent.push(leaf.into())),
            }
        }
        let outcome = run(session, entry, &lent, outputs);
        conclude(session, entry, consumes.then_some(inputs), outcome)
    }
}

/// # Safety
/// There is an address for each result.
#[inline]
unsafe fn run(
    session: &mut Session,
    entry: usize,
    arguments: &[Lent],
    outputs: Outputs,
) -> Fallible {
    let (interface, own) = (&session.interface, &session.interface.entries[entry]);
    let ports = own.outputs(session.splits_tuples);
    let leaves = session.program.call_lending(entry, arguments)?;
    // SAFETY: the caller's promise.
    unsafe {
        if let ([port], [only]) = (ports, &leaves[..]) {
            match (&interface[port.ty].form, only) {
                (Form::Scalar(ty), only) => {
                    write_bits(*ty, only.as_scalar().map_or(0, Scalar::bits), *outputs)
                }
                _ => {
                    *(*outputs).cast() =
                        Handle::of_leaf(interface, port.ty, leaves.swap_remove(0), Memory::Private)
                }
            }
            return Ok(());
        }
        let mut leaves = leaves.drain(..);
        for (position, port) in ports.iter().enumerate() {
            give(
                interface,
                interface.take(port.ty, &mut leaves),
                *outputs.add(position),
            );
        }
    }
    Ok(())
}

/// Empties the handles that the call has consumed, so that its results have their memory to themselves.
///
/// # Safety
/// As for [`call`].
#[inline]
unsafe fn conclude(
    session: &mut Session,
    entry: usize,
    inputs: Option<Inputs>,
    outcome: Fallible,
) -> Fallible {
    if let Some(setback) = session.program.take_setback() {
        let warning = "warning: The processor took over this call.";
        session
            .log
            .line(format_args!("{warning} {}", setback.message));
    }
    let never_ran = |failure: &Failure| {
        matches!(failure.kind, FailureKind::Usage | FailureKind::Program)
            && failure.trace.is_empty()
    };
    if let Some(inputs) = inputs
        && !outcome.as_ref().is_err_and(never_ran)
    {
        for (position, port) in session.interface.entries[entry].inputs.iter().enumerate() {
            if port.unique && !matches!(session.interface[port.ty].form, Form::Scalar(_)) {
                // SAFETY: the caller's promise, and the handle was checked before the call.
                let handle = unsafe { &mut **(*inputs.add(position)).cast::<*mut Handle>() };
                handle.object.leaves.clear();
            }
        }
    }
    outcome
}
