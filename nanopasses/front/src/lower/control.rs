//! Branches, matches and loops. A size that they change becomes one more value that they give.

use super::expression::{constant, tag};
use super::value::TAG;
use super::*;
use crate::sized::{Expression, Loop, LoopForm, Pattern, PatternKind};
use arrc_syntax::Span;

/// The flat form of what a loop carries: its changing sizes, then its leaves.
struct Carried {
    /// For each dimension of each leaf, its position among the changing sizes, if it is one.
    changing: Vec<Vec<Option<usize>>>,
    sizes: usize,
}

impl<'p> Lowering<'p> {
    /// With the result's type at hand, a size on which the arms agree in the source is computed outside them.
    pub fn branch(
        &mut self,
        condition: Atom,
        ty: Option<(&Type, FrameId)>,
        yes: impl FnOnce(&mut Self) -> Lowered<Value<'p>>,
        no: impl FnOnce(&mut Self) -> Lowered<Value<'p>>,
    ) -> Lowered<Value<'p>> {
        if let Some(truth) = condition.integer() {
            return if truth == 1 { yes(self) } else { no(self) };
        }
        let origin = self.builder.origin;
        self.enter();
        let value = yes(self)?;
        let mut then = self.leave(vec![], value.leaves());
        self.builder.origin = origin;
        self.enter();
        let other = no(self)?;
        let mut otherwise = self.leave(vec![], other.leaves());
        self.builder.origin = origin;
        let (mut names, mut results, mut leaves, mut layout) = (vec![], vec![], vec![], None);
        for position in 0..then.results.len().min(otherwise.results.len()) {
            let pair = (then.results[position], otherwise.results[position]);
            if pair.0 == pair.1 {
                leaves.push(pair.0);
                continue;
            }
            let (mut joined, mut shapes) = (vec![], (self.shape(pair.0), self.shape(pair.1)));
            for (dimension, sizes) in shapes.0.iter_mut().zip(&mut shapes.1).enumerate() {
                if sizes.0 != sizes.1
                    && let Some((ty, frame)) = ty
                    && let Some((_, extents)) =
                        layout.get_or_insert_with(|| self.layout(ty, frame).leaves()).get(position)
                    && let Some(agreed) = self.force(&extents[dimension])?
                {
                    (*sizes.0, *sizes.1) = (agreed, agreed);
                }
                let sizes = (*sizes.0, *sizes.1);
                joined.push(match results.iter().position(|known| *known == sizes) {
                    _ if sizes.0 == sizes.1 => sizes.0,
                    Some(known) => Atom::Name(names[known]),
                    None => {
                        names.push(self.fresh("size", ir::Type::SIZE));
                        results.push(sizes);
                        names[names.len() - 1].into()
                    }
                });
            }
            self.coerce_result(&mut then, position, &shapes.0);
            self.coerce_result(&mut otherwise, position, &shapes.1);
            names.push(self.fresh("chosen", self.reshaped(pair.0, joined)));
            results.push((then.results[position], otherwise.results[position]));
            leaves.push(names[names.len() - 1].into());
        }
        (then.results, otherwise.results) = results.into_iter().unzip();
        self.builder.bind_to(names, Form::If { condition, then, otherwise });
        Ok(value.with_leaves(leaves))
    }

    /// The type of an operand, with another shape if it is an array.
    fn reshaped(&self, model: Atom, shape: Vec<Atom>) -> ir::Type {
        if shape.is_empty() { self.builder.names.type_of(model) } else { ir::Type::array(self.element(model), shape) }
    }

    pub fn cases(
        &mut self,
        whole: &'p Expression,
        subject: &'p Expression,
        cases: &'p [(Pattern, Expression)],
        frame: FrameId,
    ) -> Lowered<Value<'p>> {
        let subject = self.expression(subject, frame)?;
        self.locate(whole.span, frame);
        let tests = cases.iter().map(|case| self.matches(&case.0, &subject)).collect::<Lowered<Vec<_>>>()?;
        self.first_case(&whole.ty, &subject, cases, &tests, frame)
    }

    /// The first case whose test holds, given that one does. Halving keeps the nesting logarithmic.
    fn first_case(
        &mut self,
        ty: &Type,
        subject: &Value<'p>,
        cases: &'p [(Pattern, Expression)],
        tests: &[Atom],
        frame: FrameId,
    ) -> Lowered<Value<'p>> {
        if let [(pattern, body)] = cases {
            self.bind(pattern, subject, frame)?;
            return self.expression(body, frame);
        }
        let half = cases.len() / 2;
        let early = tests[..half].iter().fold(false.into(), |any: Atom, test| self.binary(Operator::Or, any, *test));
        self.branch(
            early,
            Some((ty, frame)),
            |this| this.first_case(ty, subject, &cases[..half], &tests[..half], frame),
            |this| this.first_case(ty, subject, &cases[half..], &tests[half..], frame),
        )
    }

    /// Absent payloads are there to read, so a test needs no branches.
    fn matches(&mut self, pattern: &Pattern, value: &Value<'p>) -> Lowered<Atom> {
        let conditions = match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Name(_) => vec![],
            PatternKind::Literal(literal) => {
                vec![self.binary(Operator::Equal, value.atom()?, constant(literal, &pattern.ty)?)]
            }
            PatternKind::Record(fields) => {
                fields.iter().map(|(name, part)| self.matches(part, &value.field(name)?)).collect::<Lowered<_>>()?
            }
            PatternKind::Constructor(name, payload) => {
                let mut conditions =
                    vec![self.binary(Operator::Equal, value.field(TAG)?.atom()?, tag(&pattern.ty, name)?)];
                for (position, part) in payload.iter().enumerate() {
                    conditions.push(self.matches(part, &value.field(name)?.field(&position.to_string())?)?);
                }
                conditions
            }
        };
        Ok(self.all(conditions))
    }

    /// A value as a loop carries it. Its other sizes become those of `model`.
    fn carry(&mut self, carried: &Carried, value: &Value<'p>, model: &[Atom]) -> Vec<Atom> {
        let (mut sizes, mut leaves) = (vec![None; carried.sizes], vec![]);
        for ((leaf, model), changing) in value.leaves().into_iter().zip(model).zip(&carried.changing) {
            let dimensions = self.shape(leaf).into_iter().zip(self.shape(*model)).zip(changing);
            let shape: Vec<Atom> = dimensions
                .map(|((own, fixed), slot)| slot.map_or(fixed, |slot| *sizes[slot].get_or_insert(own)))
                .collect();
            leaves.push(self.coerce(leaf, &shape, &[]));
        }
        sizes.into_iter().map(|size| size.unwrap_or(0.into())).chain(leaves).collect()
    }

    /// Names for what a loop carries.
    fn carriers(&mut self, carried: &Carried, model: &[Atom]) -> Vec<Name> {
        let mut names: Vec<Name> = (0..carried.sizes).map(|_| self.fresh("size", ir::Type::SIZE)).collect();
        for (leaf, changing) in model.iter().zip(&carried.changing) {
            let shape = self
                .shape(*leaf)
                .into_iter()
                .zip(changing)
                .map(|(fixed, slot)| slot.map_or(fixed, |slot| names[slot].into()));
            names.push(self.fresh("carried", self.reshaped(*leaf, shape.collect())));
        }
        names
    }

    pub fn sequential_loop(&mut self, parts: &'p Loop, span: Span, frame: FrameId) -> Lowered<Value<'p>> {
        let Loop { variant, pattern, initial, form, body } = parts;
        let source = match form {
            LoopForm::Count(_, source) | LoopForm::Each(_, source) => Ok(self.expression(source, frame)?),
            LoopForm::While(condition) => Err(condition),
        };
        let start = self.expression(initial, frame)?;
        let model = start.leaves();
        let slot = |extent: &Extent| if let Extent::Hidden(slot) = extent { Some(*slot) } else { None };
        let layout = self.layout(&Type::exists(variant.clone(), pattern.ty.clone()), frame).leaves();
        let changing: Vec<Vec<_>> = layout.iter().map(|leaf| leaf.1.iter().map(slot).collect()).collect();
        let carried = Carried { sizes: changing.iter().flatten().flatten().max().map_or(0, |last| last + 1), changing };
        let head = source.or_else(|condition| self.given(pattern, &start, condition, frame))?;
        let control = if let LoopForm::Each(..) = form { self.extent(&head, 0)? } else { head.atom()? };
        self.locate(span, frame);
        let mut initial = self.carry(&carried, &start, &model);

        self.enter();
        let (inner, first) = (self.new_frame(Some(frame))?, self.fresh("i", self.builder.names.type_of(control)));
        let parameters = self.carriers(&carried, &model);
        self.bind(pattern, &start.with_leaves(parameters[carried.sizes..].iter().copied()), inner)?;
        match form {
            LoopForm::Count(variable, _) => self.bind(variable, &Atom::from(first).into(), inner)?,
            LoopForm::Each(variable, _) => {
                let row = self.row(&head, first.into());
                self.bind(variable, &row, inner)?;
            }
            LoopForm::While(_) => self.builder.names.set_hint(first, "again"),
        }
        let next = self.expression(body, inner)?;
        let mut results = self.carry(&carried, &next, &model);
        if let LoopForm::While(condition) = form {
            let next = next.with_leaves(results[carried.sizes..].iter().copied());
            results.insert(0, self.given(pattern, &next, condition, frame)?.atom()?);
            initial.insert(0, control);
        }
        let body = self.leave([vec![first], parameters].concat(), results);

        self.locate(span, frame);
        let mut names = self.carriers(&carried, &model);
        let value = start.with_leaves(names[carried.sizes..].iter().copied());
        let form = if let LoopForm::While(_) = form {
            names.insert(0, self.fresh("again", ir::Type::BOOL));
            ir::LoopForm::While
        } else {
            ir::LoopForm::For(control)
        };
        self.builder.bind_to(names, Form::Loop { form, initial, body });
        Ok(value)
    }

    /// Translates an expression in a frame of its own, where the pattern is bound to the value.
    fn given(
        &mut self,
        pattern: &Pattern,
        value: &Value<'p>,
        expression: &'p Expression,
        frame: FrameId,
    ) -> Lowered<Value<'p>> {
        let frame = self.new_frame(Some(frame))?;
        self.bind(pattern, value, frame)?;
        self.expression(expression, frame)
    }
}
