//! The state of specialisation, and how it writes blocks.

use super::value::{Callee, FrameId, Recursive, Value, Written};
use crate::first_order::{
    self as fo, Fallible, FunctionId, Operand, Operation, Safety, Simple, Specialised, Variable,
    Writer,
};
use crate::session::Session;
use crate::sized;
use crate::symbols::Id;
use crate::types::{Size, Type};
use arrc_ir::{Origin, Parallelism, PassError, Present};
use arrc_syntax::{Class, Diagnostic};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub type Block = fo::Block<Specialised>;

/// What the attributes around an expression ask for. It also holds in the functions that the expression calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Advice {
    pub unchecked: bool,
    pub watched: bool,
    pub no_inline: bool,
    /// Reverse mode is asked for the sensitivity of an `i64`, which may be a size.
    pub sizes_vary: bool,
    pub parallelism: Parallelism,
    /// The depth of the nest that the next loop becomes.
    pub loop_levels: u8,
}

/// What the names of one activation of a function stand for.
#[derive(Default)]
pub struct Frame<'p> {
    pub parent: Option<FrameId>,
    /// The call that this activation is inlined into.
    pub caller: Origin,
    pub names: FxHashMap<Id, Meaning<'p>>,
    /// Sizes that were read off arrays, or computed before.
    pub sizes: FxHashMap<Size, Operand>,
}

#[derive(Clone)]
pub enum Meaning<'p> {
    Value(Value<'p>),
    /// A local function, which each use instantiates.
    Function(&'p sized::Function, FrameId),
    Itself(Rc<Recursive<'p>>),
    /// A size or a type in the caller's terms. It is worked out only if it is needed.
    Size(Size, FrameId),
    Type(Type, FrameId),
    /// A type inside a function that cannot see its caller.
    Concrete(fo::Type),
}

/// An entry of a frame, which lasts only until the end of the block that made it.
pub enum Entry {
    Name(Id),
    Size(Size),
}

/// What calls must have in common to share a function.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Usage {
    pub definition: Id,
    pub advice: Advice,
    /// The size parameters that can be computed.
    pub sizes: Vec<Id>,
    /// The arguments for the type parameters, where only the kind of each size counts.
    pub types: Vec<(Id, fo::Type)>,
}

pub struct Specialiser<'p> {
    pub session: &'p Session<'p>,
    pub program: &'p sized::Program,
    pub writer: Writer<Specialised>,
    pub frames: Vec<Frame<'p>>,
    /// The entries that the open blocks have made.
    pub entries: Vec<(FrameId, Entry)>,
    pub advice: Advice,
    /// One that is still being written is `None`.
    pub functions: Vec<Option<fo::Function<Specialised>>>,
    /// The function for each usage, and whether a call of it may lead to recursion.
    pub instances: FxHashMap<Usage, (FunctionId, bool)>,
    /// How many calls have been written that may lead to recursion.
    pub recursive_calls: usize,
    /// How many expressions are being translated, one inside the other.
    pub depth: usize,
}

impl<'p> Specialiser<'p> {
    pub fn new(session: &'p Session<'p>, program: &'p sized::Program) -> Self {
        let (names, origins, frames, entries, advice, functions, instances) = Default::default();
        let writer = Writer::new(names, origins);
        Self {
            session,
            program,
            writer,
            frames,
            entries,
            advice,
            functions,
            instances,
            recursive_calls: 0,
            depth: 0,
        }
    }

    /// Writes a block, whose parameters and result `write` gives.
    pub fn block_with(
        &mut self,
        write: impl FnOnce(&mut Self) -> Written<(Vec<Variable>, Operand)>,
    ) -> Written<Block> {
        let (start, entries, origin) =
            (self.writer.start(), self.entries.len(), self.writer.origin);
        let (parameters, result) = write(self)?;
        self.writer.origin = origin;
        self.forget_since(entries);
        Ok(self.writer.finish(start, parameters, result))
    }

    /// Writes a block with `N` parameters.
    pub fn block<const N: usize>(
        &mut self,
        write: impl FnOnce(&mut Self, [Operand; N]) -> Written<Value<'p>>,
    ) -> Written<Block> {
        let parameters: [Variable; N] = std::array::from_fn(|_| self.writer.variable());
        self.block_with(|this| {
            Ok((
                parameters.into(),
                write(this, parameters.map(Operand::from))?.data()?,
            ))
        })
    }

    pub fn forget_since(&mut self, count: usize) {
        for (FrameId(frame), entry) in self.entries.drain(count..) {
            match entry {
                Entry::Name(id) => drop(self.frames[frame].names.remove(&id)),
                Entry::Size(size) => drop(self.frames[frame].sizes.remove(&size)),
            }
        }
    }

    pub fn fallible(&mut self, fallible: Fallible) -> Variable {
        let safety = match self.advice {
            Advice {
                unchecked: true, ..
            } => Safety::Unchecked,
            Advice { watched: true, .. } => Safety::Watched,
            _ => Safety::Checked,
        };
        self.writer
            .guarded(&[], Operation::Fallible(Present, safety, fallible.into()))
    }

    /// The value, once a check has passed.
    pub fn guard(&mut self, value: &Value<'p>, token: Variable) -> Value<'p> {
        value.map(&mut |part| match part {
            Value::Data(operand) => self
                .writer
                .guarded(&[token], Simple::Operand(operand.clone()))
                .into(),
            function => Callee::Guarded(function.clone(), token).into(),
        })
    }

    /// Reports a refusal here, since the table that explains its origin ends with this pass.
    pub fn diagnose(&self, error: PassError) -> PassError {
        let (class, message, origin) = match error {
            PassError::Rejected => return error,
            PassError::Unsupported { message, origin } => (Class::Unsupported, message, origin),
            PassError::Internal { message, origin } => (
                Class::Internal,
                format!("the pass `specialise` went wrong: {message}"),
                origin,
            ),
        };
        let span = self
            .writer
            .origins
            .location(origin)
            .and_then(|place| self.session.sources.borrow().span(&place));
        self.session.report(
            span.into_iter()
                .fold(Diagnostic::new(class, message), |error, span| {
                    error.label(span, "")
                }),
        );
        PassError::Rejected
    }
}
