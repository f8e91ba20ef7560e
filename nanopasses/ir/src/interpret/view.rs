//! Arrays as strided views of shared buffers, within a budget.
//!
//! Positions wrap and accesses are checked against the buffer, so a program whose own checks were left
//! out reads zeros and writes nothing rather than fail here.

use arrc_values::{Failure, FailureKind};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// Counts the bytes that a run holds.
pub struct Budget {
    limit: usize,
    used: Cell<usize>,
}

impl Budget {
    pub fn new(limit: usize) -> Rc<Self> {
        Rc::new(Self { limit, used: Cell::new(0) })
    }

    pub fn take(&self, bytes: usize) -> Result<(), Failure> {
        self.used.set(self.used.get().checked_add(bytes).filter(|&used| used <= self.limit).ok_or_else(|| {
            let message = format!("The program needs more than the interpreter's {} MiB of memory.", self.limit >> 20);
            Failure::new(FailureKind::Limit, message)
        })?);
        Ok(())
    }

    pub fn give_back(&self, bytes: usize) {
        self.used.set(self.used.get() - bytes);
    }
}

struct Buffer {
    bytes: RefCell<Vec<u8>>,
    budget: Rc<Budget>,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.budget.give_back(self.bytes.get_mut().len());
    }
}

/// One dimension. The stride is in bytes, and wraps to go backwards.
#[derive(Clone, Copy)]
pub struct Axis {
    pub extent: u64,
    pub stride: usize,
}

#[derive(Clone, Default)]
pub struct View {
    buffer: Option<Rc<Buffer>>,
    /// The size of an element.
    pub width: usize,
    pub offset: usize,
    pub axes: Vec<Axis>,
}

impl View {
    /// Becomes a new row-major array, of `bytes` or else of zeros.
    pub fn allocate(
        &mut self,
        budget: &Rc<Budget>,
        width: usize,
        shape: impl Iterator<Item = u64>,
        bytes: Option<Vec<u8>>,
    ) -> Result<(), Failure> {
        (self.buffer, self.width, self.offset) = (None, width, 0);
        let size = self.lay_out(shape);
        budget.take(bytes.as_ref().map_or(size, Vec::len))?;
        let bytes = RefCell::new(bytes.unwrap_or_else(|| vec![0; size]));
        self.buffer = Some(Rc::new(Buffer { bytes, budget: budget.clone() }));
        Ok(())
    }

    /// Takes row-major strides for a shape, and gives its size in bytes, saturated.
    pub fn lay_out(&mut self, shape: impl Iterator<Item = u64>) -> usize {
        self.axes.clear();
        self.axes.extend(shape.map(|extent| Axis { extent: (extent as i64).max(0) as u64, stride: 0 }));
        self.axes.iter_mut().rev().fold(self.width, |stride, axis| {
            axis.stride = stride;
            stride.saturating_mul(axis.extent.try_into().unwrap_or(usize::MAX))
        })
    }

    /// Looks at the same memory as `other`, with no dimensions yet.
    pub fn share(&mut self, other: &Self) {
        self.buffer.clone_from(&other.buffer);
        (self.width, self.offset) = (other.width, other.offset);
        self.axes.clear();
    }

    pub fn release(&mut self) {
        self.buffer = None;
    }

