//! Times calls from C, beside Futhark's multicore library if `futhark` is on the PATH.

use crate::shell::{self, Outcome, cargo, command, output, run};
use std::path::{Path, PathBuf};

const PROGRAM: &str = "benchmarks/c/calls.fut";
/// The two take turns, so that both meet the machine in the same moods.
const ROUNDS: usize = 3;

fn link(folder: &Path, flags: &str) -> Outcome<PathBuf> {
    let executable = folder.join("calls");
    let mut compile = command("cc", "-O3 -std=c99 benchmarks/c/calls.c -I");
    compile
        .args([folder, &folder.join("calls.c")])
        .arg("-o")
        .arg(&executable);
    run(compile.args(flags.split_whitespace())).map(|()| executable)
}

/// Each case, and its nanoseconds.
fn times(executable: &Path) -> Outcome<Vec<(String, f64)>> {
    let text = output(&mut command(executable, "")).ok_or("the benchmark failed")?;
    let cases = text.lines().filter_map(|line| line.split_once('\t'));
    cases
        .map(|(name, time)| Ok((name.into(), time.parse()?)))
        .collect()
}

pub fn bench() -> Outcome {
    run(&mut cargo("build --release"))?;
    let arrc = shell::target().join("release/arrc");
    let [ours, theirs] = ["arrc", "futhark"].map(|name| shell::target().join("c-bench").join(name));
    run(command(&arrc, "build --target c -o")
        .arg(&ours)
        .arg(PROGRAM))?;
    let flags = output(&mut command(&arrc, "build --link-flags")).ok_or("there is no library")?;
    let mut executables = vec![link(&ours, &flags)?];
    match shell::on_path("futhark") {
        Some(futhark) => {
            std::fs::create_dir_all(&theirs)?;
            run(command(futhark, "multicore --library -o")
                .arg(theirs.join("calls"))
                .arg(PROGRAM))?;
            executables.push(link(&theirs, "-lm -pthread")?);
        }
        None => eprintln!("There is no `futhark` on the PATH to compare with."),
    }
    let mut best = executables
        .iter()
        .map(|own| times(own))
        .collect::<Outcome<Vec<_>>>()?;
    for _ in 1..ROUNDS {
        for (best, executable) in best.iter_mut().zip(&executables) {
            (best.iter_mut().zip(times(executable)?))
                .for_each(|(best, new)| best.1 = new.1.min(best.1));
        }
    }
    println!(
        "{:30} {:>9} {:>11} {:>6}",
        "call from C", "arrc, ns", "Futhark, ns", "ratio"
    );
    for (case, (name, own)) in best[0].iter().enumerate() {
        let peer = best.get(1).map(|peer| peer[case].1);
        let peer = peer.map(|peer| format!(" {peer:>11.0} {:>6.2}", own / peer));
        println!("{name:30} {own:>9.0}{}", peer.unwrap_or_default());
    }
    Ok(())
}
