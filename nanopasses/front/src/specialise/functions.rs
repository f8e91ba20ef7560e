//! The definitions that stay functions.
//!
//! A first-order definition is written once for each list of type arguments. A recursive call has the same types
//! and the same function arguments as the call around it, so a recursive definition is specialised to those at
//! each call from outside.

use super::specialiser::{Advice, Block, Meaning, Specialiser, Usage};
use super::value::{FrameId, Recursive, Value, Written};
use crate::first_order::{
    self as fo, Convention, Extent, FunctionId, Head, Interface, Operand, Simple, Variable,
};
use crate::sized::{Definition, Function, Pattern};
use crate::symbols::Id;
use crate::types::{Marks, Size, Type};
use arrc_ir::{FunctionKind, Origin, PassError};
use std::rc::Rc;

fn is_consumed(parameter: &Pattern) -> bool {
    parameter.marks.as_ref().is_some_and(Marks::any)
}

impl<'p> Specialiser<'p> {
    /// Adds a function. `write` gets its head to complete, its id and its frame, and gives its body.
    pub fn function(
        &mut self,
        definition: &Definition,
        convention: Convention,
        write: impl FnOnce(
            &mut Self,
            &mut Head,
            FunctionId,
            FrameId,
        ) -> Written<(Vec<Variable>, Operand)>,
    ) -> Written<FunctionId> {
        let (id, caller) = (
            FunctionId(self.functions.len()),
            std::mem::take(&mut self.writer.origin),
        );
        self.functions.push(None);
        let (symbol, frame) = (&self.program.symbols[definition.id], self.new_frame(None)?);
        self.locate(symbol.span, frame);
        let origin: Origin = self.writer.origin;
        let mut head = Head {
            name: symbol.name.clone(),
            convention,
            sizes: vec![],
            consumes: vec![],
            origin,
        };
        let body: Block = self.block_with(|this| write(this, &mut head, id, frame))?;
        self.functions[id.0] = Some(fo::Function { head, body });
        self.writer.origin = caller;
        Ok(id)
    }

