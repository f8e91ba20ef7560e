//! Turns the copies of a large helper in one kernel into one copy, in a loop. Drivers inline every function, and
//! take much more than twice as long over a kernel of twice the size, so only a loop keeps a kernel small.
//!
//! ```text
//! let a = LARGE(x)            loop (argument, a, b) = (x, 0, 0) for turn < 2 do
//! let y = a + 1         =>      let result = LARGE(argument)
//! let b = LARGE(y)              if turn == 0 then (result + 1, result, b) else (argument, a, result)
//! ```
//!
//! [`stretches`] finds the copies. Only scalars are carried from one turn to the next.

mod stretches;

use crate::tuning::Tuning;
use arrc_ir::query::{Aliases, LastNeeds, Scopes};
use arrc_ir::*;
use rustc_hash::FxHashSet;
use stretches::{Stretch, repeated_stretches, weight};

/// The fewest steps that a loop must save, to be worth its branches.
const LEAST_SAVING: i64 = 256;

pub struct RollRepeats(pub Tuning);

impl Pass for RollRepeats {
    type From = Program<Tiled>;
    type To = Program<Tiled>;
    const NAME: &'static str = "roll-repeats";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let least = self.0.threshold(LEAST_SAVING) as usize;
        for position in 0..program.functions.len() {
            let function = &program.functions[position];
            if !function
                .body
                .any(&mut |statement| is_large_kernel(&program.names, statement, least))
            {
                continue;
            }
            let aliases = Aliases::of(&program, function);
            let Program {
                names,
                origins,
                functions,
                ..
            } = &mut program;
            functions[position]
                .body
                .for_each_statement_mut(&mut |statement| {
                    if is_large_kernel(names, statement, least)
                        && let Expression::Launch(_, Launch { map, .. }) = &mut statement.expression
                    {
                        let scopes = Scopes::of(names, &map.body);
                        Roller {
                            names,
                            origins,
                            scopes: &scopes,
                            aliases: &aliases,
                            least,
                        }
                        .block(&mut map.body);
                    }
                });
        }
        Ok(program)
    }
}

fn is_large_kernel(names: &Names, statement: &Statement<Tiled>, least: usize) -> bool {
    matches!(&statement.expression, Expression::Launch(_, Launch { map, tiling: None }) if weight(names, &map.body) > least)
}

struct Roller<'a> {
    names: &'a mut Names,
    origins: &'a mut Origins,
    scopes: &'a Scopes,
    aliases: &'a Aliases,
    least: usize,
}

/// One copy, and the statements between it and the next.
struct Turn<'a> {
    copy: &'a [Statement<Tiled>],
    between: &'a [Statement<Tiled>],
    /// Those of the copy's operands in which the copies differ.
    arguments: Vec<Atom>,
    /// What the turn binds that is needed after the next copy.
    lasting: Vec<Name>,
}

fn bound(statements: &[Statement<Tiled>]) -> impl Iterator<Item = Name> {
    statements
        .iter()
        .flat_map(|statement| statement.names.iter().copied())
}

