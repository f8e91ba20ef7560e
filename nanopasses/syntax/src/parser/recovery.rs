//! Goes on after an error.

use super::*;

/// The errors after these are not reported.
const MAX_ERRORS: usize = 100;

/// No expression has these words in it.
const OPENINGS: [&str; 7] = ["def", "entry", "module", "type", "open", "import", "local"];

impl Parser<'_> {
    pub(super) fn complain(&mut self, error: Diagnostic) {
        self.faults += 1;
        if !std::mem::replace(&mut self.is_lost, true) && self.errors.len() < MAX_ERRORS {
            self.errors.push(error);
        }
    }

    /// What stands for an expression that is missing here.
    pub(super) fn missing_expression(&mut self) -> Expression {
        self.complain(*self.expected("an expression"));
        Expression {
            kind: ExpressionKind::Hole,
            span: self.gap(),
        }
    }

    /// The empty place after the last token taken.
    pub(super) fn gap(&self) -> Span {
        let last = self.tokens[self.position.saturating_sub(1).min(self.tokens.len() - 1)].span;
        Span {
            start: last.end,
            ..last
        }
    }

    /// The declarations up to the end of the file, or to where `ends` holds.
    pub(super) fn declarations(&mut self, ends: fn(&Self) -> bool) -> Vec<Declaration> {
        let (mut declarations, depth) = (vec![], self.depth);
        while self.peek().kind != Kind::End && !ends(self) {
            // An indented `type` or `module` may be the rest of a module type.
            let indentation = self.peek().indentation();
            self.is_lost &= !(self.at_any(&["def", "entry"]) && indentation.is_some()
                || self.at_any(&OPENINGS) && indentation == Some(0));
            let (first, faults, name) = (self.position, self.faults, self.declared_name());
            let start = self.here();
            match self.declaration() {
                Ok(declaration) => declarations.push(declaration),
                Err(error) => {
                    let is_hopeless = error.class == Class::Limit;
                    self.complain(*error);
                    (self.position, self.depth, self.in_index) =
                        (self.position.max(first + 1), depth, false);
                    if is_hopeless {
                        self.position = self.tokens.len() - 1;
                    }
                    let (attributes, span) = (vec![], self.since(start));
                    declarations.extend(name.map(|name| Declaration {
                        kind: DeclarationKind::Lost(name),
                        local: false,
                        attributes,
                        damaged: true,
                        span,
                    }));
                }
            }
            if self.faults > faults {
                self.skip_to_declaration(ends);
            }
        }
        declarations
    }

    /// The name that the next declaration seems to bind.
    fn declared_name(&self) -> Option<Identifier> {
        let name = (1..4)
            .take_while(|at| OPENINGS.iter().any(|word| self.ahead(at - 1).is(word)))
            .last()?;
        let Token {
            kind, text, span, ..
        } = self.ahead(name);
        (*kind == Kind::Name && !self.ahead(name - 1).is("open")).then(|| Identifier {
            name: (*text).into(),
            span: *span,
        })
    }

    /// A brace in the middle of a line is more likely to end a record than a module.
    fn skip_to_declaration(&mut self, ends: fn(&Self) -> bool) {
        let start = self.here();
        let ends = |parser: &Self| {
            ends(parser) && (parser.here() == start || parser.peek().indentation().is_some())
        };
        while self.peek().kind != Kind::End && !self.at_any(&OPENINGS) && !ends(self) {
            self.position += 1;
        }
        self.mark(Shape::Skipped, start);
    }
}
