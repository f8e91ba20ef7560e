//! Each kind of diagnostic, beside the source that causes it.

use crate::compile;
use arrc_syntax::Class;

fn rejects(name: &str, programs: &[&str]) {
    let report = |source: &&str| {
        let outcome = compile(source);
        assert!(outcome.program.is_none(), "this was accepted: {source}");
        format!("{source}\n\n{}", outcome.rendered)
    };
    insta::assert_snapshot!(
        name,
        programs
            .iter()
            .map(report)
            .collect::<Vec<_>>()
            .join("\n----------\n\n")
    );
}

#[test]
fn warnings() {
    let programs = [
        "def wide = 40u32\ndef f (x: u32) = (x << 32, x >> 31, x u32.>>> wide, map (<< 8) [1u8], 1i64 << -1)",
        "module m = {def (a: i32) + (b: i32) : i32 = a + b - 1}",
        "def f (xs: []i32) = unflatten 2 3 xs",
    ];
    let report = |source: &str| {
        let outcome = compile(source);
        assert!(outcome.program.is_some(), "this was rejected: {source}");
        format!("{source}\n\n{}", outcome.rendered)
    };
    insta::assert_snapshot!(programs.map(report).join("\n----------\n\n"));
}

#[test]
fn syntax() {
    rejects(
        "syntax",
        &[
            "def f x =\n  let y = x\n  y + 1\n\ndef g x = (x, 1\ndef h x = if x then 1",
            "def f = 0..10",
            "def f = \"unfinished",
            "def f x = x @ 1",
            "def (a, b) = (1, 2)",
        ],
    );
}

#[test]
fn names() {
    rejects(
        "names",
        &[
            "def f xs = lenght xs\ndef g (x: f33) = x\ndef h = f32.sqr 2\ndef uses_f = f [1]",
            "def f (r: {width: i32}) = r.widht",
            "type t = nothing\nmodule m = {type u = t}\ndef f (x: m.u) = x\ndef g : bool = 1",
            "def f _x = _x",
            "def f x x = x",
            "def f = 1\ndef f = 2",
            "def f = f32",
            "def (&&) a b = a",
        ],
    );
}

#[test]
fn types() {
    rejects(
        "types",
        &[
            "def f (x: i32) (y: f32) = x + y",
            "def f (xs: []i32) = xs [0]",
            "def f (x: i32) = i32.abs x x",
            "def f (xs: []i32) = xs[0, 0]",
            "def f c = if c then (1, true) else (1, 2.5)",
            "def f r = r.x",
            "def f : #left | #right = #rihgt",
            "def f : #some i32 = #some 1 2",
            "def f c = if c then (+ 1i32) else (+ 2)",
            "def f = replicate 2 f32.sin",
            "def f g = g g",
            "def f 't (x: t) = x == x",
            "def f = let same x = x in (same 1i32, same true)",
            "def root = f32.sqrt\nmodule m = {def root (x: f32) : i32 = i32.f32 (root x)}",
            "module m : {type~ t val make : i64 -> t} = {type~ t = []i64 def make n = iota n}\ndef f = copy (m.make 1)",
            "def f : (i8, f32) = (128, 1e39)",
            "type row = []i32",
            "type pair 'a = (a, a)\ndef f (p: pair) = p",
        ],
    );
}

#[test]
fn first_mistakes() {
    rejects(
        "first_mistakes",
        &[
            "def f (xs: []f32) = sum xs",
            "def add (a: i32) (b: i32) = a + b\ndef f x = add(x, x + 1)",
            "def f (xs: []f32) = xs * 2",
            "def f (x: f32) = f32.max x -1",
            "def f (x: f32) : f32 = vjp f32.sin x",
            "def at (xs: []f32) i = xs[i]\ndef f xs = map (\\i -> at xs i) (indices xs) ++ [at xs 0i64]",
        ],
    );
}

#[test]
fn an_error_hides_only_those_that_it_may_cause() {
    let lines = |source: &str| {
        let line = |error: &arrc_syntax::Diagnostic| {
            source[..error.span().unwrap().start as usize]
                .lines()
                .count()
        };
        compile(source)
            .diagnostics
            .iter()
            .map(line)
            .collect::<Vec<_>>()
    };
    assert_eq!(lines("def f (x: i32) : i32 = true\ndef g = f 1.5"), [1, 2]);
    assert_eq!(
        lines("def f x = x + true\ndef g = (f 1).field\ndef h : i32 = g.other\ndef k : i32 = true"),
        [1, 4]
    );
    assert_eq!(
        lines("def f (x: [1]i32) : [2]i32 = x\ndef g : [3]i32 = f [1]"),
        [1, 2]
    );
    assert_eq!(
        lines(
            "module m : {type t val x : t} = {type t = nothing\ndef x : t = 1}\ndef f = m.x + unknown"
        ),
        [1, 3]
    );
}

