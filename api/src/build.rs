//! From source to a program that is ready to call, or to a plan that is ready to store.

use crate::target::{Adapters, DeepStack, Target};
use arrc_pipeline::{Compilation, Compiler, Nests, Options, Refusal, Route, Source, diagnose};
use arrc_runtime::{Finder, Hardware, Plan, Processor, Program, Windower};
use arrc_values::FailureKind;
use std::collections::BTreeMap;
use std::sync::Arc;

const WINDOW_BYTES: &str = "arrc.window_bytes";

pub fn compile(
    compiler: Compiler,
    source: &Source,
    target: &Target,
    mut processor: Processor,
) -> Compilation<Program> {
    let (route, hardware) = match target {
        Target::Interpreter => (Route::Interpreter, compiler.options.hardware),
        Target::Processor => (Route::Processor, compiler.options.hardware),
        Target::Placed(_) => (Route::Placed, compiler.options.hardware),
        Target::Device(device, _) => (Route::Device, device.hardware()),
    };
    processor.interprets |= route == Route::Interpreter;
    let options = Options {
        hardware,
        ..compiler.options.clone()
    };
    let Compilation {
        output,
        mut diagnostics,
        sources,
    } = Compiler {
        options: &options,
        loader: compiler.loader,
        observer: compiler.observer,
    }
    .compile(source, route);
    let output = output.and_then(|(plan, nests)| {
        let program = match (target, nests) {
            (Target::Device(device, stack), whole) => Program::with_device(device, plan, processor)
                .map(|mut program| {
                    match (options.parameters.get(WINDOW_BYTES), whole) {
                        (Some(&bytes), _) if bytes > 0 => program.set_window_bytes(bytes as usize),
                        (None, Some(whole)) => program
                            .fall_back_on_windows(windower(*stack, whole, options), processor),
                        _ => {}
                    }
                    program
                }),
            (Target::Placed(adapters), Some(nests)) => Program::on_processor(
                plan,
                processor,
                Some(finder(adapters.clone(), nests, options)),
            ),
            _ => Program::on_processor(plan, processor, None),
        };
        program.map_err(|failure| {
            diagnostics.push(diagnose(&failure, &sources));
            if failure.kind == FailureKind::Internal {
                Refusal::Internal
            } else {
                Refusal::Unsupported
            }
        })
    });
    Compilation {
        output,
        diagnostics,
        sources,
    }
}

/// The device's passes run only once a device is known to be wanted, and to be there.
fn finder(adapters: Arc<dyn Adapters>, nests: Nests, options: Options) -> Finder {
    Box::new(move || {
        let (device, mut plan) = (adapters.open()?, None);
        let hardware = device.hardware();
        adapters.with_deep_stack(&mut || plan = compile_nests(&nests, hardware, &options));
        Some((device, plan?))
    })
}

fn windower(stack: DeepStack, whole: Nests, mut options: Options) -> Windower {
    Box::new(move |bytes| {
        options.parameters.insert(WINDOW_BYTES.into(), bytes as i64);
        let mut plan = None;
        stack(&mut || plan = compile_nests(&whole, options.hardware, &options));
        plan
    })
}

/// If the device's passes refuse the nests, the processor has them all.
fn compile_nests(nests: &Nests, hardware: Hardware, options: &Options) -> Option<Plan> {
    let options = &Options {
        hardware,
        ..options.clone()
    };
    Compiler {
        options,
        loader: &BTreeMap::new(),
        observer: &mut (),
    }
    .nests(nests)
    .output
    .ok()
}

/// A plan that needs no compiler. If it has nests, it holds both versions of each.
pub fn build(compiler: Compiler, source: &Source, route: Route) -> Compilation<Plan> {
    let options = compiler.options;
    let Compilation {
        output,
        diagnostics,
        sources,
    } = compiler.compile(source, route);
    let output = output.map(|(mut plan, nests)| {
        if let (Some(placement), Some(nests)) = (&mut plan.placement, nests) {
            placement.device = compile_nests(&nests, options.hardware, options).map(Box::new);
        }
        plan
    });
    Compilation {
        output,
        diagnostics,
        sources,
    }
}
