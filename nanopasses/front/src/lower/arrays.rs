//! Literals, ranges, indexing and updates, each with the checks that the language demands.

use super::*;
use crate::sized::{Expression, Range, Step, Subscript};
use Operator::{Add, And, Equal, Less, LessEqual, Multiply, NotEqual, Or, Quotient, Select, Sign, Subtract};
use arrc_ir::Dimension;
use arrc_syntax::tree::RangeEnd;
use std::sync::Arc;

/// The part of an array that some subscripts pick, and the checks that it exists.
#[derive(Default)]
pub struct Selection {
    slice: Vec<Dimension>,
    tokens: Vec<Name>,
}

impl<'p> Lowering<'p> {
    pub fn constants(&mut self, element: ScalarType, shape: Vec<Atom>, elements: Arc<[Scalar]>) -> Atom {
        let array = self.builder.bind("constants", ir::Type::array(element, shape), Form::Constants(elements.clone()));
        self.scopes.literals.insert(array, elements);
        array.into()
    }

    /// An array of at least one row.
    pub fn array_literal(&mut self, rows: &[Value<'p>]) -> Value<'p> {
        let model = rows[0].leaves();
        let flat: Vec<Vec<Atom>> = rows.iter().map(|row| self.coerce_like(row, &model, 0)).collect();
        let column = |(position, first): (usize, &Atom)| {
            let column: Vec<Atom> = flat.iter().map(|row| row[position]).collect();
            let ty = self.builder.names.type_of(*first).within(&[(rows.len() as i64).into()]);
            let elements = column.iter().map(|row| match row {
                Atom::Constant(element) => Some(std::slice::from_ref(element)),
                Atom::Name(array) => self.scopes.literals.get(array).map(|elements| &**elements),
            });
            match elements.collect::<Option<Vec<_>>>() {
                Some(elements) => self.constants(ty.element(), ty.shape().to_vec(), elements.concat().into()),
                None => self.builder.bind("rows", ty, Form::Literal(column)).into(),
            }
        };
        rows[0].with_leaves(model.iter().enumerate().map(column).collect::<Vec<_>>())
    }

    pub fn iota(&mut self, count: Atom) -> Atom {
        let (tokens, ty) = (self.check_count(count), ir::Type::SIZE.within(&[count]));
        let mut form = Form::Iota { start: 0.into(), step: 1.into() };
        if self.advice.sizes_vary && count.name().is_some() {
            // As in Futhark, the count gets the adjoints of all the elements, as if each grew with it.
            let [ignored, result, seed] = [&ir::Type::SIZE, &ty, &ty].map(|ty| self.fresh("x", ty.clone()));
            let function =
                self.builder.block(vec![ignored], |builder| vec![builder.bind("iota", ty.clone(), form).into()]);
            let adjoint = self.builder.block(vec![result, seed], |builder| {
                let sum = ir::Output::Reduce(builder.monoid(Add, 0.into()));
                ir::atoms(
                    &builder.map(count, vec![sum], |builder, index, _| vec![builder.index(seed, &[index]).into()]),
                )
            });
            form = Form::CustomRule {
                gate: ir::Present,
                kind: ir::RuleKind::Count,
                function,
                adjoint,
                arguments: vec![count],
            };
        }
        self.builder.guarded(&tokens, |builder| builder.bind("iota", ty, form)).into()
    }

    /// How many steps stay short of `distance`, which has the step's sign.
    fn steps_within(&mut self, distance: Atom, step: Atom) -> Atom {
        let sign = self.scalar(Sign, &[step]);
        let slack = self.binary(Subtract, step, sign);
        let padded = self.binary(Add, distance, slack);
        self.binary(Quotient, padded, step)
    }

    pub fn range(&mut self, range: &Range<Atom>) -> Atom {
        let ty = self.element(range.start);
        let (start, end) = (self.convert(range.start, ScalarType::I64), self.convert(range.end, ScalarType::I64));
        let step = match range.second.map(|second| self.convert(second, ScalarType::I64)) {
            Some(second) => self.binary(Subtract, second, start),
            None => if range.kind == RangeEnd::Above { -1 } else { 1 }.into(),
        };
        let rises = [self.binary(Less, 0, step), self.binary(LessEqual, start, end)];
        let falls = [self.binary(Less, step, 0), self.binary(LessEqual, end, start)];
        let distance = self.binary(Subtract, end, start);
        let (valid, count) = match range.kind {
            RangeEnd::Below => (self.all(rises), self.steps_within(distance, step)),
            RangeEnd::Above => (self.all(falls), self.steps_within(distance, step)),
            RangeEnd::Inclusive => {
                let (rises, falls, steps) = (self.all(rises), self.all(falls), self.binary(Quotient, distance, step));
                (self.binary(Or, rises, falls), self.binary(Add, steps, 1))
            }
        };
        let text =
            format!("Range {{}}{}{}{{}} is invalid.", if range.second.is_some() { "..{}" } else { "" }, range.kind);
        let tokens = self.check(
            valid,
            &text,
            &[range.start].into_iter().chain(range.second).chain([range.end]).collect::<Vec<_>>(),
        );
        let iota = Form::Iota { start: range.start, step: self.convert(step, ty) };
        self.builder.guarded(&tokens, |builder| builder.bind("range", ir::Type::array(ty, [count]), iota)).into()
    }

    pub fn subscripts(
        &mut self,
        subscripts: &'p [Subscript<Expression>],
        frame: FrameId,
    ) -> Lowered<Vec<Subscript<Atom>>> {
        subscripts.iter().map(|subscript| subscript.try_map(|part| self.atom(part, frame))).collect()
    }

    /// What a subscript takes from a dimension of this size, and whether that is within bounds.
    fn dimension(&mut self, subscript: &Subscript<Atom>, size: Atom) -> (Dimension, Atom) {
        let [start, end, step] = match *subscript {
            Subscript::At(index) => {
                let index = self.convert(index, ScalarType::I64);
                return (
                    Dimension::At(index),
                    if self.advice.unchecked { true.into() } else { self.within(index, size) },
                );
            }
            Subscript::Slice(parts) => parts,
        };
        let step = step.unwrap_or(1.into());
        let whole = start.is_none() && end.is_none();
        let backwards = self.binary(Less, step, 0);
        let start = start.unwrap_or_else(|| {
            let last = if backwards == false.into() { size } else { self.binary(Subtract, size, 1) };
            self.scalar(Select, &[last, 0.into(), backwards])
        });
        let end = end.unwrap_or_else(|| self.scalar(Select, &[(-1).into(), size, backwards]));
        if whole && matches!(step.integer(), Some(1 | -1)) {
            return (Dimension::Range { start, count: size, step }, true.into());
        }
        let distance = self.binary(Subtract, end, start);
        let count = self.steps_within(distance, step);
        let inside = if step.integer() == Some(1) {
            vec![
                self.binary(LessEqual, 0, start),
                self.binary(LessEqual, start, end),
                self.binary(LessEqual, end, size),
            ]
        } else {
            let steps = self.binary(Subtract, count, 1);
            let reach = self.binary(Multiply, steps, step);
            let last = self.binary(Add, start, reach);
            vec![
                self.binary(Less, 0, count),
                self.within(start, size),
                self.within(last, size),
                self.binary(LessEqual, -1, end),
            ]
        };
        let (inside, empty, moves) = (self.all(inside), self.binary(Equal, count, 0), self.binary(NotEqual, step, 0));
        let fits = self.binary(Or, inside, empty);
        (Dimension::Range { start, count, step }, self.binary(And, fits, moves))
    }

    /// Narrows a selection of `array` by more subscripts.
    fn select(&mut self, array: &Value<'p>, subscripts: &[Subscript<Atom>], selection: &mut Selection) -> Lowered<()> {
        let (mut position, mut conditions, mut sizes) = (0, vec![], vec![]);
        for subscript in subscripts {
            while let Some(Dimension::At(_)) = selection.slice.get(position) {
                position += 1;
            }
            if position == selection.slice.len() {
                selection.slice.push(Dimension::all(self.extent(array, position)?));
            }
            let Dimension::Range { start, count, step } = selection.slice[position] else { continue };
            let (dimension, valid) = self.dimension(subscript, count);
            let (Dimension::At(first) | Dimension::Range { start: first, .. }) = dimension;
            let offset = self.binary(Multiply, first, step);
            let first = self.binary(Add, start, offset);
            selection.slice[position] = match dimension {
                Dimension::At(_) => Dimension::At(first),
                Dimension::Range { count, step: inner, .. } => {
                    Dimension::Range { start: first, count, step: self.binary(Multiply, inner, step) }
                }
            };
            conditions.push(valid);
            sizes.push(count);
            position += 1;
        }
        let written: Vec<String> = subscripts.iter().map(|subscript| subscript.show(|_| "{}".into())).collect();
        let text =
            format!("Index [{}] out of bounds for array of shape {}.", written.join(", "), "[{}]".repeat(sizes.len()));
        let values: Vec<Atom> = subscripts.iter().flat_map(Subscript::parts).copied().chain(sizes).collect();
        let valid = self.all(conditions);
        selection.tokens.extend(self.check(valid, &text, &values));
        Ok(())
    }

    /// The selection, with a leaf's remaining dimensions whole.
    fn completed(&self, selection: &Selection, leaf: Name) -> Vec<Dimension> {
        let rest = self.builder.names.shape(leaf).iter().skip(selection.slice.len());
        selection.slice.iter().copied().chain(rest.copied().map(Dimension::all)).collect()
    }

    pub fn index(&mut self, array: &Value<'p>, subscripts: &[Subscript<Atom>]) -> Lowered<Value<'p>> {
        let mut selection = Selection::default();
        self.select(array, subscripts, &mut selection)?;
        Ok(array.map_arrays(|leaf| {
            let slice = self.completed(&selection, leaf);
            self.builder.guarded(&selection.tokens, |builder| builder.slice(leaf, slice))
        }))
    }

    /// One row, with no check.
    pub fn row(&mut self, array: &Value<'p>, index: Atom) -> Value<'p> {
        array.map_arrays(|leaf| self.builder.index(leaf, &[index]))
    }

    /// In an array of records, a field is an array of its own: so fields pick the leaves, and indices the slice.
    pub fn update(
        &mut self,
        target: &Value<'p>,
        steps: &[Step<Atom>],
        value: &Value<'p>,
        mut selection: Selection,
    ) -> Lowered<Value<'p>> {
        match steps.split_first() {
            Some((Step::Field(field), rest)) => {
                let part = self.update(&target.field(&field.name)?, rest, value, selection)?;
                Ok(target.with_field(&field.name, part))
            }
            Some((Step::Index(subscripts), rest)) => {
                self.select(target, subscripts, &mut selection)?;
                self.update(target, rest, value, selection)
            }
            None if selection.slice.is_empty() => Ok(value.clone()),
            None => {
                let wanted = Dimension::shape(&selection.slice);
                let given =
                    (0..wanted.len()).map(|dimension| self.extent(value, dimension)).collect::<Lowered<Vec<_>>>()?;
                let equal: Vec<Atom> =
                    given.iter().zip(&wanted).map(|(given, wanted)| self.binary(Equal, *given, *wanted)).collect();
                let (equal, shape) = (self.all(equal), "[{}]".repeat(wanted.len()));
                let text = format!("An array of shape {shape} cannot be written to a slice of shape {shape}.");
                selection.tokens.extend(self.check(equal, &text, &[given, wanted].concat()));
                let write = |(array, part): (Name, Atom)| {
                    let slice = self.completed(&selection, array);
                    let part = self.coerce(part, &Dimension::shape(&slice), &selection.tokens);
                    self.builder.guarded(&selection.tokens, |builder| builder.update(array, slice, part))
                };
                Ok(target.with_leaves(target.arrays()?.into_iter().zip(value.leaves()).map(write).collect::<Vec<_>>()))
            }
        }
    }
}
