//! The checks that a value has the shape that it is to be seen as.

use super::checker::Checker;
use crate::first_order::{Extent, Operand, Simple, Type};
use arrc_ir::Operator::{Add, Equal, LessEqual, Max, Min, Multiply, Or, Subtract};

impl Checker<'_> {
    pub fn fit(&mut self, value: &Operand, ty: &Type, complaint: &str) {
        self.fit_part(value, ty, &[], false, complaint);
    }

    /// `outer` has the given and the wanted size of each array around the part. A `payload` may be absent, and
    /// then has 0 for a size that would be negative.
    fn fit_part(
        &mut self,
        value: &Operand,
        ty: &Type,
        outer: &[(Operand, Operand)],
        payload: bool,
        complaint: &str,
    ) {
        if let Type::Array(extent, row) = ty {
            let own = value.length(outer.len());
            let wanted = match extent {
                Extent::Known(size) if payload && *size != own => self.writer.binary(Max, size, 0),
                Extent::Known(size) => size.clone(),
                Extent::Hidden(_) | Extent::Unstated => own.clone(),
            };
            return self.fit_part(
                value,
                row,
                &[outer, &[(own, wanted)]].concat(),
                payload,
                complaint,
            );
        }
        let (given, wanted) = outer.iter().cloned().unzip();
        self.same_shape(given, wanted, complaint);
        // The sizes around the fields have now been checked for them all.
        let outer: Vec<_> = outer
            .iter()
            .map(|(own, _)| (own.clone(), own.clone()))
            .collect();
        for (name, part) in ty.fields() {
            self.fit_part(
                &value.field(name),
                part,
                &outer,
                payload || matches!(ty, Type::Sum(_)),
                complaint,
            );
        }
    }

    pub fn unflatten(&mut self, array: Operand, [outer, inner]: [Operand; 2]) -> Simple {
        let (rows, text) = (
            array.length(0),
            "Cannot unflatten array of shape [{}] to array of shape [{}][{}].",
        );
        self.require(
            text,
            vec![rows.clone(), outer.clone(), inner.clone()],
            |writer| {
                let product = writer.binary(Multiply, &outer, &inner);
                let conditions = [
                    writer.binary(Equal, product, rows),
                    writer.binary(LessEqual, 0, &outer),
                    writer.binary(LessEqual, 0, &inner),
                ];
                writer.all(conditions)
            },
        );
        Simple::Reshape {
            array,
            dimensions: 1,
            outer: vec![outer, inner],
        }
    }

    pub fn strides(&mut self, array: &Operand, offset: &Operand, dimensions: &[[Operand; 2]]) {
        let (size, mut ends) = (array.length(0), [offset.clone(), offset.clone()]);
        for [count, stride] in dimensions {
            self.count(count);
            let steps = self.writer.binary(Subtract, count, 1);
            let reach = self.writer.binary(Multiply, steps, stride);
            for (end, side) in ends.iter_mut().zip([Min, Max]) {
                let part = self.writer.binary(side, &reach, 0);
                *end = self.writer.binary(Add, &*end, part);
            }
        }
        let text = "Flat slice from {} to {} out of bounds for array of shape [{}].";
        self.require(
            text,
            ends.iter().chain([&size]).cloned().collect(),
            |writer| {
                let inside = ends.each_ref().map(|end| writer.within(end, &size));
                let inside = writer.all(inside);
                dimensions.iter().fold(inside, |valid, [count, _]| {
                    let empty = writer.binary(Equal, count, 0);
                    writer.binary(Or, valid, empty)
                })
            },
        );
    }
}
