//! Types, literals and conversions, and the way in to the other operators.

use arrc_plan::Hardware;
use arrc_values::{Operator, Scalar, ScalarType, ScalarType::*};
use indexmap::IndexMap;

#[derive(Clone, Copy, Debug)]
pub enum Operand<'a> {
    /// An identifier, a call or a parenthesised expression, free of effects.
    Name(&'a str),
    Constant(Scalar),
}

/// Writes the scalar expressions of one kernel, and remembers what they need.
pub struct Library {
    pub(super) native_i64: bool,
    pub(super) native_f64: bool,
    /// The helpers used so far, by name.
    pub(super) used: IndexMap<String, String>,
}

impl Library {
    pub fn new(hardware: &Hardware) -> Self {
        Self {
            native_i64: hardware.native_i64,
            native_f64: hardware.native_f64,
            used: IndexMap::new(),
        }
    }

    pub fn type_name(&self, ty: ScalarType) -> &'static str {
        match ty {
            _ if self.is_pair(ty) => "vec2<u32>",
            I8 | I16 => "i32",
            U8 | U16 => "u32",
            F16 => "f32",
            _ => ty.name(),
        }
    }

    pub(super) fn is_pair(&self, ty: ScalarType) -> bool {
        ty.bytes() == 8
            && !if ty == F64 {
                self.native_f64
            } else {
                self.native_i64
            }
    }

    /// An expression that can stand as an operand anywhere in a function.
    pub fn literal(&mut self, value: Scalar) -> String {
        let (ty, bits) = (value.ty(), value.bits());
        let words = || format!("vec2({:#x}u, {:#x}u)", bits as u32, bits >> 32);
        let text = match (ty, value.integer(), value.float()) {
            (Bool, ..) => (bits != 0).to_string(),
            _ if self.is_pair(ty) => words(),
            (I32, Some(least), _) if least == i32::MIN.into() => format!("i32({least})"),
            (I64, Some(least), _) if least == i64::MIN.into() => format!("{}li - 1li", least + 1),
            (_, Some(integer), _) => {
                format!(
                    "{integer}{}{}",
                    if ty.bytes() == 8 { "l" } else { "" },
                    if ty.is_signed() { 'i' } else { 'u' }
                )
            }
            (F64, _, Some(float)) if bits == 0 || float.is_normal() => format!("{float:?}lf"),
            (F64, ..) => self.call("f64_from_bits", &[&words()]),
            _ => {
                // A browser reads a literal as an f64 and then rounds it.
                let single = f32::from_bits(Operator::Convert(F32).apply(&[value]).bits() as u32);
                let read_back = format!("{single:?}")
                    .parse::<f64>()
                    .is_ok_and(|read| read.abs() < 1e38 && read as f32 == single);
                // Under fast-math, an operation on what is known to be an infinity or a NaN may give anything.
                let hidden = format!(
                    "{bits:#x}u{}",
                    if single.is_finite() {
                        ""
                    } else {
                        " ^ parameters.zero"
                    }
                );
                match bits == 0 || single.is_normal() && read_back {
                    true => format!("{single:?}f"),
                    false if ty == F16 => self.call("f16_from_bits", &[&hidden]),
                    false => self.call("f32_from_bits", &[&hidden]),
                }
            }
        };
        if text.starts_with('-') {
            format!("({text})")
        } else {
            text
        }
    }

    /// The operator at `ty`. No operand is repeated, and nothing is left for WGSL to evaluate as a constant,
    /// which it would refuse on overflow.
    pub fn apply(&mut self, operator: Operator, ty: ScalarType, operands: &[Operand]) -> String {
        let constant = |operand: &Operand| {
            if let Operand::Constant(value) = *operand {
                Some(value)
            } else {
                None
            }
        };
        if let Some(constants) = operands.iter().map(constant).collect::<Option<Vec<_>>>() {
            return self.literal(operator.apply(&constants));
        }
        let [first, second] = [0, 1].map(|position| operands.get(position).and_then(constant));
        let [a, b, c] = [0, 1, 2].map(|position| match operands.get(position) {
            Some(Operand::Name(name)) => (*name).to_owned(),
            Some(Operand::Constant(value)) => self.literal(*value),
            None => String::new(),
        });
        match operator {
            Operator::Select => format!("select({b}, {a}, {c})"),
            Operator::Convert(to) => self.convert(ty, to, &a),
            Operator::Bitcast(to) => {
                let bits = self.bits_of(ty, &a);
                self.with_bits(to, &bits)
            }
            _ if ty.is_float() => self.float(operator, ty, [&a, &b, &c], [first, second]),
            _ => self.integer(operator, ty, &a, &b, second),
        }
    }

    /// A value from one or two `u32` expressions that hold its bits, extended with zeros, low word first.
    pub fn decode(&mut self, ty: ScalarType, words: &[&str]) -> String {
        self.with_bits(
            ty,
            &format!(
                "{}({})",
                if ty.bytes() == 8 { "vec2<u32>" } else { "" },
                words.join(", ")
            ),
        )
    }

    /// The inverse of [`Self::decode`].
    pub fn encode(&mut self, ty: ScalarType, value: &str) -> Vec<String> {
        let bits = self.bits_of(ty, value);
        if ty.bytes() == 8 {
            vec![format!("{bits}.x"), format!("{bits}.y")]
        } else {
            vec![bits]
        }
    }

    /// The lines that must open the kernel.
    pub fn directives(&self) -> String {
        if self.native_f64 {
            "enable wgpu_f64;\n".to_owned()
        } else {
            String::new()
        }
    }

    /// The helpers that the expressions so far need. They may read `parameters.zero`.
    pub fn source(&self) -> String {
        self.used
            .values()
            .map(|helper| format!("\n{helper}"))
            .collect()
    }

    /// A `u32`, or for 64 bits a `vec2<u32>`.
    pub(super) fn bits_of(&mut self, ty: ScalarType, value: &str) -> String {
        match ty {
            U8 | U16 | U32 => value.to_owned(),
            _ if self.is_pair(ty) => value.to_owned(),
            Bool | I32 => format!("u32({value})"),
            I8 | I16 => format!("(u32({value}) & {:#x}u)", (1u32 << ty.bits()) - 1),
            F32 => format!("bitcast<u32>({value})"),
            F16 | I64 | U64 | F64 => self.call(&format!("{ty}_to_bits"), &[value]),
        }
    }

    pub(super) fn with_bits(&mut self, ty: ScalarType, bits: &str) -> String {
        match ty {
            U8 | U16 | U32 => bits.to_owned(),
            _ if self.is_pair(ty) => bits.to_owned(),
            Bool => format!("({bits} != 0u)"),
            I8 | I16 | I32 => self.wrap(ty, format!("bitcast<i32>({bits})")),
            F16 | F32 | I64 | U64 | F64 => self.call(&format!("{ty}_from_bits"), &[bits]),
        }
    }

    pub(super) fn convert(&mut self, from: ScalarType, to: ScalarType, value: &str) -> String {
        match (from, to) {
            _ if from == to => value.to_owned(),
            (Bool, _) => {
                let [zero, one] = [0, 1].map(|value| self.literal(Scalar::from_i64(to, value)));
                format!("select({zero}, {one}, {value})")
            }
            (_, Bool) => self.apply(
                Operator::NotEqual,
                from,
                &[Operand::Name(value), Operand::Constant(Scalar::zero(from))],
            ),
            (F16, _) => self.convert(F32, to, value),
            (F64, F16) => self.call("f64_to_half", &[value]),
            (_, F16) => {
                let single = self.convert(from, F32, value);
                self.call("f16_round", &[&single])
            }
            (F32 | F64, F32 | F64) => self.call(&format!("{to}_from_{from}"), &[value]),
            (F32 | F64, I32) => self.call(&format!("{from}_saturate"), &[value]),
            (F32 | F64, I64) => {
                let pair = self.call(&format!("{from}_saturate_to_pair"), &[value]);
                self.with_bits(to, &pair)
            }
            (F32, _) if to.bytes() <= 4 => {
                let word = self.call("f32_to_word", &[value]);
                self.convert(U32, to, &word)
            }
            (F32 | F64, _) => {
                let pair = self.call(&format!("{from}_to_pair"), &[value]);
                if to.bytes() == 8 {
                    self.with_bits(to, &pair)
                } else {
                    self.convert(U32, to, &format!("{pair}.x"))
                }
            }
            (I64 | U64, F32 | F64) => {
                let pair = self.bits_of(from, value);
                self.call(
                    &format!("{to}_from_pair"),
                    &[&pair, &from.is_signed().to_string()],
                )
            }
            (U32, F32) => self.call("f32_from_u32", &[value]),
            (_, F32) => format!("f32({value})"),
            (_, F64) => self.call(&format!("f64_from_{}", self.type_name(from)), &[value]),
            _ => self.resize(from, to, value),
        }
    }
}
