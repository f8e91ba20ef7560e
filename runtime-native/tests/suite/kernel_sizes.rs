//! Keeps kernels short, since drivers take much more than twice as long over twice the code.

use arrc::runtime::Hardware;
use arrc::{Options, Source};

/// The summary and the WGSL of each kernel.
fn kernels(text: &str) -> Vec<(String, String)> {
    let source = Source::from_text("sizes.fut", text);
    let (plan, _) = source
        .plan(Hardware::PORTABLE, &Options::default())
        .unwrap();
    let kernels = plan.kernels.iter();
    kernels
        .map(|kernel| (kernel.summary.clone(), kernel.source.clone()))
        .collect()
}

fn most_loops(text: &str) -> usize {
    let loops = |(_, source): &(String, String)| source.matches("for (").count();
    kernels(text).iter().map(loops).max().unwrap()
}

#[test]
fn a_long_body_is_cut() {
    let [short, long] = [20, 40].map(|count| {
        let stages = "|> mix ".repeat(count);
        most_loops(&format!(
            "def mix [n] (xs: [n]i32) = let total = i32.sum xs in map (^ total) (rotate 1 xs)
             def main xss = map (\\xs -> xs {stages} {stages}) xss"
        ))
    });
    assert!(long <= short + 2, "{short} loops, and then {long}");
}

#[test]
fn helpers_that_alternate_are_each_written_once() {
    let [short, long] = [6, 12].map(|count| {
        let stages = "|> grow |> shrink ".repeat(count);
        most_loops(&format!(
            "def grow (x: i32) = i32.sum (loop xs = [x] for i < x % 4 do scan (+) 0 (xs ++ [i]))
             def shrink (x: i32) = i32.sum (loop xs = [x, 1, 2] while length xs > 1 do scan (^) 0 (tail xs))
             def main xs = map (\\x -> x {stages}) xs"
        ))
    });
    assert_eq!(short, long);
}

#[test]
fn a_tile_of_a_gradient_multiplies_plainly_when_its_sums_are_split() {
    let text = "def layer ws x = map (\\w -> f32.sum (map2 (*) x w)) ws
                def main xs ws ys = vjp (\\ws -> map (layer ws) xs) ws ys";
    let mut tiles = kernels(text);
    tiles.retain(|(summary, _)| summary.contains("4x4 points"));
    assert!(tiles.len() > 1);
    for (summary, source) in tiles {
        let careful = source.matches("= f32_chain_multiply(").count();
        assert!(careful <= 16, "{careful} in {summary}");
    }
}
