//! Functions and calls.
//!
//! Two calls of a plain function share a core function when their sizes are constant or equal in the same places.
//! Sizes that are equal at the call are then one parameter inside. An entry point or a recursive function knows
//! nothing of its sizes, so it takes and gives each array after all of that array's.

use super::flattener::{Block, Flattener, Form, Role, Shapes};
use super::value::{Flat, Value, ill_typed};
use crate::first_order::{self as fo, Convention, Head, Interface};
use arrc_ir::{self as ir, Atom, FunctionId, FunctionKind, FunctionResult, Name, Substitution};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The arguments of a call of a plain function, and the shapes that they make.
#[derive(Default)]
struct Arguments {
    shapes: Shapes,
    atoms: Vec<Atom>,
    /// The position of each `i64` variable among them.
    sizes: FxHashMap<Atom, usize>,
}

impl Arguments {
    /// The parameter that takes `atom`, which is added if need be.
    fn parameter(&mut self, names: &ir::Names, atom: Atom) -> Atom {
        let position = self.sizes.get(&atom).copied().unwrap_or_else(|| {
            let mut ty = names.type_of(atom);
            ty.substitute(&mut |size| self.size(names, size));
            self.sizes.extend(
                (ty == ir::Type::SIZE && atom.name().is_some()).then_some((atom, self.atoms.len())),
            );
            self.shapes.parameters.push(ty);
            self.atoms.push(atom);
            self.atoms.len() - 1
        });
        Name(position as u32).into()
    }

    fn size(&mut self, names: &ir::Names, size: Atom) -> Atom {
        if size.name().is_some() {
            self.parameter(names, size)
        } else {
            size
        }
    }
}

impl<'p> Flattener<'p> {
    /// Adds a function, whose body [`Self::finish_function`] gives. Until then, statements go into it.
    fn start_function(&mut self, head: &Head, kind: FunctionKind) -> FunctionId {
        let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let name = if head.name.starts_with(plain) {
            head.name.replace(|c| !plain(c), "_")
        } else {
            "operator".into()
        };
        let (name, body, origin) = (name.into(), Block::default(), head.origin);
        self.functions.push(ir::Function {
            name,
            kind,
            body,
            consumes: vec![],
            results: vec![],
            origin,
        });
        self.builder.enter();
        FunctionId(self.functions.len() as u32 - 1)
    }

    /// Lets a function consume the arrays of those arguments that its callers give up.
    fn allow_consumption(
        &mut self,
        id: FunctionId,
        head: &Head,
        parameters: &[Name],
        arguments: &[Value],
    ) {
        let given = arguments
            .iter()
            .zip(&head.consumes)
            .filter(|pair| *pair.1)
            .flat_map(|pair| pair.0.leaves());
        let given: IndexSet<Name, FxBuildHasher> = given.filter_map(Atom::name).collect();
        let is_given = |at: &usize| {
            given.contains(&parameters[*at]) && self.builder.names.ty(parameters[*at]).is_array()
        };
        self.functions[id.index()].consumes = (0..parameters.len()).filter(is_given).collect();
    }

    /// `declared` are the names that carry the results' types.
    fn finish_function(
        &mut self,
        id: FunctionId,
        role: Role,
        parameters: Vec<Name>,
        results: Vec<Atom>,
        declared: Vec<Name>,
    ) {
        let function = &mut self.functions[id.index()];
        function.body = self.builder.leave(parameters, results);
        function.results = declared
            .into_iter()
            .map(|name| FunctionResult {
                name,
                aliases: vec![],
                shares: vec![],
            })
            .collect();
        self.finished.push((id, role));
    }

    pub fn call(
        &mut self,
        function: fo::FunctionId,
        sizes: &[Atom],
        arguments: &[Value],
    ) -> Flat<Value> {
        match &self.program.functions[function.0].head.convention {
            Convention::Plain(kind) => self.call_plain(function, *kind, sizes, arguments),
            Convention::Recursive(Interface { result, .. })
            | Convention::Entry(Interface { result, .. }) => {
                let function = self
                    .recursing
                    .get(&function)
                    .copied()
                    .map_or_else(|| self.flat_function(function), Ok)?;
                let arguments = sizes
                    .iter()
                    .copied()
                    .chain(arguments.iter().flat_map(|value| self.with_sizes(value)))
                    .collect();
                let mut names = vec![];
                let result = self.receive(result, &mut names);
                self.builder.bind_to(
                    names,
                    Form::Call {
                        function,
                        arguments,
                    },
                );
                Ok(result)
            }
        }
    }

