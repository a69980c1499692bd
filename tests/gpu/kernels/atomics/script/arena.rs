//! Moves a team's cells to the memory under test, runs the thread's steps, and moves them back.

use super::{Action, Job, Memory, Reply, STACK_CELLS, Step, Tier};
use core::mem::MaybeUninit;
use device_atomic::launch::{self, Item};
use device_atomic::{BUILD, Backend};

/// Whether this build has the kernels of `tier`.
pub const fn is_built(tier: Tier) -> bool {
    tier.includes(BUILD.sm.unwrap(), matches!(BUILD.backend, Backend::Cas), cfg!(unoptimized))
}

impl Job {
    /// Runs the calling thread's steps.
    #[inline(always)]
    pub(super) unsafe fn run(&self, perform: impl Fn(*mut u128, &Step) -> Reply) {
        let mut stack = MaybeUninit::<[u128; STACK_CELLS]>::uninit();
        let first = Item::current().index() * self.rounds;
        // SAFETY: the host has made a step and a reply for each thread and round.
        unsafe {
            let arena = self.enter(stack.as_mut_ptr().cast());
            for index in first..first + self.rounds {
                let step = &*(self.steps as *const Step).add(index as usize);
                match step.action {
                    Action::Idle => {}
                    Action::Exit => return,
                    _ => *(self.replies as *mut Reply).add(index as usize) = perform(arena, step),
                }
            }
            self.leave(arena);
        }
    }

    /// The team's arena in global memory.
    fn global_arena(&self) -> *mut u128 {
        let team = Item::current().index() as u32 / self.team as u32;
        (self.arenas as *mut u128).wrapping_add(team as usize * self.arena_len as usize)
    }

    /// Copies the team's arena into the memory under test, and returns its address there. This is
    /// not inlined, so that the operations must find the arena's space at run time.
    #[inline(never)]
    unsafe fn enter(&self, stack: *mut u128) -> *mut u128 {
        let arena = match self.memory {
            Memory::Global => return self.global_arena(),
            Memory::Stack => stack,
            // SAFETY: the launch has an arena's worth of shared memory, which `copy` writes first.
            Memory::Shared => unsafe { shared() },
            // SAFETY: as for `Shared`. After the barrier, the first block is sure to have started.
            Memory::Cluster => unsafe {
                self.barrier();
                cluster::in_first_block(shared())
            },
        };
        // SAFETY: both pointers are to whole arenas.
        unsafe { self.copy(self.global_arena(), arena) };
        arena
    }

    #[inline(never)]
    unsafe fn leave(&self, arena: *mut u128) {
        if self.memory != Memory::Global {
            self.barrier();
            // SAFETY: both pointers are to whole arenas. The barrier at the end of the copy stops
            // the first block from exiting while others still read its shared memory.
            unsafe { self.copy(arena, self.global_arena()) };
        }
    }

    /// Copies an arena. Every thread of the team calls this, and copies a share.
    unsafe fn copy(&self, from: *const u128, to: *mut u128) {
        let mut word = Item::current().index() as u32 % self.team as u32;
        while word < self.arena_len as u32 {
            // SAFETY: each word is inside both arenas, and only one thread copies it.
            unsafe { *to.add(word as usize) = *from.add(word as usize) };
            word += self.team as u32;
        }
        self.barrier();
    }

    fn barrier(&self) {
        match self.memory {
            #[allow(unused_unsafe, reason = "the barrier is safe from sm_70 on")]
            // SAFETY: every thread of the block reaches this, and none in a divergent branch.
            Memory::Shared => unsafe { launch::barrier() },
            Memory::Cluster => cluster::barrier(),
            Memory::Global | Memory::Stack => {}
        }
    }
}

unsafe fn shared() -> *mut u128 {
    // SAFETY: the caller guarantees that the launch has shared memory, and writes it before
    // reading.
    unsafe { launch::shared::<u32>().as_ptr().cast_mut().cast() }
}

#[cfg(target_feature = "sm_90")]
mod cluster {
    use core::arch::asm;

    pub fn barrier() {
        // SAFETY: only waits.
        unsafe { asm!("barrier.cluster.arrive; barrier.cluster.wait;", options(nostack)) }
    }

    /// The address at the same offset as `mine` in the shared memory of the cluster's first block.
    pub fn in_first_block(mine: *mut u128) -> *mut u128 {
        let theirs;
        // SAFETY: only computes an address.
        unsafe { asm!("mapa.u64 {}, {}, 0;", out(reg64) theirs, in(reg64) mine, options(nostack)) };
        theirs
    }
}

#[cfg(not(target_feature = "sm_90"))]
mod cluster {
    pub fn barrier() {
        panic!("clusters need sm_90");
    }

    pub fn in_first_block(_: *mut u128) -> *mut u128 {
        panic!("clusters need sm_90");
    }
}
