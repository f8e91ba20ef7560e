//! The `arrc` binary, run as a user would from a folder of their own.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: i32,
    pub output: String,
    pub said: String,
}

impl Folder {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(
            tempfile::Builder::new()
                .prefix("arrc test ")
                .tempdir()
                .unwrap(),
        );
        files
            .iter()
            .for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        folder
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn arrc(&self, line: &str) -> Ran {
        self.arrc_with(line, "", &[])
    }

    /// In `line`, `~` stands for the repository.
    pub fn arrc_with(&self, line: &str, input: &str, environment: &[(&str, &str)]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_arrc"));
        command
            .args(line.split(' ').map(|word| word.replace('~', ROOT)))
            .current_dir(self.path());
        command
            .env("ARRC_STRICT", "1")
            .envs(environment.iter().copied());
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        let done = child.wait_with_output().unwrap();
        let [output, said] =
            [done.stdout, done.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ran {
            status: done.status.code().unwrap(),
            output,
            said,
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn gives(&self, output: &str) {
        assert_eq!(
            (self.status, self.output.trim_end()),
            (0, output),
            "{}",
            self.said
        );
    }

    #[track_caller]
    pub fn ends(&self, status: i32, words: &str) {
        assert!(
            self.status == status && (self.output.clone() + &self.said).contains(words),
            "{}{}",
            self.output,
            self.said
        );
    }
}

#[test]
fn each_kind_of_fault_has_its_status() {
    let folder = Folder::with(&[
        (
            "at.fut",
            b"def main [n] (xs: [n]i32) (is: [n]i64) = map (\\i -> xs[i]) is",
        ),
        ("bad.fut", b"def main : i32 = true"),
        ("huge.fut", b"def main (n: i64) = replicate n 1i64"),
    ]);
    for backend in ["interp", "gpu"] {
        let run = |rest: &str| folder.arrc(&format!("run --backend {backend} {rest}"));
        run("at.fut [-5,6] [1,0]").gives("[6i32, -5i32]");
        run("bad.fut").ends(1, "error[type]");
        run("missing.fut").ends(2, "Cannot read missing.fut");
        run("at.fut missing.in").ends(2, "Cannot read missing.in");
        run("at.fut -e other").ends(2, "The program has: main");
        run("at.fut [1.5] [0]").ends(2, "argument 1 (`xs`)");
        run("at.fut [1] [1]").ends(3, "at.fut:1:");
        run("at.fut [1] [0,0]").ends(3, "is 1 in argument 1 (`xs`), but 2 in argument 2 (`is`)");
        run("huge.fut 100000000000").ends(4, "error[limit]");
    }
}

#[test]
fn arguments_come_from_words_files_and_standard_input() {
    let folder = Folder::with(&[
        (
            "p.fut",
            b"def main (a: i64) (b: f32) (c: []u8) = (a, b, length c)",
        ),
        ("c.in", b"[1, 2]"),
    ]);
    folder
        .arrc("run p.fut -3i64 -f32.inf c.in --backend interp")
        .gives("-3i64\n-f32.inf\n2i64");
    folder
        .arrc("run p.fut 1 2 [70]u8 --backend interp")
        .gives("1i64\n2.0f32\n70i64");
    folder
        .arrc_with("run p.fut --backend interp", "1 2\r\n\"abc\"", &[])
        .gives("1i64\n2.0f32\n3i64");
}

#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_only_the_gpu_back_end_refuses() {
    let none = [
        ("VK_DRIVER_FILES", "none.json"),
        ("VK_ICD_FILENAMES", "none.json"),
    ];
    let arrc = |line| Folder::with(&[]).arrc_with(line, "[1, 2] [3, 4]", &none);
    let ran = arrc("run ~/examples/dot.fut");
    ran.gives("11.0f32");
    assert_eq!(ran.said, "");
    arrc("run ~/examples/dot.fut --backend gpu").ends(4, "no GPU adapter");
    arrc("build ~/examples/dot.fut --target wgsl -o out").gives("");
}

#[test]
fn a_test_can_fail_and_can_record() {
    let program =
        |block: &str| format!("-- ==\r\n-- {block}\r\ndef main (x: i32) = 10 / x").into_bytes();
    let folder = Folder::with(&[
        (
            "wraps.fut",
            &program("input { 4294967295i32 } output { 4294967286i32 }"),
        ),
        ("wrong.fut", &program("input { 2 } output { 4 }")),
        ("silent.fut", &program("input { 2 } error: zero")),
        ("malformed.fut", &program("input { 2 ")),
        (
            "recorded.fut",
            &program("input { 2 } output @ data/five.out.gz"),
        ),
    ]);
    let test = |rest: &str| folder.arrc(&format!("test --backend interp {rest}"));
    test("wraps.fut").ends(0, "1/1");
    test("wrong.fut").ends(1, "is 5i32, but 4i32 was expected");
    test("silent.fut").ends(1, "there was none");
    test("malformed.fut").ends(1, "malformed.fut:2");
    test("recorded.fut").ends(1, "Cannot read");
    test("recorded.fut --record").ends(0, "1/1");
    test("recorded.fut --each-pass").ends(0, "1/1");
}

#[test]
fn a_benchmark_writes_futharks_json() {
    let folder = Folder::with(&[(
        "p.fut",
        b"-- ==\n-- random input { [99]f32 }\n-- nobench input { [1] }\ndef main = f32.sum",
    )]);
    folder
        .arrc("bench p.fut --backend gpu --runs 3 --json out.json")
        .ends(0, "p.fut:main");
    let report: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("out.json")).unwrap()).unwrap();
    let sets = report["p.fut:main"]["datasets"].as_object().unwrap();
    assert_eq!(
        (
            sets.len(),
            sets["[99]f32"]["runtimes"].as_array().unwrap().len()
        ),
        (1, 3)
    );
}

#[test]
fn the_server_keeps_values_and_outlives_bad_commands() {
    let folder = Folder::with(&[("values in", b"2 3 [4, 5] 9")]);
    let script = "restore \"values in\" w f32 h f32 xs []i32 i i64
        nonsense
        call pick x xs i
        construct c \"#box {height: f32, width: f32} | #circle f32\" circle w
        new e \"{height: f32, width: f32}\" h w
        construct b \"#box {height: f32, width: f32} | #circle f32\" box e
        new_array both \"[](#box {height: f32, width: f32} | #circle f32)\" 2 b c
        call largest most both
        variant most
        call areas areas both
        set areas h 1
        index first areas 0
        rename first w
        store out areas first";
    for backend in ["interp", "gpu"] {
        let ran = folder.arrc_with(
            &format!("server ~/runtime-native/tests/suite/built/shapes.fut --backend {backend}"),
            script,
            &[],
        );
        let failed: Vec<usize> = ran
            .output
            .split("%%% OK\n")
            .zip(0..)
            .filter_map(|(reply, at)| reply.contains("FAILURE").then_some(at))
            .collect();
        assert_eq!(failed, [2, 3, 13], "{}", ran.output);
        ran.ends(0, "\ncircle\n");
        std::fs::write(
            folder.path().join("echo.fut"),
            "def main (xs: []f32) (x: f32) = (xs, x)",
        )
        .unwrap();
        folder
            .arrc("run echo.fut out --backend interp")
            .gives("[6.0f32, 3.0f32]\n6.0f32");
    }
}
