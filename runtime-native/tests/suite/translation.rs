//! Metal and DX12 get their shaders from naga, so every kernel of the GPU tests must translate.

use arrc::{Options, Source, runtime::Hardware};
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};

fn translate(name: &str, source: &str, capabilities: Capabilities) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), capabilities)
        .validate(&module)
        .unwrap_or_else(|error| panic!("{name}: {error:?}"));

    let options = msl::Options {
        lang_version: (2, 4),
        ..Default::default()
    };
    let (metal, translation) = msl::write_string(&module, &info, &options, &Default::default())
        .unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(
        translation.entry_point_names.iter().all(Result::is_ok) && metal.contains("kernel void"),
        "{name} in MSL"
    );

    // FXC takes the portable kernels, and DXC the others.
    let shader_model = if capabilities.is_empty() {
        hlsl::ShaderModel::V5_1
    } else {
        hlsl::ShaderModel::V6_0
    };
    let (mut direct3d, options, pipeline) = (
        String::new(),
        hlsl::Options {
            shader_model,
            ..Default::default()
        },
        Default::default(),
    );
    let reflection = hlsl::Writer::new(&mut direct3d, &options, &pipeline)
        .write(&module, &info, None)
        .unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(
        reflection.entry_point_names.iter().all(Result::is_ok) && direct3d.contains("[numthreads("),
        "{name} in HLSL"
    );
}

#[test]
fn portable_kernels_translate_to_metal_and_direct3d() {
    translate_all(Hardware::PORTABLE, Capabilities::empty());
}

#[test]
fn so_do_those_with_wide_integers_and_subgroups() {
    let hardware = Hardware {
        native_i64: true,
        subgroups: true,
        storage_buffers: 28,
        ..Hardware::PORTABLE
    };
    translate_all(
        hardware,
        Capabilities::SHADER_INT64 | Capabilities::SUBGROUP,
    );
}

fn translate_all(hardware: Hardware, capabilities: Capabilities) {
    let mut kernels = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/gpu")).unwrap() {
        let path = entry.unwrap().path();
        if path
            .extension()
            .is_some_and(|extension| extension == "tuning")
        {
            continue;
        }
        let (plan, _) = Source::read(path)
            .unwrap()
            .plan(hardware, &Options::default())
            .unwrap();
        plan.kernels
            .iter()
            .for_each(|kernel| translate(&kernel.name, &kernel.source, capabilities));
        kernels += plan.kernels.len();
    }
    assert!(kernels > 100, "only {kernels} kernels were found");
}
