//! The driver's work on one kernel. Natively that has a thread of its own, and the host goes on to the next launch, so
//! the kernels of one submission compile side by side.

use crate::device::Device;
use crate::guard::Guard;
use crate::support::{Fallible, malformed, ready};
use arrc_plan::Kernel;
use arrc_values::{Failure, FailureKind};
use std::sync::{Arc, OnceLock};
use wgpu::{BindGroupLayout, ComputePipeline, ShaderModule};

pub struct Compilation {
    device: Device,
    kernel: Arc<Kernel>,
    source: String,
    pub layout: BindGroupLayout,
    outcome: OnceLock<Fallible<ComputePipeline>>,
}

impl Compilation {
    #[cfg_attr(target_family = "wasm", allow(clippy::arc_with_non_send_sync))]
    pub async fn start(
        device: &Device,
        kernel: Arc<Kernel>,
        source: String,
        layout: BindGroupLayout,
    ) -> Arc<Self> {
        let compilation = Arc::new(Self {
            device: device.clone(),
            kernel,
            source,
            layout,
            outcome: OnceLock::new(),
        });
        compilation.begin().await;
        compilation
    }

    /// A browser's verdict can only be awaited.
    #[cfg(target_family = "wasm")]
    async fn begin(self: &Arc<Self>) {
        let outcome = self.compile().await;
        self.outcome.get_or_init(|| outcome);
    }

    /// If no thread can be had, whoever first wants the outcome does the work.
    #[cfg(not(target_family = "wasm"))]
    #[allow(clippy::disallowed_methods)]
    async fn begin(self: &Arc<Self>) {
        // naga and the drivers recurse as deeply as a kernel nests.
        const STACK_BYTES: usize = 1 << 26;
        let shared = self.clone();
        let _ = std::thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn(move || drop(shared.outcome()));
    }

    /// Waits for the driver.
    pub fn outcome(&self) -> Fallible<&ComputePipeline> {
        let compile = || {
            ready(std::pin::pin!(self.compile()))
                .unwrap_or_else(|| Err(malformed("a kernel is not compiled")))
        };
        self.outcome
            .get_or_init(compile)
            .as_ref()
            .map_err(Failure::clone)
    }

    async fn compile(&self) -> Fallible<ComputePipeline> {
        let mut guard = Guard::default();
        let (module, pipeline) = guard.run(&self.device, |_| self.create());
        let Some(error) = guard.error().await else {
            return Ok(pipeline);
        };
        let details = module.get_compilation_info().await.messages.into_iter();
        let details =
            details.filter(|detail| detail.message_type == wgpu::CompilationMessageType::Error);
        let details: Vec<String> = details.map(|detail| detail.message).collect();
        let reason = if details.is_empty() {
            error.to_string()
        } else {
            details.join("\n")
        };
        let message = format!(
            "The driver refused the kernel `{}`. Try `--portable` or `--backend cpu`.\n{reason}",
            self.kernel.name
        );
        Err(Failure::new(FailureKind::Device, message).at(self.kernel.location.clone()))
    }

    fn create(&self) -> (ShaderModule, ComputePipeline) {
        let (device, label) = (&self.device.device, Some(self.kernel.name.as_str()));
        let checks = wgpu::ShaderRuntimeChecks {
            force_loop_bounding: self.device.wants_loop_counters(),
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        let source = wgpu::ShaderSource::Wgsl(self.source.as_str().into());
        // SAFETY: memory accesses stay checked. Loops go without wgpu's counter only where the device confines a
        // kernel to its bindings, whatever the driver assumes about a loop: by robust buffer access on Vulkan, and
        // by the sizes in descriptor tables on DX12. The parameters are in no table, but are read at fixed places.
        #[allow(unsafe_code)]
        let module = unsafe {
            device.create_shader_module_trusted(
                wgpu::ShaderModuleDescriptor { label, source },
                checks,
            )
        };
        let layouts = wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &[Some(&self.layout)],
            immediate_size: 0,
        };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &module,
            entry_point: Some("main"),
            // A kernel writes its workgroup memory before it reads it. On Metal one thread would zero it all.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            // Desktop drivers and browsers keep their own caches on disk.
            cache: None,
        });
        (module, pipeline)
    }
}
