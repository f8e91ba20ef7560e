//! What every part of the emitter shares.

use crate::support::{self, CallSite, Fault};
use arrc_machine::{RoutineCall, Slot};
use arrc_plan::loops::{self, Operand, Type, Variable};
use arrc_values::{Scalar, ScalarType};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self, AbiParam, BlockArg, InstBuilder, MemFlagsData, Value, types::*};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashMap;
use std::mem::offset_of;
use std::sync::Arc;

/// Something to compile.
#[derive(Clone)]
pub struct Unit<'a> {
    pub function: &'a loops::Function,
    pub body: &'a loops::Block,
    /// For a task, the variables that it takes from the function around it.
    pub captures: Option<Vec<Variable>>,
}

impl<'a> Unit<'a> {
    pub fn function(function: &'a loops::Function) -> Self {
        Self {
            function,
            body: &function.body,
            captures: None,
        }
    }
}

/// What generated code refers to by address.
#[derive(Default)]
pub struct Tables {
    pub routines: Vec<Arc<RoutineCall>>,
    pub calls: Vec<Arc<CallSite>>,
    pub faults: Vec<Arc<Fault>>,
}

/// Adds an item to a table, and gives its address.
pub fn keep<T>(table: &mut Vec<Arc<T>>, item: T) -> i64 {
    Arc::as_ptr(table.push_mut(Arc::new(item))).expose_provenance() as i64
}

pub fn words_signature(processor: &dyn TargetIsa, words: usize) -> ir::Signature {
    let (params, returns) = (vec![AbiParam::new(I64); words], vec![AbiParam::new(I64)]);
    ir::Signature {
        params,
        returns,
        call_conv: processor.default_call_conv(),
    }
}

/// That of [`support::Generated`].
pub fn generated_signature(processor: &dyn TargetIsa) -> ir::Signature {
    words_signature(processor, 3)
}

#[derive(Clone, Copy)]
pub struct Buffer {
    /// 0 for a buffer on the stack.
    pub slot: Value,
    pub data: Value,
    pub length: Value,
}

#[derive(Clone)]
pub enum Held {
    Scalar(Value),
    /// Its registers. Those of `bool`s are masks, with lanes of 32 or 64 bits.
    Vector(Vec<Value>),
    Buffer(Buffer),
}

pub struct Emitter<'a, 'b> {
    pub code: FunctionBuilder<'b>,
    pub processor: &'b dyn TargetIsa,
    pub function: &'a loops::Function,
    pub units: &'b mut Vec<Unit<'a>>,
    pub tables: &'b mut Tables,
    pub held: FxHashMap<Variable, Held>,
    pub derived: FxHashMap<(Value, Derived), Value>,
    pub places: FxHashMap<Value, ir::StackSlot>,
    /// The buffers that live on the stack: always, with this length, or else if they turn out to be small.
    pub local: FxHashMap<Variable, Option<usize>>,
    pub context: Value,
    /// Where arguments and results pass as words.
    pub scratch: ir::StackSlot,
    pub support: ir::SigRef,
    /// The block that gives up after a failure, and the one that first reports a [`Fault`].
    pub failed: ir::Block,
    pub faulted: ir::Block,
    /// Where the sweep being written leaves to.
    pub leave: Option<ir::Block>,
    /// Whether that sweep has had its [`Commit`](loops::Expression::Commit).
    pub is_committed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Derived {
    /// A scalar in every lane of this type.
    Splat(ir::Type),
    /// From a length, the number of indices at which this many lanes fit.
    Starts(u8),
    /// The value itself, once it is stored for [`Emitter::parked`].
    Parked,
    /// From the context, the address of its cancellation flag.
    Flag,
}

/// A `bool` is a byte, and an `f16` its bits.
pub fn machine_type(ty: ScalarType) -> ir::Type {
    match ty {
        ScalarType::F32 => F32,
        ScalarType::F64 => F64,
        _ => [I8, I16, I32, I64][ty.bytes().ilog2() as usize],
    }
}

/// A mask's lanes have 32 bits, unless its maker's had 64.
pub fn register_type(element: ScalarType) -> ir::Type {
    match element {
        ScalarType::F32 => F32X4,
        ScalarType::F64 => F64X2,
        _ if element.bytes() == 8 => I64X2,
        _ => I32X4,
    }
}

pub fn arguments(values: &[Value]) -> Vec<BlockArg> {
    values.iter().copied().map(BlockArg::Value).collect()
}

/// For what is there for as long as the code can name it.
pub const FIXED: MemFlagsData = MemFlagsData::trusted().with_readonly().with_can_move();
pub const TRUSTED: MemFlagsData = MemFlagsData::trusted();

impl Emitter<'_, '_> {
    pub fn ty(&self, operand: impl Into<Operand>) -> Type {
        operand.into().ty(&self.function.types)
    }

