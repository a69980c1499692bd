//! A thread's ids, the barrier and shared memory.

use super::warp::{self, Masked};
use super::{address, target};
use crate::contract::{Block, Ids, Totals};
use core::arch::asm;

// An array with no size is how PTX refers to the dynamic shared memory of the launch.
core::arch::global_asm!(".extern .shared .align 16 .b8 $device_atomic_dynamic_shared[];");

// `set_up` counts threads in this word. ptxas allocates it only for kernels that use it.
core::arch::global_asm!(".shared .align 8 .b8 $device_atomic_agreed[8];");
// An array from `declare` would cost a call in each of a block's collectives.
core::arch::global_asm!(".shared .align 16 .b8 $device_atomic_totals[{}];", const size_of::<Totals>());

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

/// The instruction that converges a warp before each barrier. It costs nothing if the warp is
/// already converged. Without it, an H100 has stopped with an illegal instruction when diverged
/// lanes reached a barrier in a called function.
macro_rules! converge {
    () => {
        "bar.warp.sync -1;"
    };
}

/// Declares shared memory for a `T`, and returns its address within the shared window.
///
/// Each copy of the asm would declare separate memory, and LLVM may copy asm into branches. So this
/// function is never inlined, and there is one instance of it for each `Site`.
#[inline(never)]
#[expect(clippy::extra_unused_type_parameters, reason = "each `Site` needs its own copy")]
fn declare<T, Site>() -> u32 {
    let offset;
    // SAFETY: takes an address, and touches no memory.
    unsafe {
        asm!(
            "{{ .shared .align {align} .b8 $array[{size}]; mov.u32 {offset}, $array; }}",
            align = const align_of::<T>(),
            size = const size_of::<T>(),
            offset = out(reg32) offset,
            options(pure, nomem, nostack),
        );
    }
    offset
}

/// Waits at a barrier, and counts the threads that pass `true`. It uses its own hardware barrier,
/// because PTX does not define what happens if counting and plain arrivals mix on one.
///
/// If a warp's lanes arrive through two copies of `barrier.red`, ptxas 13.0 writes every lane's
/// result to the register that one of the copies names. So only a converged warp uses the inlined
/// copy.
#[inline]
fn count(vote: bool) -> u32 {
    if is_converged() { count_here(vote) } else { count_diverged(vote) }
}

/// Whether all the lanes of the warp that have not ended are executing this copy of the code.
#[inline(always)]
fn is_converged() -> bool {
    if const { !target::ACTIVEMASK } {
        return false;
    }
    // Every lane that has not ended is on its way to the barrier, so it will take part in this
    // vote.
    let live = warp::ballot(u32::MAX, true);
    let active: u32;
    // SAFETY: touches no memory.
    unsafe { asm!("activemask.b32 {};", out(reg32) active, options(nostack)) };
    active == live
}

#[cold]
#[inline(never)]
fn count_diverged(vote: bool) -> u32 {
    // SAFETY: only waits.
    unsafe { asm!(converge!(), options(nostack)) };
    count_here(vote)
}

#[inline(always)]
fn count_here(vote: bool) -> u32 {
    let count;
    // SAFETY: only waits. The asm is not `nomem`, so no access moves across it.
    unsafe {
        asm!(
            "{{ .reg .pred %p; setp.ne.b32 %p, {vote}, 0; barrier.red.popc.u32 {count}, 3, %p; }}",
            vote = in(reg32) u32::from(vote),
            count = out(reg32) count,
            options(nostack),
        );
    }
    count
}

#[derive(Clone, Copy)]
pub struct ThreadBlock;

impl Block for ThreadBlock {
    type Warp = Masked;

