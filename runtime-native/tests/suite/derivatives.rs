//! Properties of derivatives, on generated compositions of every construct; and `arrc gradcheck`.
//!
//! `ARRC_SEEDS=FROM..TO` runs other programs than the usual few, and `ARRC_SEEDS_ON_GPU=1` runs them there.

use arrc::values::{Array, ScalarType};
use arrc::{Backend, Options, Program, Source};
use std::process::Command;

/// The forms of a scalar, a vector `[n]` and a matrix `[k][n]`. `S`, `V` and `M` stand for variables in
/// scope, and `I` for an index below `n`. `{S a:V}` is a nested scalar, in which `a` is a vector too.
const FORMS: [(char, &[&str]); 3] = [
    (
        'S',
        &[
            "S * S + f64.sin S",
            "f64.tanh (S - S) / (2 + f64.cos S)",
            "f64.max S S + f64.atan2 S 3 + f64.hypot S 1",
            "(2 + f64.sin S) ** S + f64.erf S + f64.lgamma (3 + f64.cos S)",
            "V[I] * S",
            "M[I % k, I]",
            "(if S < 0.13 then V else M[0])[I] + (if S < 0.13 then (flatten M)[I + n] else S)",
            "f64.sum V / 3",
            "f64.product V",
            "f64.maximum V - f64.minimum V",
            "reduce (\\a b -> a + b + a * b) 0 V",
            "(reduce (\\(a, b) (c, d) -> (a * c, b * c + d)) (1, 0) (zip V V)).1",
            "f64.sum (flatten M)[1::2] / 3",
            "f64.sum (filter (> 0.11) V)",
            "f64.sum (flatmap' (\\(i, a) -> replicate (i % 3) (a * S)) (zip (iota n) V)).3 / 3",
            "if S < 0.13 then {S} else {S}",
            "loop a = S for i < n do f64.sin {S a:S i:I}",
            "(loop (a, c) = (S, 0i32) while c < 3 && a < 0.83 do (f64.sin {S a:S}, c + 1)).0",
            "f64.sum (loop a = [S] for i < 3 do a ++ [f64.sin (a[i] * S)]) / 3",
            "let (a, b) = if S < 0.13 then (V, V) else (V, V) in a[I] * b[I]",
            "jvp (\\a -> f64.sin {S a:S}) S S",
            "vjp (\\a -> f64.sin {S a:S}) S S",
        ],
    ),
    (
        'V',
        &[
            "map (\\a -> {S a:S}) V",
            "map2 (\\a b -> a * {S b:S}) V V",
            "tabulate n (\\i -> {S i:I})",
            "map f64.tanh V",
            "replicate n S",
            "reverse V",
            "rotate 2 V",
            "M[I % k]",
            "let a = V in (a[2:] ++ a[:2]) :> [n]f64",
            "copy V with [I] = S",
            "copy V with [0:n:2] = V[0:n:2]",
            "map f64.sin (scan (+) 0 V)",
            "scan (*) 1 V",
            "scan f64.max f64.lowest V",
            "map (.1) (scan (\\(a, b) (c, d) -> (a * c, b * c + d)) (1, 0) (zip V V))",
            "scatter (copy V) (map (\\i -> 2 * i - 3) (iota n)) V",
            "reduce_by_index (copy V) (+) 0 (map (\\i -> i % 3 - 1) (iota n)) V",
            "reduce_by_index (copy V) (*) 1 (map (\\i -> i % 3 - 1) (iota n)) V",
            "reduce_by_index (copy V) f64.min f64.highest (map (% 2) (iota n)) V",
            "hist (\\a b -> a + b + a * b) 0 n (map (% 2) (iota n)) V",
            "reduce (map2 (+)) (replicate n 0) M",
            "reduce (map2 (*)) (replicate n 1) M",
            "reduce (map2 f64.max) (replicate n f64.lowest) M",
            "map (\\a -> f64.sum (map2 (*) a V[:k])) (transpose M)",
            "if S < 0.13 then {V} else V",
            "loop a = V for _i < 2 do map f64.sin {V a:V}",
            "loop a = copy V for i < n do let b = a[(i + 1) % n] in a with [i] = f64.sin (b * {S i:I})",
            "loop a = copy V for i < n do if a[i] < 0.13 then a with [I] = a[i] * S else a",
            "loop a = copy V for i < n do a with [i] = f64.sin (f64.sum (map2 (*) a[:i] V[:i]) + a[i])",
            "let (a, b) = loop (a, b) = (copy V, copy V) for i < n do (b with [i] = a[I] * S, a) in map2 (*) a b",
            "vjp (\\a -> map f64.sin {V a:V}) V V",
        ],
    ),
    (
        'M',
        &[
            "map (\\a -> {V a:V}) M",
            "map2 (map2 (\\a b -> a * {S b:S})) M M",
            "map (\\a -> map (* a) V) V[:k]",
            "replicate k V",
            "M[::-1, ::-1] :> [k][n]f64",
            "copy M with [I % k] = V",
            "let b = M in map (\\a -> map (\\c -> f64.sum (map2 (*) a[:k] c)) (transpose b)) M",
            "let b = M in map (\\a -> let c = map (\\d -> f64.sin (f64.sum (map2 (*) a d))) b in map (\\d -> f64.sum (map2 (*) c d)) (transpose b)) M",
            "let a = M in tabulate k (\\i -> a[(i * 2) % k])",
            "scan (map2 (+)) (replicate n 0) M",
            "scan (map2 (*)) (replicate n 1) M",
            "scatter (copy M) (map (+ 1) (iota k)) M",
            "reduce_by_index (copy M) (map2 (+)) (replicate n 0) (map (% 2) (iota k)) M",
            "loop a = copy M for i < k do loop a for j < n do a with [i, j] = f64.sin (a[i, j] * a[(i + 1) % k, (j + 2) % n])",
            "loop a = copy M for i < k do a with [i] = map2 (\\b c -> f64.sin (b * c)) a[(i + 1) % k] V",
        ],
    ),
];

