//! The coroutine that runs one thread, and how it gives way to the others.

use super::{Run, stacks};
use crate::launch::Item;
use crate::sim::panic::{Stopped, kernel_panic};
use crate::sim::{Caller, misuse};
use core::cell::{Cell, RefCell};
use core::hash::Hasher;
use core::hint::black_box;
use core::ptr;
use corosensei::stack::DefaultStack;
use corosensei::{CoroutineResult, Yielder};
use device_atomic_sim::grid::{Call, Slot};
use device_atomic_sim::schedule::Step;
use device_atomic_sim::{Report, Site};
use rustc_hash::FxHasher;
use std::boxed::Box;
use std::panic::{self, AssertUnwindSafe};
use std::{thread, thread_local};

/// The most steps that a thread may take while its own panic unwinds, before that panic is reported.
/// No other thread runs until then.
const PANICKING_STEPS: u64 = 100_000;

/// The steps that a thread takes in one turn while the launch is being unwound.
const UNWINDING_STEPS: u64 = 100;

/// The bytes below a suspended thread's last frame that may hold its saved registers.
const SAVED_BYTES: usize = 2048;
/// The bytes below a kernel's last frame where the frames of its next access may lie.
const REUSED_BYTES: usize = 4096;

thread_local! {
    /// The thread whose kernel code is running. It is null while the simulator's own code runs.
    static CURRENT: Cell<*const ()> = const { Cell::new(ptr::null()) };
}

/// What a thread is resumed to do.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Run,
    /// Take one step on real memory, outside the model.
    Probe,
    Unwind,
}

/// Why a thread has suspended.
enum Pause {
    Turn,
    Fault(Report),
    /// Its state is on its stack, from this address up.
    State(usize),
}

pub struct Coroutine {
    /// It returns a fault if the thread panicked.
    inner: corosensei::Coroutine<Mode, Pause, Option<Report>>,
    stack_end: usize,
}

pub enum Turn {
    Suspended,
    /// The thread has a hash of its state for an exhaustive search, and must be resumed at once.
    State(u64),
    Ended,
}

impl Coroutine {
    /// # Safety
    ///
    /// The thread must have ended, or been [unwound](Self::unwind), before the borrows end.
    pub unsafe fn new(
        run: &RefCell<Run>,
        slot: Slot,
        stack: DefaultStack,
        kernel: &dyn Fn(Item),
    ) -> Self {
        let bounds = stacks::bounds(&stack);
        let (item, stack_floor) = {
            let run = &mut *run.borrow_mut();
            run.threads[slot].stack = bounds.clone();
            (Item::from_ids(run.ids(slot)), bounds.end - run.stacks.size)
        };
        let was_panicking = thread::panicking();
        let body = move |yielder: &Yielder<Mode, Pause>, _| {
            let context = Context {
                run,
                slot,
                yielder,
                stack_floor,
                was_panicking,
                is_exhaustive: run.borrow().grid.is_exhaustive,
                mode: Cell::new(Mode::Run),
                unwinding_steps: Cell::new(0),
            };
            CURRENT.set(ptr::from_ref(&context).cast());
            let result = panic::catch_unwind(AssertUnwindSafe(|| kernel(item)));
            CURRENT.set(ptr::null());
            let payload = result.err().filter(|_| context.mode.get() != Mode::Unwind)?;
            Some(kernel_panic(&run.borrow(), slot, Some(&*payload)))
        };
        // SAFETY: the caller sees to it that the body returns while its borrows last.
        let inner = unsafe { corosensei::Coroutine::with_stack_unchecked(stack, body) };
        Self { inner, stack_end: bounds.end }
    }

    /// Runs the thread until it suspends or ends.
    pub fn resume(&mut self) -> Result<Turn, Report> {
        match self.inner.resume(Mode::Run) {
            CoroutineResult::Yield(Pause::Fault(fault)) | CoroutineResult::Return(Some(fault)) => {
                Err(fault)
            }
            CoroutineResult::Yield(Pause::Turn) => Ok(Turn::Suspended),
            CoroutineResult::Yield(Pause::State(start)) => Ok(Turn::State(self.hash_stack(start))),
            CoroutineResult::Return(None) => Ok(Turn::Ended),
        }
    }

    /// Runs the thread alone up to its next step, and returns a hash of its stack and registers.
    /// It can then only be probed again, or unwound. Returns `None` if it ends, panics or comes to a
    /// collective, and then it can only be unwound.
    pub fn next_state(&mut self) -> Option<u64> {
        match self.inner.resume(Mode::Probe) {
            CoroutineResult::Yield(Pause::State(start)) => Some(self.hash_stack(start)),
            _ => None,
        }
    }

    fn hash_stack(&self, start: usize) -> u64 {
        let mut hasher = FxHasher::default();
        for address in (start & !7..self.stack_end).step_by(8) {
            // SAFETY: the word is in the thread's stack, which is mapped and is not running. The
            // compiler cannot see across the switch of stacks, so to it every byte is initialized.
            hasher
                .write_u64(unsafe { ptr::with_exposed_provenance::<u64>(address).read_volatile() });
        }
        hasher.finish()
    }

    /// Gives the thread a turn to unwind in, and returns whether it has ended.
    pub fn unwind(&mut self) -> bool {
        if !self.inner.done() {
            self.inner.resume(Mode::Unwind);
        }
        self.inner.done()
    }

    /// The stack of a thread that has ended.
    pub fn into_stack(self) -> DefaultStack {
        self.inner.into_stack()
    }
}

