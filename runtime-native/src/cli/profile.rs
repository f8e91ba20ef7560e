//! What `arrc run --profile` prints, and the timeline that it writes.

use arrc_runtime::{Event, KernelProfile, Profile, Subject};
use arrc_values::Location;
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// The table gathers the rest in one row.
const MOST_ROWS: usize = 25;

pub struct Report {
    /// When the run started, by the clock of the profile's events.
    pub start: f64,
    pub seconds: f64,
    /// Of the machine code, if the host's code is not interpreted.
    pub threads: Option<usize>,
    pub profile: Profile,
}

/// All that one side did for one line, reached by one chain of calls.
#[derive(Default)]
struct Row<'a> {
    seconds: f64,
    runs: u64,
    /// Forms, or the names of kernels.
    parts: Vec<&'a str>,
}

/// The lines in the user's files, innermost first.
fn place<'a>(locations: impl IntoIterator<Item = &'a Location>) -> String {
    let own = locations.into_iter().filter(|own| !own.in_prelude());
    let mut lines: Vec<String> = own
        .map(|own| format!("{}:{}", own.file, own.line))
        .collect();
    lines.dedup();
    if lines.is_empty() {
        "-".into()
    } else {
        lines.join(" < ")
    }
}

fn kernel_place(kernel: &KernelProfile) -> String {
    place(kernel.location.iter().chain(&kernel.calls))
}

