//! Indexing and updates: which slice the subscripts pick, and whether it is within bounds.

use super::checker::Checker;
use crate::first_order::{Dimension, Guarded, Operand, Simple, Step, Subscript, Writer};
use crate::words::joined;
use arrc_ir::Operator::{
    Add, And, Equal, Less, LessEqual, Multiply, NotEqual, Or, Select, Subtract,
};

/// What a subscript takes from one dimension, and what its check needs besides.
enum Cut {
    At(Operand),
    /// The whole dimension, in either direction.
    Whole {
        start: Operand,
        step: Operand,
    },
    Part {
        start: Operand,
        end: Operand,
        step: Operand,
        count: Operand,
    },
}

impl Cut {
    fn of(writer: &mut Writer<Guarded>, subscript: &Subscript<Operand>, size: &Operand) -> Self {
        let [start, end, step] = match subscript {
            Subscript::At(index) => return Self::At(index.clone()),
            Subscript::Slice(parts) => parts.clone(),
        };
        let (step, whole) = (step.unwrap_or(1.into()), start.is_none() && end.is_none());
        // A bound that is left out depends on the direction.
        let directed =
            |writer: &mut Writer<Guarded>, backwards: Operand, forwards: Operand| match step
                .integer()
            {
                Some(..0) => backwards,
                Some(_) => forwards,
                None => {
                    let descends = writer.binary(Less, &step, 0);
                    writer.scalar(Select, [backwards, forwards, descends])
                }
            };
        let start = start.unwrap_or_else(|| {
            let last = if matches!(step.integer(), Some(0..)) {
                size.clone()
            } else {
                writer.binary(Subtract, size, 1)
            };
            directed(writer, last, 0.into())
        });
        if whole && matches!(step.integer(), Some(1 | -1)) {
            return Self::Whole { start, step };
        }
        let end = end.unwrap_or_else(|| directed(writer, (-1).into(), size.clone()));
        Self::Part {
            count: writer.steps_before(&start, &end, &step),
            start,
            end,
            step,
        }
    }

    fn dimension(&self, size: &Operand) -> Dimension {
        match self {
            Self::At(index) => Dimension::At(index.clone()),
            Self::Whole { start, step } => Dimension::Range {
                start: start.clone(),
                count: size.clone(),
                step: step.clone(),
            },
            Self::Part {
                start, step, count, ..
            } => Dimension::Range {
                start: start.clone(),
                count: count.clone(),
                step: step.clone(),
            },
        }
    }

    /// Whether it is within a dimension of this size. An empty slice may be anywhere.
    fn in_bounds(&self, writer: &mut Writer<Guarded>, size: &Operand) -> Option<Operand> {
        let (start, end, step, count) = match self {
            Self::At(index) => return Some(writer.within(index, size)),
            Self::Whole { .. } => return None,
            Self::Part {
                start,
                end,
                step,
                count,
            } => (start, end, step, count),
        };
        let inside = if step.integer() == Some(1) {
            let ordered = [
                [0.into(), start.clone()],
                [start.clone(), end.clone()],
                [end.clone(), size.clone()],
            ];
            ordered
                .into_iter()
                .filter(|[low, high]| low != high)
                .map(|pair| writer.scalar(LessEqual, pair))
                .collect()
        } else {
            let steps = writer.binary(Subtract, count, 1);
            let last = advance(writer, start, &steps, step);
            vec![
                writer.binary(Less, 0, count),
                writer.within(start, size),
                writer.within(&last, size),
                writer.binary(LessEqual, -1, end),
            ]
        };
        let either = [writer.all(inside), writer.binary(Equal, count, 0)];
        let fits = writer.scalar(Or, either);
        if step.integer().is_some_and(|step| step != 0) {
            return Some(fits);
        }
        let moves = writer.binary(NotEqual, step, 0);
        Some(writer.binary(And, fits, moves))
    }
}

