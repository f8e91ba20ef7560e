//! Module types. Each use of one resolves its syntax afresh, so its values and abstract types are its own.

use super::lookup::{as_structure, dotted, span_of};
use super::resolver::{Resolver, distinct_names};
use super::scope::{Body, Context, Meaning, Module, Signature, Space, Structure};
use crate::resolved::{ItemKind, Specification, TypeBody, TypeDefinition, TypeKind};
use crate::session::Checked;
use crate::symbols::{Id, Name, Role};
use arrc_syntax::tree::{self, ModuleTypeKind};
use arrc_syntax::{Class, Diagnostic};
use std::sync::Arc;

impl Resolver<'_> {
    pub fn signature(&mut self, syntax: &Arc<tree::ModuleType>) -> Checked<Signature> {
        match &syntax.kind {
            ModuleTypeKind::Name(path) => {
                let Meaning::Signature(named, home, _) =
                    self.look_up("module type", Space::Signatures, path)?
                else {
                    return Err(Diagnostic::error(
                        Class::Internal,
                        syntax.span,
                        "this is no module type",
                    )
                    .into());
                };
                self.expand(syntax.span)?;
                // A refinement may add the types that are abstract here to those that were abstract there.
                let missing = home
                    .within
                    .iter()
                    .filter(|application| !self.context.within.contains(application));
                let within = self.context.within.iter().chain(missing).copied().collect();
                self.revisit(Context { within, ..home }, |resolver| {
                    resolver.signature(&named)
                })
            }
            ModuleTypeKind::Signature(specifications) => {
                self.scoped(|resolver| resolver.specifications(specifications))
            }
            ModuleTypeKind::With(inner, path, parameters, ty) => {
                let inner = self.signature(inner)?;
                self.refine(inner, path, parameters, ty)
            }
            ModuleTypeKind::Function(name, parameter, result) => self
                .functor(name.as_ref(), parameter, Body::Sealed(result.clone(), None))
                .map(Signature::from),
        }
    }

    fn specifications(&mut self, specifications: &[tree::Specification]) -> Checked<Signature> {
        if !self.trusted {
            reject_duplicates(specifications)?;
        }
        let (mut abstracts, mut structure) = (vec![], Structure::default());
        self.nest(None);
        for specification in specifications {
            let mut bind = |resolver: &mut Self, name: &Name, meaning: Meaning| {
                resolver.define(name, meaning.clone());
                structure.insert((meaning.space(), name.clone()), meaning);
            };
            match specification {
                tree::Specification::Value(name, parameters, ty) => {
                    let (parameters, ty) = self.parameterised(parameters, ty)?;
                    let id = self.symbol(name, Role::Global);
                    self.add_item(ItemKind::Specification(Specification {
                        id,
                        parameters,
                        ty,
                        intrinsic: false,
                    }));
                    bind(self, &name.name, Meaning::Value(id));
                }
                tree::Specification::Type(binding) => {
                    let id = self.type_binding(binding)?;
                    if binding.definition.is_none() {
                        abstracts.push((vec![binding.name.name.clone()], id));
                    }
                    bind(self, &binding.name.name, Meaning::Type(id));
                }
                tree::Specification::Module(name, syntax) => {
                    let inner = self.under(&name.name, |resolver| resolver.signature(syntax))?;
                    let qualify = |(path, id)| ([vec![name.name.clone()], path].concat(), id);
                    abstracts.extend(inner.abstracts.into_iter().map(qualify));
                    bind(self, &name.name, Meaning::Module(inner.module, name.span));
                }
                tree::Specification::Include(syntax) => {
                    let inner = self.signature(syntax)?;
                    abstracts.extend(inner.abstracts);
                    for ((_, name), meaning) in as_structure(&inner.module, syntax.span)?.iter() {
                        bind(self, name, meaning.clone());
                    }
                }
            }
        }
        Ok(Signature {
            abstracts,
            module: Module::Structure(structure.into()),
        })
    }

    /// The type itself, the type that it is an application of, and so on.
    fn synonyms(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |id| {
            match &self.program.items[*self.type_items.get(id)?].kind {
                ItemKind::Type(TypeDefinition {
                    body: TypeBody::Abbreviation(_, ty),
                    ..
                }) => {
                    if let TypeKind::Named(inner, _) = ty.kind {
                        Some(inner)
                    } else {
                        None
                    }
                }
                _ => None,
            }
        })
    }

    /// `signature with path parameters = ty`. The abstract type's item gets the definition, which is safe since
    /// `ty` cannot mention anything in the module type.
    fn refine(
        &mut self,
        signature: Signature,
        path: &[tree::Identifier],
        parameters: &[tree::TypeParameter],
        ty: &tree::Type,
    ) -> Checked<Signature> {
        let refuse = |fault: &str| {
            Err(Diagnostic::error(
                Class::Module,
                span_of(path),
                format!("the type `{}` {fault}", dotted(path)),
            )
            .into())
        };
        let names: Vec<Name> = path.iter().map(|part| part.name.clone()).collect();
        let Some(named) = signature.module.type_at(&names) else {
            return refuse("is not in this module type");
        };
        self.note_use(&path[path.len() - 1], &Meaning::Type(named));
        let synonyms: Vec<Id> = self.synonyms(named).collect();
        // `include` can declare one type more than once.
        let (refined, kept): (Vec<_>, Vec<_>) = signature
            .abstracts
            .into_iter()
            .partition(|(at, id)| *at == names || synonyms.contains(id));
        if refined.is_empty() {
            return refuse("has a definition already");
        }
        for (_, id) in refined {
            let (parameters, ty) = self.parameterised(parameters, ty)?;
            if !self.parameters_fit(self.parameters_of(id), &parameters) {
                return refuse("has other parameters in the module type");
            }
            let item = Arc::make_mut(&mut self.program.items[self.type_items[&id]]);
            item.kind = ItemKind::Type(TypeDefinition {
                id,
                parameters,
                body: TypeBody::Refinement(ty),
            });
            (item.trusted, item.mentions) = (self.trusted, std::mem::take(&mut self.mentions));
        }
        Ok(Signature {
            abstracts: kept,
            module: signature.module,
        })
    }
}

fn reject_duplicates(specifications: &[tree::Specification]) -> Checked<()> {
    let named = specifications
        .iter()
        .filter_map(|specification| match specification {
            tree::Specification::Value(name, ..) | tree::Specification::Module(name, _) => {
                Some((Space::Terms, name))
            }
            tree::Specification::Type(binding) => Some((Space::Types, &binding.name)),
            tree::Specification::Include(_) => None,
        });
    [Space::Terms, Space::Types]
        .into_iter()
        .try_for_each(|space| {
            distinct_names(
                "specification of",
                named
                    .clone()
                    .filter(|named| named.0 == space)
                    .map(|named| named.1),
            )
        })
}
