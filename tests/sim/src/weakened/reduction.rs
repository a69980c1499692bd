//! A sum by a tree in each block. The last block to finish adds up the blocks' sums.

use super::Strength;
use crate::grid;
use crate::scoped::{Scope::Device, at_scope};
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use device_atomic::{DeviceAtomic, DeviceCell, sim::Gpu};

const BLOCKS: usize = 3;
const THREADS: usize = 128;

pub fn test(gpu: &Gpu, strength: &Strength) {
    let sums: [DeviceCell<u64>; BLOCKS] = Default::default();
    let (finished, total) = (DeviceAtomic::new(0), DeviceCell::new(0));
    let watch = || _ = finished.load(Relaxed);
    strength.launch(gpu, grid(BLOCKS as u32, THREADS as u32), watch, |item| {
        let (me, lanes) = (item.local_index() as usize, item.warp());
        // SAFETY: each access is ordered with those that it conflicts with, or the simulator stops.
        item.with_shared_cells(0, |tree: &[DeviceCell<u64>; THREADS]| unsafe {
            let fold = |half: usize| {
                if me < half {
                    tree[me].write(tree[me].read() + tree[me + half].read());
                }
            };
            tree[me].write(item.index());
            strength.barrier("after the leaves", || item.barrier());
            fold(64);
            strength.barrier("between warps", || item.barrier());
            if lanes.index() != 0 {
                return;
            }
            for half in [32, 16, 8, 4, 2, 1] {
                fold(half);
                strength.barrier("within the warp", || lanes.sync());
            }

            let mut before = 0;
            if me == 0 {
                sums[item.block_index() as usize].write(tree[0].read());
                strength.fence("publish the sum", Release);
                let scope = strength.scope("count the block", Device);
                before = at_scope!(scope, finished, |finished| finished.fetch_add(1, Relaxed));
                strength.fence("take the sums", Acquire);
            }
            if lanes.shuffle(before, 0) == BLOCKS - 1 {
                strength.barrier("share the sums", || lanes.sync());
                let sum = lanes.sum(sums.get(me).map_or(0, |sum| sum.read()));
                if me == 0 {
                    total.write(sum);
                }
            }
        });
    });
    assert_eq!(total.into_inner(), (0..(BLOCKS * THREADS) as u64).sum());
}
