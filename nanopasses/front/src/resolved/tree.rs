//! The forms of the resolved language.
//!
//! Modules are gone. Each use of a module type, and each application of a parametric module, has left its own
//! copy of the items in it. What remains of a module's matching its type is a [`Match`], and the tables that
//! say which definition stands behind a specification, and which type behind an abstract one.

use crate::symbols::{Id, Lifting, Name, Parameter, Symbols};
pub use arrc_syntax::tree::{Attribute, Literal, LoopForm, Range, Step, Subscript};
use arrc_syntax::{Class, Diagnostic, Span};
use arrc_values::ScalarType;
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub symbols: Symbols,
    /// Each mentions only those before it, and the prelude's come first. Compilations share those.
    pub items: Vec<Arc<Item>>,
    pub modules: Modules,
    /// The values of the module `intrinsics`.
    pub intrinsics: FxHashMap<Name, Id>,
    /// The type parameters of the built-in operators.
    pub overloads: FxHashMap<Id, Overload>,
}

/// What lies behind the names that module types declare.
#[derive(Clone, Debug, Default)]
pub struct Modules {
    /// The value behind a specification. There is none in a parametric module that is only being checked.
    pub suppliers: FxHashMap<Id, Id>,
    /// The type behind an abstract type, likewise.
    pub representations: FxHashMap<Id, Id>,
    /// The abstract types of a parametric module's parameter, each with the application that made it.
    pub parameter_types: FxHashMap<Id, Application>,
}

/// One application of a parametric module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Application(pub usize);

/// The types that a built-in operator takes.
#[derive(Clone, Copy, Debug)]
pub enum Overload {
    Scalars(fn(ScalarType) -> bool),
    Comparable,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub kind: ItemKind,
    pub in_prelude: bool,
    /// It is the prelude's, or repeats code that was checked where it was written.
    pub trusted: bool,
    /// It has an error, or uses a value whose type an error has left in doubt. Nothing more is said of it.
    pub faulty: bool,
    /// The applications that it is part of.
    pub within: Arc<[Application]>,
    /// The top-level values that it mentions.
    pub mentions: Vec<Id>,
}

#[derive(Clone, Debug)]
pub enum ItemKind {
    Type(TypeDefinition),
    Specification(Specification),
    Definition(Definition),
    Match(Match),
}

#[derive(Clone, Debug)]
pub struct TypeDefinition {
    pub id: Id,
    pub parameters: Vec<Parameter>,
    pub body: TypeBody,
}

#[derive(Clone, Debug)]
pub enum TypeBody {
    Abstract,
    Abbreviation(Lifting, Type),
    /// What `with` made of an abstract type.
    Refinement(Type),
}

/// A value of a module type.
#[derive(Clone, Debug)]
pub struct Specification {
    pub id: Id,
    pub parameters: Vec<Parameter>,
    pub ty: Type,
    /// The compiler supplies it.
    pub intrinsic: bool,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub id: Id,
    pub function: Function,
    pub attributes: Vec<Attribute>,
    pub entry: bool,
    pub recursive: bool,
    /// It is recursive, and an earlier value has the same name.
    pub shadows: bool,
}

/// What must hold for a module to match a module type.
#[derive(Clone, Debug)]
pub struct Match {
    pub span: Span,
    /// The module is sealed by the type, and not passed to a parametric module.
    pub seals: bool,
    /// The abstract types that stand for their representations during the comparison.
    pub revealed: Vec<Id>,
    pub abstracts: Vec<Pair>,
    pub types: Vec<Pair>,
    pub values: Vec<Pair>,
}

/// A part of a module type, and the module's part of the same name.
#[derive(Clone, Debug)]
pub struct Pair {
    pub name: String,
    pub wanted: Id,
    pub given: Id,
    pub node: Node,
}

/// A place in the program, under which later passes can note what they find out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node(pub u32);

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Scalar(ScalarType),
    /// The arguments fit the type's parameters in number and kind.
    Named(Id, Vec<TypeArgument>),
    Array(Size, Box<Type>),
    Record(Vec<(Name, Type)>),
    Sum(Vec<(Name, Vec<Type>)>),
    Function(Option<Id>, Box<Type>, Box<Type>),
    Unique(Box<Type>),
    Exists(Vec<Id>, Box<Type>),
}

#[derive(Clone, Debug)]
pub enum TypeArgument {
    Size(Size),
    Type(Type),
}

#[derive(Clone, Debug)]
pub enum Size {
    Anonymous(Span),
    Stated(Box<Expression>),
}

/// A lambda, or the right-hand side of a definition, which may have no parameters.
#[derive(Clone, Debug)]
pub struct Function {
    pub type_parameters: Vec<Parameter>,
    pub parameters: Vec<Pattern>,
    pub result: Option<Type>,
    pub body: Expression,
    /// Stands for the result.
    pub node: Node,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
    pub node: Node,
}

