//! Running one launch of Rust source. Its threads are coroutines on the caller's OS thread.

mod access;
mod coroutine;
mod kernel;
mod stacks;
mod threads;
mod warp;

pub use access::{Atomic, Outcome};
pub use kernel::{Converged, Kernel};
pub use stacks::Stacks;
pub use threads::launch;
pub use warp::Offer;

use super::memory::{LentBuffer, Memory};
use super::sites::{self, Caller};
use crate::Ordering::Relaxed;
use crate::contract::Ids;
use core::ops::Range;
use core::ptr;
use core::sync::atomic::AtomicU64;
use device_atomic_sim::grid::{Call, Slot};
use device_atomic_sim::{Grid, Report, Site, Topology};
use std::rc::Rc;
use std::vec::Vec;

/// What the front end knows of one resident thread.
#[derive(Clone, Default)]
pub struct Thread {
    pub stack: Range<usize>,
    /// Where its last step was called, and the site that the engine knows that step by.
    last: Option<(Caller, Site)>,
    /// The public collective that it last entered, which may take several steps.
    entered: Option<(Caller, [&'static str; 2])>,
    /// Whether it is between the two barriers with which shared memory is set up.
    is_setting_up: bool,
    /// What it brought to the collective that it was last at, and what it got.
    offer: Offer,
    reply: u64,
}

/// The state of one launch.
pub struct Run {
    pub grid: Grid,
    pub memory: Memory,
    pub stacks: Rc<Stacks>,
    /// For each slot.
    pub threads: Vec<Thread>,
    pub buffers: Vec<LentBuffer>,
    /// How many launches the process has made before this one.
    serial: u64,
}

impl Run {
    pub fn new(grid: Grid, memory: Memory, stacks: Rc<Stacks>, buffers: &[LentBuffer]) -> Self {
        static LAUNCHES: AtomicU64 = AtomicU64::new(0);
        let (threads, serial) =
            (std::vec![Thread::default(); grid.slots()], LAUNCHES.fetch_add(1, Relaxed));
        Self { grid, memory, stacks, threads, buffers: buffers.into(), serial }
    }

    fn ids(&self, slot: Slot) -> Ids {
        let (topology @ &Topology { grid, block, .. }, thread) =
            (self.grid.topology(), self.grid.thread(slot));
        let (id, local) = (topology.block_id(thread.block()), topology.local_id(thread));
        Ids { grid_size: grid, block_size: block, block: id, local }
    }

    /// The site of a step that `slot` takes at `caller`. A closure in this crate cannot track its
    /// caller, so the steps that one takes keep the site of the step before.
    fn site(&mut self, slot: Slot, caller: Caller) -> Site {
        let last = &mut self.threads[slot].last;
        let site = match *last {
            Some((same, site)) if ptr::eq(same, caller) => return site,
            Some((_, before)) => {
                Some(sites::site(caller)).filter(|it| !it.1).map_or(before, |it| it.0)
            }
            None => sites::site(caller).0,
        };
        *last = Some((caller, site));
        site
    }

    /// The barrier or collective that `slot` calls at `caller`.
    fn call(&self, slot: Slot, caller: Caller, site: Site) -> Call {
        let is_here = |(entered, _): &(Caller, _)| ptr::eq(*entered, caller) || *entered == caller;
        Call { site, name: self.threads[slot].entered.filter(is_here).map(|(_, name)| name) }
    }

    /// Notes that the thread in `slot` has returned from the kernel.
    fn end(&mut self, slot: Slot) -> Result<(), Report> {
        let block = self.grid.thread(slot).block();
        self.threads[slot] = Thread::default();
        if self.grid.end(slot)? {
            self.memory.retire(block, &mut self.grid.shadow);
        }
        self.complete_collectives()
    }
}
