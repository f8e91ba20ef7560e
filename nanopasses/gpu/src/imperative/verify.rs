//! Checks that every variable of a kernel is in scope where it is used, that operators get operands of
//! their types, and that all threads of a workgroup reach each barrier together.

use super::tree::*;
use arrc_analyses::{Name, Point, scope::Bindings, variance};
use arrc_ir::{PassError, ScalarType};

/// Stands for everything that differs between the threads of a workgroup.
const THREAD: Name = Name(u32::MAX);

impl Imperative {
    pub fn verify(&self) -> Result<(), PassError> {
        self.kernels.iter().try_for_each(Kernel::verify)
    }
}

impl Kernel {
    pub fn verify(&self) -> Result<(), PassError> {
        self.check()
            .map_err(|fault| PassError::internal(format!("in kernel {}: {fault}", self.name)))
    }

    fn check(&self) -> Result<(), String> {
        let mut facts = Facts::default();
        facts.variance.index.push((THREAD,));
        facts.steps(&self.body, None, None, &mut Vec::new());
        if let Some((_, name, _)) = facts.bindings.check().first() {
            return Err(format!(
                "variable {} is out of scope or defined twice",
                name.0
            ));
        }
        let has_barrier = any_step(&self.body, |step| matches!(step, Step::Barrier));
        if has_barrier
            && (any_step(&self.body, |step| matches!(step, Step::Return))
                || !facts.variance.solve().divergent.is_empty())
        {
            return Err("only some threads of a workgroup reach a barrier".into());
        }
        if any_step(&self.body, |step| !self.is_well_typed(step)) {
            Err("a step has operands of the wrong type".into())
        } else {
            Ok(())
        }
    }

    fn is_well_typed(&self, step: &Step) -> bool {
        let types: Vec<ScalarType> = step
            .operands()
            .into_iter()
            .map(|value| self.type_of(*value))
            .collect();
        match step {
            Step::Define(result, Source::Apply(operator, _)) => {
                operator.accepts(types[0])
                    && self.type_of((*result).into()) == operator.result_type(types[0])
                    && types
                        .iter()
                        .enumerate()
                        .all(|(position, ty)| *ty == operator.operand_type(types[0], position))
            }
            Step::Define(_, Source::Load(..)) | Step::Store { .. } => types[0] == ScalarType::I32,
            Step::Define(_, Source::Fetch { memory, .. })
            | Step::Atomic { memory, .. }
            | Step::Exchange { memory, .. } => {
                let has_atomics = match self.memory(*memory) {
                    Memory {
                        space: Space::Device { .. },
                        ..
                    } => true,
                    Memory {
                        space: Space::Workgroup { .. },
                        element,
                    } => element.bytes() == 4,
                    _ => false,
                };
                has_atomics && types[0] == ScalarType::I32
            }
            Step::Set(cell, _) => self.cells[cell.0 as usize] == types[0],
            Step::LoadFour { .. } => types.iter().all(|ty| *ty == ScalarType::I32),
            Step::If { .. } => types[0] == ScalarType::Bool,
            Step::For { counter, .. } => types
                .iter()
                .all(|ty| *ty == self.type_of((*counter).into())),
            Step::Fail { .. } => types.iter().all(|ty| *ty == ScalarType::I64),
            _ => true,
        }
    }
}

#[derive(Default)]
struct Facts {
    now: u32,
    bindings: Bindings,
    variance: variance::Facts,
}

impl Facts {
    fn tick(&mut self) -> Point {
        self.now += 1;
        Point(self.now)
    }

    /// `given` is in scope in the steps, `wanted` is used after them, and `control` decides whether they run.
    fn steps(
        &mut self,
        steps: &[Step],
        given: Option<Variable>,
        wanted: Option<&Value>,
        control: &mut Vec<Name>,
    ) {
        let start = self.tick();
        let mut defined: Vec<(Variable, Point)> = given
            .map(|variable| (variable, start))
            .into_iter()
            .collect();
        for step in steps {
            let at = self.tick();
            let (bound, inner, result) = match step {
                Step::Define(variable, _) => (Some(*variable), None, None),
                Step::For { counter, .. } => (None, Some(*counter), None),
                Step::Exchange { old, new, .. } => (None, Some(*old), Some(new)),
                _ => (None, None, None),
            };
            let mut used: Vec<Name> = step
                .operands()
                .into_iter()
                .filter(|value| Some(*value) != result)
                .filter_map(|value| value.name())
                .collect();
            self.bindings
                .uses
                .extend(used.iter().map(|name| (at, *name)));
            match step {
                Step::Define(
                    _,
                    Source::Get(_)
                    | Source::Load(..)
                    | Source::Fetch { .. }
                    | Source::Lane
                    | Source::Failed
                    | Source::Subgroup(_)
                    | Source::Total(..),
                ) => used.push(THREAD),
                Step::Loop(_) | Step::Exchange { .. } => used.push(THREAD),
                Step::Barrier | Step::Fence => self
                    .variance
                    .controls
                    .extend(control.iter().map(|name| (*name, at))),
                _ => {}
            }
            self.variance.flows.extend(
                bound
                    .or(inner)
                    .iter()
                    .flat_map(|to| used.iter().map(|from| (*from, Name(to.0)))),
            );
            defined.extend(bound.map(|variable| (variable, at)));
            let outside = control.len();
            control.extend(used);
            step.lists()
                .into_iter()
                .for_each(|list| self.steps(list, inner, result, control));
            control.truncate(outside);
        }
        let last = self.tick();
        self.bindings.uses.extend(
            wanted
                .and_then(|value| value.name())
                .map(|name| (last, name)),
        );
        let end = self.tick();
        self.bindings.visible.extend(
            defined
                .into_iter()
                .map(|(variable, from)| (Name(variable.0), from, end)),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::imperative::writer::Writer;
    use arrc_ir::Operator;

    /// A kernel with a barrier under a condition on `source`.
    fn barrier_under(source: Source) -> Kernel {
        let mut writer = Writer::default();
        let number = writer.define(ScalarType::U32, source);
        let condition = writer.binary(Operator::Less, number, 4u32);
        writer.branch(condition, vec![Step::Barrier], Vec::new());
        writer.finish()
    }

    #[test]
    fn a_barrier_may_depend_on_the_group_but_not_on_the_lane() {
        assert_eq!(barrier_under(Source::Group).check(), Ok(()));
        assert_eq!(
            barrier_under(Source::Lane).check(),
            Err("only some threads of a workgroup reach a barrier".into())
        );
    }

    #[test]
    fn a_variable_does_not_outlive_its_loop() {
        let mut writer = Writer::default();
        let counter = writer.variable(ScalarType::I32);
        writer.push(Step::For {
            counter,
            start: 0.into(),
            end: 9.into(),
            stride: 1.into(),
            body: Vec::new(),
        });
        writer.cell_with(counter.into());
        assert_eq!(
            writer.finish().check(),
            Err("variable 0 is out of scope or defined twice".into())
        );
    }

    #[test]
    fn operands_must_agree_in_type() {
        let mut writer = Writer::default();
        let lane = writer.define(ScalarType::U32, Source::Lane);
        writer.binary(Operator::Add, lane, 2i64);
        assert_eq!(
            writer.finish().check(),
            Err("a step has operands of the wrong type".into())
        );
    }
}
