//! The first-order intrinsics and primitives, whose types are in the prelude's `intrinsics.fut` and `primitive.fut`.

use super::specialiser::Specialiser;
use super::value::{Intrinsic, Value, Written, ill_typed};
use crate::first_order::{self as fo, Dimension, Extent, Fallible, Filling, Operand, Simple};
use arrc_ir::Operator::{self, *};
use arrc_ir::PassError;

/// The operator of the core that an intrinsic is, with its operands in the same order.
fn operator(name: &str) -> Option<Operator> {
    Some(match name {
        "+" => Add,
        "-" => Subtract,
        "*" => Multiply,
        "/" => Divide,
        "%" => Modulo,
        "//" => Quotient,
        "%%" => Remainder,
        "**" => Power,
        "&" | "&&" => And,
        "|" | "||" => Or,
        "^" => Xor,
        "!" => Not,
        "<<" => ShiftLeft,
        ">>" => ShiftRight,
        "<" => Less,
        "<=" => LessEqual,
        _ => return Operator::from_name(name),
    })
}

impl<'p> Specialiser<'p> {
    pub fn intrinsic(
        &mut self,
        intrinsic: &Intrinsic,
        arguments: &[Value<'p>],
    ) -> Written<Value<'p>> {
        match arguments
            .iter()
            .map(|argument| argument.as_data().cloned())
            .collect::<Option<Vec<_>>>()
        {
            Some(operands) => self
                .first_order_intrinsic(intrinsic, &operands)
                .map(Value::from),
            None => self.higher_order_intrinsic(intrinsic, arguments),
        }
    }

    fn first_order_intrinsic(
        &mut self,
        intrinsic: &Intrinsic,
        operands: &[Operand],
    ) -> Written<Operand> {
        let &Intrinsic { name, frame, .. } = intrinsic;
        let mut guards = vec![];
        let operation = match (name, operands) {
            (">", [left, right]) => Simple::Scalar(Less, vec![right.clone(), left.clone()]),
            (">=", [left, right]) => Simple::Scalar(LessEqual, vec![right.clone(), left.clone()]),
            ("==" | "!=", [left, right]) => Simple::Compare {
                equal: name == "==",
                operands: [left.clone(), right.clone()],
            },
            ("convert" | "bitcast", [value]) => {
                let to = self.scalar_type(&intrinsic.result, frame)?;
                if to == self.scalar_type(&intrinsic.parameters[0], frame)? {
                    return Ok(value.clone());
                }
                Simple::Scalar(
                    if name == "convert" {
                        Convert(to)
                    } else {
                        Bitcast(to)
                    },
                    vec![value.clone()],
                )
            }
            ("regroup", [value]) => Simple::Regroup(value.clone()),
            ("at", [array, index]) => return Ok(self.writer.row(array, index)),
            ("copy", [value]) => Simple::Copy(value.clone()),
            ("transpose", [array]) => Simple::Transpose(array.clone()),
            ("concat", [left, right]) => Simple::Concat([left.clone(), right.clone()]),
            ("flatten", [array]) => {
                let rows = self
                    .writer
                    .binary(Multiply, array.length(0), array.length(1));
                Simple::Reshape {
                    array: array.clone(),
                    dimensions: 2,
                    outer: vec![rows],
                }
            }
            ("unflatten", [outer, inner, array]) => {
                return Ok(self
                    .fallible(Fallible::Unflatten {
                        array: array.clone(),
                        shape: [outer.clone(), inner.clone()],
                    })
                    .into());
            }
            ("iota" | "replicate", [count, row @ ..]) => {
                guards.push(self.fallible(Fallible::Count(count.clone())));
                match row.first() {
                    Some(row) => Simple::Replicate {
                        count: count.clone(),
                        row: row.clone(),
                    },
                    None if self.advice.sizes_vary => Simple::SensitiveIota(count.clone()),
                    None => Simple::Iota {
                        start: 0.into(),
                        step: 1.into(),
                        count: count.clone(),
                    },
                }
            }
            ("scratch", [count]) => {
                let ty = fo::Type::Array(
                    Extent::Known(count.clone()),
                    self.row_type(intrinsic)?.into(),
                );
                Simple::Blank(ty, Filling::Unspecified)
            }
            ("acc_write" | "acc_write_rows", [accumulator, start, value]) => {
                let place = match name {
                    "acc_write" => Dimension::At(start.clone()),
                    _ => Dimension::Range {
                        start: start.clone(),
                        count: value.length(0),
                        step: 1.into(),
                    },
                };
                Simple::Accumulate {
                    accumulator: accumulator.clone(),
                    place,
                    value: value.clone(),
                }
            }
            (
                "flat_index_2d" | "flat_index_3d" | "flat_index_4d",
                [array, offset, numbers @ ..],
            ) => {
                return self.flat_index(array, offset, numbers.as_chunks().0);
            }
            (
                "flat_update_2d" | "flat_update_3d" | "flat_update_4d",
                [array, offset, strides @ .., values],
            ) => {
                return self.flat_update(array, offset, strides, values);
            }
            _ => return self.scalar_intrinsic(intrinsic, operands),
        };
        Ok(self.writer.guarded(&guards, operation).into())
    }

    fn scalar_intrinsic(
        &mut self,
        Intrinsic {
            name,
            result,
            frame,
            ..
        }: &Intrinsic,
        operands: &[Operand],
    ) -> Written<Operand> {
        let operator = operator(name)
            .ok_or_else(|| PassError::internal(format!("`{name}` has no translation")))?;
        if let (Divide | Modulo | Quotient | Remainder | Power, [left, right]) =
            (operator, operands)
        {
            let ty = self.scalar_type(result, *frame)?;
            if if operator == Power {
                ty.is_signed()
            } else {
                ty.is_integer()
            } {
                return Ok(self
                    .fallible(Fallible::Arithmetic(
                        operator,
                        ty,
                        [left.clone(), right.clone()],
                    ))
                    .into());
            }
        }
        Ok(self
            .writer
            .bind(Simple::Scalar(operator, operands.to_vec())))
    }

    /// The type of the rows of an intrinsic's result.
    pub fn row_type(&mut self, Intrinsic { result, frame, .. }: &Intrinsic) -> Written<fo::Type> {
        let crate::types::Type::Array(_, row) = result else {
            return Err(ill_typed("an array"));
        };
        self.concrete(row, *frame)
    }
}