#[test]
fn sizes() {
    rejects(
        "sizes",
        &[
            "def f [n] [m] (xs: [n]i32) (ys: [m]i32) = zip xs ys",
            "def f (xs: []i32) =\n  let ys = filter (> 0) xs\n  let zs = xs[::2]\n  in map2 (+) ys zs",
            "def f [n] (xs: [n]i32) : [n]i32 =\n  let ys = tail xs\n  in ys",
            "def f = [[1, 2], [3]]",
            "def f (ns: []i64) = map iota ns",
            "def f xs n = zip xs (iota n)",
            "def f (n: i64, m: i64) (xs: [n]i32) = xs",
            "def f [n] (x: i32) = x",
            "def f = filter (> 0i32) >-> length",
            "def f (xs: []i32) = length <| filter (> 0) xs",
            "def f = f32.sum ???",
            "def f (xs: [let n = 1 in n]i32) = xs",
            "type^ t = ?[n].bool -> [n]bool",
            "module p (M: {type t 'a val x : t ([2]i32)}) = {def f = let [n] (_: M.t ([n]i32)) = M.x in n}",
            "module p (M: {type t 'a}) = {type~ u = ?[n].M.t ([n]i32)}",
            "module p (M: {type t 'a val wrap 'a : a -> t a}) = {def f (xs: []i32) = M.wrap (filter (> 0) xs)}",
            "def f (xs: []i32) (ys: []i32) = map (\\c -> if c then xs else ys) [true]",
        ],
    );
}

#[test]
fn matches_and_recursion() {
    rejects(
        "matches_and_recursion",
        &[
            "def f (x: {a: bool, b: #l i32 | #r}) = match x case {a = true, b = _} -> 1 case {a = _, b = #l _} -> 2",
            "def f (x: i32) = match x case 0 -> 1",
            "def f (x: #a i32 | #b) = let #a y = x in y",
            "def f (n: i32) : i32 -> i32 = \\x -> if n == 0 then x else f (n - 1) x",
        ],
    );
}

#[test]
fn consumption() {
    rejects(
        "consumption",
        &[
            "def f (xs: *[]i32) =\n  let ys = xs\n  let zs = reverse xs\n  let ys[0] = 1\n  in zs",
            "def f (xs: []i32) =\n  let ys = xs[1:]\n  in ys with [0] = 1",
            "def f (xs: *[]i32) = map (\\i -> xs with [i] = 0) (iota 2)",
            "def f (xs: *[]i32) =\n  let ys = loop ys = xs for i < 2 do ys with [i] = 0\n  in (xs, ys)",
            "def f (xs: *[]i32) =\n  let get i = xs[i]\n  let xs[0] = 1\n  in get 0",
            "def f (xs: *[][]i32) = xs with [0] = xs[1]",
            "def f (xs: []i32) : *[]i32 = xs",
            "def f (xs: *[]i32) : (*[]i32, []i32) = (xs, xs)",
            "def table = [1, 2i32]\ndef f () = table\ndef g = table with [0] = 1",
            "def f (xs: *[]i32) = loop (a, b) = (xs, copy xs) for _ < 2 do let a[0] = 1 in (a, a)",
            "def f (xs: *[]i32) = loop (ys: []i32) = xs for i < 2 do ys with [i] = 0",
            "def f (xs: []i32) = loop (ys: *[]i32) = xs for i < 2 do ys with [i] = 0",
            "def f n = loop (xs: *[]i64, ys: *[]i64) = (iota n, iota n) for _ < 2 do (xs, xs)",
            "def f (xs: *[]i32) = let write = scatter xs in write [0] [1]",
            "def clear (xs: *[]i32) = xs with [0] = 0\ndef f xss = map clear xss",
            "def f (ps: *[](i32, i32)) =\n  let (xs, ys) = unzip (copy ps)\n  in (xs with [0] = 1, ys)",
            "module m : {val f [n] : [n]i32 -> *[n]i32} = {def f xs = reverse xs}",
        ],
    );
}

