//! The simulated GPU that a test launches kernels on.

use super::checker::Checker;
use super::memory::MAX_SHARED_BYTES;
use super::report::{Fault, FaultKind, Stopped};
use super::run::{MAX_RESIDENT_THREADS, Plan};
use super::search::Schedule;
use super::topology::Topology;
use crate::launch::{Item, NdRange};
use core::cell::RefCell;
use core::fmt;
use core::panic::Location;
use std::boxed::Box;
use std::string::String;
use std::sync::Arc;
use std::{format, panic};

/// The most threads in a launch.
const MAX_THREADS: u64 = 1 << 24;

/// The most blocks in a cluster, which is an H100's.
const MAX_CLUSTER: u64 = 16;

/// Unless the checker says otherwise, as many blocks are resident as have this many threads.
const RESIDENT_THREADS: u32 = 4096;

/// A simulated GPU, for one schedule. [`check`](super::check) and [`Checker::run`] pass it to the test.
///
/// Any memory of the test's serves as global memory. A launch orders all that the test did before it
/// and does after it.
#[derive(Clone, Copy)]
pub struct Gpu<'a> {
    checker: &'a Checker,
    schedule: &'a RefCell<Schedule>,
    /// Dropped when this run of the test returns.
    #[cfg_attr(not(device_atomic_cpu), expect(dead_code, reason = "only an executor asks"))]
    alive: &'a Arc<()>,
    shared_bytes: usize,
    cluster: [u32; 3],
}

impl<'a> Gpu<'a> {
    pub(super) fn new(
        checker: &'a Checker,
        schedule: &'a RefCell<Schedule>,
        alive: &'a Arc<()>,
    ) -> Self {
        Self { checker, schedule, alive, shared_bytes: 0, cluster: [1; 3] }
    }

    /// Tells a copy that has outlived `'a` from one that can still be used.
    #[cfg(device_atomic_cpu)]
    pub(crate) fn alive(&self) -> std::sync::Weak<()> {
        Arc::downgrade(self.alive)
    }

    #[cfg(device_atomic_cpu)]
    pub(crate) fn warp_width(&self) -> u32 {
        self.checker.warp_width
    }

    /// Runs `kernel` once for each item of `range`, and returns when all have ended. After a fault
    /// it unwinds instead, to the checker.
    ///
    /// A launch may have 2^24 threads. They take turns on the caller's OS thread, so a kernel must
    /// not hold a `Mutex` or a `RefCell` across an atomic operation or a barrier.
    ///
    /// At a fault, every thread is unwound. If a destructor then waits for something that no other
    /// destructor does, the simulator prints the report and aborts the process. To return without
    /// that thread would be unsound, since an OS thread may still be borrowing from it.
    ///
    /// ```
    /// use device_atomic::{DeviceAtomic, Ordering::Relaxed, launch::NdRange, sim};
    ///
    /// let range = NdRange::covering(8, 4)?;
    /// sim::check(|gpu| {
    ///     let total = DeviceAtomic::new(0);
    ///     gpu.launch(range, |item| total.store_add(item.index(), Relaxed));
    ///     assert_eq!(total.into_inner(), 28);
    /// });
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[track_caller]
    pub fn launch(&self, range: NdRange, kernel: impl Fn(Item)) {
        self.launch_dyn(range, &kernel);
    }

    /// The same GPU, for launches that give each block this much dynamic shared memory. A block may
    /// have 227 KiB.
    ///
    /// ```
    /// use device_atomic::{launch, launch::NdRange, sim};
    ///
    /// let range = NdRange::covering(4, 4)?;
    /// sim::check(|gpu| {
    ///     // SAFETY: no cell is accessed.
    ///     let kernel = |_| assert_eq!(unsafe { launch::shared::<u32>() }.len(), 16);
    ///     gpu.shared_bytes(64).launch(range, kernel);
    /// });
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[must_use = "it changes only the launches made through it"]
    pub fn shared_bytes(&self, bytes: usize) -> Self {
        Self { shared_bytes: bytes, ..*self }
    }

