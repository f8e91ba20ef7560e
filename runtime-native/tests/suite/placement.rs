//! Where `auto` puts each nest, counted with the adapter standing in for a real GPU.

use crate::DEVICE;
use arrc::runtime::{Hardware, Profile, Schedule};
use arrc::values::format::read_arguments;
use arrc::values::{Array, ScalarType};
use arrc::{Backend, Options, Program, Source, Target};
use pollster::block_on;

/// The device is open already, and the processor has two threads on any machine.
fn options(costs: &[(&str, i64)]) -> Options {
    let mut options = Options::default();
    let costs = costs.iter().chain(&[("arrc.start_microseconds", 0)]);
    options
        .parameters
        .extend(costs.map(|(name, value)| (name.to_string(), *value)));
    (options.schedule, options.threads) = (Some(Schedule::Gpu), 2.try_into().ok());
    options
}

/// Costs under which the device takes whatever it can.
const FREE_DEVICE: [(&str, i64); 5] = [
    ("arrc.processor_rate", 1),
    ("arrc.launch_microseconds", 0),
    ("arrc.read_back_microseconds", 0),
    ("arrc.device_thread_rate", 1 << 40),
    ("arrc.transfer_rate", 1 << 40),
];

fn benchmark(name: &str) -> Source {
    Source::read(format!(
        "{}/../benchmarks/programs/{name}.fut",
        env!("CARGO_MANIFEST_DIR")
    ))
    .unwrap()
}

fn placed(source: &Source, costs: &[(&str, i64)]) -> Program {
    Program::compile(
        source,
        &Backend::placed_with(DEVICE.clone()),
        &options(costs),
    )
    .unwrap()
}

fn run(program: &mut Program, input: &str) -> (String, Profile) {
    let arguments = read_arguments(program.signature("main").unwrap(), input.as_bytes()).unwrap();
    (
        program.run("main", arguments).unwrap()[0].to_string(),
        program.take_profile(),
    )
}

fn launches(profile: &Profile) -> u64 {
    profile.kernels.iter().map(|kernel| kernel.launches).sum()
}

#[test]
fn small_and_sequential_programs_launch_nothing() {
    for (name, input) in [
        ("metropolis", "200 3000"),
        ("small_array_loop", "100 2000"),
        ("sequential_ode", "300000"),
    ] {
        let (_, profile) = run(&mut placed(&benchmark(name), &[]), input);
        assert_eq!((launches(&profile), profile.read_backs), (0, 0), "{name}");
    }
}

#[test]
fn heavy_programs_stay_on_the_device() {
    let cases: [(&str, &[&[usize]]); 3] = [
        ("matmul", &[&[500, 420], &[420, 460]]),
        ("nbody", &[&[4, 2500]]),
        (
            "mlp_grad",
            &[
                &[2000, 96],
                &[2000, 10],
                &[128, 96],
                &[128],
                &[10, 128],
                &[10],
            ],
        ),
    ];
    for (name, shapes) in cases {
        let mut program = placed(&benchmark(name), &[]);
        let ones = |shape: &&[usize]| {
            Array::from_fn(ScalarType::F32, shape.to_vec(), |_| 1f32.to_bits().into()).into()
        };
        program
            .call("main", &shapes.iter().map(ones).collect::<Vec<_>>())
            .unwrap();
        let profile = program.take_profile();
        let heaviest = profile
            .nests
            .iter()
            .max_by(|a, b| a.processor_estimate.total_cmp(&b.processor_estimate))
            .unwrap();
        assert_eq!(
            (heaviest.on_processor, profile.read_backs),
            (0, 0),
            "{name}: {:#?}",
            profile.nests
        );
        assert!(launches(&profile) > 0, "{name}");
    }
}

