//! Branches and loops.

use super::memory::Memory;
use super::record::{Act, Recorder};
use crate::typed::*;
use crate::types::Marks;
use arrc_analyses::{Name, ownership::Facts};
use arrc_syntax::Span;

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
            pattern.into_iter().for_each(|pattern| self.bind(pattern, subject));
            results.push(self.expression(body).leaves(&whole.ty, &Marks::None).into_iter());
            self.facts.close_arm();
        }
        self.facts.close_branch();
        let mut held = vec![];
        let memory = Memory::of_type(&whole.ty, &Marks::None, &mut |_, _| {
            let sources: Vec<Name> = results.iter_mut().filter_map(|arm| arm.next()?.2).collect();
            held.push(self.view(whole.span, &sources));
            Memory::Held(held[held.len() - 1])
        });
        if let [sole] = held[..] {
            self.facts.sole_result(sole);
        }
        memory
    }

    pub fn sequential_loop(&mut self, parts: &'a Loop, span: Span) -> Memory {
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
