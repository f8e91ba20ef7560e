//! Blocking access to parts of an array, wherever it is.

#![allow(unsafe_code)]

use super::Program;
use crate::access::copy_on_host;
use crate::services::is_alone;
use crate::storage::Storage;
use crate::support::Fallible;
use crate::value::Value;
use arrc_machine::{self as machine, State, View};
use arrc_values::{Failure, FailureKind, Scalar, ScalarType};
use pollster::block_on;

/// The part of an array that leading indices choose.
fn part(value: &Value, indices: &[i64]) -> Fallible<View> {
    let view = value.0.clone().into_view();
    let mut pairs = indices.iter().zip(&view.axes);
    if indices.len() > view.axes.len() || !pairs.all(|(at, axis)| (0..axis.extent).contains(at)) {
        let mut shape = view.shape();
        shape.truncate(indices.len());
        let message =
            format!("Index {indices:?} is out of bounds for an array of shape {shape:?}.");
        return Err(Failure::new(FailureKind::Program, message));
    }
    let steps = indices.iter().zip(&view.axes);
    Ok(View {
        offset: view.offset + steps.map(|(at, axis)| at * axis.stride).sum::<i64>(),
        axes: view.axes[indices.len()..].to_vec(),
        ..view
    })
}

/// The address of a row-major array that the host has.
#[inline]
fn start(view: &View) -> Fallible<*mut u8> {
    let skipped = if view.count() == 0 {
        0
    } else {
        view.offset as usize
    };
    Ok(view
        .buffer
        .host()?
        .wrapping_add(skipped * view.element.bytes()))
}

impl Value {
    /// A copy of row-major elements.
    ///
    /// # Safety
    /// `elements` has as many as the shape says, unless that is none or an impossible number.
    #[inline]
    pub unsafe fn copied(
        element: ScalarType,
        shape: &[i64],
        elements: *const u8,
    ) -> Result<Self, Failure> {
        if shape.iter().any(|&extent| extent < 0) {
            let message = format!("An array cannot have the shape {shape:?}.");
            return Err(Failure::new(FailureKind::Usage, message));
        }
        let length = machine::element_count(shape, element)? * element.bytes();
        let view = View::row_major(machine::Buffer::on_host(length)?, element, shape);
        let own = view.buffer.host()?;
        if length > 0 {
            // SAFETY: the caller's promise. The buffer is new, and has that many initialised bytes.
            let bytes = unsafe {
                own.copy_from_nonoverlapping(elements, length);
                std::slice::from_raw_parts_mut(own, length)
            };
            if element == ScalarType::Bool {
                bytes
                    .iter_mut()
                    .for_each(|byte| *byte = u8::from(*byte != 0));
            }
        }
        Ok(Self(machine::Value::Array(view)))
    }

    /// With no dimensions, a scalar.
    pub fn zeros(element: ScalarType, shape: &[i64]) -> Result<Self, Failure> {
        if shape.is_empty() {
            return Ok(Scalar::zero(element).into());
        }
        let view = View::allocate(element, shape, State::Host)?;
        // SAFETY: the buffer is new, and has that many bytes.
        unsafe { view.buffer.host()?.write_bytes(0, view.bytes()) };
        Ok(Self(machine::Value::Array(view)))
    }

    /// As [`Self::shape`], with no allocation.
    #[inline]
    pub fn extents(&self) -> impl Iterator<Item = i64> {
        let axes = self.0.array().map_or(&[][..], |view| &view.axes);
        axes.iter().map(|axis| axis.extent)
    }
}

impl Program {
    #[inline]
    fn bring_to_host(&mut self, view: &View) -> Fallible {
        match view.buffer.state() {
            State::Device => block_on(self.services.gpu()?.fetch(view, &view.span())),
            _ => Ok(()),
        }
    }

    /// Writes a value's elements in row-major order.
    ///
    /// # Safety
    /// `destination` has room for them, and nothing else uses it meanwhile.
    #[inline]
    pub unsafe fn read(&mut self, value: &Value, destination: *mut u8) -> Result<(), Failure> {
        let packed;
        let view = match &value.0 {
            machine::Value::Array(view) if view.count() == 0 => return Ok(()),
            machine::Value::Array(view) if view.is_row_major() => view,
            other => {
                packed = block_on(self.services.duplicate(&other.clone().into_view()))?;
                &packed
            }
        };
        self.bring_to_host(view)?;
        // SAFETY: the caller's promise, and a view lies within its buffer.
        unsafe { destination.copy_from(start(view)?, view.bytes()) };
        Ok(())
    }

    /// A copy of the element or row that leading indices choose. Little else leaves a device for it.
    pub fn element(&mut self, array: &Value, indices: &[i64]) -> Result<Value, Failure> {
        let view = part(array, indices)?;
        if !view.axes.is_empty() {
            let row = block_on(self.services.duplicate(&view))?;
            return Ok(Value(machine::Value::Array(row)));
        }
        let (element, mut bytes) = (view.element, [0; 8]);
        // SAFETY: no element is wider than that.
        unsafe { self.read(&Value(machine::Value::Array(view)), bytes.as_mut_ptr())? };
        Ok(Scalar::from_bits(element, u64::from_le_bytes(bytes)).into())
    }

    /// Overwrites the element or row that leading indices choose. An array that another value shares is copied first.
    pub fn overwrite(
        &mut self,
        array: &mut Value,
        indices: &[i64],
        new: &Value,
    ) -> Result<(), Failure> {
        if let machine::Value::Array(view) = &mut array.0
            && !(is_alone(view) && view.is_row_major())
        {
            *view = block_on(self.services.duplicate(view))?;
        }
        let (to, from) = (part(array, indices)?, new.0.clone().into_view());
        if (to.element, to.shape()) != (from.element, from.shape()) {
            let message = "The value does not have the shape of the array's elements.";
            return Err(Failure::new(FailureKind::Program, message));
        }
        self.bring_to_host(&from)?;
        if to.buffer.state() == State::Device {
            block_on(self.services.fetch(&to, true))?;
        }
        copy_on_host(&to, &from)
    }

    /// Makes an array row-major and the host's alone, and gives its first element. What is written there before the
    /// next call, that call sees.
    pub fn expose(&mut self, array: &mut Value) -> Result<*mut u8, Failure> {
        let machine::Value::Array(view) = &mut array.0 else {
            return Err(Failure::new(FailureKind::Usage, "A scalar has no address."));
        };
        if !view.is_row_major() {
            *view = block_on(self.services.duplicate(view))?;
        }
        if view.buffer.state() != State::Host {
            block_on(self.services.fetch(view, false))?;
            Storage::of(view).used_on_host(&(0..view.buffer.size()), true);
        }
        start(view)
    }

    /// Gives the memory that no value is using back to the system, on both sides.
    pub fn release_idle_memory(&mut self) {
        self.reused = Default::default();
        if let Some(gpu) = &self.services.gpu {
            crate::support::lock(&gpu.batch.pool).shrink();
        }
        machine::release_idle_memory();
    }
}
