//! Recognizing a spin loop, so that it counts as one wait.
//!
//! A thread that comes back to an earlier state, and has changed no memory since, has gained nothing
//! from that round of its loop. Any execution that goes on from there also exists without the round.
//! So the thread is stopped. The other threads still run, to show whether anything would wake it.

use core::hash::{Hash, Hasher};
use rustc_hash::FxHasher;

/// A loop that reads more cells than this in one round is not recognized.
const LONGEST_ROUND: usize = 64;

/// A point that a thread may come back to. Each holds a hash that identifies it.
#[derive(Clone, Copy, Debug)]
pub enum Checkpoint {
    /// The hash is of all the thread's state.
    State(u64),
    /// The thread starts a loop that is known to be a wait. Its later rounds are at the same `State`.
    Wait(u64),
    /// The thread sleeps, at the instruction with this hash. Its state may never repeat, since it
    /// counts its rounds to back off. So it is taken to repeat once two rounds read the same values.
    Sleep(u64),
}

/// An atomic access that left its cell as it was.
#[derive(Clone, Copy, Hash)]
pub struct Poll {
    pub address: u64,
    pub value: u128,
    pub is_spurious: bool,
}

/// What one thread has done since it last changed memory, or met other threads at a collective.
#[derive(Default)]
pub struct Loop {
    polls: Vec<Poll>,
    plain_reads: usize,
    /// Each state, with the numbers of polls and of plain reads before it.
    states: Vec<(u64, usize, usize)>,
    /// The number of polls before its last sleep.
    slept_at: usize,
}

/// A round of a loop that gained nothing.
pub struct Round {
    pub polls: Vec<Poll>,
    pub is_single_access: bool,
}

impl Loop {
    pub fn restart(&mut self) {
        self.polls.clear();
        self.states.clear();
        self.slept_at = 0;
    }

    pub fn note_poll(&mut self, poll: Poll) {
        self.polls.push(poll);
    }

    pub fn note_plain_read(&mut self) {
        self.plain_reads += 1;
    }

    pub fn has_polled(&self, address: u64) -> bool {
        self.polls.iter().rev().take(LONGEST_ROUND).any(|poll| poll.address == address)
    }

    /// Notes that the thread is at `checkpoint`, and returns the round if it has been there before.
    ///
    /// Stale bytes on a stack can make two equal states hash differently, in one run and not in the
    /// next. So `recall` is given the search for the earlier state, and can repeat an old answer.
    pub fn reach(
        &mut self,
        checkpoint: Checkpoint,
        recall: impl FnOnce(&dyn Fn() -> Option<usize>) -> Option<usize>,
    ) -> Option<Round> {
        let state = match checkpoint {
            Checkpoint::State(state) | Checkpoint::Wait(state) => state,
            Checkpoint::Sleep(_) if self.slept_at == self.polls.len() => return None,
            Checkpoint::Sleep(place) => {
                let mut hasher = FxHasher::default();
                (place, &self.polls[self.slept_at..]).hash(&mut hasher);
                self.slept_at = self.polls.len();
                hasher.finish()
            }
        };
        let may_repeat = !self.states.is_empty() && !matches!(checkpoint, Checkpoint::Wait(_));
        let find = || self.states.iter().rev().take(2 * LONGEST_ROUND).position(|it| it.0 == state);
        let age = if may_repeat { recall(&find) } else { None };
        let Some(&(_, polls, plain_reads)) = age.and_then(|age| self.states.iter().rev().nth(age))
        else {
            self.states.push((state, self.polls.len(), self.plain_reads));
            return None;
        };
        let polls = self.polls.split_off(polls);
        Some(Round { is_single_access: polls.len() == 1 && plain_reads == self.plain_reads, polls })
    }
}
