//! Core functions. A first-order definition is written once for each way in which it is used.
//!
//! Two calls share a function when their type arguments have the same layouts, and their sizes are constant
//! or equal in the same places. Sizes that are equal at the call are then one parameter inside.

use super::frame::Meaning;
use super::*;
use crate::sized::Definition;
use crate::symbols::Parameter;
use arrc_ir::{FunctionId, FunctionKind, FunctionResult, Substitution};

#[derive(Default)]
pub struct Functions<'p> {
    pub all: Vec<ir::Function<Target>>,
    /// In the order in which they were finished, so callees come first.
    pub finished: Vec<FunctionId>,
    pub recursive: Vec<FunctionId>,
    /// How many calls have been written that may lead to recursion.
    pub recursive_calls: usize,
    instances: FxHashMap<(Id, Advice, Usage), Outlined<'p>>,
}

/// How a definition is used. Its atoms are constants, or names that number the function's parameters.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Usage {
    parameters: Vec<ir::Type>,
    layouts: Vec<(Id, Layout)>,
    sizes: Vec<(Id, Atom)>,
    leaves: Vec<Atom>,
}

#[derive(Clone)]
struct Outlined<'p> {
    function: FunctionId,
    /// Its leaves are constants, parameters, and the names of the function's results.
    result: Value<'p>,
    recurses: bool,
}

impl Usage {
    /// The parameter that takes `atom`, which is added to `arguments` if need be.
    fn parameter(&mut self, names: &ir::Names, atom: Atom, arguments: &mut Vec<Atom>) -> Atom {
        let mut ty = names.type_of(atom);
        let shared =
            arguments.iter().position(|earlier| *earlier == atom && ty == ir::Type::SIZE && atom.name().is_some());
        let position = shared.unwrap_or_else(|| {
            ty.substitute(&mut |size| self.size(names, size, arguments));
            self.parameters.push(ty);
            arguments.push(atom);
            arguments.len() - 1
        });
        Name(position as u32).into()
    }

    fn size(&mut self, names: &ir::Names, size: Atom, arguments: &mut Vec<Atom>) -> Atom {
        if size.name().is_some() { self.parameter(names, size, arguments) } else { size }
    }
}

impl<'p> Lowering<'p> {
    /// Adds a function, whose body [`Self::finish_function`] gives. Until then, statements go into it.
    pub fn start_function(&mut self, definition: &Definition, kind: FunctionKind) -> Lowered<(FunctionId, FrameId)> {
        self.builder.origin = Origin::default();
        let (symbol, frame) = (&self.program.symbols[definition.id], self.new_frame(None)?);
        self.locate(symbol.span, frame);
        let plain = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let name =
            if symbol.name.starts_with(plain) { symbol.name.replace(|c| !plain(c), "_") } else { "operator".into() };
        let (body, origin) = (Block::default(), self.builder.origin);
        self.functions.all.push(ir::Function {
            name: name.into(),
            kind,
            body,
            consumes: vec![],
            results: vec![],
            origin,
        });
        self.enter();
        Ok((FunctionId(self.functions.all.len() as u32 - 1), frame))
    }

    /// Declares results with the types of `results`, which mention only constants, parameters and each other.
    pub fn finish_function(&mut self, id: FunctionId, parameters: Vec<Name>, results: Vec<Atom>) -> Substitution {
        let (mut renaming, mut declared) = (Substitution::default(), vec![]);
        for result in &results {
            let name = self.fresh("result", renaming.ty(&self.builder.names.type_of(*result)));
            result.name().into_iter().for_each(|result| renaming.insert(result, name));
            declared.push(FunctionResult { name, aliases: vec![], shares: vec![] });
        }
        let body = self.leave(parameters, results);
        let function = &mut self.functions.all[id.index()];
        (function.body, function.results) = (body, declared);
        self.functions.finished.push(id);
        renaming
    }

    /// Writes a closed function, whose parameters and result `write` gives.
    fn closed_function(
        &mut self,
        definition: &Definition,
        kind: FunctionKind,
        write: impl FnOnce(&mut Self, FrameId) -> Lowered<(Vec<Name>, Value<'p>)>,
    ) -> Lowered<Outlined<'p>> {
        let (origin, calls) = (self.builder.origin, self.functions.recursive_calls);
        let floor = std::mem::replace(&mut self.scopes.floor, self.builder.names.count());
        let (function, frame) = self.start_function(definition, kind)?;
        let (parameters, value) = write(self, frame)?;
        let mut results: Vec<Atom> = vec![];
        for leaf in value.leaves() {
            for atom in self.shape(leaf).into_iter().chain([leaf]) {
                if atom.name().is_some_and(|name| !parameters.contains(&name)) && !results.contains(&atom) {
                    results.push(atom);
                }
            }
        }
        let renaming = self.finish_function(function, parameters, results);
        (self.builder.origin, self.scopes.floor) = (origin, floor);
        Ok(Outlined {
            function,
            result: value.map(&mut |leaf| renaming.atom(leaf)),
            recurses: self.functions.recursive_calls > calls,
        })
    }

