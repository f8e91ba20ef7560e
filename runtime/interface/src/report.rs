//! The profile, in the form that `futhark profile` reads.

use arrc_runtime::Profile;
use arrc_values::Location;
use serde_json::{Value, json};

#[derive(Default)]
pub struct Recorder {
    pub is_enabled: bool,
    pub is_paused: bool,
    events: Vec<Value>,
    peak_device_bytes: u64,
}

impl Recorder {
    /// Notes a call, and each kernel and timed stretch in it.
    pub fn record(&mut self, entry: &str, seconds: f64, profile: &Profile) {
        self.peak_device_bytes = self.peak_device_bytes.max(profile.peak_device_bytes);
        if !self.is_enabled || self.is_paused {
            return;
        }
        let event = |name: &str, description: String, place: Option<&Location>, seconds: f64| {
            json!({
                "name": name,
                "description": description,
                "provenance": place.map_or("unknown".into(), ToString::to_string),
                "details": {},
                "duration": seconds * 1e6,
            })
        };
        let kernels = profile.kernels.iter().map(|kernel| {
            let description = format!("{} launches: {}", kernel.launches, kernel.summary);
            event(
                &kernel.name,
                description,
                kernel.location.as_ref(),
                kernel.seconds,
            )
        });
        self.events.extend(kernels);
        let stretches = profile.stretches.iter().map(|stretch| {
            let place = stretch.locations.iter().find(|own| !own.in_prelude());
            let name = place.map_or(stretch.activity.into(), |place| {
                format!("{} at {place}", stretch.activity)
            });
            event(
                &name,
                format!("{} runs on the processor", stretch.runs),
                place,
                stretch.seconds,
            )
        });
        self.events.extend(stretches);
        let inner = profile.kernels.iter().map(|kernel| kernel.seconds);
        let inner: f64 = inner
            .chain(profile.stretches.iter().map(|own| own.seconds))
            .sum();
        let description = format!("A call of `{entry}`, apart from its other events");
        (self.events).push(event(entry, description, None, (seconds - inner).max(0.0)));
    }

    /// The events since the last report, with durations in microseconds.
    pub fn report(&mut self) -> String {
        let memory = match self.peak_device_bytes {
            0 => json!({}),
            bytes => json!({ "device": bytes }),
        };
        json!({"memory": memory, "events": std::mem::take(&mut self.events)}).to_string()
    }
}

/// A line for the log.
pub fn describe_call(entry: &str, seconds: f64, profile: &Profile) -> String {
    let launches: u64 = profile.kernels.iter().map(|kernel| kernel.launches).sum();
    let (time, read_backs) = (seconds * 1e3, profile.read_backs);
    format!("Called `{entry}`: {time:.3} ms, {launches} launches, {read_backs} read-backs.")
}
