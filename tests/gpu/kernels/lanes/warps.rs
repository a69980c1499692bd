//! Checks the collectives of a warp against a serial loop over its lanes.

use super::Job;
use device_atomic::launch::Lanes;
use device_atomic::{Number, Ordering::Relaxed};

/// The value that `lane` contributes. The values have both signs, and are not sorted.
fn value(lane: u32) -> i32 {
    (lane * 37 % 23) as i32 - 11
}

pub fn shape(job: Job) {
    let (lanes, (thread, threads)) = (job.item.warp(), job.thread());
    let counts = job.cells::<u32, 33>();
    counts[lanes.index() as usize].store_add(1, Relaxed);
    lanes.sync();
    job.check(counts[lanes.index() as usize].load(Relaxed) == lanes.width());
    job.item.barrier();
    let in_warps =
        |count: u32| counts[..count as usize].iter().map(|cell| cell.load(Relaxed)).sum::<u32>();
    job.check(in_warps(lanes.index()) + lanes.lane() == thread);
    job.check(in_warps(lanes.warps_in_block()) == threads);
    job.check(in_warps(lanes.warps_in_block() - 1) < threads);

    let positive = (0..lanes.width()).filter(|&lane| value(lane) > 0);
    job.check(lanes.ballot(value(lanes.lane()) > 0) == positive.map(|lane| 1 << lane).sum());
    job.check(lanes.ballot(true) == u64::MAX >> (64 - lanes.width()));
}

pub fn shuffles(job: Job) {
    let (lanes, mine) = (job.item.warp(), job.item.warp().lane());
    let asks = [0, lanes.width() - 1 - mine, mine + 1, 31, 32, 64, u32::MAX];
    for &asked in core::hint::black_box(&asks[..]) {
        let from = if asked < lanes.width() { asked } else { mine };
        let wide = |lane: u32| u128::from(lane + 1) * 0x0123_4567_89ab_cdef_0011_2233_4455;
        job.check(lanes.shuffle(mine, asked) == from);
        job.check(lanes.shuffle(value(mine) as i8, asked) == value(from) as i8);
        job.check(lanes.shuffle(value(mine) > 0, asked) == (value(from) > 0));
        job.check(lanes.shuffle(f64::from(mine) / 3.0, asked) == f64::from(from) / 3.0);
        job.check(lanes.shuffle(wide(mine), asked) == wide(from));
    }
}

fn check_sums<T: Number + PartialOrd>(
    job: Job,
    lanes: Lanes,
    of: fn(u32) -> T,
    add: fn(T, T) -> T,
) {
    let fold = |count, step: fn(T, T) -> T| (1..count).map(of).fold(of(0), step);
    let (mine, width) = (of(lanes.lane()), lanes.width());
    job.check(lanes.sum(mine) == fold(width, add));
    job.check(lanes.inclusive_sum(mine) == fold(lanes.lane() + 1, add));
    job.check(lanes.min(mine) == fold(width, |a, b| if b < a { b } else { a }));
    job.check(lanes.max(mine) == fold(width, |a, b| if b > a { b } else { a }));
}

pub fn sums(job: Job) {
    let lanes = job.item.warp();
    check_sums(job, lanes, value, i32::wrapping_add);
    check_sums(job, lanes, |lane| value(lane) as u32, u32::wrapping_add);
    check_sums(job, lanes, |lane| value(lane) as u8, u8::wrapping_add);
    check_sums(job, lanes, |lane| i64::from(value(lane)) << 30, i64::wrapping_add);
    check_sums(job, lanes, |lane| value(lane) as f32 / 4.0, |a, b| a + b);
    job.check(lanes.max(if lanes.lane() == 0 { -1.0 } else { f32::NAN }) == -1.0);
}

/// Lanes reach each collective through different arms, in a loop.
pub fn branches(job: Job) {
    let (lanes, [visits]) = (job.item.warp(), job.cells::<u32, 1>());
    for round in 2..5 {
        let chosen = lanes.width().div_ceil(round);
        if lanes.lane().is_multiple_of(round) {
            visits.contended().store_add(1);
            job.check(lanes.sum(1_u32) == chosen);
            job.check(lanes.inclusive_sum(1_u64) == u64::from(lanes.lane() / round + 1));
            job.check(lanes.ballot(true).count_ones() == chosen);
        } else {
            job.check(lanes.sum(0_u32) == chosen);
            job.check(lanes.inclusive_sum(0_u64) == u64::from(lanes.lane() / round + 1));
            job.check(lanes.ballot(false).count_ones() == chosen);
        }
    }
}
