//! Flat leaves, from Python's objects and back.

use crate::errors::{ArgumentError, of_failure};
use crate::fork::{Local, released};
use arrc_api::{Exclusive, Foreign, SourceMap, Value};
use arrc_values::{Failure, Scalar, ScalarType};
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::types::PyTuple;
use pyo3::{IntoPyObjectExt, ffi, prelude::*};
use std::ffi::c_int;

/// An array that stays where it is between calls.
#[pyclass(frozen, module = "arrc._native")]
pub struct Leaf(pub Local<Value>);

#[pymethods]
impl Leaf {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.shape())
    }

    #[getter]
    fn is_on_host(&self) -> bool {
        self.0.is_on_host()
    }
}

/// A result's bytes, for NumPy to make an array over.
#[pyclass(frozen, module = "arrc._native")]
pub struct Memory(Local<Exclusive>);

#[pymethods]
impl Memory {
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.0.shape())
    }

    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let array = &this.get().0;
        let (start, length) = (array.start().cast(), array.bytes() as ffi::Py_ssize_t);
        // SAFETY: Python passes a view to fill. That takes a reference to this object, which keeps the bytes alive.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, length, 0, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}

/// An argument, held so that it needs the interpreter no longer.
pub enum Argument {
    Ready(Value),
    Lent(PyUntypedBuffer, ScalarType),
}

impl Argument {
    /// The Python half has already checked that the number fits.
    pub fn scalar(object: &Bound<PyAny>, element: ScalarType) -> PyResult<Self> {
        let scalar = match element {
            ScalarType::Bool => object.is_truthy()?.into(),
            _ if element.is_float() => Scalar::from_f64(element, object.extract()?),
            _ if element.is_signed() => Scalar::from_i64(element, object.extract()?),
            _ => Scalar::from_bits(element, object.extract()?),
        };
        Ok(Self::Ready(scalar.into()))
    }

    pub fn array(object: &Bound<PyAny>) -> PyResult<Self> {
        if let Ok(leaf) = object.cast_exact::<Leaf>() {
            return Ok(Self::Ready(leaf.get().0.clone()));
        }
        let buffer = PyUntypedBuffer::get(object)?;
        let element = element_of(&buffer)?;
        Ok(Self::Lent(buffer, element))
    }

    /// # Safety
    /// Neither the value nor any view of it outlives this argument.
    pub unsafe fn value(&self) -> Result<Value, Failure> {
        match self {
            Self::Ready(value) => Ok(value.clone()),
            // SAFETY: an exporter keeps its memory while the buffer is held, which the caller promises to be long
            // enough. As with NumPy's own operations, it is for the user not to write to it from another thread.
            Self::Lent(buffer, element) => unsafe {
                Value::borrowed(Foreign {
                    start: buffer.buf_ptr().cast(),
                    element: *element,
                    shape: buffer.shape(),
                    strides: buffer.strides(),
                })
            },
        }
    }
}

pub fn element_of(buffer: &PyUntypedBuffer) -> PyResult<ScalarType> {
    let format = buffer.format();
    let found = ElementType::from_format(format);
    let fits = |element: &ScalarType| {
        let bytes = element.bytes();
        let wanted = match element {
            ScalarType::Bool => ElementType::Bool,
            _ if element.is_float() => ElementType::Float { bytes },
            _ if element.is_signed() => ElementType::SignedInteger { bytes },
            _ => ElementType::UnsignedInteger { bytes },
        };
        found == wanted && bytes == buffer.item_size()
    };
    let is_plain = buffer.suboffsets().is_none() && !matches!(format.to_bytes(), [b'>' | b'!', ..]);
    let element = ScalarType::ALL.into_iter().find(fits).filter(|_| is_plain);
    element.ok_or_else(|| {
        ArgumentError::new_err(format!("Futhark has no arrays of the format {format:?}."))
    })
}

/// One leaf of a result.
pub enum Outcome {
    Scalar(Scalar),
    Kept(Value),
    Given(Exclusive),
}

impl Outcome {
    pub fn into_python(self, py: Python) -> PyResult<Py<PyAny>> {
        match self {
            Self::Kept(value) => Leaf(Local::new(value)).into_py_any(py),
            Self::Given(array) => Memory(Local::new(array)).into_py_any(py),
            Self::Scalar(scalar) => match scalar.float() {
                Some(float) => float.into_py_any(py),
                None => scalar.integer().into_py_any(py),
            },
        }
    }
}

/// A copy of an array, which no later change to the array reaches.
#[pyfunction]
pub fn keep(array: &Bound<PyAny>) -> PyResult<Leaf> {
    let argument = Argument::array(array)?;
    // SAFETY: only an owned copy leaves this closure.
    let copy = released(array.py(), || unsafe { argument.value() }?.into_owned())?;
    copy.map(|value| Leaf(Local::new(value)))
        .map_err(|failure| of_failure(&failure, &SourceMap::default()))
}
