//! Locks, queues and the grid's barrier, under contention.

use device_atomic::prelude::*;
use device_atomic::sync::{ArrayQueue, Latch, Mutex, Semaphore, SliceQueue};

/// Adds to two words that must stay equal.
fn step(pair: &mut [u32; 2], amount: u32) {
    assert!(pair[0] == pair[1], "two threads hold the lock");
    *pair = [pair[0] + amount, pair[1] + amount];
}

/// Each of `len` steps adds 3 under one of the `locks`. Lanes take them in different ways, in runs of
/// uneven length, and some take a second lock inside the first.
#[kernel]
pub fn locks(
    item: Item,
    len: usize,
    locks: &[Mutex<[u32; 2], Device, Global>],
    nested: &Mutex<[u32; 2]>,
) {
    for at in item.grid_stride(len) {
        let lock = &locks[(at / 3 + at / 7) % locks.len()];
        lock.with(|pair| step(pair, 1));
        match at % 5 {
            0 => step(&mut lock.lock(), 2),
            1 => step(&mut lock.try_lock_for(3).unwrap_or_else(|| lock.lock()), 2),
            2 => lock.with(|pair| {
                step(pair, 2);
                nested.with(|pair| step(pair, 1));
            }),
            _ => lock.with(|pair| step(pair, 2)),
        }
    }
}

/// Notes the most threads that have a permit at once.
#[kernel]
pub fn permits(item: Item, len: usize, permits: &Semaphore, inside: &[DeviceAtomic<u32>; 2]) {
    let visit = || {
        inside[1].store_max(inside[0].fetch_add(1, Relaxed) + 1, Relaxed);
        inside[0].store_sub(1, Relaxed);
    };
    for at in item.grid_stride(len) {
        if at % 2 == 0 {
            permits.with(visit);
            continue;
        }
        if !permits.try_acquire_for(2) {
            permits.acquire();
        }
        visit();
        permits.release();
    }
}

/// Pushes each of `0..seen.len()` once, and counts each value that is popped. A thread that finds the
/// queue full makes room.
#[kernel]
pub fn exchange(item: Item, queue: &SliceQueue<u32, Device>, seen: &[DeviceAtomic<u32>]) {
    let take = || queue.pop().inspect(|&value| seen[value as usize].store_add(1, Relaxed));
    for at in item.grid_stride(seen.len()) {
        while queue.push(at as u32).is_err() {
            take();
        }
        if at % 3 == 0 {
            take();
        }
    }
}

/// Every thread pushes, and then every thread pops twice. It counts the calls that succeed.
#[kernel]
pub fn fill_and_drain(grid: Grid, queue: &ArrayQueue<u64, 50>, counts: &[DeviceAtomic<u32>; 2]) {
    counts[0].store_add(queue.push(grid.item().index()).is_ok().into(), Relaxed);
    grid.barrier();
    counts[1].store_add([queue.pop(), queue.pop()].iter().flatten().count() as u32, Relaxed);
}

/// Uses each primitive in shared memory, and counts the threads that got the right results.
#[kernel]
pub fn in_shared_memory(item: Item, right: &DeviceAtomic<u32>) {
    let (thread, threads) = (item.local_index(), item.range().block_len());
    let is_right = item.with_shared_sync(Mutex::new([5; 2]), |locks: &[_; 2]| {
        item.with_shared_sync(ArrayQueue::<u32, 7>::new(), |[queue]| {
            item.with_dynamic_shared(|memory| {
                let turn = &memory.sync(1, Semaphore::new(7))[0];
                let done = &memory.sync(1, Latch::new(threads))[0];
                let popped = turn.with(|| queue.push(thread).ok().and_then(|()| queue.pop()));
                locks[0].with(|pair| step(pair, popped.expect("seven threads fit")));
                step(&mut locks[1].lock(), thread);
                done.count_down();
                done.wait();
                locks.each_ref().map(|lock| lock.with(|pair| pair[0]))
                    == [5 + threads * (threads - 1) / 2; 2]
            })
        })
    });
    right.store_add(is_right.into(), Relaxed);
}

/// In each round, every value moves one place down.
#[kernel]
pub fn rounds(grid: Grid, rounds: u32, values: &[DeviceAtomic<u32>], spare: &[DeviceAtomic<u32>]) {
    for _ in 0..rounds {
        for (from, to, shift) in [(values, spare, 1), (spare, values, 0)] {
            for at in grid.item().grid_stride(to.len()) {
                to[at].store(from[(at + shift) % to.len()].load(Relaxed), Relaxed);
            }
            grid.barrier();
        }
    }
}