impl Roller<'_> {
    fn block(&mut self, block: &mut Block<Tiled>) {
        if weight(self.names, block) <= self.least {
            return;
        }
        let needs = LastNeeds::of(self.scopes, block, |_| false);
        let (mut statements, mut done) = (Vec::new(), 0);
        for copies in repeated_stretches(
            self.names,
            self.origins,
            self.scopes,
            block,
            &needs,
            self.least,
        ) {
            let (start, end) = (copies[0].range.start, copies[copies.len() - 1].range.end);
            if let Some(turns) = self.turns(block, &needs, &copies).filter(|_| done <= start) {
                statements.extend(self.inside(&block.statements[done..start]));
                statements.extend(self.roll(&turns));
                done = end;
            }
        }
        statements.extend(self.inside(&block.statements[done..]));
        block.statements = statements;
    }

    fn inside(&mut self, statements: &[Statement<Tiled>]) -> Vec<Statement<Tiled>> {
        let mut statements = statements.to_vec();
        statements
            .iter_mut()
            .flat_map(|statement| statement.expression.blocks_mut())
            .for_each(|block| self.block(block));
        statements
    }

    /// Gives nothing if more than scalars would have to be carried, or the loop would consume what is free in it.
    fn turns<'b>(
        &self,
        block: &'b Block<Tiled>,
        needs: &LastNeeds,
        copies: &[Stretch],
    ) -> Option<Vec<Turn<'b>>> {
        let differs = |position: usize| {
            copies
                .iter()
                .any(|copy| copy.operands[position] != copies[0].operands[position])
        };
        let positions: Vec<usize> = (0..copies[0].operands.len())
            .filter(|&position| differs(position))
            .collect();
        let turn = |(number, own): (usize, &Stretch)| {
            let next = copies
                .get(number + 1)
                .map_or(own.range.end..own.range.end, |next| next.range.clone());
            let (copy, between) = (
                &block.statements[own.range.clone()],
                &block.statements[own.range.end..next.start],
            );
            let is_needed = |name: Name, from: usize| needs.position(name) >= Some(from);
            let leaving = bound(copy).filter(|&name| is_needed(name, own.range.end));
            let mut leaving =
                leaving.chain(bound(between).filter(|&name| is_needed(name, next.start)));
            let inner: FxHashSet<Name> = bound(between).collect();
            let mut free = between
                .iter()
                .flat_map(|statement| self.scopes.free_in_statement(statement));
            let is_possible = leaving.all(|name| self.names.ty(name).is_scalar())
                && free.all(|name| inner.contains(name) || !self.aliases.is_ever_consumed(*name));
            is_possible.then(|| Turn {
                copy,
                between,
                arguments: positions
                    .iter()
                    .map(|&position| own.operands[position].into())
                    .collect(),
                lasting: bound(copy)
                    .chain(bound(between))
                    .filter(|&name| is_needed(name, next.end))
                    .collect(),
            })
        };
        copies.iter().enumerate().map(turn).collect()
    }

    fn roll(&mut self, turns: &[Turn]) -> Vec<Statement<Tiled>> {
        let (first, count) = (&turns[0], turns[0].arguments.len());
        let model = Block {
            parameters: first
                .arguments
                .iter()
                .filter_map(|argument| argument.name())
                .collect(),
            statements: self.with_common_origins(turns),
            results: bound(first.copy).map(Atom::from).collect(),
        };
        let lasting: Vec<Name> = turns.iter().flat_map(|turn| turn.lasting.clone()).collect();
        let zeros = lasting
            .iter()
            .map(|&name| Scalar::zero(self.names.ty(name).element()).into());
        let initial = first.arguments.iter().copied().chain(zeros).collect();
        let mut builder = Builder::new(self.names, model.statements[0].origin);
        let last = builder.repeat(
            (turns.len() as i64).into(),
            initial,
            |builder, counter, carried| {
                let (mut arguments, mut kept) = (atoms(&carried[..count]), Vec::new());
                let results = builder.inline(&model, &arguments);
                let mut known: Substitution = lasting
                    .iter()
                    .copied()
                    .zip(carried[count..].iter().copied())
                    .collect();
                for (number, turn) in turns.iter().enumerate() {
                    let before = [arguments.clone(), known.atoms(&atoms(&turn.lasting))].concat();
                    let is_now = builder.binary(Operator::Equal, counter, number as i64);
                    let finish = |builder: &mut Builder<Tiled>| {
                        bound(turn.copy)
                            .zip(&results)
                            .for_each(|(name, &result)| known.insert(name, result));
                        for statement in turn.between {
                            let copy = known.copy_statement(builder.names, statement);
                            builder.push(copy);
                        }
                        let next = turns
                            .get(number + 1)
                            .map_or(arguments.clone(), |next| known.atoms(&next.arguments));
                        [next, known.atoms(&atoms(&turn.lasting))].concat()
                    };
                    let after = atoms(&builder.branch(is_now, finish, |_| before));
                    turn.lasting
                        .iter()
                        .zip(&after[count..])
                        .for_each(|(&name, &value)| known.insert(name, value));
                    arguments = after[..count].to_vec();
                    kept.extend(&after[count..]);
                }
                [arguments, kept].concat()
            },
        );
        for (&name, &value) in lasting.iter().zip(&last[count..]) {
            builder.bind_to(vec![name], Expression::Atom(value.into()));
        }
        builder.finish()
    }

    /// The first copy, whose failures name only the calls that led to all the copies.
    fn with_common_origins(&mut self, turns: &[Turn]) -> Vec<Statement<Tiled>> {
        let block = |turn: &Turn| Block {
            statements: turn.copy.to_vec(),
            ..Block::default()
        };
        let mut model = block(&turns[0]);
        for other in turns[1..].iter().map(block) {
            let mut chains = Vec::new();
            other.for_each_statement(&mut |statement| {
                chains.push(self.origins.chain(statement.origin))
            });
            let mut chains = chains.into_iter();
            model.for_each_statement_mut(&mut |statement| {
                let pairs = self
                    .origins
                    .chain(statement.origin)
                    .into_iter()
                    .zip(chains.next().into_iter().flatten());
                let common: Vec<Location> = pairs
                    .map_while(|(own, other)| (own == other).then_some(own))
                    .collect();
                statement.origin = common
                    .into_iter()
                    .rfold(Origin::default(), |caller, at| self.origins.add(at, caller));
            });
        }
        model.statements
    }
}
