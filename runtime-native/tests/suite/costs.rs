//! Holds the schedule for real GPUs to what can be counted on any adapter: launches, read-backs, the bytes
//! that kernels are given, and device memory.

use crate::DEVICE;
use arrc::runtime::{Hardware, Profile, Program};
use arrc::values::{
    Array, FailureKind, Scalar,
    ScalarType::{self, *},
};
use arrc::{Options, Source};
use pollster::block_on;

fn load(source: &Source) -> Program {
    let hardware = Hardware {
        cuts_loops: DEVICE.hardware().cuts_loops,
        ..Hardware::PORTABLE
    };
    Program::new(
        &DEVICE,
        source.plan(hardware, &Options::default()).unwrap().0,
    )
    .unwrap()
}

fn filled(element: ScalarType, shape: &[usize], value: i64) -> Array {
    Array::from_fn(element, shape.to_vec(), |_| {
        Scalar::from_i64(element, value).bits()
    })
}

/// The costs of a call whose arguments and results are on the device.
fn profile(source: &Source, arguments: Vec<Array>) -> Profile {
    let mut program = load(source);
    let arguments: Vec<_> = arguments
        .into_iter()
        .map(|array| block_on(program.upload(array)).unwrap())
        .collect();
    program.take_profile();
    block_on(program.call("main", &arguments)).unwrap();
    program.take_profile()
}

