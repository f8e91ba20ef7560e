//! Finds the sums of products in a nest of maps, by their form alone.

use crate::products::float_sum;
use arrc_ir::*;

/// The most maps between the outermost one and a sum: a volume's three dimensions.
const MOST_COLUMN_MAPS: usize = 3;

/// What a level of the nest runs under.
#[derive(Clone, Copy)]
pub enum Opening<'a> {
    Map(&'a Map<Core>),
    /// The arm of a branch in which the condition has this value.
    Arm(Atom, bool),
}

/// A block of the nest, as far as the statement that holds the next.
#[derive(Clone, Copy)]
pub struct Level<'a> {
    pub opening: Opening<'a>,
    /// The statement that holds it.
    pub holder: &'a Statement<Core>,
    pub statements: &'a [Statement<Core>],
}

impl<'a> Level<'a> {
    pub fn map(&self) -> Option<&'a Map<Core>> {
        match self.opening {
            Opening::Map(map) => Some(map),
            Opening::Arm(..) => None,
        }
    }
}

/// Where a sum is: the statement and the block of each step down, then its own statement and output.
#[derive(Clone)]
pub struct Path {
    pub steps: Vec<(usize, usize)>,
    pub position: usize,
    pub output: usize,
}

/// A sum of products inside two or more maps.
pub struct Candidate<'a> {
    pub path: Path,
    /// The outermost map's level, and those down to the sum.
    pub around: Vec<Level<'a>>,
    /// The sum's own level, and the sums and branches inside it.
    pub terms: Vec<Level<'a>>,
    pub operator: Operator,
    pub operands: [Name; 2],
    /// The tokens that the product waits for, on its way out of those levels.
    pub guards: Vec<Name>,
    /// The conditions from outside the nest under which the sum has this form.
    pub assumptions: Vec<Atom>,
}

/// `is_inside` tells whether the nest binds a value.
pub fn candidates<'a>(
    nest: &'a Statement<Core>,
    is_inside: &dyn Fn(Atom) -> bool,
) -> Vec<Candidate<'a>> {
    let mut search = Search {
        is_inside,
        steps: Vec::new(),
        around: Vec::new(),
        found: Vec::new(),
    };
    if let Some(rows) = nest.expression.as_map() {
        search.block(Opening::Map(rows), nest, &rows.body);
    }
    search.found
}

struct Search<'a, 'b> {
    is_inside: &'b dyn Fn(Atom) -> bool,
    steps: Vec<(usize, usize)>,
    around: Vec<Level<'a>>,
    found: Vec<Candidate<'a>>,
}

fn is_zero(value: Atom) -> bool {
    value.constant().is_some_and(|value| value.bits() == 0)
}

impl<'a> Search<'a, '_> {
    fn block(&mut self, opening: Opening<'a>, holder: &'a Statement<Core>, block: &'a Block<Core>) {
        for (position, statement) in block.statements.iter().enumerate() {
            self.around.push(Level {
                opening,
                holder,
                statements: &block.statements[..position],
            });
            let maps = self.around.iter().filter_map(Level::map).count();
            let mut inner = Vec::new();
            match &statement.expression {
                Expression::Map(map) => {
                    for output in (0..map.outputs.len()).filter(|_| maps > 1) {
                        let path = Path {
                            steps: self.steps.clone(),
                            position,
                            output,
                        };
                        self.found.extend(self.sum(path, statement));
                    }
                    if maps <= MOST_COLUMN_MAPS && matches!(opening, Opening::Map(_)) {
                        inner.push((Opening::Map(map), &map.body));
                    }
                }
                Expression::If {
                    condition,
                    then,
                    otherwise,
                } if self.is_triangle(*condition) => {
                    inner.push((Opening::Arm(*condition, true), then));
                    inner.push((Opening::Arm(*condition, false), otherwise));
                }
                _ => {}
            }
            for (number, (opening, block)) in inner.into_iter().enumerate() {
                self.steps.push((position, number));
                self.block(opening, statement, block);
                self.steps.pop();
            }
            self.around.pop();
        }
    }

    /// Whether a condition orders two of the maps' indices. Each arm then has much of the matrix, as a causal mask does.
    fn is_triangle(&self, condition: Atom) -> bool {
        let maps = || self.around.iter().filter_map(Level::map);
        let is_index = |value: &Atom| maps().any(|map| *value == map.index().into());
        let mut statements = self.around.iter().flat_map(|level| level.statements);
        statements.any(|statement| {
            condition == statement.key().into()
                && matches!(&statement.expression, Expression::Scalar(Operator::Less | Operator::LessEqual, both) if both.iter().all(is_index))
        })
    }

    /// Follows one output of a map down to its product, through sums and through branches that otherwise give 0.
    fn sum(&self, path: Path, statement: &'a Statement<Core>) -> Option<Candidate<'a>> {
        let map = statement.expression.as_map()?;
        let (mut value, mut block) = (float_sum(map, path.output)?, &map.body);
        let (mut opening, mut holder) = (Opening::Map(map), statement);
        let (mut terms, mut guards, mut assumptions) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            let name = value.name()?;
            let position = (block.statements.iter()).position(|own| own.names.contains(&name))?;
            let next = &block.statements[position];
            let given = next.names.iter().position(|own| *own == name)?;
            guards.extend(&next.guards);
            let level = Level {
                opening,
                holder,
                statements: &block.statements[..position],
            };
            match &next.expression {
                Expression::Atom(same) => {
                    value = *same;
                    continue;
                }
                Expression::Scalar(
                    operator @ (Operator::Multiply | Operator::ChainMultiply),
                    both,
                ) => {
                    // A check may follow the product, and guard only its result.
                    terms.push(Level {
                        statements: &block.statements,
                        ..level
                    });
                    return Some(Candidate {
                        path,
                        around: self.around.clone(),
                        terms,
                        operator: *operator,
                        operands: [both[0].name()?, both[1].name()?],
                        guards,
                        assumptions,
                    });
                }
                Expression::Map(inner) => {
                    let output = inner.shares().position(|(.., own)| own.contains(&given))?;
                    (value, block) = (float_sum(inner, output)?, &inner.body);
                    opening = Opening::Map(inner);
                }
                Expression::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    let holds = !is_zero(then.results[given]);
                    let (arm, other) = if holds {
                        (then, otherwise)
                    } else {
                        (otherwise, then)
                    };
                    opening = if holds && !(self.is_inside)(*condition) {
                        assumptions.push(*condition);
                        Opening::Arm(true.into(), true)
                    } else if is_zero(other.results[given]) {
                        Opening::Arm(*condition, holds)
                    } else {
                        return None;
                    };
                    (value, block) = (arm.results[given], arm);
                }
                _ => return None,
            }
            terms.push(level);
            holder = next;
        }
    }
}
