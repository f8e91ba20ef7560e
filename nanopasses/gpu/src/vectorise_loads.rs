//! On a GPU, lets a thread that walks along an array fetch four elements in one access.
//!
//! ```text
//! for i from a below b do         for i from a below m by 4 do
//!   f(xs[i])                =>      x0, x1, x2, x3 <- xs[i, i + 1, i + 2, i + 3]
//!                                   f(x0); f(x1); f(x2); f(x3)
//!                                 for i from m below b do f(xs[i])
//! ```
//!
//! The kernel tests whether the four positions are aligned neighbours, so nothing here has to prove it.
//! A software adapter gains nothing from a vector, and would only pay for the test.

use crate::{imperative::*, tuning::Tuning};
use arrc_analyses::{Name, variance};
use arrc_ir::{Pass, PassError};
use rustc_hash::FxHashSet;

/// A longer body does not wait on its loads.
const LONGEST_BODY: usize = 96;
/// Stands for whatever can change while a loop runs, other than its counter.
const STATE: Name = Name(u32::MAX);

pub struct VectoriseLoads(pub Tuning);

impl Pass for VectoriseLoads {
    type From = Imperative;
    type To = Imperative;
    const NAME: &'static str = "vectorise-loads";

    fn run(&self, mut program: Self::From) -> Result<Self::To, PassError> {
        let gains = |kernel: &&mut Kernel| self.0.for_gpu() && !has_tiles(kernel);
        for kernel in program.kernels.iter_mut().filter(gains) {
            let (uses, coalesced) = (kernel.uses(), kernel.rising_with_lane());
            kernel.unroll(|code, walk| {
                if walk.stride == 1
                    && walk.end.integer().is_none_or(|end| end >= 4)
                    && is_short(walk.body)
                {
                    let roles = roles(&code.kernel, &walk, &uses, &coalesced);
                    if roles.contains(&Role::Load) {
                        walk.in_rounds(code, 4, |code, bodies| write_round(code, &roles, bodies));
                    }
                }
            });
        }
        Ok(program)
    }
}

/// The time of such a kernel is in its tiles. Any other loop is written once for each column of registers, and seldom runs.
fn has_tiles(kernel: &Kernel) -> bool {
    let is_table = |memory: &Memory| matches!(memory.space, Space::Table { .. });
    kernel.memories.iter().any(is_table)
}

/// When a step of the body runs in a round.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Before the loads, since it needs only the counter and what the loop does not change.
    Ahead,
    Load,
    InTurn,
}

/// A load whose position is `coalesced` is left alone, since neighbouring threads already share its accesses.
fn roles(
    kernel: &Kernel,
    walk: &CountedLoop,
    uses: &[Use],
    coalesced: &FxHashSet<Value>,
) -> Vec<Role> {
    let (stateful, rising) = (
        stateful(walk.body),
        kernel.rising_with_counter(walk.counter, walk.body),
    );
    let is_known = |value: Value| value.name().is_none_or(|name| !stateful.contains(&name));
    let walks = |position| {
        is_known(position) && rising.contains(&position) && !coalesced.contains(&position)
    };
    let suits = |memory: MemoryId| {
        uses[memory.0 as usize] == Use::Read && holds_words(kernel.memory(memory))
    };
    let role = |step: &Step| match *step {
        Step::Define(variable, Source::Apply(..)) if is_known(variable.into()) => Role::Ahead,
        Step::Define(_, Source::Load(memory, position)) if suits(memory) && walks(position) => {
            Role::Load
        }
        _ => Role::InTurn,
    };
    walk.body.iter().map(role).collect()
}

fn holds_words(memory: Memory) -> bool {
    matches!(memory.space, Space::Device { .. }) && memory.element.bytes() == 4
}

fn is_short(body: &[Step]) -> bool {
    let mut length = 0;
    for_each_step(body, &mut |_| length += 1);
    let loops = |step: &Step| {
        matches!(
            step,
            Step::For { .. } | Step::Loop(_) | Step::Exchange { .. }
        )
    };
    length <= LONGEST_BODY && !any_step(body, loops)
}

/// The variables of a body that cannot be computed before their iteration begins.
fn stateful(body: &[Step]) -> FxHashSet<Name> {
    let mut facts = variance::Facts {
        index: vec![(STATE,)],
        ..Default::default()
    };
    for step in body {
        match step {
            Step::Define(to, Source::Apply(_, operands)) => {
                facts.flows.extend(
                    operands
                        .iter()
                        .filter_map(|from| Some((from.name()?, to.name()))),
                );
            }
            Step::Define(to, _) => facts.flows.push((STATE, to.name())),
            _ => {}
        }
    }
    let defined: Vec<Name> = facts.flows.iter().map(|(_, to)| *to).collect();
    let varies = facts.solve().varies;
    defined
        .into_iter()
        .filter(|name| varies.get(*name).contains(&STATE))
        .collect()
}

fn write_round(code: &mut Writer, roles: &[Role], bodies: Vec<Vec<Step>>) {
    let mut loads = vec![Vec::new(); roles.len()];
    let mut later = Vec::new();
    for body in bodies {
        // A copy may start with the step that gives its counter.
        let mut steps = body.into_iter();
        let counter = steps.len() - roles.len();
        steps
            .by_ref()
            .take(counter)
            .for_each(|step| code.push(step));
        for ((step, role), load) in steps.zip(roles).zip(&mut loads) {
            match (role, step) {
                (Role::Ahead, step) => code.push(step),
                (Role::Load, Step::Define(variable, Source::Load(memory, position))) => {
                    let cell = code.cell(code.kernel.type_of(variable.into()));
                    load.push((memory, position, cell));
                    later.push(Step::Define(variable, Source::Get(cell)));
                }
                (_, step) => later.push(step),
            }
        }
    }
    for four in loads.iter().filter_map(|load| load.first_chunk::<4>()) {
        let (positions, cells) = (
            four.map(|(_, position, _)| position),
            four.map(|(_, _, cell)| cell),
        );
        code.push(Step::LoadFour {
            memory: four[0].0,
            positions,
            cells,
        });
    }
    later.into_iter().for_each(|step| code.push(step));
}