    pub fn type_of(&self, value: Value) -> ir::Type {
        self.code.func.dfg.value_type(value)
    }

    pub fn word(&mut self, value: i64) -> Value {
        self.code.ins().iconst(I64, value)
    }

    pub fn constant(&mut self, value: Scalar) -> Value {
        match machine_type(value.ty()) {
            F32 => self
                .code
                .ins()
                .f32const(Ieee32::with_bits(value.bits() as u32)),
            F64 => self.code.ins().f64const(Ieee64::with_bits(value.bits())),
            ty => self.code.ins().iconst(ty, value.bits() as i64),
        }
    }

    pub fn get(&mut self, operand: impl Into<Operand>) -> Held {
        match operand.into() {
            Operand::Constant(value) => Held::Scalar(self.constant(value)),
            Operand::Variable(variable) => self.held[&variable].clone(),
        }
    }

    /// A scalar, or a buffer's slot.
    pub fn scalar(&mut self, operand: impl Into<Operand>) -> Value {
        match self.get(operand) {
            Held::Scalar(value) | Held::Buffer(Buffer { slot: value, .. }) => value,
            Held::Vector(_) => unreachable!("the verifier wants a scalar here"),
        }
    }

    pub fn buffer(&self, variable: Variable) -> Buffer {
        match self.held[&variable] {
            Held::Buffer(buffer) => buffer,
            _ => unreachable!("the verifier wants a buffer here"),
        }
    }

    /// Binds a scalar, or a buffer to its slot.
    pub fn define(&mut self, variable: Variable, value: Value) {
        let mut field = |offset: usize| self.code.ins().load(I64, FIXED, value, offset as i32);
        let held = match self.function.types[variable.index()] {
            Type::Buffer(_) => Held::Buffer(Buffer {
                slot: value,
                data: field(offset_of!(Slot, data)),
                length: field(offset_of!(Slot, length)),
            }),
            _ => Held::Scalar(value),
        };
        self.held.insert(variable, held);
    }

    /// The same bits as another type.
    pub fn reinterpret(&mut self, ty: ir::Type, value: Value) -> Value {
        let order = MemFlagsData::new().with_endianness(ir::Endianness::Little);
        let flags = if ty.is_vector() {
            order
        } else {
            MemFlagsData::new()
        };
        if self.type_of(value) == ty {
            value
        } else {
            self.code.ins().bitcast(ty, flags, value)
        }
    }

    /// An integer at another width.
    pub fn resize(&mut self, ty: ir::Type, value: Value, signed: bool) -> Value {
        match self.type_of(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.code.ins().ireduce(ty, value),
            _ if signed => self.code.ins().sextend(ty, value),
            _ => self.code.ins().uextend(ty, value),
        }
    }

    /// A scalar's bits, extended with zeros.
    pub fn bits(&mut self, value: Value) -> Value {
        let bits = self.reinterpret(self.type_of(value).as_int(), value);
        self.resize(I64, bits, false)
    }

    pub fn store_words(&mut self, address: Value, values: &[Value]) {
        for (value, offset) in values.iter().zip((0..).step_by(8)) {
            let word = self.bits(*value);
            self.code.ins().store(TRUSTED, word, address, offset);
        }
    }

    /// Binds variables to the words from this position on.
    pub fn load_words(&mut self, address: Value, first: usize, variables: &[Variable]) {
        for (variable, position) in variables.iter().zip(first..) {
            let ty = self.ty(*variable);
            let ty = if ty.is_buffer() {
                I64
            } else {
                machine_type(ty.element())
            };
            let value = self
                .code
                .ins()
                .load(ty, TRUSTED, address, 8 * position as i32);
            self.define(*variable, value);
        }
    }

    /// Puts the values in the scratch words, of which there are at least `room`, and gives their address.
    pub fn pass(&mut self, values: &[Value], room: usize) -> Value {
        let size = &mut self.code.func.sized_stack_slots[self.scratch].size;
        *size = (*size).max(8 * room.max(values.len()) as u32);
        let address = self.code.ins().stack_addr(I64, self.scratch, 0);
        self.store_words(address, values);
        address
    }

    /// Calls a function of the [`support`], with zeros for the arguments that it ignores.
    pub fn call_support(&mut self, function: *const (), given: &[Value]) -> Value {
        let (address, zero) = (self.word(function.expose_provenance() as i64), self.word(0));
        let all = [0, 1, 2, 3].map(|position| given.get(position).copied().unwrap_or(zero));
        let call = self.code.ins().call_indirect(self.support, address, &all);
        self.code.inst_results(call)[0]
    }

