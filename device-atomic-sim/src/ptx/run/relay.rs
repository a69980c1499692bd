//! Telling whether a write has waited for an earlier read, through atomics that order nothing.
//!
//! An algorithm that works in place reads its tile, passes a barrier, and raises a relaxed flag.
//! Another block sees the flag, and overwrites the tile. By the model that is a race. But the read
//! has its value by the barrier, and no GPU stores before it has seen the flag, so it is harmless.

use crate::model::{Access, Thread, Time, View};
use rustc_hash::FxHashMap;

/// What each block would know if all its atomics released and acquired.
#[derive(Default)]
pub struct Relay {
    blocks: FxHashMap<u32, View>,
    cells: FxHashMap<u64, View>,
    /// What was known at each write that races with a read, by the write's time.
    writes: FxHashMap<Time, View>,
}

impl Relay {
    /// Notes an atomic `access` by `thread`.
    pub fn note_atomic(&mut self, address: u64, access: &Access, thread: &Thread) {
        let known = self.blocks.entry(access.thread().block()).or_default();
        if let Some(cell) = self.cells.get(&address).filter(|_| access.kind.reads()) {
            known.join(cell);
        }
        if access.kind.writes() {
            let cell = self.cells.entry(address).or_default();
            cell.join(known);
            // The thread's own reads since its last barrier may still be under way.
            thread.publish_to(cell, 0);
        }
    }

    pub fn note_write(&mut self, write: &Access) {
        let known = self.blocks.get(&write.thread().block()).cloned();
        self.writes.insert(write.epoch.time, known.unwrap_or_default());
    }

    /// Whether `write` has waited for `read`, or `None` if the launch ended before it.
    pub fn has_waited(&self, write: &Access, read: &Access) -> Option<bool> {
        self.writes.get(&write.epoch.time).map(|known| known.before.covers(read.epoch))
    }
}
