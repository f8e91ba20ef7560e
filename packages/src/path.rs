//! A package's path, which is both where it is fetched from and its place in `lib`.

use semver::Version;
use std::fmt::{self, Display, Formatter};
use std::path::PathBuf;

/// Such as `example.org/team/sorts@2`. No part of it can lead out of a folder, or be taken for an option.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackagePath(String);

impl std::str::FromStr for PackagePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_plain = |part: &str| {
            part.starts_with(|c: char| c != '-')
                && !part.ends_with('.')
                && part
                    .chars()
                    .all(|c| c.is_alphanumeric() || "._-~+@".contains(c))
        };
        let (host, rest) = text.split_once('/').unwrap_or((text, ""));
        let host = host
            .split_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
            .map_or(host, |(name, _)| name);
        if is_plain(host) && rest.split('/').all(is_plain) {
            Ok(Self(text.into()))
        } else {
            Err(format!(
                "`{text}` is no package path. One looks like `example.org/team/name`, with no `https://`"
            ))
        }
    }
}

impl PackagePath {
    /// The repository, and the major version if the path ends in one.
    fn parts(&self) -> (&str, Option<u64>) {
        let versioned = self
            .0
            .rsplit_once('@')
            .and_then(|(repository, major)| Some((repository, Some(major.parse().ok()?))));
        versioned.unwrap_or((&self.0, None))
    }

    pub fn url(&self) -> String {
        format!("https://{}", self.parts().0)
    }

    pub fn folder(&self) -> PathBuf {
        self.0.split('/').collect()
    }

    /// From 2 on, each major version is a package of its own.
    pub fn admits(&self, version: &Version) -> bool {
        self.parts()
            .1
            .map_or(version.major <= 1, |major| version.major == major)
    }

    /// The path under which a version is required.
    pub fn for_version(&self, version: &Version) -> Self {
        if self.parts().1.is_none() && version.major > 1 {
            Self(format!("{self}@{}", version.major))
        } else {
            self.clone()
        }
    }
}

impl Display for PackagePath {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
