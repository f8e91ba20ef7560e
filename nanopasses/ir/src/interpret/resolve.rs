//! Resolves names to slots, and statements to instructions.
//!
//! A statement that only renames a value, or updates it in place, shares its operand's slot.

use super::code::*;
use super::emit::Emitter;
use crate::*;
use rustc_hash::FxHashMap;

pub type Resolved<T> = Result<T, PassError>;

pub fn resolve<L: Language>(program: &Program<L>) -> Resolved<Code> {
    let names = &program.names;
    let mut resolver =
        Resolver { names, slots: vec![None; names.count()], targets: FxHashMap::default(), out: Emitter::default() };
    let routines = program.functions.iter().map(|function| resolver.function(function)).collect::<Resolved<_>>()?;
    let entries = program.entries.iter().map(|entry| (entry.name.clone(), entry.function.index())).collect();
    Ok(Code { routines, entries, origins: program.origins.clone(), ..resolver.out.code })
}

pub struct Resolver<'a, L: Language> {
    pub names: &'a Names,
    slots: Vec<Option<Slot>>,
    /// What each accumulator's root stands for.
    pub targets: FxHashMap<Name, &'a Target<L>>,
    pub out: Emitter,
}

impl<'a, L: Language> Resolver<'a, L> {
    fn function(&mut self, function: &'a Function<L>) -> Resolved<Routine> {
        let (start, registers, arrays) = (self.out.here(), self.out.code.registers.len(), self.out.code.array_slots);
        let body = &function.body;
        let parameters = self.fresh(&body.parameters);
        self.block(body, &parameters)?;
        let results = self.typed(&body.results)?;
        let parameters = body.parameters.iter().zip(parameters).map(|(&name, slot)| self.with_type(name.into(), slot));
        let parameters = parameters.collect();
        self.out.finish_function();
        let (registers, arrays) = (registers..self.out.code.registers.len(), arrays..self.out.code.array_slots);
        Ok(Routine { start, parameters, results, registers, arrays, constant: function.kind == FunctionKind::Constant })
    }

    fn fresh(&mut self, names: &[Name]) -> Vec<Slot> {
        let slot = |&name| match self.names.ty(name) {
            ty if ty.is_scalar() => Slot::Scalar(self.out.register()),
            ty if ty.is_array() => Slot::Array(self.out.array_slot()),
            _ => Slot::Nothing,
        };
        names.iter().map(slot).collect()
    }

    fn bind(&mut self, names: &[Name], slots: &[Slot]) -> Resolved<()> {
        if names.len() != slots.len() {
            return Err(PassError::internal(format!("{} names are bound to {} values", names.len(), slots.len())));
        }
        names.iter().zip(slots).for_each(|(name, &slot)| self.slots[name.index()] = Some(slot));
        Ok(())
    }

    pub fn slot(&mut self, atom: Atom) -> Resolved<Slot> {
        match atom {
            Atom::Constant(value) => Ok(Slot::Scalar(self.out.constant(value.bits()))),
            Atom::Name(name) => match self.slots[name.index()] {
                Some(slot) => Ok(self.out.used(slot)),
                None => Err(PassError::internal(format!("`{}` is not in scope", self.names.hint(name)))),
            },
        }
    }

    pub fn slots(&mut self, atoms: &[Atom]) -> Resolved<Vec<Slot>> {
        atoms.iter().map(|&atom| self.slot(atom)).collect()
    }

    pub fn register(&mut self, atom: Atom) -> Resolved<Register> {
        self.slot(atom).and_then(register)
    }

    pub fn registers(&mut self, atoms: &[Atom]) -> Resolved<Vec<Register>> {
        atoms.iter().map(|&atom| self.register(atom)).collect()
    }

    pub fn array(&mut self, name: Name) -> Resolved<ArraySlot> {
        match self.slot(name.into())? {
            Slot::Array(array) => Ok(array),
            _ => Err(PassError::internal(format!("`{}` is not an array", self.names.hint(name)))),
        }
    }

    fn with_type(&self, atom: Atom, slot: Slot) -> Typed {
        let ty = self.names.type_of(atom);
        Typed { slot, element: ty.element(), rank: ty.rank() }
    }

    fn typed(&mut self, atoms: &[Atom]) -> Resolved<Vec<Typed>> {
        atoms.iter().map(|&atom| self.slot(atom).map(|slot| self.with_type(atom, slot))).collect()
    }

