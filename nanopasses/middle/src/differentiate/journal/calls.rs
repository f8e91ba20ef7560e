//! Keeps in a journal what each call of a recursion gives, so that no level runs the levels below it again.
//!
//! ```text
//! let y = f(x)    =>    let length = f_count(x, 0)
//!                       let journal = f_record(x, 0, blank)
//!                       let y = f_replay(x, 0, journal)
//! ```
//!
//! A call's entry is the position of its results, the entries of its own calls, and then those results.
//! `f_replay` only reads them. Its derivative is that of `f`'s body, with the calls there replayed in turn.

use super::super::context::{Builder, Context, L, Variant};
use super::super::sequential::silence;
use super::cursor::{Cursor, Journal, Threader, journal_types, order_sites, replayed};
use crate::arrays::Arrays;
use arrc_ir::*;

/// Whether a journal of its results costs no more than making them did. An array that is handed on would.
fn suits(function: &Function<L>) -> bool {
    function.kind != FunctionKind::Constant
        && function.consumes.is_empty()
        && function
            .results
            .iter()
            .all(|result| result.aliases.is_empty())
}

/// The function that counts, records or replays a source. It takes the source's parameters, a position and, unless it
/// only counts, a length and a journal. It gives the source's results, the next position and, if it records, the journal.
fn variant(
    names: &mut Names,
    context: &mut Context,
    source: FunctionId,
    variant: Variant,
) -> FunctionId {
    let (counts, records) = (variant == Variant::Count, variant == Variant::Record);
    context.declare(source, variant, |function| {
        let mut renaming = Substitution::default();
        let mut parameters = renaming.copy_binders(names, &function.body.parameters);
        let own: Vec<Name> = function.results.iter().map(|result| result.name).collect();
        let mut results = renaming.copy_binders(names, &own);
        let [position, next, length] =
            ["position", "position", "length"].map(|hint| names.fresh(hint, Type::SIZE));
        let [before, after] =
            [(); 2].map(|()| journal_types(length.into()).map(|ty| names.fresh("journal", ty)));
        parameters.push(position);
        parameters.extend([length].into_iter().chain(before).filter(|_| !counts));
        results.push(next);
        results.extend(after.into_iter().filter(|_| records));
        let consumes = (parameters.len().saturating_sub(2)..parameters.len())
            .filter(|_| records)
            .collect();
        (parameters, consumes, results)
    })
}

/// Emits a call of a variant in place of the statement's, under these names. `journal` is the one to replay.
fn call(
    builder: &mut Builder,
    context: &mut Context,
    mut statement: Statement<L>,
    cursor: &mut Cursor,
    journal: Option<Journal>,
) {
    let Expression::Call {
        function,
        arguments,
    } = &mut statement.expression
    else {
        return builder.push(statement);
    };
    let kind = match (journal, cursor.journal()) {
        (Some(_), _) => Variant::Replay,
        (None, Some(_)) => Variant::Record,
        (None, None) => Variant::Count,
    };
    *function = variant(builder.names, context, *function, kind);
    arguments.push(cursor.position());
    if let Some(arrays) = journal.or(cursor.journal()) {
        arguments.push(builder.names.shape(arrays[0])[0]);
        arguments.extend(atoms(&arrays));
    }
    for part in &mut cursor.0 {
        let after = builder.names.fresh("cursor", builder.names.type_of(*part));
        statement.names.push(after);
        *part = after.into();
    }
    builder.push(statement);
}

/// Emits the three calls in place of the statement, if that is a call which suits a journal.
pub fn replace(builder: &mut Builder, context: &mut Context, statement: &Statement<L>) -> bool {
    if !matches!(statement.expression, Expression::Call { function, .. } if suits(&context.functions[function.index()]))
    {
        return false;
    }
    let mut run = |builder: &mut Builder, mut cursor: Cursor| {
        let copy = Substitution::default().copy_statement(builder.names, statement);
        call(builder, context, copy, &mut cursor, None);
        cursor
    };
    let length = run(builder, Cursor::at(0.into())).position();
    let blank = Cursor::of_new_journal(builder, length);
    let journal = run(builder, blank).journal().map(|journal| {
        journal.map(|array| {
            let rule = replayed(builder, array.into(), None);
            builder.bind("journal", builder.names.ty(array).clone(), rule)
        })
    });
    call(
        builder,
        context,
        statement.clone(),
        &mut Cursor::at(0.into()),
        journal,
    );
    true
}

