//! The call graph, as far as the entry points reach.

use arrc_ir::*;

pub(crate) struct CallGraph {
    /// The reachable functions, each after those it calls unless they call it back.
    pub order: Vec<usize>,
    /// How many places call each function, or name it as an entry point.
    pub callers: Vec<usize>,
    /// Every cycle of calls passes through one of these, so inlining all the others comes to an end.
    pub closes_cycle: Vec<bool>,
}

fn callees<L: Language>(function: &Function<L>) -> Vec<usize> {
    let mut callees = Vec::new();
    function.body.for_each_statement(&mut |statement| {
        if let Expression::Call { function, .. } = statement.expression {
            callees.push(function.index());
        }
    });
    callees
}

impl CallGraph {
    pub fn of<L: Language>(program: &Program<L>) -> Self {
        let count = program.functions.len();
        let mut graph = Self { order: Vec::new(), callers: vec![0; count], closes_cycle: vec![false; count] };
        let mut is_open = vec![false; count];
        let roots: Vec<usize> = program.entries.iter().map(|entry| entry.function.index()).collect();
        let mut stack = vec![(None, roots.into_iter())];
        while let Some((caller, rest)) = stack.last_mut() {
            if let Some(callee) = rest.next() {
                graph.callers[callee] += 1;
                graph.closes_cycle[callee] |= is_open[callee];
                if graph.callers[callee] == 1 {
                    is_open[callee] = true;
                    stack.push((Some(callee), callees(&program.functions[callee]).into_iter()));
                }
            } else {
                if let Some(finished) = *caller {
                    is_open[finished] = false;
                    graph.order.push(finished);
                }
                stack.pop();
            }
        }
        graph
    }
}
