//! Makes a matrix of each operand of a product: a view where it is only a read, and otherwise a new array.
//! Its rows run over the maps that it varies with, and its columns over the terms of the sums.

use super::nest::{Candidate, Level, Opening};
use super::views::{Read, Stretch};
use arrc_ir::query::{Footprints, Motion, Scopes, Variance};
use arrc_ir::*;

/// One step in computing an element.
#[derive(Clone, Copy)]
enum Step<'a> {
    Open(&'a Map<Core>),
    Run(&'a Statement<Core>),
    /// The element is 0 unless the condition has this value.
    Mask(Atom, bool),
}

pub struct Factor<'a> {
    value: Name,
    pub own: Vec<&'a Map<Core>>,
    pub terms: Vec<&'a Map<Core>>,
    /// In the order of the program.
    steps: Vec<Step<'a>>,
    /// The statements that it needs of the outermost map's body.
    pub outermost: Vec<&'a Statement<Core>>,
    /// The keys of the last of its own maps, and of the last sum.
    innermost: [Name; 2],
}

/// Whether a statement costs so little that it may be repeated.
pub fn is_light(statement: &Statement<Core>) -> bool {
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

/// Whether a statement only makes new values.
fn is_movable(statement: &Statement<Core>) -> bool {
    let makes = |output: &Output<Core>| {
        matches!(
            output,
            Output::Collect | Output::Reduce(_) | Output::Scan(_)
        )
    };
    let only_makes = match &statement.expression {
        Expression::Map(map) => map.outputs.iter().all(makes),
        other => matches!(other, Expression::Reshape(_)),
    };
    only_makes && !statement.any(&mut |inner| matches!(inner.expression, Expression::Trace { .. }))
}

pub fn widths(maps: &[&Map<Core>]) -> Vec<Atom> {
    maps.iter().map(|map| map.width()).collect()
}

/// The factor that varies with the outermost map alone, and the one that varies with all the others around the sum.
pub fn factors<'a>(
    candidate: &Candidate<'a>,
    scopes: &Scopes,
    variance: &Variance,
) -> Option<[Factor<'a>; 2]> {
    let maps = |levels: &[Level<'a>]| levels.iter().filter_map(Level::map).collect::<Vec<_>>();
    let (around, terms) = (maps(&candidate.around), maps(&candidate.terms));
    let sides = [&around[..1], &around[1..]];
    let varies = |value: Atom, side: usize| {
        let with = |name| {
            sides[side]
                .iter()
                .any(|map| variance.varies_with(name, map.index()))
        };
        value.name().is_some_and(with)
    };
    let mut operands = candidate.operands;
    if varies(operands[0].into(), 1) {
        operands.reverse();
    }
    let is_apart = [0, 1].into_iter().all(|side| {
        (sides[side].iter()).all(|map| variance.varies_with(operands[side], map.index()))
            && !varies(operands[side].into(), 1 - side)
    });
    let conditions = candidate
        .terms
        .iter()
        .filter_map(|level| match level.opening {
            Opening::Arm(condition, _) => Some(condition),
            Opening::Map(_) => None,
        });
    let mut shared = conditions.chain(atoms(&candidate.guards));
    if !is_apart
        || shared.any(|value| varies(value, 0) && varies(value, 1))
        || around
            .iter()
            .chain(&terms)
            .any(|map| scopes.binds(map.width()))
    {
        return None;
    }

    let last = |levels: &[Level]| {
        Some(
            levels
                .iter()
                .rfind(|level| level.map().is_some())?
                .holder
                .key(),
        )
    };
    let levels = || candidate.around.iter().chain(&candidate.terms);
    let factor = |side: usize| {
        let is_own = |value: Atom| !varies(value, 1 - side);
        let mask = |(position, level): (usize, &Level)| match level.opening {
            Opening::Arm(condition, holds)
                if position >= candidate.around.len() && is_own(condition) =>
            {
                Some((condition, holds))
            }
            _ => None,
        };
        // The checks that guard the maps themselves come before their factors too.
        let of_maps = (candidate.around[1..].iter().chain(&candidate.terms[..1]))
            .flat_map(|level| &level.holder.guards)
            .filter(|guard| !variance.varies(**guard));
        let guards = candidate
            .guards
            .iter()
            .filter(|guard| is_own((**guard).into()));
        let masks = levels()
            .enumerate()
            .filter_map(mask)
            .filter_map(|(condition, _)| condition.name());
        let wanted = of_maps
            .chain(guards)
            .copied()
            .chain(masks)
            .chain([operands[side]]);
        let needed =
            scopes.needed_statements(levels().flat_map(|level| level.statements), wanted, &[]);

        let (mut steps, mut outermost, mut is_speculative) = (Vec::new(), Vec::new(), false);
        let mut needed = needed.into_iter().peekable();
        for (position, level) in levels().enumerate() {
            match (level.map(), mask((position, level))) {
                (Some(map), _)
                    if sides[1 - side]
                        .iter()
                        .any(|other| other.index() == map.index()) => {}
                (Some(map), _) => steps.push(Step::Open(map)),
                (None, Some((condition, holds))) => {
                    steps.extend(condition.name().map(|_| Step::Mask(condition, holds)))
                }
                (None, None) => is_speculative = true,
            }
            for statement in level.statements {
                if needed
                    .next_if(|next| next.key() == statement.key())
                    .is_none()
                {
                    continue;
                }
                // Under a branch that this factor cannot take, it runs where the program would not have.
                let may_fail = statement
                    .any(&mut |inner| matches!(inner.expression, Expression::Check { .. }));
                if is_speculative && (may_fail || !is_light(statement))
                    || !is_light(statement) && !is_movable(statement)
                {
                    return None;
                }
                steps.push(Step::Run(statement));
                outermost.extend((position == 0).then_some(statement));
            }
        }
        let factor = Factor {
            value: operands[side],
            own: sides[side].to_vec(),
            terms: terms.clone(),
            steps,
            outermost,
            innermost: [
                last([&candidate.around[..1], &candidate.around][side])?,
                last(&candidate.terms)?,
            ],
        };
        (factor.is_light()
            || !factor.is_masked()
            || side == 0 && !factor.outermost.iter().all(|own| is_light(own)))
        .then_some(factor)
    };
    Some([factor(0)?, factor(1)?])
}

impl<'a> Factor<'a> {
    fn statements(&self) -> impl Iterator<Item = &'a Statement<Core>> {
        self.steps.iter().filter_map(|step| match step {
            Step::Run(statement) => Some(*statement),
            _ => None,
        })
    }

    fn is_light(&self) -> bool {
        self.statements().all(is_light)
    }

    pub fn is_masked(&self) -> bool {
        self.steps.iter().any(|step| matches!(step, Step::Mask(..)))
    }

    fn read(&self, names: &Names, scopes: &Scopes) -> Option<Read> {
        let indices: Vec<Name> = self
            .own
            .iter()
            .chain(&self.terms)
            .map(|map| map.index())
            .collect();
        Read::of(
            names,
            scopes,
            &self.statements().collect::<Vec<_>>(),
            self.value,
            &indices,
        )
        .filter(|_| !self.is_masked())
    }

    /// Whether its matrix takes no memory.
    pub fn is_free(&self, names: &Names, scopes: &Scopes) -> bool {
        self.read(names, scopes)
            .is_some_and(|read| read.is_matrix(scopes))
    }

    /// `stretch` is that of the first sum.
    fn range(&self, map: &Map<Core>, stretch: Stretch) -> Stretch {
        if map.index() == self.terms[0].index() {
            stretch
        } else {
            Stretch {
                start: 0.into(),
                count: map.width(),
            }
        }
    }

    /// Its matrix, which has this shape.
    pub fn matrix(
        &self,
        builder: &mut Builder<Core>,
        (scopes, footprints): (&Scopes, &Footprints),
        stretch: Stretch,
        shape: [Atom; 2],
    ) -> Name {
        let flat = |builder: &mut Builder<Core>, array: Name, shape: [Atom; 2]| {
            if builder.names.shape(array) == shape {
                array
            } else {
                builder.reshape(array, &shape)
            }
        };
        let compute = |builder: &mut Builder<Core>, terms_first: bool| {
            let array = self.compute(builder, stretch, terms_first);
            if terms_first {
                let matrix = flat(builder, array, [shape[1], shape[0]]);
                builder.transpose(matrix, vec![1, 0])
            } else {
                flat(builder, array, shape)
            }
        };
        if let Some(read) = self.read(builder.names, scopes) {
            let maps = self.own.iter().chain(&self.terms);
            let view = read.view(
                builder,
                &maps
                    .map(|map| (map.index(), self.range(map, stretch)))
                    .collect::<Vec<_>>(),
            );
            return flat(builder, view, shape);
        }
        // The innermost loop gets the vectors, so it should walk along memory, and be long.
        let walks = self.innermost.map(|key| {
            let mut walks = |inner: &Statement<Core>| {
                matches!(&inner.expression, Expression::Index { slice, .. }
                    if matches!(slice.last(), Some(&Dimension::At(at)) if footprints.motion(at, key) == Motion::By(1.into())))
            };
            self.statements().any(|statement| statement.any(&mut walks))
        });
        match walks {
            [true, true] if self.is_light() => {
                let [own, term] = [&self.own, &self.terms].map(|maps| maps[maps.len() - 1].width());
                let is_longer = builder.binary(Operator::Less, term, own);
                let arm = |terms_first| {
                    move |builder: &mut Builder<Core>| vec![compute(builder, terms_first).into()]
                };
                builder.branch(is_longer, arm(true), arm(false))[0]
            }
            [walks, _] => compute(builder, walks && self.is_light()),
        }
    }

    fn compute(&self, builder: &mut Builder<Core>, stretch: Stretch, terms_first: bool) -> Name {
        let groups = if terms_first {
            [&self.terms, &self.own]
        } else {
            [&self.own, &self.terms]
        };
        let opened = groups.into_iter().flatten().map(|map| Step::Open(map));
        let rest = self
            .steps
            .iter()
            .copied()
            .filter(|step| !matches!(step, Step::Open(_)));
        let steps = if self.is_light() {
            opened.chain(rest).collect()
        } else {
            self.steps.clone()
        };
        let array = self.follow(builder, &steps, stretch, &mut Substitution::default());
        array.name().expect("a factor has a map")
    }

    fn follow(
        &self,
        builder: &mut Builder<Core>,
        mut steps: &[Step],
        stretch: Stretch,
        known: &mut Substitution,
    ) -> Atom {
        while let Some(&step) = steps.split_off_first() {
            match step {
                Step::Run(statement) => {
                    let copy = known.copy_statement(builder.names, statement);
                    builder.push(copy);
                }
                Step::Open(map) => {
                    let Stretch { start, count } = self.range(map, stretch);
                    let rows = builder.tabulate(count, |builder, index| {
                        known.insert(map.index(), builder.binary(Operator::Add, start, index));
                        vec![self.follow(builder, steps, stretch, known)]
                    });
                    return rows[0].into();
                }
                Step::Mask(condition, holds) => {
                    let (mut condition, zero) = (
                        known.atom(condition),
                        Scalar::zero(builder.names.ty(self.value).element()),
                    );
                    if !holds {
                        condition = builder.unary(Operator::Not, condition);
                    }
                    let inside = |builder: &mut Builder<Core>| {
                        vec![self.follow(builder, steps, stretch, known)]
                    };
                    return builder.branch(condition, inside, |_| vec![zero.into()])[0].into();
                }
            }
        }
        known.atom(self.value.into())
    }
}
