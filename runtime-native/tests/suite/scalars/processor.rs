//! The operators in machine code, on scalars and on vectors.

use super::cases::*;
use arrc::runtime::{Processor, Program};
use arrc::values::{Operator::*, ScalarType, ScalarType::*};
use arrc_ir::Pass;
use arrc_plan::Plan;
use arrc_plan::loops::{Builder, Expression, Operand, Structure, Type, View, has_vectors};

fn unsigned(ty: ScalarType) -> ScalarType {
    [U8, U16, U32, U64][ty.bytes().ilog2() as usize]
}

fn load(code: &mut Builder, array: &View, index: Operand, ty: ScalarType) -> Operand {
    let word = code.load(array.buffer, index);
    let bits = if ty == Bool {
        code.binary(And, word, arrc::values::Scalar::from_bits(U64, 1))
    } else {
        word
    };
    let narrow = code.unary(Convert(if ty.is_float() { unsigned(ty) } else { ty }), bits);
    if ty.is_float() {
        code.unary(Bitcast(ty), narrow)
    } else {
        narrow
    }
}

fn store(code: &mut Builder, array: &View, index: Operand, value: Operand) {
    let ty = code.ty(value).element();
    let bits = code.unary(
        if ty.is_float() {
            Bitcast(unsigned(ty))
        } else {
            Convert(unsigned(ty))
        },
        value,
    );
    let word = code.unary(Convert(U64), bits);
    code.store(array.buffer, index, word, None);
}

/// Applies one case to the elements at these indices.
fn apply(
    code: &mut Builder,
    arrays: &[View; 4],
    (operator, sources): &Case,
    ty: ScalarType,
    indices: &[Operand],
) -> Vec<Operand> {
    let mut operands = Vec::new();
    for (position, source) in sources.iter().enumerate().take(operator.arity()) {
        let ty = operator.operand_type(ty, position);
        operands.push(match (*source, indices) {
            (Err(constant), _) => constant.into(),
            (Ok(array), [only]) => load(code, &arrays[array], *only, ty),
            (Ok(array), _) => {
                let lanes = indices
                    .iter()
                    .map(|index| load(code, &arrays[array], *index, ty))
                    .collect();
                code.pure(
                    Type::Vector(ty, indices.len() as u8),
                    Expression::Pack(lanes),
                )
                .into()
            }
        });
    }
    let result = code.apply(*operator, &operands);
    let lane = |lane: usize| match code.ty(result) {
        Type::Vector(ty, _) => code
            .pure(
                Type::Scalar(ty),
                Expression::Lane(result.variable().unwrap(), lane as u8),
            )
            .into(),
        _ => result,
    };
    (0..indices.len()).map(lane).collect()
}

fn check(lanes: i64) {
    let mut found = Vec::new();
    for ty in ScalarType::ALL
        .into_iter()
        .filter(|ty| lanes == 1 || has_vectors(*ty))
    {
        let mut cases = cases(ty);
        cases.retain(|(operator, _)| lanes == 1 || has_vectors(operator.result_type(ty)));
        let plan = with_entry(Plan::new(None), cases.len(), |code, arrays| {
            for (row, case) in (0..).zip(&cases) {
                code.for_all((COUNT as i64 / lanes).into(), |code, step| {
                    let first = code.multiply(step, lanes);
                    let indices: Vec<Operand> =
                        (0..lanes).map(|lane| code.add(first, lane)).collect();
                    for (index, value) in
                        indices.iter().zip(apply(code, &arrays, case, ty, &indices))
                    {
                        let index = code.add(*index, row * COUNT as i64);
                        store(code, &arrays[3], index, value);
                    }
                });
            }
        });
        let mut program = Program::on_processor(
            arrc_loops::InlineMaths.run(plan).unwrap(),
            Processor::default(),
            None,
        )
        .unwrap();
        assert!(
            program.threads().is_some(),
            "this processor has no code generator"
        );
        let results = pollster::block_on(program.run("main", inputs(ty).into()))
            .unwrap()
            .remove(0);
        found.extend(faults("-processor", ty, &cases, &results, Denormals::Kept));
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn scalars() {
    check(1);
}

#[test]
fn vectors() {
    check(4);
}
