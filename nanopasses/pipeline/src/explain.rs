//! Tells, by source line, what became of a program and why.

use crate::{Hardware, Observer, Plan, Stage, Step};
use arrc_ir::{Block, Core, Expression, Name, Program, ScalarType, Statement, Tiled};
use arrc_middle::explain::{Remark, remarks};
use arrc_values::Location;
use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

/// A sentence about a place in the user's code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub location: Location,
    /// A word or two: `kernel`, `fused`, `not fused`, `copy` and so on.
    pub topic: &'static str,
    pub text: String,
}

/// Watches a compilation, and keeps the stages that explain it.
#[derive(Default)]
pub struct Explainer {
    unfused: Option<Program<Core>>,
    fused: Option<Program<Core>>,
    launches: Option<Program<Tiled>>,
    /// The device's plan, and the processor's.
    plan: Option<Plan>,
    on_processor: Option<Plan>,
}

impl Observer for Explainer {
    fn after(&mut self, step: &Step, program: &dyn Stage) -> ControlFlow<()> {
        fn keep<T: Clone + 'static>(slot: &mut Option<T>, program: &dyn Any) {
            *slot = program.downcast_ref().cloned().or(slot.take());
        }
        match step.name.as_str() {
            // A placed program's nests go through the device's passes last.
            "simplify" if self.on_processor.is_none() => keep(&mut self.unfused, program),
            "erase-custom-rules" | "fuse-horizontally" => keep(&mut self.fused, program),
            _ => {}
        }
        keep(&mut self.launches, program);
        let has_device = (program as &dyn Any)
            .downcast_ref()
            .is_some_and(|plan: &Plan| plan.hardware.is_some());
        keep(
            if has_device {
                &mut self.plan
            } else {
                &mut self.on_processor
            },
            program,
        );
        ControlFlow::Continue(())
    }
}

impl Explainer {
    /// In the order of the source, and without repeats.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        let mut place = |remarks: Vec<Remark>, origins: &arrc_ir::Origins| {
            notes.extend(remarks.into_iter().filter_map(
                |Remark {
                     origin,
                     topic,
                     text,
                 }| {
                    Some(Note {
                        location: origins.location(origin)?,
                        topic,
                        text,
                    })
                },
            ));
        };
        if let Some(fused) = &self.fused {
            place(
                remarks(self.unfused.as_ref().unwrap_or(fused), fused),
                &fused.origins,
            );
        }
        if let (Some(program), Some(hardware)) = (
            &self.launches,
            self.plan.as_ref().and_then(|plan| plan.hardware),
        ) {
            let mut costs = Costs {
                program,
                hardware,
                on_device: BTreeSet::new(),
                remarks: Vec::new(),
            };
            program
                .functions
                .iter()
                .for_each(|function| costs.host_block(&function.body, false));
            place(costs.remarks, &program.origins);
        }
        let on_processor = self
            .on_processor
            .iter()
            .flat_map(arrc_loops::explain::remarks);
        notes.extend(on_processor.map(|(location, topic, text)| Note {
            location,
            topic,
            text,
        }));
        let mut alike: BTreeMap<_, (&Location, Vec<&str>)> = BTreeMap::new();
        for (kernel, location) in self
            .plan
            .iter()
            .flat_map(|plan| &plan.kernels)
            .filter_map(|kernel| Some((kernel, kernel.location.as_ref()?)))
        {
            alike
                .entry((&location.file, location.line, &kernel.summary))
                .or_insert((location, Vec::new()))
                .1
                .push(&kernel.name);
        }
        for ((.., summary), (location, names)) in alike {
            notes.push(Note {
                location: location.clone(),
                topic: "kernel",
                text: format!("{}: {summary}.", names.join(", ")),
            });
        }
        Note::in_order(notes)
    }
}

impl Note {
    /// In the order of the source, and without repeats.
    pub fn in_order(mut notes: Vec<Self>) -> Vec<Self> {
        notes.sort_by(|a, b| {
            (&a.location.file, a.location.line).cmp(&(&b.location.file, b.location.line))
        });
        let mut seen = BTreeSet::new();
        notes.retain(|note| {
            seen.insert((
                note.location.file.clone(),
                note.location.line,
                note.text.clone(),
            ))
        });
        notes
    }
}

/// Finds what costs most on a device: waiting for it in a loop, and arithmetic that it lacks.
struct Costs<'a> {
    program: &'a Program<Tiled>,
    hardware: Hardware,
    on_device: BTreeSet<Name>,
    remarks: Vec<Remark>,
}

impl Costs<'_> {
    fn host_block(&mut self, block: &Block<Tiled>, in_loop: bool) {
        let names = &self.program.names;
        for statement in &block.statements {
            let waits = match &statement.expression {
                Expression::Launch(..) => {
                    self.emulation(statement);
                    statement
                        .names
                        .iter()
                        .any(|&name| names.ty(name).is_scalar())
                }
                Expression::Index { array, .. } => {
                    self.on_device.contains(array) && names.ty(statement.key()).is_scalar()
                }
                other => {
                    let repeats = matches!(other, Expression::Loop { .. } | Expression::Map(_));
                    // What a loop of launches carries, it leaves on the device.
                    if statement
                        .any(&mut |inner| matches!(inner.expression, Expression::Launch(..)))
                    {
                        self.on_device.extend(
                            other
                                .blocks()
                                .into_iter()
                                .flat_map(|inner| &inner.parameters)
                                .filter(|&&name| names.ty(name).is_array()),
                        );
                    }
                    other
                        .blocks()
                        .into_iter()
                        .for_each(|inner| self.host_block(inner, in_loop || repeats));
                    false
                }
            };
            let mut derives =
                statement.any(&mut |inner| matches!(inner.expression, Expression::Launch(..)));
            statement.expression.for_each_operand(&mut |operand| {
                derives |= operand
                    .name()
                    .is_some_and(|name| self.on_device.contains(&name))
            });
            self.on_device.extend(
                statement
                    .names
                    .iter()
                    .filter(|&&name| derives && names.ty(name).is_array()),
            );
            if waits && in_loop {
                let text =
                    "In each iteration of a loop, the host waits for the device to give it this value.".to_owned();
                self.remarks.push(Remark {
                    origin: statement.origin,
                    topic: "read-back",
                    text,
                });
            }
        }
    }

    /// Indices are narrowed to 32 bits later, so only integers that come from arrays count.
    fn emulation(&mut self, launch: &Statement<Tiled>) {
        let mut emulated = BTreeSet::new();
        launch.any(&mut |inner| {
            match (
                self.program.names.ty(inner.key()).element(),
                &inner.expression,
            ) {
                (ty @ ScalarType::F64, Expression::Scalar(..)) if !self.hardware.native_f64 => {
                    emulated.extend([ty])
                }
                (ty @ (ScalarType::I64 | ScalarType::U64), Expression::Index { .. })
                    if !self.hardware.native_i64 =>
                {
                    emulated.extend([ty])
                }
                _ => {}
            }
            false
        });
        let remark = |ty| Remark {
            origin: launch.origin,
            topic: "emulated",
            text: format!("This device has no {ty}, so it is computed in 32-bit words."),
        };
        self.remarks.extend(emulated.into_iter().map(remark));
    }
}
