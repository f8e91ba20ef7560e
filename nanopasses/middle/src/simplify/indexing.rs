//! Rules for arrays: a read goes to where the element comes from, and views of views become one.
//!
//! ```text
//! let columns = transpose(b, 1, 0)
//! let column = columns[j, 0 :+ n]    =>    let x = b[k, j]
//! let x = column[k]
//! ```
//!
//! A view aliases its array, so looking through one changes no aliases. Looking through a fresh array
//! would, so that is done only for scalars, and only while the source is intact.

use super::rewriter::Rewriter;
use arrc_ir::Dimension::{At, Range};
use arrc_ir::Operator::{Add, Multiply};
use arrc_ir::*;

fn index<L: Language>(array: Name, slice: &[Dimension]) -> Option<Expression<L>> {
    Some(Expression::Index {
        array,
        slice: slice.to_vec(),
    })
}

/// An element of `value`, which is a scalar itself if the slice is empty.
fn element<L: Language>(value: Atom, slice: &[Dimension]) -> Option<Expression<L>> {
    if slice.is_empty() {
        Some(Expression::Atom(value))
    } else {
        index(value.name()?, slice)
    }
}

fn position(dimension: Dimension) -> Option<usize> {
    match dimension {
        At(index) => index.integer()?.try_into().ok(),
        Range { .. } => None,
    }
}

/// The sizes other than 1. Arrays that agree in those lie alike.
pub(super) fn proper_sizes(shape: &[Atom]) -> Vec<Atom> {
    shape
        .iter()
        .copied()
        .filter(|&size| size != 1.into())
        .collect()
}

