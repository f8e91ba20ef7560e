//! `--watch`: runs a command again whenever a file that it reads changes.
//!
//! Each run is a process of its own, so a change can stop one that is still going. Files are polled, which also
//! sees an editor that saves by renaming, and a file that does not exist yet.

use super::terminal::{Outcome, tell};
use crate::stack::with_deep_stack;
use crate::{Error, Source};
use clap::{Arg, ArgAction, ArgMatches, Command};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{IsTerminal, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};
use std::time::{Duration, SystemTime};

const COMMANDS: [&str; 3] = ["check", "run", "test"];
const PAUSE: Duration = Duration::from_millis(100);

/// When each file was last changed, and how long it is.
type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

pub fn with_flag(command: Command) -> Command {
    let help = "Run again whenever a file, an import or a data file changes";
    let flag = Arg::new("watch")
        .long("watch")
        .action(ArgAction::SetTrue)
        .help(help)
        .help_heading(None);
    COMMANDS.into_iter().fold(command, |command, name| {
        command.mut_subcommand(name, |own| own.arg(flag.clone()))
    })
}

pub struct Watch {
    /// The command's positional arguments, of which some may be no files.
    paths: Vec<PathBuf>,
    reads_input: bool,
}

impl Watch {
    pub fn asked(command: &Command, matches: &ArgMatches) -> Option<Self> {
        let (name, own) = matches
            .subcommand()
            .filter(|(name, own)| COMMANDS.contains(name) && own.get_flag("watch"))?;
        let given = command
            .find_subcommand(name)?
            .get_positionals()
            .filter_map(|argument| own.get_raw(argument.get_id().as_str()));
        let paths: Vec<PathBuf> = given.flatten().map(PathBuf::from).collect();
        Some(Self {
            reads_input: name == "run" && (paths.len() == 1 || paths.contains(&"-".into())),
            paths,
        })
    }

    /// Starts the program that is the first word, again and again. Only a signal or an error ends it.
    pub fn run(&self, words: &[OsString]) -> Outcome {
        let failed = |error: std::io::Error| Error::usage(format!("Cannot watch: {error}."));
        let input = (self.reads_input && !std::io::stdin().is_terminal())
            .then(saved_input)
            .transpose()
            .map_err(failed)?;
        loop {
            // The files are looked at before they are read, so that no change falls between.
            let named = self.stamps(&BTreeSet::new());
            let imports = with_deep_stack(|| imports(named.keys()))?;
            let before: Stamps = self.stamps(&imports).into_iter().chain(named).collect();
            let mut child = Some(start(words, input.as_ref()).map_err(failed)?);
            while self.stamps(&imports) == before {
                if let Some(running) = &mut child
                    && let Some(status) = running.try_wait().map_err(failed)?
                {
                    tell(format!(
                        "-- {}; waiting for a change",
                        if status.success() { "done" } else { "failed" }
                    ));
                    child = None;
                }
                std::thread::sleep(PAUSE);
            }
            if let Some(mut running) = child {
                running
                    .kill()
                    .and_then(|()| running.wait())
                    .map_err(failed)?;
            }
            // An editor may save in several steps.
            std::thread::sleep(PAUSE);
            tell("-- changed; running again");
        }
    }

    /// In a folder, hidden files are left out: editors keep their own there.
    fn stamps(&self, imports: &BTreeSet<PathBuf>) -> Stamps {
        let is_shown = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        };
        let inside = self
            .paths
            .iter()
            .flat_map(|path| {
                walkdir::WalkDir::new(path)
                    .into_iter()
                    .filter_entry(is_shown)
            })
            .flatten();
        let named = self
            .paths
            .iter()
            .flat_map(|path| [path.clone(), path.with_added_extension("tuning")]);
        let all = inside
            .map(walkdir::DirEntry::into_path)
            .chain(named)
            .chain(imports.iter().cloned());
        let stamp = |path: &Path| {
            path.metadata()
                .and_then(|about| Ok((about.modified()?, about.len())))
                .ok()
        };
        all.filter(|path| !path.is_dir())
            .map(|path| (path.clone(), stamp(&path)))
            .collect()
    }
}

/// All that the programs among these files import, directly or not.
fn imports<'p>(files: impl Iterator<Item = &'p PathBuf>) -> BTreeSet<PathBuf> {
    let mut pending: Vec<PathBuf> = files
        .filter(|path| path.extension().is_some_and(|extension| extension == "fut"))
        .cloned()
        .collect();
    let mut found = BTreeSet::new();
    while let Some(file) = pending.pop() {
        let Ok(source) = Source::read(&file) else {
            continue;
        };
        for (import, _) in arrc_syntax::parse(Default::default(), source.text())
            .syntax
            .imports
        {
            let path = file.with_file_name(import + ".fut");
            let path = path.canonicalize().unwrap_or(path);
            pending.extend(found.insert(path.clone()).then_some(path));
        }
    }
    found
}

/// A pipe can be read only once, and every run needs it.
fn saved_input() -> std::io::Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    std::io::copy(std::io::stdin().by_ref(), &mut file).map(|_| file)
}

fn start(words: &[OsString], input: Option<&std::fs::File>) -> std::io::Result<Child> {
    let rewound = |mut file: &std::fs::File| {
        file.rewind()
            .and_then(|()| file.try_clone())
            .map(Stdio::from)
    };
    let arguments = words[1..].iter().filter(|word| *word != "--watch");
    std::process::Command::new(&words[0])
        .args(arguments)
        .stdin(input.map_or(Ok(Stdio::inherit()), rewound)?)
        .spawn()
}