    /// The same GPU, for launches whose clusters have this many blocks along each axis. The size
    /// must divide the grid, and hold at most 16 blocks. Without it, each block is a cluster.
    ///
    /// ```
    /// use device_atomic::{DeviceAtomic, Ordering::Relaxed, launch::NdRange, scope, sim, space};
    ///
    /// let range = NdRange::from_grid([2, 1, 1], [4, 1, 1])?;
    /// sim::check(|gpu| {
    ///     let total = DeviceAtomic::new(0);
    ///     // SAFETY: the grid is one cluster.
    ///     let narrow = unsafe { total.assume::<scope::Cluster, space::Global>() };
    ///     gpu.cluster([2, 1, 1]).launch(range, |_| narrow.store_add(1, Relaxed));
    /// });
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[must_use = "it changes only the launches made through it"]
    pub fn cluster(&self, blocks: [u32; 3]) -> Self {
        Self { cluster: blocks, ..*self }
    }

    // Not generic, so that it is compiled with this crate's profile and not the test's.
    #[track_caller]
    fn launch_dyn(&self, range: NdRange, kernel: &dyn Fn(Item)) {
        let site = Location::caller();
        let Ok(mut schedule) = self.schedule.try_borrow_mut() else {
            panic!("a simulated kernel cannot launch another; launch it from the test");
        };
        let result = match self.plan(range, schedule.seed) {
            Ok(plan) => schedule.launch(plan, kernel),
            Err([why, fix]) => {
                Err(Fault::new(FaultKind::Refused, "cannot launch").at(site, why).help(fix))
            }
        };
        if let Err(fault) = result {
            let fault = fault.with_seed(schedule.seed);
            if cfg!(not(panic = "unwind")) {
                panic!("{fault:?}");
            }
            schedule.fault.get_or_insert(fault);
            panic::resume_unwind(Box::new(Stopped));
        }
    }

    /// The launch of `range`, or why there is none and the fix.
    fn plan(&self, range: NdRange, seed: u64) -> Result<Plan, [String; 2]> {
        let Self { checker, shared_bytes, cluster, .. } = *self;
        let require = |holds: bool, why: fmt::Arguments<'_>, fix: fmt::Arguments<'_>| match holds {
            true => Ok(()),
            false => Err([format!("{why}"), format!("{fix}")]),
        };
        let (threads, grid) = (range.len(), range.grid());
        require(
            threads <= MAX_THREADS,
            format_args!("this launch has {threads} threads"),
            format_args!("the simulator takes at most {MAX_THREADS}; test on a smaller input"),
        )?;
        require(
            shared_bytes <= MAX_SHARED_BYTES,
            format_args!("this launch asks for {shared_bytes} bytes of shared memory"),
            format_args!("ask for at most {MAX_SHARED_BYTES}"),
        )?;
        require(
            cluster.iter().zip(grid).all(|(&size, blocks)| blocks.checked_rem(size) == Some(0))
                && cluster.iter().map(|&size| u128::from(size)).product::<u128>()
                    <= MAX_CLUSTER.into(),
            format_args!("this launch has clusters of {cluster:?} in a grid of {grid:?}"),
            format_args!("choose a size that divides the grid, of at most {MAX_CLUSTER} blocks"),
        )?;

        let topology = Topology::new(range, cluster, checker.warp_width);
        let (block_len, cluster_len) = (topology.block_len, topology.cluster_len);
        let room = checker.resident_blocks.unwrap_or(cluster_len.max(RESIDENT_THREADS / block_len));
        require(
            room >= cluster_len,
            format_args!("a cluster has {cluster_len} blocks, and there is room for {room}"),
            format_args!("raise `Checker::resident_blocks` to {cluster_len}"),
        )?;
        let resident_blocks = topology.blocks().min(room - room % cluster_len);
        require(
            resident_blocks * block_len <= MAX_RESIDENT_THREADS,
            format_args!("{} of its threads would be resident", resident_blocks * block_len),
            format_args!(
                "the simulator holds {MAX_RESIDENT_THREADS}; lower `Checker::resident_blocks` to {}",
                MAX_RESIDENT_THREADS / block_len
            ),
        )?;
        let steps = checker.steps.unwrap_or(10_000_000 + 2_000 * threads);
        let in_any_order = checker.resident_blocks.is_some();
        let memory = checker.memory;
        Ok(Plan { topology, shared_bytes, resident_blocks, in_any_order, steps, memory, seed })
    }
}

impl fmt::Debug for Gpu<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Gpu");
        fields.field("shared_bytes", &self.shared_bytes).field("cluster", &self.cluster);
        fields.finish_non_exhaustive()
    }
}