    /// A new array with the type of `name`.
    pub fn allocate(&mut self, name: Name) -> Resolved<ArraySlot> {
        let ty = self.names.ty(name);
        let (shape, to) = (self.registers(ty.shape())?, self.out.array_slot());
        self.out.bulk(Bulk::Allocate { to, element: ty.element(), shape });
        Ok(to)
    }

    /// Emits a block whose parameters are in `arguments`, and gives the slots of its results.
    pub fn block(&mut self, block: &'a Block<L>, arguments: &[Slot]) -> Resolved<Vec<Slot>> {
        let outer = self.out.origin;
        self.bind(&block.parameters, arguments)?;
        for statement in &block.statements {
            self.out.origin = statement.origin;
            let bound = self.statement(statement).and_then(|slots| self.bind(&statement.names, &slots));
            bound.map_err(|error| error.or_at(statement.origin))?;
            self.out.release();
        }
        self.out.origin = outer;
        self.slots(&block.results)
    }

    fn statement(&mut self, statement: &'a Statement<L>) -> Resolved<Vec<Slot>> {
        match &statement.expression {
            Expression::Trace { label, values } => {
                let traced = self.typed(values)?;
                self.out.bulk(Bulk::Trace { label: label.clone(), values: traced });
                self.slots(values)
            }
            Expression::If { condition, then, otherwise } => {
                let (condition, results) = (self.register(*condition)?, self.fresh(&statement.names));
                let skip_then = self.out.emit(Instruction::JumpUnless { condition, target: 0 });
                let values = self.block(then, &[])?;
                self.out.move_all(&results, &values);
                let skip_otherwise = self.out.emit(Instruction::Jump(0));
                self.out.land(skip_then);
                let values = self.block(otherwise, &[])?;
                self.out.move_all(&results, &values);
                self.out.land(skip_otherwise);
                Ok(results)
            }
            Expression::Loop { form, initial, body } => self.sequential_loop(*form, initial, body),
            Expression::Call { function, arguments } => {
                let (arguments, results) = (self.slots(arguments)?, self.fresh(&statement.names));
                self.out.bulk(Bulk::Call { routine: function.index(), arguments, results: results.clone() });
                Ok(results)
            }
            Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => self.map(map, &statement.names),
            Expression::WithAccumulators { targets, body } => self.with_accumulators(targets, body),
            Expression::Accumulate { accumulator, slice, values } => {
                self.accumulate(*accumulator, slice, values).map(|()| vec![Slot::Nothing])
            }
            Expression::CustomRule { function, arguments, .. } => {
                let arguments = self.slots(arguments)?;
                Ok(self.block(function, &arguments)?.into_iter().map(|result| self.out.copy(result)).collect())
            }
            Expression::Derivative { .. } => Err(PassError::unsupported("a derivative must be expanded to be run")),
            single => Ok(vec![self.single(single, statement.key())?]),
        }
    }

    fn sequential_loop(&mut self, form: LoopForm, initial: &[Atom], body: &'a Block<L>) -> Resolved<Vec<Slot>> {
        let carried: Vec<Slot> = self.slots(initial)?.into_iter().map(|value| self.out.duplicate(value)).collect();
        if let LoopForm::For(bound) = form {
            let (ty, bound) = (self.names.element_of(bound), self.register(bound)?);
            let bound = self.out.apply(Operator::Convert(ScalarType::I64), ty, &[bound]);
            let open = self.out.open_loop(bound);
            let next = self.block(body, &[&[Slot::Scalar(open.counter)], &carried[..]].concat())?;
            self.out.move_all(&carried, &next);
            self.out.close_loop(open);
        } else {
            let condition = register(carried.first().copied().unwrap_or(Slot::Nothing))?;
            let enter = self.out.emit(Instruction::JumpUnless { condition, target: 0 });
            self.out.repeat();
            let next = self.block(body, &carried)?;
            self.out.move_all(&carried, &next);
            self.out.emit(Instruction::JumpIf { condition, target: enter + 1 });
            self.out.end_repeat();
            self.out.land(enter);
        }
        Ok(carried)
    }

