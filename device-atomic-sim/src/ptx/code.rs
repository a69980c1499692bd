//! A function in the form that is run.

use super::arithmetic::Formula;
use super::read::Symbol;
use crate::Scope;
use crate::grid::{BarrierKind, Collective};
use core::ops::Range;
use core::sync::atomic::Ordering;

/// The index of a 64-bit value in a frame. Constants have registers too, so operands need no tag.
/// A value has no bits above the width that its register was declared with.
pub type Register = u32;

/// Holds the local address of the frame's variables.
pub const FRAME: Register = 0;
/// Holds the address of the module's variables.
pub const MODULE: Register = 1;

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// The operands of all the instructions.
    pub operands: Vec<Register>,
    /// What the first registers start with.
    pub constants: Vec<u64>,
    pub registers: usize,
    /// The bytes of its parameters and local variables.
    pub frame_size: usize,
    /// The functions and variables that it names.
    pub references: Vec<Symbol>,
    /// Where each instruction of the PTX starts.
    pub statements: Vec<u32>,
}

pub struct Instruction {
    pub op: Op,
    /// Where its operands start. The results come first, and then the sources.
    pub first: u32,
    pub results: u8,
    pub sources: u8,
    /// Where it starts in the module's text.
    pub offset: u32,
}

impl Instruction {
    #[inline]
    pub fn operands<'a>(&self, code: &'a Code) -> (&'a [Register], &'a [Register]) {
        let (first, results) = (self.first as usize, usize::from(self.results));
        code.operands[first..first + results + usize::from(self.sources)].split_at(results)
    }
}

pub enum Op {
    /// One result, which is cut to `mask`, from four sources.
    Compute {
        formula: Formula,
        mask: u64,
        is_bitwise: bool,
    },
    Special(Special),
    Jump(u32),
    /// Jumps if its source is `when`.
    JumpIf {
        when: bool,
        target: u32,
    },
    /// Jumps to the target that its source picks.
    JumpByIndex(Box<[u32]>),
    /// The first source is the address.
    Access(Box<Access>),
    /// `cp.async`. The sources are the two addresses, and how many bytes to read.
    StartCopy {
        bytes: u8,
    },
    CommitCopies,
    /// Completes all but this many committed groups of copies, or else every copy.
    AwaitCopies(Option<u32>),
    Fence(Ordering, Scope),
    /// The sources are the barrier's number, its count of threads or 0, and the vote.
    Barrier {
        kind: BarrierKind,
        is_aligned: bool,
        tally: Tally,
    },
    ArriveInCluster {
        releases: bool,
    },
    WaitInCluster,
    /// The results are a value and a predicate. The sources are three values and the mask.
    Warp(Warp),
    ActiveMask,
    /// The source is the function's address.
    Call(Box<Call>),
    Return,
    Exit,
    Trap,
    Sleep,
    /// An error only if it runs, as a module holds much that never does. It says why it is unknown.
    Unknown(Box<str>),
}

/// The state space that an instruction names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    /// The block's own shared memory.
    Shared,
    /// The shared memory of any block of the cluster.
    Cluster,
    Local,
}

pub struct Access {
    pub action: Action,
    pub space: Space,
    pub offset: u64,
    /// The bytes of each element, and how many elements there are. They take at most 16 bytes.
    pub size: u8,
    pub count: u8,
    pub is_signed: bool,
    /// The bits of each result's register.
    pub mask: u64,
    /// The ordering and scope of a strong access.
    pub strong: Option<(Ordering, Scope)>,
    pub is_volatile: bool,
    /// Whether its bytes count as written from now on, whatever they hold.
    pub freezes: bool,
    /// Whether it is a load, and an atomic in the same function has the same address operand.
    pub precedes_atomic: bool,
}

#[derive(Clone, Copy)]
pub enum Action {
    Load,
    Store,
    /// An `atom` or a `red`, with its step for shared and for global memory.
    Update {
        steps: [fn(u64, u64) -> u64; 2],
        is_red: bool,
        is_used: bool,
    },
    Swap,
    CompareExchange,
    Mbarrier(Mbarrier),
}

/// An operation on an `mbarrier` object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mbarrier {
    /// The sources after the address are the arrivals and the transactions to expect.
    Arrive { drops: bool },
    /// The source after the address is the phase to wait for, in its lowest bit.
    Test,
}

/// What a counting barrier gives.
#[derive(Clone, Copy)]
pub enum Tally {
    Count,
    All,
    Any,
}

