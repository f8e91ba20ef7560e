use crate::command_line::Folder;

/// What each back end and schedule traces.
fn traced(program: &str, arguments: &str) -> [String; 4] {
    let folder = Folder::with(&[("p.fut", program.as_bytes())]);
    [
        "interp",
        "auto",
        "gpu",
        "gpu --portable --param arrc.eager=1",
    ]
    .map(|backend| {
        let ran = folder.arrc(&format!("run p.fut {arguments} --backend {backend}"));
        assert_eq!(ran.status, 0, "{backend}: {}", ran.said);
        ran.said + &ran.output
    })
}

#[test]
fn records_sums_and_every_width_print_as_in_source() {
    let program = "
        type shape = #none | #box {w: f64, h: i8} ([2]f16)
        def make (x: i64) : shape = if x < 0 then #none else #box {w = f64.i64 x / 4, h = -3} [1.5, f16.i64 x]
        def main (xs: []i64) =
          map (\\x -> (trace (x * 5000000000, make x, (), [{on = x > 0}], replicate (i64.abs x) 7u16)).0) xs";
    let expected = "\
        trace: (-5000000000i64, #none, (), [{on = false}], [7u16])\n\
        trace: (10000000000i64, #box {h = -3i8, w = 0.5f64} [1.5f16, 2.0f16], (), [{on = true}], [7u16, 7u16])\n\
        [-5000000000i64, 10000000000i64]\n";
    assert_eq!(traced(program, "[-1,2]"), [expected; 4]);
}

#[test]
fn no_schedule_repeats_or_reorders_a_line() {
    for (body, lines) in [
        ("scan (+) 0 (map (\\x -> #[trace(t)] x * x) xs)", 300),
        ("map (\\x -> #[trace(t)] x * x) (scan (+) 0 xs)", 300),
        (
            "i64.sum (map (\\x -> if x % 3 == 0 then #[trace(t)] x else 0) xs)",
            100,
        ),
        (
            "hist (+) 0 5 (map (% 5) xs) (map (\\x -> #[trace(t)] f64.i64 x) xs)",
            300,
        ),
        (
            "map (\\x -> i64.sum (map (\\y -> #[trace(inner)] x * y) (iota (#[trace(outer)] x % 3)))) xs",
            600,
        ),
        (
            "let m = unflatten (xs[:20] :> [4 * 5]i64) in map (\\a -> map (\\b -> #[trace(t)] i64.sum (map2 (*) a b)) m) m",
            16,
        ),
        ("map (\\x -> let _ = #[trace(t)] x in x + 1) xs", 300),
        ("map (\\x -> let _ = #[trace(t)] n in x) xs", 300),
        (
            "vjp (\\ys -> f32.sum (map (\\i -> #[trace(t)] ys[i % 2] ** 2) xs)) [1, 2] 1",
            300,
        ),
        ("map (\\x -> length (#[trace(t)] [x, x])) xs", 300),
        (
            "loop xs for i < 2 do map (\\x -> #[trace(t)] x + i) xs",
            600,
        ),
    ] {
        let all = traced(
            &format!("def main (n: i64) = let xs = opaque (iota n) in {body}"),
            "300",
        );
        assert_eq!(all[0].lines().count(), lines + 1, "{body}");
        assert!(all.iter().all(|own| *own == all[0]), "{body}: {all:#?}");
    }
}

#[test]
fn a_launch_says_how_many_lines_it_left_out() {
    let program = b"
        entry many (n: i64) = i64.sum (map (\\x -> #[trace(t)] x) (iota n))
        entry large (n: i64) = map (\\x -> length (#[trace(t)] replicate n x)) [1i8, 2]";
    let folder = Folder::with(&[("p.fut", program)]);
    let ran = folder.arrc("run p.fut -e many 200000 --backend gpu");
    ran.gives("19999900000i64");
    assert_eq!(ran.said.lines().count(), 1001);
    ran.ends(0, "had no room for: 199000i64");
    folder
        .arrc("run p.fut -e large 300000 --backend gpu")
        .ends(0, "had no room for: 2i64");
}

#[test]
fn what_a_kernel_traced_before_it_failed_is_printed() {
    let program =
        b"def main (xs: []i32) (is: []i64) = map (\\i -> #[trace(got)] xs[#[trace(at)] i]) is";
    let ran = Folder::with(&[("p.fut", program)]).arrc("run p.fut [5] [7] --backend gpu");
    ran.ends(3, "at: 7i64\nerror");
}
