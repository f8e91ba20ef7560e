//! A kernel while it is written, and its arguments.
//!
//! The scope analysis tells which names are the host's. Each is passed when it is first used, so that a kernel
//! gets no array that it does not touch.

use super::context::{Context, Part};
use super::state::{Arenas, Log, Sink};
use super::view::{Extent, Source, View};
use crate::imperative::{self, Cell, MemoryId, Space, Value, Writer};
use crate::job::{Call, Quantity, Scratch, ScratchNeeds, Storage};
use crate::tuning::Tuning;
use arrc_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

pub struct Thread<'a> {
    pub context: &'a Context<'a>,
    pub names: &'a Names,
    pub tuning: &'a Tuning,
    /// The code that the kernel is made from.
    pub parts: Vec<Part<'a>>,
    /// The origin of the statement being written.
    pub origin: Origin,
    pub error: Option<PassError>,

    pub code: Writer,
    pub call: Call,
    pub needs: ScratchNeeds,

    pub locals: FxHashMap<Name, View>,
    imports: FxHashMap<Storage, View>,
    passed: FxHashMap<Quantity, Value>,
    /// The values that the host passed, or that are computed from those alone.
    pub from_host: FxHashSet<Value>,
    /// Where a statement's array will be copied to, so that it may as well be built there.
    pub destinations: FxHashMap<Name, View>,
    /// What each accumulator's root stands for.
    pub sinks: FxHashMap<Name, Rc<Sink>>,
    /// The sinks that have bins in workgroup memory.
    pub binned: Vec<Rc<Sink>>,
    pub logs: Vec<Log<'a>>,
    pub arenas: Arenas,
    /// Whether the thread meets no barrier. Only then may it have arrays of its own, since there may not be room
    /// for a whole workgroup's.
    pub works_alone: bool,
    /// Whether a point may write one place of a scatter twice, and so must be able to replace its own value.
    pub may_rewrite: bool,
    /// How many turns of the program's loops the thread has begun, if those are limited.
    pub turns: Option<Cell>,
    /// The number of the point that it is at, if it has points of its own.
    pub point: Option<Value>,
    number: Option<Value>,
}

impl<'a> Thread<'a> {
    pub fn new(context: &'a Context<'a>, origin: Origin) -> Self {
        let mut code = Writer::default();
        code.kernel.location = context.program.origins.location(origin);
        let tops = [(); 2].map(|()| code.cell(ScalarType::I32));
        Self {
            context,
            names: &context.program.names,
            tuning: context.tuning,
            parts: Vec::new(),
            origin,
            error: None,
            code,
            call: Call::default(),
            needs: ScratchNeeds::default(),
            locals: FxHashMap::default(),
            imports: FxHashMap::default(),
            passed: FxHashMap::default(),
            from_host: FxHashSet::default(),
            destinations: FxHashMap::default(),
            sinks: FxHashMap::default(),
            binned: Vec::new(),
            logs: Vec::new(),
            arenas: Arenas {
                slices: [None; 2],
                tops,
                by_workgroups: false,
            },
            works_alone: false,
            may_rewrite: false,
            turns: None,
            point: None,
            number: None,
        }
    }

    /// Notes that an invariant is broken. The kernel is then not used.
    pub fn fault(&mut self, message: &str) {
        self.error
            .get_or_insert(PassError::internal(message).or_at(self.origin));
    }

    /// Whether the name is the host's.
    pub fn is_argument(&self, name: Name) -> bool {
        self.parts
            .iter()
            .any(|part| part.free.binary_search(&name).is_ok())
    }

    /// Whether the kernel overwrites memory that the name may refer to.
    pub fn is_consumed(&self, name: Name) -> bool {
        let mut spans = self.parts.iter().filter_map(|part| part.points.clone());
        spans.any(|points| self.context.aliases.is_consumed_during(name, points))
    }

    /// The number of this thread in the whole launch, a `u32`.
    pub fn thread_number(&mut self) -> Value {
        *self.number.get_or_insert_with(|| {
            self.code.at_start(|code| {
                let [group, lane] = [imperative::Source::Group, imperative::Source::Lane]
                    .map(|source| code.define(ScalarType::U32, source));
                code.advance(lane, group, code.kernel.threads)
            })
        })
    }

    /// The number of points in a space, which the host holds to the limit on sizes.
    pub fn width_of(&mut self, space: &[Atom]) -> Quantity {
        let width = self.call.formulas.volume(space);
        self.call.widths.push(width);
        width
    }

    /// The arrays that a launch gives, which the host allocates.
    pub fn outputs(&mut self, names: &[Name]) -> Vec<Option<View>> {
        let output = |&name: &Name| {
            self.names.ty(name).is_array().then(|| {
                self.call.outputs.push(name);
                self.import(name)
            })
        };
        names.iter().map(output).collect()
    }

    pub fn new_demand(&mut self) -> usize {
        self.needs.demands += 1;
        self.needs.demands - 1
    }

