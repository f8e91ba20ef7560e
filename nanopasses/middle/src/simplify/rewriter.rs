//! Applies local rules to each statement of a function, in order, knowing the statements before it.
//!
//! A rule may find that a statement is just another value. Its guards must not be lost then, nor should
//! they hide the value, so each later use takes the value *and* the guards:
//!
//! ```text
//! let j = i after ok        =>
//! let x = xs[j]                   let x = xs[i] after ok
//! ```

use super::known::{Available, Bounds, Choices};
use arrc_ir::query::{Aliases, Point};
use arrc_ir::*;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Rules {
    pub fold: bool,
    pub index: bool,
    pub share: bool,
}

impl Rules {
    pub const NONE: Self = Self {
        fold: false,
        index: false,
        share: false,
    };
    pub const ALL: Self = Self {
        fold: true,
        index: true,
        share: true,
    };
}

/// How many rules may fire on one statement in one traversal.
const FUEL: usize = 64;
/// The most guards that a statement hands on to its users. Along a chain they would otherwise pile up, each
/// statement having all the earlier ones.
const MOST_GUARDS: usize = 32;

pub(super) struct Rewriter<'a, L: Language> {
    pub names: &'a mut Names,
    pub functions: &'a [Function<L>],
    pub rules: Rules,
    /// About the function as it was. No rule adds a consumption or an alias that these do not cover.
    pub aliases: Aliases,
    pub bounds: Bounds,
    pub available: Available<L>,
    pub choices: Choices<L>,
    pub changed: bool,
    /// The names from this one on are newer than `aliases`.
    first_new: Name,
    /// The end of the statement at hand.
    now: Point,
    pub origin: Origin,
    /// The guards of the statement that the rules are trying.
    pub guards: Vec<Name>,
    replacements: FxHashMap<Name, (Atom, Vec<Name>)>,
    definitions: FxHashMap<Name, (Expression<L>, Vec<Name>)>,
    /// The guards of the statement that gave an array. A second name under those would only hide where it is made.
    waited_for: FxHashMap<Name, Vec<Name>>,
    /// The guards of the definitions that the rule at hand has looked through.
    borrowed: Vec<Name>,
    output: Vec<Statement<L>>,
}

/// Tells whether anything changed.
pub(super) fn rewrite<L: Language>(
    program: &mut Program<L>,
    function: usize,
    rules: Rules,
) -> bool {
    let aliases = Aliases::of(program, &program.functions[function]);
    let mut body = std::mem::take(&mut program.functions[function].body);
    let mut rewriter = Rewriter {
        bounds: Bounds::new(&program.names, &body.parameters),
        first_new: Name(program.names.count() as u32),
        names: &mut program.names,
        functions: &program.functions,
        rules,
        aliases,
        available: Available::default(),
        choices: Choices {
            are_wanted: false,
            of_array: FxHashMap::default(),
            branches: FxHashMap::default(),
        },
        changed: false,
        now: Point::default(),
        origin: Origin::default(),
        guards: Vec::new(),
        replacements: FxHashMap::default(),
        definitions: FxHashMap::default(),
        waited_for: FxHashMap::default(),
        borrowed: Vec::new(),
        output: Vec::new(),
    };
    rewriter.block(&mut body);
    let changed = rewriter.changed;
    program.functions[function].body = body;
    changed
}

