//! A vector is a row of registers, whose instructions are independent and so overlap. A mask keeps the width of the
//! comparison that made it until something wants the other.

use super::instructions::is_shift;
use super::state::*;
use super::unit::*;
use arrc_plan::loops::{Operand, Variable, is_vector_operator};
use arrc_values::{Operator, Scalar, ScalarType};
use wasm_encoder::InstructionSink;
use wasm_encoder::ValType::{self, V128};

impl Emitter<'_> {
    /// The bytes in each lane of an operand, if it is a vector.
    fn width(&self, operand: Operand) -> Option<usize> {
        Some(16 * self.parts(operand).len() / usize::from(self.ty(operand).lanes()?))
    }

    fn each(
        &mut self,
        registers: &[Value],
        instruction: &dyn Fn(&mut InstructionSink),
    ) -> Vec<Value> {
        let one = |register: &Value| {
            instruction(&mut self.push(*register));
            self.keep(V128)
        };
        registers.iter().map(one).collect()
    }

    /// Two words of each register in a pair, as one register.
    fn merged(&mut self, registers: &[Value], words: [u8; 4]) -> Vec<Value> {
        registers
            .as_chunks()
            .0
            .iter()
            .map(|pair| self.shuffle(*pair, words))
            .collect()
    }

    /// Integers or masks, from lanes of one width in bytes to another.
    fn resized(&mut self, registers: Vec<Value>, widths: [usize; 2], signed: bool) -> Vec<Value> {
        match widths {
            [8, 4] => self.merged(&registers, [0, 2, 4, 6]),
            [4, 8] => {
                let mut halves = Vec::new();
                for (register, is_high) in registers
                    .iter()
                    .flat_map(|own| [(*own, false), (*own, true)])
                {
                    let mut code = self.push(register);
                    match (is_high, signed) {
                        (false, true) => code.i64x2_extend_low_i32x4_s(),
                        (false, false) => code.i64x2_extend_low_i32x4_u(),
                        (true, true) => code.i64x2_extend_high_i32x4_s(),
                        (true, false) => code.i64x2_extend_high_i32x4_u(),
                    };
                    halves.push(self.keep(V128));
                }
                halves
            }
            _ => registers,
        }
    }

    pub fn splat(&mut self, scalar: Operand, bytes: usize) -> Value {
        let known = scalar
            .variable()
            .and_then(|variable| self.derived(variable, Derived::Splat));
        known.unwrap_or_else(|| {
            self.splat_value(self.scalar(scalar), self.ty(scalar).element(), bytes)
        })
    }

    /// An operand as a vector. `bytes` is the width of its lanes, which only a mask has a choice of.
    pub fn registers(&mut self, operand: Operand, lanes: u8, bytes: usize) -> Vec<Value> {
        match self.width(operand) {
            Some(own) => self.resized(self.parts(operand), [own, bytes], true),
            None => vec![self.splat(operand, bytes); usize::from(lanes) * bytes / 16],
        }
    }

    /// The registers of some lanes of a vector.
    pub fn part(&mut self, vector: Variable, lanes: std::ops::Range<u8>) -> Vec<Value> {
        let each = 16 / self.width(vector.into()).unwrap_or(4);
        self.parts(vector)[usize::from(lanes.start) / each..usize::from(lanes.end) / each].to_vec()
    }

    pub fn lane(&mut self, operand: Operand, lane: u8) -> Value {
        let Some(bytes) = self.width(operand) else {
            return self.scalar(operand);
        };
        let (each, element) = (16 / bytes as u8, self.ty(operand).element());
        self.extract(
            self.parts(operand)[usize::from(lane / each)],
            lane % each,
            element,
            bytes,
        );
        self.keep(machine_type(element))
    }

    /// Pushes whether any lane is true.
    pub fn any(&mut self, mask: Variable) {
        let registers = self.parts(mask);
        self.push(registers[0]);
        for register in &registers[1..] {
            self.push(*register).v128_or();
        }
        self.code().v128_any_true();
    }

    fn pack(&mut self, element: ScalarType, lanes: &[Value]) -> Vec<Value> {
        let bytes = element.bytes().max(4);
        let register = |lanes: &[Value]| {
            let first = self.splat_value(lanes[0], element, bytes);
            self.push(first);
            for (lane, position) in lanes[1..].iter().zip(1..) {
                self.push_lane(*lane, element, bytes);
                let mut code = self.code();
                match machine_type(element) {
                    ValType::F32 => code.f32x4_replace_lane(position),
                    ValType::F64 => code.f64x2_replace_lane(position),
                    ValType::I64 => code.i64x2_replace_lane(position),
                    _ => code.i32x4_replace_lane(position),
                };
            }
            self.keep(V128)
        };
        lanes.chunks(16 / bytes).map(register).collect()
    }

    pub fn pack_operands(&mut self, lanes: &[Operand]) -> Vec<Value> {
        let element = self.ty(lanes[0]).element();
        let bytes = element.bytes().max(4);
        if lanes.iter().all(|lane| *lane == lanes[0]) {
            return self.registers(lanes[0], lanes.len() as u8, bytes);
        }
        match lanes
            .iter()
            .map(|lane| lane.constant())
            .collect::<Option<Vec<_>>>()
        {
            Some(all) => all
                .chunks(16 / bytes)
                .map(|own| self.constants(own, bytes))
                .collect(),
            None => self.pack(
                element,
                &lanes
                    .iter()
                    .map(|lane| self.scalar(*lane))
                    .collect::<Vec<_>>(),
            ),
        }
    }

    /// Each register is combined with itself shifted up, and then with the last lane of the one before.
    pub fn prefixes(&mut self, operator: Operator, vector: Variable) -> Vec<Value> {
        let element = self.ty(vector).element();
        let is_wide = element.bytes() == 8;
        let identity = match operator {
            Operator::Add if element.is_float() => Some(Scalar::from_f64(element, -0.0)),
            Operator::Add | Operator::Xor => Some(Scalar::zero(element)),
            Operator::Multiply => Some(Scalar::from_i64(element, 1)),
            _ => None,
        };
        let identity = identity.map(|identity| self.constants(&[identity], element.bytes()));
        let steps = [([3, 4, 5, 6], [0, 0, 1, 2]), ([2, 3, 4, 5], [0, 1, 0, 1])];
        let mut done: Vec<Value> = Vec::new();
        for mut own in self.parts(vector) {
            for (shifted, repeated) in steps.into_iter().skip(is_wide.into()) {
                // An operator with no identity here is one for which a lane may count twice.
                let earlier = self.shuffle(
                    [identity.unwrap_or(own), own],
                    if identity.is_some() {
                        shifted
                    } else {
                        repeated
                    },
                );
                own = self.combine_registers(operator, element, [earlier, own]);
            }
            if let Some(&before) = done.last() {
                let total = self.shuffle([before; 2], if is_wide { [2, 3, 2, 3] } else { [3; 4] });
                own = self.combine_registers(operator, element, [total, own]);
            }
            done.push(own);
        }
        done
    }

    /// Applies an operator that gives its operands' type to one register of each.
    pub fn combine_registers(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        pair: [Value; 2],
    ) -> Value {
        let is_whole = is_vector_operator(operator, ty) && !is_shift(operator);
        is_whole
            .then(|| self.on_register(operator, ty, &pair))
            .flatten()
            .unwrap_or_else(|| {
                let bytes = ty.bytes().max(4);
                let lane = |lane: u8| {
                    let values = pair.map(|register| {
                        self.extract(register, lane, ty, bytes);
                        self.keep(machine_type(ty))
                    });
                    self.apply(operator, ty, &values);
                    self.keep(machine_type(ty))
                };
                let values: Vec<Value> = (0..16 / bytes as u8).map(lane).collect();
                self.pack(ty, &values)[0]
            })
    }

    pub fn apply_to_vectors(
        &mut self,
        operator: Operator,
        operands: &[Operand],
        lanes: u8,
    ) -> Vec<Value> {
        let ty = self.ty(operands[0]).element();
        let whole =
            is_vector_operator(operator, ty).then(|| self.on_rows(operator, ty, operands, lanes));
        whole.flatten().unwrap_or_else(|| {
            let lane = |lane| {
                let values: Vec<Value> = operands
                    .iter()
                    .map(|operand| self.lane(*operand, lane))
                    .collect();
                self.apply(operator, ty, &values);
                self.keep(machine_type(operator.result_type(ty)))
            };
            let values: Vec<Value> = (0..lanes).map(lane).collect();
            self.pack(operator.result_type(ty), &values)
        })
    }

    fn on_rows(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        operands: &[Operand],
        lanes: u8,
    ) -> Option<Vec<Value>> {
        let own = operands
            .iter()
            .find_map(|operand| self.width(*operand))
            .filter(|_| ty == ScalarType::Bool);
        let bytes = own.unwrap_or(ty.bytes().max(4));
        let first = self.registers(operands[0], lanes, bytes);
        let mut columns = vec![first];
        match operator {
            Operator::Convert(to) => {
                return self.convert_registers([ty, to], columns.remove(0), bytes);
            }
            _ if is_shift(operator) && self.width(operands[1]).is_some() => return None,
            _ if is_shift(operator) => {
                columns.push(vec![self.scalar(operands[1]); columns[0].len()])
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

    /// The lanes have this many bytes before.
    pub fn convert_registers(
        &mut self,
        [from, to]: [ScalarType; 2],
        registers: Vec<Value>,
        bytes: usize,
    ) -> Option<Vec<Value>> {
        use ScalarType::*;
        // A narrow integer is already extended.
        let from = if from.is_integer() && from.bytes() < 4 {
            I32
        } else {
            from
        };
        let widths = [bytes, to.bytes().max(4)];
        Some(match (from, to) {
            (Bool, _) => {
                let (masks, one) = (
                    self.resized(registers, widths, true),
                    self.constants(&[Scalar::from_i64(to, 1)], widths[1]),
                );
                return masks
                    .into_iter()
                    .map(|mask| self.on_register(Operator::And, U32, &[mask, one]))
                    .collect();
            }
            (I32, F32) => self.each(&registers, &|code| _ = code.f32x4_convert_i32x4_s()),
            (U32, F32) => self.each(&registers, &|code| _ = code.f32x4_convert_i32x4_u()),
            (F32, I32) => {
                let saturated = self.each(&registers, &|code| _ = code.i32x4_trunc_sat_f32x4_s());
                let finite = |(own, saturated)| {
                    let mask = self.against_infinity(Operator::Less, F32, own)?;
                    self.on_register(Operator::And, U32, &[saturated, mask])
                };
                return registers.into_iter().zip(saturated).map(finite).collect();
            }
            (F64, F32) => {
                let low = self.each(&registers, &|code| _ = code.f32x4_demote_f64x2_zero());
                self.merged(&low, [0, 1, 4, 5])
            }
            (F32 | I32 | U32, F64) => {
                // These instructions read the low half of a register.
                let halves: Vec<Value> = registers
                    .iter()
                    .flat_map(|own| [*own, self.shuffle([*own; 2], [2, 3, 2, 3])])
                    .collect();
                self.each(&halves, &|code| {
                    match from {
                        F32 => code.f64x2_promote_low_f32x4(),
                        I32 => code.f64x2_convert_low_i32x4_s(),
                        _ => code.f64x2_convert_low_i32x4_u(),
                    };
                })
            }
            _ if from.is_integer() && to.is_integer() => {
                let resized = self.resized(registers, widths, from.is_signed());
                let wrap = |register| {
                    self.push(register);
                    self.wrap_lanes(to);
                    self.keep(V128)
                };
                resized.into_iter().map(wrap).collect()
            }
            _ => return None,
        })
    }
}
