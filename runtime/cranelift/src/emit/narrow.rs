//! In a register, an integer of 8 or 16 bits takes a lane of 32, extended as its type says. So every vector
//! of up to 32 bits has the same registers, and converting between them is next to free.

use super::state::*;
use arrc_values::{Operator, Scalar, ScalarType};
use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Value, types::*};

/// A vector is aligned only as its elements are.
const ELEMENTS: MemFlagsData = MemFlagsData::new().with_notrap();

/// A scalar as a lane of this register.
pub fn as_lane(
    code: &mut FuncCursor,
    element: ScalarType,
    register: ir::Type,
    value: Value,
) -> Value {
    match element {
        ScalarType::Bool => code.ins().bmask(register.lane_type(), value),
        _ if element.bytes() >= 4 => value,
        _ if element.is_signed() => code.ins().sextend(I32, value),
        _ => code.ins().uextend(I32, value),
    }
}

impl Emitter<'_, '_> {
    /// Extends the low bits of each lane again, after an operation that may have spoilt the high ones.
    pub fn wrap(&mut self, ty: ScalarType, register: Value) -> Value {
        let spare = 32 - i64::from(ty.bits());
        match ty {
            ScalarType::I8 | ScalarType::I16 => {
                let raised = self.code.ins().ishl_imm_u(register, spare);
                self.code.ins().sshr_imm_u(raised, spare)
            }
            ScalarType::U8 | ScalarType::U16 => {
                let mask = self.repeated(I32X4, Scalar::from_i64(ty, -1));
                self.code.ins().band(register, mask)
            }
            _ => register,
        }
    }

    /// Applies an operator to one register of each operand, if there are instructions for that.
    pub fn on_register(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        values: &[Value],
    ) -> Option<Value> {
        use Operator::*;
        if !ty.is_integer() || ty.bytes() >= 4 {
            return self.on_any(operator, ty, values);
        }
        let result = match (operator, values) {
            (And | Or | Xor | Min | Max | Select, _) => return self.on_any(operator, ty, values),
            (Bitcast(_), _) => values[0],
            (ShiftLeft | ShiftRight | ShiftRightLogical, &[value, count]) => {
                let unsigned = if ty.bytes() == 1 {
                    ScalarType::U8
                } else {
                    ScalarType::U16
                };
                let value = if operator == ShiftRightLogical {
                    self.wrap(unsigned, value)
                } else {
                    value
                };
                let count = self.code.ins().band_imm_u(count, i64::from(ty.bits() - 1));
                self.on_any(operator, ty, &[value, count])?
            }
            _ => self.on_any(operator, ty, values)?,
        };
        Some(self.wrap(operator.result_type(ty), result))
    }

    pub fn load_register(&mut self, element: ScalarType, address: Value, offset: i32) -> Value {
        let (packed, whole, lanes) = match element.bytes() {
            1 => (I32, I32X4, I8X16),
            2 => (I64, I64X2, I16X8),
            _ => {
                return self
                    .code
                    .ins()
                    .load(register_type(element), ELEMENTS, address, offset);
            }
        };
        let packed = self.code.ins().load(packed, ELEMENTS, address, offset);
        let packed = self.code.ins().scalar_to_vector(whole, packed);
        let mut register = self.reinterpret(lanes, packed);
        while self.type_of(register) != I32X4 {
            register = if element.is_signed() {
                self.code.ins().swiden_low(register)
            } else {
                self.code.ins().uwiden_low(register)
            };
        }
        if element != ScalarType::Bool {
            return register;
        }
        let zero = self.repeated(I32X4, false.into());
        self.code
            .ins()
            .icmp(IntCC::SignedGreaterThan, register, zero)
    }

    pub fn store_register(
        &mut self,
        element: ScalarType,
        mut register: Value,
        address: Value,
        offset: i32,
    ) {
        let width = element.bytes() as u8;
        if element == ScalarType::Bool {
            register = self.code.ins().ineg(register);
        }
        if width < 4 {
            let low_bytes: Vec<u8> = (0..16)
                .map(|byte| (byte / width * 4 + byte % width) % 16)
                .collect();
            let (pattern, bytes) = (
                self.code.func.dfg.immediates.push(low_bytes.into()),
                self.reinterpret(I8X16, register),
            );
            let packed = self.code.ins().shuffle(bytes, bytes, pattern);
            let packed = self.reinterpret(if width == 1 { I32X4 } else { I64X2 }, packed);
            register = self.code.ins().extractlane(packed, 0);
        }
        self.code.ins().store(ELEMENTS, register, address, offset);
    }
}
