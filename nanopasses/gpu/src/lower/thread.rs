//! Lowers the statements that one thread runs. A name that the kernel does not bind is the host's, and
//! becomes an argument of the launch when it is first used.

use super::{
    accumulate::Sink,
    arena::Arenas,
    dispatch::Dispatch,
    host::Host,
    view::{Extent, Source, View},
};
use crate::imperative::{self, Space, Step, Value, Writer};
use arrc_analyses::Point;
use arrc_ir::*;
use arrc_plan::{Operand, Register};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{ops::Range, rc::Rc};

/// An array literal up to this length stays in registers.
const MOST_REGISTER_ELEMENTS: usize = 8;

pub struct Thread<'h, 'a> {
    pub host: &'h mut Host<'a>,
    pub names: &'a Names,
    pub code: Writer,
    pub locals: FxHashMap<Name, View>,
    imports: FxHashMap<Name, View>,
    /// The values that the host passed, or that are computed from those alone.
    pub from_host: FxHashSet<Value>,
    /// Where a statement's array will be copied to, so that it may as well be built there.
    pub destinations: FxHashMap<Name, View>,
    /// What each accumulator's root stands for.
    pub sinks: FxHashMap<Name, Rc<Sink>>,
    pub arenas: Arenas,
    pub dispatch: Dispatch<'a>,
    /// The points of the statement that this kernel is for.
    pub span: Range<Point>,
}

impl<'h, 'a> Thread<'h, 'a> {
    pub fn new(host: &'h mut Host<'a>, span: Range<Point>) -> Self {
        let mut code = Writer::default();
        code.kernel.name = format!(
            "{}_{}",
            host.function.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"),
            host.output.kernels.len()
        );
        code.kernel.location = host.program.origins.location(host.origin);
        let (arenas, dispatch) = (Arenas::new(&mut code), Dispatch::new(host));
        let (locals, imports, from_host, destinations, sinks) = Default::default();
        Self { names: host.names, host, code, locals, imports, from_host, destinations, sinks, arenas, dispatch, span }
    }

    pub fn launch(host: &'h mut Host<'a>, statement: &'a Statement<Tiled>, launch: &'a Launch<Tiled>) {
        let span = host.aliases.span(statement.key()).unwrap_or_default();
        let (thread, map) = (Self::new(host, span), &launch.map);
        match launch.tiling {
            Some((_, Tiling::Tiles(shape))) => thread.tiles(&statement.names, map, shape),
            Some((_, Tiling::Workgroups)) => thread.by_workgroups(&statement.names, map),
            None if map.outputs.iter().any(crate::split_segments::combines) => thread.workgroups(&statement.names, map),
            None => thread.points(&statement.names, map),
        }
    }

    pub fn pass_scalar(&mut self, ty: ScalarType, operand: Operand) -> Value {
        if let Operand::Constant(constant) = operand {
            return constant.into();
        }
        self.dispatch.scalars.push(operand);
        self.code.kernel.scalars.push(ty);
        let value = self.code.define_at_start(ty, imperative::Source::Scalar(self.dispatch.scalars.len() - 1));
        self.from_host.insert(value);
        value
    }

    /// Passes an `i64` of the host that is known to be within the limit on sizes, as an `i32`.
    pub fn pass_size(&mut self, operand: Operand) -> Value {
        let size = self.pass_scalar(ScalarType::I64, operand);
        self.as_size(size)
    }

    /// As [`Self::pass_size`], as a `u32`.
    pub fn pass_count(&mut self, operand: Operand) -> Value {
        let size = self.pass_size(operand);
        self.code.at_start(|code| code.convert(ScalarType::U32, size))
    }

    fn as_size(&mut self, passed: Value) -> Value {
        self.code.natural(passed, i32::MAX.into());
        let size = self.code.at_start(|code| code.convert(ScalarType::I32, passed));
        self.from_host.insert(size);
        size
    }

    pub fn pass_array(&mut self, register: Register, element: ScalarType, sizes: &[Value], dense: bool) -> View {
        self.dispatch.arrays.push(register);
        let memory = self.code.memory(element, Space::Device { rank: sizes.len() });
        let source = Source::Memory { memory, allocation: Some(0) };
        self.code.at_start(|code| {
            let mut layout = |position| code.define(ScalarType::I32, imperative::Source::Layout(memory, position));
            let offset = layout(0);
            let mut extent = |(position, size): (usize, &Value)| Extent {
                size: *size,
                stride: if dense && position + 1 == sizes.len() { 1.into() } else { layout(position + 1) },
            };
            View { element, source, offset, dimensions: sizes.iter().enumerate().map(&mut extent).collect() }
        })
    }

