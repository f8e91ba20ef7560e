//! Rules for scalar operations, beyond the [identities](identity) that every writer of code has. Each holds for every input: floats keep their NaNs and signed zeros,
//! and integers wrap. While derivatives remain to be taken, each also keeps the slope.

use super::rewriter::Rewriter;
use arrc_ir::Operator::*;
use arrc_ir::*;

/// Whether an operator costs about one instruction, so that it may be run when it is not needed.
pub(crate) fn is_cheap(operator: Operator) -> bool {
    matches!(
        operator,
        Add | Subtract
            | Multiply
            | ChainMultiply
            | Min
            | Max
            | Negate
            | Abs
            | And
            | Or
            | Xor
            | Not
            | ShiftLeft
            | ShiftRight
            | ShiftRightLogical
            | Equal
            | NotEqual
            | Less
            | LessEqual
            | IsNan
            | Select
            | Convert(_)
            | Bitcast(_)
    )
}

fn is(atom: Atom, number: i64) -> bool {
    atom.constant()
        .is_some_and(|value| value == Scalar::from_i64(value.ty(), number))
}

fn keeps_slopes<L: Language>() -> bool {
    L::Derivatives::OPEN.is_some()
}

fn value<L: Language>(atom: impl Into<Atom>) -> Option<Expression<L>> {
    Some(Expression::Atom(atom.into()))
}

fn apply<L: Language>(operator: Operator, operands: &[Atom]) -> Option<Expression<L>> {
    Some(Expression::Scalar(operator, operands.to_vec()))
}

