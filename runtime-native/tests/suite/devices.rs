//! Arrays that are larger than a binding, launches that are longer than a submission, and a device that goes away.

use crate::command_line::Folder;
use arrc::runtime::{Device, Hardware, Program, wgpu};
use arrc::values::{Array, FailureKind, Scalar, ScalarType, first_difference};
use arrc::{Backend, Options, Source};
use pollster::block_on;

/// Loads, stores and each kind of atomic, at each width, and the executor's own copies.
const ACCESSES: &str = "
def keys n = opaque (tabulate n (\\i -> i * 7919 % n))
entry words n = let xs = opaque (tabulate n i32.i64) in map (\\key -> xs[key] + 1) (keys n)
entry bytes n = opaque (tabulate (8 * n) u8.i64) |> reverse |> opaque |> copy
entry copies n = copy (opaque (reverse (keys n)))
entry rows n = map f32.sum (opaque (tabulate_2d (n / 8) 16 (\\i j -> f32.i64 (i + j))))
entry prefixes n = scan (+) 0 (keys n)
entry counts n = hist (+) 0 n (map (/ 2) (keys n)) (keys n)
entry exchanges n = hist (\\a b -> a * b) 1 (2 * n) (map (* 2) (keys n)) (tabulate n f32.i64)
entry scattered n = spread n 0 (keys n) (iota n)";

fn size(value: i64) -> Vec<Array> {
    vec![Scalar::from_i64(ScalarType::I64, value).into()]
}

fn interpreted(source: &Source, entry: &str, n: i64) -> Vec<Array> {
    arrc::Program::compile(source, &Backend::Interpreter, &Options::default())
        .unwrap()
        .run(entry, size(n))
        .unwrap()
}

fn load(device: &Device, source: &Source, hardware: Hardware, options: &Options) -> Program {
    let hardware = Hardware {
        cuts_loops: device.hardware().cuts_loops,
        ..hardware
    };
    Program::new(device, source.plan(hardware, options).unwrap().0).unwrap()
}

