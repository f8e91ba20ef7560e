//! Entry points: a function that takes values from outside, demands their sizes, and runs the definition.

use super::specialiser::Specialiser;
use super::value::{FrameId, Value, Written};
use crate::first_order::{Convention, Entry, Fallible, Interface, Operand, Simple, Variable};
use crate::sized::Definition;
use crate::symbols::{Id, Name};
use crate::types::{Arrow, Marks, Printer, Size, Type};
use arrc_ir::PassError;
use arrc_values::{self as values, Declaration, Signature, ValueType};

impl<'p> Specialiser<'p> {
    pub fn entry(&mut self, definition: &'p Definition) -> Written<Entry> {
        let (scheme, symbols) = (&definition.function.scheme, &self.program.symbols);
        let ((arrows, result), outside) = (scheme.body.spine(), self.new_frame(None)?);
        let passable = |ty| {
            self.passable(ty, outside).ok_or_else(|| {
                PassError::unsupported("an entry point cannot take or give accumulators")
            })
        };
        let parameters = arrows
            .iter()
            .map(|arrow| passable(&arrow.parameter))
            .collect::<Written<_>>()?;
        let convention = Convention::Entry(Interface {
            parameters,
            result: passable(result)?,
        });
        let function = self.function(definition, convention, |this, head, _, frame| {
            head.consumes = arrows.iter().map(|arrow| arrow.consumes).collect();
            let parameters: Vec<Variable> = arrows.iter().map(|_| this.writer.variable()).collect();
            this.entry_body(definition, &arrows, &parameters, frame)
                .map(|result| (parameters, result))
        })?;

        let sizes = scheme.parameters.iter().map(|parameter| parameter.id());
        let mut printer = Printer::new(symbols);
        let named: Vec<(Id, String)> = sizes
            .chain(arrows.iter().filter_map(|arrow| arrow.name))
            .filter(|id| !symbols[*id].name.is_empty() || self.sizes_a_blank(*id, &arrows))
            .map(|id| (id, printer.name(id)))
            .collect();
        let parameter = |arrow: &&Arrow| values::Parameter {
            name: arrow
                .name
                .map_or("_".into(), |id| symbols[id].name.to_string()),
            ty: self.value_type(&arrow.parameter, &named),
            consumed: arrow.consumes,
        };
        let marks = arrows
            .last()
            .map_or(&definition.function.unique, |arrow| &arrow.unique);
        let marks = marks.clone().unwrap_or_default();
        let is_marked = |(name, _): &(Name, Type)| marks.field(name) == Marks::All;
        let components = result.fields().iter().enumerate();
        let signature = Signature {
            parameters: arrows.iter().map(parameter).collect(),
            result: self.value_type(result, &named),
            declaration: Declaration {
                unique: marks.cover(result),
                unique_components: components
                    .filter_map(|(position, field)| is_marked(field).then_some(position))
                    .collect(),
                tuning: self.tuning_parameters(definition),
                ..*definition.declaration.clone()
            },
        };
        Ok(Entry {
            name: symbols[definition.id].name.to_string(),
            signature,
            function,
        })
    }

