//! Tokens to a syntax tree, by recursive descent.
//!
//! The parser never backtracks, so it takes linear time and an error is reported where it arises.
//! After an error it starts again at the next declaration that begins a line.

mod expression;
mod module;
mod pattern;
mod types;

use crate::diagnostic::{Class, Diagnostic};
use crate::lexer;
use crate::source::{FileId, MAX_SOURCE_BYTES, Span};
use crate::token::{Kind, Token};
use crate::tree::*;
use std::rc::Rc;

/// How deeply expressions, patterns, types and modules may nest. Each operator of a chain is a level.
pub const MAX_NESTING: usize = 2000;

const MAX_ERRORS: usize = 10;

type Parsed<T> = Result<T, Box<Diagnostic>>;

pub fn parse(file: FileId, text: &str) -> Result<File, Vec<Diagnostic>> {
    let mut parser = Parser::new(file, text).map_err(|error| vec![*error])?;
    let (mut declarations, mut errors) = (vec![], vec![]);
    while parser.peek().kind != Kind::End && errors.len() < MAX_ERRORS {
        let start = parser.position;
        match parser.declaration() {
            Ok(declaration) => declarations.push(declaration),
            Err(error) => {
                errors.push(*error);
                parser.position = parser.position.max(start + 1);
                parser.recover(text);
            }
        }
    }
    if errors.is_empty() { Ok(File { declarations, imports: parser.imports }) } else { Err(errors) }
}

/// Parses a file that holds one module type.
pub fn parse_module_type(file: FileId, text: &str) -> Result<Rc<ModuleType>, Vec<Diagnostic>> {
    Parser::new(file, text).and_then(|mut parser| parser.module_type()).map_err(|error| vec![*error])
}

struct Parser<'a> {
    /// Ends with `Kind::End`.
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    /// Directly inside an index, a colon makes a slice and not an ascription.
    in_index: bool,
    imports: Vec<(String, Span)>,
}

impl<'a> Parser<'a> {
    fn new(file: FileId, text: &'a str) -> Parsed<Self> {
        if text.len() > MAX_SOURCE_BYTES {
            let message = format!("a source file may hold at most {} MiB", MAX_SOURCE_BYTES >> 20);
            let error = Diagnostic::error(Class::Limit, Span { file, start: 0, end: 0 }, message);
            return Err(error.hint("pass large data to the program as an argument").into());
        }
        Ok(Self { tokens: lexer::tokens(file, text)?, position: 0, depth: 0, in_index: false, imports: vec![] })
    }

    fn recover(&mut self, text: &str) {
        (self.depth, self.in_index) = (0, false);
        let resumes = |token: &Token| {
            let starts_line = text[..token.span.start as usize].ends_with('\n');
            token.kind == Kind::End || starts_line && ["def", "entry", "module"].iter().any(|word| token.is(word))
        };
        while !resumes(self.peek()) {
            self.position += 1;
        }
    }

    fn ahead(&self, distance: usize) -> &Token<'a> {
        &self.tokens[(self.position + distance).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> &Token<'a> {
        self.ahead(0)
    }

    fn at(&self, text: &str) -> bool {
        self.peek().is(text)
    }

