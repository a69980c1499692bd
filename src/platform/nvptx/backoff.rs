//! Sleeping, between polls and between failed exchanges.

use super::target;
use crate::bits::Bits;
use crate::contract::Backoff;
use core::arch::asm;

/// Sleeps for up to twice `nanoseconds`, or not at all where PTX cannot.
#[inline]
pub fn sleep(nanoseconds: u32) {
    if target::NANOSLEEP {
        // SAFETY: touches no memory.
        unsafe { asm!("nanosleep.u32 {};", in(reg32) nanoseconds, options(nostack)) };
    }
}

/// The multiprocessor's cycle count. Lanes that are in step read the same.
#[inline]
fn clock() -> u32 {
    let cycles;
    // SAFETY: touches no memory.
    unsafe { asm!("mov.u32 {}, %clock;", out(reg32) cycles, options(nomem, nostack)) };
    cycles
}

/// Stalls until `value` has arrived from memory. It compares with an arbitrary constant and sleeps
/// 0 ns, so that ptxas keeps the dependency.
#[inline]
pub fn wait_for<B: Bits>(value: B) {
    if value == B::narrow(0x5a5a_5a5a) {
        sleep(0);
    }
}

/// Thins out a crowd of compare-exchange loops, of which only one can win in each round trip.
///
/// A crowd queues at the memory, so the time that a failed attempt took is a measure of its size.
/// The wait is a random part of a multiple of that time, which keeps it short when few contend.
pub struct RandomSleep {
    attempt_start: u32,
    multiple: u32,
}

impl RandomSleep {
    /// The longest wait, in cycles: about half a millisecond.
    const LIMIT: u32 = 1 << 20;
}

impl Backoff for RandomSleep {
    /// Hides from LLVM that a loop's wait and its exit have one condition.
    ///
    /// LLVM would peel off the first attempt. Only a loop yields to the other parts of a diverged warp,
    /// which would then run one after another, a third slower on cold memory.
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
        // One long `nanosleep` would wake the whole crowd on the same tick.
        while clock().wrapping_sub(start) < wait {
            sleep(128);
        }
        self.attempt_start = clock();
    }
}
