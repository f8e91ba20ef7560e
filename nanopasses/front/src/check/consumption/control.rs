//! Branches and loops.

use super::memory::Memory;
use super::record::{Act, Recorder};
use crate::sized::*;
use crate::types::Marks;
use arrc_analyses::{Name, aliases::Aliases, ownership::Facts};
use arrc_syntax::Span;

/// What a loop's pattern says of one of the arrays that it carries.
#[derive(Clone, Copy)]
enum Diet {
    /// Whether the loop consumes it is inferred.
    Unstated,
    ReadOnly(Span),
    /// Each iteration must give an array of its own for it. The initial one is consumed only if the body consumes.
    Starred,
}

/// The diet of each part of a loop's pattern that can hold memory, in order.
fn diets(pattern: &Pattern) -> Vec<Diet> {
    let diet = |starred| {
        if starred {
            Diet::Starred
        } else {
            Diet::ReadOnly(pattern.span)
        }
    };
    match (&pattern.kind, &pattern.marks) {
        (PatternKind::Record(fields), _) if fields.iter().any(|field| field.1.marks.is_some()) => {
            fields.iter().flat_map(|field| diets(&field.1)).collect()
        }
        (_, Some(marks)) => Memory::None
            .leaves(&pattern.ty, marks)
            .iter()
            .map(|leaf| diet(leaf.1))
            .collect(),
        (_, None) => vec![Diet::Unstated; Memory::None.leaves(&pattern.ty, &Marks::None).len()],
    }
}

impl<'a> Recorder<'a> {
    pub fn branch(
        &mut self,
        subject: &Memory,
        arms: impl Iterator<Item = (Option<&'a Pattern>, &'a Expression)>,
        whole: &Expression,
    ) -> Memory {
        let mut results = vec![];
        self.facts.open_branch();
        for (pattern, body) in arms {
            self.facts.open_arm();
            pattern
                .into_iter()
                .for_each(|pattern| self.bind(pattern, subject));
            results.push(
                self.expression(body)
                    .leaves(&whole.ty, &Marks::None)
                    .into_iter(),
            );
            self.facts.close_arm();
        }
        self.facts.close_branch();
        let mut held = vec![];
        let memory = Memory::of_type(&whole.ty, &Marks::None, &mut |_, _| {
            let sources: Vec<Name> = results.iter_mut().filter_map(|arm| arm.next()?.2).collect();
            held.push(self.view(whole.span, &sources));
            Memory::Held(held[held.len() - 1])
        });
        self.facts.branch_results(&held);
        memory
    }

    pub fn sequential_loop(&mut self, parts: &'a Loop, span: Span) -> Memory {
        let Loop {
            pattern,
            initial,
            form,
            body,
            ..
        } = parts;
        let source = if let LoopForm::Count(_, source) | LoopForm::Each(_, source) = form {
            self.expression(source)
        } else {
            Memory::None
        };
        let (start, diets) = (self.expression(initial), diets(pattern));
        self.at(initial.span, Act::LoopEntry);
        let (mut entering, mut lent) = (vec![], vec![]);
        for ((.., value), diet) in start
            .leaves(&pattern.ty, &Marks::None)
            .into_iter()
            .zip(&diets)
        {
            let starred = value.filter(|_| matches!(diet, Diet::Starred));
            lent.extend(
                starred.map(|value| (entering.len(), value, self.facts.consuming_point(value))),
            );
            let value = value
                .filter(|_| starred.is_none())
                .unwrap_or_else(|| self.allocate(initial.span, Facts::fresh));
            entering.push((self.name(pattern.span, &[]), value));
        }
        let (open, mark) = (self.facts.open_loop(&entering), self.facts.mark());
        let inside = entering
            .iter()
            .zip(diets)
            .map(|(&(parameter, _), diet)| self.feed(parameter, diet, pattern.span));
        let inside: Vec<Name> = inside.collect();
        let mut names = inside.iter();
        let carried = Memory::of_type(&pattern.ty, &Marks::None, &mut |_, _| {
            names
                .next()
                .map_or(Memory::None, |name| Memory::Held(*name))
        });
        self.bind(pattern, &carried);
        match form {
            LoopForm::While(condition) => drop(self.expression(condition)),
            LoopForm::Count(variable, written) | LoopForm::Each(variable, written) => {
                self.uses(&source, written.span);
                let row = self.part_of(&variable.ty, &source, variable.span);
                self.bind(variable, &row);
            }
        }
        let (mut leaving, mut values) = (
            vec![],
            self.expression(body)
                .leaves(&pattern.ty, &Marks::None)
                .into_iter(),
        );
        let result = Memory::of_type(&pattern.ty, &Marks::None, &mut |_, _| {
            let value = values
                .next()
                .and_then(|leaf| leaf.2)
                .unwrap_or_else(|| self.allocate(body.span, Facts::fresh));
            leaving.push((value, self.name(span, &[])));
            Memory::Held(leaving[leaving.len() - 1].1)
        });
        if !lent.is_empty() {
            let aliases = Aliases::of(&self.facts.since(mark));
            for (_, value, entry) in lent
                .into_iter()
                .filter(|(position, ..)| aliases.is_ever_consumed(inside[*position]))
            {
                self.consumes_at(entry, value, initial.span);
            }
        }
        self.at(body.tail(), Act::LoopExit);
        self.facts.close_loop(open, &leaving);
        result
    }

    /// The memory that a loop's body has for a parameter.
    fn feed(&mut self, parameter: Name, diet: Diet, span: Span) -> Name {
        match diet {
            Diet::Unstated => {}
            Diet::ReadOnly(span) => self.read_only.push((parameter, span)),
            Diet::Starred => {
                self.consumes(&Memory::Held(parameter), span);
                return self.allocate(span, Facts::fresh);
            }
        }
        parameter
    }
}
