//! Threads and accesses that make a launch larger, but order nothing new in it.
//!
//! A bystander only loads, with Relaxed, so no thread can synchronize with it or through it.

use crate::grid;
use device_atomic::prelude::*;
use device_atomic::sim::Gpu;
use std::cell::{Cell, RefCell};

/// The most runs of unrelated work that one thread makes, so that a spin loop stays affordable.
const MAX_RUNS: u32 = 12;

/// How much is added to a launch.
#[derive(Clone, Copy, Debug)]
pub struct Extra {
    /// The threads, in blocks of their own, that read the kernel's cells.
    threads: u32,
    /// The length of each run of unrelated accesses in the kernel's own threads.
    pub run: u32,
    /// Whether a run only reads one cell again and again, as a spin would.
    pub only_polls: bool,
}

impl Extra {
    pub const NONE: Self = Self { threads: 0, run: 0, only_polls: false };

    pub const ALL: [Self; 5] = [
        Self { threads: 18, run: 5, only_polls: true },
        Self { threads: 33, run: 200, only_polls: false },
        Self { threads: 256, run: 20, only_polls: false },
        Self { threads: 64, run: 100, only_polls: true },
        Self { threads: 256, run: 0, only_polls: false },
    ];

    /// How many blocks the bystanders take.
    pub fn blocks(self, block_len: u32, cluster_len: u32) -> u32 {
        self.threads.div_ceil(block_len).next_multiple_of(cluster_len)
    }
}

/// The cells that only one thread uses.
#[derive(Default)]
struct Private {
    atomic: DeviceAtomic<u32>,
    plain: DeviceCell<u32>,
    runs: Cell<u32>,
}

pub struct Bystanders {
    extra: Extra,
    private: RefCell<Vec<Private>>,
    /// The kernel's threads add to it and never read it, so it cannot order them.
    counter: DeviceAtomic<u32>,
    constant: DeviceAtomic<u32>,
}

impl Bystanders {
    pub fn new(extra: Extra) -> Self {
        let (private, counter, constant) = Default::default();
        Self { extra, private, counter, constant }
    }

    /// Launches `kernel` over `range`, in clusters of `cluster_len`, beside blocks that call `watch`.
    pub fn launch(
        &self,
        gpu: &Gpu,
        range: NdRange,
        cluster_len: u32,
        watch: &dyn Fn(),
        kernel: &dyn Fn(Item),
    ) {
        let (blocks, block_len) = (range.grid()[0], range.block()[0]);
        let extra = self.extra.blocks(block_len, cluster_len);
        if self.extra.run > 0 {
            self.private.replace((0..range.len()).map(|_| Private::default()).collect());
        }
        gpu.cluster([cluster_len, 1, 1]).launch(grid(blocks + extra, block_len), |item| {
            if item.index() < range.len() {
                return kernel(item);
            }
            watch();
            self.counter.load(Relaxed);
            watch();
        });
    }

    /// Makes one run of unrelated accesses, in a thread of the kernel.
    pub fn unrelated_work(&self) {
        let Extra { run: run @ 1.., only_polls, .. } = self.extra else { return };
        let private = self.private.borrow();
        let Private { atomic, plain, runs } = &private[Item::current().index() as usize];
        if runs.replace(runs.get() + 1) >= MAX_RUNS {
            return;
        }
        for step in 0..run {
            match if only_polls { 0 } else { step % 5 } {
                0 => _ = self.constant.load(Relaxed),
                1 => atomic.store(step, Relaxed),
                2 => _ = atomic.load(Relaxed),
                3 => self.counter.store_add(1, Relaxed),
                // SAFETY: only this thread uses the cell.
                _ => unsafe { plain.write(step) },
            }
        }
    }
}
