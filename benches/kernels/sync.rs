//! Locks, queues, barriers and a block's collectives. `sync/peer.cu` has the same kernels on NVIDIA's libraries.
//!
//! Each kernel but the last four takes its number of rounds and a report of two words. The first word is
//! the sum of the rounds' results, and the second the longest round, in nanoseconds.
#![allow(missing_docs, reason = "each kernel is named for what it times")]

use device_atomic::prelude::*;
use device_atomic::sync::{Latch, Mutex, Semaphore, SliceQueue};
use examples::scan::Quad;

type Report = [DeviceAtomic<u64, Device>; 2];

/// The card's clock, in nanoseconds.
#[inline(always)]
fn now() -> u32 {
    #[cfg(target_arch = "nvptx64")]
    {
        let time;
        // SAFETY: reads a clock.
        unsafe {
            core::arch::asm!("mov.u32 {}, %globaltimer_lo;", out(reg32) time, options(nostack))
        };
        time
    }
    #[cfg(not(target_arch = "nvptx64"))]
    0
}

#[inline(always)]
fn repeat(rounds: u32, report: &Report, mut round: impl FnMut(u32) -> u32) {
    let (mut sum, mut longest) = (0_u64, 0);
    for number in 0..rounds {
        let start = now();
        sum += u64::from(round(number));
        longest = longest.max(now().wrapping_sub(start));
    }
    report[0].contended().store_add(sum);
    report[1].contended().store_max(longest.into());
}

#[inline(always)]
fn next(count: &mut u32) -> u32 {
    *count += 1;
    *count
}

#[kernel]
pub fn mutex_with(rounds: u32, report: &Report, count: &Mutex<u32, Device>) {
    repeat(rounds, report, |_| count.with(next));
}

#[kernel]
pub fn mutex_lock(rounds: u32, report: &Report, count: &Mutex<u32, Device>) {
    repeat(rounds, report, |_| next(&mut count.lock()));
}

#[kernel]
pub fn semaphore(
    rounds: u32,
    report: &Report,
    permits: &Semaphore<Device>,
    count: &DeviceAtomic<u32, Device>,
) {
    repeat(rounds, report, |_| {
        permits.acquire();
        let before = count.fetch_add(1, Relaxed);
        permits.release();
        before + 1
    });
}

/// The bucket that a thread takes in a round.
#[inline(always)]
pub fn bucket(thread: u32, round: u32) -> usize {
    let mixed = (thread << 10 | round).wrapping_mul(0x9e37_79b9);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 16) as usize
}

#[kernel]
pub fn buckets(item: Item, rounds: u32, report: &Report, counts: &[Mutex<u32, Device>; 1 << 16]) {
    repeat(rounds, report, |round| next(&mut counts[bucket(item.index() as u32, round)].lock()));
}

/// In each round a block notes that it has come this far, and `wait` must let it see the next block's note.
#[inline(always)]
fn meet(
    item: Item,
    rounds: u32,
    report: &Report,
    notes: &[DeviceAtomic<u32, Device>],
    wait: impl Fn(u32),
) {
    let (block, is_first) = (item.block_id()[0], item.local_id()[0] == 0);
    let (mine, next) =
        (&notes[block as usize], &notes[((block + 1) % item.range().grid()[0]) as usize]);
    repeat(rounds, report, |round| {
        if is_first {
            mine.store(round + 1, Relaxed);
        }
        wait(round);
        (is_first && next.load(Relaxed) > round).into()
    });
}

#[kernel(max_threads = 256, min_blocks = 8)]
pub fn latch(
    grid: Grid,
    rounds: u32,
    report: &Report,
    notes: &[DeviceAtomic<u32, Device>],
    latches: &[Latch<Device>],
) {
    meet(grid.item(), rounds, report, notes, |round| {
        let latch = &latches[32 * round as usize];
        latch.count_down();
        latch.wait();
    });
}

#[kernel(max_threads = 256, min_blocks = 8)]
pub fn grid_barrier(grid: Grid, rounds: u32, report: &Report, notes: &[DeviceAtomic<u32, Device>]) {
    meet(grid.item(), rounds, report, notes, |_| grid.barrier());
}

/// Each round pushes a number of its own, and pops one.
#[kernel]
pub fn queue(item: Item, rounds: u32, report: &Report, queue: &SliceQueue<u32, Device>) {
    let first = item.index() as u32 * rounds + 1;
    repeat(rounds, report, |round| {
        queue.push(first + round).ok().and_then(|()| queue.pop()).unwrap_or(0)
    });
}

/// The least that a push and a pop could do.
#[kernel]
pub fn two_adds(rounds: u32, report: &Report, ends: &[DeviceAtomic<u32, Device>; 2]) {
    repeat(rounds, report, |_| ends[0].fetch_add(1, Relaxed) + ends[1].fetch_add(1, Relaxed) + 2);
}

/// Each thread has four values. In each round it mixes them with the round's number, and passes their
/// sum to `collective`. It returns a hash of the results, as their plain total could be simplified.
#[inline(always)]
fn hash_rounds(
    item: Item,
    rounds: u32,
    values: &[Quad],
    collective: impl Fn(u32) -> u32,
) -> (usize, u32) {
    let thread = (item.block_id()[0] * 256 + item.local_id()[0]) as usize;
    let Quad(values) = values[thread];
    let mine = |round| values.iter().fold(0_u32, |sum, value| sum.wrapping_add(value ^ round));
    (
        thread,
        (0..rounds)
            .fold(0_u32, |hash, round| hash.wrapping_mul(3).wrapping_add(collective(mine(round)))),
    )
}

macro_rules! block_kernels {
    ($($name:ident, by every $stride:literal: $collective:expr;)*) => {$(
        #[kernel(block = 256)]
        pub fn $name(item: Item, rounds: u32, values: &[Quad], out: &[DeviceAtomic<u32, Device>]) {
            let collective: fn(launch::ThreadBlock, u32) -> u32 = $collective;
            let (thread, hash) = hash_rounds(item, rounds, values, |mine| collective(item.block(), mine));
            if thread.is_multiple_of($stride) {
                out[thread / $stride].store(hash, Relaxed);
            }
        }
    )*};
}

// The floats are small whole numbers, so that any order of adding gives the same result.
block_kernels! {
    sum_u32, by every 256: |block, mine| block.sum(mine);
    sum_f32, by every 256: |block, mine| block.sum(f32::from(mine as u8)).to_bits();
    scan_u32, by every 1: |block, mine| block.exclusive_sum(mine);
    scan_f32, by every 1: |block, mine| block.inclusive_sum(f32::from(mine as u8)).to_bits();
}
