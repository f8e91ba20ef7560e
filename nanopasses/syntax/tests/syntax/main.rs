//! The parser on faulty text, the lossless tree and the formatter.

#![allow(clippy::disallowed_methods)]

mod format;
mod recovery;

use std::path::Path;

/// Every Futhark program of the repository that parses.
fn programs() -> Vec<String> {
    fn gather(path: &Path, all: &mut Vec<String>) {
        if path.is_dir() {
            path.read_dir()
                .unwrap()
                .for_each(|entry| gather(&entry.unwrap().path(), all));
        } else if path.extension().is_some_and(|extension| extension == "fut") {
            all.push(std::fs::read_to_string(path).unwrap());
        }
    }
    let (root, mut all) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."), vec![]);
    [
        "tests",
        "examples",
        "snapshots",
        "nanopasses/front/src/prelude",
    ]
    .iter()
    .for_each(|folder| gather(&root.join(folder), &mut all));
    all.retain(|text| {
        arrc_syntax::parse(Default::default(), text)
            .errors
            .is_empty()
    });
    assert!(all.len() > 100);
    all
}