#[test]
fn a_loop_is_placed_as_a_whole() {
    let text = "def main n (steps: i32) = f32.sum (loop u = replicate n 0 for _t < steps do map2 (+) (map (+ 1) u) (rotate 1 u) |> map (/ 2))";
    let mut program = placed(&Source::from_text("loop.fut", text), &[]);
    let (small, profile) = run(&mut program, "8 400");
    assert_eq!((&*small, launches(&profile)), ("1600.0f32", 0));
    let (large, profile) = run(&mut program, "262144 8");
    assert_eq!(large, "1048576.0f32");
    assert!(
        launches(&profile) >= 8 && profile.read_backs <= 1,
        "{profile:#?}"
    );
}

#[test]
fn what_is_too_much_for_the_device_runs_on_the_processor() {
    let text = "def main n = i64.maximum (map (% 1000) (iota n))";
    let (result, profile) = run(
        &mut placed(&Source::from_text("wide.fut", text), &FREE_DEVICE),
        "2147483700",
    );
    assert_eq!(
        (&*result, profile.nests[0].reason),
        ("999i64", "this call was too much for the device")
    );
}

#[test]
fn a_built_plan_holds_both_sides() {
    let folder = tempfile::tempdir().unwrap();
    arrc::build(
        "tests/suite/built/shapes.fut",
        Target::Rust,
        folder.path(),
        &options(&FREE_DEVICE),
    )
    .unwrap();
    let plan = arrc::runtime::Plan::from_json(
        &std::fs::read_to_string(folder.path().join("shapes.plan.json")).unwrap(),
    )
    .unwrap();
    assert_eq!(
        plan.placement
            .as_ref()
            .unwrap()
            .device
            .as_ref()
            .unwrap()
            .hardware
            .unwrap()
            .native_f64,
        Hardware::PORTABLE.native_f64
    );
    // Beside machine code a software adapter is left alone, and beside the interpreter it is not.
    for interprets in [false, true] {
        let mut processor = arrc::runtime::Processor::default();
        processor.interprets = interprets;
        let mut program =
            arrc::runtime::Program::with_device(&DEVICE, plan.clone(), processor).unwrap();
        let arguments = read_arguments(program.signature("scale").unwrap(), b"2 [[1, 2]]").unwrap();
        assert_eq!(
            block_on(program.run("scale", arguments)).unwrap()[0].to_string(),
            "[[2.0f64, 4.0f64]]"
        );
        let is_hardware = DEVICE.info().device_type != arrc::runtime::wgpu::DeviceType::Cpu;
        assert_eq!(
            launches(&program.take_profile()) > 0,
            interprets || is_hardware
        );
    }
}

#[test]
fn measured_costs_count_unless_a_program_has_its_own() {
    let folder = crate::command_line::Folder::with(&[(
        "p.fut",
        b"def main n = i64.sum (scan (+) 0 (iota n))",
    )]);
    let is_offloaded = || {
        let cache = [("XDG_CACHE_HOME", folder.path().to_str().unwrap())];
        let ran = folder.arrc_with("run p.fut 100 --tune-for gpu --profile", "", &cache);
        ran.gives("166650i64");
        ran.said.contains("the device is faster")
    };
    assert!(!is_offloaded());
    let costs = FREE_DEVICE.map(|(name, value)| format!("{name}={value}\n"));
    std::fs::create_dir(folder.path().join("arrc")).unwrap();
    std::fs::write(folder.path().join("arrc/costs.tuning"), costs.concat()).unwrap();
    assert!(is_offloaded());
    std::fs::write(
        folder.path().join("p.fut.tuning"),
        "arrc.launch_microseconds=1000000",
    )
    .unwrap();
    assert!(!is_offloaded());
}

#[test]
fn the_processor_does_no_part_of_a_nest_that_the_device_takes() {
    let text = "def main n = let m = opaque (tabulate_2d n 3 (+)) in i64.sum (opaque (map i64.sum (transpose m)))";
    let (result, profile) = run(
        &mut placed(&Source::from_text("columns.fut", text), &FREE_DEVICE),
        "1000i64",
    );
    assert_eq!(result, "1501500i64");
    assert!(profile.read_back_bytes < 1000, "{profile:?}");
}
