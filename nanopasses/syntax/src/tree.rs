//! The syntax tree: a program as it was written.

use crate::source::Span;
use arrc_values::ScalarType;
use std::sync::Arc;

pub type Name = Arc<str>;

#[derive(Clone, Debug)]
pub struct Identifier {
    pub name: Name,
    pub span: Span,
}

/// `a.b.c`, never empty. In an expression, only name resolution can tell modules from fields.
pub type Path = Vec<Identifier>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

/// A number, a character or a truth value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Literal {
    pub number: Number,
    /// The type, if the literal states it.
    pub ty: Option<ScalarType>,
}

/// `name`, `7` or `name(arguments)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: Name,
    pub arguments: Vec<Attribute>,
}

/// What a type may hide. Each level allows what those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lifting {
    Unlifted,
    /// `~`: existential sizes.
    Sizes,
    /// `^`: functions.
    Functions,
}

#[derive(Clone, Debug)]
pub enum TypeParameter {
    Size(Identifier),
    Type(Identifier, Lifting),
}

#[derive(Clone, Debug)]
pub struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    Named(Path, Vec<TypeArgument>),
    Array(Option<Box<Expression>>, Box<Type>),
    /// Also a tuple, whose fields are named by their positions.
    Record(Vec<(Identifier, Type)>),
    Sum(Vec<(Identifier, Vec<Type>)>),
    Function(Option<Identifier>, Box<Type>, Box<Type>),
    Unique(Box<Type>),
    Exists(Vec<Identifier>, Box<Type>),
}

