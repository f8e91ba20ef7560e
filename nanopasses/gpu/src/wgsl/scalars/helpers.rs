//! Finds helpers in the `.wgsl` files by name, with those that they use in turn.
//!
//! A helper is a function or structure that starts in the first column. In a generic one, `$` stands for
//! the type: `$_exp` is asked for as `f32_exp` or `f64_exp`. A helper written for one type comes first.

use super::library::Library;
use arrc_values::{Scalar, ScalarType};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

type Index = FxHashMap<&'static str, &'static str>;

static COMMON: LazyLock<Index> = LazyLock::new(|| {
    index(&[
        include_str!("pairs.wgsl"),
        include_str!("f16.wgsl"),
        include_str!("f32.wgsl"),
        include_str!("f64.wgsl"),
    ])
});
static NATIVE_F64: LazyLock<Index> = LazyLock::new(|| index(&[include_str!("f64_native.wgsl")]));
static SOFTWARE_F64: LazyLock<Index> =
    LazyLock::new(|| index(&[include_str!("f64_software.wgsl")]));
static INTEGERS: LazyLock<Index> = LazyLock::new(|| index(&[include_str!("integers.wgsl")]));
static FLOATS: LazyLock<Index> =
    LazyLock::new(|| index(&[include_str!("floats.wgsl"), include_str!("maths.wgsl")]));

/// By name and type.
static COEFFICIENTS: LazyLock<FxHashMap<(&str, &str), Vec<f64>>> = LazyLock::new(|| {
    let lines = include_str!("coefficients.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let mut words = lines.flat_map(str::split_whitespace).peekable();
    let mut table = FxHashMap::default();
    while let (Some(name), Some(ty)) = (words.next(), words.next()) {
        let numbers = std::iter::from_fn(|| {
            words
                .next_if(|word| word.parse::<f64>().is_ok())?
                .parse()
                .ok()
        });
        table.insert((name, ty), numbers.collect());
    }
    table
});

fn index(files: &[&'static str]) -> Index {
    let paragraphs = files.iter().flat_map(|file| file.split("\n\n"));
    let named = paragraphs.filter_map(|paragraph| {
        let start = paragraph
            .split_inclusive('\n')
            .take_while(|line| line.starts_with("//"))
            .map(str::len)
            .sum();
        let helper = &paragraph[start..];
        Some((helper.split([' ', '(']).nth(1)?, helper.trim_end()))
    });
    named.collect()
}

pub fn coefficients(name: &str, ty: ScalarType) -> Option<&'static [f64]> {
    let found = COEFFICIENTS
        .iter()
        .find(|((own, own_type), _)| *own == name && *own_type == ty.name());
    found.map(|(_, numbers)| numbers.as_slice())
}

impl Library {
    pub(super) fn call(&mut self, name: &str, arguments: &[&str]) -> String {
        self.include(name);
        format!("{name}({})", arguments.join(", "))
    }

    /// Does nothing if there is no such helper, as for WGSL's own names.
    fn include(&mut self, name: &str) {
        let Some((prefix, rest)) = name
            .split_once('_')
            .filter(|_| !self.used.contains_key(name))
        else {
            return;
        };
        let ty = ScalarType::from_name(prefix).unwrap_or(ScalarType::U32);
        let own = COMMON.get(name).or(if self.native_f64 {
            &NATIVE_F64
        } else {
            &SOFTWARE_F64
        }
        .get(name));
        let generic = || if ty.is_float() { &FLOATS } else { &INTEGERS }.get(&*format!("$_{rest}"));
        let text = match own.or_else(|| generic().filter(|_| prefix == ty.name())) {
            Some(helper) => helper
                .replace("$_", &format!("{ty}_"))
                .replace('$', self.type_name(ty)),
            None => match rest
                .strip_suffix("_series")
                .and_then(|name| coefficients(&name.to_uppercase(), ty))
            {
                Some(terms) => self.polynomial(name, ty, terms),
                None => return,
            },
        };
        self.used.insert(name.to_owned(), String::new());
        let pieces = text.split('`').enumerate();
        let text: String = pieces
            .map(|(at, piece)| {
                if at % 2 == 0 {
                    piece.to_owned()
                } else {
                    self.formula(ty, piece)
                }
            })
            .collect();
        text.split(|character: char| !(character.is_alphanumeric() || character == '_'))
            .for_each(|word| self.include(word));
        self.used.insert(name.to_owned(), text + "\n");
    }

    /// Drivers inline every call, so in software Horner's rule is a loop whose length they cannot see.
    fn polynomial(&mut self, name: &str, ty: ScalarType, terms: &[f64]) -> String {
        let body = if self.is_pair(ty) {
            let literals: Vec<String> = terms
                .iter()
                .map(|&term| self.literal(Scalar::from_f64(ty, term)))
                .collect();
            format!(
                "  var terms = array({});\n  var sum = terms[0];\n  \
                 for (var i = 1u + parameters.zero; i < {}u; i++) {{ let term = terms[i]; sum = `sum * x + term`; }}\n",
                literals.join(", "),
                terms.len()
            )
        } else {
            let steps: String = terms
                .iter()
                .skip(1)
                .map(|term| format!("  sum = `sum * x + {term:?}`;\n"))
                .collect();
            format!(
                "  var sum = `{:?}`;\n{steps}",
                terms.first().unwrap_or(&0.0)
            )
        };
        format!(
            "fn {name}(x: {0}) -> {0} {{\n{body}  return sum;\n}}",
            self.type_name(ty)
        )
    }
}
