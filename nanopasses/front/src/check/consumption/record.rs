//! Walks a definition in the order of evaluation, and records what happens to memory.
//!
//! Each field of a record has a name of its own. A temporary value is used once more where it is finally needed.

use super::memory::{Memory, Summary};
use crate::fields::{numbered, sorted};
use crate::session::Session;
use crate::sized::*;
use crate::symbols::Id;
use crate::types::{Marks, Type};
use arrc_analyses::{Name, Point, Region, ownership::Facts, scope::Regions};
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

pub struct Recorder<'a> {
    pub session: &'a Session<'a>,
    pub program: &'a Program,
    summaries: &'a FxHashMap<Id, Summary>,
    pub facts: Facts,
    pub about: Vec<About>,
    pub acts: Vec<(Point, Span, Act)>,
    variables: FxHashMap<Id, Memory>,
    /// What each function being recorded binds and uses, as its one region.
    pub functions: Vec<Regions>,
    /// Where variables were consumed, outside any finished function.
    pub consumptions: Vec<Span>,
    /// Loop parameters whose annotations have no `*`.
    pub read_only: Vec<(Name, Span)>,
    pub errors: Vec<Diagnostic>,
}

impl<'a> Recorder<'a> {
    pub fn new(
        session: &'a Session,
        program: &'a Program,
        summaries: &'a FxHashMap<Id, Summary>,
    ) -> Self {
        let (facts, about, acts, variables, functions, consumptions, read_only, errors) =
            Default::default();
        Self {
            session,
            program,
            summaries,
            facts,
            about,
            acts,
            variables,
            functions,
            consumptions,
            read_only,
            errors,
        }
    }

    pub fn definition(&mut self, definition: &'a Definition) -> Option<Summary> {
        let function = &definition.function;
        let memory = if function.parameters.is_empty() {
            self.expression(&function.body)
        } else {
            self.function(function)
        };
        if function.parameters.is_empty() && function.unique.as_ref().is_some_and(Marks::any) {
            let error = Diagnostic::error(
                Class::Consumption,
                self.program.symbols[definition.id].span,
                "a constant's type cannot have a `*`",
            );
            self.errors
                .push(error.note("every use shares the constant's memory"));
        }
        if let Memory::Closure(_, summary) = memory {
            Some(summary)
        } else {
            None
        }
    }

    pub fn at(&mut self, span: Span, act: Act) {
        self.acts.push((self.facts.point(), span, act));
    }

    pub fn name(&mut self, span: Span, sources: &[Name]) -> Name {
        let named = sources
            .iter()
            .any(|source| self.about[source.0 as usize].named);
        self.about.push(About {
            variable: None,
            span,
            named,
        });
        let name = Name(self.about.len() as u32 - 1);
        self.functions
            .last_mut()
            .into_iter()
            .for_each(|function| function.binds.push((Region::default(), name)));
        name
    }

    pub fn view(&mut self, span: Span, sources: &[Name]) -> Name {
        let name = self.name(span, sources);
        self.facts.view(name, sources.iter().copied());
        name
    }

    pub fn allocate(&mut self, span: Span, bind: fn(&mut Facts, Name) -> Point) -> Name {
        let name = self.name(span, &[]);
        bind(&mut self.facts, name);
        name
    }

    pub fn fresh(&mut self, ty: &Type, span: Span) -> Memory {
        Memory::of_type(ty, &Marks::None, &mut |_, _| {
            Memory::Held(self.allocate(span, Facts::fresh))
        })
    }

    /// A value of the type, all of whose parts may be any of `source`.
    pub fn part_of(&mut self, ty: &Type, source: &Memory, span: Span) -> Memory {
        Memory::of_type(ty, &Marks::None, &mut |_, _| {
            Memory::Held(self.view(span, &source.names()))
        })
    }

    pub fn uses(&mut self, memory: &Memory, span: Span) {
        for name in memory.names() {
            self.at(span, Act::Evaluation);
            self.facts.uses(name);
            self.mentions(name);
        }
    }

    /// The innermost function captures this memory, unless it is its own.
    pub fn mentions(&mut self, name: Name) {
        self.functions
            .last_mut()
            .into_iter()
            .for_each(|function| function.uses.push((Region::default(), name)));
    }

    pub fn consumes(&mut self, memory: &Memory, span: Span) {
        self.at(span, Act::Evaluation);
        for name in memory.names() {
            let point = self.facts.consuming_point(name);
            self.consumes_at(point, name, span);
        }
    }

