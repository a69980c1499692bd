//! A simulated thread's block and warp.

use crate::contract::{Block, Groups, Ids, Warp, WholeWarp};
use crate::sim::{Barrier, Collective, Converged, Kernel, Site};
use core::alloc::Layout;

#[derive(Clone, Copy)]
pub struct SimBlock {
    kernel: Kernel,
    site: Site,
}

impl SimBlock {
    pub fn new(kernel: Kernel, site: Site) -> Self {
        Self { kernel, site }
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
        self.kernel.barrier(Barrier::Plain, false, self.site);
    }

    fn barrier_count(self, vote: bool) -> u32 {
        self.kernel.barrier(Barrier::Counting, vote, self.site)
    }

    fn set_up(self, between: impl FnOnce() -> bool) -> u32 {
        self.kernel.barrier(Barrier::SetUp, true, self.site);
        self.kernel.barrier(Barrier::SetUp, between(), self.site)
    }

    fn static_shared<T, Site>(self) -> *mut T {
        self.kernel.static_shared(typeid::of::<(T, Site)>(), Layout::new::<T>(), self.site).cast()
    }

    fn warp(self) -> SimLanes {
        SimLanes::new(self.kernel, Converged { lanes: u64::MAX, members: u64::MAX }, self.site)
    }

    fn converged_warp(self, key: u32) -> Option<SimLanes> {
        // No scope has the number 7, so `peers` never uses this key.
        let group = self.kernel.converge(u64::from(key) << 3 | 7, 0, self.site)?;
        self.kernel.diverge(group, self.site);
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
    site: Site,
}

impl SimLanes {
    pub fn new(kernel: Kernel, group: Converged, site: Site) -> Self {
        Self { kernel, group, site }
    }

    fn run(self, collective: Collective) -> u64 {
        self.kernel.collective(self.group.lanes, collective, self.site)
    }
}

impl Warp for SimLanes {
    const WIDE: bool = true;

    fn lane(self) -> u32 {
        self.kernel.lane()
    }

    fn shuffle_word(self, value: u32, from: u32) -> u32 {
        self.run(Collective::Shuffle { value, from }) as u32
    }

    fn ballot(self, vote: bool) -> u64 {
        self.run(Collective::Ballot(vote))
    }
}

impl WholeWarp for SimLanes {
    fn size(self) -> u32 {
        self.kernel.warp_width()
    }

    fn sync(self) {
        self.run(Collective::Sync);
    }

    fn count_if_equal(self, key: u64) -> u32 {
        self.run(Collective::Match(key)) as u32
    }
}

impl Groups for SimLanes {
    fn members(self) -> u64 {
        self.group.members
    }

    fn finish(self) {
        self.kernel.diverge(self.group, self.site);
    }
}
