//! How a launch's threads form warps, blocks and clusters.

use core::array;

/// The threads that an access or a fence is for, narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "each is named for the threads that it holds")]
pub enum Scope {
    Thread,
    Warp,
    Block,
    Cluster,
    Device,
    System,
}

/// The scopes that hold more than one thread, narrowest first. With one GPU, and no host thread
/// beside it, `System` holds the same threads as `Device`.
pub const SHARED_SCOPES: [Scope; 4] = [Scope::Warp, Scope::Block, Scope::Cluster, Scope::Device];

/// One thread of a launch. Blocks are numbered cluster by cluster.
///
/// Every access that is kept has one, so it is packed: the thread's number in its block is in the
/// low bits, the block's number is above that, and the top four bits say where the two meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ThreadId(u32);

impl ThreadId {
    const SHIFT_AT: u32 = 28;

    /// A small number that no other thread of the launch has.
    #[inline]
    pub fn key(self) -> u32 {
        self.0 & ((1 << Self::SHIFT_AT) - 1)
    }

    /// The number of its block.
    #[inline]
    pub fn block(self) -> u32 {
        self.key() >> (self.0 >> Self::SHIFT_AT)
    }

    /// Its number in its block.
    #[inline]
    pub fn local(self) -> u32 {
        self.0 & ((1 << (self.0 >> Self::SHIFT_AT)) - 1)
    }
}

/// The shape of one launch.
#[derive(Clone, Copy, Debug)]
pub struct Topology {
    /// The blocks along each axis.
    pub grid: [u32; 3],
    /// The threads of a block along each axis.
    pub block: [u32; 3],
    /// The blocks of a cluster along each axis.
    pub cluster: [u32; 3],
    /// The number of threads in a block.
    pub block_len: u32,
    /// The number of blocks in a cluster.
    pub cluster_len: u32,
    /// The number of lanes in a whole warp.
    pub warp_width: u32,
}

impl Topology {
    /// The sizes must be within the limits that a [`Plan`](crate::Plan) checks.
    pub(crate) fn new(grid: [u32; 3], block: [u32; 3], cluster: [u32; 3], warp_width: u32) -> Self {
        let (block_len, cluster_len) = (block.iter().product(), cluster.iter().product());
        Self { grid, block, cluster, block_len, cluster_len, warp_width }
    }

    /// The number of blocks in the grid.
    pub fn blocks(&self) -> u32 {
        self.grid.iter().fold(1, |blocks, &size| size.saturating_mul(blocks))
    }

    /// The thread with the number `local` in `block`.
    pub fn thread(&self, block: u32, local: u32) -> ThreadId {
        let shift = self.block_len.next_power_of_two().ilog2();
        ThreadId(shift << ThreadId::SHIFT_AT | block << shift | local)
    }

    /// The thread's number in its warp.
    #[inline]
    pub fn lane(&self, thread: ThreadId) -> u32 {
        thread.local() & (self.warp_width - 1)
    }

    /// A number that two threads share exactly when each is in the other's `scope`.
    #[inline]
    pub fn domain(&self, scope: Scope, thread: ThreadId) -> u32 {
        match scope {
            Scope::Thread => thread.key(),
            Scope::Warp => thread.key() - self.lane(thread),
            Scope::Block => thread.block(),
            Scope::Cluster => thread.block() / self.cluster_len,
            Scope::Device | Scope::System => 0,
        }
    }

    /// The narrowest scope that holds both threads.
    #[inline]
    pub fn distance(&self, a: ThreadId, b: ThreadId) -> Scope {
        let together = |scope| self.domain(scope, a) == self.domain(scope, b);
        if a.block() != b.block() {
            let clustered = self.cluster_len > 1 && together(Scope::Cluster);
            if clustered { Scope::Cluster } else { Scope::Device }
        } else if a == b {
            Scope::Thread
        } else if together(Scope::Warp) {
            Scope::Warp
        } else {
            Scope::Block
        }
    }

    /// The thread's position in its block.
    pub fn local_id(&self, thread: ThreadId) -> [u32; 3] {
        unflatten(thread.local(), self.block)
    }

    /// The block's position in the grid.
    pub fn block_id(&self, block: u32) -> [u32; 3] {
        if self.cluster_len == 1 {
            return unflatten(block, self.grid);
        }
        let clusters = array::from_fn(|axis| self.grid[axis] / self.cluster[axis]);
        let cluster = unflatten(block / self.cluster_len, clusters);
        let rank = unflatten(block % self.cluster_len, self.cluster);
        array::from_fn(|axis| cluster[axis] * self.cluster[axis] + rank[axis])
    }

    /// As "thread 3 of block 1", with coordinates where the launch has more than one dimension.
    pub fn thread_name(&self, thread: ThreadId) -> String {
        let id = coordinates(self.local_id(thread), self.block);
        format!("thread {id} of {}", self.block_name(thread.block()))
    }

    /// As "block 1".
    pub fn block_name(&self, block: u32) -> String {
        format!("block {}", coordinates(self.block_id(block), self.grid))
    }
}

fn unflatten(index: u32, [width, height, _]: [u32; 3]) -> [u32; 3] {
    if index < width {
        return [index, 0, 0];
    }
    [index % width, index / width % height, index / width / height]
}

fn coordinates([x, y, z]: [u32; 3], size: [u32; 3]) -> String {
    match size {
        [_, 1, 1] => format!("{x}"),
        [_, _, 1] => format!("({x}, {y})"),
        _ => format!("({x}, {y}, {z})"),
    }
}
