//! A plan loaded on a device, and the values that go in and out of it.

use crate::batch::Batch;
use crate::execute::Held;
use crate::launch::Loaded;
use crate::pool::Pooled;
use crate::storage::Storage;
use crate::view::{View, element_count};
use crate::{Device, Fallible, lock, malformed};
use arrc_plan::{Entry, Plan};
use arrc_values::{Array, Failure, FailureKind, Location, Scalar, ScalarType, Signature};
use std::{collections::BTreeMap, sync::Arc};

type Tracer = Box<dyn FnMut(&str, &[Array]) + Send>;

/// A program that is ready to call. Each kernel is compiled when it is first launched.
pub struct Program {
    pub(crate) plan: Arc<Plan>,
    pub(crate) batch: Batch,
    /// The plan's kernels, and then the built-in ones.
    pub(crate) kernels: Vec<Loaded>,
    pub(crate) copy_kernels: BTreeMap<(usize, usize), usize>,
    pub(crate) constants: BTreeMap<usize, Vec<Held>>,
    pub(crate) tracer: Tracer,
    pub(crate) clock: Option<fn() -> f64>,
}

/// One flat leaf of an argument or result: a scalar, or an array that may be on the device. No call
/// changes it, and cloning it is cheap.
#[derive(Clone)]
pub struct Value(Held);

/// What the calls so far have cost.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Profile {
    /// The kernels that were launched.
    pub kernels: Vec<KernelProfile>,
    pub read_backs: u64,
    pub read_back_bytes: u64,
    pub peak_device_bytes: u64,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelProfile {
    pub name: String,
    pub location: Option<Location>,
    pub summary: String,
    pub launches: u64,
    /// The size of the arrays that it was given, summed over its launches.
    pub bytes: u64,
    /// Zero unless [`Program::time_kernels`] was called.
    pub seconds: f64,
}

impl Value {
    pub fn element(&self) -> ScalarType {
        match &self.0 {
            Held::Scalar(value) => value.ty(),
            Held::Array(view) => view.element,
            Held::Nothing => ScalarType::Bool,
        }
    }

    pub fn shape(&self) -> Vec<usize> {
        let Held::Array(view) = &self.0 else { return Vec::new() };
        view.axes.iter().map(|axis| axis.extent as usize).collect()
    }

    pub fn as_scalar(&self) -> Option<Scalar> {
        if let Held::Scalar(value) = self.0 { Some(value) } else { None }
    }

    /// An array that stays on the host until a kernel needs it.
    pub fn from_array(array: Array) -> Result<Self, Failure> {
        array
            .as_scalar()
            .map_or_else(|| View::from_array(array).map(|view| Self(Held::Array(view))), |value| Ok(value.into()))
    }

    /// An array whose elements are at the start of the application's own buffer, row-major and packed.
    /// Nothing is copied, so make a new value after writing to the buffer.
    pub fn from_buffer(buffer: wgpu::Buffer, element: ScalarType, shape: &[usize]) -> Result<Self, Failure> {
        let shape: Vec<i64> = shape.iter().map(|&extent| extent as i64).collect();
        let bytes = element_count(&shape)?.saturating_mul(element.bytes()).max(8).next_multiple_of(4);
        let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
        if shape.is_empty() || buffer.size() < bytes as u64 || !buffer.usage().contains(usage) {
            let message =
                format!("An array needs a dimension, and a buffer of {bytes} bytes with STORAGE and COPY_SRC.");
            return Err(Failure::new(FailureKind::Usage, message));
        }
        Ok(Self(Held::Array(View::new(Storage::from_device(Pooled::borrowed(buffer), bytes), element, &shape))))
    }
}

impl From<Scalar> for Value {
    fn from(value: Scalar) -> Self {
        Self(Held::Scalar(value))
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Value").field("element", &self.element()).field("shape", &self.shape()).finish()
    }
}

impl Program {
    /// Fails if the plan was built for features that the device lacks.
    pub fn new(device: &Device, plan: impl Into<Arc<Plan>>) -> Result<Self, Failure> {
        let plan = plan.into();
        device.admit(&plan.hardware)?;
        Ok(Self {
            kernels: plan.kernels.iter().cloned().map(Loaded::new).collect(),
            plan,
            batch: Batch::new(device.clone()),
            copy_kernels: BTreeMap::new(),
            constants: BTreeMap::new(),
            tracer: Box::new(|_, _| ()),
            clock: None,
        })
    }

    /// Sets what receives the label and values of each `trace`.
    pub fn on_trace(&mut self, tracer: impl FnMut(&str, &[Array]) + Send + 'static) {
        self.tracer = Box::new(tracer);
    }

    /// Times each kernel with a clock that counts seconds. The host then waits for every launch.
    pub fn time_kernels(&mut self, clock: Option<fn() -> f64>) {
        self.clock = clock;
    }

