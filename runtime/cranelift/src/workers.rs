//! Threads. The caller always works itself, and never waits for a helper that has not started, so sharing
//! a job costs it next to nothing when the helpers are asleep or busy.

// This is the one place where the runtime has threads.
#![allow(clippy::disallowed_methods)]

use arrc_machine::Threads;
use rayon_core::{ThreadBuilder, ThreadPool, ThreadPoolBuilder};
use std::collections::{BTreeMap, VecDeque};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

/// The programs that want the same number of threads share them, within one process: a fork leaves its threads behind.
static POOLS: Mutex<BTreeMap<(u32, usize), Arc<Crew>>> = Mutex::new(BTreeMap::new());

#[derive(Clone)]
pub struct Workers {
    count: usize,
    process: u32,
    crew: Arc<Crew>,
}

#[derive(Default)]
struct Crew {
    /// Started at their first use. If the system gives no threads, the caller does everything.
    threads: OnceLock<Option<(ThreadPool, Vec<JoinHandle<()>>)>>,
    pool: Arc<Pool>,
}

/// Ends the threads that no program is using, and waits for them. A library that may be unloaded has to.
pub fn release_idle_threads() {
    let process = std::process::id();
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let idle = pools.extract_if(.., |key, crew| {
        key.0 == process && Arc::strong_count(crew) == 1
    });
    for (threads, handles) in
        idle.filter_map(|(_, crew)| Arc::into_inner(crew)?.threads.into_inner()?)
    {
        drop(threads);
        handles.into_iter().for_each(|handle| _ = handle.join());
    }
}

/// A helper that has finished a job spins this many times, about a tenth of a millisecond, in wait for the
/// next. Waking it would take as long as one step of many a loop.
const PATIENCE: usize = 1 << 12;

#[derive(Default)]
struct Pool {
    /// One for each helper that a job wants, and their number.
    tickets: Mutex<VecDeque<Arc<Gate>>>,
    wanted: AtomicUsize,
    /// How many helpers are spinning.
    idle: AtomicUsize,
}

impl Pool {
    fn next_ticket(&self) -> Option<Arc<Gate>> {
        self.idle.fetch_add(1, Ordering::SeqCst);
        (0..PATIENCE)
            .take_while(|_| self.wanted.load(Ordering::Relaxed) == 0)
            .for_each(|_| std::hint::spin_loop());
        // Whoever counted on this helper has left its ticket by now.
        self.idle.fetch_sub(1, Ordering::SeqCst);
        let mut tickets = self.tickets.lock().unwrap_or_else(PoisonError::into_inner);
        tickets
            .pop_front()
            .inspect(|_| self.wanted.store(tickets.len(), Ordering::Relaxed))
    }

    /// Leaves tickets for a job, and gives the number of helpers that must be woken for them.
    fn offer(&self, gate: &Arc<Gate>, helpers: usize) -> usize {
        let mut tickets = self.tickets.lock().unwrap_or_else(PoisonError::into_inner);
        tickets.retain(|earlier| earlier.state.load(Ordering::Relaxed) & CLOSED == 0);
        tickets.extend(std::iter::repeat_n(gate, helpers).cloned());
        let idle = self.idle.load(Ordering::SeqCst);
        self.wanted.store(tickets.len(), Ordering::Relaxed);
        tickets.len().saturating_sub(idle).min(helpers)
    }
}

impl Workers {
    /// This many threads with the caller's, or one for each core.
    pub fn new(count: Option<NonZeroUsize>) -> Self {
        static CORES: LazyLock<usize> =
            LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let count = count.map_or_else(|| *CORES, usize::from);
        let process = std::process::id();
        Self {
            count,
            process,
            crew: POOLS
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .entry((process, count))
                .or_default()
                .clone(),
        }
    }

    fn threads(&self) -> Option<&ThreadPool> {
        let start = || {
            let mut handles = Vec::new();
            let spawn = |thread: ThreadBuilder| {
                let builder = std::thread::Builder::new().name(format!("arrc-{}", thread.index()));
                handles.push(builder.stack_size(1 << 23).spawn(|| thread.run())?);
                Ok(())
            };
            let builder = ThreadPoolBuilder::new().num_threads(self.count - 1);
            Some((builder.spawn_handler(spawn).build().ok()?, handles))
        };
        Some(&self.crew.threads.get_or_init(start).as_ref()?.0)
    }
}

/// Lets helpers into a job until it is closed.
struct Gate {
    job: *const (dyn Fn() + Sync),
    /// How many helpers are inside, and [`CLOSED`].
    state: AtomicUsize,
}

const CLOSED: usize = 1 << (usize::BITS - 1);

// SAFETY: the job is `Sync`, and is only called.
unsafe impl Send for Gate {}
// SAFETY: as for `Send`.
unsafe impl Sync for Gate {}

impl Gate {
    fn help(&self) {
        let enter = |state: usize| (state & CLOSED == 0).then_some(state + 1);
        if self
            .state
            .fetch_update(Ordering::Acquire, Ordering::Relaxed, enter)
            .is_ok()
        {
            // SAFETY: `share` does not return while a helper is inside, so the job is alive.
            unsafe { (*self.job)() };
            self.state.fetch_sub(1, Ordering::Release);
        }
    }
}

/// Closes the gate and waits for the helpers, even if the caller's own run panics.
struct Closer<'a>(&'a Gate);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        self.0.state.fetch_or(CLOSED, Ordering::Relaxed);
        for round in (0u64..).take_while(|_| self.0.state.load(Ordering::Acquire) != CLOSED) {
            match round {
                ..256 => std::hint::spin_loop(),
                256..4096 => std::thread::yield_now(),
                _ => std::thread::sleep(Duration::from_micros(50)),
            }
        }
    }
}

impl Threads for Workers {
    fn count(&self) -> usize {
        self.count
    }

    fn share(&self, helpers: usize, job: &(dyn Fn() + Sync)) {
        let helpers = helpers.min(self.count - 1);
        if helpers > 0 && self.process != std::process::id() {
            return Self::new(NonZeroUsize::new(self.count)).share(helpers, job);
        }
        let Some(threads) = (helpers > 0).then(|| self.threads()).flatten() else {
            return job();
        };
        // SAFETY: this only forgets the lifetime, which the gate then enforces.
        let erased =
            unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(job) };
        let gate = Arc::new(Gate {
            job: erased,
            state: AtomicUsize::new(0),
        });
        let _closer = Closer(&gate);
        for _ in 0..self.crew.pool.offer(&gate, helpers) {
            let pool = self.crew.pool.clone();
            threads.spawn(move || {
                std::iter::from_fn(|| pool.next_ticket()).for_each(|gate| gate.help())
            });
        }
        job();
    }
}
