//! The compare-exchange loop, from which every operation that has no instruction is built.

use super::{Backoff, BackoffOf, Returned, Word};
use core::sync::atomic::Ordering;

/// Loops as core's `try_update` does, and backs off if the word asks for that.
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

/// Returns the value to expect next, after a compare-exchange has failed and returned `found`.
#[inline]
pub fn retry_from<W: Word>(
    word: W,
    found: W::Bits,
    order: Ordering,
    backoff: &mut impl Backoff,
) -> W::Bits {
    if !word.backs_off() {
        return found;
    }
    backoff.pause();
    // After the pause `found` is stale, so a compare-exchange that expected it would fail.
    word.load(order)
}

/// Replaces the value with `f(value)`. It writes even if the value stays the same, because a
/// skipped write would not release anything.
#[inline]
pub fn rmw<W: Word, R: Returned<W::Bits>>(
    word: W,
    order: Ordering,
    f: impl Fn(W::Bits) -> W::Bits,
) -> R {
    R::from_old(word.update(order, f))
}

/// The `cas` backend. It wraps a word, and uses only that word's load and compare-exchange.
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
