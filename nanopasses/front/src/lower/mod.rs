//! Translates the typed program to the core, by running it on symbolic values.
//!
//! What the core lacks exists only while this pass runs. A function value is a closure here, so applying it
//! writes its body in place (defunctionalisation, in [`call`]). A record or sum is a tree of flat operands
//! ([`value`]). A type parameter is bound to its argument in a [`frame`], like any variable, so each use
//! writes the code for its own types (monomorphisation). Sizes are read off the arrays that have them, and
//! computed from the types only where there is no such array yet ([`sizes`], [`layout`]).
//!
//! ```text
//! def twice 't (f: t -> t) (x: t) = f (f x)            let a = multiply x k
//! def main (k: f32) (x: f32) = twice (* k) x     =>    let b = multiply a k
//! ```

mod arrays;
mod call;
mod control;
mod emit;
mod entry;
mod expression;
mod finish;
mod flat;
mod frame;
mod intrinsics;
mod layout;
mod outline;
mod parallel;
mod recursion;
mod sizes;
mod value;

use crate::symbols::Id;
use crate::types::{self, Size, Type};
use crate::{session::Session, sized};
use arrc_ir::{self as ir, Atom, Builder, Name, Operator, Origin, Pass, PassError, Scalar, ScalarType};
use frame::{Frame, FrameId};
use layout::{Extent, Layout};
use rustc_hash::FxHashMap;
use value::{Callee, Value};

type Target = ir::Differentiable;
type Block = ir::Block<Target>;
type Form = ir::Expression<Target>;
type Lowered<T> = Result<T, PassError>;

pub struct Lower<'a>(pub &'a Session<'a>);

impl Pass for Lower<'_> {
    type From = sized::Program;
    type To = ir::Program<Target>;
    const NAME: &'static str = "lower";

    fn run(&self, program: sized::Program) -> Lowered<Self::To> {
        let mut names = ir::Names::default();
        let mut lowering = Lowering {
            session: self.0,
            program: &program,
            builder: Builder::new(&mut names, Origin::default()),
            origins: Default::default(),
            frames: vec![],
            scopes: Default::default(),
            advice: Advice::default(),
            functions: Default::default(),
            depth: 0,
        };
        let entries = program
            .definitions
            .iter()
            .filter(|definition| definition.entry)
            .map(|definition| lowering.entry(definition));
        let entries = entries.collect::<Lowered<_>>().map_err(|error| lowering.diagnose(error))?;
        let Lowering { origins, builder, functions: outline::Functions { all, finished, recursive, .. }, .. } =
            lowering;
        let mut lowered = ir::Program { names: std::mem::take(builder.names), origins, functions: all, entries };
        finish::close_recursive_functions(&mut lowered, &recursive);
        finish::infer_signatures(&mut lowered, &finished, &recursive);
        Ok(lowered)
    }
}

/// What the attributes around an expression ask for. It also holds in the functions that the expression calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Advice {
    unchecked: bool,
    warn_of_checks: bool,
    no_inline: bool,
    /// Reverse mode is asked for the sensitivity of an `i64`, which may be a size.
    sizes_vary: bool,
    parallelism: ir::Parallelism,
}

struct Lowering<'p> {
    session: &'p Session<'p>,
    program: &'p sized::Program,
    builder: Builder<'p, Target>,
    origins: ir::Origins,
    frames: Vec<Frame<'p>>,
    scopes: emit::Scopes<'p>,
    advice: Advice,
    functions: outline::Functions<'p>,
    /// How many expressions are being translated, one inside the other.
    depth: usize,
}

impl Lowering<'_> {
    /// Reports a refusal here, since the table that explains its origin ends with this pass.
    fn diagnose(&self, error: PassError) -> PassError {
        use arrc_syntax::{Class, Diagnostic};
        let (class, message, origin) = match error {
            PassError::Rejected => return error,
            PassError::Unsupported { message, origin } => (Class::Unsupported, message, origin),
            PassError::Internal { message, origin } => {
                (Class::Internal, format!("the pass `lower` went wrong: {message}"), origin)
            }
        };
        let span = self.origins.location(origin).and_then(|location| self.session.sources.borrow().span(&location));
        self.session
            .report(span.into_iter().fold(Diagnostic::new(class, message), |error, span| error.label(span, "")));
        PassError::Rejected
    }
}

/// A value does not have the form that its type promised.
fn ill_typed(what: &str) -> PassError {
    PassError::internal(format!("a value is not {what}"))
}
