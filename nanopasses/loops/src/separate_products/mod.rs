//! Takes the matrix products out of the maps around them, so that the library's tuned routine can do them.
//!
//! ```text
//! map i < n do                              let p = map i < n do map j < m do sum k < d do a[i, k] * b[k, j]
//!   map j < m do                            map i < n do
//!     let s = sum k < d do            =>      map j < m do
//!               xs[i, k] * ws[j, k]             tanh(p[i, j] + c[j])
//!     tanh(s + c[j])
//! ```
//!
//! The columns may run over several maps and the terms over several sums, so a convolution is a product too, and
//! so are its gradients. If a factor takes the results of other maps in the body, those first move to a map of their
//! own. The program keeps the original for sizes that are too small to gain, or too large to store.
//!
//! | File | Holds |
//! | --- | --- |
//! | [`nest`] | which sums have the form of a product |
//! | [`factors`] | which of those are one, and their matrices |
//! | [`views`] | the factors that are only read |
//! | [`worth`] | the test of the sizes |

mod factors;
mod nest;
mod views;
mod worth;

use crate::place::Placed;
use crate::products::only_inner;
use arrc_ir::query::{Aliases, Footprints, Scopes, Variance};
use arrc_ir::*;
use factors::{Factor, factors, is_light, widths};
use nest::{Candidate, Level, Path, candidates};
use views::{Stretch, volume};
use worth::{Demand, is_worthwhile};

/// A product over several sums is taken in strips of the first, with about this many elements in their factors.
const STRIP_ELEMENTS: i64 = 1 << 18;

pub struct SeparateProducts;

impl Pass for SeparateProducts {
    type From = Placed;
    type To = Placed;
    const NAME: &'static str = "separate-products";

    fn run(&self, mut placed: Placed) -> Result<Placed, PassError> {
        let program = &mut placed.program;
        for position in 0..program.functions.len() {
            if program.functions[position].body.any(&mut has_candidates) {
                let aliases = Aliases::of(program, &program.functions[position]);
                let statements = &mut program.functions[position].body.statements;
                rewrite(&mut program.names, &aliases, statements, false);
            }
        }
        Ok(placed)
    }
}

fn has_candidates(statement: &Statement<Core>) -> bool {
    !candidates(statement, &|_| false).is_empty()
}

fn rewrite(
    names: &mut Names,
    aliases: &Aliases,
    statements: &mut Vec<Statement<Core>>,
    in_map: bool,
) {
    let inside = |names: &mut Names, statement: &mut Statement<Core>| {
        let in_map = in_map || statement.expression.as_map().is_some();
        for block in statement.expression.blocks_mut() {
            rewrite(names, aliases, &mut block.statements, in_map);
        }
    };
    for mut statement in std::mem::take(statements) {
        let mut separator = Separator {
            builder: Builder::new(names, statement.origin),
            aliases,
            in_map,
            demands: Vec::new(),
            remains: Vec::new(),
        };
        if has_candidates(&statement) {
            separator.separate(statement.clone());
        }
        let (mut separated, demands, remains) = (
            separator.builder.finish(),
            separator.demands,
            separator.remains,
        );
        if demands.is_empty() {
            inside(names, &mut statement);
        } else {
            let remaining = separated
                .iter_mut()
                .filter(|own| remains.contains(&own.key()));
            remaining.for_each(|own| inside(names, own));
            let arm = |statements| Block {
                parameters: Vec::new(),
                statements,
                results: atoms(&statement.names),
            };
            let [then, otherwise] = [separated, vec![statement.clone()]]
                .map(|statements| arm(statements).renamed(names));
            let mut builder = Builder::new(names, statement.origin);
            statement.expression = Expression::If {
                condition: is_worthwhile(&mut builder, &demands),
                then,
                otherwise,
            };
            statements.extend(builder.finish());
        }
        statements.push(statement);
    }
}

enum Progress {
    /// These statements of the body have moved to a map of their own, and these arrays hold their results.
    Moved(Vec<Name>, Vec<Name>),
    /// This array is all that the map gives.
    Finished(Name),
    /// This array holds the sums at the path, by these indices.
    Computed {
        path: Path,
        sums: Name,
        indices: Vec<Name>,
        /// Whether a NaN in it may come from a term that the program leaves out.
        doubts_nan: bool,
    },
}

struct Separator<'a> {
    builder: Builder<'a, Core>,
    aliases: &'a Aliases,
    in_map: bool,
    demands: Vec<Demand>,
    /// The keys of what is left of the maps, which may have products further in.
    remains: Vec<Name>,
}

