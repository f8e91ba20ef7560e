//! Whole-array idioms that the core languages spell with maps, and the recognition of them.

use arrc_ir::*;

/// What builds the elements of a nest of maps, from their indices.
pub(crate) type Elements<'a, B> = &'a mut dyn FnMut(&mut B, &[Atom]) -> Atom;

/// How derivatives of a type are summed.
fn addition(ty: ScalarType) -> Operator {
    if ty == ScalarType::Bool {
        Operator::Or
    } else {
        Operator::Add
    }
}

pub(crate) trait Arrays<L: Language>: Sized {
    fn constant_like(&mut self, model: Atom, value: f64) -> Atom;
    /// A value of a type, with one scalar everywhere.
    fn filled(&mut self, shape: &[Atom], value: Scalar) -> Atom;
    fn zeros(&mut self, ty: &Type) -> Atom;
    /// The value under the type's names for its sizes.
    fn fit(&mut self, value: Atom, ty: &Type) -> Atom;
    /// Indexes the leading dimensions; with no indices, the value itself.
    fn at(&mut self, value: impl Into<Atom>, indices: &[Atom]) -> Atom;
    /// The array of a shape with these elements; with an empty shape, the one element.
    fn nest(&mut self, shape: &[Atom], element: Elements<Self>) -> Atom;
    /// Applies a function of scalars to values of one shape.
    fn elementwise(&mut self, values: &[Atom], function: Elements<Self>) -> Atom;
    fn add(&mut self, a: Atom, b: Atom) -> Atom;
    /// The monoid that applies a scalar operator to each element of rows of a shape.
    fn row_monoid(&mut self, operator: Operator, neutral: Scalar, shape: &[Atom]) -> Monoid<L>;
    fn sum(&mut self, ty: ScalarType) -> Monoid<L>;
    /// As [`Self::at`], but zero out of bounds.
    fn at_or_zero(&mut self, array: Atom, indices: &[Atom]) -> Atom;
    /// `count - 1 - index`, in their own type.
    fn mirror(&mut self, count: Atom, index: Atom) -> Atom;
    /// The bytes in one value of each type, together, and at least 1.
    fn bytes(&mut self, types: Vec<Type>) -> Atom;
}

impl<L: Language> Arrays<L> for Builder<'_, L> {
    fn constant_like(&mut self, model: Atom, value: f64) -> Atom {
        Scalar::from_f64(self.names.element_of(model), value).into()
    }

    fn filled(&mut self, shape: &[Atom], value: Scalar) -> Atom {
        if shape.is_empty() {
            value.into()
        } else {
            self.replicate(shape, value.into()).into()
        }
    }

    fn zeros(&mut self, ty: &Type) -> Atom {
        self.filled(ty.shape(), Scalar::zero(ty.element()))
    }

    fn fit(&mut self, value: Atom, ty: &Type) -> Atom {
        match value {
            Atom::Name(array) if ty.is_array() && self.names.ty(array) != ty => self
                .bind(
                    self.names.hint(array).clone(),
                    ty.clone(),
                    Expression::Coerce(array),
                )
                .into(),
            _ => value,
        }
    }

    fn at(&mut self, value: impl Into<Atom>, indices: &[Atom]) -> Atom {
        match value.into() {
            Atom::Name(array) if !indices.is_empty() => self.index(array, indices).into(),
            whole => whole,
        }
    }

    fn nest(&mut self, shape: &[Atom], element: Elements<Self>) -> Atom {
        let Some((&width, inner)) = shape.split_first() else {
            return element(self, &[]);
        };
        self.tabulate(width, |builder, index| {
            vec![builder.nest(inner, &mut |builder, rest| {
                element(builder, &[&[index], rest].concat())
            })]
        })[0]
            .into()
    }

    fn elementwise(&mut self, values: &[Atom], function: Elements<Self>) -> Atom {
        let ty = self.names.type_of(values[0]);
        self.nest(ty.shape(), &mut |builder, indices| {
            let elements: Vec<Atom> = values
                .iter()
                .map(|&value| builder.at(value, indices))
                .collect();
            function(builder, &elements)
        })
    }

    fn add(&mut self, a: Atom, b: Atom) -> Atom {
        self.elementwise(&[a, b], &mut |builder, terms| {
            builder.scalar(addition(builder.names.element_of(a)), terms)
        })
    }

    fn row_monoid(&mut self, operator: Operator, neutral: Scalar, shape: &[Atom]) -> Monoid<L> {
        let operands =
            ["x", "y"].map(|hint| self.names.fresh(hint, Type::array(neutral.ty(), shape)));
        let apply = |builder: &mut Self| {
            vec![
                builder.elementwise(&atoms(&operands), &mut |builder, pair| {
                    builder.scalar(operator, pair)
                }),
            ]
        };
        Monoid {
            operator: self.block(operands.to_vec(), apply),
            neutral: vec![self.filled(shape, neutral)],
            commutative: true,
        }
    }

    fn sum(&mut self, ty: ScalarType) -> Monoid<L> {
        self.monoid(addition(ty), Scalar::zero(ty))
    }

    fn at_or_zero(&mut self, array: Atom, indices: &[Atom]) -> Atom {
        let ty = self.names.type_of(array);
        let inside = self.in_bounds(indices, ty.shape());
        // The branch is around each element, so that reading a row builds no array.
        self.nest(&ty.shape()[indices.len()..], &mut |builder, rest| {
            let zero = Scalar::zero(ty.element()).into();
            builder.branch(
                inside,
                |builder| vec![builder.at(array, &[indices, rest].concat())],
                |_| vec![zero],
            )[0]
            .into()
        })
    }

    fn mirror(&mut self, count: Atom, index: Atom) -> Atom {
        let one = self.constant_like(count, 1.0);
        let last = self.binary(Operator::Subtract, count, one);
        self.binary(Operator::Subtract, last, index)
    }

    fn bytes(&mut self, types: Vec<Type>) -> Atom {
        let mut all = Atom::from(0);
        for ty in types {
            let element = Atom::from(ty.element().bytes() as i64);
            let own = ty.shape().iter().fold(element, |product, &size| {
                self.binary(Operator::Multiply, product, size)
            });
            all = self.binary(Operator::Add, all, own);
        }
        self.binary(Operator::Max, all, 1)
    }
}

