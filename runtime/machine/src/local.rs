//! Finds the small buffers that are only loaded from and stored to. Generated code keeps those on its stack.

use arrc_plan::loops::{Argument, Block, Expression, Home, Routine, Type, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most bytes in one buffer of a constant shape, and in one of any other.
const LARGEST_CONSTANT: usize = 1 << 12;
pub const LARGEST_VARYING: usize = 1 << 10;
/// The most in all those of a function.
const MOST_BYTES: usize = 1 << 16;
/// The product of this many small sizes cannot overflow.
const MOST_SIZES: usize = 5;

/// The number of elements, if the sizes are all constants.
fn constant_length(sizes: &[Argument]) -> Option<usize> {
    let grow = |length: usize, size: &Argument| match size {
        Argument::Scalar(size) => {
            Some(length.saturating_mul(size.integer()?.try_into().unwrap_or(usize::MAX)))
        }
        Argument::Array(_) => None,
    };
    sizes.iter().try_fold(1, grow)
}

/// Each with its length, if that is a constant.
pub fn local_buffers(body: &Block, types: &[Type]) -> FxHashMap<Variable, Option<usize>> {
    let (mut allocated, mut escaping) = (
        Vec::new(),
        body.results.iter().copied().collect::<FxHashSet<_>>(),
    );
    body.for_each_statement(&mut |statement| match &statement.expression {
        Expression::Routine {
            routine: Routine::Allocate(Home::Host),
            arguments,
            ..
        } if arguments.len() <= MOST_SIZES => {
            allocated.push((statement.results[0], constant_length(arguments)))
        }
        Expression::Load { .. }
        | Expression::Store { .. }
        | Expression::Length(_)
        | Expression::Release(_) => {}
        other => {
            other.for_each_operand(&mut |operand| escaping.extend([operand]));
            escaping.extend(other.blocks().flat_map(|block| &block.results));
        }
    });
    let mut total = 0;
    allocated.retain(|(buffer, length)| {
        let bytes = length.map_or(LARGEST_VARYING, |length| {
            length.saturating_mul(types[buffer.index()].element().bytes())
        });
        let fits = bytes <= LARGEST_CONSTANT
            && total + bytes <= MOST_BYTES
            && !escaping.contains(&(*buffer).into());
        total += if fits { bytes } else { 0 };
        fits
    });
    allocated.into_iter().collect()
}