impl Separator<'_> {
    /// Adds the products of a map, and then what is left of it.
    fn separate(&mut self, mut statement: Statement<Core>) {
        while let Some(progress) = self.advance(&statement) {
            let Some(rows) = statement.expression.as_map_mut() else {
                break;
            };
            match progress {
                Progress::Moved(names, arrays) => self.read_instead(rows, &names, &arrays),
                Progress::Finished(sums) => statement.expression = Expression::Atom(sums.into()),
                Progress::Computed {
                    path,
                    sums,
                    indices,
                    doubts_nan,
                } => {
                    let block =
                        path.steps
                            .iter()
                            .fold(&mut rows.body, |block, &(position, number)| {
                                block.statements[position]
                                    .expression
                                    .blocks_mut()
                                    .swap_remove(number)
                            });
                    let sum = block.statements.remove(path.position);
                    self.builder.enter();
                    self.replace_sum(sum, path.output, (sums, &atoms(&indices)), doubts_nan);
                    let replacement = self.builder.leave(Vec::new(), Vec::new()).statements;
                    block
                        .statements
                        .splice(path.position..path.position, replacement);
                }
            }
        }
        self.remains.push(statement.key());
        self.builder.push(statement);
    }

    fn advance(&mut self, statement: &Statement<Core>) -> Option<Progress> {
        let rows = statement
            .expression
            .as_map()
            .filter(|_| has_candidates(statement))?;
        let scopes = Scopes::of(self.builder.names, &rows.body);
        let candidates = candidates(statement, &|value| scopes.binds(value));
        let levels = candidates
            .iter()
            .flat_map(|own| own.around.iter().chain(&own.terms));
        let variance = Variance::of(
            &scopes,
            &rows.body,
            levels.filter_map(Level::map).map(Map::index),
        );
        candidates.iter().find_map(|candidate| {
            let factors = factors(candidate, &scopes, &variance)?;
            self.after_checks(statement, |this| {
                match factors[0].outermost.iter().all(|own| is_light(own)) {
                    true => Some(this.take_out(&scopes, candidate, &factors)),
                    false => this.move_out(&scopes, rows, &factors[0].outermost),
                }
            })
        })
    }

    /// What comes out of a map waits for the checks that the map did.
    fn after_checks<T>(
        &mut self,
        statement: &Statement<Core>,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.builder.enter();
        let built = build(self);
        let added = self.builder.leave(Vec::new(), Vec::new()).statements;
        self.builder
            .guarded(&statement.guards, |builder| builder.extend(added));
        built
    }

    fn take_out(
        &mut self,
        scopes: &Scopes,
        candidate: &Candidate,
        factors @ [left, right]: &[Factor; 2],
    ) -> Progress {
        let (sides, around) = (
            [&left.own, &right.own, &left.terms].map(|maps| widths(maps)),
            [&left.own[..], &right.own].concat(),
        );
        let nest = Block {
            statements: vec![candidate.around[0].holder.clone()],
            ..Block::default()
        };
        let footprints = Footprints::of(self.builder.names, &nest);
        let (builder, operator) = (&mut self.builder, candidate.operator);
        let [n, m, inner] =
            [&sides[0], &sides[1], &sides[2][1..]].map(|widths| volume(builder, widths));
        let multiply = |builder: &mut Builder<Core>, stretch: Stretch| {
            let k = volume(builder, &[&[stretch.count], &sides[2][1..]].concat());
            let [left, right] = [(left, n), (right, m)].map(|(factor, own)| {
                factor.matrix(builder, (scopes, &footprints), stretch, [own, k])
            });
            let right = builder.transpose(right, vec![1, 0]);
            product(builder, operator, [left, right], [n, m, k])
        };
        let in_strips = sides[2].len() > 1 && !self.in_map;
        let flat = if in_strips {
            let ty = builder.names.ty(candidate.operands[0]).element();
            sum_of_strips(builder, ty, [n, m], [sides[2][0], inner], &multiply)
        } else {
            let whole = Stretch {
                start: 0.into(),
                count: sides[2][0],
            };
            multiply(builder, whole)
        };
        let sums = if around.len() == 2 {
            flat
        } else {
            builder.reshape(flat, &widths(&around))
        };

        let doubts_nan = operator == Operator::Multiply && factors.iter().any(Factor::is_masked);
        let is_all = !doubts_nan
            && around.len() == candidate.around.len()
            && around.iter().all(|map| only_inner(map).is_some())
            && left.terms[0].outputs.len() == 1;
        let [left, right] = factors
            .each_ref()
            .map(|factor| !in_strips && !factor.is_free(builder.names, scopes));
        self.demands.push(Demand {
            sides,
            is_stored: [!is_all, left, right],
            assumptions: candidate.assumptions.clone(),
        });
        if is_all {
            return Progress::Finished(sums);
        }
        Progress::Computed {
            path: candidate.path.clone(),
            sums,
            indices: around.iter().map(|map| map.index()).collect(),
            doubts_nan,
        }
    }

    /// Runs some of a body's statements in a map of their own, which collects what the costly ones give.
    fn move_out(
        &mut self,
        scopes: &Scopes,
        rows: &Map<Core>,
        statements: &[&Statement<Core>],
    ) -> Option<Progress> {
        let moved: Vec<Name> = statements
            .iter()
            .filter(|own| !is_light(own))
            .flat_map(|own| own.names.iter().copied())
            .collect();
        let is_regular = |name: &Name| {
            !self
                .builder
                .names
                .shape(*name)
                .iter()
                .any(|size| scopes.binds(*size))
        };
        if !moved
            .iter()
            .all(|name| is_regular(name) && !self.aliases.is_ever_consumed(*name))
        {
            return None;
        }
        let body = Block {
            parameters: vec![rows.index()],
            statements: statements.iter().copied().cloned().collect(),
            results: atoms(&moved),
        };
        self.builder.enter();
        let arrays = self.builder.tabulate(rows.width(), |builder, index| {
            builder.inline(&body, &[index])
        });
        self.builder
            .leave(Vec::new(), Vec::new())
            .statements
            .into_iter()
            .for_each(|map| self.separate(map));
        Some(Progress::Moved(moved, arrays))
    }

    fn read_instead(&mut self, rows: &mut Map<Core>, names: &[Name], arrays: &[Name]) {
        let index = rows.index().into();
        self.builder.enter();
        for statement in std::mem::take(&mut rows.body.statements) {
            let Some(first) = names.iter().position(|name| *name == statement.key()) else {
                self.builder.push(statement);
                continue;
            };
            for (&name, &array) in statement.names.iter().zip(&arrays[first..]) {
                let slice = Dimension::prefix(&[index], self.builder.names.shape(array));
                self.builder
                    .bind_to(vec![name], Expression::Index { array, slice });
            }
        }
        rows.body.statements = self.builder.leave(Vec::new(), Vec::new()).statements;
    }

    /// Adds a sum's statement without one of its outputs, and a read of that.
    fn replace_sum(
        &mut self,
        mut statement: Statement<Core>,
        output: usize,
        (sums, indices): (Name, &[Atom]),
        doubts_nan: bool,
    ) {
        let (original, guards) = (statement.clone(), statement.guards.clone());
        let Some(sum) = statement.expression.as_map_mut() else {
            return self.builder.push(statement);
        };
        let (taken, given) = (sum.outputs[..output].iter()).fold((0, 0), |(taken, given), own| {
            (taken + own.takes(), given + own.gives())
        });
        sum.outputs.remove(output);
        sum.body.results.remove(taken);
        let name = statement.names.remove(given);
        self.builder.guarded(&guards, |builder| {
            let mut value = builder.index(sums, indices);
            if doubts_nan {
                let (is_nan, read) = (builder.unary(Operator::IsNan, value), value);
                let again = Block {
                    parameters: Vec::new(),
                    statements: vec![original],
                    results: vec![name.into()],
                };
                value = builder.branch(
                    is_nan,
                    |builder| builder.inline(&again, &[]),
                    |_| vec![read.into()],
                )[0];
            }
            builder.bind_to(vec![name], Expression::Atom(value.into()));
        });
        self.builder
            .extend(Some(statement).filter(|rest| !rest.names.is_empty()));
    }
}

