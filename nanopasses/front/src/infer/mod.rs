//! Resolves names, instantiates modules, and infers types and sizes.
//!
//! Inference is unification, one top-level definition at a time. Each file here holds one family of
//! rules, and [`crate::modules`] holds those of the module language. The result has no modules left:
//! each application of a parametric module has added its own copy of the definitions.

mod annotation;
mod apply;
mod arrays;
mod branch;
mod definition;
mod expression;
mod function;
mod local;
mod loops;
mod mismatch;
mod pattern;
pub(crate) mod scope;
mod sizes;
mod unify;
mod variables;

pub(crate) use function::tail;
pub(crate) use scope::{Abbreviation, Module, Structure, Term, Value};
pub(crate) use variables::Variables;

use crate::typed::Program;
use crate::types::*;
use crate::{Parsed, Session};
use arrc_ir::{Pass, PassError};
use arrc_syntax::{Diagnostic, Span};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(crate) type Checked<T> = Result<T, Box<Diagnostic>>;

pub struct InferTypes<'a>(pub &'a Session<'a>);

impl Pass for InferTypes<'_> {
    type From = Parsed;
    type To = Program;
    const NAME: &'static str = "infer-types";

    fn run(&self, parsed: Parsed) -> Result<Program, PassError> {
        let mut checker = Checker {
            session: self.0,
            parsed: &parsed,
            program: Program::default(),
            files: vec![],
            prelude: Rc::default(),
            intrinsics: Rc::default(),
            scopes: vec![],
            locals: Default::default(),
            variables: Variables::default(),
            attempt: Default::default(),
            level: 0,
            trusted: false,
            module_path: vec![],
            broken: Default::default(),
            lost: Default::default(),
            instantiations: 0,
        };
        if let Err(error) = checker.files() {
            self.0.report(*error);
        }
        self.0.unless_rejected(checker.program)
    }
}

pub(crate) struct Checker<'a> {
    pub session: &'a Session<'a>,
    pub parsed: &'a Parsed,
    pub program: Program,
    /// What each file so far exports.
    pub files: Vec<Rc<Structure>>,
    pub prelude: Rc<Structure>,
    pub intrinsics: Rc<Structure>,
    /// The modules being defined or opened, innermost last.
    pub scopes: Vec<Rc<Structure>>,
    pub locals: scope::Locals,
    pub variables: Variables,
    attempt: definition::Attempt,
    pub level: u32,
    /// The code has been checked before, or is the prelude's.
    pub trusted: bool,
    /// The names of the modules being defined, for naming abstract types.
    pub module_path: Vec<Name>,
    /// Definitions whose errors have been reported. Nothing more is said of code that uses them.
    pub broken: FxHashMap<Id, Diagnostic>,
    /// The names of top-level types and modules whose errors have been reported.
    pub lost: FxHashMap<Name, Diagnostic>,
    /// How many times a parametric module has been applied.
    pub instantiations: usize,
}

impl Checker<'_> {
    pub fn symbol(&mut self, name: &Name, span: Span, role: Role) -> Id {
        let level = if matches!(role, Role::Local | Role::Type(_)) { self.level } else { 0 };
        self.program.symbols.add(Symbol { name: name.clone(), span, role, level })
    }

    /// A size that is equal to no other.
    pub fn unknown(&mut self, span: Span, source: &'static str) -> Id {
        self.symbol(&"".into(), span, Role::Unknown(source))
    }

    pub fn name(&self, id: Id) -> &Name {
        &self.program.symbols[id].name
    }
}