    /// Calls a function of the support with the context, and gives up if it fails.
    pub fn try_support(&mut self, function: *const (), [first, second, third]: [Value; 3]) {
        let context = self.parked(self.context);
        let (status, next) = (
            self.call_support(function, &[context, first, second, third]),
            self.code.create_block(),
        );
        self.code.ins().brif(status, self.failed, &[], next, &[]);
        self.code.switch_to_block(next);
    }

    pub fn cold_block(&mut self) -> ir::Block {
        let block = self.code.create_block();
        self.code.set_cold_block(block);
        block
    }

    /// Ends the block with a choice between the usual way, whose block it gives, and a rare one.
    fn unless(&mut self, condition: Value, rare: ir::Block) -> ir::Block {
        let next = self.code.create_block();
        self.code.ins().brif(condition, next, &[], rare, &[]);
        next
    }

    /// What `derive` makes of a value. It is written once, just after the value, and so outside later loops.
    pub fn derived(
        &mut self,
        value: Value,
        what: Derived,
        derive: impl FnOnce(&mut FuncCursor) -> Value,
    ) -> Value {
        self.code.ensure_inserted_block();
        let cursor = FuncCursor::new(self.code.func);
        *self.derived.entry((value, what)).or_insert_with(|| {
            derive(&mut match cursor.func.dfg.value_def(value) {
                ir::ValueDef::Result(instruction, _) => cursor.after_inst(instruction),
                other => cursor.at_first_insertion_point(other.unwrap_block()),
            })
        })
    }

    /// The value of an integer constant, as if it were signed.
    pub fn known(&self, value: Value) -> Option<i64> {
        let (flow, spare) = (&self.code.func.dfg, 64 - self.type_of(value).bits());
        match flow.insts[flow.value_def(value).inst()?] {
            ir::InstructionData::UnaryImm { imm, .. } => Some(imm.bits() << spare >> spare),
            _ => None,
        }
    }

    /// A word that a loop only reads, loaded afresh from a place of its own on the stack. Left in a register,
    /// it would be spilt anyway, and Cranelift then stores it again in every iteration.
    pub fn parked(&mut self, value: Value) -> Value {
        if let Some(constant) = self.known(value) {
            let ty = self.type_of(value);
            return self.code.ins().iconst(ty, constant);
        }
        if !self.places.contains_key(&value) {
            let place = self.code.create_sized_stack_slot(ir::StackSlotData::new(
                ir::StackSlotKind::ExplicitSlot,
                8,
                3,
            ));
            self.derived(value, Derived::Parked, |code| {
                let address = code.ins().stack_addr(I64, place, 0);
                code.ins().store(TRUSTED, value, address, 0);
                value
            });
            self.places.insert(value, place);
        }
        let (address, ty) = (
            self.code.ins().stack_addr(I64, self.places[&value], 0),
            self.type_of(value),
        );
        self.code.ins().load(ty, TRUSTED, address, 0)
    }

    /// The same constant in every lane.
    pub fn repeated(&mut self, ty: ir::Type, value: Scalar) -> Value {
        let bits = if value == true.into() {
            u64::MAX
        } else {
            value.integer().map_or(value.bits(), |number| number as u64)
        };
        let lane = &bits.to_le_bytes()[..ty.lane_bits() as usize / 8];
        let constant = self
            .code
            .func
            .dfg
            .constants
            .insert(lane.repeat(ty.lane_count() as usize).into());
        self.code.ins().vconst(ty, constant)
    }

    /// Goes on if the condition holds, and otherwise to a block with no parameters.
    pub fn continue_if(&mut self, condition: Value, otherwise: ir::Block) {
        let next = self.unless(condition, otherwise);
        self.code.switch_to_block(next);
    }

    /// Fails unless the condition holds. The operands are the integers of the message.
    pub fn require(&mut self, condition: Value, fault: Fault, operands: &[Operand]) {
        let fails = self.cold_block();
        let next = self.unless(condition, fails);
        self.code.switch_to_block(fails);
        let values: Vec<Value> = operands
            .iter()
            .map(|operand| self.scalar(*operand))
            .collect();
        self.pass(&values, 0);
        let fault = keep(&mut self.tables.faults, fault);
        let fault = self.word(fault);
        self.code.ins().jump(self.faulted, &arguments(&[fault]));
        self.code.switch_to_block(next);
    }

    /// Fills in the blocks that failures lead to.
    pub fn finish_failures(&mut self) {
        self.code.switch_to_block(self.faulted);
        let (fault, words) = (self.code.block_params(self.faulted)[0], self.pass(&[], 0));
        let context = self.parked(self.context);
        self.call_support(support::fail as _, &[context, fault, words]);
        self.code.ins().jump(self.failed, &[]);
        self.code.switch_to_block(self.failed);
        let status = self.word(1);
        self.code.ins().return_(&[status]);
    }
}
