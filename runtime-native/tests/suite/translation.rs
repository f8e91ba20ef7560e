//! Metal and DX12 get their shaders from naga, so every kernel of the GPU tests must translate.

use arrc::{Options, Source, runtime::Hardware};
use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};

fn translate(name: &str, source: &str) {
    let module =
        naga::front::wgsl::parse_str(source).unwrap_or_else(|error| panic!("{name}: {}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .unwrap_or_else(|error| panic!("{name}: {error:?}"));

    let options = msl::Options { lang_version: (2, 4), ..Default::default() };
    let (metal, translation) = msl::write_string(&module, &info, &options, &Default::default())
        .unwrap_or_else(|error| panic!("{name}: {error}"));
    assert!(translation.entry_point_names.iter().all(Result::is_ok) && metal.contains("kernel void"), "{name} in MSL");

    let (mut direct3d, options, pipeline) = (String::new(), hlsl::Options::default(), Default::default());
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
    let mut kernels = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/gpu")).unwrap() {
        let (plan, _) =
            Source::read(entry.unwrap().path()).unwrap().plan(Hardware::PORTABLE, &Options::default()).unwrap();
        plan.kernels.iter().for_each(|kernel| translate(&kernel.name, &kernel.source));
        kernels += plan.kernels.len();
    }
    assert!(kernels > 100, "only {kernels} kernels were found");
}