    fn call_outlined(&mut self, outlined: &Outlined<'p>, arguments: Vec<Atom>) -> Value<'p> {
        let function = &self.functions.all[outlined.function.index()];
        let mut renaming: Substitution =
            function.body.parameters.iter().copied().zip(arguments.iter().copied()).collect();
        let declared: Vec<Name> = function.results.iter().map(|result| result.name).collect();
        let names = renaming.copy_binders(self.builder.names, &declared);
        self.builder.bind_to(names, Form::Call { function: outlined.function, arguments });
        self.functions.recursive_calls += usize::from(outlined.recurses);
        outlined.result.map(&mut |leaf| renaming.atom(leaf))
    }

    pub fn top_level_constant(&mut self, definition: &'p Definition) -> Lowered<Value<'p>> {
        if let Some(value) = self.scopes.constants.get(&definition.id).filter(|value| self.is_available(value)) {
            return Ok(value.clone());
        }
        let key = (definition.id, Advice::default(), Usage::default());
        if !self.functions.instances.contains_key(&key) {
            let (advice, calls) = (std::mem::take(&mut self.advice), self.functions.recursive_calls);
            let write = |this: &mut Self, frame| Ok((vec![], this.expression(&definition.function.body, frame)?));
            let outlined = self.closed_function(definition, FunctionKind::Constant, write)?;
            self.functions.instances.insert(key.clone(), Outlined { recurses: false, ..outlined });
            (self.advice, self.functions.recursive_calls) = (advice, calls);
        }
        let value = self.call_outlined(&self.functions.instances[&key].clone(), vec![]);
        self.scopes.constants.insert(definition.id, value.clone());
        Ok(value)
    }

    /// Calls a top-level function, or writes its body here if the core cannot express the call.
    pub fn call(
        &mut self,
        definition: &'p Definition,
        instance: FrameId,
        arguments: &[Value<'p>],
    ) -> Lowered<Value<'p>> {
        let function = &definition.function;
        if definition.recursive {
            return self.start_recursion(definition, instance, arguments);
        }
        let frame = self.called_frame(instance)?;
        self.bind_parameters(function, arguments, frame)?;
        let types = || function.parameters.iter().map(|parameter| &parameter.ty).chain([function.result()]);
        if self.session.sources.borrow().in_prelude(function.body.span)
            || !types().all(|ty| self.layout(ty, frame).is_data())
        {
            return self.expression(&function.body, frame);
        }
        let (usage, passed) = self.usage(definition, arguments, frame)?;
        let key = (definition.id, self.advice, usage);
        if !self.functions.instances.contains_key(&key) {
            let marked = |name: &str| definition.attributes.iter().any(|attribute| *attribute.name == *name);
            let kind = match std::mem::take(&mut self.advice.no_inline) || marked("noinline") {
                true => FunctionKind::NoInline,
                false if marked("inline") => FunctionKind::Inline,
                false => FunctionKind::Ordinary,
            };
            let outlined = self
                .closed_function(definition, kind, |this, frame| this.specialise(function, &key.2, arguments, frame))?;
            self.advice = key.1;
            self.functions.instances.insert(key.clone(), outlined);
        }
        Ok(self.call_outlined(&self.functions.instances[&key].clone(), passed))
    }

    /// How the definition is used in `frame`, and the arguments of the core function for that.
    fn usage(
        &mut self,
        definition: &Definition,
        arguments: &[Value<'p>],
        frame: FrameId,
    ) -> Lowered<(Usage, Vec<Atom>)> {
        let (mut usage, mut passed) = (Usage::default(), vec![]);
        for parameter in &definition.function.scheme.parameters {
            if let Parameter::Size(id) = *parameter {
                let size =
                    self.size(&Size::Name(id), frame)?.map(|size| usage.size(self.builder.names, size, &mut passed));
                usage.sizes.extend(size.map(|size| (id, size)));
                continue;
            }
            let (mut layout, mut outcome) = (self.layout(&Type::named(parameter.id()), frame), Ok(()));
            layout.change_shapes(&mut |shape| {
                for extent in shape {
                    let size = self.force(extent).map_err(|error| outcome = Err(error)).ok().flatten();
                    *extent = size.map_or(Extent::Hidden(0), |size| {
                        Extent::Known(usage.size(self.builder.names, size, &mut passed))
                    });
                }
            });
            outcome?;
            usage.layouts.push((parameter.id(), layout));
        }
        for leaf in arguments.iter().flat_map(Value::leaves) {
            let parameter = usage.parameter(self.builder.names, leaf, &mut passed);
            usage.leaves.push(parameter);
        }
        Ok((usage, passed))
    }

    /// Writes a function's body for one usage. `models` have the form of its arguments.
    fn specialise(
        &mut self,
        function: &'p sized::Function,
        usage: &Usage,
        models: &[Value<'p>],
        frame: FrameId,
    ) -> Lowered<(Vec<Name>, Value<'p>)> {
        let mut parameters: Vec<Name> = vec![];
        let actual =
            |atom: Atom, parameters: &[Name]| atom.name().map_or(atom, |position| parameters[position.index()].into());
        for mut ty in usage.parameters.iter().cloned() {
            ty.substitute(&mut |size| actual(size, &parameters));
            self.scopes.natural.extend(ty.shape());
            parameters.push(self.fresh("size", ty));
        }
        for (id, size) in &usage.sizes {
            let size = actual(*size, &parameters).into();
            if !self.program.symbols[*id].name.is_empty() {
                self.suggest_name(&size, &self.program.symbols[*id].name);
            }
            self.define(*id, size, frame);
        }
        for (id, mut layout) in usage.layouts.iter().cloned() {
            layout.change_shapes(&mut |shape| {
                shape.iter_mut().for_each(|extent| {
                    if let Extent::Known(size) = extent {
                        *size = actual(*size, &parameters)
                    }
                });
            });
            self.frame(frame).names.insert(id, Meaning::Layout(layout));
        }
        let mut leaves = usage.leaves.iter().map(|leaf| actual(*leaf, &parameters));
        let arguments: Vec<Value> = models.iter().map(|model| model.with_leaves(&mut leaves)).collect();
        let result = self.inline(function, &arguments, frame)?;
        Ok((parameters, result))
    }
}
