//! A module as machine code.

use crate::emit::{Tables, Unit, emit, generated_signature};
use crate::support::{Context, Generated, Server, Shared};
use arrc_machine::{Cancellation, Heap, Lent, Module, Threads, Value};
use arrc_values::{Failure, FailureKind};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::FunctionBuilderContext;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module as _, default_libcall_names};
use std::sync::{Arc, Mutex, PoisonError};

/// What one call after another can use, so that a small one allocates nothing.
#[derive(Default)]
pub struct Workspace {
    heap: Heap,
    words: Vec<u64>,
    /// A nest with less work is not offered to the server, unless a device has one of its arrays.
    pub least_offer: f64,
}

pub struct Executable {
    module: Arc<Module>,
    /// The plan's functions, and then the bodies of its tasks.
    code: Vec<Generated>,
    /// The position of each entry point's function.
    entries: Vec<usize>,
    /// The code holds the addresses of these.
    _tables: Tables,
    /// Owns the code's memory.
    memory: Mutex<Option<JITModule>>,
}

fn refused(reason: impl std::fmt::Debug) -> Failure {
    Failure::new(
        FailureKind::Internal,
        format!("Cannot generate machine code: {reason:?}"),
    )
}

/// This processor, if Cranelift knows it and its addresses are words.
fn processor() -> Option<OwnedTargetIsa> {
    let mut flags = settings::builder();
    let verifies = if cfg!(debug_assertions) {
        "true"
    } else {
        "false"
    };
    for (name, value) in [
        // Loops is folded, shared and hoisted already. Cranelift's optimiser would place each value anew, and
        // leave it inside any loop that has a check within a branch.
        ("opt_level", "none"),
        ("enable_verifier", verifies),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("use_colocated_libcalls", "false"),
        ("is_pic", "false"),
    ] {
        flags.set(name, value).ok()?;
    }
    let suits = cfg!(any(target_arch = "x86_64", target_arch = "aarch64"))
        && cfg!(target_pointer_width = "64");
    cranelift_native::builder()
        .ok()
        .filter(|_| suits)?
        .finish(settings::Flags::new(flags))
        .ok()
}

impl Executable {
    /// `None` where there is no code generator for the processor, or the system forbids generated code.
    pub fn new(module: Arc<Module>) -> Result<Option<Self>, Failure> {
        let Some(processor) = processor() else {
            return Ok(None);
        };
        let mut jit = JITModule::new(JITBuilder::with_isa(
            processor.clone(),
            default_libcall_names(),
        ));
        let (mut context, mut scratch, mut tables) = (
            jit.make_context(),
            FunctionBuilderContext::new(),
            Tables::default(),
        );
        let (mut units, mut defined) = (
            module
                .functions()
                .iter()
                .map(Unit::function)
                .collect::<Vec<_>>(),
            Vec::new(),
        );
        while let Some(unit) = units.get(defined.len()).cloned() {
            context.func.signature = generated_signature(&*processor);
            let id = jit
                .declare_anonymous_function(&context.func.signature)
                .map_err(refused)?;
            emit(
                &unit,
                &*processor,
                (&mut context.func, &mut scratch),
                &mut units,
                &mut tables,
            );
            jit.define_function(id, &mut context).map_err(refused)?;
            jit.clear_context(&mut context);
            defined.push(id);
        }
        if jit.finalize_definitions().is_err() {
            return Ok(None);
        }
        // SAFETY: each was compiled with the signature of `Generated`.
        let code = defined.iter().map(|id| unsafe {
            std::mem::transmute::<*const u8, Generated>(jit.get_finalized_function(*id))
        });
        Ok(Some(Self {
            code: code.collect(),
            entries: module
                .plan()
                .entries
                .iter()
                .map(|entry| entry.function as usize)
                .collect(),
            module: module.clone(),
            _tables: tables,
            memory: Mutex::new(Some(jit)),
        }))
    }

    /// Calls the entry point at this position in the plan, on row-major arguments.
    pub fn call(
        &self,
        entry: usize,
        arguments: &[Value],
        control: (&dyn Threads, &Cancellation),
        server: &mut Server,
    ) -> Result<Vec<Value>, Failure> {
        let (mut workspace, mut results) = (Workspace::default(), Vec::new());
        let arguments: Vec<Lent> = arguments.iter().map(Lent::from).collect();
        self.call_in(
            (&mut workspace, |leaf| results.push(leaf)),
            entry,
            &arguments,
            control,
            server,
        )?;
        Ok(results)
    }

    /// As [`Self::call`], in memory that the caller reuses. It hands the results on one by one.
    #[inline]
    pub fn call_in(
        &self,
        (workspace, results): (&mut Workspace, impl FnMut(Value)),
        entry: usize,
        arguments: &[Lent],
        control: (&dyn Threads, &Cancellation),
        server: &mut Server,
    ) -> Result<(), Failure> {
        let (
            module,
            Workspace {
                heap,
                words,
                least_offer,
            },
        ) = (&*self.module, workspace);
        module
            .pass(heap, entry, arguments, words)
            .and_then(|()| {
                let function = self.entries[entry];
                let count = module.functions()[function].body.results.len();
                words.resize(words.len().max(count), 0);
                // SAFETY: the words are the function's arguments, with room for its results, which they then are.
                unsafe {
                    self.run((heap, *least_offer), entry, words, control, server)?;
                    module.receive(entry, words, results);
                }
                Ok(())
            })
            // SAFETY: the next call writes its own words.
            .inspect_err(|_| unsafe { heap.clear() })?;
        // SAFETY: as above.
        unsafe { heap.clear() };
        Ok(())
    }

    /// As [`Self::call_in`], for an entry point that takes and gives only scalars.
    ///
    /// # Safety
    /// The words are its arguments, with room for its results.
    #[inline(always)]
    pub unsafe fn call_on_words(
        &self,
        Workspace {
            heap, least_offer, ..
        }: &mut Workspace,
        entry: usize,
        words: &mut [u64],
        control: (&dyn Threads, &Cancellation),
        server: &mut Server,
    ) -> Result<(), Failure> {
        // SAFETY: the caller's promise, and no result refers to the heap.
        unsafe {
            (self.run((heap, *least_offer), entry, words, control, server))
                .inspect_err(|_| heap.clear())?;
            heap.clear();
        }
        Ok(())
    }

    /// # Safety
    /// The words are the arguments of the entry point's function, with room for its results.
    #[inline(always)]
    unsafe fn run(
        &self,
        (heap, least_offer): (&mut Heap, f64),
        entry: usize,
        words: &mut [u64],
        (threads, cancellation): (&dyn Threads, &Cancellation),
        server: &mut Server,
    ) -> Result<(), Failure> {
        let shared = Shared {
            module: &self.module,
            code: &self.code,
            threads,
            cancellation,
            least_offer,
        };
        cancellation.poll()?;
        let mut context = Context::new(&shared, heap, Some(server));
        let function = self.entries[entry];
        // SAFETY: the caller's promise.
        if unsafe { context.enter(function, words.as_mut_ptr(), 0) } == 0 {
            // It holds neither a failure nor a panic, and looking shows in the shortest calls.
            std::mem::forget(context);
            return Ok(());
        }
        if let Some(panic) = context.panic {
            std::panic::resume_unwind(panic);
        }
        context.failure.map_or(Ok(()), Err)
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if let Some(jit) = self
            .memory
            .get_mut()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
        {
            // SAFETY: a call borrows the executable, so none is running, and its pointers go with it.
            unsafe { jit.free_memory() };
        }
    }
}
