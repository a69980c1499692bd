//! Watching a launch from a test, and giving its kernel buffers outside global memory.
//!
//! With these, one kernel that takes a generic pointer can be tried on every kind of memory.

use super::memory::{LENT, address};
use crate::ThreadId;

/// What a test adds to a launch.
pub struct Probe<'a> {
    /// Each is read before the launch, and written back after it.
    pub buffers: &'a mut [Lent],
    /// Called for each access, fence and barrier. An error stops the launch.
    pub observe: &'a mut dyn FnMut(Event<'_>) -> Result<(), String>,
}

/// Where a [`Lent`] buffer is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// Each block has its own copy, at the same address.
    Shared,
    /// The shared memory of another block of the cluster. There is one copy.
    Neighbour,
    /// Each thread has its own copy, at the same address.
    Stack,
}

/// A buffer outside global memory.
pub struct Lent {
    /// Where it is.
    pub home: Home,
    /// The bytes of each copy, of which there may be at most [`Lent::MAX_BYTES`].
    pub copies: Vec<Vec<u8>>,
}

impl Lent {
    /// The most bytes in one buffer.
    pub const MAX_BYTES: usize = 1 << 17;
    pub(super) const SPACING: u32 = 1 << 18;

    /// The generic address of this buffer, if it is number `index` of its probe's, of at most 64.
    pub fn address(&self, index: usize) -> u64 {
        let offset = u64::from(LENT + index as u32 * Self::SPACING);
        match self.home {
            Home::Shared => address::SHARED | offset,
            Home::Neighbour => address::with_rank(address::SHARED | offset, 30),
            Home::Stack => address::LOCAL | offset,
        }
    }
}

/// One instruction that a thread runs.
pub struct Event<'a> {
    /// The instruction's name, such as `atom.relaxed.gpu.add.u32`.
    pub mnemonic: &'a dyn Fn() -> String,
    /// A number that no other instruction of the module has.
    pub instruction: u32,
    /// The thread.
    pub thread: ThreadId,
    /// For an access to global memory or to a lent buffer, the generic address.
    pub address: Option<u64>,
}
