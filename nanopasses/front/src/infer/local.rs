//! Local functions, which are polymorphic in sizes but not in the types that inference finds for them.
//!
//! `let same x = x` may be used at `[2]i32` and at `[3]i32`, but not at `i32` and at `bool`. Which sizes `x`
//! has is not known where it is defined. So its type becomes a parameter after all, and once the whole
//! definition is inferred, the arguments for that parameter must agree in all but their sizes.

use super::variables::Shape;
use super::*;
use crate::typed::Binding;
use arrc_syntax::tree;

/// An inferred type parameter of a local function.
pub struct Shared {
    parameter: Id,
    /// The variable that it solves.
    variable: usize,
    /// The type that all of the `uses` have, sizes aside.
    common: Type,
    uses: Vec<(Type, Span)>,
}

impl Checker<'_> {
    pub fn local_function(&mut self, name: &tree::Identifier, syntax: &tree::Function) -> Checked<Binding> {
        let mut function = self.function(syntax, None, false)?;
        let variables = self.variables.unsolved(&function.scheme.body).0;
        // A type that is known in part is the same at all uses, and so is everything in it.
        for &index in &variables {
            let variable = &self.variables.types[index];
            if variable.comparable || !matches!(variable.shape, Shape::Any) {
                let (mut types, sizes) = self.variables.unsolved(&Type::Variable(index));
                types.retain(|inner| *inner != index);
                self.lower_levels(&(types, sizes), self.level);
            }
        }
        for variable in variables {
            let variables::TypeVariable { shape, comparable, level, lifting, span, .. } =
                self.variables.types[variable].clone();
            if matches!(shape, Shape::Any) && !comparable && level > self.level && !self.attempt.ignore_sizes {
                let parameter = self.symbol(&"".into(), span, Role::Type(lifting));
                self.variables.types[variable].solution = Some(Type::named(parameter));
                function.scheme.parameters.push(Parameter::Type(parameter));
                let common = self.any_type(span);
                self.variables.shared.push(Shared { parameter, variable, common, uses: vec![] });
            }
        }
        self.generalise_sizes(&mut function.scheme);
        self.level += 1;
        let id = self.symbol(&name.name, name.span, Role::Local);
        self.bind(id, function.scheme.clone());
        Ok(Binding::Function(id, function))
    }

    pub fn note_instance(&mut self, scheme: &Scheme, arguments: &[Argument], span: Span) {
        let shared = &mut self.variables.shared;
        for (parameter, argument) in scheme.parameters.iter().zip(arguments) {
            if let (Ok(at), Argument::Type(ty)) =
                (shared.binary_search_by_key(&parameter.id(), |each| each.parameter), argument)
            {
                shared[at].uses.push((ty.clone(), span));
            }
        }
    }

    pub fn reconcile_instances(&mut self) -> Checked<()> {
        let shared = &self.variables.shared;
        let types = shared.iter().map(|each| (each.parameter, each.common.clone().into())).collect();
        let uses: Vec<_> =
            shared.iter().flat_map(|each| each.uses.iter().map(|used| (each.common.clone(), used.clone()))).collect();
        let (common_types, ignore_sizes) =
            (Substitution { types, ..Substitution::default() }, self.attempt.ignore_sizes);
        self.attempt.ignore_sizes = true;
        let outcome = uses.into_iter().try_for_each(|(common, (ty, span))| {
            let ty = common_types.apply(&self.resolve(&ty));
            self.fit(&common, &ty, span, true).or_else(|mismatch| {
                if matches!(mismatch, mismatch::Mismatch::Escapes(_)) {
                    return Ok(());
                }
                let message = format!(
                    "this local function is used with `{}` here, and with `{}` elsewhere",
                    self.show(&ty),
                    self.show(&common)
                );
                let error = Diagnostic::error(arrc_syntax::Class::Type, span, message);
                Err(error.hint("a local function is polymorphic only in the type parameters that it declares").into())
            })
        });
        self.attempt.ignore_sizes = ignore_sizes;
        outcome
    }

    /// Where the common type has no sizes, the function's body gets it: the consumption check must know its scalars.
    pub fn specialise_local_functions(&mut self) {
        for Shared { variable, common, .. } in std::mem::take(&mut self.variables.shared) {
            let (common, mut settled) = (self.resolve(&common), true);
            common.walk(&mut |part| {
                settled &= matches!(part, Part::Type(Type::Scalar(_) | Type::Record(_) | Type::Sum(_)))
            });
            if settled {
                self.variables.types[variable].solution = Some(common);
            }
        }
    }
}
