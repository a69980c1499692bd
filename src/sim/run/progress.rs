//! Telling a thread that spins from one that works, and a slow launch from one that hangs.

/// A loop over more cells than this is not recognized as a spin.
const RECENT: usize = 4;

/// What one thread has read since it last changed memory.
#[derive(Default)]
pub struct Spin {
    /// Addresses, and the low bits of what was read there, latest first.
    recent: [(usize, u64); RECENT],
    /// Whether the last access read a recent cell again.
    pub polling: bool,
    /// How many accesses in a row have found a recent cell unchanged.
    polls: u64,
    /// How many compare-exchanges have failed since the thread went on to another cell.
    failures: u32,
    backs_off: bool,
    /// Whether the polls were in a wait with a limit, if they were in one of the crate's waits.
    pub bounded: Option<bool>,
}

impl Spin {
    /// Notes an access that left `value` at `address` as it was.
    pub fn read(&mut self, address: usize, value: u128) {
        let value = value as u64 ^ (value >> 64) as u64;
        let found = self.recent.iter().position(|recent| recent.0 == address);
        self.polling = found.is_some();
        self.failures *= u32::from(self.polling);
        match found {
            Some(index) if self.recent[index].1 == value => self.polls += 1,
            _ => (self.polls, self.bounded) = (0, None),
        }
        self.recent.copy_within(..found.unwrap_or(RECENT - 1), 1);
        self.recent[0] = (address, value);
    }

    /// Notes that the last access was a compare-exchange that failed. Without backoff, n threads
    /// would take n^2 steps. It follows every second failure, as the try after it is out of date.
    pub fn fail(&mut self) {
        self.failures = self.failures.wrapping_add(1);
        self.backs_off = self.failures % 2 == 0;
    }

    /// Whether other threads should run before the next step.
    pub fn yields(&mut self) -> bool {
        core::mem::take(&mut self.backs_off) || self.polled().is_some()
    }

    /// Whether the thread should now see the latest writes, as in the end it must.
    pub fn is_overdue(&self) -> bool {
        self.polls >= 4 || self.failures >= 2
    }

    /// The last address that was polled, and the bits found there.
    pub fn polled(&self) -> Option<(usize, u64)> {
        (self.polls >= 2).then_some(self.recent[0])
    }

    /// Whether the thread would seem to spin for ever. A loop of the user's may give up by itself, so
    /// it gets `patience` polls.
    pub fn is_stuck(&self, patience: u64) -> bool {
        match self.bounded {
            Some(true) => false,
            Some(false) => self.polls >= 4 * RECENT as u64,
            None => self.polls >= patience,
        }
    }
}

/// What the steps so far say of a launch.
#[derive(PartialEq, Eq)]
pub enum Verdict {
    Fine,
    /// It is taking long, so the schedule should stop being unfair.
    Slow,
    /// It hangs, if every thread is blocked or stuck.
    Idle,
    Hung,
    OverBudget,
}

/// A launch's count of steps.
pub struct Budget {
    pub limit: u64,
    /// The steps that were not polls. How many polls a wait takes is the schedule's doing.
    work: u64,
    /// The steps since a cell changed or was first accessed, or a thread ended.
    pub idle: u64,
    next_look: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, work: 0, idle: 0, next_look: limit / 8 }
    }

    pub fn patience(&self) -> u64 {
        self.limit / 8
    }

    pub fn note_progress(&mut self) {
        (self.idle, self.next_look) = (0, self.patience());
    }

    pub fn step(&mut self, polling: bool) -> Verdict {
        self.work += u64::from(!polling);
        self.idle += 1;
        if self.work.max(self.idle) > self.limit {
            if self.idle > self.limit / 2 { Verdict::Hung } else { Verdict::OverBudget }
        } else if self.idle > self.next_look {
            self.next_look += self.limit / 64;
            Verdict::Idle
        } else if self.work.max(self.idle * 4) > self.limit / 4 {
            Verdict::Slow
        } else {
            Verdict::Fine
        }
    }
}
