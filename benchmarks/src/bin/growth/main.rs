//! Times the `arrc` beside this program on each chain of `chains.txt`, and on one ten times as long.

// A benchmark reads files and clocks.
#![allow(clippy::disallowed_methods)]

use clap::Parser;
use std::process::{Command, Stdio};
use std::{error::Error, path::Path, time::Instant};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// What `arrc` is asked to make: kernels, and code for the processor.
const COMMANDS: [&str; 2] = ["build --target wgsl --output built", "dump --backend cpu"];

#[derive(Parser)]
struct Arguments {
    /// Time only the chains of these names
    chains: Vec<String>,
    /// The length of the shorter chain
    #[arg(long, default_value_t = 100)]
    links: usize,
    /// How many runs each time is the least of
    #[arg(long, default_value_t = 3)]
    runs: usize,
}

fn main() -> Outcome<()> {
    let arguments = Arguments::parse();
    let arrc = std::env::current_exe()?.with_file_name("arrc");
    let folder = arrc.with_file_name("chains");
    std::fs::create_dir_all(&folder)?;
    println!(
        "{:22}{:>28}{:>28}",
        "ms: short, long, ratio", "for a GPU", "for the processor"
    );
    for chain in include_str!("chains.txt").split("\n## ").skip(1) {
        let (name, template) = chain.split_once('\n').ok_or("a chain has no program")?;
        if !arguments.chains.is_empty() && !arguments.chains.iter().any(|own| own == name) {
            continue;
        }
        let lengths = [arguments.links, 10 * arguments.links];
        let files = lengths.map(|links| folder.join(format!("{name}-{links}.fut")));
        for (file, links) in files.iter().zip(lengths) {
            std::fs::write(file, write_out(template, links))?;
        }
        print!("{name:22}");
        for command in COMMANDS {
            let mut least = [f64::INFINITY; 2];
            for _ in 0..arguments.runs {
                // The short chain is timed ten times over, or its least would catch lulls that the long one's cannot.
                for ((least, file), repeats) in least.iter_mut().zip(&files).zip([10, 1]) {
                    let times = (0..repeats).map(|_| milliseconds(&arrc, command, &folder, file));
                    *least = least.min(times.sum::<Outcome<f64>>()? / f64::from(repeats));
                }
            }
            let [short, long] = least;
            print!("{short:12.0}{long:8.0}{:8.1}", long / short);
        }
        println!();
    }
    Ok(())
}

fn write_out(template: &str, links: usize) -> String {
    let lines: Vec<&str> = template.split_inclusive('\n').collect();
    let mut text = String::new();
    for run in lines.chunk_by(|a, b| a.contains("$i") == b.contains("$i")) {
        let run = run.concat().replace("$n", &links.to_string());
        let copies = if run.contains("$i") { links } else { 1 };
        for link in 1..=copies {
            text += &run
                .replace("$i", &link.to_string())
                .replace("$p", &(link - 1).to_string());
        }
    }
    text
}

fn milliseconds(arrc: &Path, command: &str, folder: &Path, file: &Path) -> Outcome<f64> {
    let start = Instant::now();
    let status = Command::new(arrc)
        .args(command.split(' '))
        .arg(file)
        .current_dir(folder)
        .stdout(Stdio::null())
        .status()?;
    if !status.success() {
        return Err(format!("arrc failed on {}", file.display()).into());
    }
    Ok(start.elapsed().as_secs_f64() * 1e3)
}
