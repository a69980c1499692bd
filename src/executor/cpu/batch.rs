//! Running consecutive clusters on one worker, and spreading one of them over OS threads.

use super::collectives::Collectives;
use super::grid::Grid;
use super::position::Position;
use super::shared::SharedArrays;
use super::{Cause, Thread, spare};
use core::ops::Range;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::vec::Vec;

/// A value of [`Batch::started`] that is at least this means that the worker may start no more.
const CLOSED: u32 = 1 << 31;

/// Consecutive clusters, whose threads one worker calls in order. It ends early if a cluster is
/// spread, with that cluster as its last.
pub struct Batch {
    pub grid: Arc<Grid>,
    clusters: Range<u64>,
    /// How many threads the worker has started. It begins at 1, so that the worker always has one.
    started: AtomicU32,
    /// What `started` was when the launching thread last looked.
    last_seen: AtomicU32,
    /// `None` inside if the worker had finished before anyone tried to spread.
    spread: OnceLock<Option<Cluster>>,
    worker: thread::Thread,
}

/// A cluster whose threads run at the same time.
struct Cluster {
    blocks: Vec<Block>,
    /// How many of its threads have not ended.
    live: AtomicU32,
}

/// What the threads of a block share. A block has it only once its cluster is spread.
pub struct Block {
    pub collectives: Collectives,
    pub shared: SharedArrays,
}

impl Batch {
    pub fn new(grid: Arc<Grid>, clusters: Range<u64>) -> Self {
        let (started, last_seen) = (AtomicU32::new(1), AtomicU32::new(0));
        let (spread, worker) = (OnceLock::new(), thread::current());
        Self { grid, clusters, started, last_seen, spread, worker }
    }

    /// Runs the batch on its worker, and returns the first cluster that it did not run.
    pub fn run(self: &Arc<Self>) -> u64 {
        let (mut cluster, mut index) = (self.clusters.start, 0);
        let mut position = Position::new(&self.grid.launch, cluster, 0);
        if self.grid.launch.is_cooperative {
            self.spread();
        }
        Thread::enter(self, |thread| {
            loop {
                thread.run(index, &position);
                let ends_cluster = position.advance();
                if ends_cluster
                    && (cluster + 1 == self.clusters.end || self.grid.failed.load(Relaxed))
                    || self.started.fetch_add(1, AcqRel) >= CLOSED
                {
                    break;
                }
                (cluster, index) =
                    if ends_cluster { (cluster + 1, 0) } else { (cluster, index + 1) };
            }
        });
        if self.started.swap(CLOSED, AcqRel) >= CLOSED {
            self.leave(index);
            while self.cluster().live.load(Acquire) != 0 {
                thread::park();
            }
        }
        cluster + 1
    }

    /// The block of thread `index` of the running cluster, which this spreads.
    pub fn block(self: &Arc<Self>, index: u32) -> &Block {
        &self.cluster().blocks[(index / self.grid.launch.range.block_len()) as usize]
    }

    /// Spreads the running cluster if the worker has started no thread since the last call. Its
    /// thread may be spinning until a later one does something.
    pub fn spread_if_stalled(self: &Arc<Self>) {
        let started = self.started.load(Relaxed);
        if self.last_seen.swap(started, Relaxed) == started {
            self.spread();
        }
    }

    /// Starts every thread of the running cluster that has not started, each on an OS thread.
    pub fn spread(self: &Arc<Self>) {
        let launch = &self.grid.launch;
        let (threads, block_len) = (launch.threads_in_cluster(), launch.range.block_len());
        let mut unstarted = None;
        self.spread.get_or_init(|| {
            let started = self.started.swap(CLOSED, AcqRel);
            if started >= CLOSED {
                return None;
            }
            let (earlier_clusters, running) = ((started - 1) / threads, (started - 1) % threads);
            unstarted = Some((self.clusters.start + u64::from(earlier_clusters), running + 1));
            let blocks = (0..threads).step_by(block_len as usize).map(|first| Block {
                collectives: Collectives::new(block_len, running.saturating_sub(first)),
                shared: SharedArrays::new(),
            });
            Some(Cluster { blocks: blocks.collect(), live: AtomicU32::new(threads - running) })
        });
        let Some((cluster, first)) = unstarted else { return };
        for index in first..threads {
            let batch = self.clone();
            let started = spare::spawn(move || {
                let position = Position::new(&batch.grid.launch, cluster, index);
                Thread::enter(&batch, |thread| thread.run(index, &position));
                batch.leave(index);
            });
            if let Err(error) = started {
                self.grid.fail(Cause::NoThreads(error));
                return (index..threads).for_each(|index| self.leave(index));
            }
        }
    }

    /// Only for a caller whose thread of the cluster has not left.
    fn cluster(self: &Arc<Self>) -> &Cluster {
        self.spread();
        self.spread.get().and_then(Option::as_ref).expect("a thread of the cluster is running")
    }

    fn leave(self: &Arc<Self>, index: u32) {
        let in_block = index % self.grid.launch.range.block_len();
        self.block(index).collectives.leave(in_block, &self.grid.failed);
        if self.cluster().live.fetch_sub(1, AcqRel) == 1 {
            self.worker.unpark();
        }
    }
}
