//! What has been entered so far. Each expression is compiled as the entry point of a program with all of that in it.
//!
//! A constant is computed when it is declared. An expression that names it then takes the value as an argument,
//! which hides the declaration. That changes no result, so where the types do not allow it, it is just not done.

use crate::cli::explain::by_line;
use crate::cli::flags::{Flags, now};
use crate::cli::terminal::tell;
use crate::source::Files;
use crate::{Backend, Error, Options, Program, Source, Status};
use arrc_api::Cancellation;
use arrc_pipeline::{Diagnostic, Explainer, Hardware, SourceMap, Span, examine};
use arrc_syntax::tree::{Declaration, DeclarationKind};
use arrc_values::format::{Style, write_results};
use arrc_values::{Array, Signature, ValueType};
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// The name of the program, whose imports are therefore relative to the working folder.
pub const NAME: &str = "repl";
const ENTRY: &str = "repl_line";
/// A result with more elements is described, and not printed.
const MOST_PRINTED: usize = 10_000;

/// What Ctrl-C stops.
static RUNNING: Mutex<Option<Cancellation>> = Mutex::new(None);

pub enum Entered {
    Declarations(Vec<Declaration>),
    Expression,
    Faulty {
        error: Box<Diagnostic>,
        is_unfinished: bool,
    },
}

impl Entered {
    /// If it is neither, the reading that got further has the error.
    pub fn of(line: &str) -> Self {
        let (file, expression) = (
            arrc_syntax::parse(Default::default(), line),
            arrc_syntax::parse_expression(Default::default(), line),
        );
        let end = file.lossless().tokens.last().map(|token| token.span);
        let errors = match (
            file.errors.into_iter().next(),
            expression.errors.into_iter().next(),
        ) {
            (None, _) => return Self::Declarations(file.syntax.declarations),
            (_, None) => return Self::Expression,
            (Some(first), Some(second)) => [first, second],
        };
        let error = errors
            .into_iter()
            .max_by_key(Diagnostic::span)
            .expect("there are two");
        Self::Faulty {
            is_unfinished: error.span() == end,
            error: error.into(),
        }
    }
}

struct Evaluated {
    signature: Signature,
    leaves: Vec<Array>,
    /// How long compiling took, and running.
    seconds: [f64; 2],
}

pub struct Session<'f> {
    flags: &'f Flags,
    backend: Backend,
    /// Each is `local`, so that a later one may have the same name.
    declarations: String,
    /// The constants that have been computed: their types, and their values.
    kept: BTreeMap<String, (String, Vec<Array>)>,
    /// The imported files as they were then.
    imported: BTreeMap<Arc<str>, Arc<str>>,
}

impl<'f> Session<'f> {
    pub fn new(flags: &'f Flags) -> Result<Self, Error> {
        let interrupt = || {
            RUNNING
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .iter()
                .for_each(Cancellation::cancel)
        };
        ctrlc::set_handler(interrupt)
            .map_err(|error| Error::usage(format!("Cannot listen for Ctrl-C: {error}.")))?;
        Ok(Self {
            flags,
            backend: flags.backend()?,
            declarations: String::new(),
            kept: BTreeMap::new(),
            imported: BTreeMap::new(),
        })
    }

    pub fn declarations(&self) -> &str {
        &self.declarations
    }

    pub fn load(&mut self, path: &Path) -> Result<(), Error> {
        Source::read(path)?;
        let name = path
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        let stem = name
            .strip_suffix(".fut")
            .ok_or_else(|| Error::file("load", path, "its name does not end in .fut"))?;
        let import = format!(
            "import \"{}\"\n",
            stem.replace('\\', "\\\\").replace('"', "\\\"")
        );
        self.check(&import, 0)?;
        (self.declarations, self.kept) = (import, BTreeMap::new());
        Ok(())
    }

    pub fn enter(&mut self, line: &str) -> Result<String, Error> {
        match Entered::of(line) {
            Entered::Declarations(declarations) => self.declare_all(line, &declarations),
            _ => self.show(line).map(|shown| shown.0),
        }
    }

    pub fn time(&mut self, expression: &str) -> Result<String, Error> {
        let (shown, [compiling, running]) = self.show(expression)?;
        Ok(format!(
            "{shown}compiled in {:.1} ms, ran in {:.3} ms\n",
            compiling * 1e3,
            running * 1e3
        ))
    }

