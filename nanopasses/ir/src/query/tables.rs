//! What the analyses know of a program, as tables for people. Names are spelled as in its listing.

use super::accumulators::Accumulators;
use super::aliases::Aliases;
use super::liveness::Liveness;
use super::scopes::Scopes;
use super::shapes::Shapes;
use crate::language::Language;
use crate::text::Spelling;
use crate::tree::Program;
use crate::types::{Atom, Name};
use std::fmt;

/// The rows of one relation, in the order of the text. The first column names the function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub analysis: &'static str,
    pub relation: &'static str,
    /// What a row means, in one sentence.
    pub about: &'static str,
    pub columns: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

pub fn tables<L: Language>(program: &Program<L>) -> Vec<Table> {
    let mut relations = [
        (
            "aliases",
            "may_refer",
            "name",
            "roots",
            "The name may refer to the memory that these allocated.",
        ),
        (
            "consumption",
            "kills",
            "statement",
            "roots",
            "The statement may consume this memory from outside it.",
        ),
        (
            "scope",
            "free",
            "statement",
            "names",
            "The statement's blocks and operands take these names from outside it.",
        ),
        (
            "shapes",
            "label",
            "size",
            "equals",
            "The two sizes are equal in every run.",
        ),
        (
            "accumulators",
            "stands_for",
            "accumulator",
            "root",
            "The accumulator updates the arrays that this one was opened on.",
        ),
        (
            "liveness",
            "lives_until",
            "statement",
            "names",
            "The statement's block uses these names for the last time in it.",
        ),
    ]
    .map(|(analysis, relation, subject, object, about)| Table {
        analysis,
        relation,
        about,
        columns: vec!["function", subject, object],
        rows: Vec::new(),
    });
    for function in &program.functions {
        let (names, body, mut spelling) = (
            &program.names,
            &function.body,
            Spelling::of(program, function),
        );
        let (aliases, scopes, shapes) = (
            Aliases::of(program, function),
            Scopes::of(names, body),
            Shapes::of(names, body),
        );
        let (liveness, accumulators) =
            (Liveness::with_scopes(&scopes, body), Accumulators::of(body));
        let mut row = |relation: &mut Table, subject: Name, objects: Vec<Atom>| {
            if !objects.is_empty() && objects != [subject.into()] {
                let objects: Vec<String> = objects
                    .into_iter()
                    .map(|object| spelling.atom(object))
                    .collect();
                relation.rows.push(vec![
                    function.name.to_string(),
                    spelling.atom(subject),
                    objects.join(", "),
                ]);
            }
        };
        let atoms = |names: &[Name]| names.iter().copied().map(Atom::from).collect();
        let [refers, consumes, takes, equals, stands, dies] = &mut relations;
        body.for_each_statement(&mut |statement| {
            let blocks = statement.expression.blocks();
            for &name in statement
                .names
                .iter()
                .chain(blocks.iter().flat_map(|block| &block.parameters))
            {
                row(refers, name, atoms(&aliases.roots(name)));
                row(equals, name, vec![shapes.representative(name.into())]);
                row(stands, name, atoms(accumulators.root_of(name).as_slice()));
            }
            row(
                consumes,
                statement.key(),
                atoms(&aliases.consumed_in(statement)),
            );
            row(
                takes,
                statement.key(),
                atoms(if blocks.is_empty() {
                    &[]
                } else {
                    scopes.free_in_statement(statement)
                }),
            );
            row(
                dies,
                statement.key(),
                atoms(liveness.last_used_in(statement)),
            );
        });
    }
    relations.into()
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let header: Vec<String> = self.columns.iter().map(ToString::to_string).collect();
        let lines = || std::iter::once(&header).chain(&self.rows);
        let widths: Vec<usize> = (0..header.len())
            .map(|column| {
                lines()
                    .map(|line| line[column].chars().count())
                    .max()
                    .unwrap_or(0)
            })
            .collect();
        lines().try_for_each(|line| {
            let cells: Vec<String> = line
                .iter()
                .zip(&widths)
                .map(|(cell, &width)| format!("{cell:width$}"))
                .collect();
            writeln!(f, "{}", cells.join("  ").trim_end())
        })
    }
}
