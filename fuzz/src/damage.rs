//! Damages valid input, which the compiler and the readers of values must then accept or refuse, but survive.
//!
//! Source is damaged a word at a time, so that much of it still parses and reaches the type checker. What is
//! still accepted must also lower to a core program that verifies.

use crate::random::Random;
use arrc::values::Signature;
use arrc::values::format::{read_arguments, write_binary};
use arrc::{Backend, Options, Program, Source, Status};

/// Splits text where the class of character changes.
fn words(text: &str) -> Vec<&str> {
    let class = |c: char| {
        (
            c.is_alphanumeric() || c == '_',
            c.is_whitespace(),
            "+-*/<>=|&".contains(c),
        )
    };
    let mut starts: Vec<usize> = text
        .char_indices()
        .zip(text.char_indices().skip(1))
        .filter(|(a, b)| class(a.1) != class(b.1) || class(a.1) == Default::default())
        .map(|pair| pair.1.0)
        .collect();
    starts.insert(0, 0);
    starts.push(text.len());
    starts
        .windows(2)
        .map(|pair| &text[pair[0]..pair[1]])
        .collect()
}

fn damage<T: Clone>(items: &mut Vec<T>, random: &mut Random, alike: impl Fn(&T, &T) -> bool) {
    let (at, other) = (random.below(items.len()), random.below(items.len()));
    let Some(item) = items.get(at).cloned() else {
        return;
    };
    match random.below(8) {
        0 => drop(items.drain(at..items.len().min(at + 1 + random.below(4)))),
        1 => items.insert(other, item),
        2 => items.swap(at, other),
        _ => {
            let similar: Vec<&T> = items.iter().filter(|other| alike(&item, other)).collect();
            items[at] = random.pick(&similar).map_or(item, |other| (*other).clone());
        }
    }
}

/// Whether the damaged program was accepted, or else a report of the fault.
pub fn source(original: &Source, name: &str, seed: u64) -> Result<bool, String> {
    let mut random = Random(seed);
    let code: Vec<&str> = original
        .text()
        .lines()
        .filter(|line| !line.trim_start().starts_with("--"))
        .collect();
    let code = code.join("\n");
    let mut words = words(&code);
    let alike = |a: &&str, b: &&str| {
        a.starts_with(char::is_alphanumeric) == b.starts_with(char::is_alphanumeric)
            && a.len().abs_diff(b.len()) < 2
    };
    (0..1 + random.below(2)).for_each(|_| damage(&mut words, &mut random, alike));
    let mut options = Options::default();
    (options.unoptimised, options.verify_each) = (true, true);
    match Program::compile(
        &Source::from_text(name, words.concat()),
        &Backend::Interpreter,
        &options,
    ) {
        Err(error) if error.status() == Status::Internal => {
            Err(format!("{}\n{error}", words.concat()))
        }
        outcome => Ok(outcome.is_ok()),
    }
}

/// Reads damaged arguments in the text and binary formats, and gives how many were still accepted.
pub fn values(signature: &Signature, text: &str, seed: u64) -> Result<usize, String> {
    let (mut random, mut binary) = (Random(seed), vec![]);
    read_arguments(signature, text.as_bytes())
        .map_err(|error| error.to_string())?
        .iter()
        .for_each(|array| write_binary(array, &mut binary));
    let mut accepted = 0;
    for original in [text.as_bytes(), &binary].into_iter().cycle().take(200) {
        let mut bytes = original.to_vec();
        (0..1 + random.below(3)).for_each(|_| damage(&mut bytes, &mut random, |_, _| true));
        let at = random.below(2 * bytes.len());
        bytes
            .get_mut(at)
            .into_iter()
            .for_each(|byte| *byte = random.below(256) as u8);
        let outcome = std::panic::catch_unwind(|| read_arguments(signature, &bytes).is_ok());
        accepted += usize::from(
            outcome.map_err(|_| format!("reading panics on b\"{}\"", bytes.escape_ascii()))?,
        );
    }
    Ok(accepted)
}
