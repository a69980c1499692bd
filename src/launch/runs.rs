//! A thread's share of a range of indices, in a build that has the CPU executor.

use core::hint;

/// The indices below `len` that one of several threads gets, when they take turns to get `run_len`
/// adjacent ones. With a `run_len` of 1, it yields the same as [`Stride`](super::iter::Stride).
///
/// A CPU thread needs long runs, for its cache and for vector instructions. Which thread gets an
/// index does not depend on `len`, just as on a GPU.
#[derive(Clone, Debug)]
pub(crate) struct Runs {
    /// What is left of the current run.
    next: usize,
    end: usize,
    run_len: usize,
    /// The distance from the end of one run to the start of this thread's next one.
    gap: usize,
    len: usize,
    /// Whether any thread has a second run. It never changes, so the compiler can make a copy of a
    /// loop for when it is false, and vectorize that.
    repeats: bool,
}

impl Runs {
    #[inline]
    pub(super) fn new(thread: u64, threads: u64, run_len: u64, len: usize) -> Self {
        let span = |runs: u64| runs.saturating_mul(run_len).min(len as u64) as usize;
        let (next, gap, run_len) = (span(thread), span(threads - 1), span(1).max(1));
        let end = next + run_len.min(len - next);
        Self { next, end, run_len, gap, len, repeats: span(threads) < len }
    }

    /// Moves on to the next run, after skipping `skipped` whole runs.
    #[inline]
    fn start_run(&mut self, skipped: usize) {
        let distance = self.period().saturating_mul(skipped).saturating_add(self.gap);
        self.next = self.end + distance.min(self.len - self.end);
        self.end = self.next + self.run_len.min(self.len - self.next);
    }

    #[inline]
    fn period(&self) -> usize {
        self.gap.saturating_add(self.run_len)
    }

    #[inline]
    fn remaining(&self) -> usize {
        let later = (self.len - self.end).saturating_sub(self.gap);
        let (whole_runs, rest) = (later / self.period(), later % self.period());
        self.end - self.next + whole_runs * self.run_len + rest.min(self.run_len)
    }
}

/// Marks the caller's branch as seldom taken, so that the loop over a run is laid out in one piece.
#[cold]
#[inline]
fn rare() {}

impl Iterator for Runs {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.next >= self.end {
            rare();
            if !self.repeats {
                return None;
            }
            self.start_run(0);
            if self.next >= self.end {
                return None;
            }
        }
        let index = self.next;
        self.next += 1;
        // SAFETY: `end` is at most `len`. This removes callers' bounds checks.
        unsafe { hint::assert_unchecked(index < self.len) };
        Some(index)
    }

    #[inline]
    fn nth(&mut self, mut n: usize) -> Option<usize> {
        if let Some(later) = n.checked_sub(self.end - self.next) {
            self.start_run(later / self.run_len);
            n = later % self.run_len;
        }
        self.next += n.min(self.end - self.next);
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
