//! The simulator as a back end.

use super::backend::Backend;
use super::launch::Kernel;
use super::shape::{Capacity, Preferred};
use super::{Error, ErrorKind, Executor, Shape, cpu};
use crate::launch::{Item, Limits, NdRange};
use crate::sim::Gpu;
use core::mem;
use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};

/// The blocks of a grid-stride loop. With more than two, a block has others on both sides.
const STRIDED_BLOCKS: u32 = 3;

/// How many threads such a block has beyond its first warp, so that it also has a partial one.
const EXTRA_THREADS: u32 = 8;

/// An `Executor` has no lifetime and may go to any thread, so this checks both as it is used.
pub struct Simulated {
    /// Valid only while `alive` is, and only on `thread`. `MaybeUninit` lets its references dangle.
    gpu: mem::MaybeUninit<Gpu<'static>>,
    alive: Weak<()>,
    thread: ThreadId,
}

// SAFETY: `gpu` has no destructor, and is used only on the thread that it came from.
unsafe impl Send for Simulated {}
// SAFETY: as for `Send`.
unsafe impl Sync for Simulated {}

impl Gpu<'_> {
    /// An executor whose launches run on this GPU. Needs the feature `kernel`.
    ///
    /// A fault in a kernel, a panic included, ends the check with a report. The executor can launch
    /// only on the test's own thread, and only until that run of the test returns.
    ///
    /// ```
    /// use device_atomic::{prelude::*, sim};
    ///
    /// #[kernel]
    /// fn count(item: Item, len: usize, total: &DeviceAtomic<u32>) {
    ///     item.grid_stride(len).for_each(|_| total.store_add(1, Relaxed));
    /// }
    ///
    /// sim::Checker::new().schedules(10).run(|gpu| {
    ///     let executor = gpu.executor();
    ///     let mut total = executor.zeros(1).unwrap();
    ///     count::launch(&executor, Strided(100), 100, &mut total).unwrap();
    ///     assert_eq!(total.to_vec().unwrap(), [100]);
    /// })?;
    /// # Ok::<(), sim::Fault>(())
    /// ```
    pub fn executor(&self) -> Executor {
        // SAFETY: `Simulated::gpu` checks that the references are still valid.
        let gpu = mem::MaybeUninit::new(unsafe { mem::transmute::<Gpu<'_>, Gpu<'static>>(*self) });
        let simulated = Simulated { gpu, alive: self.alive(), thread: thread::current().id() };
        Executor(Arc::new(Backend::Sim(simulated)))
    }
}

impl Simulated {
    pub fn range(&self, kernel: &Kernel, shape: Shape) -> Result<NdRange, Error> {
        let resolve = |gpu: &Gpu<'_>| {
            let (limits, bounds) = (Limits::CUDA, kernel.declaration.bounds);
            let threads = gpu.warp_width() + EXTRA_THREADS;
            let capacity = Capacity { limits, bounds, shared_bytes: cpu::MAX_SHARED_BYTES };
            shape.resolve(capacity, |_| Ok(Preferred { blocks: STRIDED_BLOCKS, threads }))
        };
        self.gpu().and_then(resolve).map_err(|error| kernel.refuse(error))
    }

    #[track_caller]
    pub fn launch(&self, kernel: &Kernel, shape: Shape, call: &dyn Fn(Item)) -> Result<(), Error> {
        let range = self.range(kernel, shape)?;
        self.gpu()?.shared_bytes(shape.shared_bytes).cluster(shape.cluster).launch(range, call);
        Ok(())
    }

    fn gpu(&self) -> Result<&Gpu<'_>, Error> {
        let why = if thread::current().id() != self.thread {
            "the simulator's executor is used on another thread; launch from the test's own"
        } else if self.alive.strong_count() == 0 {
            "the simulator's executor has outlived its schedule; call `gpu.executor()` anew in \
             each run of the test"
        } else {
            // SAFETY: the run of the test that it came from is further up this thread's stack.
            return Ok(unsafe { self.gpu.assume_init_ref() });
        };
        Err(Error::new(ErrorKind::WrongExecutor, why))
    }
}