/// What a running thread knows of itself. It lives on the thread's stack.
pub struct Context<'a> {
    run: &'a RefCell<Run>,
    slot: Slot,
    yielder: &'a Yielder<Mode, Pause>,
    /// The lowest address that the kernel may use.
    stack_floor: usize,
    was_panicking: bool,
    is_exhaustive: bool,
    mode: Cell<Mode>,
    unwinding_steps: Cell<u64>,
}

impl Context<'_> {
    #[inline]
    pub fn is_set() -> bool {
        !CURRENT.get().is_null()
    }

    /// Passes `body` the calling thread's context. Meanwhile, atomics on this OS thread are the host's own.
    #[inline]
    pub fn with<R>(body: impl FnOnce(&Context<'_>) -> R) -> R {
        let (result, is_exhaustive) = Self::enter(|context| (body(context), context.is_exhaustive));
        // The simulator's frames leave counts and times behind. In a gap of a later frame, they would
        // make each round of a spin loop look like a new state.
        if is_exhaustive {
            clear_stack_below::<REUSED_BYTES>();
        }
        result
    }

    /// Gives an exhaustive search the thread's state, if its next access to `address` may be a poll.
    #[inline]
    pub fn note_state(address: u64) {
        // SAFETY: as in `enter`.
        let context = unsafe { CURRENT.get().cast::<Context<'_>>().as_ref() };
        let is_wanted = |context: &Context<'_>| {
            context.mode.get() == Mode::Run
                && thread::panicking() == context.was_panicking
                && context.inspect(|run, slot| run.grid.wants_state(slot, address))
        };
        if context.is_some_and(|it| it.is_exhaustive) && Self::with(is_wanted) {
            Self::with(|context| context.pause(Pause::State(clear_stack_below::<SAVED_BYTES>())));
        }
    }

    #[inline(never)]
    fn enter<R>(body: impl FnOnce(&Context<'_>) -> R) -> R {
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

    pub fn inspect<R>(&self, look: impl FnOnce(&mut Run, Slot) -> R) -> R {
        look(&mut self.run.borrow_mut(), self.slot)
    }

    /// Perhaps lets other threads run, and then takes a step. Returns `None` if the thread is being
    /// unwound or probed, and must act on real memory alone. Does not return after a fault.
    pub fn step<R>(
        &self,
        caller: Caller,
        kind: Step,
        step: impl FnOnce(&mut Run, Slot, Site) -> Result<R, Report>,
    ) -> Option<R> {
        if self.mode.get() != Mode::Run || thread::panicking() != self.was_panicking {
            self.step_outside_model(kind);
            return None;
        }
        let before = self.inspect(|run, slot| {
            if ptr::from_ref(&caller).addr() < self.stack_floor {
                return Err(misuse::stack_overflow_at(run, slot, caller));
            }
            let site = run.site(slot, caller);
            Ok((site, run.grid.before_step(slot, site, kind, 1)?))
        });
        let (site, gives_way) = before.unwrap_or_else(|report| self.fail(report));
        if gives_way {
            self.suspend();
            if self.mode.get() == Mode::Probe {
                self.step_outside_model(kind);
                return None;
            }
        }
        Some(
            self.inspect(|run, slot| step(run, slot, site))
                .unwrap_or_else(|report| self.fail(report)),
        )
    }

    /// A step that blocks the thread. Returns `None` at once if the thread is being unwound or probed.
    pub fn wait(
        &self,
        caller: Caller,
        arrive: impl FnOnce(&mut Run, Slot, Call) -> Result<(), Report>,
    ) -> Option<()> {
        self.step(caller, Step::Collective, |run, slot, site| {
            arrive(run, slot, run.call(slot, caller, site))
        })?;
        self.suspend();
        Some(())
    }

    pub fn suspend(&self) {
        self.pause(Pause::Turn);
    }

    fn pause(&self, why: Pause) {
        self.mode.set(self.yielder.suspend(why));
        if self.mode.get() == Mode::Unwind {
            self.unwind();
        }
    }

    fn fail(&self, fault: Report) -> ! {
        self.yielder.suspend(Pause::Fault(fault));
        self.unwind()
    }

    fn unwind(&self) -> ! {
        self.mode.set(Mode::Unwind);
        panic::resume_unwind(Box::new(Stopped))
    }

    #[cold]
    fn step_outside_model(&self, kind: Step) {
        if self.mode.get() == Mode::Probe && thread::panicking() == self.was_panicking {
            // A thread that is probed runs alone, so a collective ends the probe.
            return self.pause(match kind {
                Step::Collective => Pause::Turn,
                _ => Pause::State(clear_stack_below::<SAVED_BYTES>()),
            });
        }
        // The thread may be in a destructor, where a second panic would abort. So it only suspends.
        let steps = self.unwinding_steps.get() + 1;
        self.unwinding_steps.set(steps);
        if self.mode.get() != Mode::Unwind && steps > PANICKING_STEPS {
            self.mode.set(Mode::Unwind);
            let fault = kernel_panic(&self.run.borrow(), self.slot, None);
            self.yielder.suspend(Pause::Fault(fault));
        } else if self.mode.get() == Mode::Unwind && steps % UNWINDING_STEPS == 0 {
            self.yielder.suspend(Pause::Turn);
        }
        // If no thread is panicking, this one has caught its unwinding and carried on.
        if self.mode.get() == Mode::Unwind && !thread::panicking() {
            self.unwind();
        }
    }
}

/// Zeroes some of the stack below the caller. Returns the lowest address of that.
#[inline(never)]
fn clear_stack_below<const BYTES: usize>() -> usize {
    let mut bytes = [0_u8; BYTES];
    black_box(&mut bytes).as_ptr().expose_provenance()
}
