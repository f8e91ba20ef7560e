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
    /// The processor and a device, with costs under which even the least nest may be worth a launch.
    Placed(Box<Device>),
}

/// Settings under which small arrays reach the kernels of large ones: with many rows, and with few.
const SETTINGS: [&[(&str, i64)]; 4] = [
    &[],
    &[
        ("arrc.eager", 1),
        ("arrc.sequential_width", 0),
        ("arrc.saturating_threads", 2),
    ],
    &[("arrc.eager", 1), ("arrc.sequential_width", 0)],
    &[
        ("arrc.eager", 1),
        ("arrc.sequential_width", 3),
        ("arrc.saturating_threads", 12),
    ],
];

/// With these, an operation on the processor takes a microsecond, and only a launch costs anything on the device.
const COSTS: [(&str, i64); 5] = [
    ("arrc.processor_rate", 1),
    ("arrc.start_microseconds", 0),
    ("arrc.read_back_microseconds", 0),
    ("arrc.device_thread_rate", 1 << 40),
    ("arrc.transfer_rate", 1 << 40),
];
/// Each parts the nests of a small program at another size, so that its arrays cross back and forth.
const LAUNCH_MICROSECONDS: [i64; 5] = [0, 3, 8, 20, 60];

/// What the other ways are compared with.
pub fn reference() -> Way {
    Way {
        name: "unoptimised",
        engine: Engine::Backend(Backend::Interpreter),
        unoptimised: true,
    }
}

pub fn on_the_host() -> Vec<Way> {
    let ways = [("interp", Backend::Interpreter), ("cpu", Backend::Cpu)];
    ways.map(|(name, backend)| Way {
        name,
        engine: Engine::Backend(backend),
        unoptimised: false,
    })
    .into()
}

/// The best adapter under each schedule, with only what every device has, and beside the processor.
pub fn on_the_adapter() -> Result<Vec<Way>, Error> {
    let Backend::Gpu(device) = Backend::gpu()? else {
        unreachable!("`Backend::gpu` gives a device")
    };
    let own = device.hardware();
    let ways = [
        (
            "tuned-for-cpu",
            Hardware {
                schedule: Schedule::Cpu,
                ..own
            },
        ),
        (
            "tuned-for-gpu",
            Hardware {
                schedule: Schedule::Gpu,
                ..own
            },
        ),
        (
            "portable",
            Hardware {
                cuts_loops: own.cuts_loops,
                ..Hardware::PORTABLE
            },
        ),
    ];
    let kernels = ways.map(|(name, hardware)| (name, Engine::Kernels(device.clone(), hardware)));
    let ways = kernels
        .into_iter()
        .chain([("auto", Engine::Placed(device))]);
    Ok(ways
        .map(|(name, engine)| Way {
            name,
            engine,
            unoptimised: false,
        })
        .collect())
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
        options
            .parameters
            .extend(settings.iter().map(|&(name, value)| (name.into(), value)));
        options.threads = std::num::NonZeroUsize::new(2);
        let on = |backend: &Backend, options: &Options| {
            let mut program = Program::compile(&source, backend, options)?;
            let signature = program.signature("main")?.clone();
            Ok(Compiled {
                signature,
                run: Box::new(move |entry, arguments| program.run(entry, arguments)),
            })
        };
        match &self.engine {
            Engine::Backend(backend) => on(backend, &options),
            Engine::Placed(device) => {
                let launch = (
                    "arrc.launch_microseconds",
                    LAUNCH_MICROSECONDS[seed as usize % LAUNCH_MICROSECONDS.len()],
                );
                options.parameters.extend(
                    COSTS
                        .into_iter()
                        .chain([launch])
                        .map(|(name, value)| (name.into(), value)),
                );
                options.schedule = Some(Schedule::Gpu);
                on(&Backend::placed_with((**device).clone()), &options)
            }
            Engine::Kernels(device, hardware) => {
                let (plan, _) = source.plan(*hardware, &options)?;
                let main = plan
                    .entries
                    .iter()
                    .find(|entry| entry.name == "main")
                    .expect("every program has `main`");
                let (signature, mut program) = (
                    main.signature.clone(),
                    arrc::runtime::Program::new(device, plan)?,
                );
                let run = move |entry: &str, arguments| {
                    Ok(pollster::block_on(program.run(entry, arguments))?)
                };
                Ok(Compiled {
                    signature,
                    run: Box::new(run),
                })
            }
        }
    }
}
