//! Barriers, shared memory and warps.

use super::{Launch, grid, run};
use crate::Ordering::Relaxed;
use crate::launch::{self, Item};
use std::vec::Vec;

/// Each thread posts a number in dynamic shared memory, and reads its opposite's.
fn mirror(threads: u32, with_barrier: bool) -> bool {
    let launch = Launch { shared_bytes: 4 * threads as usize, ..grid(3, threads) };
    let wrong = run(launch, 1, move |_, wrong| {
        let item = Item::current();
        // SAFETY: the cells stay in the block as `u32`s. This back end zeroes them, so even the
        // control reads only written memory.
        let cells = unsafe { launch::shared::<u32>() };
        let (mine, first) = (item.local_index(), 1 + item.block_index() as u32 * threads);
        cells[mine as usize].store(first + mine, Relaxed);
        if with_barrier {
            launch::barrier();
        }
        let opposite = cells.len() as u32 - 1 - mine;
        let found = cells[opposite as usize].load(Relaxed);
        wrong[0].store_add((found != first + opposite).into(), Relaxed);
    });
    wrong.unwrap() == [0]
}

#[test]
fn a_barrier_orders_shared_memory_and_its_control_fails() {
    for threads in [1, 2, 33, 1024] {
        assert!(mirror(threads, true));
    }
    assert!(!mirror(256, false));
}

#[test]
fn a_block_of_one_thread_has_the_dynamic_shared_memory_that_it_asked_for() {
    for shared_bytes in [0, 100, super::super::MAX_SHARED_BYTES] {
        let sizes = run(Launch { shared_bytes, ..grid(2, 1) }, 2, |item, sizes| {
            item.with_dynamic_shared(|memory| {
                let cells = memory.atomics(memory.remaining() / 4, 4_u32);
                let size = cells.iter().map(|cell| cell.load(Relaxed)).sum();
                sizes[item.index() as usize].store(size, Relaxed);
            });
        });
        assert_eq!(sizes.unwrap(), [shared_bytes as u32; 2]);
    }
}

#[test]
fn each_block_of_a_cluster_has_its_own_barriers_and_arrays() {
    let totals = run(Launch { cluster: [2, 1, 1], ..grid(4, 5) }, 4, |item, totals| {
        let block = item.block_index() as u32;
        item.with_shared(0, |[total]| {
            for _ in 0..=block {
                total.store_add(1, Relaxed);
                item.barrier();
            }
            totals[block as usize].store(total.load(Relaxed), Relaxed);
        });
    });
    assert_eq!(totals.unwrap(), [5, 10, 15, 20]);
}

#[test]
fn collectives_do_not_wait_for_threads_that_have_ended() {
    // They end before the first thread waits, after it does, and between two barriers.
    let stays = |thread: u32| thread > 34 && thread % 3 != 0;
    let found = run(grid(1, 70), 3 * 70, move |item, found| {
        let thread = item.local_index();
        if thread <= 34 || thread % 6 == 0 {
            return;
        }
        item.barrier();
        if stays(thread) {
            let ballot = item.warp().ballot(true) as u32;
            let results = [item.barrier_count(true), ballot, item.warp().sum(thread)];
            found[3 * thread as usize..]
                .iter()
                .zip(results)
                .for_each(|(at, x)| at.store(x, Relaxed));
        }
    });
    let staying = (0..70).filter(|&thread| stays(thread));
    let expected = (0..70).flat_map(|thread| {
        let warp = staying.clone().filter(|other| other / 32 == thread / 32);
        let ballot = warp.clone().map(|lane| 1 << (lane % 32)).sum();
        if stays(thread) { [staying.clone().count() as u32, ballot, warp.sum()] } else { [0; 3] }
    });
    assert_eq!(found.unwrap(), expected.collect::<Vec<_>>());
}

#[test]
fn a_warp_has_32_lanes_and_the_last_may_have_fewer() {
    for threads in [1, 31, 40] {
        let sums = run(grid(1, threads), threads as usize, |item, sums| {
            let lanes = item.warp();
            let sum = lanes.inclusive_sum(1_u64 << 40) >> 40;
            sums[item.index() as usize].store(100 * lanes.width() + sum as u32, Relaxed);
        });
        let width = |thread: u32| (threads - thread / 32 * 32).min(32);
        let expected = (0..threads).map(|thread| 100 * width(thread) + thread % 32 + 1);
        assert_eq!(sums.unwrap(), expected.collect::<Vec<_>>());
    }
}
