//! Every pass, in order.
//!
//! `then` runs a pass that the rest depend on. `optional` runs one that only makes the program faster: it
//! keeps the language, so if its output does not verify, the driver carries on with its input.

use crate::{Flow, Options, Route, Source};
use arrc_front as front;
use arrc_gpu as gpu;
use arrc_ir::{Core, Differentiable, Program};
use arrc_loops as loops;
use arrc_middle as middle;
use arrc_plan::{Costs, Plan};

/// Decides whether the program is valid. This is all that `arrc check` runs.
pub fn check(source: Flow<Source>) -> Flow<front::sized::Program> {
    let session = &source.context().session();
    source
        .then(front::Parse(session))
        .then(front::ResolveNames(session))
        .then(front::DropUnusedValues)
        .then(front::InferTypes(session))
        .then(front::InferSizes(session))
        .then(front::CheckLiterals(session))
        .then(front::CheckMatches(session))
        .then(front::CheckRecursion(session))
        .then(front::CheckCausality(session))
        .then(front::CheckConsumption(session))
}

/// From Futhark to the first core language.
pub fn front_end(source: Flow<Source>) -> Flow<Program<Differentiable>> {
    let session = &source.context().session();
    check(source)
        .then(front::Specialise(session))
        .then(front::CompileMatches)
        .then(front::AddChecks)
        .then(front::Flatten)
}

/// Differentiates, simplifies and fuses.
pub fn middle_end(program: Flow<Program<Differentiable>>) -> Flow<Program<Core>> {
    let session = &program.context().session();
    let setting = |name: &str| program.context().options.parameters.get(name).copied();
    let usual = if setting("arrc.eager").is_some_and(|eager| eager != 0) {
        32
    } else {
        64 << 20
    };
    let tape_bytes = setting("arrc.tape_bytes").unwrap_or(usual).max(1);
    let checks_floats = program.context().options.is_set(Options::DEBUG_NANS);
    program
        .optional(middle::InlineFunctions::default())
        .then_if(checks_floats, middle::CheckFloats::OUTSIDE_OPERATORS)
        .optional(middle::FoldConstants::default())
        .optional(middle::SimplifyIndexing::default())
        .optional(middle::ShareExpressions::default())
        .optional(middle::DropDeadCode::default())
        .optional(middle::CarryOffsets::default())
        .optional(middle::HoistInvariants::default())
        .optional(middle::RemoveCopies::default())
        .then(middle::ExpandDerivatives {
            tape_bytes,
            checks_floats,
        })
        .then(middle::EraseCustomRules)
        .then_if(checks_floats, middle::CheckFloats::IN_OPERATORS)
        .optional(middle::Simplify::default())
        .optional(middle::DropDeadFunctions::default())
        .then(front::CheckSafety(session))
        .optional(middle::ShortenScans::default())
        .optional(middle::ReduceAccumulations {
            batch_bytes: tape_bytes / 2,
        })
        .optional(middle::FuseVertically::default())
        .optional(middle::FuseHorizontally::default())
        .optional(middle::FuseUpdates::default())
}

/// Gives a device its nests. With none in prospect, scans are fused as suits the processor.
pub fn placement(program: Flow<Program<Core>>, route: Route) -> Flow<loops::Placed> {
    let tuning = gpu::Tuning::new(program.context().options.target_hardware());
    let program = program.then(gpu::BlockHistograms(tuning));
    let program = if route == Route::Processor {
        program.optional(gpu::FuseScans(None))
    } else {
        program
    };
    program.then(loops::Place {
        has_device: route == Route::Placed,
    })
}

/// From array programs to code for the processor. `place` has set the device's versions aside.
pub fn processor(program: Flow<loops::Placed>, generates_code: bool) -> Flow<Plan> {
    let settings = program
        .context()
        .options
        .parameters
        .iter()
        .map(|(name, value)| (name.as_str(), *value));
    let lower = loops::LowerToLoops {
        costs: Costs::default().with_settings(settings),
        for_machine_code: generates_code,
        is_timed: program.context().options.is_set(Options::PROFILE),
    };
    if !generates_code {
        return program
            .then(lower)
            .optional(loops::UncarryInvariants)
            .optional(loops::DropDeadStatements);
    }
    program
        .optional(loops::SeparateProducts)
        .optional(loops::UnflattenSums)
        .optional(loops::BlockColumns)
        .then(lower)
        .optional(loops::UnrollShortLoops)
        .optional(loops::UncarryInvariants)
        .optional(loops::DropDeadStatements)
        .optional(loops::ForwardStores)
        .optional(loops::InlineMaths)
        .optional(loops::DropDeadStatements)
        .optional(loops::Vectorise)
        .optional(loops::DropDeadStatements)
        .optional(loops::MultiplyPlainly)
}

/// From array programs to kernels, and the host code that launches them.
pub fn device(program: Flow<Program<Core>>) -> Flow<Plan> {
    let context = program.context();
    let settings = context
        .options
        .parameters
        .iter()
        .map(|(name, value)| (name.as_str(), *value));
    let tuning = gpu::Tuning::new(context.options.target_hardware()).with_settings(settings);
    let recursion = gpu::SequentialiseRecursion::default();
    let plan = program
        .then(middle::InlineAll::default())
        .then(gpu::HoistConstants)
        .then_borrowed(&recursion)
        .then(gpu::ExpandSliceUpdates)
        .then(gpu::WidenSums)
        .optional(middle::FuseVertically::default())
        .then(gpu::ConfineTraces)
        .then(gpu::WindowMaps(tuning))
        .then(gpu::BlockHistograms(tuning))
        .optional(gpu::StripIrregularMaps(tuning))
        .optional(gpu::InterchangeOperators)
        .optional(gpu::FuseScans(Some(tuning)))
        .optional(middle::Simplify::default())
        .then(gpu::Distribute(tuning))
        .optional(middle::RemoveCopies::default())
        .then(gpu::LaunchArrayOperations)
        .optional(gpu::PrivatiseHistograms(tuning))
        .optional(gpu::LoopFewUpdates)
        .then(gpu::WritesToAccumulators)
        .optional(gpu::SplitProducts(tuning))
        .optional(gpu::SplitColumns(tuning))
        .then(gpu::SplitSegments(tuning))
        .optional(middle::Simplify::default())
        .optional(gpu::JamLoops)
        .optional(middle::FuseHorizontally::default())
        .optional(gpu::SinkReads)
        .optional(middle::DropDeadCode::default())
        .optional(gpu::CarryOnDevice)
        .optional(gpu::KeepOnDevice(tuning))
        .optional(gpu::ChooseLayouts(tuning))
        .then(gpu::AdmitTiles)
        .optional(gpu::Tile(tuning))
        .optional(gpu::SpeculateProducts)
        .optional(gpu::ShareRows(tuning))
        .optional(gpu::RollRepeats(tuning))
        .then(gpu::ExpandKernels(tuning))
        .then(gpu::LayOutMemory(tuning))
        .then(gpu::WriteHostCode)
        .optional(gpu::NarrowIndices)
        .optional(gpu::DropDeadSteps)
        .optional(gpu::VectoriseLoads(tuning))
        .optional(gpu::UnrollLoops(tuning))
        .optional(gpu::SpreadCounters(tuning))
        .then(gpu::PinSums(tuning))
        .optional(gpu::LimitUnrolling)
        .then(gpu::EmitWgsl)
        .optional(loops::UncarryInvariants)
        .optional(loops::DropDeadStatements);
    context.warn_of_host_loops(recursion.loops.take());
    plan
}
