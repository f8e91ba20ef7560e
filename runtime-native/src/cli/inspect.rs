//! The commands that only look: `check`, `dump`, `passes` and `devices`.

use super::flags::{BackendChoice, Flags, Timings};
use super::terminal::{Outcome, emit, tell};
use crate::{Error, Options, Source, Status, adapter};
use arrc_pipeline::{Observer, Route, Stage, Step};
use arrc_runtime::{Hardware, Schedule};
use std::ops::ControlFlow;
use std::path::PathBuf;

/// Checks every file, and ends as the last that fails does.
pub fn check(files: &[PathBuf]) -> Outcome {
    let mut failed = None;
    for file in files {
        match Source::read(file).and_then(|source| source.check()) {
            Ok(warnings) => tell(warnings),
            Err(error) => failed.replace(error).into_iter().for_each(tell),
        }
    }
    failed.map_or(Ok(()), Err)
}

#[derive(clap::Args)]
pub struct Dump {
    file: PathBuf,
    /// A name from `arrc passes`, or `all` [default: the last that the back end runs]
    #[arg(long, value_name = "PASS")]
    after: Option<String>,
    /// Compile only this entry point
    #[arg(short, long)]
    entry: Option<String>,
    #[command(flatten)]
    flags: Flags,
}

/// Keeps the text of the program after one pass, or after each that changes it.
struct Dumper {
    wanted: Option<String>,
    previous: String,
    text: String,
    timings: Timings,
    reached: bool,
}

impl Observer for Dumper {
    fn now(&self) -> f64 {
        self.timings.now()
    }

    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        self.timings.after(step, program)?;
        if self.wanted.as_ref() == Some(&step.name) {
            (self.text, self.reached) = (program.listing().text, true);
            return ControlFlow::Break(());
        }
        if self.wanted.is_none() {
            let listing = program.listing().text;
            self.text += &format!(
                "-- after {}\n{}",
                step.name,
                if listing == self.previous {
                    ""
                } else {
                    &listing
                }
            );
            self.previous = listing;
        }
        ControlFlow::Continue(())
    }

    fn rejected(&mut self, step: &Step, program: &dyn Stage) {
        self.text += &format!(
            "-- after {}, which does not verify\n{}",
            step.name,
            program.listing().text
        );
    }
}

impl Dump {
    pub fn run(self) -> Outcome {
        let source = Source::read(&self.file)?;
        let has = |route: &Route| {
            arrc_pipeline::steps(*route)
                .iter()
                .any(|step| Some(&step.name) == self.after.as_ref())
        };
        let mut route = self.flags.route()?;
        // Under `auto`, naming one of the device's passes asks for the program as the device would get it.
        if self.flags.backend == BackendChoice::Auto && !has(&route) && has(&Route::Device) {
            route = Route::Device;
        }
        let mut steps = arrc_pipeline::steps(route);
        let options = Options {
            entry: self.entry,
            ..self.flags.options()
        };
        steps.retain(|step| !(step.optional && options.unoptimised));
        let wanted = match self.after {
            None => steps.pop().map(|step| step.name),
            Some(all) if all == "all" => None,
            Some(name) if steps.iter().any(|step| step.name == name) => Some(name),
            Some(name) => {
                return Err(Error::usage(format!(
                    "No pass `{name}` runs here. `arrc passes` lists them."
                )));
            }
        };
        let hardware = if route == Route::Device {
            self.flags.hardware()?
        } else {
            Hardware::PORTABLE
        };
        let timings = self.flags.timings();
        let mut dumper = Dumper {
            wanted,
            previous: String::new(),
            text: String::new(),
            timings,
            reached: false,
        };
        let outcome = source.compile(hardware, &options, &mut dumper, |compiler, file| {
            compiler.compile(file, route)
        });
        emit(dumper.text)?;
        match outcome {
            Ok(compiled) => tell(compiled.warnings),
            Err(warnings) if dumper.reached => tell(warnings),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

pub fn passes() -> Outcome {
    let [processor, device] = [Route::Processor, Route::Device].map(arrc_pipeline::steps);
    let shared = processor
        .iter()
        .zip(&device)
        .take_while(|(one, other)| one.name == other.name)
        .count();
    let line = |step: &Step, side: &str| {
        let optional = if step.optional { "optional" } else { "" };
        format!("{:32} {:24} {optional:9} {side}", step.name, step.language)
            .trim_end()
            .to_owned()
            + "\n"
    };
    let parts = [
        (&device[..shared], ""),
        (&processor[shared..], "for the processor"),
        (&device[shared..], "for a device"),
    ];
    emit(
        parts
            .into_iter()
            .flat_map(|(steps, side)| steps.iter().map(move |step| line(step, side)))
            .collect::<String>(),
    )
}

pub fn devices() -> Outcome {
    let adapters = adapter::adapters();
    if adapters.is_empty() {
        return Err(Error::new(
            Status::Unsupported,
            "There is no GPU adapter. Programs run on the processor.",
        ));
    }
    for (number, adapter) in adapters.iter().enumerate() {
        let (info, limits) = (adapter.get_info(), adapter.limits());
        let hardware = arrc_runtime::hardware_of(&info, adapter.features(), &limits);
        let native = |has| if has { "native" } else { "emulated" };
        let rows = [
            (
                "driver",
                format!("{:?}, {} {}", info.backend, info.driver, info.driver_info),
            ),
            ("type", format!("{:?}", info.device_type)),
            (
                "schedule",
                if hardware.schedule == Schedule::Cpu {
                    "cpu"
                } else {
                    "gpu"
                }
                .to_owned(),
            ),
            ("i64", native(hardware.native_i64).to_owned()),
            ("f64", native(hardware.native_f64).to_owned()),
            (
                "largest array",
                format!("{} MiB", limits.max_buffer_size >> 20),
            ),
            (
                "largest binding",
                format!("{} MiB", limits.max_storage_buffer_binding_size >> 20),
            ),
            (
                "subgroups",
                if hardware.subgroups { "yes" } else { "no" }.to_owned(),
            ),
            ("storage buffers", hardware.storage_buffers.to_string()),
            (
                "workgroup memory",
                format!("{} KiB", hardware.workgroup_bytes >> 10),
            ),
            (
                "long loops",
                if hardware.cuts_loops {
                    "cut short by the driver, and reported"
                } else {
                    "run"
                }
                .to_owned(),
            ),
        ];
        let rows: String = rows
            .iter()
            .map(|(name, value)| format!("   {name:17} {value}\n"))
            .collect();
        emit(format!(
            "{number}: {}{}\n{rows}",
            info.name,
            if number == 0 { " (default)" } else { "" }
        ))?;
    }
    Ok(())
}
