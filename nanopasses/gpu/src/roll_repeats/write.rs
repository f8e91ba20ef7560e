//! Writes the loop that takes some turns, with one copy of each helper.

use super::turns::{Turn, bound};
use arrc_ir::*;

pub struct Writer<'a> {
    pub names: &'a mut Names,
    pub origins: &'a mut Origins,
}

impl Writer<'_> {
    /// The one copy of a helper that stays, and the positions of its results among the names that it binds.
    fn model(&mut self, turns: &[Turn], helper: usize) -> (Block<Tiled>, Vec<usize>) {
        let own: Vec<&Turn> = turns.iter().filter(|turn| turn.helper == helper).collect();
        let (positions, results) = bound(own[0].copy)
            .map(Atom::from)
            .enumerate()
            .filter(|&(position, _)| own.iter().any(|turn| turn.leaving[position]))
            .unzip();
        let model = Block {
            parameters: own[0]
                .arguments
                .iter()
                .filter_map(|argument| argument.name())
                .collect(),
            statements: self.with_common_origins(&own),
            results,
        };
        (model, positions)
    }

    fn zeros(&self, names: impl IntoIterator<Item = Atom>) -> Vec<Atom> {
        let zero = |name| Scalar::zero(self.names.element_of(name)).into();
        names.into_iter().map(zero).collect()
    }

    pub fn roll(&mut self, turns: &[Turn]) -> Vec<Statement<Tiled>> {
        let helpers = 0..turns.iter().map(|turn| turn.helper + 1).max().unwrap_or(0);
        let models: Vec<_> = helpers.map(|helper| self.model(turns, helper)).collect();
        let idle: Vec<_> = models
            .iter()
            .map(|(model, _)| self.zeros(model.results.clone()))
            .collect();
        let lasting: Vec<Name> = turns.iter().flat_map(|turn| turn.lasting.clone()).collect();
        // The loop carries each helper's arguments, and then what lasts.
        let (mut initial, mut slots) = (Vec::new(), Vec::new());
        for (model, _) in &models {
            slots.push(initial.len()..initial.len() + model.parameters.len());
            initial.extend(self.zeros(atoms(&model.parameters)));
        }
        initial.splice(slots[turns[0].helper].clone(), turns[0].arguments.clone());
        let count = initial.len();
        initial.extend(self.zeros(atoms(&lasting)));
        let mut builder = Builder::new(self.names, models[0].0.statements[0].origin);
        let last = builder.repeat(
            (turns.len() as i64).into(),
            initial,
            |builder, counter, carried| {
                let (mut arguments, mut kept) = (atoms(&carried[..count]), Vec::new());
                let call = |(helper, (model, _)): (usize, &(Block<Tiled>, _))| {
                    let call = |builder: &mut Builder<Tiled>| {
                        builder.inline(model, &arguments[slots[helper].clone()])
                    };
                    if models.len() == 1 {
                        return call(builder);
                    }
                    let is_due = is_turn_of(builder, turns, helper, counter);
                    atoms(&builder.branch(is_due, call, |_| idle[helper].clone()))
                };
                let results: Vec<Vec<Atom>> = models.iter().enumerate().map(call).collect();
                let mut known: Substitution = lasting
                    .iter()
                    .copied()
                    .zip(carried[count..].iter().copied())
                    .collect();
                for (number, turn) in turns.iter().enumerate() {
                    let before = [arguments.clone(), known.atoms(&atoms(&turn.lasting))].concat();
                    let is_now = builder.binary(Operator::Equal, counter, number as i64);
                    let finish = |builder: &mut Builder<Tiled>| {
                        let names: Vec<Name> = bound(turn.copy).collect();
                        for (&position, &result) in
                            models[turn.helper].1.iter().zip(&results[turn.helper])
                        {
                            known.insert(names[position], result);
                        }
                        for statement in turn.between {
                            let copy = known.copy_statement(builder.names, statement);
                            builder.push(copy);
                        }
                        let mut given = arguments.clone();
                        if let Some(next) = turns.get(number + 1) {
                            given.splice(slots[next.helper].clone(), known.atoms(&next.arguments));
                        }
                        [given, known.atoms(&atoms(&turn.lasting))].concat()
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
    fn with_common_origins(&mut self, turns: &[&Turn]) -> Vec<Statement<Tiled>> {
        let block = |turn: &&Turn| Block {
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

fn is_turn_of(builder: &mut Builder<Tiled>, turns: &[Turn], helper: usize, counter: Atom) -> Atom {
    let own = (0i64..)
        .zip(turns)
        .filter(|(_, turn)| turn.helper == helper);
    own.fold(false.into(), |earlier: Atom, (number, _)| {
        let is_now = builder.binary(Operator::Equal, counter, number);
        builder.binary(Operator::Or, earlier, is_now)
    })
}
