//! The file `futhark.pkg`. Each comment stays with what follows it, or with the line that it ends.
//!
//! ```text
//! package example.org/team/shapes
//!
//! require {
//!   example.org/team/vectors 1.2.0 #3f2a...
//! }
//! ```

use crate::path::PackagePath;
use semver::Version;
use std::fmt::{self, Display, Formatter};

pub const MANIFEST: &str = "futhark.pkg";

#[derive(Debug, Default)]
pub struct Manifest {
    pub package: Option<PackagePath>,
    pub requirements: Vec<Requirement>,
    /// Those before `package`, `require`, `}` and the end of the file.
    comments: [Vec<String>; 4],
}

/// The oldest version that will do.
#[derive(Clone, Debug)]
pub struct Requirement {
    pub path: PackagePath,
    pub version: Version,
    /// The commit that the version must still be.
    pub hash: Option<String>,
    comments: Vec<String>,
    remark: Option<String>,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = arrc_values::format::decode_text(bytes)?;
        let (mut manifest, mut comments, mut is_open) = (Self::default(), vec![], false);
        for (line, number) in text.lines().zip(1..) {
            let starts_comment =
                |at: &usize| *at == 0 || line[..*at].ends_with(char::is_whitespace);
            let (code, comment) = line.split_at(
                line.match_indices("--")
                    .map(|found| found.0)
                    .find(starts_comment)
                    .unwrap_or(line.len()),
            );
            let (code, count) = (
                code.replace('{', " { ").replace('}', " } "),
                manifest.requirements.len(),
            );
            let words: Vec<&str> = code.split_whitespace().collect();
            manifest
                .read(&words, &mut comments, &mut is_open)
                .map_err(|fault| format!("line {number}: {fault}"))?;
            let comment = Some(comment.trim_end().to_owned()).filter(|comment| !comment.is_empty());
            match manifest.requirements[count..].last_mut() {
                Some(requirement) => requirement.remark = comment,
                None => comments.extend(comment),
            }
        }
        manifest.comments[3] = comments;
        if is_open {
            Err("`require {` has no `}`".into())
        } else {
            Ok(manifest)
        }
    }

    fn read(
        &mut self,
        mut words: &[&str],
        comments: &mut Vec<String>,
        is_open: &mut bool,
    ) -> Result<(), String> {
        loop {
            let (place, rest) = match (*is_open, words) {
                (_, []) => return Ok(()),
                (false, ["package", path, rest @ ..]) if self.package.is_none() => {
                    self.package = Some(path.parse()?);
                    (0, rest)
                }
                (false, ["require", rest @ ..]) => (1, rest),
                (false, ["{", rest @ ..]) | (true, ["}", rest @ ..]) => {
                    *is_open = !*is_open;
                    (if *is_open { 1 } else { 2 }, rest)
                }
                (true, [path, version, rest @ ..]) => {
                    let (path, hash) = (
                        path.parse()?,
                        rest.first().and_then(|word| word.strip_prefix('#')),
                    );
                    let version = version.parse().map_err(|_| {
                        format!("`{version}` is no version. One looks like `1.2.0`")
                    })?;
                    let comments = std::mem::take(comments);
                    self.requirements.push(Requirement {
                        path,
                        version,
                        hash: hash.map(String::from),
                        comments,
                        remark: None,
                    });
                    words = &rest[usize::from(hash.is_some())..];
                    continue;
                }
                (true, _) => return Err("expected a package's path and its version".into()),
                (false, _) => return Err("expected `package PATH` or `require {`".into()),
            };
            self.comments[place].append(comments);
            words = rest;
        }
    }

    /// Gives the version that was required before.
    pub fn require(
        &mut self,
        path: &PackagePath,
        version: Version,
        hash: String,
    ) -> Option<Version> {
        let hash = Some(hash);
        if let Some(known) = self
            .requirements
            .iter_mut()
            .find(|known| known.path == *path)
        {
            known.hash = hash;
            return Some(std::mem::replace(&mut known.version, version));
        }
        self.requirements.push(Requirement {
            path: path.clone(),
            version,
            hash,
            comments: vec![],
            remark: None,
        });
        None
    }
}

impl Display for Manifest {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let lines = |comments: &[String], indent: &str| {
            comments
                .iter()
                .map(|line| format!("{indent}{line}\n"))
                .collect::<String>()
        };
        let [head, opening, closing, end] = &self.comments;
        if let Some(package) = &self.package {
            writeln!(formatter, "{}package {package}\n", lines(head, ""))?;
        }
        writeln!(formatter, "{}require {{", lines(opening, ""))?;
        for Requirement {
            path,
            version,
            hash,
            comments,
            remark,
        } in &self.requirements
        {
            let rest: String = hash
                .iter()
                .map(|hash| format!(" #{hash}"))
                .chain(remark.iter().map(|remark| format!(" {remark}")))
                .collect();
            writeln!(
                formatter,
                "{}  {path} {version}{rest}",
                lines(comments, "  ")
            )?;
        }
        write!(formatter, "{}}}\n{}", lines(closing, "  "), lines(end, ""))
    }
}
