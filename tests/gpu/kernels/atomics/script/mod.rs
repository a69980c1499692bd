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
/// A compare-exchange writes the first operand if the cell holds the second. An `update` applies
/// [`scramble`]. So does a `try_update`, unless the cell holds the second operand. A `store_update`
/// adds the operand to the value's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, u8)]
pub enum Action {
    /// Does nothing in this round.
    Idle,
    /// Ends the thread. It is used only in global memory, where no barrier follows the steps.
    Exit,
    /// Calls the form of the operation that returns a result.
    Fetch(Op),
    /// Calls the form that returns nothing.
    Write(Op),
    /// `ContendedSlice::store_add` for one value, and `store_add_array` for more.
    SliceAdd(u8),
}

impl Action {
    /// The operand to pass to the reference. For an update, it is what the closure returns for
    /// `old`.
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
    /// The operands' bits. An array's values are packed into them, and repeat if they do not fit.
    pub operands: [u128; 2],
    /// The start and end of the slice that the thread sees, as indices in its arena.
    pub view: [u32; 2],
    /// The cell's index in that slice.
    pub index: u32,
    /// What to do to that cell.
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
    /// The step ran, and has no result.
    Done,
    /// The bits of the old value, plain or as `Ok`.
    Old(u128),
    /// The bits of the old value, as `Err`.
    Refused(u128),
    /// Whether one bit was set.
    Bit(bool),
}

/// Where the cells are. A team is the threads that share some cells, and an arena is those cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Memory {
    /// A team is several blocks.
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

/// An update whose result depends on the order of its operands. An operand of zero changes nothing.
#[inline]
pub fn scramble(old: u128, operand: u128) -> u128 {
    if operand == 0 { old } else { old.wrapping_mul(3).wrapping_add(operand) }
}

/// What a script kernel is given. Addresses are the device's.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Job {
    /// The address of all the teams' arenas, one after another.
    pub arenas: u64,
    /// The size of an arena, in units of 16 bytes.
    pub arena_len: u64,
    /// The memory to which an arena is copied for the steps.
    pub memory: Memory,
    /// The number of threads in a team.
    pub team: u64,
    /// The number of steps that each thread takes.
    pub rounds: u64,
    /// The address of all the threads' [`Step`]s, one thread after another.
    pub steps: u64,
    /// The address of a [`Reply`] for each step.
    pub replies: u64,
}
