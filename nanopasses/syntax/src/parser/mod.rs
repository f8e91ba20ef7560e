//! Tokens to a syntax tree, by recursive descent. On the way it marks out the nodes of the [lossless tree](Tree).
//!
//! The parser never backtracks, so it takes linear time and an error is reported where it arises. It goes on after
//! one: a missing expression becomes a hole, a missing `)` or `in` is taken as read, and after any other error it
//! skips to the next declaration. Only the first error of a declaration is reported, since the rest follow from it.

mod expression;
mod module;
mod pattern;
mod recovery;
mod types;

use crate::diagnostic::{Class, Diagnostic};
use crate::lexer;
use crate::lossless::{Mark, Shape, Tree};
use crate::source::{FileId, MAX_SOURCE_BYTES, Span};
use crate::token::{Kind, Token};
use crate::tree::*;
use std::sync::Arc;

/// How deeply expressions, patterns, types and modules may nest. Each operator of a chain is a level.
pub const MAX_NESTING: usize = 2000;

type Parsed<T> = Result<T, Box<Diagnostic>>;

/// All that the parser made of one text.
pub struct Parse<'a, T = File> {
    pub syntax: T,
    pub errors: Vec<Diagnostic>,
    tokens: Vec<Token<'a>>,
    marks: Vec<Mark>,
}

impl<'a, T> Parse<'a, T> {
    pub fn lossless(&self) -> Tree<'_, 'a> {
        Tree::new(&self.tokens, &self.marks)
    }
}

pub fn parse(file: FileId, text: &str) -> Parse<'_> {
    Parser::run(file, text, |parser| {
        let declarations = parser.declarations(|_| false);
        File {
            declarations,
            imports: std::mem::take(&mut parser.imports),
        }
    })
}

/// Parses a text that holds one module type.
pub fn parse_module_type(file: FileId, text: &str) -> Parse<'_, Option<Arc<ModuleType>>> {
    Parser::run(file, text, |parser| parser.whole(Parser::module_type))
}

/// Parses a text that holds one expression.
pub fn parse_expression(file: FileId, text: &str) -> Parse<'_, Option<Expression>> {
    Parser::run(file, text, |parser| parser.whole(Parser::expression))
}

#[derive(Default)]
struct Parser<'a> {
    /// Ends with `Kind::End`.
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    /// Directly inside an index, a colon makes a slice and not an ascription.
    in_index: bool,
    imports: Vec<(String, Span)>,
    marks: Vec<Mark>,
    errors: Vec<Diagnostic>,
    /// How many errors there have been, reported or not.
    faults: usize,
    /// There has been an error, and no sure start of a declaration since.
    is_lost: bool,
}