    pub fn top_level_constant(&mut self, definition: &'p Definition) -> Written<Value<'p>> {
        let usage = Usage {
            definition: definition.id,
            advice: Advice::default(),
            sizes: vec![],
            types: vec![],
        };
        let calls = self.recursive_calls;
        let function = self.outlined(definition, usage, FunctionKind::Constant)?;
        // It is computed before anything that uses it, so its recursion is nobody else's.
        self.recursive_calls = calls;
        Ok(self
            .writer
            .bind(Simple::Call {
                function,
                sizes: vec![],
                arguments: vec![],
            })
            .into())
    }

    /// Calls a top-level function, or writes its body here if it is the prelude's or is not first-order.
    pub fn call(
        &mut self,
        definition: &'p Definition,
        instance: FrameId,
        arguments: &[Value<'p>],
    ) -> Written<Value<'p>> {
        let function = &definition.function;
        if definition.recursive {
            return self.start_recursion(definition, instance, arguments);
        }
        let mut types = function
            .parameters
            .iter()
            .map(|parameter| &parameter.ty)
            .chain([function.result()]);
        let type_parameters = || {
            function
                .scheme
                .parameters
                .iter()
                .filter_map(|parameter| parameter.ty())
        };
        if self.session.sources.borrow().in_prelude(function.body.span)
            || !types.all(|ty| self.passable(ty, instance).is_some())
            || type_parameters().any(|id| self.outline(&Type::named(id), instance).is_none())
        {
            let frame = self.called_frame(instance)?;
            return self.inline(function, arguments, frame);
        }
        let frame = self.probe(function, instance, arguments)?;
        let (named, mut sizes) = self.size_arguments(function, frame)?;
        let mut usage = Usage {
            definition: definition.id,
            advice: self.advice,
            sizes: named,
            types: vec![],
        };
        for id in type_parameters() {
            let ty = self
                .concrete(&Type::named(id), frame)?
                .map_extents(&mut |extent| {
                    let Extent::Known(size) = extent else {
                        return Extent::Hidden(0);
                    };
                    sizes.push(size.clone());
                    Extent::Unstated
                });
            usage.types.push((id, ty));
        }
        let marked = |name: &str| {
            definition
                .attributes
                .iter()
                .any(|attribute| *attribute.name == *name)
        };
        let kind = match self.advice.no_inline || marked("noinline") {
            true => FunctionKind::NoInline,
            false if marked("inline") => FunctionKind::Inline,
            false => FunctionKind::Ordinary,
        };
        let (function, arguments) = (
            self.outlined(definition, usage, kind)?,
            arguments.iter().map(Value::data),
        );
        Ok(self
            .writer
            .bind(Simple::Call {
                function,
                sizes,
                arguments: arguments.collect::<Written<_>>()?,
            })
            .into())
    }

    /// A frame in which the sizes of a call can be worked out.
    fn probe(
        &mut self,
        function: &Function,
        instance: FrameId,
        arguments: &[Value<'p>],
    ) -> Written<FrameId> {
        let frame = self.called_frame(instance)?;
        let mut pairs = function.parameters.iter().zip(arguments);
        pairs
            .try_for_each(|(parameter, argument)| self.bind_for_sizes(parameter, argument, frame))
            .map(|()| frame)
    }

    /// The size parameters that can be computed, and their values.
    fn size_arguments(
        &mut self,
        function: &Function,
        frame: FrameId,
    ) -> Written<(Vec<Id>, Vec<Operand>)> {
        let sizes = function
            .scheme
            .parameters
            .iter()
            .filter_map(|parameter| parameter.size());
        sizes
            .filter_map(|id| {
                self.size(&Size::Name(id), frame)
                    .map(|size| Some((id, size?)))
                    .transpose()
            })
            .collect()
    }

    fn size_parameter(&mut self, head: &mut Head) -> Variable {
        let size = self.writer.variable();
        head.sizes.push(size);
        size
    }

    fn size_parameters(&mut self, ids: &[Id], head: &mut Head, frame: FrameId) {
        for id in ids {
            let size = self.size_parameter(head);
            self.define(*id, &size.into(), frame);
        }
    }

    /// The closed function for a usage, which is written at its first call.
    fn outlined(
        &mut self,
        definition: &'p Definition,
        usage: Usage,
        kind: FunctionKind,
    ) -> Written<FunctionId> {
        if let Some(&(function, recurses)) = self.instances.get(&usage) {
            self.recursive_calls += usize::from(recurses);
            return Ok(function);
        }
        let (source, calls) = (&definition.function, self.recursive_calls);
        let advice = std::mem::replace(
            &mut self.advice,
            Advice {
                no_inline: false,
                ..usage.advice
            },
        );
        let function = self.function(
            definition,
            Convention::Plain(kind),
            |this, head, _, frame| {
                this.size_parameters(&usage.sizes, head, frame);
                for (id, ty) in &usage.types {
                    let ty = ty.map_extents(&mut |extent| match extent {
                        Extent::Unstated => Extent::Known(this.size_parameter(head).into()),
                        hidden => hidden.clone(),
                    });
                    this.enter(*id, Meaning::Concrete(ty), frame);
                }
                head.consumes = source.parameters.iter().map(is_consumed).collect();
                let parameters: Vec<Variable> = source
                    .parameters
                    .iter()
                    .map(|_| this.writer.variable())
                    .collect();
                let arguments: Vec<Value> = parameters.iter().copied().map(Value::from).collect();
                Ok((parameters, this.inline(source, &arguments, frame)?.data()?))
            },
        )?;
        self.advice = advice;
        self.instances
            .insert(usage, (function, self.recursive_calls > calls));
        Ok(function)
    }

    /// The arguments that hold functions are fixed. What they refer to stays free in the new function.
    pub fn start_recursion(
        &mut self,
        definition: &'p Definition,
        instance: FrameId,
        arguments: &[Value<'p>],
    ) -> Written<Value<'p>> {
        let source = &definition.function;
        let probe = self.probe(source, instance, arguments)?;
        let passed = || {
            source
                .parameters
                .iter()
                .zip(arguments)
                .filter(|pair| pair.1.as_data().is_some())
                .map(|pair| pair.0)
        };
        let parameters = passed()
            .map(|parameter| self.passable(&parameter.ty, probe))
            .collect::<Option<_>>();
        let Some((parameters, result)) = parameters.zip(self.passable(source.result(), probe))
        else {
            return Err(PassError::unsupported(
                "a recursive function cannot take or give accumulators",
            ));
        };
        let (sizes, _) = self.size_arguments(source, probe)?;
        let advice = Advice {
            unchecked: self.advice.unchecked,
            ..Advice::default()
        };
        let (advice, convention) = (
            std::mem::replace(&mut self.advice, advice),
            Convention::Recursive(Interface { parameters, result }),
        );
        let function = self.function(definition, convention, |this, head, function, frame| {
            this.frames[frame.0].names = this.frames[instance.0].names.clone();
            this.enter(
                definition.id,
                Meaning::Itself(Rc::new(Recursive {
                    definition,
                    function,
                    sizes: sizes.clone(),
                })),
                frame,
            );
            this.size_parameters(&sizes, head, frame);
            head.consumes = passed().map(is_consumed).collect();
            let mut parameters = vec![];
            for (pattern, argument) in source.parameters.iter().zip(arguments) {
                let mut value = argument.clone();
                if argument.as_data().is_some() {
                    let (parameter, ty) =
                        (this.writer.variable(), this.concrete(&pattern.ty, frame)?);
                    parameters.push(parameter);
                    value = this
                        .writer
                        .bind(Simple::Coerce(parameter.into(), ty))
                        .into();
                }
                this.bind(pattern, &value, frame)?;
            }
            Ok((parameters, this.expression(&source.body, frame)?.data()?))
        })?;
        self.advice = advice;
        self.call_recursive(
            &Recursive {
                definition,
                function,
                sizes,
            },
            instance,
            arguments,
        )
    }

    pub fn call_recursive(
        &mut self,
        recursive: &Recursive<'p>,
        instance: FrameId,
        values: &[Value<'p>],
    ) -> Written<Value<'p>> {
        let frame = self.probe(&recursive.definition.function, instance, values)?;
        let unknown =
            || PassError::unsupported("a size of this recursive call is needed before it is known");
        let sizes = recursive
            .sizes
            .iter()
            .map(|id| self.size(&Size::Name(*id), frame)?.ok_or_else(unknown));
        let (sizes, arguments) = (
            sizes.collect::<Written<_>>()?,
            values.iter().filter_map(Value::as_data).cloned().collect(),
        );
        self.recursive_calls += 1;
        Ok(self
            .writer
            .bind(Simple::Call {
                function: recursive.function,
                sizes,
                arguments,
            })
            .into())
    }
}
