//! The interpreter and the library, on plans that are written by hand.

use arrc_machine::{Cancellation, Interpreter, Module, Pause, Request, Value};
use arrc_plan::loops::*;
use arrc_plan::{Entry, Plan};
use arrc_values::{
    Array, Failure, FailureKind, Operator, Parameter, Scalar, ScalarType::F64, Signature, ValueType,
};
use std::sync::Arc;

/// A machine whose one entry point goes from a matrix to a matrix.
fn machine(body: impl FnOnce(&mut Builder, View) -> View) -> Interpreter {
    let mut code = Builder::default();
    let parameters = code.fresh_all(
        &[Type::INDEX; 2]
            .into_iter()
            .chain(View::part_types(F64, 2))
            .collect::<Vec<_>>(),
    );
    let given = operands(&parameters);
    let result = body(
        &mut code,
        View::from_parts(&given[2..], &given[..2]).unwrap(),
    );
    let function = code.finish(
        "main".into(),
        false,
        parameters,
        result.shape().into_iter().chain(result.parts()).collect(),
    );
    let matrix = ValueType::array(F64, 2);
    let signature = Signature::new(
        vec![Parameter {
            name: "a".into(),
            ty: matrix.clone(),
            consumed: false,
        }],
        matrix,
    );
    let entries = vec![Entry {
        name: "main".into(),
        signature,
        function: 0,
        consumes: Vec::new(),
    }];
    Interpreter::new(Arc::new(
        Module::new(Arc::new(Plan {
            functions: vec![function],
            entries,
            ..Plan::new(None)
        }))
        .unwrap(),
    ))
}

fn matrix(elements: [f64; 4]) -> Value {
    Array::from_fn(F64, vec![2, 2], |position| elements[position].to_bits()).into()
}

/// The elements of the result's buffer, and the labels of the traces on the way.
fn run(machine: &Interpreter, argument: &Value) -> Result<(Vec<f64>, Vec<String>), Failure> {
    let (cancellation, mut labels) = (Cancellation::default(), Vec::new());
    let (mut run, mut reply) = (
        machine.start(0, std::slice::from_ref(argument), &cancellation)?,
        None,
    );
    let mut results = loop {
        match run.resume(reply.replace(Ok(None)))? {
            Pause::Request(request) => {
                labels.extend(if let Request::Trace { caption, .. } = *request {
                    Some(caption.label)
                } else {
                    None
                })
            }
            Pause::Done(results) => break results,
        }
    };
    drop(run);
    let Value::Array(view) = results.remove(0) else {
        panic!("the result is a scalar")
    };
    let bytes = Arc::into_inner(view.buffer)
        .expect("the run still has a reference")
        .into_bytes(32);
    Ok((
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|bytes| f64::from_le_bytes(*bytes))
            .collect(),
        labels,
    ))
}

fn product(code: &mut Builder, left: &View, right: &View, absorbs: bool) -> View {
    let result = code.allocate(F64, &left.shape(), Home::Host);
    code.routine(
        Routine::Product { absorbs },
        [&result, left, right]
            .map(|own| Argument::Array(own.clone()))
            .into(),
        &[],
    );
    result
}

#[test]
fn a_loop_carries_buffers_pauses_and_lets_go_of_them() {
    let machine = machine(|code, a| {
        let last = code.count(
            [0.into(), 3.into()],
            a.parts().collect(),
            None,
            |code, _, parts| {
                code.routine(
                    Routine::Trace(arrc_values::Caption::untyped("step")),
                    Vec::new(),
                    &[],
                );
                product(
                    code,
                    &View::from_parts(parts, &a.shape()).unwrap(),
                    &a,
                    false,
                )
                .parts()
                .collect()
            },
        );
        View::from_parts(&last, &a.shape()).unwrap()
    });
    let fibonacci = matrix([1.0, 1.0, 1.0, 0.0]);
    assert_eq!(
        run(&machine, &fibonacci).unwrap(),
        (vec![5.0, 3.0, 3.0, 2.0], vec!["step".into(); 3])
    );
    assert_eq!(Arc::strong_count(&fibonacci.array().unwrap().buffer), 1);
}

#[test]
fn a_copy_follows_strides_and_repeats_its_source() {
    let copying = |source: fn(&mut Builder, &View) -> Argument| {
        let machine = machine(|code, a| {
            let (copy, source) = (code.allocate(F64, &a.shape(), Home::Host), source(code, &a));
            code.copy(&copy, source);
            copy
        });
        run(&machine, &matrix([1.0, 2.0, 3.0, 4.0])).unwrap().0
    };
    assert_eq!(
        copying(|_, a| Argument::Array(a.transposed(&[1, 0]))),
        [1.0, 3.0, 2.0, 4.0]
    );
    assert_eq!(
        copying(|code, a| Argument::Array(code.row(a, &[1.into()]))),
        [3.0, 4.0, 3.0, 4.0]
    );
    assert_eq!(
        copying(|_, _| Argument::Scalar(Scalar::from_f64(F64, 7.0).into())),
        [7.0; 4]
    );
    assert_eq!(
        copying(|code, a| Argument::Array(code.row(a, &[99.into()]))),
        [0.0; 4]
    );
}

#[test]
fn in_an_absorbing_product_zero_times_infinity_is_zero() {
    let squared = |absorbs| {
        run(
            &machine(|code, a| product(code, &a, &a, absorbs)),
            &matrix([2.0, f64::INFINITY, 0.0, 1.0]),
        )
        .unwrap()
        .0
    };
    assert_eq!(squared(true), [4.0, f64::INFINITY, 0.0, 1.0]);
    assert!(squared(false)[0].is_nan());
}

#[test]
fn a_store_out_of_bounds_fails_and_frees_everything() {
    let machine = machine(|code, a| {
        let (copy, far) = (
            code.allocate(F64, &a.shape(), Home::Host),
            code.binary(Operator::ShiftLeft, a.axes[0].extent, 40),
        );
        let value = code.load(a.buffer, far);
        code.store(copy.buffer, far, value, None);
        copy
    });
    let argument = matrix([0.0; 4]);
    assert_eq!(
        run(&machine, &argument).unwrap_err().kind,
        FailureKind::Program
    );
    assert_eq!(Arc::strong_count(&argument.array().unwrap().buffer), 1);
}