/// A device with 16 bindings of 64 KiB, and buffers of 4 MiB.
fn cramped_device() -> Device {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let required_limits = wgpu::Limits {
        max_storage_buffer_binding_size: 1 << 16,
        max_storage_buffers_per_shader_stage: 16,
        max_buffer_size: 1 << 22,
        ..Default::default()
    };
    let adapter = block_on(instance.request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor {
        required_limits,
        ..Default::default()
    };
    let (device, queue) = block_on(adapter.request_device(&descriptor)).unwrap();
    Device::adopt(device, queue)
}

#[test]
fn an_array_may_be_larger_than_a_binding() {
    let source = Source::from_text("accesses.fut", ACCESSES);
    let mut program = load(
        &cramped_device(),
        &source,
        Hardware::PORTABLE,
        &Options::default(),
    );
    for entry in [
        "words",
        "bytes",
        "copies",
        "rows",
        "prefixes",
        "counts",
        "exchanges",
        "scattered",
    ] {
        let actual = block_on(program.run(entry, size(20_008)))
            .unwrap_or_else(|failure| panic!("{entry}: {failure}"));
        assert!(
            first_difference(&actual, &interpreted(&source, entry, 20_008), 0.0).is_none(),
            "{entry}"
        );
    }
    for (n, limit) in [
        (200_000, "16 bindings"),
        (2_000_000, "buffers of at most 4 MiB"),
    ] {
        let failure = block_on(program.run("prefixes", size(n))).unwrap_err();
        assert_eq!(
            (failure.kind, failure.trace.first().map(|place| place.line)),
            (FailureKind::Limit, Some(2))
        );
        assert!(
            failure.message.contains(&format!("[{n}]i64")) && failure.message.contains(limit),
            "{failure}"
        );
    }
}

#[test]
fn an_array_that_is_larger_than_a_buffer_goes_in_windows() {
    let program = "def table n = opaque (tabulate_2d n 64 (\\i j -> i32.i64 (i * j % 1000)))
entry columns n = map i32.sum (transpose (table n))
entry prefixes n = scan (+) 0 (flatten (table n))
entry gathered n = let xs = flatten (table n) in tabulate 9 (\\i -> xs[i * i])";
    let source = Source::from_text("large.fut", program);
    let mut program =
        arrc::Program::compile(&source, &cramped_device().into(), &Options::default()).unwrap();
    for (entry, n) in [("columns", 20_000), ("columns", 10), ("prefixes", 20_000)] {
        let actual = program.run(entry, size(n)).unwrap();
        assert!(actual == interpreted(&source, entry, n), "{entry}");
        assert!(
            program.take_profile().peak_device_bytes < 1 << 20,
            "{entry}"
        );
    }
    let refusal = program
        .run("gathered", size(20_000))
        .unwrap_err()
        .to_string();
    assert!(
        refusal.contains("large.fut:4") && refusal.contains("at most 4 MiB"),
        "{refusal}"
    );
}

#[test]
fn a_kernel_that_the_driver_refuses_fails_its_call_and_no_other() {
    let source = Source::from_text("accesses.fut", ACCESSES);
    let mut plan = source
        .plan(crate::DEVICE.hardware(), &Options::default())
        .unwrap()
        .0;
    for kernel in plan
        .kernels
        .iter_mut()
        .filter(|kernel| kernel.name.starts_with("words"))
    {
        kernel.source += "fn broken(";
    }
    let mut program = Program::new(&crate::DEVICE, plan).unwrap();
    for _ in 0..2 {
        let failure = block_on(program.run("words", size(100))).unwrap_err();
        assert!(
            failure
                .message
                .starts_with("The driver refused the kernel `words"),
            "{failure}"
        );
        assert!(
            block_on(program.run("prefixes", size(100))).unwrap()
                == interpreted(&source, "prefixes", 100)
        );
    }
}

#[test]
fn a_long_launch_is_cut_into_submissions() {
    let source = Source::from_text("accesses.fut", ACCESSES);
    let mut options = Options::default();
    options.parameters.insert("arrc.slowness".into(), 1 << 30);
    let mut program = load(&crate::DEVICE, &source, Hardware::PORTABLE, &options);
    for entry in ["words", "prefixes", "counts"] {
        let actual = block_on(program.run(entry, size(100_000))).unwrap();
        assert!(
            first_difference(&actual, &interpreted(&source, entry, 100_000), 0.0).is_none(),
            "{entry}"
        );
    }
}

#[test]
fn kernels_are_timed_by_the_device_and_not_by_the_hosts_clock() {
    let source = Source::from_text("accesses.fut", ACCESSES);
    let mut program = load(
        &crate::DEVICE,
        &source,
        Hardware::PORTABLE,
        &Options::default(),
    );
    program.time_kernels(Some(|| 0.0));
    block_on(program.call("words", &[Scalar::from_i64(ScalarType::I64, 5000).into()])).unwrap();
    let profile = program.take_profile();
    assert!(
        !profile.kernels.is_empty() && profile.kernels.iter().all(|kernel| kernel.seconds > 0.0),
        "{profile:?}"
    );
    assert_eq!(profile.read_backs, 0);
}

#[test]
fn a_lost_device_takes_only_the_values_that_it_alone_had() {
    let Ok(Backend::Gpu(device)) = Backend::gpu() else {
        panic!("there is no adapter")
    };
    let source = Source::from_text("next.fut", "def main = map (+ 1i64)");
    let mut program = load(&device, &source, device.hardware(), &Options::default());
    let uploaded =
        [block_on(program.upload(Array::from_fn(ScalarType::I64, vec![2], |_| 5))).unwrap()];
    let computed = block_on(program.call("main", &uploaded)).unwrap();
    device.wgpu().0.destroy();
    assert_eq!(
        block_on(program.call("main", &uploaded)).unwrap_err().kind,
        FailureKind::Device
    );
    let again = block_on(program.call("main", &uploaded)).unwrap();
    assert_eq!(
        block_on(program.download(&again[0])).unwrap().to_string(),
        "[6i64, 6i64]"
    );
    assert_eq!(
        block_on(program.download(&computed[0])).unwrap_err().kind,
        FailureKind::Device
    );
    assert_eq!(
        block_on(program.call("main", &computed)).unwrap_err().kind,
        FailureKind::Device
    );
}

#[test]
fn the_adapter_passes_its_self_test() {
    let ran = Folder::with(&[]).arrc("devices --check");
    ran.ends(0, "arrc.device_rate=");
    assert!(ran.output.matches(" ok\n").count() >= 9, "{}", ran.output);
}