#[derive(Clone, Copy)]
pub enum Warp {
    Sync,
    Up,
    Down,
    Butterfly,
    Index,
    Ballot,
    All,
    Any,
    Uniform,
    MatchAny,
    MatchAll,
    Reduce(fn(u64, u64) -> u64),
    Elect,
}

impl Warp {
    /// The instruction's name, and what the engine takes it for.
    pub fn name(self) -> (&'static str, Collective) {
        match self {
            Self::Sync => ("bar.warp.sync", Collective::Sync),
            Self::Up => ("shfl.sync.up", Collective::Shuffle),
            Self::Down => ("shfl.sync.down", Collective::Shuffle),
            Self::Butterfly => ("shfl.sync.bfly", Collective::Shuffle),
            Self::Index => ("shfl.sync.idx", Collective::Shuffle),
            Self::Ballot => ("vote.sync.ballot", Collective::Vote),
            Self::All => ("vote.sync.all", Collective::Vote),
            Self::Any => ("vote.sync.any", Collective::Vote),
            Self::Uniform => ("vote.sync.uni", Collective::Vote),
            Self::MatchAny => ("match.any.sync", Collective::Vote),
            Self::MatchAll => ("match.all.sync", Collective::Vote),
            Self::Reduce(_) => ("redux.sync", Collective::Vote),
            Self::Elect => ("elect.sync", Collective::Vote),
        }
    }
}

/// The bytes in the caller's frame of each argument and each result.
pub struct Call {
    pub arguments: Vec<Range<usize>>,
    pub results: Vec<Range<usize>>,
}

/// A special register. Those with a number have an axis.
#[derive(Clone, Copy)]
pub enum Special {
    ThreadId(u8),
    BlockSize(u8),
    BlockId(u8),
    GridSize(u8),
    ClusterId(u8),
    ClusterCount(u8),
    IdInCluster(u8),
    ClusterSize(u8),
    RankInCluster,
    BlocksInCluster,
    HasClusters,
    /// A function of the thread's number in its block.
    OfThread(fn(u32) -> u32),
    Multiprocessor,
    GridId,
    DynamicShared,
    TotalShared,
    /// The time in nanoseconds, shifted right by this much.
    Clock(u8),
    /// The address of a cooperative launch's workspace, shifted right by this much.
    Workspace(u8),
    /// Where the thread's local memory and its block's shared memory are among generic addresses.
    LocalWindow,
    SharedWindow,
}

impl Special {
    pub fn named(name: &str) -> Option<Self> {
        let (name, axis) = name.split_once('.').unwrap_or((name, "x"));
        let axis = ["x", "y", "z"].iter().position(|&known| known == axis)? as u8;
        Some(match name {
            "%tid" => Self::ThreadId(axis),
            "%ntid" => Self::BlockSize(axis),
            "%ctaid" => Self::BlockId(axis),
            "%nctaid" => Self::GridSize(axis),
            "%clusterid" => Self::ClusterId(axis),
            "%nclusterid" => Self::ClusterCount(axis),
            "%cluster_ctaid" => Self::IdInCluster(axis),
            "%cluster_nctaid" => Self::ClusterSize(axis),
            "%cluster_ctarank" => Self::RankInCluster,
            "%cluster_nctarank" => Self::BlocksInCluster,
            "%is_explicit_cluster" => Self::HasClusters,
            "%laneid" => Self::OfThread(|thread| thread % 32),
            "%warpid" => Self::OfThread(|thread| thread / 32),
            "%lanemask_eq" => Self::OfThread(|thread| 1 << (thread % 32)),
            "%lanemask_lt" => Self::OfThread(|thread| !(!0 << (thread % 32))),
            "%lanemask_le" => Self::OfThread(|thread| !(!1 << (thread % 32))),
            "%lanemask_ge" => Self::OfThread(|thread| !0 << (thread % 32)),
            "%lanemask_gt" => Self::OfThread(|thread| !1 << (thread % 32)),
            "WARP_SZ" => Self::OfThread(|_| 32),
            "%nwarpid" => Self::OfThread(|_| 64),
            "%nsmid" => Self::OfThread(|_| 2),
            "%smid" => Self::Multiprocessor,
            "%gridid" => Self::GridId,
            "%dynamic_smem_size" => Self::DynamicShared,
            "%total_smem_size" => Self::TotalShared,
            "%clock" | "%clock64" | "%globaltimer" | "%globaltimer_lo" => Self::Clock(0),
            "%clock_hi" | "%globaltimer_hi" => Self::Clock(32),
            "%envreg1" => Self::Workspace(32),
            "%envreg2" => Self::Workspace(0),
            _ => return None,
        })
    }
}
