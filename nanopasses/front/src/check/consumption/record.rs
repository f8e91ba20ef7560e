//! Walks a definition in the order of evaluation, and records what happens to memory.
//!
//! Each field of a record has a name of its own. A closure is a view of all that it captures. A call's result is
//! a view of the function and of the arguments that it does not consume, except where its type says `*`.

use super::memory::{Memory, Summary};
use crate::Session;
use crate::typed::*;
use crate::types::{Id, Marks, Type, numbered, sorted};
use arrc_analyses::{Name, Point, aliases::Aliases, ownership::Facts};
use arrc_syntax::{Class, Diagnostic, Span};
use rustc_hash::FxHashMap;

/// Why the events from some point on happen.
#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    Evaluation,
    /// A function gives a result that its type marks `*`.
    UniqueResult,
    LoopEntry,
    LoopExit,
}

pub struct About {
    pub variable: Option<Id>,
    pub span: Span,
    /// It is a variable's memory, or a view of that.
    named: bool,
}

/// A function whose result was assumed to be fresh in the marked parts.
struct Assumption<'a> {
    function: &'a Function,
    unique: Marks,
    result: Memory,
    start: Point,
    observed: Vec<Name>,
}

pub struct Recorder<'a> {
    pub session: &'a Session<'a>,
    pub program: &'a Program,
    summaries: &'a FxHashMap<Id, Summary>,
    /// What earlier rounds found of the functions whose bodies are at these places.
    inferred: &'a FxHashMap<Span, Marks>,
    pub facts: Facts,
    pub about: Vec<About>,
    pub acts: Vec<(Point, Span, Act)>,
    variables: FxHashMap<Id, Memory>,
    /// For each function being recorded, its first name and the earlier names that it uses.
    captures: Vec<(Name, Vec<Name>)>,
    /// Where variables were consumed, outside any finished function.
    consumptions: Vec<Span>,
    assumptions: Vec<Assumption<'a>>,
    /// Loop parameters whose annotations have no `*`.
    pub read_only: Vec<(Name, Span)>,
    pub errors: Vec<Diagnostic>,
}

impl<'a> Recorder<'a> {
    pub fn new(
        session: &'a Session,
        program: &'a Program,
        summaries: &'a FxHashMap<Id, Summary>,
        inferred: &'a FxHashMap<Span, Marks>,
    ) -> Self {
        let (facts, about, acts, variables, captures, consumptions, assumptions, read_only, errors) =
            Default::default();
        Self {
            session,
            program,
            summaries,
            inferred,
            facts,
            about,
            acts,
            variables,
            captures,
            consumptions,
            assumptions,
            read_only,
            errors,
        }
    }

    pub fn definition(&mut self, definition: &'a Definition) -> Option<Summary> {
        let function = &definition.function;
        let memory =
            if function.parameters.is_empty() { self.expression(&function.body) } else { self.function(function) };
        if function.parameters.is_empty() && function.unique.as_ref().is_some_and(Marks::any) {
            let error = Diagnostic::error(
                Class::Consumption,
                self.program.symbols[definition.id].span,
                "a constant's type cannot have a `*`",
            );
            self.errors.push(error.note("every use shares the constant's memory"));
        }
        if let Memory::Closure(_, summary) = memory { Some(summary) } else { None }
    }

    /// The assumptions that the aliases contradict, with what holds instead.
    pub fn corrections(&self, aliases: &Aliases) -> Vec<(Span, Marks)> {
        let correct = |Assumption { function, unique, result, start, observed }: &Assumption| {
            let leaves = result.leaves(function.result(), unique);
            let own = |root: &Name| aliases.bound_at(*root) > *start && !observed.contains(root);
            let mut holds = leaves.iter().enumerate().map(|(position, (_, assumed, name))| {
                let shared = |name| {
                    leaves.iter().enumerate().any(|(at, other)| {
                        at != position && other.2.is_some_and(|other| aliases.may_alias(name, other))
                    })
                };
                *assumed && name.is_none_or(|name| aliases.roots(name).iter().all(own) && !shared(name))
            });
            let found = Memory::marks(function.result(), &mut || holds.next().unwrap_or(false));
            (found != *unique).then_some((function.body.span, found))
        };
        self.assumptions.iter().filter_map(correct).collect()
    }

    fn at(&mut self, span: Span, act: Act) {
        self.acts.push((self.facts.point(), span, act));
    }

