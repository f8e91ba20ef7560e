//! What a compilation is asked for.

use arrc_middle::Derivation;
use arrc_plan::{Hardware, Schedule};
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Options {
    pub hardware: Hardware,
    /// The schedule, if not the one that suits the hardware.
    pub schedule: Option<Schedule>,
    /// The values of `#[param(NAME)]`.
    pub parameters: BTreeMap<String, i64>,
    /// Compile only this entry point.
    pub entry: Option<String>,
    /// In its place, compile this derivative of it, or with several, each of the one before.
    pub derivations: Vec<Derivation>,
    /// In its place, compile its value and its derivatives in both modes, as [`arrc_middle::AddProbes`] makes them.
    pub probes: bool,
    /// Run the optional passes.
    pub optimise: bool,
    /// A faulty optional pass is an internal error, rather than rolled back.
    pub strict: bool,
    /// Verify after every pass, not only the optional ones.
    pub verify_each: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            hardware: Hardware::PORTABLE,
            schedule: None,
            parameters: BTreeMap::new(),
            entry: None,
            derivations: Vec::new(),
            probes: false,
            optimise: true,
            strict: false,
            verify_each: cfg!(debug_assertions),
        }
    }
}

impl Options {
    /// The parameter that makes the first NaN or infinity a failure.
    pub const DEBUG_NANS: &str = "arrc.debug_nans";
    /// The parameter that marks the processor's code for a profile.
    pub const PROFILE: &str = "arrc.profile";

    pub(crate) fn is_set(&self, switch: &str) -> bool {
        self.parameters.get(switch).is_some_and(|value| *value != 0)
    }

    pub(crate) fn target_hardware(&self) -> Hardware {
        Hardware {
            schedule: self.schedule.unwrap_or(self.hardware.schedule),
            ..self.hardware
        }
    }
}

/// Which back end a program goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Plain loops, with every scalar operator left to its definition.
    Interpreter,
    Processor,
    /// As `Processor`, with nests that a device may take over.
    Placed,
    Device,
}
