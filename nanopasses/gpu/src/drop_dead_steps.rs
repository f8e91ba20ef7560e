//! Drops the steps of a kernel that nothing depends on.

use crate::imperative::*;
use arrc_analyses::{Name, liveness};
use arrc_ir::{Pass, PassError};
use rustc_hash::FxHashSet;

pub struct DropDeadSteps;

impl Pass for DropDeadSteps {
    type From = Imperative;
    type To = Imperative;
    const NAME: &'static str = "drop-dead-steps";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        program.kernels.iter_mut().for_each(drop_dead);
        Ok(program)
    }
}

/// Variables and cells, and steps with lists inside them, share one numbering.
#[derive(Default)]
struct Facts {
    first_cell: u32,
    next_step: u32,
    wanted: Vec<Name>,
    requires: Vec<(Name, Name)>,
}

fn drop_dead(kernel: &mut Kernel) {
    let first_cell = kernel.variables.len() as u32;
    let first_step = first_cell + kernel.cells.len() as u32;
    let mut facts = Facts {
        first_cell,
        next_step: first_step,
        ..Facts::default()
    };
    facts.steps(&kernel.body, None, None);
    let needed = liveness::needed(
        std::mem::take(&mut facts.wanted),
        std::mem::take(&mut facts.requires),
    );
    facts.next_step = first_step;
    facts.retain(&mut kernel.body, &needed);
}

impl Facts {
    /// The name whose being needed keeps a step.
    fn name(&mut self, step: &Step) -> Name {
        match step {
            Step::Define(variable, _) => Name(variable.0),
            _ => {
                self.next_step += 1;
                Name(self.next_step - 1)
            }
        }
    }

    fn steps(&mut self, steps: &[Step], around: Option<Name>, innermost_loop: Option<Name>) {
        for step in steps {
            let name = self.name(step);
            let operands = step.operands().into_iter().filter_map(|value| value.name());
            self.requires
                .extend(operands.chain(around).map(|required| (name, required)));
            match step {
                Step::Define(_, Source::Get(cell)) => {
                    self.requires.push((name, Name(self.first_cell + cell.0)))
                }
                Step::Set(cell, _) => self.requires.push((Name(self.first_cell + cell.0), name)),
                Step::Break => self
                    .requires
                    .extend(innermost_loop.map(|exited| (exited, name))),
                Step::Define(_, Source::Fetch { .. }) => self.wanted.push(name),
                Step::Define(..) | Step::If { .. } | Step::For { .. } | Step::Loop(_) => {}
                _ => self.wanted.push(name),
            }
            let innermost_loop = if let Step::Loop(_) = step {
                Some(name)
            } else {
                innermost_loop
            };
            step.lists()
                .into_iter()
                .for_each(|list| self.steps(list, Some(name), innermost_loop));
        }
    }

    fn retain(&mut self, steps: &mut Vec<Step>, needed: &FxHashSet<Name>) {
        steps.retain_mut(|step| {
            let name = self.name(step);
            step.lists_mut()
                .into_iter()
                .for_each(|list| self.retain(list, needed));
            needed.contains(&name)
        });
    }
}
