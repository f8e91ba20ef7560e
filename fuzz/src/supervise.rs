//! Runs a hunt in other processes, so that a program that hangs, crashes or takes all memory is only one more fault.
//!
//! A worker prints a line before and after each seed. If it dies, a new one goes on from the next seed.

use std::io::{self, BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// Opens the lines that are for the supervisor. The others are reports, and are passed on.
const PREFIX: &str = "@ ";
const MOST_BYTES: u64 = 2 << 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Passed,
    /// Damaged input was refused properly.
    Refused,
    Fault,
}

/// In a worker, says that it is still getting somewhere.
pub fn tell_progress() {
    println!("{PREFIX}working");
}

pub fn tell_verdict(verdict: Verdict) {
    println!("{PREFIX}{verdict:?}");
}

/// The verdict on each of `count` seeds from `first`. `worker` gives the command for a first seed and a count, and
/// `describe` the report on a seed that a worker did not survive.
pub fn supervise(
    first: u64,
    count: u64,
    patience: Duration,
    worker: impl Fn(u64, u64) -> Command,
    describe: impl Fn(u64, &str) -> String,
) -> io::Result<Vec<Verdict>> {
    let mut verdicts = Vec::new();
    while let done = verdicts.len() as u64
        && done < count
    {
        let mut child = worker(first + done, count - done)
            .stdout(Stdio::piped())
            .spawn()?;
        let trouble = watch(&mut child, patience, &mut verdicts);
        child.kill()?;
        let status = child.wait()?;
        if (verdicts.len() as u64) < count {
            println!(
                "{}",
                describe(
                    first + verdicts.len() as u64,
                    &trouble.unwrap_or(format!("ends with {status}"))
                )
            );
            verdicts.push(Verdict::Fault);
        }
    }
    Ok(verdicts)
}

/// Gathers verdicts until the worker ends, or says why it must be ended.
fn watch(child: &mut Child, patience: Duration, verdicts: &mut Vec<Verdict>) -> Option<String> {
    let (output, (sender, lines)) = (child.stdout.take()?, channel());
    std::thread::spawn(move || {
        BufReader::new(output)
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line))
    });
    let mut heard = Instant::now();
    loop {
        match lines.recv_timeout(Duration::from_millis(200)) {
            Ok(line) => {
                heard = Instant::now();
                let Some(word) = line.strip_prefix(PREFIX) else {
                    println!("{line}");
                    continue;
                };
                let all = [Verdict::Passed, Verdict::Refused, Verdict::Fault];
                verdicts.extend(
                    all.into_iter()
                        .find(|verdict| format!("{verdict:?}") == word),
                );
            }
            Err(RecvTimeoutError::Disconnected) => return None,
            Err(_) if heard.elapsed() > patience => {
                return Some(format!("takes over {} s", patience.as_secs()));
            }
            Err(_) if resident_bytes(child) > Some(MOST_BYTES) => {
                return Some("takes over 2 GiB".into());
            }
            Err(_) => {}
        }
    }
}

/// Only Linux says.
fn resident_bytes(child: &Child) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix("VmRSS:"))?
        .trim()
        .strip_suffix(" kB")?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

#[cfg(all(test, unix))]
#[test]
fn a_worker_that_dies_or_hangs_costs_one_seed() {
    let worker = |first: u64, _| {
        let mut shell = Command::new("sh");
        shell.args([
            "-c",
            [
                "echo @ Passed; exit 9",
                "",
                "exec sleep 60",
                "echo @ Refused",
            ][first as usize],
        ]);
        shell
    };
    let verdicts = supervise(0, 4, Duration::from_secs(3), worker, |seed, trouble| {
        format!("{seed} {trouble}")
    })
    .unwrap();
    assert_eq!(
        verdicts,
        [
            Verdict::Passed,
            Verdict::Fault,
            Verdict::Fault,
            Verdict::Refused
        ]
    );
}