    fn name(&mut self, span: Span, sources: &[Name]) -> Name {
        let named = sources.iter().any(|source| self.about[source.0 as usize].named);
        self.about.push(About { variable: None, span, named });
        Name(self.about.len() as u32 - 1)
    }

    fn view(&mut self, span: Span, sources: &[Name]) -> Name {
        let name = self.name(span, sources);
        self.facts.view(name, sources.iter().copied());
        name
    }

    fn allocate(&mut self, span: Span, bind: fn(&mut Facts, Name) -> Point) -> Name {
        let name = self.name(span, &[]);
        bind(&mut self.facts, name);
        name
    }

    fn fresh(&mut self, ty: &Type, span: Span) -> Memory {
        Memory::of_type(ty, &Marks::None, &mut |_, _| Memory::Held(self.allocate(span, Facts::fresh)))
    }

    /// A value of the type, all of whose parts may be any of `source`.
    fn part_of(&mut self, ty: &Type, source: &Memory, span: Span) -> Memory {
        Memory::of_type(ty, &Marks::None, &mut |_, _| Memory::Held(self.view(span, &source.names())))
    }

    fn uses(&mut self, memory: &Memory, span: Span) {
        for name in memory.names() {
            self.at(span, Act::Evaluation);
            self.facts.uses(name);
            self.captures.iter_mut().filter(|capture| name < capture.0).for_each(|capture| capture.1.push(name));
        }
    }

    fn consumes(&mut self, memory: &Memory, span: Span) {
        self.at(span, Act::Evaluation);
        for name in memory.names() {
            self.facts.consumes(name);
            self.consumptions.extend(self.about[name.0 as usize].named.then_some(span));
        }
    }

