//! The C programs in `c/tests`, built as a user would with an arrc that is installed outside the checkout.
//!
//! Each must print its `.out` file, and leak nothing. Those of [`SHARED`] were printed with Futhark's own library.

use crate::command_line::{Folder, ROOT};
use regex_lite::Regex;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

const SHARED: [&str; 3] = ["arrays.c", "opaques.c", "split.c"];
const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-pedantic", "-Werror"];

fn source(name: &str) -> PathBuf {
    Path::new(ROOT).join("c/tests").join(name)
}

fn output(command: &mut Command) -> String {
    let done = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let said = String::from_utf8_lossy(&done.stderr);
    assert!(
        done.status.success(),
        "{command:?}: {}\n{said}",
        done.status
    );
    String::from_utf8(done.stdout).unwrap()
}

/// Copies arrc and its library into `bin` and `lib`, and gives what that arrc says to link with.
pub fn install(prefix: &Path) -> Vec<String> {
    let arrc = Path::new(env!("CARGO_BIN_EXE_arrc"));
    // As a dependency of these tests, the library has a hash in its name.
    let built = arrc
        .with_file_name("deps")
        .read_dir()
        .unwrap()
        .map(Result::unwrap);
    let is_library = Regex::new(r"^libarrc_c(-\w+)?\.a$").unwrap();
    let library = built
        .filter(|entry| is_library.is_match(&entry.file_name().to_string_lossy()))
        .max_by_key(|entry| entry.metadata().unwrap().modified().unwrap());
    for (from, to) in [
        (arrc, "bin/arrc"),
        (&library.unwrap().path(), "lib/libarrc_c.a"),
    ] {
        let to = prefix.join(to);
        std::fs::create_dir_all(to.parent().unwrap()).unwrap();
        std::fs::hard_link(from, &to)
            .or_else(|_| std::fs::copy(from, &to).map(drop))
            .unwrap();
    }
    let flags = output(Command::new(prefix.join("bin/arrc")).args(["build", "--link-flags"]));
    assert!(flags.contains(prefix.canonicalize().unwrap().join("lib").to_str().unwrap()));
    flags.split_whitespace().map(String::from).collect()
}

struct Project {
    folder: tempfile::TempDir,
    flags: Vec<String>,
}

