//! Lowers the core to Loops: the one way in which any code reaches the host.
//!
//! ```text
//! let ys = map i < n do xs[i] * 2      ys = allocate(n)
//!                                 =>   parallel task < tasks
//!                                        for all i in first..last
//!                                          ys[i] <- xs[offset + i] * 2
//! ```
//!
//! An array is a view, which exists only here: slices and transpositions become arithmetic on indices.
//!
//! | File | Lowers |
//! | --- | --- |
//! | [`state`], [`tables`] | nothing: they hold the values of names, and the plan so far |
//! | [`functions`] | functions and calls |
//! | [`statements`] | blocks, branches and loops |
//! | [`halves`] | the arrays that an inner loop carries |
//! | [`arrays`] | making and copying arrays |
//! | [`maps`] | a map, on one thread or as [`tasks`] |
//! | [`totals`] | reductions and scans |
//! | [`bins`] | scatters, histograms and accumulators |
//! | [`nests`] | the choice of a side, from an estimate of the [`work`] |

mod arrays;
mod bins;
mod functions;
mod halves;
mod maps;
mod nests;
mod state;
mod statements;
mod stretches;
mod tables;
mod tasks;
mod totals;
mod work;

pub use state::{Launcher, Lowering, Value};

use crate::place::Placed;
use arrc_ir::{Language, Pass, PassError, Program};
use arrc_plan::{Costs, Hardware, Placement, Plan};
use tables::Side;

pub struct LowerToLoops {
    pub costs: Costs,
    /// Whether the plan is meant to become machine code, for which a short loop is faster than a routine.
    pub for_machine_code: bool,
    /// Whether it marks the stretches that a profile times.
    pub is_timed: bool,
}

impl Pass for LowerToLoops {
    type From = Placed;
    type To = Plan;
    const NAME: &'static str = "lower-to-loops";

    fn run(&self, Placed { program, nests, .. }: Placed) -> Result<Plan, PassError> {
        let side = if nests.is_empty() {
            Side::Host
        } else {
            Side::Either
        };
        let mut plan = functions::lower(
            &program,
            Plan::new(None),
            side,
            &nests,
            None,
            self.for_machine_code,
            self.is_timed,
        )?;
        let nests: Vec<_> = nests.into_iter().map(|nest| nest.description).collect();
        plan.placement = (!nests.is_empty()).then_some(Placement {
            nests,
            costs: self.costs,
            device: None,
        });
        Ok(plan)
    }
}

/// Lowers a program whose parallel operations are all launches, which `launcher` writes the code for.
pub fn lower_with_launches<L: Language>(
    program: &Program<L>,
    hardware: Hardware,
    launcher: &dyn Launcher<L>,
) -> Result<Plan, PassError> {
    functions::lower(
        program,
        Plan::new(Some(hardware)),
        Side::Either,
        &[],
        Some(launcher),
        false,
        false,
    )
}
