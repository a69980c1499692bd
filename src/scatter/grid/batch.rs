//! The few updates that a thread takes at once, so that their loads overlap.

use crate::contract::{Operation, Platform, Warp, WholeWarp};
use crate::platform::Selected;
use crate::scatter::arena::Arena;
use crate::scatter::partials::Place;
use crate::scatter::runs::{Runs, UNIQUE};
use crate::scatter::target::{Merge, Part};

/// The longest batch. With more, a thread would run out of registers.
pub const MOST: usize = 8;

/// Keys that differ only below this are in one line of memory, where atomics coalesce.
const NEAR: u32 = 32;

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
    pub const STEPS: usize = Self::LEN / C::MOST_CHANGED;

    #[inline(always)]
    pub fn empty(cells: &'a [C]) -> Self {
        Self { cells, keys: [NONE; MOST], partials: [C::empty(); MOST] }
    }

    /// # Safety
    ///
    /// `part` must belong to one of the cells, which must [have keys](have_keys).
    #[inline(always)]
    pub unsafe fn put(&mut self, at: usize, part: Part, partial: C::Partial) {
        (self.keys[at], self.partials[at]) = (part.key::<O, C>() as u32, partial);
    }

    /// Puts the parts of the batch's update number `at`.
    ///
    /// # Safety
    ///
    /// `index` must be one of the cells, which must [have keys](have_keys).
    #[inline(always)]
    pub unsafe fn split(&mut self, at: usize, index: usize, value: C::Operand) {
        let first = at * C::MOST_CHANGED;
        // SAFETY: the caller's promise, and `split` yields valid words.
        unsafe {
            self.cells.get_unchecked(index).split(
                value,
                #[inline(always)]
                |word, partial| {
                    if C::MOST_CHANGED == 1 || self.keys[first] == NONE {
                        self.put(first, Part { index, word }, partial);
                    } else {
                        self.put(first + 1, Part { index, word }, partial);
                    }
                },
            );
        }
    }

    /// The batch of each `entry` that `is_valid`. Every entry is read, so that the loads overlap.
    #[inline(always)]
    pub fn of_entries(
        cells: &'a [C],
        entry: impl Fn(usize) -> (u32, C::Partial),
        is_valid: impl Fn(usize) -> bool,
    ) -> Self {
        let (mut batch, mut largest) = (Self::empty(cells), 0);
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
            Part::of::<O, C>(largest as usize).index < cells.len(),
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
        self.merge_repeats();
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| {
                // With long runs, only the last update is left.
                if !warp.any(self.keys[at] != NONE) {
                    return;
                }
                let Some(runs) = Runs::find(warp, self.keys[at]) else { return };
                if !runs.merge(C::monoid().op, self.partials[at].as_mut()) {
                    self.keys[at] = NONE;
                }
            },
        );
    }

    /// Whether a sample of the updates are all to one part.
    #[inline(always)]
    pub fn repeats(&self) -> bool {
        (self.keys[0] == self.keys[Self::LEN / 2]) & (self.keys[0] == self.keys[Self::LEN - 1])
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
    pub fn map_keys<T: Copy>(&self, unused: T, look_up: impl Fn(u32) -> T) -> [T; MOST] {
        let mut found = [unused; MOST];
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| found[at] = look_up(self.keys[at]),
        );
        found
    }

    /// Whether this thread's first update is close to that of the lane below it.
    #[inline(always)]
    pub fn is_near_neighbour(&self, arena: Arena) -> bool {
        let Some(warp) = arena.converged_warp() else { return false };
        (warp.shuffle_up(self.keys[0], 1) ^ self.keys[0]) < NEAR
    }

    /// Passes `visit` each update's number in the batch, its cell, its key and its partial.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, &C, u32, C::Partial)) {
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| {
                let key = self.keys[at];
                if key != NONE {
                    // SAFETY: the batch's indices have been checked.
                    let cell =
                        unsafe { self.cells.get_unchecked(Part::of::<O, C>(key as usize).index) };
                    visit(at, cell, key, self.partials[at]);
                }
            },
        );
    }

    /// Merges each update that has one of `places`, and drops it.
    ///
    /// # Safety
    ///
    /// The place of an update must be none, or fit for [`Place::merge`] in `arena`.
    #[inline(always)]
    pub unsafe fn merge_into(&mut self, arena: Arena, places: [Place; MOST]) {
        unrolled(
            Self::LEN,
            #[inline(always)]
            |at| {
                let (key, place) = (self.keys[at], places[at]);
                self.keys[at] = if place.is_some() { NONE } else { key };
                if place.is_some() & (key != NONE) {
                    let part = Part::of::<O, C>(key as usize);
                    // SAFETY: the caller's promise, and the batch's indices have been checked.
                    unsafe {
                        place.merge(
                            arena,
                            self.cells.get_unchecked(part.index),
                            part.word,
                            self.partials[at],
                        )
                    }
                }
            },
        );
    }
}
