//! Malformed programs, each with the message that rejects it.

use arrc_ir::*;

/// The verdict on a function with these statements. `ACC` abbreviates the type of `acc`.
fn verdict(statements: &str) -> String {
    let text = format!(
        "fn take(k: i64, *a: [k]f32, b: [k]f32) -> (r: [k]f32) {{ yield a }}
         constant fn table() -> (r: [1]f32) {{ let t: [1]f32 = [1f32] yield t }}
         fn f(n: i64, m: i64, *xs: [n]f32, *grid: [n][m]f32, seen: [n]f32, c: bool) -> () {{ {statements} yield }}"
    );
    whole_verdict(&text.replace("ACC", "acc(acc, 2, [n][m]f32)"))
}

/// The verdict on a program, which must be the same in every language that has its forms.
fn whole_verdict(text: &str) -> String {
    fn judge<L: Language>(text: &str) -> Result<String, ParseError> {
        parse::<L>(text).map(|program| {
            verify(&program).map_or_else(|error| error.to_string(), |()| "valid".to_owned())
        })
    }
    let languages = [
        judge::<Differentiable>,
        judge::<Differentiated>,
        judge::<Core>,
        judge::<Kernels>,
        judge::<Tiled>,
    ];
    let outcomes = languages.map(|judge| judge(text));
    let mut verdicts: Vec<&String> = outcomes.iter().flatten().collect();
    verdicts.dedup();
    assert_eq!(verdicts.len(), 1, "{outcomes:?}");
    verdicts[0].clone()
}

macro_rules! verdicts {
    ($($name:ident: $statements:expr => $expected:literal,)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(verdict(&$statements), $expected);
        }
    )*};
}

fn accumulating(body: &str) -> String {
    format!(
        "let sums: [n][m]f32 = with write(grid) rank(2) combine(0f32) add as (acc: ACC) {{ {body} }}"
    )
}

verdicts! {
    a_postlude_names_a_variable_of_the_tiled_loop:
        "let out: [n]f32 = launch i < n {
           let first: f32 = map k < m { let row: [m]f32 = grid[i, 0 :+ m] let x: f32 = row[k] yield x } reduce(0f32) add
           let postlude: f32 = row[0]
           yield postlude
         } collect" => "in `f`, at `postlude`: `row` is not in scope",
    a_size_is_out_of_scope:
        "let ys: [k]f32 = blank let k: i64 = 1" => "in `f`, at `ys`: `k` is not in scope",
    a_size_varies_between_rows:
        "let ys: [n][i]f32 = map i < n { let row: [i]f32 = blank yield row } collect" => "in `f`, at `ys`: `i` is not in scope",
    a_name_is_bound_twice:
        "let k: i64 = 1 let k: i64 = 2" => "in `f`, at `k`: `k` is bound twice",
    a_write_has_the_wrong_rank:
        "let out: [n][m]f32 = launch i < n { let row: [m]f32 = blank yield i, 0, row } write(grid) rank(2)"
        => "in `f`, at `out`: the value of a write, `row`, has type [m]f32 where f32 is expected",
    a_write_has_the_wrong_size:
        "let out: [n][m]f32 = grid[0, 0 :+ m] <- seen"
        => "in `f`, at `out`: the value of a write, `seen`, has type [n]f32 where [m]f32 is expected",
    a_write_fits_through_equal_arithmetic:
        "let a: i64 = min(n, m) let b: i64 = min(m, n) let part: [a]f32 = blank let out: [n]f32 = xs[0 :+ b] <- part" => "valid",
    operands_differ_in_type:
        "let x: i64 = add(n, 1i32)" => "in `f`, at `x`: an operand, `1i32`, has type i32 where i64 is expected",
    a_guard_is_no_token:
        "let x: f32 = xs[0] after c" => "in `f`, at `x`: a guard, `c`, has type bool where token is expected",
    branches_differ_in_size:
        "let ys: [n]f32 = if c { yield seen } else { let zs: [m]f32 = blank yield zs }"
        => "in `f`, at `ys`: a branch's result, `zs`, has type [m]f32 where [n]f32 is expected",
    a_view_is_used_after_consumption:
        "let row: [m]f32 = grid[0, 0 :+ m] let next: [n][m]f32 = grid[0, 0] <- 1f32 let x: f32 = row[0]"
        => "in `f`, at `x`: `row` (a view of `grid`) is used after `grid` was consumed at `next`",
    one_arm_consumes_what_the_other_returns:
        "let ys: [n]f32 = if c { let a: [n]f32 = xs[0] <- 1f32 yield a } else { yield xs } let zs: [n]f32 = ys[0] <- 2f32" => "valid",
    an_arm_consumes_what_is_used_later:
        "let ys: [n]f32 = if c { let a: [n]f32 = xs[0] <- 1f32 yield a } else { yield seen } let x: f32 = xs[0]"
        => "in `f`, at `x`: `xs` is used after `xs` was consumed at `a`",
    an_observed_parameter_is_consumed:
        "let ys: [n]f32 = seen[0] <- 1f32" => "in `f`, at `ys`: `seen` is consumed, but may only be read",
    a_constant_is_consumed:
        "let t: [1]f32 = call table() let u: [1]f32 = t[0] <- 2f32" => "in `f`, at `u`: `t` is consumed, but may only be read",
    a_map_consumes_a_free_variable:
        "let ys: [n][n]f32 = map i < n { let a: [n]f32 = xs[i] <- 1f32 yield a } collect"
        => "in `f`, at `a`: `xs` is consumed by repeated code that does not own it",
    arguments_alias:
        "let ys: [n]f32 = call take(n, xs, xs)" => "in `f`, at `ys`: `xs` is used after `xs` was consumed at `ys`",
    a_loop_reads_the_array_that_it_consumes:
        "let ys: [n]f32 = loop (a: [n]f32 = xs) for i: i64 < n { let x: f32 = xs[0] let b: [n]f32 = a[i] <- x yield b }"
        => "in `f`, at `x`: `xs` is used after `xs` was consumed at `ys`",
    a_loop_swaps_two_buffers:
        "let ys: [n]f32 = copy(seen)
         let p: [n]f32, q: [n]f32 = loop (a: [n]f32 = xs, b: [n]f32 = ys) for i: i64 < n { let d: [n]f32 = b[i] <- 1f32 yield d, a }
         let r: [n]f32 = call take(n, p, q)" => "valid",
    a_loop_swaps_in_a_buffer_that_it_does_not_own:
        "let p: [n]f32, q: [n]f32 = loop (a: [n]f32 = seen, b: [n]f32 = xs) for i: i64 < n { let d: [n]f32 = b[i] <- 1f32 yield d, a }"
        => "in `f`, at `p`: `seen` is consumed, but may only be read",
    an_accumulator_takes_a_whole_row:
        accumulating("let row: [m]f32 = blank let next: ACC = acc[0, 0 :+ m] += row yield next") => "valid",
    an_accumulator_is_updated_at_the_wrong_rank:
        accumulating("let row: [m]f32 = blank let next: ACC = acc[0] += row yield next")
        => "in `f`, at `next`: the accumulator `acc` has rank 2, and is updated at rank 1",
    an_accumulator_is_used_after_consumption:
        accumulating("let first: ACC = acc[0, 0] += 1f32 let second: ACC = acc[0, 1] += 1f32 yield second")
        => "in `f`, at `second`: `acc` is used after `acc` was consumed at `first`",
    an_accumulator_is_read:
        accumulating("let x: f32 = acc[0, 0] yield acc") => "in `f`, at `x`: the accumulator `acc` is read",
    an_accumulator_escapes:
        accumulating("yield acc, acc") => "in `f`, at `sums`: the accumulator `acc` escapes",
    an_accumulator_is_exchanged:
        accumulating("yield seen") => "in `f`, at `sums`: `seen` is not the accumulator that was opened here",
}

