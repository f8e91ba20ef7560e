//! Finds `libarrc_c`, and says how to link with it.
//!
//! `cargo install` installs only executables. So arrc carries the library's sources, and if the library was not
//! installed with it, builds it once into the user's cache.

use crate::{Error, Status};
use md5::{Digest, Md5};
use std::path::{Path, PathBuf};
use std::process::Command;

const FILE: &str = "libarrc_c.a";
/// Each file of a workspace that holds only the runtime, and its contents.
const SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/runtime_sources.rs"));

/// `announce` hears of a build before it starts.
pub fn link_flags(announce: impl FnOnce(&str)) -> Result<String, Error> {
    let (symbol, system) = match std::env::consts::OS {
        "windows" => {
            let sentence = "arrc does not know how to link C programs on Windows yet.";
            return Err(Error::new(Status::Unsupported, sentence));
        }
        "macos" => (
            "_ARRC_LIBRARY",
            "-lobjc -framework Foundation -framework Metal -framework QuartzCore -framework CoreGraphics",
        ),
        _ => ("ARRC_LIBRARY", "-lpthread -ldl -lm"),
    };
    let folder = installed().map_or_else(|| cached(announce), Ok)?;
    Ok(format!(
        "-Wl,-u,{symbol} -L{} -larrc_c {system}",
        folder.display()
    ))
}

/// Beside the executable, as in a checkout's `target`, or in the `lib` beside its `bin`.
fn installed() -> Option<PathBuf> {
    let executable = std::env::current_exe().ok()?.canonicalize().ok()?;
    let own = executable.parent()?;
    let folders = [own.to_owned(), own.with_file_name("lib")];
    folders
        .into_iter()
        .find(|folder| folder.join(FILE).is_file())
}

fn cached(announce: impl FnOnce(&str)) -> Result<PathBuf, Error> {
    let missing = |why: &str| {
        let sentence = format!(
            "{FILE} is not installed with arrc, and {why}. `cargo build --release` in arrc's sources makes it: \
             put it beside the executable, or in the `lib` beside its `bin`."
        );
        Error::new(Status::Unsupported, sentence)
    };
    let cache = crate::cache::folder();
    let mut digest = Md5::new();
    SOURCES.iter().for_each(|(_, bytes)| digest.update(bytes));
    let digits: String = (digest.finalize().iter().take(8))
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let cache = cache.ok_or_else(|| missing("there is no home folder to build it in"))?;
    let folder = cache.join(format!("c-{digits}"));
    if folder.join(FILE).is_file() {
        return Ok(folder);
    }
    if SOURCES.is_empty() {
        return Err(missing("this arrc was built without its sources"));
    }
    let workspace = unpack(&folder).map_err(|reason| Error::file("write to", &folder, reason))?;
    announce(&format!(
        "Building {FILE} in {}. That happens once, and takes a few minutes.",
        folder.display()
    ));
    let built = Command::new("cargo")
        .args(["build", "--quiet", "--release", "--package", "arrc-c"])
        .args(["--target-dir", "target"])
        .current_dir(&workspace)
        .stdout(std::io::stderr())
        .status()
        .map_err(|reason| missing(&format!("`cargo` cannot be started ({reason})")))?;
    if !built.success() {
        return Err(missing("`cargo` could not build it"));
    }
    let library = workspace.path().join("target/release").join(FILE);
    std::fs::rename(&library, folder.join(FILE))
        .map_err(|reason| Error::file("move", &library, reason))?;
    Ok(folder)
}

/// Writes the sources to a folder of their own, so that several builds can run at once.
fn unpack(folder: &Path) -> std::io::Result<tempfile::TempDir> {
    std::fs::create_dir_all(folder)?;
    let workspace = tempfile::tempdir_in(folder)?;
    for (name, bytes) in SOURCES {
        let path = workspace.path().join(name);
        path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(path, bytes)?;
    }
    Ok(workspace)
}