impl<L: Language> Rewriter<'_, L> {
    pub fn block(&mut self, block: &mut Block<L>) {
        let (outer, mark) = (std::mem::take(&mut self.output), self.available.mark());
        self.forward_types(&block.parameters, &mut Vec::new());
        std::mem::take(&mut block.statements)
            .into_iter()
            .for_each(|statement| self.statement(statement));
        for result in &mut block.results {
            // A result has no guards, so it keeps a name that stands for a guarded value.
            if let Some((value, guards)) =
                result.name().and_then(|name| self.replacements.get(&name))
                && guards.is_empty()
            {
                *result = *value;
            }
        }
        self.available.forget_since(mark);
        block.statements = std::mem::replace(&mut self.output, outer);
    }

    /// Rewrites a block that runs only when `condition` has this value.
    pub fn block_assuming(&mut self, block: &mut Block<L>, condition: Atom, value: bool) {
        let outer = self.bounds.assumed.len();
        let mut known = condition
            .name()
            .filter(|_| self.rules.fold)
            .map_or_else(Vec::new, |name| self.assume(name, value));
        known.retain(|(name, _)| !self.replacements.contains_key(name));
        self.replacements.extend(
            known
                .iter()
                .map(|&(name, value)| (name, (value.into(), Vec::new()))),
        );
        self.block(block);
        known
            .iter()
            .for_each(|(name, _)| _ = self.replacements.remove(name));
        self.bounds.assumed.truncate(outer);
    }

    pub fn statement(&mut self, mut statement: Statement<L>) {
        self.now = self
            .aliases
            .span(statement.key())
            .map_or(self.now, |span| span.end);
        self.origin = statement.origin;
        self.forward(&mut statement);
        if !statement.expression.blocks().is_empty() {
            return self.control(statement);
        }
        for _ in 0..FUEL {
            let outer = std::mem::take(&mut self.borrowed);
            self.guards.clone_from(&statement.guards);
            let rewritten = self.apply_rules(&statement);
            let borrowed = std::mem::replace(&mut self.borrowed, outer);
            let Some(expression) = rewritten else { break };
            statement.expression = expression;
            statement.guards.extend(borrowed);
            self.forward(&mut statement);
            self.changed = true;
        }
        match statement.expression {
            Expression::Atom(value) => self.replace(statement.key(), value, &statement.guards),
            _ => self.finish(statement),
        }
    }

    fn apply_rules(&mut self, statement: &Statement<L>) -> Option<Expression<L>> {
        match &statement.expression {
            Expression::Scalar(operator, operands) if self.rules.fold => {
                self.fold(*operator, operands)
            }
            Expression::Check { condition, .. } if self.rules.fold && *condition == true.into() => {
                Some(Expression::Atom(true.into()))
            }
            Expression::Literal(rows)
                if self.rules.fold
                    && let Some(table) = self.fold_rows(rows) =>
            {
                Some(table)
            }
            other if self.rules.index => {
                self.simplify_array(other, &self.names.ty(statement.key()).clone())
            }
            _ => None,
        }
    }

    /// Keeps a statement to which no more rules apply, unless an earlier one computes the same.
    pub fn finish(&mut self, statement: Statement<L>) {
        if let Some(earlier) = self.share(&statement) {
            self.changed = true;
            return self.replace_all(
                &statement,
                &earlier.into_iter().map(Atom::from).collect::<Vec<_>>(),
            );
        }
        if statement.names.len() == 1 && statement.expression.blocks().is_empty() {
            self.definitions.insert(
                statement.key(),
                (statement.expression.clone(), statement.guards.clone()),
            );
        }
        if !statement.guards.is_empty() {
            let arrays = statement
                .names
                .iter()
                .filter(|&&name| self.names.ty(name).is_array());
            self.waited_for
                .extend(arrays.map(|&name| (name, statement.guards.clone())));
        }
        self.note_choices(&statement);
        self.output.push(statement);
    }

    /// From now on, `name` is `value` once the guards have passed.
    pub fn replace(&mut self, name: Name, value: Atom, guards: &[Name]) {
        let (mut guards, ty) = (guards.to_vec(), self.names.ty(name));
        let (is_token, is_accumulator) = (*ty == Type::Token, ty.accumulator().is_some());
        let value = self.forward_atom(value, &mut guards);
        if let Some(passed) = value.name().and_then(|value| self.waited_for.get(&value)) {
            guards.retain(|guard| !passed.contains(guard));
        }
        guards.sort_unstable();
        guards.dedup();
        self.forward_types(&[name], &mut Vec::new());
        // An accumulator has no value to guard, and a second name for it would be a second use.
        if is_accumulator {
            guards.clear();
        }
        if guards.is_empty() || is_token {
            self.changed = true;
        } else {
            self.output.push(Statement {
                names: vec![name],
                expression: Expression::Atom(value),
                guards: guards.clone(),
                origin: self.origin,
            });
        }
        if guards.len() <= MOST_GUARDS || is_token {
            self.replacements.insert(name, (value, guards));
        }
    }

    /// Replaces each name of a statement, sizes first.
    pub fn replace_all(&mut self, statement: &Statement<L>, values: &[Atom]) {
        let mut pairs: Vec<(Name, Atom)> = statement
            .names
            .iter()
            .copied()
            .zip(values.iter().copied())
            .collect();
        pairs.sort_by_key(|&(name, _)| !self.names.ty(name).is_scalar());
        pairs
            .into_iter()
            .for_each(|(name, value)| self.replace(name, value, &statement.guards));
    }

    /// What an operand stands for, whatever guards it has.
    pub fn resolve(&self, atom: Atom) -> Atom {
        atom.name()
            .and_then(|name| self.replacements.get(&name))
            .map_or(atom, |(value, _)| *value)
    }

    fn forward_atom(&mut self, mut atom: Atom, guards: &mut Vec<Name>) -> Atom {
        // A value may itself be a condition that the branch at hand assumes.
        while let Some((value, its_guards)) =
            atom.name().and_then(|name| self.replacements.get(&name))
        {
            guards.extend(its_guards);
            (atom, self.changed) = (*value, true);
        }
        atom
    }

    pub fn forward_types(&mut self, binders: &[Name], guards: &mut Vec<Name>) {
        for &binder in binders {
            if !self.names.ty(binder).is_scalar() {
                let mut ty = std::mem::replace(self.names.ty_mut(binder), Type::Token);
                ty.substitute(&mut |size| self.forward_atom(size, guards));
                *self.names.ty_mut(binder) = ty;
            }
        }
    }

    fn forward(&mut self, statement: &mut Statement<L>) {
        use Expression::*;
        let mut guards = Vec::new();
        self.forward_types(&statement.names, &mut guards);
        // The other forms take their sizes from operands, which are guarded already.
        if !matches!(
            statement.expression,
            Blank | Iota { .. } | Replicate(_) | Concat(_) | Reshape(_) | Coerce(_)
        ) {
            guards.clear();
        }
        statement
            .expression
            .replace_operands(&mut |operand| self.forward_atom(operand, &mut guards));
        for guard in std::mem::take(&mut statement.guards) {
            let token = self.forward_atom(guard.into(), &mut guards);
            guards.extend(token.name());
        }
        guards.sort_unstable();
        guards.dedup();
        statement.guards = guards;
    }

    /// The expression that computes an operand, for a rule that does not remove the operand's use.
    pub fn definition(&self, atom: impl Into<Atom>) -> Option<&Expression<L>> {
        self.definitions
            .get(&atom.into().name()?)
            .map(|(expression, _)| expression)
    }

    /// The expression that computes an operand. If the rule fires, its statement inherits that one's guards.
    pub fn look_through(&mut self, atom: impl Into<Atom>) -> Option<Expression<L>> {
        let (expression, guards) = self.definitions.get(&atom.into().name()?)?;
        (guards.len() <= MOST_GUARDS).then(|| {
            self.borrowed.extend(guards);
            expression.clone()
        })
    }

    pub fn is_new(&self, name: Name) -> bool {
        name >= self.first_new
    }

    /// Whether the statement at hand could read a value that an earlier one read.
    pub fn is_intact(&self, value: impl Into<Atom>) -> bool {
        value.into().name().is_none_or(|name| {
            let since = self
                .aliases
                .span(name)
                .map_or(Point::default(), |span| span.end);
            self.names.ty(name).is_scalar()
                || !self.is_new(name) && !self.aliases.is_consumed_during(name, since..self.now)
        })
    }

    pub fn emit(&mut self, name: Name, expression: Expression<L>, guards: &[Name]) {
        self.statement(Statement {
            names: vec![name],
            expression,
            guards: guards.to_vec(),
            origin: self.origin,
        });
    }

    pub fn scalar(&mut self, operator: Operator, operands: &[Atom]) -> Atom {
        let ty = operator.result_type(self.names.element_of(operands[0]));
        let name = self.names.fresh("t", Type::scalar(ty));
        self.emit(name, Expression::Scalar(operator, operands.to_vec()), &[]);
        name.into()
    }
}
