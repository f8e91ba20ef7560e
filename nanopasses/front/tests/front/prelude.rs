//! Compilations trust the prelude, so it is checked here.

use crate::{compile, compile_with};

#[test]
fn the_prelude_passes_every_check() {
    let outcome = compile_with("", &std::collections::BTreeMap::new(), true);
    assert_eq!(outcome.rendered, "");
    assert!(outcome.program.is_some());
}

/// The names of the values that a module type of `math.fut` lists.
fn values(module_type: &str) -> Vec<&'static str> {
    let text = include_str!("../../src/prelude/math.fut");
    let lines = text
        .lines()
        .skip_while(|line| *line != format!("module type {module_type} = {{"))
        .take_while(|line| *line != "}");
    let own = lines.flat_map(|line| match line.trim().split_once(' ') {
        Some(("include", other)) => values(other),
        Some(("val", rest)) => rest.split(' ').take(1).collect(),
        _ => vec![],
    });
    own.collect()
}

#[test]
fn every_numeric_function_lowers_at_every_type() {
    let mut source = String::new();
    for ty in arrc_values::ScalarType::ALL {
        let module_type = if ty.is_float() {
            "float"
        } else if ty.is_integer() {
            "integral"
        } else {
            "from_prim"
        };
        for (position, name) in values(module_type).into_iter().enumerate() {
            source += &format!("entry {ty}_{position} = ({ty}.{name})\n");
        }
    }
    let outcome = compile(&source);
    assert_eq!(outcome.rendered, "");
    assert!(outcome.program.unwrap().entries.len() > 600);
}
