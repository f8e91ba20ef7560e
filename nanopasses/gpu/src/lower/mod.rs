//! Writes the host's code: the one lowering to Loops, and for each launch the [`dispatch`] of its job.

mod dispatch;

use crate::imperative::Imperative;
use crate::job::{Jobs, Room};
use arrc_ir::{Pass, PassError};

pub struct WriteHostCode;

impl Pass for WriteHostCode {
    type From = Jobs<Room>;
    type To = Imperative;
    const NAME: &'static str = "write-host-code";

    fn run(&self, jobs: Self::From) -> Result<Self::To, PassError> {
        let launches = dispatch::Launches {
            jobs: &jobs.jobs,
            kernels: Default::default(),
        };
        let plan = arrc_loops::lower_with_launches(&jobs.program, jobs.hardware, &launches)?;
        Ok(Imperative {
            plan,
            kernels: launches.kernels.into_inner(),
        })
    }
}
