//! Rejects a program that needs a size before it is computed, or one that nothing determines.
//!
//! Most sizes are read off arrays. But an empty array, a constructor's absent payloads, a hole, and a function
//! like `rep` get theirs from their types alone, and inference may have found those in code that runs later.

use crate::session::Session;
use crate::sized::*;
use crate::symbols::{Id, Role};
use crate::types::{Printer, Size, Type};
use arrc_ir::{Pass, PassError};
use arrc_syntax::{Class, Diagnostic};
use rustc_hash::FxHashSet;

pub struct CheckCausality<'a>(pub &'a Session<'a>);

impl Pass for CheckCausality<'_> {
    type From = Program;
    type To = Program;
    const NAME: &'static str = "check-causality";

    fn run(&self, program: Program) -> Result<Program, PassError> {
        for definition in program.untrusted() {
            let mut walker = Walker {
                program: &program,
                awaited: Default::default(),
                arrived: vec![],
                polymorphic: Default::default(),
                error: None,
            };
            definition.function.body.walk(&mut |node| match node {
                Child::Expression(Expression {
                    kind: Kind::Unpack(sizes, _),
                    ..
                }) => walker.awaited.extend(sizes),
                Child::Expression(Expression {
                    kind: Kind::Let(bindings, _),
                    ..
                }) => {
                    walker
                        .polymorphic
                        .extend(bindings.iter().filter_map(|binding| {
                            if let Binding::Function(id, _) = binding {
                                Some(id)
                            } else {
                                None
                            }
                        }));
                }
                _ => {}
            });
            walker.expression(&definition.function.body);
            walker
                .error
                .into_iter()
                .for_each(|error| self.0.report(error));
        }
        Ok(program)
    }
}

struct Walker<'a> {
    program: &'a Program,
    /// The unknown sizes that do not exist at this point.
    awaited: FxHashSet<Id>,
    arrived: Vec<Id>,
    /// The local functions.
    polymorphic: FxHashSet<Id>,
    error: Option<Diagnostic>,
}

impl Walker<'_> {
    fn arrive(&mut self, size: Id) {
        if self.awaited.remove(&size) {
            self.arrived.push(size);
        }
    }

    /// Code whose sizes do not outlive it.
    fn enclosed(&mut self, expression: &Expression) {
        let before = self.arrived.len();
        self.expression(expression);
        self.awaited.extend(self.arrived.drain(before..));
    }

    fn expression(&mut self, expression: &Expression) {
        let ty = &expression.ty;
        match &expression.kind {
            Kind::Hole => self.needs(expression, ty.free_names(), true),
            Kind::Array(rows) if rows.is_empty() => self.needs(expression, ty.free_names(), true),
            Kind::Variable(id)
                if self.program.globals.contains_key(id) || self.polymorphic.contains(id) =>
            {
                let (arrows, mut sizes) = (ty.spine().0, ty.free_names());
                sizes.retain(|size| {
                    !arrows
                        .iter()
                        .any(|arrow| arrow.parameter.may_witness(*size))
                });
                let declared = self
                    .program
                    .definition(*id)
                    .map(|definition| &definition.function.scheme);
                if declared.is_none_or(|scheme| !scheme.parameters.is_empty()) {
                    self.needs(
                        expression,
                        sizes,
                        declared.is_none_or(|scheme| scheme.has_size_parameters()),
                    );
                }
            }
            Kind::Unpack(sizes, inner) => {
                // A variable of an existential type is its own evidence.
                if !matches!(inner.kind, Kind::Variable(_)) {
                    self.expression(inner);
                }
                sizes.iter().for_each(|size| self.arrive(*size));
            }
            Kind::Apply {
                function,
                arguments,
                infix,
            } => {
                if *infix && matches!((&arguments[..], ty), ([_], Type::Function(_))) {
                    self.needs(expression, function.ty.free_names(), false);
                }
                let ordered: Vec<&Argument> = if *infix {
                    arguments.iter().collect()
                } else {
                    arguments.iter().rev().collect()
                };
                for Argument { value, size } in ordered {
                    if *infix
                        && matches!(value.ty, Type::Function(_))
                        && std::ptr::eq(value, &arguments[0].value)
                    {
                        self.needs(
                            value,
                            value.ty.spine().0[0]
                                .parameter
                                .free_names()
                                .into_iter()
                                .filter(|size| !creates(value, *size))
                                .collect(),
                            false,
                        );
                    }
                    self.expression(value);
                    size.iter().for_each(|size| {
                        if let Size::Name(id) = size {
                            self.arrive(*id)
                        }
                    });
                }
                self.expression(function);
            }
            Kind::Section(operator, operand) => {
                self.expression(&operand.value);
                operand
                    .size
                    .iter()
                    .flat_map(Size::free_names)
                    .for_each(|size| self.arrive(size));
                self.expression(operator);
            }
            Kind::If(condition, yes, no) => {
                self.expression(condition);
                [yes, no].into_iter().for_each(|arm| self.enclosed(arm));
            }
            Kind::Match(subject, cases) => {
                self.expression(subject);
                cases.iter().for_each(|case| self.enclosed(&case.1));
            }
            _ => expression.children(&mut |child| match child {
                Child::Expression(inner) => self.expression(inner),
                Child::Function(function) => self.enclosed(&function.body),
                Child::Pattern(_) => {}
            }),
        }
        if let Kind::Constructor(name, _) = &expression.kind {
            let absent = ty
                .fields()
                .iter()
                .filter(|constructor| constructor.0 != *name);
            self.needs(
                expression,
                absent
                    .flat_map(|constructor| constructor.1.free_names())
                    .collect(),
                true,
            );
        }
    }

    /// The sizes must not be computed later. If `determined`, they must be computed at all.
    fn needs(&mut self, expression: &Expression, sizes: Vec<Id>, determined: bool) {
        let symbols = &self.program.symbols;
        let ambiguous = |size: &Id| symbols[*size].role == Role::Ambiguous;
        let Some(size) = sizes
            .into_iter()
            .find(|size| self.awaited.contains(size) || determined && ambiguous(size))
        else {
            return;
        };
        let mut printer = Printer::new(symbols);
        let (ty, name) = (printer.ty(&expression.ty), printer.name(size));
        let error = |message| {
            Diagnostic::error(Class::Size, expression.span, message)
                .note(format!("it has the type `{ty}`"))
        };
        self.error.get_or_insert(if ambiguous(&size) {
            error(format!(
                "nothing determines the size `{name}` of this expression"
            ))
            .hint("state its type, with all sizes")
        } else {
            error(format!(
                "this needs the size `{name}` before it is computed"
            ))
            .label(symbols[size].span, format!("`{name}` is computed here"))
            .hint("bind that to a name first, with `let`")
        });
    }
}

/// Whether evaluating the expression brings the size into being.
fn creates(expression: &Expression, size: Id) -> bool {
    let mut found = false;
    expression.walk(&mut |node| found |= matches!(node, Child::Expression(Expression { kind: Kind::Unpack(sizes, _), .. }) if sizes.contains(&size)));
    found
}
