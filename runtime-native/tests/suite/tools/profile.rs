use super::Running;
use crate::command_line::Folder;
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

fn project() -> Folder {
    let main = b"\
import \"dot\"
#[noinline] def squares (xs: []f32) = dot xs xs
entry other (xs: []f32) = scan (+) 0 xs
def main (xs: []f32) (steps: i32) =
  let total = loop total = 0 for _i < steps do
    total + squares (opaque (map (+ total) xs)) / 1e9
  in total + dot xs (opaque (reverse xs))
entry endless (n: i64) = (loop (x, i) = (#[trace(started)] 1f32, 0) while x > 0 do
  (f32.sum (map (\\j -> f32.abs (f32.sin (x + f32.i64 j))) (iota n)), i + 1i64)).1
";
    let dot = b"def dot [n] (xs: [n]f32) (ys: [n]f32) = f32.sum (map2 (*) xs ys)";
    Folder::with(&[("p.fut", main), ("dot.fut", dot)])
}

fn profile(folder: &Folder, options: &str) -> Value {
    let ran = folder.arrc(&format!("run p.fut [30000]f32 3 --profile=json {options}"));
    serde_json::from_str(&ran.said).unwrap_or_else(|_| panic!("{}", ran.said))
}

#[test]
fn time_is_sorted_and_attributed_to_the_calls_in_the_users_files() {
    let folder = project();
    for (backend, side) in [
        ("interp", "processor"),
        ("cpu", "processor"),
        ("gpu", "device"),
    ] {
        let report = profile(&folder, &format!("--backend {backend}"));
        let rows = report["places"].as_array().unwrap();
        let seconds: Vec<f64> = rows
            .iter()
            .map(|row| row["seconds"].as_f64().unwrap())
            .collect();
        assert!(seconds.is_sorted_by(|a, b| a >= b), "{rows:#?}");
        assert!(seconds.iter().sum::<f64>() <= report["seconds"].as_f64().unwrap());
        let runs = |place: &str| {
            let row = rows
                .iter()
                .find(|row| row["place"] == place && row["side"] == side);
            row.unwrap_or_else(|| panic!("{backend}, {place}: {rows:#?}"))["runs"]
                .as_u64()
                .unwrap()
        };
        assert_eq!(
            runs("dot.fut:1 < p.fut:2 < p.fut:6"),
            3 * runs("dot.fut:1 < p.fut:7")
        );
    }
    folder
        .arrc("run p.fut [9]f32 3 --profile")
        .ends(0, "100.0%");
}

#[test]
fn explain_gives_each_kernel_the_same_name() {
    let folder = project();
    for options in [
        "--backend gpu",
        "--tune-for gpu --param arrc.processor_rate=1",
    ] {
        let explained = folder.arrc(&format!("explain p.fut {options}")).output;
        let report = profile(&folder, options);
        let kernels = report["kernels"].as_array().unwrap().iter();
        let own: Vec<_> = kernels
            .filter(|kernel| !kernel["location"].is_null())
            .collect();
        assert!(own.len() > 1);
        for kernel in own {
            let [name, summary] = ["name", "summary"].map(|key| kernel[key].as_str().unwrap());
            let tells = |line: &str| {
                line.split([' ', ',', ':']).any(|word| word == name) && line.contains(summary)
            };
            assert!(explained.lines().any(tells), "{kernel}\n{explained}");
        }
    }
}

#[test]
fn a_timelines_slices_nest() {
    let folder = project();
    profile(
        &folder,
        "--tune-for gpu --param arrc.processor_rate=1 --timeline t.json",
    );
    let timeline: Value = serde_json::from_str(&folder.read("t.json")).unwrap();
    for track in [1, 2] {
        let events = timeline["traceEvents"].as_array().unwrap().iter();
        let slices = events.filter(|event| event["ph"] == "X" && event["tid"] == track);
        let ends = |slice: &Value| ["ts", "dur"].map(|key| slice[key].as_u64().unwrap());
        let spans: Vec<_> = slices
            .map(ends)
            .map(|[start, length]| (start, start + length))
            .collect();
        assert!(spans.len() > 2);
        for (a, b) in spans.iter().flat_map(|a| spans.iter().map(move |b| (a, b))) {
            assert!(!(a.0 < b.0 && b.0 < a.1 && a.1 < b.1), "{a:?} and {b:?}");
        }
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_still_has_its_profile() {
    let folder = project();
    let mut command = Command::new(env!("CARGO_BIN_EXE_arrc"));
    command.args("run p.fut -e endless 20000 --profile --backend cpu".split(' '));
    let mut running = Running(
        command
            .current_dir(folder.path())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let (mut said, mut text) = (
        BufReader::new(running.0.stderr.take().unwrap()),
        String::new(),
    );
    said.read_line(&mut text).unwrap();
    let interrupt = format!("kill -INT {}", running.0.id());
    assert!(
        Command::new("sh")
            .args(["-c", &interrupt])
            .status()
            .unwrap()
            .success()
    );
    said.read_to_string(&mut text).unwrap();
    assert_eq!(running.0.wait().unwrap().code(), Some(3), "{text}");
    assert!(
        text.contains("p.fut:8") && text.contains("in all"),
        "{text}"
    );
}

/// util-linux's `script` gives the command a terminal.
#[cfg(target_os = "linux")]
#[test]
fn long_work_shows_progress_on_a_terminal() {
    let folder = project();
    folder.write(
        "slow.fut",
        "-- ==\n-- input { 1u32 }\ndef main (x: u32) = loop x while x != 0 do x * 3 | 1",
    );
    for (arguments, words) in [
        ("run slow.fut 1", "Running `main`"),
        ("test slow.fut", "0/1 slow.fut"),
        ("bench slow.fut", "slow.fut:main, run 0"),
    ] {
        let line = format!("stty cols 100 rows 20; exec \"$ARRC\" {arguments} --backend cpu");
        let mut command = Command::new("script");
        command
            .args(["-qfc", &line, "/dev/null"])
            .current_dir(folder.path());
        command.envs([("ARRC", env!("CARGO_BIN_EXE_arrc")), ("TERM", "xterm")]);
        let mut running = Running(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        let frames = BufReader::new(running.0.stdout.take().unwrap()).split(b'\r');
        let mut frames = frames.take(200).map(Result::unwrap);
        assert!(
            frames.any(|frame| String::from_utf8_lossy(&frame).contains(words)),
            "{arguments}"
        );
    }
}
