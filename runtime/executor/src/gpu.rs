//! A plan's kernels, loaded on a device.

use crate::batch::Batch;
use crate::device::Device;
use crate::pipeline::{Parts, Pipeline};
use crate::profile::{KernelProfile, Profile};
use crate::support::{Fallible, lock};
use arrc_plan::{Kernel, Plan};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

pub struct Gpu {
    /// Has the messages of the kernels' checks.
    plan: Arc<Plan>,
    pub batch: Batch,
    /// The plan's kernels, and then the built-in ones.
    pub kernels: Vec<Loaded>,
    pub copy_kernels: BTreeMap<(usize, usize), usize>,
    /// The ring of the batch that they were compiled for, by which to tell that it has been replaced.
    compiled_for: wgpu::Buffer,
    pub clock: Option<fn() -> f64>,
    /// If the plan's maps run in windows, their size. Larger arrays stay on the host unless a kernel takes them whole.
    pub window_bytes: Option<usize>,
}

/// A kernel, with what has been made for it so far. It is compiled when it is first launched.
pub struct Loaded {
    pub kernel: Arc<Kernel>,
    pub profile: KernelProfile,
    pub compiled: HashMap<Parts, Pipeline>,
    pub groups: HashMap<Vec<wgpu::Buffer>, wgpu::BindGroup>,
}

impl Loaded {
    pub fn new(kernel: Kernel) -> Self {
        let (name, location, summary) = (
            kernel.name.clone(),
            kernel.location.clone(),
            kernel.summary.clone(),
        );
        let profile = KernelProfile {
            name,
            location,
            calls: Vec::new(),
            summary,
            launches: 0,
            bytes: 0,
            seconds: 0.0,
        };
        Self {
            kernel: Arc::new(kernel),
            profile,
            compiled: HashMap::new(),
            groups: HashMap::new(),
        }
    }
}

impl Gpu {
    /// Fails if the plan was built for features that the device lacks.
    pub fn new(device: &Device, plan: Arc<Plan>) -> Fallible<Self> {
        plan.hardware
            .iter()
            .try_for_each(|wanted| device.admit(wanted))?;
        let mut kernels: Vec<_> = plan.kernels.iter().cloned().map(Loaded::new).collect();
        for (loaded, site) in kernels.iter_mut().zip(plan.launch_sites()) {
            loaded.profile.calls.extend(plan.locations(site));
        }
        let batch = Batch::new(device.successor()?)?;
        Ok(Self {
            plan,
            compiled_for: batch.ring.clone(),
            batch,
            kernels,
            copy_kernels: BTreeMap::new(),
            clock: None,
            window_bytes: None,
        })
    }

    /// Leaves a lost device, and forgets what was made for it.
    pub fn revive(&mut self) -> Fallible {
        self.batch.revive()?;
        if self.compiled_for != self.batch.ring {
            self.compiled_for = self.batch.ring.clone();
            for loaded in &mut self.kernels {
                loaded.compiled.clear();
                loaded.groups.clear();
            }
        }
        Ok(())
    }

    /// Waits for the device, reads back `wanted`, and reports any kernel that has failed.
    pub async fn synchronise(
        &mut self,
        wanted: Option<(wgpu::Buffer, Range<usize>)>,
    ) -> Fallible<Vec<u8>> {
        let synchronised = self.batch.synchronise(wanted).await?;
        let Some(record) = synchronised.failure else {
            return Ok(synchronised.bytes);
        };
        let integers = record[2..]
            .chunks(2)
            .map(|words| (i64::from(words[1]) << 32 | i64::from(words[0])).into());
        Err(self.plan.failure(record[1], integers))
    }

    /// The costs since this was last called.
    pub fn take_profile(&mut self) -> Profile {
        let kernels = self
            .kernels
            .iter_mut()
            .filter(|loaded| loaded.profile.launches > 0)
            .map(|loaded| {
                let blank = KernelProfile {
                    launches: 0,
                    bytes: 0,
                    seconds: 0.0,
                    ..loaded.profile.clone()
                };
                std::mem::replace(&mut loaded.profile, blank)
            });
        Profile {
            kernels: kernels.collect(),
            read_backs: std::mem::take(&mut self.batch.read_backs),
            read_back_bytes: std::mem::take(&mut self.batch.read_back_bytes),
            peak_device_bytes: lock(&self.batch.pool).peak_bytes,
            ..Profile::default()
        }
    }
}
