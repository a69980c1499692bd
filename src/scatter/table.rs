//! The strategy for many cells: a direct-mapped cache of the cells that are updated most often.
//!
//! An entry has the key of the part that owns it, a partial total, and a state that holds a score.
//! Each hit raises the score. A random sample of the misses halve it, and once it is zero, the next
//! sampled miss evicts the owner. So a cell that becomes popular late still gets an entry, and one
//! that is no longer updated loses it.
//!
//! Threads put updates at any time, so eviction cannot wait for a barrier. Instead, the state is
//! also a reader-writer lock. A hit pins the entry while it merges, and only an unpinned entry can
//! be evicted. No thread ever waits for this lock: an update that cannot get the entry goes
//! straight to memory.

use super::arena::{Arena, Slot};
use super::target::{Merge, Part};
use crate::Ordering::{Acquire, Relaxed, Release};
use crate::bits::Op;
use core::cell::Cell;
use core::marker::PhantomData;

/// The owner of an empty entry. Parts with this key or a higher one bypass the table.
const VACANT: u32 = u32::MAX;

// The low 11 bits of a state count pins, of which a block can hold up to 1,024. Then comes the lock
// bit, and then the score, which may wrap without harm.
const PIN: u32 = 1;
const LOCK: u32 = 1 << 11;
const HIT: u32 = 1 << 12;

/// 2^32 divided by the golden ratio. Its multiples are spread evenly and have no short period, so
/// sampling by them cannot fall into step with a pattern in the updates.
const GOLDEN: u32 = 0x9e37_79b9;

/// A miss in the table tries to evict the entry if its pseudo-random `u32` is below this, which is
/// one miss in four. Trying more often would slow down the lanes of the same warp that hit.
const EVICTION_THRESHOLD: u32 = 1 << 30;

/// The pseudo-random sequence that picks which misses try to evict an entry.
pub struct Sample(Cell<u32>);

impl Sample {
    /// All lanes of a warp get the same sequence, so for most puts the whole warp skips the eviction code.
    #[inline(always)]
    pub fn new(thread: u32) -> Self {
        Self(Cell::new((thread / 32).wrapping_mul(GOLDEN)))
    }

    #[inline(always)]
    pub fn may_evict(&self) -> bool {
        self.0.replace(self.0.get().wrapping_add(GOLDEN)) < EVICTION_THRESHOLD
    }
}

/// The table. It is laid out as one array for each element of a partial, then the owners, then the
/// states.
pub struct Table<O, C> {
    arena: Arena,
    entries: u32,
    /// The seed of the hash. It differs between blocks, so that two popular cells collide in only a
    /// few blocks.
    seed: u32,
    target: PhantomData<(O, C)>,
}

impl<O, C: Merge<O>> Table<O, C> {
    /// Makes the largest table that fits in `arena`. It may have no entries.
    #[inline(always)]
    pub fn fit(arena: Arena) -> Self {
        // A 16-bit host has partials of 2 bytes. An even number of entries keeps the owners after
        // them aligned.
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
        self.arena.for_each_in_share(self.entries, |at| {
            self.entry(at).clear();
        });
    }

    /// Merges `partial` into the table if it can, and otherwise passes it to `apply`. If it evicts
    /// another part's total, it passes that on instead.
    ///
    /// A miss always tries to take an empty entry. It tries to take an occupied one only if
    /// `may_evict` is true.
    ///
    /// # Safety
    ///
    /// The table must have been cleared.
    #[inline(always)]
    pub unsafe fn offer(
        &self,
        cell: &C,
        part: Part,
        partial: C::Partial,
        may_evict: bool,
        apply: impl Fn(Part, C::Partial),
    ) {
        let key = part.key::<O, C>();
        let outgoing = match u32::try_from(key) {
            Ok(key) if key != VACANT && self.entries != 0 => {
                let (key, partial) = self.merge_or_evict(cell, key, partial, may_evict);
                if key == VACANT {
                    return;
                }
                (key as usize, partial)
            }
            _ => (key, partial),
        };
        apply(Part::of::<O, C>(outgoing.0), outgoing.1);
    }

    /// Returns the key and the partial that still have to go to memory. The key is `VACANT` if
    /// there are none.
    #[inline(always)]
    fn merge_or_evict(
        &self,
        cell: &C,
        key: u32,
        partial: C::Partial,
        may_evict: bool,
    ) -> (u32, C::Partial) {
        let entry = self.entry_for(key);
        let (mut outgoing, mut owner) = ((key, partial), entry.owner().load());
        if owner != key && (may_evict || owner == VACANT) {
            if entry.try_evict() {
                outgoing = entry.replace(key, partial);
                entry.state().rmw::<()>(Op::Sub, LOCK, Release);
            } else {
                // A lane with the same key may have just taken the entry.
                owner = entry.owner().load();
            }
        }
        if owner == key && entry.try_merge(cell, key as usize % C::PARTS, key, partial) {
            outgoing.0 = VACANT;
        }
        outgoing
    }

    /// Passes this thread's share of the entries to `apply`.
    ///
    /// # Safety
    ///
    /// The table must have been cleared.
    #[inline(always)]
    pub unsafe fn flush(&self, apply: impl Fn(Part, C::Partial)) {
        self.arena.for_each_in_share(
            self.entries,
            #[inline(always)]
            |at| {
                let (key, partial) = self.entry(at).load();
                if key != VACANT {
                    apply(Part::of::<O, C>(key as usize), partial);
                }
            },
        );
    }
}

/// Entry number `at` of a table. `at` is in range, and `clear` must be the first method called on
/// it.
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
        // SAFETY: the entry is in range, and the states are aligned because the owners are.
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

    /// Gives the entry a new owner and partial, and returns the old ones. The caller must hold the
    /// lock.
    #[inline(always)]
    fn replace(&self, owner: u32, mut partial: C::Partial) -> (u32, C::Partial) {
        for (element, bits) in partial.as_mut().iter_mut().enumerate() {
            *bits = self.element(element).rmw(Op::Swap, *bits, Relaxed);
        }
        (self.owner().rmw(Op::Swap, owner, Relaxed), partial)
    }

    /// Takes the lock if the score is zero, and otherwise halves the score. It does nothing if the
    /// entry is pinned or locked. Returns whether it took the lock.
    #[inline(always)]
    fn try_evict(&self) -> bool {
        let state = self.state().load();
        let next = if state == 0 { LOCK } else { state / (2 * HIT) * HIT };
        state % HIT == 0 && self.state().compare_exchange(state, next) && state == 0
    }

    /// Merges `partial`, unless the entry is being evicted or no longer belongs to `key`. Returns
    /// whether it merged.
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
