//! The few updates that a thread takes at once, so that their loads overlap.

use super::share::{Share, Updates};
use crate::contract::{Operation, Platform};
use crate::platform::Selected;
use crate::scatter::arena::Arena;
use crate::scatter::bounds::{Caller, cell_at};
use crate::scatter::runs::{Runs, UNIQUE};
use crate::scatter::target::{Merge, Part};
use core::mem::MaybeUninit;

/// The longest batch. With more, a block of 1,024 threads would run out of registers.
pub const MOST: usize = 8;

/// The key of no part.
pub const NONE: u32 = UNIQUE;

/// Calls `body` for each of `0..len`, where `len` is at most [`MOST`]. A GPU keeps an array in registers
/// only if each index is a constant, and the compiler does not unroll a loop with a large body.
#[inline(always)]
pub fn unrolled(len: usize, mut body: impl FnMut(usize)) {
    if const { !Selected::IS_DEVICE } {
        return (0..len).for_each(body);
    }
    macro_rules! steps {
        ($($at:literal)*) => { $(if $at < len { body($at) })* };
    }
    steps!(0 1 2 3 4 5 6 7);
}

/// The part that `key` stands for.
#[inline(always)]
pub fn part_of<O, C: Merge<O>>(key: u32) -> Part {
    Part { index: (key / C::PARTS as u32) as usize, word: (key % C::PARTS as u32) as usize }
}

/// Whether every part of `cells` has a key.
#[inline(always)]
pub fn have_keys<O, C: Merge<O>>(cells: &[C]) -> bool {
    (cells.len() as u64).saturating_mul(C::PARTS as u64) < NONE.into()
}

pub struct Batch<'a, O, C: Merge<O>> {
    cells: &'a [C],
    /// Each is [`NONE`], or the key of a part of `cells`.
    keys: [u32; MOST],
    partials: [C::Partial; MOST],
}

impl<'a, O, C: Merge<O>> Batch<'a, O, C> {
    pub const LEN: usize = match size_of::<C::Partial>() {
        ..=4 => MOST,
        5..=8 => 6,
        9..=16 => 4,
        _ => 2,
    };

    /// How many updates that is.
    const STEPS: usize = Self::LEN / C::MOST_CHANGED;

    /// Takes the next updates. The cells must [have keys](have_keys).
    #[inline(always)]
    pub fn take(cells: &'a [C], share: &mut Share<impl Updates<O, C>>) -> Self {
        let caller = share.caller;
        if Selected::IS_DEVICE && share.has_left(Self::STEPS) {
            // SAFETY: `gather` takes that many steps.
            Self::gather(
                cells,
                caller,
                #[inline(always)]
                || unsafe { share.step_unchecked() },
            )
        } else {
            Self::gather(
                cells,
                caller,
                #[inline(always)]
                || share.step(),
            )
        }
    }

    #[inline(always)]
    fn gather(
        cells: &'a [C],
        caller: Caller,
        mut step: impl FnMut() -> Option<(usize, C::Operand)>,
    ) -> Self {
        // Nothing here waits for a load. These are not `Option`s, because ptxas takes a register that may
        // stay unwritten to be in use from the kernel's start.
        let (mut indices, mut values) = ([0; MOST], [MaybeUninit::zeroed(); MOST]);
        let mut is_taken = [false; MOST];
        unrolled(
            Self::STEPS,
            #[inline(always)]
            |at| {
                if let Some((index, value)) = step() {
                    (indices[at], values[at], is_taken[at]) =
                        (index, MaybeUninit::new(value), true);
                }
            },
        );
        let (mut largest, mut has_any) = (0, false);
        unrolled(
            Self::STEPS,
            #[inline(always)]
            |at| {
                (largest, has_any) = (indices[at].max(largest), has_any | is_taken[at]);
            },
        );
        if has_any {
            cell_at(cells, largest, caller);
        }
        let mut batch = Self { cells, keys: [NONE; MOST], partials: [C::empty(); MOST] };
        unrolled(
            Self::STEPS,
            #[inline(always)]
            |at| {
                if !is_taken[at] {
                    return;
                }
                let (index, first) = (indices[at], at * C::MOST_CHANGED);
                // SAFETY: even the largest index is in range, and the value has been written.
                let (cell, value) =
                    unsafe { (cells.get_unchecked(index), values[at].assume_init()) };
                cell.split(
                    value,
                    #[inline(always)]
                    |word, partial| {
                        let key = (index * C::PARTS + word) as u32;
                        if C::MOST_CHANGED == 1 || batch.keys[first] == NONE {
                            (batch.keys[first], batch.partials[first]) = (key, partial);
                        } else {
                            (batch.keys[first + 1], batch.partials[first + 1]) = (key, partial);
                        }
                    },
                );
            },
        );
        batch
    }

