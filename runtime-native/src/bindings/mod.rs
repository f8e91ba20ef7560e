//! Compiles ahead of time, to files that need the runtime but not the compiler.

pub(crate) mod c;
mod rust;
mod web;

use crate::{Error, Options, Source, files::write_whole};
use arrc_api::{Compiler, Route};
use arrc_runtime::{Hardware, Plan};
use arrc_values::Declaration;
use std::collections::BTreeSet;
use std::path::Path;

/// What to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Target {
    /// A `.wgsl` file for each kernel, and the host plan
    Wgsl,
    /// A Rust module with a function for each entry point
    Rust,
    /// An ES module with TypeScript types
    Web,
    /// A header, a C file and a manifest, as `futhark c --library` writes
    C,
}

impl Target {
    /// Where the runtime can generate code for the processor, a plan has a choice of sides.
    pub(crate) fn route(self) -> Route {
        if self == Self::Wgsl {
            Route::Device
        } else {
            Route::Placed
        }
    }

    /// A C program sets its tuning parameters when it starts.
    pub(crate) fn options(self, mut options: Options) -> Options {
        let open = (self == Self::C).then(|| (Declaration::OPEN_TUNING.into(), 1));
        options.parameters.extend(open);
        options
    }
}

/// Compiles a file for every WebGPU device, writes the target's files into `folder`, and gives the warnings.
///
/// In a build script:
///
/// ```no_run
/// println!("cargo::rerun-if-changed=kernels");
/// let folder = std::env::var("OUT_DIR").unwrap();
/// arrc::build("kernels/blur.fut", arrc::Target::Rust, folder, &arrc::Options::default()).unwrap();
/// // And in the crate: mod blur { include!(concat!(env!("OUT_DIR"), "/blur.rs")); }
/// ```
pub fn build(
    file: impl AsRef<Path>,
    target: Target,
    folder: impl AsRef<Path>,
    options: &Options,
) -> Result<String, Error> {
    let build = |compiler: Compiler, file: &_| arrc_api::build(compiler, file, target.route());
    let options = target.options(options.clone());
    let compiled = Source::read(&file)?.compile(Hardware::PORTABLE, &options, &mut (), build)?;
    write(
        file.as_ref(),
        &compiled.output,
        (target, c::Tuples::Whole),
        folder.as_ref(),
    )
    .map(|()| compiled.warnings)
}

pub(crate) fn write(
    file: &Path,
    plan: &Plan,
    (target, tuples): (Target, c::Tuples),
    folder: &Path,
) -> Result<(), Error> {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let files: Vec<(String, String)> = match target {
        Target::Wgsl => {
            let kernels = plan
                .kernels
                .iter()
                .map(|kernel| (format!("{}.wgsl", kernel.name), kernel.source.clone()));
            kernels
                .chain([
                    ("plan.json".into(), plan.to_json()),
                    ("plan.txt".into(), plan.to_string()),
                ])
                .collect()
        }
        Target::Rust => {
            vec![
                (format!("{stem}.rs"), rust::module(&stem, plan)),
                (format!("{stem}.plan.json"), plan.to_json()),
            ]
        }
        Target::C => c::files(plan, tuples)
            .map(|(extension, text)| (format!("{stem}.{extension}"), text))
            .into(),
        Target::Web => {
            vec![
                (format!("{stem}.js"), web::module(plan)),
                (format!("{stem}.d.ts"), web::declarations(plan)),
            ]
        }
    };
    std::fs::create_dir_all(folder).map_err(|reason| Error::file("create", folder, reason))?;
    files
        .into_iter()
        .try_for_each(|(name, text)| write_whole(&folder.join(name), text))
}

/// Turns Futhark's names, which may hold primes or be another language's keywords, into distinct identifiers.
struct Scope(BTreeSet<String>);

impl Scope {
    fn new(reserved: &str) -> Self {
        Self(reserved.split_whitespace().map(str::to_owned).collect())
    }

    fn name(&mut self, wanted: &str) -> String {
        let mut name = wanted.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        if !name.starts_with(char::is_alphabetic) {
            name.insert_str(0, if name.starts_with('_') { "value" } else { "_" });
        }
        while !self.0.insert(name.clone()) {
            name.push('_');
        }
        name
    }
}
