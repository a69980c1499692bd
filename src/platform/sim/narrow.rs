//! The 32-bit word through which a GPU updates an 8- or 16-bit cell.
//!
//! The real neighbours may lie outside the cell's allocation, and the model has no accesses of mixed
//! sizes. So they are made up, and each write is checked to leave them as they were.

use super::Sim;
use super::word::SimWord;
use crate::bits::{Bits, Op};
use crate::contract::{Returned, Word};
use crate::sim::Kernel;
use core::sync::atomic::Ordering;

/// Each byte has both zeros and ones, so that any stray operand or carry would change it.
const NEIGHBOURS: u32 = 0x5a5a_5a5a;

#[derive(Clone, Copy)]
pub struct Surround<B> {
    cell: SimWord<B>,
    kernel: Kernel,
    shift: u32,
}

impl<B: Bits> Surround<B> {
    pub fn new(cell: SimWord<B>, kernel: Kernel, shift: u32) -> Self {
        Self { cell, kernel, shift }
    }

    fn surround(self, value: B) -> u32 {
        let position = |value: B| (value.widen() as u32) << self.shift;
        NEIGHBOURS & !position(B::narrow(u128::MAX)) | position(value)
    }

    fn extract(self, word: u32) -> B {
        let value = B::narrow((word >> self.shift).into());
        assert_eq!(self.surround(value), word, "a narrow operation has changed its neighbours");
        value
    }

    fn exchange(self, words: [u32; 2], orders: [Ordering; 2], weak: bool) -> Result<u32, u32> {
        let values = words.map(|word| self.extract(word));
        let result = self.cell.exchange(self.kernel, values, orders, weak);
        result.map(|old| self.surround(old)).map_err(|old| self.surround(old))
    }
}

impl<B: Bits> Word for Surround<B> {
    type Bits = u32;
    type Platform = Sim;

    fn load(self, order: Ordering) -> u32 {
        self.surround(self.cell.load(order))
    }

    fn compare_exchange(
        self,
        old: u32,
        new: u32,
        set: Ordering,
        get: Ordering,
    ) -> Result<u32, u32> {
        self.exchange([old, new], [set, get], false)
    }

    /// Its spurious failures stand for a neighbour that changes.
    fn compare_exchange_weak(
        self,
        old: u32,
        new: u32,
        set: Ordering,
        get: Ordering,
    ) -> Result<u32, u32> {
        self.exchange([old, new], [set, get], true)
    }

    fn fence(self, order: Ordering) {
        self.cell.fence(order);
    }

    fn backs_off(self) -> bool {
        true
    }

    fn rmw<R: Returned<u32>>(self, op: Op, operand: u32, order: Ordering) -> R {
        let step = |old| self.extract(self.surround(old).apply(op, operand));
        R::from_old(self.surround(self.cell.apply(self.kernel, order, step)))
    }
}
