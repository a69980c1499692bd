//! Every operation, built from load and compare-exchange.

use crate::contract::{Backoff, BackoffOf, Returned, Word};
use core::sync::atomic::Ordering;

/// The compare-exchange loop, with the meaning of core's `try_update`.
#[inline]
pub fn try_update<W: Word>(
    word: W,
    set: Ordering,
    fetch: Ordering,
    mut f: impl FnMut(W::Bits) -> Option<W::Bits>,
) -> Result<W::Bits, W::Bits> {
    let mut backoff = BackoffOf::<W>::new();
    let mut old = word.load(fetch);
    while let Some(new) = f(old) {
        let result = word.compare_exchange_weak(old, new, set, fetch);
        let (Ok(found) | Err(found)) = result;
        let failed = BackoffOf::<W>::opaque(result.is_err());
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
    backoff: &mut impl Backoff,
) -> W::Bits {
    if !word.backs_off() {
        return found;
    }
    backoff.pause();
    // By now `found` is stale, and an exchange that expected it would be sure to fail.
    word.load(order)
}

/// Replaces the value with `f` of it. Always writes: a skipped write would release nothing.
#[inline]
pub fn rmw<W: Word, R: Returned<W::Bits>>(
    word: W,
    order: Ordering,
    f: impl Fn(W::Bits) -> W::Bits,
) -> R {
    R::from_old(word.update(order, f))
}

/// The `cas` backend: hides everything of `W` but its load and its compare-exchange.
#[allow(dead_code, reason = "only that backend and the loom model use it")]
#[derive(Clone, Copy)]
pub struct Cas<W>(pub W);

impl<W: Word> Word for Cas<W> {
    type Bits = W::Bits;
    type Platform = W::Platform;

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
    fn with_backoff(self) -> Self {
        Self(self.0.with_backoff())
    }

    #[inline]
    fn fence(self, order: Ordering) {
        self.0.fence(order);
    }

    #[inline]
    fn backs_off(self) -> bool {
        self.0.backs_off()
    }
}
