//! Module types and type abbreviations.
//!
//! A module type is a module whose values and abstract types are only names. Each use of it gets fresh ones.

use super::*;
use crate::infer::scope::{dotted, span_of};
use arrc_syntax::tree::{ModuleTypeKind, Specification};

#[derive(Clone, Debug)]
pub struct Signature {
    /// Each abstract type, and where a matching module defines it.
    pub(super) abstracts: Vec<(Vec<Name>, Id)>,
    pub(super) module: Module,
}

impl From<Module> for Signature {
    fn from(module: Module) -> Self {
        Self { abstracts: vec![], module }
    }
}

/// The type at the end of a path through modules.
pub(super) fn type_at(module: &Module, path: &[Name]) -> Option<Rc<Abbreviation>> {
    let (Module::Structure(structure), (first, rest)) = (module, path.split_first()?) else { return None };
    match structure.terms.get(first) {
        _ if rest.is_empty() => structure.types.get(first).cloned(),
        Some(Term::Module(inner)) => type_at(inner, rest),
        _ => None,
    }
}

pub(super) fn same_kinds(left: &[Parameter], right: &[Parameter]) -> bool {
    left.iter().map(std::mem::discriminant).eq(right.iter().map(std::mem::discriminant))
}

impl Checker<'_> {
    pub(super) fn signature(&mut self, syntax: &Rc<tree::ModuleType>) -> Checked<Signature> {
        match &syntax.kind {
            ModuleTypeKind::Name(path) => {
                let named = self.look_up("module type", path, |scope| &scope.signatures)?;
                Ok(self.refreshed(&named))
            }
            ModuleTypeKind::Signature(specifications) => self.scoped(|checker| checker.specifications(specifications)),
            ModuleTypeKind::With(inner, path, parameters, ty) => {
                let inner = self.signature(inner)?;
                self.refine(inner, path, parameters, ty)
            }
            ModuleTypeKind::Function(name, parameter, result) => {
                if !self.trusted {
                    let name = name.as_ref().map(|name| &name.name);
                    let module = self.parameter_signature(name, parameter)?.module;
                    self.with_parameter(name, module, |checker| checker.signature(result))?;
                }
                Ok(self.functor(name.as_ref(), parameter, Body::Sealed(result.clone(), None)).into())
            }
        }
    }

    fn abstract_type(&mut self, path: &[Name], span: Span, lifting: Lifting) -> Id {
        let name = self.module_path.iter().chain(path).map(|part| &**part).collect::<Vec<_>>().join(".");
        self.program.symbols.add(Symbol { name: name.into(), span, role: Role::Type(lifting), level: 0 })
    }

    fn refreshed(&mut self, signature: &Signature) -> Signature {
        fn values(module: &Module) -> Vec<Id> {
            let Module::Structure(structure) = module else { return vec![] };
            let ids = |term: &Term| match term {
                Term::Value(value) => vec![value.id],
                Term::Module(inner) => values(inner),
            };
            structure.terms.values().flat_map(ids).collect()
        }
        let (mut substitution, mut abstracts) = (Substitution::default(), vec![]);
        for (path, old) in &signature.abstracts {
            let lifting = self.program.symbols.lifting(*old);
            let new = self.abstract_type(path, self.program.symbols[*old].span, lifting);
            let parameters =
                type_at(&signature.module, path).map(|ty| ty.scheme.parameters.clone()).unwrap_or_default();
            substitution.types.insert(*old, Abbreviation::of_abstract(new, parameters, lifting).scheme.clone());
            abstracts.push((path.clone(), new));
        }
        for old in values(&signature.module) {
            substitution.sizes.insert(old, Size::Name(self.program.symbols.add(self.program.symbols[old].clone())));
        }
        Signature { abstracts, module: substitute(&signature.module, &substitution.into()) }
    }

    fn specifications(&mut self, specifications: &[Specification]) -> Checked<Signature> {
        let named = specifications.iter().filter_map(|specification| match specification {
            Specification::Value(name, ..) | Specification::Module(name, _) => Some((false, name)),
            Specification::Type(binding) => Some((true, &binding.name)),
            Specification::Include(_) => None,
        });
        for types in [false, true] {
            distinct(
                "specification of",
                named.clone().filter(|named| named.0 == types).map(|(_, name)| (&name.name, name.span)),
            )?;
        }
        let mut abstracts = vec![];
        self.scopes.push(Rc::default());
        for specification in specifications {
            let bound = match specification {
                Specification::Value(name, parameters, ty) => {
                    let scheme = self.standalone(|checker| {
                        let parameters = checker.type_parameters(parameters)?;
                        let body = checker.closed_annotation(ty)?.ty;
                        checker.sizes_are_used(&parameters, &body)?;
                        Ok(Scheme { parameters, body })
                    })?;
                    only_term(
                        &name.name,
                        Term::Value(Value { id: self.symbol(&name.name, name.span, Role::Global), scheme }.into()),
                    )
                }
                Specification::Type(binding) => {
                    let (ty, hidden) = self.type_binding(binding)?;
                    abstracts.extend(hidden.map(|id| (vec![binding.name.name.clone()], id)));
                    Structure { types: [(binding.name.name.clone(), ty)].into(), ..Structure::default() }
                }
                Specification::Module(name, syntax) => {
                    let inner = self.within(&name.name, |checker| checker.signature(syntax))?;
                    abstracts.extend(
                        inner.abstracts.into_iter().map(|(path, id)| ([vec![name.name.clone()], path].concat(), id)),
                    );
                    only_term(&name.name, Term::Module(inner.module))
                }
                Specification::Include(syntax) => {
                    let inner = self.signature(syntax)?;
                    abstracts.extend(inner.abstracts);
                    Rc::unwrap_or_clone(as_structure(&inner.module, syntax.span)?)
                }
            };
            self.extend_scope(&bound);
        }
        Ok(Signature { abstracts, module: Module::Structure(self.scopes.pop().unwrap_or_default()) })
    }

    /// What a type's name stands for, and the abstract type that it makes if it has no definition.
    pub(super) fn type_binding(&mut self, binding: &tree::TypeBinding) -> Checked<(Rc<Abbreviation>, Option<Id>)> {
        let tree::TypeBinding { name, lifting, parameters, definition } = binding;
        let Some(definition) = definition else {
            let parameters = self.scoped(|checker| checker.type_parameters(parameters))?;
            let id = self.abstract_type(std::slice::from_ref(&name.name), name.span, *lifting);
            return Ok((Abbreviation::of_abstract(id, parameters, *lifting), Some(id)));
        };
        let abbreviation = self.abbreviation(parameters, definition)?;
        if abbreviation.lifting > *lifting {
            let (fault, mark) = if abbreviation.lifting == Lifting::Sizes {
                ("hides sizes", '~')
            } else {
                ("may contain functions", '^')
            };
            let error = Diagnostic::error(
                Class::Type,
                name.span,
                format!("the type `{}` {fault}, but is not declared so", name.name),
            );
            return Err(error.hint(format!("declare it with `type{mark}`")).into());
        }
        Ok((Abbreviation { lifting: *lifting, ..abbreviation }.into(), None))
    }

    /// An abbreviation with the least lifting that it needs. As in Futhark, a `*` inside it means nothing.
    fn abbreviation(&mut self, parameters: &[tree::TypeParameter], definition: &tree::Type) -> Checked<Abbreviation> {
        let mut lifting = Lifting::Unlifted;
        let scheme = self.standalone(|checker| {
            let parameters = checker.type_parameters(parameters)?;
            let annotation = checker.closed_annotation(definition)?;
            checker.sizes_are_used(&parameters, &annotation.ty)?;
            lifting = annotation.lifting.max(if annotation.anonymous.is_empty() {
                Lifting::Unlifted
            } else {
                Lifting::Sizes
            });

            Ok(Scheme { parameters, body: annotation.ty })
        })?;
        Ok(Abbreviation { scheme, lifting })
    }

    /// `signature with path parameters = ty`
    fn refine(
        &mut self,
        mut signature: Signature,
        path: &[tree::Identifier],
        parameters: &[tree::TypeParameter],
        ty: &tree::Type,
    ) -> Checked<Signature> {
        let refuse = |fault: &str| {
            Err(Diagnostic::error(Class::Module, span_of(path), format!("the type `{}` {fault}", dotted(path))).into())
        };
        let names: Vec<Name> = path.iter().map(|part| part.name.clone()).collect();
        let Some(old) = type_at(&signature.module, &names) else { return refuse("is not in this module type") };
        let new = self.abbreviation(parameters, ty)?;
        let (refined, kept): (Vec<_>, Vec<_>) = signature
            .abstracts
            .into_iter()
            .partition(|(at, id)| *at == names || matches!(old.scheme.body, Type::Named(named, _) if named == *id));
        if refined.is_empty() {
            return refuse("has a definition already");
        } else if !same_kinds(&old.scheme.parameters, &new.scheme.parameters) {
            return refuse("has other parameters in the module type");
        }
        let types = refined.into_iter().map(|(_, id)| (id, new.scheme.clone())).collect();
        signature.module = substitute(&signature.module, &Substitution { types, ..Substitution::default() }.into());
        Ok(Signature { abstracts: kept, module: signature.module })
    }
}
