//! How a value differs between the lanes of a sweep, and what the sweep assumes to keep that simple.

use super::facts::Facts;
use arrc_plan::loops::*;
use arrc_values::{Operator, Scalar, ScalarType};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, PartialEq)]
pub enum Lanes {
    /// The same scalar in all.
    Uniform(Operand),
    /// An integer that is `first` in lane 0, and `step` more in each next one, wrapping.
    Affine {
        first: Operand,
        step: Operand,
    },
    Vector(Operand),
    /// A scalar for each.
    Each(Vec<Operand>),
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
    /// The depth around the sweep, where its own buffers are allocated.
    pub around: usize,
    /// The buffers that have a row of lanes for each element: by what the body allocates, and by the
    /// [roots](Facts::rows) of what it stages.
    pub interleaved: FxHashMap<Variable, Variable>,
    pub staged: FxHashMap<(Variable, Variable), Variable>,
    /// What each [running total](Facts::running) has come to after the last lane.
    pub running: FxHashMap<Variable, Operand>,
    /// Whether the sweep can still be left: nothing has been combined into memory.
    pub may_leave: bool,
    /// Whether something was assumed that fails at the edges.
    pub has_edges: bool,
    /// What the head has assumed.
    pub assumed: FxHashSet<Operand>,
}

impl Structure for Widener<'_> {
    fn code(&mut self) -> &mut Builder {
        self.code
    }
}

pub fn pack(code: &mut Builder, lanes: &[Operand]) -> Operand {
    code.pure(
        Type::Vector(code.ty(lanes[0]).element(), lanes.len() as u8),
        Expression::Pack(lanes.to_vec()),
    )
    .into()
}

pub fn repeated(code: &mut Builder, value: Operand, count: u8) -> Operand {
    pack(code, &vec![value; count.into()])
}

pub fn split(code: &mut Builder, vector: Operand) -> Vec<Operand> {
    let (ty, Some(variable)) = (code.ty(vector), vector.variable()) else {
        return Vec::new();
    };
    (0..ty.lanes().unwrap_or(0))
        .map(|lane| {
            code.pure(Type::Scalar(ty.element()), Expression::Lane(variable, lane))
                .into()
        })
        .collect()
}

/// The first and the second half of a vector of 8 or more lanes.
pub fn halves(code: &mut Builder, vector: Operand) -> Option<[Operand; 2]> {
    let (Type::Vector(element, lanes @ 8..), Some(vector)) = (code.ty(vector), vector.variable())
    else {
        return None;
    };
    Some([0, lanes / 2].map(|first| {
        code.pure(
            Type::Vector(element, lanes / 2),
            Expression::Lane(vector, first),
        )
        .into()
    }))
}

/// All the lanes of a vector, combined by an associative operator.
pub fn fold(code: &mut Builder, operator: Operator, vector: Operand) -> Operand {
    if let Some([low, high]) = halves(code, vector) {
        let half = code.binary(operator, low, high);
        return fold(code, operator, half);
    }
    let lanes = split(code, vector);
    let [even, odd] = [0, 1].map(|first| code.binary(operator, lanes[first], lanes[first + 2]));
    code.binary(operator, even, odd)
}

impl Widener<'_> {
    /// From here on the sweep cannot be left, since something is about to be combined into shared memory.
    pub fn commit(&mut self) {
        if std::mem::take(&mut self.may_leave) {
            self.code.push(&[], Expression::Commit);
        }
    }

    pub fn get(&self, operand: impl Into<Operand>) -> Lanes {
        match operand.into() {
            Operand::Variable(variable) => self
                .values
                .get(&variable)
                .cloned()
                .unwrap_or(Lanes::Uniform(self.outside[variable.index()])),
            constant => Lanes::Uniform(constant),
        }
    }

    pub fn element(&self, value: &Lanes) -> ScalarType {
        match value {
            Lanes::Uniform(any) | Lanes::Affine { first: any, .. } | Lanes::Vector(any) => {
                self.code.ty(*any).element()
            }
            Lanes::Each(all) => self.code.ty(all[0]).element(),
        }
    }

    /// One lane of an affine value.
    pub fn at(&mut self, first: Operand, step: Operand, lane: u8) -> Operand {
        let distance = self.code.multiply(
            step,
            Scalar::from_i64(self.code.ty(step).element(), lane.into()),
        );
        self.code.add(first, distance)
    }

    pub fn each(&mut self, value: &Lanes) -> Vec<Operand> {
        match *value {
            Lanes::Uniform(same) => vec![same; self.count.into()],
            Lanes::Affine { first, step } => (0..self.count)
                .map(|lane| self.at(first, step, lane))
                .collect(),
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
                let ramp = self.each(&Lanes::Affine {
                    first: Scalar::zero(self.element(value)).into(),
                    step,
                });
                let ramp = pack(self.code, &ramp);
                self.code.add(ramp, first)
            }
            Lanes::Each(ref all) => pack(self.code, all),
        })
    }

    pub fn vector(&mut self, value: &Lanes) -> Option<Operand> {
        let operand = self
            .operand(value)
            .filter(|_| has_vectors(self.element(value)))?;
        Some(if self.code.ty(operand).lanes().is_some() {
            operand
        } else {
            repeated(self.code, operand, self.count)
        })
    }

    /// The lanes of a vector or a scalar.
    pub fn lanes_of(&self, operand: Operand) -> Lanes {
        if self.code.ty(operand).lanes().is_some() {
            Lanes::Vector(operand)
        } else {
            Lanes::Uniform(operand)
        }
    }

    pub fn any(&mut self, mask: Operand) -> Operand {
        match (self.code.ty(mask).lanes(), mask.variable()) {
            (Some(_), Some(mask)) => self.code.pure(Type::BOOL, Expression::Any(mask)).into(),
            _ => mask,
        }
    }

    /// Leaves the sweep unless all the conditions hold, if it can be left in time. Says whether it could.
    pub fn assume(&mut self, conditions: &[Operand]) -> bool {
        let Some(head) = self.head.filter(|_| !conditions.contains(&false.into())) else {
            return false;
        };
        if !self.may_leave
            && conditions
                .iter()
                .any(|condition| self.code.depth_of(*condition) > head)
        {
            return false;
        }
        for &condition in conditions
            .iter()
            .filter(|condition| **condition != true.into())
        {
            if self.code.depth_of(condition) > head {
                self.code.push(&[], Expression::Assume(condition));
            } else if self.assumed.insert(condition) {
                self.code.push_at(head, &[], Expression::Assume(condition));
            }
        }
        true
    }
}