/// Emits a source's body, with its calls going through the cursor, and gives its results.
fn run_body(
    builder: &mut Builder,
    context: &mut Context,
    mut body: Block<L>,
    cursor: &mut Cursor,
    journal: Option<Journal>,
) -> Vec<Atom> {
    let suitable: Vec<bool> = context.functions.iter().map(suits).collect();
    let is_site = &|statement: &Statement<L>| matches!(statement.expression, Expression::Call { function, .. } if suitable.get(function.index()) == Some(&true));
    if cursor.journal().is_none() {
        silence(builder.names, &mut body);
    }
    order_sites(builder, &mut body, is_site);
    cursor.advance(builder, &[]);
    let emit = &mut |builder: &mut Builder, site, cursor: &mut Cursor| {
        call(builder, context, site, cursor, journal)
    };
    let mut threader = Threader { is_site, emit };
    body.statements
        .into_iter()
        .for_each(|statement| threader.statement(builder, statement, cursor));
    body.results
}

/// The source's body under a variant's parameters, and the variant's own parameters.
fn bound<'a>(
    builder: &mut Builder,
    source: &Block<L>,
    parameters: &'a [Name],
) -> (Block<L>, &'a [Name]) {
    let (arguments, own) = parameters.split_at(source.parameters.len());
    (
        builder.block(Vec::new(), |builder| {
            builder.inline(source, &atoms(arguments))
        }),
        own,
    )
}

/// The body of a function that counts or records.
pub fn recorder(
    builder: &mut Builder,
    context: &mut Context,
    source: &Block<L>,
    parameters: &[Name],
) -> Block<L> {
    let (body, own) = bound(builder, source, parameters);
    builder.block(parameters.to_vec(), |builder| {
        let mut cursor = Cursor(atoms(&[&own[..1], own.get(2..).unwrap_or(&[])].concat()));
        let results = run_body(builder, context, body, &mut cursor, None);
        cursor.write_at(builder, own[0].into(), 1.into(), cursor.position());
        // Sizes come before the arrays that have them.
        for wants_arrays in [false, true] {
            for &result in &results {
                if builder.names.type_of(result).is_array() == wants_arrays {
                    cursor.write(builder, result);
                }
            }
        }
        let fresh = |result| builder.copy(result);
        results.into_iter().map(fresh).chain(cursor.0).collect()
    })
}

/// The body of a function that replays.
pub fn replayer(builder: &mut Builder, declared: &Function<L>) -> Block<L> {
    let parameters = &declared.body.parameters;
    let [position, _, floats, integers] = *parameters
        .last_chunk()
        .expect("it was declared with a journal");
    let results: Vec<Name> = declared.results.iter().map(|result| result.name).collect();
    builder.block(parameters.clone(), |builder| {
        let (mut cursor, mut known) = (
            Cursor::at(builder.at(integers, &[position.into()])),
            Substitution::default(),
        );
        let (&next, own) = results
            .split_last()
            .expect("it was declared with a position");
        for wants_arrays in [false, true] {
            for &result in own {
                let ty = known.ty(builder.names.ty(result));
                if ty.is_array() == wants_arrays {
                    known.insert(result, cursor.read(builder, [floats, integers], &ty));
                }
            }
        }
        known.insert(next, cursor.position());
        known.atoms(&atoms(&results))
    })
}

/// What a function that replays stands for, and so is differentiated as. `parameters` are new ones like its own.
pub fn replayed_body(
    builder: &mut Builder,
    context: &mut Context,
    source: &Block<L>,
    parameters: &[Name],
) -> Block<L> {
    let (body, own) = bound(builder, source, parameters);
    builder.block(parameters.to_vec(), |builder| {
        let mut results = run_body(
            builder,
            context,
            body,
            &mut Cursor::at(own[0].into()),
            Some([own[2], own[3]]),
        );
        results.push(0.into());
        results
    })
}
