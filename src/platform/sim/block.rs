//! A simulated thread's block and warp.

use crate::contract::{Block, Groups, Ids, Warp, WholeWarp};
use crate::sim::{Caller, Converged, Kernel, Offer};
use core::alloc::Layout;
use device_atomic_sim::grid::BarrierKind;

#[derive(Clone, Copy)]
pub struct SimBlock {
    kernel: Kernel,
    caller: Caller,
}

impl SimBlock {
    pub fn new(kernel: Kernel, caller: Caller) -> Self {
        Self { kernel, caller }
    }
}

impl Block for SimBlock {
    type Warp = SimLanes;

    fn ids(self) -> Ids {
        self.kernel.ids()
    }

    fn serial(self) -> u64 {
        self.kernel.block_serial()
    }

    unsafe fn barrier(self) {
        self.kernel.barrier(BarrierKind::Plain, false, self.caller);
    }

    fn barrier_count(self, vote: bool) -> u32 {
        self.kernel.barrier(BarrierKind::Counting, vote, self.caller)
    }

    fn set_up(self, between: impl FnOnce() -> bool) -> u32 {
        self.kernel.barrier(BarrierKind::SetUp, true, self.caller);
        self.kernel.barrier(BarrierKind::SetUp, between(), self.caller)
    }

    fn static_shared<T, Site>(self) -> *mut T {
        self.kernel.static_shared(typeid::of::<(T, Site)>(), Layout::new::<T>(), self.caller).cast()
    }

    fn lanes(self, mask: u64) -> SimLanes {
        SimLanes::new(self.kernel, Converged { lanes: mask, members: mask }, self.caller)
    }

    fn converged_warp(self, key: u32) -> Option<SimLanes> {
        // No scope has the number 7, so `peers` never uses this key.
        let group = self.kernel.converge(u64::from(key) << 3 | 7, 0, self.caller)?;
        self.kernel.diverge(group, self.caller);
        (group.lanes.count_ones() == self.kernel.warp_width()).then(|| self.warp())
    }

    fn dynamic_shared(self) -> (*mut u8, usize) {
        self.kernel.dynamic_shared()
    }
}

/// A whole warp, or the lanes of one that have converged.
#[derive(Clone, Copy)]
pub struct SimLanes {
    kernel: Kernel,
    group: Converged,
    caller: Caller,
}

impl SimLanes {
    pub fn new(kernel: Kernel, group: Converged, caller: Caller) -> Self {
        Self { kernel, group, caller }
    }

    fn run(self, offer: Offer) -> u64 {
        self.kernel.collective(self.group.lanes, offer, self.caller)
    }
}

impl Warp for SimLanes {
    const WIDE: bool = true;

    fn lane(self) -> u32 {
        self.kernel.lane()
    }

    fn shuffle_word(self, value: u32, from: u32) -> u32 {
        self.run(Offer::Shuffle { value, from }) as u32
    }

    fn ballot(self, vote: bool) -> u64 {
        self.run(Offer::Ballot(vote))
    }
}

impl WholeWarp for SimLanes {
    fn size(self) -> u32 {
        self.kernel.warp_width()
    }

    fn sync(self) {
        self.run(Offer::Sync);
    }

    fn count_if_equal(self, key: u64) -> u32 {
        self.run(Offer::Match(key)) as u32
    }
}

impl Groups for SimLanes {
    fn members(self) -> u64 {
        self.group.members
    }

    fn finish(self) {
        self.kernel.diverge(self.group, self.caller);
    }
}
