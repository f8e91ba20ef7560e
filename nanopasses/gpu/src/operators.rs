//! Recognises the operators that have cheaper implementations than a call.

use arrc_ir::*;
pub use arrc_loops::operators::{elementwise, primitives};

/// Whether an output is a reduction or a scan.
pub fn combines<L: Language>(output: &Output<L>) -> bool {
    matches!(output, Output::Reduce(_) | Output::Scan(_))
}

/// Whether WGSL's atomics apply the primitive at this type with no retries.
pub fn is_native_atomic(primitive: Operator, ty: ScalarType) -> bool {
    use Operator::*;
    ty.is_integer()
        && match primitive {
            Add | And | Or | Xor => ty.bytes() >= 4,
            Min | Max => ty == ScalarType::U32,
            _ => false,
        }
}

/// How the threads of a launch combine their updates into shared arrays.
#[derive(Clone, Debug)]
pub enum Strategy<L: Language> {
    /// A value is one word or one bit, so whichever store comes last leaves a whole one.
    Overwrite,
    /// A value shares its word with others, and takes a compare-exchange loop to store whole.
    Replace,
    /// A value has several words, so the threads that would write one place first elect one of themselves.
    Claim,
    /// One primitive for each array: a native atomic, or else a compare-exchange loop.
    Primitives(Vec<Operator>),
    /// A compare-exchange loop around this operator on one word.
    Exchange(Block<L>),
    /// No single atomic covers the value, so updates are logged and a second kernel applies them.
    Log,
}

impl<L: Language> Strategy<L> {
    pub fn of(names: &Names, target: &Target<L>) -> Self {
        let types: Vec<ScalarType> = target
            .arrays
            .iter()
            .map(|array| names.ty(*array).element())
            .collect();
        let Some(monoid) = &target.combine else {
            return match (&types[..], names.ty(target.arrays[0]).rank() == target.rank) {
                ([ty], true) if ty.bytes() == 4 || *ty == ScalarType::Bool => Self::Overwrite,
                ([ty], true) if ty.bytes() < 4 => Self::Replace,
                _ => Self::Claim,
            };
        };
        let Some(operator) = elementwise(names, &monoid.operator) else {
            return Self::Log;
        };
        let fits = |(primitive, ty): (&Operator, &ScalarType)| {
            ty.bytes() <= 4 || is_native_atomic(*primitive, *ty)
        };
        match (primitives(&operator), &types[..]) {
            (Some(primitives), _) if primitives.iter().zip(&types).all(fits) => {
                Self::Primitives(primitives)
            }
            (_, [ty]) if ty.bytes() <= 4 => Self::Exchange(operator),
            _ => Self::Log,
        }
    }
}
