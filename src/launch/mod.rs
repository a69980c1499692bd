//! Launch sizes, and a thread's place in a launch.
//!
//! An [`NdRange`] is a launch size that has been checked. Give its [`grid`](NdRange::grid) and
//! [`block`](NdRange::block) to any launcher. An [`Item`] is one thread of it, in a kernel or on
//! the host. In every `[_; 3]`, index 0 is x, the axis that varies fastest.
//!
//! ```
//! use device_atomic::launch::{Item, NdRange};
//! use device_atomic::{DeviceAtomic, Ordering::Relaxed};
//!
//! // A kernel calls this with `Item::current()`.
//! fn sum(item: Item, values: &[u32], total: &DeviceAtomic<u32>) {
//!     for index in item.grid_stride(values.len()) {
//!         total.store_add(values[index], Relaxed);
//!     }
//! }
//!
//! let total = DeviceAtomic::new(0);
//! for item in NdRange::covering(64, 32)?.items() {
//!     sum(item, &[2; 1000], &total);
//! }
//! assert_eq!(total.into_inner(), 2000);
//! # Ok::<(), device_atomic::launch::RangeError>(())
//! ```
//!
//! # Collectives
//!
//! | For | Use |
//! |---|---|
//! | a barrier | [`Item::barrier`], [`barrier_count`](Item::barrier_count), [`barrier_any`](Item::barrier_any), [`barrier_all`](Item::barrier_all) |
//! | shared memory | [`Item::with_shared`], [`with_shared_cells`](Item::with_shared_cells), [`with_dynamic_shared`](Item::with_dynamic_shared) |
//! | sums, scans and broadcasts in a block | [`Item::block`] |
//! | shuffles, votes, sums and scans in a warp, or a tile of one | [`Item::warp`], [`Lanes::tile`] |
//! | a barrier for the whole launch | [`Grid`] |
//!
//! Every thread of the block, or every lane of the warp, must make the same calls in the same order.
//! It may reach them through different branches. Code that gets this wrong can hang, panic or get
//! wrong numbers, but is never unsound.
//!
//! On an NVIDIA GPU, collectives need sm_70 and use hardware barriers 0 to 3. In a kernel they act
//! on the calling thread's own block, whichever `Item` they are called on.
//!
//! On a host, an `Executor` and the simulator run blocks of any size. If you run the items
//! yourself, as below, use blocks of one thread. The barrier then does nothing, shared memory is on
//! the stack, and the warp has one lane. In a larger block, a collective would panic.
//!
//! ```
//! use device_atomic::launch::{Item, NdRange};
//! use device_atomic::{DeviceAtomic, Ordering::Relaxed};
//!
//! /// Makes one global atomic for each block.
//! fn sum(item: Item, values: &[u32], total: &DeviceAtomic<u32>) {
//!     let mine: u32 = item.grid_stride(values.len()).map(|at| values[at]).sum();
//!     let in_block = item.block().sum(mine);
//!     if item.local_index() == 0 {
//!         total.store_add(in_block, Relaxed);
//!     }
//! }
//!
//! let total = DeviceAtomic::new(0);
//! NdRange::covering(4, 1)?.items().for_each(|item| sum(item, &[2; 1000], &total));
//! assert_eq!(total.into_inner(), 2000);
//! # Ok::<(), device_atomic::launch::RangeError>(())
//! ```

mod block;
#[cfg(any(not(device_atomic_platform = "host"), device_atomic_cpu, doc))]
mod device;
mod dynamic;
mod error;
mod grid;
mod item;
mod iter;
mod lanes;
mod limits;
mod range;
#[cfg(device_atomic_cpu)]
mod runs;
mod shared;
mod thread_block;
mod warp_scan;

#[cfg(any(not(device_atomic_platform = "host"), device_atomic_cpu, doc))]
pub use device::{barrier, shared};
pub use dynamic::SharedMemory;
pub(crate) use dynamic::with_all_dynamic;
pub use error::RangeError;
pub use grid::{Grid, GridState};
#[cfg(feature = "kernel")]
pub(crate) use item::GridStride;
pub use item::Item;
pub use lanes::{Lanes, WARP_WIDTH};
pub use limits::Limits;
pub use range::NdRange;
pub use thread_block::ThreadBlock;

/// The product of the three sizes, which cannot overflow a `u128`.
#[inline]
fn volume(size: [u32; 3]) -> u128 {
    u128::from(size[0]) * u128::from(size[1]) * u128::from(size[2])
}
