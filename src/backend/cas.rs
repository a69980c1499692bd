//! Every operation, built from load and compare-exchange.

use super::native::{Backoff, opaque};
use super::{Reply, Word};
use core::sync::atomic::Ordering;

/// The compare-exchange loop, with the meaning of core's `try_update`.
#[inline]
pub fn try_update<W: Word>(
    word: W,
    set: Ordering,
    fetch: Ordering,
    mut f: impl FnMut(W::Bits) -> Option<W::Bits>,
) -> Result<W::Bits, W::Bits> {
    let mut backoff = Backoff::new();
    let mut old = word.load(fetch);
    while let Some(new) = f(old) {
        let result = word.compare_exchange_weak(old, new, set, fetch);
        let (Ok(found) | Err(found)) = result;
        let failed = opaque(result.is_err());
        old = if failed { retry_from(word, found, fetch, &mut backoff) } else { found };
        if result.is_ok() {
            return result;
        }
    }
    Err(old)
}

/// The value to try next, after an exchange has failed on `found`.
#[inline]
pub(super) fn retry_from<W: Word>(
    word: W,
    found: W::Bits,
    order: Ordering,
    backoff: &mut Backoff,
) -> W::Bits {
    if !word.is_patient() {
        return found;
    }
    backoff.pause();
    // By now `found` is stale, and an exchange that expected it would be sure to fail.
    word.load(order)
}

/// Replaces the value with `f` of it. Always writes: a skipped write would release nothing.
#[inline]
pub fn rmw<W: Word, R: Reply<W::Bits>>(
    word: W,
    order: Ordering,
    f: impl Fn(W::Bits) -> W::Bits,
) -> R {
    R::of(word.update(order, f))
}

/// The `cas` backend: hides everything of `W` but its load and its compare-exchange.
#[cfg(any(device_atomic_selected = "cas", all(test, loom)))]
#[derive(Clone, Copy)]
pub struct Cas<W>(pub W);

#[cfg(any(device_atomic_selected = "cas", all(test, loom)))]
impl<W: Word> Word for Cas<W> {
    type Bits = W::Bits;

    #[inline]
    fn load(self, order: Ordering) -> W::Bits {
        self.0.load(order)
    }

    #[inline]
    fn compare_exchange(
        self,
        current: W::Bits,
        new: W::Bits,
        success: Ordering,
        failure: Ordering,
    ) -> Result<W::Bits, W::Bits> {
        self.0.compare_exchange(current, new, success, failure)
    }

    #[inline]
    fn fence(self, order: Ordering) {
        self.0.fence(order);
    }

    #[inline]
    fn is_patient(self) -> bool {
        self.0.is_patient()
    }
}
