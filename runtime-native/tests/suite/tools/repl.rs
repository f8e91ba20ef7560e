use crate::command_line::{Folder, Ran};

fn repl(folder: &Folder, lines: &str) -> Ran {
    folder.arrc_with("repl --backend cpu", lines, &[])
}

#[test]
fn declarations_stay_and_may_be_replaced() {
    let lines = "def x = 2i64\ndef f y =\n  y * x\nf 3\nlet x = f x\n(f 1, x, iota x)\n:type map f\nf\nmodule m = {def z = {a = x}}\nm.z\n";
    let answers = [
        "x : i64",
        "f : i64 -> i64",
        "6i64",
        "x : i64",
        "(2i64, 4i64, [0i64, 1i64, 2i64, 3i64])",
        "[d₁]i64 -> *[d₁]i64",
        "a function of type i64 -> i64",
        "{a = 4i64}",
    ];
    repl(&Folder::with(&[]), lines).gives(&answers.join("\n"));
}

#[test]
fn a_constant_is_computed_once() {
    let ran = repl(
        &Folder::with(&[]),
        "def xs = #[trace(made)] iota 3\ndef ys = map (+ 1) xs\nmap2 (+) xs ys\n",
    );
    ran.ends(0, "[1i64, 3i64, 5i64]");
    assert_eq!(ran.said.matches("made").count(), 1);
}

#[test]
fn an_error_loses_nothing() {
    let ran = repl(
        &Folder::with(&[]),
        "def x = 1\ndef x = 2 def y = true + 1\ndef x = [1][x]\n[1, )\n(1 +\n\n:what\nx\nif x",
    );
    ran.gives("x : i32\n1i32");
    for words in [
        "error[type]",
        "out of bounds",
        "but found `)`",
        "the end of the file",
        "expected `then`",
        "no command `:what`",
    ] {
        ran.ends(0, words);
    }
}

#[test]
fn a_file_is_loaded_timed_and_explained() {
    let folder = Folder::with(&[(
        "my file.fut",
        b"def squares n = map (\\x -> x * x) (iota n)",
    )]);
    let ran = repl(
        &folder,
        "def gone = 1\n:load my file.fut\n:time squares 3\nsquares 100000\n:explain i64.sum (squares 1000)\ngone\n:q\n7\n",
    );
    for words in [
        "[0i64, 1i64, 4i64]\ncompiled in",
        "[100000]i64, too large",
        "fused",
        "unknown name `gone`",
    ] {
        ran.ends(0, words);
    }
    assert!(!ran.output.contains("7i32"));
}
