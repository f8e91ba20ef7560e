//! A traversal of a file's expressions and of the values' names that it binds. Type expressions are left out.

use crate::tree::*;
use std::rc::Rc;

pub enum Visit<'a> {
    /// Visited before its parts, and may be changed.
    Expression(&'a mut Expression),
    Binder(&'a str),
}

type Visitor<'v> = dyn FnMut(Visit) + 'v;

impl File {
    pub fn visit(&mut self, visit: &mut Visitor) {
        declarations(&mut self.declarations, visit);
    }
}

fn declarations(all: &mut [Declaration], visit: &mut Visitor) {
    for declaration in all {
        match &mut declaration.kind {
            DeclarationKind::Value { name, function: defined, .. } => {
                visit(Visit::Binder(&name.name));
                function(defined, visit);
            }
            DeclarationKind::Module(name, inner) => {
                visit(Visit::Binder(&name.name));
                module(inner, visit);
            }
            DeclarationKind::Open(inner) => module(inner, visit),
            DeclarationKind::Type(_) | DeclarationKind::ModuleType(..) => {}
        }
    }
}

fn module(outer: &mut Rc<Module>, visit: &mut Visitor) {
    match &mut Rc::make_mut(outer).kind {
        ModuleKind::Structure(all) => declarations(all, visit),
        ModuleKind::Ascription(inner, _) | ModuleKind::Lambda(_, _, inner) => module(inner, visit),
        ModuleKind::Apply(function, argument) => [function, argument].into_iter().for_each(|part| module(part, visit)),
        ModuleKind::Name(_) | ModuleKind::Import(_) => {}
    }
}

fn function(function: &mut Function, visit: &mut Visitor) {
    function.parameters.iter().for_each(|parameter| pattern(parameter, visit));
    expression(&mut function.body, visit);
}

fn pattern(outer: &Pattern, visit: &mut Visitor) {
    match &outer.kind {
        PatternKind::Name(name) => visit(Visit::Binder(name)),
        PatternKind::Record(fields) => fields.iter().for_each(|field| pattern(&field.1, visit)),
        PatternKind::Constructor(_, payload) => payload.iter().for_each(|part| pattern(part, visit)),
        PatternKind::Ascription(inner, _) => pattern(inner, visit),
        PatternKind::Wildcard | PatternKind::Literal(_) => {}
    }
}

fn indices(steps: &mut [Step<Expression>]) -> impl Iterator<Item = &mut Expression> {
    let subscripts = steps.iter_mut().filter_map(|step| if let Step::Index(all) = step { Some(all) } else { None });
    subscripts.flatten().flat_map(Subscript::parts_mut)
}

fn expression(outer: &mut Expression, visit: &mut Visitor) {
    use ExpressionKind as E;
    visit(Visit::Expression(outer));
    let parts: Vec<&mut Expression> = match &mut outer.kind {
        E::Literal(_) | E::Text(_) | E::Hole | E::Name(_) => vec![],
        E::Negate(inner)
        | E::Not(inner)
        | E::LeftSection(inner, _)
        | E::RightSection(_, inner)
        | E::Ascription(inner, _)
        | E::Coercion(inner, _)
        | E::Attribute(_, inner)
        | E::Open(_, inner) => vec![inner],
        E::Infix(_, left, right) | E::Assert(left, right) => vec![left, right],
        E::If(condition, yes, no) => vec![condition, yes, no],
        E::Record(fields) => fields.iter_mut().map(|field| &mut field.1).collect(),
        E::Array(parts) | E::Constructor(_, parts) => parts.iter_mut().collect(),
        E::Range(range) => [&mut range.start, &mut range.end].into_iter().chain(&mut range.second).collect(),
        E::Access(target, step) => indices(std::slice::from_mut(step)).chain([&mut **target]).collect(),
        E::Update(target, steps, value) => indices(steps).chain([&mut **target, value]).collect(),
        E::AccessSection(steps) => indices(steps).collect(),
        E::Apply(function, arguments) => arguments.iter_mut().chain([&mut **function]).collect(),
        E::Lambda(inner) => return function(inner, visit),
        E::Let(bindings, body) => {
            for binding in bindings {
                match binding {
                    Binding::Value { pattern: bound, value, .. } => {
                        pattern(bound, visit);
                        expression(value, visit);
                    }
                    Binding::Function(name, defined) => {
                        visit(Visit::Binder(&name.name));
                        function(defined, visit);
                    }
                }
            }
            vec![body]
        }
        E::Match(subject, cases) => {
            cases.iter().for_each(|case| pattern(&case.0, visit));
            cases.iter_mut().map(|case| &mut case.1).chain([&mut **subject]).collect()
        }
        E::Loop(parts) => {
            pattern(&parts.pattern, visit);
            if let LoopForm::Count(variable, _) | LoopForm::Each(variable, _) = &parts.form {
                pattern(variable, visit);
            }
            let (LoopForm::Count(_, head) | LoopForm::Each(_, head) | LoopForm::While(head)) = &mut parts.form;
            [head, &mut parts.body].into_iter().chain(&mut parts.initial).collect()
        }
    };
    parts.into_iter().for_each(|part| expression(part, visit));
}