impl Project {
    fn new(options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut flags = install(folder.path());
        flags.extend(cfg!(target_os = "linux").then(|| "-fsanitize=leak".into()));
        let project = Self { folder, flags };
        let mut build = project.command(project.folder.path().join("bin/arrc"));
        build.args(["build", "--strict", "--target", "c", "-o", "."]);
        output(build.arg(source("library.fut")).args(options));
        output(
            project
                .command("cc")
                .args(STRICT)
                .args(["-std=c99", "-c", "library.c"]),
        );
        project
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.folder.path());
        command
    }

    /// The flags come before the objects, as they do in a makefile's `LDFLAGS`.
    fn link(&self, name: &str) -> Command {
        let (compiler, standard) = match name.ends_with(".c") {
            true => ("cc", "-std=c99"),
            false => ("c++", "-std=c++11"),
        };
        let mut link = self.command(compiler);
        link.args(STRICT)
            .args([standard, "-I.", "-o", "test"])
            .args(&self.flags);
        output(link.arg(source(name)).arg("library.o"));
        self.command(self.folder.path().join("test"))
    }

    fn check(&self, name: &str) {
        assert_eq!(output(&mut self.link(name)), expected(name), "{name}");
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

fn expected(name: &str) -> String {
    std::fs::read_to_string(source(name).with_extension("out")).unwrap()
}

/// A driver that is loaded keeps memory of its own.
fn with_driver(command: &mut Command) -> String {
    output(command.env("LSAN_OPTIONS", "detect_leaks=0"))
}

#[test]
fn the_programs_run_on_the_processor_and_placed_on_a_device() {
    let project = Project::new(&[]);
    for name in ["opaques.c", "newer.c", "header.cpp", "guards.c"] {
        project.check(name);
    }
    with_driver(project.command("./test").arg("device"));
    project.check("arrays.c");
    assert_eq!(
        with_driver(project.command("./test").arg("#0")),
        expected("arrays.c")
    );

    let names = ["arrays.c", "opaques.c", "newer.c", "guards.c", "check.h"];
    let tests = names
        .map(|name| std::fs::read_to_string(source(name)).unwrap())
        .concat();
    let function =
        Regex::new(r"(futhark_(context|get)_\w+|futhark_[a-z]+_(raw|opaque)?)\w*\(").unwrap();
    for found in function.captures_iter(&project.read("library.h")) {
        assert!(tests.contains(&found[1]), "no test calls {}", &found[0]);
    }
}

#[test]
fn the_programs_run_wholly_on_a_device() {
    let project = Project::new(&["--backend", "gpu"]);
    for name in ["arrays.c", "opaques.c", "newer.c"] {
        assert_eq!(
            with_driver(&mut project.link(name)),
            expected(name),
            "{name}"
        );
    }
}

#[test]
fn tuples_can_be_split() {
    Project::new(&["--split-tuples", "--backend", "cpu"]).check("split.c");
}

#[test]
#[ignore = "needs Futhark 0.25.27 on the PATH"]
fn futharks_library_gives_the_same_output() {
    let (folder, flags) = (tempfile::tempdir().unwrap(), vec!["-pthread".into()]);
    let mut project = Project { folder, flags };
    let mut futhark = project.command("futhark");
    output(
        futhark
            .args(["multicore", "--library", "-o", "library"])
            .arg(source("library.fut")),
    );
    output(project.command("cc").args(["-c", "library.c"]));
    project
        .flags
        .extend(["-Wl,--no-as-needed".into(), "-lm".into()]);
    SHARED.into_iter().for_each(|name| project.check(name));
}

#[test]
fn the_manifest_names_what_the_header_declares() {
    let folder = Folder::with(&[]);
    folder
        .arrc("build ~/c/tests/library.fut --target c -o out")
        .gives("");
    let read = |name: &str| std::fs::read_to_string(folder.path().join("out").join(name)).unwrap();
    let (text, header) = (read("library.json"), read("library.h"));
    for name in Regex::new(r"futhark_\w+").unwrap().find_iter(&text) {
        let is_declared = |end: &str| header.contains(&format!("{}{end}", name.as_str()));
        assert!(is_declared("(") || is_declared(";"), "{}", name.as_str());
    }
    let manifest: Value = serde_json::from_str(&text).unwrap();
    let (entries, types) = (&manifest["entry_points"], &manifest["types"]);
    assert_eq!(entries["add"]["doc"], "Adds two numbers.");
    assert_eq!(entries["add"]["attributes"], json!(["inline"]));
    assert_eq!(
        entries["poke"]["inputs"][0],
        json!({"name": "xs", "type": "[]i32", "unique": true})
    );
    assert_eq!(
        entries["poke"]["output"],
        json!({"type": "[]i32", "unique": true})
    );
    assert_eq!(entries["tuned"]["tuning_params"][0], "factor");
    assert_ne!(entries["add"]["tuning_params"][0], "factor");
    assert_eq!(types["segment"]["record"]["fields"][1]["type"], "point");
    assert_eq!(types["[]point"]["record_array"]["elemtype"], "point");
    assert_eq!(types["[][]cell"]["opaque_array"]["elemtype"], "cell");
    assert_eq!(
        types["samples"]["sum"]["variants"][1]["payload"],
        json!(["[]f32", "point"])
    );
}

#[test]
fn awkward_names_and_text_still_compile() {
    let program = r##"
        type t = {x': i32, b_c: f32}
        type t_b = {c: i32}
        type arr1d_t = #int | #z' t
        -- | A comment that ends its line with ??/ \
        entry f (a: t) (b: t_b) (c: []t) (d: arr1d_t) = assert (length "??/\"é */" > 0) (a, b, c, d)
        module m = {type t = {other: t}}
        open m
        entry (+) (a: t) = a"##;
    let folder = Folder::with(&[("it's.fut", program.as_bytes())]);
    folder.arrc("build it's.fut --target c -o .").ends(0, "");
    let mut compile = Command::new("cc");
    output(
        compile
            .args(STRICT)
            .args(["-std=c99", "-c", "it's.c"])
            .current_dir(folder.path()),
    );
}
