//! How a launch's threads form warps, blocks and clusters.

use super::ScopeKind;
use crate::contract::Ids;
use crate::launch::NdRange;
use core::array;
use std::format;
use std::string::String;

/// The scopes that hold more than one thread, narrowest first. With one GPU, and no host thread
/// beside it, `System` holds the same threads as `Device`.
pub const SHARED_SCOPES: [ScopeKind; 4] =
    [ScopeKind::Warp, ScopeKind::Block, ScopeKind::Cluster, ScopeKind::Device];

/// One thread of a launch. Blocks are numbered cluster by cluster, and threads block by block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct ThreadId {
    pub index: u32,
    pub block: u32,
}

/// The shape of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Topology {
    range: NdRange,
    cluster: [u32; 3],
    pub block_len: u32,
    /// The number of blocks in a cluster.
    pub cluster_len: u32,
    pub warp_width: u32,
}

impl Topology {
    /// `cluster` must divide the grid, and the number of threads must fit in a `u32`.
    pub fn new(range: NdRange, cluster: [u32; 3], warp_width: u32) -> Self {
        let (block_len, cluster_len) = (range.block().iter().product(), cluster.iter().product());
        Self { range, cluster, block_len, cluster_len, warp_width }
    }

    pub fn threads(&self) -> u64 {
        self.range.len()
    }

    pub fn blocks(&self) -> u32 {
        (self.threads() / u64::from(self.block_len)) as u32
    }

    pub fn thread(&self, block: u32, local: u32) -> ThreadId {
        ThreadId { index: block * self.block_len + local, block }
    }

    /// The thread's number in its block.
    pub fn local(&self, thread: ThreadId) -> u32 {
        thread.index - thread.block * self.block_len
    }

    pub fn lane(&self, thread: ThreadId) -> u32 {
        self.local(thread) & (self.warp_width - 1)
    }

    /// A number that two threads share exactly when each is in the other's `scope`.
    pub fn domain(&self, scope: ScopeKind, thread: ThreadId) -> u32 {
        match scope {
            ScopeKind::Thread => thread.index,
            ScopeKind::Warp => thread.index - self.lane(thread),
            ScopeKind::Block => thread.block,
            ScopeKind::Cluster => thread.block / self.cluster_len,
            ScopeKind::Device | ScopeKind::System => 0,
        }
    }

    /// The narrowest scope that holds both threads.
    pub fn distance(&self, a: ThreadId, b: ThreadId) -> ScopeKind {
        let together = |scope| self.domain(scope, a) == self.domain(scope, b);
        if a.block != b.block {
            let clustered = self.cluster_len > 1 && together(ScopeKind::Cluster);
            if clustered { ScopeKind::Cluster } else { ScopeKind::Device }
        } else if a == b {
            ScopeKind::Thread
        } else if together(ScopeKind::Warp) {
            ScopeKind::Warp
        } else {
            ScopeKind::Block
        }
    }

    pub fn ids(&self, thread: ThreadId) -> Ids {
        let (grid_size, block_size) = (self.range.grid(), self.range.block());
        let (block, local) =
            (self.block_id(thread.block), unflatten(self.local(thread), block_size));
        Ids { grid_size, block_size, block, local }
    }

    /// As "thread 3 of block 1", with coordinates where the launch has more than one dimension.
    pub fn thread_name(&self, thread: ThreadId) -> String {
        let id = coordinates(self.ids(thread).local, self.range.block());
        format!("thread {id} of {}", self.block_name(thread.block))
    }

    pub fn block_name(&self, block: u32) -> String {
        format!("block {}", coordinates(self.block_id(block), self.range.grid()))
    }

    fn block_id(&self, block: u32) -> [u32; 3] {
        let clusters = array::from_fn(|axis| self.range.grid()[axis] / self.cluster[axis]);
        let cluster = unflatten(block / self.cluster_len, clusters);
        let rank = unflatten(block % self.cluster_len, self.cluster);
        array::from_fn(|axis| cluster[axis] * self.cluster[axis] + rank[axis])
    }
}

fn unflatten(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    [index % width, index / width % height, index / width / height]
}

fn coordinates([x, y, z]: [u32; 3], size: [u32; 3]) -> String {
    match size {
        [_, 1, 1] => format!("{x}"),
        [_, _, 1] => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}