struct Generator {
    state: u64,
    scope: Vec<(String, char)>,
    made: usize,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    /// Recent variables are the likeliest, so that most of a program matters.
    fn variable(&mut self, kind: char) -> String {
        let all: Vec<String> = self
            .scope
            .iter()
            .rev()
            .filter(|each| each.1 == kind)
            .map(|each| each.0.clone())
            .collect();
        all[self.below(all.len()).min(self.below(all.len()))].clone()
    }

    fn expression(&mut self, kind: char, depth: usize) -> String {
        let forms = FORMS.iter().find(|each| each.0 == kind).unwrap().1;
        let form = forms[self.below(forms.len())];
        self.made += 1;
        let (suffix, mut text) = (self.made, String::new());
        let mut rest = form;
        while let Some(first) = rest.chars().next() {
            let word = rest
                .find(|c: char| !(c.is_alphanumeric() || c == '_'))
                .unwrap_or(rest.len());
            let length = if first == '{' {
                rest.find('}').unwrap() + 1
            } else {
                word.max(1)
            };
            let token;
            (token, rest) = rest.split_at(length);
            text += &match token {
                "S" | "V" | "M" | "I" => self.variable(first),
                "a" | "b" | "c" | "d" | "i" | "j" => format!("{token}{suffix}"),
                _ if first == '{' => {
                    let outer = self.scope.len();
                    self.scope
                        .extend(token[2..length - 1].split_whitespace().map(|binder| {
                            (
                                format!("{}{suffix}", &binder[..1]),
                                binder.as_bytes()[2].into(),
                            )
                        }));
                    let block = self.block(token.as_bytes()[1].into(), depth);
                    self.scope.truncate(outer);
                    block
                }
                _ => token.to_owned(),
            };
        }
        text
    }

    fn bindings(&mut self, count: usize, depth: usize) -> String {
        let binding = |_| {
            let (kind, ty) = [
                ('S', "f64"),
                ('V', "[n]f64"),
                ('V', "[n]f64"),
                ('M', "[k][n]f64"),
            ][self.below(4)];
            let value = self.expression(kind, depth);
            self.scope
                .push((format!("v{}_{}", self.made, self.scope.len()), kind));
            format!(
                "\n{:indent$}let {}: {ty} = ({value})",
                "",
                self.scope.last().unwrap().0,
                indent = 6 - 2 * depth
            )
        };
        (0..count).map(binding).collect()
    }

