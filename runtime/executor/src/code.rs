//! A plan's host code, as machine code where that is possible and worthwhile, and otherwise interpreted.

use crate::support::Fallible;
use arrc_machine::{Cancellation, Interpreter, Module, Pause, Reply, Request, Value};
use arrc_plan::Plan;
use std::num::NonZeroUsize;
use std::sync::Arc;

/// How code runs on the host.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Processor {
    /// Interpret it on one thread, even where machine code can be generated.
    pub interprets: bool,
    /// How many threads a parallel operation may use. The default is one for each core.
    pub threads: Option<NonZeroUsize>,
}

/// Answers the machine's requests.
pub trait Serve {
    async fn serve(&mut self, request: Request) -> Fallible<Reply>;
}

pub struct Code {
    pub module: Arc<Module>,
    form: Form,
}

enum Form {
    Interpreter(Interpreter),
    #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
    Native(Box<arrc_cranelift::Executable>, arrc_cranelift::Workers),
}

#[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
fn native(module: &Arc<Module>, processor: Processor) -> Fallible<Option<Form>> {
    use arrc_plan::loops::Expression;
    // Code that runs each statement once is over sooner than it could be compiled.
    let repeats = |expression: &Expression| {
        expression.is_loop() || matches!(expression, Expression::Call { .. })
    };
    let is_worthwhile = module.plan().hardware.is_none()
        || module
            .functions()
            .iter()
            .any(|function| function.body.any(&repeats));
    let executable = if is_worthwhile && !processor.interprets {
        arrc_cranelift::Executable::new(module.clone())?
    } else {
        None
    };
    Ok(executable.map(|executable| {
        Form::Native(
            executable.into(),
            arrc_cranelift::Workers::new(processor.threads),
        )
    }))
}

#[cfg(not(all(feature = "machine-code", not(target_family = "wasm"))))]
fn native(_: &Arc<Module>, _: Processor) -> Fallible<Option<Form>> {
    Ok(None)
}

impl Code {
    pub fn new(plan: Arc<Plan>, processor: Processor) -> Fallible<Self> {
        let module = Arc::new(Module::new(plan)?);
        let form = native(&module, processor)?
            .unwrap_or_else(|| Form::Interpreter(Interpreter::new(module.clone())));
        Ok(Self { module, form })
    }

    #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
    #[inline]
    pub fn native(&self) -> Option<(&arrc_cranelift::Executable, &arrc_cranelift::Workers)> {
        match &self.form {
            Form::Native(executable, workers) => Some((executable, workers)),
            Form::Interpreter(_) => None,
        }
    }

    /// How many threads its machine code has, if it is machine code.
    pub fn threads(&self) -> Option<usize> {
        match &self.form {
            Form::Interpreter(_) => None,
            #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
            Form::Native(_, workers) => Some(arrc_machine::Threads::count(workers)),
        }
    }

    /// Runs the entry point at this position in the plan, on row-major arguments that it may consume.
    pub async fn run(
        &self,
        entry: usize,
        arguments: &[Value],
        cancellation: &Cancellation,
        server: &mut impl Serve,
    ) -> Fallible<Vec<Value>> {
        match &self.form {
            Form::Interpreter(interpreter) => {
                let (mut run, mut reply) =
                    (interpreter.start(entry, arguments, cancellation)?, None);
                loop {
                    let request = match run.resume(reply)? {
                        Pause::Request(request) => request,
                        Pause::Done(results) => return Ok(results),
                    };
                    reply = Some(server.serve(*request).await);
                }
            }
            #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
            Form::Native(executable, workers) => {
                executable.call(entry, arguments, (workers, cancellation), &mut |request| {
                    pollster::block_on(server.serve(request))
                })
            }
        }
    }
}
