//! Lets a loop carry a running float in an array, when each turn updates it from what kernels gave. The host
//! then waits once, after the loop, and not in every turn.
//!
//! ```text
//! loop total = 0 for i < n do        let cell = loop cell = [0] for i < n do
//!   let sums = launch ...       =>     let sums = launch ...
//!   total + sums[0]                    launch _ < 1 do cell[0] + sums[0]
//!                                    cell[0]
//! ```
//!
//! The pass only adds the launch. `keep-on-device` then moves the reads and the arithmetic into it.

use crate::rewrite::*;
use arrc_ir::query::{Scopes, Variance};
use arrc_ir::*;

/// The most statements in an update.
const LONGEST_UPDATE: usize = 8;

pub struct CarryOnDevice;

impl Pass for CarryOnDevice {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "carry-on-device";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(&mut program, &mut |builder, mut statement| {
            let Expression::Loop {
                form: LoopForm::For(_),
                initial,
                body,
            } = &mut statement.expression
            else {
                return Kept(statement.into());
            };
            let (positions, mut reads) = (running_floats(builder.names, body), Vec::new());
            for position in positions {
                let ty = builder.names.type_of(initial[position]).within(&[1.into()]);
                initial[position] = builder
                    .bind(
                        "cell",
                        ty.clone(),
                        Expression::Literal(vec![initial[position]]),
                    )
                    .into();
                let [carried, last] = [(); 2].map(|()| builder.names.fresh("cell", ty.clone()));
                let value = std::mem::replace(&mut body.parameters[1 + position], carried);
                builder.enter();
                read(builder, value, carried);
                builder.extend(std::mem::take(&mut body.statements));
                let next = launch_over(builder, &[1.into()], Vec::new(), |_, _, _| {
                    vec![body.results[position]]
                });
                body.results[position] = next[0].into();
                body.statements = builder.leave(Vec::new(), Vec::new()).statements;
                reads.push((
                    std::mem::replace(&mut statement.names[position], last),
                    last,
                ));
            }
            if reads.is_empty() {
                return Kept(statement.into());
            }
            builder.push(statement);
            reads
                .into_iter()
                .for_each(|(name, cell)| read(builder, name, cell));
            Replaced(Vec::new())
        });
        Ok(program)
    }
}

fn read(builder: &mut Builder<Kernels>, name: Name, array: Name) {
    builder.bind_to(
        vec![name],
        Expression::Index {
            array,
            slice: vec![Dimension::At(0.into())],
        },
    );
}

/// The carried floats that a few operations update from launches' results, and that the host has no other use for.
fn running_floats(names: &Names, body: &Block<Kernels>) -> Vec<usize> {
    let is_float = |name: Name| names.ty(name).is_scalar() && names.ty(name).element().is_float();
    if !body.parameters.iter().any(|&parameter| is_float(parameter)) || !has_launches(body) {
        return Vec::new();
    }
    let scopes = Scopes::of(names, body);
    let launching = body
        .statements
        .iter()
        .filter(|statement| statement.any(&mut is_launch));
    let from_device = Variance::of_any(
        &scopes,
        body,
        launching.flat_map(|statement| statement.names.iter().copied()),
    );
    let is_running = |&position: &usize| {
        let (carried, Some(next)) = (body.parameters[1 + position], body.results[position].name())
        else {
            return false;
        };
        let on_floats = body
            .statements
            .iter()
            .filter(|statement| statement.names.iter().any(|&name| is_float(name)));
        let is_simple = |statement: &&Statement<Kernels>| {
            matches!(
                statement.expression,
                Expression::Scalar(..) | Expression::Atom(_) | Expression::Index { .. }
            )
        };
        let update = scopes.needed_statements(on_floats, [next], &[]);
        let is_own = |name: &Name| {
            *name == carried
                || from_device.varies(*name)
                    && update.iter().any(|statement| statement.key() == *name)
        };
        let mut others = body
            .statements
            .iter()
            .filter(|other| update.iter().all(|own| own.key() != other.key()));
        let mut other_results = body
            .results
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != position);
        is_float(carried)
            && from_device.varies(next)
            && update.len() <= LONGEST_UPDATE
            && update.iter().all(is_simple)
            && others.all(|other| !scopes.free_in_statement(other).iter().any(is_own))
            && other_results.all(|(_, result)| !result.name().as_ref().is_some_and(is_own))
    };
    (0..body.results.len()).filter(is_running).collect()
}
