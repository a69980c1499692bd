//! Locks and queues, for CPU threads and for kernels.
//!
//! | Type | Lets threads |
//! |---|---|
//! | [`Mutex`] | take turns on a value |
//! | [`Semaphore`] | share a number of permits |
//! | [`Latch`] | wait until a count reaches zero |
//! | [`ArrayQueue`], [`SliceQueue`] | pass values to each other, first in and first out |
//!
//! ```
//! use device_atomic::sync::Mutex;
//!
//! let best = Mutex::new((0, f32::INFINITY));
//! std::thread::scope(|threads| {
//!     for (id, cost) in [(1, 2.5), (2, 0.5)] {
//!         let best = &best;
//!         threads.spawn(move || best.with(|best| *best = if cost < best.1 { (id, cost) } else { *best }));
//!     }
//! });
//! assert_eq!(best.into_inner(), (2, 0.5));
//! ```
//!
//! All-zero bytes are an unlocked mutex, a semaphore with no permits, an open latch and an empty
//! queue. A `#[kernel]` takes a reference to one, or to a slice of them.
//! [`Item::with_shared_sync`](crate::launch::Item::with_shared_sync) puts them in shared memory.
//! Each has a scope and a space, as a [`DeviceAtomic`](crate::DeviceAtomic) has.
//!
//! # Waiting
//!
//! A mutex and a semaphore serve their waiters in order of arrival. A waiter on a GPU sleeps for
//! longer the further back it is, and one on a host yields its core. The methods that end in `_for`
//! give up after a number of polls, and take no place in the line.
//!
//! On an NVIDIA GPU, waiting needs sm_70, and all the lanes of a warp may contend. On an AMD GPU the
//! lanes of a wave run in lockstep, so [`Mutex::lock`] and [`Semaphore::acquire`] fail to build.
//!
//! A thread must not wait at a barrier or a warp's collective while it holds a lock that the others
//! want. The simulator reports that as a hang, and names the holder.

mod array_queue;
mod latch;
mod line;
mod mutex;
mod ring;
mod semaphore;
mod shared;
mod slice_queue;
mod team;
#[cfg(all(test, device_atomic_std))]
mod tests;
mod wait;

pub use array_queue::ArrayQueue;
pub use latch::Latch;
pub use mutex::{Mutex, MutexGuard};
pub use ring::{MAX_CAPACITY, QueueSlot, QueueState};
pub use semaphore::Semaphore;
pub use shared::Primitive;
pub use slice_queue::SliceQueue;
