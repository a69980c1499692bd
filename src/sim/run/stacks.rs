//! The coroutines' stacks, which one check reuses from schedule to schedule.

use core::cell::{Cell, RefCell};
use core::ops::Range;
use core::{ptr, slice};
use corosensei::stack::{DefaultStack, Stack};
use std::collections::BTreeMap;
use std::io;
use std::sync::{Condvar, Mutex, PoisonError};
use std::vec::Vec;

/// Room below a kernel's share of its stack. A thread that runs into it is reported, where a guard
/// page would end the process. It costs only addresses until it is used.
const RESERVE: usize = 16 << 20;

/// A page of this byte lies this far into the reserve, which is more than the simulator's own frames
/// take. Code that goes past it writes to it, since the compiler probes each page of a large frame.
const CANARY: u8 = 0xa5;
const CANARY_DEPTH: usize = 128 << 10;
const CANARY_BYTES: usize = if cfg!(unix) { 4096 } else { 0 };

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
        // SAFETY: the stack is mapped and unused, and the advice changes none of its contents. Without
        // the advice, Linux may give each stack a whole huge page.
        unsafe {
            #[cfg(target_os = "linux")]
            libc::madvise(
                ptr::with_exposed_provenance_mut(start),
                end - start,
                libc::MADV_NOHUGEPAGE,
            );
            self.canary(&stack).write_bytes(CANARY, CANARY_BYTES);
        }
        self.bounds.borrow_mut().insert(start, end);
        Ok(stack)
    }

    pub fn put_back(&self, stack: DefaultStack) {
        self.free.borrow_mut().push(stack);
    }

    /// Whether a thread that has ended went far past its share of a stack between two steps.
    pub fn have_overflowed(&self) -> bool {
        self.free.borrow().iter().any(|stack| {
            // SAFETY: the page is in a stack that is mapped and is not running. The compiler cannot see
            // across the switch of stacks, so to it every byte is initialized.
            unsafe {
                slice::from_raw_parts(self.canary(stack), CANARY_BYTES) != [CANARY; CANARY_BYTES]
            }
        })
    }

    pub fn hold(&self, address: usize) -> bool {
        self.bounds.borrow().range(..=address).next_back().is_some_and(|(_, &end)| address < end)
    }

    fn canary(&self, stack: &DefaultStack) -> *mut u8 {
        ptr::with_exposed_provenance_mut(
            bounds(stack).end - self.size - CANARY_DEPTH - CANARY_BYTES,
        )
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
