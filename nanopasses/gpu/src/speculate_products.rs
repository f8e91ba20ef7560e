//! Lets the tiles of a derivative's matrix product use the plain multiplication, which fuses with the addition.
//!
//! ```text
//! map k < p reduce (+) do                   let sum = map k < p reduce (+) do multiply(a[i, k], b[k, j])
//!   chain_multiply(a[i, k], b[k, j])   =>   if is_nan(sum) then (the original) else sum
//! ```
//!
//! The two products differ only where the plain one is a NaN, and a NaN survives a sum.

use crate::operators::primitives;
use crate::rewrite::{Kept, rewrite_program};
use arrc_ir::*;
use rustc_hash::FxHashMap;

pub struct SpeculateProducts;

impl Pass for SpeculateProducts {
    type From = Program<Tiled>;
    type To = Program<Tiled>;
    const NAME: &'static str = "speculate-products";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, mut statement| {
            if let Expression::Launch(
                _,
                Launch {
                    map,
                    tiling: Some((_, Tiling::Tiles(_))),
                },
            ) = &mut statement.expression
            {
                builder.enter();
                std::mem::take(&mut map.body.statements)
                    .into_iter()
                    .for_each(|inner| speculate(builder, inner));
                map.body.statements = builder.leave(Vec::new(), Vec::new()).statements;
            }
            Kept(statement.into())
        });
        Ok(program)
    }
}

/// Moves a mask from a product to its first factor, so that a tile applies it once for a whole row of products.
fn mask_factors(builder: &mut Builder<Tiled>, body: &mut Block<Tiled>) {
    let mut products = FxHashMap::default();
    builder.enter();
    for mut statement in std::mem::take(&mut body.statements) {
        let key = Atom::from(statement.key());
        match &statement.expression {
            Expression::Scalar(Operator::ChainMultiply, factors) if statement.guards.is_empty() => {
                products.insert(key, [factors[0], factors[1]]);
            }
            Expression::Scalar(Operator::Select, operands)
                if let Some(&[masked, other]) = products.get(&operands[0])
                    && operands[1] == Scalar::zero(builder.names.element_of(key)).into() =>
            {
                let masked = builder.scalar(Operator::Select, &[masked, operands[1], operands[2]]);
                statement.expression =
                    Expression::Scalar(Operator::ChainMultiply, [masked, other][..].into());
            }
            _ => {}
        }
        builder.push(statement);
    }
    body.statements = builder.leave(Vec::new(), Vec::new()).statements;
}

/// Makes plain the products from which a NaN would reach a result, and tells whether there were any.
fn make_plain(body: &mut Block<Tiled>) -> bool {
    use Operator::*;
    let (mut exposed, mut changed) = (body.results.clone(), false);
    for statement in body.statements.iter_mut().rev() {
        let is_exposed = exposed.contains(&statement.key().into());
        match &mut statement.expression {
            Expression::Atom(value) if is_exposed => exposed.push(*value),
            Expression::Scalar(
                operator @ (Add | Subtract | Negate | Multiply | ChainMultiply),
                operands,
            ) if is_exposed => {
                if *operator == ChainMultiply {
                    (*operator, changed) = (Multiply, true);
                }
                exposed.extend(&*operands);
            }
            _ => {}
        }
    }
    changed
}

fn speculate(builder: &mut Builder<Tiled>, statement: Statement<Tiled>) {
    let sums = |output: &Output<Tiled>| {
        matches!(output, Output::Reduce(monoid)
            if primitives(&monoid.operator).is_some_and(|all| all.iter().all(|&each| each == Operator::Add)))
    };
    if !matches!(&statement.expression, Expression::Map(map) if map.outputs.iter().all(sums)) {
        return builder.push(statement);
    }
    let mut plain = Substitution::default().copy_statement(builder.names, &statement);
    if !plain.expression.as_map_mut().is_some_and(|map| {
        mask_factors(builder, &mut map.body);
        make_plain(&mut map.body)
    }) {
        return builder.push(statement);
    }
    let (totals, careful) = (
        atoms(&plain.names),
        Substitution::default().copy_statement(builder.names, &statement),
    );
    builder.push(plain);
    let mut is_spoilt = Atom::from(false);
    for &total in &totals {
        if builder.names.element_of(total).is_float() {
            let is_nan = builder.unary(Operator::IsNan, total);
            is_spoilt = if is_spoilt == false.into() {
                is_nan
            } else {
                builder.binary(Operator::Or, is_spoilt, is_nan)
            };
        }
    }
    let then = Block {
        parameters: Vec::new(),
        results: atoms(&careful.names),
        statements: vec![careful],
    };
    let otherwise = Block {
        results: totals,
        ..Block::default()
    };
    builder.bind_to(
        statement.names,
        Expression::If {
            condition: is_spoilt,
            then,
            otherwise,
        },
    );
}
