//! Formulas: the arithmetic between backquotes in the `.wgsl` files.
//!
//! WGSL cannot overload an operator, and software floats need calls. So the maths library writes
//! `` `x * 0.5 < exp(y)` ``, and this expands it at the helper's type. A number is a float of that type, a
//! function is the operator or helper of that name, and a name in capitals is from `coefficients.txt`.
//!
//! Formulas are part of the compiler, so there is no error to report: WGSL rejects what a typo gives.

use super::helpers::coefficients;
use super::library::{Library, Operand};
use arrc_values::{Operator, Scalar, ScalarType};
use std::f64::consts;

/// From the loosest binding to the tightest.
const LEVELS: [&[&str]; 5] = [
    &["|"],
    &["&"],
    &["<=", ">=", "==", "!=", "<", ">"],
    &["+", "-"],
    &["*", "/"],
];

enum Term {
    Constant(Scalar),
    Text(String),
}

struct Parser<'a> {
    library: &'a mut Library,
    ty: ScalarType,
    rest: &'a str,
}

impl Library {
    pub(super) fn formula(&mut self, ty: ScalarType, formula: &str) -> String {
        let mut parser = Parser {
            library: self,
            ty,
            rest: formula,
        };
        let term = parser.binary(0);
        parser.text(term) + parser.rest
    }
}

impl Parser<'_> {
    fn eat(&mut self, symbol: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest
            .strip_prefix(symbol)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn text(&mut self, term: Term) -> String {
        match term {
            Term::Constant(value) => self.library.literal(value),
            Term::Text(text) => text,
        }
    }

    fn apply(&mut self, operator: Operator, ty: ScalarType, terms: &[Term]) -> Term {
        let operands = terms.iter().map(|term| match term {
            Term::Constant(value) => Operand::Constant(*value),
            Term::Text(text) => Operand::Name(text),
        });
        Term::Text(
            self.library
                .apply(operator, ty, &operands.collect::<Vec<_>>()),
        )
    }

    fn binary(&mut self, level: usize) -> Term {
        let Some(symbols) = LEVELS.get(level) else {
            return self.unary();
        };
        let mut left = self.binary(level + 1);
        while let Some(&symbol) = symbols.iter().find(|symbol| self.eat(symbol)) {
            let right = self.binary(level + 1);
            let (operator, ty) = match symbol {
                "|" => (Operator::Or, ScalarType::Bool),
                "&" => (Operator::And, ScalarType::Bool),
                "<" | ">" => (Operator::Less, self.ty),
                "<=" | ">=" => (Operator::LessEqual, self.ty),
                "==" => (Operator::Equal, self.ty),
                "!=" => (Operator::NotEqual, self.ty),
                "+" => (Operator::Add, self.ty),
                "-" => (Operator::Subtract, self.ty),
                "*" => (Operator::Multiply, self.ty),
                _ => (Operator::Divide, self.ty),
            };
            left = self.apply(
                operator,
                ty,
                &if symbol.starts_with('>') {
                    [right, left]
                } else {
                    [left, right]
                },
            );
        }
        left
    }

    fn unary(&mut self) -> Term {
        for (symbol, operator, ty) in [
            ("-", Operator::Negate, self.ty),
            ("!", Operator::Not, ScalarType::Bool),
        ] {
            if self.eat(symbol) {
                return match self.unary() {
                    Term::Constant(value) => Term::Constant(operator.apply(&[value])),
                    operand => self.apply(operator, ty, &[operand]),
                };
            }
        }
        if self.eat("(") {
            let inner = self.binary(0);
            self.eat(")");
            return inner;
        }
        let rest = self.rest;
        let is_number = rest.starts_with(|first: char| first.is_ascii_digit());
        let ends = |&(at, character): &(usize, char)| {
            !(character.is_alphanumeric()
                || "_.".contains(character)
                || is_number && rest[..at].ends_with('e'))
        };
        let (word, after) = rest.split_at(
            rest.char_indices()
                .find(ends)
                .map_or(rest.len(), |(at, _)| at),
        );
        self.rest = after;
        if self.eat("(") {
            return self.call(word);
        }
        let number = match word {
            "PI" => Some(consts::PI),
            "LN2" => Some(consts::LN_2),
            "LOG2_E" => Some(consts::LOG2_E),
            "LOG10_E" => Some(consts::LOG10_E),
            "INFINITY" => Some(f64::INFINITY),
            "NAN" => Some(f64::NAN),
            _ if is_number => word.parse().ok(),
            _ => coefficients(word, self.ty).and_then(|numbers| numbers.first().copied()),
        };
        number.map_or(Term::Text(word.to_owned()), |number| {
            Term::Constant(Scalar::from_f64(self.ty, number))
        })
    }

    fn call(&mut self, function: &str) -> Term {
        let mut arguments = vec![self.binary(0)];
        while self.eat(",") {
            arguments.push(self.binary(0));
        }
        self.eat(")");
        let name = match Operator::from_name(function) {
            // As in WGSL around it, the value for `false` comes first.
            Some(Operator::Select) => function.to_owned(),
            Some(operator) => return self.apply(operator, self.ty, &arguments),
            None if function.starts_with(char::is_uppercase) => {
                format!("{}_{}_series", self.ty, function.to_lowercase())
            }
            None => format!("{}_{function}", self.ty),
        };
        let arguments: Vec<String> = arguments
            .into_iter()
            .map(|argument| self.text(argument))
            .collect();
        Term::Text(format!("{name}({})", arguments.join(", ")))
    }
}
