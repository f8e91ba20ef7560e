//! The forms of the sized language.
//!
//! Compared with the resolved language, it has no specifications, type expressions or short-circuiting operators.

use crate::symbols::{Id, Name, Symbols};
use crate::types::{Marks, Scheme, Size, Type};
use arrc_syntax::Span;
pub use arrc_syntax::tree::{Attribute, Literal, LoopForm, Range, Step, Subscript};
use arrc_values::Declaration;
use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub struct Program {
    pub symbols: Symbols,
    /// In the order of the source, and once more for each application of a parametric module.
    pub definitions: Vec<Definition>,
    /// How many of the definitions are the prelude's.
    pub prelude_definitions: usize,
    pub globals: FxHashMap<Id, Global>,
    /// What each abstract type stands for. Only specialisation may look.
    pub representations: FxHashMap<Id, Scheme>,
    /// The types of values that a module type promises to be free of aliases, for the consumption check.
    pub promises: Vec<(Id, Type, Span)>,
}

#[derive(Debug)]
pub enum Global {
    /// A position among the definitions.
    Definition(usize),
    Intrinsic(Scheme),
}

#[derive(Debug)]
pub struct Definition {
    pub id: Id,
    pub function: Function,
    pub attributes: Vec<Attribute>,
    pub entry: bool,
    /// Empty, unless it is an entry point.
    pub declaration: Box<Declaration>,
    pub recursive: bool,
    /// It is in the prelude, or repeats code that was checked where it was written.
    pub trusted: bool,
    /// It has an error, or rests on one. Only an editor gets to see such a program.
    pub faulty: bool,
}

/// A lambda, or the right-hand side of a definition, which may have no parameters.
#[derive(Debug)]
pub struct Function {
    pub scheme: Scheme,
    pub parameters: Vec<Pattern>,
    /// The asterisks of the result's annotation, if it has one.
    pub unique: Option<Marks>,
    pub body: Expression,
}

#[derive(Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub ty: Type,
    /// Where its annotations have asterisks, if it has any.
    pub marks: Option<Marks>,
    pub span: Span,
}

#[derive(Debug)]
pub enum PatternKind {
    Wildcard,
    Name(Id),
    Literal(Literal),
    /// Every field, in the order of the type's.
    Record(Vec<(Name, Pattern)>),
    Constructor(Name, Vec<Pattern>),
}

#[derive(Debug)]
pub struct Expression {
    pub kind: Kind,
    pub ty: Type,
    pub span: Span,
}

#[derive(Debug)]
pub enum Kind {
    Literal(Literal),
    Text(String),
    Hole,
    /// The expression's type tells which instance of a polymorphic name is meant.
    Variable(Id),
    /// In the order written.
    Record(Vec<(Name, Expression)>),
    Array(Vec<Expression>),
    Range(Box<Range<Expression>>),
    Constructor(Name, Vec<Expression>),
    Access(Box<Expression>, Step<Expression>),
    Update(Box<Expression>, Vec<Step<Expression>>, Box<Expression>),
    /// Arguments are evaluated before the function: from the left if it is `infix`, else from the right.
    Apply {
        function: Box<Expression>,
        arguments: Vec<Argument>,
        infix: bool,
    },
    /// An operator, and its right operand.
    Section(Box<Expression>, Box<Argument>),
    Lambda(Box<Function>),
    Let(Vec<Binding>, Box<Expression>),
    If(Box<Expression>, Box<Expression>, Box<Expression>),
    Match(Box<Expression>, Vec<(Pattern, Expression)>),
    Loop(Box<Loop>),
    Coerce(Box<Expression>),
    Assert(Box<Expression>, Box<Expression>),
    Attribute(Attribute, Box<Expression>),
    /// Evaluating the expression brings these sizes of its type into being.
    Unpack(Vec<Id>, Box<Expression>),
}

#[derive(Debug)]
pub struct Argument {
    pub value: Expression,
    /// What the result's type calls this value, if it mentions it.
    pub size: Option<Size>,
}

#[derive(Debug)]
pub enum Binding {
    Value {
        sizes: Vec<Id>,
        pattern: Pattern,
        value: Expression,
    },
    Function(Id, Function),
}

#[derive(Debug)]
pub struct Loop {
    /// The sizes in the pattern's type that change between iterations.
    pub variant: Vec<Id>,
    pub pattern: Pattern,
    pub initial: Expression,
    pub form: LoopForm<Pattern, Expression>,
    pub body: Expression,
}

/// A direct part of an expression.
pub enum Child<E, P, F> {
    Expression(E),
    Pattern(P),
    Function(F),
}

