//! `arrc server`: names, uniqueness, stored values, the profile and tuning.

use crate::command_line::Folder;

/// Sends each command, and compares its reply. A reply that starts with `!` is a failure with those words.
fn converse(folder: &Folder, options: &str, dialogue: &[(&str, &str)]) {
    let script: String = dialogue
        .iter()
        .map(|(line, _)| format!("{line}\n"))
        .collect();
    let ran = folder.arrc_with(
        &format!("server ~/c/tests/library.fut {options}"),
        &script,
        &[],
    );
    let replies: Vec<&str> = ran.output.split_terminator("%%% OK\n").skip(1).collect();
    assert_eq!(replies.len(), dialogue.len(), "{}{}", ran.output, ran.said);
    for ((command, wanted), reply) in dialogue.iter().zip(replies) {
        let agrees = match wanted.split_at_checked(1) {
            Some(("!", words)) => reply.starts_with("%%% FAILURE") && reply.contains(words),
            Some(("~", words)) => !reply.contains("FAILURE") && reply.contains(words),
            _ => reply.trim_end() == *wanted,
        };
        assert!(agrees, "`{command}` gives\n{reply}");
    }
}

const CALLED: &str = "~runtime: ";

fn stored(folder: &Folder, name: &str) -> String {
    std::fs::write(folder.path().join("echo.fut"), "def main (xs: []i64) = xs").unwrap();
    folder
        .arrc(&format!("run echo.fut {name} --backend interp"))
        .output
}

#[test]
fn types_keep_their_names() {
    let dialogue = [
        ("output middle", "point"),
        ("inputs poke", "*[]i32\ni64\ni32"),
        ("output poke", "*[]i32"),
        ("output extremes", "*(i32, []i32)"),
        ("outputs extremes", "i32\n*[]i32"),
        ("outputs sum_pairs", "two"),
        ("variants option", "none\nsome\n- i32"),
        ("fields segment", "from point\nto point\nweights []f64"),
        ("elemtype [][]cell", "cell"),
        ("kind counter.t", "opaque"),
        ("fields counter.t", "!not a record"),
        ("attributes add", "inline"),
        ("call start c", CALLED),
        ("call step d c", CALLED),
        ("type d", "counter.t"),
        ("call middle m d", "!Expected a value of type segment"),
        ("call step d c", "!already exists"),
    ];
    converse(&Folder::with(&[]), "--backend cpu", &dialogue);
}

#[test]
fn stored_values_are_checked() {
    let folder = Folder::with(&[("in", b"3 [1, 2, 3]"), ("leaves", b"1f32 2f32")]);
    let dialogue = [
        ("restore in n i64 xs []i32", ""),
        ("call spread ps n", CALLED),
        ("store out ps n", ""),
        ("restore out qs []point m i64", ""),
        ("shape qs", "3"),
        (
            "restore out rs []option k i64",
            "!has the type []{x: f32, y: f32}",
        ),
        // As release 0.1 stored it.
        ("restore leaves p point", ""),
        ("construct s samples counts xs", ""),
        ("call size length s", CALLED),
    ];
    converse(&folder, "--backend cpu", &dialogue);
    let mut bytes = std::fs::read(folder.path().join("out")).unwrap();
    bytes[80] ^= 1;
    std::fs::write(folder.path().join("out"), bytes).unwrap();
    converse(
        &folder,
        "--backend cpu",
        &[("restore out qs []point m i64", "!damaged")],
    );
}

#[test]
fn it_logs_profiles_and_is_tuned() {
    let folder = Folder::with(&[
        ("in", b"[1, 2]"),
        ("tuning", b"main.suff_outer_par_0=9\nfactor=5\n"),
    ]);
    let dialogue = [
        ("restore in xs []i32", ""),
        ("call tuned before xs", "~Called `tuned`"),
        ("report", "~\"name\":\"tuned\""),
        ("call tuned again xs", CALLED),
        ("report", "~library.fut:"),
        ("tuning_params tuned", "~factor user"),
        ("tuning_param_class factor", "user"),
        ("set_tuning_param nonsense 1", "!Unknown tuning parameter"),
        ("set_tuning_param factor 7", ""),
        ("pause_profiling", ""),
        ("call tuned after xs", CALLED),
        ("report", "~\"events\":[]"),
        ("clear", ""),
        ("store before before", ""),
        ("store after after", ""),
    ];
    for backend in ["auto", "gpu"] {
        let options =
            "-L --log --profile --tuning=tuning --cache-file=cache --num-threads -1 --backend";
        converse(&folder, &format!("{options} {backend}"), &dialogue);
        assert_eq!(stored(&folder, "before"), "[5i64, 10i64]\n");
        assert_eq!(stored(&folder, "after"), "[7i64, 14i64]\n");
    }
    let server = |options: &str| folder.arrc(&format!("server ~/c/tests/library.fut {options}"));
    server("-D --print-params --backend cpu").gives("factor (user)");
    server("--tuning missing").ends(2, "Cannot read missing");
}
