//! Telling that a kernel has freed a cell.
//!
//! One thread may free a cell, and another get its address for a new one. The allocator orders the
//! two, unseen, so their accesses would seem to race. Cells have no constructor or destructor to
//! hook, and the global allocator belongs to the user. So the simulator asks it for memory: any
//! address that it is given must have been free. That is slow, and so is done only after a fault.

use core::hint::black_box;
use core::iter;
use std::collections::BTreeSet;
use std::vec::Vec;

/// A survey probes at each of this many steps, and then ever more seldom.
const SURVEY_STEPS: u64 = 512;

/// The most allocations that a probe holds at once.
const MAX_HELD: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Probing {
    Off,
    /// At some steps, to learn whether the kernel frees cells at all.
    Survey,
    /// At every step. A survey turns into this once it finds a freed cell.
    Always,
}

pub struct HeapProbe {
    pub probing: Probing,
    /// The cells that may be on the heap.
    watched: BTreeSet<usize>,
    /// Its room is taken in advance, or it could itself be given a freed cell's memory.
    held: Vec<Vec<u8>>,
    steps: u64,
}

impl HeapProbe {
    pub fn new(probing: Probing) -> Self {
        let held = Vec::with_capacity(if probing == Probing::Off { 0 } else { MAX_HELD });
        Self { probing, watched: BTreeSet::new(), held, steps: 0 }
    }

    pub fn watch(&mut self, address: usize) {
        if self.probing != Probing::Off {
            self.watched.insert(address);
        }
    }

    /// Passes `forget` each watched address that proves to be free.
    #[inline]
    pub fn probe(&mut self, forget: impl FnMut(usize)) {
        if !self.watched.is_empty() {
            self.ask_allocator(forget);
        }
    }

    #[cold]
    fn ask_allocator(&mut self, mut forget: impl FnMut(usize)) {
        self.steps += 1;
        if self.probing == Probing::Survey && self.steps % self.steps.div_ceil(SURVEY_STEPS) != 0 {
            return;
        }
        // Allocators hand out the blocks of a size that were freed last, so try each size a few times.
        let larger = |&size: &usize| Some(if size < 1024 { size + 16 } else { size + size / 4 });
        for size in iter::successors(Some(8), larger).take_while(|&size| size <= 1 << 16) {
            let mut misses = 0;
            while misses < if size < 256 { 10 } else { 2 } && self.held.len() < MAX_HELD {
                let block = black_box(Vec::<u8>::with_capacity(size));
                let start = block.as_ptr().addr();
                self.held.push(block);
                misses += 1;
                while let Some(&address) = self.watched.range(start..start + size).next() {
                    self.watched.remove(&address);
                    forget(address);
                    (self.probing, misses) = (Probing::Always, 0);
                }
            }
        }
        self.held.clear();
    }
}
