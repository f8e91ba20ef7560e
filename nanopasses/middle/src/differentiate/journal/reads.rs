//! Keeps in a journal every element that a loop reads of an array that it updates in place. The loop that is
//! differentiated then needs none of the array's values, and so no copy of it for each iteration.
//!
//! Where the loop reads a good part of the array in each iteration, as a dense factorisation does, the copies cost
//! no more than a constant factor, and checkpoints bound them. The count decides which it is.

use super::super::context::{Builder, Context, L};
use super::super::reverse::{Facts, InPlace};
use super::super::sequential::silence;
use super::cursor::{Cursor, Threader, order_sites, replayed};
use crate::arrays::Arrays;
use arrc_ir::Operator::*;
use arrc_ir::query::Versions;
use arrc_ir::*;

/// An element in the journal costs about as much as copying this many bytes.
const BYTES_FOR_AN_ENTRY: i64 = 256;

/// Emits a loop with a journal in place of the statement, if that is one which needs it.
pub fn replace(
    builder: &mut Builder,
    context: &mut Context,
    facts: &Facts,
    statement: &Statement<L>,
) -> bool {
    let Expression::Loop { form, body, .. } = &statement.expression else {
        return false;
    };
    let mut counted = body.clone();
    if *form == LoopForm::While {
        counted
            .parameters
            .insert(0, builder.names.fresh("i", Type::SIZE));
    }
    let copied = InPlace::of(builder.names, facts, statement, &counted).copied;
    if copied.is_empty()
        || statement
            .names
            .iter()
            .any(|&name| builder.names.ty(name).accumulator().is_some())
    {
        return false;
    }
    context.derived.journalled.push(statement.origin);
    let consumed = facts
        .scopes
        .free_in_statement(statement)
        .iter()
        .filter(|&&name| facts.aliases.consumes(statement, name));
    let runs = Runs {
        statement,
        arrays: copied
            .iter()
            .map(|position| form.counters() + position)
            .collect(),
        consumed: consumed.copied().collect(),
    };

    let (mut counting, mut cursor) = (runs.copy(builder, true), Cursor::at(0.into()));
    let bytes = runs.count_copies(builder, &mut counting);
    runs.run(builder, counting, &mut cursor, &mut record);
    let (length, affordable) = (
        cursor.position(),
        builder.binary(Quotient, bytes, BYTES_FOR_AN_ENTRY),
    );
    let condition = builder.binary(Less, length, affordable);
    let then = builder.block(Vec::new(), |builder| runs.with_journal(builder, length));
    let otherwise = Block {
        parameters: Vec::new(),
        statements: vec![statement.clone()],
        results: atoms(&statement.names),
    };
    let otherwise = otherwise.renamed(builder.names);
    builder.bind_to(
        statement.names.clone(),
        Expression::If {
            condition,
            then,
            otherwise,
        },
    );
    true
}

fn record(builder: &mut Builder, read: Statement<L>, cursor: &mut Cursor) {
    let value = read.key().into();
    builder.push(read);
    cursor.write(builder, value);
}

struct Runs<'a> {
    statement: &'a Statement<L>,
    /// The positions, among the body's parameters, of the arrays whose reads are kept.
    arrays: Vec<usize>,
    consumed: Vec<Name>,
}

impl Runs<'_> {
    /// A block that holds a copy of the loop, which leaves the program's arrays as they are.
    fn copy(&self, builder: &mut Builder, is_silent: bool) -> Block<L> {
        let mut spared: Substitution = self
            .consumed
            .iter()
            .map(|&name| (name, builder.copy(name.into())))
            .collect();
        let copy = spared.copy_statement(builder.names, self.statement);
        let mut block = Block {
            parameters: Vec::new(),
            results: atoms(&copy.names),
            statements: vec![copy],
        };
        if is_silent {
            silence(builder.names, &mut block);
        }
        block
    }

    fn parameters(&self, copy: &Block<L>) -> Vec<Name> {
        let body = copy.statements[0].expression.blocks()[0];
        self.arrays
            .iter()
            .map(|&position| body.parameters[position])
            .collect()
    }

    /// Has the loop add up the bytes that a copy in each iteration would take.
    fn count_copies(&self, builder: &mut Builder, copy: &mut Block<L>) -> Name {
        let types = builder.types_of(&atoms(&self.parameters(copy)));
        let [so_far, total] = [(); 2].map(|()| builder.names.fresh("bytes", Type::SIZE));
        let statement = &mut copy.statements[0];
        if let Expression::Loop { initial, body, .. } = &mut statement.expression {
            let more = builder.block(Vec::new(), |builder| {
                let bytes = builder.bytes(types);
                vec![builder.binary(Add, so_far, bytes)]
            });
            initial.push(0.into());
            body.parameters.push(so_far);
            body.statements.extend(more.statements);
            body.results.extend(more.results);
            statement.names.push(total);
        }
        total
    }

    /// Emits the copy, with each read as `emit` has it, and gives its results.
    fn run(
        &self,
        builder: &mut Builder,
        mut copy: Block<L>,
        cursor: &mut Cursor,
        emit: &mut dyn FnMut(&mut Builder, Statement<L>, &mut Cursor),
    ) -> Vec<Atom> {
        let reads = |names: &Names, copy: &Block<L>| {
            let versions = Versions::of(
                names,
                copy.statements[0].expression.blocks()[0],
                self.parameters(copy),
            );
            move |statement: &Statement<L>| matches!(statement.expression, Expression::Index { array, .. } if versions.contains(array))
        };
        let is_site = reads(builder.names, &copy);
        order_sites(builder, &mut copy, &is_site);
        let is_site = &reads(builder.names, &copy);
        let mut threader = Threader { is_site, emit };
        copy.statements
            .into_iter()
            .for_each(|statement| threader.statement(builder, statement, cursor));
        copy.results
    }

    fn with_journal(&self, builder: &mut Builder, length: Atom) -> Vec<Atom> {
        let (recording, mut cursor) = (
            self.copy(builder, false),
            Cursor::of_new_journal(builder, length),
        );
        let values = self.run(builder, recording, &mut cursor, &mut record);
        let journal = cursor.journal().expect("the cursor was made with one");
        let mut replay = |builder: &mut Builder, mut read: Statement<L>, cursor: &mut Cursor| {
            let source = builder.names.fresh_like(read.key());
            let (name, guards) = (
                std::mem::replace(&mut read.names[0], source),
                read.guards.clone(),
            );
            builder.push(read);
            let value = cursor.read(builder, journal, &builder.names.ty(name).clone());
            let rule = replayed(builder, value, Some(source.into()));
            builder.guarded(&guards, |builder| builder.bind_to(vec![name], rule));
        };
        let replaying = self.copy(builder, true);
        let sources = self.run(builder, replaying, &mut Cursor::at(0.into()), &mut replay);
        let result = |(&value, source): (&Atom, Atom)| {
            let ty = builder.names.type_of(value);
            if values
                .iter()
                .any(|&other| builder.names.type_of(other).shape().contains(&value))
            {
                return value;
            }
            let source = builder.fit(source, &ty);
            let rule = replayed(builder, value, Some(source));
            builder.bind("last", ty, rule).into()
        };
        values.iter().zip(sources).map(result).collect()
    }
}
