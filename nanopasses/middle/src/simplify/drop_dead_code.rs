//! Removes what no result needs: whole statements, and single results of branches, loops and maps.
//!
//! ```text
//! let sum, count = loop (s = 0, c = 0) for i < n {        let sum = loop (s = 0) for i < n {
//!   yield add(s, i), add(c, 1)                      =>      yield add(s, i)
//! }                                                       }
//! ```

use arrc_ir::query::Needs;
use arrc_ir::*;

/// Keeps the items whose flag is set.
pub(super) fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
    let mut flags = keep.iter();
    items.retain(|_| flags.next().is_none_or(|&keep| keep));
}

/// Tells whether anything changed.
pub(crate) fn drop_dead_code<L: Language>(program: &mut Program<L>, function: usize) -> bool {
    drop_dead_statements(&program.names, &mut program.functions[function].body)
}

pub(crate) fn drop_dead_statements<L: Language>(names: &Names, block: &mut Block<L>) -> bool {
    let needs = Needs::of(names, block);
    prune(block, &|name| needs.is_needed(name))
}

fn prune<L: Language>(block: &mut Block<L>, is_needed: &dyn Fn(Name) -> bool) -> bool {
    let mut changed = false;
    block.statements.retain_mut(|statement| {
        let keep: Vec<bool> = statement
            .names
            .iter()
            .map(|&name| is_needed(name))
            .collect();
        changed |= keep.contains(&false);
        if !keep.contains(&true) {
            return false;
        }
        if keep.contains(&false) {
            retain_results(statement, &keep, is_needed);
        }
        statement
            .expression
            .blocks_mut()
            .into_iter()
            .for_each(|inner| changed |= prune(inner, is_needed));
        true
    });
    changed
}

fn retain_results<L: Language>(
    statement: &mut Statement<L>,
    keep: &[bool],
    is_needed: &dyn Fn(Name) -> bool,
) {
    match &mut statement.expression {
        Expression::If {
            then, otherwise, ..
        } => {
            retain(&mut then.results, keep);
            retain(&mut otherwise.results, keep);
        }
        Expression::Loop {
            form,
            initial,
            body,
        } => {
            retain(
                &mut body.parameters,
                &[&vec![true; form.counters()], keep].concat(),
            );
            retain(&mut body.results, keep);
            retain(initial, keep);
        }
        Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => {
            return retain_outputs(map, &mut statement.names, is_needed);
        }
        Expression::WithAccumulators { targets, body } => {
            let live: Vec<bool> = body
                .parameters
                .iter()
                .map(|&parameter| is_needed(parameter))
                .collect();
            let arrays: usize = targets.iter().map(|target| target.arrays.len()).sum();
            retain(&mut body.results, &[&live, &keep[arrays..]].concat());
            retain(&mut body.parameters, &live);
            retain(targets, &live);
        }
        _ => return,
    }
    retain(&mut statement.names, keep);
}

/// Keeps the outputs of a map, and the components of its monoids, that give the names to keep.
pub(crate) fn retain_outputs<L: Language>(
    map: &mut Map<L>,
    names: &mut Vec<Name>,
    is_kept: &dyn Fn(Name) -> bool,
) {
    let all: Vec<bool> = names.iter().map(|&name| is_kept(name)).collect();
    let (mut parameters, mut results, mut rest) =
        (vec![true; map.space.len()], Vec::new(), &all[..]);
    map.outputs.retain_mut(|output| {
        let keep;
        (keep, rest) = rest.split_at(output.gives());
        let survives = keep.contains(&true);
        results.extend(
            std::iter::repeat_n(survives, output.takes() - keep.len()).chain(keep.iter().copied()),
        );
        match output {
            Output::Write(target) => retain(&mut target.arrays, keep),
            Output::Accumulator(_) => parameters.push(survives),
            _ => {}
        }
        if let Some(monoid) = output.monoid_mut() {
            retain(&mut monoid.neutral, keep);
            retain(&mut monoid.operator.results, keep);
            retain(&mut monoid.operator.parameters, &[keep, keep].concat());
        }
        survives
    });
    retain(&mut map.body.parameters, &parameters);
    retain(&mut map.body.results, &results);
    retain(names, &all);
}
