//! Writes Loops one statement at a time.
//!
//! Arithmetic is folded and shared as it is written, and goes in the outermost block that has its
//! operands. So whoever writes an index in an inner loop need not think about what is invariant.

use super::tree::*;
use arrc_values::{Operator, ScalarType, Slopes, identity};
use rustc_hash::FxHashMap;

/// What kind of block is being written, which decides what may move out of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Frame {
    /// Any arithmetic.
    Repeated,
    /// Only arithmetic that costs next to nothing if the block does not run.
    Branch,
}

#[derive(Default)]
struct Open {
    statements: Vec<Statement>,
    /// The depth of the innermost branch, at or around this block.
    branch: usize,
}

pub struct Builder {
    types: Vec<Type>,
    /// How many blocks lie around each variable's binding.
    depths: Vec<usize>,
    open: Vec<Open>,
    /// The pure expressions that are in scope.
    known: FxHashMap<Expression, Variable>,
    /// The scalars that an operator made from two others.
    definitions: FxHashMap<Variable, (Operator, [Operand; 2])>,
    /// The place that new loops, routines and calls name.
    pub site: Site,
}

impl Default for Builder {
    fn default() -> Self {
        let open = vec![Open::default()];
        Self {
            types: Vec::new(),
            depths: Vec::new(),
            open,
            known: FxHashMap::default(),
            definitions: FxHashMap::default(),
            site: Site::default(),
        }
    }
}

impl Builder {
    pub fn finish(
        mut self,
        name: String,
        constant: bool,
        parameters: Vec<Variable>,
        results: Vec<Operand>,
    ) -> Function {
        Function {
            name,
            constant,
            body: self.leave(parameters, results),
            types: self.types,
        }
    }

    pub fn ty(&self, operand: impl Into<Operand>) -> Type {
        operand.into().ty(&self.types)
    }

    pub fn types_of(&self, operands: &[Operand]) -> Vec<Type> {
        operands.iter().map(|operand| self.ty(*operand)).collect()
    }

    /// The depth of the block being written.
    pub fn depth(&self) -> usize {
        self.open.len() - 1
    }

    pub fn depth_of(&self, operand: Operand) -> usize {
        operand
            .variable()
            .map_or(0, |variable| self.depths[variable.index()])
    }

    /// Starts a nested block, which [`Self::leave`] ends.
    pub fn enter(&mut self, frame: Frame) {
        let branch = if frame == Frame::Branch {
            self.open.len()
        } else {
            self.open[self.depth()].branch
        };
        self.open.push(Open {
            statements: Vec::new(),
            branch,
        });
    }

    pub fn leave(&mut self, parameters: Vec<Variable>, results: Vec<Operand>) -> Block {
        let statements = self
            .open
            .pop()
            .map_or_else(Vec::new, |open| open.statements);
        for statement in statements
            .iter()
            .filter(|statement| statement.expression.is_pure())
        {
            self.known.remove(&statement.expression);
        }
        Block {
            parameters,
            statements,
            results,
        }
    }

    /// A variable for the block being written to bind.
    pub fn fresh(&mut self, ty: Type) -> Variable {
        self.fresh_at(self.depth(), ty)
    }

    pub fn fresh_all(&mut self, types: &[Type]) -> Vec<Variable> {
        types.iter().map(|ty| self.fresh(*ty)).collect()
    }

    fn fresh_at(&mut self, depth: usize, ty: Type) -> Variable {
        self.types.push(ty);
        self.depths.push(depth);
        Variable(self.types.len() as u32 - 1)
    }

    /// Adds a statement at the end of one of the blocks that are open.
    pub fn push_at(
        &mut self,
        depth: usize,
        types: &[Type],
        expression: Expression,
    ) -> Vec<Variable> {
        let results: Vec<Variable> = types.iter().map(|ty| self.fresh_at(depth, *ty)).collect();
        self.open[depth].statements.push(Statement {
            results: results.clone(),
            expression,
        });
        results
    }

    pub fn push(&mut self, types: &[Type], expression: Expression) -> Vec<Variable> {
        self.push_at(self.depth(), types, expression)
    }

    /// Binds a pure expression, unless it is bound already.
    pub fn pure(&mut self, ty: Type, expression: Expression) -> Variable {
        // One lane and several are the same expression, at different types.
        if let Some(known) = self
            .known
            .get(&expression)
            .filter(|known| self.ty(**known) == ty)
        {
            return *known;
        }
        let is_cheap = match &expression {
            Expression::Apply(operator, operands) => {
                is_cheap(*operator, self.ty(operands[0])) && ty.lanes().is_none()
            }
            other => matches!(other, Expression::Length(_)),
        };
        let mut depth = if is_cheap {
            0
        } else {
            self.open[self.depth()].branch
        };
        expression.for_each_operand(&mut |operand| depth = depth.max(self.depth_of(operand)));
        let variable = self.push_at(depth, &[ty], expression.clone())[0];
        if let (Expression::Apply(operator, operands), Type::Scalar(_)) = (&expression, ty) {
            self.definitions.extend(
                operands[..]
                    .try_into()
                    .ok()
                    .map(|both| (variable, (*operator, both))),
            );
        }
        self.known.insert(expression, variable);
        variable
    }