    /// Passes a size of the host that is known to be within the limit.
    pub fn import_size(&mut self, size: Atom) -> Value {
        let size = match size {
            Atom::Name(name) => self.import(name).read(&mut self.code),
            Atom::Constant(constant) => constant.into(),
        };
        self.as_size(size)
    }

    pub fn import(&mut self, name: Name) -> View {
        if let Some(view) = self.imports.get(&name) {
            return view.clone();
        }
        let (ty, register) = (self.names.ty(name), self.host.register(name));
        let view = if ty.is_array() {
            let sizes: Vec<Value> = ty.shape().iter().map(|size| self.import_size(*size)).collect();
            self.pass_array(register, ty.element(), &sizes, self.host.dense.contains(&name))
        } else if let Some(&(base, offset)) =
            self.host.offsets.get(&name).filter(|(base, _)| self.imports.contains_key(base))
        {
            let base = self.import(base).read(&mut self.code);
            let sum = self.code.at_start(|code| code.binary(Operator::Add, base, offset));
            self.from_host.insert(sum);
            View::scalar(ty.element(), sum)
        } else {
            View::scalar(ty.element(), self.pass_scalar(ty.element(), Operand::Register(register)))
        };
        self.imports.insert(name, view.clone());
        view
    }

    pub fn view(&mut self, atom: impl Into<Atom>) -> View {
        match atom.into() {
            Atom::Constant(constant) => View::scalar(constant.ty(), constant.into()),
            // Accumulators and tokens have no value at run time.
            Atom::Name(name) if !matches!(self.names.ty(name), Type::Value { .. }) => {
                View::scalar(ScalarType::Bool, true.into())
            }
            Atom::Name(name) => self.locals.get(&name).cloned().unwrap_or_else(|| self.import(name)),
        }
    }

    pub fn views(&mut self, atoms: &[Atom]) -> Vec<View> {
        atoms.iter().map(|atom| self.view(*atom)).collect()
    }

    pub fn scalar(&mut self, atom: Atom) -> Value {
        self.view(atom).read(&mut self.code)
    }

    /// An index or a step, as an `i32`.
    pub fn position(&mut self, atom: Atom) -> Value {
        let value = self.scalar(atom);
        self.code.convert(ScalarType::I32, value)
    }

    /// A size, as the nearest `i32` that is not negative.
    pub fn size(&mut self, atom: Atom) -> Value {
        let value = self.scalar(atom);
        let natural = self.code.binary(Operator::Max, value, 0i64);
        let capped = self.code.binary(Operator::Min, natural, i64::from(i32::MAX));
        let size = self.code.convert(ScalarType::I32, capped);
        if self.from_host.contains(&value) {
            self.from_host.insert(size);
        }
        size
    }

    pub fn sizes(&mut self, shape: &[Atom]) -> Vec<Value> {
        shape.iter().map(|size| self.size(*size)).collect()
    }

    pub fn bind(&mut self, names: &[Name], values: impl IntoIterator<Item = View>) {
        self.locals.extend(names.iter().copied().zip(values));
    }

    /// Binds `i64` names to `i32` indices.
    pub fn bind_indices(&mut self, names: &[Name], indices: &[Value]) {
        for (name, index) in names.iter().zip(indices) {
            let wide = self.code.convert(ScalarType::I64, *index);
            self.locals.insert(*name, View::scalar(ScalarType::I64, wide));
        }
    }

    /// Runs a block whose parameters are bound already.
    pub fn block(&mut self, block: &Block<Tiled>) -> Vec<View> {
        block.statements.iter().for_each(|statement| self.statement(statement));
        self.views(&block.results)
    }

    pub fn call(&mut self, block: &Block<Tiled>, arguments: impl IntoIterator<Item = View>) -> Vec<View> {
        self.bind(&block.parameters, arguments);
        self.block(block)
    }

    pub fn statement(&mut self, statement: &Statement<Tiled>) {
        let around = std::mem::replace(&mut self.host.origin, statement.origin);
        let values = self.expression(statement);
        self.bind(&statement.names, values);
        self.host.origin = around;
    }

