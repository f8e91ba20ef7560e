//! Futhark's test blocks: comments that say what a program should do.
//!
//! ```text
//! -- A description.
//! -- ==
//! -- entry: sum
//! -- input { [1, 2, 3] } output { 6 }
//! -- compiled random input { [1000]f32 } auto output
//! ```

use crate::{Error, Program};
use arrc_values::Array;
use arrc_values::format::Reader;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Specification {
    pub tags: Vec<String>,
    /// The program must not compile, with a message that matches.
    pub error: Option<String>,
    /// The compiler must give a warning that matches each.
    pub warnings: Vec<String>,
    pub cases: Vec<Case>,
    /// How many properties it names, which arrc does not test.
    pub properties: usize,
}

#[derive(Clone)]
pub struct Case {
    pub entry: String,
    pub name: String,
    pub tags: Vec<String>,
    pub input: Data,
    pub expected: Expected,
    /// That of its program.
    folder: PathBuf,
}

#[derive(Clone)]
pub enum Data {
    Inline(String),
    File(PathBuf),
}

#[derive(Clone)]
pub enum Expected {
    Success,
    Values(Data),
    /// Whatever the interpreter gives without optimisation.
    Auto,
    Failure(String),
}

impl Data {
    pub fn bytes(&self) -> Result<Vec<u8>, Error> {
        match self {
            Self::Inline(text) => Ok(text.clone().into_bytes()),
            Self::File(path) => crate::files::read_bytes(path),
        }
    }
}

impl Case {
    pub fn has(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    pub fn arguments(&self, program: &mut Program) -> Result<Vec<Array>, Error> {
        let signature = &program.signature(&self.entry)?.clone();
        if self.has("script") {
            let arguments =
                super::script::arguments(&self.input.bytes()?, &self.folder, program, signature);
            return arguments.map_err(|error| error.within("In the script"));
        }
        let mut reader = Reader::for_arguments(signature);
        match &self.input {
            input if self.has("random") => reader.feed_with_random(&input.bytes()?),
            Data::Inline(text) => reader.feed(text.as_bytes()),
            Data::File(path) => reader.feed_from(crate::files::open(path)?),
        }?;
        Ok(reader.finish()?)
    }
}

impl Specification {
    pub fn parse(path: &Path, source: &str) -> Result<Self, Error> {
        let mut specification = Self::default();
        let lines: Vec<&str> = source.lines().collect();
        let mut first_line = 1;
        for run in
            lines.chunk_by(|first, second| first.starts_with("--") && second.starts_with("--"))
        {
            let comment: Vec<&str> = run
                .iter()
                .filter_map(|line| line.strip_prefix("--"))
                .collect();
            if let Some(marker) = comment.iter().position(|line| line.trim() == "==") {
                let text = comment[marker + 1..].join("\n");
                let mut parser = Parser {
                    rest: &text,
                    folder: path.parent().unwrap_or(path),
                };
                parser.block(&mut specification).map_err(|problem| {
                    let line = first_line
                        + marker
                        + 1
                        + text[..text.len() - parser.rest.len()].matches('\n').count();
                    Error::usage(format!(
                        "{}:{line}: The test block is malformed: {problem}.",
                        path.display()
                    ))
                })?;
            }
            first_line += run.len();
        }
        Ok(specification)
    }

    pub fn is_disabled(&self, excluded: &[String]) -> bool {
        self.tags
            .iter()
            .any(|tag| tag == "disable" || excluded.contains(tag))
    }
}

struct Parser<'a> {
    rest: &'a str,
    folder: &'a Path,
}

