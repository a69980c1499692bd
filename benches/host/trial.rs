//! Times threads that all work on one cell.

use rayon::ThreadPool;
use std::hint::spin_loop;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

/// What a trial did, for its row to check.
#[derive(Debug)]
pub struct Outcome {
    pub threads: u64,
    /// All threads together made one operation for each number from 1 to this.
    pub count: u64,
    /// The sum of what the operations returned.
    pub sum: u64,
    /// What the cell holds at the end. Every row's is exact as an `f64`.
    pub last: f64,
    pub seconds: f64,
}

/// One library's way to do a row: runs a trial with so many operations for each thread.
pub type Contender = fn(&ThreadPool, u64) -> Outcome;

/// Gives every contender's cell the same address, and so the same place in the caches.
#[repr(align(4096))]
struct Page<C>(C);

#[inline(never)]
pub fn trial<C: Sync>(
    pool: &ThreadPool,
    steps: u64,
    cell: C,
    operation: impl Fn(&C, u64) -> u64 + Sync,
    read: fn(C) -> f64,
) -> Outcome {
    let (page, arrived, threads) = (Page(cell), AtomicUsize::new(0), pool.current_num_threads());
    let runs = pool.broadcast(|thread| {
        // A sleeping barrier would let the first thread finish before the last has woken.
        arrived.fetch_add(1, Relaxed);
        while arrived.load(Relaxed) < threads {
            spin_loop();
        }
        let start = Instant::now();
        let sum = work(&page.0, thread.index() as u64 + 1, threads as u64, steps, &operation);
        (start, Instant::now(), sum)
    });
    let (starts, ends) = (runs.iter().map(|run| run.0), runs.iter().map(|run| run.1));
    let seconds =
        ends.max().zip(starts.min()).map_or(0.0, |(end, start)| (end - start).as_secs_f64());
    let (threads, sum) = (threads as u64, runs.iter().map(|run| run.2).sum());
    Outcome { threads, count: threads * steps, sum, last: read(page.0), seconds }
}

/// A function of its own, so that each contender's loop is compiled in the same surroundings.
#[inline(never)]
fn work<C>(
    cell: &C,
    first: u64,
    stride: u64,
    steps: u64,
    operation: impl Fn(&C, u64) -> u64,
) -> u64 {
    (0..steps).map(|step| operation(cell, first + step * stride)).sum()
}
