//! The lossless tree: every token of a text, with the space and the comments before it, grouped as the parser saw
//! them. It exists for any text, whatever its errors.
//!
//! A node's [`Shape`] says how its parts stand to each other. What it means is in the [syntax tree](crate::tree).

use crate::token::Token;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    File,
    /// The braces of a module or a module type, and what is between them.
    Block,
    /// Also a specification.
    Declaration,
    /// Those of a function, with its type parameters.
    Parameters,
    /// `#[unsafe]`
    Attribute,
    /// Any other pair of brackets, and what is between them.
    Brackets,
    /// `name = value`, or `name: type`.
    Item,
    /// Parts with no space between them: `m.x`, `xs[i]`, `-x`, `*[n]t`.
    Tight,
    /// Parts of equal rank: `a + b`, `a -> b`, `assert c x`.
    Aligned,
    /// A function, a constructor or a type, and its arguments.
    Application,
    Range,
    Sum,
    Lambda,
    /// A chain of bindings, `in`, and the body.
    Let,
    Binding,
    If,
    Match,
    Case,
    Loop,
    /// Any other sequence of words.
    Phrase,
    /// What the parser passed over after an error.
    Skipped,
}

/// A node, as the parser notes it once it has taken all of its tokens.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mark {
    pub shape: Shape,
    /// The byte at which its first token starts.
    pub start: u32,
    /// The position of the token after its last.
    pub end: usize,
}

/// One token if it has no shape, else a sequence of nodes.
#[derive(Debug)]
pub struct Node {
    pub shape: Option<Shape>,
    /// Positions among the tree's tokens. There is at least one.
    pub tokens: Range<usize>,
    pub children: Vec<Node>,
}

pub struct Tree<'t, 'a> {
    /// The last is empty, and holds what comes after all the others.
    pub tokens: &'t [Token<'a>],
    pub root: Node,
}

impl<'t, 'a> Tree<'t, 'a> {
    /// Each mark comes after those inside it.
    pub(crate) fn new(tokens: &'t [Token<'a>], marks: &[Mark]) -> Self {
        let leaf = |at| Node {
            shape: None,
            tokens: at..at + 1,
            children: vec![],
        };
        let (mut nodes, mut taken): (Vec<Node>, _) = (vec![], 0);
        for mark in marks {
            nodes.extend((taken..mark.end).map(leaf));
            taken = taken.max(mark.end);
            let children = nodes.split_off(
                nodes.partition_point(|node| tokens[node.tokens.start].span.start < mark.start),
            );
            if let Some(first) = children.first() {
                nodes.push(Node {
                    shape: Some(mark.shape),
                    tokens: first.tokens.start..taken,
                    children,
                });
            }
        }
        nodes.extend((taken..tokens.len()).map(leaf));
        Self {
            tokens,
            root: Node {
                shape: Some(Shape::File),
                tokens: 0..tokens.len(),
                children: nodes,
            },
        }
    }

    pub fn first_token(&self, node: &Node) -> &'t Token<'a> {
        &self.tokens[node.tokens.start]
    }

    /// The nodes that hold a token, outermost first.
    pub fn around(&self, token: usize) -> impl Iterator<Item = &Node> {
        let inside = std::iter::successors(Some(&self.root), move |node| {
            node.children.get(
                node.children
                    .partition_point(|child| child.tokens.end <= token),
            )
        });
        inside.filter(|node| node.shape.is_some())
    }

    fn write(&self, node: &Node, formatter: &mut Formatter) -> fmt::Result {
        match node.shape {
            None => write!(
                formatter,
                "{}{}",
                self.first_token(node).before,
                self.first_token(node).text
            ),
            Some(_) => node
                .children
                .iter()
                .try_for_each(|child| self.write(child, formatter)),
        }
    }
}

/// The text that was parsed.
impl Display for Tree<'_, '_> {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        self.write(&self.root, formatter)
    }
}
