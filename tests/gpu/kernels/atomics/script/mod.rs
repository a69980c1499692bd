//! Kernels that follow a script: the host tells each thread what to do to which cell.
//!
//! So one small kernel for each type serves every test of values, contention and divergence.

#[cfg(target_arch = "nvptx64")]
mod arena;
mod contended;
mod plain;
mod sample;
mod subjects;

pub(crate) use sample::Bytes;
pub use subjects::{Family, Reach, SUBJECTS, Subject, Tier};

use operations::Op;

/// What a step does.
///
/// An exchange writes the first operand if the cell holds the second. An update applies
/// [`scramble`], but a `try_update` not if the cell holds the second operand. A `store_update` adds
/// the operand to the value's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u8)]
pub enum Action {
    /// Sits this round out.
    Idle,
    /// Ends the thread. Only for global memory, which needs no barrier.
    Exit,
    /// The operation's method that has a result.
    Fetch(Op),
    /// Its method that has none.
    Write(Op),
    /// `ContendedSlice::store_add` for one value, and `store_add_array` for more.
    SliceAdd(u8),
}

impl Action {
    /// The operand that the reference takes. For an update it is what the closure makes of `old`.
    pub fn operand(self, old: u128, x: u128) -> u128 {
        match self {
            Self::Fetch(Op::Update | Op::TryUpdate) => scramble(old, x),
            Self::Write(Op::Update) => old.wrapping_add(x),
            _ => x,
        }
    }
}

/// One thread's work in one round.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Step {
    /// As bits. An array's values are packed in them, and repeat if they do not fit.
    pub operands: [u128; 2],
    /// The start and end of the slice that the thread sees, as indices in its arena.
    pub view: [u32; 2],
    /// The cell's index in that slice.
    pub index: u32,
    /// What to do to it.
    pub action: Action,
}

impl Step {
    /// Does nothing.
    pub const IDLE: Self = Self { operands: [0; 2], view: [0; 2], index: 0, action: Action::Idle };

    /// The bits of an array's value `i`, in the low `bytes` of the result.
    #[inline]
    pub fn element(&self, i: usize, bytes: usize) -> u128 {
        let offset = i * bytes % 32;
        self.operands[offset / 16] >> (offset % 16 * 8)
    }
}

/// What a step returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u64)]
pub enum Reply {
    /// The step was not run.
    Missing,
    /// It has no result.
    Done,
    /// The bits of the old value, plain or as `Ok`.
    Old(u128),
    /// The bits of the old value, as `Err`.
    Refused(u128),
    /// Whether one bit was set.
    Bit(bool),
}

/// Where the cells are. An arena is the cells that one team of threads works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Memory {
    /// A team is some blocks.
    Global,
    /// A team is one block.
    Shared,
    /// A team is one thread.
    Stack,
    /// A team is a cluster, which uses the shared memory of its first block.
    Cluster,
}

/// The cells in an arena on the stack.
pub const STACK_CELLS: usize = 16;

/// An update whose result depends on the order of its operands. Zero changes nothing.
#[inline]
pub fn scramble(old: u128, operand: u128) -> u128 {
    if operand == 0 { old } else { old.wrapping_mul(3).wrapping_add(operand) }
}

/// What a script kernel is given. Addresses are the device's.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Job {
    /// The address of every team's arena, in turn.
    pub arenas: u64,
    /// The size of one, in units of 16 bytes.
    pub arena_len: u64,
    /// Where to move it for the steps.
    pub memory: Memory,
    /// The threads in a team.
    pub team: u64,
    /// The steps of each thread.
    pub rounds: u64,
    /// The address of every thread's [`Step`]s, in turn.
    pub steps: u64,
    /// The address of a [`Reply`] for each step.
    pub replies: u64,
}
