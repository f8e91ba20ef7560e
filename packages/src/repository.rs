//! Reads packages through `git`. Each is cloned once, bare, into a temporary folder, and is never checked out.

use crate::manifest::{MANIFEST, Manifest, Requirement};
use crate::path::PackagePath;
use semver::Version;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::rc::Rc;

pub struct Repositories {
    clones: BTreeMap<String, Rc<tempfile::TempDir>>,
    /// Hears of each fetch.
    tell: fn(&str),
}

/// One version of a package.
pub struct Release {
    pub path: PackagePath,
    pub version: Version,
    pub commit: String,
    clone: Rc<tempfile::TempDir>,
}

fn git(clone: &Path, arguments: &[&str]) -> Result<Vec<u8>, String> {
    let mut command = Command::new("git");
    command
        .arg("--git-dir")
        .arg(clone)
        .args(arguments)
        .env("TZ", "UTC")
        .stdin(Stdio::null());
    let done = command
        .output()
        .map_err(|error| format!("Cannot run git, which fetches packages: {error}"))?;
    if done.status.success() {
        Ok(done.stdout)
    } else {
        Err(String::from_utf8_lossy(&done.stderr)
            .trim()
            .trim_end_matches('.')
            .into())
    }
}

fn git_text(clone: &Path, arguments: &[&str]) -> Result<String, String> {
    git(clone, arguments).map(|bytes| String::from_utf8_lossy(&bytes).trim().into())
}

impl Repositories {
    pub fn new(tell: fn(&str)) -> Self {
        Self {
            clones: BTreeMap::new(),
            tell,
        }
    }

    fn clone_of(&mut self, path: &PackagePath) -> Result<Rc<tempfile::TempDir>, String> {
        let url = path.url();
        if !self.clones.contains_key(&url) {
            (self.tell)(&format!("Fetching {url}"));
            let folder = tempfile::tempdir()
                .map_err(|error| format!("Cannot make a temporary folder: {error}"))?;
            let arguments = [
                "clone",
                "--quiet",
                "--bare",
                "--",
                &url,
                &folder.path().to_string_lossy(),
            ];
            git(folder.path(), &arguments)
                .map_err(|reason| format!("Cannot fetch {path}: {reason}"))?;
            self.clones.insert(url.clone(), folder.into());
        }
        Ok(self.clones[&url].clone())
    }

    /// Oldest first.
    pub fn versions(&mut self, path: &PackagePath) -> Result<Vec<Version>, String> {
        let tags = git_text(
            self.clone_of(path)?.path(),
            &["for-each-ref", "--format=%(refname)", "refs/tags"],
        )?;
        let versions = tags
            .lines()
            .filter_map(|tag| tag.strip_prefix("refs/tags/v")?.parse().ok());
        let mut versions: Vec<Version> = versions.filter(|version| path.admits(version)).collect();
        versions.sort();
        Ok(versions)
    }

    /// The newest release. With none, it is the newest commit, under a version made of its time and its hash.
    pub fn newest(&mut self, path: &PackagePath) -> Result<Release, String> {
        let newest = self
            .versions(path)?
            .into_iter()
            .max_by_key(|version| (version.pre.is_empty(), version.clone()));
        let version = newest.map_or_else(|| self.unreleased(path), Ok)?;
        self.release(path, &version)
    }

    fn unreleased(&mut self, path: &PackagePath) -> Result<Version, String> {
        let arguments = [
            "log",
            "-1",
            "--no-show-signature",
            "--format=0.0.0-%cd+%H",
            "--date=format-local:%Y%m%d%H%M%S",
            "HEAD",
        ];
        let version = git_text(self.clone_of(path)?.path(), &arguments)
            .ok()
            .and_then(|text| text.parse().ok());
        version
            .filter(|version| path.admits(version))
            .ok_or_else(|| format!("{path} has no version"))
    }

    pub fn release(&mut self, path: &PackagePath, version: &Version) -> Result<Release, String> {
        let clone = self.clone_of(path)?;
        let is_commit = (version.major, version.minor, version.patch) == (0, 0, 0)
            && !version.build.is_empty()
            && version.build.bytes().all(|byte| byte.is_ascii_hexdigit());
        let name = if is_commit {
            version.build.to_string()
        } else {
            format!("refs/tags/v{version}")
        };
        match git_text(
            clone.path(),
            &[
                "rev-parse",
                "--verify",
                "--quiet",
                &format!("{name}^{{commit}}"),
            ],
        ) {
            Ok(commit) if path.admits(version) => Ok(Release {
                path: path.clone(),
                version: version.clone(),
                commit,
                clone,
            }),
            _ => {
                let known: Vec<String> = self
                    .versions(path)?
                    .iter()
                    .map(Version::to_string)
                    .collect();
                let known = if known.is_empty() {
                    "no releases".into()
                } else {
                    known.join(", ")
                };
                Err(format!("{path} has no version {version}. It has {known}"))
            }
        }
    }

    /// Refuses a version that is no longer the commit that it was.
    pub fn required(
        &mut self,
        Requirement {
            path,
            version,
            hash,
            ..
        }: &Requirement,
    ) -> Result<Release, String> {
        let release = self.release(path, version)?;
        match hash {
            Some(hash) if *hash != release.commit => Err(format!(
                "{path} {version} is required as commit {hash}, but is now commit {}",
                release.commit
            )),
            _ => Ok(release),
        }
    }
}

impl Release {
    fn fault(&self, fault: impl std::fmt::Display) -> String {
        format!("{} {}: {fault}", self.path, self.version)
    }

    pub fn manifest(&self) -> Result<Manifest, String> {
        let bytes = git(
            self.clone.path(),
            &["cat-file", "blob", &format!("{}:{MANIFEST}", self.commit)],
        );
        let bytes = bytes.map_err(|_| self.fault(format!("it has no {MANIFEST}")))?;
        Manifest::parse(&bytes).map_err(|reason| self.fault(format!("its {MANIFEST}, {reason}")))
    }

    /// What it offers to its users, each file under its name within the package's own folder.
    pub fn files(&self) -> Result<Vec<(PathBuf, Vec<u8>)>, String> {
        // A package that has moved still has its files under its old path.
        let own = self
            .manifest()?
            .package
            .ok_or_else(|| self.fault(format!("its {MANIFEST} has no `package` line")))?;
        let listing = git(
            self.clone.path(),
            &["ls-tree", "-r", "-z", &format!("{}:lib/{own}", self.commit)],
        );
        let listing = listing.map_err(|_| self.fault(format!("it has no folder lib/{own}")))?;
        let listing =
            String::from_utf8(listing).map_err(|_| self.fault("a file's name is not UTF-8"))?;
        listing
            .split_terminator('\0')
            .map(|entry| self.file(entry))
            .collect()
    }

    /// A link could lead a later file out of `lib`, and so could a name that git itself would not make.
    fn file(&self, entry: &str) -> Result<(PathBuf, Vec<u8>), String> {
        let (about, name) = entry
            .split_once('\t')
            .ok_or_else(|| self.fault("git lists its files in an unknown form"))?;
        let is_plain =
            |part| matches!(part, Component::Normal(part) if !part.eq_ignore_ascii_case(".git"));
        match about.split(' ').collect::<Vec<_>>()[..] {
            [mode, "blob", object]
                if mode.starts_with("100") && Path::new(name).components().all(is_plain) =>
            {
                Ok((
                    name.into(),
                    git(self.clone.path(), &["cat-file", "blob", object])?,
                ))
            }
            _ => Err(self.fault(format!(
                "{name} is not a plain file in the package's folder"
            ))),
        }
    }
}
