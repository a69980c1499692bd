//! For many cells: a direct-mapped table of the ones that prove hot.
//!
//! An entry has an owner, its partial, and a state. Hits raise the score in the state, a sample of
//! the misses halve it, and at zero the next of those takes the entry over. So a cell that turns hot
//! late gets in, and one that has cooled leaves.
//!
//! Threads come at any time, so there is no barrier at which to evict. Instead the state is also a
//! reader-writer lock: a hit pins the entry while it merges, and a takeover needs it unpinned. Nobody
//! waits for it. An update that cannot have the entry goes straight to memory.

use super::arena::{Arena, Slot};
use super::target::{Merge, Part};
use crate::Ordering::{Acquire, Relaxed, Release};
use crate::bits::Op;
use core::marker::PhantomData;

/// The owner of an entry that has none. Parts with this key or a higher one bypass the table.
const VACANT: u32 = u32::MAX;

// A state counts pins, up to a block's 1,024, in its low bits. The score is above the lock, and
// wraps harmlessly.
const PIN: u32 = 1;
const LOCK: u32 = 1 << 11;
const HIT: u32 = 1 << 12;

/// An array for each element of a partial, then the owners, then the states.
pub struct Table<O, C> {
    arena: Arena,
    entries: u32,
    /// Of the hash. It differs between blocks, so that two hot cells collide in few of them.
    seed: u32,
    target: PhantomData<(O, C)>,
}

impl<O, C: Merge<O>> Table<O, C> {
    /// The largest that fits, which may have no entries.
    #[inline(always)]
    pub fn fit(arena: Arena) -> Self {
        // The owners must stay aligned after partials of 2 bytes, which a 16-bit host has.
        let entries = (arena.bytes / (size_of::<C::Partial>() as u32 + 8)) & !1;
        let seed =
            arena.item.map_or(0, |item| item.block_id().into_iter().fold(0, u32::wrapping_add));
        Self { arena, entries, seed, target: PhantomData }
    }

    #[inline(always)]
    fn entry(&self, at: u32) -> Entry<O, C> {
        Entry { arena: self.arena, entries: self.entries, at, target: PhantomData }
    }

    #[inline(always)]
    fn entry_for(&self, key: u32) -> Entry<O, C> {
        let mixed = (key ^ self.seed).wrapping_mul(0x85eb_ca6b);
        let hash = u64::from((mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35));
        self.entry(((hash * u64::from(self.entries)) >> 32) as u32)
    }

    #[inline(always)]
    pub fn clear(&self) {
        self.arena.share_out(self.entries, |at| {
            self.entry(at).clear();
        });
    }

    /// Merges `partial` if it can. Applies to `cells` what is left over: itself, or what it evicted.
    ///
    /// A miss contests its entry if that is vacant, or if it `contests` any.
    ///
    /// # Safety
    ///
    /// The table has been cleared.
    #[inline(always)]
    pub unsafe fn offer(&self, cells: &[C], part: Part, partial: C::Partial, contests: bool) {
        let key = part.index * C::PARTS + part.word;
        let outgoing = match u32::try_from(key) {
            Ok(key) if key != VACANT && self.entries != 0 => {
                let (key, partial) = self.exchange(&cells[part.index], key, partial, contests);
                if key == VACANT {
                    return;
                }
                (key as usize, partial)
            }
            _ => (key, partial),
        };
        Self::apply(cells, outgoing);
    }

    /// Returns the key and partial that are left over, where `VACANT` stands for none.
    #[inline(always)]
    fn exchange(
        &self,
        cell: &C,
        key: u32,
        partial: C::Partial,
        contests: bool,
    ) -> (u32, C::Partial) {
        let entry = self.entry_for(key);
        let (mut outgoing, mut owner) = ((key, partial), entry.owner().load());
        if owner != key && (contests || owner == VACANT) {
            if entry.contest() {
                outgoing = entry.replace(key, partial);
                entry.state().rmw::<()>(Op::Sub, LOCK, Release);
            } else {
                // A lane with the same key may just have won.
                owner = entry.owner().load();
            }
        }
        if owner == key && entry.try_merge(cell, key as usize % C::PARTS, key, partial) {
            outgoing.0 = VACANT;
        }
        outgoing
    }

