use arrc_ir::*;

const EVERY_FORM: &str = include_str!("every_form.ir");

#[test]
fn every_form_verifies_and_prints_as_it_was_read() {
    let program = parse::<Differentiable>(EVERY_FORM).unwrap();
    verify(&program).unwrap();
    assert_eq!(program.to_string(), EVERY_FORM);
}

#[test]
fn launches_print_as_they_were_read() {
    let text = "fn f(n: i64) -> (r: [n][n]i64) {
  let t: [n][n]i64 = launch i < n, j < n {
    yield j
  } collect tiled threads(16, 16) registers(4, 2) staged(8)
  yield t
}
";
    assert_eq!(parse::<Tiled>(text).unwrap().to_string(), text);
    assert_eq!(
        parse::<Core>(text).unwrap_err().to_string(),
        "line 2: expected a form of the language `core`"
    );
}

#[test]
fn each_statement_line_has_its_origin() {
    let program = parse::<Differentiable>(EVERY_FORM).unwrap();
    let Listing { text, origins } = listing(&program);
    assert_eq!(text.lines().count(), origins.len());
    for ((line, origin), number) in text
        .lines()
        .zip(origins)
        .zip(1..)
        .filter(|((line, _), _)| line.contains("let "))
    {
        assert_eq!(
            program.origins.location(origin).unwrap().line,
            number,
            "{line}"
        );
    }
}

#[test]
fn no_prefix_of_a_program_panics() {
    let rejected = (0..EVERY_FORM.len())
        .filter(|&end| parse::<Differentiable>(&EVERY_FORM[..end]).is_err())
        .count();
    assert!(rejected > EVERY_FORM.len() - 10);
}
