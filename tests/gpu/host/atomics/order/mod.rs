//! Tests of orderings. Each also runs its controls, and reports their counts with its own.

mod handoff;
mod litmus;
mod lock;

use crate::device::{Device, Shape};
use crate::suite::Suite;
use gpu_tests::atomics::order::Grouping;

pub fn add(suite: &mut Suite, seed: u64) {
    litmus::add(suite, seed);
    lock::add(suite);
    handoff::add(suite);
}

const BLOCKS: u32 = 128;
const BLOCK: u32 = 128;
const THREADS: u32 = BLOCKS * BLOCK;

/// A scope, and threads that are as far apart as it allows.
#[derive(Clone, Copy)]
struct Distance {
    /// The scope's name, which is also the suffix of its kernels' names.
    scope: &'static str,
    /// The number of blocks over which the threads that share a cell are spread.
    blocks: u32,
    cluster: Option<u32>,
}

const DISTANCES: [Distance; 4] = [
    Distance { scope: "block", blocks: 1, cluster: None },
    Distance { scope: "cluster", blocks: 2, cluster: Some(2) },
    Distance { scope: "device", blocks: BLOCKS, cluster: None },
    Distance { scope: "system", blocks: BLOCKS, cluster: None },
];

impl Distance {
    fn suits(self, device: &Device) -> bool {
        !device.is_debug() && (self.cluster.is_none() || device.build.sm >= 90)
    }

    /// Makes groups of `sharers` threads, no two of which are in the same warp.
    fn grouping(self, sharers: u32) -> Grouping {
        let team = self.blocks * BLOCK;
        Grouping { team, groups: team / sharers }
    }

    fn shape(self) -> Shape {
        Shape { cluster: self.cluster, ..Shape::new(BLOCKS, BLOCK) }
    }

    /// A control: the same threads, with a scope that leaves some of them out.
    fn too_narrow(self) -> Option<Self> {
        (self.scope == "device").then_some(Self { scope: "block", ..self })
    }
}
