//! Takes records and sums apart, so that every value is a scalar or an array of scalars, and gives each its shape.
//!
//! ```text
//! let ps = replicate n {x = a, y = b}            let xs: [n]f32 = replicate a
//! let p = ps[i]                           =>     let ys: [n]f32 = replicate b
//! in p.y                                         let x = xs[i]  let y = ys[i]  in y
//! ```
//!
//! An array of records is a record of arrays. A sum is a record of its tag and every constructor's payload, and the
//! absent payloads are zeros. `()` is the leaf `false`, so that an array of it keeps its shape.

mod arrays;
mod closures;
mod control;
mod flattener;
mod functions;
mod layout;
mod ownership;
mod parallel;
mod statement;
mod value;

use crate::first_order::{Guarded, Program};
use arrc_ir::{self as ir, Differentiable, Pass, PassError};
use flattener::Flattener;

pub struct Flatten;

impl Pass for Flatten {
    type From = Program<Guarded>;
    type To = ir::Program<Differentiable>;
    const NAME: &'static str = "flatten";

    fn run(&self, program: Self::From) -> Result<Self::To, PassError> {
        let mut names = ir::Names::default();
        let mut flattener = Flattener::new(&program, &mut names);
        let entries = program.entries.iter().map(|entry| {
            let function = flattener.flat_function(entry.function)?;
            Ok(ir::Entry {
                name: entry.name.clone(),
                signature: entry.signature.clone(),
                function,
            })
        });
        let entries = entries.collect::<Result<_, PassError>>()?;
        let Flattener {
            functions,
            finished,
            constants,
            ..
        } = flattener;
        let mut flat = ir::Program {
            names,
            origins: program.origins,
            functions,
            entries,
        };
        closures::close_recursive_functions(&mut flat, &finished);
        ownership::settle(&mut flat, &finished, &constants);
        Ok(flat)
    }
}
