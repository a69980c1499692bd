//! The coroutines' stacks, which one check reuses from schedule to schedule.

use core::cell::{Cell, RefCell};
use core::ops::Range;
use corosensei::stack::{DefaultStack, Stack};
use std::collections::BTreeMap;
use std::io;
use std::sync::{Condvar, Mutex, PoisonError};
use std::vec::Vec;

/// The most threads of a launch that can be resident at once.
pub const MAX_RESIDENT_THREADS: u32 = 16_384;

/// Room below a kernel's share of its stack, for the simulator's frames and for unwinding.
const RESERVE: usize = 384 << 10;

/// The stacks that checks may still reserve. A stack takes two of the 65,530 mappings that Linux lets
/// a process have, so large checks that run in parallel take turns.
static AVAILABLE: Mutex<u32> = Mutex::new(24_576);
static RELEASED: Condvar = Condvar::new();

pub struct Stacks {
    /// The bytes of each that a kernel may use.
    pub size: usize,
    reserved: Cell<u32>,
    free: RefCell<Vec<DefaultStack>>,
    /// The end of each stack, by its start.
    bounds: RefCell<BTreeMap<usize, usize>>,
}

impl Stacks {
    pub fn new(size: usize) -> Self {
        let (reserved, free, bounds) = Default::default();
        Self { size, reserved, free, bounds }
    }

    /// Waits until this check may have `count` stacks. None may be in use.
    pub fn reserve(&self, count: u32) {
        if count > self.reserved.get() {
            // Two checks that each kept their stacks while they waited for more could deadlock.
            self.release();
            let available = AVAILABLE.lock().unwrap_or_else(PoisonError::into_inner);
            let available = RELEASED.wait_while(available, |available| *available < count);
            *available.unwrap_or_else(PoisonError::into_inner) -= count;
            self.reserved.set(count);
        }
    }

    /// A stack, with a guard page below it.
    pub fn take(&self) -> io::Result<DefaultStack> {
        if let Some(stack) = self.free.borrow_mut().pop() {
            return Ok(stack);
        }
        let stack = DefaultStack::new(self.size + RESERVE)?;
        let Range { start, end } = bounds(&stack);
        self.bounds.borrow_mut().insert(start, end);
        Ok(stack)
    }

    pub fn put_back(&self, stack: DefaultStack) {
        self.free.borrow_mut().push(stack);
    }

    pub fn hold(&self, address: usize) -> bool {
        self.bounds.borrow().range(..=address).next_back().is_some_and(|(_, &end)| address < end)
    }

    fn release(&self) {
        self.free.borrow_mut().clear();
        self.bounds.borrow_mut().clear();
        *AVAILABLE.lock().unwrap_or_else(PoisonError::into_inner) += self.reserved.take();
        RELEASED.notify_all();
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        self.release();
    }
}

pub fn bounds(stack: &DefaultStack) -> Range<usize> {
    stack.limit().get()..stack.base().get()
}
