//! Turns the copies of a large helper in one kernel into one copy, in a loop. Drivers inline every function, and
//! take much more than twice as long over a kernel of twice the size, so only a loop keeps a kernel small.
//!
//! ```text
//! let a = LARGE(x)            loop (argument, a, b) = (x, 0, 0) for turn < 2 do
//! let y = a + 1         =>      let result = LARGE(argument)
//! let b = LARGE(y)              if turn == 0 then (result + 1, result, b) else (argument, a, result)
//! ```
//!
//! [`stretches`] finds the copies. Only scalars are carried from one turn to the next. Helpers whose copies lie among
//! each other share a loop, and each turn runs one of them.

mod stretches;
mod turns;
mod write;

use crate::tuning::Tuning;
use arrc_ir::query::{Aliases, LastNeeds, Scopes};
use arrc_ir::*;
use stretches::{repeated_stretches, saving, weight};
use turns::{extent, turns};
use write::Writer;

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

impl Roller<'_> {
    fn block(&mut self, block: &mut Block<Tiled>) {
        if weight(self.names, block) <= self.least {
            return;
        }
        let needs = LastNeeds::of(self.scopes, block, |_| false);
        let helpers = repeated_stretches(
            self.names,
            self.origins,
            self.scopes,
            block,
            &needs,
            self.least,
        );
        let (mut statements, mut done) = (Vec::new(), 0);
        for first in 0..helpers.len() {
            let own = extent(&helpers[first..=first]);
            if own.start < done {
                continue;
            }
            let among = helpers[first..].partition_point(|copies| copies[0].range.start < own.end);
            let turns = |count: usize| {
                let helpers = Some(&helpers[first..first + count])
                    .filter(|helpers| saving(helpers) >= self.least)?;
                let facts = (self.scopes, self.aliases, &needs);
                Some((
                    turns(self.names, facts, block, helpers)?,
                    extent(helpers).end,
                ))
            };
            if let Some((turns, end)) = turns(among).or_else(|| turns(1)) {
                statements.extend(self.inside(&block.statements[done..own.start]));
                let (names, origins) = (&mut *self.names, &mut *self.origins);
                statements.extend(Writer { names, origins }.roll(&turns));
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
}
