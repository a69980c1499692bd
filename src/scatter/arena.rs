//! The private memory in which a scatter merges updates. It belongs to one block, or to one thread.

use crate::bits::{Bits, Op};
use crate::contract::{Block as _, Operation, Platform, Returned, WholeWarp, Word};
use crate::launch::Item;
use crate::platform::Selected;
use crate::value::wide::Monoid;
use crate::{Ordering, Ordering::Relaxed, platform, scope::Block, space::Shared};

/// Memory that only this scatter uses while it is open. It is aligned for everything that is stored
/// in it.
#[derive(Clone, Copy)]
pub struct Arena {
    start: *mut u8,
    /// The size. Offsets have 32 bits, because each 64-bit one would cost a GPU thread another
    /// register.
    pub bytes: u32,
    /// The calling thread, if its whole block shares the memory. If it is `None`, accesses are not
    /// atomic.
    pub item: Option<Item>,
}

impl Arena {
    /// # Safety
    ///
    /// While the arena or a copy of it is in use, the bytes must be writable and used by nothing
    /// else. With an `item`, they must be in its block's shared memory. Without one, only this
    /// thread may use them.
    #[inline(always)]
    pub unsafe fn new(start: *mut u8, bytes: usize, item: Option<Item>) -> Self {
        Self { start, bytes: (bytes as u64).min(1 << 31) as u32, item }
    }

    #[inline(always)]
    pub fn is_shared(self) -> bool {
        self.item.is_some()
    }

    /// Returns the calling thread's warp, if all its lanes are converged at this call with the same
    /// arena.
    #[inline(always)]
    pub fn converged_warp(self) -> Option<impl WholeWarp> {
        self.item.and(Selected::block())?.converged_warp(self.start.addr() as u32)
    }

    /// The thread's number among those that share the arena.
    #[inline(always)]
    pub fn thread(self) -> u32 {
        self.item.map_or(0, Item::local_index)
    }

    /// How many threads share the arena.
    #[inline(always)]
    pub fn threads(self) -> u32 {
        self.item.map_or(1, |item| item.range().block_len())
    }

    /// The arena without its first `bytes`. Skipping a multiple of 16 keeps it aligned.
    #[inline(always)]
    pub fn skip(self, bytes: u32) -> Self {
        let bytes = bytes.min(self.bytes);
        Self { start: self.start.wrapping_add(bytes as usize), bytes: self.bytes - bytes, ..self }
    }

    /// Runs `body` on this thread's share of `0..len`.
    #[inline(always)]
    pub fn for_each_in_share(self, len: u32, mut body: impl FnMut(u32)) {
        let (mut next, threads) = (self.thread(), self.threads());
        while next < len {
            body(next);
            next += threads;
        }
    }

    #[inline(always)]
    pub fn barrier(self) {
        if let Some(item) = self.item {
            item.barrier();
        }
    }

    /// Element `index` of the array of `B` that starts `offset` bytes in.
    ///
    /// # Safety
    ///
    /// The element must be aligned and within the arena, and its first use must be a store.
    #[inline(always)]
    pub unsafe fn slot<B>(self, offset: u32, index: u32) -> Slot<B> {
        let offset = offset + index * size_of::<B>() as u32;
        // SAFETY: the caller's promise.
        Slot { ptr: unsafe { self.start.add(offset as usize).cast() }, shared: self.is_shared() }
    }
}

/// One word of an [`Arena`].
#[derive(Clone, Copy)]
pub struct Slot<B> {
    ptr: *mut B,
    shared: bool,
}

impl<B: Bits> Slot<B> {
    #[inline(always)]
    fn word(self) -> Option<impl Word<Bits = B>> {
        if !self.shared {
            return None;
        }
        // SAFETY: the slot is valid, is in shared memory, and is only accessed atomically.
        Some(unsafe { platform::word::<B, Block, Shared>(self.ptr) })
    }

    #[inline(always)]
    pub fn load(self) -> B {
        match self.word() {
            Some(word) => word.load(Relaxed),
            // SAFETY: the slot is valid, written, and this thread's alone.
            None => unsafe { self.ptr.read() },
        }
    }

    #[inline(always)]
    pub fn store(self, value: B) {
        match self.word() {
            Some(word) => word.store(value, Relaxed),
            // SAFETY: the slot is valid, and this thread's alone.
            None => unsafe { self.ptr.write(value) },
        }
    }

    #[inline(always)]
    pub fn rmw<R: Returned<B>>(self, op: impl Operation<B>, operand: B, order: Ordering) -> R {
        if let Some(word) = self.word() {
            return op.run(word, operand, order);
        }
        let old = self.load();
        self.store(op.apply(old, operand));
        R::from_old(old)
    }

    /// Combines `operand` into the slot, with Relaxed ordering. That can take two steps, and
    /// `on_combine` is called with the old value and the operand of each. In between, other threads
    /// may see the identity in the slot.
    #[inline(always)]
    pub fn combine(
        self,
        monoid: Monoid<impl Operation<B>, B>,
        mut operand: B,
        on_combine: Option<impl Fn(B, B)>,
    ) {
        let Monoid { op, identity } = monoid;
        if self.is_fast_under_conflicts(op) {
            // The single instruction at the end is enough.
        } else if op.is_idempotent() {
            let old = self.load();
            if op.apply(old, operand) == old {
                return;
            }
        } else {
            // This add is a compare-exchange loop, which retries even for lanes that only share a
            // memory bank. A swap never retries. So swap the value out, add to it, and swap the sum
            // back in. The loop is then needed only for what other threads added between the two
            // swaps.
            let old = self.rmw(Op::Swap, identity, Relaxed);
            if let Some(on_combine) = &on_combine {
                on_combine(old, operand);
            }
            operand = self.rmw(Op::Swap, op.apply(old, operand), Relaxed);
            if operand == identity {
                return;
            }
        }
        match on_combine {
            Some(on_combine) => on_combine(self.rmw(op, operand, Relaxed), operand),
            None => self.rmw(op, operand, Relaxed),
        }
    }

    /// Whether `op` stays fast when a whole warp runs it on this slot at once.
    #[inline(always)]
    pub fn is_fast_under_conflicts(self, op: impl Operation<B>) -> bool {
        self.word().is_none_or(|word| op.integer().is_some() && word.merges_in_hardware())
    }

    /// A compare-exchange that acquires if it succeeds. Returns whether it did.
    #[inline(always)]
    pub fn compare_exchange(self, current: B, new: B) -> bool {
        match self.word() {
            Some(word) => word.compare_exchange(current, new, Ordering::Acquire, Relaxed).is_ok(),
            None => self.load() == current && self.rmw::<B>(Op::Swap, new, Relaxed) == current,
        }
    }
}
