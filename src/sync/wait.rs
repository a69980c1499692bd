//! Waiting for a turn that another lane of the same warp may have first.

use crate::cell::Polls;
use crate::contract::{Platform, Warp, lanes_of};
use crate::platform::Selected;

/// A sleep lasts at most this many nanoseconds for each turn that is left, however slow the line seems.
const SLEEP_FOR_A_TURN: u32 = 100;
/// A GPU sleeps for at most a millisecond, which is twice this many nanoseconds.
const LONGEST_SLEEP: u32 = 500_000;
/// A thread with no more than this many turns before its own does not sleep. Those may all be turns of
/// its own warp, and a warp whose lanes sleep for different times hands a lock on more slowly.
const NEAR: u32 = 32;

/// Polls until `turns_left` returns 0, and then calls `then`.
///
/// Where lanes run in lockstep, a lane that leaves a loop waits there for the rest. So `then` is called
/// inside the loop, which the lanes leave together.
#[inline(always)]
#[track_caller]
pub fn when_served<R>(mut turns_left: impl FnMut() -> u32, then: impl FnOnce() -> R) -> R {
    let (mut polls, mut pace) = (Polls::new::<u8>(None), Pace { left: 0, sleep: 0 });
    if let Some(block) = Selected::block().filter(|_| Selected::RUNS_IN_LOCKSTEP) {
        let (mut then, mut result) = (Some(then), None);
        loop {
            result = result.or_else(|| then.take_if(|_| turns_left() == 0).map(|then| then()));
            match (lanes_of(block, u64::MAX).any(result.is_none()), result) {
                (false, Some(result)) => return result,
                (_, kept) => result = kept,
            }
            polls.pause();
        }
    }
    loop {
        polls.begin();
        match turns_left() {
            0 => return then(),
            left => polls.pause_for(pace.next_sleep(left)),
        }
    }
}

/// Chooses a waiter's sleeps, from how fast its line has moved. Were all the waiters to poll at once,
/// each hand-over would queue behind their loads.
struct Pace {
    /// The turns that were left at the last poll, and the nanoseconds of sleep since then.
    left: u32,
    sleep: u32,
}

impl Pace {
    /// A quarter of the time that `left` turns should take, since a sleep can last twice as long.
    #[inline]
    fn next_sleep(&mut self, left: u32) -> u32 {
        if left <= NEAR {
            return 0;
        }
        let most = left.min(LONGEST_SLEEP / SLEEP_FOR_A_TURN) * SLEEP_FOR_A_TURN;
        let expected = match self.left.checked_sub(left) {
            // No line moves faster than a turn in a nanosecond.
            None => left,
            Some(moved) if moved <= left / 16 => 4 * self.sleep,
            Some(moved) => self.sleep * (4 * left / moved) / 16,
        };
        *self = Self { left, sleep: expected.clamp(32, most) };
        self.sleep
    }
}
