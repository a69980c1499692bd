//! The coroutines of one launch, and how they are stopped after a fault.

use super::Run;
use super::coroutine::{Coroutine, Turn};
use super::stacks::Stacks;
use crate::launch::Item;
use crate::sim::panic::abort_unwinding;
use crate::sim::{Fault, misuse};
use core::cell::RefCell;
use core::time::Duration;
use device_atomic_sim::grid::Slot;
use device_atomic_sim::schedule::Checkpoint;
use device_atomic_sim::{Report, report};
use rustc_hash::FxHashSet;
use std::rc::Rc;
use std::time::Instant;
use std::vec::Vec;

/// A thread is in an endless loop if its state repeats within this many steps.
const LONGEST_CYCLE: usize = 20_000;

/// Destructors are taken to hang once none has ended for this many turns and for this long. One may
/// be waiting for an OS thread, which is why the time counts too.
const UNWINDING_TURNS: u32 = 10_000;
const UNWINDING_TIME: Duration = Duration::from_secs(2);

/// The threads that have started and not ended. Dropping it unwinds them.
struct Threads {
    coroutines: Vec<Option<Coroutine>>,
    stacks: Rc<Stacks>,
    /// The fault that ended the launch, to print if the threads cannot be unwound.
    fault: Option<Fault>,
}

/// Runs `kernel` in each thread, until all have ended or there is a fault. `seed` is the schedule's.
pub fn launch(run: &RefCell<Run>, kernel: &dyn Fn(Item), seed: Option<u64>) -> Result<(), Report> {
    let (slots, stacks) = (run.borrow().grid.slots(), run.borrow().stacks.clone());
    stacks.reserve(slots as u32);
    let coroutines = (0..slots).map(|_| None).collect();
    let mut threads = Threads { coroutines, stacks, fault: None };
    let Err(report) = threads.run(run, kernel) else { return Ok(()) };
    let fault = threads.fault.insert(Fault::new(report.clone(), seed));
    if cfg!(not(panic = "unwind")) {
        std::panic!("{fault:?}");
    }
    Err(report)
}

impl Threads {
    fn run(&mut self, run: &RefCell<Run>, kernel: &dyn Fn(Item)) -> Result<(), Report> {
        loop {
            if run.borrow().grid.is_stalled {
                return Err(self.diagnose(run));
            }
            let Some(slot) = run.borrow_mut().grid.next_thread()? else { return Ok(()) };
            let coroutine = match &mut self.coroutines[slot] {
                Some(coroutine) => coroutine,
                vacant => {
                    let stack = self.stacks.take().map_err(misuse::no_stack)?;
                    // SAFETY: dropping `self` runs every coroutine to its end, or aborts, and `launch`
                    // does that while the borrows last.
                    vacant.insert(unsafe { Coroutine::new(run, slot, stack, kernel) })
                }
            };
            let mut turn = coroutine.resume()?;
            while let Turn::State(hash) = turn {
                run.borrow_mut().grid.reach(slot, Checkpoint::State(hash));
                turn = coroutine.resume()?;
            }
            if let Turn::Ended = turn {
                self.release(slot);
                run.borrow_mut().end(slot)?;
            }
        }
    }

    /// The fault of a launch that has spent its budget on polls. It is a hang if each running thread
    /// comes back to a state that it was in before. A thread that does not may be searching.
    fn diagnose(&mut self, run: &RefCell<Run>) -> Report {
        let (hang, over_budget) = {
            let grid = &mut run.borrow_mut().grid;
            (report::endless_wait(grid), report::long_poll(grid))
        };
        for (slot, coroutine) in self.coroutines.iter_mut().enumerate() {
            let Some(coroutine) = coroutine else { continue };
            let may_end = run.borrow().grid.may_end_by_itself(slot);
            let mut seen = FxHashSet::default();
            let mut states = (0..LONGEST_CYCLE).map_while(|_| coroutine.next_state());
            if may_end && !states.any(|state| !seen.insert(state)) {
                return over_budget;
            }
        }
        hang
    }

    fn release(&mut self, slot: Slot) {
        if let Some(coroutine) = self.coroutines[slot].take() {
            self.stacks.put_back(coroutine.into_stack());
        }
    }
}

impl Drop for Threads {
    // The threads take turns, because one's destructor may wait for another's, as for a lock.
    //
    // A thread can never be abandoned. Its frames may let an OS thread borrow the test's data, as
    // `thread::scope` does, and only unwinding them ends that borrow. Nor can a destructor be
    // interrupted while its thread unwinds. So if one never ends, the only sound way out is to abort.
    fn drop(&mut self) {
        let mut slots: Vec<_> =
            (0..self.coroutines.len()).filter(|&slot| self.coroutines[slot].is_some()).collect();
        let (mut turns, mut since) = (0, None);
        while !slots.is_empty() {
            slots.retain(|&slot| {
                let has_ended = self.coroutines[slot].as_mut().is_none_or(Coroutine::unwind);
                turns += 1;
                if has_ended {
                    self.release(slot);
                    (turns, since) = (0, None);
                }
                !has_ended
            });
            if turns >= UNWINDING_TURNS {
                if since.get_or_insert_with(Instant::now).elapsed() > UNWINDING_TIME {
                    abort_unwinding(self.fault.as_ref());
                }
                std::thread::sleep(Duration::from_millis(1));
            }
        }
    }
}
