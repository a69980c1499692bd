//! Telling a thread that spins from one that works, and a slow launch from one that hangs.
//!
//! A poll is an access that reads one of the thread's last few cells again, and changes nothing. A
//! thread that polls may be spinning, and then other threads should run and it should see their
//! writes. But it may also be in a loop that ends by itself. So each schedule allows a loop of the
//! user's some number of polls, its patience, before it treats that place in the source as a spin.

use crate::Site;
use crate::schedule::LEAST_PATIENCE;
use core::mem;

/// A loop over more cells than this is not recognized as a spin. It still ends, only later.
const RECENT: usize = 4;

/// The places in the source at which a thread of this launch has used up the schedule's patience.
#[derive(Default)]
pub(crate) struct SpinSites(Vec<Site>);

impl SpinSites {
    pub fn contains(&self, site: Site) -> bool {
        self.0.contains(&site)
    }

    pub fn insert(&mut self, site: Site) {
        if !self.contains(site) {
            self.0.push(site);
        }
    }
}

/// What one thread has read since it last changed memory.
#[derive(Default)]
pub(crate) struct Spin {
    /// Addresses, and a digest of what was read there, latest first.
    recent: [(u64, u64); RECENT],
    /// Whether the last access read a recent cell again.
    pub polling: bool,
    /// How many accesses in a row have found a recent cell unchanged.
    polls: u64,
    /// Whether those polls are taken for a spin.
    is_spinning: bool,
    /// How many compare-exchanges have failed since the thread went on to another cell.
    failures: u32,
    backs_off: bool,
    /// If the polls are known to be a wait, whether that wait has a limit.
    pub bounded: Option<bool>,
    /// How often in the thread's life a load has returned the same stale value as before.
    pub cached_reads: u64,
}

impl Spin {
    /// Notes an access that changed memory.
    pub fn write(&mut self) {
        *self = Self { cached_reads: self.cached_reads, ..Self::default() };
    }

    /// Notes an access at `site` that left `value` at `address` as it was.
    pub fn read(
        &mut self,
        (address, value): (u64, u128),
        site: Site,
        spin_sites: &mut SpinSites,
        patience: u64,
    ) {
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

        let is_known = self.bounded.is_some() || self.failures > 0;
        if !is_known && self.polls >= patience && patience > LEAST_PATIENCE {
            spin_sites.insert(site);
        }
        self.is_spinning = self.polls >= LEAST_PATIENCE
            && (is_known || self.polls >= patience || spin_sites.contains(site));
    }

    /// Notes that the last access was a compare-exchange that failed.
    ///
    /// If n threads all retried at once, they would take n^2 steps, so a thread that fails lets the
    /// others run. When it comes back, the value that it expects is out of date, and its first try
    /// fails too. So it backs off only after every second failure, which leaves it one real try.
    pub fn fail(&mut self) {
        self.failures = self.failures.wrapping_add(1);
        self.backs_off = self.failures % 2 == 0;
    }

    /// Notes that the thread has come back to an earlier state, and has changed no memory since.
    pub fn repeat(&mut self) {
        (self.bounded, self.polling, self.is_spinning) = (Some(false), true, true);
        self.polls = self.polls.max(4 * RECENT as u64);
    }

    /// Whether other threads should run before the next step.
    pub fn yields(&mut self) -> bool {
        mem::take(&mut self.backs_off) || self.is_spinning
    }

    /// Whether the thread seems to be waiting for the latest write to the cell at `address`.
    pub fn waits_for(&self, address: u64) -> bool {
        (self.is_spinning || self.failures >= 2) && self.recent.iter().any(|cell| cell.0 == address)
    }

    /// The last address that was polled, and the digest of the value there.
    pub fn polled(&self) -> Option<(u64, u64)> {
        (self.polls >= LEAST_PATIENCE && self.recent[0].0 != 0).then_some(self.recent[0])
    }

    /// Whether the thread is in a wait that only another thread's write can end.
    pub fn waits_without_limit(&self) -> bool {
        self.bounded == Some(false) && self.polls >= 4 * RECENT as u64
    }
}

/// What the steps so far say of a launch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Fine,
    /// It is taking long, so the schedule should stop being unfair.
    Slow,
    /// Nothing has changed for so long that it hangs, if every thread is blocked or in a wait.
    Idle,
    /// It has spent its budget, and most of that without changing a cell.
    Stalled,
    /// It has spent its budget while it still changed cells.
    OverBudget,
}

/// A launch's count of steps.
pub(crate) struct Budget {
    pub limit: u64,
    /// The steps that were not polls. The number of polls depends on the schedule, not the kernel.
    work: u64,
    /// The steps since a cell changed or was first accessed, or a thread ended.
    pub idle: u64,
    /// The value of `idle` after which the verdict is next `Idle`.
    next_look: u64,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, work: 0, idle: 0, next_look: limit / 8 }
    }

    pub fn note_progress(&mut self) {
        (self.idle, self.next_look) = (0, self.limit / 8);
    }

    /// Counts some `steps`, which are `polling` or not.
    pub fn spend(&mut self, steps: u64, polling: bool) -> Verdict {
        self.work += if polling { 0 } else { steps };
        self.idle += steps;
        if self.work.max(self.idle) > self.limit {
            if self.idle > self.limit / 2 { Verdict::Stalled } else { Verdict::OverBudget }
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