/// One statement for each of the remaining typing rules.
const ILL_TYPED: [&str; 30] = [
    "let ok: token = check(c, \"\") let ys: [n]f32 = replicate(ok)",
    "let ys: [c]f32 = blank",
    "let x: f32 = grid[0]",
    "let x: f32 = xs[c]",
    "let ys: [n]f32 = xs[0 :+ n * 1i32]",
    "let x: f32 = if n { yield 0f32 } else { yield 1f32 }",
    "let x: f32 = loop (a: f32 = 0f32) while a { yield a }",
    "let x: f32 = loop (a: f32 = 0f32) for i: f32 < 1f32 { yield a }",
    "let x: f32 = loop (a: f32 = 0) for i: i64 < n { yield a }",
    "let x: f32 = loop (a: f32 = 0f32) for i: i64 < n { yield i }",
    "let ys: [n]f32 = call take(m, xs, seen)",
    "let x: i64 = add(n)",
    "let x: i64 = sqrt(n)",
    "let ok: token = check(n, \"\")",
    "let ys: [2]f32 = [1f32, 1]",
    "let ys: [3]f32 = constants(1f32, 2f32)",
    "let ys: [n]f32 = iota(0f32, 1f32)",
    "let ys: [n][m]f32 = concat(grid, xs)",
    "let ys: [n][n]f32 = transpose(grid, 0, 0)",
    "let ys: [n]f32 = coerce(grid)",
    "let ys: [n]f32 = xs[0] += 1f32",
    "let x: f32 = map i < n { yield i } reduce(0f32) add",
    "let x: f32 = map i < n { yield 1f32 } reduce(0f32) (a: f32, b: f32) { yield c }",
    "let ys: [n]f32 = map i < n { yield 1f32, 2f32 } collect",
    "let ys: [n]f32 = map i < n { yield c, 1f32 } write(xs) rank(1)",
    "let ys: [n]f32 = map i < n { yield i, i, 1f32 } write(xs) rank(2)",
    "let ys: [n]f32 = map i < n (a: [n]f32) { yield a } lend(xs)",
    "let ys: [n][m]f32 = launch i < n, j < m { yield 1f32 } reduce(0f32) add",
    "let y: f32, slope: f32 = vjp(1f32) seeds(1) (x: f32) { yield x }",
    "let y: f32 = custom(1f32) (x: f32) { yield x } adjoint (v: f32, seed: f32) { yield c }",
];

const ILL_FORMED_FUNCTIONS: [&str; 4] = [
    "fn f(n: i64, xs: [n]f32) -> (r: [n]f32) { yield xs }",
    "fn f(n: i64) -> (r: f32) { yield n }",
    "fn f(ok: token) -> () { yield }",
    "constant fn f(n: i64) -> (r: i64) { yield n }",
];

#[test]
fn every_other_rule_rejects() {
    let statements = ILL_TYPED.map(|text| (text, verdict(text)));
    let functions = ILL_FORMED_FUNCTIONS.map(|text| (text, whole_verdict(text)));
    let mut table = String::new();
    for (text, verdict) in statements.into_iter().chain(functions) {
        assert_ne!(verdict, "valid", "{text}");
        table += &format!("{text}\n  => {verdict}\n");
    }
    insta::assert_snapshot!(table);
}