    /// The forms that have one result and no blocks.
    fn single(&mut self, expression: &Expression<L>, name: Name) -> Resolved<Slot> {
        Ok(match expression {
            Expression::Atom(value) | Expression::Opaque(value) => self.slot(*value)?,
            Expression::Coerce(array) => self.slot((*array).into())?,
            Expression::Scalar(operator, operands) => {
                let ty = operands.first().map_or(ScalarType::Bool, |&first| self.names.element_of(first));
                let operands = self.registers(operands)?;
                Slot::Scalar(self.out.apply(*operator, ty, &operands))
            }
            Expression::Check { condition, message, .. } => {
                let piece = |part: &MessagePart| match part {
                    MessagePart::Text(text) => Ok(Piece::Text(text.clone())),
                    MessagePart::Value(value) => {
                        Ok(Piece::Value(self.register(*value)?, self.names.element_of(*value)))
                    }
                };
                let message = message.iter().map(piece).collect::<Resolved<_>>()?;
                let condition = self.register(*condition)?;
                self.out.emit(Instruction::Check { condition, message });
                Slot::Nothing
            }
            Expression::Copy(array) => self.slot((*array).into()).map(|array| self.out.copy(array))?,
            Expression::Index { array, slice } => {
                let (array, cuts) = (self.array(*array)?, self.cuts(slice)?);
                match points(&cuts) {
                    Some(indices) => self.out.load(array, indices.len(), &indices),
                    None => Slot::Array(self.out.slice(array, cuts)),
                }
            }
            Expression::Update { array, slice, value } => {
                let (array, cuts, from) = (self.array(*array)?, self.cuts(slice)?, self.slot(*value)?);
                if let Some(indices) = points(&cuts) {
                    self.out.store(array, &indices, from);
                } else {
                    let to = self.out.slice(array, cuts);
                    self.out.bulk(Bulk::Assign { to, from });
                }
                Slot::Array(array)
            }
            Expression::Transpose { array, permutation } => {
                let (from, to) = (self.array(*array)?, self.out.array_slot());
                self.out.bulk(Bulk::Transpose { to, from, permutation: permutation.clone() });
                Slot::Array(to)
            }
            Expression::Reshape(array) => {
                let (from, shape) = (self.array(*array)?, self.registers(self.names.shape(name))?);
                let to = self.out.array_slot();
                self.out.bulk(Bulk::Reshape { to, from, shape });
                Slot::Array(to)
            }
            Expression::Blank if !self.names.ty(name).is_array() => Slot::Scalar(self.out.constant(0)),
            Expression::Replicate(value) if !self.names.ty(name).is_array() => self.slot(*value)?,
            constructor => {
                let to = self.allocate(name)?;
                self.fill(to, constructor)?;
                Slot::Array(to)
            }
        })
    }

    /// Fills a new array.
    fn fill(&mut self, to: ArraySlot, constructor: &Expression<L>) -> Resolved<()> {
        let bulk = match constructor {
            Expression::Literal(rows) => {
                for (position, &row) in rows.iter().enumerate() {
                    let (index, row) = (self.out.constant(position as u64), self.slot(row)?);
                    self.out.store(to, &[index], row);
                }
                return Ok(());
            }
            Expression::Concat(arrays) => {
                let (mut start, step) = (self.out.constant(0), self.out.constant(1));
                for &array in arrays {
                    let from = Slot::Array(self.array(array)?);
                    let count = self.register(self.names.shape(array)[0])?;
                    let to = self.out.slice(to, vec![Cut::Range { start, count, step }]);
                    self.out.bulk(Bulk::Assign { to, from });
                    start = self.out.apply(Operator::Add, ScalarType::I64, &[start, count]);
                }
                return Ok(());
            }
            Expression::Constants(values) => {
                let bytes = |value: &Scalar| value.bits().to_le_bytes().into_iter().take(value.ty().bytes());
                Bulk::Constants { to, bytes: values.iter().flat_map(bytes).collect() }
            }
            Expression::Iota { start, step } => {
                Bulk::Iota { to, start: self.register(*start)?, step: self.register(*step)? }
            }
            Expression::Replicate(value) => Bulk::Assign { to, from: self.slot(*value)? },
            _ => return Ok(()),
        };
        self.out.bulk(bulk);
        Ok(())
    }

    pub fn cuts(&mut self, slice: &[Dimension]) -> Resolved<Vec<Cut>> {
        let cut = |dimension: &Dimension| match *dimension {
            Dimension::At(index) => self.register(index).map(Cut::At),
            Dimension::Range { start, count, step } => Ok(Cut::Range {
                start: self.register(start)?,
                count: self.register(count)?,
                step: self.register(step)?,
            }),
        };
        slice.iter().map(cut).collect()
    }
}

pub fn register(slot: Slot) -> Resolved<Register> {
    match slot {
        Slot::Scalar(register) => Ok(register),
        _ => Err(PassError::internal("an operand that should be a scalar is not")),
    }
}

/// The indices of a slice that has no ranges.
fn points(cuts: &[Cut]) -> Option<Vec<Register>> {
    cuts.iter().map(|cut| if let Cut::At(index) = *cut { Some(index) } else { None }).collect()
}