    fn block(&mut self, kind: char, depth: usize) -> String {
        match depth.checked_sub(1) {
            None => self.variable(kind),
            Some(depth) => format!(
                "({} in {})",
                self.bindings(1, depth),
                self.expression(kind, depth)
            ),
        }
    }
}

fn program(seed: u64) -> String {
    let scope = [
        ("s", 'S'),
        ("v", 'V'),
        ("m", 'M'),
        ("0", 'I'),
        ("(n - 2)", 'I'),
    ]
    .map(|(name, kind)| (name.to_owned(), kind))
    .to_vec();
    let mut generator = Generator {
        state: seed,
        scope,
        made: 0,
    };
    let bindings = generator.bindings(4, 1 + usize::from(seed.is_multiple_of(4)));
    let sizes = if seed.is_multiple_of(3) {
        "(3, 5)"
    } else {
        "opaque (3, 5)"
    };
    let total = |(name, kind): &(String, char)| match kind {
        'S' => format!("f64.sin {name}"),
        'V' => format!("weigh {name}"),
        _ => format!("weigh (map weigh {name})"),
    };
    let result = generator.scope[5..]
        .iter()
        .map(total)
        .collect::<Vec<_>>()
        .join(" + ");
    format!(
        "def weigh xs = f64.sum (map2 (\\i x -> f64.sin (f64.i64 i + x)) (indices xs) xs)
def g [k][n] (s: f64) (v: [n]f64) (m: [k][n]f64) : f64 ={bindings}
  in {result}
def f (x: [{INPUTS}]f64) =
  let (k, n) = {sizes}
  in g x[0] (x[1:6] :> [n]f64) (unflatten (x[6:] :> [k * n]f64))
def gradient x = vjp f x 1
entry value x = f x
entry reverse_mode x = gradient x
entry forward_mode x v = jvp f x v
entry forward_over_reverse x v = jvp gradient x v
entry reverse_over_reverse x v = vjp gradient x v
entry reverse_over_forward x v = vjp (\\x -> jvp f x v) x 1
"
    )
}

const INPUTS: usize = 21;

