//! How a value differs between the lanes of a sweep, and what the sweep assumes to keep that simple.

use arrc_analyses::{Name, Table, variance};
use arrc_plan::loops::*;
use arrc_values::{Operator, Scalar, ScalarType};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, PartialEq)]
pub enum Lanes {
    /// The same scalar in all.
    Uniform(Operand),
    /// An integer that is `first` in lane 0, and `step` more in each next one, wrapping.
    Affine { first: Operand, step: Operand },
    Vector(Operand),
    /// A scalar for each.
    Each(Vec<Operand>),
}

/// What is known of a loop before any of it is written.
pub struct Facts {
    varies: Table<Name, Name>,
    /// The conditions that are expected to hold, since a check or a lone store depends on them.
    pub expected: FxHashSet<Variable>,
}

impl Facts {
    pub fn of(body: &Block, combine: &Block) -> Self {
        let seed = Name(body.parameters[0].0);
        let (mut facts, mut statements) = (variance::Facts { index: vec![(seed,)], ..Default::default() }, Vec::new());
        facts.flows.extend(body.parameters.iter().chain(&combine.parameters).map(|parameter| (seed, Name(parameter.0))));
        [body, combine].into_iter().for_each(|block| block.for_each_statement(&mut |statement| statements.push(statement)));
        let mut flow = |from: &Operand, to: &Variable| facts.flows.extend(from.variable().map(|from| (Name(from.0), Name(to.0))));
        let mut expected = FxHashSet::default();
        for Statement { results, expression } in statements.into_iter().rev() {
            match (expression, expression.carried()) {
                (_, Some((initial, carried, body))) => {
                    let controls = match expression {
                        Expression::For { start, end, .. } => vec![*start, *end],
                        _ => vec![body.parameters[0].into()],
                    };
                    controls.iter().for_each(|control| body.parameters.iter().for_each(|own| flow(control, own)));
                    for (at, own) in carried.iter().enumerate() {
                        [&initial[at], &body.results[at]].into_iter().for_each(|source| flow(source, own));
                        flow(&(*own).into(), &results[at]);
                    }
                }
                (Expression::If { condition, then, otherwise }, _) => {
                    for (at, own) in results.iter().enumerate() {
                        [condition, &then.results[at], &otherwise.results[at]].into_iter().for_each(|source| flow(source, own));
                    }
                }
                (other, _) => other.for_each_operand(&mut |operand| results.iter().for_each(|own| flow(&operand, own))),
            }
            match expression {
                Expression::Check { condition, .. } => expected.extend(condition.variable()),
                Expression::Apply(Operator::And, both) if expected.contains(&results[0]) => expected.extend(both.iter().filter_map(|own| own.variable())),
                _ => {}
            }
        }
        Self { varies: facts.solve().varies, expected }
    }

    pub fn varies(&self, variable: Variable) -> bool {
        !self.varies.get(Name(variable.0)).is_empty()
    }
}

/// Writes a block for all lanes at once. Its methods give `None` for what they cannot write.
pub struct Widener<'a> {
    pub code: &'a mut Builder,
    pub old: &'a Function,
    /// What the variables from outside the block have become.
    pub outside: &'a [Operand],
    pub facts: &'a Facts,
    pub count: u8,
    pub values: FxHashMap<Variable, Lanes>,
    /// Which lanes are running, if not all. At least one is.
    pub mask: Option<Operand>,
    /// The depth of the sweep's first statements, which come before any store.
    pub head: Option<usize>,
    /// Whether the sweep can still be left: nothing has been combined into memory.
    pub may_leave: bool,
    /// What the head has assumed.
    pub assumed: FxHashSet<Operand>,
}

impl Structure for Widener<'_> {
    fn code(&mut self) -> &mut Builder {
        self.code
    }
}

pub fn pack(code: &mut Builder, lanes: &[Operand]) -> Operand {
    code.pure(Type::Vector(code.ty(lanes[0]).element(), lanes.len() as u8), Expression::Pack(lanes.to_vec())).into()
}

