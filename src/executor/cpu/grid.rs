//! Handing a launch's clusters to workers, and watching the launch until it ends.

use super::batch::Batch;
use super::{Cause, Failure, Launch, MAX_RESIDENT_THREADS, failure, spare};
use crate::launch::Item;
use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::time::Duration;
use std::boxed::Box;
use std::sync::{Arc, Condvar, Mutex, Weak};
use std::time::Instant;
use std::vec::Vec;

/// How often the launching thread looks for a cluster that has stopped advancing.
const TICK: Duration = Duration::from_millis(5);

/// If no cluster has been claimed for this long, the launch gets one more worker. The pool's threads
/// may all be blocked, or the running blocks may be waiting for one that a card would have started.
const ADD_WORKER_AFTER: Duration = Duration::from_millis(500);

/// How long a failed launch waits for its other threads to stop.
const GIVE_UP_AFTER: Duration = Duration::from_secs(2);

/// The most threads that a worker claims at once, unless a single cluster has more.
const MAX_BATCH_THREADS: u32 = 1 << 16;

pub type Kernel = Box<dyn Fn(Item) + Send + Sync>;

/// A launch that is running.
pub struct Grid {
    pub launch: Launch,
    pub kernel: Kernel,
    pub failed: AtomicBool,
    /// Whether a thread has waited on a cell, and so perhaps for an earlier block.
    pub has_waited: AtomicBool,
    /// Whether a thread has panicked, even if it has not finished unwinding.
    pub has_panicked: AtomicBool,
    state: Mutex<State>,
    ended: Condvar,
}

struct State {
    /// The clusters that no worker has claimed.
    unclaimed: Range<u64>,
    /// How many workers hold clusters that have not ended.
    busy_workers: u32,
    batches: Vec<Weak<Batch>>,
    cause: Option<Cause>,
}

impl State {
    fn has_ended(&self) -> bool {
        self.unclaimed.is_empty() && self.busy_workers == 0
    }
}

pub fn run(launch: Launch, kernel: Kernel) -> Result<(), Failure> {
    if launch.range.is_empty() {
        return Ok(());
    }
    failure::install_hook();
    let unclaimed = 0..launch.cluster_count();
    let grid = Arc::new(Grid {
        launch,
        kernel,
        failed: AtomicBool::new(false),
        has_waited: AtomicBool::new(false),
        has_panicked: AtomicBool::new(false),
        state: Mutex::new(State { unclaimed, busy_workers: 0, batches: Vec::new(), cause: None }),
        ended: Condvar::new(),
    });
    grid.start_workers();
    grid.watch()
}

impl Grid {
    fn max_workers(&self) -> u32 {
        (MAX_RESIDENT_THREADS / self.launch.threads_in_cluster()).max(1)
    }

    fn start_workers(self: &Arc<Self>) {
        let pool = self.max_workers().min(rayon_core::current_num_threads() as u32);
        let mut workers = self.launch.cluster_count().min(pool.into());
        // No cluster's share of the work may be so large that the other workers end long before.
        let max_batch = (self.launch.cluster_count() / (64 * workers))
            .min((MAX_BATCH_THREADS / self.launch.threads_in_cluster()).into())
            .max(1);
        // The launching thread only watches. If it is one of the pool's, another takes its place.
        if rayon_core::current_thread_index().is_some() {
            workers -= 1;
            let grid = self.clone();
            if let Err(error) = spare::spawn(move || grid.work(max_batch)) {
                self.fail(Cause::NoThreads(error));
            }
        }
        for _ in 0..workers {
            let grid = self.clone();
            rayon_core::spawn(move || grid.work(max_batch));
        }
    }

    /// Claims and runs clusters until there are none left.
    ///
    /// Clusters are claimed in order, and a worker runs its own in order. So the first cluster that
    /// has not ended is always running, and a block may wait for any earlier one.
    fn work(self: &Arc<Self>, max_batch: u64) {
        let mut batch_len = 1;
        while let Some(mut clusters) = self.claim(batch_len) {
            while !clusters.is_empty() && !self.failed.load(Relaxed) {
                let batch = Arc::new(Batch::new(self.clone(), clusters.clone()));
                self.register(&batch);
                clusters.start = batch.run();
            }
            self.release();
            // Larger claims take the lock less often. But if each block waits for the one before
            // it, no batch can start until the previous one has ended.
            batch_len =
                if self.has_waited.load(Relaxed) { 1 } else { (2 * batch_len).min(max_batch) };
        }
    }

    fn claim(&self, count: u64) -> Option<Range<u64>> {
        let mut state = self.state.lock().unwrap();
        let Range { start, end } = state.unclaimed;
        if start == end {
            return None;
        }
        state.unclaimed.start = start + count.min(end - start);
        state.busy_workers += 1;
        Some(start..state.unclaimed.start)
    }

    fn register(&self, batch: &Arc<Batch>) {
        let mut state = self.state.lock().unwrap();
        state.batches.retain(|batch| batch.strong_count() > 0);
        state.batches.push(Arc::downgrade(batch));
    }

    fn release(&self) {
        let mut state = self.state.lock().unwrap();
        state.busy_workers -= 1;
        if state.has_ended() {
            self.ended.notify_one();
        }
    }

    /// Starts no more clusters, and has the running threads stop where they next wait.
    pub fn fail(&self, cause: Cause) {
        let mut state = self.state.lock().unwrap();
        self.failed.store(true, Relaxed);
        state.unclaimed.start = state.unclaimed.end;
        // A panic is recorded only once it has unwound, and on the way a destructor may come to a
        // barrier out of turn. The panic is then the real cause.
        if let (None, _) | (Some(Cause::Divergent { .. }), Cause::Panic { .. }) =
            (&state.cause, &cause)
        {
            state.cause = Some(cause);
        }
    }

    /// Waits for the launch to end, and starts more threads whenever it seems to be stuck.
    fn watch(self: &Arc<Self>) -> Result<(), Failure> {
        let (mut first_unclaimed, mut claimed_at) = (0, Instant::now());
        let mut failed_at = None;
        loop {
            let state = self.state.lock().unwrap();
            let (mut state, _) =
                self.ended.wait_timeout_while(state, TICK, |state| !state.has_ended()).unwrap();
            if state.cause.is_some() {
                failed_at.get_or_insert_with(Instant::now);
            }
            if state.has_ended() || failed_at.is_some_and(|at| at.elapsed() > GIVE_UP_AFTER) {
                let still_running = !state.has_ended();
                let cause = state.cause.take();
                return cause.map_or(Ok(()), |cause| Err(Failure { cause, still_running }));
            }
            let batches: Vec<_> = state.batches.iter().filter_map(Weak::upgrade).collect();
            let (unclaimed, busy_workers) = (state.unclaimed.clone(), state.busy_workers);
            drop(state);

            batches.iter().for_each(Batch::spread_if_stalled);
            if unclaimed.start != first_unclaimed {
                (first_unclaimed, claimed_at) = (unclaimed.start, Instant::now());
            } else if claimed_at.elapsed() > ADD_WORKER_AFTER
                && !unclaimed.is_empty()
                && busy_workers < self.max_workers()
            {
                let grid = self.clone();
                // The launch may not need this worker, so a refusal only means trying again later.
                let _ = spare::spawn(move || grid.work(1));
                claimed_at = Instant::now();
            }
        }
    }
}
