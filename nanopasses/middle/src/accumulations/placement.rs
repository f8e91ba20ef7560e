//! Where the iterations of a map put their updates, and so how one update of a larger slice gathers them.
//!
//! | The update is at | Element `p` of the lifted value is |
//! | --- | --- |
//! | `k` | the sum over all iterations |
//! | `2 * i + c` | that of iteration `p`, for the slice `c :+ n * 2` |
//! | `(i + c) % n` | that of iteration `(p - c) % n` |
//! | `i + c :+ w` | the sum of element `p - i` of the iterations `i` whose windows cover it |

use crate::arrays::Arrays;
use arrc_ir::Operator::*;
use arrc_ir::query::Motion;
use arrc_ir::*;

/// A constant extent up to this is run through whole, with a branch for the terms that fall outside.
const SHORT: i128 = 16;

/// Computes the value of one iteration, at indices within it.
pub(super) type Element<'a, L> = &'a dyn Fn(&mut Builder<L>, Atom, &[Atom]) -> Atom;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Summed,
    /// Each iteration has its own position in this dimension of the slice, this far from the one before.
    Own(usize, Atom),
    /// The positions in this dimension go once round it.
    Rotated(usize),
    /// Each iteration has a window in this dimension, this far from the one before. No position past the
    /// dimension's size is computed, if that is given.
    Sliding(usize, Atom, Option<Atom>),
}

/// An index that runs through `extent` values, each `stride` positions from the one before.
#[derive(Clone, Copy)]
struct Axis {
    extent: Atom,
    stride: Atom,
    is_reversed: bool,
}

impl Axis {
    fn new(extent: Atom, step: Atom) -> Self {
        match step.integer() {
            Some(step) if step < 0 => Self {
                extent,
                stride: (step as i64).wrapping_neg().into(),
                is_reversed: true,
            },
            _ => Self {
                extent,
                stride: step,
                is_reversed: false,
            },
        }
    }

    /// The distance from its lowest position to its highest.
    fn span<L: Language>(self, builder: &mut Builder<L>) -> Atom {
        let last = builder.binary(Subtract, self.extent, 1);
        builder.binary(Multiply, last, self.stride)
    }

    fn index<L: Language>(self, builder: &mut Builder<L>, from_lowest: Atom) -> Atom {
        if self.is_reversed {
            builder.mirror(self.extent, from_lowest)
        } else {
            from_lowest
        }
    }
}

fn is_unit(step: Atom) -> bool {
    matches!(step.integer(), Some(1 | -1))
}

impl Placement {
    /// For a map of a width, given how each operand of the slice moves with it.
    pub fn of(slice: &[Dimension], width: Atom, motion: impl Fn(Atom) -> Motion) -> Option<Self> {
        let is_constant = |step: Atom| {
            step.integer()
                .is_some_and(|step| step != 0 && step.abs() < 1 << 20)
        };
        let mut found = Self::Summed;
        for (position, &dimension) in slice.iter().enumerate() {
            let placement = match dimension {
                Dimension::At(at) => match motion(at) {
                    Motion::Still => continue,
                    Motion::By(step) if is_constant(step) => Self::Own(position, step),
                    Motion::Around(size) if size == width => Self::Rotated(position),
                    _ => return None,
                },
                Dimension::Range { count, step, .. }
                    if [count, step].map(&motion) != [Motion::Still; 2] =>
                {
                    return None;
                }
                Dimension::Range { start, count, step } => match motion(start) {
                    Motion::Still => continue,
                    Motion::By(by)
                        if is_unit(step) && (is_constant(by) || by == count)
                            || is_unit(by) && is_constant(step) =>
                    {
                        Self::Sliding(position, by, None)
                    }
                    _ => return None,
                },
            };
            if std::mem::replace(&mut found, placement) != Self::Summed {
                return None;
            }
        }
        Some(found)
    }

    /// Whether elements of several iterations are added up.
    pub fn sums(self) -> bool {
        matches!(self, Self::Summed | Self::Sliding(..))
    }

    /// The slice that the next level out will see, in the operands that it has now.
    pub fn foresee(self, slice: &mut [Dimension], width: Atom) {
        let (Self::Own(position, _) | Self::Rotated(position) | Self::Sliding(position, ..)) = self
        else {
            return;
        };
        slice[position] = match (self, slice[position]) {
            (Self::Own(_, step), Dimension::At(start)) => Dimension::Range {
                start,
                count: width,
                step,
            },
            (_, Dimension::Range { start, count, .. }) => Dimension::Range {
                start,
                count,
                step: 1.into(),
            },
            _ => Dimension::all(width),
        };
    }

    /// Emits the lifted value, as a nest of maps. `slice` is that of the first iteration, and becomes the lifted one.
    pub fn gather<L: Language>(
        self,
        builder: &mut Builder<L>,
        slice: &mut [Dimension],
        width: Atom,
        ty: ScalarType,
        element: Element<L>,
    ) -> Atom {
        let (Self::Own(position, _) | Self::Rotated(position) | Self::Sliding(position, ..)) = self
        else {
            return builder.nest(&Dimension::shape(slice), &mut |builder, within| {
                sum(builder, width, ty, &|builder, index| {
                    element(builder, index, within)
                })
            });
        };
        let (first, own) = (slice[position], Dimension::shape(&slice[..position]).len());
        self.foresee(slice, width);
        if let (Self::Sliding(_, by, size), Dimension::Range { start, count, step }) = (self, first)
        {
            let axes = [Axis::new(width, by), Axis::new(count, step)];
            let (lowest, count) = cover(builder, start, axes);
            let (start, count) =
                size.map_or((lowest, count), |size| clip(builder, lowest, count, size));
            let skipped = builder.binary(Subtract, start, lowest);
            slice[position] = Dimension::Range {
                start,
                count,
                step: 1.into(),
            };
            return builder.nest(&Dimension::shape(slice), &mut |builder, indices| {
                let reached = builder.binary(Add, indices[own], skipped);
                slide(builder, axes, reached, ty, &|builder, [index, offset]| {
                    element(
                        builder,
                        index,
                        &[&indices[..own], &[offset], &indices[own + 1..]].concat(),
                    )
                })
            });
        }
        builder.nest(&Dimension::shape(slice), &mut |builder, indices| {
            let mut index = indices[own];
            if let (Self::Rotated(_), Dimension::At(start)) = (self, first) {
                let distance = builder.binary(Subtract, index, start);
                index = builder.binary(Modulo, distance, width);
            }
            element(
                builder,
                index,
                &[&indices[..own], &indices[own + 1..]].concat(),
            )
        })
    }
}

