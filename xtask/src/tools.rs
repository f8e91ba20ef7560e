//! Gets what the tests need and the machine lacks: from rustup, the system's packages or conda-forge's.
//! Where none of them serves, the error is the one command to run.

use crate::shell::{Outcome, cargo, command, on_path, output, prefer, run, target};
use std::path::{Path, PathBuf};
use std::process::Command;

pub const WASM: &str = "wasm32-unknown-unknown";
/// conda-forge's standard library for a target fits only its own compiler of the same version.
const CONDA_RUST: &str = "1.96.0";

pub type Environment = Vec<(&'static str, PathBuf)>;

pub fn cache(name: &str) -> PathBuf {
    let home = std::env::home_dir().map_or_else(target, |home| home.join(".cache"));
    std::env::var_os("XDG_CACHE_HOME")
        .map_or(home, PathBuf::from)
        .join("arrc")
        .join(name)
}

/// Installs packages from conda-forge in a folder of their own, unless `proof` is there already.
fn conda(name: &str, packages: &str, proof: &str) -> Option<PathBuf> {
    let folder = cache(name);
    if !folder.join(proof).exists() {
        let program = ["micromamba", "mamba", "conda"]
            .into_iter()
            .find_map(on_path)?;
        let arguments = format!(
            "create --yes --quiet --override-channels --channel conda-forge {packages} --prefix"
        );
        run(command(program, &arguments).arg(&folder)).ok()?;
    }
    Some(folder)
}

/// Installs a Debian package, if that needs no password.
pub fn apt(package: &str) -> Option<()> {
    on_path("apt-get")?;
    let is_root = output(&mut command("id", "-u"))? == "0";
    let apt = |arguments: &str| {
        let arguments = format!("DEBIAN_FRONTEND=noninteractive apt-get -qq {arguments}");
        run(&mut if is_root {
            command("env", &arguments)
        } else {
            command("sudo", &format!("-n env {arguments}"))
        })
        .ok()
    };
    apt("update");
    apt(&format!("install --yes --no-install-recommends {package}"))
}

/// Builds the `arrc` binary and the libraries, as `cargo test --workspace` would.
pub fn arrc() -> Outcome<PathBuf> {
    run(&mut cargo("build --workspace --tests --bins --lib"))?;
    Ok(target()
        .join("debug/arrc")
        .with_extension(std::env::consts::EXE_EXTENSION))
}

/// The environment in which `arrc` finds an adapter, and one that runs long loops if that can be had.
pub fn adapter(arrc: &Path) -> Outcome<Environment> {
    let devices =
        |environment: &Environment| output(command(arrc, "devices").envs(environment.clone()));
    let is_good = |listing: String| {
        !listing
            .split("\n1: ")
            .next()
            .is_some_and(|default| default.contains("cut short"))
    };
    let installed = Environment::new();
    if devices(&installed).is_some_and(is_good) {
        return Ok(installed);
    }
    let manifest = format!("share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    if let Some(folder) = conda("lavapipe", "mesa-lavapipe>=26", &manifest) {
        let lavapipe = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]
            .map(|name| (name, folder.join(&manifest)))
            .to_vec();
        if devices(&lavapipe)
            .or_else(|| apt("libvulkan1").and_then(|()| devices(&lavapipe)))
            .is_some()
        {
            return Ok(lavapipe);
        }
    }
    let found = devices(&installed)
        .or_else(|| apt("mesa-vulkan-drivers libvulkan1").and_then(|()| devices(&installed)));
    found
        .map(|_| installed)
        .ok_or("there is no Vulkan driver. Run: sudo apt-get install mesa-vulkan-drivers".into())
}

/// Runs cargo with a toolchain that has these targets. Unless the usual one has them or can get them, that is
/// conda-forge's, kept under this `name`.
pub fn cross_cargo(name: &str, targets: &[&str], arguments: &str) -> Outcome<Command> {
    let is_installed = |target: &&str| {
        let library = output(&mut command(
            "rustc",
            &format!("--print target-libdir --target {target}"),
        ));
        library.is_some_and(|folder| Path::new(&folder).exists())
    };
    let (proof, add) = (
        format!("lib/rustlib/{}", targets[0]),
        format!("target add {}", targets.join(" ")),
    );
    if targets.iter().all(is_installed)
        || !cache(name).join(&proof).exists() && run(&mut command("rustup", &add)).is_ok()
    {
        return Ok(command("cargo", arguments));
    }
    let libraries: Vec<String> = targets
        .iter()
        .map(|target| format!("rust-std-{target}={CONDA_RUST}"))
        .collect();
    let folder = conda(
        name,
        &format!("rust={CONDA_RUST} {}", libraries.join(" ")),
        &proof,
    );
    let folder = folder
        .ok_or(format!("Rust lacks a target. Run: rustup {add}"))?
        .join("bin");
    let mut cargo = command(folder.join("cargo"), arguments);
    let linker = format!(
        "CARGO_TARGET_{}_UNKNOWN_LINUX_GNU_LINKER",
        std::env::consts::ARCH.to_uppercase()
    );
    prefer(&mut cargo, Some(&folder)).env(linker, "cc");
    cargo
        .env_remove("CARGO")
        .env_remove("RUSTC")
        .env_remove("LD_LIBRARY_PATH");
    Ok(cargo)
}

