//! A vector is a row of 128-bit registers, whose instructions are independent and so overlap. A mask keeps
//! the width of the comparison that made it until something wants the other. An integer of 8 or 16 bits is
//! extended to 32, which [`super::narrow`] sees to.

use super::narrow::as_lane;
use super::state::*;
use arrc_plan::loops::{Operand, Variable, is_vector_operator};
use arrc_values::{Operator, Scalar, ScalarType};
use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, InstBuilder, Value, types::*};

impl Emitter<'_, '_> {
    /// Picks four of the eight 32-bit words of two registers.
    fn shuffle(&mut self, ty: ir::Type, pair: [Value; 2], words: [u8; 4]) -> Value {
        let bytes: Vec<u8> = words
            .into_iter()
            .flat_map(|word| 4 * word..4 * word + 4)
            .collect();
        let (pattern, [a, b]) = (
            self.code.func.dfg.immediates.push(bytes.into()),
            pair.map(|own| self.reinterpret(I8X16, own)),
        );
        let shuffled = self.code.ins().shuffle(a, b, pattern);
        self.reinterpret(ty, shuffled)
    }

    /// Integers or masks, with lanes of this many bytes.
    fn at_width(&mut self, registers: Vec<Value>, bytes: usize, signed: bool) -> Vec<Value> {
        match (self.type_of(registers[0]).lane_bits(), bytes) {
            (64, 4) => registers
                .as_chunks()
                .0
                .iter()
                .map(|pair| self.shuffle(I32X4, *pair, [0, 2, 4, 6]))
                .collect(),
            (32, 8) => {
                let halves = |own| match signed {
                    true => [
                        self.code.ins().swiden_low(own),
                        self.code.ins().swiden_high(own),
                    ],
                    false => [
                        self.code.ins().uwiden_low(own),
                        self.code.ins().uwiden_high(own),
                    ],
                };
                registers.into_iter().flat_map(halves).collect()
            }
            _ => registers,
        }
    }

    /// An operand as a vector. `bytes` is the width of its lanes, which only a mask has a choice of.
    pub fn registers(&mut self, operand: Operand, lanes: u8, bytes: usize) -> Vec<Value> {
        match self.get(operand) {
            Held::Vector(registers) => self.at_width(registers, bytes, true),
            _ => {
                let (value, element) = (self.scalar(operand), self.ty(operand).element());
                let ty = if bytes == 8 && !element.is_float() {
                    I64X2
                } else {
                    register_type(element)
                };
                let splat = |code: &mut FuncCursor| {
                    let lane = as_lane(code, element, ty, value);
                    code.ins().splat(ty, lane)
                };
                let register = match operand.constant() {
                    Some(constant) => self.repeated(ty, constant),
                    None => self.derived(value, Derived::Splat(ty), splat),
                };
                vec![register; usize::from(lanes) * bytes / 16]
            }
        }
    }

    /// The registers of some lanes of a vector.
    pub fn part(&mut self, vector: Variable, lanes: std::ops::Range<u8>) -> Vec<Value> {
        let Held::Vector(registers) = self.get(vector) else {
            unreachable!("the verifier wants a vector here")
        };
        let each = self.type_of(registers[0]).lane_count() as usize;
        registers[usize::from(lanes.start) / each..usize::from(lanes.end) / each].to_vec()
    }

    /// Each register is combined with itself shifted up, and then with the last lane of the one before.
    pub fn prefixes(&mut self, operator: Operator, vector: Variable) -> Vec<Value> {
        let (element, lanes) = (
            self.ty(vector).element(),
            self.ty(vector).lanes().unwrap_or(0),
        );
        let (ty, is_wide) = (register_type(element), element.bytes() == 8);
        let identity = match operator {
            Operator::Add if element.is_float() => Some(Scalar::from_f64(element, -0.0)),
            Operator::Add | Operator::Xor => Some(Scalar::zero(element)),
            Operator::Multiply => Some(Scalar::from_i64(element, 1)),
            _ => None,
        };
        let mut registers = self.part(vector, 0..lanes);
        for position in 0..registers.len() {
            let mut own = registers[position];
            for (shifted, repeated) in [([3, 4, 5, 6], [0, 0, 1, 2]), ([2, 3, 4, 5], [0, 1, 0, 1])]
                .into_iter()
                .skip(is_wide.into())
            {
                // An operator with no identity here is one for which a lane may count twice.
                let earlier = match identity.map(|identity| self.repeated(ty, identity)) {
                    Some(identity) => self.shuffle(ty, [identity, own], shifted),
                    None => self.shuffle(ty, [own, own], repeated),
                };
                own = self.combine_registers(operator, element, [earlier, own]);
            }
            if let Some(&before) = registers[..position].last() {
                let total =
                    self.shuffle(ty, [before; 2], if is_wide { [2, 3, 2, 3] } else { [3; 4] });
                own = self.combine_registers(operator, element, [total, own]);
            }
            registers[position] = own;
        }
        registers
    }

