//! The prelude is resolved once in a process. Each compilation starts from a copy of the state that this leaves, which
//! shares its items.

use super::resolver::Resolver;
use super::scope::{Context, Scopes, Structure};
use crate::index::Index;
use crate::resolved::Program;
use crate::session::Checked;
use crate::symbols::Id;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
struct Resolved {
    program: Program,
    scopes: Scopes,
    context: Context,
    prelude: Arc<Structure>,
    intrinsics: Arc<Structure>,
    type_items: FxHashMap<Id, usize>,
    expansions: usize,
    nodes: u32,
    index: Index,
}

/// Without an index, and with one.
static RESOLVED: [OnceLock<Resolved>; 2] = [const { OnceLock::new() }; 2];

impl Resolver<'_> {
    pub fn start_after_prelude(&mut self) -> Checked<()> {
        let session = self.session;
        if session.distrust_prelude {
            return self.resolve_prelude();
        }
        let kept = &RESOLVED[usize::from(session.index.is_some())];
        if let Some(resolved) = kept.get() {
            self.resume(resolved.clone());
            return Ok(());
        }
        // What the index has so far is about the user's imports.
        let own = session.index.map(|index| index.take()).unwrap_or_default();
        let reported = session.diagnostics.borrow().len();
        self.resolve_prelude()?;
        if session.diagnostics.borrow().len() == reported {
            kept.get_or_init(|| self.so_far());
        }
        session.note(|index| index.references.extend(own.references));
        Ok(())
    }

    fn so_far(&self) -> Resolved {
        Resolved {
            program: self.program.clone(),
            scopes: self.scopes.clone(),
            context: self.context.clone(),
            prelude: self.prelude.clone(),
            intrinsics: self.intrinsics.clone(),
            type_items: self.type_items.clone(),
            expansions: self.expansions,
            nodes: self.nodes,
            index: (self.session.index.map(|index| index.borrow().clone())).unwrap_or_default(),
        }
    }

    fn resume(&mut self, resolved: Resolved) {
        let mut index;
        Resolved {
            program: self.program,
            scopes: self.scopes,
            context: self.context,
            prelude: self.prelude,
            intrinsics: self.intrinsics,
            type_items: self.type_items,
            expansions: self.expansions,
            nodes: self.nodes,
            index,
        } = resolved;
        self.session.note(|own| {
            index.references.append(&mut own.references);
            *own = index;
        });
    }
}
