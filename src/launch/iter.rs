//! The iterators over items and strides. They skip and count in constant time.

use super::{Item, NdRange};
use core::hint;
use core::ops::Range;

/// The same as `(next..len).step_by(step)`, but without a 64-bit division, which is slow on a GPU.
#[derive(Clone, Debug)]
pub(crate) struct Stride {
    next: u64,
    step: u64,
    len: usize,
    /// Whether `next` is less than `len`, and has not wrapped.
    more: bool,
}

impl Stride {
    #[inline]
    pub(super) fn new(next: u64, step: u64, len: usize) -> Self {
        Self { next, step, len, more: next < len as u64 }
    }

    #[inline]
    fn remaining(&self) -> usize {
        if self.more { (self.len as u64 - self.next).div_ceil(self.step) as usize } else { 0 }
    }
}

impl Iterator for Stride {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        // Always step, because a conditional step would add a second test to a GPU's loop.
        let index = self.more.then_some(self.next as usize);
        // Comparing before the add avoids a separate check for overflow.
        self.more &= self.next < (self.len as u64).saturating_sub(self.step);
        self.next = self.next.wrapping_add(self.step);
        // SAFETY: an index is yielded only while `next < len`. This removes callers' bounds checks.
        index.inspect(|&index| unsafe { hint::assert_unchecked(index < self.len) })
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<usize> {
        self.next = self.next.saturating_add(self.step.saturating_mul(n as u64));
        self.more &= self.next < self.len as u64;
        self.next()
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.remaining(), Some(self.remaining()))
    }

    #[inline]
    fn count(self) -> usize {
        self.remaining()
    }

    #[inline]
    fn last(mut self) -> Option<usize> {
        self.nth(self.remaining().checked_sub(1)?)
    }
}

/// The items of a range, by their indices.
#[derive(Clone)]
pub(super) struct Items {
    pub(super) range: NdRange,
    pub(super) indices: Range<u64>,
}

impl Iterator for Items {
    type Item = Item;

    #[inline]
    fn next(&mut self) -> Option<Item> {
        self.range.item(self.indices.next()?)
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Item> {
        self.range.item(self.indices.nth(n)?)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }

    #[inline]
    fn count(self) -> usize {
        self.indices.count()
    }

    #[inline]
    fn last(mut self) -> Option<Item> {
        self.next_back()
    }
}

impl DoubleEndedIterator for Items {
    #[inline]
    fn next_back(&mut self) -> Option<Item> {
        self.range.item(self.indices.next_back()?)
    }

    #[inline]
    fn nth_back(&mut self, n: usize) -> Option<Item> {
        self.range.item(self.indices.nth_back(n)?)
    }
}