    /// Writes an entry point or a recursive function.
    pub fn flat_function(&mut self, source: fo::FunctionId) -> Flat<FunctionId> {
        let fo::Function { head, body } = &self.program.functions[source.0];
        let (role, interface) = match &head.convention {
            Convention::Recursive(interface) => (Role::Recursive, interface),
            Convention::Entry(interface) => (Role::Entry, interface),
            Convention::Plain(_) => return Err(ill_typed("an entry point")),
        };
        let id = self.start_function(head, FunctionKind::Ordinary);
        let mut parameters: Vec<Name> = head
            .sizes
            .iter()
            .map(|_| self.fresh("size", ir::Type::SIZE))
            .collect();
        head.sizes
            .iter()
            .zip(&parameters)
            .for_each(|(size, name)| self.define(*size, (*name).into()));
        let arguments: Vec<Value> = interface
            .parameters
            .iter()
            .map(|ty| self.receive(ty, &mut parameters))
            .collect();
        self.allow_consumption(id, head, &parameters, &arguments);
        self.recursing.insert(source, id);
        let (result, mut declared) = (self.run(body, arguments)?, vec![]);
        self.recursing.remove(&source);
        self.receive(&interface.result, &mut declared);
        self.finish_function(id, role, parameters, self.with_sizes(&result), declared);
        Ok(id)
    }

    fn call_plain(
        &mut self,
        source: fo::FunctionId,
        kind: FunctionKind,
        sizes: &[Atom],
        values: &[Value],
    ) -> Flat<Value> {
        let (names, mut arguments) = (&*self.builder.names, Arguments::default());
        arguments.shapes.sizes = sizes
            .iter()
            .map(|size| arguments.size(names, *size))
            .collect();
        arguments.shapes.leaves = values
            .iter()
            .flat_map(Value::leaves)
            .map(|leaf| arguments.parameter(names, leaf))
            .collect();
        let (key, arguments) = ((source, arguments.shapes), arguments.atoms);
        if !self.instances.contains_key(&key) {
            let instance = self.plain_function(source, kind, &key.1, values)?;
            self.instances.insert(key.clone(), instance);
        }
        let (function, result) = &self.instances[&key];
        let callee = &self.functions[function.index()];
        let mut renaming: Substitution = callee
            .body
            .parameters
            .iter()
            .copied()
            .zip(arguments.iter().copied())
            .collect();
        let declared: Vec<Name> = callee.results.iter().map(|result| result.name).collect();
        let names = renaming.copy_binders(self.builder.names, &declared);
        self.constants
            .extend(names.iter().filter(|_| kind == FunctionKind::Constant));
        self.builder.bind_to(
            names,
            Form::Call {
                function: *function,
                arguments,
            },
        );
        Ok(result.map(&mut |leaf| renaming.atom(leaf)))
    }

    /// Writes a function for arguments of these shapes, which have the form of the `models`. It gives only what its
    /// callers do not have already, so the leaves of the value are constants, parameters and the declared results.
    fn plain_function(
        &mut self,
        source: fo::FunctionId,
        kind: FunctionKind,
        shapes: &Shapes,
        models: &[Value],
    ) -> Flat<(FunctionId, Value)> {
        let fo::Function { head, body } = &self.program.functions[source.0];
        let (id, mut parameters) = (self.start_function(head, kind), vec![]);
        let actual = |atom: Atom, parameters: &[Name]| {
            atom.name()
                .map_or(atom, |position| parameters[position.index()].into())
        };
        for mut ty in shapes.parameters.iter().cloned() {
            ty.substitute(&mut |size| actual(size, &parameters));
            self.natural.extend(ty.shape());
            parameters.push(self.fresh("size", ty));
        }
        head.sizes
            .iter()
            .zip(&shapes.sizes)
            .for_each(|(size, atom)| self.define(*size, actual(*atom, &parameters).into()));
        let mut leaves = shapes.leaves.iter().map(|leaf| actual(*leaf, &parameters));
        let arguments: Vec<Value> = models
            .iter()
            .map(|model| model.with_leaves(&mut leaves))
            .collect();
        self.allow_consumption(id, head, &parameters, &arguments);
        let value = self.run(body, arguments)?;

        let mut known: IndexSet<Name, FxBuildHasher> = parameters.iter().copied().collect();
        known.extend(self.with_sizes(&value).into_iter().filter_map(Atom::name));
        let results: Vec<Name> = known.into_iter().skip(parameters.len()).collect();
        let mut renaming = Substitution::default();
        let declared = renaming.copy_binders(self.builder.names, &results);
        declared
            .iter()
            .for_each(|name| self.builder.names.set_hint(*name, "result"));
        self.finish_function(id, Role::Plain, parameters, ir::atoms(&results), declared);
        Ok((id, value.map(&mut |leaf| renaming.atom(leaf))))
    }
}