impl<'a> Parser<'a> {
    fn run<T>(file: FileId, text: &'a str, whole: impl FnOnce(&mut Self) -> T) -> Parse<'a, T> {
        let fits = text.len() <= MAX_SOURCE_BYTES;
        let mut parser = Self {
            tokens: lexer::tokens(file, if fits { text } else { "" }),
            ..Self::default()
        };
        if !fits {
            let message = format!(
                "a source file may hold at most {} MiB",
                MAX_SOURCE_BYTES >> 20
            );
            let error = Diagnostic::error(Class::Limit, parser.here(), message);
            parser.complain(error.hint("pass large data to the program as an argument"));
        }
        let syntax = whole(&mut parser);
        Parse {
            syntax,
            errors: parser.errors,
            tokens: parser.tokens,
            marks: parser.marks,
        }
    }

    /// An item that nothing may follow.
    fn whole<T>(&mut self, item: fn(&mut Self) -> Parsed<T>) -> Option<T> {
        let item = item(self).map_err(|error| self.complain(*error)).ok();
        if self.peek().kind != Kind::End {
            self.complain(*self.expected("nothing more"));
        }
        item
    }

    /// Makes a node of the tokens from `start` on, unless they are one token or one node already.
    fn mark(&mut self, shape: Shape, start: Span) {
        let mark = Mark {
            shape,
            start: start.start,
            end: self.position.min(self.tokens.len() - 1),
        };
        let is_several = mark.end > 1 && self.tokens[mark.end - 2].span.start >= mark.start;
        if is_several
            && self
                .marks
                .last()
                .is_none_or(|last| (last.start, last.end) != (mark.start, mark.end))
        {
            self.marks.push(mark);
        }
    }

    /// Parses an item, and makes a node of it.
    fn marked<T>(&mut self, shape: Shape, item: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let start = self.here();
        item(self).inspect(|_| self.mark(shape, start))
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
        let taken = Identifier {
            name: self.peek().text.into(),
            span: self.here(),
        };
        self.position += 1;
        taken
    }

    fn accept(&mut self, text: &str) -> bool {
        let found = self.at(text);
        self.position += usize::from(found);
        found
    }

    /// Parses an item if `text` comes next.
    fn after<T>(
        &mut self,
        text: &str,
        item: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        self.accept(text).then(|| item(self)).transpose()
    }

    fn expected(&self, what: &str) -> Box<Diagnostic> {
        let found = match &self.peek().kind {
            Kind::Invalid(fault) => {
                return Diagnostic::error(Class::Syntax, self.here(), fault).into();
            }
            Kind::End => "the end of the file".into(),
            Kind::Text(_) => "a string".into(),
            _ => format!(
                "`{}`",
                self.peek().text.chars().take(40).collect::<String>()
            ),
        };
        Diagnostic::error(
            Class::Syntax,
            self.here(),
            format!("expected {what}, but found {found}"),
        )
        .into()
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.accept(text) {
            Ok(())
        } else {
            Err(self.expected(&format!("`{text}`")))
        }
    }

    /// Expects the word that continues or closes what began at `opening`.
    fn close(&mut self, text: &str, opening: Span) {
        match self.expect(text) {
            Ok(()) => {}
            Err(error) if matches!(self.peek().kind, Kind::Invalid(_)) => self.complain(*error),
            Err(error) => self.complain(error.label(opening, format!("this needs its `{text}`"))),
        }
    }

    fn deepen(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_NESTING {
            return Ok(());
        }
        let message = format!("the program nests more than {MAX_NESTING} levels deep here");
        Err(Diagnostic::error(Class::Limit, self.here(), message)
            .hint("name some of the parts with `let`")
            .into())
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
    fn list<T>(
        &mut self,
        closing: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let opening = self.take().span;
        let in_index = std::mem::replace(&mut self.in_index, false);
        let mut items = vec![];
        while !self.at(closing) {
            items.push(self.marked(Shape::Item, &mut item)?);
            if !self.accept(",") {
                break;
            }
        }
        self.in_index = in_index;
        self.close(closing, opening);
        self.mark(Shape::Brackets, opening);
        Ok(items)
    }

    fn repeat<T>(
        &mut self,
        starts: fn(&Self) -> bool,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![];
        while starts(self) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn name(&mut self) -> Parsed<Identifier> {
        if self.peek().kind == Kind::Name {
            Ok(self.take())
        } else {
            Err(self.expected("a name"))
        }
    }

    /// How many tokens spell the operator that stands at this distance, if one that can be defined does.
    fn definable_operator(&self, distance: usize) -> Option<usize> {
        let token = |offset| self.ahead(distance + offset);
        let quoted = token(0).is("`") && token(1).kind == Kind::Name && token(2).is("`");
        if quoted {
            Some(3)
        } else {
            (token(0).kind == Kind::Symbol).then_some(1)
        }
    }

    fn at_operator_name(&self) -> bool {
        self.at("(")
            && self
                .definable_operator(1)
                .is_some_and(|length| self.ahead(1 + length).is(")"))
    }

    /// A name, or an operator in parentheses.
    fn binder(&mut self) -> Parsed<Identifier> {
        if !self.at_operator_name() {
            return self.name();
        }
        let opening = self.take().span;
        let operator = self.operator_name()?;
        self.position += 1;
        self.mark(Shape::Brackets, opening);
        Ok(operator)
    }

    fn operator_name(&mut self) -> Parsed<Identifier> {
        if self.at("!") {
            return Err(Diagnostic::error(
                Class::Syntax,
                self.here(),
                "`!` cannot be defined as an operator",
            )
            .into());
        }
        let (start, quoted) = (self.here(), self.accept("`"));
        let name = self.take();
        self.position += usize::from(quoted);
        self.mark(Shape::Tight, start);
        Ok(name)
    }

    fn field(&mut self) -> Parsed<Identifier> {
        let token = self.peek();
        match token.kind {
            Kind::Name => Ok(self.take()),
            Kind::Position | Kind::Literal(_)
                if token.text.bytes().all(|byte| byte.is_ascii_digit()) =>
            {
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
        self.mark(Shape::Tight, path[0].span);
        Ok(path)
    }

    fn constructor(&mut self) -> Identifier {
        let Identifier { name, span } = self.take();
        Identifier {
            name: name[1..].into(),
            span,
        }
    }

    /// `#[attribute]`
    fn attribute(&mut self) -> Parsed<Attribute> {
        let opening = self.take().span;
        let attribute = self.attribute_contents()?;
        self.close("]", opening);
        self.mark(Shape::Attribute, opening);
        Ok(attribute)
    }

    fn attribute_contents(&mut self) -> Parsed<Attribute> {
        if !matches!(self.peek().kind, Kind::Name | Kind::Literal(_)) {
            return Err(self.expected("an attribute"));
        }
        let Identifier { name, span } = self.take();
        let listed = self.at("(");
        let arguments = if listed {
            self.nested(|parser| parser.list(")", Self::attribute_contents))?
        } else {
            vec![]
        };
        self.mark(Shape::Tight, span);
        Ok(Attribute { name, arguments })
    }

    fn attributes(&mut self) -> Parsed<Vec<Attribute>> {
        self.repeat(|parser| parser.at("#["), Self::attribute)
    }
}

/// Names a tuple's parts by their positions.
fn positional<T>(items: Vec<T>, span: impl Fn(&T) -> Span) -> Vec<(Identifier, T)> {
    let field = |(index, item): (usize, T)| {
        (
            Identifier {
                name: index.to_string().into(),
                span: span(&item),
            },
            item,
        )
    };
    items.into_iter().enumerate().map(field).collect()
}
