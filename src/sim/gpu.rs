//! The simulated GPU that a test launches kernels on.

use super::checker::Checker;
#[cfg(device_atomic_cpu)]
use super::compiled::Compiled;
#[cfg(device_atomic_cpu)]
use super::memory::LentBuffer;
use super::panic::Stopped;
use super::schedule::Schedule;
use super::{Fault, FaultKind};
use crate::launch::{Item, NdRange};
use core::cell::RefCell;
use core::fmt;
use core::panic::Location;
use device_atomic_sim::model::Rules;
use device_atomic_sim::{Plan, Report, Shape};
use std::boxed::Box;
use std::panic;
use std::sync::Arc;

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
    is_cooperative: bool,
}

impl<'a> Gpu<'a> {
    pub(super) fn new(
        checker: &'a Checker,
        schedule: &'a RefCell<Schedule>,
        alive: &'a Arc<()>,
    ) -> Self {
        Self { checker, schedule, alive, shared_bytes: 0, cluster: [1; 3], is_cooperative: false }
    }

    /// Tells a copy that has outlived `'a` from one that can still be used.
    #[cfg(device_atomic_cpu)]
    pub(crate) fn alive(&self) -> std::sync::Weak<()> {
        Arc::downgrade(self.alive)
    }

    #[cfg(device_atomic_cpu)]
    pub(crate) fn warp_width(&self) -> u32 {
        self.checker.settings.warp_width
    }

    /// How many blocks of this many `threads` a cooperative launch may have.
    #[cfg(device_atomic_cpu)]
    pub(crate) fn room_for(&self, threads: u32) -> u32 {
        let most = device_atomic_sim::MAX_RESIDENT_THREADS / threads;
        self.checker.settings.resident_blocks.map_or(most, |chosen| chosen.min(most))
    }

    /// Whether a launch should also run as PTX.
    #[cfg(device_atomic_cpu)]
    pub(crate) fn runs_ptx(&self) -> bool {
        self.checker.runs_ptx && self.warp_width() == 32
    }

    /// [`launch`](Self::launch), for an executor's kernel and its `buffers`.
    ///
    /// # Safety
    ///
    /// The buffers must be an executor's, and the arguments must be those of the compiled kernel.
    #[cfg(device_atomic_cpu)]
    #[track_caller]
    pub(crate) unsafe fn launch_declared(
        &self,
        range: NdRange,
        (kernel, compiled): (&dyn Fn(Item), Option<Compiled<'_>>),
        buffers: &[LentBuffer],
    ) {
        self.run(range, &|schedule, shape, plan| match &compiled {
            // SAFETY: the caller's promise.
            Some(compiled) => unsafe {
                schedule.launch_both((shape, plan), (kernel, compiled), buffers)
            },
            None => schedule.launch(plan, kernel, buffers),
        });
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
        self.run(range, &|schedule, _, plan| schedule.launch(plan, &kernel, &[]));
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

    /// The same GPU, for launches whose blocks all run at once. They may have 16,384 threads.
    ///
    /// ```
    /// use device_atomic::launch::{Grid, GridState, NdRange};
    ///
    /// let range = NdRange::covering(8, 4)?;
    /// device_atomic::sim::check(|gpu| {
    ///     let state = GridState::new();
    ///     gpu.cooperative().launch(range, |item| Grid::new(item, &state).barrier());
    /// });
    /// # Ok::<(), device_atomic::launch::RangeError>(())
    /// ```
    #[must_use = "it changes only the launches made through it"]
    pub fn cooperative(&self) -> Self {
        Self { is_cooperative: true, ..*self }
    }

    // Not generic, so that it is compiled with this crate's profile and not the test's.
    #[track_caller]
    fn run(&self, range: NdRange, launch: &Launcher<'_>) {
        let caller = Location::caller();
        let Ok(mut schedule) = self.schedule.try_borrow_mut() else {
            panic!("a simulated kernel cannot launch another; launch it from the test");
        };
        let (Self { shared_bytes, cluster, is_cooperative, .. }, grid, block) =
            (*self, range.grid(), range.block());
        let shape = Shape { grid, block, cluster, shared_bytes, is_cooperative };
        let result = match Plan::new(shape, self.checker.settings, Rules::Cxx) {
            Ok(plan) => launch(&mut schedule, shape, plan),
            Err([why, fix]) => {
                Err(Report::new(FaultKind::Refused, "cannot launch").at(caller, why).help(fix))
            }
        };
        if let Err(report) = result {
            if cfg!(not(panic = "unwind")) {
                panic!("{:?}", Fault::new(report, schedule.choices.seed()));
            }
            schedule.fault.get_or_insert(report);
            panic::resume_unwind(Box::new(Stopped));
        }
        if cfg!(panic = "unwind") && schedule.choices.is_redundant() {
            panic::resume_unwind(Box::new(Stopped));
        }
    }
}

type Launcher<'a> = dyn Fn(&mut Schedule, Shape, Plan) -> Result<(), Report> + 'a;

impl fmt::Debug for Gpu<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Gpu");
        fields.field("shared_bytes", &self.shared_bytes).field("cluster", &self.cluster);
        fields.finish_non_exhaustive()
    }
}
