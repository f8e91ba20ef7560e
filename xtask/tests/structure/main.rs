//! Arrows point one way: between the crates, and between the files of each.

#![allow(clippy::disallowed_methods)]

mod imports;

use petgraph::graph::DiGraph;
use serde_json::Value;
use std::path::Path;
use std::process::Command;

/// A crate may depend only on those before it.
const ORDER: &[&str] = &[
    "arrc-values",
    "arrc-files",
    "arrc-plan",
    "arrc-machine",
    "arrc-cranelift",
    "arrc-wasm",
    "arrc-runtime",
    "arrc-adapters",
    "arrc-interface",
    // Nothing up to here knows the compiler, so a built program ships without one.
    "arrc-c",
    "arrc-analyses",
    "arrc-syntax",
    "arrc-ir",
    "arrc-front",
    "arrc-middle",
    "arrc-loops",
    "arrc-gpu",
    "arrc-pipeline",
    "arrc-api",
    "arrc-language-server",
    "arrc-packages",
    "arrc",
    "arrc-python",
    "arrc-playground",
    "arrc-benchmarks",
    "arrc-fuzz",
    "xtask",
];

/// What a crate must not know, although the order would allow it.
const APART: &[(&str, &[&str])] = &[
    (
        "arrc-analyses",
        &["arrc-values", "arrc-plan", "arrc-machine", "arrc-runtime"],
    ),
    (
        "arrc-ir",
        &["arrc-syntax", "arrc-plan", "arrc-machine", "arrc-runtime"],
    ),
    (
        "arrc-middle",
        &[
            "arrc-front",
            "arrc-syntax",
            "arrc-plan",
            "arrc-machine",
            "arrc-runtime",
        ],
    ),
    (
        "arrc-loops",
        &["arrc-front", "arrc-syntax", "arrc-machine", "arrc-runtime"],
    ),
    (
        "arrc-gpu",
        &[
            "arrc-front",
            "arrc-syntax",
            "arrc-machine",
            "arrc-runtime",
            "wgpu",
        ],
    ),
    ("arrc-pipeline", &["arrc-machine", "arrc-runtime", "wgpu"]),
    ("arrc-machine", &["wgpu"]),
];

fn packages() -> Vec<Value> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version", "1"])
        .output()
        .unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["packages"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn the_crates_keep_their_order() {
    let place = |name: &str| ORDER.iter().position(|own| *own == name);
    for package in packages() {
        let name = package["name"].as_str().unwrap();
        assert!(place(name).is_some(), "{name} has no place in the order");
        for dependency in package["dependencies"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|own| own["kind"].is_null())
        {
            let used = dependency["name"].as_str().unwrap();
            let is_apart = APART
                .iter()
                .any(|(own, others)| *own == name && others.contains(&used));
            assert!(
                place(used) < place(name) && !is_apart,
                "{name} must not depend on {used}"
            );
        }
    }
}

fn circles(root: &Path) -> Vec<String> {
    let edges = imports::between_files(root);
    let files: Vec<_> = edges.iter().flat_map(|(from, to, _)| [from, to]).collect();
    let node = |file| files.iter().position(|own| *own == file).unwrap() as u32;
    let graph =
        DiGraph::<(), ()>::from_edges(edges.iter().map(|(from, to, _)| (node(from), node(to))));
    let describe = |circle: Vec<petgraph::graph::NodeIndex>| {
        let within = edges.iter().filter(|(from, to, _)| {
            [from, to]
                .iter()
                .all(|file| circle.contains(&node(file).into()))
        });
        within
            .map(|(from, to, name)| {
                format!("{} takes `{name}` from {}\n", from.display(), to.display())
            })
            .collect()
    };
    petgraph::algo::tarjan_scc(&graph)
        .into_iter()
        .filter(|circle| circle.len() > 1)
        .map(describe)
        .collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let targets: Vec<Value> = packages()
        .iter()
        .flat_map(|package| package["targets"].as_array().unwrap().clone())
        .collect();
    let roots = targets.iter().filter(|target| target["kind"][0] != "test");
    let found: Vec<String> = roots
        .flat_map(|target| circles(Path::new(target["src_path"].as_str().unwrap())))
        .collect();
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_circle_is_seen_through_a_glob_and_a_re_export() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("circle");
    std::fs::create_dir_all(&folder).unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
    write("lib.rs", "mod a; mod b; pub use a::A;");
    write("a.rs", "pub struct A; fn f() { super::b::g() }");
    write("b.rs", "use crate::*; pub fn g() {}");
    assert_eq!(circles(&folder.join("lib.rs")).len(), 0);
    write("b.rs", "use crate::*; pub fn g() { drop(A) }");
    assert_eq!(circles(&folder.join("lib.rs")).len(), 1);
}
