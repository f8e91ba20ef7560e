//! Has a loop that carries ever narrower slices of an array carry their offsets instead, and likewise a branch
//! that chooses between slices of one array.
//!
//! ```text
//! loop (k, rest: [k]f32 = xs) while ... {          loop (k, offset = 0) while ... {
//!   ...                                      =>      let rest = xs[offset :+ k]
//!   yield k - 1, rest[1 :+ k - 1]                    ...
//! }                                                  yield k - 1, offset + 1
//! ```
//!
//! A thread on a device would copy what it carries, and reverse mode would keep a copy and an adjoint of it,
//! in each iteration. It runs after `simplify-indexing`, which leaves few slices of slices.

use arrc_ir::query::Aliases;
use arrc_ir::*;
use rustc_hash::FxHashMap;

/// The longest chain of views that is followed.
const CHAIN: usize = 16;

function_pass! {
    /// Has loops and branches pass on where a slice starts, instead of the slice.
    CarryOffsets "carry-offsets" = carry_offsets
}

/// A view that keeps every dimension of its source, in steps of one.
#[derive(Clone)]
struct Window {
    source: Name,
    /// One for each dimension, or none if it is the whole source.
    starts: Vec<Atom>,
    guards: Vec<Name>,
}

struct Carrier<'a, L: Language> {
    builder: Builder<'a, L>,
    aliases: Aliases,
    windows: FxHashMap<Name, Window>,
}

fn window<L: Language>(statement: &Statement<L>) -> Option<Window> {
    let start = |dimension: &Dimension| match *dimension {
        Dimension::Range { start, step, .. } if step == 1.into() => Some(start),
        _ => None,
    };
    let (source, starts) = match &statement.expression {
        Expression::Atom(Atom::Name(source)) | Expression::Coerce(source) => (*source, Vec::new()),
        Expression::Index { array, slice } => {
            (*array, slice.iter().map(start).collect::<Option<_>>()?)
        }
        _ => return None,
    };
    Some(Window {
        source,
        starts,
        guards: statement.guards.clone(),
    })
}

fn carry_offsets<L: Language>(program: &mut Program<L>, function: usize) {
    let mut slices = |statement: &Statement<L>| {
        window(statement).is_some_and(|window| !window.starts.is_empty())
    };
    if program.functions[function].body.any(&mut slices) {
        let aliases = Aliases::of(program, &program.functions[function]);
        let builder = Builder::new(&mut program.names, Origin::default());
        Carrier {
            builder,
            aliases,
            windows: FxHashMap::default(),
        }
        .block(&mut program.functions[function].body);
    }
}

/// The slice of `source` that has these starts and the shape of `view`.
fn slice<L: Language>(
    names: &Names,
    view: Name,
    source: Name,
    starts: &[Name],
    origin: Origin,
) -> Statement<L> {
    let range = |(&start, &count): (&Name, &Atom)| Dimension::Range {
        start: start.into(),
        count,
        step: 1.into(),
    };
    let slice = starts.iter().zip(names.shape(view)).map(range).collect();
    Statement {
        names: vec![view],
        expression: Expression::Index {
            array: source,
            slice,
        },
        guards: Vec::new(),
        origin,
    }
}

impl<L: Language> Carrier<'_, L> {
    fn block(&mut self, block: &mut Block<L>) {
        for mut statement in std::mem::take(&mut block.statements) {
            statement
                .expression
                .blocks_mut()
                .into_iter()
                .for_each(|inner| self.block(inner));
            self.builder.origin = statement.origin;
            let views: Vec<_> = (0..statement.names.len())
                .rev()
                .filter_map(|at| self.replace(&mut statement, at))
                .collect();
            for statement in [statement].into_iter().chain(views) {
                self.windows
                    .extend(window(&statement).map(|window| (statement.key(), window)));
                block.statements.push(statement);
            }
        }
    }

    /// The array that a value is a window of, which may be itself, and the steps that lead there.
    fn path(&self, value: Atom) -> Option<(Name, Vec<Window>)> {
        let view = value
            .name()
            .filter(|&name| self.builder.names.ty(name).is_array())?;
        let steps = std::iter::successors(self.windows.get(&view), |step| {
            self.windows.get(&step.source)
        });
        let steps: Vec<Window> = steps.take(CHAIN).cloned().collect();
        Some((steps.last().map_or(view, |step| step.source), steps))
    }

    fn fresh_offsets(&mut self, view: Name) -> Vec<Name> {
        (0..self.builder.names.ty(view).rank())
            .map(|_| self.builder.names.fresh("offset", Type::SIZE))
            .collect()
    }

    /// Has a block give `from` plus the starts of some steps, after their checks, in place of a result.
    fn give_offsets(
        &mut self,
        block: &mut Block<L>,
        position: usize,
        steps: &[Window],
        from: Vec<Atom>,
    ) {
        let guards: Vec<Name> = steps.iter().flat_map(|step| step.guards.clone()).collect();
        self.builder.enter();
        for (dimension, from) in from.into_iter().enumerate() {
            let starts = steps.iter().filter_map(|step| step.starts.get(dimension));
            let sum = starts.fold(from, |sum, &start| {
                self.builder.binary(Operator::Add, sum, start)
            });
            let offset = self.builder.guarded(&guards, |builder| {
                builder.bind("offset", Type::SIZE, Expression::Atom(sum))
            });
            block.results.push(offset.into());
        }
        block.results.remove(position);
        block
            .statements
            .extend(self.builder.leave(Vec::new(), Vec::new()).statements);
    }

    /// Replaces a result of a loop or a branch by its offsets, if it can, and gives the statement that binds it again.
    fn replace(&mut self, statement: &mut Statement<L>, position: usize) -> Option<Statement<L>> {
        let (view, origin) = (statement.names[position], statement.origin);
        let zeros = vec![Atom::from(0); self.builder.names.ty(view).rank()];
        let narrows = |steps: &[Window]| steps.iter().any(|step| !step.starts.is_empty());
        let source = match &mut statement.expression {
            Expression::If {
                then, otherwise, ..
            } => {
                let (first, second) = (
                    self.path(then.results[position])?,
                    self.path(otherwise.results[position])?,
                );
                if first.0 != second.0 || !narrows(&first.1) && !narrows(&second.1) {
                    return None;
                }
                self.give_offsets(then, position, &first.1, zeros.clone());
                self.give_offsets(otherwise, position, &second.1, zeros);
                first.0
            }
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                let ((root, steps), source) = (
                    self.path(body.results[position])?,
                    initial[position].name()?,
                );
                let parameter = body.parameters[form.counters() + position];
                if root != parameter || !narrows(&steps) || self.aliases.loop_consumes(parameter) {
                    return None;
                }
                let offsets = self.fresh_offsets(view);
                self.give_offsets(body, position, &steps, atoms(&offsets));
                body.statements.insert(
                    0,
                    slice(self.builder.names, parameter, source, &offsets, origin),
                );
                body.parameters.remove(form.counters() + position);
                body.parameters.extend(offsets);
                initial.remove(position);
                initial.extend(zeros);
                source
            }
            _ => return None,
        };
        let offsets = self.fresh_offsets(view);
        statement.names.remove(position);
        statement.names.extend(&offsets);
        Some(slice(self.builder.names, view, source, &offsets, origin))
    }
}
