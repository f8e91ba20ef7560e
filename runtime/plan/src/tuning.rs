//! What can still be set once a plan is built: the costs of placement, and the parameters that were left open.

use crate::{Costs, Plan};
use arrc_values::Declaration;

impl Plan {
    /// Sets a `#[param(NAME)]` that was left open, or one of the [`Costs`]. Any other name changes nothing.
    pub fn tune(&mut self, name: &str, value: i64) {
        let constant = Declaration::tuning_constant(name);
        for function in &mut self.functions {
            if function.constant && function.name == constant {
                function.body.statements.clear();
                function.body.results = vec![value.into()];
            }
        }
        if let Some(placement) = &mut self.placement {
            placement.costs = placement.costs.with_settings([(name, value)]);
            if let Some(device) = &mut placement.device {
                device.tune(name, value);
            }
        }
    }
}

impl Costs {
    /// The names that [`Self::with_settings`] knows.
    pub const SETTINGS: [&str; 7] = [
        "arrc.processor_rate",
        "arrc.device_rate",
        "arrc.device_thread_rate",
        "arrc.transfer_rate",
        "arrc.launch_microseconds",
        "arrc.read_back_microseconds",
        "arrc.start_microseconds",
    ];
}
