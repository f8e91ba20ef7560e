//! What names can mean, and the scopes that hold them.
//!
//! A module type or a parametric module is a closure: its syntax, and the scope where that was written. A scope
//! only grows, so a closure keeps its place by a count, and not by a copy.

use crate::resolved::Application;
use crate::symbols::{Id, Name, Symbols};
use arrc_syntax::{Span, tree};
use arrc_values::ScalarType;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::sync::Arc;

/// Futhark's three name spaces. Values and modules share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Terms,
    Types,
    Signatures,
}

pub type Key = (Space, Name);

/// The contents of a module.
pub type Structure = IndexMap<Key, Meaning, FxBuildHasher>;

#[derive(Clone)]
pub enum Meaning {
    Value(Id),
    /// With the name that declares it. The same goes for a module type.
    Module(Module, Span),
    Scalar(ScalarType),
    Type(Id),
    Signature(Arc<tree::ModuleType>, Context, Span),
}

impl Meaning {
    /// The name that binds it.
    pub fn home(&self, symbols: &Symbols) -> Option<Span> {
        match self {
            Self::Value(id) | Self::Type(id) => Some(symbols[*id].span),
            Self::Module(_, span) | Self::Signature(_, _, span) => Some(*span),
            Self::Scalar(_) => None,
        }
    }

    pub fn space(&self) -> Space {
        match self {
            Self::Value(_) | Self::Module(..) => Space::Terms,
            Self::Scalar(_) | Self::Type(_) => Space::Types,
            Self::Signature(..) => Space::Signatures,
        }
    }
}

#[derive(Clone)]
pub enum Module {
    Structure(Arc<Structure>),
    Functor(Arc<Functor>),
}

/// A parametric module.
#[derive(Clone)]
pub struct Functor {
    pub parameter: Option<tree::Identifier>,
    pub signature: Arc<tree::ModuleType>,
    pub body: Body,
    pub home: Context,
}

#[derive(Clone)]
pub enum Body {
    Module(Arc<tree::Module>),
    /// All that is known is the result's type. The module behind it is there unless it is a parameter being checked.
    Sealed(Arc<tree::ModuleType>, Option<Arc<Functor>>),
}

/// One use of a module type: a module whose values and abstract types are only names.
pub struct Signature {
    /// Each abstract type, and where a matching module defines it.
    pub abstracts: Vec<(Vec<Name>, Id)>,
    pub module: Module,
}

impl From<Module> for Signature {
    fn from(module: Module) -> Self {
        Self {
            abstracts: vec![],
            module,
        }
    }
}

impl Module {
    /// The type at the end of a path through modules.
    pub fn type_at(&self, path: &[Name]) -> Option<Id> {
        let (Self::Structure(structure), (first, rest)) = (self, path.split_first()?) else {
            return None;
        };
        match structure.get(&(
            if rest.is_empty() {
                Space::Types
            } else {
                Space::Terms
            },
            first.clone(),
        ))? {
            Meaning::Type(id) => Some(*id),
            Meaning::Module(inner, _) => inner.type_at(rest),
            _ => None,
        }
    }
}

/// A place in the program, as far as names are concerned.
#[derive(Clone, Default)]
pub struct Context {
    pub scope: Scope,
    pub within: Arc<[Application]>,
}

/// The first `visible` entries of a layer, and all that was visible where the layer began.
#[derive(Clone, Copy, Default)]
pub struct Scope {
    layer: usize,
    visible: usize,
}

#[derive(Clone, Default)]
struct Layer {
    outer: Option<Scope>,
    /// A module that is open beneath the entries.
    opened: Option<Arc<Structure>>,
    /// Each entry with the position of the one that it shadows.
    entries: Vec<(Meaning, Option<usize>)>,
    latest: FxHashMap<Key, usize>,
}

