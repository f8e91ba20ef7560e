//! Gives each outermost map that has a trace a plain launch, with a thread for each point. The other schedules may run
//! a body twice or in parts, so its lines would repeat or change places.
//!
//! ```text
//! map i < n scan (+) do           let ys = map i < n sequential_inner do trace f(i)
//!   trace f(i)              =>    map i < n scan (+) do ys[i]
//! ```
//!
//! Runs after the last vertical fusion, which would join the two again.

use crate::rewrite::*;
use arrc_ir::*;

pub struct ConfineTraces;

impl Pass for ConfineTraces {
    type From = Program<Core>;
    type To = Program<Core>;
    const NAME: &'static str = "confine-traces";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        rewrite_program(
            &mut program,
            &mut |builder, statement| match &statement.expression {
                Expression::Map(map) if has_traces(&map.body) => Replaced(confine(builder, map)),
                _ => Kept(statement.into()),
            },
        );
        Ok(program)
    }
}

fn is_plain(output: &Output<Core>) -> bool {
    matches!(output, Output::Collect | Output::Accumulator(_))
}

fn confine(builder: &mut Builder<Core>, map: &Map<Core>) -> Vec<Name> {
    let stored = |output: &Output<Core>| match is_plain(output) {
        true => vec![output.clone()],
        false => vec![Output::Collect; output.takes()],
    };
    let plain = Map {
        outputs: map.outputs.iter().flat_map(stored).collect(),
        parallelism: Parallelism::SequentialInner,
        ..map.clone()
    };
    let arrays = builder.bind_all("traced", builder.map_types(&plain), Expression::Map(plain));
    let finish = |(output, taken, _): (&Output<Core>, std::ops::Range<usize>, _)| {
        let own = &arrays[taken];
        if is_plain(output) {
            return own.to_vec();
        }
        builder.map(map.width(), vec![output.clone()], |builder, index, _| {
            let read = |array: &Name| builder.index(*array, &[index]).into();
            own.iter().map(read).collect()
        })
    };
    map.shares().flat_map(finish).collect()
}