impl<L: Language> Rewriter<'_, L> {
    /// An array whose rows are all constant is a table.
    pub fn fold_rows(&mut self, rows: &[Atom]) -> Option<Expression<L>> {
        let mut elements = Vec::new();
        for &row in rows {
            match row.constant() {
                Some(element) => elements.push(element),
                None => match self.look_through(row)? {
                    Expression::Constants(row) => elements.extend(row.iter()),
                    _ => return None,
                },
            }
        }
        Some(Expression::Constants(elements.into()))
    }

    pub fn fold(&mut self, operator: Operator, operands: &[Atom]) -> Option<Expression<L>> {
        let (ty, slopes) = (
            self.names.element_of(operands[0]),
            if keeps_slopes::<L>() {
                Slopes::Kept
            } else {
                Slopes::Ignored
            },
        );
        if let Some(evident) = identity(operator, ty, operands, Atom::constant, slopes) {
            return value(evident);
        }
        match *operands {
            [x] => self.unary(operator, ty, x),
            // Constants go to the right, so that each rule has one form.
            [x @ Atom::Constant(_), y]
                if operator.is_commutative()
                    && !(matches!(operator, Min | Max)
                        && (ty.is_float() || keeps_slopes::<L>())) =>
            {
                apply(operator, &[y, x])
            }
            [x, y] if ty.is_float() => self.float(operator, x, y),
            [x, y] => self
                .integer(operator, ty, x, y)
                .or_else(|| self.compare(operator, ty, x, y).and_then(value)),
            [x, y, condition] if operator == Select => match (x.integer(), y.integer()) {
                _ if ty != ScalarType::Bool => None,
                (Some(1), _) => apply(Or, &[condition, y]),
                (_, Some(0)) => apply(And, &[condition, x]),
                _ => None,
            },
            _ => None,
        }
    }

    /// The operator and operands of a scalar's definition.
    fn operation(&mut self, atom: Atom) -> Option<(Operator, Vec<Atom>)> {
        match self.look_through(atom)? {
            Expression::Scalar(operator, operands) => Some((operator, operands)),
            _ => None,
        }
    }

    fn unary(&mut self, operator: Operator, ty: ScalarType, x: Atom) -> Option<Expression<L>> {
        let (inner, operands) = self.operation(x)?;
        let source = self.names.element_of(operands[0]);
        match (operator, inner) {
            (Not, Not) | (Negate, Negate) => value(operands[0]),
            (Not, Equal) => apply(NotEqual, &operands),
            (Not, NotEqual) => apply(Equal, &operands),
            (Not, Less) if !source.is_float() => apply(LessEqual, &[operands[1], operands[0]]),
            (Not, LessEqual) if !source.is_float() => apply(Less, &[operands[1], operands[0]]),
            // An integer's low bits do not depend on the wider integers that it has passed through.
            (Convert(to), Convert(_))
                if [source, ty, to].iter().all(|ty| ty.is_integer()) && to.bits() <= ty.bits() =>
            {
                apply(operator, &operands)
            }
            _ => None,
        }
    }

    /// Whether a float is neither infinite nor NaN, as far as a few definitions show.
    fn is_finite(&self, atom: Atom, depth: u32) -> bool {
        match self.definition(atom) {
            Some(Expression::Scalar(Convert(to), from)) => {
                *to != ScalarType::F16 && !self.names.element_of(from[0]).is_float()
            }
            Some(Expression::Scalar(Select | Negate | Abs | Sin | Cos | Tanh, operands)) => {
                depth > 0
                    && operands
                        .iter()
                        .take(2)
                        .all(|&operand| self.is_finite(operand, depth - 1))
            }
            _ => atom
                .constant()
                .and_then(Scalar::float)
                .is_some_and(f64::is_finite),
        }
    }

    fn float(&self, operator: Operator, x: Atom, y: Atom) -> Option<Expression<L>> {
        match operator {
            // Only a zero that meets an infinity or a NaN tells the two products apart.
            ChainMultiply
                if self.is_finite(y, 3) && (y.constant().is_some() || self.is_finite(x, 3)) =>
            {
                apply(Multiply, &[x, y])
            }
            Power if is(y, 2) => apply(Multiply, &[x, x]),
            _ => None,
        }
    }

    fn integer(
        &mut self,
        operator: Operator,
        ty: ScalarType,
        x: Atom,
        y: Atom,
    ) -> Option<Expression<L>> {
        // At a tie, the slope of a minimum or maximum is that of its first operand.
        let strictly = i128::from(keeps_slopes::<L>());
        match operator {
            Power if is(y, 2) => apply(Multiply, &[x, x]),
            Subtract if ty.is_signed() && y.constant().is_some() => {
                apply(Add, &[x, Negate.apply(&[y.constant()?]).into()])
            }
            Min if self.is_at_most(x, 0, y) => value(x),
            Max if self.is_at_most(y, 0, x) => value(x),
            Min if self.is_at_most(y, strictly, x) => value(y),
            Max if self.is_at_most(x, strictly, y) => value(y),
            Add | Subtract | Multiply => self.reassociate(operator, x, y),
            _ => None,
        }
    }

    fn reassociate(&mut self, operator: Operator, x: Atom, y: Atom) -> Option<Expression<L>> {
        if let Some((inner, operands)) = self.operation(x)
            && let [a, b] = operands[..]
        {
            match (inner, operator, b.constant().zip(y.constant())) {
                // (a + 1) + 2 = a + 3
                (Add, Add, Some((b, y))) | (Multiply, Multiply, Some((b, y))) => {
                    return apply(operator, &[a, operator.apply(&[b, y]).into()]);
                }
                // (a + b) - b = a = (a - b) + b
                (Add, Subtract, _) | (Subtract, Add, _) if b == y => return value(a),
                (Add, Subtract, _) if a == y => return value(b),
                _ => {}
            }
        }
        let (inner, operands) = self.operation(y)?;
        match (operator, inner, &operands[..]) {
            // x + (a - x) = a = x - (x - a)
            (Add, Subtract, &[a, b]) | (Subtract, Subtract, &[b, a]) if b == x => value(a),
            _ => None,
        }
    }

    fn compare(&self, operator: Operator, ty: ScalarType, x: Atom, y: Atom) -> Option<bool> {
        let decide = |gap| {
            if self.is_at_most(x, gap, y) {
                Some(true)
            } else {
                self.is_at_most(y, 1 - gap, x).then_some(false)
            }
        };
        match operator {
            Less | LessEqual if ty == ScalarType::U64 => {
                // A bounds check may compare the bits of two signed numbers.
                let signed = |atom: Atom| match self.definition(atom) {
                    Some(Expression::Scalar(Convert(_) | Bitcast(_), from)) => Some(from[0]),
                    _ => atom
                        .constant()
                        .map(|value| Scalar::from_bits(ScalarType::I64, value.bits()).into()),
                };
                let (x, y) = (signed(x)?, signed(y)?);
                (self.is_at_most(0.into(), 0, x)
                    && self.is_at_most(x, (operator == Less).into(), y))
                .then_some(true)
            }
            Less => decide(1),
            LessEqual => decide(0),
            Equal | NotEqual => (self.is_at_most(x, 1, y) || self.is_at_most(y, 1, x))
                .then_some(operator == NotEqual),
            _ => None,
        }
    }
}
