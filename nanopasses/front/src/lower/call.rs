//! Instances of polymorphic names, and the application of closures.
//!
//! A use of a name has the type that inference found for it there. Matching the definition's own type against
//! that binds its type and size parameters, whatever module types lie between the two.

use super::frame::Meaning;
use super::*;
use crate::sized::{Argument, Expression, Function, Global};
use crate::types::Scheme;

impl<'p> Lowering<'p> {
    /// The value of a name at the type `ty`.
    pub fn variable(&mut self, id: Id, ty: &Type, frame: FrameId) -> Lowered<Value<'p>> {
        let program = self.program;
        match (self.meaning(id, frame).cloned(), program.globals.get(&id)) {
            (Some(Meaning::Value(value)), _) => Ok(value),
            (Some(Meaning::Function(function, home)), _) => {
                let instance = self.instance(&function.scheme, ty, frame, Some(home))?;
                if function.parameters.is_empty() {
                    self.expression(&function.body, instance)
                } else {
                    Ok(Callee::Local(function, instance).into())
                }
            }
            (Some(Meaning::Itself(recursive)), _) => {
                let instance = self.instance(&recursive.definition.function.scheme, ty, frame, None)?;
                Ok(Callee::Itself(recursive, instance).into())
            }
            (_, Some(Global::Intrinsic(scheme))) => {
                Ok(Callee::Intrinsic(&program.symbols[id].name, scheme.body.spine().0.len(), ty.clone(), frame).into())
            }
            (_, Some(Global::Definition(position))) => {
                let definition = &program.definitions[*position];
                let function = &definition.function;
                let instance = self.instance(&function.scheme, ty, frame, None)?;
                if !function.parameters.is_empty() {
                    Ok(Callee::Definition(definition, instance).into())
                } else if function.scheme.parameters.is_empty()
                    && self.layout(&function.scheme.body, instance).is_data()
                {
                    // The consumption check lets a value of an abstract type be consumed, even a constant.
                    let value = self.top_level_constant(definition)?;
                    Ok(if is_abstract(ty) { value.map(&mut |leaf| self.builder.copy(leaf)) } else { value })
                } else {
                    self.expression(&function.body, instance)
                }
            }
            _ => self.size(&Size::Name(id), frame)?.map(Value::from).ok_or_else(|| {
                PassError::unsupported(format!("the size `{}` is needed before it is known", program.symbols[id].name))
            }),
        }
    }

    /// A frame that binds the scheme's parameters, so that its type is `ty` as `user` sees it.
    fn instance(&mut self, scheme: &Scheme, ty: &Type, user: FrameId, parent: Option<FrameId>) -> Lowered<FrameId> {
        let instance = self.new_frame(parent)?;
        let mut matching = Matching { lowering: self, scheme, user, found: FxHashMap::default() };
        matching.types(&scheme.body, ty);
        self.frame(instance).names = matching.found;
        Ok(instance)
    }

    pub fn argument(&mut self, argument: &'p Argument, frame: FrameId) -> Lowered<Value<'p>> {
        let value = self.expression(&argument.value, frame)?;
        match (&argument.size, &value) {
            (Some(size), Value::Leaf(atom)) if self.builder.names.type_of(*atom) == ir::Type::SIZE => {
                _ = self.frame(frame).sizes.insert(size.clone(), *atom)
            }
            (Some(Size::Name(id)), _) if matches!(self.program.symbols[*id].role, crate::symbols::Role::Unknown(_)) => {
                self.define(*id, value.clone(), frame)
            }
            _ => {}
        }
        Ok(value)
    }

    pub fn application(
        &mut self,
        whole: &'p Expression,
        function: &'p Expression,
        arguments: &'p [Argument],
        infix: bool,
        frame: FrameId,
    ) -> Lowered<Value<'p>> {
        let mut values = Vec::with_capacity(arguments.len());
        for position in 0..arguments.len() {
            values
                .push(self.argument(&arguments[if infix { position } else { arguments.len() - 1 - position }], frame)?);
        }
        if !infix {
            values.reverse();
        }
        self.locate(whole.span, frame);
        let origin = self.builder.origin;
        let function = self.expression(function, frame)?;
        self.builder.origin = origin;
        self.apply(&function, &values)
    }

    pub fn apply(&mut self, function: &Value<'p>, arguments: &[Value<'p>]) -> Lowered<Value<'p>> {
        let Value::Closure(callee, earlier) = function else { return Err(ill_typed("a function")) };
        let arity = match &**callee {
            Callee::Local(function, _) => function.parameters.len(),
            Callee::Definition(definition, _) => definition.function.parameters.len(),
            Callee::Itself(recursive, _) => recursive.definition.function.parameters.len(),
            Callee::Intrinsic(_, arity, ..) => *arity,
            Callee::Section(..) | Callee::Guarded(..) | Callee::Hole(..) => 1,
        };
        let all = [earlier, arguments].concat();
        let Some((now, later)) = all.split_at_checked(arity) else { return Ok(Value::Closure(callee.clone(), all)) };
        let origin = self.builder.origin;
        let result = match &**callee {
            Callee::Local(function, home) => {
                self.new_frame(Some(*home)).and_then(|frame| self.inline(function, now, frame))
            }
            Callee::Definition(definition, instance) => self.call(definition, *instance, now),
            Callee::Itself(recursive, instance) => self.call_recursive(recursive, *instance, now),
            Callee::Intrinsic(name, _, ty, frame) => self.intrinsic(name, now, ty.spine().1, *frame),
            Callee::Section(operator, right) => self.apply(operator, &[now[0].clone(), right.clone()]),
            Callee::Guarded(inner, tokens) => self.apply(inner, now).map(|result| self.guard(&result, tokens)),
            Callee::Hole(result, frame) => self.hole(result, *frame),
        }?;
        self.builder.origin = origin;
        if later.is_empty() { Ok(result) } else { self.apply(&result, later) }
    }

    pub fn bind_parameters(&mut self, function: &Function, arguments: &[Value<'p>], frame: FrameId) -> Lowered<()> {
        function
            .parameters
            .iter()
            .zip(arguments)
            .try_for_each(|(parameter, argument)| self.bind(parameter, argument, frame))
    }

    /// Writes the function's body here.
    pub fn inline(&mut self, function: &'p Function, arguments: &[Value<'p>], frame: FrameId) -> Lowered<Value<'p>> {
        self.bind_parameters(function, arguments, frame)?;
        self.expression(&function.body, frame)
    }
}

