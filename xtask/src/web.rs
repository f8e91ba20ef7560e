//! Builds and tests what runs in a browser. The scripts that this calls are in `playground-web/scripts`.

use crate::shell::{Outcome, cargo, command, prefer, root, run, target};
use crate::tools::{self, Environment, WASM};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Chooses the module of data files.
const FILES: &str = "--no-default-features --features files";

pub struct Web {
    folder: PathBuf,
    node: Option<PathBuf>,
    chromium: Environment,
}

impl Web {
    /// Gets Node.js and the page's packages.
    pub fn prepare() -> Outcome<Self> {
        let web = Self {
            folder: root().join("playground-web"),
            node: tools::node()?,
            chromium: Environment::new(),
        };
        let modified = |path| {
            web.folder
                .join(path)
                .metadata()
                .and_then(|metadata| metadata.modified())
                .ok()
        };
        if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
            run(&mut web.npm("ci --no-audit --no-fund"))?;
        }
        Ok(web)
    }

    pub fn with_browser(self) -> Outcome<Self> {
        Ok(Self {
            chromium: tools::chromium()?,
            ..self
        })
    }

    fn npm(&self, arguments: &str) -> Command {
        let mut npm = command(if cfg!(windows) { "npm.cmd" } else { "npm" }, arguments);
        prefer(&mut npm, self.node.as_deref()).current_dir(&self.folder);
        npm.envs(self.chromium.clone());
        npm
    }

    /// Builds the WebAssembly, and writes its glue into a folder of `playground-web`.
    fn build_module(&self, options: &str, folder: &str) -> Outcome {
        run(&mut wasm_cargo(
            "build",
            &format!("--profile web {options}"),
        )?)?;
        let module = target()
            .join("web-build")
            .join(WASM)
            .join("web/arrc_playground.wasm");
        let mut bindgen = cargo("run --quiet --package xtask --features bindgen --bin bindgen");
        run(bindgen.arg(module).arg(self.folder.join(folder)))
    }

    fn build_site(&self, site: &Path) -> Outcome {
        self.build_module("", "generated")?;
        self.build_module(FILES, "generated/files")?;
        run(self.npm("run --silent site --").arg(site))
    }

    /// Packs the runtime for npm, and gives the archive's path.
    pub fn package(&self) -> Outcome<PathBuf> {
        let (folder, version) = (target().join("npm"), env!("CARGO_PKG_VERSION"));
        self.build_module("--no-default-features", "generated/runtime")?;
        run(self
            .npm("run --silent package --")
            .arg(&folder)
            .arg(version))?;
        Ok(folder.join(format!("arrc-runtime-{version}.tgz")))
    }

    pub fn test(&self, adapter: &Environment) -> Outcome {
        let (site, arrc) = (target().join("playground"), tools::arrc()?);
        for features in ["--no-default-features", FILES, ""] {
            run(&mut wasm_cargo(
                "clippy",
                &format!("--profile web {features} -- --no-deps --deny warnings"),
            )?)?;
        }
        let package = self.package()?;
        self.build_site(&site)?;
        run(&mut self.npm("run --silent lint"))?;
        run(self
            .npm("test --silent")
            .envs(adapter.clone())
            .envs(tools::other_hosts()?)
            .env("ARRC", &arrc)
            .env("SITE", site)
            .env("PACKAGE", package))?;
        self.check_shaders(&arrc, &[root().join("tests"), root().join("examples")])
    }

    fn check_shaders(&self, arrc: &Path, paths: &[PathBuf]) -> Outcome {
        let paths = paths
            .iter()
            .map(std::path::absolute)
            .collect::<Result<Vec<_>, _>>()?;
        run(self
            .npm("run --silent shaders --")
            .args(paths)
            .env("ARRC", arrc))
    }
}

/// Runs cargo on the playground's crate, with a toolchain that builds WebAssembly.
fn wasm_cargo(task: &str, arguments: &str) -> Outcome<Command> {
    let arguments = format!("{task} --package arrc-playground --target {WASM} {arguments}");
    let mut cargo = tools::cross_cargo("rust-wasm", &[WASM], &arguments)?;
    cargo.env("CARGO_TARGET_DIR", target().join("web-build"));
    Ok(cargo)
}

pub fn playground(out: Option<PathBuf>, port: u16) -> Outcome {
    let web = Web::prepare()?;
    if let Some(out) = out {
        return web.build_site(&std::path::absolute(out)?);
    }
    let site = target().join("playground");
    web.build_site(&site)?;
    run(web
        .npm("run --silent serve --")
        .arg(site)
        .arg(port.to_string()))
}

/// Times the benchmark programs as WebAssembly, beside machine code.
pub fn bench() -> Outcome {
    run(&mut cargo("build --release --package arrc"))?;
    let arrc = target()
        .join("release/arrc")
        .with_extension(std::env::consts::EXE_EXTENSION);
    let (web, site) = (Web::prepare()?.with_browser()?, target().join("playground"));
    web.build_site(&site)?;
    run(web
        .npm("run --silent race --")
        .args([site, root().join("benchmarks/programs")])
        .env("ARRC", arrc))
}

pub fn shaders(paths: &[PathBuf]) -> Outcome {
    let arrc =
        std::env::var_os("ARRC").map_or_else(tools::arrc, |arrc| Ok(std::path::absolute(arrc)?))?;
    Web::prepare()?.with_browser()?.check_shaders(&arrc, paths)
}
