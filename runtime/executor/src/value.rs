//! The values that go in and out of a program.

use crate::pool::Pooled;
use crate::sharing::{self, Foreign};
use crate::storage::Storage;
use arrc_machine::{self as machine, View};
use arrc_values::{Array, Failure, FailureKind, Scalar, ScalarType};

/// One flat leaf of an argument or result: a scalar, or an array that may be on a device. No call
/// changes it, and cloning it is cheap.
#[derive(Clone)]
pub struct Value(pub(crate) machine::Value);

impl Value {
    pub fn element(&self) -> ScalarType {
        match &self.0 {
            machine::Value::Scalar(value) => value.ty(),
            machine::Value::Array(view) => view.element,
        }
    }

    pub fn shape(&self) -> Vec<usize> {
        self.0
            .array()
            .into_iter()
            .flat_map(|view| &view.axes)
            .map(|axis| axis.extent as usize)
            .collect()
    }

    pub fn as_scalar(&self) -> Option<Scalar> {
        if let machine::Value::Scalar(value) = self.0 {
            Some(value)
        } else {
            None
        }
    }

    /// An array that stays on the host until a kernel needs it. Its elements are not copied.
    pub fn from_array(array: Array) -> Result<Self, Failure> {
        Ok(array.into())
    }

    /// An array that stays in the application's memory, and is never written. It is copied only if it is not
    /// row-major. A call's result may be a view of it, unless that is [`Self::into_owned`], downloaded or surrendered.
    ///
    /// # Safety
    /// The bytes from its lowest element to its highest are one allocation. They stay valid and unchanged while this
    /// value lives, or any view of it.
    #[allow(unsafe_code)]
    pub unsafe fn borrowed(array: Foreign) -> Result<Self, Failure> {
        // SAFETY: the caller's promises.
        unsafe { sharing::borrow(array) }.map(|view| Self(machine::Value::Array(view)))
    }

    /// The same value, copied if it lies in [borrowed](Self::borrowed) memory.
    pub fn into_owned(self) -> Result<Self, Failure> {
        match self.0 {
            machine::Value::Array(view) => Ok(Self(machine::Value::Array(sharing::owned(view)?))),
            machine::Value::Scalar(_) => Ok(self),
        }
    }

    /// Whether it can be read without asking a device.
    pub fn is_on_host(&self) -> bool {
        let array = self.0.array();
        array.is_none_or(|view| view.buffer.state() != machine::State::Device)
    }

    /// An array whose elements are at the start of the application's own buffer, row-major and packed.
    /// Nothing is copied, so make a new value after writing to the buffer.
    pub fn from_buffer(
        buffer: wgpu::Buffer,
        element: ScalarType,
        shape: &[usize],
    ) -> Result<Self, Failure> {
        let bytes = Array::size_in_bytes(element, shape)
            .unwrap_or(isize::MAX as usize)
            .max(8)
            .next_multiple_of(4);
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        if shape.is_empty() || buffer.size() < bytes as u64 || !buffer.usage().contains(usage) {
            let message = format!(
                "An array needs a dimension, and a buffer of {bytes} bytes with STORAGE and COPY_SRC."
            );
            return Err(Failure::new(FailureKind::Usage, message));
        }
        let shape: Vec<i64> = shape.iter().map(|&extent| extent as i64).collect();
        let view = View::row_major(
            machine::Buffer::new(bytes, machine::State::Undecided),
            element,
            &shape,
        );
        Storage::of(&view).attach(Pooled::borrowed(buffer));
        Ok(Self(machine::Value::Array(view)))
    }
}

impl From<Scalar> for Value {
    fn from(value: Scalar) -> Self {
        Self(machine::Value::Scalar(value))
    }
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self(array.into())
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Value")
            .field("element", &self.element())
            .field("shape", &self.shape())
            .finish()
    }
}