fn floats(array: &Array) -> Vec<f64> {
    array
        .scalars()
        .filter_map(|element| element.float())
        .collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn check(seed: u64, backend: &Backend) -> Result<(), String> {
    let source = Source::from_text("generated.fut", program(seed));
    let mut options = Options::default();
    options.strict = true;
    let mut compiled =
        Program::compile(&source, backend, &options).map_err(|error| error.to_string())?;
    (options.unoptimised, options.entry) = (true, Some("value".to_owned()));
    let mut plain = Program::compile(&source, &Backend::Interpreter, &options)
        .map_err(|error| error.to_string())?;
    let call = |program: &mut Program, entry: &str, arguments: &[&Vec<f64>]| {
        let arguments = arguments
            .iter()
            .map(|values| Array::from_fn(ScalarType::F64, vec![INPUTS], |at| values[at].to_bits()))
            .collect();
        program
            .run(entry, arguments)
            .map(|results| floats(&results[0]))
            .map_err(|error| format!("{entry}: {error}"))
    };
    let [x, u, v] = [0, 1, 2].map(|part| {
        floats(&Array::random(
            ScalarType::F64,
            vec![INPUTS],
            3 * seed + part,
        ))
        .iter()
        .map(|each| 1.6 * each - 0.8)
        .collect::<Vec<_>>()
    });
    let close = |law: &str, a: f64, b: f64, tolerance: f64| {
        if (a - b).abs() <= tolerance * (1.0 + a.abs()) {
            Ok(())
        } else {
            Err(format!("{law}: {a} is not {b}"))
        }
    };
    const STEP: f64 = 1e-7;
    let [above, below] = [STEP, -STEP].map(|step| {
        x.iter()
            .zip(&v)
            .map(|(x, v)| x + step * v)
            .collect::<Vec<_>>()
    });

    close(
        "optimising keeps the value",
        call(&mut compiled, "value", &[&x])?[0],
        call(&mut plain, "value", &[&x])?[0],
        1e-9,
    )?;
    let difference = (call(&mut plain, "value", &[&above])?[0]
        - call(&mut plain, "value", &[&below])?[0])
        / (2.0 * STEP);
    let mut call = |entry, arguments: &[&Vec<f64>]| call(&mut compiled, entry, arguments);
    let forward = call("forward_mode", &[&x, &v])?[0];
    close("forward mode is the difference", forward, difference, 1e-4)?;
    close(
        "the modes agree",
        forward,
        dot(&call("reverse_mode", &[&x])?, &v),
        1e-8,
    )?;
    let curvature = dot(&call("forward_over_reverse", &[&x, &v])?, &u);
    let difference = (dot(&call("reverse_mode", &[&above])?, &u)
        - dot(&call("reverse_mode", &[&below])?, &u))
        / (2.0 * STEP);
    close(
        "the Hessian is the difference of gradients",
        curvature,
        difference,
        1e-4,
    )?;
    for entry in [
        "forward_over_reverse",
        "reverse_over_reverse",
        "reverse_over_forward",
    ] {
        close(
            &format!("the Hessian is symmetric by {entry}"),
            curvature,
            dot(&call(entry, &[&x, &u])?, &v),
            1e-7,
        )?;
    }
    Ok(())
}

#[test]
fn generated_programs_obey_the_laws_of_derivatives() {
    let range = std::env::var("ARRC_SEEDS").unwrap_or_else(|_| "0..12".to_owned());
    let (from, to) = range.split_once("..").unwrap();
    let backend = if std::env::var_os("ARRC_SEEDS_ON_GPU").is_some() {
        Backend::from(crate::DEVICE.clone())
    } else {
        Backend::Interpreter
    };
    let fails = |&seed: &u64| {
        let path = format!("{}/derivatives-{seed}.fut", env!("CARGO_TARGET_TMPDIR"));
        let Err(fault) = check(seed, &backend) else {
            return false;
        };
        std::fs::write(&path, program(seed)).unwrap();
        eprintln!("{path}: {fault}");
        true
    };
    assert_eq!(
        (from.parse().unwrap()..to.parse().unwrap())
            .filter(fails)
            .collect::<Vec<u64>>(),
        [0u64; 0]
    );
}

/// The exit status and standard error of `arrc gradcheck` on a program.
fn gradcheck(name: &str, program: &str, arguments: &[&str]) -> (i32, String) {
    let path = format!("{}/gradcheck-{name}.fut", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, program).unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_arrc"))
        .args(["gradcheck", &path])
        .args(arguments)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[test]
fn gradcheck_passes_single_precision_with_integers_and_unknown_sizes() {
    let program = "def main (n: i32) (xs: *[]f32) (h: f16) = (filter (> 1) (xs with [0] = xs[1] ** f32.i32 n * f32.f16 h), n)";
    assert_eq!(
        gradcheck("right", program, &["3", "[0.5, 1.5, 0.25]", "2"]),
        (0, String::new())
    );
}

#[test]
fn gradcheck_names_the_element_that_a_wrong_rule_gets_wrong() {
    let program =
        "def square = with_vjp (\\x -> x * x) (\\y adjoint -> if y > 20 then adjoint else 2 * f32.sqrt y * adjoint)
                   def main (scale: f32) (xss: [][]f32) = map (map (\\x -> scale * square x)) xss";
    let (status, message) = gradcheck("wrong", program, &["2", "[[1, 2, 3], [4, 5, 1]]"]);
    assert_eq!(status, 1);
    assert!(
        message.contains("most for argument 2 (`xss`) at index [1, 1]")
            && message.contains("with_vjp"),
        "{message}"
    );
}

#[test]
fn gradcheck_refuses_what_it_cannot_check() {
    assert_eq!(gradcheck("integers", "def main (x: i32) = x", &["1"]).0, 2);
    assert_eq!(
        gradcheck("bounds", "def main (xs: []f32) = xs[2]", &["[1]"]).0,
        3
    );
    assert_eq!(
        gradcheck("infinite", "def main (x: f32) = f32.sqrt x", &["0"]).0,
        1
    );
}