/// The folder of a Node.js that is new enough, if the usual one is not.
pub fn node() -> Outcome<Option<PathBuf>> {
    let version = output(&mut command("node", "--version"));
    let major = version.and_then(|version| {
        version
            .trim_start_matches('v')
            .split('.')
            .next()?
            .parse::<u32>()
            .ok()
    });
    if major.is_some_and(|major| major >= 20) {
        return Ok(None);
    }
    let folder = conda("node", "nodejs>=20", "bin/node");
    Ok(Some(
        folder
            .ok_or("Node.js 20 or later is missing. Run: sudo apt-get install nodejs npm")?
            .join("bin"),
    ))
}

/// The program that a variable names, or else one of these on the `PATH`. The first is also its Debian package.
fn browser(variable: &'static str, names: &[&str]) -> Outcome<(&'static str, PathBuf)> {
    let (package, find) = (names[0], || names.iter().copied().find_map(on_path));
    let found = std::env::var_os(variable)
        .map(PathBuf::from)
        .or_else(find)
        .or_else(|| apt(package).and_then(|()| find()));
    let advice = format!(
        "a browser is missing. Set {variable} to its path, or run: sudo apt-get install {package}"
    );
    Ok((variable, found.ok_or(advice)?))
}

pub fn chromium() -> Outcome<Environment> {
    let names = ["chromium", "google-chrome", "chromium-browser", "chrome"];
    Ok(vec![browser("CHROMIUM", &names)?])
}

/// Where the npm package is tested, besides Chromium and Node.js.
pub fn other_hosts() -> Outcome<Environment> {
    let deno = on_path("deno")
        .or_else(|| Some(conda("deno", "deno>=2", "bin/deno")?.join("bin/deno")))
        .ok_or("Deno is missing. Run: npm install --global deno")?;
    let firefox = browser("FIREFOX", &["firefox-esr", "firefox"])?;
    Ok(vec![firefox, ("DENO", deno)])
}

/// A Python that has Futhark's own client for the server protocol.
pub fn python() -> Outcome<PathBuf> {
    python_with("python", None, "futhark-server numpy")
}

/// A Python with conda-forge's PyTorch for processors. On Linux, PyPI's brings 4 GB of CUDA with it.
pub fn pytorch(version: &str) -> Option<PathBuf> {
    let packages = format!("python=3.12 pytorch={version}=cpu*");
    let proof = "lib/python3.12/site-packages/torch";
    let install = || conda(&format!("pytorch-{version}"), &packages, proof);
    let folder = cfg!(target_os = "linux").then(install).flatten()?;
    Some(folder.join("bin/python"))
}

/// The interpreter of a virtual environment with these packages, which is made again if it had others. It has those
/// of the interpreter `base` too.
pub fn python_with(name: &str, base: Option<&Path>, packages: &str) -> Outcome<PathBuf> {
    let folder = cache(name);
    let python = folder.join(if cfg!(windows) {
        "Scripts/python.exe"
    } else {
        "bin/python"
    });
    let receipt = folder.join("packages.txt");
    if !python.exists() || !std::fs::read_to_string(&receipt).is_ok_and(|own| own == packages) {
        let mut venv = match base {
            Some(base) => command(base, "-m venv --clear --system-site-packages"),
            None => command("python3", "-m venv --clear"),
        };
        venv.arg(&folder);
        let mut create = || run(&mut venv).ok();
        let created = create().or_else(|| apt("python3-venv").and_then(|()| create()));
        created.ok_or("Python 3 is missing. Run: sudo apt-get install python3-venv")?;
        let install = format!("-m pip install --quiet --no-compile {packages}");
        run(&mut command(&python, &install))?;
        std::fs::write(receipt, packages)?;
    }
    Ok(python)
}