    pub fn shape(&self) -> impl Iterator<Item = u64> + '_ {
        self.axes.iter().map(|axis| axis.extent)
    }

    pub fn is_row_major(&self) -> bool {
        let step = |stride: usize, axis: &Axis| {
            (axis.extent == 1 || axis.stride == stride).then(|| stride.wrapping_mul(axis.extent as usize))
        };
        self.axes.iter().rev().try_fold(self.width, step).is_some()
    }

    /// Where the element at `indices` starts.
    #[inline(always)]
    pub fn locate(&self, indices: impl IntoIterator<Item = u64>) -> usize {
        let step = |at: usize, (index, axis): (u64, &Axis)| at.wrapping_add((index as usize).wrapping_mul(axis.stride));
        indices.into_iter().zip(&self.axes).fold(self.offset, step)
    }

    #[inline(always)]
    pub fn read(&self, at: usize) -> u64 {
        self.buffer.as_ref().map_or(0, |buffer| read(&buffer.bytes.borrow(), at, self.width))
    }

    #[inline(always)]
    pub fn write(&self, at: usize, bits: u64) {
        if let Some(buffer) = &self.buffer {
            write(&mut buffer.bytes.borrow_mut(), at, self.width, bits);
        }
    }

    /// Runs `action` on the whole buffer.
    pub fn with_bytes(&self, action: impl FnOnce(&mut [u8])) {
        if let Some(buffer) = &self.buffer {
            action(&mut buffer.bytes.borrow_mut());
        }
    }

    /// Becomes a row-major copy of `source`.
    pub fn copy(&mut self, budget: &Rc<Budget>, source: &Self) -> Result<(), Failure> {
        self.allocate(budget, source.width, source.shape(), None)?;
        self.assign(budget, source)
    }

    /// Overwrites the elements with those of `source`, repeated over the leading dimensions that it lacks.
    pub fn assign(&self, budget: &Rc<Budget>, source: &Self) -> Result<(), Failure> {
        let (Some(to), Some(from)) = (&self.buffer, &source.buffer) else { return Ok(()) };
        if Rc::ptr_eq(to, from) {
            let mut apart = Self::default();
            apart.copy(budget, source)?;
            return self.assign(budget, &apart);
        }
        self.transfer(&from.bytes.borrow(), source.offset, &source.axes);
        Ok(())
    }

    pub fn fill(&self, bits: u64) {
        self.transfer(&bits.to_le_bytes(), 0, &[]);
    }

    fn transfer(&self, source: &[u8], from: usize, from_axes: &[Axis]) {
        if self.shape().all(|extent| extent > 0) {
            self.with_bytes(|to| transfer(self.width, (to, self.offset, &self.axes), (source, from, from_axes)));
        }
    }

    /// The elements in row-major order.
    pub fn to_bytes(&self, budget: &Rc<Budget>) -> Result<Vec<u8>, Failure> {
        let mut copy = Self::default();
        copy.copy(budget, self)?;
        let bytes = copy.buffer.as_ref().map(|buffer| buffer.bytes.take()).unwrap_or_default();
        budget.give_back(bytes.len());
        Ok(bytes)
    }
}

fn transfer(width: usize, to: (&mut [u8], usize, &[Axis]), from: (&[u8], usize, &[Axis])) {
    let ((target, mut to, to_axes), (source, mut from, from_axes)) = (to, from);
    let Some((to_axis, to_inner)) = to_axes.split_first() else {
        return write(target, to, width, read(source, from, width));
    };
    let (from_axis, from_inner) = match from_axes.split_first() {
        Some((axis, inner)) if from_axes.len() >= to_axes.len() => (*axis, inner),
        _ => (Axis { extent: to_axis.extent, stride: 0 }, from_axes),
    };
    let count = to_axis.extent.min(from_axis.extent) as usize;
    if to_inner.is_empty() && to_axis.stride == width && from_axis.stride == width {
        let run = |start: usize| start..start.saturating_add(count.saturating_mul(width));
        if let (Some(target), Some(source)) = (target.get_mut(run(to)), source.get(run(from))) {
            target.copy_from_slice(source);
        }
        return;
    }
    for _ in 0..count {
        if to_inner.is_empty() {
            write(target, to, width, read(source, from, width));
        } else {
            transfer(width, (target, to, to_inner), (source, from, from_inner));
        }
        (to, from) = (to.wrapping_add(to_axis.stride), from.wrapping_add(from_axis.stride));
    }
}

#[inline(always)]
fn read(bytes: &[u8], at: usize, width: usize) -> u64 {
    let bytes = bytes.get(at..).unwrap_or_default();
    match width {
        4 => bytes.first_chunk().map_or(0, |word| u32::from_le_bytes(*word).into()),
        8 => bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word)),
        2 => bytes.first_chunk().map_or(0, |word| u16::from_le_bytes(*word).into()),
        _ => bytes.first().map_or(0, |&byte| byte.into()),
    }
}

#[inline(always)]
pub fn write(bytes: &mut [u8], at: usize, width: usize, bits: u64) {
    #[inline(always)]
    fn put<const WIDTH: usize>(bytes: &mut [u8], value: [u8; WIDTH]) {
        if let Some(place) = bytes.first_chunk_mut() {
            *place = value;
        }
    }
    let bytes = bytes.get_mut(at..).unwrap_or_default();
    match width {
        4 => put(bytes, (bits as u32).to_le_bytes()),
        8 => put(bytes, bits.to_le_bytes()),
        2 => put(bytes, (bits as u16).to_le_bytes()),
        _ => put(bytes, [bits as u8]),
    }
}