    pub fn consumes_at(&mut self, point: Point, name: Name, span: Span) {
        self.facts.consumes_at(point, name);
        self.consumptions
            .extend(self.about[name.0 as usize].named.then_some(span));
    }

    /// A constant with size parameters is computed anew at each use.
    fn is_computed_once(&self, constant: Id) -> bool {
        self.program
            .definition(constant)
            .is_none_or(|definition| !definition.function.scheme.has_size_parameters())
    }

    pub fn bind(&mut self, pattern: &Pattern, memory: &Memory) {
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Literal(_) => {}
            PatternKind::Name(id) => self.define(*id, memory),
            PatternKind::Record(fields) => fields
                .iter()
                .for_each(|(name, part)| self.bind(part, &memory.part(name))),
            PatternKind::Constructor(name, payload) => {
                numbered(payload).into_iter().for_each(|(position, part)| {
                    self.bind(part, &memory.part(name).part(&position))
                });
            }
        }
    }

    fn define(&mut self, id: Id, memory: &Memory) {
        let span = self.program.symbols[id].span;
        let memory = memory.rename(&mut |source| {
            let name = self.view(span, &[source]);
            self.about[name.0 as usize] = About {
                variable: Some(id),
                span,
                named: true,
            };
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
                // Futhark tracks only a constant's visible arrays. Flattening copies the others, if need be.
                _ => Memory::of_type(&expression.ty, &Marks::None, &mut |ty, _| match ty {
                    Type::Function(_) => Memory::None,
                    Type::Array(..) if self.is_computed_once(*id) => {
                        let name = self.allocate(expression.span, Facts::global);
                        self.about[name.0 as usize] = About {
                            variable: Some(*id),
                            span: self.program.symbols[*id].span,
                            named: true,
                        };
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
        let values: Vec<_> = all
            .map(|expression| (self.expression(expression), expression.span))
            .collect();
        values
            .iter()
            .for_each(|(memory, span)| self.uses(memory, *span));
        values.into_iter().map(|value| value.0).collect()
    }

    pub fn expression(&mut self, expression: &'a Expression) -> Memory {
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
                Memory::Parts(sorted(
                    fields.iter().map(|field| field.0.clone()).zip(values),
                ))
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
                let indices = steps.iter().filter_map(|step| {
                    if let Step::Index(all) = step {
                        Some(all)
                    } else {
                        None
                    }
                });
                self.together(indices.flatten().flat_map(Subscript::parts));
                let (new, old) = (self.expression(value), self.place(target));
                let updated = self.update(&old, steps, &new, span);
                self.uses(&new, value.span);
                self.uses(&updated, target.span);
                updated
            }
            Kind::Apply {
                function,
                arguments,
                infix,
            } => self.application(function, arguments, *infix, expression),
            Kind::Lambda(function) => self.function(function),
            Kind::Let(bindings, body) => {
                bindings.iter().for_each(|binding| self.binding(binding));
                self.expression(body)
            }
            Kind::If(condition, yes, no) => {
                self.expression(condition);
                self.branch(
                    &Memory::None,
                    [(None, &**yes), (None, no)].into_iter(),
                    expression,
                )
            }
            Kind::Match(subject, cases) => {
                let subject = self.expression(subject);
                self.branch(
                    &subject,
                    cases.iter().map(|(pattern, body)| (Some(pattern), body)),
                    expression,
                )
            }
            Kind::Loop(parts) => self.sequential_loop(parts, span),
            Kind::Assert(condition, body) => {
                self.expression(condition);
                self.expression(body)
            }
            Kind::Coerce(inner) | Kind::Attribute(_, inner) | Kind::Unpack(_, inner) => {
                self.expression(inner)
            }
        }
    }

    fn update(
        &mut self,
        old: &Memory,
        steps: &[Step<Expression>],
        new: &Memory,
        span: Span,
    ) -> Memory {
        match steps.split_first() {
            None => new.clone(),
            Some((Step::Field(field), rest)) => old.with_part(
                &field.name,
                self.update(&old.part(&field.name), rest, new, span),
            ),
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
    pub fn reusable(&mut self, value: &'a Expression) -> Memory {
        let before = self.consumptions.len();
        let memory = self.expression(value);
        let is_function = |leaf: &(&Type, bool, Option<Name>)| matches!(leaf.0, Type::Function(_));
        if let Some(span) = self.consumptions.get(before)
            && memory
                .leaves(&value.ty, &Marks::None)
                .iter()
                .any(is_function)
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
}
