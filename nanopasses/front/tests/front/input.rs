//! Encodings, imports, long programs and the limits on nesting.

use crate::{Outcome, compile, compile_with};
use arrc_syntax::{Class, Loader, MAX_NESTING};
use std::collections::BTreeMap;

const LIBRARY: &str = "-- Größe, 大きさ\ndef double (x: i32) =\n  x * 2\n";
const MAIN: &str = "import \"my library\"\ndef main x =\n  double x -- done\n";

struct OneFile(Vec<u8>);

impl Loader for OneFile {
    fn load(&self, path: &str) -> Result<Vec<u8>, String> {
        assert_eq!(path, "my library.fut");
        Ok(self.0.clone())
    }
}

fn with_library(main: &str, library: impl Into<Vec<u8>>) -> Outcome {
    compile_with(main, &OneFile(library.into()), false)
}

#[test]
fn the_form_of_a_file_does_not_change_its_meaning() {
    let listing = |outcome: Outcome| outcome.program.unwrap().to_string();
    let clean = listing(with_library(MAIN, LIBRARY));
    let forms: [fn(&str) -> String; 5] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{text}"),
        |text| text.replace("  ", "\t"),
        |text| text.trim_end().into(),
    ];
    for form in forms {
        assert_eq!(listing(with_library(&form(MAIN), form(LIBRARY))), clean);
    }
    for unit in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = format!("\u{feff}{LIBRARY}")
            .encode_utf16()
            .flat_map(unit)
            .collect();
        assert_eq!(listing(with_library(MAIN, bytes)), clean);
    }
}

#[test]
fn other_encodings_are_refused_by_name() {
    assert!(
        with_library(MAIN, *b"-- Gr\xf6\xdfe")
            .rendered
            .contains("Latin-1")
    );
}

#[test]
fn faulty_imports_are_explained() {
    let files = [
        ("a.fut", "import \"lib/b\""),
        ("lib/b.fut", "import \"../a\"\nimport \"c.fut\""),
    ];
    let files: BTreeMap<String, String> =
        files.map(|(name, text)| (name.into(), text.into())).into();
    insta::assert_snapshot!(compile_with("import \"a\"", &files, false).rendered);
}

/// The command line gives the compiler a stack like this.
fn on_a_large_stack(test: fn()) {
    #[allow(clippy::disallowed_methods)]
    std::thread::Builder::new()
        .stack_size(1 << 30)
        .spawn(test)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn nesting_compiles_up_to_the_limit_and_is_refused_past_it() {
    on_a_large_stack(|| {
        let shapes: [fn(usize) -> String; 7] = [
            |n| format!("def main (x: i32) = {}x{}", "(".repeat(n), ")".repeat(n)),
            |n| format!("def main (x: i32) = x{}", " + x".repeat(n)),
            |n| format!("def main (x: i32) = {}x", "- ".repeat(n)),
            |n| {
                format!(
                    "def main (x: i32) = {}x",
                    "if x == 0 then 1 else ".repeat(n)
                )
            },
            |n| format!("def main {}x{} = x + 1", "(".repeat(n), ")".repeat(n)),
            |n| format!("type t = {}i32", "[1]".repeat(n)),
            |n| format!("{}{}", "module m = {".repeat(n), "}".repeat(n)),
        ];
        for shape in shapes {
            assert_eq!(compile(&shape(MAX_NESTING - 10)).rendered, "");
            let refused = compile(&shape(100 * MAX_NESTING));
            assert_eq!(refused.diagnostics[0].class, Class::Limit);
            assert!(refused.rendered.len() < 1000, "the excerpt is not clipped");
        }
    });
}

#[test]
fn long_programs_are_not_deep() {
    let elements: Vec<String> = (0..100_000).map(|element| element.to_string()).collect();
    let literal = compile(&format!(
        "def main (i: i64) : i16 = i16.i32 [{}][i]",
        elements.join(", ")
    ))
    .program
    .unwrap();
    assert!(literal.functions[0].body.size() < 10);

    let chain = "let xs[0] = xs[1] + x let x = x * xs[0]\n".repeat(2500);
    let chain = compile(&format!(
        "def main (xs: *[2]i32) (x: i32) = {chain} in (xs, x)"
    ))
    .program
    .unwrap();
    assert!(chain.functions[0].body.size() >= 5000);
}
