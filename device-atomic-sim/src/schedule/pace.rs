//! How long a thread has gone without an access that conflicts with another thread's.

/// How many of a thread's accesses to one contended cell count as events.
const EVENTS_FOR_A_CELL: u32 = 3;

#[derive(Clone, Default)]
pub struct Pace {
    pub uneventful: u32,
    /// The last contended cells that it accessed, and how often. A loop on one soon stops counting.
    contended: [(u64, u32); 4],
}

impl Pace {
    /// Notes an access that conflicted with one by another thread.
    pub fn note_conflict(&mut self, address: u64) {
        if self.is_event(address) {
            self.uneventful = 0;
        }
        match self.contended.iter_mut().find(|cell| cell.0 == address) {
            Some((_, count)) => *count = count.saturating_add(1),
            None => {
                self.contended.copy_within(..3, 1);
                self.contended[0] = (address, 1);
            }
        }
    }

    pub fn is_event(&self, address: u64) -> bool {
        !self.contended.iter().any(|&(cell, count)| cell == address && count >= EVENTS_FOR_A_CELL)
    }
}
