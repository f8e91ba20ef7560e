//! What the analyses know of a program, as tables for people. Names are spelled as in its listing.

use super::{Aliases, Liveness, Scopes, Shapes, accumulators, variable};
use crate::text::Spelling;
use crate::*;
use std::fmt;

/// The rows of one relation, in the order of the text. The first column names the function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Relation {
    /// The analysis that derives it.
    pub analysis: &'static str,
    pub columns: [&'static str; 3],
    pub rows: Vec<[String; 3]>,
}

pub fn relations<L: Language>(program: &Program<L>) -> Vec<Relation> {
    let mut relations = [
        ("aliases", "name", "may refer to"),
        ("consumption", "statement", "consumes"),
        ("scope", "statement", "takes from outside"),
        ("shapes", "size", "equals"),
        ("accumulators", "accumulator", "stands for"),
        ("liveness", "statement", "is the last use of"),
    ]
    .map(|(analysis, subject, object)| Relation { analysis, columns: ["function", subject, object], rows: Vec::new() });
    for function in &program.functions {
        let (names, body, mut spelling) = (&program.names, &function.body, Spelling::of(program, function));
        let (aliases, scopes, shapes) = (Aliases::of(program, function), Scopes::of(names, body), Shapes::of(names, body));
        let (liveness, stands_for) = (Liveness::with_scopes(&scopes, body), accumulators::of(body).stands_for);
        let mut row = |relation: &mut Relation, subject: Name, objects: Vec<Atom>| {
            if !objects.is_empty() && objects != [subject.into()] {
                let objects: Vec<String> = objects.into_iter().map(|object| spelling.atom(object)).collect();
                relation.rows.push([function.name.to_string(), spelling.atom(subject), objects.join(", ")]);
            }
        };
        let atoms = |names: &[Name]| names.iter().copied().map(Atom::from).collect();
        let [refers, consumes, takes, equals, stands, dies] = &mut relations;
        body.for_each_statement(&mut |statement| {
            let blocks = statement.expression.blocks();
            for &name in statement.names.iter().chain(blocks.iter().flat_map(|block| &block.parameters)) {
                row(refers, name, atoms(aliases.roots(name)));
                row(equals, name, vec![shapes.representative(name.into())]);
                row(stands, name, stands_for.iter().filter(|pair| variable(pair.0) == name).map(|pair| variable(pair.1).into()).collect());
            }
            row(consumes, statement.key(), atoms(&aliases.consumed_in(statement)));
            row(takes, statement.key(), atoms(if blocks.is_empty() { &[] } else { scopes.free_in_statement(statement) }));
            row(dies, statement.key(), atoms(liveness.last_used_in(statement)));
        });
    }
    relations.into()
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let lines = || std::iter::once(self.columns).chain(self.rows.iter().map(|row| row.each_ref().map(String::as_str)));
        let [first, second] = [0, 1].map(|column| lines().map(|line| line[column].chars().count()).max().unwrap_or(0));
        lines().try_for_each(|[function, subject, objects]| writeln!(f, "{function:first$}  {subject:second$}  {objects}"))
    }
}
