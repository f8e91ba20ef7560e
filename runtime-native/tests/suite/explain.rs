//! `arrc explain`, and through it the shape of what the middle end makes of typical programs.

use std::process::Command;

fn explain(name: &str, program: &str, options: &[&str]) -> String {
    let path = format!("{}/explain-{name}.fut", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, program).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_arrc"))
        .args(["explain", "--portable", "--strict", &path])
        .args(options)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_consumption_that_stops_fusion_is_traced_through_its_alias() {
    let program = "def main [n] (xss: *[n][n]i32) (b: bool) =
                     let row = if b then xss[0] else xss[1]
                     let scaled = map (\\x -> x / 3) row
                     let xss[0, 0] = 9
                     in map2 (+) scaled xss[0]";
    let text = explain("alias", program, &[]);
    assert!(
        text.contains("stays apart from the map on line 5: this reads `row`"),
        "{text}"
    );
    assert!(
        text.contains("a view of `xss`, which is consumed on line 4."),
        "{text}"
    );
    assert!(
        explain("tables", program, &["--relations", "aliases"])
            .lines()
            .any(|line| line.split_whitespace().eq(["main", "row", "xss"]))
    );
}

#[test]
fn a_chain_of_maps_is_one_kernel() {
    let text = explain(
        "chain",
        "def main (xs: []f32) = let ys = map f32.exp xs\n in map2 (/) (map f32.sin ys) (map f32.cos ys)",
        &[],
    );
    assert!(
        text.contains("nest0_0: ")
            && text.matches("  kernel  ").count() == 1
            && !text.contains("not fused"),
        "{text}"
    );
}

#[test]
fn the_gradient_of_a_network_is_tiled_and_needs_no_atomics() {
    let program = "def layer [i] (w: [][i]f32) b xs = map (\\x -> map2 (\\row c -> f32.tanh (f32.sum (map2 (*) row x) + c)) w b) xs
                   def main xs w1 b1 w2 b2 = vjp (\\(w1, b1, w2, b2) -> f32.sum (map f32.sum (layer w2 b2 (layer w1 b1 xs)))) (w1, b1, w2, b2) 1";
    let text = explain("network", program, &[]);
    assert!(
        text.contains("    reduced")
            && text.contains("register-tiled")
            && !text.contains("    atomic"),
        "{text}"
    );
}

#[test]
fn the_gradient_of_a_gather_is_atomic() {
    let text = explain(
        "gather",
        "def main (xs: []f32) (is: []i64) = vjp (\\xs -> f32.sum (map (\\i -> xs[i]) is)) xs 1",
        &[],
    );
    assert!(text.contains("    atomic"), "{text}");
}

#[test]
fn what_costs_more_than_a_constant_factor_is_called_slow() {
    let slow = [
        (
            "joined",
            "def main (n: i64) = loop xs = [] for i < n do xs ++ [i]",
            "copies all that the loop has joined",
        ),
        (
            "recursive",
            "def walk (xs: []f32) (k: i64): f32 = if k == 0 then 1 else xs[k] * walk xs (k / 2)
             def main [n] (xs: [n]f32) = vjp (\\xs -> f32.sum (tabulate n (walk xs))) xs 1",
            "a whole adjoint of an array for each call",
        ),
        (
            "irregular",
            "def main [n] (xs: [n]f32) =
               vjp (\\xs -> f32.sum (loop ys = copy xs for i < n do
                 let sum = loop sum = 0 for j < i % 3 do sum + ys[i] * ys[j]
                 in scatter ys [i, n - i] [sum, sum])) xs 1",
            "copies in each iteration an array",
        ),
    ];
    for (name, program, note) in slow {
        let text = explain(name, program, &[]);
        assert!(text.contains("    slow") && text.contains(note), "{text}");
    }
}
