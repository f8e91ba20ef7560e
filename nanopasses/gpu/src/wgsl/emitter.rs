//! Writes one kernel: its declarations, its steps and its report of a failure.

use super::bindings::Bindings;
use super::scalars::{Library, Operand};
use crate::imperative::*;
use arrc_ir::{Operator, ScalarType};
use arrc_plan::{Hardware, Schedule, binding, header};
use rustc_hash::FxHashMap;

/// How many of a message's integers the failure buffer has room for.
const MOST_FAILURE_VALUES: usize = (binding::FAILURE_WORDS as usize - 2) / 2;

pub fn emit(kernel: &Kernel, hardware: &Hardware) -> arrc_plan::Kernel {
    let mut failure_values = None;
    for_each_step(&kernel.body, &mut |step| {
        if let Step::Fail { values, .. } = step {
            failure_values = failure_values.max(Some(values.len().min(MOST_FAILURE_VALUES)));
        }
    });
    let asks = any_step(&kernel.body, |step| {
        matches!(step, Step::Define(_, Source::Failed))
    });
    let can_fail = asks || failure_values.is_some();
    let bindings = Bindings::assign(
        kernel,
        hardware.storage_buffers as usize - usize::from(can_fail),
    );
    let mut emitter = Emitter {
        kernel,
        bindings,
        library: Library::new(hardware),
        failure_values,
        numbers: FxHashMap::default(),
        named: 0,
        depth: 0,
        text: String::new(),
    };
    emitter.main(asks);
    let main = std::mem::take(&mut emitter.text);
    emitter.declarations(can_fail);
    let Emitter {
        bindings,
        library,
        text,
        ..
    } = emitter;
    let mut summary = kernel.summary.clone();
    if !bindings.vector_slots.is_empty() {
        summary += ", loading vectors";
    }
    if hardware.schedule == Schedule::Gpu {
        summary.extend(kernel.uncoalesced());
    }
    let place = kernel.location.as_ref().map_or(String::new(), |location| {
        format!(" (line {})", location.line)
    });
    arrc_plan::Kernel {
        name: kernel.name.clone(),
        location: kernel.location.clone(),
        summary,
        can_fail,
        is_divisible: kernel.is_divisible,
        slots: bindings.slots.iter().map(|slot| slot.access()).collect(),
        vector_slots: bindings.vector_slots,
        arrays: bindings.arguments,
        source: format!(
            "// {}{place}: {}\n{}\n{text}\n{main}{}",
            kernel.name,
            kernel.summary,
            library.directives(),
            library.source()
        ),
    }
}

pub struct Emitter<'a> {
    pub kernel: &'a Kernel,
    pub bindings: Bindings,
    pub library: Library,
    /// The most integers that a failure reports, if the kernel has checks.
    failure_values: Option<usize>,
    /// Variables are numbered afresh, so that the text does not show how many were dropped.
    numbers: FxHashMap<Variable, usize>,
    named: usize,
    depth: usize,
    text: String,
}

fn parameter(word: usize) -> String {
    match word {
        header::WORKGROUPS => "parameters.workgroups".into(),
        header::ZERO => "parameters.zero".into(),
        _ => format!("parameters.word_{word}"),
    }
}

