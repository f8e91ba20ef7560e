use crate::check::*;
use arrc_middle::*;

#[test]
fn a_map_does_not_move_past_an_update_of_what_it_reads() {
    let text = |updated: &str| {
        format!(
            "fn f(n: i64, *xs: [n]f64) -> (r: f64) {{
              let other: [n]f64 = copy(xs)
              let ys: [n]f64 = map i < n {{ let x: f64 = xs[i] let y: f64 = exp(x) yield y }} collect
              let zs: [n]f64 = {updated}[0] <- 5.0f64
              let sum: f64 = map j < n {{
                let a: f64 = ys[j]
                let b: f64 = zs[j]
                let c: f64 = multiply(a, b)
                yield c
              }} reduce(0.0f64) add
              yield sum
            }}"
        )
    };
    let maps = |updated| {
        count(
            &check(
                FuseVertically::default(),
                &text(updated),
                &[&[vector(&[1.0, 2.0])]],
            ),
            "map ",
        )
    };
    assert_eq!(["xs", "other"].map(maps), [2, 1]);
}

#[test]
fn shifted_updates_become_a_gather() {
    let text = "fn f(n: i64, xs: [n]f64) -> (m: i64, r: [m]f64) {
      let zeros: [n]f64 = replicate(0.0f64)
      let sums: [n]f64 = with write(zeros) rank(1) combine(0.0f64) add as (acc: acc(acc, 1, [n]f64)) {
        let all: acc(acc, 1, [n]f64) = map i < n (lent: acc(acc, 1, [n]f64)) {
          let x: f64 = xs[i]
          let next: i64 = add(i, 1)
          let once: acc(acc, 1, [n]f64) = lent[next] += x
          let twice: acc(acc, 1, [n]f64) = once[i] += x
          let thrice: acc(acc, 1, [n]f64) = twice[next] += x
          yield thrice
        } lend(acc)
        yield all
      }
      yield n, sums
    }";
    let after = check(
        ReduceAccumulations {
            batch_bytes: 1 << 20,
        },
        text,
        &[&[vector(&[])], &[vector(&[1.0, 2.0, 4.0])]],
    );
    assert_eq!(count(&after, "+="), 0, "{after}");
}