    pub fn apply(&mut self, operator: Operator, operands: &[Operand]) -> Operand {
        let (mut operands, own) = (operands.to_vec(), self.ty(operands[0]).element());
        if operator.is_commutative() && !own.is_float() && !operands.is_sorted() {
            operands.reverse();
        }
        if let (&[left, right], true) = (&operands[..], !own.is_float())
            && let Some(cheaper) = self.by_earlier_results(operator, left, right)
        {
            return cheaper;
        }
        let element = operator.result_type(own);
        let lanes = operands
            .iter()
            .find_map(|operand| self.ty(*operand).lanes());
        let ty = lanes.map_or(Type::Scalar(element), |lanes| Type::Vector(element, lanes));
        match identity(operator, own, &operands, Operand::constant, Slopes::Ignored) {
            Some(same) if self.ty(same) == ty => same,
            _ => self.pure(ty, Expression::Apply(operator, operands)).into(),
        }
    }

    /// The operands of a scalar that this operator gave.
    fn made_by(&self, operator: Operator, operand: Operand) -> Option<[Operand; 2]> {
        self.definitions
            .get(&operand.variable()?)
            .filter(|(own, _)| *own == operator)
            .map(|(_, operands)| *operands)
    }

    /// Undoes an addition, makes one comparison of an index's two, or finds the rest of a division that is done.
    fn by_earlier_results(
        &mut self,
        operator: Operator,
        left: Operand,
        right: Operand,
    ) -> Option<Operand> {
        use Operator::*;
        match operator {
            Subtract => {
                let terms = self.made_by(Add, left)?;
                terms
                    .contains(&right)
                    .then_some(terms[usize::from(terms[0] == right)])
            }
            And => {
                let bounds = |low, high| self.made_by(LessEqual, low).zip(self.made_by(Less, high));
                let ([zero, index], [same, size]) = bounds(left, right).or(bounds(right, left))?;
                let size =
                    (zero == 0.into() && index == same).then(|| self.binary(Max, size, 0))?;
                Some(self.is_below(index, size))
            }
            Modulo | Remainder if right.constant().is_none() => {
                let division = if operator == Modulo { Divide } else { Quotient };
                let quotient = *self
                    .known
                    .get(&Expression::Apply(division, vec![left, right]))?;
                let whole = self.multiply(quotient, right);
                Some(self.binary(Subtract, left, whole))
            }
            _ => None,
        }
    }

    pub fn unary(&mut self, operator: Operator, operand: impl Into<Operand>) -> Operand {
        self.apply(operator, &[operand.into()])
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: impl Into<Operand>,
        right: impl Into<Operand>,
    ) -> Operand {
        self.apply(operator, &[left.into(), right.into()])
    }

    pub fn add(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        self.binary(Operator::Add, left, right)
    }

    pub fn multiply(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        self.binary(Operator::Multiply, left, right)
    }

    pub fn select(
        &mut self,
        condition: Operand,
        then: impl Into<Operand>,
        otherwise: impl Into<Operand>,
    ) -> Operand {
        self.apply(
            Operator::Select,
            &[then.into(), otherwise.into(), condition],
        )
    }

    /// Whether `0 <= index < size`, for a size that is not negative.
    pub fn is_below(&mut self, index: Operand, size: Operand) -> Operand {
        let [index, size] =
            [index, size].map(|side| self.unary(Operator::Convert(ScalarType::U64), side));
        self.binary(Operator::Less, index, size)
    }

    pub fn load(&mut self, buffer: Variable, index: Operand) -> Operand {
        self.push(
            &[Type::Scalar(self.ty(buffer).element())],
            Expression::Load { buffer, index },
        )[0]
        .into()
    }

    pub fn store(
        &mut self,
        buffer: Variable,
        index: Operand,
        value: Operand,
        combine: Option<Operator>,
    ) {
        self.push(
            &[],
            Expression::Store {
                buffer,
                index,
                value,
                combine,
            },
        );
    }

    pub fn check(&mut self, condition: Operand, check: u32, values: Vec<Operand>) {
        if condition != true.into() {
            self.push(
                &[],
                Expression::Check {
                    condition,
                    check,
                    values,
                },
            );
        }
    }

    pub fn routine(
        &mut self,
        routine: Routine,
        arguments: Vec<Argument>,
        results: &[Type],
    ) -> Vec<Variable> {
        self.push(
            results,
            Expression::Routine {
                routine,
                arguments,
                site: self.site,
            },
        )
    }
}

fn is_cheap(operator: Operator, ty: Type) -> bool {
    use Operator::*;
    !ty.element().is_float()
        && !operator.result_type(ty.element()).is_float()
        && !matches!(operator, Divide | Modulo | Quotient | Remainder | Power)
}
