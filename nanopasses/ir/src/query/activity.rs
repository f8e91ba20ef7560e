//! Which values need a derivative.

use super::facts::{fact, variable};
use super::scopes::Scopes;
use crate::language::Language;
use crate::names::Names;
use crate::tree::*;
use crate::types::{Atom, Name, Type};
use arrc_analyses::activity;
use arrc_values::{Operator, ScalarType};
use rustc_hash::FxHashSet;

/// The names that depend differentiably on the inputs, and on which the outputs do.
///
/// Indices, sizes, conditions and bounds carry no derivative. A `bool` gets one only from another.
pub struct Activity {
    active: FxHashSet<arrc_analyses::Name>,
}

/// The conversions between floats and integers that a derivative must treat as steps.
pub struct Steps(FxHashSet<arrc_analyses::Name>);

/// What a flow from one name to another stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flows {
    Derivatives,
    /// An integer holds the bits of a float, perhaps masked or shifted. These stay out of calls and accumulators.
    Bits,
}

struct Extractor<'a> {
    names: &'a Names,
    kind: Flows,
    /// The functions whose bodies are extracted too. Any other call joins all its arguments to all its results.
    followed: &'a [usize],
    flows: Vec<(arrc_analyses::Name, arrc_analyses::Name)>,
}

/// Whether an operator at a type has a slope other than 0 by some operand.
fn has_slope(operator: Operator, ty: ScalarType) -> bool {
    use Operator::*;
    match operator {
        Equal | NotEqual | Less | LessEqual | IsNan | IsInf | Sign | Ceil | Floor | Trunc
        | Round => false,
        PopCount | LeadingZeros | TrailingZeros | MultiplyHigh | Xor | ShiftRightLogical => false,
        And | Or => ty == ScalarType::Bool,
        _ => true,
    }
}

fn facts(names: &[Name]) -> Vec<arrc_analyses::Name> {
    names.iter().copied().map(fact).collect()
}

