use arrc_ir::{query::*, *};

const PROGRAM: &str = "fn f(n: i64, *xs: [n][n]f32, ys: [n][n]f32, c: bool) -> (r: f32) {
  let a: i64 = add(n, 1)
  let b: i64 = add(1, n)
  let row: [n]f32 = xs[0, 0 :+ n]
  let either: [n][n]f32 = if c { yield xs } else { yield ys }
  let ok: token = check(c)
  let sum: f32 = map i < a {
    let wide: [b]f32 = blank
    let x: f32 = row[i] after ok
    yield x
  } reduce(0f32) add
  let last: [n][n]f32 = loop (zs: [n][n]f32 = xs) for j: i64 < n {
    let next: [n][n]f32 = zs[j, j] <- sum
    yield next
  }
  yield sum
}";

struct Fixture(Program<Core>);

impl Fixture {
    fn new() -> Self {
        Self(parse(PROGRAM).unwrap())
    }

    fn body(&self) -> &Block<Core> {
        &self.0.functions[0].body
    }

    fn name(&self, hint: &str) -> Name {
        (0..)
            .map(Name)
            .find(|&name| &**self.0.names.hint(name) == hint)
            .unwrap()
    }

    fn statement(&self, hint: &str) -> &Statement<Core> {
        self.body()
            .statements
            .iter()
            .find(|statement| statement.key() == self.name(hint))
            .unwrap()
    }

    fn show(&self, names: &[Name]) -> String {
        names
            .iter()
            .map(|&name| &**self.0.names.hint(name))
            .collect::<Vec<_>>()
            .join(" ")
    }
}

#[test]
fn free_variables_include_guards_and_sizes() {
    let f = Fixture::new();
    let scopes = Scopes::of(&f.0.names, f.body());
    assert_eq!(
        f.show(scopes.free_in_statement(f.statement("sum"))),
        "a b row ok"
    );
    assert_eq!(
        f.show(scopes.free_in_block(f.statement("sum"), 0)),
        "b row ok"
    );
    assert_eq!(scopes.free(), []);
}

#[test]
fn a_loop_that_updates_takes_over_its_memory() {
    let f = Fixture::new();
    let aliases = Aliases::of(&f.0, &f.0.functions[0]);
    assert_eq!(f.show(&aliases.roots(f.name("either"))), "xs ys");
    assert_eq!(f.show(&aliases.roots(f.name("last"))), "last");
    assert_eq!(f.show(&aliases.consumed_in(f.statement("last"))), "xs");
    assert!(aliases.is_ever_consumed(f.name("row")) && !aliases.is_ever_consumed(f.name("ys")));
}

#[test]
fn equal_arithmetic_gives_equal_sizes() {
    let f = Fixture::new();
    let shapes = Shapes::of(&f.0.names, f.body());
    assert!(shapes.same_size(f.name("a").into(), f.name("b").into()));
    assert!(!shapes.same_size(f.name("a").into(), f.name("n").into()));
}

#[test]
fn a_name_dies_in_the_last_statement_that_holds_a_use() {
    let f = Fixture::new();
    assert_eq!(
        f.show(Liveness::of(&f.0.names, f.body()).last_used_in(f.statement("sum"))),
        "a b row ok"
    );
}

#[test]
fn relations_print_as_tables() {
    let tables = tables(&Fixture::new().0);
    let consumption = tables
        .iter()
        .find(|relation| relation.analysis == "consumption")
        .unwrap();
    assert_eq!(
        consumption.to_string(),
        "function  statement  roots\nf         last       xs\nf         next       zs\n"
    );
}

#[test]
fn a_region_binds_its_parameters_and_statements_at_any_depth() {
    let f = Fixture::new();
    let scopes = Scopes::of(&f.0.names, f.body());
    let within = |hint| scopes.is_bound_within(f.statement("sum"), f.name(hint));
    assert_eq!(
        ["i", "wide", "sum", "row", "zs"].map(within),
        [true, true, false, false, false]
    );
    assert!(scopes.binds(f.name("next")) && scopes.binds(f.name("xs")) && !scopes.binds(7));
}

#[test]
fn names_need_the_statements_behind_them_unless_they_are_known() {
    let f = Fixture::new();
    let scopes = Scopes::of(&f.0.names, f.body());
    let needed = |known: &[Name]| {
        let statements = scopes.needed_statements(&f.body().statements, [f.name("last")], known);
        f.show(
            &statements
                .into_iter()
                .map(Statement::key)
                .collect::<Vec<_>>(),
        )
    };
    assert_eq!(needed(&[]), "a b row ok sum last");
    assert_eq!(needed(&[f.name("sum")]), "last");
}

#[test]
fn a_row_is_dense_but_not_whole_and_a_loop_keeps_its_layout() {
    let f = Fixture::new();
    let layouts = Layouts::of(&f.0.names, f.body(), &[f.name("ys")]);
    let layout = |hint| {
        (
            layouts.is_dense(f.name(hint)),
            layouts.is_whole(f.name(hint)),
        )
    };
    assert_eq!(
        ["row", "either", "last"].map(layout),
        [(true, false), (false, false), (true, true)]
    );
    let versions = Versions::of(&f.0.names, f.body(), [f.name("zs")]);
    assert_eq!(
        ["next", "last", "row"].map(|hint| versions.contains(f.name(hint))),
        [true, true, false]
    );
}

#[test]
fn a_read_varies_with_its_index() {
    let f = Fixture::new();
    let variance = Variance::of(&Scopes::of(&f.0.names, f.body()), f.body(), [f.name("i")]);
    assert_eq!(
        ["x", "wide", "sum"].map(|hint| variance.varies(f.name(hint))),
        [true, false, false]
    );
}