    pub fn type_of(&mut self, expression: &str) -> Result<String, Error> {
        if let Entered::Faulty { error, .. } = Entered::of(expression) {
            let mut sources = SourceMap::default();
            sources.add(NAME, expression);
            return Err(Error::rendered(Status::Invalid, &error.render(&sources)));
        }
        let start = self.declarations.len() + "def ".len();
        let types = self.check(
            &format!("{}def {ENTRY} =\n{expression}\n", self.declarations),
            start,
        )?;
        let ty = types
            .get(&(start as u32))
            .ok_or_else(|| Error::usage("That is not an expression."))?;
        Ok(format!("{ty}\n"))
    }

    pub fn explain(&mut self, expression: &str) -> Result<String, Error> {
        self.type_of(expression)?;
        let (source, route, mut explainer) = (
            self.source("", expression),
            self.flags.route()?,
            Explainer::default(),
        );
        let compiled = source.compile(
            Hardware::PORTABLE,
            &self.options(),
            &mut explainer,
            |compiler, file| compiler.compile(file, route),
        )?;
        Ok(by_line(&explainer.notes(), &compiled.sources))
    }

    /// Tells of the warnings from the offset `new` on, and gives the type at each offset where a name starts.
    fn check(&mut self, text: &str, new: usize) -> Result<BTreeMap<u32, String>, Error> {
        let found = examine(
            &arrc_pipeline::Source {
                name: NAME.into(),
                text: text.into(),
            },
            &Files,
        );
        let is_own = |span: &Span| &*found.sources.file(span.file).name == NAME;
        let is_new = |diagnostic: &&Diagnostic| {
            diagnostic.is_error()
                || diagnostic
                    .span()
                    .is_some_and(|span| is_own(&span) && span.start as usize >= new)
        };
        let rendered: Vec<String> = found
            .diagnostics
            .iter()
            .filter(is_new)
            .map(|each| each.render(&found.sources))
            .collect();
        if found.diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error::rendered(Status::Invalid, &rendered.join("\n")));
        }
        tell(rendered.join("\n"));
        for file in found
            .sources
            .files()
            .iter()
            .filter(|file| &*file.name != NAME)
        {
            if self
                .imported
                .insert(file.name.clone(), file.text.clone())
                .is_some_and(|old| old != file.text)
            {
                self.kept.clear();
            }
        }
        Ok(found
            .index
            .types
            .iter()
            .filter(|(span, _)| is_own(span))
            .map(|(span, ty)| (span.start, ty.clone()))
            .collect())
    }

    /// After an error, the session is as it was.
    fn declare_all(&mut self, line: &str, declarations: &[Declaration]) -> Result<String, Error> {
        let before = (self.declarations.clone(), self.kept.clone());
        let shown: Result<String, Error> = declarations
            .iter()
            .map(|declaration| self.declare(line, declaration))
            .collect();
        shown.inspect_err(|_| (self.declarations, self.kept) = before)
    }

    fn declare(&mut self, line: &str, declaration: &Declaration) -> Result<String, Error> {
        let (span, head) = (declaration.span, format!("{}local\n", self.declarations));
        let from = |start: u32| &line[start as usize..span.end as usize];
        let text = format!("{head}{}\n", from(span.start));
        let types = self.check(&text, head.len())?;
        let (mut shown, mut value) = (String::new(), None);
        if let DeclarationKind::Value { name, function, .. } = &declaration.kind {
            let ty = types
                .get(&(head.len() as u32 + name.span.start - span.start))
                .expect("a definition without errors has a type");
            shown = format!("{name} : {ty}\n");
            if function.parameters.is_empty() && !ty.contains("->") {
                value = self
                    .constant(&format!("let {}\nin {name}", from(name.span.start)))?
                    .map(|value| (name.to_string(), value));
            }
        }
        self.kept.retain(|name, _| !may_hide(declaration, name));
        self.kept.extend(value);
        self.declarations = text;
        Ok(shown)
    }

    /// One that no entry point could give, such as a polymorphic one, has no value to keep.
    fn constant(&self, expression: &str) -> Result<Option<(String, Vec<Array>)>, Error> {
        match self.evaluate(expression) {
            Ok(Evaluated {
                signature, leaves, ..
            }) => Ok(parameter_type(&signature.result, &leaves).map(|ty| (ty, leaves))),
            Err(error) if error.status() == Status::Invalid => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn show(&mut self, expression: &str) -> Result<(String, [f64; 2]), Error> {
        let ty = self.type_of(expression)?;
        if ty.contains("->") {
            return Ok((format!("a function of type {ty}"), [0.0; 2]));
        }
        let Evaluated {
            signature,
            leaves,
            seconds,
        } = self.evaluate(expression)?;
        if leaves
            .iter()
            .map(|leaf| leaf.shape().iter().product::<usize>())
            .sum::<usize>()
            > MOST_PRINTED
        {
            let ty =
                parameter_type(&signature.result, &leaves).unwrap_or_else(|| ty.trim_end().into());
            return Ok((
                format!("a value of type {ty}, too large to print\n"),
                seconds,
            ));
        }
        let text =
            String::from_utf8_lossy(&write_results(&signature, &leaves, Style::Text)).into_owned();
        Ok((
            if signature.results().len() > 1 {
                format!("({})\n", text.trim_end().replace('\n', ", "))
            } else {
                text
            },
            seconds,
        ))
    }

    fn source(&self, parameters: &str, expression: &str) -> Source {
        Source::from_text(
            NAME,
            format!(
                "{}entry {ENTRY}{parameters} =\n{expression}\n",
                self.declarations
            ),
        )
    }

    fn options(&self) -> Options {
        Options {
            entry: Some(ENTRY.into()),
            ..self.flags.options()
        }
    }

    fn evaluate(&self, expression: &str) -> Result<Evaluated, Error> {
        let (started, tokens) = (now(), arrc_syntax::tokens(Default::default(), expression));
        let named: Vec<_> = self
            .kept
            .iter()
            .filter(|(name, _)| tokens.iter().any(|token| token.text == *name))
            .collect();
        let parameters: String = named
            .iter()
            .map(|(name, (ty, _))| format!(" ({name}: {ty})"))
            .collect();
        let compile = |parameters| {
            Program::compile(
                &self.source(parameters, expression),
                &self.backend,
                &self.options(),
            )
        };
        let (mut program, arguments) = match compile(&parameters) {
            Err(error) if error.status() == Status::Invalid && !named.is_empty() => {
                (compile("")?, vec![])
            }
            program => (
                program?,
                named
                    .iter()
                    .flat_map(|(_, (_, leaves))| leaves.clone())
                    .collect(),
            ),
        };
        let compiled = now();
        *RUNNING.lock().unwrap_or_else(PoisonError::into_inner) = Some(program.cancellation());
        let leaves = program.run(ENTRY, arguments)?;
        Ok(Evaluated {
            signature: program.signature(ENTRY)?.clone(),
            leaves,
            seconds: [compiled - started, now() - compiled],
        })
    }
}

fn may_hide(declaration: &Declaration, hidden: &str) -> bool {
    match &declaration.kind {
        DeclarationKind::Value { name, .. }
        | DeclarationKind::Module(name, _)
        | DeclarationKind::Lost(name) => &*name.name == hidden,
        DeclarationKind::Open(_) => true,
        DeclarationKind::Type(_) | DeclarationKind::ModuleType(..) => false,
    }
}

/// The type of a value with the sizes that it has, unless it has a sum or an abstract type in it.
fn parameter_type(ty: &ValueType, leaves: &[Array]) -> Option<String> {
    fn written(ty: &ValueType, depth: usize, leaves: &mut &[Array]) -> Option<String> {
        Some(match ty {
            ValueType::Scalar(element) => leaves.split_off_first().map(|_| element.to_string())?,
            ValueType::Array(_, row) => {
                format!(
                    "[{}]{}",
                    leaves.first()?.shape()[depth],
                    written(row, depth + 1, leaves)?
                )
            }
            ValueType::Record(fields) if fields.is_empty() => {
                leaves.split_off_first().map(|_| "()".into())?
            }
            ValueType::Record(fields) => {
                let field = |(name, ty): &(String, _)| {
                    Some(format!("{name}: {}", written(ty, depth, leaves)?))
                };
                format!(
                    "{{{}}}",
                    fields
                        .iter()
                        .map(field)
                        .collect::<Option<Vec<_>>>()?
                        .join(", ")
                )
            }
            ValueType::Sum(_) | ValueType::Opaque(..) => return None,
        })
    }
    written(ty, 0, &mut { leaves })
}
