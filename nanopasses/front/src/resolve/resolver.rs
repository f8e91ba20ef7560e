//! The state that the rules of name resolution share.

use super::scope::{Context, Meaning, Scopes, Structure};
use crate::parse::Parsed;
use crate::resolved::{Item, ItemKind, Node, Program};
use crate::session::{Checked, Session};
use crate::symbols::{Id, Name, Parameter, Role};
use arrc_syntax::tree::Identifier;
use arrc_syntax::{Class, Diagnostic, Span};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Condition {
    Sound,
    /// It has an error of names.
    Faulty,
    /// It has a syntax error, from which any other may follow.
    Damaged,
}

pub struct Resolver<'a> {
    pub session: &'a Session<'a>,
    pub parsed: &'a Parsed,
    pub program: Program,
    pub scopes: Scopes,
    pub context: Context,
    /// What each file so far exports.
    pub files: Vec<Arc<Structure>>,
    /// It is empty while the prelude itself is resolved.
    pub prelude: Arc<Structure>,
    pub intrinsics: Arc<Structure>,
    /// The code has been checked before, or is the prelude's.
    pub trusted: bool,
    /// The names of the modules being defined, for naming abstract types.
    pub module_path: Vec<Name>,
    /// The position among the items of each type's.
    pub type_items: FxHashMap<Id, usize>,
    /// The abstract types of the module types being matched.
    pub revealing: Vec<Id>,
    /// The top-level function whose body is being resolved.
    pub defining: Option<Id>,
    /// What is known of the errors in the definition being resolved, if there is one.
    pub condition: Option<Condition>,
    /// The top-level values that the next item has mentioned so far.
    pub mentions: Vec<Id>,
    /// The names of the declarations whose errors have been reported.
    pub lost: FxHashMap<Name, Diagnostic>,
    /// How many times a parametric module has been applied, or a module type's name used.
    pub expansions: usize,
    pub nodes: u32,
}

impl<'a> Resolver<'a> {
    pub fn new(session: &'a Session<'a>, parsed: &'a Parsed) -> Self {
        Self {
            session,
            parsed,
            program: Program::default(),
            scopes: Scopes::new(),
            context: Context::default(),
            files: vec![],
            prelude: Arc::default(),
            intrinsics: Arc::default(),
            trusted: !session.distrust_prelude,
            module_path: vec![],
            type_items: FxHashMap::default(),
            revealing: vec![],
            defining: None,
            condition: None,
            mentions: vec![],
            lost: FxHashMap::default(),
            expansions: 0,
            nodes: 0,
        }
    }

    pub fn node(&mut self) -> Node {
        self.nodes += 1;
        Node(self.nodes)
    }

    pub fn symbol(&mut self, name: &Identifier, role: Role) -> Id {
        self.program.symbols.add(&name.name, name.span, role)
    }

    pub fn name(&self, id: Id) -> &Name {
        &self.program.symbols[id].name
    }

    /// Reports an error in a definition, whose resolution goes on.
    pub fn tolerate(&mut self, error: Diagnostic) {
        if self.condition != Some(Condition::Damaged) {
            self.condition = Some(Condition::Faulty);
            self.session.report(error);
        }
    }

    pub fn add_item(&mut self, kind: ItemKind) {
        if let ItemKind::Type(definition) = &kind {
            self.type_items
                .insert(definition.id, self.program.items.len());
        }
        self.program.items.push(Arc::new(Item {
            kind,
            in_prelude: self.prelude.is_empty(),
            trusted: self.trusted,
            faulty: self
                .condition
                .is_some_and(|condition| condition != Condition::Sound),
            within: self.context.within.clone(),
            mentions: std::mem::take(&mut self.mentions),
        }));
    }

    /// The parameters of a type. A type parameter has no item, and no parameters of its own.
    pub fn parameters_of(&self, id: Id) -> &[Parameter] {
        match self
            .type_items
            .get(&id)
            .map(|at| &self.program.items[*at].kind)
        {
            Some(ItemKind::Type(definition)) => &definition.parameters,
            _ => &[],
        }
    }

    /// Runs `inside`, and forgets the names that it binds.
    pub fn scoped<T>(&mut self, inside: impl FnOnce(&mut Self) -> T) -> T {
        let (locals, scope) = (self.scopes.count_locals(), self.context.scope);
        let result = inside(self);
        self.scopes.truncate_locals(locals);
        self.context.scope = scope;
        result
    }

    /// Starts a scope for declarations, which lasts until the innermost [`Self::scoped`] ends.
    pub fn nest(&mut self, opened: Option<Arc<Structure>>) {
        self.context.scope = self.scopes.nest(self.context.scope, opened);
    }

    pub fn define(&mut self, name: &Name, meaning: Meaning) {
        self.scopes.define(&mut self.context.scope, name, meaning);
    }

    pub fn bind(&mut self, id: Id) {
        self.scopes.bind_local(&self.program.symbols[id].name, id);
    }

    /// Binds names that must differ from each other. `what` they are is for the message.
    pub fn bind_distinct(&mut self, what: &str, ids: &[Id]) -> Checked<()> {
        ids.iter().for_each(|id| self.bind(*id));
        self.distinct_symbols(what, ids)
    }

    pub fn distinct_symbols(&self, what: &str, ids: &[Id]) -> Checked<()> {
        distinct(
            what,
            ids.iter()
                .map(|id| (self.name(*id), self.program.symbols[*id].span)),
        )
    }
}

/// Rejects a name that occurs twice.
pub fn distinct<'a>(what: &str, names: impl IntoIterator<Item = (&'a Name, Span)>) -> Checked<()> {
    let mut seen = FxHashMap::default();
    for (name, span) in names {
        if let Some(first) = seen.insert(name, span) {
            let error = Diagnostic::error(
                Class::Name,
                span,
                format!("the {what} `{name}` appears twice"),
            );
            return Err(error.label(first, "it first appears here").into());
        }
    }
    Ok(())
}

pub fn distinct_names<'a>(
    what: &str,
    names: impl IntoIterator<Item = &'a Identifier>,
) -> Checked<()> {
    distinct(what, names.into_iter().map(|name| (&name.name, name.span)))
}