#[derive(Clone, Debug)]
pub enum TypeArgument {
    Size(Option<Expression>, Span),
    Type(Type),
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub kind: PatternKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PatternKind {
    Wildcard,
    Name(Name),
    Literal(Literal),
    Record(Vec<(Identifier, Pattern)>),
    Constructor(Name, Vec<Pattern>),
    Ascription(Box<Pattern>, Type),
}

#[derive(Clone, Debug)]
pub struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExpressionKind {
    Literal(Literal),
    Text(String),
    /// `???`, or an expression that is missing from a damaged declaration.
    Hole,
    Name(Path),
    Record(Vec<(Identifier, Expression)>),
    Array(Vec<Expression>),
    Range(Box<Range<Expression>>),
    Constructor(Name, Vec<Expression>),
    /// `e.field` or `e[i, j:k]`
    Access(Box<Expression>, Step<Expression>),
    /// `e with field[i] = value`
    Update(Box<Expression>, Vec<Step<Expression>>, Box<Expression>),
    Apply(Box<Expression>, Vec<Expression>),
    Infix(Path, Box<Expression>, Box<Expression>),
    Negate(Box<Expression>),
    Not(Box<Expression>),
    /// `(x +)`
    LeftSection(Box<Expression>, Path),
    /// `(+ y)`
    RightSection(Path, Box<Expression>),
    /// `(.field[i])`
    AccessSection(Vec<Step<Expression>>),
    Lambda(Box<Function>),
    /// A chain of `let`s is one list, so that its length costs no stack.
    Let(Vec<Binding>, Box<Expression>),
    If(Box<Expression>, Box<Expression>, Box<Expression>),
    Match(Box<Expression>, Vec<(Pattern, Expression)>),
    Loop(Box<Loop>),
    Ascription(Box<Expression>, Box<Type>),
    Coercion(Box<Expression>, Box<Type>),
    Assert(Box<Expression>, Box<Expression>),
    Attribute(Attribute, Box<Expression>),
    /// `module.(e)`
    Open(Path, Box<Expression>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RangeEnd {
    /// `...`
    Inclusive,
    /// `..<`
    Below,
    /// `..>`
    Above,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Range<E> {
    pub start: E,
    pub second: Option<E>,
    pub end: E,
    pub kind: RangeEnd,
}

#[derive(Clone, Debug)]
pub enum Step<E> {
    Field(Identifier),
    Index(Vec<Subscript<E>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subscript<E> {
    At(E),
    /// The start, end and stride.
    Slice([Option<E>; 3]),
}

impl<E> Range<E> {
    pub fn try_map<'a, T, X>(
        &'a self,
        mut change: impl FnMut(&'a E) -> Result<T, X>,
    ) -> Result<Range<T>, X> {
        let (start, second) = (
            change(&self.start)?,
            self.second.as_ref().map(&mut change).transpose()?,
        );
        Ok(Range {
            start,
            second,
            end: change(&self.end)?,
            kind: self.kind,
        })
    }
}

impl<E> Step<E> {
    pub fn try_map<'a, T, X>(
        &'a self,
        mut change: impl FnMut(&'a E) -> Result<T, X>,
    ) -> Result<Step<T>, X> {
        match self {
            Self::Field(field) => Ok(Step::Field(field.clone())),
            Self::Index(all) => all
                .iter()
                .map(|each| each.try_map(&mut change))
                .collect::<Result<_, _>>()
                .map(Step::Index),
        }
    }
}

impl<E> Subscript<E> {
    pub fn try_map<'a, T, X>(
        &'a self,
        mut change: impl FnMut(&'a E) -> Result<T, X>,
    ) -> Result<Subscript<T>, X> {
        Ok(match self {
            Self::At(index) => Subscript::At(change(index)?),
            Self::Slice([start, end, stride]) => {
                let mut part = |part: &'a Option<E>| part.as_ref().map(&mut change).transpose();
                Subscript::Slice([part(start)?, part(end)?, part(stride)?])
            }
        })
    }

    pub fn parts(&self) -> Vec<&E> {
        match self {
            Self::At(index) => vec![index],
            Self::Slice(parts) => parts.iter().flatten().collect(),
        }
    }

    pub fn parts_mut(&mut self) -> Vec<&mut E> {
        match self {
            Self::At(index) => vec![index],
            Self::Slice(parts) => parts.iter_mut().flatten().collect(),
        }
    }
}

/// A lambda, or the right-hand side of a definition, which may have no parameters.
#[derive(Clone, Debug)]
pub struct Function {
    pub type_parameters: Vec<TypeParameter>,
    pub parameters: Vec<Pattern>,
    pub result: Option<Type>,
    pub body: Expression,
}

#[derive(Clone, Debug)]
pub enum Binding {
    /// `let [n] pattern = value`. The parser writes `let a[i] = v` as `let a = a with [i] = v`.
    Value {
        sizes: Vec<Identifier>,
        pattern: Pattern,
        value: Expression,
    },
    Function(Identifier, Function),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub pattern: Pattern,
    /// Without one, the pattern's names give the initial value.
    pub initial: Option<Expression>,
    pub form: LoopForm<Pattern, Expression>,
    pub body: Expression,
}

#[derive(Clone, Debug)]
pub enum LoopForm<P, E> {
    Count(P, E),
    Each(P, E),
    While(E),
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub kind: DeclarationKind,
    pub local: bool,
    pub attributes: Vec<Attribute>,
    /// It has a syntax error, so parts of it are the parser's guesses.
    pub damaged: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum DeclarationKind {
    Value {
        name: Identifier,
        entry: bool,
        function: Box<Function>,
    },
    Type(TypeBinding),
    Module(Identifier, Arc<Module>),
    ModuleType(Identifier, Arc<ModuleType>),
    /// `import "file"` is a local `open import "file"`.
    Open(Arc<Module>),
    /// Only its name could be made out.
    Lost(Identifier),
}

#[derive(Clone, Debug)]
pub struct TypeBinding {
    pub name: Identifier,
    pub lifting: Lifting,
    pub parameters: Vec<TypeParameter>,
    /// Absent only in a module type, where the type is then abstract.
    pub definition: Option<Type>,
}

#[derive(Clone, Debug)]
pub struct Module {
    pub kind: ModuleKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ModuleKind {
    Name(Path),
    Import(String),
    Structure(Vec<Declaration>),
    Ascription(Arc<Module>, Arc<ModuleType>),
    Lambda(Identifier, Arc<ModuleType>, Arc<Module>),
    Apply(Arc<Module>, Arc<Module>),
}

#[derive(Clone, Debug)]
pub struct ModuleType {
    pub kind: ModuleTypeKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ModuleTypeKind {
    Name(Path),
    Signature(Vec<Specification>),
    With(Arc<ModuleType>, Path, Vec<TypeParameter>, Type),
    Function(Option<Identifier>, Arc<ModuleType>, Arc<ModuleType>),
}

#[derive(Clone, Debug)]
pub enum Specification {
    Value(Identifier, Vec<TypeParameter>, Type),
    Type(TypeBinding),
    Module(Identifier, Arc<ModuleType>),
    Include(Arc<ModuleType>),
}

/// One parsed file.
#[derive(Clone, Debug, Default)]
pub struct File {
    pub declarations: Vec<Declaration>,
    /// Every import in the file, however deeply it is nested.
    pub imports: Vec<(String, Span)>,
}
