//! Compiles SPIR-V with the first Vulkan device, and asks it about the result.

#![allow(unsafe_code)]

use ash::{khr::pipeline_executable_properties as executables, vk};
use std::collections::BTreeMap;
use std::time::Instant;

pub type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// Nothing is ever destroyed, since the process is short.
pub struct Driver {
    _library: ash::Entry,
    device: ash::Device,
    executables: executables::Device,
}

pub struct Compiled {
    pub statistics: BTreeMap<String, u64>,
    pub assembly: String,
    pub seconds: f64,
}

impl Driver {
    pub fn open() -> Outcome<Self> {
        // SAFETY: every structure outlives the call that reads it, and the library outlives the device.
        unsafe {
            let (library, application) = (
                ash::Entry::load()?,
                vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_2),
            );
            let instance = library.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let chip = *instance
                .enumerate_physical_devices()?
                .first()
                .ok_or("RADV offers no device")?;
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let features = instance.get_physical_device_features(chip);
            let mut asking = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR::default()
                .pipeline_executable_info(true);
            let mut robust =
                vk::PhysicalDeviceRobustness2FeaturesEXT::default().robust_buffer_access2(true);
            let extensions =
                [executables::NAME, ash::ext::robustness2::NAME].map(|name| name.as_ptr());
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&features);
            let info = info
                .enabled_extension_names(&extensions)
                .push_next(&mut asking)
                .push_next(&mut robust);
            let device = instance.create_device(chip, &info, None)?;
            Ok(Self {
                executables: executables::Device::new(&instance, &device),
                device,
                _library: library,
            })
        }
    }

    /// The kernel has its parameters, its failure record, and then this many `storage` bindings.
    pub fn compile(&self, words: &[u32], storage: u32) -> Outcome<Compiled> {
        let binding = |number| {
            let ty = if number == 0 {
                vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC
            } else {
                vk::DescriptorType::STORAGE_BUFFER
            };
            let binding = vk::DescriptorSetLayoutBinding::default()
                .binding(number)
                .descriptor_type(ty);
            binding
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE)
        };
        let (device, bindings) = (&self.device, Vec::from_iter((0..2 + storage).map(binding)));
        // SAFETY: naga has validated the module, whose bindings the layout covers. RADV's statistics are all `u64`s.
        unsafe {
            let set = device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?;
            let layout = device.create_pipeline_layout(
                &vk::PipelineLayoutCreateInfo::default().set_layouts(&[set]),
                None,
            )?;
            let module = device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module);
            let flags = vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR
                | vk::PipelineCreateFlags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR;
            let info = vk::ComputePipelineCreateInfo::default()
                .stage(stage.name(c"main"))
                .layout(layout)
                .flags(flags);
            let start = Instant::now();
            let pipelines =
                device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            let (seconds, pipeline) = (
                start.elapsed().as_secs_f64(),
                pipelines.map_err(|(_, error)| error)?[0],
            );
            let (which, mut statistics) = (
                vk::PipelineExecutableInfoKHR::default().pipeline(pipeline),
                BTreeMap::new(),
            );
            for statistic in self
                .executables
                .get_pipeline_executable_statistics(&which)?
            {
                statistics.insert(
                    statistic.name_as_c_str()?.to_str()?.to_owned(),
                    statistic.value.u64,
                );
            }
            Ok(Compiled {
                statistics,
                assembly: self.assembly(&which)?,
                seconds,
            })
        }
    }

    /// RADV gives its intermediate forms first, and the assembly last.
    fn assembly(&self, which: &vk::PipelineExecutableInfoKHR) -> Outcome<String> {
        // SAFETY: the pipeline captured its representations, and each gets a buffer of the size that it asked for.
        unsafe {
            let mut forms = self
                .executables
                .get_pipeline_executable_internal_representations(which)?;
            let mut texts: Vec<Vec<u8>> =
                forms.iter().map(|form| vec![0; form.data_size]).collect();
            forms
                .iter_mut()
                .zip(&mut texts)
                .for_each(|(form, text)| form.p_data = text.as_mut_ptr().cast());
            let fill = self
                .executables
                .fp()
                .get_pipeline_executable_internal_representations_khr;
            fill(
                self.device.handle(),
                which,
                &mut (forms.len() as u32),
                forms.as_mut_ptr(),
            )
            .result()?;
            Ok(
                String::from_utf8(texts.pop().ok_or("the driver shows no assembly")?)?
                    .replace('\0', ""),
            )
        }
    }
}