pub fn repeated(code: &mut Builder, value: Operand, count: u8) -> Operand {
    pack(code, &vec![value; count.into()])
}

pub fn split(code: &mut Builder, vector: Operand) -> Vec<Operand> {
    let (ty, Some(variable)) = (code.ty(vector), vector.variable()) else { return Vec::new() };
    (0..ty.lanes().unwrap_or(0)).map(|lane| code.pure(Type::Scalar(ty.element()), Expression::Lane(variable, lane)).into()).collect()
}

impl Widener<'_> {
    pub fn get(&self, operand: impl Into<Operand>) -> Lanes {
        match operand.into() {
            Operand::Variable(variable) => self.values.get(&variable).cloned().unwrap_or(Lanes::Uniform(self.outside[variable.index()])),
            constant => Lanes::Uniform(constant),
        }
    }

    pub fn element(&self, value: &Lanes) -> ScalarType {
        match value {
            Lanes::Uniform(any) | Lanes::Affine { first: any, .. } | Lanes::Vector(any) => self.code.ty(*any).element(),
            Lanes::Each(all) => self.code.ty(all[0]).element(),
        }
    }

    /// One lane of an affine value.
    pub fn at(&mut self, first: Operand, step: Operand, lane: u8) -> Operand {
        let distance = self.code.multiply(step, Scalar::from_i64(self.code.ty(step).element(), lane.into()));
        self.code.add(first, distance)
    }

    pub fn each(&mut self, value: &Lanes) -> Vec<Operand> {
        match *value {
            Lanes::Uniform(same) => vec![same; self.count.into()],
            Lanes::Affine { first, step } => (0..self.count).map(|lane| self.at(first, step, lane)).collect(),
            Lanes::Vector(vector) => split(self.code, vector),
            Lanes::Each(ref all) => all.clone(),
        }
    }

    /// The value as a vector, or as a scalar that serves every lane.
    pub fn operand(&mut self, value: &Lanes) -> Option<Operand> {
        Some(match *value {
            Lanes::Uniform(same) if self.code.ty(same).is_buffer() => return None,
            Lanes::Uniform(own) | Lanes::Vector(own) => own,
            _ if !has_vectors(self.element(value)) => return None,
            Lanes::Affine { first, step } => {
                let ramp = self.each(&Lanes::Affine { first: Scalar::zero(self.element(value)).into(), step });
                let ramp = pack(self.code, &ramp);
                self.code.add(ramp, first)
            }
            Lanes::Each(ref all) => pack(self.code, all),
        })
    }

    pub fn vector(&mut self, value: &Lanes) -> Option<Operand> {
        let operand = self.operand(value).filter(|_| has_vectors(self.element(value)))?;
        Some(if self.code.ty(operand).lanes().is_some() { operand } else { repeated(self.code, operand, self.count) })
    }

    /// The lanes of a vector or a scalar.
    pub fn lanes_of(&self, operand: Operand) -> Lanes {
        if self.code.ty(operand).lanes().is_some() { Lanes::Vector(operand) } else { Lanes::Uniform(operand) }
    }

    pub fn any(&mut self, mask: Operand) -> Operand {
        match (self.code.ty(mask).lanes(), mask.variable()) {
            (Some(_), Some(mask)) => self.code.pure(Type::BOOL, Expression::Any(mask)).into(),
            _ => mask,
        }
    }

    /// Leaves the sweep unless all the conditions hold, if it can be left in time. Says whether it could.
    pub fn assume(&mut self, conditions: &[Operand]) -> bool {
        let Some(head) = self.head.filter(|_| !conditions.contains(&false.into())) else { return false };
        if !self.may_leave && conditions.iter().any(|condition| self.code.depth_of(*condition) > head) {
            return false;
        }
        for &condition in conditions.iter().filter(|condition| **condition != true.into()) {
            if self.code.depth_of(condition) > head {
                self.code.push(&[], Expression::Assume(condition));
            } else if self.assumed.insert(condition) {
                self.code.push_at(head, &[], Expression::Assume(condition));
            }
        }
        true
    }
}
