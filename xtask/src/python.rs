//! The Python package: its lints, tests and benchmarks, on a library that cargo has built.

use crate::shell::{Outcome, cargo, command, root, run, target};
use crate::tools::{self, Environment};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;
use std::process::Command;

/// The lines of the file of requirements that are no comments.
fn requirements() -> Outcome<Vec<String>> {
    let listed = std::fs::read_to_string(root().join("python/requirements-test.txt"))?;
    let packages = listed.lines().filter(|line| !line.starts_with('#'));
    Ok(packages.map(str::to_owned).collect())
}

/// An interpreter that has the frameworks and the tools.
fn interpreter() -> Outcome<PathBuf> {
    let packages = requirements()?;
    let torch = packages.iter().find_map(|own| own.strip_prefix("torch=="));
    let base = torch.and_then(tools::pytorch);
    tools::python_with("python-tests", base.as_deref(), &packages.join(" "))
}

/// Puts a profile's library among the package's sources, and gives a command that imports the package from there.
fn with_package(interpreter: PathBuf, profile: &str) -> Outcome<Command> {
    let library = format!("{profile}/{DLL_PREFIX}arrc_python{DLL_SUFFIX}");
    let module = root().join(match cfg!(windows) {
        true => "python/arrc/_native.pyd",
        false => "python/arrc/_native.abi3.so",
    });
    // Writing over a library would crash any process that has it loaded.
    std::fs::remove_file(&module).ok();
    std::fs::copy(target().join(library), module)?;
    let folders = ["python", "examples/python"].map(|folder| root().join(folder));
    let mut python = command(interpreter, "");
    // The frameworks are installed as source, and many processes import them.
    python.env_remove("PYTHONDONTWRITEBYTECODE");
    python.env("PYTHONPATH", std::env::join_paths(folders)?);
    Ok(python)
}

pub fn lint() -> Outcome {
    let python = interpreter()?;
    ["-m ruff format --check", "-m ruff check", "-m mypy"]
        .into_iter()
        .try_for_each(|arguments| run(&mut command(&python, arguments)))
}

/// [`tools::arrc`] has built the library.
pub fn test(adapter: &Environment) -> Outcome {
    let mut python = with_package(interpreter()?, "debug")?;
    run(python
        .args(["-m", "pytest", "--quiet"])
        .envs(adapter.clone()))
}

/// The peers are PyPI's builds, which most of their users have.
pub fn bench() -> Outcome {
    let mut peers = requirements()?;
    peers.retain(|own| {
        ["jax", "numpy", "scipy"]
            .iter()
            .any(|peer| own.starts_with(peer))
    });
    let interpreter = tools::python_with("python-benchmarks", None, &peers.join(" "))?;
    run(&mut cargo("build --release --package arrc-python"))?;
    run(with_package(interpreter, "release")?.arg("benchmarks/python_package.py"))
}
