//! Times arrc's kernels beside WGSL written by hand for the same adapter, and checks that they agree.
//!
//! A case is `NAME.fut` and `NAME.wgsl` in `benchmarks/handwritten`. The shader's header has a line
//! `// input SIZE...` for each `f32` array, and `// launch ENTRY WORKGROUPS` for each dispatch. Its
//! bindings are the result, a scratch buffer, and then the inputs. It runs without any run-time checks.

// A benchmark reads files and clocks.
#![allow(clippy::disallowed_methods)]

use arrc::runtime::{Device, Program, Value};
use arrc::values::{Array, ScalarType};
use arrc::{Backend, Options, Source};
use pollster::block_on;
use std::{error::Error, path::Path, time::Instant};
use wgpu::util::DeviceExt;

type Outcome<T> = Result<T, Box<dyn Error>>;

const CASES: [&str; 5] = ["map", "reduce", "scan", "transpose", "product"];
const RUNS: usize = 15;
const SCRATCH_BYTES: u64 = 1 << 20;

fn main() -> Outcome<()> {
    let Backend::Gpu(device) = Backend::gpu()? else {
        return Err("there is no adapter".into());
    };
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    println!(
        "{:12} {:>10} {:>10} {:>7}   (least of {RUNS} runs on {})",
        "ms",
        "arrc",
        "by hand",
        "ratio",
        device.info().name
    );
    for name in CASES
        .into_iter()
        .filter(|name| chosen.is_empty() || chosen.iter().any(|wanted| wanted == name))
    {
        let [compiled, by_hand] = compare(
            &device,
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("handwritten")
                .join(name),
        )?;
        println!(
            "{name:12} {compiled:10.2} {by_hand:10.2} {:7.2}",
            compiled / by_hand
        );
    }
    Ok(())
}

/// The words after each header line that starts with `key`.
fn header<'a>(shader: &'a str, key: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
    shader.lines().filter_map(move |line| {
        Some(
            line.strip_prefix("// ")?
                .strip_prefix(key)?
                .split_whitespace()
                .collect(),
        )
    })
}

/// Small integers, so that sums are exact in any order.
fn input(sizes: Vec<&str>) -> Outcome<Array> {
    let shape = sizes
        .into_iter()
        .map(str::parse)
        .collect::<Result<_, _>>()?;
    Ok(Array::from_fn(ScalarType::F32, shape, |position| {
        (((position * 7919) % 7) as f32 - 3.0).to_bits().into()
    }))
}

fn compare(device: &Device, case: &Path) -> Outcome<[f64; 2]> {
    let shader = std::fs::read_to_string(case.with_extension("wgsl"))?;
    let inputs: Vec<Array> = header(&shader, "input")
        .map(input)
        .collect::<Outcome<_>>()?;
    let (plan, _) =
        Source::read(case.with_extension("fut"))?.plan(device.hardware(), &Options::default())?;
    let mut program = Program::new(device, plan)?;
    let arguments: Vec<Value> = inputs
        .iter()
        .map(|array| block_on(program.upload(array.clone())))
        .collect::<Result<_, _>>()?;
    let result = block_on(program.call("main", &arguments))?.remove(0);
    let expected = block_on(program.download(&result))?;

    let by_hand = Handwritten::new(device, &shader, &inputs, expected.bytes().len() as u64)?;
    let mut least = [f64::INFINITY; 2];
    for _ in 0..RUNS {
        let started = Instant::now();
        block_on(program.call("main", &arguments))?;
        let between = Instant::now();
        by_hand.run(device)?;
        least = [
            least[0].min((between - started).as_secs_f64()),
            least[1].min(between.elapsed().as_secs_f64()),
        ];
    }
    let actual = block_on(program.download(&Value::from_buffer(
        by_hand.result,
        ScalarType::F32,
        &[expected.len()],
    )?))?;
    if !actual
        .scalars()
        .map(|value| value.float())
        .eq(expected.scalars().map(|value| value.float()))
    {
        return Err(format!("{} gives different results", case.display()).into());
    }
    Ok(least.map(|seconds| seconds * 1e3))
}

struct Handwritten {
    result: wgpu::Buffer,
    group: wgpu::BindGroup,
    launches: Vec<(wgpu::ComputePipeline, u32)>,
}

impl Handwritten {
    fn new(device: &Device, shader: &str, inputs: &[Array], result_bytes: u64) -> Outcome<Self> {
        let (device, _) = device.wgpu();
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        let blank = |size| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let filled = |array: &Array| {
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: array.bytes(),
                usage,
            })
        };
        let buffers: Vec<wgpu::Buffer> = [
            blank(result_bytes.next_multiple_of(8)),
            blank(SCRATCH_BYTES),
        ]
        .into_iter()
        .chain(inputs.iter().map(filled))
        .collect();
        let declare = |binding| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: wgpu::BufferBindingType::Storage {
                    read_only: binding >= 2,
                },
                has_dynamic_offset: false,
                min_binding_size: None,
            },
            count: None,
        };
        let entries: Vec<_> = (0..buffers.len() as u32).map(declare).collect();
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &entries,
        });
        let entries: Vec<_> = buffers
            .iter()
            .zip(0..)
            .map(|(buffer, binding)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            })
            .collect();
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &layout,
            entries: &entries,
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&layout)],
            immediate_size: 0,
        });
        let descriptor = wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(shader.into()),
        };
        // SAFETY: these shaders are the project's own, their loops end, and they index within sizes that they fix.
        #[allow(unsafe_code)]
        let module = unsafe {
            device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
        };
        let launch = |words: Vec<&str>| {
            let [entry, workgroups] = words[..] else {
                return Err("a launch needs an entry point and a count".into());
            };
            let descriptor = wgpu::ComputePipelineDescriptor {
                label: None,
                layout: Some(&layout),
                module: &module,
                entry_point: Some(entry),
                compilation_options: Default::default(),
                cache: None,
            };
            Ok((
                device.create_compute_pipeline(&descriptor),
                workgroups.parse()?,
            ))
        };
        Ok(Self {
            result: buffers[0].clone(),
            group,
            launches: header(shader, "launch")
                .map(launch)
                .collect::<Outcome<_>>()?,
        })
    }

    fn run(&self, device: &Device) -> Outcome<()> {
        let (device, queue) = device.wgpu();
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_bind_group(0, &self.group, &[]);
        for (pipeline, workgroups) in &self.launches {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(*workgroups, 1, 1);
        }
        drop(pass);
        queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }
}