fn sum<L: Language>(
    builder: &mut Builder<L>,
    count: Atom,
    ty: ScalarType,
    term: &dyn Fn(&mut Builder<L>, Atom) -> Atom,
) -> Atom {
    if count == 1.into() {
        return term(builder, 0.into());
    }
    let sum = Output::Reduce(builder.sum(ty));
    builder.map(count, vec![sum], |builder, index, _| {
        vec![term(builder, index)]
    })[0]
        .into()
}

/// The first of the positions that two axes reach together from a start, and their number.
fn cover<L: Language>(builder: &mut Builder<L>, mut start: Atom, axes: [Axis; 2]) -> (Atom, Atom) {
    let mut count = Atom::from(1);
    for axis in axes {
        let span = axis.span(builder);
        count = builder.binary(Add, count, span);
        if axis.is_reversed {
            start = builder.binary(Subtract, start, span);
        }
    }
    (start, builder.binary(Max, count, 0))
}

/// The part of some positions that lies within a size.
fn clip<L: Language>(
    builder: &mut Builder<L>,
    start: Atom,
    count: Atom,
    size: Atom,
) -> (Atom, Atom) {
    let end = builder.binary(Add, start, count);
    let (start, end) = (
        builder.binary(Max, start, 0),
        builder.binary(Min, end, size),
    );
    let count = builder.binary(Subtract, end, start);
    (start, builder.binary(Max, count, 0))
}

/// The sum of a term over the pairs of indices that reach one position. One of the axes has stride 1.
fn slide<L: Language>(
    builder: &mut Builder<L>,
    axes: [Axis; 2],
    position: Atom,
    ty: ScalarType,
    term: &dyn Fn(&mut Builder<L>, [Atom; 2]) -> Atom,
) -> Atom {
    let is_swapped = axes[1].stride != 1.into();
    let [coarse, fine] = if is_swapped { [axes[1], axes[0]] } else { axes };
    // Given the coarse index, the fine one is what is left of the position.
    let at = |builder: &mut Builder<L>, far: Atom, is_inside: bool| {
        let reached = builder.binary(Multiply, far, coarse.stride);
        let near = builder.binary(Subtract, position, reached);
        let term = |builder: &mut Builder<L>| {
            let [far, near] = [coarse.index(builder, far), fine.index(builder, near)];
            vec![term(
                builder,
                if is_swapped { [near, far] } else { [far, near] },
            )]
        };
        if is_inside {
            return term(builder)[0];
        }
        let inside = builder.in_bounds(&[far, near], &[coarse.extent, fine.extent]);
        builder.branch(inside, term, |_| vec![Scalar::zero(ty).into()])[0].into()
    };
    let last = builder.binary(Quotient, position, coarse.stride);
    let overlap = match (fine.extent.integer(), coarse.stride.integer()) {
        _ if fine.extent == coarse.stride => Some(1),
        (Some(extent), Some(stride)) => {
            Some((extent + stride - 1) / stride).filter(|&count| count <= SHORT)
        }
        _ => None,
    };
    let over_window = |builder: &mut Builder<L>, count: Atom| {
        sum(builder, count, ty, &|builder, back| {
            let far = builder.binary(Subtract, last, back);
            at(builder, far, false)
        })
    };
    if let Some(count) = overlap {
        return over_window(builder, (count as i64).into());
    }
    if coarse
        .extent
        .integer()
        .is_some_and(|extent| extent <= SHORT)
    {
        return sum(builder, coarse.extent, ty, &|builder, far| {
            at(builder, far, false)
        });
    }
    let exactly = |builder: &mut Builder<L>| {
        let beyond = builder.binary(Subtract, position, fine.extent);
        let beyond = builder.binary(Divide, beyond, coarse.stride);
        let first = builder.binary(Add, beyond, 1);
        let first = builder.binary(Max, first, 0);
        let end = builder.binary(Add, last, 1);
        let end = builder.binary(Min, end, coarse.extent);
        let count = builder.binary(Subtract, end, first);
        let count = builder.binary(Max, count, 0);
        sum(builder, count, ty, &|builder, offset| {
            let far = builder.binary(Add, first, offset);
            at(builder, far, true)
        })
    };
    if fine.extent.constant().is_some() || coarse.stride != 1.into() {
        return exactly(builder);
    }
    // A sum that is as long for every position suits vectors and products, but only a short window can afford it.
    let is_short = builder.binary(LessEqual, fine.extent, SHORT as i64);
    let whole = |builder: &mut Builder<L>| vec![over_window(builder, fine.extent)];
    builder.branch(is_short, whole, |builder| vec![exactly(builder)])[0].into()
}
