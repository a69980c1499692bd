//! Functions that find the calling thread's block by themselves. They work only in a kernel that
//! runs on a GPU, an `Executor` or the simulator.
//!
//! [`Item`] has safe methods for barriers and shared memory. The free functions here call the same
//! platform code, and cover what those methods do not: sm_6x, and memory that starts unwritten.
//!
//! rustdoc cannot run these examples, so the GPU tests hold copies of them and run those.

use super::Item;
use crate::contract::{Block as _, Platform};
use crate::platform::Selected;
use crate::scope::Block;
use crate::space::Shared;
use crate::{DeviceAtomic, Value};

#[inline]
#[track_caller]
fn block() -> <Selected as Platform>::Block {
    Selected::block()
        .expect("this is for a kernel's threads; on a host, take an `Item` from `NdRange::items`")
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
    #[track_caller]
    pub fn current() -> Self {
        let block = block();
        Self::from_ids(block.ids()).with_run_len(block.run_len())
    }

    /// [`current`](Self::current), in a kernel that may require a size of block. After the check, the
    /// compiler knows that size.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __in_block(required: Option<[u32; 3]>) -> Self {
        let item = Self::current();
        if let Some([x, y, z]) = required {
            let [width, height, depth] = item.range.block();
            assert!(
                width == x && height == y && depth == z,
                "the block's size is not the kernel's `block`"
            );
            // SAFETY: a thread is within its block.
            unsafe {
                core::hint::assert_unchecked(
                    item.local[0] < x && item.local[1] < y && item.local[2] < z,
                )
            };
        }
        item
    }
}

/// Waits until every thread of the block has called it, or has ended. Only in device code.
///
/// Whatever any thread of the block did before the barrier happens before whatever any of them does
/// after it.
///
/// It is the same barrier as [`Item::barrier`], for code that has no `Item` or is built for sm_6x.
///
/// In a build for sm_6x it is an `unsafe fn`, because the whole block must execute the same barrier
/// instruction there.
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
#[track_caller]
pub fn barrier() {
    // SAFETY: this build's barrier may be reached from anywhere.
    unsafe { block().barrier() };
}

/// Waits until every thread of the block has called it, or has ended. From sm_70 on it is safe.
///
/// # Safety
///
/// Every thread of the block that has not ended must execute the same barrier instruction, so all
/// must reach the same call. The compiler may copy a call into both arms of a branch. To prevent
/// that, do not test the same condition both before and after the call if its value differs between
/// threads of the block.
#[cfg(device_atomic_no_divergent_barrier)]
#[inline]
pub unsafe fn barrier() {
    // SAFETY: the caller's promise.
    unsafe { block().barrier() };
}

/// The block's dynamic shared memory, as cells. Only in device code.
///
/// There are as many as fit in the bytes that the launch asked for.
/// [`Item::with_dynamic_shared`] gives safe access to the same memory.
///
/// # Safety
///
/// - The memory starts unwritten. A store to a cell must happen before any other use of it.
/// - Every call returns the same memory. While it is in use as one type, it must not be used as
///   another, nor through [`Item::with_dynamic_shared`].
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
#[track_caller]
pub unsafe fn shared<'a, T: Value>() -> &'a [DeviceAtomic<T, Block, Shared>] {
    let (start, bytes) = block().dynamic_shared();
    // SAFETY: the memory is shared, lives as long as the block, and is aligned for the widest
    // value. The caller guarantees the rest.
    unsafe { DeviceAtomic::from_raw_parts(start.cast(), bytes / size_of::<T>()) }
}