    fn entry_body(
        &mut self,
        definition: &'p Definition,
        arrows: &[&Arrow],
        given: &[Variable],
        frame: FrameId,
    ) -> Written<Operand> {
        let (source, origin) = (&definition.function, self.writer.origin);
        // Only the size parameters are read off the arguments. Every other size is checked against them.
        let reading = self.new_frame(Some(frame))?;
        arrows
            .iter()
            .zip(given)
            .for_each(|(arrow, value)| self.witness(&arrow.parameter, &(*value).into(), reading));
        let sizes = source
            .scheme
            .parameters
            .iter()
            .map(|size| (size.id(), self.remembered(&Size::Name(size.id()), reading)));
        // One that only an abstract type's argument mentions may be in no array, and then nothing depends on it.
        let sizes: Vec<(Id, Value)> = sizes
            .map(|(id, size)| (id, size.unwrap_or(0.into()).into()))
            .collect();
        sizes
            .iter()
            .for_each(|(id, size)| self.define(*id, size, frame));

        let (mut arguments, mut checks) = (vec![], vec![]);
        for (position, (arrow, &value)) in arrows.iter().zip(given).enumerate() {
            self.writer.names[value.index()] =
                arrow.name.map(|id| self.program.symbols[id].name.clone());
            let complaint = format!(
                "The entry point's arguments have invalid sizes: argument {} has the shape SHAPE, but must have SHAPE.",
                position + 1
            );
            let (ty, mut argument) = (self.concrete(&arrow.parameter, frame)?, Value::from(value));
            if ty.has(&|part| matches!(part, crate::first_order::Type::Array(..))) {
                let token = self.fallible(Fallible::Fit {
                    value: value.into(),
                    ty: ty.clone(),
                    complaint,
                });
                argument = self
                    .writer
                    .guarded(&[token], Simple::Coerce(value.into(), ty))
                    .into();
                checks.push(token);
            }
            arrow
                .name
                .into_iter()
                .for_each(|id| self.define(id, &argument, frame));
            arguments.push(argument);
        }

        let (own, rest) = arguments.split_at(source.parameters.len());
        let mut value = if own.is_empty() {
            self.variable(definition.id, &source.scheme.body, frame)?
        } else if definition.recursive {
            self.start_recursion(definition, frame, own)?
        } else {
            self.inline(source, own, frame)?
        };
        self.writer.origin = origin;
        if !rest.is_empty() {
            value = self.apply(&value, rest)?;
        }
        // Arguments that do not fit are refused even if nothing reads them.
        if checks.is_empty() {
            value.data()
        } else {
            Ok(self
                .writer
                .guarded(&checks, Simple::Anchor(value.data()?))
                .into())
        }
    }

    /// Whether a size stands in a sum's payload and somewhere else too. Whoever fills in an absent payload has to know
    /// that, even if the size is anonymous.
    fn sizes_a_blank(&self, size: Id, arrows: &[&Arrow]) -> bool {
        /// For each named size, whether it is in a sum.
        fn places(ty: &ValueType, in_sum: bool) -> Vec<bool> {
            match ty.representation() {
                ValueType::Array(values::Size::Named(_), row) => {
                    [vec![in_sum], places(row, in_sum)].concat()
                }
                ValueType::Array(_, row) => places(row, in_sum),
                ValueType::Record(fields) => fields
                    .iter()
                    .flat_map(|own| places(&own.1, in_sum))
                    .collect(),
                ValueType::Sum(variants) => {
                    let payloads = variants.iter().flat_map(|own| &own.1);
                    payloads.flat_map(|ty| places(ty, true)).collect()
                }
                _ => Vec::new(),
            }
        }
        let types = arrows
            .iter()
            .map(|arrow| self.value_type(&arrow.parameter, &[(size, String::new())]));
        let places = places(&ValueType::tuple(types), false);
        places.len() > 1 && places.contains(&true)
    }

    /// The type as the outside sees it. Only the `named` sizes mean anything there.
    fn value_type(&self, ty: &Type, named: &[(Id, String)]) -> ValueType {
        let symbols = &self.program.symbols;
        let fields = |ty: &Type| {
            ty.fields()
                .iter()
                .map(|(name, ty)| (name.to_string(), self.value_type(ty, named)))
                .collect::<Vec<_>>()
        };
        match ty.unpacked() {
            Type::Scalar(element) => ValueType::Scalar(*element),
            Type::Array(size, row) => {
                let size = match size {
                    Size::Constant(extent) if *extent >= 0 => {
                        values::Size::Constant(*extent as u64)
                    }
                    Size::Name(id)
                        if let Some((_, name)) = named.iter().find(|own| own.0 == *id) =>
                    {
                        values::Size::Named(name.clone())
                    }
                    _ => values::Size::Any,
                };
                ValueType::Array(size, self.value_type(row, named).into())
            }
            Type::Sum(constructors) => {
                let payload = |ty| fields(ty).into_iter().map(|part| part.1).collect();
                ValueType::Sum(
                    constructors
                        .iter()
                        .map(|(name, ty)| (name.to_string(), payload(ty)))
                        .collect(),
                )
            }
            abstracted if let Some(inner) = self.representation(abstracted) => ValueType::Opaque(
                Printer::new(symbols).ty(abstracted),
                self.value_type(&inner, named).into(),
            ),
            other => ValueType::Record(fields(other)),
        }
    }
}
