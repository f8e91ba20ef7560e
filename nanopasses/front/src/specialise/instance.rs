//! Instances of polymorphic names.
//!
//! A use of a name has the type that inference found for it there. Matching the definition's own type against
//! that binds its type and size parameters, whatever module types lie between the two.

use super::specialiser::{Meaning, Specialiser};
use super::value::{Callee, FrameId, Intrinsic, Value, Written, ill_typed};
use crate::sized::Global;
use crate::symbols::Id;
use crate::types::{Argument, Scheme, Size, Type};
use arrc_ir::PassError;
use rustc_hash::FxHashMap;

impl<'p> Specialiser<'p> {
    /// The value of a name at the type `ty`.
    pub fn variable(&mut self, id: Id, ty: &Type, frame: FrameId) -> Written<Value<'p>> {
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
                let instance =
                    self.instance(&recursive.definition.function.scheme, ty, frame, None)?;
                Ok(Callee::Itself(recursive, instance).into())
            }
            (_, Some(Global::Intrinsic(scheme))) => {
                let (arity, arrows) = (scheme.body.spine().0.len(), ty.spine().0);
                let arrows = arrows.get(..arity).ok_or_else(|| ill_typed("a function"))?;
                let result = arrows.last().map_or(ty, |arrow| &arrow.result).clone();
                let parameters = arrows.iter().map(|arrow| arrow.parameter.clone()).collect();
                Ok(Callee::Intrinsic(Intrinsic {
                    name: &program.symbols[id].name,
                    parameters,
                    result,
                    frame,
                })
                .into())
            }
            (_, Some(Global::Definition(position))) => {
                let definition = &program.definitions[*position];
                let function = &definition.function;
                let instance = self.instance(&function.scheme, ty, frame, None)?;
                if !function.parameters.is_empty() {
                    Ok(Callee::Definition(definition, instance).into())
                } else if function.scheme.parameters.is_empty()
                    && self.passable(&function.scheme.body, instance).is_some()
                {
                    self.top_level_constant(definition)
                } else {
                    self.expression(&function.body, instance)
                }
            }
            _ => self
                .size(&Size::Name(id), frame)?
                .map(Value::from)
                .ok_or_else(|| {
                    PassError::unsupported(format!(
                        "the size `{}` is needed before it is known",
                        program.symbols[id].name
                    ))
                }),
        }
    }

    /// A frame that binds the scheme's parameters, so that its type is `ty` as `user` sees it.
    fn instance(
        &mut self,
        scheme: &Scheme,
        ty: &Type,
        user: FrameId,
        parent: Option<FrameId>,
    ) -> Written<FrameId> {
        let instance = self.new_frame(parent)?;
        let mut matching = Matching {
            specialiser: self,
            scheme,
            user,
            found: FxHashMap::default(),
        };
        matching.types(&scheme.body, ty);
        self.frames[instance.0].names = matching.found;
        Ok(instance)
    }
}

struct Matching<'m, 'p> {
    specialiser: &'m Specialiser<'p>,
    scheme: &'m Scheme,
    user: FrameId,
    found: FxHashMap<Id, Meaning<'p>>,
}

impl Matching<'_, '_> {
    fn wants(&self, id: Id) -> bool {
        !self.found.contains_key(&id)
            && self
                .scheme
                .parameters
                .iter()
                .any(|parameter| parameter.id() == id)
    }

    fn types(&mut self, declared: &Type, used: &Type) {
        if self.found.len() == self.scheme.parameters.len() {
            return;
        }
        match (declared.unpacked(), used.unpacked()) {
            (Type::Named(id, _), _) if self.wants(*id) => drop(
                self.found
                    .insert(*id, Meaning::Type(used.clone(), self.user)),
            ),
            (Type::Named(left, declared), Type::Named(right, used)) if left == right => {
                for pair in declared.iter().zip(used.iter()) {
                    match pair {
                        (Argument::Size(declared), Argument::Size(used)) => {
                            self.sizes(declared, used)
                        }
                        (Argument::Type(declared), Argument::Type(used)) => {
                            self.types(declared, used)
                        }
                        _ => {}
                    }
                }
            }
            (_, used) if let Some(inner) = self.specialiser.representation(used) => {
                self.types(declared, &inner)
            }
            (declared, _) if let Some(inner) = self.specialiser.representation(declared) => {
                self.types(&inner, used)
            }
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
            (Size::Name(id), _) if self.wants(*id) => drop(
                self.found
                    .insert(*id, Meaning::Size(used.clone(), self.user)),
            ),
            (Size::Term(declared), Size::Term(used)) => declared
                .1
                .iter()
                .zip(&used.1)
                .for_each(|(declared, used)| self.sizes(declared, used)),
            _ => {}
        }
    }
}
