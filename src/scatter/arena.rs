//! The private memory of one scatter: a block's, or one thread's.

use crate::bits::{Bits, Op};
use crate::contract::{Block as _, Operation, Platform, Returned, WholeWarp, Word};
use crate::launch::Item;
use crate::platform::Selected;
use crate::value::wide::Monoid;
use crate::{Ordering, Ordering::Relaxed, platform, scope::Block, space::Shared};

/// Bytes that are this scatter's own while it is open, aligned for any bits that it keeps there.
#[derive(Clone, Copy)]
pub struct Arena {
    start: *mut u8,
    /// Offsets have 32 bits, as each wider value would cost a GPU thread another register.
    pub bytes: u32,
    /// The calling thread, if its block shares the memory. Otherwise accesses are plain.
    pub item: Option<Item>,
}

impl Arena {
    /// # Safety
    ///
    /// While the arena or a copy is in use, the bytes must be writable and used by nothing else.
    /// With an `item` they must be its block's shared memory, and otherwise the thread's own.
    #[inline(always)]
    pub unsafe fn new(start: *mut u8, bytes: usize, item: Option<Item>) -> Self {
        Self { start, bytes: (bytes as u64).min(1 << 31) as u32, item }
    }

    #[inline(always)]
    pub fn is_shared(self) -> bool {
        self.item.is_some()
    }

    /// The calling thread's warp, if all its lanes are here now, and for this same arena.
    #[inline(always)]
    pub fn converged_warp(self) -> Option<impl WholeWarp> {
        self.item.and(Selected::block())?.converged_warp(self.start.addr() as u32)
    }

    /// The thread's number among those that share the arena.
    #[inline(always)]
    pub fn thread(self) -> u32 {
        self.item.map_or(0, Item::local_index)
    }

    /// Runs `body` on this thread's share of `0..len`.
    #[inline(always)]
    pub fn share_out(self, len: u32, mut body: impl FnMut(u32)) {
        let threads = self.item.map_or(1, |item| item.range().block_len());
        let mut next = self.thread();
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
    /// It must be within the arena and aligned, and be stored to before any other use.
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

    /// Combines `operand` into the slot, Relaxed, and tells `settle` the old value and the operand
    /// of each step that did so. Other threads may see the identity here meanwhile.
    #[inline(always)]
    pub fn combine(
        self,
        monoid: Monoid<impl Operation<B>, B>,
        mut operand: B,
        settle: Option<impl Fn(B, B)>,
    ) {
        let Monoid { op, identity } = monoid;
        if self.takes_conflicts_well(op) {
            // One instruction does it.
        } else if op.is_idempotent() {
            let old = self.load();
            if op.apply(old, operand) == old {
                return;
            }
        } else {
            // The add is a loop that repeats for lanes that merely share a bank, and a swap is not.
            // So take the value out, and put the sum back. Only what came in between needs the loop.
            let old = self.rmw(Op::Swap, identity, Relaxed);
            if let Some(settle) = &settle {
                settle(old, operand);
            }
            operand = self.rmw(Op::Swap, op.apply(old, operand), Relaxed);
            if operand == identity {
                return;
            }
        }
        match settle {
            Some(settle) => settle(self.rmw(op, operand, Relaxed), operand),
            None => self.rmw(op, operand, Relaxed),
        }
    }

    /// Whether `op` stays fast when a whole warp runs it here at once.
    #[inline(always)]
    pub fn takes_conflicts_well(self, op: impl Operation<B>) -> bool {
        self.word().is_none_or(|word| op.integer().is_some() && word.merges_in_hardware())
    }

    /// Replaces `current` with `new`, and returns whether it did. That acquires.
    #[inline(always)]
    pub fn exchange(self, current: B, new: B) -> bool {
        match self.word() {
            Some(word) => word.compare_exchange(current, new, Ordering::Acquire, Relaxed).is_ok(),
            None => self.load() == current && self.rmw::<B>(Op::Swap, new, Relaxed) == current,
        }
    }
}
