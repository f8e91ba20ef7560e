use super::Running;
use crate::command_line::Folder;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

#[test]
fn a_run_is_repeated_when_an_import_changes_and_gets_its_input_again() {
    let folder = Folder::with(&[("main.fut", b"import \"k\"\ndef main (x: i32) = x * k")]);
    let (reader, writer) = std::io::pipe().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_arrc"));
    command
        .args(["run", "main.fut", "--watch", "--backend", "interp"])
        .current_dir(folder.path());
    let mut watching = Running(
        command
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap(),
    );
    drop(command);
    watching.0.stdin.take().unwrap().write_all(b"7").unwrap();
    let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
    let mut next_run = || {
        lines
            .by_ref()
            .take_while(|line| !line.contains("waiting for a change"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    assert!(next_run().contains("cannot import k.fut"));
    for (text, result) in [("def k = 2i32", "14i32"), ("def k = 100i32", "700i32")] {
        folder.write("draft", text);
        std::fs::rename(folder.path().join("draft"), folder.path().join("k.fut")).unwrap();
        assert_eq!(next_run(), format!("-- changed; running again\n{result}"));
    }
}