    fn at_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.at(text))
    }

    fn here(&self) -> Span {
        self.peek().span
    }

    /// From `start` to the last token taken.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.position.saturating_sub(1).min(self.tokens.len() - 1)].span)
    }

    /// Takes the next token as a name.
    fn take(&mut self) -> Identifier {
        let taken = Identifier { name: self.peek().text.into(), span: self.here() };
        self.position += 1;
        taken
    }

    fn accept(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    /// Parses an item if `text` comes next.
    fn after<T>(&mut self, text: &str, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.accept(text).then(|| item(self)).transpose()
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        let found = match &self.peek().kind {
            Kind::End => "the end of the file".into(),
            Kind::Text(_) => "a string".into(),
            _ => format!("`{}`", self.peek().text.chars().take(40).collect::<String>()),
        };
        Diagnostic::error(Class::Syntax, self.here(), format!("expected {what}, but found {found}")).into()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// Expects the word that continues or closes what began at `opening`.
    fn close(&mut self, text: &str, opening: Span) -> Parsed<()> {
        self.expect(text).map_err(|error| error.label(opening, format!("this needs its `{text}`")).into())
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_NESTING {
            return Ok(());
        }
        let message = format!("the program nests more than {MAX_NESTING} levels deep here");
        Err(Diagnostic::error(Class::Limit, self.here(), message).hint("name some of the parts with `let`").into())
    }

    /// Parses an item one level deeper, and gives back the levels that the item added.
    fn nested<T>(&mut self, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let depth = self.depth;
        self.deepen()?;
        let result = item(self);
        self.depth = depth;
        result
    }

    /// Items between brackets, separated by commas. The opening bracket comes next.
    fn list<T>(&mut self, closing: &str, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let opening = self.take().span;
        let in_index = std::mem::replace(&mut self.in_index, false);
        let mut items = vec![];
        while !self.at(closing) {
            items.push(item(self)?);
            if !self.accept(",") {
                break;
            }
        }
        self.in_index = in_index;
        self.close(closing, opening)?;
        Ok(items)
    }

    fn repeat<T>(&mut self, starts: fn(&Self) -> bool, item: fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![];
        while starts(self) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Parsed<Identifier> {
        if self.peek().kind == Kind::Name { Ok(self.take()) } else { Err(self.expected("a name")) }
    }

    /// How many tokens spell the operator that stands at this distance, if one that can be defined does.
    fn definable_operator(&self, distance: usize) -> Option<usize> {
        let token = |offset| self.ahead(distance + offset);
        let quoted = token(0).is("`") && token(1).kind == Kind::Name && token(2).is("`");
        if quoted { Some(3) } else { (token(0).kind == Kind::Symbol).then_some(1) }
    }

    fn at_operator_name(&self) -> bool {
        self.at("(") && self.definable_operator(1).is_some_and(|length| self.ahead(1 + length).is(")"))
    }

    /// A name, or an operator in parentheses.
    fn binder(&mut self) -> Parsed<Identifier> {
        if !self.at_operator_name() {
            return self.name();
        }
        self.position += 1;
        let operator = self.operator_name()?;
        self.position += 1;
        Ok(operator)
    }

    fn operator_name(&mut self) -> Parsed<Identifier> {
        if self.at("!") {
            return Err(Diagnostic::error(Class::Syntax, self.here(), "`!` cannot be defined as an operator").into());
        }
        let quoted = self.accept("`");
        let name = self.take();
        self.position += usize::from(quoted);
        Ok(name)
    }

    fn field(&mut self) -> Parsed<Identifier> {
        let token = self.peek();
        match token.kind {
            Kind::Name => Ok(self.take()),
            Kind::Position | Kind::Literal(_) if token.text.bytes().all(|byte| byte.is_ascii_digit()) => {
                Ok(self.take())
            }
            _ => Err(self.expected("a field's name")),
        }
    }

    fn path(&mut self) -> Parsed<Path> {
        let mut path = vec![self.name()?];
        while self.at(".") && self.ahead(1).kind == Kind::Name {
            self.position += 1;
            path.push(self.take());
        }
        Ok(path)
    }

    fn constructor(&mut self) -> Identifier {
        let Identifier { name, span } = self.take();
        Identifier { name: name[1..].into(), span }
    }

    /// `#[attribute]`
    fn attribute(&mut self) -> Parsed<Attribute> {
        let opening = self.take().span;
        let attribute = self.attribute_contents()?;
        self.close("]", opening)?;
        Ok(attribute)
    }

    fn attribute_contents(&mut self) -> Parsed<Attribute> {
        if !matches!(self.peek().kind, Kind::Name | Kind::Literal(_)) {
            return Err(self.expected("an attribute"));
        }
        let name = self.take().name;
        let listed = self.at("(");
        let arguments = if listed { self.nested(|parser| parser.list(")", Self::attribute_contents))? } else { vec![] };
        Ok(Attribute { name, arguments })
    }

    fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        self.repeat(|parser| parser.at("#["), Self::attribute)
    }
}

/// Names a tuple's parts by their positions.
fn positional<T>(items: Vec<T>, span: impl Fn(&T) -> Span) -> Vec<(Identifier, T)> {
    let field = |(index, item): (usize, T)| (Identifier { name: index.to_string().into(), span: span(&item) }, item);
    items.into_iter().enumerate().map(field).collect()
}
