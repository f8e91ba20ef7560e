//! A module as WebAssembly that the host has compiled.

use crate::context::{Context, Generated};
use crate::emit::{Features, emit, fusing_probe};
use crate::link::{Linked, evaluate, link};
use crate::protocol::Tables;
use arrc_machine::{Cancellation, Module, Pause, Reply, Value};
use arrc_plan::Entry;
use arrc_plan::loops::Site;
use arrc_values::Failure;
use std::sync::{Arc, OnceLock};

pub struct Executable {
    module: Arc<Module>,
    tables: Tables,
    /// The plan's functions.
    code: Vec<Generated>,
    _linked: Linked,
}

/// One call of an entry point. It ends at a failure or at its results.
pub struct Run<'a> {
    module: &'a Module,
    entry: &'a Entry,
    context: Context<'a>,
    has_ended: bool,
}

fn features() -> Features {
    static FEATURES: OnceLock<Features> = OnceLock::new();
    *FEATURES.get_or_init(|| {
        let fuses = evaluate(&fusing_probe());
        Features {
            relaxed: fuses.is_some(),
            fuses: fuses == Some(true),
        }
    })
}

impl Executable {
    /// `None` where the host refuses the module, or the running one has no room for more functions.
    pub fn new(module: Arc<Module>) -> Option<Self> {
        let (bytes, tables) = emit(&module, features());
        let linked = link(&bytes, module.functions().len())?;
        // SAFETY: in WebAssembly a function pointer is a position in the table, and each of these holds a function
        // of this type for as long as `linked` lives.
        let code = linked
            .positions()
            .map(|position| unsafe { std::mem::transmute::<usize, Generated>(position) });
        Some(Self {
            code: code.collect(),
            module,
            tables,
            _linked: linked,
        })
    }

    /// Starts the entry point at this position in the plan, on row-major arguments.
    pub fn start<'a>(
        &'a self,
        entry: usize,
        arguments: &[Value],
        cancellation: &'a Cancellation,
    ) -> Result<Run<'a>, Failure> {
        let (module, entry) = (&*self.module, &self.module.plan().entries[entry]);
        let mut context = Context::new(module, &self.tables, &self.code, cancellation);
        let words = module.arguments(&mut context.heap, entry, arguments)?;
        context.words[..words.len()].copy_from_slice(&words);
        context.enter(entry.function, Site::default())?;
        Ok(Run {
            module,
            entry,
            context,
            has_ended: false,
        })
    }
}

impl Run<'_> {
    /// Runs on, with the reply to the last request if there was one.
    pub fn resume(&mut self, reply: Option<Result<Reply, Failure>>) -> Result<Pause, Failure> {
        assert!(!self.has_ended, "a run that has ended cannot resume");
        // SAFETY: `start` has put the arguments in the words, and a failure ends the run.
        let outcome = unsafe { self.context.proceed(reply) };
        self.has_ended = !matches!(outcome, Ok(Some(_)));
        Ok(match outcome? {
            Some(request) => Pause::Request(request),
            // SAFETY: the entry point has returned, so the words are its results.
            None => Pause::Done(unsafe { self.module.results(self.entry, &self.context.words) }),
        })
    }
}
