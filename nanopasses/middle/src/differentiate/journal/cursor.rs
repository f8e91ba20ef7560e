//! A journal is an array of `f64` and one of `i64`, of one length. Each position holds one number, in either.

use super::super::context::{Builder, L};
use crate::arrays::Arrays;
use crate::inline::bind_results;
use arrc_ir::Operator::*;
use arrc_ir::*;

pub type Journal = [Name; 2];

/// The next position, and the journal unless the values are only counted or read.
#[derive(Clone)]
pub struct Cursor(pub Vec<Atom>);

pub fn journal_types(length: Atom) -> [Type; 2] {
    [ScalarType::F64, ScalarType::I64].map(|element| Type::array(element, [length]))
}

fn volume(builder: &mut Builder, shape: &[Atom]) -> Atom {
    (shape.iter()).fold(1.into(), |so_far, &size| {
        builder.binary(Multiply, so_far, size)
    })
}

impl Cursor {
    pub fn at(position: Atom) -> Self {
        Self(vec![position])
    }

    pub fn of_new_journal(builder: &mut Builder, length: Atom) -> Self {
        let arrays =
            journal_types(length).map(|ty| builder.bind("journal", ty, Expression::Blank).into());
        Self([&[0.into()], &arrays[..]].concat())
    }

    pub fn position(&self) -> Atom {
        self.0[0]
    }

    pub fn journal(&self) -> Option<Journal> {
        Some([self.0.get(1)?.name()?, self.0.get(2)?.name()?])
    }

    /// Moves past a value of this shape, and gives where it was and its number of elements.
    pub fn advance(&mut self, builder: &mut Builder, shape: &[Atom]) -> (Atom, Atom) {
        let (start, count) = (self.position(), volume(builder, shape));
        self.0[0] = builder.binary(Add, start, count);
        (start, count)
    }

    pub fn write(&mut self, builder: &mut Builder, value: Atom) {
        let shape = builder.names.type_of(value).shape().to_vec();
        let (start, count) = self.advance(builder, &shape);
        self.write_at(builder, start, count, value);
    }

    pub fn write_at(&mut self, builder: &mut Builder, start: Atom, count: Atom, value: Atom) {
        let (Some(journal), ty) = (self.journal(), builder.names.type_of(value)) else {
            return;
        };
        let side = usize::from(!ty.element().is_float());
        let widen = Convert(builder.names.ty(journal[side]).element());
        let (place, wide) = match value {
            Atom::Name(array) if ty.is_array() => {
                let flat = builder.reshape(array, &[count]);
                let wide = builder.nest(&[count], &mut |builder, at| {
                    let element = builder.at(flat, at);
                    builder.unary(widen, element)
                });
                (
                    Dimension::Range {
                        start,
                        count,
                        step: 1.into(),
                    },
                    wide,
                )
            }
            _ => (Dimension::At(start), builder.unary(widen, value)),
        };
        self.0[1 + side] = builder.update(journal[side], vec![place], wide).into();
    }

    pub fn read(&mut self, builder: &mut Builder, journal: Journal, ty: &Type) -> Atom {
        let (start, _) = self.advance(builder, ty.shape());
        builder.nest(ty.shape(), &mut |builder, indices| {
            let offset =
                indices
                    .iter()
                    .zip(ty.shape())
                    .fold(0.into(), |so_far: Atom, (&index, &size)| {
                        let row = builder.binary(Multiply, so_far, size);
                        builder.binary(Add, row, index)
                    });
            let position = builder.binary(Add, start, offset);
            let wide = builder.at(journal[usize::from(!ty.element().is_float())], &[position]);
            builder.unary(Convert(ty.element()), wide)
        })
    }
}

/// The blocks that a cursor can be handed through, once maps have become loops.
pub fn bodies(expression: &mut Expression<L>) -> Vec<&mut Block<L>> {
    match expression {
        Expression::If {
            then, otherwise, ..
        } => vec![then, otherwise],
        Expression::Loop { body, .. }
        | Expression::WithAccumulators { body, .. }
        | Expression::Map(Map { body, .. }) => vec![body],
        _ => Vec::new(),
    }
}