    fn expression(&mut self, statement: &Statement<Tiled>) -> Vec<View> {
        let (name, ty) = (statement.key(), self.names.ty(statement.key()));
        let element = ty.element();
        let view = match &statement.expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.view(*value),
            Expression::Coerce(array) => self.view(*array),
            Expression::Trace { values, .. } => return self.views(values),
            Expression::Scalar(operator, operands) => {
                let operands: Vec<Value> = operands.iter().map(|operand| self.scalar(*operand)).collect();
                View::scalar(element, self.code.apply(*operator, &operands))
            }
            Expression::Check { kind, condition, message } => {
                let (check, values) = self.host.describe(*kind, message);
                let (condition, values) =
                    (self.scalar(*condition), values.iter().map(|value| self.scalar(*value)).collect::<Vec<_>>());
                self.require(condition, check, &values);
                return Vec::new();
            }
            Expression::Literal(rows)
                if ty.rank() == 1 && (1..=MOST_REGISTER_ELEMENTS).contains(&rows.len()) && !self.is_consumed(name) =>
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
                    let (place, row) = (array.at(&mut self.code, &[(position as i32).into()]), self.view(*row));
                    self.copy(&place, &row);
                }
                array
            }
            Expression::Constants(values) => {
                if !self.imports.contains_key(&name) {
                    self.host.literal(name, values.iter().copied().map(Operand::Constant).collect());
                }
                let view = self.import(name);
                self.fresh(name, view, None)
            }
            Expression::Blank if self.is_consumed(name) => self.allocate_for(name),
            Expression::Blank => self.replicate(name, Scalar::zero(element).into()),
            Expression::Replicate(value) => self.replicate(name, *value),
            Expression::Iota { start, step } => {
                let (source, sizes) =
                    (Source::Sequence { start: self.scalar(*start), step: self.scalar(*step) }, self.sizes(ty.shape()));
                let view = View::row_major(&mut self.code, element, source, 0.into(), &sizes, 1.into());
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
                    rest.offset = self.code.advance(rest.offset, part.dimensions[0].size, rest.dimensions[0].stride);
                }
                joined
            }
            Expression::Index { array, slice } => self.slice(*array, slice).settled(&mut self.code),
            Expression::Transpose { array, permutation } => {
                let view = self.view(*array);
                View { dimensions: permutation.iter().map(|dimension| view.dimensions[*dimension]).collect(), ..view }
            }
            Expression::Reshape(array) => {
                let sizes = self.sizes(ty.shape());
                self.view(*array).reshaped(&mut self.code, &sizes)
            }
            Expression::Update { array, slice, value } => {
                let (place, value) = (self.slice(*array, slice), self.view(*value));
                self.copy(&place, &value);
                self.view(*array)
            }
            Expression::If { condition, then, otherwise } => {
                return self.branch(&statement.names, *condition, [then, otherwise]);
            }
            Expression::Loop { form, initial, body } => return self.repeat(*form, initial, body),
            Expression::Map(map) => return self.map(&statement.names, map),
            Expression::WithAccumulators { targets, body } => return self.with_accumulators(targets, body),
            Expression::Accumulate { accumulator, slice, values } => {
                self.accumulate(*accumulator, slice, values);
                return Vec::new();
            }
            Expression::Call { .. } | Expression::Launch(..) => {
                self.host.fault("a kernel holds a call or a launch");
                return Vec::new();
            }
            Expression::Derivative { gate, .. } | Expression::CustomRule { gate, .. } => match *gate {},
        };
        vec![view]
    }

    /// Fails the check, with these integers for its message, unless the condition holds.
    pub fn require(&mut self, condition: Value, check: u32, values: &[Value]) {
        self.code.enter();
        let values = values.iter().map(|value| self.code.convert(ScalarType::I64, *value)).collect();
        self.code.push(Step::Fail { check, values });
        let fail = self.code.leave();
        self.code.branch(condition, Vec::new(), fail);
    }

    pub fn is_consumed(&self, name: Name) -> bool {
        self.host.aliases.is_consumed_during(name, self.span.clone())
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
        view.dimensions.splice(..0, outer.into_iter().map(|size| Extent { size, stride: 0.into() }));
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
                view.dimensions
                    .push(Extent { size, stride: self.code.binary(Operator::Multiply, extent.stride, step) });
            }
        }
        view
    }
}
