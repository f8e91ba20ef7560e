//! Runs the verifier's analyses for whoever [watches](arrc_analyses::witness::watch), and spells their terms as the
//! program's listing does.

use super::{scope, types};
use crate::language::Language;
use crate::query::{Accumulators, Aliases, Liveness, Scopes, Shapes};
use crate::text::Spelling;
use crate::tree::{Function, Program};
use crate::types::{Atom, Name};
use arrc_analyses::Point;
use arrc_analyses::witness::{Meaning, Term, label};
use arrc_values::Location;
use rustc_hash::FxHashMap;

struct Legend<'a> {
    function: &'a str,
    spelling: Spelling<'a>,
    /// Where each name is bound.
    places: FxHashMap<Name, Location>,
}

impl Legend<'_> {
    /// `subject` gives the size that a term is, or the statement that a point or a region belongs to.
    fn label(&mut self, analyses: &[&str], subject: &dyn Fn(Term, u32) -> Option<Atom>) {
        label(self.function, analyses, &mut |term, number| {
            let atom = match term {
                Term::Name => Name(number).into(),
                _ => subject(term, number)?,
            };
            let place = atom.name().and_then(|name| self.places.get(&name));
            Some(Meaning {
                text: self.spelling.atom(atom),
                place: place.map(|at| {
                    (
                        at.file.to_string(),
                        [at.line, at.column, at.end_line, at.end_column],
                    )
                }),
            })
        });
    }
}

pub fn witness<L: Language>(program: &Program<L>) {
    for function in &program.functions {
        let mut places = FxHashMap::default();
        function.body.for_each_statement(&mut |statement| {
            let blocks = statement.expression.blocks();
            let bound = statement
                .names
                .iter()
                .chain(blocks.iter().flat_map(|block| &block.parameters));
            if let Some(place) = program.origins.location(statement.origin) {
                places.extend(bound.map(|name| (*name, place.clone())));
            }
        });
        let spelling = Spelling::of(program, function);
        analyse(
            program,
            function,
            &mut Legend {
                function: &function.name,
                spelling,
                places,
            },
        );
    }
}

/// As in the verifier, an analysis may assume what those before it have found to hold.
fn analyse<L: Language>(program: &Program<L>, function: &Function<L>, legend: &mut Legend) {
    let (names, body) = (&program.names, &function.body);
    let (bindings, owners) = scope::facts(names, function);
    let faults = bindings.check();
    legend.label(&["scope"], &|_, point| {
        owners[point as usize].map(Atom::from)
    });
    if !faults.is_empty() {
        return;
    }
    let scopes = Scopes::of(names, body);
    legend.label(&["scope"], &|_, region| {
        scopes.owner(region).map(Atom::from)
    });

    let faults = Accumulators::of(body).0.findings;
    legend.label(&["accumulators"], &|_, key| Some(Name(key).into()));
    let Some((demands, faults)) = faults
        .is_empty()
        .then(|| types::demands(program, function).ok())
        .flatten()
    else {
        return;
    };
    let shapes = Shapes::with_demands(names, body, &demands);
    legend.label(&["shapes"], &|term, number| match term {
        Term::Size => shapes.size(number),
        _ => faults[number as usize].statement.map(Atom::from),
    });

    let aliases = Aliases::of(program, function);
    aliases.violations();
    legend.label(&["aliases", "consumption"], &|term, number| {
        aliases
            .statement_at(Point(number))
            .filter(|_| term == Term::Point)
            .map(Atom::from)
    });
    let liveness = Liveness::with_scopes(&scopes, body);
    legend.label(&["liveness"], &|term, number| {
        liveness
            .statement_at(Point(number))
            .filter(|_| term == Term::Point)
            .map(Atom::from)
    });
}
