//! The first-order intrinsics and primitives, whose types are in the prelude's `intrinsics.fut` and `primitive.fut`.

use super::*;
use Operator::*;

impl<'p> Lowering<'p> {
    /// `result` is the type of what it gives here, in the terms of `frame`.
    pub fn intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value<'p>],
        result: &Type,
        frame: FrameId,
    ) -> Lowered<Value<'p>> {
        let operator = match (name, arguments) {
            ("+", _) => Add,
            ("-", _) => Subtract,
            ("*", _) => Multiply,
            ("/", _) => Divide,
            ("%", _) => Modulo,
            ("//", _) => Quotient,
            ("%%", _) => Remainder,
            ("**", _) => Power,
            ("&" | "&&", _) => And,
            ("|" | "||", _) => Or,
            ("^", _) => Xor,
            ("!", _) => Not,
            ("<<", _) => ShiftLeft,
            (">>", _) => ShiftRight,
            ("<", _) => Less,
            ("<=", _) => LessEqual,
            (">", [left, right]) => return Ok(self.binary(Less, right.atom()?, left.atom()?).into()),
            (">=", [left, right]) => return Ok(self.binary(LessEqual, right.atom()?, left.atom()?).into()),
            ("!=", [Value::Leaf(left), _]) if self.shape(*left).is_empty() => NotEqual,
            ("==" | "!=", [left, right]) => {
                let equal = self.equal(left, right);
                return Ok(if name == "==" { equal } else { self.scalar(Not, &[equal]) }.into());
            }
            ("convert" | "bitcast", _) => {
                let Layout::Leaf(to, _) = self.layout(result, frame) else { return Err(ill_typed("a scalar")) };
                if name == "convert" { Convert(to) } else { Bitcast(to) }
            }
            _ => match self.array_intrinsic(name, arguments, result, frame)? {
                Some(value) => return Ok(value),
                None => Operator::from_name(name)
                    .ok_or_else(|| PassError::internal(format!("`{name}` has no translation")))?,
            },
        };
        let operands = arguments.iter().map(Value::atom).collect::<Lowered<Vec<_>>>()?;
        Ok(self.checked_operation(operator, &operands).into())
    }

    fn checked_operation(&mut self, operator: Operator, operands: &[Atom]) -> Atom {
        let ty = self.element(operands[0]);
        let tokens = match (operator, operands) {
            (Divide | Modulo | Quotient | Remainder, [_, divisor]) if ty.is_integer() => {
                let defined = self.binary(NotEqual, *divisor, Scalar::zero(ty));
                self.check(defined, "Integer division by zero.", &[])
            }
            (Power, [_, exponent]) if ty.is_signed() => {
                let defined = self.binary(LessEqual, Scalar::zero(ty), *exponent);
                self.check(defined, "An integer cannot be raised to the negative exponent {}.", &[*exponent])
            }
            _ => vec![],
        };
        if tokens.is_empty() {
            self.scalar(operator, operands)
        } else {
            self.builder.guarded(&tokens, |builder| builder.scalar(operator, operands))
        }
    }

    /// Absent payloads are zeros, so sums too are equal when all their leaves are.
    fn equal(&mut self, left: &Value<'p>, right: &Value<'p>) -> Atom {
        let leaves: Vec<Atom> =
            left.leaves().into_iter().zip(right.leaves()).map(|(left, right)| self.equal_leaves(left, right)).collect();
        self.all(leaves)
    }

    fn equal_leaves(&mut self, left: Atom, right: Atom) -> Atom {
        let (Some(rows), Atom::Name(left), Atom::Name(right)) = (self.shape(left).first().copied(), left, right) else {
            return self.binary(Equal, left, right);
        };
        self.enter();
        let index = self.fresh("i", ir::Type::SIZE);
        let [left, right] = [left, right].map(|array| self.builder.index(array, &[index.into()]).into());
        let equal = self.equal_leaves(left, right);
        let body = self.leave(vec![index], vec![equal]);
        let all = ir::Output::Reduce(self.builder.monoid(And, true.into()));
        self.parallel_loop(rows, body, vec![all])[0].into()
    }

    /// Checks that a count is not negative.
    pub fn check_count(&mut self, count: Atom) -> Vec<Name> {
        let natural = self.binary(LessEqual, 0, count);
        self.check(natural, "An array cannot have the negative size {}.", &[count])
    }

    fn array_intrinsic(
        &mut self,
        name: &str,
        arguments: &[Value<'p>],
        result: &Type,
        frame: FrameId,
    ) -> Lowered<Option<Value<'p>>> {
        Ok(Some(match (name, arguments) {
            ("regroup", [value]) => value.clone(),
            ("at", [array, index]) => self.row(array, index.atom()?),
            ("copy", [value]) => value.map(&mut |leaf| self.builder.copy(leaf)),
            ("transpose", [array]) => array.map_arrays(|leaf| {
                let rank = self.builder.names.shape(leaf).len();
                self.builder.transpose(leaf, [1, 0].into_iter().chain(2..rank).collect())
            }),
            ("flatten", [array]) => {
                let rows = self.binary(Multiply, self.extent(array, 0)?, self.extent(array, 1)?);
                self.reshape(array, 2, &[rows], &[])
            }
            ("unflatten", [outer, inner, array]) => {
                let (outer, inner, rows) = (outer.atom()?, inner.atom()?, self.extent(array, 0)?);
                let product = self.binary(Multiply, outer, inner);
                let conditions = [
                    self.binary(Equal, product, rows),
                    self.binary(LessEqual, 0, outer),
                    self.binary(LessEqual, 0, inner),
                ];
                let valid = self.all(conditions);
                let tokens = self.check(
                    valid,
                    "Cannot unflatten array of shape [{}] to array of shape [{}][{}].",
                    &[rows, outer, inner],
                );
                self.reshape(array, 1, &[outer, inner], &tokens)
            }
            ("concat", [left, right]) => self.concatenate(left, right)?,
            ("iota", [count]) => self.iota(count.atom()?).into(),
            ("replicate", [count, value]) => {
                let count = count.atom()?;
                let tokens = self.check_count(count);
                value.map(&mut |leaf| self.builder.guarded(&tokens, |builder| builder.replicate(&[count], leaf)).into())
            }
            ("scratch", [count]) => {
                let (count, mut layout) = (count.atom()?, self.layout(result, frame));
                layout.change_shapes(&mut |shape| shape[0] = Extent::Known(count));
                self.blank(&layout, false)?
            }
            _ => return self.parallel_intrinsic(name, arguments, result, frame),
        }))
    }

    /// Replaces the first `dimensions` of an array by others.
    fn reshape(&mut self, array: &Value<'p>, dimensions: usize, outer: &[Atom], tokens: &[Name]) -> Value<'p> {
        array.map_arrays(|leaf| {
            let shape = [outer, &self.builder.names.shape(leaf)[dimensions..]].concat();
            self.builder.guarded(tokens, |builder| builder.reshape(leaf, &shape))
        })
    }

    fn concatenate(&mut self, left: &Value<'p>, right: &Value<'p>) -> Lowered<Value<'p>> {
        let sizes = [self.extent(left, 0)?, self.extent(right, 0)?];
        let total = self.binary(Add, sizes[0], sizes[1]);
        let join = |(first, second): (Name, Name)| {
            let row = self.builder.names.ty(first).peel(1);
            let parts = [first, second]
                .into_iter()
                .zip(sizes)
                .filter_map(|(part, size)| self.coerce(part.into(), row.within(&[size]).shape(), &[]).name());
            let parts = parts.collect();
            self.builder.bind("joined", row.within(&[total]), Form::Concat(parts))
        };
        Ok(left.with_leaves(left.arrays()?.into_iter().zip(right.arrays()?).map(join).collect::<Vec<_>>()))
    }
}
