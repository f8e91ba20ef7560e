//! Parses a file, everything that it imports, and the prelude.

use crate::session::Session;
use crate::words::joined;
use arrc_ir::{Pass, PassError};
use arrc_syntax::tree::{File, ModuleType};
use arrc_syntax::{Class, Diagnostic, FileId, SourceMap, Span};
use arrc_values::format::decode_text;
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter};
use std::sync::{Arc, LazyLock};

macro_rules! prelude {
    ($($name:literal),*) => { [$((concat!("prelude:", $name), include_str!(concat!("prelude/", $name, ".fut")))),*] };
}

/// Module types that list what the compiler provides: first for any program, then for the prelude alone.
const BUILT_IN: [(&str, &str); 2] = prelude!("intrinsics", "primitive");
/// Each file sees those before it.
const PRELUDE: [(&str, &str); 6] =
    prelude!("functional", "zip", "array", "math", "soacs", "derivatives");

/// How long a chain of imports may be. Links can make an endless one that is no cycle.
const MAX_IMPORT_DEPTH: usize = 200;

/// A program's main file. To the pipeline, a name that ends in `.ir` marks textual core IR rather than Futhark.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Parsed {
    pub(crate) intrinsics: Arc<ModuleType>,
    pub(crate) primitive: Arc<ModuleType>,
    pub(crate) prelude: &'static [File],
    /// Each file comes after those that it imports, so the user's own is last.
    pub(crate) files: Vec<(FileId, File)>,
    /// The position among `files` of what each import means. Imports of the prelude are not here.
    pub(crate) imports: FxHashMap<(FileId, String), usize>,
}

/// The prelude is parsed once in a process. Its files come first among every compilation's, so its spans hold in all.
static PARSED_PRELUDE: LazyLock<Prelude> = LazyLock::new(Prelude::parse);

struct Prelude {
    sources: SourceMap,
    built_in: [Option<Arc<ModuleType>>; 2],
    files: Vec<File>,
    errors: Vec<Diagnostic>,
}

impl Prelude {
    fn parse() -> Self {
        let (mut sources, mut errors) = (SourceMap::default(), Vec::new());
        let built_in = BUILT_IN.map(|(name, text)| {
            let parsed = arrc_syntax::parse_module_type(sources.add(name, text), text);
            errors.extend(parsed.errors);
            parsed.syntax
        });
        let files = PRELUDE.map(|(name, text)| {
            let parsed = arrc_syntax::parse(sources.add(name, text), text);
            errors.extend(parsed.errors);
            parsed.syntax
        });
        Self {
            sources,
            built_in,
            files: files.into(),
            errors,
        }
    }
}

pub struct Parse<'a>(pub &'a Session<'a>);

impl Pass for Parse<'_> {
    type From = Source;
    type To = Parsed;
    const NAME: &'static str = "parse";

    fn run(&self, source: Source) -> Result<Parsed, PassError> {
        let prelude = &*PARSED_PRELUDE;
        self.0.sources.replace(prelude.sources.clone());
        (prelude.errors.iter()).for_each(|error| self.0.report(error.clone()));
        let (files, imports, done, open) = Default::default();
        let mut reader = Reader {
            session: self.0,
            files,
            imports,
            done,
            open,
        };
        reader.read(&source.name, &source.text);
        let [Some(intrinsics), Some(primitive)] = prelude.built_in.clone() else {
            return Err(PassError::Rejected);
        };
        self.0.unless_rejected(Parsed {
            intrinsics,
            primitive,
            prelude: &prelude.files,
            files: reader.files,
            imports: reader.imports,
        })
    }
}

/// The prelude is left out.
impl Display for Parsed {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&joined(
            &self.files,
            "\n-- The next file.\n\n",
            |(_, file)| file.to_string(),
        ))
    }
}

struct Reader<'a> {
    session: &'a Session<'a>,
    files: Vec<(FileId, File)>,
    imports: FxHashMap<(FileId, String), usize>,
    done: FxHashMap<String, usize>,
    /// The files whose imports are being read, outermost first.
    open: Vec<String>,
}

impl Reader<'_> {
    fn parse(&self, name: &str, text: &str) -> (FileId, File) {
        let id = self.session.sources.borrow_mut().add(name, text);
        let parsed = arrc_syntax::parse(id, text);
        parsed
            .errors
            .into_iter()
            .for_each(|error| self.session.report(error));
        (id, parsed.syntax)
    }

    fn read(&mut self, name: &str, text: &str) -> usize {
        // An embedder's text may still have its byte-order mark.
        let text = decode_text(text.as_bytes()).expect("a `str` is UTF-8");
        let (id, file) = self.parse(name, &text);
        let path = normalise(name);
        self.open.push(path.clone());
        for (import, span) in file
            .imports
            .iter()
            .filter(|(import, _)| !import.starts_with("/prelude/"))
        {
            match self.import(&path, import, *span) {
                Ok(position) => {
                    self.imports.insert((id, import.clone()), position);
                    let start = Span {
                        file: self.files[position].0,
                        start: 0,
                        end: 0,
                    };
                    self.session
                        .note(|index| _ = index.references.insert(*span, start));
                }
                Err(error) => self.session.report(*error),
            }
        }
        self.open.pop();
        self.files.push((id, file));
        self.done.insert(path, self.files.len() - 1);
        self.files.len() - 1
    }

    fn import(&mut self, from: &str, import: &str, span: Span) -> Result<usize, Box<Diagnostic>> {
        let path = normalise(&if import.starts_with('/') {
            format!("{import}.fut")
        } else {
            format!("{from}/../{import}.fut")
        });
        if let Some(&position) = self.done.get(&path) {
            return Ok(position);
        }
        if let Some(first) = self.open.iter().position(|open| *open == path) {
            let cycle = format!("{} imports {path}", self.open[first..].join(" imports "));
            return Err(Diagnostic::error(
                Class::Import,
                span,
                "these files import each other in a cycle",
            )
            .note(cycle)
            .into());
        }
        if self.open.len() > MAX_IMPORT_DEPTH {
            return Err(Diagnostic::error(
                Class::Limit,
                span,
                format!("imports nest more than {MAX_IMPORT_DEPTH} deep"),
            )
            .into());
        }
        let text = self
            .session
            .loader
            .load(&path)
            .and_then(|bytes| decode_text(&bytes))
            .map_err(|reason| {
                let error = Diagnostic::error(
                    Class::Import,
                    span,
                    format!("cannot import {path}: {reason}"),
                );
                match import.strip_suffix(".fut") {
                    Some(stem) => error
                        .hint(format!("leave out the extension: `import \"{stem}\"`"))
                        .edit(span, format!("\"{stem}\"")),
                    None if import.starts_with("lib/") => {
                        error.hint("`arrc pkg sync` fetches a package's libraries into lib/")
                    }
                    None => error,
                }
            })?;
        Ok(self.read(&path, &text))
    }
}

/// Removes `.` and `..` where it can, so that one file has one name.
fn normalise(path: &str) -> String {
    let mut parts: Vec<&str> = vec![];
    for (index, part) in path.split(['/', '\\']).enumerate() {
        match part {
            "." => {}
            "" if index > 0 => {}
            ".." if parts.last().is_some_and(|last| !["..", ""].contains(last)) => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
