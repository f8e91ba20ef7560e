//! Lets kernels read the scalars that only kernels need, so that the host does not wait for them.
//!
//! ```text
//! let total = sums[0]                launch i < n do
//! let mean = total / count     =>      let total = sums[0]
//! launch i < n do xs[i] - mean         xs[i] - total / count
//! ```
//!
//! Runs after the last simplification, which would hoist them out again. On a software adapter a wait costs
//! less than the same work in every thread, so there they move only into a launch of one point.

use crate::{rewrite::*, tuning::Tuning};
use arrc_ir::{
    query::{Aliases, Scopes},
    *,
};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

/// Every thread repeats what moves into its kernel, so no chain of more statements than this does.
const LONGEST_CHAIN: usize = 16;

pub struct KeepOnDevice(pub Tuning);

impl Pass for KeepOnDevice {
    type From = Program<Kernels>;
    type To = Program<Kernels>;
    const NAME: &'static str = "keep-on-device";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        for position in 0..program.functions.len() {
            let function = &program.functions[position];
            let takes = |map: &Map<Kernels>| self.0.for_gpu() || map.space == [1.into()];
            if !function
                .body
                .any(&mut |own| matches!(&own.expression, Expression::Launch(_, launch) if takes(&launch.map)))
            {
                continue;
            }
            let (scopes, aliases) = (
                Scopes::of(&program.names, &function.body),
                Aliases::of(&program, function),
            );
            let mut survey = Survey {
                takes: &takes,
                names: &program.names,
                scopes: &scopes,
                aliases: &aliases,
                derived: IndexMap::new(),
                on_host: Vec::new(),
            };
            survey.block(&function.body);
            let movable = survey.movable();
            let builder = &mut Builder::new(&mut program.names, Origin::default());
            rewrite_block(
                builder,
                &mut program.functions[position].body,
                &mut |builder, mut statement| {
                    let wanted = scopes.free_in_block(&statement, 0).iter().copied();
                    if let Expression::Launch(_, launch) = &mut statement.expression
                        && wanted.clone().any(|name| movable.contains_key(&name))
                    {
                        let binder = |name| Some(&movable.get(&name)?.0);
                        let mut chain = scopes.needed_names(binder, wanted);
                        chain.sort_by_key(|name| movable.get_index_of(name));
                        let mut substitution = Substitution::default();
                        let copies: Vec<_> = chain
                            .into_iter()
                            .filter_map(binder)
                            .map(|moved| substitution.copy_statement(builder.names, moved))
                            .collect();
                        substitution.apply_to_block(builder.names, &mut launch.map.body);
                        launch.map.body.statements.splice(..0, copies);
                    }
                    if movable.contains_key(&statement.key()) {
                        Replaced(Vec::new())
                    } else {
                        Kept(statement.into())
                    }
                },
            );
        }
        Ok(program)
    }
}

/// Each scalar that comes from reading arrays, with its statement and the length of the chain to it.
type Derived = IndexMap<Name, (Statement<Kernels>, usize)>;

struct Survey<'a> {
    /// Whether anything may move into a launch.
    takes: &'a dyn Fn(&Map<Kernels>) -> bool,
    names: &'a Names,
    scopes: &'a Scopes,
    aliases: &'a Aliases,
    derived: Derived,
    /// What the host needs for itself.
    on_host: Vec<Atom>,
}

impl Survey<'_> {
    fn block(&mut self, block: &Block<Kernels>) {
        self.on_host.extend(&block.results);
        self.sizes_of(&block.parameters);
        for statement in &block.statements {
            let before: usize = self
                .scopes
                .free_in_statement(statement)
                .iter()
                .filter_map(|name| Some(self.derived.get(name)?.1))
                .sum();
            let derives = match &statement.expression {
                Expression::Index { .. } | Expression::If { .. } => self.is_guarded_read(statement),
                Expression::Scalar(..) | Expression::Atom(_) => before > 0,
                _ => false,
            };
            if derives && before < LONGEST_CHAIN && self.names.ty(statement.key()).is_scalar() {
                self.derived
                    .insert(statement.key(), (statement.clone(), before + 1));
                continue;
            }
            self.sizes_of(&statement.names);
            statement
                .expression
                .for_each_operand(&mut |operand| self.on_host.push(operand));
            let blocks = statement.expression.blocks();
            let on_host = match &statement.expression {
                Expression::Launch(_, launch) => {
                    self.kernel(&launch.map.body);
                    if !(self.takes)(&launch.map) {
                        self.on_host
                            .extend(atoms(self.scopes.free_in_block(statement, 0)));
                    }
                    0
                }
                Expression::WithAccumulators { .. } => 1,
                _ => blocks.len(),
            };
            blocks[..on_host].iter().for_each(|block| self.block(block));
            // Nothing moves into an operator.
            (on_host.max(1)..blocks.len()).for_each(|operator| {
                self.on_host
                    .extend(atoms(self.scopes.free_in_block(statement, operator)))
            });
        }
    }

    /// Whether a statement reads an element that nothing overwrites, perhaps under a branch with a few other scalars.
    fn is_guarded_read(&self, statement: &Statement<Kernels>) -> bool {
        let (mut reads, mut length) = (false, 0);
        let is_unfit = statement.any(&mut |inner| {
            length += 1;
            match &inner.expression {
                Expression::Index { array, .. } => {
                    reads = true;
                    self.aliases.is_ever_consumed(*array) || self.names.ty(inner.key()).is_array()
                }
                Expression::If { .. }
                | Expression::Scalar(..)
                | Expression::Atom(_)
                | Expression::Check { .. } => inner.names.len() > 1 || length > LONGEST_CHAIN,
                _ => true,
            }
        });
        reads && !is_unfit
    }

    /// The host sizes a thread's arrays, and tiles its loops, only if it knows their lengths.
    fn kernel(&mut self, body: &Block<Kernels>) {
        body.for_each_statement(&mut |statement| {
            self.sizes_of(&statement.names);
            self.on_host
                .extend(statement.expression.as_map().map(Map::width));
        });
    }

    fn sizes_of(&mut self, names: &[Name]) {
        names.iter().for_each(|name| {
            self.names
                .ty(*name)
                .for_each_size(&mut |size| self.on_host.push(size))
        });
    }

    fn movable(mut self) -> Derived {
        let (statements, wanted) = (
            self.derived.values().map(|(statement, _)| statement),
            self.on_host.iter(),
        );
        let needed =
            self.scopes
                .needed_statements(statements, wanted.filter_map(|atom| atom.name()), &[]);
        let needed: FxHashSet<Name> = needed.into_iter().map(Statement::key).collect();
        self.derived.retain(|name, _| !needed.contains(name));
        self.derived
    }
}
