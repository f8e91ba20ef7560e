use crate::command_line::Folder;

const ENTRIES: &str = "
module m : {type t val make : i32 -> t val open' : t -> i32} = {type t = {n: i32} def make n = {n} def open' (x: t) = x.n}
entry ramp (n: i64) = (n, map f32.i64 (iota n))
entry point (x: f32) (y: f32) = {x, y}
entry seven = 7i64
entry hidden (n: i32) = m.make n
entry shown (x: m.t) = m.open' x
entry total (n: i64) (xs: []f32) = f32.i64 n + f32.sum xs
entry sum_x (ps: []{x: f32, y: f32}) = f32.sum (map (.x) ps)
entry size (bytes: []u8) = length bytes
";

fn test(block: &str) -> crate::command_line::Ran {
    let binary = [&b"b\x02\x00 i64"[..], &5i64.to_le_bytes(), b" [0.5, 1]"].concat();
    let folder = Folder::with(&[]);
    folder.write(
        "in/p.fut",
        &format!("-- ==\n-- {}\n{ENTRIES}", block.replace('\n', "\n-- ")),
    );
    folder.write("in/pair", "\u{feff}2i64 -- a comment\r\n[1.0, 2.0]\r\n");
    folder.write(
        "in/script",
        "let (n, xs) = $loaddata \"pair\"\nin (n, [xs[1]])",
    );
    std::fs::write(folder.path().join("in/mixed"), binary).unwrap();
    folder.arrc("test in/p.fut --backend cpu")
}

#[test]
fn scripts_make_the_input() {
    let block = r#"entry: total
        script input { ramp 4 } output { 10 }
        script input { let r = ramp seven let n = r.0 in (n, [r.1[6], -1.5, (point (1, 2)).y]) } output { 13.5 }
        script input { (0, empty([0]f32)) } output { 0 }
        script input { $loaddata "mixed" } output { 6.5 }
        script input @ script output { 4 }
        script input { ramp 100 } auto output
        entry: sum_x
        script input { [point 1 2, {y = 0, x = 10}] } output { 11 }
        entry: shown
        script input { hidden 3 } output { 3 }
        entry: size
        script input { $loadbytes "mixed" } output { 24 }"#;
    test(block).gives("1/1 programs passed, in 9 runs on cpu.");
    test("entry: total\nscript input { ramp 4 } output { 11 }").ends(1, "data set ramp 4");
}

#[test]
fn a_faulty_script_fails_its_test() {
    for (script, words) in [
        ("ramp", "Expected 1 values, but got 0"),
        ("slope 4", "no entry point `slope`"),
        ("(1, 2, 3)", "Expected 2 values, but got 3"),
        ("(1, [true])", "argument 2"),
        ("(1, (ramp 2).1[2])", "no element at 2"),
        ("let x = 1", "Expected `in`"),
        ("$loadimg \"pair\"", "no `$loadimg`"),
        ("$loaddata \"missing\"", "Cannot read in/missing"),
        (&"(".repeat(5000), "nests more than"),
    ] {
        test(&format!("entry: total\nscript input {{ {script} }}")).ends(1, words);
    }
}
