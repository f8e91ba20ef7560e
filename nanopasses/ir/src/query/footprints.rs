//! How indices move with the maps and loops around them.

use super::facts::{fact, variable};
use crate::language::Language;
use crate::names::Names;
use crate::tree::{Block, Expression, Statement};
use crate::types::{Atom, Name, Type};
use arrc_analyses::Region;
use arrc_analyses::footprints::{self, Facts, Size, Term};
use arrc_values::Operator;

/// What a step of a map's or a loop's index does to an `i64`. A branch has no index, so nothing moves with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Motion {
    /// Nothing, and its arithmetic could be done outside.
    Still,
    /// It grows by this much. The rest of its arithmetic could be done outside.
    By(Atom),
    /// It grows by one, modulo this.
    Around(Atom),
    Irregular,
}

pub struct Footprints(footprints::Footprints);

fn size(atom: Atom) -> Size {
    match atom {
        Atom::Name(name) => Size::Name(fact(name)),
        Atom::Constant(value) => Size::Constant(value.bits() as i64),
    }
}

fn atom(size: Size) -> Atom {
    match size {
        Size::Name(name) => variable(name).into(),
        Size::Constant(value) => value.into(),
    }
}

/// The operands of a statement that is arithmetic on sizes, each with how the result follows it.
fn terms<L: Language>(names: &Names, statement: &Statement<L>) -> Option<Vec<(Atom, Term)>> {
    let times = |factor: Atom| Term::Times(size(factor));
    let terms = match statement.expression {
        Expression::Atom(value) => vec![(value, times(1.into()))],
        Expression::Scalar(operator, ref operands) => match (operator, &operands[..]) {
            (Operator::Add, &[a, b]) if a == b => vec![(a, times(2.into()))],
            (_, &[a, b]) if a == b => vec![(a, Term::Other)],
            (Operator::Add, &[a, b]) => vec![(a, times(1.into())), (b, times(1.into()))],
            (Operator::Subtract, &[a, b]) => vec![(a, times(1.into())), (b, times((-1).into()))],
            (Operator::Negate, &[a]) => vec![(a, times((-1).into()))],
            (Operator::Multiply, &[a, b]) => vec![(a, times(b)), (b, times(a))],
            (Operator::Modulo, &[a, b]) => vec![(a, Term::Wrapped(size(b))), (b, Term::Other)],
            _ => operands
                .iter()
                .map(|&operand| (operand, Term::Other))
                .collect(),
        },
        _ => return None,
    };
    let is_size = |value: Atom| names.type_of(value) == Type::SIZE;
    (is_size(statement.key().into()) && terms.iter().all(|&(operand, _)| is_size(operand)))
        .then_some(terms)
}

fn extract<L: Language>(
    facts: &mut Facts,
    names: &Names,
    block: &Block<L>,
    region: Option<Region>,
) {
    let opaque = |facts: &mut Facts, binders: &[Name], region: Region| {
        facts.opaque.extend(
            binders
                .iter()
                .filter(|&&name| *names.ty(name) == Type::SIZE)
                .map(|&name| (fact(name), region)),
        );
    };
    for statement in &block.statements {
        if let Some(terms) = terms(names, statement) {
            let named = terms
                .into_iter()
                .filter_map(|(operand, term)| Some((fact(operand.name()?), term)));
            facts
                .term
                .extend(named.map(|(operand, term)| (fact(statement.key()), operand, term)));
            continue;
        }
        region
            .into_iter()
            .for_each(|region| opaque(facts, &statement.names, region));
        let own = Region(statement.key().0);
        for (position, inner) in statement.expression.blocks().into_iter().enumerate() {
            let counters = match &statement.expression {
                Expression::Map(_) if position == 0 => 1,
                Expression::Loop { form, .. } => form.counters(),
                _ => 0,
            };
            facts
                .parent
                .extend(region.filter(|_| position == 0).map(|region| (own, region)));
            facts.index.extend(
                inner.parameters[..counters]
                    .iter()
                    .map(|&index| (fact(index), own)),
            );
            opaque(facts, &inner.parameters[counters..], own);
            extract(facts, names, inner, Some(own));
        }
    }
}

impl Footprints {
    pub fn of<L: Language>(names: &Names, block: &Block<L>) -> Self {
        let mut facts = Facts::default();
        extract(&mut facts, names, block, None);
        Self(footprints::Footprints::of(facts))
    }

    /// How a value moves with the statement that has this [key](Statement::key), while inner indices stand still.
    pub fn motion(&self, value: Atom, key: Name) -> Motion {
        match value.name().map_or(footprints::Motion::Still, |name| {
            self.0.motion(fact(name), Region(key.0))
        }) {
            footprints::Motion::Still => Motion::Still,
            footprints::Motion::By(step) => Motion::By(atom(step)),
            footprints::Motion::Around(size) => Motion::Around(atom(size)),
            footprints::Motion::Irregular => Motion::Irregular,
        }
    }

    /// Whether a statement is of the kind that a regular value is computed by.
    pub fn is_arithmetic<L: Language>(names: &Names, statement: &Statement<L>) -> bool {
        terms(names, statement).is_some()
    }
}
