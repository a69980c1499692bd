//! Sleeping between polls, and between failed compare-exchanges.

use super::target;
use crate::bits::Bits;
use crate::contract::Backoff;
use core::arch::asm;

/// Sleeps for up to twice `nanoseconds`. It does nothing if the target has no `nanosleep`.
#[inline]
pub fn sleep(nanoseconds: u32) {
    if target::NANOSLEEP {
        // SAFETY: touches no memory.
        unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nostack)) };
    }
}

/// Reads the multiprocessor's cycle counter. Converged lanes read the same value.
#[inline]
fn clock() -> u32 {
    let cycles;
    // SAFETY: touches no memory.
    unsafe { asm!("mov.u32 {}, %clock;", out(reg32) cycles, options(nomem, nostack)) };
    cycles
}

/// Stalls until `value` has arrived from memory. The comparison with an arbitrary constant, and the
/// sleep of 0 ns, are there only so that ptxas keeps the dependency.
#[inline]
pub fn wait_for<B: Bits>(value: B) {
    if value == B::narrow(0x5a5a_5a5a) {
        sleep(0);
    }
}

/// Randomized backoff for compare-exchange loops. Only one of the threads that contend for a word
/// can succeed in each round trip to memory.
///
/// Contending requests queue at the memory, so the time that a failed attempt took shows how many
/// there are. The wait is a random fraction of a multiple of that time, so it stays short when few
/// threads contend.
pub struct RandomSleep {
    attempt_start: u32,
    multiple: u32,
}

impl RandomSleep {
    /// The longest wait, in cycles: about half a millisecond.
    const LIMIT: u32 = 1 << 20;
}

impl Backoff for RandomSleep {
    /// Hides from LLVM that the loop's wait and its exit depend on the same condition.
    ///
    /// Otherwise LLVM peels the first attempt off the loop. The parts of a diverged warp yield to
    /// each other only inside a loop, so they would then run one after another. That is a third
    /// slower on uncached memory.
    #[inline]
    fn opaque(condition: bool) -> bool {
        let mut value = u32::from(condition);
        // SAFETY: touches no memory.
        unsafe { asm!("mov.b32 {0}, {0};", inout(reg32) value, options(nomem, nostack)) };
        value != 0
    }

    #[inline]
    fn new() -> Self {
        Self { attempt_start: clock(), multiple: 1 }
    }

    #[inline]
    fn pause(&mut self) {
        let start = clock();
        let took = start.wrapping_sub(self.attempt_start).min(Self::LIMIT);
        let window = (took * self.multiple).min(Self::LIMIT);
        self.multiple = (self.multiple * 4).min(32);
        let fraction = start.wrapping_mul(0x9e37_79b9);
        let wait = ((u64::from(window) * u64::from(fraction)) >> 32) as u32;
        // Sleep in short steps, because one long `nanosleep` would wake all the threads on the same
        // tick.
        while clock().wrapping_sub(start) < wait {
            sleep(128);
        }
        self.attempt_start = clock();
    }
}
