//! A line on a terminal that says what is going on, once that has taken a while.

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(2);
const TICK: Duration = Duration::from_millis(100);

static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn shown() -> MutexGuard<'static, Option<ProgressBar>> {
    SHOWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The line goes when this does.
pub struct Progress {
    bar: ProgressBar,
    _stops_ticking: Sender<()>,
}

impl Progress {
    /// With a number of steps, it has a bar.
    pub fn start(steps: Option<usize>, message: impl Into<String>) -> Self {
        let template = match steps {
            Some(_) => "{spinner} {elapsed:>3} {bar:30} {pos}/{len} {wide_msg}",
            None => "{spinner} {elapsed:>3} {wide_msg}",
        };
        let style = ProgressStyle::with_template(template).unwrap_or(ProgressStyle::default_bar());
        let bar = ProgressBar::with_draw_target(
            steps.map(|steps| steps as u64),
            ProgressDrawTarget::hidden(),
        );
        let bar = bar.with_style(style).with_message(message.into());
        let ((sender, receiver), own) = (channel(), bar.clone());
        let goes_on = move |wait| receiver.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
        let tick = move || {
            if goes_on(PATIENCE) {
                own.set_draw_target(ProgressDrawTarget::stderr());
                while goes_on(TICK) {
                    own.tick();
                }
            }
        };
        if std::io::IsTerminal::is_terminal(&std::io::stderr()) {
            *shown() = Some(bar.clone());
            // With no thread to spare, the work goes on unannounced.
            std::thread::Builder::new().spawn(tick).ok();
        }
        Self {
            bar,
            _stops_ticking: sender,
        }
    }

    pub fn say(&self, message: String) {
        self.bar.set_message(message);
    }

    pub fn step(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        *shown() = None;
    }
}

/// Takes the line away while something else is written.
pub fn aside<T>(write: impl FnOnce() -> T) -> T {
    let bar = shown().clone();
    match bar {
        Some(bar) => bar.suspend(write),
        None => write(),
    }
}