/// Adds up the products of strips of `total` terms, each of which has `inner` more inside it.
fn sum_of_strips(
    builder: &mut Builder<Core>,
    ty: ScalarType,
    [n, m]: [Atom; 2],
    [total, inner]: [Atom; 2],
    multiply: &dyn Fn(&mut Builder<Core>, Stretch) -> Name,
) -> Name {
    use Operator::*;
    // Each strip also costs a pass over the result.
    let (area, sides) = (builder.binary(Multiply, n, m), builder.binary(Add, n, m));
    let room = builder.binary(Multiply, area, 8);
    let (room, each) = (
        builder.binary(Max, room, STRIP_ELEMENTS),
        builder.binary(Multiply, sides, inner),
    );
    let each = builder.binary(Max, each, 1);
    let length = builder.binary(Quotient, room, each);
    let length = builder.binary(Add, length, 1);
    let (strips, zeros) = (
        builder.strips(total, length),
        builder.replicate(&[n, m], Scalar::zero(ty).into()),
    );
    builder.repeat(
        strips.count,
        vec![zeros.into()],
        |builder, strip, before| {
            let (start, count) = builder.strip(strips, strip);
            let part = multiply(builder, Stretch { start, count });
            atoms(&builder.tabulate(n, |builder, row| {
                atoms(&builder.tabulate(m, |builder, column| {
                    let [old, new] =
                        [before[0], part].map(|array| builder.index(array, &[row, column]));
                    vec![builder.binary(Add, old, new)]
                }))
            }))
        },
    )[0]
}

/// In the form that [`crate::products::Product`] recognises.
fn product(
    builder: &mut Builder<Core>,
    operator: Operator,
    [left, right]: [Name; 2],
    [n, m, k]: [Atom; 3],
) -> Name {
    let zero = Scalar::zero(builder.names.ty(left).element());
    builder.tabulate(n, |builder, row| {
        atoms(&builder.tabulate(m, |builder, column| {
            let sum = Output::Reduce(builder.monoid(Operator::Add, zero));
            atoms(&builder.map(k, vec![sum], |builder, term, _| {
                let (a, b) = (
                    builder.index(left, &[row, term]),
                    builder.index(right, &[term, column]),
                );
                vec![builder.binary(operator, a, b)]
            }))
        }))
    })[0]
}
