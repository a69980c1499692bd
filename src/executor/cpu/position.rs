//! The order in which a launch's threads start: by cluster, then by block, then within the block.

use super::Launch;
use crate::contract::Ids;
use core::array;

/// One thread of a launch. Stepping to the next one needs no division.
#[derive(Clone, Copy)]
pub struct Position {
    cluster: Counter,
    block_in_cluster: Counter,
    local: Counter,
}

impl Position {
    /// The position of a `cluster`'s thread number `thread`.
    pub fn new(launch: &Launch, cluster: u64, thread: u32) -> Self {
        let block_len = launch.range.block_len();
        Self {
            cluster: Counter::new(cluster, launch.clusters()),
            block_in_cluster: Counter::new((thread / block_len).into(), launch.cluster),
            local: Counter::new((thread % block_len).into(), launch.range.block()),
        }
    }

    /// Steps to the next thread, and returns whether that is in another cluster.
    #[inline]
    pub fn advance(&mut self) -> bool {
        let ends_cluster = self.local.advance() && self.block_in_cluster.advance();
        if ends_cluster {
            self.cluster.advance();
        }
        ends_cluster
    }

    #[inline]
    pub fn ids(&self) -> Ids {
        let Self { cluster, block_in_cluster: block, local } = self;
        Ids {
            grid_size: array::from_fn(|axis| cluster.size[axis] * block.size[axis]),
            block_size: local.size,
            block: array::from_fn(|axis| cluster.id[axis] * block.size[axis] + block.id[axis]),
            local: local.id,
        }
    }
}

impl Launch {
    fn clusters(&self) -> [u32; 3] {
        array::from_fn(|axis| self.range.grid()[axis] / self.cluster[axis])
    }

    pub(super) fn cluster_count(&self) -> u64 {
        self.clusters().into_iter().map(u64::from).product()
    }

    pub(super) fn blocks_in_cluster(&self) -> u32 {
        self.cluster.into_iter().product()
    }

    pub(super) fn threads_in_cluster(&self) -> u32 {
        self.blocks_in_cluster() * self.range.block_len()
    }
}

/// A point in a box, with x counting fastest.
#[derive(Clone, Copy)]
struct Counter {
    id: [u32; 3],
    size: [u32; 3],
}

impl Counter {
    fn new(index: u64, size: [u32; 3]) -> Self {
        let [width, height, _] = size.map(u64::from);
        let id = [index % width, index / width % height, index / width / height];
        Self { id: id.map(|id| id as u32), size }
    }

    /// Returns whether it wrapped around to the first point.
    #[inline]
    fn advance(&mut self) -> bool {
        for (id, size) in self.id.iter_mut().zip(self.size) {
            *id += 1;
            if *id < size {
                return false;
            }
            *id = 0;
        }
        true
    }
}