impl Emitter<'_> {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text
            .extend(std::iter::repeat_n("  ", self.depth).chain([line.as_ref(), "\n"]));
    }

    pub fn open(&mut self, head: impl AsRef<str>) {
        self.line(format!("{} {{", head.as_ref()));
        self.depth += 1;
    }

    pub fn close(&mut self) {
        self.depth -= 1;
        self.line("}");
    }

    fn declarations(&mut self, can_fail: bool) {
        let fields: Vec<String> = (0..self.bindings.words)
            .map(|word| parameter(word).replace("parameters.", "") + ": u32")
            .collect();
        self.line(format!(
            "struct Parameters {{ {}, first_group: u32 }}",
            fields.join(", ")
        ));
        self.line(format!(
            "@group(0) @binding({}) var<uniform> parameters: Parameters;",
            binding::PARAMETERS
        ));
        if can_fail {
            self.line(format!(
                "@group(0) @binding({}) var<storage, read_write> failure: array<atomic<u32>>;",
                binding::FAILURE
            ));
        }
        for (slot, used) in self.bindings.slots.clone().into_iter().enumerate() {
            let (access, word) = match used {
                Use::Read => ("read", "u32"),
                Use::Write => ("read_write", "u32"),
                Use::Atomic => ("read_write", "atomic<u32>"),
            };
            self.line(format!(
                "@group(0) @binding({}) var<storage, {access}> slot{slot}: array<{word}>;",
                binding::FIRST_SLOT as usize + slot
            ));
        }
        let first = binding::FIRST_SLOT as usize + self.bindings.slots.len();
        for (slot, binding) in self.bindings.vector_slots.clone().into_iter().zip(first..) {
            self.declare_vectors(slot, binding);
        }
        for (number, memory) in self.kernel.memories.iter().enumerate() {
            if let Space::Workgroup { length } = memory.space {
                let atomic = self.bindings.is_atomic_in_workgroup(self.kernel, number);
                let element = if atomic {
                    "atomic<u32>"
                } else {
                    self.library.type_name(memory.element)
                };
                self.line(format!(
                    "var<workgroup> shared_{number}: array<{element}, {length}>;"
                ));
            } else if let Space::Table { shape } = memory.space {
                let element = self.library.type_name(memory.element).to_owned();
                let table = shape
                    .iter()
                    .rfold(element, |inner, length| format!("array<{inner}, {length}>"));
                self.line(format!("var<workgroup> shared_{number}: {table};"));
            }
        }
    }

    fn main(&mut self, asks_for_failure: bool) {
        self.line(format!("@compute @workgroup_size({})", self.kernel.threads));
        let mut builtins = vec![
            "(workgroup_id) thread_group: vec3<u32>",
            "(num_workgroups) thread_grid: vec3<u32>",
            "(local_invocation_index) thread_lane: u32",
        ];
        if any_step(&self.kernel.body, |step| {
            matches!(step, Step::Define(_, Source::Subgroup(_)))
        }) {
            builtins.extend([
                "(num_subgroups) subgroup_count: u32",
                "(subgroup_id) subgroup_number: u32",
                "(subgroup_invocation_id) subgroup_lane: u32",
            ]);
        }
        self.open(format!("fn main(@builtin{})", builtins.join(", @builtin")));
        self.line(
            "let thread_group_number = parameters.first_group + thread_group.y * thread_grid.x + thread_group.x;",
        );
        self.line(format!(
            "if thread_group_number >= {} {{ return; }}",
            parameter(header::WORKGROUPS)
        ));
        if asks_for_failure {
            self.line("let thread_too_late = atomicLoad(&failure[0]) != 0u;");
        }
        if let Some(values) = self.failure_values {
            self.line("var thread_failure = 0u;");
            (0..2 * values).for_each(|word| self.line(format!("var thread_detail_{word} = 0u;")));
        }
        let mut cells = Vec::new();
        for_each_step(&self.kernel.body, &mut |step| {
            if let Step::Set(cell, _) | Step::Define(_, Source::Get(cell)) = step {
                cells.push(cell.0);
            }
        });
        cells.sort_unstable();
        cells.dedup();
        for cell in cells {
            self.line(format!(
                "var cell_{cell}: {};",
                self.library.type_name(self.kernel.cells[cell as usize])
            ));
        }
        for (number, memory) in self.kernel.memories.iter().enumerate() {
            if let Space::Private { length } = memory.space {
                self.line(format!(
                    "var own_{number}: array<{}, {length}>;",
                    self.library.type_name(memory.element)
                ));
            }
        }
        self.steps(&self.kernel.body);
        self.report();
        self.close();
    }

    /// The first thread to get here with a failure leaves it for the host.
    fn report(&mut self) {
        let Some(values) = self.failure_values else {
            return;
        };
        self.open("if thread_failure != 0u");
        self.open("if atomicExchange(&failure[0], 1u) == 0u");
        self.line("atomicStore(&failure[1], thread_failure - 1u);");
        (0..2 * values).for_each(|word| {
            self.line(format!(
                "atomicStore(&failure[{}], thread_detail_{word});",
                2 + word
            ))
        });
        self.close();
        self.close();
    }

    fn fresh(&mut self) -> usize {
        self.named += 1;
        self.named
    }

    pub fn temporary(&mut self, expression: String) -> String {
        let name = format!("t_{}", self.fresh());
        self.line(format!("let {name} = {expression};"));
        name
    }

    fn declare(&mut self, variable: Variable) -> String {
        let number = self.fresh();
        self.numbers.insert(variable, number);
        self.value(variable.into())
    }

    pub fn define(&mut self, variable: Variable, expression: String) {
        let name = self.declare(variable);
        self.line(format!("let {name} = {expression};"));
    }

    pub fn value(&mut self, value: Value) -> String {
        match value {
            Value::Variable(variable) => format!("v_{}", self.numbers[&variable]),
            Value::Constant(constant) => self.library.literal(constant),
        }
    }

    /// Applies an operator, with `first` as the text of the first operand if that is given.
    fn apply(&mut self, operator: Operator, operands: &[Value], first: Option<&str>) -> String {
        let name = |(position, operand): (usize, &Value)| match first.filter(|_| position == 0) {
            Some(text) => text.to_owned(),
            None if operand.constant().is_some() => String::new(),
            None => self.value(*operand),
        };
        let names: Vec<String> = operands.iter().enumerate().map(name).collect();
        let arguments: Vec<Operand> = operands
            .iter()
            .zip(&names)
            .map(|(operand, name)| {
                operand
                    .constant()
                    .map_or(Operand::Name(name), Operand::Constant)
            })
            .collect();
        self.library
            .apply(operator, self.kernel.type_of(operands[0]), &arguments)
    }

    fn source(&mut self, ty: ScalarType, source: &Source) -> String {
        match source {
            Source::Apply(operator, operands) => self.apply(*operator, operands, None),
            Source::Get(cell) => format!("cell_{}", cell.0),
            Source::Load(memory, position) => self.load(ty, *memory, *position),
            Source::Fetch {
                operator,
                memory,
                position,
                value,
            } => self.atomic(*operator, *memory, *position, *value),
            Source::Scalar(position) => {
                let words: Vec<String> = (0..ty.bytes().div_ceil(4))
                    .map(|word| parameter(self.bindings.scalars[*position] + word))
                    .collect();
                self.library
                    .decode(ty, &words.iter().map(String::as_str).collect::<Vec<_>>())
            }
            Source::Layout(memory, position) => {
                format!(
                    "bitcast<i32>({})",
                    parameter(
                        self.bindings.memories[memory.0 as usize].map_or(0, |(_, word)| word)
                            + position
                    )
                )
            }
            Source::Group => "thread_group_number".into(),
            Source::Lane => "thread_lane".into(),
            Source::Subgroup(part) => format!("subgroup_{part:?}").to_lowercase(),
            Source::Total(operator, value) => {
                format!("subgroup{operator:?}({})", self.value(*value))
            }
            Source::Zero => parameter(header::ZERO),
            Source::Failed if self.failure_values.is_some() => {
                "thread_too_late | (thread_failure != 0u)".into()
            }
            Source::Failed => "thread_too_late".into(),
        }
    }

    pub fn steps(&mut self, steps: &[Step]) {
        steps.iter().for_each(|step| self.step(step));
    }

    fn step(&mut self, step: &Step) {
        match step {
            Step::Define(variable, source) => {
                let expression = self.source(self.kernel.type_of((*variable).into()), source);
                self.define(*variable, expression);
            }
            Step::Set(cell, value) => {
                let value = self.value(*value);
                self.line(format!("cell_{} = {value};", cell.0));
            }
            Step::LoadFour {
                memory,
                positions,
                cells,
            } => self.load_four(*memory, *positions, *cells),
            Step::Store {
                memory,
                position,
                value,
            } => self.store(*memory, *position, *value),
            Step::Atomic {
                operator,
                memory,
                position,
                value,
            } => {
                let call = self.atomic(Some(*operator), *memory, *position, *value);
                self.line(call + ";");
            }
            Step::Exchange {
                memory,
                position,
                old,
                body,
                new,
            } => self.exchange(*memory, *position, *old, body, *new),
            Step::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = self.value(*condition);
                let (negation, first, second) = if then.is_empty() {
                    ("!", otherwise, then)
                } else {
                    ("", then, otherwise)
                };
                self.open(format!("if {negation}{condition}"));
                self.steps(first);
                if !second.is_empty() {
                    self.depth -= 1;
                    self.open("} else");
                    self.steps(second);
                }
                self.close();
            }
            Step::For {
                counter,
                start,
                end,
                stride,
                body,
            } => {
                let (name, start) = (format!("i_{}", self.fresh()), self.value(*start));
                let condition = self.apply(Operator::Less, &[(*counter).into(), *end], Some(&name));
                let next = self.apply(Operator::Add, &[(*counter).into(), *stride], Some(&name));
                self.open(format!(
                    "for (var {name} = {start}; {condition}; {name} = {next})"
                ));
                self.define(*counter, name);
                self.steps(body);
                self.close();
            }
            Step::Loop(body) => {
                self.open("loop");
                self.steps(body);
                self.close();
            }
            Step::Fence => self.line("storageBarrier();"),
            Step::Break => self.line("break;"),
            Step::Return => {
                self.report();
                self.line("return;");
            }
            Step::Barrier => self.line("workgroupBarrier();"),
            Step::Fail { check, values } => {
                self.open("if thread_failure == 0u");
                self.line(format!("thread_failure = {}u;", check + 1));
                let words: Vec<String> = values
                    .iter()
                    .take(MOST_FAILURE_VALUES)
                    .flat_map(|value| self.encode(*value))
                    .collect();
                words
                    .into_iter()
                    .enumerate()
                    .for_each(|(word, bits)| self.line(format!("thread_detail_{word} = {bits};")));
                self.close();
            }
        }
    }
}
