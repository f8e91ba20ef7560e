//! Decides, each time that a nest is about to run, whether a device takes it. [`Costs`] is the model.

use crate::code::{Code, Processor, Serve};
use crate::device::Device;
use crate::gpu::Gpu;
use crate::profile::NestProfile;
use crate::services::Services;
use crate::support::{Fallible, malformed};
use arrc_machine::{Cancellation, Reply, Request, State, Value};
use arrc_plan::loops::{Expression, Routine};
use arrc_plan::{Costs, Placement, Plan};
use std::sync::Arc;

/// Opens a device and compiles a program's nests for it, when the first of them wants one.
pub type Finder = Box<dyn FnOnce() -> Option<(Device, Plan)> + Send>;

/// The interpreter is about this many times slower than one thread of machine code.
const INTERPRETATION: f64 = 40.0;

pub struct Placer {
    costs: Costs,
    processor: Processor,
    /// How many threads the processor's versions have, if they are machine code.
    threads: Option<usize>,
    finder: Option<Finder>,
    /// For each function, whether it has a nest or may call one that has.
    reaches_nest: Vec<bool>,
    /// The device's versions.
    pub nests: Option<Code>,
    /// The microseconds that a device would have saved so far, had it been open.
    forgone: f64,
    /// Whether this call has used the device, and whether it must keep off it.
    pub has_offloaded: bool,
    pub is_barred: bool,
    pub clock: Option<fn() -> f64>,
    pub profile: Vec<NestProfile>,
}

fn reaching_nests(plan: &Plan) -> Vec<bool> {
    let mut found = vec![false; plan.functions.len()];
    loop {
        let leads_there = |expression: &Expression| match expression {
            Expression::Call { function, .. } => found[*function as usize],
            Expression::Routine { routine, .. } => matches!(routine, Routine::Offload(_)),
            _ => false,
        };
        let functions = plan.functions.iter();
        let next: Vec<bool> = functions
            .map(|function| function.body.any(&leads_there))
            .collect();
        if std::mem::replace(&mut found, next) == found {
            return found;
        }
    }
}

impl Placer {
    pub fn new(
        placement: &Placement,
        code: &Code,
        processor: Processor,
        finder: Option<Finder>,
    ) -> Self {
        let blank = |nest: &arrc_plan::Nest| NestProfile {
            location: nest.location.clone(),
            summary: nest.summary.clone(),
            ..Default::default()
        };
        Self {
            costs: placement.costs,
            processor,
            threads: code.threads(),
            finder,
            reaches_nest: reaching_nests(code.module.plan()),
            nests: None,
            forgone: 0.0,
            has_offloaded: false,
            is_barred: false,
            clock: None,
            profile: placement.nests.iter().map(blank).collect(),
        }
    }

    /// Whether a call of this function may use a device.
    pub fn may_offload(&self, function: u32) -> bool {
        (self.finder.is_some() || self.nests.is_some()) && self.reaches_nest[function as usize]
    }

    /// With less work than this, and its arrays on the host, a nest takes the processor less than a launch
    /// would. While it is timed, every nest is still offered, so that it is counted.
    #[inline]
    #[cfg(all(feature = "machine-code", not(target_family = "wasm")))]
    pub fn least_offer(&self) -> f64 {
        match self.clock {
            None => self.costs.processor_rate as f64 * self.costs.launch_microseconds as f64,
            Some(_) => 0.0,
        }
    }

    /// Loads the device's versions.
    pub fn attach(
        &mut self,
        device: &Device,
        plan: Arc<Plan>,
        services: &mut Services,
    ) -> Fallible {
        let mut gpu = Gpu::new(device, plan.clone())?;
        (gpu.clock, self.nests) = (self.clock, Some(Code::new(plan, self.processor)?));
        services.gpu = Some(gpu);
        Ok(())
    }

