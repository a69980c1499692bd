//! The block and the warp of a thread that the CPU executor runs.

use crate::bits::{Bits, Op};
use crate::contract::{Block, Ids, Warp, WholeWarp};
use crate::executor::cpu::{Collective, Gathered, LaneStep, Thread, WARP_SIZE};
use core::alloc::Layout;
use core::panic::Location;
use std::sync::Arc;

/// Tells the executor that the calling thread is waiting on a cell, if it is in a kernel.
#[inline]
pub fn pause(round: u32) {
    if Thread::is_current() {
        Thread::with(|thread| thread.pause(round));
    }
}

/// It holds no state: each call finds the thread through a thread-local variable.
#[derive(Clone, Copy)]
pub struct CpuBlock {
    site: &'static Location<'static>,
}

impl CpuBlock {
    #[inline]
    #[track_caller]
    pub fn current() -> Option<Self> {
        Thread::is_current().then_some(Self { site: Location::caller() })
    }

    fn gather(self, collective: Collective, value: u128) -> Arc<Gathered> {
        Thread::with(|thread| thread.gather(collective, value, self.site))
    }

    fn count_votes(self, collective: Collective, vote: bool) -> u32 {
        self.gather(collective, vote.into()).values.iter().flatten().sum::<u128>() as u32
    }
}

impl Block for CpuBlock {
    type Warp = CpuWarp;

    #[inline]
    fn ids(self) -> Ids {
        Thread::with(|thread| thread.ids())
    }

    #[inline]
    fn is_alone(self) -> bool {
        self.ids().block_size == [1; 3]
    }

    #[inline]
    fn run_len(self) -> u64 {
        Thread::with(|thread| thread.run_len())
    }

    fn serial(self) -> u64 {
        Thread::with(|thread| thread.block_serial())
    }

    unsafe fn barrier(self) {
        self.gather(Collective::Barrier, 0);
    }

    fn barrier_count(self, vote: bool) -> u32 {
        self.count_votes(Collective::CountingBarrier, vote)
    }

    fn set_up(self, between: impl FnOnce() -> bool) -> u32 {
        // A thread in a destructor cannot stop. If others stopped here, and caught that, they could
        // begin another set-up while it was still in `between`.
        Thread::with(|thread| thread.gather_even_if_failed(Collective::SetUpBarrier, 0, self.site));
        self.count_votes(Collective::SetUpBarrier, between())
    }

    fn static_shared<T, Site>(self) -> *mut T {
        let key = typeid::of::<(T, Site)>();
        Thread::with(|thread| thread.static_shared(key, Layout::new::<T>())).cast()
    }

    #[inline]
    fn lanes(self, mask: u64) -> CpuWarp {
        CpuWarp { block: self, mask: mask as u32 }
    }

    fn dynamic_shared(self) -> (*mut u8, usize) {
        Thread::with(|thread| thread.dynamic_shared())
    }
}

#[derive(Clone, Copy)]
pub struct CpuWarp {
    block: CpuBlock,
    mask: u32,
}

impl CpuWarp {
    fn gather(self, step: LaneStep, value: u128) -> Arc<Gathered> {
        self.block.gather(Collective::Lanes(step, self.mask), value)
    }
}

impl Warp for CpuWarp {
    const WIDE: bool = false;

    fn lane(self) -> u32 {
        Thread::with(|thread| thread.item().local_index()) % WARP_SIZE
    }

    #[track_caller]
    fn shuffle_word(self, value: u32, from: u32) -> u32 {
        self.shuffle(value, from)
    }

    /// Every wait is a context switch, so a wide value goes across in one piece.
    #[track_caller]
    fn shuffle<B: Bits>(self, value: B, from: u32) -> B {
        let lanes = self.gather(LaneStep::Shuffle, value.widen());
        match lanes.values.get((from % WARP_SIZE) as usize) {
            Some(&Some(bits)) => B::narrow(bits),
            // Only a destructor gets past a collective of a launch that has failed.
            _ if lanes.has_failed => value,
            // A GPU would return an arbitrary value.
            _ => panic!(
                "this reads from lane {from} of the warp, which has ended; \
                 have every lane make the same calls, in the same order"
            ),
        }
    }

    fn ballot(self, vote: bool) -> u64 {
        let lanes = self.gather(LaneStep::Ballot, vote.into());
        lanes.values.iter().rev().fold(0, |mask, vote| mask << 1 | vote.unwrap_or(0) as u64)
    }
}

impl WholeWarp for CpuWarp {
    #[inline]
    fn size(self) -> u32 {
        WARP_SIZE
    }

    fn sync(self) {
        self.gather(LaneStep::Sync, 0);
    }

    fn count_if_equal(self, key: u64) -> u32 {
        let lanes = self.gather(LaneStep::Match, key.into());
        let keys = lanes.values.iter().flatten();
        if keys.clone().all(|&other| other == key.into()) { keys.count() as u32 } else { 0 }
    }

    fn reduce(self, op: Op, value: u32) -> Option<u32> {
        let lanes = self.gather(LaneStep::Reduce, value.into());
        lanes.values.iter().flatten().map(|&bits| bits as u32).reduce(|a, b| a.apply(op, b))
    }
}