#[test]
fn what_the_language_forbids_of_modules_loops_and_recursion_is_refused() {
    let programs = [
        "module m : {val f [n] : [n]i32 -> [n]i32} = {def f (xs: *[]i32) = xs with [0] = 1}",
        "module m : {val f [n] : *[n]i32 -> [n]i32} = {def f [n] (xs: [n]i32) = xs} def main (xs: []i32) = m.f xs",
        "module m : {val f [n] : [n]i32 -> [n]i32} = {def f [n] (xs: [n]i32) = copy xs} def main (xs: []i32) = m.f xs with [0] = 1",
        "module m : {val f [n] : [n]i32 -> *[n]i32} = {def f [n] (xs: [n]i32) : [n]i32 = copy xs}",
        "module m : {val x : *[2]i32} = {def x = [1,2]} def main = m.x with [0] = 1",
        "module p (M: {type t val f : *t -> t}) = {def g (x: M.t) = M.f x}",
        "module p (M: {type t val f : *t -> t}) = {def g (x: *M.t) = (M.f x, x)}",
        "def f (xs: *[]i32) = loop ys = copy xs for i < 2 do let ys[0] = 1 in xs",
        "def f (xs: *[]i32) = loop s = 0 for x in xs do let xs[0] = x in s + xs[1]",
        "def f (xs: *[]i32) = loop ys = xs for x in xs do ys with [0] = x",
        "def f (xs: *[]i32) = loop ys = xs for i < 2 do ys with [0] = xs[1]",
        "def f (xs: *[2]i32) (ys: [2]i32) = loop (xs, ys) for i < 2 do (ys, xs with [0] = 1)",
        "def f (xs: []i32) = let ys = loop ys = xs for i < 2 do copy ys in ys with [0] = 1",
        "def f (xs: *[]i32) = loop ys = xs while (let zs = xs with [0] = 1 in zs[0] > 0) do ys",
        "module m : {type~ t val x : () -> t} = {type~ t = []i32 def x () = [1]} def f = [m.x ()]",
        "module m : {type~ t val x : () -> t} = {type~ t = []i32 def x () = [1]} def f = map m.x [()]",
        "module m : {type^ t val x : t} = {type^ t = i32 -> i32 def x (y: i32) = y} def f c = if c then m.x else m.x",
        "module m : {type~ t} = {type^ t = i32 -> i32}",
        "module m : {type t val x : t} = {type t = i32 def x = 1} def f = m.x == m.x",
        "def f '~t (x: t) = [x]",
        "def f '~t (x: t) = replicate 2 x",
        "def f '^t (x: t) c = if c then x else x",
        "def f '^t (x: t) = loop x for i < 2 do x",
        "type~ t = []i32 type u = (t, i32)",
        "type t [n] = i32",
        "module type s = {type t val x : t} with t = i32 module m : s = {type t = f32 def x = 1f32}",
        "module type s = {type t 'a} with t = i32",
        "module type s = {type t} with u = i32",
        "module type s = {val sum : []i32 -> i32}",
        "def f (n: i64) (g: i64 -> i64) : i64 = if n <= 0 then g 0 else let h = f (n - 1) in h g",
        "def f (g: i64 -> i64) (n: i64) : i64 = if n <= 0 then g 0 else f (\\x -> g x) (n - 1)",
        "def f (g: i64 -> i64) (n: i64) : i64 = if n <= 0 then g 0 else let g = (+ 1) in f g (n - 1)",
        "def f 't (x: t) (n: i64) : i64 = if n <= 0 then 0 else f (x, x) (n - 1)",
        "def f (n: i32) = let g (m: i32) : i32 = if m == 0 then 0 else g (m - 1) in g n",
        "def x : i32 = x + 1",
        "def f ((a, b): (*[]i32, []i32)) = (a with [0] = 1, b) def g (a: *[]i32) (b: *[]i32) = (f (a, b), b)",
    ];
    for source in programs {
        let classes: Vec<Class> = compile(source)
            .diagnostics
            .iter()
            .filter(|each| each.is_error())
            .map(|each| each.class)
            .collect();
        assert!(
            !classes.is_empty()
                && !classes.contains(&Class::Syntax)
                && !classes.contains(&Class::Internal),
            "{source}"
        );
    }
}

#[test]
fn the_results_of_a_branch_are_apart_only_if_they_are_in_every_arm() {
    let is_accepted = |second: &str| {
        let branch = format!("if c then (xs, {second}) else (xs with [0] = 1, replicate 2 0)");
        compile(&format!(
            "def main c (xs: *[2]i32) (ys: *[2]i32) = let (a, b) = {branch} in (a with [1] = 2, b)"
        ))
        .program
        .is_some()
    };
    assert!(is_accepted("ys"));
    for shared in [
        "xs",
        "reverse xs",
        "if c then xs else ys",
        "loop zs = xs for _ < 2 do zs",
        "(\\() -> xs) ()",
    ] {
        assert!(!is_accepted(shared), "{shared}");
    }
}

#[test]
fn modules_and_entry_points() {
    rejects(
        "modules_and_entry_points",
        &[
            "module m : {val x : i32} = {def y = 1}",
            "module m : {val x : i32} = {def x = true}",
            "module m : {type t = i32} = {type t = bool}",
            "module m : {type t} = {type~ t = []i32}",
            "module m : {type t val x : t} = {type t = i32 def x = 1}\ndef f = m.x + 1",
            "module p (N: numeric) = {def x = 1}\ndef f = p.x",
            "module type s = {type t = i32} with t = bool",
            "module type s = {type t} with t = []bool",
            "module m : {type t '^a} = {type t 'a = [2]a}",
            "module m : {val f [n] : [n]i32 -> [n]i32} = {def f (xs: []i32) = tail xs}",
            "module p (M: {type t 'a}) : {type u [n]} = {type u [n] = M.t ([n]i32)}",
            "module m = {entry f = 1}",
            "def main x = x",
            "def main (f: i32 -> i32) = f 1",
            "entry main [n] (xs: [n + 1]i32) = n",
        ],
    );
}
