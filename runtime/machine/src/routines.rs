//! The library that running code calls. Arguments and results are words: a scalar's bits, or for an array
//! its slot, its offset, and each axis's extent and stride.

use crate::buffer::{Buffer, State};
use crate::control::{Cancellation, Fallible, Threads, out_of_bounds};
use crate::copy::{copy_on_threads, fit};
use crate::heap::{Heap, Slot};
use crate::product::{Float, Matrix, multiply};
use crate::view::{Axis, Value, View, reach};
use arrc_plan::loops::{Activity, Argument, Home, Routine, Site, Type, Variable};
use arrc_values::{Array, Caption, Failure, FailureKind, Scalar, ScalarType};
use std::sync::Arc;

/// What the machine cannot do for itself.
pub enum Request {
    /// A copy in which a device has a part. `from` has the shape of `to`.
    Copy {
        to: View,
        from: View,
    },
    Fetch {
        array: View,
        to_write: bool,
    },
    Trace {
        caption: Caption,
        values: Vec<Value>,
    },
    Journal {
        traces: Vec<arrc_plan::journal::Trace>,
        counts: Value,
        words: Value,
    },
    Enter(Site, Activity),
    Leave,
    Launch {
        kernel: u32,
        workgroups: i64,
        arguments: Vec<Value>,
    },
    Offload {
        nest: u32,
        work: f64,
        depth: f64,
        launches: f64,
        arguments: Vec<Value>,
    },
}

/// The results of a nest that a device took over, with row-major arrays. Anything else gets `None`.
pub type Reply = Option<Vec<Value>>;

/// One use of a routine, with what it takes to read its words.
pub struct RoutineCall {
    routine: Routine,
    /// The element of each argument, and an array's rank.
    arguments: Vec<(ScalarType, Option<usize>)>,
    pub results: Vec<Type>,
    site: Site,
}

/// An array argument, which need not lie within its buffer.
struct Given<'a> {
    slot: &'a Slot,
    element: ScalarType,
    offset: i64,
    axes: &'a [Axis],
}

impl Given<'_> {
    #[inline]
    fn is_empty(&self) -> bool {
        self.axes.iter().any(|axis| axis.extent <= 0)
    }

    #[inline]
    fn is_inside(&self) -> bool {
        reach(self.offset, self.axes, self.slot.length as usize).is_some()
    }

    #[inline]
    fn is_here(&self, writing: bool) -> bool {
        self.slot.buffer().state() <= State::last_for(writing)
    }

    /// The address of its first element.
    fn start(&self) -> Fallible<*mut u8> {
        Ok(self
            .slot
            .buffer()
            .host()?
            .wrapping_add((self.offset as usize).wrapping_mul(self.element.bytes())))
    }

    /// Under `#[unsafe]` a slice may be out of bounds, and then it holds zeros.
    fn view(&self) -> View {
        let axes = self
            .axes
            .iter()
            .map(|axis| Axis {
                extent: axis.extent.max(0),
                ..*axis
            })
            .collect();
        let view = View {
            buffer: self.slot.buffer().clone(),
            element: self.element,
            offset: self.offset,
            axes,
        };
        match (self.is_empty(), self.is_inside()) {
            (true, _) => View {
                offset: 0,
                ..view.clone()
            }
            .with_shape(&view.shape()),
            (_, true) => view,
            (_, false) => View::from(Array::from(Scalar::zero(self.element)))
                .broadcast_to(&view)
                .unwrap_or(view),
        }
    }
}

/// Takes an array from the front of the words.
///
/// # Safety
/// They start with one of this rank, whose slot has a reference.
#[inline]
unsafe fn array<'a>(words: &mut &'a [u64], element: ScalarType, rank: usize) -> Given<'a> {
    let (own, rest) = words.split_at(2 + 2 * rank);
    *words = rest;
    // SAFETY: the caller's promise.
    Given {
        slot: unsafe { Slot::at(own[0]) },
        element,
        offset: own[1] as i64,
        axes: bytemuck::cast_slice(&own[2..]),
    }
}

/// An entry point's result, from its extents, its slot, its offset and its strides.
///
/// # Safety
/// The slot has a reference.
#[inline]
pub(crate) unsafe fn result(words: &[u64], element: ScalarType, rank: usize) -> View {
    let axis = |dimension: usize| Axis {
        extent: words[dimension] as i64,
        stride: words[rank + 2 + dimension] as i64,
    };
    let axes: Vec<Axis> = (0..rank).map(axis).collect();
    // SAFETY: the caller's promise.
    let (slot, offset) = (unsafe { Slot::at(words[rank]) }, words[rank + 1] as i64);
    let given = Given {
        slot,
        element,
        offset,
        axes: &axes,
    };
    if given.is_empty() || !given.is_inside() {
        return given.view();
    }
    let buffer = slot.buffer().clone();
    View {
        buffer,
        element,
        offset,
        axes,
    }
}

