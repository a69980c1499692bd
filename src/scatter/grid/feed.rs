//! Turns a block's share of the updates into batches. It calls the user's function a batch ahead, so that
//! the function's loads are in flight while the thread works on the batch before.

use super::batch::{Batch, MOST, unrolled};
use super::share::{FEW, Share, Updates, WIDTH};
use crate::contract::Platform;
use crate::platform::Selected;
use crate::scatter::arena::Arena;
use crate::scatter::bounds::cell_at;
use crate::scatter::target::Merge;
use core::mem::MaybeUninit;

/// The updates of the next batch, whose loads may not have arrived. These are not `Option`s, because ptxas
/// takes a register that may stay unwritten to be in use from the kernel's start.
struct Ahead<T> {
    /// The low half of each index.
    indices: [u32; MOST],
    /// An index that has a high half, or else 0. Where the user's indices have 32 bits, it is a constant.
    wide: usize,
    values: [MaybeUninit<T>; MOST],
    /// A bit for each update that is there.
    taken: u32,
}

impl<T: Copy> Ahead<T> {
    const EMPTY: Self =
        Self { indices: [0; MOST], wide: 0, values: [MaybeUninit::zeroed(); MOST], taken: 0 };

    /// Puts `update` first, and moves the others along. A loop can call it, as no array gets a variable index.
    #[inline(always)]
    fn push(&mut self, steps: usize, update: Option<(usize, T)>) {
        unrolled(
            steps - 1,
            #[inline(always)]
            |at| {
                let to = steps - 1 - at;
                (self.indices[to], self.values[to]) = (self.indices[to - 1], self.values[to - 1]);
            },
        );
        self.taken = self.taken << 1 | u32::from(update.is_some());
        (self.indices[0], self.values[0]) = (0, MaybeUninit::zeroed());
        if let Some((index, value)) = update {
            (self.indices[0], self.values[0]) = (index as u32, MaybeUninit::new(value));
            self.wide = if u32::try_from(index).is_ok() { self.wide } else { index };
        }
    }
}

/// Every thread of the block makes the same calls: [`refill`](Self::refill) and [`next`](Self::next) in turn.
pub struct Feed<'a, O, C: Merge<O>, F> {
    cells: &'a [C],
    arena: Arena,
    share: Share<F>,
    ahead: Ahead<C::Operand>,
    is_empty: bool,
}

impl<'a, O, C: Merge<O>, F: Updates<O, C>> Feed<'a, O, C, F> {
    const STEPS: usize = Batch::<O, C>::STEPS;

    /// Wider operands would take too many registers, so for those `next` calls the function itself.
    const RUNS_AHEAD: bool = size_of::<C::Operand>() <= 4;

    /// Starts the first batch. The cells must [have keys](super::batch::have_keys).
    #[inline(always)]
    pub fn new(cells: &'a [C], arena: Arena, share: Share<F>) -> Self {
        let mut feed = Self { cells, arena, share, ahead: Ahead::EMPTY, is_empty: true };
        feed.refill();
        feed
    }

    /// Whether no thread of the block has an update left. They all get the same answer.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// Starts the next batch.
    #[inline(always)]
    pub fn refill(&mut self) {
        self.is_empty = self.share.left() == 0;
        if Self::RUNS_AHEAD {
            self.gather();
        }
    }

    /// Each warp takes a contiguous piece, so a sorted run stays in one thread's batch.
    #[inline(always)]
    fn gather(&mut self) {
        let (share, steps) = (&mut self.share, Self::STEPS as u32);
        let (thread, threads) = (self.arena.thread(), self.arena.threads());
        let (first, lane) = (thread - thread % WIDTH, thread % WIDTH);
        let (mine, width) = (first * steps + lane, (threads - first).min(WIDTH));
        let (left, ahead) = (share.left(), &mut self.ahead);
        let are_few = left <= FEW.min(steps) * threads;
        *ahead = Ahead::EMPTY;
        // SAFETY: each number is checked against what is left.
        unsafe {
            if Selected::IS_DEVICE
                && !are_few
                && width == WIDTH
                && mine + (steps - 1) * WIDTH < left
            {
                unrolled(
                    Self::STEPS,
                    #[inline(always)]
                    |at| ahead.push(Self::STEPS, share.get(mine, at as u32 * WIDTH)),
                );
            } else {
                let (mut next, step, end) = match are_few {
                    true => (thread, threads, left),
                    false => (mine, width, left.min(mine + steps * width)),
                };
                while next < end {
                    ahead.push(Self::STEPS, share.get(next, 0));
                    // Otherwise the compiler unrolls the loop, and copies the user's function again.
                    next = Selected::opaque((next + step).into()) as u32;
                }
            }
        }
        share.advance(threads * steps);
    }

    /// Waits for the batch that was started last, and checks its indices.
    #[inline(always)]
    pub fn next(&mut self) -> Batch<'a, O, C> {
        if !Self::RUNS_AHEAD {
            self.gather();
        }
        let (Ahead { indices, wide, values, taken }, mut largest) = (&self.ahead, 0);
        unrolled(
            Self::STEPS,
            #[inline(always)]
            |at| largest = indices[at].max(largest),
        );
        if *taken != 0 {
            cell_at(self.cells, (largest as usize).max(*wide), self.share.caller);
        }
        let mut batch = Batch::empty(self.cells);
        // SAFETY: even the largest index is in range, and the value of a taken update has been written.
        unsafe {
            // A full batch, which nearly every one is, skips the test of each update.
            if Selected::IS_DEVICE && *taken == (1 << Self::STEPS) - 1 {
                unrolled(
                    Self::STEPS,
                    #[inline(always)]
                    |at| batch.split(at, indices[at] as usize, values[at].assume_init()),
                );
            } else {
                unrolled(
                    Self::STEPS,
                    #[inline(always)]
                    |at| {
                        if taken >> at & 1 != 0 {
                            batch.split(at, indices[at] as usize, values[at].assume_init())
                        }
                    },
                );
            }
        }
        batch
    }
}