/// The statement that combines two elements of a monoid's component.
pub(crate) struct Combiner {
    pub key: Name,
    pub operator: Operator,
    /// Whether it takes the right operand first.
    pub is_flipped: bool,
}

/// The scalar operator that a monoid applies to each element of each component, if that is all it does.
pub(crate) fn elementwise_operators<L: Language>(monoid: &Monoid<L>) -> Option<Vec<Operator>> {
    Some(
        combiners(monoid)?
            .iter()
            .map(|combiner| combiner.operator)
            .collect(),
    )
}

pub(crate) fn combiners<L: Language>(monoid: &Monoid<L>) -> Option<Vec<Combiner>> {
    let Block {
        parameters,
        results,
        ..
    } = &monoid.operator;
    let mut definitions = rustc_hash::FxHashMap::default();
    monoid.operator.for_each_statement(&mut |statement| {
        definitions.extend(statement.names.iter().map(|&name| (name, statement)))
    });
    let component = |position: usize| {
        let (mut value, mut path) = (results[position], Vec::new());
        loop {
            let statement = definitions.get(&value.name()?)?;
            match &statement.expression {
                Expression::Map(map) => {
                    let (_, taken, _) = map.shares().find(|(output, _, given)| {
                        matches!(output, Output::Collect)
                            && value == statement.names[given.start].into()
                    })?;
                    path.push(Dimension::At(map.index().into()));
                    value = map.body.results[taken.start];
                }
                Expression::Atom(same) => value = *same,
                Expression::Scalar(operator, operands) if operator.is_commutative() => {
                    let source = |operand: &Atom| match definitions
                        .get(&operand.name()?)
                        .map(|read| &read.expression)
                    {
                        Some(Expression::Index { array, slice }) if *slice == path => Some(*array),
                        _ => operand.name().filter(|_| path.is_empty()),
                    };
                    let sources: Vec<Name> = operands.iter().map(source).collect::<Option<_>>()?;
                    let (left, right) =
                        (parameters[position], parameters[results.len() + position]);
                    let is_flipped = sources == [right, left];
                    let combiner = Combiner {
                        key: statement.key(),
                        operator: *operator,
                        is_flipped,
                    };
                    return (is_flipped || sources == [left, right]).then_some(combiner);
                }
                _ => return None,
            }
        }
    };
    (0..results.len()).map(component).collect()
}

pub(crate) fn is_sum<L: Language>(monoid: &Monoid<L>) -> bool {
    let adds = |(&operator, neutral): (&Operator, &Atom)| {
        operator == Operator::Add || operator == Operator::Or && *neutral == false.into()
    };
    elementwise_operators(monoid)
        .is_some_and(|operators| operators.iter().zip(&monoid.neutral).all(adds))
}
