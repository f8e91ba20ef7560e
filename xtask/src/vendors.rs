//! Sets up the vendors' shader compilers that need no GPU.

use crate::shell::{Outcome, cargo, command, on_path, root, run};
use crate::tools::{Environment, apt, cache};
use crate::web::Web;
use std::path::PathBuf;

const MINGW: &str = "x86_64-w64-mingw32-gcc";

pub fn survey(arguments: &[String]) -> Outcome {
    let mut survey = cargo("run --release --package arrc-benchmarks --bin vendors --");
    run(survey.envs(radeon()?).envs(direct3d()?).args(arguments))
}

/// The environment in which Mesa's driver for AMD stands in for a chip, by default the RX 6800's.
fn radeon() -> Outcome<Environment> {
    let manifest = PathBuf::from(format!(
        "/usr/share/vulkan/icd.d/radeon_icd.{}.json",
        std::env::consts::ARCH
    ));
    if !manifest.exists() {
        apt("mesa-vulkan-drivers libvulkan1")
            .ok_or("RADV is missing. Run: sudo apt-get install mesa-vulkan-drivers")?;
    }
    let family = std::env::var_os("RADV_FORCE_FAMILY").unwrap_or("navi21".into());
    let drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, manifest.clone()));
    Ok([
        &drivers[..],
        &[
            ("RADV_FORCE_FAMILY", family.into()),
            ("RADV_DEBUG", "nocache".into()),
        ],
    ]
    .concat())
}

/// The environment in which Wine runs DXC and FXC. They come with Dawn's package for Node.js.
fn direct3d() -> Outcome<Environment> {
    const PACKAGES: &str = "wine wine64 gcc-mingw-w64-x86-64-win32";
    if on_path("wine").and(on_path(MINGW)).is_none() {
        apt(PACKAGES).ok_or(format!(
            "Wine or MinGW is missing. Run: sudo apt-get install {PACKAGES}"
        ))?;
    }
    Web::prepare()?;
    let (dawn, folder) = (
        root().join("playground-web/node_modules/webgpu/dist/win32-x64"),
        cache("direct3d"),
    );
    std::fs::create_dir_all(&folder)?;
    for library in ["dxcompiler.dll", "d3dcompiler_47.dll"] {
        std::fs::copy(dawn.join(library), folder.join(library))?;
    }
    let program = folder.join("direct3d.exe");
    run(command(
        MINGW,
        "-Wall -Werror benchmarks/src/bin/vendors/direct3d.c -o",
    )
    .arg(&program))?;
    Ok(vec![
        ("ARRC_DIRECT3D", program),
        ("WINEPREFIX", folder.join("wine")),
        ("WINEDEBUG", "-all".into()),
        // Wine has an FXC of its own, and would offer to fetch .NET and a browser.
        (
            "WINEDLLOVERRIDES",
            "d3dcompiler_47=n;mscoree,mshtml=".into(),
        ),
    ])
}
