//! The routes from a source file through the passes.

use crate::driver::{Context, Driver, Flow, Observer, Step};
use crate::options::{Options, Route};
use crate::outcome::Compilation;
use crate::{passes, textual};
use arrc_front::Source;
use arrc_plan::Plan;
use arrc_syntax::Loader;
use std::collections::BTreeMap;

/// The device's versions of a program's nests, or the whole of a program for a device, before any of the device's passes.
#[derive(Clone, Debug)]
pub struct Nests(arrc_ir::Program<arrc_ir::Core>);

pub struct Compiler<'a> {
    pub options: &'a Options,
    pub loader: &'a dyn Loader,
    pub observer: &'a mut dyn Observer,
}

impl Compiler<'_> {
    /// Checks types, sizes and consumption.
    pub fn check(self, source: &Source) -> Compilation<()> {
        self.drive(|driver| match textual::is_ir(source) {
            true => textual::read(driver.start(Some(source.clone())))
                .finish()
                .map(drop),
            false => passes::check(driver.start(Some(source.clone())))
                .finish()
                .map(drop),
        })
    }

    /// Also gives the device's versions of any nests, which [`Self::nests`] compiles.
    pub fn compile(self, source: &Source, route: Route) -> Compilation<(Plan, Option<Nests>)> {
        self.drive(|driver| {
            let (plan, nests) = back_end(core(driver, source), route);
            Some((plan.finish()?, nests))
        })
    }

    /// A plan that runs every parallel operation in kernels.
    pub fn plan(self, source: &Source) -> Compilation<Plan> {
        self.drive(|driver| passes::device(core(driver, source)).finish())
    }

    pub fn nests(self, Nests(program): &Nests) -> Compilation<Plan> {
        self.drive(|driver| passes::device(driver.start(Some(program.clone()))).finish())
    }

    fn drive<T>(self, run: impl FnOnce(Driver) -> Option<T>) -> Compilation<T> {
        let context = Context::new(self.options, self.loader);
        let output = run(Driver::new(&context, self.observer));
        context.into_compilation(output)
    }
}

fn core<'a>(driver: Driver<'a>, source: &Source) -> Flow<'a, arrc_ir::Program<arrc_ir::Core>> {
    passes::middle_end(lowered(driver, source))
}

fn lowered<'a>(
    driver: Driver<'a>,
    source: &Source,
) -> Flow<'a, arrc_ir::Program<arrc_ir::Differentiable>> {
    let start = driver.start(Some(source.clone()));
    let lowered = if textual::is_ir(source) {
        textual::read(start)
    } else {
        passes::front_end(start)
    };
    let options = lowered.context().options;
    let derive =
        |program: Flow<'a, _>, derivation| program.then(arrc_middle::DeriveEntries(derivation));
    let lowered = options
        .derivations
        .iter()
        .fold(lowered.keep_entry(), derive);
    if options.probes {
        lowered.then(arrc_middle::AddProbes)
    } else {
        lowered
    }
}

fn back_end(
    mut core: Flow<arrc_ir::Program<arrc_ir::Core>>,
    route: Route,
) -> (Flow<Plan>, Option<Nests>) {
    if route == Route::Device {
        let whole = core.program_mut().cloned().map(Nests);
        return (passes::device(core), whole);
    }
    let mut placed = passes::placement(core, route);
    let nests = placed
        .program_mut()
        .and_then(|placed| placed.device.take())
        .map(Nests);
    (
        passes::processor(placed, route != Route::Interpreter),
        nests,
    )
}

/// Every pass of a route, in order.
pub fn steps(route: Route) -> Vec<Step> {
    let (options, loader, mut observer) = (Options::default(), BTreeMap::new(), ());
    let context = Context::new(&options, &loader);
    let core = passes::middle_end(passes::front_end(
        Driver::new(&context, &mut observer).start(None),
    ));
    back_end(core, route).0.steps().to_vec()
}
