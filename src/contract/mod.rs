//! The traits that a platform implements. The algorithms and the public types use a platform only
//! through these traits.

mod block;
pub mod cas;
mod markers;
mod operation;
mod warp;
mod word;

pub use block::{Block, Ids, NoBlock, Totals, lanes_of};
pub use markers::{ScopeKind, ScopeMarker, SpaceKind, SpaceMarker};
pub use operation::Operation;
pub use warp::{Groups, NoWarp, Warp, WholeWarp};
pub use word::{Returned, Word};

use crate::bits::{Bits, Format};
use core::sync::atomic::Ordering;

/// A kind of machine that atomics run on.
pub trait Platform: Sized {
    /// A location of `B` at scope `S`, in space `A`.
    type Word<B: Bits, S: ScopeMarker, A: SpaceMarker>: Word<Bits = B, Platform = Self>;
    type Widths<B: Bits>: Widths;
    type Backoff: Backoff;
    type Block: Block;

    /// Whether all code here runs in kernels, so that [`block`](Self::block) is never `None`.
    const IS_DEVICE: bool = false;

    /// Whether the lanes of a warp share one program counter, so that one cannot wait for another.
    const RUNS_IN_LOCKSTEP: bool = false;

    /// If threads cannot wait for each other on this platform, a message that gives the cause and
    /// the fix. A program that waits then fails to build with that message.
    const WAIT_REFUSAL: Option<&'static str> = None;

    /// Returns a handle on the location at `ptr`. It must fail to compile if the platform has no
    /// atomics of this width.
    ///
    /// # Safety
    ///
    /// While the word or a copy is in use, `ptr` must be valid for reads and writes, aligned to
    /// `B`'s size and in space `A`, and whatever races with it must be atomic and within scope `S`.
    unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> Self::Word<B, S, A>;

    /// A fence of any ordering but Relaxed.
    fn fence<S: ScopeMarker>(order: Ordering);

    /// A compiler fence of any ordering but Relaxed.
    #[inline]
    fn compiler_fence(order: Ordering) {
        core::sync::atomic::compiler_fence(order);
    }

    /// Pauses between two polls of a wait, for longer as `round` grows. `bounded` is true if the
    /// wait gives up by itself after a number of polls.
    fn pause(round: u32, bounded: bool);

    /// Pauses between two polls of a wait with no limit, which should not end within `nanoseconds`.
    #[inline]
    fn pause_for(round: u32, _nanoseconds: u32) {
        Self::pause(round, false);
    }

    /// Announces a poll of a wait that has no limit. `polls` counts the earlier ones, and its address
    /// tells this wait from any that its condition makes.
    #[inline(always)]
    fn enter_poll(_polls: &u32) {}

    /// How many polls to make in a wait that gives up after `limit`. A platform that tries every
    /// value that one poll can read has no use for more.
    #[inline(always)]
    fn polls_to_make(limit: u32) -> u32 {
        limit
    }

    /// Announces that the caller has taken the lock or a permit at `address`, or has given it back.
    #[inline(always)]
    fn note_holder(_address: usize, _holds: bool) {}

    /// Announces that the caller has a `&mut T` to the value at `ptr`.
    ///
    /// # Safety
    ///
    /// The same as for [`core::ptr::read`], but the value need not be initialized.
    #[inline(always)]
    unsafe fn note_exclusive<T>(_ptr: *mut T) {}

    /// The calling thread's block, or `None` outside a kernel.
    fn block() -> Option<Self::Block>;

    /// Announces that the caller is entering the public collective `method`, on values of type `T`.
    /// Different collectives are built from the same shuffles and barriers, so this is how the
    /// simulator tells them apart.
    #[inline(always)]
    fn enter_collective<T>(_method: &'static str) {}

    /// A plain read.
    ///
    /// # Safety
    ///
    /// The same as for [`core::ptr::read`].
    #[inline]
    unsafe fn read<T: Copy>(ptr: *const T) -> T {
        // SAFETY: the caller's promise.
        unsafe { ptr.read() }
    }

    /// A plain write.
    ///
    /// # Safety
    ///
    /// The same as for [`core::ptr::write`].
    #[inline]
    unsafe fn write<T: Copy>(ptr: *mut T, value: T) {
        // SAFETY: the caller's promise.
        unsafe { ptr.write(value) }
    }

    /// Adds two floats, not atomically.
    #[inline]
    fn sum<F: Format>(a: F::Bits, b: F::Bits) -> F::Bits {
        F::sum(a, b)
    }

    /// Returns `value`, in a way that the optimizer may not see through.
    #[inline(always)]
    fn opaque(value: u64) -> u64 {
        value
    }
}

/// Tells whether a platform's atomics of one width are lock-free.
pub trait Widths {
    /// Also false if the platform has no atomics of this width.
    const ALWAYS_LOCK_FREE: bool;

    #[inline]
    fn is_lock_free() -> bool {
        Self::ALWAYS_LOCK_FREE
    }
}

/// Delays the retries of compare-exchange loops that contend for one word.
pub trait Backoff {
    /// Call before the first load.
    fn new() -> Self;

    /// Call after a failed compare-exchange.
    fn pause(&mut self);

    /// Returns `failed` unchanged. A platform can hide the value from the optimizer here, to keep
    /// it from restructuring the loop.
    #[inline]
    fn opaque(failed: bool) -> bool {
        failed
    }
}

/// The backoff for loops on a `W`.
pub type BackoffOf<W> = <<W as Word>::Platform as Platform>::Backoff;

/// Fails the build with the message `refusal`, if there is one. Call it in a `const` block of a
/// generic function, so that only programs that use the function are refused.
pub const fn refuse(refusal: Option<&str>) {
    if let Some(why) = refusal {
        panic!("{}", why);
    }
}
