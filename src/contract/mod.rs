//! What a platform must supply. The algorithms and the public types know nothing else of it.

mod block;
mod markers;
mod warp;
mod word;

pub use block::{Block, Ids, NoBlock};
pub use markers::{ScopeKind, ScopeMarker, SpaceKind, SpaceMarker};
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

    /// Why threads cannot wait for each other here, and the fix. Using a wait is then a build error.
    const WAIT_REFUSAL: Option<&'static str> = None;

    /// Must fail to compile where there are no atomics of this width.
    ///
    /// # Safety
    ///
    /// While the word or a copy is in use, `ptr` must be valid for reads and writes, aligned to
    /// `B`'s size and in space `A`, and whatever races with it must be atomic and within scope `S`.
    unsafe fn word<B: Bits, S: ScopeMarker, A: SpaceMarker>(ptr: *mut B) -> Self::Word<B, S, A>;

    /// A fence of any ordering but Relaxed.
    fn fence<S: ScopeMarker>(order: Ordering);

    /// Idles between two polls, for longer as `round` grows. A `bounded` wait will end by itself.
    fn pause(round: u32, bounded: bool);

    /// The calling thread's block, or `None` outside a kernel.
    fn block() -> Option<Self::Block>;

    /// A plain read.
    ///
    /// # Safety
    ///
    /// As [`core::ptr::read`].
    #[inline]
    unsafe fn read<T: Copy>(ptr: *const T) -> T {
        // SAFETY: the caller's promise.
        unsafe { ptr.read() }
    }

    /// A plain write.
    ///
    /// # Safety
    ///
    /// As [`core::ptr::write`].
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
}

/// What a platform has for one width.
pub trait Widths {
    /// False too where there are no atomics of this width.
    const ALWAYS_LOCK_FREE: bool;

    #[inline]
    fn is_lock_free() -> bool {
        Self::ALWAYS_LOCK_FREE
    }
}

/// Thins out compare-exchange loops that compete for one word.
pub trait Backoff {
    /// Call before the first load.
    fn new() -> Self;

    /// Call after a failed exchange.
    fn pause(&mut self);

    /// Returns `failed`, in a form that keeps the compiler from reshaping the loop, if that matters.
    #[inline]
    fn opaque(failed: bool) -> bool {
        failed
    }
}

/// The backoff for loops on a `W`.
pub type BackoffOf<W> = <<W as Word>::Platform as Platform>::Backoff;

/// Fails the build with `refusal`, if there is one. Call it in a `const` block of a generic function.
pub const fn refuse(refusal: Option<&str>) {
    if let Some(why) = refusal {
        panic!("{}", why);
    }
}
