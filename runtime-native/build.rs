//! Lists the sources of `libarrc_c`, for `src/bindings/c/library.rs` to carry.

#![allow(clippy::disallowed_methods)]

use std::error::Error;
use std::path::{Path, PathBuf};

/// The workspace's manifest, with the library as its only member.
fn manifest(whole: &str) -> String {
    let is_membership =
        |line: &&str| line.starts_with("members") || line.starts_with("default-members");
    let lines = whole.lines().filter(|line| !is_membership(line));
    let text = lines.collect::<Vec<_>>().join("\n");
    text.replacen("[workspace]", "[workspace]\nmembers = [\"c\"]", 1)
}

fn sources(root: &Path, out: &Path) -> Result<Vec<(PathBuf, PathBuf)>, Box<dyn Error>> {
    let own = out.join("workspace.toml");
    std::fs::write(
        &own,
        manifest(&std::fs::read_to_string(root.join("Cargo.toml"))?),
    )?;
    let mut crates = vec![root.join("c")];
    for entry in root.join("runtime").read_dir()? {
        crates.push(entry?.path());
    }
    crates.retain(|folder| folder.join("Cargo.toml").is_file());
    crates.sort();
    let mut files = vec![("Cargo.toml".into(), own)];
    let parts = crates
        .iter()
        .flat_map(|own| [own.join("Cargo.toml"), own.join("src")]);
    println!(
        "cargo::rerun-if-changed={}",
        root.join("Cargo.toml").display()
    );
    for part in parts.chain([root.join("Cargo.lock")]) {
        println!("cargo::rerun-if-changed={}", part.display());
        for entry in walkdir::WalkDir::new(part).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() {
                files.push((path.strip_prefix(root)?.to_owned(), path));
            }
        }
    }
    Ok(files)
}

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let root = PathBuf::from(std::env::var("CARGO_MANIFEST_DIR")?).with_file_name("");
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    // A crate that was packaged alone has no workspace around it.
    let files = match root.join("c/Cargo.toml").is_file() {
        true => sources(&root, &out)?,
        false => Vec::new(),
    };
    let rows = files
        .iter()
        .map(|(name, path)| format!("({name:?}, include_bytes!({path:?})),\n"));
    let list = format!("&[\n{}]", rows.collect::<String>());
    Ok(std::fs::write(out.join("runtime_sources.rs"), list)?)
}
