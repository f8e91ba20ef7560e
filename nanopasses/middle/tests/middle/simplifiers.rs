use crate::check::*;
use arrc_middle::*;

#[test]
fn a_hoisted_check_does_not_fail_where_the_loop_never_runs() {
    let text = r#"fn f(n: i64, xs: [n]f64, k: i64) -> (r: f64) {
      let total: f64 = loop (s: f64 = 0.0f64) for i: i64 < k {
        let inside: bool = less(2, n)
        let ok: token = check(inside, "short")
        let x: f64 = xs[2] after ok
        let next: f64 = add(s, x)
        yield next
      }
      yield total
    }"#;
    let (short, long) = (vector(&[1.0]), vector(&[1.0, 2.0, 3.0]));
    let cases: [&[_]; 3] = [
        &[short.clone(), size(0)],
        &[short.clone(), size(1)],
        &[long, size(2)],
    ];
    let after = check(HoistInvariants::default(), text, &cases);
    assert_eq!(
        cases.map(|case| run(&after, case)),
        [Some(vec![0.0]), None, Some(vec![6.0])]
    );
    let body = &after.functions[0].body;
    assert_eq!(
        body.statements.last().unwrap().expression.blocks()[0]
            .statements
            .len(),
        1,
        "{after}"
    );
}

#[test]
fn a_copy_stays_if_its_source_is_read_after_the_update() {
    let text = |read: &str| {
        format!(
            "fn f(n: i64, *xs: [n]f64) -> (r: f64) {{
              let own: [n]f64 = map i < n {{ let x: f64 = xs[i] let y: f64 = negate(x) yield y }} collect
              let spare: [n]f64 = copy(own)
              let changed: [n]f64 = spare[0] <- 7.0f64
              let a: f64 = changed[0]
              let b: f64 = {read}[0]
              let sum: f64 = add(a, b)
              yield sum
            }}"
        )
    };
    let copies = |read| {
        count(
            &check(RemoveCopies::default(), &text(read), &[&[vector(&[1.0])]]),
            "copy(",
        )
    };
    assert_eq!(["own", "xs"].map(copies), [1, 0]);
}

#[test]
fn branches_on_one_condition_share_their_reads() {
    let text = "fn f(n: i64, xs: [n]f64) -> (r: f64) {
      let c: bool = less(0, n)
      let a: f64 = if c { let x: f64 = xs[0] yield x } else { yield 1.0f64 }
      let twice: f64 = add(a, a)
      let b: f64 = if c { let y: f64 = xs[0] let z: f64 = multiply(y, a) yield z } else { yield a }
      let sum: f64 = add(twice, b)
      yield sum
    }";
    let after = check(
        Simplify::default(),
        text,
        &[&[vector(&[])], &[vector(&[3.0])]],
    );
    assert_eq!(
        (count(&after, "if "), count(&after, "xs[0]")),
        (1, 1),
        "{after}"
    );
}

#[test]
fn a_loop_carries_the_offset_of_its_slice() {
    let text = "fn f(n: i64, xs: [n]f64, k: i64) -> (r: f64) {
      let m: i64, left: [m]f64 = loop (size: i64 = n, rest: [size]f64 = xs) for i: i64 < k {
        let fewer: i64 = subtract(size, 1)
        let tail: [fewer]f64 = rest[1 :+ fewer]
        yield fewer, tail
      }
      let first: f64 = left[0]
      yield first
    }";
    let xs = vector(&[1.0, 2.0, 3.0]);
    let after = check(
        CarryOffsets::default(),
        text,
        &[&[xs.clone(), size(0)], &[xs, size(2)]],
    );
    let carried = &after.functions[0].body.statements[0].names;
    assert!(
        carried.iter().all(|&name| after.names.ty(name).is_scalar()),
        "{after}"
    );
}

#[test]
fn a_scan_is_shortened_only_if_nothing_but_its_end_is_read() {
    let text = |back: i64| {
        format!(
            "fn f(n: i64, xs: [n]f64) -> (r: f64) {{
              let sums: [n]f64 = map i < n {{ let x: f64 = xs[i] yield x }} scan(0.0f64) add
              let at: i64 = add(n, {back})
              let total: f64 = sums[at]
              yield total
            }}"
        )
    };
    let scans = |back| {
        count(
            &check(
                ShortenScans::default(),
                &text(back),
                &[&[vector(&[1.0, 2.0, 4.0])]],
            ),
            "scan(",
        )
    };
    assert_eq!([-1, -2].map(scans), [0, 1]);
}

#[test]
fn a_chain_of_calls_is_copied_once() {
    let link = |k: usize| {
        let name = if k == 0 {
            "f".to_owned()
        } else {
            format!("g{k}")
        };
        format!(
            "fn {name}(x: f64) -> (r: f64) {{ let y: f64 = call g{}(x) let z: f64 = add(y, x) yield z }}\n",
            k + 1
        )
    };
    let text = (0..500).map(link).collect::<String>() + "fn g500(x: f64) -> (r: f64) { yield x }";
    let after = check(InlineFunctions::default(), &text, &[]);
    assert_eq!(
        run(&after, &[vector(&[1.0]).row(0).unwrap()]),
        Some(vec![501.0])
    );
    assert!(
        after.functions.len() == 1 && after.names.count() < 5000,
        "{} names",
        after.names.count()
    );
}
