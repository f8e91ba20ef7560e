//! `#[param(NAME)]`, where it is left open until the plan is loaded. The runtime overwrites the constant.
//!
//! ```text
//! #[param(width)] n / 2     =>     let set = opaque -1, as a top-level constant
//!                                  in if set < 0 then n / 2 else set
//! ```

use super::specialiser::Specialiser;
use super::value::{FrameId, Value, Written};
use crate::first_order::{self as fo, Convention, FunctionId, Head, Nested, Operand, Simple};
use crate::sized::{Attribute, Child, Definition, Expression, Kind};
use arrc_ir::{FunctionKind, Operator};
use arrc_values::Declaration;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

impl<'p> Specialiser<'p> {
    pub fn open_parameter(
        &mut self,
        name: &str,
        default: &'p Expression,
        frame: FrameId,
    ) -> Written<Value<'p>> {
        let initial = self.session.parameters.get(name).copied();
        let function = self.tuning_constant(name, initial.unwrap_or(-1))?;
        let set = self.writer.bind(Simple::Call {
            function,
            sizes: vec![],
            arguments: vec![],
        });
        if initial.is_some() {
            return Ok(set.into());
        }
        let condition = self.writer.binary(Operator::Less, set.clone(), 0);
        let arms = [
            self.block(|this, []| this.expression(default, frame))?,
            self.block(|_, []| Ok(set.into()))?,
        ];
        let ty = Some(self.concrete(&default.ty, frame)?);
        let choice = Nested::If {
            condition,
            arms,
            ty,
        };
        Ok(self.writer.bind(choice).into())
    }

    fn tuning_constant(&mut self, name: &str, initial: i64) -> Written<FunctionId> {
        let name = Declaration::tuning_constant(name).into();
        let is_it = |function: &Option<fo::Function<_>>| {
            function.as_ref().is_some_and(|own| own.head.name == name)
        };
        if let Some(position) = self.functions.iter().position(is_it) {
            return Ok(FunctionId(position));
        }
        let hidden = Simple::Opaque(Operand::from(initial));
        let body = self.block(|this, []| Ok(this.writer.bind(hidden).into()))?;
        let head = Head {
            name,
            convention: Convention::Plain(FunctionKind::Constant),
            sizes: vec![],
            consumes: vec![],
            origin: self.writer.origin,
        };
        self.functions.push(Some(fo::Function { head, body }));
        Ok(FunctionId(self.functions.len() - 1))
    }

    /// The parameters in a definition, and in all that it mentions.
    pub fn tuning_parameters(&self, definition: &'p Definition) -> Vec<String> {
        let (mut names, mut seen) = (BTreeSet::new(), FxHashSet::default());
        let mut pending = vec![definition];
        while let Some(definition) = pending.pop() {
            definition.function.walk(&mut |node| {
                let Child::Expression(expression) = node else {
                    return;
                };
                match &expression.kind {
                    Kind::Variable(id) if let Some(callee) = self.program.definition(*id) => {
                        pending.extend(seen.insert(*id).then_some(callee))
                    }
                    Kind::Attribute(Attribute { name, arguments }, _) if &**name == "param" => {
                        names.extend(arguments.first().map(|own| own.name.to_string()))
                    }
                    _ => {}
                }
            });
        }
        names.into_iter().collect()
    }
}
