//! Times a dispatch: by the device's own timestamps where it has them, and otherwise by the host's clock.

use crate::command::{Command, Dispatch, Timer};
use crate::gpu::Gpu;
use crate::support::Fallible;
use wgpu::{BufferUsages, Features};

impl Gpu {
    /// Records a dispatch with these parameters. If kernels are timed, waits for it and gives its seconds.
    pub async fn dispatch(
        &mut self,
        words: &[u32],
        can_fail: bool,
        at: impl FnOnce(u32) -> Dispatch,
    ) -> Fallible<f64> {
        if self.clock.is_some() {
            self.synchronise(None).await?;
        }
        let timer = self.timer()?;
        let dispatch = at(self.batch.stage(bytemuck::cast_slice(words)));
        self.batch.may_have_failed |= can_fail;
        match (timer, self.clock) {
            (Some(timer), _) => {
                self.batch.record(Command::Timed(dispatch, timer.clone()));
                let counted = (self.batch.read_backs, self.batch.read_back_bytes);
                let bytes = self.synchronise(Some((timer.ticks, 0..16))).await?;
                (self.batch.read_backs, self.batch.read_back_bytes) = counted;
                let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(&bytes);
                Ok(end.saturating_sub(start) as f64
                    * f64::from(self.batch.device.queue.get_timestamp_period())
                    / 1e9)
            }
            (None, Some(now)) => {
                let start = now();
                self.batch.record(Command::Dispatch(dispatch));
                self.synchronise(None).await.map(|_| now() - start)
            }
            (None, None) => {
                self.batch.record(Command::Dispatch(dispatch));
                Ok(0.0)
            }
        }
    }

    fn timer(&mut self) -> Fallible<Option<Timer>> {
        let batch = &mut self.batch;
        if self.clock.is_none()
            || !batch
                .device
                .device
                .features()
                .contains(Features::TIMESTAMP_QUERY)
        {
            return Ok(None);
        }
        let ticks = batch.guard.create_buffer(
            &batch.device,
            16,
            BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
        )?;
        let descriptor = wgpu::QuerySetDescriptor {
            label: None,
            ty: wgpu::QueryType::Timestamp,
            count: 2,
        };
        Ok(Some(Timer {
            queries: batch.guarded(|device| device.device.create_query_set(&descriptor)),
            ticks,
        }))
    }
}
