use crate::check::*;
use arrc_ir::*;
use arrc_middle::*;

/// The gradient of the square of the last element, after steps that each set one element to the sum of a term of
/// it and those before it.
fn prefix_sums(term: &str) -> String {
    "fn f(n: i64, xs: [n]f64, steps: i64) -> (m: i64, r: [m]f64) {
  let value: f64, gradient: [n]f64 = vjp(xs) seeds(1.0f64) (start: [n]f64) {
    let own: [n]f64 = copy(start)
    let last: [n]f64 = loop (ys: [n]f64 = own) for i: i64 < steps {
      let at: i64 = modulo(i, n)
      let count: i64 = add(at, 1)
      let sum: f64 = map j < count { let y: f64 = ys[j] let z: f64 = TERM yield z } reduce(0.0f64) add
      let next: [n]f64 = ys[at] <- sum
      yield next
    }
    let end: i64 = subtract(n, 1)
    let result: f64 = last[end]
    let square: f64 = multiply(result, result)
    yield square
  }
  yield n, gradient
}"
    .replace("TERM", term)
}

fn expand(text: &str, tape_bytes: i64) -> Program<Differentiated> {
    let expanded = ExpandDerivatives {
        tape_bytes,
        checks_floats: false,
    }
    .run(program(text))
    .unwrap();
    verify(&expanded).unwrap();
    expanded
}

#[test]
fn a_gradient_does_not_depend_on_the_budget_of_its_tapes() {
    let text = prefix_sums("sin(y)");
    let programs = [1, 100, 1 << 20].map(|tape_bytes| expand(&text, tape_bytes));
    for steps in [0, 1, 5, 16, 37] {
        let gradients = programs
            .each_ref()
            .map(|program| run(program, &[vector(&[0.5, 0.25, 2.0]), size(steps)]).unwrap());
        assert!(
            gradients[0] == gradients[2] && gradients[1] == gradients[2],
            "{gradients:?}"
        );
    }
}

#[test]
fn irregular_reads_put_no_copies_on_the_tape() {
    let expanded = expand(&prefix_sums("multiply(y, y)"), 1 << 20);
    // After two steps the elements are a^2 and a^4 + b^2, and the result is the square of the second.
    assert_eq!(
        run(&expanded, &[vector(&[1.0, 2.0]), size(2)]),
        Some(vec![40.0, 40.0])
    );
    assert_eq!(count(&expanded, ": [rows][n]f64"), 0, "{expanded}");
}

#[test]
fn a_summed_nest_runs_once_for_its_value_and_its_gradient() {
    let text = "fn f(n: i64, xs: [n]f64) -> (v: f64, m: i64, r: [m]f64) {
      let value: f64, gradient: [n]f64 = vjp(xs) seeds(1.0f64) (ws: [n]f64) {
        let total: f64 = map i < n {
          let k: f64 = to_f64(i)
          let sum: f64 = map j < n { let w: f64 = ws[j] let p: f64 = multiply(w, k) yield p } reduce(0.0f64) add
          let term: f64 = exp(sum)
          yield term
        } reduce(0.0f64) add
        let half: f64 = multiply(total, 0.5f64)
        yield half
      }
      yield value, n, gradient
    }";
    let expanded = expand(text, 1 << 20);
    assert_eq!(
        run(&expanded, &[vector(&[1.0, -1.0])]),
        Some(vec![1.0, 0.5, 0.5])
    );
    assert_eq!(count(&expanded, "exp("), 1, "{expanded}");
}
