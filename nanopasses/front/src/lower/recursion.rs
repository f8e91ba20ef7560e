//! Recursive functions.
//!
//! A recursive call has the same types and the same function arguments as the call around it, so a recursive
//! definition is specialised to those at each outside call. What they refer to stays free in the new function,
//! until [`finish`](super::finish) makes parameters of it. Every size is passed, since any may change.

use super::frame::Meaning;
use super::*;
use crate::sized::Definition;
use crate::{symbols::Parameter, types::Marks};
use arrc_ir::{FunctionId, FunctionKind};
use std::rc::Rc;

pub struct Recursive<'p> {
    pub definition: &'p Definition,
    function: FunctionId,
    /// The size parameters that calls pass.
    sizes: Vec<Id>,
    /// For each parameter, whether calls pass it. One that holds a function is fixed.
    passed: Vec<bool>,
    result: Layout,
}

impl<'p> Lowering<'p> {
    /// Each leaf after its sizes.
    pub fn with_sizes(&self, value: &Value<'p>) -> Vec<Atom> {
        value.leaves().into_iter().flat_map(|leaf| self.shape(leaf).into_iter().chain([leaf])).collect()
    }

    /// A value of the layout, in new names: each leaf after a name for each of its sizes.
    pub fn receive(&mut self, layout: &Layout, names: &mut Vec<Name>) -> Value<'p> {
        let mut leaves = vec![];
        for (element, extents) in layout.leaves() {
            let sizes: Vec<Name> = extents.iter().map(|_| self.fresh("size", ir::Type::SIZE)).collect();
            let leaf = self.fresh(
                "value",
                ir::Type::array(element, sizes.iter().map(|size| Atom::from(*size)).collect::<Vec<_>>()),
            );
            self.scopes.natural.extend(sizes.iter().copied().map(Atom::from));
            names.extend(sizes.into_iter().chain([leaf]));
            leaves.push(Atom::from(leaf));
        }
        layout.value(&mut leaves.into_iter())
    }

    /// Ends a function that gives each leaf after its sizes, and says nothing more of them.
    pub fn finish_with_sizes(
        &mut self,
        function: FunctionId,
        parameters: Vec<Name>,
        result: &Value<'p>,
        layout: &Layout,
    ) {
        self.finish_function(function, parameters, self.with_sizes(result));
        let mut names = vec![];
        self.receive(layout, &mut names);
        self.functions.all[function.index()]
            .results
            .iter_mut()
            .zip(names)
            .for_each(|(result, name)| result.name = name);
    }

    pub fn start_recursion(
        &mut self,
        definition: &'p Definition,
        instance: FrameId,
        arguments: &[Value<'p>],
    ) -> Lowered<Value<'p>> {
        let source = &definition.function;
        let probe = self.new_frame(Some(instance))?;
        self.bind_parameters(source, arguments, probe)?;
        let layouts: Vec<Layout> =
            source.parameters.iter().map(|parameter| self.layout(&parameter.ty, probe)).collect();
        let result = self.layout(source.result(), probe);
        let mut given = arguments.iter().zip(&layouts);
        if !result.is_data() || given.any(|(argument, layout)| !layout.is_data() && !argument.has_closure()) {
            return Err(PassError::unsupported("a recursive function cannot take or give accumulators"));
        }
        let mut sizes = vec![];
        for parameter in &source.scheme.parameters {
            if let Parameter::Size(id) = *parameter {
                sizes.extend(self.size(&Size::Name(id), probe)?.map(|_| id));
            }
        }

        let (origin, advice) = (self.builder.origin, self.advice);
        self.advice = Advice { unchecked: advice.unchecked, ..Advice::default() };
        let (function, frame) = self.start_function(definition, FunctionKind::Ordinary)?;
        self.functions.recursive.push(function);
        self.frame(frame).names = self.frame(instance).names.clone();
        let recursive = Rc::new(Recursive {
            definition,
            function,
            sizes,
            passed: layouts.iter().map(Layout::is_data).collect(),
            result,
        });
        self.frame(frame).names.insert(definition.id, Meaning::Itself(recursive.clone()));
        let mut parameters: Vec<Name> = recursive.sizes.iter().map(|_| self.fresh("size", ir::Type::SIZE)).collect();
        recursive.sizes.iter().zip(&parameters).for_each(|(id, name)| self.define(*id, Atom::from(*name), frame));
        for ((pattern, layout), argument) in source.parameters.iter().zip(&layouts).zip(arguments) {
            let mut value = argument.clone();
            if layout.is_data() {
                let first = parameters.len();
                value = self.receive(layout, &mut parameters);
                if pattern.marks.as_ref().is_some_and(Marks::any) {
                    let arrays =
                        (first..parameters.len()).filter(|at| self.builder.names.ty(parameters[*at]).is_array());
                    self.functions.all[function.index()].consumes.extend(arrays);
                }
                value = self.conform(&value, &self.layout(&pattern.ty, frame), None)?.0;
            }
            self.bind(pattern, &value, frame)?;
        }
        let value = self.expression(&source.body, frame)?;
        self.finish_with_sizes(function, parameters, &value, &recursive.result);
        (self.builder.origin, self.advice) = (origin, advice);
        self.call_recursive(&recursive, instance, arguments)
    }

    pub fn call_recursive(
        &mut self,
        recursive: &Recursive<'p>,
        instance: FrameId,
        values: &[Value<'p>],
    ) -> Lowered<Value<'p>> {
        let frame = self.new_frame(Some(instance))?;
        self.bind_parameters(&recursive.definition.function, values, frame)?;
        let mut arguments = vec![];
        for id in &recursive.sizes {
            let unknown = || PassError::unsupported("a size of this recursive call is needed before it is known");
            arguments.push(self.size(&Size::Name(*id), frame)?.ok_or_else(unknown)?);
        }
        arguments.extend(
            values.iter().zip(&recursive.passed).filter(|pair| *pair.1).flat_map(|pair| self.with_sizes(pair.0)),
        );
        let mut names = vec![];
        let result = self.receive(&recursive.result, &mut names);
        self.builder.bind_to(names, Form::Call { function: recursive.function, arguments });
        self.functions.recursive_calls += 1;
        Ok(result)
    }
}
