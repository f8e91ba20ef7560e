//! How scalars pass between C and a program.

use arrc_interface::{Form, Interface, Port};
use arrc_runtime::Program;
use arrc_values::{Failure, Scalar, ScalarType};
use std::ffi::c_void;

const MOST: usize = 8;

/// # Safety
/// A C value of the type is at the address.
#[inline]
pub unsafe fn read_bits(ty: ScalarType, address: *const c_void) -> u64 {
    use ScalarType::*;
    // SAFETY: the caller's promise.
    unsafe {
        match ty {
            I32 | U32 | F32 => (*address.cast::<u32>()).into(),
            I64 | U64 | F64 => *address.cast::<u64>(),
            I16 | U16 | F16 => (*address.cast::<u16>()).into(),
            I8 | U8 => (*address.cast::<u8>()).into(),
            Bool => (*address.cast::<u8>() != 0).into(),
        }
    }
}

/// # Safety
/// There is room for a C value of the type at the address.
#[inline]
pub unsafe fn write_bits(ty: ScalarType, bits: u64, address: *mut c_void) {
    use ScalarType::*;
    // SAFETY: the caller's promise.
    unsafe {
        match ty {
            I32 | U32 | F32 => address.cast::<u32>().write(bits as u32),
            I64 | U64 | F64 => address.cast::<u64>().write(bits),
            I16 | U16 | F16 => address.cast::<u16>().write(bits as u16),
            I8 | U8 | Bool => address.cast::<u8>().write(bits as u8),
        }
    }
}

/// # Safety
/// As for [`read_bits`].
#[inline]
pub unsafe fn read_scalar(ty: ScalarType, address: *const c_void) -> Scalar {
    // SAFETY: the caller's promise.
    Scalar::from_bits(ty, unsafe { read_bits(ty, address) })
}

/// A call of an entry point that takes and gives only a few scalars, which go straight to and from its words.
pub struct ScalarCall {
    inputs: Vec<ScalarType>,
    outputs: Vec<ScalarType>,
}

impl ScalarCall {
    pub fn of(interface: &Interface, inputs: &[Port], outputs: &[Port]) -> Option<Self> {
        let scalar = |port: &Port| match interface[port.ty].form {
            Form::Scalar(ty) => Some(ty),
            _ => None,
        };
        let types = |ports: &[Port]| ports.iter().map(scalar).collect::<Option<Vec<_>>>();
        let (inputs, outputs) = (types(inputs)?, types(outputs)?);
        // `()` is split into no outputs, but has a word.
        (inputs.len() <= MOST && (1..=MOST).contains(&outputs.len()))
            .then_some(Self { inputs, outputs })
    }

    /// # Safety
    /// This describes the entry point, which the program [runs alone](Program::runs_alone), and the lists have an
    /// address for each of its results and parameters.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        program: &mut Program,
        entry: usize,
        outputs: *const *mut c_void,
        inputs: *const *const c_void,
    ) -> Result<(), Failure> {
        let mut words = [0; MOST];
        // SAFETY: the caller's promises.
        unsafe {
            for (position, (word, ty)) in words.iter_mut().zip(&self.inputs).enumerate() {
                *word = read_bits(*ty, *inputs.add(position));
            }
            program.call_on_words(entry, &mut words)?;
            for (position, (word, ty)) in words.iter().zip(&self.outputs).enumerate() {
                write_bits(*ty, *word, *outputs.add(position));
            }
        }
        Ok(())
    }
}
