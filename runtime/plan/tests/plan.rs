//! The builder, the verifier and the stored form.

use arrc_plan::loops::*;
use arrc_plan::{LoadError, Plan, verify};
use arrc_values::{Operator, Scalar, ScalarType};

/// A plan whose one function takes a count and a buffer.
fn plan(body: impl FnOnce(&mut Builder, Operand, Variable) -> Vec<Operand>) -> Plan {
    let mut code = Builder::default();
    let parameters = code.fresh_all(&[Type::INDEX, Type::Buffer(ScalarType::F32)]);
    let results = body(&mut code, parameters[0].into(), parameters[1]);
    Plan {
        functions: vec![code.finish("f".into(), false, parameters, results)],
        ..Plan::new(None)
    }
}

fn doubling() -> Plan {
    plan(|code, count, buffer| {
        code.for_all(count, |code, index| {
            let row = code.multiply(count, 3);
            let place = code.add(row, index);
            let value = code.load(buffer, place);
            let doubled = code.multiply(value, Scalar::from_f64(ScalarType::F32, 2.0));
            let again = code.add(index, row);
            code.store(buffer, again, doubled, None);
        });
        vec![buffer.into()]
    })
}

#[test]
fn the_builder_shares_arithmetic_and_hoists_it() {
    let body = doubling().functions.remove(0).body;
    let [
        product,
        Statement {
            expression: Expression::For { body: inner, .. },
            ..
        },
    ] = &body.statements[..]
    else {
        panic!("{body:?}")
    };
    assert!(matches!(
        product.expression,
        Expression::Apply(Operator::Multiply, _)
    ));
    assert_eq!(inner.statements.len(), 4);
}

#[test]
fn a_division_stays_in_its_branch() {
    let plan = plan(|code, count, _| {
        let is_positive = code.binary(Operator::Less, 0, count);
        code.branch(is_positive, |code, taken| {
            vec![if taken {
                code.binary(Operator::Divide, 100, count)
            } else {
                count
            }]
        })
    });
    assert_eq!(plan.functions[0].body.statements.len(), 2);
}

#[test]
fn a_plan_survives_being_stored() {
    assert_eq!(Plan::from_json(&doubling().to_json()).unwrap(), doubling());
}

#[test]
fn a_stored_plan_is_verified() {
    let json = doubling()
        .to_json()
        .replacen("{\"Buffer\":\"f32\"}", "{\"Buffer\":\"f64\"}", 1);
    assert!(matches!(Plan::from_json(&json), Err(LoadError::Damaged(_))));
}

#[test]
fn a_stored_field_that_is_missing_or_wrong_is_named() {
    for (right, wrong, field) in [
        ("\"constant\":false,", "", "`constant`"),
        ("\"name\":\"f\"", "\"name\":7", "`name`"),
        ("\"For\"", "\"Forever\"", "`expression`"),
        ("\"bits\":3}", "\"bits\":-3}", "`bits`"),
        (
            "\"parameters\":[0,",
            "\"parameters\":[4294967296,",
            "`parameters`",
        ),
    ] {
        let error = Plan::from_json(&doubling().to_json().replacen(right, wrong, 1)).unwrap_err();
        assert!(error.to_string().contains(field), "{error}");
    }
}

#[test]
fn the_verifier_refuses_what_the_machine_could_not_survive() {
    let refusal = |plan: Plan| verify(&plan).unwrap_err().0;
    let escaped = plan(|code, count, _| {
        let mut counter = count;
        code.for_all(count, |_, index| counter = index);
        vec![counter]
    });
    assert!(refusal(escaped).contains("out of scope"));
    let effect = |expression: fn(Operand, Variable) -> Expression| {
        refusal(plan(|code, count, buffer| {
            operands(&code.push(&[], expression(count, buffer)))
        }))
    };
    for expression in [
        |index, buffer| Expression::Store {
            buffer,
            index,
            value: index,
            combine: None,
        },
        |index: Operand, _| Expression::Store {
            buffer: index.variable().unwrap(),
            index,
            value: index,
            combine: None,
        },
        |_, _| Expression::Assume(true.into()),
        |_, buffer| Expression::Release(buffer),
        |_, _| Expression::Call {
            function: 7,
            arguments: Vec::new(),
            site: Site::default(),
        },
        |count, _| Expression::Call {
            function: 0,
            arguments: vec![count, count],
            site: Site::default(),
        },
    ] {
        assert!(effect(expression).starts_with("in `f`"));
    }
}