    /// The costs since this was last called.
    pub fn take_profile(&mut self) -> Profile {
        let kernels = self.kernels.iter_mut().filter(|loaded| loaded.profile.launches > 0).map(|loaded| {
            let blank = KernelProfile { launches: 0, bytes: 0, seconds: 0.0, ..loaded.profile.clone() };
            std::mem::replace(&mut loaded.profile, blank)
        });
        Profile {
            kernels: kernels.collect(),
            read_backs: std::mem::take(&mut self.batch.read_backs),
            read_back_bytes: std::mem::take(&mut self.batch.read_back_bytes),
            peak_device_bytes: lock(&self.batch.pool).peak_bytes,
        }
    }

    /// Compiles every kernel now, so that no call has to.
    pub async fn compile_kernels(&mut self) -> Result<(), Failure> {
        for index in 0..self.kernels.len() {
            self.compile(index).await?;
        }
        Ok(())
    }

    fn entry(&self, name: &str) -> Fallible<&Entry> {
        let missing = || Failure::new(FailureKind::Usage, format!("There is no entry point `{name}`."));
        self.plan.entries.iter().find(|entry| entry.name == name).ok_or_else(missing)
    }

    pub fn signature(&self, entry: &str) -> Result<&Signature, Failure> {
        self.entry(entry).map(|entry| &entry.signature)
    }

    /// Puts an array on the device now.
    pub async fn upload(&mut self, array: Array) -> Result<Value, Failure> {
        let value = Value::from_array(array)?;
        if let Held::Array(view) = &value.0 {
            view.storage().on_device(&mut self.batch)?;
            self.synchronise(None).await?;
        }
        Ok(value)
    }

    pub async fn download(&mut self, value: &Value) -> Result<Array, Failure> {
        self.export(&value.0.clone().into_view()?).await
    }

    /// A buffer that starts with the value's elements, row-major and packed. If the value is laid out like
    /// that already, this is its own buffer, and the application must not write to it while the value lives.
    pub async fn buffer(&mut self, value: &Value) -> Result<wgpu::Buffer, Failure> {
        let mut view = value.0.clone().into_view()?;
        if view.offset != 0 || !view.is_row_major() {
            view = self.duplicate(&view).await?;
        }
        let buffer = view.storage().on_device(&mut self.batch)?.detach();
        self.synchronise(None).await?;
        Ok(buffer)
    }

    /// Calls an entry point on the flat leaves of its arguments, and waits until the device has finished.
    /// After a failure, the program and the arguments can be used again.
    pub async fn call(&mut self, entry: &str, arguments: &[Value]) -> Result<Vec<Value>, Failure> {
        let describe = |value: &Value| (value.element(), value.shape(), value.as_scalar().map(|own| own.bits() as i64));
        let entry = self.entry(entry)?;
        entry.signature.check_shapes(&arguments.iter().map(describe).collect::<Vec<_>>())?;
        let (function, consumes, leaves) = (entry.function, entry.consumes.clone(), entry.signature.result.leaves());
        let outcome = self.enter(function as usize, &consumes, arguments).await;
        // A kernel's failure comes first: whatever went wrong on the host may follow from it.
        let results = self.synchronise(None).await.and(outcome).inspect_err(|failure| {
            self.constants.clear();
            if failure.kind == FailureKind::Device {
                lock(&self.batch.pool).shrink();
            }
        });
        let mut results = results?.into_iter();
        let leaves = leaves.iter().map(|leaf| results.nth(leaf.sizes.len()).map(Value));
        leaves.collect::<Option<_>>().ok_or_else(|| malformed("an entry point has too few results"))
    }

    async fn enter(&mut self, function: usize, consumes: &[u32], arguments: &[Value]) -> Fallible<Vec<Held>> {
        let mut flat = Vec::new();
        for Value(argument) in arguments {
            let Held::Array(view) = argument else {
                flat.push(argument.clone());
                continue;
            };
            flat.extend(view.axes.iter().map(|axis| Held::Scalar(axis.extent.into())));
            let consumed = consumes.contains(&(flat.len() as u32));
            flat.push(Held::Array(if consumed { self.duplicate(view).await? } else { self.row_major(view).await? }));
        }
        self.execute(function, flat).await
    }

    /// As [`Self::call`], from the host and back to it.
    pub async fn run(&mut self, entry: &str, arguments: Vec<Array>) -> Result<Vec<Array>, Failure> {
        let arguments = arguments.into_iter().map(Value::from_array).collect::<Fallible<Vec<_>>>()?;
        let mut results = Vec::new();
        for result in self.call(entry, &arguments).await? {
            results.push(self.download(&result).await?);
        }
        Ok(results)
    }
}
