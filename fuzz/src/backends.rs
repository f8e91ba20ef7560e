//! The ways to run a program.

use arrc::runtime::{Device, Hardware, Schedule};
use arrc::values::{Array, Signature};
use arrc::{Backend, Error, Options, Program, Source};

#[derive(Clone)]
pub struct Way {
    pub name: &'static str,
    engine: Engine,
    unoptimised: bool,
}

#[derive(Clone)]
enum Engine {
    Backend(Backend),
    /// A device, with kernels that are compiled as if it were this hardware.
    Kernels(Box<Device>, Hardware),
}

/// Settings under which small arrays reach the kernels of large ones: with many rows, and with few.
const SETTINGS: [&[(&str, i64)]; 4] = [
    &[],
    &[("arrc.eager", 1), ("arrc.sequential_width", 0), ("arrc.saturating_threads", 2)],
    &[("arrc.eager", 1), ("arrc.sequential_width", 0)],
    &[("arrc.eager", 1), ("arrc.sequential_width", 3), ("arrc.saturating_threads", 12)],
];

/// What the other ways are compared with.
pub fn reference() -> Way {
    Way { name: "unoptimised", engine: Engine::Backend(Backend::Interpreter), unoptimised: true }
}

pub fn on_the_host() -> Vec<Way> {
    vec![Way { name: "optimised", engine: Engine::Backend(Backend::Interpreter), unoptimised: false }]
}

/// The best adapter under each schedule, and with only what every device has.
pub fn on_the_adapter() -> Result<Vec<Way>, Error> {
    let Backend::Gpu(device) = Backend::gpu()? else { unreachable!("`Backend::gpu` gives a device") };
    let own = device.hardware();
    let ways = [
        ("tuned for a CPU", Hardware { schedule: Schedule::Cpu, ..own }),
        ("tuned for a GPU", Hardware { schedule: Schedule::Gpu, ..own }),
        ("portable", Hardware { cuts_loops: own.cuts_loops, ..Hardware::PORTABLE }),
    ];
    Ok(ways
        .map(|(name, hardware)| Way { name, engine: Engine::Kernels(device.clone(), hardware), unoptimised: false })
        .into())
}

pub struct Compiled {
    /// That of `main`, whose parameters every entry point has.
    pub signature: Signature,
    pub run: Box<dyn FnMut(&str, Vec<Array>) -> Result<Vec<Array>, Error>>,
}

impl Way {
    pub fn compile(&self, text: String, seed: u64) -> Result<Compiled, Error> {
        let (source, mut options) = (Source::from_text("generated.fut", text), Options::default());
        (options.strict, options.verify_each, options.unoptimised) = (true, true, self.unoptimised);
        let settings = SETTINGS[seed as usize % SETTINGS.len()];
        options.parameters.extend(settings.iter().map(|&(name, value)| (name.into(), value)));
        match &self.engine {
            Engine::Backend(backend) => {
                let mut program = Program::compile(&source, backend, &options)?;
                let signature = program.signature("main")?.clone();
                Ok(Compiled { signature, run: Box::new(move |entry, arguments| program.run(entry, arguments)) })
            }
            Engine::Kernels(device, hardware) => {
                let (plan, _) = source.plan(*hardware, &options)?;
                let main = plan.entries.iter().find(|entry| entry.name == "main").expect("every program has `main`");
                let (signature, mut program) = (main.signature.clone(), arrc::runtime::Program::new(device, plan)?);
                let run = move |entry: &str, arguments| Ok(pollster::block_on(program.run(entry, arguments))?);
                Ok(Compiled { signature, run: Box::new(run) })
            }
        }
    }
}