    /// The microseconds on the processor, and on a device.
    fn estimate(&self, measures: [f64; 3], arguments: &[Value], consumed_bytes: f64) -> [f64; 2] {
        let bytes = |state| {
            let arrays = arguments
                .iter()
                .filter_map(Value::array)
                .filter(|array| array.buffer.state() == state);
            arrays.map(|array| array.buffer.size() as f64).sum::<f64>()
        };
        let (here, there) = (bytes(State::Host), bytes(State::Device));
        let work = if self.threads.is_some() {
            measures[0]
        } else {
            measures[0] * INTERPRETATION
        };
        let [own, depth, launches] = measures;
        [
            self.costs
                .on_processor(work, self.threads.unwrap_or(1), there),
            self.costs
                .on_device([own + consumed_bytes, depth, launches], here, there > 0.0),
        ]
    }

    /// Why the processor keeps a nest, if it does.
    fn objection(
        &mut self,
        [on_processor, on_device]: [f64; 2],
        services: &mut Services,
    ) -> Option<&'static str> {
        if self.is_barred {
            return Some("this call was too much for the device");
        }
        if on_processor <= on_device {
            return Some("the processor is faster");
        }
        self.forgone += on_processor - on_device;
        if self.finder.is_some() && self.forgone < self.costs.start_microseconds as f64 {
            return Some("opening a device would cost more than it has yet saved");
        }
        let found = self.finder.take().and_then(|finder| finder());
        let attached = found.map(|(device, plan)| self.attach(&device, plan.into(), services));
        (self.nests.is_none() || matches!(attached, Some(Err(_))))
            .then_some("there is no device that can take it")
    }
}

/// A placer, with all that it needs to run a nest.
pub struct Placing<'a> {
    pub placer: &'a mut Placer,
    pub services: &'a mut Services,
    pub cancellation: &'a Cancellation,
}

impl Placing<'_> {
    async fn offload(
        &mut self,
        nest: usize,
        measures: [f64; 3],
        arguments: Vec<Value>,
    ) -> Fallible<Reply> {
        // An entry point consumes a copy, which is work too.
        let entry = self
            .placer
            .nests
            .as_ref()
            .and_then(|nests| nests.module.plan().entries.get(nest));
        let consumed = entry
            .into_iter()
            .flat_map(|entry| &entry.consumes)
            .filter_map(|leaf| arguments.get(*leaf as usize)?.array());
        let estimates = self.placer.estimate(
            measures,
            &arguments,
            consumed.map(|array| array.bytes() as f64).sum(),
        );
        let (results, reason) = match self.placer.objection(estimates, self.services) {
            Some(objection) => (None, objection),
            None => (
                Some(self.run(nest, arguments).await?),
                "the device is faster",
            ),
        };
        let profile = self
            .placer
            .profile
            .get_mut(nest)
            .ok_or_else(|| malformed("a nest has no description"))?;
        *(if results.is_some() {
            &mut profile.on_device
        } else {
            &mut profile.on_processor
        }) += 1;
        (
            [profile.processor_estimate, profile.device_estimate],
            profile.reason,
        ) = (estimates, reason);
        Ok(results)
    }

    async fn run(&mut self, nest: usize, arguments: Vec<Value>) -> Fallible<Vec<Value>> {
        let nests = self
            .placer
            .nests
            .as_ref()
            .filter(|nests| nest < nests.module.plan().entries.len());
        let nests = nests.ok_or_else(|| malformed("a nest has no code"))?;
        (self.placer.has_offloaded, self.services.prefers_host) = (true, false);
        let outcome = async {
            let arguments = self
                .services
                .prepare(&nests.module.plan().entries[nest], arguments)
                .await?;
            let mut results = nests
                .run(nest, &arguments, self.cancellation, self.services)
                .await?;
            for result in &mut results {
                if let Some(strided) = result.array().filter(|array| !array.is_row_major()) {
                    *result = Value::Array(self.services.duplicate(strided).await?);
                }
            }
            Ok(results)
        };
        let outcome = outcome.await;
        self.services.prefers_host = true;
        outcome
    }
}

impl Serve for Placing<'_> {
    async fn serve(&mut self, request: Request) -> Fallible<Reply> {
        match request {
            Request::Offload {
                nest,
                work,
                depth,
                launches,
                arguments,
            } => {
                self.offload(nest as usize, [work, depth, launches], arguments)
                    .await
            }
            other => self.services.serve(other).await,
        }
    }
}
