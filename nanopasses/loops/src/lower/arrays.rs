//! Makes, views and copies arrays.

use super::state::{Lowering, Value};
use super::tables::Side;
use arrc_ir::{Atom, Block, Dimension, Expression, Language, Name, Operator, Output};
use arrc_plan::loops::{Axis, Cut, Operand, Structure, View, reshape};

/// A copy of up to this many elements is written out, so that later passes can see through it.
const SHORT_COPY: i128 = 64;

impl<'a, L: Language> Lowering<'a, L> {
    /// The value of a statement that makes or views one array.
    pub(super) fn on_arrays(&mut self, name: Name, expression: &Expression<L>) -> Value {
        let element = self.names.ty(name).element();
        Value::Array(match expression {
            Expression::Index { array, slice } => {
                let part = self.part(*array, slice);
                return self.read(part);
            }
            Expression::Transpose { array, permutation } => {
                self.array(*array).transposed(permutation)
            }
            Expression::Reshape(array) => {
                let (view, shape) = (self.array(*array), self.shape(name));
                self.reshape(*array, &view, &shape)
            }
            Expression::Coerce(array) => {
                let (view, shape) = (self.array(*array), self.shape(name));
                let axes = view
                    .axes
                    .iter()
                    .zip(shape)
                    .map(|(axis, extent)| Axis { extent, ..*axis })
                    .collect();
                View { axes, ..view }
            }
            Expression::Update {
                array,
                slice,
                value,
            } => {
                let (part, value) = (self.part(*array, slice), self.value(*value));
                self.write(&part, &value);
                self.array(*array)
            }
            Expression::Constants(values) => {
                let (shape, values) = (
                    self.shape(name),
                    values
                        .iter()
                        .copied()
                        .map(Operand::from)
                        .collect::<Vec<_>>(),
                );
                self.code.literal(element, &shape, &values)
            }
            Expression::Literal(rows)
                if self.names.ty(name).rank() == 1 && !self.destinations.contains_key(&name) =>
            {
                let (shape, elements) = (self.shape(name), self.scalars(rows));
                self.code.literal(element, &shape, &elements)
            }
            other => {
                let array = self.allocate_for(name);
                self.fill(&array, other);
                array
            }
        })
    }

    fn fill(&mut self, array: &View, expression: &Expression<L>) {
        match *expression {
            Expression::Replicate(value) => self.write_atom(array, value),
            Expression::Copy(source) => self.write_atom(array, source.into()),
            Expression::Literal(ref rows) => {
                for (position, value) in (0i64..).zip(rows) {
                    let row = self.code.row(array, &[position.into()]);
                    self.write_atom(&row, *value);
                }
            }
            Expression::Concat(ref pieces) => {
                let mut start = 0.into();
                for &piece in pieces {
                    let count = self.shape(piece)[0];
                    let part = self.code.slice(
                        array,
                        &[Cut::Range {
                            start,
                            count,
                            step: 1.into(),
                        }],
                    );
                    self.write_atom(&part, piece.into());
                    start = self.code.add(start, count);
                }
            }
            Expression::Iota { start, step } => {
                let (start, step) = (self.scalar(start), self.scalar(step));
                self.for_all(array.axes[0].extent, |this, index| {
                    let steps = this
                        .code
                        .unary(Operator::Convert(this.code.ty(step).element()), index);
                    let (distance, element) = (
                        this.code.multiply(steps, step),
                        this.code.row(array, &[index]),
                    );
                    let value = Value::Scalar(this.code.add(start, distance));
                    this.write(&element, &value);
                });
            }
            Expression::Blank => {}
            _ => self.fault("a statement makes no array"),
        }
    }

    /// Memory for the array that a name is about to be bound to.
    pub fn allocate_for(&mut self, name: Name) -> View {
        self.destinations.remove(&name).unwrap_or_else(|| {
            let shape = self.shape(name);
            self.code
                .allocate(self.names.ty(name).element(), &shape, self.home())
        })
    }

    /// The elements of `view`, which is the value of `name`, row-major in a new shape.
    pub(super) fn reshape(&mut self, name: Name, view: &View, shape: &[Operand]) -> View {
        if self.layouts.is_dense(name) {
            return self.code.dense(view.buffer, view.offset, shape);
        }
        reshape(self, view, shape, self.home(), |this, copy| {
            this.write(copy, &Value::Array(view.clone()))
        })
    }

    pub(super) fn cuts(&mut self, slice: &[Dimension]) -> Vec<Cut> {
        let cut = |dimension: &Dimension| match *dimension {
            Dimension::At(index) => Cut::At(self.scalar(index)),
            Dimension::Range { start, count, step } => Cut::Range {
                start: self.scalar(start),
                count: self.scalar(count),
                step: self.scalar(step),
            },
        };
        slice.iter().map(cut).collect()
    }

    fn part(&mut self, array: Name, slice: &[Dimension]) -> View {
        let (view, cuts) = (self.array(array), self.cuts(slice));
        self.code.slice(&view, &cuts)
    }

    /// A view of one element is loaded, and any other stays a view.
    pub(super) fn read(&mut self, part: View) -> Value {
        if !part.axes.is_empty() {
            return Value::Array(part);
        }
        if self.side == Side::Either {
            self.code.fetch(&part, false);
        }
        Value::Scalar(self.code.load(part.buffer, part.offset))
    }

