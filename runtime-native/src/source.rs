//! Source files, and running the compiler on them.

use crate::error::{Error, Status};
use crate::stack::with_deep_stack;
use arrc_pipeline::{
    Compilation, Compiler, Loader, MAX_SOURCE_BYTES, Observer, Refusal, SourceMap,
};
use arrc_runtime::{Hardware, Plan, Schedule};
use arrc_values::format::decode_text;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

/// How to compile.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The values of `#[param(NAME)]`, which take precedence over a `.tuning` file's.
    pub parameters: BTreeMap<String, i64>,
    /// Compile only this entry point.
    pub entry: Option<String>,
    /// The schedule, if not the one that suits the device.
    pub schedule: Option<Schedule>,
    /// Leave out the optional passes.
    pub unoptimised: bool,
    /// Treat a faulty optional pass as an error, rather than roll it back with a warning.
    pub strict: bool,
    /// Verify the program after every pass.
    pub verify_each: bool,
    /// How many threads a parallel operation may use on the processor. The default is one for each core.
    pub threads: Option<std::num::NonZeroUsize>,
    /// The costs that were measured on this machine, over which both of those take precedence.
    pub(crate) measured: BTreeMap<String, i64>,
    /// Compile the entry point's value and derivatives in its place, for `arrc gradcheck`.
    pub(crate) probes: bool,
    /// Compile this derivative of the entry point in its place.
    pub(crate) derivations: Vec<arrc_api::Derivation>,
}

/// A program's main file. Its imports are read from disk, relative to its name.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) file: arrc_pipeline::Source,
    pub(crate) tuning: BTreeMap<String, i64>,
}

/// What a compilation that succeeded gives.
pub(crate) struct Compiled<T> {
    pub output: T,
    pub warnings: String,
    pub sources: SourceMap,
}

impl Source {
    pub fn from_text(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            file: arrc_pipeline::Source {
                name: name.into(),
                text: text.into(),
            },
            tuning: BTreeMap::new(),
        }
    }

    /// Reads a file, and the `.tuning` file beside it if there is one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let bytes = read_bounded(path).map_err(|reason| Error::file("read", path, reason))?;
        if bytes.len() > MAX_SOURCE_BYTES {
            let sentence = format!(
                "{} is over the limit of {} MiB.",
                path.display(),
                MAX_SOURCE_BYTES >> 20
            );
            return Err(Error::new(Status::Unsupported, sentence));
        }
        let text = decode_text(&bytes).map_err(|reason| Error::file("read", path, reason))?;
        let name = path
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        Ok(Self {
            tuning: read_tuning(&path.with_added_extension("tuning"))?,
            ..Self::from_text(name, text)
        })
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    /// Checks types, sizes and consumption, and gives the warnings.
    pub fn check(&self) -> Result<String, Error> {
        let compiled = self.compile(
            Hardware::PORTABLE,
            &Options::default(),
            &mut (),
            |compiler, file| compiler.check(file),
        );
        compiled.map(|compiled| compiled.warnings)
    }

    /// Compiles to kernels and a host plan, without a device. Also gives the warnings.
    pub fn plan(&self, hardware: Hardware, options: &Options) -> Result<(Plan, String), Error> {
        let compiled = self.compile(hardware, options, &mut (), |compiler, file| {
            compiler.plan(file)
        })?;
        Ok((compiled.output, compiled.warnings))
    }

    pub(crate) fn compile<T: Send>(
        &self,
        hardware: Hardware,
        options: &Options,
        observer: &mut (dyn Observer + Send),
        goal: impl FnOnce(Compiler, &arrc_pipeline::Source) -> Compilation<T> + Send,
    ) -> Result<Compiled<T>, Error> {
        let options = &arrc_pipeline::Options {
            hardware,
            schedule: options.schedule,
            probes: options.probes,
            derivations: options.derivations.clone(),
            parameters: options
                .measured
                .clone()
                .into_iter()
                .chain(self.tuning.clone())
                .chain(options.parameters.clone())
                .collect(),
            entry: options.entry.clone(),
            optimise: !options.unoptimised,
            strict: options.strict,
            verify_each: options.verify_each || cfg!(debug_assertions),
        };
        let compilation = with_deep_stack(|| {
            goal(
                Compiler {
                    options,
                    loader: &Files,
                    observer,
                },
                &self.file,
            )
        });
        let Compilation {
            output,
            diagnostics,
            sources,
        } = compilation?;
        let rendered: Vec<String> = diagnostics
            .iter()
            .map(|diagnostic| diagnostic.render(&sources))
            .collect();
        let status = match output {
            Ok(output) => {
                return Ok(Compiled {
                    output,
                    warnings: rendered.join("\n"),
                    sources,
                });
            }
            Err(Refusal::NoSuchEntry(entries)) => {
                let wanted = options.entry.as_deref().unwrap_or_default();
                return Err(Error::no_such_entry(
                    wanted,
                    entries.iter().map(String::as_str),
                ));
            }
            Err(Refusal::Invalid) => Status::Invalid,
            Err(Refusal::Unsupported | Refusal::Stopped) => Status::Unsupported,
            Err(Refusal::Internal) => Status::Internal,
        };
        Err(Error::rendered(status, &rendered.join("\n")))
    }
}

pub(crate) struct Files;

impl Loader for Files {
    fn load(&self, path: &str) -> Result<Vec<u8>, String> {
        read_bounded(Path::new(path)).map_err(|error| error.to_string())
    }
}

/// Reads just enough to tell that a file is past the limit.
fn read_bounded(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?
        .take(MAX_SOURCE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn parse_setting(setting: &str) -> Result<(String, i64), String> {
    let parsed = setting
        .split_once('=')
        .and_then(|(name, value)| Some((name.trim().into(), value.trim().parse().ok()?)));
    parsed.ok_or_else(|| "expected NAME=N, where N is a whole number".to_owned())
}

pub(crate) fn read_tuning(path: &Path) -> Result<BTreeMap<String, i64>, Error> {
    let bytes = match read_bounded(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(BTreeMap::new()),
        bytes => bytes.map_err(|reason| Error::file("read", path, reason))?,
    };
    let text = decode_text(&bytes).map_err(|reason| Error::file("read", path, reason))?;
    let settings = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    let parse = |(line, number)| {
        parse_setting(line)
            .map_err(|why| Error::file("read", path, format!("line {number}: {why}")))
    };
    settings.map(parse).collect()
}