impl<'a> Parser<'a> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest
            .strip_prefix(text)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn until(&mut self, end: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.find(end).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn line(&mut self) -> String {
        self.until(|character| character == '\n').trim().to_owned()
    }

    fn word(&mut self) -> &'a str {
        self.rest = self.rest.trim_start();
        self.until(|character| !(character.is_alphanumeric() || "_-".contains(character)))
    }

    fn braces(&mut self) -> Result<&'a str, String> {
        if !self.eat("{") {
            return Err("expected `{` or `@`".into());
        }
        let (mut depth, mut quoted, mut escaped) = (1, false, false);
        for (position, character) in self.rest.char_indices() {
            match character {
                _ if std::mem::take(&mut escaped) => {}
                '\\' => escaped = quoted,
                '"' => quoted = !quoted,
                '{' if !quoted => depth += 1,
                '}' if !quoted => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                let inside = &self.rest[..position];
                self.rest = &self.rest[position + 1..];
                return Ok(inside);
            }
        }
        Err("this `{` is never closed".into())
    }

    /// The data, and how Futhark's tools would name it.
    fn data(&mut self) -> Result<(Data, String), String> {
        if self.eat("@") {
            self.rest = self.rest.trim_start();
            let name = self.until(char::is_whitespace);
            return Ok((Data::File(self.folder.join(name)), name.to_owned()));
        }
        let text = self.braces()?;
        let name = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let name = name
            .char_indices()
            .nth(50)
            .map_or(name.clone(), |(end, _)| format!("{}...", &name[..end]));
        Ok((Data::Inline(text.to_owned()), name))
    }

    fn block(&mut self, specification: &mut Specification) -> Result<(), String> {
        let words = |text: &str| {
            text.split_whitespace()
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let mut entries = words("main");
        while !self.rest.trim().is_empty() {
            if self.eat("entry:") {
                entries = words(&self.line());
            } else if self.eat("error:") {
                specification.error = Some(self.line());
            } else if self.eat("warning:") {
                specification.warnings.push(self.line());
            } else if self.eat("property:") {
                specification.properties += words(&self.line()).len();
            } else if self.eat("tags") {
                specification.tags.extend(words(self.braces()?));
            } else if self.eat("structure") {
                // These count the forms of another compiler's IR.
                self.until(|character| character == '{');
                self.braces()?;
            } else if self.eat("--") {
                self.line();
            } else {
                let case = self.case(specification.cases.len())?;
                specification.cases.extend(entries.iter().map(|entry| Case {
                    entry: entry.clone(),
                    ..case.clone()
                }));
            }
        }
        Ok(())
    }

    fn case(&mut self, number: usize) -> Result<Case, String> {
        let given_name = self
            .eat("\"")
            .then(|| self.until(|character| character == '"').to_owned());
        self.eat("\"");
        let mut tags = Vec::new();
        loop {
            match self.word() {
                "input" => break,
                "" => return Err("expected `input`".into()),
                tag => tags.push(tag.to_owned()),
            }
        }
        let (input, name) = self.data()?;
        let is_literal = matches!(input, Data::Inline(_))
            && !tags.iter().any(|tag| tag == "random" || tag == "script");
        let name = given_name.unwrap_or(if is_literal {
            format!("#{number} (\"{name}\")")
        } else {
            name
        });
        let expected = if self.eat("output") {
            Expected::Values(self.data()?.0)
        } else if self.eat("auto") {
            self.eat("output")
                .then_some(Expected::Auto)
                .ok_or("expected `output` after `auto`")?
        } else if self.eat("error:") {
            Expected::Failure(self.line())
        } else {
            Expected::Success
        };
        Ok(Case {
            entry: String::new(),
            name,
            tags,
            input,
            expected,
            folder: self.folder.into(),
        })
    }
}

/// The programs among `paths` and in their folders, sorted.
pub fn programs(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
    let mut found = Vec::new();
    for path in paths {
        if !path
            .metadata()
            .map_err(|reason| Error::file("read", path, reason))?
            .is_dir()
        {
            found.push(path.clone());
            continue;
        }
        let entries = path
            .read_dir()
            .map_err(|reason| Error::file("read", path, reason))?
            .flatten();
        let wanted = |entry: &std::fs::DirEntry| match entry.file_type() {
            Ok(kind) if kind.is_dir() => !entry.file_name().to_string_lossy().starts_with('.'),
            _ => entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "fut" || extension == "ir"),
        };
        let mut children: Vec<PathBuf> = entries.filter(wanted).map(|entry| entry.path()).collect();
        children.sort();
        found.extend(programs(&children)?);
    }
    Ok(found)
}
