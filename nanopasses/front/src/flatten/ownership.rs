//! Makes the core's rules of consumption hold, and says what each function consumes and its results may alias.
//!
//! The source check sees less than these rules do. To it, a value of an abstract type is one piece of memory, though
//! it may be two names for one array, or a constant's; and a module type may promise a `*` that the module gives on
//! only a part. So an array that is consumed while something else still needs it is copied first.

use super::flattener::{Block, Form, Role};
use arrc_ir::query::Aliases;
use arrc_ir::{Atom, Builder, Differentiable, FunctionId, FunctionKind, Name, Names, Program};
use rustc_hash::{FxHashMap, FxHashSet};

/// `constants` are the names that calls of top-level constants bind.
pub fn settle(
    program: &mut Program<Differentiable>,
    callees_first: &[(FunctionId, Role)],
    constants: &FxHashSet<Name>,
) {
    for &(id, role) in callees_first {
        let aliases = separate(program, id);
        let Program {
            names, functions, ..
        } = program;
        let function = &mut functions[id.index()];
        let array = |atom: Atom| atom.name().filter(|name| names.ty(*name).is_array());
        let parameters: Vec<Option<Name>> = function
            .body
            .parameters
            .iter()
            .map(|name| array((*name).into()))
            .collect();
        let results: Vec<Option<Name>> = function.body.results.iter().copied().map(array).collect();
        // A recursive function's calls were written before its body was known, so it must keep to what they assumed.
        if role != Role::Recursive {
            function
                .consumes
                .retain(|at| aliases.is_ever_consumed(function.body.parameters[*at]));
        }
        let mut holders: FxHashMap<Name, Vec<usize>> = FxHashMap::default();
        for (position, result) in results
            .into_iter()
            .enumerate()
            .filter_map(|(position, result)| Some((position, result?)))
        {
            let roots = aliases.roots(result);
            let is_borrowed = |at: &usize| {
                parameters[*at].is_some_and(|name| roots.binary_search(&name).is_ok())
                    && !function.consumes.contains(at)
            };
            let aliased: Vec<usize> = (0..parameters.len()).filter(is_borrowed).collect();
            let mut shares: Vec<usize> = roots
                .iter()
                .filter_map(|root| holders.get(root))
                .flatten()
                .copied()
                .collect();
            shares.sort_unstable();
            shares.dedup();
            // No signature can say that a result is a constant's memory, which a caller must not consume.
            let may_give_constants = role == Role::Entry || function.kind == FunctionKind::Constant;
            let gives_constant =
                !may_give_constants && roots.iter().any(|root| constants.contains(root));
            if gives_constant
                || role == Role::Recursive && !(aliased.is_empty() && shares.is_empty())
            {
                let mut builder = Builder::new(names, function.origin);
                function.body.results[position] = builder.copy(result.into());
                function.body.statements.extend(builder.finish());
            } else {
                roots
                    .iter()
                    .for_each(|root| holders.entry(*root).or_default().push(position));
                (
                    function.results[position].aliases,
                    function.results[position].shares,
                ) = (aliased, shares);
            }
        }
    }
}

/// Copies what a function may not consume, and gives the aliases that it then has.
fn separate(program: &mut Program<Differentiable>, id: FunctionId) -> Aliases {
    loop {
        let aliases = Aliases::of(program, program.function(id));
        let mut faults = aliases.forbidden_consumptions();
        faults.retain(|(_, consumed)| program.names.ty(*consumed).is_array());
        let mut copied = false;
        if !faults.is_empty() {
            let faults = faults.into_iter().collect();
            let Program {
                names, functions, ..
            } = program;
            functions[id.index()]
                .body
                .for_each_block_mut(&mut |block| copied |= copy_operands(names, block, &faults));
        }
        if !copied {
            return aliases;
        }
    }
}

/// Gives each statement its own copies of the arrays that it is paired with, and says whether there were any.
fn copy_operands(names: &mut Names, block: &mut Block, faults: &FxHashSet<(Name, Name)>) -> bool {
    let (mut builder, mut copied) = (Builder::new(names, Default::default()), false);
    for mut statement in std::mem::take(&mut block.statements) {
        builder.origin = statement.origin;
        let mut own = |builder: &mut Builder<_>, atom: Atom| match atom.name() {
            Some(name)
                if statement
                    .names
                    .iter()
                    .any(|bound| faults.contains(&(*bound, name))) =>
            {
                copied = true;
                builder.copy(atom)
            }
            _ => atom,
        };
        statement
            .expression
            .replace_operands(&mut |operand| own(&mut builder, operand));
        // A loop also consumes what its body gives to the next iteration.
        if let Form::Loop { body, .. } = &mut statement.expression {
            builder.enter();
            body.results
                .iter_mut()
                .for_each(|result| *result = own(&mut builder, *result));
            body.statements
                .extend(builder.leave(vec![], vec![]).statements);
        }
        builder.push(statement);
    }
    block.statements = builder.finish();
    copied
}
