//! Checks uniqueness: nothing is used after it is consumed, or consumed by code that does not own it.
//!
//! The rules are those that verify the core, in [`arrc_analyses::consumption`]. This pass only tells them what
//! happens to memory in the source ([`record`]), and puts their findings into words ([`explain`]).
//!
//! A function without a result annotation gives fresh memory wherever the aliases of its body say so.

mod calls;
mod control;
mod explain;
mod memory;
mod record;

use crate::session::Session;
use crate::sized::Program;
use crate::symbols::Id;
use arrc_analyses::{aliases::Aliases, consumption, witness};
use arrc_ir::{Pass, PassError};
use arrc_syntax::{Class, Diagnostic};
use memory::Summary;
use record::Recorder;
use rustc_hash::FxHashMap;

pub struct CheckConsumption<'a>(pub &'a Session<'a>);

impl Pass for CheckConsumption<'_> {
    type From = Program;
    type To = Program;
    const NAME: &'static str = "check-consumption";

    fn run(&self, program: Program) -> Result<Program, PassError> {
        let mut summaries: FxHashMap<Id, Summary> = FxHashMap::default();
        let first = if self.0.distrust_prelude {
            0
        } else {
            program.prelude_definitions
        };
        for definition in &program.definitions[first..] {
            let mut recorder = Recorder::new(self.0, &program, &summaries);
            let summary = recorder.definition(definition);
            if !definition.trusted && !definition.faulty {
                let aliases = Aliases::of(&recorder.facts);
                let findings = consumption::check(&recorder.facts, &aliases);
                witness::label(
                    &program.symbols[definition.id].name,
                    &["aliases", "consumption"],
                    &mut |term, number| recorder.meaning(term, number),
                );
                recorder
                    .explain(&findings, &aliases)
                    .into_iter()
                    .for_each(|error| self.0.report(error));
            }
            summaries.extend(summary.map(|summary| (definition.id, summary)));
        }
        for (id, promised, span) in &program.promises {
            if summaries
                .get(id)
                .is_some_and(|summary| !summary.fulfils(promised))
            {
                let symbol = &program.symbols[*id];
                let message = format!(
                    "the module type says that `{}` gives a result with no aliases, but it may have some",
                    symbol.name
                );
                self.0.report(
                    Diagnostic::error(Class::Consumption, *span, message)
                        .label(symbol.span, "it is defined here")
                        .hint("return a `copy`"),
                );
            }
        }
        self.0.unless_rejected(program)
    }
}
