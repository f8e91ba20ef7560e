//! Entry points: a function that takes flat arrays from outside, checks their sizes, and runs the definition.

use super::*;
use crate::sized::Definition;
use crate::types::Printer;
use arrc_values::{self as values, Signature, ValueType};

impl<'p> Lowering<'p> {
    pub fn entry(&mut self, definition: &'p Definition) -> Lowered<ir::Entry> {
        let (source, symbols) = (&definition.function, &self.program.symbols);
        let (arrows, result) = source.scheme.body.spine();
        self.scopes.floor = self.builder.names.count();
        let (function, frame) = self.start_function(definition, ir::FunctionKind::Ordinary)?;
        let origin = self.builder.origin;
        let mut parameters = vec![];
        let given: Vec<Value> =
            arrows.iter().map(|arrow| self.receive(&self.layout(&arrow.parameter, frame), &mut parameters)).collect();

        // Only the size parameters are read off the arguments. Every other size is checked against them.
        let reading = self.new_frame(Some(frame))?;
        arrows.iter().zip(&given).for_each(|(arrow, value)| self.witness(&arrow.parameter, value, reading));
        for id in source.scheme.parameters.iter().map(|parameter| parameter.id()) {
            let size = self.remembered(&Size::Name(id), reading).unwrap_or(0.into()).into();
            if !symbols[id].name.is_empty() {
                self.suggest_name(&size, &symbols[id].name);
            }
            self.define(id, size, frame);
        }
        let (mut arguments, mut checks) = (vec![], vec![]);
        for (position, (arrow, value)) in arrows.iter().zip(&given).enumerate() {
            arrow.name.into_iter().for_each(|id| self.suggest_name(value, &symbols[id].name));
            let complaint = format!(
                "The entry point's arguments have invalid sizes: argument {} has the shape SHAPE, but must have SHAPE.",
                position + 1
            );
            let (value, tokens) = self.conform(value, &self.layout(&arrow.parameter, frame), Some(&complaint))?;
            checks.extend(tokens);
            arrow.name.into_iter().for_each(|id| self.define(id, value.clone(), frame));
            arguments.push(value);
        }

        let (own, rest) = arguments.split_at(source.parameters.len());
        let mut value = if own.is_empty() {
            self.variable(definition.id, &source.scheme.body, frame)?
        } else if definition.recursive {
            self.start_recursion(definition, frame, own)?
        } else {
            self.inline(source, own, frame)?
        };
        self.builder.origin = origin;
        if !rest.is_empty() {
            value = self.apply(&value, rest)?;
        }
        // Arguments that do not fit are refused even if nothing reads them.
        let mut unguarded = checks;
        let value =
            value.map(&mut |leaf| self.guard(&leaf.into(), &std::mem::take(&mut unguarded)).atom().unwrap_or(leaf));
        self.finish_with_sizes(function, parameters, &value, &self.layout(result, frame));

        let named: Vec<Id> = source
            .scheme
            .parameters
            .iter()
            .map(|parameter| parameter.id())
            .chain(arrows.iter().filter_map(|arrow| arrow.name))
            .collect();
        let parameter = |arrow: &&types::Arrow| values::Parameter {
            name: arrow.name.map_or("_".into(), |id| symbols[id].name.to_string()),
            ty: self.value_type(&arrow.parameter, &named),
            consumed: arrow.consumes,
        };
        let signature =
            Signature { parameters: arrows.iter().map(parameter).collect(), result: self.value_type(result, &named) };
        Ok(ir::Entry { name: symbols[definition.id].name.to_string(), signature, function })
    }

    /// The type as the outside sees it. Only the `named` sizes mean anything there.
    fn value_type(&self, ty: &Type, named: &[Id]) -> ValueType {
        let symbols = &self.program.symbols;
        let fields = |ty: &Type| {
            ty.fields().iter().map(|(name, ty)| (name.to_string(), self.value_type(ty, named))).collect::<Vec<_>>()
        };
        match ty.unpacked() {
            Type::Scalar(element) => ValueType::Scalar(*element),
            Type::Array(size, row) => {
                let size = match size {
                    Size::Constant(extent) if *extent >= 0 => values::Size::Constant(*extent as u64),
                    Size::Name(id) if named.contains(id) && !symbols[*id].name.is_empty() => {
                        values::Size::Named(symbols[*id].name.to_string())
                    }
                    _ => values::Size::Any,
                };
                ValueType::Array(size, self.value_type(row, named).into())
            }
            Type::Sum(constructors) => {
                let payload = |ty| fields(ty).into_iter().map(|part| part.1).collect();
                ValueType::Sum(constructors.iter().map(|(name, ty)| (name.to_string(), payload(ty))).collect())
            }
            abstracted if let Some(inner) = self.representation(abstracted) => {
                ValueType::Opaque(Printer::new(symbols).ty(abstracted), self.value_type(&inner, named).into())
            }
            other => ValueType::Record(fields(other)),
        }
    }
}