/// `start + steps * step`
fn advance(
    writer: &mut Writer<Guarded>,
    start: &Operand,
    steps: &Operand,
    step: &Operand,
) -> Operand {
    let offset = writer.binary(Multiply, steps, step);
    writer.binary(Add, start, offset)
}

/// What `inner` takes from the range with this start and step.
fn compose(
    writer: &mut Writer<Guarded>,
    first: &Operand,
    stride: &Operand,
    inner: Dimension,
) -> Dimension {
    match inner {
        Dimension::At(index) => Dimension::At(advance(writer, first, &index, stride)),
        Dimension::Range { start, count, step } => Dimension::Range {
            start: advance(writer, first, &start, stride),
            count,
            step: writer.binary(Multiply, step, stride),
        },
    }
}

impl Checker<'_> {
    /// Narrows a slice of `array` by more subscripts.
    fn select(
        &mut self,
        array: &Operand,
        subscripts: &[Subscript<Operand>],
        slice: &mut Vec<Dimension>,
    ) {
        let open: Vec<usize> = (0..)
            .filter(|at| !matches!(slice.get(*at), Some(Dimension::At(_))))
            .take(subscripts.len())
            .collect();
        let (mut cuts, mut sizes) = (vec![], vec![]);
        for (subscript, position) in subscripts.iter().zip(open) {
            let earlier = slice.get(position).cloned();
            let size = if let Some(Dimension::Range { count, .. }) = &earlier {
                count.clone()
            } else {
                array.length(position)
            };
            let cut = Cut::of(self.writer, subscript, &size);
            match earlier {
                Some(Dimension::Range { start, step, .. }) => {
                    slice[position] = compose(self.writer, &start, &step, cut.dimension(&size))
                }
                _ => slice.push(cut.dimension(&size)),
            }
            cuts.push(cut);
            sizes.push(size);
        }
        if cuts.iter().all(|cut| matches!(cut, Cut::Whole { .. })) {
            return;
        }
        let written = joined(subscripts, ", ", |subscript| {
            subscript.show(|_| "{}".into())
        });
        let text = format!(
            "Index [{written}] out of bounds for array of shape {}.",
            "[{}]".repeat(sizes.len())
        );
        self.require(
            text,
            subscripts
                .iter()
                .flat_map(Subscript::parts)
                .chain(&sizes)
                .cloned()
                .collect(),
            |writer| {
                let conditions: Vec<Operand> = cuts
                    .iter()
                    .zip(&sizes)
                    .filter_map(|(cut, size)| cut.in_bounds(writer, size))
                    .collect();
                writer.all(conditions)
            },
        );
    }

    pub fn index(&mut self, array: Operand, subscripts: &[Subscript<Operand>]) -> Simple {
        let mut slice = vec![];
        self.select(&array, subscripts, &mut slice);
        Simple::Index(array, slice)
    }

    /// In an array of records, a field is an array of its own. So the fields pick an array, and the indices its slice.
    pub fn update(&mut self, array: Operand, steps: &[Step<Operand>], value: Operand) -> Simple {
        let (mut part, mut fields, mut slice) = (array.clone(), vec![], vec![]);
        for step in steps {
            match step {
                Step::Field(field) => {
                    part = part.field(&field.name);
                    fields.push(field.name.clone());
                }
                Step::Index(subscripts) => self.select(&part, subscripts, &mut slice),
            }
        }
        let count = |dimension: &Dimension| {
            if let Dimension::Range { count, .. } = dimension {
                Some(count.clone())
            } else {
                None
            }
        };
        let wanted: Vec<Operand> = slice.iter().filter_map(count).collect();
        let given = (0..wanted.len())
            .map(|dimension| value.length(dimension))
            .collect();
        self.same_shape(
            given,
            wanted,
            "An array of shape SHAPE cannot be written to a slice of shape SHAPE.",
        );
        Simple::Update {
            array,
            fields,
            slice,
            value,
        }
    }
}
