//! No pass makes a program that grows faster than its text. `cargo xtask bench growth` has the times.

use arrc_pipeline::{Compiler, Observer, Options, Route, Source, Stage, Step};
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// The words in the longest listing after any pass.
#[derive(Default)]
struct Longest(usize);

impl Observer for Longest {
    fn after(&mut self, _: &Step, program: &dyn Stage) -> ControlFlow<()> {
        self.0 = self
            .0
            .max(program.listing().text.split_whitespace().count());
        ControlFlow::Continue(())
    }
}

/// The link takes `x` and gives the next one, and has its number for `$`.
fn assert_linear(parameters: &str, link: &str) {
    let [short, long] = [50, 200].map(|links| {
        let link = |number: usize| format!("let x = {}\n", link.replace('$', &number.to_string()));
        let chain: String = (1..=links).map(link).collect();
        let source = Source {
            name: "chain.fut".into(),
            text: format!("def main {parameters} = {chain} in x"),
        };
        let mut longest = Longest::default();
        let compilation = Compiler {
            options: &Options {
                strict: true,
                ..Options::default()
            },
            loader: &BTreeMap::new(),
            observer: &mut longest,
        }
        .compile(&source, Route::Device);
        assert_eq!(compilation.diagnostics.len(), 0);
        longest.0
    });
    assert!(long <= 5 * short, "{short} words, and then {long}");
}

#[test]
fn guards_do_not_pile_up() {
    assert_linear("(x: *[]f32)", "x with [$] = x[$ - 1] + 1");
    assert_linear("(x: i32)", "assert (x != $) (x + 1)");
}
