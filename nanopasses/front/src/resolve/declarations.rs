//! Files, and the declarations in files and modules.

use super::lookup::as_structure;
use super::resolver::{Condition, Resolver, distinct_names};
use super::scope::{Meaning, Module, Space, Structure};
use crate::resolved::{Definition, Expression, Function, ItemKind, Kind, Overload};
use crate::session::Checked;
use crate::symbols::{Name, Role};
use arrc_syntax::tree::{self, DeclarationKind, Identifier};
use arrc_syntax::{Class, Diagnostic};
use arrc_values::ScalarType;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    /// The top level of the file that the user named.
    Main,
    Imported,
    Module,
}

/// In `intrinsics.fut`, a type parameter's name says what it may be.
fn overload(name: &str) -> Option<Overload> {
    Some(match name {
        "scalar" => Overload::Scalars(|_| true),
        "number" => Overload::Scalars(|ty| ty != ScalarType::Bool),
        "integer" => Overload::Scalars(ScalarType::is_integer),
        "bits" => Overload::Scalars(|ty| !ty.is_float()),
        "comparable" => Overload::Comparable,
        _ => return None,
    })
}

impl Resolver<'_> {
    pub fn resolve_prelude(&mut self) -> Checked<()> {
        let parsed = self.parsed;
        ScalarType::ALL
            .into_iter()
            .for_each(|ty| self.define(&ty.name().into(), Meaning::Scalar(ty)));
        self.intrinsics = self.built_in(&parsed.intrinsics)?;
        for ((_, name), meaning) in self.intrinsics.clone().iter() {
            let Meaning::Value(id) = meaning else {
                continue;
            };
            self.program.intrinsics.insert(name.clone(), *id);
            if !name.starts_with(char::is_alphabetic) {
                self.define(name, meaning.clone());
            }
        }
        self.define(
            &"intrinsics".into(),
            Meaning::Module(
                Module::Structure(self.intrinsics.clone()),
                parsed.intrinsics.span,
            ),
        );
        self.prelude = self.scoped(Self::prelude_files)?.into();
        Ok(())
    }

    pub fn files(&mut self) -> Checked<()> {
        let parsed = self.parsed;
        self.nest(Some(self.prelude.clone()));
        self.trusted = false;
        for (position, (_, file)) in parsed.files.iter().enumerate() {
            let place = if position + 1 == parsed.files.len() {
                Place::Main
            } else {
                Place::Imported
            };
            let exported = self.declarations(&file.declarations, place)?;
            self.files.push(exported.into());
        }
        Ok(())
    }

    /// Each file of the prelude sees the module `primitive`, and the files before it.
    fn prelude_files(&mut self) -> Checked<Structure> {
        let primitive = self.built_in(&self.parsed.primitive)?;
        self.nest(None);
        self.define(
            &"primitive".into(),
            Meaning::Module(Module::Structure(primitive), self.parsed.primitive.span),
        );
        let mut all = Structure::default();
        for file in self.parsed.prelude {
            for (key, meaning) in self.declarations(&file.declarations, Place::Imported)? {
                self.define(&key.1, meaning.clone());
                all.insert(key, meaning);
            }
        }
        Ok(all)
    }

    /// Declares what the compiler provides.
    fn built_in(&mut self, syntax: &Arc<tree::ModuleType>) -> Checked<Arc<Structure>> {
        let first = self.program.items.len();
        let signature = self.signature(syntax)?;
        for item in &mut self.program.items[first..] {
            let ItemKind::Specification(specification) = &mut Arc::make_mut(item).kind else {
                continue;
            };
            specification.intrinsic = true;
            for id in specification
                .parameters
                .iter()
                .filter_map(|parameter| parameter.ty())
            {
                self.program.overloads.extend(
                    overload(&self.program.symbols[id].name).map(|overload| (id, overload)),
                );
            }
        }
        as_structure(&signature.module, syntax.span)
    }

    /// Gives what the declarations export.
    pub fn declarations(
        &mut self,
        declarations: &[tree::Declaration],
        place: Place,
    ) -> Checked<Structure> {
        if !self.trusted
            && let Err(error) = reject_duplicates(declarations)
        {
            self.session.report(*error);
        }
        self.scoped(|resolver| {
            resolver.nest(None);
            let mut exported = Structure::default();
            for declaration in declarations {
                let bound = resolver.declaration(declaration, place);
                for (name, meaning) in
                    bound.or_else(|error| resolver.recover(declaration, error))?
                {
                    resolver.define(&name, meaning.clone());
                    if !declaration.local {
                        exported.insert((meaning.space(), name), meaning);
                    }
                }
            }
            Ok(exported)
        })
    }

    /// Goes on after an error in a type or a module, and says nothing more of code that uses it.
    fn recover(
        &mut self,
        declaration: &tree::Declaration,
        error: Box<Diagnostic>,
    ) -> Checked<Vec<(Name, Meaning)>> {
        match declared_name(declaration) {
            Some((_, name)) if error.class != Class::Limit => {
                if !declaration.damaged {
                    self.session.report(*error);
                }
                Ok(self.lose(name))
            }
            _ => Err(error),
        }
    }

    fn lose(&mut self, name: &Identifier) -> Vec<(Name, Meaning)> {
        self.lost.extend(
            self.session
                .first_error()
                .map(|cause| (name.name.clone(), cause)),
        );
        vec![]
    }

    /// Gives what the declaration binds.
    fn declaration(
        &mut self,
        declaration: &tree::Declaration,
        place: Place,
    ) -> Checked<Vec<(Name, Meaning)>> {
        let (name, meaning) = match &declaration.kind {
            DeclarationKind::Value {
                name,
                entry,
                function,
            } => {
                if *entry && place == Place::Module {
                    let message = "an entry point cannot be declared inside a module";
                    let hint = "use `def` here, and call it from an entry point outside the module";
                    self.session
                        .report(Diagnostic::error(Class::Entry, name.span, message).hint(hint));
                }
                let entry = place == Place::Main && (*entry || &*name.name == "main");
                self.condition = Some(if declaration.damaged {
                    Condition::Damaged
                } else {
                    Condition::Sound
                });
                let meaning = self.definition(name, function, &declaration.attributes, entry);
                self.condition = None;
                (name, meaning)
            }
            DeclarationKind::Type(binding) => {
                (&binding.name, Meaning::Type(self.type_binding(binding)?))
            }
            DeclarationKind::ModuleType(name, syntax) => {
                if !self.trusted {
                    self.signature(syntax)?;
                }
                (
                    name,
                    Meaning::Signature(syntax.clone(), self.context.clone(), name.span),
                )
            }
            DeclarationKind::Module(name, syntax) => (
                name,
                Meaning::Module(
                    self.under(&name.name, |resolver| resolver.module(syntax))?,
                    name.span,
                ),
            ),
            DeclarationKind::Lost(name) => return Ok(self.lose(name)),
            DeclarationKind::Open(syntax) => {
                let structure = as_structure(&self.module(syntax)?, syntax.span)?;
                return Ok(structure
                    .iter()
                    .map(|(key, meaning)| (key.1.clone(), meaning.clone()))
                    .collect());
            }
        };
        Ok(vec![(name.name.clone(), meaning)])
    }

    /// After an error, the name is still defined.
    fn definition(
        &mut self,
        name: &Identifier,
        syntax: &tree::Function,
        attributes: &[tree::Attribute],
        entry: bool,
    ) -> Meaning {
        let id = self.symbol(name, Role::Global);
        if ["&&", "||"].contains(&&*name.name) {
            let message = format!(
                "`{}` cannot be redefined, since no other operator can skip its right operand",
                name.name
            );
            self.session
                .report(Diagnostic::error(Class::Name, name.span, message));
        }
        self.defining = Some(id).filter(|_| !syntax.parameters.is_empty());
        let function = self
            .function(syntax, self.defining)
            .unwrap_or_else(|error| {
                self.tolerate(*error);
                let (node, span) = (self.node(), name.span);
                Function {
                    type_parameters: vec![],
                    parameters: vec![],
                    result: None,
                    body: Expression {
                        kind: Kind::Hole,
                        span,
                        node,
                    },
                    node,
                }
            });
        let (attributes, recursive) = (attributes.to_vec(), self.mentions.contains(&id));
        let earlier = || {
            self.scopes
                .get(self.context.scope, &(Space::Terms, name.name.clone()))
        };
        let shadows = recursive && matches!(earlier(), Some(Meaning::Value(_)));
        self.add_item(ItemKind::Definition(Definition {
            id,
            function,
            attributes,
            entry,
            recursive,
            shadows,
        }));
        self.defining = None;
        Meaning::Value(id)
    }
}

fn declared_name(declaration: &tree::Declaration) -> Option<(Space, &Identifier)> {
    match &declaration.kind {
        DeclarationKind::Value { name, .. } | DeclarationKind::Module(name, _) => {
            Some((Space::Terms, name))
        }
        DeclarationKind::Type(binding) => Some((Space::Types, &binding.name)),
        DeclarationKind::ModuleType(name, _) => Some((Space::Signatures, name)),
        DeclarationKind::Open(_) | DeclarationKind::Lost(_) => None,
    }
}

fn reject_duplicates(declarations: &[tree::Declaration]) -> Checked<()> {
    let named = declarations
        .iter()
        .filter(|declaration| !declaration.local)
        .filter_map(declared_name);
    let spaces = [
        (Space::Terms, "definition of"),
        (Space::Types, "type"),
        (Space::Signatures, "module type"),
    ];
    spaces.into_iter().try_for_each(|(space, what)| {
        distinct_names(
            what,
            named
                .clone()
                .filter(|named| named.0 == space)
                .map(|named| named.1),
        )
    })
}