fn is_abstract(ty: &Type) -> bool {
    matches!(ty.unpacked(), Type::Named(..)) || ty.fields().iter().any(|field| is_abstract(&field.1))
}

struct Matching<'m, 'p> {
    lowering: &'m Lowering<'p>,
    scheme: &'m Scheme,
    user: FrameId,
    found: FxHashMap<Id, Meaning<'p>>,
}

impl Matching<'_, '_> {
    fn wants(&self, id: Id) -> bool {
        !self.found.contains_key(&id) && self.scheme.parameters.iter().any(|parameter| parameter.id() == id)
    }

    fn types(&mut self, declared: &Type, used: &Type) {
        if self.found.len() == self.scheme.parameters.len() {
            return;
        }
        match (declared.unpacked(), used.unpacked()) {
            (Type::Named(id, _), _) if self.wants(*id) => {
                drop(self.found.insert(*id, Meaning::Type(used.clone(), self.user)))
            }
            (Type::Named(left, declared), Type::Named(right, used)) if left == right => {
                for pair in declared.iter().zip(used.iter()) {
                    match pair {
                        (types::Argument::Size(declared), types::Argument::Size(used)) => self.sizes(declared, used),
                        (types::Argument::Type(declared), types::Argument::Type(used)) => self.types(declared, used),
                        _ => {}
                    }
                }
            }
            (_, used) if let Some(inner) = self.lowering.representation(used) => self.types(declared, &inner),
            (declared, _) if let Some(inner) = self.lowering.representation(declared) => self.types(&inner, used),
            (Type::Array(declared_size, declared), Type::Array(used_size, used)) => {
                self.sizes(declared_size, used_size);
                self.types(declared, used);
            }
            (Type::Function(declared), Type::Function(used)) => {
                self.types(&declared.parameter, &used.parameter);
                self.types(&declared.result, &used.result);
            }
            (declared, used) => declared
                .fields()
                .iter()
                .zip(used.fields())
                .for_each(|(declared, used)| self.types(&declared.1, &used.1)),
        }
    }

    fn sizes(&mut self, declared: &Size, used: &Size) {
        match (declared, used) {
            (Size::Name(id), _) if self.wants(*id) => {
                drop(self.found.insert(*id, Meaning::Size(used.clone(), self.user)))
            }
            (Size::Term(declared), Size::Term(used)) => {
                declared.1.iter().zip(&used.1).for_each(|(declared, used)| self.sizes(declared, used))
            }
            _ => {}
        }
    }
}
