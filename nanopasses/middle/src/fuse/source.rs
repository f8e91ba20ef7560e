//! Computes one element of an array from what the array is made of.

use crate::arrays::Arrays;
use arrc_ir::*;

/// Where the elements of an array come from.
pub(super) enum Source<L: Language> {
    /// A nest of maps, and the array's position among its results.
    Nest(Statement<L>, usize),
    /// The one result of a nest, in another shape, under these guards.
    Reshaped(Statement<L>, Vec<Name>),
    /// These arrays, one after the other, under these guards.
    Joined(Vec<Name>, Vec<Name>),
    /// A copy of an array, or one filled with a scalar, after these updates of single elements, under these guards.
    Updated(Atom, Vec<(Vec<Dimension>, Atom)>, Vec<Name>),
}

impl<L: Language> Source<L> {
    /// Computes an element of `array`.
    pub fn element(&self, builder: &mut Builder<L>, array: Name, indices: &[Atom]) -> Option<Atom> {
        let known = &mut Substitution::default();
        match self {
            Self::Nest(nest, position) => element(builder, nest, *position, indices, known),
            Self::Reshaped(nest, guards) => builder.guarded(guards, |builder| {
                let (from, to) = (
                    builder.names.shape(array).to_vec(),
                    builder.names.shape(nest.key()).to_vec(),
                );
                let mut flat =
                    indices
                        .iter()
                        .zip(from)
                        .fold(0.into(), |flat: Atom, (&index, size)| {
                            let rows = builder.binary(Operator::Multiply, flat, size);
                            builder.binary(Operator::Add, rows, index)
                        });
                let mut indices = Vec::new();
                for &size in to[1..].iter().rev() {
                    indices.insert(0, builder.binary(Operator::Remainder, flat, size));
                    flat = builder.binary(Operator::Quotient, flat, size);
                }
                indices.insert(0, flat);
                element(builder, nest, 0, &indices, known)
            }),
            Self::Joined(parts, guards) => {
                Some(builder.guarded(guards, |builder| joined(builder, parts, indices)))
            }
            Self::Updated(original, updates, guards) => Some(builder.guarded(guards, |builder| {
                let is_array = builder.names.type_of(*original).is_array();
                let mut element = builder.at(*original, if is_array { indices } else { &[] });
                for (slice, value) in updates {
                    let is_here = slice.iter().zip(indices).fold(
                        true.into(),
                        |all: Atom, (dimension, &index)| {
                            let (Dimension::At(at) | Dimension::Range { start: at, .. }) =
                                *dimension;
                            let is_same = builder.binary(Operator::Equal, at, index);
                            builder.binary(Operator::And, all, is_same)
                        },
                    );
                    element = builder.select(is_here, *value, element);
                }
                element
            })),
        }
    }
}

fn joined<L: Language>(builder: &mut Builder<L>, parts: &[Name], indices: &[Atom]) -> Atom {
    let (first, length) = (parts[0], builder.names.shape(parts[0])[0]);
    if parts.len() == 1 {
        return builder.index(first, indices).into();
    }
    let is_first = builder.binary(Operator::Less, indices[0], length);
    let later = |builder: &mut Builder<L>| {
        let within = builder.binary(Operator::Subtract, indices[0], length);
        vec![joined(
            builder,
            &parts[1..],
            &[&[within], &indices[1..]].concat(),
        )]
    };
    builder.branch(
        is_first,
        |builder| vec![builder.index(first, indices).into()],
        later,
    )[0]
    .into()
}

/// Computes the element at `indices` of the result at `position` of a nest.
fn element<L: Language>(
    builder: &mut Builder<L>,
    statement: &Statement<L>,
    position: usize,
    indices: &[Atom],
    known: &mut Substitution,
) -> Option<Atom> {
    let map = statement.expression.as_map()?;
    known.insert(map.index(), indices[0]);
    let guards: Vec<Name> = statement
        .guards
        .iter()
        .map(|&guard| known.name(guard))
        .collect();
    builder.guarded(&guards, |builder| {
        let (others, inner) = map
            .body
            .statements
            .split_at(map.body.statements.len() - usize::from(indices.len() > 1));
        for other in others {
            let copy = known.copy_statement(builder.names, other);
            builder.push(copy);
        }
        let result = map.body.results[position];
        let value = match inner.first() {
            Some(inner) => element(
                builder,
                inner,
                inner.names.iter().position(|&row| result == row.into())?,
                &indices[1..],
                known,
            )?,
            None => known.atom(result),
        };
        Some(
            builder
                .bind(
                    "element",
                    builder.names.type_of(value),
                    Expression::Atom(value),
                )
                .into(),
        )
    })
}