impl<L: Language> Rewriter<'_, L> {
    /// `ty` is the type of the expression's first result.
    pub fn simplify_array(
        &mut self,
        expression: &Expression<L>,
        ty: &Type,
    ) -> Option<Expression<L>> {
        use Expression::{
            Coerce, Concat, Copy, Index, Iota, Replicate, Reshape, Transpose, Update,
        };
        let itself = |array: Name| Some(Expression::Atom(array.into()));
        match *expression {
            Index { array, ref slice } if self.is_whole(array, slice) => itself(array),
            Index { array, ref slice } => self.read(array, slice, ty),
            Update {
                array,
                ref slice,
                value: Atom::Name(value),
            } if self.is_whole(array, slice) => Some(Copy(value)),
            Reshape(array) | Coerce(array) if self.names.ty(array) == ty => itself(array),
            Transpose {
                array,
                ref permutation,
            } if permutation.is_sorted() => itself(array),
            Expression::Literal(ref rows) if rows.len() == 1 => Some(Replicate(rows[0])),
            Concat(ref arrays) if arrays.len() == 1 && self.names.ty(arrays[0]) == ty => {
                Some(Copy(arrays[0]))
            }
            Reshape(array)
            | Coerce(array)
            | Copy(array)
            | Transpose { array, .. }
            | Replicate(Atom::Name(array)) => match (expression, self.look_through(array)?) {
                (_, Replicate(value)) if self.names.type_of(value).is_scalar() => {
                    Some(Replicate(value))
                }
                (Copy(_) | Replicate(_), Replicate(value)) if self.is_intact(value) => {
                    Some(Replicate(value))
                }
                (Copy(_), Copy(source)) if self.is_intact(source) => Some(Copy(source)),
                (Copy(_) | Coerce(_), iota @ Iota { .. }) => Some(iota),
                (Coerce(_), Coerce(source)) => Some(Coerce(source)),
                (Reshape(_) | Coerce(_), Reshape(source) | Coerce(source)) => Some(Reshape(source)),
                (Reshape(_), Transpose { array, permutation }) => {
                    let proper = permutation
                        .iter()
                        .filter(|&&from| self.names.shape(array)[from] != 1.into());
                    proper.is_sorted().then_some(Reshape(array))
                }
                (
                    Transpose {
                        permutation: outer, ..
                    },
                    Transpose { array, permutation },
                ) => Some(Transpose {
                    array,
                    permutation: outer
                        .iter()
                        .map(|&dimension| permutation[dimension])
                        .collect(),
                }),
                _ => None,
            },
            _ => None,
        }
    }

    fn is_whole(&self, array: Name, slice: &[Dimension]) -> bool {
        slice
            .iter()
            .zip(self.names.shape(array))
            .all(|(&dimension, &size)| dimension == Dimension::all(size))
    }

    fn read(&mut self, array: Name, slice: &[Dimension], ty: &Type) -> Option<Expression<L>> {
        let is_scalar = ty.is_scalar();
        if is_scalar && self.choices.of_array.contains_key(&array) {
            return self.read_chosen(array, slice, ty);
        }
        match self.look_through(array)? {
            // Behind a coerced parameter there is nothing to find, and its sizes are the less known ones.
            Expression::Coerce(source) if self.aliases.span(source).is_some() => {
                index(source, slice)
            }
            Expression::Index {
                array: source,
                slice: outer,
            } => {
                let mut inner = slice.iter();
                let mut compose = |dimension| match dimension {
                    Range { start, step, .. } => {
                        inner.next().map(|&inner| self.within(start, step, inner))
                    }
                    fixed => Some(fixed),
                };
                index(
                    source,
                    &outer
                        .into_iter()
                        .map(&mut compose)
                        .collect::<Option<Vec<_>>>()?,
                )
            }
            Expression::Transpose {
                array: source,
                permutation,
            } => {
                let mut permuted = slice.to_vec();
                permutation
                    .iter()
                    .zip(slice)
                    .for_each(|(&to, &dimension)| permuted[to] = dimension);
                let ranges = permutation
                    .iter()
                    .zip(slice)
                    .filter(|(_, dimension)| matches!(dimension, Range { .. }));
                ranges
                    .map(|(to, _)| to)
                    .is_sorted()
                    .then(|| index(source, &permuted))?
            }
            Expression::Reshape(source)
                if is_scalar
                    && proper_sizes(self.names.shape(source))
                        == proper_sizes(self.names.shape(array)) =>
            {
                let mut proper = slice
                    .iter()
                    .zip(self.names.shape(array))
                    .filter(|(_, size)| **size != 1.into());
                let place = |&size: &Atom| {
                    if size == 1.into() {
                        Some(At(0.into()))
                    } else {
                        Some(*proper.next()?.0)
                    }
                };
                index(
                    source,
                    &self
                        .names
                        .shape(source)
                        .iter()
                        .map(place)
                        .collect::<Option<Vec<_>>>()?,
                )
            }
            // A reshape has a cheaper adjoint than the index arithmetic that it becomes.
            Expression::Reshape(source) if L::Derivatives::OPEN.is_none() => match slice {
                [At(at)] => self.read_window(source, *at),
                _ => self.read_unflattened(array, source, slice),
            },
            Expression::Iota { start, step } => {
                let converted =
                    |this: &mut Self, atom| this.scalar(Operator::Convert(ty.element()), &[atom]);
                Some(match slice[0] {
                    At(at) => {
                        let at = converted(self, at);
                        Expression::Atom(self.affine(start, step, at))
                    }
                    Range {
                        start: first,
                        step: stride,
                        ..
                    } => {
                        let (first, stride) = (converted(self, first), converted(self, stride));
                        Expression::Iota {
                            start: self.affine(start, step, first),
                            step: self.scalar(Multiply, &[step, stride]),
                        }
                    }
                })
            }
            Expression::Replicate(value) => match self.names.type_of(value).rank() {
                0 if !is_scalar => Some(Expression::Replicate(value)),
                rank if is_scalar && self.is_intact(value) => {
                    element(value, &slice[slice.len() - rank..])
                }
                _ => None,
            },
            _ if !is_scalar => None,
            Expression::Copy(source) if self.is_intact(source) => index(source, slice),
            Expression::Literal(rows) => element(
                *rows
                    .get(position(slice[0])?)
                    .filter(|&&row| self.is_intact(row))?,
                &slice[1..],
            ),
            Expression::Constants(values) => {
                let mut flat = 0;
                for (&dimension, size) in slice.iter().zip(self.names.shape(array)) {
                    let size = usize::try_from(size.integer()?).ok()?;
                    flat = flat * size + position(dimension).filter(|&at| at < size)?;
                }
                values
                    .get(flat)
                    .map(|&value| Expression::Atom(value.into()))
            }
            Expression::Update {
                slice: written,
                value,
                ..
            } if written == slice => Some(Expression::Atom(value)),
            Expression::Concat(parts) => {
                let mut at = position(slice[0])? as i128;
                for part in parts {
                    let length = self.names.shape(part)[0].integer()?;
                    if at < length {
                        return self.is_intact(part).then(|| {
                            index(part, &[&[At((at as i64).into())], &slice[1..]].concat())
                        })?;
                    }
                    at -= length;
                }
                None
            }
            _ => None,
        }
    }

    /// A read of a flattened window, such as `flatten m[i:i+3, j:j+3]`, which would otherwise be copied at each position.
    fn read_window(&mut self, window: Name, mut at: Atom) -> Option<Expression<L>> {
        let Expression::Index { slice, .. } = self.look_through(window)? else {
            return None;
        };
        let moves = |dimension: &&Dimension| {
            matches!(
                dimension,
                Range {
                    start: Atom::Name(_),
                    ..
                }
            )
        };
        if slice.iter().filter(moves).count() < 2 {
            return None;
        }
        let (mut place, shape) = (Vec::new(), self.names.shape(window).to_vec());
        for &size in shape[1..].iter().rev() {
            place.insert(0, At(self.scalar(Operator::Remainder, &[at, size])));
            at = self.scalar(Operator::Quotient, &[at, size]);
        }
        place.insert(0, At(at));
        index(window, &place)
    }

    /// A read of an array that splits the outer dimension of `source`. The other direction would divide.
    fn read_unflattened(
        &mut self,
        array: Name,
        source: Name,
        slice: &[Dimension],
    ) -> Option<Expression<L>> {
        let shape = self.names.shape(array).to_vec();
        let split = shape
            .strip_suffix(self.names.shape(source).get(1..)?)
            .filter(|split| !split.is_empty())?;
        let (fixed, rest) = slice.split_at(split.len() - 1);
        let indices = fixed
            .iter()
            .map(|dimension| {
                if let At(at) = dimension {
                    Some(*at)
                } else {
                    None
                }
            })
            .collect::<Option<Vec<_>>>()?;
        let mut start = Atom::from(0);
        for (at, &size) in indices.into_iter().zip(&split[1..]) {
            let row = self.scalar(Add, &[start, at]);
            start = self.scalar(Multiply, &[row, size]);
        }
        index(
            source,
            &[&[self.within(start, 1.into(), rest[0])], &rest[1..]].concat(),
        )
    }

    /// `start + step * at`.
    fn affine(&mut self, start: Atom, step: Atom, at: Atom) -> Atom {
        if step == (-1).into() {
            return self.scalar(Operator::Subtract, &[start, at]);
        }
        let offset = if step.integer() == Some(1) {
            at
        } else {
            self.scalar(Multiply, &[at, step])
        };
        if start.integer() == Some(0) {
            offset
        } else {
            self.scalar(Add, &[start, offset])
        }
    }

    /// A part of a range, in terms of the dimension that the range was taken from.
    fn within(&mut self, start: Atom, step: Atom, part: Dimension) -> Dimension {
        match part {
            At(at) => At(self.affine(start, step, at)),
            Range {
                start: first,
                count,
                step: stride,
            } => Range {
                start: self.affine(start, step, first),
                count,
                step: self.affine(0.into(), step, stride),
            },
        }
    }
}
