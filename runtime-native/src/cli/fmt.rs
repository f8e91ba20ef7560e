//! `arrc fmt`.

use super::terminal::{Outcome, emit, tell};
use crate::stack::with_deep_stack;
use crate::{Error, Source, Status};
use arrc_pipeline::{Class, SourceMap};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Fmt {
    /// Files, or folders of them [default: standard input, to standard output]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Change nothing, and fail if a file would change
    #[arg(long)]
    check: bool,
}

impl Fmt {
    /// Goes through every file, and ends as the last that fails does.
    pub fn run(self) -> Outcome {
        if self.paths.is_empty() {
            return self.standard_input();
        }
        let mut failed = None;
        for entry in self
            .paths
            .iter()
            .flat_map(|path| walkdir::WalkDir::new(path).sort_by_file_name())
        {
            let outcome = entry.map_err(Error::usage).and_then(|entry| {
                let is_wanted = entry.depth() == 0
                    || entry
                        .path()
                        .extension()
                        .is_some_and(|extension| extension == "fut");
                if is_wanted && !entry.path().is_dir() {
                    self.file(entry.path())
                } else {
                    Ok(())
                }
            });
            if let Err(error) = outcome {
                failed.replace(error).into_iter().for_each(tell);
            }
        }
        failed.map_or(Ok(()), Err)
    }

    fn standard_input(&self) -> Outcome {
        let (name, mut bytes) = (Path::new("standard input"), vec![]);
        std::io::stdin()
            .read_to_end(&mut bytes)
            .map_err(|reason| Error::file("read", name, reason))?;
        let text = arrc_values::format::decode_text(&bytes)
            .map_err(|reason| Error::file("read", name, reason))?;
        let formatted = self.formatted(name, &text)?;
        if self.check { Ok(()) } else { emit(formatted) }
    }

    fn file(&self, path: &Path) -> Outcome {
        let source = Source::read(path)?;
        let formatted = self.formatted(path, source.text())?;
        if formatted == source.text() {
            Ok(())
        } else {
            replace(path, &formatted).map_err(|reason| Error::file("write", path, reason))
        }
    }

    fn formatted(&self, path: &Path, text: &str) -> Result<String, Error> {
        let mut sources = SourceMap::default();
        let file = sources.add(&path.to_string_lossy(), text);
        let formatted = with_deep_stack(|| arrc_syntax::format(file, text))?.map_err(|errors| {
            let rendered: Vec<String> = errors.iter().map(|error| error.render(&sources)).collect();
            let status = match errors[0].class {
                Class::Internal => Status::Internal,
                Class::Limit => Status::Unsupported,
                _ => Status::Invalid,
            };
            Error::rendered(status, &rendered.join("\n"))
        })?;
        if self.check && formatted != text {
            let same = text
                .split('\n')
                .zip(formatted.split('\n'))
                .take_while(|(old, new)| old == new)
                .count();
            return Err(Error::new(
                Status::Invalid,
                format!(
                    "{} is not formatted, from line {}.",
                    path.display(),
                    same + 1
                ),
            ));
        }
        Ok(formatted)
    }
}

/// The file is never half written. It keeps its permissions, and a link to it stays a link.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let path = path.canonicalize()?;
    let permissions = path.metadata()?.permissions();
    if permissions.readonly() {
        return Err(std::io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
    draft.write_all(text.as_bytes())?;
    draft.as_file().set_permissions(permissions)?;
    draft
        .persist(path)
        .map(drop)
        .map_err(|failure| failure.error)
}
