//! A word of memory with a GPU's instructions, on loom's atomics.

use super::plan::{self, Access};
use super::{Model, flushing};
use crate::bits::{Bits, Format, Op, Subnormals};
use crate::contract::{Returned, Word};
use core::cell::Cell;
use core::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, SeqCst};
use loom::sync::atomic::{AtomicU32, fence};

/// No test stores this value. A compare-exchange that expects it always fails and returns the
/// newest value, whereas a load may return an older one.
const UNUSED: u32 = 0x5eed_c0de;

/// A fault that a control plants in the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// A compare-exchange is a load and then a store.
    TornExchange,
    /// Every access is Relaxed.
    NoOrdering,
    /// The fences of each ordering are left out, and only the instruction's own ordering remains.
    NoFences,
    /// A write of the value that is already there is skipped.
    SkipsIdleWrites,
    /// Every float add takes the instruction that flushes subnormals.
    AlwaysFlushes,
}

/// A kind of GPU.
#[derive(Clone, Copy, Debug)]
pub struct Machine {
    /// Whether instructions carry orderings, as from sm_70 on.
    instructions_order: bool,
    /// Whether loops load again after a failure.
    backs_off: bool,
    /// How many weak compare-exchanges on each word fail spuriously. Loom's own never do.
    spurious_failures: u32,
    flaw: Option<Flaw>,
}

impl Machine {
    pub const NEW: Self =
        Self { instructions_order: true, backs_off: true, spurious_failures: 0, flaw: None };
    pub const OLD: Self = Self { instructions_order: false, ..Self::NEW };
    pub const ALL: [Self; 3] =
        [Self::NEW, Self::OLD, Self { backs_off: false, spurious_failures: 2, ..Self::NEW }];

    pub const fn with(self, flaw: Flaw) -> Self {
        Self { flaw: Some(flaw), ..self }
    }

    pub fn word(self, value: u32) -> Memory {
        let spurious_failures = Cell::new(self.spurious_failures);
        let turnstile = AtomicU32::new(0);
        Memory { word: AtomicU32::new(value), turnstile, machine: self, spurious_failures }
    }
}

/// One word. A reference to it is a [`Word`].
pub struct Memory {
    word: AtomicU32,
    turnstile: AtomicU32,
    machine: Machine,
    spurious_failures: Cell<u32>,
}

impl Memory {
    fn has(&self, flaw: Flaw) -> bool {
        self.machine.flaw == Some(flaw)
    }

    /// Loom treats SeqCst accesses as weaker than they are. Its fences are exact, and the plan uses
    /// SeqCst only in fences.
    fn ordered<R>(&self, access: Access, order: Ordering, step: impl FnOnce(Ordering) -> R) -> R {
        let order = if self.has(Flaw::NoOrdering) { Relaxed } else { order };
        let fence = || {
            if !self.has(Flaw::NoFences) {
                fence(SeqCst);
            }
        };
        // Loom looks for races only with the last access to an atomic, so a thread's own load would
        // hide another thread's. This failing compare-exchange races with every other step, and
        // orders nothing.
        let step = |own| {
            self.turnstile.compare_exchange(1, 1, Relaxed, Relaxed).unwrap_err();
            step(own)
        };
        plan::ordered(self.machine.instructions_order, access, order, fence, step)
    }

    /// One `atom` instruction, which stores `f(old)` unless that is `None`.
    fn atom(&self, order: Ordering, f: impl Fn(u32) -> Option<u32>) -> u32 {
        let f = |old| f(old).filter(|&new| new != old || !self.has(Flaw::SkipsIdleWrites));
        self.ordered(Access::ReadWrite, order, |own| {
            let read = if matches!(own, Acquire | AcqRel) { Acquire } else { Relaxed };
            // No other thread gets a turn between the two steps.
            loom::stop_exploring();
            let old = self.word.compare_exchange(UNUSED, 0, Relaxed, read).unwrap_err();
            if let Some(new) = f(old) {
                self.word.compare_exchange(old, new, own, read).unwrap();
            }
            loom::explore();
            old
        })
    }
}

impl Word for &Memory {
    type Bits = u32;
    type Platform = Model;

    const NATIVE_MIN_MAX: bool = true;

    fn load(self, order: Ordering) -> u32 {
        self.ordered(Access::Read, order, |own| self.word.load(own))
    }

    fn store(self, value: u32, order: Ordering) {
        self.ordered(Access::Write, order, |own| self.word.store(value, own));
    }

    fn compare_exchange(
        self,
        current: u32,
        new: u32,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u32, u32> {
        let old = if self.has(Flaw::TornExchange) {
            let old = self.word.load(Relaxed);
            if old == current {
                self.word.swap(new, Relaxed);
            }
            old
        } else {
            self.atom(plan::strongest(success, failure), |old| (old == current).then_some(new))
        };
        if old == current { Ok(old) } else { Err(old) }
    }

    fn compare_exchange_weak(
        self,
        current: u32,
        new: u32,
        success: Ordering,
        failure: Ordering,
    ) -> Result<u32, u32> {
        let Some(left) = self.spurious_failures.get().checked_sub(1) else {
            return self.compare_exchange(current, new, success, failure);
        };
        self.spurious_failures.set(left);
        Err(self.load(failure))
    }

    fn fence(self, order: Ordering) {
        if !self.has(Flaw::NoOrdering) && !self.has(Flaw::NoFences) {
            fence(order);
        }
    }

    fn backs_off(self) -> bool {
        self.machine.backs_off
    }

    fn rmw<R: Returned<u32>>(self, op: Op, operand: u32, order: Ordering) -> R {
        R::from_old(self.atom(order, |old| Some(old.apply(op, operand))))
    }

    fn add_float<F: Format<Bits = u32>, R: Returned<u32>>(
        self,
        operand: u32,
        order: Ordering,
        subnormals: Subnormals,
    ) -> R {
        let flush = |bits| if f32::from_bits(bits).is_subnormal() { bits & 1 << 31 } else { bits };
        let sum = |old| Some(flush(F::sum(flush(old), flush(operand))));
        let instruction = || R::from_old(self.atom(order, sum));
        if subnormals == Subnormals::MayFlush || self.has(Flaw::AlwaysFlushes) {
            return instruction();
        }
        flushing::add::<F, Self, R>(self, operand, order, instruction)
    }
}
