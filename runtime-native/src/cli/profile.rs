//! What `arrc run --profile` prints.

use arrc_runtime::Profile;
use arrc_values::Location;
use serde_json::json;

pub struct Report {
    pub seconds: f64,
    /// Of the machine code, if the host's code is not interpreted.
    pub threads: Option<usize>,
    pub profile: Profile,
}

fn line(location: &Option<Location>) -> String {
    location
        .as_ref()
        .map_or("-".to_owned(), |location| location.line.to_string())
}

impl Report {
    fn launches(&self) -> u64 {
        self.profile
            .kernels
            .iter()
            .map(|kernel| kernel.launches)
            .sum()
    }

    pub fn table(&self) -> String {
        let Profile {
            kernels,
            nests,
            read_backs,
            read_back_bytes,
            peak_device_bytes,
            ..
        } = &self.profile;
        let mut text = String::new();
        if !nests.is_empty() {
            text += &format!(
                "{:8} {:>6} {:>9} {:>9} {:>14} {:>14}\n",
                "nest", "line", "processor", "device", "processor ms", "device ms"
            );
        }
        for nest in nests {
            let (runs, [here, there]) = (
                [nest.on_processor, nest.on_device],
                [nest.processor_estimate, nest.device_estimate].map(|own| own / 1e3),
            );
            text += &format!(
                "{:8} {:>6} {:>9} {:>9} {here:>14.3} {there:>14.3}  {}\n",
                nest.summary,
                line(&nest.location),
                runs[0],
                runs[1],
                nest.reason
            );
        }
        if !kernels.is_empty() {
            text += &format!(
                "{:28} {:>6} {:>9} {:>10} {:>13}\n",
                "kernel", "line", "launches", "ms", "bytes"
            );
        }
        for kernel in kernels {
            let (name, launches, time, bytes) = (
                &kernel.name,
                kernel.launches,
                kernel.seconds * 1e3,
                kernel.bytes,
            );
            text += &format!(
                "{name:28} {:>6} {launches:>9} {time:>10.3} {bytes:>13}  {}\n",
                line(&kernel.location),
                kernel.summary
            );
        }
        let host = match self.threads {
            None => "interpreted".to_owned(),
            Some(1) => "machine code on 1 thread".to_owned(),
            Some(threads) => format!("machine code on {threads} threads"),
        };
        text += &format!(
            "{:.3} ms in all; the host's code is {host}\n",
            self.seconds * 1e3
        );
        text + &match self.launches() {
            0 => "Nothing ran on a device.".to_owned(),
            _ => format!(
                "{read_backs} read-backs of {read_back_bytes} bytes; {peak_device_bytes} bytes on the device at most"
            ),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        let kernels = self.profile.kernels.iter().map(|kernel| {
            json!({
                "name": kernel.name,
                "location": kernel.location.as_ref().map(ToString::to_string),
                "summary": kernel.summary,
                "launches": kernel.launches,
                "seconds": kernel.seconds,
                "bytes": kernel.bytes,
            })
        });
        let nests = self.profile.nests.iter().map(|nest| {
            json!({
                "location": nest.location.as_ref().map(ToString::to_string),
                "summary": nest.summary,
                "on_processor": nest.on_processor,
                "on_device": nest.on_device,
                "processor_estimate_seconds": nest.processor_estimate / 1e6,
                "device_estimate_seconds": nest.device_estimate / 1e6,
                "reason": nest.reason,
            })
        });
        json!({
            "seconds": self.seconds,
            "threads": self.threads,
            "nests": nests.collect::<Vec<_>>(),
            "kernels": kernels.collect::<Vec<_>>(),
            "launches": self.launches(),
            "read_backs": self.profile.read_backs,
            "read_back_bytes": self.profile.read_back_bytes,
            "peak_device_bytes": self.profile.peak_device_bytes,
        })
    }
}