/// Turns into loops the maps that have a site in them, since those must take their positions in order.
pub fn order_sites(
    builder: &mut Builder,
    block: &mut Block<L>,
    is_site: &dyn Fn(&Statement<L>) -> bool,
) {
    let mut maps = Vec::new();
    block.for_each_statement(&mut |statement| {
        let has_one =
            statement.expression.as_map().is_some() && statement.any(&mut |inner| is_site(inner));
        maps.extend(has_one.then(|| statement.key()));
    });
    // Inner maps come first, since a map that becomes a loop renames what is in it.
    block.for_each_block_mut(&mut |block| {
        builder.enter();
        for statement in std::mem::take(&mut block.statements) {
            match statement
                .expression
                .as_map()
                .filter(|_| maps.contains(&statement.key()))
            {
                Some(map) => {
                    let results =
                        builder.guarded(&statement.guards, |builder| builder.map_as_loop(map));
                    builder.extend(bind_results(builder.names, &statement, &results));
                }
                None => builder.push(statement),
            }
        }
        block.statements = builder.leave(Vec::new(), Vec::new()).statements;
    });
}

/// Hands a cursor from each site to the next.
pub struct Threader<'a> {
    pub is_site: &'a dyn Fn(&Statement<L>) -> bool,
    /// Emits what a site becomes.
    pub emit: &'a mut dyn FnMut(&mut Builder, Statement<L>, &mut Cursor),
}

impl Threader<'_> {
    pub fn statement(
        &mut self,
        builder: &mut Builder,
        mut statement: Statement<L>,
        cursor: &mut Cursor,
    ) {
        if (self.is_site)(&statement) {
            return (self.emit)(builder, statement, cursor);
        }
        let carries = matches!(
            statement.expression,
            Expression::If { .. } | Expression::Loop { .. } | Expression::WithAccumulators { .. }
        );
        if !carries || !statement.any(&mut |inner| (self.is_site)(inner)) {
            return builder.push(statement);
        }
        let fresh = |builder: &mut Builder, cursor: &Cursor| -> Vec<Name> {
            (cursor.0.iter())
                .map(|&part| builder.names.fresh("cursor", builder.names.type_of(part)))
                .collect()
        };
        let mut entering = cursor.clone();
        if let Expression::Loop { initial, body, .. } = &mut statement.expression {
            let carried = fresh(builder, cursor);
            initial.extend(&cursor.0);
            body.parameters.extend(&carried);
            entering = Cursor(atoms(&carried));
        }
        for block in bodies(&mut statement.expression) {
            let mut own = entering.clone();
            builder.enter();
            for inner in std::mem::take(&mut block.statements) {
                self.statement(builder, inner, &mut own);
            }
            block.statements = builder.leave(Vec::new(), Vec::new()).statements;
            block.results.extend(own.0);
        }
        let after = fresh(builder, cursor);
        statement.names.extend(&after);
        *cursor = Cursor(atoms(&after));
        builder.push(statement);
    }
}

/// The value, with the adjoint of the source. With no source it has no derivative.
pub fn replayed(builder: &mut Builder, value: Atom, source: Option<Atom>) -> Expression<L> {
    let ty = builder.names.type_of(value);
    let [ignored, result, seed] = [(); 3].map(|()| builder.names.fresh("replayed", ty.clone()));
    let block = |parameters, results| Block {
        parameters,
        statements: Vec::new(),
        results,
    };
    Expression::CustomRule {
        gate: Present,
        kind: RuleKind::Replay,
        function: block(source.iter().map(|_| ignored).collect(), vec![value]),
        adjoint: block(
            vec![result, seed],
            source.iter().map(|_| seed.into()).collect(),
        ),
        arguments: source.into_iter().collect(),
    }
}
