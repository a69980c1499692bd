//! Emulates 8- and 16-bit atomics with operations on the 32-bit word that contains the value.

use crate::bits::{Bits, Op};
use crate::contract::{Returned, Word, cas};
use core::marker::PhantomData;
use core::sync::atomic::Ordering;

/// The `B` that starts `shift` bits into a word.
#[derive(Clone, Copy)]
pub struct Subword<W, B> {
    word: W,
    shift: u32,
    bits: PhantomData<B>,
}

impl<W: Word<Bits = u32>, B: Bits> Subword<W, B> {
    const WIDTH: u32 = 8 * size_of::<B>() as u32;

    #[inline]
    pub fn new(word: W, shift: u32) -> Self {
        Self { word, shift, bits: PhantomData }
    }

    #[inline]
    fn extract(self, word: u32) -> B {
        B::narrow((word >> self.shift).into())
    }

    /// Shifts `value` to its place in the word. The neighbouring bits are zero.
    #[inline]
    fn position(self, value: B) -> u32 {
        (value.widen() as u32) << self.shift
    }

    /// A mask of the word's other bits.
    #[inline]
    fn neighbours(self) -> u32 {
        !self.position(B::narrow(u128::MAX))
    }

    /// Runs a compare-exchange loop on the whole word. It calls `f` again even if only a neighbour
    /// changed, so `f` must be pure.
    #[inline]
    fn retry(
        self,
        set: Ordering,
        fetch: Ordering,
        mut f: impl FnMut(B) -> Option<B>,
    ) -> Result<B, B> {
        let splice = |old| Some(old & self.neighbours() | self.position(f(self.extract(old))?));
        match cas::try_update(self.word, set, fetch, splice) {
            Ok(old) => Ok(self.extract(old)),
            Err(old) => Err(self.extract(old)),
        }
    }
}

impl<W: Word<Bits = u32>, B: Bits> Word for Subword<W, B> {
    type Bits = B;
    type Platform = W::Platform;

    #[inline]
    fn load(self, order: Ordering) -> B {
        self.extract(self.word.load(order))
    }

    /// This has to loop, because a change to a neighbour must not make it fail.
    #[inline]
    fn compare_exchange(
        self,
        current: B,
        new: B,
        success: Ordering,
        failure: Ordering,
    ) -> Result<B, B> {
        self.retry(success, failure, |old| (old == current).then_some(new))
    }

    #[inline]
    fn fence(self, order: Ordering) {
        self.word.fence(order);
    }

    #[inline]
    fn backs_off(self) -> bool {
        self.word.backs_off()
    }

    /// Reuses the result of `f` for as long as only the neighbours change. Otherwise an `f` that
    /// writes to a neighbour would loop forever.
    #[inline]
    fn try_update(
        self,
        set: Ordering,
        fetch: Ordering,
        mut f: impl FnMut(B) -> Option<B>,
    ) -> Result<B, B> {
        let mut last = None;
        self.retry(set, fetch, |old| {
            if last.is_none_or(|(seen, _)| seen != old) {
                last = Some((old, f(old)?));
            }
            last.map(|(_, new)| new)
        })
    }

    #[inline]
    fn update(self, order: Ordering, f: impl Fn(B) -> B) -> B {
        let (Ok(old) | Err(old)) = self.retry(order, Ordering::Relaxed, |old| Some(f(old)));
        old
    }

    #[inline]
    fn rmw<R: Returned<B>>(self, op: Op, operand: B, order: Ordering) -> R {
        let wide = match op {
            Op::Or | Op::Xor => self.position(operand),
            Op::And => self.position(operand) | self.neighbours(),
            // The value is at the top of the word, so a carry out of it cannot reach a neighbour.
            Op::Add | Op::Sub if self.shift + Self::WIDTH == u32::BITS => self.position(operand),
            _ => return cas::rmw(self, order, |old| old.apply(op, operand)),
        };
        match R::DISCARDED {
            Some(nothing) => {
                self.word.rmw::<()>(op, wide, order);
                nothing
            }
            None => R::from_old(self.extract(self.word.rmw(op, wide, order))),
        }
    }
}