#[derive(Clone, Debug)]
pub enum PatternKind {
    Wildcard,
    Name(Id),
    Literal(Literal),
    /// In the order of the type's fields.
    Record(Vec<(Name, Pattern)>),
    Constructor(Name, Vec<Pattern>),
    Ascription(Box<Pattern>, Type),
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: Kind,
    pub span: Span,
    pub node: Node,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Literal(Literal),
    Text(String),
    Hole,
    Variable(Id),
    /// In the order written.
    Record(Vec<(Name, Expression)>),
    Array(Vec<Expression>),
    Range(Box<Range<Expression>>),
    Constructor(Name, Vec<Expression>),
    Access(Box<Expression>, Step<Expression>),
    Update(Box<Expression>, Vec<Step<Expression>>, Box<Expression>),
    /// Operators are applications too, and are `infix`.
    Apply {
        function: Box<Expression>,
        arguments: Vec<Expression>,
        infix: bool,
    },
    /// An operator, and its right operand.
    Section(Box<Expression>, Box<Expression>),
    /// `||` if the left operand `decides` by being true, and `&&` if it does by being false.
    ShortCircuit {
        decides: bool,
        operands: Box<[Expression; 2]>,
    },
    Lambda(Box<Function>),
    Let(Vec<Binding>, Box<Expression>),
    If(Box<[Expression; 3]>),
    Match(Box<Expression>, Vec<(Pattern, Expression)>),
    Loop(Box<Loop>),
    Ascription(Box<Expression>, Box<Type>),
    Coercion(Box<Expression>, Box<Type>),
    Assert(Box<Expression>, Box<Expression>),
    Attribute(Attribute, Box<Expression>),
}

#[derive(Clone, Debug)]
pub enum Binding {
    Value {
        sizes: Vec<Id>,
        pattern: Pattern,
        value: Expression,
    },
    Function(Id, Function),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub pattern: Pattern,
    pub initial: Expression,
    pub form: LoopForm<Pattern, Expression>,
    pub body: Expression,
}

impl Modules {
    /// The type that an abstract one stands for, if the item may know.
    ///
    /// A parameter's types are abstract inside each application of a parametric module, just as they were when
    /// it was checked, so checking its items again cannot fail. Everywhere else they are the argument's.
    pub fn revealed(&self, id: Id, item: &Item) -> Option<Id> {
        let outside = self
            .parameter_types
            .get(&id)
            .is_some_and(|application| !item.within.contains(application));
        let compared = matches!(&item.kind, ItemKind::Match(parts) if parts.revealed.contains(&id));
        if outside || compared {
            self.representations.get(&id).copied()
        } else {
            None
        }
    }

    /// The value that a name finally means.
    pub fn supplier(&self, id: Id) -> Id {
        self.suppliers.get(&id).copied().unwrap_or(id)
    }
}

impl Item {
    /// An error in the item, with what else may explain it.
    pub fn explain(&self, error: Diagnostic, symbols: &Symbols) -> Diagnostic {
        let ItemKind::Definition(Definition {
            id, shadows: true, ..
        }) = self.kind
        else {
            return error;
        };
        let (name, own) = (&symbols[id].name, symbols[id].span);
        // An error before the definition is that of something that it uses.
        if error
            .span()
            .is_some_and(|span| span.file != own.file || span.end < own.start)
        {
            return error;
        }
        error.note(format!(
            "inside its own definition, `{name}` means that function, and not the earlier `{name}`"
        ))
    }

    /// The type or value that it declares.
    pub fn id(&self) -> Option<Id> {
        match &self.kind {
            ItemKind::Type(TypeDefinition { id, .. })
            | ItemKind::Specification(Specification { id, .. })
            | ItemKind::Definition(Definition { id, .. }) => Some(*id),
            ItemKind::Match(_) => None,
        }
    }
}

impl Pair {
    /// The error for two values whose types, the wanted and the given, do not agree.
    pub fn mismatch(
        &self,
        [wanted, given]: [String; 2],
        notes: Vec<String>,
        span: Span,
        home: Span,
    ) -> Box<Diagnostic> {
        let message = format!(
            "the module's `{}` has the type `{given}`, but its module type demands `{wanted}`",
            self.name
        );
        Diagnostic {
            notes,
            ..Diagnostic::error(Class::Module, span, message)
        }
        .label(home, "it is defined here")
        .into()
    }
}

impl Expression {
    /// Where its value is finally given.
    pub fn tail(&self) -> Span {
        match &self.kind {
            Kind::Let(_, inner) | Kind::Attribute(_, inner) => inner.tail(),
            _ => self.span,
        }
    }
}
