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
//! A factor that is only read becomes a view, as `b = transpose ws` does here, and any other is computed
//! beforehand. If that takes the results of other maps in the body, those first move to a map of their
//! own. The program keeps the original for sizes that are too small to gain, or too large to store.

use crate::place::Placed;
use crate::products::{only_inner, summed_product};
use arrc_ir::query::{Aliases, Scopes, Variance};
use arrc_ir::*;

/// A product pays if no side is shorter than this, and it has this many multiplications.
const SHORTEST_SIDE: i64 = 4;
const LEAST_WORK: f64 = 4096.0;
/// The most elements in a matrix that the program itself would not have stored.
const MOST_ELEMENTS: f64 = (1 << 27) as f64;

pub struct SeparateProducts;

impl Pass for SeparateProducts {
    type From = Placed;
    type To = Placed;
    const NAME: &'static str = "separate-products";

    fn run(&self, mut placed: Placed) -> Result<Placed, PassError> {
        let program = &mut placed.program;
        for position in 0..program.functions.len() {
            let mut sums = |statement: &Statement<Core>| {
                statement
                    .expression
                    .as_map()
                    .is_some_and(|map| candidates(map).next().is_some())
            };
            if program.functions[position].body.any(&mut sums) {
                let aliases = Aliases::of(program, &program.functions[position]);
                rewrite(
                    &mut program.names,
                    &aliases,
                    &mut program.functions[position].body.statements,
                );
            }
        }
        Ok(placed)
    }
}

fn rewrite(names: &mut Names, aliases: &Aliases, statements: &mut Vec<Statement<Core>>) {
    let inside = |names: &mut Names, statement: &mut Statement<Core>| {
        statement
            .expression
            .blocks_mut()
            .into_iter()
            .for_each(|block| rewrite(names, aliases, &mut block.statements))
    };
    for mut statement in std::mem::take(statements) {
        let mut separator = Separator {
            builder: Builder::new(names, statement.origin),
            aliases,
            sizes: Vec::new(),
        };
        if statement
            .expression
            .as_map()
            .is_some_and(|map| candidates(map).next().is_some())
        {
            separator.separate(statement.clone());
        }
        let (mut separated, sizes) = (separator.builder.finish(), separator.sizes);
        if sizes.is_empty() {
            inside(names, &mut statement);
        } else {
            separated.iter_mut().for_each(|own| inside(names, own));
            let arm = |statements| Block {
                parameters: Vec::new(),
                statements,
                results: atoms(&statement.names),
            };
            let [then, otherwise] = [separated, vec![statement.clone()]]
                .map(|statements| arm(statements).renamed(names));
            let mut builder = Builder::new(names, statement.origin);
            statement.expression = Expression::If {
                condition: is_worthwhile(&mut builder, &sizes),
                then,
                otherwise,
            };
            statements.extend(builder.finish());
        }
        statements.push(statement);
    }
}

/// Whether all the products have room and none is empty, and at least one pays.
fn is_worthwhile(builder: &mut Builder<Core>, sizes: &[[Atom; 3]]) -> Atom {
    let (mut all_fit, mut any_pays) = (Atom::from(true), Atom::from(false));
    for sides in sizes {
        let [n, m, k] = sides.map(|side| builder.unary(Operator::Convert(ScalarType::F64), side));
        let areas = [(n, m), (n, k), (k, m)]
            .map(|(rows, columns)| builder.binary(Operator::Multiply, rows, columns));
        let (work, number) = (builder.binary(Operator::Multiply, areas[0], k), |value| {
            Scalar::from_f64(ScalarType::F64, value)
        });
        let mut pays = builder.binary(Operator::LessEqual, number(LEAST_WORK), work);
        for (side, area) in sides.iter().zip(areas) {
            let (long, filled) = (
                builder.binary(Operator::LessEqual, SHORTEST_SIDE, *side),
                builder.binary(Operator::Less, 0, *side),
            );
            let small = builder.binary(Operator::LessEqual, area, number(MOST_ELEMENTS));
            let fits = builder.binary(Operator::And, filled, small);
            (pays, all_fit) = (
                builder.binary(Operator::And, pays, long),
                builder.binary(Operator::And, all_fit, fits),
            );
        }
        any_pays = builder.binary(Operator::Or, any_pays, pays);
    }
    builder.binary(Operator::And, all_fit, any_pays)
}