#[test]
fn benchmarks() {
    let floats = |shapes: &[&[usize]]| {
        shapes
            .iter()
            .map(|shape| filled(F32, shape, 1))
            .collect::<Vec<_>>()
    };
    let integers = |length| vec![filled(I32, &[length], 5)];
    let cases = [
        ("blackscholes", floats(&[&[3, 10_000]])),
        ("dot_reduce", floats(&[&[100_000], &[100_000]])),
        ("histogram", integers(200_000)),
        ("kmeans_step", floats(&[&[40_000, 8], &[4, 8]])),
        (
            "mandelbrot",
            [100, 120, 10].map(|size| filled(I32, &[], size)).into(),
        ),
        ("matmul", floats(&[&[200, 40], &[40, 200]])),
        (
            "mlp_grad",
            floats(&[&[400, 40], &[400, 10], &[96, 40], &[96], &[10, 96], &[10]]),
        ),
        ("nbody", floats(&[&[4, 300]])),
        ("radix_sort", integers(10_000)),
        ("scan", integers(100_000)),
        ("softmax", floats(&[&[200, 300]])),
        ("stencil", floats(&[&[20, 30]])),
    ];
    let mut table = String::new();
    for (name, arguments) in cases {
        let source = Source::read(format!(
            "{}/../benchmarks/programs/{name}.fut",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap();
        let costs = profile(&source, arguments);
        table += &format!("{name}: {} read-backs\n", costs.read_backs);
        let is_strided = costs
            .kernels
            .iter()
            .any(|kernel| kernel.summary.contains("strided"));
        // A thread scans a few neighbouring elements, and adds a whole row to a histogram.
        assert_eq!(
            is_strided,
            ["radix_sort", "scan", "kmeans_step"].contains(&name),
            "{name}"
        );
        for kernel in costs.kernels {
            table += &format!(
                "  {:4} launches {:6} KiB  {}\n",
                kernel.launches,
                kernel.bytes.div_ceil(1024),
                kernel.summary
            );
        }
    }
    insta::assert_snapshot!(table);
}

#[test]
fn a_tile_is_used_only_if_a_product_covers_a_quarter_of_it() {
    let text = "def main = map2 (\\a b -> map (\\row -> map (\\column -> f32.sum (map2 (*) row column)) (transpose b)) a)";
    let tiled = [(16, 16), (16, 64), (31, 32), (32, 32)].map(|(rows, columns)| {
        let batches = vec![
            filled(F32, &[130, rows, 4], 1),
            filled(F32, &[130, 4, columns], 1),
        ];
        let costs = profile(&Source::from_text("batch.fut", text), batches);
        costs
            .kernels
            .iter()
            .any(|kernel| kernel.summary.contains("register-tiled"))
    });
    assert_eq!(tiled, [false, true, false, true]);
}

#[test]
fn a_product_keeps_its_tiles_when_its_rows_are_reduced() {
    let text = "def layer ws x = map (\\w -> f32.sum (map2 (*) x w)) ws
                def main xs ws = map (\\x -> let ys = layer ws x in map (/ f32.sum ys) ys) xs";
    let costs = profile(
        &Source::from_text("norm.fut", text),
        vec![filled(F32, &[200, 40], 1); 2],
    );
    assert!(
        costs
            .kernels
            .iter()
            .any(|kernel| kernel.summary.contains("register-tiled"))
    );
}

#[test]
fn a_stencils_gradient_waits_for_the_device_once() {
    let text = "def step [n] k (u: [n][n]f64) =
                  tabulate_2d n n (\\i j -> if i == 0 || j == n - 1 then 0 else u[i, j] + k * (u[i - 1, j] - u[i, j + 1]))
                def main u = vjp (\\k -> f64.sum (flatten (iterate 20 (step k) u))) 0.1 1";
    let costs = profile(
        &Source::from_text("stencil.fut", text),
        vec![filled(F64, &[70, 70], 1)],
    );
    assert_eq!(costs.read_backs, 1);
    assert!(!costs.kernels.iter().any(
        |kernel| kernel.summary.contains("logged") || kernel.summary.contains("strided reads")
    ));
}

#[test]
fn a_few_updates_do_not_walk_every_bin() {
    let text = "def main (a: *[]f64) = loop a for i < 50 do reduce_by_index a (+) 0 (opaque [i, i * 7]) [1, 2]";
    let costs = profile(
        &Source::from_text("few.fut", text),
        vec![filled(F64, &[100_000], 1)],
    );
    assert!(
        costs.kernels.is_empty() && costs.read_backs < 5,
        "{costs:?}"
    );
}

#[test]
fn memory_stays_level_over_a_long_loop() {
    let text = "def main [n] (steps: i32) (xs: [n]f32) = loop xs for _t < steps do tabulate n (\\i -> xs[(i + 1) % n] / 2)";
    let [short, long] = [10, 10_000].map(|steps| {
        profile(
            &Source::from_text("loop.fut", text),
            vec![filled(I32, &[], steps), filled(F32, &[64], 1)],
        )
    });
    assert_eq!(
        long.kernels
            .iter()
            .map(|kernel| kernel.launches)
            .sum::<u64>(),
        10_000
    );
    assert_eq!(
        (long.peak_device_bytes, long.read_backs),
        (short.peak_device_bytes, 0)
    );
}

#[test]
fn a_failed_call_leaves_its_arguments_and_the_device_usable() {
    let text = "def main (xs: *[]i32) (i: i64) (ys: []i32) = let xs[0] = 9 in map (\\x -> x + ys[i64.i32 x * i]) xs";
    let mut program = load(&Source::from_text("fail.fut", text));
    let [xs, far, near, ys] = [
        filled(I32, &[2], 1),
        filled(I64, &[], 5),
        filled(I64, &[], 0),
        filled(I32, &[3], 10),
    ]
    .map(|array| block_on(program.upload(array)).unwrap());
    let failure = block_on(program.call("main", &[xs.clone(), far, ys.clone()]))
        .err()
        .unwrap();
    assert_eq!(failure.trace[0].line, 1);
    assert_eq!(
        block_on(program.download(&xs)).unwrap().to_string(),
        "[1i32, 1i32]"
    );
    let results = block_on(program.call("main", &[xs, near, ys])).unwrap();
    assert_eq!(
        block_on(program.download(&results[0])).unwrap().to_string(),
        "[19i32, 11i32]"
    );
}

#[test]
fn sizes_past_the_limits_are_refused() {
    for text in [
        "def main n = iota n",
        "def main n = i64.maximum (map (% 7) (iota n))",
    ] {
        let failure = block_on(
            load(&Source::from_text("large.fut", text))
                .run("main", vec![filled(I64, &[], 1 << 33)]),
        )
        .unwrap_err();
        assert_eq!(failure.kind, FailureKind::Limit, "{}", failure.message);
    }
}
