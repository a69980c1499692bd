//! Threads that wait for each other on cells.

use super::{Cells, Launch, grid, in_pool, run};
use crate::DeviceAtomic;
use crate::Ordering::{Acquire, Relaxed, Release};
use crate::launch::Item;
use core::time::Duration;
use std::time::Instant;

type Wait = fn(&DeviceAtomic<u32>, u32) -> bool;

/// The ways to wait until a cell holds a value. The second is invisible to the executor.
const WAITS: [Wait; 2] = [
    |cell, value| cell.wait_until(Acquire, |found| found == value) == value,
    |cell, value| spin_for(Duration::from_secs(60), cell, value),
];

fn spin_for(limit: Duration, cell: &DeviceAtomic<u32>, value: u32) -> bool {
    let start = Instant::now();
    while cell.load(Acquire) != value {
        if start.elapsed() > limit {
            return false;
        }
        std::thread::yield_now();
    }
    true
}

/// Each group of `threads` passes a turn from its last thread to its first, which is the opposite
/// of the order in which they start.
fn pass_backwards(item: Item, turns: &Cells, threads: u64, wait: Wait) {
    let turn = &turns[(item.index() / threads) as usize];
    if wait(turn, (threads - 1 - item.index() % threads) as u32) {
        turn.store_add(1, Release);
    }
}

#[test]
fn a_thread_can_wait_for_a_later_one_of_its_block_or_cluster() {
    for (wait, (cluster, threads)) in
        WAITS.into_iter().flat_map(|wait| [(1, 12), (4, 3), (4, 1)].map(|shape| (wait, shape)))
    {
        let launch = Launch { cluster: [cluster, 1, 1], ..grid(2 * cluster, threads) };
        let together = cluster * threads;
        let kernel = move |item, turns: &_| pass_backwards(item, turns, together.into(), wait);
        assert_eq!(in_pool(1, || run(launch, 2, kernel)).unwrap(), [together; 2]);
    }
}

/// The control: the turn does not get round if the threads run one after another.
#[test]
fn a_plain_loop_over_the_items_cannot_pass_the_turn() {
    let turns = [DeviceAtomic::new(0)];
    for item in grid(1, 4).range.items() {
        pass_backwards(item, &turns, 4, |cell, value| spin_for(Duration::ZERO, cell, value));
    }
    assert_eq!(turns[0].load(Relaxed), 1);
}

#[test]
fn a_block_can_wait_for_the_one_before_it_in_a_pool_of_any_size() {
    for (pool, wait) in [1, 3].into_iter().flat_map(|pool| WAITS.map(|wait| (pool, wait))) {
        // There are enough blocks for a worker to claim several at once.
        let kernel = move |item: Item, turn: &Cells| {
            if item.local_index() == 1 && wait(&turn[0], item.block_index() as u32) {
                turn[0].store_add(1, Release);
            }
        };
        assert_eq!(in_pool(pool, || run(grid(500, 2), 1, kernel)).unwrap(), [500]);
    }
}

#[test]
fn a_launch_that_is_stuck_gets_another_worker() {
    let kernel = |item, turns: &_| pass_backwards(item, turns, 2, WAITS[1]);
    assert_eq!(in_pool(1, || run(grid(2, 1), 1, kernel)).unwrap(), [2]);
}

#[test]
fn every_thread_of_a_pool_can_launch_at_once_and_a_kernel_can_launch() {
    let count = || run(grid(4, 3), 1, |item, n| n[0].store_add(item.barrier_count(true), Relaxed));
    let outer = move |item: Item, total: &Cells| {
        total[0].store_add(count().unwrap()[0], Relaxed);
        assert_eq!((Item::current(), item.barrier_count(true)), (item, 2));
    };
    let totals = in_pool(2, || rayon_core::broadcast(|_| run(grid(2, 2), 1, outer).unwrap()));
    assert_eq!(totals, [[4 * 36]; 2]);
}
