//! A script's tokens.

use crate::Error;

/// What is still to be read. It is bytes, because a data file may have binary values between those in text.
#[derive(Clone, Copy)]
pub struct Text<'a>(pub &'a [u8]);

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_'".contains(&byte) || !byte.is_ascii()
}

impl Text<'_> {
    fn take_while(&mut self, mut test: impl FnMut(u8) -> bool) -> String {
        let length = self.0.iter().take_while(|byte| test(**byte)).count();
        let (taken, rest) = self.0.split_at(length);
        self.0 = rest;
        String::from_utf8_lossy(taken).into()
    }

    /// Skips spaces and comments, and gives the next byte.
    pub fn peek(&mut self) -> Option<u8> {
        self.0 = self.0.trim_ascii_start();
        while self.0.starts_with(b"--") {
            self.take_while(|byte| byte != b'\n');
            self.0 = self.0.trim_ascii_start();
        }
        self.0.first().copied()
    }

    pub fn is_at(&mut self, token: &str) -> bool {
        self.peek();
        let goes_on = |rest: &[u8]| {
            token.bytes().all(is_in_name) && rest.first().is_some_and(|next| is_in_name(*next))
        };
        self.0
            .strip_prefix(token.as_bytes())
            .is_some_and(|rest| !goes_on(rest))
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.is_at(token) && self.0.split_off(..token.len()).is_some()
    }

    pub fn expected(&self, what: &str) -> Error {
        let found = String::from_utf8_lossy(&self.0[..self.0.len().min(20)]);
        let found = found
            .lines()
            .next()
            .map_or("the end".into(), |text| format!("`{}`", text.trim()));
        Error::usage(format!("Expected {what}, but found {found}."))
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Error> {
        match self.eat(token) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{token}`"))),
        }
    }

    pub fn name(&mut self) -> Result<String, Error> {
        self.peek();
        let name = Some(self.take_while(is_in_name)).filter(|name| !name.is_empty());
        name.ok_or_else(|| self.expected("a name or a value"))
    }

    pub fn has_argument(&mut self) -> bool {
        self.peek().is_some_and(|next| !b",)]}".contains(&next))
            && !self.is_at("in")
            && !self.is_at("let")
    }

    /// A scalar, a string or an empty array, if one comes next.
    pub fn literal(&mut self) -> Result<Option<String>, Error> {
        let is_number = self
            .peek()
            .is_some_and(|first| first.is_ascii_digit() || first == b'-');
        let is_scalar = is_number
            || ["f16.", "f32.", "f64.", "true", "false"]
                .iter()
                .any(|start| self.is_at(start));
        if self.eat("\"") {
            let mut is_escaped = false;
            let text = self.take_while(|byte| {
                let was_escaped = is_escaped;
                is_escaped = !was_escaped && byte == b'\\';
                was_escaped || byte != b'"'
            });
            self.expect("\"").map(|()| Some(format!("\"{text}\"")))
        } else if self.eat("empty(") {
            let ty = self.take_while(|byte| byte != b')');
            self.expect(")").map(|()| Some(format!("empty({ty})")))
        } else {
            Ok(is_scalar
                .then(|| self.take_while(|byte| is_in_name(byte) || b".+-".contains(&byte))))
        }
    }
}
