//! Runs the examples of the README and the manual, each page in a folder of its own.
//!
//! | Block | Is |
//! | --- | --- |
//! | `futhark` | checked, and saved under the name in its first comment |
//! | `csv` | saved as `samples.csv` |
//! | `sh` | run, where a line calls `arrc`, and must succeed |
//! | `console` | run, and must print what follows each command |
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

/// The arguments of a shell line that calls `arrc`, in the form that [`Folder::arrc`] takes.
fn arguments(line: &str) -> Option<String> {
    let line = line
        .strip_prefix("arrc ")
        .or(line.strip_prefix("cargo run --release -- "))?;
    let parts = line.split(" #").next()?.trim().split('\'').enumerate();
    let unquoted: String = parts
        .map(|(position, part)| {
            if position % 2 == 1 {
                part.replace(' ', "")
            } else {
                part.into()
            }
        })
        .collect();
    Some(unquoted.replace("examples/", "~/examples/"))
}

/// Whether two texts have the same words, and numbers that differ only by rounding.
fn agree(expected: &str, actual: &str) -> bool {
    let word = Regex::new(r"-?\d+\.\d+(e-?\d+)?|\w+|\S").unwrap();
    let [expected, actual] = [expected, actual].map(|text| {
        word.find_iter(text)
            .map(|found| found.as_str())
            .collect::<Vec<_>>()
    });
    let close = |(a, b): (&&str, &&str)| match (a.parse::<f64>(), b.parse::<f64>()) {
        (Ok(a), Ok(b)) => (a - b).abs() <= 1e-4 * a.abs().max(1.0),
        _ => a == b,
    };
    expected.len() == actual.len() && expected.iter().zip(&actual).all(close)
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
    let mut commands = 0;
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
                "sh" => text
                    .lines()
                    .filter_map(arguments)
                    .for_each(|line| folder.arrc(&line).ends(0, "")),
                "console" => {
                    for (line, expected) in text
                        .split("$ ")
                        .filter_map(|session| session.split_once('\n'))
                    {
                        let ran = folder.arrc(&arguments(line).unwrap());
                        let shown = if ran.status == 0 {
                            ran.output
                        } else {
                            ran.output + &ran.said
                        };
                        assert!(agree(expected, &shown), "{page}: `{line}` prints\n{shown}");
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