    pub(super) fn read_row(&mut self, array: &View, indices: &[Operand]) -> Value {
        let row = self.code.row(array, indices);
        self.read(row)
    }

    pub(super) fn write_row(&mut self, array: &View, indices: &[Operand], value: &Value) {
        let row = self.code.row(array, indices);
        self.write(&row, value);
    }

    fn write_atom(&mut self, to: &View, value: Atom) {
        let value = self.value(value);
        self.write(to, &value);
    }

    /// Overwrites `to` with the value, repeated over the leading dimensions that it lacks.
    pub(super) fn write(&mut self, to: &View, value: &Value) {
        let count = to.axes.iter().try_fold(1, |count: i128, axis| {
            count.checked_mul(axis.extent.integer()?)
        });
        match value.argument() {
            _ if matches!(value, Value::Array(from) if from == to) => {}
            _ if self.side == Side::Host && count.is_some_and(|count| count <= SHORT_COPY) => {
                self.store(to, value, None)
            }
            _ if self.suits_loops(to, value) => {
                let (to, value) = self.flattened(to, value);
                self.store(&to, &value, None)
            }
            Some(from) => self.code.copy(to, from),
            None => self.fault("nothing is written"),
        }
    }

    /// The library is better at transposing, and at long runs of narrow elements.
    fn suits_loops(&self, to: &View, value: &Value) -> bool {
        let transposes = matches!(value, Value::Array(View { axes, .. }) if axes.len() > 1 && axes[axes.len() - 1].stride != 1.into());
        let is_narrow = self.code.ty(to.buffer).element().bytes() < 4;
        self.copies_by_loops
            && self.side == Side::Host
            && self.code.depth() > 0
            && !transposes
            && !(is_narrow && self.may_split)
    }

    /// The same copy, with the last dimensions joined for as long as both sides have no gaps in them.
    pub(super) fn flattened(&mut self, to: &View, value: &Value) -> (View, Value) {
        let mut join = |view: &View| {
            let [outer @ .., rows, columns] = &view.axes[..] else {
                return None;
            };
            let joined = Axis {
                extent: self.code.multiply(rows.extent, columns.extent),
                ..*columns
            };
            (rows.stride == self.code.multiply(columns.stride, columns.extent)).then(|| View {
                axes: [outer, &[joined]].concat(),
                ..*view
            })
        };
        let source = if let Value::Array(from) = value {
            join(from).map(Value::Array)
        } else {
            Some(value.clone())
        };
        match join(to).zip(source) {
            Some((to, value)) => self.flattened(&to, &value),
            None => (to.clone(), value.clone()),
        }
    }

    /// As [`Self::write`], by loops on the host. With an operator, it combines the value into `to`.
    pub(super) fn store(&mut self, to: &View, value: &Value, combine: Option<Operator>) {
        let Some(outer) = to.axes.first() else {
            let value = self.as_scalar(value);
            return self.code.store(to.buffer, to.offset, value, combine);
        };
        self.for_all(outer.extent, |this, index| {
            let part = match value {
                Value::Array(from) if from.axes.len() == to.axes.len() => {
                    this.read_row(from, &[index])
                }
                repeated => repeated.clone(),
            };
            let row = this.code.row(to, &[index]);
            this.store(&row, &part, combine);
        });
    }

    /// A value that shares no memory with anything, and is dense.
    pub(super) fn duplicate(&mut self, value: Value) -> Value {
        let Value::Array(view) = &value else {
            return value;
        };
        let copy = self.code.allocate(
            self.code.ty(view.buffer).element(),
            &view.shape(),
            self.home(),
        );
        self.write(&copy, &value);
        Value::Array(copy)
    }

    /// Lowers a block, and sees that each result which has a destination ends up there.
    pub(super) fn run_into(
        &mut self,
        block: &'a Block<L>,
        destinations: &[Option<View>],
    ) -> Vec<Value> {
        let aimed = block
            .results
            .iter()
            .zip(destinations)
            .filter_map(|(result, to)| Some((maker(block, result.name()?)?, to.clone()?)));
        let aimed: Vec<(Name, View)> = aimed
            .filter(|(name, _)| self.names.ty(*name).is_array())
            .collect();
        self.destinations.extend(aimed.iter().cloned());
        let values = self.run(block);
        aimed
            .iter()
            .for_each(|(name, _)| drop(self.destinations.remove(name)));
        for (value, to) in values.iter().zip(destinations) {
            to.iter().for_each(|to| self.write(to, value));
        }
        values
    }
}

/// The name under which the block first has the memory that `name` is all of, if it is bound there.
fn maker<L: Language>(block: &Block<L>, mut name: Name) -> Option<Name> {
    for statement in block.statements.iter().rev() {
        let Some(position) = statement.names.iter().position(|own| *own == name) else {
            continue;
        };
        name = match &statement.expression {
            Expression::Atom(Atom::Name(earlier)) | Expression::Update { array: earlier, .. } => {
                *earlier
            }
            Expression::WithAccumulators { targets, .. } => *targets
                .iter()
                .flat_map(|target| &target.arrays)
                .nth(position)?,
            Expression::Map(map) => {
                match map.shares().find(|(.., given)| given.contains(&position))? {
                    (Output::Write(target), _, given) => target.arrays[position - given.start],
                    _ => return Some(name),
                }
            }
            _ => return Some(name),
        };
    }
    None
}
