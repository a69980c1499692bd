//! What exists only in a kernel: the thread's own ids, the barrier and shared memory.
//!
//! rustdoc cannot run these examples, so `tests/toolkit` holds them word for word, and runs them.

use super::{Item, NdRange};
use crate::scope::Block;
use crate::space::Shared;
use crate::{DeviceAtomic, Value};
use core::arch::asm;

// An array with no size stands for the bytes that the launch asks for.
#[cfg(target_arch = "nvptx64")]
core::arch::global_asm!(".extern .shared .align 16 .b8 $device_atomic_dynamic_shared[];");

/// Reads one of PTX's special registers, or the x, y and z of one.
macro_rules! special {
    ([$name:literal]) => {
        [special!($name, ".x"), special!($name, ".y"), special!($name, ".z")]
    };
    ($($name:literal),+) => {{
        let value: u32;
        // SAFETY: reads a register that is fixed for the thread's life.
        unsafe {
            asm!(concat!("mov.u32 {}, %", $($name),+, ";"), out(reg32) value, options(pure, nomem, nostack));
        }
        value
    }};
}

impl Item {
    /// The calling thread. Only in device code.
    ///
    /// ```ignore
    /// /// Leaves the number of threads in the launch in `count`, which starts at 0.
    /// fn count_threads(count: &DeviceAtomic<u64>) {
    ///     count.store_max(Item::current().index() + 1, Relaxed);
    /// }
    /// ```
    #[inline]
    pub fn current() -> Self {
        let range = NdRange { grid: special!(["nctaid"]), block: special!(["ntid"]) };
        Self { range, block: special!(["ctaid"]), local: special!(["tid"]) }
    }
}

/// Waits until every thread of the block has called it, or has ended. Only in device code.
///
/// What any of them did before it happens before what any of them does after it.
///
/// It is an `unsafe fn` in a build for sm_6x, where a warp must arrive as one.
///
/// ```ignore
/// /// How many threads of the block pass `true`. `votes` is the block's own, and starts at 0.
/// fn count_votes(votes: &DeviceAtomic<u32>, vote: bool) -> u32 {
///     votes.store_add(vote.into(), Relaxed);
///     launch::barrier();
///     votes.load(Relaxed)
/// }
/// ```
#[doc(alias("__syncthreads", "group_barrier"))]
#[cfg(not(device_atomic_no_divergent_barrier))]
#[inline]
pub fn barrier() {
    // SAFETY: only waits. The asm is not `nomem`, so no access moves across it. LLVM may copy it
    // into branches; unlike `bar.sync`, `barrier.sync` lets a warp's lanes meet from there.
    unsafe { asm!("barrier.sync 0;", options(nostack)) };
}

/// Waits until every thread of the block has called it, or has ended. From sm_70 on it is safe.
///
/// # Safety
///
/// All of a warp's lanes that have not ended must make the same call together. The compiler may
/// copy a call into both arms of a branch, so do not test one per-thread condition both before
/// and after it.
#[cfg(device_atomic_no_divergent_barrier)]
#[inline]
pub unsafe fn barrier() {
    // SAFETY: the caller's promise. The asm is not `nomem`, so no access moves across it.
    unsafe { asm!("bar.sync 0;", options(nostack)) };
}

/// The block's dynamic shared memory, as cells. Only in device code.
///
/// There are as many as fit in the bytes that the launch asked for.
///
/// # Safety
///
/// - The memory starts unwritten. A store to a cell must happen before any other use of it.
/// - Every call returns the same memory. While it is in use as one type, it must not be used as
///   another.
/// - Only threads of this block may use the cells.
/// - For 8- or 16-bit cells, the launch must ask for a multiple of 4 bytes.
///
/// ```ignore
/// /// Gives each thread the `value` of its opposite. The launch asks for 4 bytes a thread.
/// fn mirror(value: u32) -> u32 {
///     // SAFETY: the cells stay in the block as `u32`s, and each is stored to before the barrier.
///     let cells = unsafe { launch::shared::<u32>() };
///     let mine = Item::current().local_index() as usize;
///     cells[mine].store(value, Relaxed);
///     launch::barrier();
///     cells[cells.len() - 1 - mine].load(Relaxed)
/// }
/// ```
#[doc(alias("__shared__", "local_accessor"))]
#[inline]
pub unsafe fn shared<'a, T: Value>() -> &'a [DeviceAtomic<T, Block, Shared>] {
    let start: *mut T;
    // SAFETY: takes an address, and touches no memory.
    unsafe {
        asm!(
            "cvta.shared.u64 {}, $device_atomic_dynamic_shared;",
            out(reg64) start,
            options(pure, nomem, nostack),
        );
    }
    let len = special!("dynamic_smem_size") as usize / size_of::<T>();
    // SAFETY: the memory is shared, lives as long as the block, and is aligned for the widest
    // value. The caller vouches for the rest.
    unsafe { DeviceAtomic::from_raw_parts(start, len) }
}
