//! Opens the adapter that a user names, or the best.

use crate::error::{Error, Status};
use crate::stack::with_deep_stack;
use arrc_runtime::Device;
use std::sync::OnceLock;

pub use arrc_adapters::adapters;

/// Opens the best adapter, or the best that has `wanted` in its name or as its number.
pub fn open(wanted: Option<&str>, portable: bool) -> Result<Device, Error> {
    let Some(adapter) = arrc_adapters::find(wanted) else {
        let sentence = match wanted {
            Some(wanted) => format!("No adapter matches `{wanted}`. `arrc devices` lists them."),
            None => {
                "There is no GPU adapter. Install a Vulkan, Metal or DX12 driver, or use `--backend cpu`.".into()
            }
        };
        return Err(Error::new(Status::Unsupported, sentence));
    };
    Ok(arrc_adapters::open(&adapter, portable)?)
}

/// The search for an adapter to share a program with. It happens once, when one is first wanted.
#[derive(Debug, Default)]
pub struct Search {
    pub(crate) portable: bool,
    /// Whether a software adapter may stand in for hardware.
    pub(crate) takes_software: bool,
    pub(crate) found: OnceLock<Option<Device>>,
}

impl Search {
    pub(crate) fn finding(device: Device) -> Self {
        Self {
            found: Some(device).into(),
            ..Self::default()
        }
    }

    /// Whether it may find something, as far as can be told without loading any driver.
    pub(crate) fn has_hope(&self) -> bool {
        self.found.get().map_or_else(
            || self.takes_software || arrc_adapters::may_have_hardware(),
            Option::is_some,
        )
    }
}

impl arrc_api::Adapters for Search {
    fn open(&self) -> Option<Device> {
        self.found
            .get_or_init(|| arrc_adapters::open_best(self.takes_software, self.portable))
            .clone()
    }

    fn with_deep_stack(&self, work: &mut (dyn FnMut() + Send)) {
        // If this fails there is no plan for the device, and the processor does the work.
        with_deep_stack(work).ok();
    }
}