    /// The `u32` in which threads record what they wanted for a demand.
    pub fn demand_place(&mut self, demand: usize) -> (MemoryId, Value) {
        let element = self
            .pass_scratch(Scratch::Wanted, ScalarType::U32, &[])
            .at(&mut self.code, &[(demand as i32).into()]);
        self.place(&element)
    }

    pub fn pass_scalar(&mut self, ty: ScalarType, quantity: impl Into<Quantity>) -> Value {
        let quantity = quantity.into();
        if let Some(constant) = quantity.constant() {
            return constant.into();
        }
        *self.passed.entry(quantity).or_insert_with(|| {
            self.call.scalars.push(quantity);
            self.code.kernel.scalars.push(ty);
            let value = self
                .code
                .define_at_start(ty, imperative::Source::Scalar(self.call.scalars.len() - 1));
            self.from_host.insert(value);
            value
        })
    }

    /// Passes an `i64` of the host that is known to be within the limit on sizes, as an `i32`.
    pub fn pass_size(&mut self, quantity: impl Into<Quantity>) -> Value {
        let size = self.pass_scalar(ScalarType::I64, quantity);
        self.as_size(size)
    }

    /// As [`Self::pass_size`], as a `u32`.
    pub fn pass_count(&mut self, quantity: impl Into<Quantity>) -> Value {
        let size = self.pass_size(quantity);
        self.code
            .at_start(|code| code.convert(ScalarType::U32, size))
    }

    fn as_size(&mut self, passed: Value) -> Value {
        self.code.natural(passed, i32::MAX.into());
        let size = self
            .code
            .at_start(|code| code.convert(ScalarType::I32, passed));
        self.from_host.insert(size);
        size
    }

    /// Passes a scratch array with rows of this shape. The kernel does not learn how many there are.
    pub fn pass_scratch(&mut self, scratch: Scratch, element: ScalarType, row: &[Atom]) -> View {
        self.pass_array(
            Storage::Scratch(scratch),
            element,
            &[&[0.into()], row].concat(),
            true,
        )
    }

    fn pass_array(
        &mut self,
        storage: Storage,
        element: ScalarType,
        shape: &[Atom],
        dense: bool,
    ) -> View {
        if let Some(view) = self.imports.get(&storage) {
            return view.clone();
        }
        let sizes: Vec<Value> = shape.iter().map(|size| self.import_size(*size)).collect();
        self.call.arrays.push(storage);
        let memory = self
            .code
            .memory(element, Space::Device { rank: sizes.len() });
        let source = Source::Memory(memory);
        let view = self.code.at_start(|code| {
            let mut layout = |position| {
                code.define(
                    ScalarType::I32,
                    imperative::Source::Layout(memory, position),
                )
            };
            let offset = layout(0);
            let mut extent = |(position, size): (usize, &Value)| Extent {
                size: *size,
                stride: if dense && position + 1 == sizes.len() {
                    1.into()
                } else {
                    layout(position + 1)
                },
            };
            View {
                element,
                source,
                offset,
                dimensions: sizes.iter().enumerate().map(&mut extent).collect(),
            }
        });
        self.imports.insert(storage, view.clone());
        view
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
        let (ty, context) = (self.names.ty(name), self.context);
        if ty.is_array() {
            return self.pass_array(
                Storage::Array(name),
                ty.element(),
                ty.shape(),
                context.layouts.is_dense(name),
            );
        }
        let [quantity, base] = [
            name,
            context.offsets.get(&name).map_or(name, |(base, _)| *base),
        ]
        .map(|name| Quantity::Atom(name.into()));
        if let (Some(&(_, offset)), Some(&base), None) = (
            context.offsets.get(&name),
            self.passed.get(&base),
            self.passed.get(&quantity),
        ) {
            let sum = self
                .code
                .at_start(|code| code.binary(Operator::Add, base, offset));
            self.from_host.insert(sum);
            self.passed.insert(quantity, sum);
        }
        View::scalar(ty.element(), self.pass_scalar(ty.element(), quantity))
    }

    pub fn view(&mut self, atom: impl Into<Atom>) -> View {
        match atom.into() {
            Atom::Constant(constant) => View::scalar(constant.ty(), constant.into()),
            // Accumulators and tokens have no value at run time.
            Atom::Name(name) if !matches!(self.names.ty(name), Type::Value { .. }) => {
                View::scalar(ScalarType::Bool, true.into())
            }
            Atom::Name(name) if self.is_argument(name) => self.import(name),
            Atom::Name(name) => self.locals.get(&name).cloned().unwrap_or_else(|| {
                self.fault(&format!(
                    "a kernel uses `{}` before it has a value",
                    self.names.hint(name)
                ));
                self.import(name)
            }),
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
        let capped = self
            .code
            .binary(Operator::Min, natural, i64::from(i32::MAX));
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
            self.locals
                .insert(*name, View::scalar(ScalarType::I64, wide));
        }
    }
}
