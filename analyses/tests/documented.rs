//! Holds the table in `docs/architecture.md` to the passes that do ask each analysis.
#![allow(clippy::disallowed_methods)]

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Each analysis, with the queries of `arrc_ir` that answer from it. A pass may also name its module.
const QUERIES: [(&str, &[&str]); 13] = [
    ("accumulators", &["Accumulators"]),
    ("activity", &["Activity", "Steps"]),
    ("aliases", &["Aliases"]),
    ("buffers", &["Buffers"]),
    ("consumption", &[]),
    ("footprints", &["Footprints"]),
    ("last_needs", &["LastNeeds"]),
    ("layout", &["Layouts", "Versions"]),
    ("liveness", &["Liveness", "Needs"]),
    ("ranges", &[]),
    ("scope", &["Scopes"]),
    ("shapes", &["Shapes"]),
    ("variance", &["Variance"]),
];

const CRATES: [&str; 4] = ["front", "middle", "loops", "gpu"];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn children(folder: &Path) -> BTreeSet<PathBuf> {
    folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect()
}

fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// The Rust in a file, or in all under a folder, without its comments.
fn code(path: &Path) -> String {
    if path.is_dir() {
        return children(path).iter().map(|child| code(child)).collect();
    }
    let text = if path.extension().is_some_and(|it| it == "rs") {
        std::fs::read_to_string(path).unwrap()
    } else {
        String::new()
    };
    text.lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| [line, "\n"])
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
}

fn asks(code: &str, analysis: &str, queries: &[&str]) -> bool {
    let names = |from: &str, wanted: &[&str]| {
        let mut paths = code
            .split(from)
            .skip(1)
            .filter_map(|rest| rest.split([';', '(']).next());
        paths.any(|path| words(path).any(|word| wanted.contains(&word)))
    };
    names("query::", queries) || names("arrc_analyses::", &[analysis])
}

#[test]
fn every_analysis_is_listed() {
    let files = children(&root().join("analyses/src"));
    let analyses: Vec<&str> = files
        .iter()
        .filter(|file| code(file).contains("\nascent! {"))
        .map(|file| stem(file))
        .collect();
    assert_eq!(analyses, QUERIES.map(|(analysis, _)| analysis));
}

#[test]
fn the_manual_names_the_passes_that_ask_each_analysis() {
    let manual = std::fs::read_to_string(root().join("docs/architecture.md")).unwrap();
    let modules = CRATES.map(|name| {
        let all = children(&root().join("nanopasses").join(name).join("src"));
        (
            name,
            all.iter()
                .map(|path| (stem(path).to_owned(), code(path)))
                .collect::<Vec<_>>(),
        )
    });
    let row = |(analysis, queries): (&str, &[&str])| {
        let askers = modules.iter().filter_map(|(name, modules)| {
            let askers = modules
                .iter()
                .filter(|(_, code)| asks(code, analysis, queries));
            let askers: Vec<String> = askers.map(|(module, _)| format!("`{module}`")).collect();
            (!askers.is_empty()).then(|| format!("{name}: {}", askers.join(", ")))
        });
        format!(
            "| {analysis} | {} |\n",
            askers.collect::<Vec<_>>().join("; ")
        )
    };
    let table = format!(
        "| Analysis | Asked by |\n| --- | --- |\n{}",
        QUERIES.map(row).concat()
    );
    assert!(
        manual.replace('\r', "").contains(&table),
        "docs/architecture.md should have this table:\n\n{table}"
    );
}
