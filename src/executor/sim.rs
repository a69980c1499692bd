//! The simulator as a back end.

use super::backend::Backend;
use super::launch::{Kernel, Pieces};
use super::shape::{Capacity, Preferred, check_resident};
use super::{Error, ErrorKind, Executor, Shape, cpu, entry};
use crate::launch::{Item, Limits, NdRange};
use crate::sim::{Compiled, Gpu, LentBuffer};
use core::{mem, ptr};
use device_atomic_sim::ptx::Module;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, ThreadId};
use std::vec::Vec;

/// The blocks of a grid-stride loop. With more than two, a block has others on both sides.
const STRIDED_BLOCKS: u32 = 3;

/// How many threads such a block has beyond its first warp, so that it also has a partial one.
const EXTRA_THREADS: u32 = 8;

/// What a `GridScatter` gets by default. Both are small, so that a small test meets every strategy.
const SHARED_BYTES: usize = 8 << 10;
pub const SCRATCH_BYTES: usize = 16 << 10;

/// The simulator stands for this card, when a package has several builds.
const SM: u32 = 90;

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
    /// Each launch runs from source, and also as PTX if the kernel's package has built some.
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
            let room = if kernel.is_cooperative { gpu.room_for(threads) } else { u32::MAX };
            let blocks = STRIDED_BLOCKS.min(room);
            let range = shape.resolve(capacity, |_| Ok(Preferred { blocks, threads }))?;
            match kernel.is_cooperative {
                true => check_resident(range, gpu.room_for(range.block_len())).map(|()| range),
                false => Ok(range),
            }
        };
        self.gpu().and_then(resolve).map_err(|error| kernel.refuse(error))
    }

    /// # Safety
    ///
    /// `raws` and `buffers` must be what was sent for `kernel`'s parameters.
    #[track_caller]
    pub unsafe fn launch(
        &self,
        kernel: &'static Kernel,
        shape: Shape,
        (call, raws): (&dyn Fn(Item), &[&dyn Pieces]),
        buffers: &[LentBuffer],
    ) -> Result<(), Error> {
        let range = self.range(kernel, shape)?;
        let shape = shape.or_scatter_bytes(kernel, || SHARED_BYTES);
        let gpu = self.gpu()?.shared_bytes(shape.shared_bytes).cluster(shape.cluster);
        let gpu = if kernel.is_cooperative { gpu.cooperative() } else { gpu };
        let code = if gpu.runs_ptx() && !range.is_empty() { code(kernel) } else { Ok(None) };
        let (code, mut arguments) = (code.map_err(|error| kernel.refuse(error))?, Vec::new());
        raws.iter().for_each(|raw| raw.visit(&mut |piece| arguments.push(piece)));
        let compiled = code.as_ref().map(|(module, symbol)| Compiled {
            module,
            symbol,
            arguments: &arguments,
        });
        // SAFETY: the caller's promise, and `code` has compared the layouts.
        unsafe { gpu.launch_declared(range, (call, compiled), buffers) };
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

/// The module and the symbol of a kernel, if it has been built for a GPU.
type Code = Option<(Arc<Module>, &'static str)>;

/// Finds the code of `kernel`. Each module is read once in a process.
fn code(kernel: &'static Kernel) -> Result<Code, Error> {
    type Known = (BTreeMap<usize, Code>, BTreeMap<&'static str, Arc<Module>>);
    static KNOWN: Mutex<Known> = Mutex::new((BTreeMap::new(), BTreeMap::new()));
    let (kernels, modules) = &mut *KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let key = ptr::from_ref(kernel).addr();
    if let Some(code) = kernels.get(&key) {
        return Ok(code.clone());
    }
    let found =
        (kernel.ptx_for)(SM).ok().map(|text| (text, entry::find(text, &kernel.declaration)));
    let code = match found {
        Some((text, Ok(entry))) => {
            if !modules.contains_key(text) {
                let module = Module::parse(&entry::with_bounds(text));
                modules
                    .insert(text, module.map_err(|why| Error::new(ErrorKind::NoCode, why))?.into());
            }
            Some((modules[text].clone(), entry.symbol))
        }
        Some((_, Err(error))) if error.kind() != ErrorKind::NoCode => return Err(error),
        // The package has no build script, or the kernel is only in a test.
        _ => None,
    };
    Ok(kernels.entry(key).or_insert(code).clone())
}
