//! Frames: what the names of one activation of a function stand for.
//!
//! Every name is bound in one place, so a frame only grows. That lets a size that an inner expression brought
//! into being be found by the expressions after it.

use super::*;
use crate::sized::{Pattern, PatternKind};
use arrc_syntax::Span;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FrameId(usize);

/// Inlining higher-order functions can take exponential time.
const MAX_FRAMES: usize = 4_000_000;

#[derive(Default)]
pub struct Frame<'p> {
    parent: Option<FrameId>,
    /// The call that this activation is inlined into.
    caller: Origin,
    pub names: FxHashMap<Id, Meaning<'p>>,
    /// Sizes that were read off arrays, or computed before.
    pub sizes: FxHashMap<Size, Atom>,
}

#[derive(Clone)]
pub enum Meaning<'p> {
    Value(Value<'p>),
    /// A local function, which each use instantiates.
    Function(&'p sized::Function, FrameId),
    Itself(Rc<recursion::Recursive<'p>>),
    /// A size or a type in the caller's terms. It is worked out only if it is needed.
    Size(Size, FrameId),
    Type(Type, FrameId),
    /// A type inside a function that cannot see its caller.
    Layout(Layout),
}

impl<'p> Lowering<'p> {
    /// A frame inside `parent`, or else that of a top-level function which is called from here.
    pub fn new_frame(&mut self, parent: Option<FrameId>) -> Lowered<FrameId> {
        if self.frames.len() > MAX_FRAMES {
            return Err(PassError::unsupported(format!("the program expands to more than {MAX_FRAMES} inlined calls")));
        }
        let caller = parent.map_or(self.builder.origin, |parent| self.frames[parent.0].caller);
        self.frames.push(Frame { parent, caller, ..Frame::default() });
        Ok(FrameId(self.frames.len() - 1))
    }

    /// A frame for the body of a top-level function that is inlined here.
    pub fn called_frame(&mut self, instance: FrameId) -> Lowered<FrameId> {
        let frame = self.new_frame(Some(instance))?;
        self.frames[frame.0].caller = self.builder.origin;
        Ok(frame)
    }

    pub fn frame(&mut self, frame: FrameId) -> &mut Frame<'p> {
        &mut self.frames[frame.0]
    }

    /// The frame and those around it.
    pub fn chain(&self, frame: FrameId) -> impl Iterator<Item = &Frame<'p>> {
        std::iter::successors(Some(&self.frames[frame.0]), |frame| frame.parent.map(|parent| &self.frames[parent.0]))
    }

    pub fn meaning(&self, id: Id, frame: FrameId) -> Option<&Meaning<'p>> {
        self.chain(frame).find_map(|frame| frame.names.get(&id))
    }

    pub fn define(&mut self, id: Id, value: impl Into<Value<'p>>, frame: FrameId) {
        self.frame(frame).names.insert(id, Meaning::Value(value.into()));
    }

    /// Gives the next statements their place in the source. The prelude's code takes its caller's.
    pub fn locate(&mut self, span: Span, frame: FrameId) {
        let (sources, caller) = (self.session.sources.borrow(), self.frames[frame.0].caller);
        self.builder.origin =
            if sources.in_prelude(span) { caller } else { self.origins.add(sources.location(span), caller) };
    }

    /// Binds a pattern's names and the sizes of its type.
    pub fn bind(&mut self, pattern: &Pattern, value: &Value<'p>, frame: FrameId) -> Lowered<()> {
        self.witness(&pattern.ty, value, frame);
        self.destructure(pattern, value, frame)
    }

    fn destructure(&mut self, pattern: &Pattern, value: &Value<'p>, frame: FrameId) -> Lowered<()> {
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Literal(_) => {}
            PatternKind::Name(id) => {
                let symbol = &self.program.symbols[*id];
                if !self.session.sources.borrow().in_prelude(symbol.span) {
                    self.suggest_name(value, &symbol.name);
                }
                self.define(*id, value.clone(), frame);
            }
            PatternKind::Record(fields) => {
                fields.iter().try_for_each(|(name, part)| self.destructure(part, &value.field(name)?, frame))?;
            }
            PatternKind::Constructor(name, payload) => {
                let values = value.field(name)?;
                payload
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, part)| self.destructure(part, &values.field(&at.to_string())?, frame))?;
            }
        }
        Ok(())
    }
}
