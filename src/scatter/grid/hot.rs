//! A table that takes the most often updated cells out of a block's updates.
//!
//! Its owners are elected from one batch of each thread. A part wins its entry by reaching it twice in a
//! row, which favours it by the square of its share. The owners then stay fixed, so a hit needs no lock.
//! If the election finds no more repeats than uniform indices would give, the table stays off.

use super::batch::{Batch, NONE};
use crate::Ordering::Relaxed;
use crate::bits::Op;
use crate::scatter::arena::{Arena, Slot};
use crate::scatter::copies::Copies;
use crate::scatter::partials::{Partials, Place};
use crate::scatter::target::{Merge, Part};
use core::marker::PhantomData;

/// One election sees too few updates to fill more entries than this.
const MOST_ENTRIES: u32 = 2048;

/// It is laid out as the owners' keys, the last key to reach each entry, and then the partials.
pub struct Hot<O, C> {
    arena: Arena,
    /// The number of entries is 2^32 shifted right by this.
    shift: u32,
    /// The number of copies of each partial, which is a power of two.
    copies: u32,
    /// It differs between blocks and between elections, so that two popular cells seldom collide.
    multiplier: u32,
    /// Whether the arena has room for the table.
    exists: bool,
    is_on: bool,
    target: PhantomData<(O, C)>,
}

impl<O, C: Merge<O>> Hot<O, C> {
    /// Takes at most `bytes` for a table, and returns it and the rest of the arena. An operation that is
    /// slow under conflicts gets `copies` of each partial.
    #[inline(always)]
    pub fn fit(arena: Arena, bytes: u32, copies: u32, seed: u32) -> (Self, Arena) {
        let copies = if Copies::<O, C>::is_fast_under_conflicts(arena) { 1 } else { copies };
        let entry_bytes = 8 + copies * size_of::<C::Partial>() as u32;
        let room = (bytes.min(arena.bytes) / entry_bytes).min(MOST_ENTRIES);
        // A multiple of 4 entries is a multiple of 16 bytes, so the rest stays aligned.
        let (exists, shift) = (room >= 4, room.max(4).leading_zeros() + 1);
        let multiplier = seed.wrapping_mul(0x06c6_25da).wrapping_add(0x9e37_79b1);
        let hot =
            Self { arena, shift, copies, multiplier, exists, is_on: false, target: PhantomData };
        let rest = arena.skip(if exists { hot.entries() * entry_bytes } else { 0 });
        (hot, rest)
    }

    /// Picks the owners from the block's batches, whose indices are below `cells`. Every thread of the
    /// block calls it together, and the table must be off.
    #[inline(always)]
    pub fn elect(&mut self, batch: &Batch<'_, O, C>, cells: u32) {
        let (Some(item), true) = (self.arena.item, self.exists) else { return };
        let (entries, threads, mut has_repeat) = (self.entries(), self.arena.threads(), false);
        self.multiplier = self.multiplier.wrapping_mul(0x2c92_77b5);
        // SAFETY: each slot is in range, and is written before a barrier and read after it.
        unsafe {
            self.arena.for_each_in_share(entries, |at| {
                self.owner(at).store(NONE);
                self.owner(entries + at).store(NONE);
            });
            item.barrier();
            batch.for_each(
                #[inline(always)]
                |_, _, key, _| {
                    let at = self.entry_for(key);
                    if self.owner(entries + at).rmw::<u32>(Op::Swap, key, Relaxed) == key {
                        self.owner(at).store(key);
                        has_repeat = true;
                    }
                },
            );
            // Half as many again as chance gives, or most of the threads.
            let by_chance = threads * Batch::<O, C>::LEN as u32 * entries / cells.max(1);
            self.is_on = item.barrier_count(has_repeat)
                > (by_chance * 3 / 2 + threads / 64).min(threads * 3 / 4);
            if self.is_on {
                self.partials().clear();
                item.barrier();
            }
        }
    }

    /// Merges the updates of the owners, and drops them from `batch`. It does the same for those that have a
    /// place `elsewhere`. Both kinds share one merge, so that a warp does not run it twice.
    ///
    /// # Safety
    ///
    /// `elsewhere` must be fit for [`Batch::merge_into`].
    #[inline(always)]
    pub unsafe fn absorb(&self, batch: &mut Batch<'_, O, C>, elsewhere: impl Fn(Part) -> Place) {
        // SAFETY: the caller's promise. Each entry is in range, and the election has written it.
        unsafe {
            let places = match self.is_on {
                false => batch.map_keys(
                    Place::NONE,
                    #[inline(always)]
                    |key| elsewhere(Part::of::<O, C>(key as usize)),
                ),
                true => batch.map_keys(
                    Place::NONE,
                    #[inline(always)]
                    |key| {
                        let (entry, other) =
                            (self.entry_for(key), elsewhere(Part::of::<O, C>(key as usize)));
                        if self.owner(entry).load() == key {
                            self.partials().place(entry)
                        } else {
                            other
                        }
                    },
                ),
            };
            batch.merge_into(self.arena, places);
        }
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.is_on
    }

    /// Passes the totals to `apply`, and turns the table off. Every thread of the block calls it together.
    #[inline(always)]
    pub fn flush(&mut self, cells: &[C], apply: impl Fn(Part, C::Partial)) {
        if !self.is_on {
            return;
        }
        self.is_on = false;
        self.arena.barrier();
        // SAFETY: each slot is in range, and the election has written it.
        self.arena.for_each_in_share(
            self.entries(),
            #[inline(always)]
            |at| unsafe {
                let key = self.owner(at).load();
                let part = Part::of::<O, C>(key as usize);
                if key == NONE {
                    return;
                }
                if let Some(total) = self.partials().total(at, cells, part) {
                    apply(part, total);
                }
            },
        );
    }

    #[inline(always)]
    fn entries(&self) -> u32 {
        (u32::MAX >> self.shift) + 1
    }

    #[inline(always)]
    fn entry_for(&self, key: u32) -> u32 {
        key.wrapping_mul(self.multiplier) >> self.shift
    }

    /// # Safety
    ///
    /// The table must exist, and `at` must be less than twice the number of entries.
    #[inline(always)]
    unsafe fn owner(&self, at: u32) -> Slot<u32> {
        // SAFETY: the caller's promise.
        unsafe { self.arena.slot(0, at) }
    }

    /// # Safety
    ///
    /// The table must exist.
    #[inline(always)]
    unsafe fn partials(&self) -> Partials<O, C> {
        // SAFETY: `fit` made room for them.
        unsafe { Partials::new(self.arena, 8 * self.entries(), self.entries(), self.copies) }
    }
}
