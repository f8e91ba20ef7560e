//! Reads what the user enters, with history, completion, and several lines where one is not enough.

use super::session::{Entered, NAME};
use crate::Error;
use rustyline::completion::{Completer, FilenameCompleter};
use rustyline::error::ReadlineError;
use rustyline::history::DefaultHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{CompletionType, Config, Context};
use std::cell::Cell;
use std::io::IsTerminal;
use std::path::PathBuf;

pub struct Editor {
    lines: rustyline::Editor<Helper, DefaultHistory>,
    /// There is none unless a person is typing.
    history: Option<PathBuf>,
}

struct Helper {
    declarations: String,
    /// What has been entered so far, if it needs more.
    unfinished: Cell<Option<String>>,
}

fn unreadable(error: ReadlineError) -> Error {
    Error::usage(format!("Cannot read the input: {error}."))
}

impl Editor {
    pub fn new() -> Result<Self, Error> {
        let config = Config::builder()
            .completion_type(CompletionType::List)
            .auto_add_history(true)
            .build();
        let mut lines = rustyline::Editor::with_config(config).map_err(unreadable)?;
        let history = std::env::home_dir()
            .filter(|_| std::io::stdin().is_terminal())
            .map(|home| home.join(".arrc_history"));
        // A history that cannot be read or written is no reason to stop.
        history.iter().for_each(|path| _ = lines.load_history(path));
        Ok(Self { lines, history })
    }

    /// Gives nothing at the end of the input. Ctrl-C drops only what was being typed.
    pub fn read(&mut self, declarations: &str) -> Result<Option<String>, Error> {
        self.lines.set_helper(Some(Helper {
            declarations: declarations.into(),
            unfinished: Cell::new(None),
        }));
        let line = self.lines.readline(if std::io::stdin().is_terminal() {
            "> "
        } else {
            ""
        });
        self.history
            .iter()
            .for_each(|path| _ = self.lines.append_history(path));
        match line {
            Ok(line) => Ok(Some(line)),
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            Err(ReadlineError::Eof) => Ok(self
                .lines
                .helper()
                .and_then(|helper| helper.unfinished.take())),
            Err(error) => Err(unreadable(error)),
        }
    }
}

impl Completer for Helper {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        if line.starts_with(":l") {
            let (start, paths) = FilenameCompleter::new().complete_path(line, cursor)?;
            return Ok((
                start,
                paths.into_iter().map(|path| path.replacement).collect(),
            ));
        }
        let typed = &line[..cursor];
        let code = if typed.starts_with(':') {
            typed.split_once(' ').map_or("", |pair| pair.1)
        } else {
            typed
        };
        let declares = ["def ", "entry ", "type ", "module ", "open "]
            .iter()
            .any(|word| code.starts_with(word));
        let text = format!(
            "{}{}{code}",
            self.declarations,
            if declares {
                "local "
            } else {
                "local def line =\n"
            }
        );
        let (length, names) = arrc_language_server::completions(NAME, &text);
        Ok((cursor - length.min(cursor), names))
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let input = context.input();
        let goes_on = !input.ends_with('\n')
            && matches!(
                Entered::of(input),
                Entered::Faulty {
                    is_unfinished: true,
                    ..
                }
            );
        self.unfinished.set(goes_on.then(|| input.into()));
        Ok(if goes_on {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Helper {}

impl rustyline::Helper for Helper {}
