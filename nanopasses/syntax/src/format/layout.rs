//! Which parts of a node start a line, and how far in.
//!
//! No line break is taken away. One is added only inside a node that has one already, so that the bindings of a `let`
//! or the cases of a `match` share one line or each have their own. Formatting twice therefore changes nothing.

use super::page::{Indentation, Page};
use super::spacing::is_spaced;
use crate::lossless::{Node, Shape, Tree};

const STEP: usize = 2;

pub fn lay_out(tree: &Tree, ending: &'static str) -> String {
    let counts = tree.tokens.iter().scan(0, |count, token| {
        *count += usize::from(token.indentation().is_some());
        Some(*count)
    });
    let mut writer = Writer {
        tree,
        page: Page::new(ending),
        breaks: counts.collect(),
        declaration: 0,
    };
    writer.page.break_before(
        &tree.tokens[0],
        Indentation {
            comments: 0,
            token: 0,
        },
    );
    writer.node(&tree.root, None);
    writer.page.text
}

struct Writer<'w, 't, 'a> {
    tree: &'w Tree<'t, 'a>,
    page: Page,
    /// How many tokens, up to and including each, start a line in the source.
    breaks: Vec<usize>,
    /// The column of the innermost declaration.
    declaration: usize,
}

/// Where a node stands on the page.
#[derive(Clone, Copy)]
struct Place {
    /// The column from which its parts are indented.
    anchor: usize,
    /// The column of its second part, if that is on its first line.
    second: Option<usize>,
    margin: usize,
}

impl Writer<'_, '_, '_> {
    fn is(&self, node: &Node, words: &[&str]) -> bool {
        node.shape.is_none()
            && words
                .iter()
                .any(|word| self.tree.first_token(node).is(word))
    }

    fn starts_line(&self, node: &Node) -> bool {
        self.tree.first_token(node).indentation().is_some()
    }

    fn has_several_lines(&self, node: &Node) -> bool {
        self.breaks[node.tokens.end - 1] > self.breaks[node.tokens.start]
    }

    /// Brackets whose contents begin on the line after the opening one.
    fn hangs(&self, node: &Node) -> bool {
        node.shape == Some(Shape::Brackets) && self.starts_line(&node.children[1])
    }

    /// `inherited` is an anchor further left, for a lambda that ends a call or an `if` that follows `else`.
    fn node(&mut self, node: &Node, inherited: Option<usize>) {
        let Some(shape) = node.shape else {
            return self.page.write(self.tree.first_token(node).text);
        };
        let (outer, margin) = (self.declaration, self.page.margin);
        let anchor = match shape {
            Shape::Block => self.declaration,
            _ if self.hangs(node) => inherited.unwrap_or(margin),
            _ => inherited.unwrap_or(self.page.column),
        };
        if shape == Shape::Declaration {
            self.declaration = anchor;
        }
        let mut place = Place {
            anchor,
            second: None,
            margin,
        };
        let has_leading_commas = node
            .children
            .iter()
            .any(|child| self.is(child, &[","]) && self.starts_line(child));
        for (at, child) in node.children.iter().enumerate() {
            let token = self.tree.first_token(child);
            let breaks = at > 0 && (self.starts_line(child) || self.must_break(node, shape, at));
            if breaks {
                let indentation = self.indentation(node, shape, at, place);
                let closes = matches!(shape, Shape::Block | Shape::Brackets)
                    && at + 1 == node.children.len();
                let comments = if closes {
                    place.second.unwrap_or(anchor + STEP)
                } else {
                    indentation
                };
                self.page.break_before(
                    token,
                    Indentation {
                        comments,
                        token: indentation,
                    },
                );
            } else if at > 0 {
                let previous = &self.tree.tokens[child.tokens.start - 1];
                if is_spaced(shape, previous, token) || at == 1 && has_leading_commas {
                    self.page.write(" ");
                }
                place.second = place.second.or((at == 1).then_some(self.page.column));
            }
            let inherits = !breaks && self.inherits(node, shape, at);
            self.node(
                child,
                if shape == Shape::Brackets {
                    inherited
                } else {
                    Some(anchor)
                }
                .filter(|_| inherits),
            );
        }
        self.declaration = outer;
    }

    fn inherits(&self, node: &Node, shape: Shape, at: usize) -> bool {
        let (child, is_last) = (&node.children[at], at + 1 == node.children.len());
        let is_lambda = |node: &Node| node.shape == Some(Shape::Lambda);
        match shape {
            Shape::If => is_last && child.shape == Some(Shape::If),
            Shape::Brackets => is_lambda(child),
            Shape::Application | Shape::Aligned if is_last => {
                let is_enclosed = child.shape == Some(Shape::Brackets)
                    && matches!(&child.children[..], [_, only, _] if is_lambda(only));
                is_lambda(child) || is_enclosed || self.hangs(child)
            }
            _ => false,
        }
    }

    fn must_break(&self, node: &Node, shape: Shape, at: usize) -> bool {
        let (previous, child) = (&node.children[at - 1], &node.children[at]);
        let is_tall_value = self.is(previous, &["="])
            && at + 1 == node.children.len()
            && self.has_several_lines(child);
        match (shape, child.shape) {
            (Shape::File, _) => true,
            _ if !self.has_several_lines(node) => false,
            (Shape::Block, _)
            | (Shape::Let, Some(Shape::Binding))
            | (Shape::Match, Some(Shape::Case)) => true,
            (Shape::Let, _) => self.is(child, &["in"]),
            (
                Shape::Declaration | Shape::Binding,
                Some(Shape::Let | Shape::Loop | Shape::Match),
            ) => is_tall_value,
            (Shape::Declaration, Some(Shape::If | Shape::Application | Shape::Aligned)) => {
                is_tall_value
            }
            _ => false,
        }
    }

    fn indentation(
        &self,
        node: &Node,
        shape: Shape,
        at: usize,
        Place {
            anchor,
            second,
            margin,
        }: Place,
    ) -> usize {
        let (previous, child, is_last) = (
            &node.children[at - 1],
            &node.children[at],
            at + 1 == node.children.len(),
        );
        let is_flush = match shape {
            Shape::File | Shape::Aligned | Shape::Parameters => true,
            Shape::Block => is_last,
            Shape::Brackets if is_last || self.is(child, &[","]) && second.is_some() => true,
            Shape::Brackets | Shape::Application => return second.unwrap_or(anchor + STEP),
            Shape::Sum if self.is(child, &["|"]) => return anchor.saturating_sub(STEP).max(margin),
            Shape::Sum => self.is(previous, &["|"]),
            Shape::Let => !is_last,
            Shape::Match => child.shape == Some(Shape::Case),
            Shape::If => self.is(child, &["then", "else"]),
            Shape::Loop => self.is(child, &["for", "while", "do"]),
            Shape::Declaration | Shape::Binding if child.shape == Some(Shape::Parameters) => {
                return anchor + 2 * STEP;
            }
            Shape::Declaration => {
                previous.shape == Some(Shape::Attribute)
                    || self.is(previous, &["local"])
                    || child.shape == Some(Shape::Block)
            }
            _ => false,
        };
        if is_flush { anchor } else { anchor + STEP }
    }
}
