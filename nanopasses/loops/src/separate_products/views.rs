//! Recognises a factor that only reads an array from outside its nest, and so needs no array of its own.

use arrc_ir::Operator::*;
use arrc_ir::query::Scopes;
use arrc_ir::*;

/// Where a factor reads in one dimension of the array, or in several that it takes as one flat one.
#[derive(Clone)]
struct Coordinate {
    index: Atom,
    offset: Atom,
    sizes: Vec<Atom>,
}

pub struct Read {
    array: Name,
    coordinates: Vec<Coordinate>,
    guards: Vec<Name>,
}

/// The values of a map's index that a matrix covers.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub start: Atom,
    pub count: Atom,
}

pub fn volume(builder: &mut Builder<Core>, sizes: &[Atom]) -> Atom {
    let product = |so_far, size| builder.binary(Multiply, so_far, size);
    sizes.iter().copied().reduce(product).unwrap_or(1.into())
}

impl Read {
    /// If the statements compute `value` by a read in which each of the `indices` has a dimension to itself.
    pub fn of(
        names: &Names,
        scopes: &Scopes,
        statements: &[&Statement<Core>],
        value: Name,
        indices: &[Name],
    ) -> Option<Self> {
        let (mut array, mut places, mut guards) = (value, Vec::new(), Vec::new());
        for statement in statements.iter().rev() {
            guards.extend(&statement.guards);
            match &statement.expression {
                Expression::Index {
                    array: source,
                    slice,
                } if statement.key() == array => {
                    let mut inner = std::mem::take(&mut places).into_iter();
                    let compose = |dimension: &Dimension| match *dimension {
                        Dimension::At(index) => Some(index),
                        Dimension::Range { start, step, .. } => inner
                            .next()
                            .filter(|_| (start, step) == (0.into(), 1.into())),
                    };
                    (array, places) = (*source, slice.iter().map(compose).collect::<Option<_>>()?);
                }
                Expression::Scalar(Add | Quotient | Remainder, _) => {}
                _ => return None,
            }
        }
        let operands = |value: Atom, wanted: Operator| {
            statements
                .iter()
                .find_map(|statement| match &statement.expression {
                    Expression::Scalar(operator, both)
                        if *operator == wanted && value == statement.key().into() =>
                    {
                        Some([both[0], both[1]])
                    }
                    _ => None,
                })
        };
        let mut coordinates: Vec<Coordinate> = Vec::new();
        for (place, &size) in places.into_iter().zip(names.shape(array)) {
            match (coordinates.last_mut(), operands(place, Remainder)) {
                (Some(outer), Some([flat, divisor]))
                    if divisor == size
                        && outer.offset == 0.into()
                        && operands(outer.index, Quotient) == Some([flat, size]) =>
                {
                    outer.index = flat;
                    outer.sizes.push(size);
                }
                _ => {
                    let [mut index, mut offset] = operands(place, Add).unwrap_or([place, 0.into()]);
                    if scopes.binds(offset) {
                        std::mem::swap(&mut index, &mut offset);
                    }
                    coordinates.push(Coordinate {
                        index,
                        offset,
                        sizes: vec![size],
                    });
                }
            }
        }
        let moving = || coordinates.iter().filter(|own| scopes.binds(own.index));
        let is_view = !scopes.binds(array)
            && !guards.iter().any(|guard| scopes.binds(*guard))
            && !coordinates.iter().any(|own| {
                scopes.binds(own.offset) || own.sizes.len() > 1 && !scopes.binds(own.index)
            })
            && moving().count() == indices.len()
            && indices
                .iter()
                .all(|index| moving().any(|own| own.index == (*index).into()));
        is_view.then_some(Self {
            array,
            coordinates,
            guards,
        })
    }

    /// Whether it is a matrix as it stands. Joining dimensions may take a copy.
    pub fn is_matrix(&self, scopes: &Scopes) -> bool {
        let moving = self
            .coordinates
            .iter()
            .filter(|own| scopes.binds(own.index));
        moving.map(|own| own.sizes.len()).sum::<usize>() == 2
    }

    /// The part of the array that these stretches of the indices read, with a dimension for each in their order.
    pub fn view(&self, builder: &mut Builder<Core>, stretches: &[(Name, Stretch)]) -> Name {
        let (mut cuts, mut shape, mut flat_cuts, mut kept) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for Coordinate {
            index,
            offset,
            sizes,
        } in &self.coordinates
        {
            let Some(&(own, Stretch { start, count })) =
                stretches.iter().find(|(own, _)| *index == (*own).into())
            else {
                cuts.push(Dimension::At(builder.binary(Add, *index, *offset)));
                continue;
            };
            let range = Dimension::Range {
                start: builder.binary(Add, start, *offset),
                count,
                step: 1.into(),
            };
            if sizes.len() == 1 {
                cuts.push(range);
                shape.push(count);
                flat_cuts.push(Dimension::all(count));
            } else {
                cuts.extend(sizes.iter().copied().map(Dimension::all));
                shape.push(volume(builder, sizes));
                flat_cuts.push(range);
            }
            kept.push(own);
        }
        let mut view = builder.guarded(&self.guards, |builder| builder.slice(self.array, cuts));
        if builder.names.ty(view).rank() > shape.len() {
            let flat = builder.reshape(view, &shape);
            view = builder.slice(flat, flat_cuts);
        }
        let position = |(index, _): &(Name, Stretch)| kept.iter().position(|own| own == index);
        builder.transpose(view, stretches.iter().filter_map(position).collect())
    }
}
