//! Drops the trusted values that no checked code needs: most of the prelude, and much of what applications of
//! parametric modules have copied. No later pass then spends time on them.
//!
//! ```text
//! val x : i32 -- is x₂
//! def double = x * 2      =>     val x : i32 -- is x₂
//! def triple = x * 3             def double = x * 2
//! entry main = double            entry main = double
//! ```

use crate::resolved::{Item, ItemKind, Program};
use arrc_ir::{Pass, PassError};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, VisitMap};
use rustc_hash::FxHashMap;

/// Inference writes sizes with these, whether or not the program mentions them.
const SIZE_OPERATORS: [&str; 2] = ["+", "-"];

pub struct DropUnusedValues;

impl Pass for DropUnusedValues {
    type From = Program;
    type To = Program;
    const NAME: &'static str = "drop-unused-values";

    fn run(&self, mut program: Program) -> Result<Program, PassError> {
        let Program {
            items,
            modules,
            intrinsics,
            ..
        } = &mut program;
        let mut needs: DiGraph<(), ()> = DiGraph::with_capacity(items.len() + 1, items.len());
        let nodes: Vec<NodeIndex> = items.iter().map(|_| needs.add_node(())).collect();
        let node: FxHashMap<_, _> = items
            .iter()
            .zip(&nodes)
            .filter_map(|(item, at)| Some((item.id()?, *at)))
            .collect();
        let root = needs.add_node(());
        needs.extend_with_edges(SIZE_OPERATORS.map(|name| (root, node[&intrinsics[name]])));
        for (item, &at) in items.iter().zip(&nodes) {
            let supplier = item.id().and_then(|id| modules.suppliers.get(&id));
            needs.extend_with_edges(
                item.mentions
                    .iter()
                    .chain(supplier)
                    .map(|id| (at, node[id])),
            );
            if !may_go(item) {
                needs.add_edge(root, at, ());
            }
        }
        let mut search = Dfs::new(&needs, root);
        while search.next(&needs).is_some() {}
        let mut nodes = nodes.iter();
        items.retain(|_| {
            nodes
                .next()
                .is_some_and(|at| search.discovered.is_visited(at))
        });
        Ok(program)
    }
}

fn may_go(item: &Item) -> bool {
    item.trusted
        && matches!(
            item.kind,
            ItemKind::Specification(_) | ItemKind::Definition(_)
        )
}