/// Defines the traversal once for shared references and once for mutable ones.
macro_rules! children {
    ($name:ident, $iter:ident, $parts:ident $(, $mutable:tt)?) => {
        /// Visits the direct parts, in the order of evaluation.
        pub fn $name<'a>(
            &'a $($mutable)? self,
            visit: &mut impl FnMut(Child<&'a $($mutable)? Expression, &'a $($mutable)? Pattern, &'a $($mutable)? Function>),
        ) {
            use Child::{Expression as E, Function as F, Pattern as P};
            fn indices(step: &$($mutable)? Step<Expression>) -> Vec<&$($mutable)? Expression> {
                let Step::Index(subscripts) = step else { return vec![] };
                subscripts.$iter().flat_map(|subscript| subscript.$parts()).collect()
            }
            match &$($mutable)? self.kind {
                Kind::Literal(_) | Kind::Text(_) | Kind::Hole | Kind::Variable(_) => {}
                Kind::Record(fields) => fields.$iter().for_each(|(_, value)| visit(E(value))),
                Kind::Array(parts) | Kind::Constructor(_, parts) => parts.$iter().map(E).for_each(visit),
                Kind::Range(range) => {
                    let Range { start, second, end, .. } = &$($mutable)? **range;
                    [start].into_iter().chain(second).chain([end]).map(E).for_each(visit);
                }
                Kind::Access(target, step) => [&$($mutable)? **target].into_iter().chain(indices(step)).map(E).for_each(visit),
                Kind::Update(target, steps, value) => {
                    steps.$iter().flat_map(indices).chain([&$($mutable)? **value, target]).map(E).for_each(visit);
                }
                Kind::Apply { function, arguments, infix } => {
                    let values = arguments.$iter().map(|argument| E(&$($mutable)? argument.value));
                    if *infix { values.for_each(&mut *visit) } else { values.rev().for_each(&mut *visit) }
                    visit(E(function));
                }
                Kind::Section(operator, operand) => [&$($mutable)? operand.value, operator].map(E).into_iter().for_each(visit),
                Kind::Lambda(function) => visit(F(function)),
                Kind::Let(bindings, body) => {
                    for binding in bindings {
                        match binding {
                            Binding::Value { pattern, value, .. } => [E(value), P(pattern)].into_iter().for_each(&mut *visit),
                            Binding::Function(_, function) => visit(F(function)),
                        }
                    }
                    visit(E(body));
                }
                Kind::If(condition, yes, no) => [condition, yes, no].into_iter().for_each(|part| visit(E(part))),
                Kind::Match(subject, cases) => {
                    visit(E(subject));
                    cases.$iter().flat_map(|(pattern, body)| [P(pattern), E(body)]).for_each(visit);
                }
                Kind::Loop(parts) => {
                    let Loop { pattern, initial, form, body, .. } = &$($mutable)? **parts;
                    let head = match form {
                        LoopForm::Count(variable, source) | LoopForm::Each(variable, source) => {
                            vec![E(source), E(initial), P(variable), P(pattern)]
                        }
                        LoopForm::While(condition) => vec![E(initial), P(pattern), E(condition)],
                    };
                    head.into_iter().chain([E(body)]).for_each(visit);
                }
                Kind::Assert(condition, body) => [condition, body].into_iter().for_each(|part| visit(E(part))),
                Kind::Coerce(inner) | Kind::Attribute(_, inner) | Kind::Unpack(_, inner) => visit(E(inner)),
            }
        }
    };
}

pub type Node<'a> = Child<&'a Expression, &'a Pattern, &'a Function>;

impl Expression {
    children!(children, iter, parts);
    children!(children_mut, iter_mut, parts_mut, mut);

    /// Visits this expression and all that is in it, outermost first. Patterns are visited whole.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Node<'a>)) {
        visit(Child::Expression(self));
        self.children(&mut |child| match child {
            Child::Expression(inner) => inner.walk(visit),
            Child::Function(function) => function.walk(visit),
            Child::Pattern(_) => visit(child),
        });
    }

    /// Where its value is finally given.
    pub fn tail(&self) -> Span {
        if let Kind::Let(_, body) = &self.bare().kind {
            body.tail()
        } else {
            self.span
        }
    }

    /// The expression under any unpacking and attributes.
    pub fn bare(&self) -> &Expression {
        if let Kind::Unpack(_, inner) | Kind::Attribute(_, inner) = &self.kind {
            inner.bare()
        } else {
            self
        }
    }
}

impl Function {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(Node<'a>)) {
        visit(Child::Function(self));
        self.parameters
            .iter()
            .for_each(|parameter| visit(Child::Pattern(parameter)));
        self.body.walk(visit);
    }

    /// The type of the result, once every parameter has an argument.
    pub fn result(&self) -> &Type {
        self.scheme
            .body
            .spine()
            .0
            .get(self.parameters.len().wrapping_sub(1))
            .map_or(&self.scheme.body, |arrow| &arrow.result)
    }
}

impl Pattern {
    pub fn parts(&self) -> Vec<&Pattern> {
        match &self.kind {
            PatternKind::Record(fields) => fields.iter().map(|field| &field.1).collect(),
            PatternKind::Constructor(_, payload) => payload.iter().collect(),
            _ => vec![],
        }
    }

    pub fn name(&self) -> Option<Id> {
        if let PatternKind::Name(id) = self.kind {
            Some(id)
        } else {
            None
        }
    }

    /// The names that it binds, with their types.
    pub fn names(&self) -> Vec<(Id, &Type)> {
        self.name().map_or_else(
            || self.parts().into_iter().flat_map(Self::names).collect(),
            |id| vec![(id, &self.ty)],
        )
    }
}

impl Program {
    pub fn definition(&self, id: Id) -> Option<&Definition> {
        if let Global::Definition(index) = self.globals.get(&id)? {
            self.definitions.get(*index)
        } else {
            None
        }
    }

    /// The definitions that the checks after inference must look at.
    pub fn untrusted(&self) -> impl Iterator<Item = &Definition> {
        self.definitions
            .iter()
            .filter(|definition| !definition.trusted && !definition.faulty)
    }
}
