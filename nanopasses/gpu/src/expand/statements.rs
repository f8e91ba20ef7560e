//! The statements that one thread runs, other than those with blocks.

use super::thread::Thread;
use super::view::{Extent, Source, View};
use crate::imperative::Value;
use crate::job::Failure;
use arrc_ir::*;

/// An array literal up to this length stays in registers.
const MOST_REGISTER_ELEMENTS: usize = 8;

impl Thread<'_> {
    /// Runs a block whose parameters are bound already.
    pub fn block(&mut self, block: &Block<Tiled>) -> Vec<View> {
        block
            .statements
            .iter()
            .for_each(|statement| self.statement(statement));
        self.views(&block.results)
    }

    pub fn call(
        &mut self,
        block: &Block<Tiled>,
        arguments: impl IntoIterator<Item = View>,
    ) -> Vec<View> {
        self.bind(&block.parameters, arguments);
        self.block(block)
    }

    pub fn statement(&mut self, statement: &Statement<Tiled>) {
        let around = std::mem::replace(&mut self.origin, statement.origin);
        let values = self.expression(statement);
        self.bind(&statement.names, values);
        self.origin = around;
    }

    fn expression(&mut self, statement: &Statement<Tiled>) -> Vec<View> {
        let (name, ty) = (statement.key(), self.names.ty(statement.key()));
        let element = ty.element();
        let view = match &statement.expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.view(*value),
            Expression::Coerce(array) => self.view(*array),
            Expression::Trace { caption, values } => {
                let values = self.views(values);
                self.trace(caption, &values);
                return values;
            }
            Expression::Scalar(operator, operands) => {
                let operands: Vec<Value> = operands
                    .iter()
                    .map(|operand| self.scalar(*operand))
                    .collect();
                View::scalar(element, self.code.apply(*operator, &operands))
            }
            Expression::Check {
                kind,
                condition,
                message,
            } => {
                let condition = self.scalar(*condition);
                let value = |part: &MessagePart| match part {
                    MessagePart::Value(value) => Some(self.scalar(*value)),
                    MessagePart::Text(_) => None,
                };
                let values: Vec<Value> = message.iter().filter_map(value).collect();
                self.require(condition, Failure::Check(*kind, message.clone()), &values);
                return Vec::new();
            }
            Expression::Literal(rows)
                if ty.rank() == 1
                    && (1..=MOST_REGISTER_ELEMENTS).contains(&rows.len())
                    && !self.is_consumed(name) =>
            {
                let values = rows.iter().map(|row| self.scalar(*row)).collect();
                View::row_major(
                    &mut self.code,
                    element,
                    Source::Values(values),
                    0.into(),
                    &[(rows.len() as i32).into()],
                    1.into(),
                )
            }
            Expression::Literal(rows) => {
                let array = self.allocate_for(name);
                for (position, row) in rows.iter().enumerate() {
                    let (place, row) = (
                        array.at(&mut self.code, &[(position as i32).into()]),
                        self.view(*row),
                    );
                    self.copy(&place, &row);
                }
                array
            }
            Expression::Constants(values) => {
                self.call.constants.insert(name, values.clone());
                let view = self.import(name);
                self.fresh(name, view, None)
            }
            Expression::Blank
                if self.is_consumed(name) || self.destinations.contains_key(&name) =>
            {
                self.allocate_for(name)
            }
            Expression::Blank => self.replicate(name, Scalar::zero(element).into()),
            Expression::Replicate(value) => self.replicate(name, *value),
            Expression::Iota { start, step } => {
                let (source, sizes) = (
                    Source::Sequence {
                        start: self.scalar(*start),
                        step: self.scalar(*step),
                    },
                    self.sizes(ty.shape()),
                );
                let view =
                    View::row_major(&mut self.code, element, source, 0.into(), &sizes, 1.into());
                self.fresh(name, view, None)
            }
            Expression::Copy(array) => {
                let view = self.view(*array);
                self.fresh(name, view, Some(*array))
            }
            Expression::Concat(arrays) => {
                let joined = self.allocate_for(name);
                let mut rest = joined.clone();
                for array in arrays {
                    let part = self.view(*array);
                    rest.dimensions[0].size = part.dimensions[0].size;
                    self.copy(&rest, &part);
                    rest.offset = self.code.advance(
                        rest.offset,
                        part.dimensions[0].size,
                        rest.dimensions[0].stride,
                    );
                }
                joined
            }
            Expression::Index { array, slice } => self.slice(*array, slice).settled(&mut self.code),
            Expression::Transpose { array, permutation } => {
                let view = self.view(*array);
                View {
                    dimensions: permutation
                        .iter()
                        .map(|dimension| view.dimensions[*dimension])
                        .collect(),
                    ..view
                }
            }
            Expression::Reshape(array) => {
                let sizes = self.sizes(ty.shape());
                self.view(*array).reshaped(&mut self.code, &sizes)
            }
            Expression::Update {
                array,
                slice,
                value,
            } => {
                let (place, value) = (self.slice(*array, slice), self.view(*value));
                self.copy(&place, &value);
                self.view(*array)
            }
            Expression::If {
                condition,
                then,
                otherwise,
            } => {
                return self.branch(&statement.names, *condition, [then, otherwise]);
            }
            Expression::Loop {
                form,
                initial,
                body,
            } => return self.repeat(*form, initial, body),
            Expression::Map(map) => return self.map(&statement.names, map),
            Expression::WithAccumulators { targets, body } => {
                return self.with_accumulators(targets, body);
            }
            Expression::Accumulate {
                accumulator,
                slice,
                values,
            } => {
                self.accumulate(*accumulator, slice, values);
                return Vec::new();
            }
            Expression::Call { .. } | Expression::Launch(..) => {
                self.fault("a kernel holds a call or a launch");
                return Vec::new();
            }
            Expression::Derivative { gate, .. } | Expression::CustomRule { gate, .. } => {
                match *gate {}
            }
        };
        vec![view]
    }

    /// A fresh array needs memory of its own only if it, or the array that it is made from, is overwritten.
    fn fresh(&mut self, name: Name, view: View, made_from: Option<Name>) -> View {
        if !self.is_consumed(name) && !made_from.is_some_and(|array| self.is_consumed(array)) {
            return view;
        }
        let array = self.allocate_for(name);
        self.copy(&array, &view);
        array
    }

    fn replicate(&mut self, name: Name, value: Atom) -> View {
        let (mut view, shape) = (self.view(value), self.names.shape(name));
        let outer = self.sizes(&shape[..shape.len() - view.dimensions.len()]);
        view.dimensions.splice(
            ..0,
            outer.into_iter().map(|size| Extent {
                size,
                stride: 0.into(),
            }),
        );
        self.fresh(name, view, value.name())
    }

    fn slice(&mut self, array: Name, slice: &[Dimension]) -> View {
        let mut view = self.view(array);
        for (dimension, extent) in slice.iter().zip(std::mem::take(&mut view.dimensions)) {
            let (Dimension::At(start) | Dimension::Range { start, .. }) = *dimension;
            let start = self.position(start);
            view.offset = self.code.advance(view.offset, start, extent.stride);
            if let Dimension::Range { count, step, .. } = *dimension {
                let (size, step) = (self.size(count), self.position(step));
                view.dimensions.push(Extent {
                    size,
                    stride: self.code.binary(Operator::Multiply, extent.stride, step),
                });
            }
        }
        view
    }
}
