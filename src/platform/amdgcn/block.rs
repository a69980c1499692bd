//! A thread's ids, the barrier and dynamic shared memory.

use super::warp::Wave;
use super::word::AmdWord;
use super::{access, shared};
use crate::bits::Op;
use crate::contract::{Block, Ids, Warp, Word};
use crate::{scope, space};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The start of HSA's kernel dispatch packet.
#[repr(C)]
struct Packet {
    _header: u32,
    block_size: [u16; 3],
    /// The size of the grid, counted in threads.
    grid_size: [u32; 3],
    _stack_bytes: u32,
    /// The total of static and dynamic shared memory.
    shared_bytes: u32,
}

unsafe extern "C" {
    #[link_name = "device_atomic.packet"]
    safe fn packet() -> &'static Packet;
    #[link_name = "device_atomic.dynamic_shared"]
    safe fn dynamic_start() -> *mut u8;
    #[link_name = "device_atomic.dynamic_offset"]
    safe fn dynamic_offset() -> u32;
    #[link_name = "device_atomic.counters"]
    safe fn counters() -> *mut u32;
    #[link_name = "llvm.amdgcn.dispatch.id"]
    safe fn dispatch_id() -> u64;
    #[link_name = "llvm.amdgcn.s.barrier"]
    safe fn s_barrier();
}

/// Reads the x, y and z of one of LLVM's ids.
macro_rules! id {
    ($name:literal) => {
        [id!($name, ".x"), id!($name, ".y"), id!($name, ".z")]
    };
    ($name:literal, $axis:literal) => {{
        unsafe extern "C" {
            #[link_name = concat!("llvm.amdgcn.", $name, $axis)]
            safe fn read() -> u32;
        }
        read()
    }};
}

/// A barrier that also orders memory. The hardware instruction alone does not.
#[inline(always)]
fn barrier() {
    access::fence::<scope::Block>(Release);
    s_barrier();
    access::fence::<scope::Block>(Acquire);
}

/// Waits at two barriers, calls `vote` between them, and returns how many threads it gave `true`
/// for. The result is the change in a shared counter, so the counter never needs initializing.
#[inline(always)]
fn count<const COUNTER: usize>(vote: impl FnOnce() -> bool) -> u32 {
    // SAFETY: there are two counters, in shared memory, and only this function uses them.
    let counter =
        unsafe { AmdWord::<u32, scope::Block, space::Shared>::new(counters().add(COUNTER)) };
    let before = counter.load(Relaxed);
    barrier();
    let wave = Wave(u64::MAX);
    let votes = wave.ballot(vote());
    if wave.lane() == votes.trailing_zeros() {
        counter.rmw::<()>(Op::Add, votes.count_ones(), Relaxed);
    }
    barrier();
    counter.load(Relaxed).wrapping_sub(before)
}

#[derive(Clone, Copy)]
pub struct Workgroup;

impl Block for Workgroup {
    type Warp = Wave;

    #[inline]
    fn ids(self) -> Ids {
        let block_size = packet().block_size.map(u32::from);
        let blocks = |axis: usize| packet().grid_size[axis].div_ceil(block_size[axis].max(1));
        Ids {
            grid_size: [blocks(0), blocks(1), blocks(2)],
            block_size,
            block: id!("workgroup.id"),
            local: id!("workitem.id"),
        }
    }

    /// Each queue numbers its launches separately, so this mixes in the packet's address to tell
    /// queues apart.
    #[inline]
    fn serial(self) -> u64 {
        let [x, y, z] = id!("workgroup.id").map(u64::from);
        let queue = core::ptr::from_ref(packet()).addr() as u64;
        let mix = |hash: u64, part: u64| (hash ^ part).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        [queue, dispatch_id(), z << 32 | y, x].into_iter().fold(0, mix)
    }

    #[inline(always)]
    unsafe fn barrier(self) {
        barrier();
    }

    #[inline(always)]
    fn barrier_count(self, vote: bool) -> u32 {
        count::<0>(|| vote)
    }

    /// The hardware has only one barrier. A thread that is at a different kind of barrier does not
    /// add to this counter, so the count comes out too low and the set-up panics.
    #[inline(always)]
    fn set_up(self, between: impl FnOnce() -> bool) -> u32 {
        count::<1>(between)
    }

    #[inline]
    fn static_shared<T, Site>(self) -> *mut T {
        shared::array_for::<T, Site>(self.serial())
    }

    #[inline]
    fn lanes(self, mask: u64) -> Wave {
        Wave(mask)
    }

    #[inline]
    fn dynamic_shared(self) -> (*mut u8, usize) {
        (dynamic_start(), packet().shared_bytes.saturating_sub(dynamic_offset()) as usize)
    }
}
