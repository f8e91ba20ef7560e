//! Turns a map that reaches a recursive function into a loop, since WGSL has no recursion. The loop runs
//! on the host, and any parallelism inside it still runs on the device.
//!
//! ```text
//! map i < n do            loop ys = blank for i < n do
//!   call f(i)       =>      ys with [i] = call f(i)
//! ```
//!
//! Runs after inlining and `hoist-constants`, so that every call left inside a map is recursive.

use crate::rewrite::*;
use arrc_ir::*;
use std::cell::RefCell;

#[derive(Default)]
pub struct SequentialiseRecursion {
    /// Where the maps were that became loops, for a warning.
    pub loops: RefCell<Vec<Location>>,
}

impl Pass for SequentialiseRecursion {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "sequentialise-recursion";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let mut calls = |statement: &Statement<Core>| matches!(statement.expression, Expression::Call { .. });
        let mut origins = Vec::new();
        rewrite_everywhere(&mut program, &mut |builder, statement| match &statement.expression {
            Expression::Map(map) if statement.any(&mut calls) => {
                origins.push(statement.origin);
                Ok(as_loop(builder, map).into_iter().filter_map(Atom::name).collect())
            }
            _ => Err(statement.into()),
        });
        self.loops.borrow_mut().extend(origins.into_iter().filter_map(|origin| program.origins.location(origin)));
        Ok(program)
    }
}

/// The loop carries each output's result, and after those the running value of each scan.
fn as_loop(builder: &mut Builder<Core>, map: &Map<Core>) -> Vec<Atom> {
    let types = builder.map_types(map);
    let (mut initial, mut running) = (Vec::new(), Vec::new());
    for (output, _, given) in map.shares() {
        match output {
            Output::Collect | Output::Scan(_) => {
                initial.extend(types[given].iter().map(|ty| blank(builder, ty.clone())))
            }
            Output::Reduce(monoid) => initial.extend(&monoid.neutral),
            Output::Write(target) => initial.extend(atoms(&target.arrays)),
            Output::Accumulator(accumulator) => initial.push((*accumulator).into()),
        }
        if let Output::Scan(monoid) = output {
            running.extend(&monoid.neutral);
        }
    }
    let last = builder.repeat(map.width(), [initial, running].concat(), |builder, index, carried| {
        let lent = map.shares().filter(|(output, ..)| matches!(output, Output::Accumulator(_)));
        let arguments: Vec<Atom> =
            [index].into_iter().chain(lent.map(|(_, _, given)| carried[given.start].into())).collect();
        let values = builder.inline(&map.body, &arguments);
        let (mut next, mut running) = (Vec::new(), Vec::new());
        for (output, taken, given) in map.shares() {
            let (values, state) = (&values[taken], &carried[given]);
            match output {
                Output::Collect => next.extend(write(builder, state, &[index], values)),
                Output::Reduce(monoid) => next.extend(combine(builder, monoid, &atoms(state), values)),
                Output::Scan(monoid) => {
                    let before = &carried[types.len() + running.len()..][..values.len()];
                    let after = combine(builder, monoid, &atoms(before), values);
                    next.extend(write(builder, state, &[index], &after));
                    running.extend(after);
                }
                Output::Write(target) => next.extend(atoms(&write_in_bounds(builder, target, state, values))),
                Output::Accumulator(_) => next.extend(values),
            }
        }
        [next, running].concat()
    });
    last[..types.len()]
        .iter()
        .zip(map.shares().flat_map(|(output, _, given)| given.map(move |_| output)))
        .map(|(value, output)| match output {
            // With no iterations this would be the neutral element itself, and a map's results are fresh.
            Output::Reduce(_) => builder.copy((*value).into()),
            _ => (*value).into(),
        })
        .collect()
}

fn combine(builder: &mut Builder<Core>, monoid: &Monoid<Core>, left: &[Atom], right: &[Atom]) -> Vec<Atom> {
    let combined = builder.inline(&monoid.operator, &[left, right].concat());
    combined.into_iter().map(|value| builder.copy(value)).collect()
}

fn write(builder: &mut Builder<Core>, arrays: &[Name], indices: &[Atom], values: &[Atom]) -> Vec<Atom> {
    let update = |(array, value): (&Name, &Atom)| {
        builder.update(*array, Dimension::prefix(indices, builder.names.shape(*array)), *value).into()
    };
    arrays.iter().zip(values).map(update).collect()
}

fn write_in_bounds(builder: &mut Builder<Core>, target: &Target<Core>, arrays: &[Name], taken: &[Atom]) -> Vec<Name> {
    let (indices, values) = taken.split_at(target.rank);
    let mut inside = true.into();
    for (index, size) in indices.iter().zip(builder.names.shape(arrays[0]).to_vec()) {
        let (above, below) =
            (builder.binary(Operator::LessEqual, 0, *index), builder.binary(Operator::Less, *index, size));
        let both = builder.binary(Operator::And, above, below);
        inside = builder.binary(Operator::And, inside, both);
    }
    let update = |builder: &mut Builder<Core>| {
        let values = target.combine.as_ref().map_or(values.to_vec(), |monoid| {
            let old = index_all(builder, arrays, indices);
            combine(builder, monoid, &old, values)
        });
        write(builder, arrays, indices, &values)
    };
    builder.branch(inside, update, |_| atoms(arrays))
}