    /// Applies this thread's share of the entries.
    ///
    /// # Safety
    ///
    /// The table has been cleared.
    #[inline(always)]
    pub unsafe fn flush(&self, cells: &[C]) {
        self.arena.share_out(
            self.entries,
            #[inline(always)]
            |at| {
                let (key, partial) = self.entry(at).load();
                if key != VACANT {
                    Self::apply(cells, (key as usize, partial));
                }
            },
        );
    }

    #[inline(always)]
    fn apply(cells: &[C], (key, partial): (usize, C::Partial)) {
        C::apply(cells, Part { index: key / C::PARTS, word: key % C::PARTS }, partial);
    }
}

/// Entry `at` of a table. It is in range, and only `clear` uses one that has not been cleared.
struct Entry<O, C> {
    arena: Arena,
    entries: u32,
    at: u32,
    target: PhantomData<(O, C)>,
}

impl<O, C: Merge<O>> Entry<O, C> {
    #[inline(always)]
    fn element(&self, element: usize) -> Slot<C::Bits> {
        // SAFETY: the entry is in range, and callers pass the index of a partial's element.
        unsafe { self.arena.slot((element * size_of::<C::Bits>()) as u32 * self.entries, self.at) }
    }

    #[inline(always)]
    fn owner(&self) -> Slot<u32> {
        // SAFETY: the entry is in range, and an even number of partials leaves the owners aligned.
        unsafe { self.arena.slot(self.entries * size_of::<C::Partial>() as u32, self.at) }
    }

    #[inline(always)]
    fn state(&self) -> Slot<u32> {
        // SAFETY: as for `owner`.
        unsafe { self.arena.slot(self.entries * (size_of::<C::Partial>() as u32 + 4), self.at) }
    }

    #[inline(always)]
    fn load(&self) -> (u32, C::Partial) {
        let mut partial = C::empty();
        for (element, bits) in partial.as_mut().iter_mut().enumerate() {
            *bits = self.element(element).load();
        }
        (self.owner().load(), partial)
    }

    #[inline(always)]
    fn clear(&self) {
        self.owner().store(VACANT);
        self.state().store(0);
        for (element, &bits) in C::empty().as_ref().iter().enumerate() {
            self.element(element).store(bits);
        }
    }

    /// The caller holds the lock.
    #[inline(always)]
    fn replace(&self, owner: u32, mut partial: C::Partial) -> (u32, C::Partial) {
        for (element, bits) in partial.as_mut().iter_mut().enumerate() {
            *bits = self.element(element).rmw(Op::Swap, *bits, Relaxed);
        }
        (self.owner().rmw(Op::Swap, owner, Relaxed), partial)
    }

    /// Halves the score, or takes the lock if it is zero already. Returns whether it took the lock.
    #[inline(always)]
    fn contest(&self) -> bool {
        let state = self.state().load();
        let next = if state == 0 { LOCK } else { state / (2 * HIT) * HIT };
        state % HIT == 0 && self.state().exchange(state, next) && state == 0
    }

    /// Merges `partial`, unless the entry is being taken over or no longer belongs to `key`.
    #[inline(always)]
    fn try_merge(&self, cell: &C, word: usize, key: u32, partial: C::Partial) -> bool {
        let state: u32 = self.state().rmw(Op::Add, PIN, Acquire);
        let owned = (state & LOCK == 0) & (self.owner().load() == key);
        if owned {
            for (element, &operand) in partial.as_ref().iter().enumerate() {
                cell.merge(word, self.element(element), operand);
            }
        }
        self.state().rmw::<()>(Op::Add, HIT - PIN, Release);
        owned
    }
}
