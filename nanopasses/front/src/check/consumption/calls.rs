//! Functions and calls.
//!
//! A closure is a view of all that it captures. A call's result is a view of the function and of the arguments
//! that it does not consume, except where its type says `*`.

use super::memory::{Memory, Summary};
use super::record::{Act, Recorder};
use crate::sized::*;
use crate::types::{Marks, Type};
use arrc_analyses::ownership::{Facts, Mark};
use arrc_analyses::{Point, Region, aliases::Aliases, scope::Regions};
use arrc_syntax::{Class, Diagnostic};

impl<'a> Recorder<'a> {
    pub fn application(
        &mut self,
        function: &'a Expression,
        arguments: &'a [Argument],
        infix: bool,
        whole: &Expression,
    ) -> Memory {
        // The prelude's pipes are plain application, so `xs |> map f` is as fresh as `map f xs`.
        if let (Kind::Variable(id), [left, right]) = (&function.kind, arguments)
            && let name @ ("|>" | "<|") = &*self.program.symbols[*id].name
            && self
                .session
                .sources
                .borrow()
                .in_prelude(self.program.symbols[*id].span)
        {
            let [left, right] =
                [left, right].map(|argument| (self.expression(&argument.value), &argument.value));
            let (callee, argument) = if name == "|>" {
                (right, left)
            } else {
                (left, right)
            };
            return self.call(callee, vec![argument], whole);
        }
        let ordered: Vec<&Argument> = if infix {
            arguments.iter().collect()
        } else {
            arguments.iter().rev().collect()
        };
        let mut values: Vec<_> = ordered
            .into_iter()
            .map(|argument| (self.reusable(&argument.value), &argument.value))
            .collect();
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
        let (consumed, observed): (Vec<_>, Vec<_>) = arguments
            .iter()
            .zip(&arrows)
            .partition(|pair| pair.1.consumes);
        consumed
            .iter()
            .for_each(|((memory, argument), _)| self.consumes(memory, argument.span));
        let mut sources = callee.names();
        self.uses(&callee, function.span);
        for ((memory, argument), arrow) in observed {
            self.uses(memory, argument.span);
            sources.extend(memory.names());
            if matches!(memory, Memory::Closure(_, summary) if !summary.fulfils(&arrow.parameter)) {
                let message =
                    "this function must give a result with no aliases, but it may have some";
                self.errors.push(
                    Diagnostic::error(Class::Consumption, argument.span, message)
                        .hint("return a `copy`"),
                );
            }
        }
        let stated = arrows
            .get(arguments.len() - 1)
            .and_then(|arrow| arrow.unique.clone());
        let unique = match callee {
            Memory::Closure(_, Summary { arity, unique }) if arity > arguments.len() => {
                return Memory::Closure(
                    Some(self.view(whole.span, &sources)),
                    Summary {
                        arity: arity - arguments.len(),
                        unique,
                    },
                );
            }
            Memory::Closure(_, summary) if summary.arity == arguments.len() => {
                stated.unwrap_or(summary.unique)
            }
            _ => stated.unwrap_or(Marks::None),
        };
        // The parts that are not unique may also be each other.
        let mut shared = None;
        Memory::of_type(&whole.ty, &unique, &mut |ty, unique| {
            if !unique && shared.is_none() && !matches!(ty, Type::Function(_)) {
                sources.push(*shared.insert(self.allocate(whole.span, Facts::fresh)));
            }
            Memory::Held(if unique {
                self.allocate(whole.span, Facts::fresh)
            } else {
                self.view(whole.span, &sources)
            })
        })
    }

    pub fn function(&mut self, function: &'a Function) -> Memory {
        let (mark, start, consumptions) = (
            self.facts.mark(),
            self.facts.open_repeated(),
            self.consumptions.len(),
        );
        self.functions.push(Regions::default());
        for parameter in &function.parameters {
            let memory = Memory::of_type(
                &parameter.ty,
                parameter.marks.as_ref().unwrap_or(&Marks::None),
                &mut |_, unique| {
                    Memory::Held(self.allocate(
                        parameter.span,
                        if unique {
                            Facts::fresh
                        } else {
                            Facts::observed
                        },
                    ))
                },
            );
            self.bind(parameter, &memory);
        }
        let (result, span) = (self.expression(&function.body), function.body.tail());
        let mut leaves = result.leaves(
            function.result(),
            function.unique.as_ref().unwrap_or(&Marks::None),
        );
        leaves.sort_by_key(|leaf| !leaf.1);
        for (ty, unique, name) in leaves
            .into_iter()
            .filter_map(|(ty, unique, name)| Some((ty, unique, name?)))
        {
            self.at(
                span,
                if function.unique.as_ref().is_some_and(Marks::any) {
                    Act::UniqueResult
                } else {
                    Act::Evaluation
                },
            );
            match ty {
                Type::Function(_) => self.facts.uses(name),
                _ if unique => self.facts.consumes(name),
                _ => self.facts.returns(name),
            };
        }
        self.facts.close_repeated();
        self.consumptions.truncate(consumptions);
        let free = self
            .functions
            .pop()
            .filter(|own| !own.uses.is_empty())
            .map(|own| own.free());
        let captured = free
            .as_ref()
            .map_or(&[][..], |free| free.get(Region::default()));
        captured.iter().for_each(|name| self.mentions(*name));
        let closure = self.view(function.body.span, captured);
        let summary = match (&function.unique, &result) {
            (None, Memory::Closure(_, inner)) => Summary {
                arity: function.parameters.len() + inner.arity,
                unique: inner.unique.clone(),
            },
            (Some(stated), _) if !matches!(function.result(), Type::Function(_)) => Summary {
                arity: function.parameters.len(),
                unique: stated.clone(),
            },
            _ if matches!(function.result().unpacked(), Type::Function(_)) => {
                return Memory::Held(closure);
            }
            _ => Summary {
                arity: function.parameters.len(),
                unique: self.fresh_parts(function, &result, mark, start),
            },
        };
        Memory::Closure(Some(closure), summary)
    }

    /// The parts of a function's result that it allocates itself, and shares with no other part.
    fn fresh_parts(&self, function: &Function, result: &Memory, mark: Mark, start: Point) -> Marks {
        let names: Vec<_> = result
            .leaves(function.result(), &Marks::None)
            .into_iter()
            .map(|leaf| leaf.2)
            .collect();
        if names.is_empty() {
            return Marks::None;
        }
        let aliases = Aliases::of(&self.facts.since(mark));
        let mut fresh = names.iter().enumerate().map(|(position, name)| {
            let mut others = names[..position]
                .iter()
                .chain(&names[position + 1..])
                .flatten();
            name.is_none_or(|name| {
                aliases.is_owned_since(name, start)
                    && !others.any(|other| aliases.may_alias(name, *other))
            })
        });
        Memory::marks(function.result(), &mut || fresh.next() == Some(true))
    }
}