    pub fn lane(&mut self, operand: Operand, lane: u8) -> Value {
        let Held::Vector(registers) = self.get(operand) else {
            return self.scalar(operand);
        };
        let count = self.type_of(registers[0]).lane_count() as u8;
        self.extract(
            registers[usize::from(lane / count)],
            lane % count,
            self.ty(operand).element(),
        )
    }

    fn extract(&mut self, register: Value, lane: u8, element: ScalarType) -> Value {
        let value = self.code.ins().extractlane(register, lane);
        let value = if element.bytes() < 4 {
            self.code.ins().ireduce(machine_type(element), value)
        } else {
            value
        };
        if element == ScalarType::Bool {
            self.code.ins().band_imm_u(value, 1)
        } else {
            value
        }
    }

    pub fn any(&mut self, mask: Variable) -> Value {
        let Held::Vector(registers) = self.get(mask) else {
            return self.scalar(mask);
        };
        let merged = registers[1..].iter().fold(registers[0], |merged, next| {
            self.code.ins().bor(merged, *next)
        });
        self.code.ins().vany_true(merged)
    }

    pub fn pack(&mut self, element: ScalarType, lanes: &[Value]) -> Vec<Value> {
        let ty = register_type(element);
        let register = |lanes: &[Value]| {
            let lanes: Vec<Value> = lanes
                .iter()
                .map(|lane| as_lane(&mut self.code.cursor(), element, ty, *lane))
                .collect();
            let first = self.code.ins().scalar_to_vector(ty, lanes[0]);
            (1u8..)
                .zip(&lanes[1..])
                .fold(first, |register, (position, lane)| {
                    self.code.ins().insertlane(register, *lane, position)
                })
        };
        lanes
            .chunks(ty.lane_count() as usize)
            .map(register)
            .collect()
    }

    pub fn pack_operands(&mut self, lanes: &[Operand]) -> Vec<Value> {
        let element = self.ty(lanes[0]).element();
        if lanes.iter().all(|lane| *lane == lanes[0]) {
            return self.registers(lanes[0], lanes.len() as u8, element.bytes().max(4));
        }
        let constants: Option<Vec<_>> = lanes.iter().map(|lane| lane.constant()).collect();
        let Some(constants) = constants.filter(|_| element.bytes() >= 4) else {
            let values: Vec<Value> = lanes.iter().map(|lane| self.scalar(*lane)).collect();
            return self.pack(element, &values);
        };
        let bytes: Vec<u8> = constants
            .iter()
            .flat_map(|lane| lane.bits().to_le_bytes().into_iter().take(element.bytes()))
            .collect();
        let register = |bytes: &[u8]| {
            let constant = self.code.func.dfg.constants.insert(bytes.into());
            self.code.ins().vconst(register_type(element), constant)
        };
        bytes.chunks(16).map(register).collect()
    }

    pub fn apply_to_vectors(
        &mut self,
        operator: Operator,
        operands: &[Operand],
        lanes: u8,
    ) -> Vec<Value> {
        let ty = self.ty(operands[0]).element();
        let whole = is_vector_operator(operator, ty)
            .then(|| self.on_registers(operator, ty, operands, lanes))
            .flatten();
        whole.unwrap_or_else(|| {
            let lane = |lane| {
                let values: Vec<Value> = operands
                    .iter()
                    .map(|operand| self.lane(*operand, lane))
                    .collect();
                self.apply(operator, ty, &values)
            };
            let values: Vec<Value> = (0..lanes).map(lane).collect();
            self.pack(operator.result_type(ty), &values)
        })
    }

    /// Applies an operator that gives its operands' type to one register of each.
    pub fn combine_registers(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        pair: [Value; 2],
    ) -> Value {
        let is_shift = matches!(
            operator,
            Operator::ShiftLeft | Operator::ShiftRight | Operator::ShiftRightLogical
        );
        let whole = (is_vector_operator(operator, ty) && !is_shift)
            .then(|| self.on_register(operator, ty, &pair))
            .flatten();
        whole.unwrap_or_else(|| {
            let lane = |lane| {
                let values = pair.map(|register| self.extract(register, lane as u8, ty));
                self.apply(operator, ty, &values)
            };
            let values: Vec<Value> = (0..register_type(ty).lane_count()).map(lane).collect();
            self.pack(ty, &values)[0]
        })
    }