    fn bind(&mut self, pattern: &Pattern, memory: &Memory) {
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Literal(_) => {}
            PatternKind::Name(id) => self.define(*id, memory),
            PatternKind::Record(fields) => fields.iter().for_each(|(name, part)| self.bind(part, &memory.part(name))),
            PatternKind::Constructor(name, payload) => {
                numbered(payload)
                    .into_iter()
                    .for_each(|(position, part)| self.bind(part, &memory.part(name).part(&position)));
            }
        }
    }

    fn define(&mut self, id: Id, memory: &Memory) {
        let span = self.program.symbols[id].span;
        let memory = memory.rename(&mut |source| {
            let name = self.view(span, &[source]);
            self.about[name.0 as usize] = About { variable: Some(id), span, named: true };
            name
        });
        self.variables.insert(id, memory);
    }

    /// The memory of a variable or of one of its fields, with no use of the other fields.
    fn place(&mut self, expression: &'a Expression) -> Memory {
        match &expression.kind {
            Kind::Unpack(_, inner) => self.place(inner),
            Kind::Access(record, Step::Field(field)) => self.place(record).part(&field.name),
            Kind::Variable(id) => match (self.variables.get(id), self.summaries.get(id)) {
                (Some(memory), _) => memory.clone(),
                (_, Some(summary)) => Memory::Closure(None, summary.clone()),
                // Futhark tracks only a constant's visible arrays. Lowering copies those that an abstract type hides.
                _ => Memory::of_type(&expression.ty, &Marks::None, &mut |ty, _| match ty {
                    Type::Function(_) => Memory::None,
                    Type::Array(..) => {
                        let name = self.allocate(expression.span, Facts::global);
                        self.about[name.0 as usize] =
                            About { variable: Some(*id), span: self.program.symbols[*id].span, named: true };
                        Memory::Held(name)
                    }
                    _ => Memory::Held(self.allocate(expression.span, Facts::fresh)),
                }),
            },
            _ => self.expression(expression),
        }
    }

    /// Evaluates expressions in order, and then uses them all.
    fn together(&mut self, all: impl Iterator<Item = &'a Expression>) -> Vec<Memory> {
        let values: Vec<_> = all.map(|expression| (self.expression(expression), expression.span)).collect();
        values.iter().for_each(|(memory, span)| self.uses(memory, *span));
        values.into_iter().map(|value| value.0).collect()
    }

    fn expression(&mut self, expression: &'a Expression) -> Memory {
        let (ty, span) = (&expression.ty, expression.span);
        match &expression.kind {
            Kind::Literal(_) => Memory::None,
            Kind::Text(_) | Kind::Hole => self.fresh(ty, span),
            Kind::Variable(_) | Kind::Access(_, Step::Field(_)) => {
                let memory = self.place(expression);
                self.uses(&memory, span);
                memory
            }
            Kind::Record(fields) => {
                let values = self.together(fields.iter().map(|field| &field.1));
                Memory::Parts(sorted(fields.iter().map(|field| field.0.clone()).zip(values)))
            }
            Kind::Constructor(name, payload) => {
                let payload = Memory::Parts(numbered(self.together(payload.iter())));
                self.fresh(ty, span).with_part(name, payload)
            }
            Kind::Array(_) | Kind::Range(_) | Kind::Access(..) | Kind::Section(..) => {
                let mut parts = vec![];
                expression.children(&mut |child| {
                    if let Child::Expression(part) = child {
                        parts.push(part)
                    }
                });
                let sources = Memory::Parts(numbered(self.together(parts.into_iter())));
                if matches!(expression.kind, Kind::Array(_) | Kind::Range(_)) {
                    self.fresh(ty, span)
                } else {
                    self.part_of(ty, &sources, span)
                }
            }
            Kind::Update(target, steps, value) => {
                let indices =
                    steps.iter().filter_map(|step| if let Step::Index(all) = step { Some(all) } else { None });
                self.together(indices.flatten().flat_map(Subscript::parts));
                let (new, old) = (self.expression(value), self.place(target));
                let updated = self.update(&old, steps, &new, span);
                self.uses(&new, value.span);
                self.uses(&updated, target.span);
                updated
            }
            Kind::Apply { function, arguments, infix } => self.application(function, arguments, *infix, expression),
            Kind::Lambda(function) => self.function(function),
            Kind::Let(bindings, body) => {
                bindings.iter().for_each(|binding| self.binding(binding));
                self.expression(body)
            }
            Kind::If(condition, yes, no) => {
                self.expression(condition);
                self.branch(&Memory::None, [(None, &**yes), (None, no)].into_iter(), expression)
            }
            Kind::Match(subject, cases) => {
                let subject = self.expression(subject);
                self.branch(&subject, cases.iter().map(|(pattern, body)| (Some(pattern), body)), expression)
            }
            Kind::Loop(parts) => self.sequential_loop(parts, span),
            Kind::Assert(condition, body) => {
                self.expression(condition);
                self.expression(body)
            }
            Kind::Coerce(inner) | Kind::Attribute(_, inner) | Kind::Unpack(_, inner) => self.expression(inner),
        }
    }

    fn update(&mut self, old: &Memory, steps: &[Step<Expression>], new: &Memory, span: Span) -> Memory {
        match steps.split_first() {
            None => new.clone(),
            Some((Step::Field(field), rest)) => {
                old.with_part(&field.name, self.update(&old.part(&field.name), rest, new, span))
            }
            Some((Step::Index(_), _)) => {
                self.consumes(old, span);
                Memory::Held(self.allocate(span, Facts::fresh))
            }
        }
    }

    fn binding(&mut self, binding: &'a Binding) {
        match binding {
            Binding::Function(id, function) => {
                let memory = if function.parameters.is_empty() {
                    self.expression(&function.body)
                } else {
                    self.function(function)
                };
                self.define(*id, &memory);
            }
            Binding::Value { pattern, value, .. } => {
                let memory = self.reusable(value);
                self.bind(pattern, &memory);
            }
        }
    }

    /// A function may be applied many times, so making it must not consume a variable.
    fn reusable(&mut self, value: &'a Expression) -> Memory {
        let before = self.consumptions.len();
        let memory = self.expression(value);
        let is_function = |leaf: &(&Type, bool, Option<Name>)| matches!(leaf.0, Type::Function(_));
        if let Some(span) = self.consumptions.get(before)
            && memory.leaves(&value.ty, &Marks::None).iter().any(is_function)
        {
            let error = Diagnostic::error(
                Class::Consumption,
                value.span,
                "an expression that gives a function cannot consume a variable",
            );
            self.errors.push(
                error
                    .label(*span, "this is consumed")
                    .hint("pass a `copy`, or give the function all its arguments at once"),
            );
        }
        memory
    }

    fn branch(
        &mut self,
        subject: &Memory,
        arms: impl Iterator<Item = (Option<&'a Pattern>, &'a Expression)>,
        whole: &Expression,
    ) -> Memory {
        let mut results = vec![];
        self.facts.open_branch();
        for (pattern, body) in arms {
            self.facts.open_arm();
            pattern.into_iter().for_each(|pattern| self.bind(pattern, subject));
            results.push(self.expression(body).leaves(&whole.ty, &Marks::None).into_iter());
            self.facts.close_arm();
        }
        self.facts.close_branch();
        Memory::of_type(&whole.ty, &Marks::None, &mut |_, _| {
            let sources: Vec<Name> = results.iter_mut().filter_map(|arm| arm.next()?.2).collect();
            Memory::Held(self.view(whole.span, &sources))
        })
    }

    fn application(
        &mut self,
        function: &'a Expression,
        arguments: &'a [Argument],
        infix: bool,
        whole: &Expression,
    ) -> Memory {
        // The prelude's pipes are plain application, so `xs |> map f` is as fresh as `map f xs`.
        if let (Kind::Variable(id), [left, right]) = (&function.kind, arguments)
            && let name @ ("|>" | "<|") = &*self.program.symbols[*id].name
            && self.session.sources.borrow().in_prelude(self.program.symbols[*id].span)
        {
            let [left, right] = [left, right].map(|argument| (self.expression(&argument.value), &argument.value));
            let (callee, argument) = if name == "|>" { (right, left) } else { (left, right) };
            return self.call(callee, vec![argument], whole);
        }
        let ordered: Vec<&Argument> = if infix { arguments.iter().collect() } else { arguments.iter().rev().collect() };
        let mut values: Vec<_> =
            ordered.into_iter().map(|argument| (self.reusable(&argument.value), &argument.value)).collect();
        if !infix {
            values.reverse();
        }
        let callee = (self.expression(function), function);
        self.call(callee, values, whole)
    }

    fn call(
        &mut self,
        (callee, function): (Memory, &Expression),
        arguments: Vec<(Memory, &Expression)>,
        whole: &Expression,
    ) -> Memory {
        let arrows = function.ty.spine().0;
        let (consumed, observed): (Vec<_>, Vec<_>) = arguments.iter().zip(&arrows).partition(|pair| pair.1.consumes);
        consumed.iter().for_each(|((memory, argument), _)| self.consumes(memory, argument.span));
        let mut sources = callee.names();
        self.uses(&callee, function.span);
        for ((memory, argument), arrow) in observed {
            self.uses(memory, argument.span);
            sources.extend(memory.names());
            if matches!(memory, Memory::Closure(_, summary) if !summary.fulfils(&arrow.parameter)) {
                let message = "this function must give a result with no aliases, but it may have some";
                self.errors.push(Diagnostic::error(Class::Consumption, argument.span, message).hint("return a `copy`"));
            }
        }
        let stated = arrows.get(arguments.len() - 1).and_then(|arrow| arrow.unique.clone());
        let unique = match callee {
            Memory::Closure(_, Summary { arity, unique }) if arity > arguments.len() => {
                return Memory::Closure(
                    Some(self.view(whole.span, &sources)),
                    Summary { arity: arity - arguments.len(), unique },
                );
            }
            Memory::Closure(_, summary) if summary.arity == arguments.len() => stated.unwrap_or(summary.unique),
            _ => stated.unwrap_or_default(),
        };
        // The parts that are not unique may also be each other.
        let mut shared = None;
        Memory::of_type(&whole.ty, &unique, &mut |ty, unique| {
            if !unique && shared.is_none() && !matches!(ty, Type::Function(_)) {
                sources.push(*shared.insert(self.allocate(whole.span, Facts::fresh)));
            }
            Memory::Held(if unique { self.allocate(whole.span, Facts::fresh) } else { self.view(whole.span, &sources) })
        })
    }

    fn function(&mut self, function: &'a Function) -> Memory {
        let (start, consumptions, mut observed) = (self.facts.open_repeated(), self.consumptions.len(), vec![]);
        self.captures.push((Name(self.about.len() as u32), vec![]));
        for parameter in &function.parameters {
            let memory =
                Memory::of_type(&parameter.ty, &parameter.marks.clone().unwrap_or_default(), &mut |_, unique| {
                    let name = self.allocate(parameter.span, if unique { Facts::fresh } else { Facts::observed });
                    observed.extend((!unique).then_some(name));
                    Memory::Held(name)
                });
            self.bind(parameter, &memory);
        }
        let (result, span) = (self.expression(&function.body), crate::infer::tail(&function.body));
        let mut leaves = result.leaves(function.result(), &function.unique.clone().unwrap_or_default());
        leaves.sort_by_key(|leaf| !leaf.1);
        for (ty, unique, name) in leaves.into_iter().filter_map(|(ty, unique, name)| Some((ty, unique, name?))) {
            self.at(
                span,
                if function.unique.as_ref().is_some_and(Marks::any) { Act::UniqueResult } else { Act::Evaluation },
            );
            match ty {
                Type::Function(_) => self.facts.uses(name),
                _ if unique => self.facts.consumes(name),
                _ => self.facts.returns(name),
            };
        }
        self.facts.close_repeated();
        self.consumptions.truncate(consumptions);
        let mut captured = self.captures.pop().map(|capture| capture.1).unwrap_or_default();
        captured.sort();
        captured.dedup();
        let closure = self.view(function.body.span, &captured);
        let summary = match (&function.unique, &result) {
            (None, Memory::Closure(_, inner)) => {
                Summary { arity: function.parameters.len() + inner.arity, unique: inner.unique.clone() }
            }
            (Some(stated), _) if !matches!(function.result(), Type::Function(_)) => {
                Summary { arity: function.parameters.len(), unique: stated.clone() }
            }
            _ if matches!(function.result().unpacked(), Type::Function(_)) => return Memory::Held(closure),
            _ => {
                let unique = self
                    .inferred
                    .get(&function.body.span)
                    .cloned()
                    .unwrap_or_else(|| Memory::marks(function.result(), &mut || true));
                self.assumptions.push(Assumption { function, unique: unique.clone(), result, start, observed });
                Summary { arity: function.parameters.len(), unique }
            }
        };
        Memory::Closure(Some(closure), summary)
    }

    fn sequential_loop(&mut self, parts: &'a Loop, span: Span) -> Memory {
        let Loop { pattern, initial, form, body, .. } = parts;
        let source = if let LoopForm::Count(_, source) | LoopForm::Each(_, source) = form {
            self.expression(source)
        } else {
            Memory::None
        };
        let start = self.expression(initial);
        let (mut entering, mut values) = (vec![], start.leaves(&pattern.ty, &Marks::None).into_iter());
        let carried = Memory::of_type(&pattern.ty, &Marks::None, &mut |_, _| {
            let value =
                values.next().and_then(|leaf| leaf.2).unwrap_or_else(|| self.allocate(initial.span, Facts::fresh));
            entering.push((self.name(pattern.span, &[]), value));
            Memory::Held(entering[entering.len() - 1].0)
        });
        self.at(initial.span, Act::LoopEntry);
        let open = self.facts.open_loop(&entering);
        let carried = self.apply_annotations(pattern, &carried);
        self.bind(pattern, &carried);
        match form {
            LoopForm::While(condition) => drop(self.expression(condition)),
            LoopForm::Count(variable, written) | LoopForm::Each(variable, written) => {
                self.uses(&source, written.span);
                let row = self.part_of(&variable.ty, &source, variable.span);
                self.bind(variable, &row);
            }
        }
        let (mut leaving, mut values) = (vec![], self.expression(body).leaves(&pattern.ty, &Marks::None).into_iter());
        let result = Memory::of_type(&pattern.ty, &Marks::None, &mut |_, _| {
            let value = values.next().and_then(|leaf| leaf.2).unwrap_or_else(|| self.allocate(body.span, Facts::fresh));
            leaving.push((value, self.name(span, &[])));
            Memory::Held(leaving[leaving.len() - 1].1)
        });
        self.at(crate::infer::tail(body), Act::LoopExit);
        self.facts.close_loop(open, &leaving);
        result
    }

    /// Whether a loop consumes a parameter is inferred, unless an annotation says.
    fn apply_annotations(&mut self, pattern: &Pattern, memory: &Memory) -> Memory {
        match (&pattern.kind, &pattern.marks) {
            (_, None) => memory.clone(),
            (PatternKind::Record(fields), _) if fields.iter().any(|field| field.1.marks.is_some()) => Memory::Parts(
                fields
                    .iter()
                    .map(|(name, part)| (name.clone(), self.apply_annotations(part, &memory.part(name))))
                    .collect(),
            ),
            (_, Some(marks)) => {
                let mut unique = memory.leaves(&pattern.ty, marks).into_iter().map(|leaf| leaf.1);
                memory.rename(&mut |parameter| {
                    if unique.next() != Some(true) {
                        self.read_only.push((parameter, pattern.span));
                        return parameter;
                    }
                    self.consumes(&Memory::Held(parameter), pattern.span);
                    self.allocate(pattern.span, Facts::fresh)
                })
            }
        }
    }
}