impl Layer {
    fn get(&self, key: &Key, visible: usize) -> Option<&Meaning> {
        let mut versions =
            std::iter::successors(self.latest.get(key).copied(), |at| self.entries[*at].1);
        versions
            .find(|at| *at < visible)
            .map(|at| &self.entries[at].0)
            .or_else(|| self.opened.as_ref()?.get(key))
    }
}

/// Every scope of a compilation. The default [`Scope`] is the outermost.
#[derive(Clone)]
pub struct Scopes {
    layers: Vec<Layer>,
    /// The variables of the expression being resolved: the bindings of each name, innermost last, each with the
    /// number of layers before it. No closure sees these, so they need no layers, which deep nesting would make slow.
    locals: FxHashMap<Name, Vec<(usize, Id)>>,
    order: Vec<Name>,
}

impl Scopes {
    pub fn new() -> Self {
        Self {
            layers: vec![Layer::default()],
            locals: FxHashMap::default(),
            order: vec![],
        }
    }

    /// A new scope inside another, in which a module may be open.
    pub fn nest(&mut self, outer: Scope, opened: Option<Arc<Structure>>) -> Scope {
        self.layers.push(Layer {
            outer: Some(outer),
            opened,
            ..Layer::default()
        });
        Scope {
            layer: self.layers.len() - 1,
            visible: 0,
        }
    }

    pub fn define(&mut self, scope: &mut Scope, name: &Name, meaning: Meaning) {
        let layer = &mut self.layers[scope.layer];
        let shadowed = layer
            .latest
            .insert((meaning.space(), name.clone()), layer.entries.len());
        layer.entries.push((meaning, shadowed));
        scope.visible = layer.entries.len();
    }

    pub fn bind_local(&mut self, name: &Name, id: Id) {
        self.locals
            .entry(name.clone())
            .or_default()
            .push((self.layers.len(), id));
        self.order.push(name.clone());
    }

    pub fn count_locals(&self) -> usize {
        self.order.len()
    }

    /// Forgets all but the first `count` local variables.
    pub fn truncate_locals(&mut self, count: usize) {
        for name in self.order.drain(count..) {
            self.locals.get_mut(&name).and_then(Vec::pop);
        }
    }

    fn chain(&self, scope: Scope) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(scope), |scope| self.layers[scope.layer].outer)
    }

    /// Every meaning that declarations have given a name, innermost first.
    pub fn declared(&self, scope: Scope, key: &Key) -> impl Iterator<Item = &Meaning> {
        self.chain(scope)
            .filter_map(|scope| self.layers[scope.layer].get(key, scope.visible))
    }

    pub fn get(&self, scope: Scope, key: &Key) -> Option<Meaning> {
        let local = self
            .locals
            .get(&key.1)
            .and_then(|bindings| bindings.last())
            .filter(|_| key.0 == Space::Terms);
        let newer = self
            .chain(scope)
            .take_while(|scope| local.is_none_or(|local| scope.layer >= local.0));
        let declared = { newer }
            .find_map(|scope| self.layers[scope.layer].get(key, scope.visible))
            .cloned();
        declared.or(local.map(|local| Meaning::Value(local.1)))
    }

    /// Every name in scope, with its meaning. A name may repeat.
    pub fn visible(&self, scope: Scope, space: Space) -> impl Iterator<Item = (&Name, Meaning)> {
        let keys = self.chain(scope).flat_map(|scope| {
            let layer = &self.layers[scope.layer];
            let opened = layer.opened.iter().flat_map(|structure| structure.keys());
            layer
                .latest
                .keys()
                .filter(move |key| layer.get(key, scope.visible).is_some())
                .chain(opened)
        });
        let locals = self.order.iter().filter(move |_| space == Space::Terms);
        let names = keys
            .filter(move |key| key.0 == space)
            .map(|key| &key.1)
            .chain(locals);
        names.filter_map(move |name| Some((name, self.get(scope, &(space, name.clone()))?)))
    }
}
