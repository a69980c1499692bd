//! Code that PTX allows, but that ptxas gets wrong. The library must not emit it.

use super::{Mnemonic, WARP};
use device_atomic_sim::ThreadId;
use std::collections::HashMap;

/// In another block's shared memory, ptxas does not make a packed add or 64-bit integer arithmetic
/// atomic.
pub fn is_wrong_across_a_cluster(mnemonic: &Mnemonic) -> bool {
    let is_wide_arithmetic = mnemonic.find(&["u64", "s64", "b64"]).is_some()
        && mnemonic.find(&["cas", "exch"]).is_none();
    mnemonic.is_atomic() && (mnemonic.text.ends_with("x2") || is_wide_arithmetic)
}

/// If a warp's lanes wait at two copies of a counting barrier, ptxas writes the result to the wrong
/// register.
#[derive(Default)]
pub struct CountingBarriers {
    /// How many each thread has reached.
    reached: HashMap<ThreadId, u32>,
    /// The instruction of each one, by the block, the warp and the count.
    instructions: HashMap<[u32; 3], u32>,
}

impl CountingBarriers {
    /// Notes an arrival, and returns whether it is at the same copy as the rest of its warp.
    pub fn arrive(&mut self, thread: ThreadId, instruction: u32) -> bool {
        let count = self.reached.entry(thread).or_default();
        *count += 1;
        let key = [thread.block(), thread.local() / WARP as u32, *count];
        *self.instructions.entry(key).or_insert(instruction) == instruction
    }
}
