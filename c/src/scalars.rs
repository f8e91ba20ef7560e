//! Calls of an entry point that takes and gives only a few scalars, which go straight to and from its words.

use crate::handle::{read_bits, write_bits};
use arrc_interface::{Form, Interface, Port};
use arrc_runtime::Program;
use arrc_values::{Failure, ScalarType};
use std::ffi::c_void;

const MOST: usize = 8;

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
