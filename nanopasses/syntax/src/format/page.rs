//! The text being written, and how the line breaks and comments before a token go onto it.

use crate::token::{Kind, Token};

pub struct Page {
    pub text: String,
    ending: &'static str,
    pub column: usize,
    /// The indentation of the current line.
    pub margin: usize,
}

/// Where what comes before a token goes, if it starts a line.
#[derive(Clone, Copy)]
pub struct Indentation {
    pub comments: usize,
    pub token: usize,
}

impl Page {
    pub fn new(ending: &'static str) -> Self {
        Self {
            text: String::new(),
            ending,
            column: 0,
            margin: 0,
        }
    }

    pub fn write(&mut self, text: &str) {
        self.text += text;
        self.column += text.chars().count();
    }

    fn new_line(&mut self, indentation: usize, after_blank: bool) {
        if !self.text.is_empty() {
            self.text += &self.ending.repeat(1 + usize::from(after_blank));
        }
        (self.column, self.margin) = (0, indentation);
        self.write(&" ".repeat(indentation));
    }

    /// Writes the comments before a token, and starts its line. Several blank lines become one.
    pub fn break_before(&mut self, token: &Token, indentation: Indentation) {
        let before = token.before.replace("\r\n", "\n");
        let mut after_blank = false;
        let lines: Vec<&str> = before.split(['\n', '\r']).collect();
        for (number, line) in lines.iter().enumerate() {
            match line.trim() {
                "" => after_blank |= number > 0 && number + 1 < lines.len(),
                // The author may have lined it up with its neighbours.
                comment if number == 0 && !self.text.is_empty() => {
                    self.write(
                        &" ".repeat(line.bytes().take_while(|byte| *byte == b' ').count().max(1)),
                    );
                    self.write(comment);
                }
                comment => {
                    self.new_line(indentation.comments, std::mem::take(&mut after_blank));
                    self.write(comment);
                }
            }
        }
        self.new_line(indentation.token, after_blank && token.kind != Kind::End);
    }
}
