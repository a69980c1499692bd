//! The coroutine that runs one thread, and how it gives way to the others.

use super::Slot;
use super::grid::Grid;
use super::stacks;
use crate::launch::Item;
use crate::sim::Site;
use crate::sim::report::{self, Fault, Stopped};
use core::cell::{Cell, RefCell};
use core::ptr;
use corosensei::stack::DefaultStack;
use corosensei::{CoroutineResult, Yielder};
use std::boxed::Box;
use std::panic::{self, AssertUnwindSafe};
use std::{thread, thread_local};

/// The most steps that a thread's destructors may take as it unwinds. No other thread runs then, so
/// a destructor that waits for one would never end.
const MAX_UNWINDING_STEPS: u32 = 100_000;

thread_local! {
    /// The thread whose kernel code is running. It is null while the simulator's own code runs.
    static CURRENT: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

/// What a thread is resumed to do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Resume {
    Run,
    Unwind,
}

/// A thread suspends with a fault if it has found one, and returns one if it panicked.
pub struct Coroutine(corosensei::Coroutine<Resume, Option<Fault>, Option<Fault>>);

pub enum Turn {
    Suspended,
    Ended,
}

impl Coroutine {
    /// # Safety
    ///
    /// [`finish`](Self::finish) must be called before the borrows end.
    pub unsafe fn new(
        grid: &RefCell<Grid>,
        slot: Slot,
        stack: DefaultStack,
        kernel: &dyn Fn(Item),
    ) -> Self {
        let bounds = stacks::bounds(&stack);
        let (item, stack_floor) = {
            let grid = &mut *grid.borrow_mut();
            grid.tasks[slot].stack = bounds.clone();
            (
                Item::from_ids(grid.topology().ids(grid.tasks[slot].thread.id)),
                bounds.end - grid.stacks.size,
            )
        };
        let was_panicking = thread::panicking();
        let body = move |yielder: &Yielder<Resume, Option<Fault>>, _| {
            let (stopped, unwinding_steps) = Default::default();
            let context = Context {
                grid,
                slot,
                yielder,
                stack_floor,
                was_panicking,
                stopped,
                unwinding_steps,
            };
            CURRENT.set(ptr::from_ref(&context).cast());
            let result = panic::catch_unwind(AssertUnwindSafe(|| kernel(item)));
            CURRENT.set(ptr::null());
            let payload = result.err().filter(|_| !context.stopped.get())?;
            Some(report::kernel_panic(&grid.borrow(), slot, Some(&*payload)))
        };
        // SAFETY: after `finish` the body has returned, or never runs again.
        Self(unsafe { corosensei::Coroutine::with_stack_unchecked(stack, body) })
    }

    /// Runs the thread until it gives way or ends.
    pub fn resume(&mut self) -> Result<Turn, Fault> {
        match self.0.resume(Resume::Run) {
            CoroutineResult::Yield(None) => Ok(Turn::Suspended),
            CoroutineResult::Return(None) => Ok(Turn::Ended),
            CoroutineResult::Yield(Some(fault)) | CoroutineResult::Return(Some(fault)) => {
                Err(fault)
            }
        }
    }

    /// Unwinds the thread if it has not ended, and returns its stack. If a destructor does not end,
    /// the stack is leaked with all that is on it.
    pub fn finish(mut self) -> Option<DefaultStack> {
        if !self.0.done() && cfg!(panic = "unwind") {
            self.0.resume(Resume::Unwind);
        }
        if self.0.done() {
            return Some(self.0.into_stack());
        }
        core::mem::forget(self);
        None
    }
}

/// What a running thread knows of itself. It lives on the thread's stack.
pub struct Context<'a> {
    grid: &'a RefCell<Grid>,
    slot: Slot,
    yielder: &'a Yielder<Resume, Option<Fault>>,
    /// The lowest address that the kernel may use.
    stack_floor: usize,
    was_panicking: bool,
    /// Whether the launch has failed, and this thread has been told to unwind.
    stopped: Cell<bool>,
    unwinding_steps: Cell<u32>,
}

impl Context<'_> {
    #[inline]
    pub fn is_set() -> bool {
        !CURRENT.get().is_null()
    }

    /// Lends the calling thread's context. Meanwhile, atomics on this OS thread are the host's own.
    pub fn with<R>(body: impl FnOnce(&Context<'_>) -> R) -> R {
        struct Restore(*const ());

        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }

        let current = Restore(CURRENT.replace(ptr::null()));
        // SAFETY: the pointer is set only while the frame that holds the context is the caller's own.
        body(unsafe { current.0.cast::<Context<'_>>().as_ref() }.expect("this is not a kernel"))
    }

    pub fn inspect<R>(&self, look: impl FnOnce(&mut Grid, Slot) -> R) -> R {
        look(&mut self.grid.borrow_mut(), self.slot)
    }

    /// Perhaps lets other threads run, and then takes a step. Gives `None`, having done neither, in a
    /// thread that is unwinding. Does not return after a fault.
    pub fn step<R>(
        &self,
        site: Site,
        plain: bool,
        step: impl FnOnce(&mut Grid, Slot) -> Result<R, Fault>,
    ) -> Option<R> {
        if self.stopped.get() || thread::panicking() != self.was_panicking {
            self.count_unwinding_step();
            return None;
        }
        let gives_way = self.inspect(|grid, slot| {
            if ptr::from_ref(&site).addr() < self.stack_floor {
                return Err(report::stack_overflow(grid, slot, site));
            }
            grid.before_step(slot, site, plain)
        });
        if gives_way.unwrap_or_else(|fault| self.fail(fault)) {
            self.suspend();
        }
        let result = self.inspect(|grid, slot| {
            grid.model.now += 1;
            step(grid, slot)
        });
        Some(result.unwrap_or_else(|fault| self.fail(fault)))
    }

    /// A step that blocks the thread. Returns the reply that it is woken with.
    pub fn wait(
        &self,
        site: Site,
        arrive: impl FnOnce(&mut Grid, Slot) -> Result<(), Fault>,
    ) -> Option<u64> {
        // The thread gives way just after, so it need not do so before.
        self.step(site, true, arrive)?;
        self.suspend();
        Some(self.inspect(|grid, slot| grid.tasks[slot].reply[0]))
    }

    pub fn suspend(&self) {
        if self.yielder.suspend(None) == Resume::Unwind {
            self.unwind();
        }
    }

    fn fail(&self, fault: Fault) -> ! {
        self.yielder.suspend(Some(fault));
        self.unwind()
    }

    fn unwind(&self) -> ! {
        self.stopped.set(true);
        panic::resume_unwind(Box::new(Stopped))
    }

    #[cold]
    fn count_unwinding_step(&self) {
        self.unwinding_steps.set(self.unwinding_steps.get() + 1);
        while self.unwinding_steps.get() > MAX_UNWINDING_STEPS {
            // A second panic would abort, so the thread can only be left where it is.
            let is_first = !self.stopped.replace(true);
            let panic = || report::kernel_panic(&self.grid.borrow(), self.slot, None);
            self.yielder.suspend(is_first.then(panic));
        }
    }
}