impl RoutineCall {
    /// From a statement of a verified plan.
    pub fn new(
        routine: &Routine,
        arguments: &[Argument],
        results: &[Variable],
        site: Site,
        types: &[Type],
    ) -> Self {
        let kind = |argument: &Argument| match argument {
            Argument::Scalar(operand) => (operand.ty(types).element(), None),
            Argument::Array(view) => (types[view.buffer.index()].element(), Some(view.axes.len())),
        };
        let results = results.iter().map(|result| types[result.index()]).collect();
        Self {
            routine: routine.clone(),
            arguments: arguments.iter().map(kind).collect(),
            results,
            site,
        }
    }

    /// Gives a failure this call's place, unless it has that of a kernel's check.
    pub fn blame(&self, failure: Failure, plan: &arrc_plan::Plan) -> Failure {
        if failure.trace.is_empty() {
            failure.at(plan.locations(self.site))
        } else {
            failure
        }
    }

    /// How many words its arguments take.
    pub fn words(&self) -> usize {
        self.arguments
            .iter()
            .map(|(_, rank)| rank.map_or(1, |rank| 2 + 2 * rank))
            .sum()
    }

    /// Whether this offers a nest of less work than `least`, whose arrays the host can read.
    ///
    /// # Safety
    /// The words are the statement's operands.
    #[inline]
    pub unsafe fn is_trifling_offer(&self, mut words: &[u64], least: f64) -> bool {
        matches!(self.routine, Routine::Offload(_))
            && f64::from_bits(words[0]) < least
            && self.arguments.iter().all(|&(element, rank)| match rank {
                // SAFETY: the caller's promise.
                Some(rank) => unsafe { array(&mut words, element, rank) }.is_here(false),
                None => words.split_off_first().is_some(),
            })
    }

    /// Fills in the results, or gives a request whose reply [`Self::accept`] makes them of.
    ///
    /// # Safety
    /// The words are the statement's operands. No other thread is using the elements that it writes, or
    /// writing those that it reads.
    #[inline]
    pub unsafe fn perform(
        &self,
        heap: &mut Heap,
        (threads, cancellation): (&dyn Threads, &Cancellation),
        mut words: &[u64],
        results: &mut [u64],
    ) -> Fallible<Option<Box<Request>>> {
        // SAFETY: the caller's promises, and the verifier's that the arguments suit the routine.
        unsafe {
            match (&self.routine, &self.arguments[..]) {
                (Routine::Allocate(home), _) => {
                    let state = if *home == Home::Host {
                        State::Host
                    } else {
                        State::Undecided
                    };
                    results[0] = heap.allocate(
                        self.results[0].element(),
                        bytemuck::cast_slice(words),
                        state,
                    )?;
                }
                (Routine::Copy, &[(element, Some(rank)), (_, source)]) => {
                    let to = array(&mut words, element, rank);
                    let from = source.map(|rank| array(&mut words, element, rank));
                    return overwrite(&to, from.as_ref().ok_or_else(|| words[0]), threads);
                }
                (Routine::Constants(array), _) => {
                    results[0] = heap.adopt(
                        Arc::new(Buffer::from_bytes(array.bytes().to_vec())),
                        array.element(),
                    )?;
                }
                (Routine::Volume, _) => {
                    let grow = |volume: i64, size: &u64| {
                        volume.saturating_mul((*size as i64).max(0)).min(1 << 62)
                    };
                    results[0] = words.iter().fold(1, grow) as u64;
                }
                (Routine::Product { absorbs }, &[(element, _), ..]) => {
                    let matrices = [(); 3].map(|()| array(&mut words, element, 2));
                    match element {
                        ScalarType::F32 => {
                            product::<f32>(&matrices, *absorbs, threads, cancellation)?
                        }
                        _ => product::<f64>(&matrices, *absorbs, threads, cancellation)?,
                    }
                }
                (Routine::Fetch { to_write }, &[(element, Some(rank))]) => {
                    let (given, to_write) = (array(&mut words, element, rank), *to_write);
                    return Ok((!given.is_here(to_write)).then(|| {
                        Request::Fetch {
                            array: given.view(),
                            to_write,
                        }
                        .into()
                    }));
                }
                _ => return Ok(self.request(words).map(Box::new)),
            }
        }
        Ok(None)
    }

    /// # Safety
    /// The words are the statement's operands.
    unsafe fn request(&self, all: &[u64]) -> Option<Request> {
        let mut words = all;
        let values = self.arguments.iter().map(|&(element, rank)| match rank {
            // SAFETY: the caller's promise.
            Some(rank) => Some(Value::Array(
                unsafe { array(&mut words, element, rank) }.view(),
            )),
            None => words
                .split_off_first()
                .map(|bits| Value::Scalar(Scalar::from_bits(element, *bits))),
        });
        let mut values: Vec<Value> = values.collect::<Option<_>>()?;
        Some(match &self.routine {
            Routine::Trace(caption) => Request::Trace {
                caption: caption.clone(),
                values,
            },
            Routine::Journal(traces) => Request::Journal {
                traces: traces.clone(),
                words: values.pop()?,
                counts: values.pop()?,
            },
            Routine::Enter(activity) => Request::Enter(self.site, *activity),
            Routine::Leave => Request::Leave,
            Routine::Launch(kernel) => Request::Launch {
                kernel: *kernel,
                workgroups: all[0] as i64,
                arguments: values.split_off(1),
            },
            Routine::Offload(nest) => {
                let [work, depth, launches] =
                    [0, 1, 2].map(|position| f64::from_bits(all[position]));
                Request::Offload {
                    nest: *nest,
                    work,
                    depth,
                    launches,
                    arguments: values.split_off(3),
                }
            }
            _ => return None,
        })
    }