impl Extractor<'_> {
    fn flow(&mut self, from: impl Into<Atom>, to: Name) {
        let Some(from) = from.into().name() else {
            return;
        };
        let types = [from, to].map(|name| self.names.ty(name));
        let is_flow = match self.kind {
            _ if types.contains(&&Type::Token) => false,
            Flows::Bits => types.iter().all(|ty| ty.element().is_integer()),
            Flows::Derivatives if types.iter().any(|ty| ty.accumulator().is_some()) => true,
            Flows::Derivatives => {
                (types[0].element() == ScalarType::Bool) == (types[1].element() == ScalarType::Bool)
            }
        };
        self.flows.extend(is_flow.then_some((fact(from), fact(to))));
    }

    fn scalar(&mut self, operator: Operator, operands: &[Atom], result: Name) {
        use Operator::*;
        let passes = match operator {
            // `or(x, x)` is how a step is spelled.
            Or if operands[0] == operands[1] && self.names.ty(result).element().is_integer() => {
                false
            }
            And | Or | Xor | ShiftRightLogical if self.kind == Flows::Bits => true,
            _ => has_slope(operator, self.names.element_of(operands[0])),
        };
        let sloped = match operator {
            _ if !passes => 0,
            Select => 2,
            Ldexp | CopySign | NextAfter | ShiftLeft | ShiftRight | ShiftRightLogical => 1,
            _ => operands.len(),
        };
        self.all_to_all(&operands[..sloped], &[result]);
    }

    fn block<L: Language>(&mut self, functions: &[Function<L>], block: &Block<L>) {
        block.for_each_statement(&mut |statement| match &statement.expression {
            Expression::Call {
                function,
                arguments,
            } if self.followed.contains(&function.index()) => {
                let body = &functions[function.index()].body;
                self.pairwise(arguments, &body.parameters);
                self.pairwise(&body.results, &statement.names);
            }
            Expression::Call { .. }
            | Expression::Derivative { .. }
            | Expression::CustomRule { .. }
                if self.kind == Flows::Bits => {}
            _ => self.statement(statement),
        });
    }

    fn pairwise<A: Into<Atom> + Copy>(&mut self, from: &[A], to: &[Name]) {
        from.iter()
            .zip(to)
            .for_each(|(&from, &to)| self.flow(from, to));
    }

    fn all_to_all<A: Into<Atom> + Copy>(&mut self, from: &[A], to: &[Name]) {
        from.iter()
            .for_each(|&from| to.iter().for_each(|&to| self.flow(from, to)));
    }

    /// Whatever reaches a component of the result may also be either operand of the operator.
    fn monoid<L: Language>(&mut self, monoid: &Monoid<L>, results: &[Name]) {
        self.pairwise(&monoid.neutral, results);
        self.pairwise(&monoid.operator.results, results);
        monoid
            .operator
            .parameters
            .chunks(results.len().max(1))
            .for_each(|side| self.pairwise(results, side));
    }

    fn map<L: Language>(&mut self, map: &Map<L>, bound: &[Name]) {
        let mut lent = map.accumulators().iter();
        for (output, taken, given) in map.shares() {
            let names = &bound[given];
            self.pairwise(&map.body.results[taken.end - names.len()..taken.end], names);
            match output {
                Output::Write(target) => self.pairwise(&target.arrays, names),
                Output::Accumulator(accumulator) => lent
                    .next()
                    .into_iter()
                    .for_each(|&parameter| self.flow(*accumulator, parameter)),
                _ => {}
            }
            output
                .monoid()
                .into_iter()
                .for_each(|monoid| self.monoid(monoid, names));
        }
    }

    fn statement<L: Language>(&mut self, statement: &Statement<L>) {
        let bound = &statement.names[..];
        match &statement.expression {
            Expression::Check { .. }
            | Expression::Constants(_)
            | Expression::Blank
            | Expression::Iota { .. } => {}
            Expression::Atom(value) | Expression::Opaque(value) | Expression::Replicate(value) => {
                self.flow(*value, bound[0])
            }
            Expression::Trace { values, .. } => self.pairwise(values, bound),
            Expression::Scalar(operator, operands) => self.scalar(*operator, operands, bound[0]),
            Expression::Literal(values)
            | Expression::Call {
                arguments: values, ..
            } => self.all_to_all(values, bound),
            Expression::Concat(arrays) => self.all_to_all(arrays, bound),
            Expression::Copy(array)
            | Expression::Reshape(array)
            | Expression::Coerce(array)
            | Expression::Index { array, .. }
            | Expression::Transpose { array, .. } => {
                self.flow(*array, bound[0]);
            }
            Expression::Update { array, value, .. } => {
                self.all_to_all(&[(*array).into(), *value], bound)
            }
            Expression::Accumulate {
                accumulator,
                values,
                ..
            } => {
                self.flow(*accumulator, bound[0]);
                self.all_to_all(values, bound);
            }
            Expression::If {
                then, otherwise, ..
            } => [then, otherwise]
                .into_iter()
                .for_each(|arm| self.pairwise(&arm.results, bound)),
            Expression::Loop {
                form,
                initial,
                body,
            } => {
                let carried = &body.parameters[form.counters()..];
                self.pairwise(initial, carried);
                self.pairwise(&body.results, carried);
                self.pairwise(carried, bound);
            }
            Expression::Map(map) | Expression::Launch(_, Launch { map, .. }) => {
                self.map(map, bound)
            }
            Expression::WithAccumulators { targets, body } => {
                let mut rest = bound;
                for ((target, &parameter), &result) in
                    targets.iter().zip(&body.parameters).zip(&body.results)
                {
                    let (arrays, later) = rest.split_at(target.arrays.len());
                    self.all_to_all(&target.arrays, &[parameter]);
                    self.all_to_all(&[result], arrays);
                    target
                        .combine
                        .iter()
                        .for_each(|monoid| self.monoid(monoid, arrays));
                    rest = later;
                }
                self.pairwise(&body.results[targets.len()..], rest);
            }
            Expression::Derivative {
                function,
                arguments,
                seeds,
                ..
            } => {
                for inputs in [arguments, seeds] {
                    self.all_to_all(inputs, bound);
                }
                self.all_to_all(Scopes::of(self.names, function).free(), bound);
            }
            // Its value comes from a tape, which has no derivative.
            Expression::CustomRule {
                kind: RuleKind::Replay,
                arguments,
                ..
            } => self.all_to_all(arguments, bound),
            Expression::CustomRule {
                function,
                arguments,
                ..
            } => {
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
    pub fn of<L: Language>(
        names: &Names,
        block: &Block<L>,
        inputs: &[Name],
        outputs: &[Atom],
    ) -> Self {
        let mut extractor = Extractor {
            names,
            kind: Flows::Derivatives,
            followed: &[],
            flows: Vec::new(),
        };
        extractor.block(&[], block);
        let outputs = outputs
            .iter()
            .filter_map(|output| output.name())
            .map(fact)
            .collect();
        Self {
            active: activity::Facts {
                inputs: facts(inputs),
                outputs,
                flows: extractor.flows,
            }
            .active(),
        }
    }

    /// The integers that carry the bits of floats from `inputs` to `outputs`, which the block may bind anywhere.
    pub fn of_bits<L: Language>(
        names: &Names,
        block: &Block<L>,
        inputs: &[Name],
        outputs: &[Name],
    ) -> Self {
        let mut extractor = Extractor {
            names,
            kind: Flows::Bits,
            followed: &[],
            flows: Vec::new(),
        };
        extractor.block(&[], block);
        Self {
            active: activity::Facts {
                inputs: facts(inputs),
                outputs: facts(outputs),
                flows: extractor.flows,
            }
            .active(),
        }
    }

    pub fn is_active(&self, value: impl Into<Atom>) -> bool {
        value
            .into()
            .name()
            .is_some_and(|name| self.active.contains(&fact(name)))
    }
}

impl Steps {
    /// For the derivative of a block by its parameters. The functions at `followed` are looked into as well.
    pub fn of<L: Language>(
        names: &Names,
        functions: &[Function<L>],
        followed: &[usize],
        block: &Block<L>,
    ) -> Self {
        let blocks = || {
            std::iter::once(block).chain(followed.iter().map(|&function| &functions[function].body))
        };
        let mut conversions = activity::Conversions::default();
        let mut note = |statement: &Statement<L>| {
            if let Expression::Scalar(Operator::Convert(to) | Operator::Bitcast(to), operands) =
                &statement.expression
                && let Atom::Name(operand) = operands[0]
            {
                let (from, edge) = (
                    names.ty(operand).element(),
                    (fact(operand), fact(statement.key())),
                );
                conversions
                    .rounds
                    .extend((from.is_float() && to.is_integer()).then_some(edge));
                conversions
                    .widens
                    .extend((from.is_integer() && to.is_float()).then_some(edge));
            }
        };
        blocks().for_each(|block| block.for_each_statement(&mut note));
        if conversions.rounds.is_empty() {
            return Self(FxHashSet::default());
        }
        let mut extractor = Extractor {
            names,
            kind: Flows::Derivatives,
            followed,
            flows: Vec::new(),
        };
        blocks().for_each(|block| extractor.block(functions, block));
        let holds_integers = |ty: &Type| match ty.accumulator() {
            Some(accumulator) => accumulator
                .arrays
                .iter()
                .any(|array| array.element().is_integer()),
            None => ty.element().is_integer(),
        };
        let ends = extractor.flows.iter().flat_map(|&(from, to)| [from, to]);
        conversions.integers = ends
            .filter(|&name| holds_integers(names.ty(variable(name))))
            .collect();
        let outputs = block
            .results
            .iter()
            .filter_map(|result| result.name())
            .map(fact)
            .collect();
        Self(
            activity::Facts {
                inputs: facts(&block.parameters),
                outputs,
                flows: extractor.flows,
            }
            .steps(conversions),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the conversion that binds `name` is a step.
    pub fn contains(&self, name: Name) -> bool {
        self.0.contains(&fact(name))
    }
}
