//! Built programs, and the runtime inside an application.
//!
//! `built/shapes.plan.json` is a plan of format version 1, which every release must run. Never rebuild it.

use crate::DEVICE;
use arrc::runtime::{Hardware, Plan, Program, Value, typed::Tensor, wgpu};
use arrc::values::{FailureKind, Scalar, ScalarType};
use arrc::{Options, Source, Target};
use pollster::block_on;

mod shapes {
    include!("built/shapes.rs");
}

fn load(text: &str) -> Program {
    Program::new(
        &DEVICE,
        Source::from_text("test.fut", text)
            .plan(DEVICE.hardware(), &Options::default())
            .unwrap()
            .0,
    )
    .unwrap()
}

#[test]
fn the_generated_module_is_the_one_that_is_tested() {
    let folder = tempfile::tempdir().unwrap();
    arrc::build(
        "tests/suite/built/shapes.fut",
        Target::Rust,
        folder.path(),
        &Options::default(),
    )
    .unwrap();
    assert_eq!(
        std::fs::read_to_string(folder.path().join("shapes.rs")).unwrap(),
        include_str!("built/shapes.rs")
    );
}

#[test]
fn a_stored_plan_runs_through_typed_functions() {
    let mut program = shapes::Program::new(&DEVICE).unwrap();
    let both = [
        shapes::Shapes::Circle(1.0),
        shapes::Shapes::Box(shapes::Box {
            width: 2.0,
            height: 3.0,
        }),
    ];
    assert_eq!(block_on(program.areas(&both)).unwrap(), [3.0, 6.0]);
    assert_eq!(block_on(program.largest(&both)).unwrap(), both[1]);
    assert_eq!(
        block_on(program.pick(&[7], 1)).unwrap_err().kind,
        FailureKind::Program
    );
    let row = |data: Vec<f64>| Tensor {
        shape: [1, 2],
        data,
    };
    assert_eq!(
        block_on(program.scale(2.0, &row(vec![0.5])))
            .unwrap_err()
            .kind,
        FailureKind::Usage
    );
    assert_eq!(
        block_on(program.scale(2.0, &row(vec![0.5, 4.0]))).unwrap(),
        (row(vec![1.0, 8.0]), 2)
    );
}

#[test]
fn an_application_awaits_typed_calls() {
    async fn application(
        device: &arrc::runtime::Device,
    ) -> Result<Vec<f32>, arrc::values::Failure> {
        let mut program = shapes::Program::new(device)?;
        let areas: Vec<f32> = program.areas(&[shapes::Shapes::Circle(1.0)]).await?;
        Ok(areas)
    }
    assert_eq!(block_on(application(&DEVICE)).unwrap(), [3.0]);
}

#[test]
fn a_newer_or_damaged_plan_is_refused() {
    let json = include_str!("built/shapes.plan.json");
    let refusal = |json: &str| Plan::from_json(json).unwrap_err().to_string();
    assert!(
        refusal(&json.replace("\"format_version\":1", "\"format_version\":999"))
            .contains("version 999")
    );
    assert!(refusal(&json[..json.len() / 2]).contains("damaged"));
}

#[test]
fn a_buffer_that_ends_within_a_vector_is_read_whole() {
    let hardware = Hardware {
        cuts_loops: DEVICE.hardware().cuts_loops,
        ..Hardware::PORTABLE
    };
    let source = Source::from_text(
        "walk.fut",
        "def main (xs: []i32) = map (* 2) (scan (+) 0 xs)",
    );
    let (plan, _) = source.plan(hardware, &Options::default()).unwrap();
    assert!(
        plan.kernels
            .iter()
            .any(|kernel| !kernel.vector_slots.is_empty())
    );
    let (mut program, (device, queue)) = (Program::new(&DEVICE, plan).unwrap(), DEVICE.wgpu());
    let usage =
        wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    for length in [2, 3, 4, 7, 4099] {
        let size = 4 * length as u64;
        let own = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        queue.write_buffer(
            &own,
            0,
            &(1..=length).flat_map(i32::to_le_bytes).collect::<Vec<_>>(),
        );
        let input = Value::from_buffer(own, ScalarType::I32, &[length as usize]).unwrap();
        let output = block_on(program.call("main", &[input])).unwrap().remove(0);
        let expected: Vec<String> = (1..=length)
            .map(|n| format!("{}i32", n * (n + 1)))
            .collect();
        assert_eq!(
            block_on(program.download(&output)).unwrap().to_string(),
            format!("[{}]", expected.join(", "))
        );
    }
}

#[test]
fn buffers_pass_in_and_out_and_no_call_changes_its_arguments() {
    let mut program = load(
        "def main (xs: *[]i32) (by: i64) = scatter xs [0] [xs[by]] |> \\ys -> map (\\i -> 2 * ys[i + by]) (indices ys)",
    );
    let (device, queue) = DEVICE.wgpu();
    let usage =
        wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC | wgpu::BufferUsages::COPY_DST;
    let own = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 12,
        usage,
        mapped_at_creation: false,
    });
    queue.write_buffer(&own, 0, &[1i32, 2, 3].map(i32::to_le_bytes).concat());
    let input = Value::from_buffer(own.clone(), ScalarType::I32, &[3]).unwrap();
    fn is_send<T: Send>(future: T) -> T {
        future
    }
    let mut call = |xs: &Value, by: i64| {
        block_on(is_send(
            program.call("main", &[xs.clone(), Scalar::from(by).into()]),
        ))
    };
    assert_eq!(call(&input, 1).unwrap_err().kind, FailureKind::Program);
    let doubled = call(&input, 0).unwrap().remove(0);
    let again = call(&doubled, 0).unwrap().remove(0);
    let output = Value::from_buffer(
        block_on(program.buffer(&again)).unwrap(),
        ScalarType::I32,
        &[3],
    )
    .unwrap();
    assert_eq!(
        block_on(program.download(&output)).unwrap().to_string(),
        "[4i32, 8i32, 12i32]"
    );
    assert_eq!(block_on(program.buffer(&input)).unwrap(), own);
}
