//! Runs the examples of the README and the manual, each page in a folder of its own.
//!
//! | Block | Is |
//! | --- | --- |
//! | `futhark` | checked, and saved under the name in its first comment |
//! | `csv` | saved as `samples.csv` |
//! | `c` | saved under the name in its first comment |
//! | `sh` | run, where a line calls `arrc`, and must succeed |
//! | `console` | run, and must print exactly what follows each command |
//! | `python` | run, with the packages that `cargo xtask test` installs for the interpreter in `ARRC_PYTHON`. The Python package's own tests run the pages that import it |
//! | `rust`, `ts` | a quotation from a test |

use crate::command_line::{Folder, ROOT};
use regex_lite::Regex;
use std::path::Path;
use std::process::Command;

const QUOTED: [&str; 3] = [
    "runtime-native/src/lib.rs",
    "runtime-native/tests/suite/embedding.rs",
    "playground-web/tests/package.test.js",
];

fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(Path::new(ROOT).join(path)).unwrap()
}

fn pages() -> Vec<String> {
    let names = Path::new(ROOT)
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names
        .filter(|name| name.ends_with(".md"))
        .map(|name| format!("docs/{name}"))
        .chain(["README.md".into()])
        .collect()
}

/// Runs a line in a shell that finds the `arrc` under `prefix`. Gives whether it succeeded, and what a terminal shows.
fn shell(line: &str, folder: &Path, prefix: &Path) -> (bool, String) {
    let line = line
        .replace("cargo run --release -- ", "arrc ")
        .replace("examples/", "\"$ROOT\"/examples/");
    let done = Command::new("sh")
        .args(["-c", &format!("PATH=$PREFIX/bin:$PATH; exec 2>&1; {line}")])
        .envs([("ROOT", Path::new(ROOT)), ("PREFIX", prefix)])
        .env("ARRC_STRICT", "1")
        .current_dir(folder)
        .output()
        .unwrap();
    let shown = String::from_utf8_lossy(&done.stdout).into();
    (done.status.success(), shown)
}

fn run_python(script: &str) {
    let python = std::env::var_os("ARRC_PYTHON")
        .expect("this test needs ARRC_PYTHON, which `cargo xtask test` sets");
    let script = script.replace("\"arrc\"", &format!("{:?}", env!("CARGO_BIN_EXE_arrc")));
    let done = Command::new(python)
        .args(["-c", &script])
        .current_dir(ROOT)
        .output()
        .unwrap();
    assert!(
        done.status.success(),
        "{}",
        String::from_utf8_lossy(&done.stderr)
    );
}

#[test]
fn the_examples_work() {
    let (block, quoted) = (
        Regex::new(r"(?ms)^```(\w+)\n(.*?)^```").unwrap(),
        QUOTED.map(read).concat(),
    );
    let (mut commands, prefix) = (0, tempfile::tempdir().unwrap());
    crate::c::install(prefix.path());
    for page in pages() {
        let folder = Folder::with(&[]);
        let save = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        for (_, [kind, text]) in block
            .captures_iter(&read(&page))
            .map(|found| found.extract())
        {
            match kind {
                "futhark" => {
                    let name = text
                        .lines()
                        .next()
                        .unwrap()
                        .strip_prefix("-- ")
                        .unwrap_or("unnamed.fut");
                    save(name, text);
                    folder.arrc(&format!("check {name}")).gives("");
                }
                "csv" => save("samples.csv", text),
                "c" => save(text.lines().next().unwrap().trim_matches(['/', ' ']), text),
                "sh" => {
                    let starts = ["arrc ", "cargo run --release -- "];
                    let calls_arrc = |line: &&str| starts.iter().any(|own| line.starts_with(own));
                    for line in text.lines().filter(calls_arrc) {
                        let (succeeded, shown) = shell(line, folder.path(), prefix.path());
                        assert!(succeeded, "{page}: `{line}` prints\n{shown}");
                    }
                }
                "console" => {
                    for (line, expected) in text
                        .split("$ ")
                        .filter_map(|session| session.split_once('\n'))
                    {
                        let (_, shown) = shell(line, folder.path(), prefix.path());
                        assert_eq!(expected.trim_end(), shown.trim_end(), "{page}: `{line}`");
                        commands += 1;
                    }
                }
                "python" if read(&page).contains("\nimport arrc\n") => {}
                "python" => run_python(text),
                "rust" | "ts" => text.lines().for_each(|line| {
                    assert!(quoted.contains(line), "{page}: no test has `{line}`")
                }),
                other => assert_eq!(other, "text", "{page}"),
            }
        }
    }
    assert!(commands >= 5, "only {commands} commands were found");
}

#[test]
fn the_links_lead_somewhere() {
    let link = Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    for page in pages() {
        for (_, [target]) in link
            .captures_iter(&read(&page))
            .map(|found| found.extract())
        {
            assert!(
                Path::new(ROOT).join(&page).with_file_name(target).exists(),
                "{page} links to {target}"
            );
        }
    }
}
