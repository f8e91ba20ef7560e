//! Keeps wgpu's errors from the application's handler, which panics by default.

use crate::device::Device;
use crate::support::{Fallible, ready};
use arrc_values::{Failure, FailureKind};
use std::pin::Pin;
use wgpu::{Buffer, BufferUsages, ErrorFilter};

trait Verdict: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<F: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> Verdict for F {}

/// The errors that guarded actions have met. Natively each is known at once, and a browser tells later.
#[derive(Default)]
pub struct Guard {
    first: Option<wgpu::Error>,
    awaited: Vec<Pin<Box<dyn Verdict>>>,
}

impl Guard {
    pub fn run<T>(&mut self, device: &Device, action: impl FnOnce(&Device) -> T) -> T {
        let (result, error) = self.attempt(device, action);
        self.first = self.first.take().or(error);
        result
    }

    /// Gives an error that is known at once, and keeps only those that are not.
    fn attempt<T>(
        &mut self,
        device: &Device,
        action: impl FnOnce(&Device) -> T,
    ) -> (T, Option<wgpu::Error>) {
        let filters = [
            ErrorFilter::Validation,
            ErrorFilter::Internal,
            ErrorFilter::OutOfMemory,
        ];
        let scopes = filters.map(|filter| device.device.push_error_scope(filter));
        let (result, mut error) = (action(device), None);
        for scope in scopes.into_iter().rev() {
            let mut verdict: Pin<Box<dyn Verdict>> = Box::pin(scope.pop());
            match ready(verdict.as_mut()) {
                Some(known) => error = error.or(known),
                None => self.awaited.push(verdict),
            }
        }
        (result, error)
    }

    pub fn create_buffer(
        &mut self,
        device: &Device,
        size: u64,
        usage: BufferUsages,
    ) -> Fallible<Buffer> {
        let usage = usage | BufferUsages::COPY_DST;
        let descriptor = wgpu::BufferDescriptor {
            label: Some("arrc"),
            size,
            usage,
            mapped_at_creation: false,
        };
        let (buffer, error) =
            self.attempt(device, |device| device.device.create_buffer(&descriptor));
        error.map_or(Ok(buffer), |error| Err(failure(&error)))
    }

    /// The first error since the last time of asking.
    pub async fn error(&mut self) -> Option<wgpu::Error> {
        for verdict in std::mem::take(&mut self.awaited) {
            self.first = self.first.take().or(verdict.await);
        }
        self.first.take()
    }
}

pub fn failure(error: &wgpu::Error) -> Failure {
    let message = match error {
        wgpu::Error::OutOfMemory { .. } => {
            "The device is out of memory. Try smaller input, or `--backend cpu`.".into()
        }
        _ => format!("The device refused a command. Try `--portable` or `--backend cpu`.\n{error}"),
    };
    Failure::new(FailureKind::Device, message)
}
