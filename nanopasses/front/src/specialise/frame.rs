//! Frames: what the names of one activation of a function stand for.
//!
//! Every name is bound in one place, so within a block a frame only grows. That lets a size that an inner
//! expression brought into being be found by the expressions after it.

use super::specialiser::{Entry, Frame, Meaning, Specialiser};
use super::value::{FrameId, Value, Written};
use crate::fields::{map_fields, numbered};
use crate::first_order::{Operand, Simple};
use crate::sized::{Pattern, PatternKind};
use crate::symbols::{Id, Name, Role};
use crate::types::Size;
use arrc_ir::PassError;
use arrc_syntax::Span;

/// Inlining higher-order functions can take exponential time.
const MAX_FRAMES: usize = 4_000_000;

impl<'p> Specialiser<'p> {
    /// A frame inside `parent`, or else that of a top-level function which is called from here.
    pub fn new_frame(&mut self, parent: Option<FrameId>) -> Written<FrameId> {
        if self.frames.len() > MAX_FRAMES {
            return Err(PassError::unsupported(format!(
                "the program expands to more than {MAX_FRAMES} inlined calls"
            )));
        }
        let caller = parent.map_or(self.writer.origin, |parent| self.frames[parent.0].caller);
        self.frames.push(Frame {
            parent,
            caller,
            ..Frame::default()
        });
        Ok(FrameId(self.frames.len() - 1))
    }

    /// A frame for the body of a top-level function that is inlined here.
    pub fn called_frame(&mut self, instance: FrameId) -> Written<FrameId> {
        let frame = self.new_frame(Some(instance))?;
        self.frames[frame.0].caller = self.writer.origin;
        Ok(frame)
    }

    /// The frame and those around it.
    pub fn chain(&self, frame: FrameId) -> impl Iterator<Item = &Frame<'p>> {
        std::iter::successors(Some(&self.frames[frame.0]), |frame| {
            frame.parent.map(|parent| &self.frames[parent.0])
        })
    }

    pub fn meaning(&self, id: Id, frame: FrameId) -> Option<&Meaning<'p>> {
        self.chain(frame).find_map(|frame| frame.names.get(&id))
    }

    pub fn enter(&mut self, id: Id, meaning: Meaning<'p>, frame: FrameId) {
        self.frames[frame.0].names.insert(id, meaning);
        self.entries.push((frame, Entry::Name(id)));
    }

    /// Binds a name, and passes it on to the variables that have none yet, if it is the programmer's.
    pub fn define(&mut self, id: Id, value: &Value<'p>, frame: FrameId) {
        let symbol = &self.program.symbols[id];
        let written = symbol.role == Role::Local
            && !symbol.name.is_empty()
            && !self.session.sources.borrow().in_prelude(symbol.span);
        let value = if written {
            value.map_data(|operand| self.named(operand, &symbol.name))
        } else {
            value.clone()
        };
        self.enter(id, Meaning::Value(value), frame);
    }

    fn named(&mut self, operand: Operand, name: &Name) -> Operand {
        let variable = match &operand {
            Operand::Constant(_) => return operand,
            Operand::Record(fields) => {
                return Operand::Record(map_fields(fields, |part| self.named(part.clone(), name)));
            }
            Operand::Variable(variable) => *variable,
            _ => self.writer.guarded(&[], Simple::Operand(operand)),
        };
        self.writer.names[variable.index()].get_or_insert_with(|| name.clone());
        variable.into()
    }

    /// Notes the value of a size, unless the frame has one.
    pub fn remember(&mut self, size: &Size, value: Operand, frame: FrameId) {
        let sizes = &mut self.frames[frame.0].sizes;
        if !sizes.contains_key(size) {
            sizes.insert(size.clone(), value);
            self.entries.push((frame, Entry::Size(size.clone())));
        }
    }

    /// Gives the next statements their place in the source. The prelude's code takes its caller's.
    pub fn locate(&mut self, span: Span, frame: FrameId) {
        let (sources, caller) = (self.session.sources.borrow(), self.frames[frame.0].caller);
        self.writer.origin = if sources.in_prelude(span) {
            caller
        } else {
            self.writer.origins.add(sources.location(span), caller)
        };
    }

    /// Binds a pattern's names and the sizes of its type.
    pub fn bind(&mut self, pattern: &Pattern, value: &Value<'p>, frame: FrameId) -> Written<()> {
        self.witness(&pattern.ty, value, frame);
        destructure(pattern, value, &mut |id, part| self.define(id, part, frame))
    }

    /// As [`Self::bind`], for a frame that only serves to work out sizes.
    pub fn bind_for_sizes(
        &mut self,
        pattern: &Pattern,
        value: &Value<'p>,
        frame: FrameId,
    ) -> Written<()> {
        self.witness(&pattern.ty, value, frame);
        destructure(pattern, value, &mut |id, part| {
            self.enter(id, Meaning::Value(part.clone()), frame)
        })
    }
}

fn destructure<'p>(
    pattern: &Pattern,
    value: &Value<'p>,
    define: &mut impl FnMut(Id, &Value<'p>),
) -> Written<()> {
    match &pattern.kind {
        PatternKind::Wildcard | PatternKind::Literal(_) => {}
        PatternKind::Name(id) => define(*id, value),
        PatternKind::Record(fields) => {
            fields
                .iter()
                .try_for_each(|(name, part)| destructure(part, &value.field(name)?, define))?;
        }
        PatternKind::Constructor(name, payload) => {
            let values = value.field(name)?;
            numbered(payload).iter().try_for_each(|(position, part)| {
                destructure(part, &values.field(position)?, define)
            })?;
        }
    }
    Ok(())
}