/// A sum of products two maps down: the positions of the middle map, of the sum, and of its output.
fn candidates(rows: &Map<Core>) -> impl Iterator<Item = [usize; 3]> {
    fn inner(map: &Map<Core>) -> impl Iterator<Item = (usize, &Map<Core>)> {
        map.body
            .statements
            .iter()
            .enumerate()
            .filter_map(|(position, statement)| Some((position, statement.expression.as_map()?)))
    }
    inner(rows).flat_map(|(middle, columns)| {
        inner(columns).flat_map(move |(last, sum)| {
            (0..sum.outputs.len())
                .filter(|output| summed_product(sum, *output).is_some())
                .map(move |output| [middle, last, output])
        })
    })
}

/// Whether a statement costs so little that it may be repeated.
fn is_light(statement: &Statement<Core>) -> bool {
    use Expression::*;
    !statement.any(&mut |inner| {
        !matches!(
            inner.expression,
            Atom(_)
                | Scalar(..)
                | Check { .. }
                | Index { .. }
                | Transpose { .. }
                | Coerce(_)
                | If { .. }
        )
    })
}

/// Whether a statement is a map that only makes new values.
fn is_movable(statement: &Statement<Core>) -> bool {
    let makes = |output: &Output<Core>| {
        matches!(
            output,
            Output::Collect | Output::Reduce(_) | Output::Scan(_)
        )
    };
    statement
        .expression
        .as_map()
        .is_some_and(|map| map.outputs.iter().all(makes))
        && !statement.any(&mut |inner| matches!(inner.expression, Expression::Trace { .. }))
}

/// One operand of a product, and what it takes to compute: before the sum, and within it.
struct Factor<'a> {
    value: Name,
    /// The map whose index it varies with, and the sum.
    maps: [&'a Map<Core>; 2],
    before: Vec<&'a Statement<Core>>,
    within: Vec<&'a Statement<Core>>,
}

enum Progress {
    /// These statements of the body have moved to a map of their own, and these arrays hold their results.
    Moved(Vec<Name>, Vec<Name>),
    /// This array holds the sums of a candidate.
    Computed([usize; 3], Name),
}