    fn on_registers(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        operands: &[Operand],
        lanes: u8,
    ) -> Option<Vec<Value>> {
        let width = |operand: &Operand| match self.held.get(&operand.variable()?)? {
            Held::Vector(registers) => Some(self.type_of(registers[0]).lane_bits() as usize / 8),
            _ => None,
        };
        let bytes = if ty == ScalarType::Bool {
            operands.iter().find_map(width).unwrap_or(4)
        } else {
            ty.bytes().max(4)
        };
        let mut columns = vec![self.registers(operands[0], lanes, bytes)];
        match operator {
            Operator::Convert(to) => return self.convert_registers(ty, to, columns.remove(0)),
            Operator::ShiftLeft | Operator::ShiftRight | Operator::ShiftRightLogical => {
                let count = self
                    .ty(operands[1])
                    .lanes()
                    .is_none()
                    .then(|| self.scalar(operands[1]))?;
                columns.push(vec![count; columns[0].len()]);
            }
            _ => columns.extend(
                operands[1..]
                    .iter()
                    .map(|operand| self.registers(*operand, lanes, bytes)),
            ),
        }
        let row = |position: usize| {
            columns
                .iter()
                .map(|column| column[position])
                .collect::<Vec<_>>()
        };
        (0..columns[0].len())
            .map(|position| self.on_register(operator, ty, &row(position)))
            .collect()
    }

    fn convert_registers(
        &mut self,
        from: ScalarType,
        to: ScalarType,
        registers: Vec<Value>,
    ) -> Option<Vec<Value>> {
        use ScalarType as Ty;
        let each =
            |this: &mut Self, registers: &[Value], convert: fn(&mut Self, Value) -> Value| {
                registers
                    .iter()
                    .map(|register| convert(this, *register))
                    .collect::<Vec<_>>()
            };
        // A widening conversion reads the low half of a register.
        let halves = |this: &mut Self| {
            let both = |&own: &Value| {
                [
                    own,
                    this.shuffle(register_type(from), [own, own], [2, 3, 2, 3]),
                ]
            };
            registers.iter().flat_map(both).collect::<Vec<_>>()
        };
        // A narrow integer is already extended.
        let from = if from.is_integer() && from.bytes() < 4 {
            Ty::I32
        } else {
            from
        };
        Some(match (from, to) {
            (Ty::Bool, _) => {
                let (masks, ty) = (
                    self.at_width(registers, to.bytes().max(4), true),
                    register_type(to),
                );
                let one = self.repeated(ty, Scalar::from_i64(to, 1));
                let keep = |mask| {
                    let mask = self.reinterpret(ty, mask);
                    self.code.ins().band(mask, one)
                };
                masks.into_iter().map(keep).collect()
            }
            (Ty::I32, Ty::F32) => each(self, &registers, |this, own| {
                this.code.ins().fcvt_from_sint(F32X4, own)
            }),
            (Ty::U32, Ty::F32) => each(self, &registers, |this, own| {
                this.code.ins().fcvt_from_uint(F32X4, own)
            }),
            (Ty::F32, Ty::I32) => each(self, &registers, |this, own| {
                let finite = this.against_infinity(FloatCC::LessThan, Ty::F32, own);
                let saturated = this.code.ins().fcvt_to_sint_sat(I32X4, own);
                this.code.ins().band(saturated, finite)
            }),
            (Ty::F64, Ty::F32) => {
                let low = each(self, &registers, |this, own| this.code.ins().fvdemote(own));
                low.as_chunks()
                    .0
                    .iter()
                    .map(|pair| self.shuffle(F32X4, *pair, [0, 1, 4, 5]))
                    .collect()
            }
            (_, Ty::F64) => {
                let halves = halves(self);
                let convert: fn(&mut Self, Value) -> Value = match from {
                    Ty::F32 => |this, own| this.code.ins().fvpromote_low(own),
                    Ty::I32 => |this, own| {
                        let wide = this.code.ins().swiden_low(own);
                        this.code.ins().fcvt_from_sint(F64X2, wide)
                    },
                    Ty::U32 => |this, own| {
                        let wide = this.code.ins().uwiden_low(own);
                        this.code.ins().fcvt_from_uint(F64X2, wide)
                    },
                    _ => return None,
                };
                each(self, &halves, convert)
            }
            _ if from.is_integer() && to.is_integer() => {
                let resized = self.at_width(registers, to.bytes().max(4), from.is_signed());
                resized
                    .into_iter()
                    .map(|register| self.wrap(to, register))
                    .collect()
            }
            _ => return None,
        })
    }
}