    /// The batch of each `entry` that `is_valid`. Every entry is read, so that the loads overlap.
    #[inline(always)]
    pub fn of_entries(
        cells: &'a [C],
        entry: impl Fn(usize) -> (u32, C::Partial),
        is_valid: impl Fn(usize) -> bool,
    ) -> Self {
        let (mut batch, mut largest) =
            (Self { cells, keys: [NONE; MOST], partials: [C::empty(); MOST] }, 0);
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| (batch.keys[at], batch.partials[at]) = entry(at),
        );
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| {
                largest = batch.keys[at].max(largest);
                batch.keys[at] = if is_valid(at) { batch.keys[at] } else { NONE };
            },
        );
        assert!(
            part_of::<O, C>(largest).index < cells.len(),
            "a scatter's scratch memory was overwritten"
        );
        batch
    }

    /// Merges the updates of adjacent lanes to the same part, if the batch's first ones show that it pays.
    #[inline(always)]
    pub fn merge_runs(&mut self, arena: Arena) {
        let Some(warp) = arena.converged_warp() else { return };
        if Runs::find(warp, self.keys[0]).is_none() {
            return;
        }
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| {
                let Some(runs) = Runs::find(warp, self.keys[at]) else { return };
                if !runs.merge(C::monoid().op, self.partials[at].as_mut()) {
                    self.keys[at] = NONE;
                }
            },
        );
    }

    /// Merges each update into the next, if that is to the same part.
    #[inline(always)]
    pub fn merge_repeats(&mut self) {
        if C::CAN_WRAP {
            return;
        }
        unrolled(
            Self::LEN - 1,
            #[inline(always)]
            |at| {
                if self.keys[at] == self.keys[at + 1] {
                    let earlier = self.partials[at];
                    for (later, &earlier) in
                        self.partials[at + 1].as_mut().iter_mut().zip(earlier.as_ref())
                    {
                        *later = C::monoid().op.apply(earlier, *later);
                    }
                    self.keys[at] = NONE;
                }
            },
        );
    }

    /// Calls `look_up` on every key, [`NONE`] included. With no branch between them, its loads overlap.
    #[inline(always)]
    pub fn map_keys(&self, look_up: impl Fn(u32) -> u32) -> [u32; MOST] {
        let mut found = [0; MOST];
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| found[at] = look_up(self.keys[at]),
        );
        found
    }

    /// [`retain`](Self::retain) that keeps them all.
    #[inline(always)]
    pub fn for_each(&mut self, mut visit: impl FnMut(usize, &C, u32, C::Partial)) {
        self.retain(
            #[inline(always)]
            |at, cell, key, partial| {
                visit(at, cell, key, partial);
                true
            },
        );
    }

    /// Passes `keep` each update's place in the batch, its cell, its key and its partial. It drops those
    /// for which that returns `false`.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(usize, &C, u32, C::Partial) -> bool) {
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| {
                let key = self.keys[at];
                if key == NONE {
                    return;
                }
                // SAFETY: the batch's indices have been checked, and a key can only be smaller than the real one.
                let cell = unsafe { self.cells.get_unchecked(part_of::<O, C>(key).index) };
                if !keep(at, cell, key, self.partials[at]) {
                    self.keys[at] = NONE;
                }
            },
        );
    }
}
