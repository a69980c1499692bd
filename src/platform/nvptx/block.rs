//! A thread's ids, the barrier and shared memory.

use super::target;
use crate::contract::{Block, Ids};
use core::arch::asm;

// An array with no size stands for the bytes that the launch asks for.
core::arch::global_asm!(".extern .shared .align 16 .b8 $device_atomic_dynamic_shared[];");

/// Reads one of PTX's special registers, or the x, y and z of one.
macro_rules! special {
    ([$name:literal]) => {
        [special!($name, ".x"), special!($name, ".y"), special!($name, ".z")]
    };
    ($($name:literal),+) => {{
        let value: u32;
        // SAFETY: reads a register that is fixed for the thread's life.
        unsafe {
            asm!(concat!("mov.u32 {}, %", $($name),+, ";"), out(reg32) value, options(pure, nomem, nostack));
        }
        value
    }};
}

#[derive(Clone, Copy)]
pub struct ThreadBlock;

impl Block for ThreadBlock {
    #[inline]
    fn ids(self) -> Ids {
        Ids {
            grid_size: special!(["nctaid"]),
            block_size: special!(["ntid"]),
            block: special!(["ctaid"]),
            local: special!(["tid"]),
        }
    }

    #[inline]
    unsafe fn barrier(self) {
        // SAFETY: only waits. The asm is not `nomem`, so no access moves across it. LLVM may copy it
        // into branches. `barrier.sync` lets lanes meet from there; for `bar.sync` the caller vouches.
        unsafe {
            if const { target::MEMORY_MODEL } {
                asm!("barrier.sync 0;", options(nostack));
            } else {
                asm!("bar.sync 0;", options(nostack));
            }
        }
    }

    #[inline]
    fn dynamic_shared(self) -> (*mut u8, usize) {
        let start;
        // SAFETY: takes an address, and touches no memory.
        unsafe {
            asm!(
                "cvta.shared.u64 {}, $device_atomic_dynamic_shared;",
                out(reg64) start,
                options(pure, nomem, nostack),
            );
        }
        (start, special!("dynamic_smem_size") as usize)
    }
}