    const REFUSAL: Option<&'static str> = match target::MEMORY_MODEL {
        true => None,
        false => Some(
            "device-atomic: an item's barriers, shared memory and warp need sm_70, where threads can \
             reach one barrier through different instructions; add `-Ctarget-cpu=sm_70` or later to the target's rustflags",
        ),
    };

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
    fn serial(self) -> u64 {
        let launch: u64;
        // SAFETY: reads a register that is fixed for the thread's life.
        unsafe { asm!("mov.u64 {}, %gridid;", out(reg64) launch, options(pure, nomem, nostack)) };
        let [x, y, z] = self.ids().block.map(u64::from);
        launch.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ (z << 48 | y << 32 | x)
    }

    #[inline]
    unsafe fn read_frozen(self, word: *const u64) -> u64 {
        let bits;
        // SAFETY: the caller's promise. The checker knows the register's name.
        unsafe {
            asm!(
                "{{ .reg .b64 %frozen; cvta.to.shared.u64 %frozen, {1};",
                "ld.shared.b64 %frozen, [%frozen]; mov.b64 {0}, %frozen; }}",
                out(reg64) bits,
                in(reg64) word,
                options(pure, readonly, nostack),
            );
        }
        bits
    }

    #[inline]
    unsafe fn barrier(self) {
        // SAFETY: only waits. The asm is not `nomem`, so no access moves across it. LLVM may copy
        // it into branches. `barrier.sync` allows lanes to arrive through different copies, and for
        // `bar.sync` the caller promises that they do not.
        unsafe {
            if const { target::MEMORY_MODEL } {
                asm!(converge!(), "barrier.sync 0;", options(nostack));
            } else {
                asm!("bar.sync 0;", options(nostack));
            }
        }
    }

    #[inline]
    fn barrier_count(self, vote: bool) -> u32 {
        count(vote)
    }

    /// Each thread that votes `true` increments a shared counter between the two barriers. The
    /// result is the counter's value after them minus its value before, so the counter never needs
    /// initializing. The name `%frozen` tells the checker that this is meant.
    ///
    /// `barrier.red` could count too, but compute-sanitizer reports an error if a diverged warp
    /// reaches it.
    #[inline(always)]
    fn set_up(self, between: impl FnOnce() -> bool) -> u32 {
        let (before, after): (u32, u32);
        // SAFETY: the counter changes only between the two barriers, and is read only outside them.
        // The asm is not `nomem`, so no access moves across it.
        unsafe {
            asm!(
                "{{ .reg .b32 %frozen; ld.shared.u32 %frozen, [$device_atomic_agreed];",
                "mov.b32 {}, %frozen; }}",
                converge!(),
                "barrier.sync 1;",
                out(reg32) before,
                options(nostack),
            );
        }
        let vote = u32::from(between());
        // SAFETY: as above.
        unsafe {
            asm!(
                "{{ .reg .pred %p; setp.ne.b32 %p, {}, 0; @%p red.shared.add.u32 [$device_atomic_agreed], 1; }}",
                converge!(),
                "barrier.sync 2;",
                "ld.shared.u32 {}, [$device_atomic_agreed];",
                in(reg32) vote,
                out(reg32) after,
                options(nostack),
            );
        }
        after.wrapping_sub(before)
    }

    #[inline]
    fn static_shared<T, Site>(self) -> *mut T {
        let start;
        // SAFETY: converts the address of memory that is declared as shared.
        unsafe {
            asm!(
                "cvta.shared.u64 {}, {};",
                out(reg64) start,
                in(reg64) u64::from(declare::<T, Site>()),
                options(pure, nomem, nostack),
            );
            address::assume_shared(start)
        }
    }

    /// An atomic load would make ptxas take the caller's loop for a spin, and test for a diverged warp
    /// before each collective in it.
    #[inline]
    fn read_total(self, index: u32) -> Option<u32> {
        let value;
        // SAFETY: the word is within the array.
        unsafe {
            asm!(
                "{{ .reg .b32 %a; mov.u32 %a, $device_atomic_totals; mad.lo.u32 %a, {1}, 4, %a; ld.shared.u32 {0}, [%a]; }}",
                out(reg32) value,
                in(reg32) index % (size_of::<Totals>() / 4) as u32,
                options(pure, readonly, nostack),
            );
        }
        Some(value)
    }

    #[inline]
    fn write_total(self, index: u32, value: u32) -> bool {
        // SAFETY: the word is within the array, which only asm accesses.
        unsafe {
            asm!(
                "{{ .reg .b32 %a; mov.u32 %a, $device_atomic_totals; mad.lo.u32 %a, {1}, 4, %a; st.shared.u32 [%a], {0}; }}",
                in(reg32) value,
                in(reg32) index % (size_of::<Totals>() / 4) as u32,
                options(nostack),
            );
        }
        true
    }

    #[inline]
    fn lanes(self, mask: u64) -> Masked {
        Masked(mask as u32)
    }

    #[inline]
    fn converged_warp(self, key: u32) -> Option<Masked> {
        Masked::converged(key)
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
        // SAFETY: the memory is declared as shared.
        (unsafe { address::assume_shared(start) }, special!("dynamic_smem_size") as usize)
    }
}
