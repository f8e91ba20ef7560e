//! The names of a program. Every binder has an [`Id`] of its own, which all later languages share.

use arrc_syntax::Span;
pub use arrc_syntax::tree::{Lifting, Name};

/// A variable, a size, a type or a type parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub struct Symbol {
    /// Empty if the program does not name it.
    pub name: Name,
    pub span: Span,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Local,
    Global,
    /// The parameter of a section such as `(.x)`.
    Implicit,
    /// A size that the program does not name, with a phrase that says where it comes from.
    Unknown(&'static str),
    /// A size that inference could not determine.
    Ambiguous,
    /// An unknown size in the type of this top-level value.
    SizeOf(Id),
    Type(Lifting),
}

#[derive(Clone, Debug, Default)]
pub struct Symbols(Vec<Symbol>);

impl Symbols {
    pub fn add(&mut self, name: &Name, span: Span, role: Role) -> Id {
        self.0.push(Symbol {
            name: name.clone(),
            span,
            role,
        });
        Id(self.0.len() as u32 - 1)
    }

    pub fn unnamed(&mut self, span: Span, role: Role) -> Id {
        self.add(&Name::default(), span, role)
    }

    pub fn lifting(&self, id: Id) -> Lifting {
        if let Role::Type(lifting) = self[id].role {
            lifting
        } else {
            Lifting::Unlifted
        }
    }
}

impl std::ops::Index<Id> for Symbols {
    type Output = Symbol;
    fn index(&self, id: Id) -> &Symbol {
        &self.0[id.index()]
    }
}

impl std::ops::IndexMut<Id> for Symbols {
    fn index_mut(&mut self, id: Id) -> &mut Symbol {
        &mut self.0[id.index()]
    }
}

/// A parameter of a type, or of a polymorphic value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Size(Id),
    Type(Id),
}

impl Parameter {
    pub fn id(self) -> Id {
        let (Self::Size(id) | Self::Type(id)) = self;
        id
    }

    pub fn size(self) -> Option<Id> {
        if let Self::Size(id) = self {
            Some(id)
        } else {
            None
        }
    }

    pub fn ty(self) -> Option<Id> {
        if let Self::Type(id) = self {
            Some(id)
        } else {
            None
        }
    }

    /// The parameter as it is declared, given its name.
    pub fn show(self, name: &str, symbols: &Symbols) -> String {
        match self {
            Self::Size(_) => format!("[{name}]"),
            Self::Type(id) => format!("'{}{name}", mark(symbols.lifting(id))),
        }
    }
}

/// How a declaration spells its lifting.
pub fn mark(lifting: Lifting) -> &'static str {
    match lifting {
        Lifting::Unlifted => "",
        Lifting::Sizes => "~",
        Lifting::Functions => "^",
    }
}
