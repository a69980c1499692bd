//! Running one launch. Its threads are coroutines on the caller's OS thread.

mod access;
mod barrier;
mod coroutine;
mod grid;
mod kernel;
mod progress;
mod queue;
mod stacks;
mod warp;

pub use access::{Atomic, Outcome};
pub use barrier::Barrier;
pub use grid::{Grid, Status, Task};
pub use kernel::{Kernel, Meeting};
pub use stacks::{MAX_RESIDENT_THREADS, Stacks};
pub use warp::Collective;

use super::report::{self, Fault};
use super::topology::Topology;
use crate::launch::Item;
use core::cell::RefCell;
use coroutine::{Coroutine, Turn};
use std::rc::Rc;
use std::vec::Vec;

/// The place of a resident thread in [`Grid::tasks`]. Later blocks use the same places again.
pub type Slot = usize;

/// A launch that is within the limits.
#[derive(Clone, Copy)]
pub struct Plan {
    pub topology: Topology,
    pub shared_bytes: usize,
    /// A whole number of clusters, and no more than the grid has.
    pub resident_blocks: u32,
    /// Whether the blocks that must wait for room may start out of order.
    pub in_any_order: bool,
    pub steps: u64,
}

/// The threads that have started and not ended. Dropping it unwinds them.
struct Started {
    coroutines: Vec<Option<Coroutine>>,
    stacks: Rc<Stacks>,
}

impl Started {
    fn finish(&mut self, slot: Slot) {
        if let Some(stack) = self.coroutines[slot].take().and_then(Coroutine::finish) {
            self.stacks.put_back(stack);
        }
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        (0..self.coroutines.len()).for_each(|slot| self.finish(slot));
    }
}

/// Runs `kernel` in each thread of `grid`, until all have ended or there is a fault.
pub fn launch(grid: &RefCell<Grid>, kernel: &dyn Fn(Item)) -> Result<(), Fault> {
    let (slots, stacks) = (grid.borrow().tasks.len(), grid.borrow().stacks.clone());
    stacks.claim(slots as u32);
    let mut started = Started { coroutines: (0..slots).map(|_| None).collect(), stacks };
    loop {
        let Some(slot) = grid.borrow_mut().next()? else { return Ok(()) };
        let coroutine = match &mut started.coroutines[slot] {
            Some(coroutine) => coroutine,
            vacant => {
                let stack = started.stacks.take().map_err(report::no_stack)?;
                // SAFETY: `started` finishes every coroutine before this function returns.
                vacant.insert(unsafe { Coroutine::new(grid, slot, stack, kernel) })
            }
        };
        if let Turn::Ended = coroutine.resume()? {
            started.finish(slot);
            grid.borrow_mut().end(slot)?;
        }
    }
}
