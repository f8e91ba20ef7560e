//! `arrc pkg`.

use super::terminal::{Outcome, emit, tell};
use crate::Error;
use arrc_packages::{PackagePath, Project, Version};

#[derive(clap::Args)]
pub struct Pkg {
    #[command(subcommand)]
    action: Action,
    /// Tell of each fetch
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Start a package of your own
    Init { path: PackagePath },
    /// Require a package, at this version or else the newest
    Add {
        path: PackagePath,
        version: Option<Version>,
    },
    /// Stop requiring a package
    Remove { path: PackagePath },
    /// Require the newest version of each package, within its major version
    Upgrade,
    /// Put the required packages, and those that they require, in lib/
    Sync,
    /// Check that every required package can be fetched
    Check,
    /// Lay out futhark.pkg afresh
    Fmt,
    /// List a package's releases
    Versions { path: PackagePath },
}

impl Pkg {
    pub fn run(self) -> Outcome {
        let mut project = Project::new(
            "".as_ref(),
            if self.verbose {
                |line| tell(line)
            } else {
                |_| ()
            },
        );
        let told = match &self.action {
            Action::Init { path } => project.init(path),
            Action::Add { path, version } => project.add(path, version.as_ref()),
            Action::Remove { path } => project.remove(path),
            Action::Upgrade => project.upgrade(),
            Action::Sync => project.sync(),
            Action::Check => project.check(),
            Action::Fmt => project.format(),
            Action::Versions { path } => project.versions(path),
        };
        emit(
            told.map_err(|reason| Error::usage(reason + "."))?
                .into_iter()
                .map(|line| line + "\n")
                .collect::<String>(),
        )
    }
}