/// Lines whose cells are padded to one width. The first `numbers` columns are set to the right.
fn columns<const N: usize>(rows: &[[String; N]], numbers: usize) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).enumerate();
        let cells = cells.map(|(column, (cell, width))| match column < numbers {
            true => format!("{cell:>width$}  "),
            false => format!("{cell:width$}  "),
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

impl Report {
    fn launches(&self) -> u64 {
        self.profile
            .kernels
            .iter()
            .map(|kernel| kernel.launches)
            .sum()
    }

    /// With its side and place, and the slowest first.
    fn rows(&self) -> Vec<((&'static str, String), Row<'_>)> {
        let stretches = self.profile.stretches.iter();
        let stretches = stretches.map(|own| {
            (
                ("processor", place(&own.locations)),
                own.activity,
                own.runs,
                own.seconds,
            )
        });
        let kernels = self.profile.kernels.iter();
        let kernels = kernels.map(|own| {
            (
                ("device", kernel_place(own)),
                &*own.name,
                own.launches,
                own.seconds,
            )
        });
        let mut parts: Vec<_> = stretches.chain(kernels).collect();
        parts.sort_by(|a, b| b.3.total_cmp(&a.3));
        let mut rows: BTreeMap<_, Row> = BTreeMap::new();
        for (key, part, runs, seconds) in parts {
            let row = rows.entry(key).or_default();
            (row.runs, row.seconds) = (row.runs + runs, row.seconds + seconds);
            row.parts
                .extend((!row.parts.contains(&part)).then_some(part));
        }
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by(|a, b| b.1.seconds.total_cmp(&a.1.seconds));
        rows
    }

    fn times(&self) -> String {
        let line = |seconds: f64, [runs, side, place, what]: [&str; 4]| {
            let share = 100.0 * seconds / self.seconds.max(f64::MIN_POSITIVE);
            let (time, share) = (format!("{:.3}", seconds * 1e3), format!("{share:.1}%"));
            [&time, &share, runs, side, place, what].map(String::from)
        };
        let mut lines =
            vec![["ms", "share", "runs", "on", "place < called from", "what"].map(String::from)];
        let (rows, mut rest) = (self.rows(), self.seconds);
        for ((side, place), row) in rows.iter().take(MOST_ROWS) {
            lines.push(line(
                row.seconds,
                [&row.runs.to_string(), side, place, &row.parts.join(", ")],
            ));
            rest -= row.seconds;
        }
        let others = match rows.len().saturating_sub(MOST_ROWS) {
            0 => "elsewhere".into(),
            more => format!("{more} more places, and elsewhere"),
        };
        lines.push(line(rest.max(0.0), ["", "", &others, ""]));
        lines.push(line(self.seconds, ["", "", "in all", ""]));
        columns(&lines, 3)
    }

    fn nests(&self) -> String {
        let head = [
            "on processor",
            "on device",
            "estimated ms here",
            "there",
            "nest",
            "why",
        ];
        let rows = self.profile.nests.iter().map(|nest| {
            [
                nest.on_processor.to_string(),
                nest.on_device.to_string(),
                format!("{:.3}", nest.processor_estimate / 1e3),
                format!("{:.3}", nest.device_estimate / 1e3),
                format!("{} at {}", nest.summary, place(&nest.location)),
                nest.reason.into(),
            ]
        });
        let lines: Vec<_> = [head.map(String::from)].into_iter().chain(rows).collect();
        if lines.len() > 1 {
            columns(&lines, 4) + "\n"
        } else {
            String::new()
        }
    }

    pub fn table(&self) -> String {
        let Profile {
            read_backs,
            read_back_bytes,
            peak_device_bytes,
            ..
        } = &self.profile;
        let host = match self.threads {
            None => "interpreted".to_owned(),
            Some(1) => "machine code on 1 thread".to_owned(),
            Some(threads) => format!("machine code on {threads} threads"),
        };
        let device = match self.launches() {
            0 => "Nothing ran on a device.".to_owned(),
            launches => format!(
                "The device had {launches} launches, {read_backs} read-backs of {read_back_bytes} bytes, \
                 and {peak_device_bytes} bytes at most."
            ),
        };
        format!(
            "{}\n{}The host's code is {host}. {device}",
            self.times(),
            self.nests()
        )
    }

    pub fn json(&self) -> Value {
        let places = self.rows().into_iter().map(|((side, place), row)| {
            json!({"place": place, "side": side, "parts": row.parts, "runs": row.runs, "seconds": row.seconds})
        });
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
            "places": places.collect::<Value>(),
            "nests": nests.collect::<Value>(),
            "kernels": kernels.collect::<Value>(),
            "launches": self.launches(),
            "read_backs": self.profile.read_backs,
            "read_back_bytes": self.profile.read_back_bytes,
            "peak_device_bytes": self.profile.peak_device_bytes,
        })
    }

    /// In the Trace Event Format, with a track for each side.
    pub fn timeline(&self, entry: &str) -> String {
        const TRACKS: [(u8, &str); 2] = [(1, "processor"), (2, "device")];
        let slice = |track: u8, name: &str, details: Value, start: f64, seconds: f64| {
            // Both ends are rounded alike, so that a slice stays inside the one around it.
            let [start, end] =
                [start, start + seconds].map(|time| ((time - self.start) * 1e6).round() as i64);
            json!({"ph": "X", "pid": 1, "tid": track, "name": name, "args": details, "ts": start, "dur": end - start})
        };
        let event = |Event {
                         subject,
                         start,
                         seconds,
                         ..
                     }: &Event| match subject {
            Subject::Stretch(position) => {
                let own = self.profile.stretches.get(*position)?;
                let name = format!("{} at {}", own.activity, place(&own.locations));
                Some(slice(1, &name, json!({}), *start, *seconds))
            }
            Subject::Kernel(name) => {
                let own = self.profile.kernels.iter().find(|own| own.name == *name)?;
                let details = json!({"place": kernel_place(own), "layout": own.summary});
                Some(slice(2, name, details, *start, *seconds))
            }
        };
        let names = TRACKS.map(|(track, name)| {
            json!({"ph": "M", "pid": 1, "tid": track, "name": "thread_name", "args": {"name": name}})
        });
        let whole = slice(1, entry, json!({}), self.start, self.seconds);
        // Events are in the order of their ends, and a slice must come before those inside it.
        let events = self.profile.events.iter().rev().filter_map(event);
        let lines = names.into_iter().chain([whole]).chain(events);
        let lines: Vec<String> = lines.map(|own| own.to_string()).collect();
        format!("{{\"traceEvents\": [\n{}\n]}}\n", lines.join(",\n"))
    }
}
