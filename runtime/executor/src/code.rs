//! A plan's host code, as machine code or WebAssembly where that is possible and worthwhile, and otherwise interpreted.

use crate::support::Fallible;
use arrc_machine::{Cancellation, Module, Pause, Reply, Request, Value};
use arrc_plan::{Plan, loops::Expression};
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
    #[cfg(any(feature = "interpreter", not(feature = "machine-code")))]
    Interpreter(arrc_machine::Interpreter),
    #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
    Native(Box<arrc_cranelift::Executable>, arrc_cranelift::Workers),
    #[cfg(all(feature = "machine-code", target_family = "wasm"))]
    Wasm(Box<arrc_wasm::Executable>),
}

#[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
fn generate(module: &Arc<Module>, processor: Processor) -> Fallible<Option<Form>> {
    let executable = arrc_cranelift::Executable::new(module.clone())?;
    let workers = || arrc_cranelift::Workers::new(processor.threads);
    Ok(executable.map(|executable| Form::Native(executable.into(), workers())))
}

#[cfg(all(feature = "machine-code", target_family = "wasm"))]
fn generate(module: &Arc<Module>, _: Processor) -> Fallible<Option<Form>> {
    Ok(arrc_wasm::Executable::new(module.clone()).map(|executable| Form::Wasm(executable.into())))
}

#[cfg(not(feature = "machine-code"))]
fn generate(_: &Arc<Module>, _: Processor) -> Fallible<Option<Form>> {
    Ok(None)
}

#[cfg(any(feature = "interpreter", not(feature = "machine-code")))]
fn interpret(module: &Arc<Module>) -> Fallible<Form> {
    Ok(Form::Interpreter(arrc_machine::Interpreter::new(
        module.clone(),
    )))
}

/// With no interpreter, all code is worth generating.
#[cfg(all(not(feature = "interpreter"), feature = "machine-code"))]
fn interpret(module: &Arc<Module>) -> Fallible<Form> {
    use arrc_values::{Failure, FailureKind};
    let message = "This host refuses the program's code, which may be too large for it.";
    generate(module, Processor::default())?.ok_or_else(|| Failure::new(FailureKind::Limit, message))
}

/// Between kernels, code that runs each statement once is over sooner than it could be compiled.
fn is_worth_generating(module: &Module) -> bool {
    let repeats = |expression: &Expression| {
        expression.is_loop() || matches!(expression, Expression::Call { .. })
    };
    let mut functions = module.functions().iter();
    module.plan().hardware.is_none() || functions.any(|function| function.body.any(&repeats))
}

/// Resumes a run with the reply to each of its requests, until it ends.
async fn drive(
    resume: &mut impl FnMut(Option<Fallible<Reply>>) -> Fallible<Pause>,
    server: &mut impl Serve,
) -> Fallible<Vec<Value>> {
    let mut reply = None;
    loop {
        let request = match resume(reply)? {
            Pause::Request(request) => request,
            Pause::Done(results) => return Ok(results),
        };
        reply = Some(server.serve(*request).await);
    }
}

impl Code {
    pub fn new(plan: Arc<Plan>, processor: Processor) -> Fallible<Self> {
        let module = Arc::new(Module::new(plan)?);
        let is_wanted = !processor.interprets && is_worth_generating(&module);
        let generated = is_wanted.then(|| generate(&module, processor));
        let form = (generated.transpose()?.flatten()).map_or_else(|| interpret(&module), Ok)?;
        Ok(Self { module, form })
    }

    #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
    #[inline]
    pub fn native(&self) -> Option<(&arrc_cranelift::Executable, &arrc_cranelift::Workers)> {
        match &self.form {
            Form::Native(executable, workers) => Some((executable, workers)),
            #[cfg(any(feature = "interpreter", not(feature = "machine-code")))]
            Form::Interpreter(_) => None,
        }
    }

    /// How many threads its machine code has, if it is machine code.
    pub fn threads(&self) -> Option<usize> {
        match &self.form {
            #[cfg(any(feature = "interpreter", not(feature = "machine-code")))]
            Form::Interpreter(_) => None,
            #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
            Form::Native(_, workers) => Some(arrc_machine::Threads::count(workers)),
            #[cfg(all(feature = "machine-code", target_family = "wasm"))]
            Form::Wasm(_) => Some(1),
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
            #[cfg(any(feature = "interpreter", not(feature = "machine-code")))]
            Form::Interpreter(interpreter) => {
                let mut run = interpreter.start(entry, arguments, cancellation)?;
                drive(&mut |reply| run.resume(reply), server).await
            }
            #[cfg(all(feature = "machine-code", target_family = "wasm"))]
            Form::Wasm(executable) => {
                let mut run = executable.start(entry, arguments, cancellation)?;
                drive(&mut |reply| run.resume(reply), server).await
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