    /// Makes the results of the reply to this call's request.
    pub fn accept(&self, heap: &mut Heap, reply: Reply, results: &mut [u64]) -> Fallible {
        let Some(values) = reply else {
            for (ty, result) in self.results.iter().zip(results) {
                *result = if ty.is_buffer() {
                    heap.allocate(ty.element(), &[0], State::Host)?
                } else {
                    0
                };
            }
            return Ok(());
        };
        let mut words = vec![(Type::BOOL, 1)];
        for value in values {
            match value {
                Value::Scalar(scalar) => words.push((Type::Scalar(scalar.ty()), scalar.bits())),
                Value::Array(View {
                    buffer,
                    element,
                    offset,
                    ..
                }) => {
                    words.extend([
                        (Type::Buffer(element), heap.adopt(buffer, element)?),
                        (Type::INDEX, offset as u64),
                    ]);
                }
            }
        }
        if !words.iter().map(|(ty, _)| ty).eq(&self.results) {
            return Err(Failure::new(
                FailureKind::Internal,
                "The plan is damaged: a nest gives the wrong results.",
            ));
        }
        results
            .iter_mut()
            .zip(words)
            .for_each(|(result, (_, word))| *result = word);
        Ok(())
    }
}

/// `from` is an array, or else a scalar's bits.
///
/// # Safety
/// As for [`RoutineCall::perform`].
#[inline]
unsafe fn overwrite(
    to: &Given,
    from: Result<&Given, u64>,
    threads: &dyn Threads,
) -> Fallible<Option<Box<Request>>> {
    if to.is_empty() {
        return Ok(None);
    }
    let from_axes = from.map_or(&[][..], |from| from.axes);
    fit(to.axes, from_axes)?;
    if !to.is_inside() {
        return Err(out_of_bounds());
    }
    if !to.is_here(true) || from.is_ok_and(|from| !from.is_here(false)) {
        let (to, element) = (to.view(), to.element);
        let from = from.map_or_else(
            |bits| Array::from(Scalar::from_bits(element, bits)).into(),
            Given::view,
        );
        return Ok(from
            .broadcast_to(&to)
            .map(|from| Request::Copy { to, from }.into()));
    }
    // The elements are little-endian, so a narrow one is at the start of its word.
    let scalar = from.err().unwrap_or(0).to_le();
    let (source, from_axes) = match from {
        Ok(from) if from.is_inside() => (from.start()?.cast_const(), from_axes),
        _ => ((&raw const scalar).cast(), &[][..]),
    };
    // SAFETY: both lie within their buffers and fit each other, as was just checked.
    unsafe {
        copy_on_threads(
            to.element.bytes(),
            (to.start()?, to.axes),
            (source, from_axes),
            threads,
        )
    };
    Ok(None)
}

/// # Safety
/// As for [`RoutineCall::perform`], and the elements are `T`s.
unsafe fn product<T: Float>(
    given: &[Given; 3],
    absorbs: bool,
    threads: &dyn Threads,
    cancellation: &Cancellation,
) -> Fallible {
    let [to, left, right] = given;
    if to.is_empty() {
        return Ok(());
    }
    let [[m, n], [rows, k], [depth, columns]] = given
        .each_ref()
        .map(|given| [0, 1].map(|side| given.axes[side].extent.max(0)));
    let is_apart = to.axes[1].stride == 1
        && to.axes[0].stride >= n
        && ![left, right]
            .iter()
            .any(|factor| std::ptr::eq(factor.slot, to.slot));
    if (m, n, k) != (rows, columns, depth) || !is_apart || !to.is_inside() {
        return Err(out_of_bounds());
    }
    // Factors that are out of bounds hold zeros.
    let k = if left.is_inside() && right.is_inside() {
        k
    } else {
        0
    };
    let matrix = |given: &Given, extents: [i64; 2]| {
        let axes = [0, 1].map(|side| Axis {
            extent: extents[side],
            ..given.axes[side]
        });
        given.start().map(|start| Matrix {
            start: start.cast::<T>(),
            axes,
        })
    };
    // SAFETY: the shapes and bounds were just checked, and the result has a buffer of its own.
    unsafe {
        multiply(
            [
                matrix(to, [m, n])?,
                matrix(left, [m, k])?,
                matrix(right, [k, n])?,
            ],
            absorbs,
            threads,
            cancellation,
        )
    }
}
