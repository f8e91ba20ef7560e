//! Minimal version selection: each package gets the oldest version that satisfies everything that requires it.

use crate::manifest::Manifest;
use crate::path::PackagePath;
use crate::repository::{Release, Repositories};
use std::collections::{BTreeMap, BTreeSet};

/// The project itself stands for any version of its own package.
pub fn select(
    manifest: &Manifest,
    repositories: &mut Repositories,
) -> Result<Vec<Release>, String> {
    let (mut pending, mut seen) = (manifest.requirements.clone(), BTreeSet::new());
    let mut chosen: BTreeMap<PackagePath, Release> = BTreeMap::new();
    while let Some(requirement) = pending.pop() {
        if Some(&requirement.path) == manifest.package.as_ref() {
            continue;
        }
        let release = repositories.required(&requirement)?;
        if seen.insert((release.path.clone(), release.version.clone())) {
            pending.extend(release.manifest()?.requirements);
        }
        if chosen
            .get(&release.path)
            .is_none_or(|other| other.version < release.version)
        {
            chosen.insert(release.path.clone(), release);
        }
    }
    Ok(chosen.into_values().collect())
}
