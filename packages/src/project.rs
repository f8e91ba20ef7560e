//! The commands, on one folder with a manifest.

use crate::install::install;
use crate::manifest::{MANIFEST, Manifest};
use crate::path::PackagePath;
use crate::repository::Repositories;
use crate::selection::select;
use semver::Version;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

/// The lines that say what a command did.
type Told = Result<Vec<String>, String>;

pub struct Project {
    folder: PathBuf,
    repositories: Repositories,
}

impl Project {
    /// `tell` hears of each fetch as it starts.
    pub fn new(folder: &Path, tell: fn(&str)) -> Self {
        Self {
            folder: folder.into(),
            repositories: Repositories::new(tell),
        }
    }

    fn manifest_if_any(&self) -> Result<Option<Manifest>, String> {
        let bytes = match std::fs::read(self.folder.join(MANIFEST)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(|error| error.to_string()),
        };
        bytes
            .and_then(|bytes| Manifest::parse(&bytes))
            .map(Some)
            .map_err(|reason| format!("Cannot read {MANIFEST}: {reason}"))
    }

    fn manifest(&self) -> Result<Manifest, String> {
        self.manifest_if_any()?.ok_or_else(|| {
            format!("There is no {MANIFEST} here. `arrc pkg add` and `arrc pkg init` make one")
        })
    }

    /// The file appears whole or not at all.
    fn save(&self, manifest: &Manifest) -> Result<(), String> {
        let (path, draft) = (
            self.folder.join(MANIFEST),
            self.folder.join(format!("{MANIFEST}~new")),
        );
        let written = std::fs::File::create(&draft).and_then(|mut file| write!(file, "{manifest}"));
        written
            .and_then(|()| std::fs::rename(&draft, path))
            .map_err(|error| format!("Cannot write {MANIFEST}: {error}"))
    }

    fn own_folder(&self, path: &PackagePath) -> PathBuf {
        self.folder.join("lib").join(path.folder())
    }

    pub fn init(&self, path: &PackagePath) -> Told {
        if self.manifest_if_any()?.is_some() {
            return Err(format!("There is a {MANIFEST} here already"));
        }
        std::fs::create_dir_all(self.own_folder(path))
            .map_err(|error| format!("Cannot make lib/{path}: {error}"))?;
        let mut manifest = Manifest::default();
        manifest.package = Some(path.clone());
        self.save(&manifest).map(|()| {
            vec![format!(
                "Wrote {MANIFEST}. The package's files go in lib/{path}."
            )]
        })
    }

    pub fn add(&mut self, path: &PackagePath, version: Option<&Version>) -> Told {
        let mut manifest = self.manifest_if_any()?.unwrap_or_else(Manifest::default);
        let release = match version {
            Some(version) => self
                .repositories
                .release(&path.for_version(version), version)?,
            None => self.repositories.newest(path)?,
        };
        let (path, version) = (&release.path, &release.version);
        let told = match manifest.require(path, version.clone(), release.commit.clone()) {
            Some(old) => format!("Replaced {path} {old} with {version}."),
            None => format!("Added {path} {version}."),
        };
        self.save(&manifest)
            .map(|()| vec![told, "Run `arrc pkg sync` to fetch it.".into()])
    }

    pub fn remove(&self, path: &PackagePath) -> Told {
        let mut manifest = self.manifest()?;
        let removed = manifest
            .requirements
            .extract_if(.., |known| known.path == *path);
        let told: Vec<String> = removed
            .map(|known| format!("Removed {path} {}.", known.version))
            .collect();
        if told.is_empty() {
            Err(format!("{MANIFEST} does not require {path}"))
        } else {
            self.save(&manifest).map(|()| told)
        }
    }

    pub fn upgrade(&mut self) -> Told {
        let (mut manifest, mut told) = (self.manifest()?, vec![]);
        for known in &mut manifest.requirements {
            let newest = self.repositories.newest(&known.path)?;
            if newest.version > known.version {
                told.push(format!(
                    "Upgraded {} {} to {}.",
                    known.path, known.version, newest.version
                ));
                (known.version, known.hash) = (newest.version, Some(newest.commit));
            }
        }
        if told.is_empty() {
            return Ok(vec!["Every package is at its newest version.".into()]);
        }
        told.push("Run `arrc pkg sync` to fetch them.".into());
        self.save(&manifest).map(|()| told)
    }

    pub fn sync(&mut self) -> Told {
        let manifest = self.manifest()?;
        let releases = select(&manifest, &mut self.repositories)?;
        install(
            &self.folder.join("lib"),
            &releases,
            manifest.package.as_ref(),
        )?;
        Ok(releases
            .iter()
            .map(|release| format!("{} {}", release.path, release.version))
            .collect())
    }

    pub fn check(&mut self) -> Told {
        let manifest = self.manifest()?;
        let releases = select(&manifest, &mut self.repositories)?;
        releases
            .iter()
            .try_for_each(|release| release.files().map(drop))?;
        match &manifest.package {
            Some(own) if !has_source(&self.own_folder(own)) => Err(format!(
                "lib/{own} has no .fut files, so the package offers nothing"
            )),
            _ => Ok(releases
                .iter()
                .map(|release| format!("{} {}", release.path, release.version))
                .collect()),
        }
    }

    pub fn format(&self) -> Told {
        self.save(&self.manifest()?).map(|()| vec![])
    }

    pub fn versions(&mut self, path: &PackagePath) -> Told {
        Ok(self
            .repositories
            .versions(path)?
            .iter()
            .map(Version::to_string)
            .collect())
    }
}

fn has_source(folder: &Path) -> bool {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| {
            entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "fut")
                || entry.file_type().is_ok_and(|kind| kind.is_dir()) && has_source(&entry.path())
        })
}
