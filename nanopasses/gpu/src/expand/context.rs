//! What the kernels of a function need to know of the code around them.

use crate::tuning::Tuning;
use arrc_ir::query::{Aliases, Buffers, Layouts, Point, Scopes};
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

pub struct Context<'a> {
    pub program: &'a Program<Tiled>,
    pub tuning: &'a Tuning,
    pub scopes: Scopes,
    pub aliases: Aliases,
    pub layouts: Layouts,
    pub buffers: Buffers,
    /// Each `i64` that is another plus a constant. A kernel adds for itself, and so knows the sum's range.
    pub offsets: FxHashMap<Name, (Name, Scalar)>,
    /// The arrays whose contents are unspecified.
    pub blanks: FxHashSet<Name>,
    /// For each accumulator's root, the statement that opens it and its target.
    pub targets: FxHashMap<Name, (&'a Statement<Tiled>, &'a Target<Tiled>)>,
}

/// Code that a kernel runs: its launch, or the operator of an accumulator that the host opened.
pub struct Part<'a> {
    /// What it takes from the host, sorted.
    pub free: &'a [Name],
    pub points: Option<Range<Point>>,
}

impl<'a> Context<'a> {
    pub fn new(
        program: &'a Program<Tiled>,
        function: &'a Function<Tiled>,
        is_called: bool,
        tuning: &'a Tuning,
    ) -> Self {
        let (names, aliases) = (&program.names, Aliases::of(program, function));
        // The outside passes dense arrays to an entry point, but another function may pass any view.
        let layouts = Layouts::of(
            names,
            &function.body,
            if is_called {
                &function.body.parameters
            } else {
                &[]
            },
        );
        let (scopes, buffers) = (
            Scopes::of(names, &function.body),
            Buffers::of(names, &function.body, &aliases),
        );
        let (offsets, blanks, targets) = Default::default();
        let mut context = Self {
            program,
            tuning,
            scopes,
            aliases,
            layouts,
            buffers,
            offsets,
            blanks,
            targets,
        };
        function
            .body
            .for_each_statement(&mut |statement| match &statement.expression {
                Expression::Scalar(Operator::Add, operands)
                    if *names.ty(statement.key()) == Type::SIZE =>
                {
                    if let [Atom::Name(base), Atom::Constant(offset)] = operands[..] {
                        context.offsets.insert(statement.key(), (base, offset));
                    }
                }
                Expression::Blank => drop(context.blanks.insert(statement.key())),
                Expression::WithAccumulators { targets, body } => {
                    let opened = body.parameters.iter().zip(targets);
                    context
                        .targets
                        .extend(opened.map(|(&root, target)| (root, (statement, target))));
                }
                _ => {}
            });
        context
    }

    pub fn launch(&self, statement: &Statement<Tiled>) -> Result<Part<'_>, PassError> {
        let points = self.aliases.span(statement.key());
        let points = points
            .ok_or_else(|| PassError::internal("the aliases analysis does not know a launch"))?;
        Ok(Part {
            free: self.scopes.free_in_statement(statement),
            points: Some(points),
        })
    }

    /// The arrays and the operator of a target of this statement.
    pub fn target(&self, opener: &Statement<Tiled>, target: &Target<Tiled>) -> Part<'_> {
        let statements = target
            .combine
            .as_ref()
            .map_or(&[][..], |monoid| &monoid.operator.statements);
        let [first, last] =
            [statements.first(), statements.last()].map(|end| self.aliases.span(end?.key()));
        let points = first.zip(last).map(|(first, last)| first.start..last.end);
        Part {
            free: self.scopes.free_in_statement(opener),
            points,
        }
    }
}
