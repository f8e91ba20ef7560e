//! The call graph, as far as the entry points reach.

use arrc_ir::*;
use indexmap::IndexSet;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{DfsPostOrder, Walker};
use rustc_hash::FxBuildHasher;

pub(crate) struct CallGraph {
    /// The reachable functions, each after those it calls unless they call it back.
    pub order: Vec<usize>,
    /// How many places call each function, or name it as an entry point.
    pub callers: Vec<usize>,
    /// Every cycle of calls passes through one of these, so inlining all the others comes to an end.
    pub closes_cycle: Vec<bool>,
}

/// The functions that a block may call, directly or not.
pub(crate) fn reachable<L: Language>(functions: &[Function<L>], block: &Block<L>) -> Vec<usize> {
    let mut found: IndexSet<usize, FxBuildHasher> = callees(block).into_iter().collect();
    let mut next = 0;
    while let Some(&function) = found.get_index(next) {
        found.extend(callees(&functions[function].body));
        next += 1;
    }
    found.into_iter().collect()
}

fn callees<L: Language>(block: &Block<L>) -> Vec<usize> {
    let mut callees = Vec::new();
    block.for_each_statement(&mut |statement| {
        if let Expression::Call { function, .. } = statement.expression {
            callees.push(function.index());
        }
    });
    callees
}

impl CallGraph {
    pub fn of<L: Language>(program: &Program<L>) -> Self {
        let count = program.functions.len();
        // One more node stands for the outside, which calls the entry points.
        let (mut calls, outside) = (DiGraph::<(), ()>::default(), NodeIndex::new(count));
        (0..=count).for_each(|_| _ = calls.add_node(()));
        let entries = program
            .entries
            .iter()
            .map(|entry| entry.function.index())
            .collect();
        let bodies = program
            .functions
            .iter()
            .map(|function| callees(&function.body));
        for (caller, callees) in bodies.chain([entries]).enumerate() {
            calls.extend_with_edges(
                callees
                    .into_iter()
                    .map(|callee| (NodeIndex::new(caller), NodeIndex::new(callee))),
            );
        }
        let mut graph = Self {
            order: Vec::new(),
            callers: vec![0; count],
            closes_cycle: vec![false; count],
        };
        let mut is_finished = vec![false; count + 1];
        for caller in DfsPostOrder::new(&calls, outside).iter(&calls) {
            for callee in calls.neighbors(caller).map(NodeIndex::index) {
                graph.callers[callee] += 1;
                graph.closes_cycle[callee] |= !is_finished[callee];
            }
            is_finished[caller.index()] = true;
            graph
                .order
                .extend((caller != outside).then_some(caller.index()));
        }
        graph
    }
}

/// Whether a statement itself may call a rule that the programmer gave to `with_vjp`. A rule need not be linear, so each
/// call must get its own adjoint: such code is neither shared nor moved out of a loop until derivatives are taken.
pub(crate) fn may_call_given_rule<L: Language>(
    functions: &[Function<L>],
    statement: &Statement<L>,
) -> bool {
    L::Derivatives::OPEN.is_some()
        && match statement.expression {
            Expression::CustomRule { kind, .. } => kind == RuleKind::Given,
            Expression::Call { function, .. } => {
                functions[function.index()].kind != FunctionKind::Constant
            }
            _ => false,
        }
}