struct Separator<'a> {
    builder: Builder<'a, Core>,
    aliases: &'a Aliases,
    /// The sides of each product.
    sizes: Vec<[Atom; 3]>,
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
                Progress::Computed(_, product)
                    if only_inner(rows)
                        .and_then(only_inner)
                        .is_some_and(|sum| sum.outputs.len() == 1) =>
                {
                    statement.expression = Expression::Atom(product.into())
                }
                Progress::Computed(place, product) => {
                    replace_sum(rows, place, product).unwrap_or(())
                }
            }
        }
        self.builder.push(statement);
    }

    fn advance(&mut self, statement: &Statement<Core>) -> Option<Progress> {
        let rows = statement.expression.as_map()?;
        let scopes = Scopes::of(self.builder.names, &rows.body);
        let advance =
            |place| self.after_checks(statement, |this| this.try_candidate(&scopes, rows, place));
        candidates(rows).find_map(advance)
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

    fn try_candidate(
        &mut self,
        scopes: &Scopes,
        rows: &Map<Core>,
        place @ [middle, last, output]: [usize; 3],
    ) -> Option<Progress> {
        let columns = rows.body.statements[middle].expression.as_map()?;
        let sum = columns.body.statements[last].expression.as_map()?;
        let ((operator, mut operands), sides) = (
            summed_product(sum, output)?,
            [rows, columns, sum].map(Map::width),
        );
        let variance = Variance::of(scopes, &rows.body, [rows.index(), columns.index()]);
        if variance.varies_with(operands[0], columns.index()) {
            operands.reverse();
        }
        let varies = operands
            .map(|operand| [rows, columns].map(|map| variance.varies_with(operand, map.index())));
        if varies != [[true, false], [false, true]] || sides.iter().any(|side| scopes.binds(*side))
        {
            return None;
        }
        // The checks that guard the maps themselves come before their factors too.
        let guards = [
            &rows.body.statements[middle].guards[..],
            &columns.body.statements[last].guards,
        ]
        .concat();
        let guards = || {
            guards
                .iter()
                .copied()
                .filter(|guard| !variance.varies(*guard))
        };
        let factor = |(value, own)| {
            let all = rows.body.statements[..middle]
                .iter()
                .chain(&columns.body.statements[..last])
                .chain(&sum.body.statements);
            let needed = scopes
                .needed_statements(all, guards().chain([value]), &[])
                .into_iter();
            let (within, before) = needed.partition(|statement| {
                scopes.is_bound_within(&columns.body.statements[last], statement.key())
            });
            Factor {
                value,
                maps: [own, sum],
                before,
                within,
            }
        };
        let [left, right] = [(operands[0], rows), (operands[1], columns)].map(factor);
        let needed = || {
            [&left, &right]
                .into_iter()
                .flat_map(|factor| factor.before.iter().chain(&factor.within))
        };
        if !needed().all(|statement| is_light(statement) || is_movable(statement)) {
            return None;
        }
        let is_outermost = |statement: &&Statement<Core>| {
            !scopes.is_bound_within(&rows.body.statements[middle], statement.key())
        };
        let outermost: Vec<&Statement<Core>> =
            left.before.iter().copied().filter(is_outermost).collect();
        if !outermost.iter().all(|statement| is_light(statement)) {
            return self.move_out(scopes, rows, &outermost);
        }
        let [left, right] = [left, right].map(|factor| {
            self.view_of(scopes, &factor)
                .unwrap_or_else(|| self.compute(&factor))
        });
        let right = self.builder.transpose(right, vec![1, 0]);
        self.sizes.push(sides);
        Some(Progress::Computed(
            place,
            self.product(operator, [left, right], sides),
        ))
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

    /// The factor as a slice of an array from outside, if it is only a read of one.
    fn view_of(&mut self, scopes: &Scopes, factor: &Factor) -> Option<Name> {
        let (mut array, mut slice, mut guards) = (factor.value, Vec::new(), Vec::new());
        for statement in factor.before.iter().chain(&factor.within).rev() {
            let Expression::Index {
                array: source,
                slice: outer,
            } = &statement.expression
            else {
                return None;
            };
            let mut inner = std::mem::take(&mut slice).into_iter();
            let compose = |dimension: &Dimension| match *dimension {
                Dimension::At(index) => Some(index),
                Dimension::Range { start, step, .. } => inner
                    .next()
                    .filter(|_| (start, step) == (0.into(), 1.into())),
            };
            slice = outer
                .iter()
                .map(compose)
                .collect::<Option<_>>()
                .filter(|_| statement.key() == array)?;
            array = *source;
            guards.extend(&statement.guards);
        }
        let indices = factor.maps.map(|map| Atom::from(map.index()));
        let [first, second] = indices.map(|index| slice.iter().position(|own| *own == index));
        if slice.iter().filter(|own| scopes.binds(**own)).count() != 2 {
            return None;
        }
        let (first, second) = (first?, second?);
        let mut cuts: Vec<Dimension> = slice.into_iter().map(Dimension::At).collect();
        [cuts[first], cuts[second]] = factor.maps.map(|map| Dimension::all(map.width()));
        let view = self
            .builder
            .guarded(&guards, |builder| builder.slice(array, cuts));
        Some(if first < second {
            view
        } else {
            self.builder.transpose(view, vec![1, 0])
        })
    }

    fn compute(
        &mut self,
        Factor {
            value,
            maps: [outer, sum],
            before,
            within,
        }: &Factor,
    ) -> Name {
        let mut substitution = Substitution::default();
        let copy = |builder: &mut Builder<Core>,
                    substitution: &mut Substitution,
                    statements: &[&Statement<Core>]| {
            for statement in statements {
                let copy = substitution.copy_statement(builder.names, statement);
                builder.push(copy);
            }
        };
        self.builder.tabulate(outer.width(), |builder, index| {
            substitution.insert(outer.index(), index);
            copy(builder, &mut substitution, before);
            atoms(&builder.tabulate(sum.width(), |builder, index| {
                substitution.insert(sum.index(), index);
                copy(builder, &mut substitution, within);
                vec![substitution.atom((*value).into())]
            }))
        })[0]
    }

    fn product(
        &mut self,
        operator: Operator,
        [left, right]: [Name; 2],
        [n, m, k]: [Atom; 3],
    ) -> Name {
        let zero = Scalar::zero(self.builder.names.ty(left).element());
        self.builder.tabulate(n, |builder, row| {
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
}

fn replace_sum(
    rows: &mut Map<Core>,
    [middle, last, output]: [usize; 3],
    product: Name,
) -> Option<()> {
    let row = rows.index();
    let columns = rows.body.statements[middle].expression.as_map_mut()?;
    let slice = [row, columns.index()]
        .map(|index| Dimension::At(index.into()))
        .into();
    let statement = &mut columns.body.statements[last];
    let sum = statement.expression.as_map_mut()?;
    let (_, taken, given) = sum.shares().nth(output)?;
    sum.outputs.remove(output);
    sum.body.results.remove(taken.start);
    let (names, expression) = (
        vec![statement.names.remove(given.start)],
        Expression::Index {
            array: product,
            slice,
        },
    );
    let read = Statement {
        names,
        expression,
        guards: statement.guards.clone(),
        origin: statement.origin,
    };
    let replaced = last..last + usize::from(statement.names.is_empty());
    columns.body.statements.splice(replaced, [read]);
    Some(())
}
