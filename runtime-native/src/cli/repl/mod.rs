//! `arrc repl`.

mod editor;
mod session;

use super::flags::Flags;
use super::terminal::{Outcome, emit, tell};
use crate::Error;
use crate::stack::with_deep_stack;
use editor::Editor;
use session::Session;
use std::path::PathBuf;

const HELP: &str = "\
Enter an expression to evaluate it, or a declaration to keep it. An unfinished line goes on, up to an empty one.

:type EXPRESSION      Show its type
:time EXPRESSION      Evaluate it, and show how long compiling and running took
:explain EXPRESSION   Tell what becomes of it, and why
:load FILE            Forget all declarations, and import the file
:help                 Show this
:quit                 Leave, as Ctrl-D does
";

#[derive(clap::Args)]
pub struct Repl {
    /// A file to load first
    file: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

impl Repl {
    pub fn run(self) -> Outcome {
        with_deep_stack(|| self.converse())?
    }

    fn converse(&self) -> Outcome {
        let (mut session, mut editor) = (Session::new(&self.flags)?, Editor::new()?);
        self.file.iter().try_for_each(|file| session.load(file))?;
        while let Some(line) = editor.read(session.declarations())? {
            let answer = match command(&line) {
                None => session.enter(&line),
                Some((name, _)) if "quit".starts_with(name) => break,
                Some((name, rest)) if "type".starts_with(name) => session.type_of(rest),
                Some((name, rest)) if "time".starts_with(name) => session.time(rest),
                Some((name, rest)) if "explain".starts_with(name) => session.explain(rest),
                Some((name, rest)) if "load".starts_with(name) => session
                    .load(rest.trim_matches('"').as_ref())
                    .map(|()| String::new()),
                Some((name, _)) if "help".starts_with(name) => Ok(HELP.into()),
                Some((name, _)) => Err(Error::usage(format!(
                    "There is no command `:{name}`. `:help` lists them."
                ))),
            };
            match answer {
                Ok(text) => emit(text)?,
                Err(error) => tell(error),
            }
        }
        Ok(())
    }
}

/// A command's name, of which the start will do, and what follows it.
fn command(line: &str) -> Option<(&str, &str)> {
    let command = line.trim().strip_prefix(':')?;
    let (name, rest) = command
        .split_once(char::is_whitespace)
        .unwrap_or((command, ""));
    Some((if name.is_empty() { "help" } else { name }, rest.trim()))
}
