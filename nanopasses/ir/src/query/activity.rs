//! Which values need a derivative.

use super::{Scopes, fact};
use crate::*;
use arrc_analyses::activity;
use rustc_hash::FxHashSet;

/// The names that depend differentiably on the inputs, and on which the outputs do.
///
/// Integers are differentiated as reals are. Indices, sizes, conditions and bounds carry no derivative.
pub struct Activity {
    active: FxHashSet<arrc_analyses::Name>,
}

struct Extractor<'a> {
    names: &'a Names,
    flows: Vec<(arrc_analyses::Name, arrc_analyses::Name)>,
}

impl Extractor<'_> {
    fn flow(&mut self, from: impl Into<Atom>, to: Name) {
        if let Some(from) = from
            .into()
            .name()
            .filter(|&from| Activity::admits(self.names.ty(from)) && Activity::admits(self.names.ty(to)))
        {
            self.flows.push((fact(from), fact(to)));
        }
    }

    fn pairwise<A: Into<Atom> + Copy>(&mut self, from: &[A], to: &[Name]) {
        from.iter().zip(to).for_each(|(&from, &to)| self.flow(from, to));
    }

    fn all_to_all<A: Into<Atom> + Copy>(&mut self, from: &[A], to: &[Name]) {
        from.iter().for_each(|&from| to.iter().for_each(|&to| self.flow(from, to)));
    }

    /// Whatever reaches a component of the result may also be either operand of the operator.
    fn monoid<L: Language>(&mut self, monoid: &Monoid<L>, results: &[Name]) {
        self.pairwise(&monoid.neutral, results);
        self.pairwise(&monoid.operator.results, results);
        monoid.operator.parameters.chunks(results.len().max(1)).for_each(|side| self.pairwise(results, side));
    }

    fn map<L: Language>(&mut self, map: &Map<L>, bound: &[Name]) {
        let mut lent = map.accumulators().iter();
        for (output, taken, given) in map.shares() {
            let names = &bound[given];
            self.pairwise(&map.body.results[taken.end - names.len()..taken.end], names);
            match output {
                Output::Write(target) => self.pairwise(&target.arrays, names),
                Output::Accumulator(accumulator) => {
                    lent.next().into_iter().for_each(|&parameter| self.flow(*accumulator, parameter))
                }
                _ => {}
            }
            output.monoid().into_iter().for_each(|monoid| self.monoid(monoid, names));
        }
    }

    fn statement<L: Language>(&mut self, statement: &Statement<L>) {
        let bound = &statement.names[..];
        match &statement.expression {
            Expression::Check { .. } | Expression::Constants(_) | Expression::Blank | Expression::Iota { .. } => {}
            Expression::Atom(value) | Expression::Opaque(value) | Expression::Replicate(value) => {
                self.flow(*value, bound[0])
            }
            Expression::Trace { values, .. } => self.pairwise(values, bound),
            Expression::Scalar(_, values)
            | Expression::Literal(values)
            | Expression::Call { arguments: values, .. } => self.all_to_all(values, bound),
            Expression::Concat(arrays) => self.all_to_all(arrays, bound),
            Expression::Copy(array)
            | Expression::Reshape(array)
            | Expression::Coerce(array)
            | Expression::Index { array, .. }
            | Expression::Transpose { array, .. } => {
                self.flow(*array, bound[0]);
            }
            Expression::Update { array, value, .. } => self.all_to_all(&[(*array).into(), *value], bound),
            Expression::Accumulate { accumulator, values, .. } => {
                self.flow(*accumulator, bound[0]);
                self.all_to_all(values, bound);
            }
            Expression::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| self.pairwise(&arm.results, bound))
            }
            Expression::Loop { form, initial, body } => {
                let carried = &body.parameters[form.counters()..];
                self.pairwise(initial, carried);
                self.pairwise(&body.results, carried);
                self.pairwise(carried, bound);
            }
            Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => self.map(map, bound),
            Expression::WithAccumulators { targets, body } => {
                let mut rest = bound;
                for ((target, &parameter), &result) in targets.iter().zip(&body.parameters).zip(&body.results) {
                    let (arrays, later) = rest.split_at(target.arrays.len());
                    self.all_to_all(&target.arrays, &[parameter]);
                    self.all_to_all(&[result], arrays);
                    target.combine.iter().for_each(|monoid| self.monoid(monoid, arrays));
                    rest = later;
                }
                self.pairwise(&body.results[targets.len()..], rest);
            }
            Expression::Derivative { function, arguments, seeds, .. } => {
                for inputs in [arguments, seeds] {
                    self.all_to_all(inputs, bound);
                }
                self.all_to_all(Scopes::of(self.names, function).free(), bound);
            }
            Expression::CustomRule { function, arguments, .. } => {
                self.pairwise(arguments, &function.parameters);
                self.pairwise(&function.results, bound);
                // The rule may find a sensitivity where the function's own code shows none.
                self.all_to_all(arguments, bound);
            }
        }
    }
}

impl Activity {
    /// `inputs` are parameters or free variables of the block.
    pub fn of<L: Language>(names: &Names, block: &Block<L>, inputs: &[Name], outputs: &[Atom]) -> Self {
        let mut extractor = Extractor { names, flows: Vec::new() };
        block.for_each_statement(&mut |statement| extractor.statement(statement));
        let inputs = inputs.iter().copied().filter(|&input| Self::admits(names.ty(input))).map(fact).collect();
        let outputs = outputs.iter().filter_map(|output| output.name()).map(fact).collect();
        Self { active: activity::Facts { inputs, outputs, flows: extractor.flows }.active() }
    }

    /// Whether values of a type can have a derivative.
    pub fn admits(ty: &Type) -> bool {
        ty.accumulator().is_some() || ty.element() != ScalarType::Bool
    }

    pub fn is_active(&self, value: impl Into<Atom>) -> bool {
        value.into().name().is_some_and(|name| self.active.contains(&fact(name)))
    }
}
