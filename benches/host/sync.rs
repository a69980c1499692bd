//! The mutex beside std's, and the queue beside crossbeam's.

use anyhow::{Result, ensure};
use device_atomic::sync::{ArrayQueue, Mutex};
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};

const TRIAL: Duration = Duration::from_millis(100);

/// Millions of steps a second over all threads, and the slowest thread's share of its fair number.
/// `step` returns a number, and the sum of those must be what `total` gives for the count of steps.
fn rate(
    threads: usize,
    step: impl Fn() -> u64 + Sync,
    total: impl Fn(u64) -> u64,
) -> Result<[f64; 2]> {
    let ready = Barrier::new(threads);
    let work = || {
        ready.wait();
        let (start, mut steps, mut sum) = (Instant::now(), 0, 0);
        while start.elapsed() < TRIAL {
            (steps, sum) = (steps + 256, sum + (0..256).map(|_| step()).sum::<u64>());
        }
        (steps, sum, start.elapsed())
    };
    let runs: Vec<(u64, u64, Duration)> = thread::scope(|scope| {
        let all = Vec::from_iter((0..threads).map(|_| scope.spawn(work)));
        all.into_iter().flat_map(|thread| thread.join()).collect()
    });
    let steps: u64 = runs.iter().map(|run| run.0).sum();
    ensure!(runs.iter().map(|run| run.1).sum::<u64>() == total(steps), "a result is wrong");
    let seconds = runs.iter().map(|run| run.2).max().unwrap_or(TRIAL).as_secs_f64();
    let fewest = runs.iter().map(|run| run.0).min().unwrap_or(0);
    Ok([steps as f64 / seconds / 1e6, (fewest * threads as u64) as f64 / steps as f64])
}

fn median(trial: impl Fn() -> Result<[f64; 2]>) -> Result<[f64; 2]> {
    let mut trials = (0..5).map(|_| trial()).collect::<Result<Vec<_>>>()?;
    trials.sort_by(|a, b| a[0].total_cmp(&b[0]));
    Ok(trials[2])
}

fn next(count: &mut u64) -> u64 {
    *count += 1;
    *count
}

pub fn print_table() -> Result<()> {
    println!(
        "\n| Threads | Mutex, M/s | std's | Least share, ours and std's | Push and pop, M/s | crossbeam's |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    let cores = thread::available_parallelism()?.get();
    let mut counts = vec![1, 2, cores, 2 * cores];
    counts.dedup();
    let triangle = |steps| steps * (steps + 1) / 2;
    for threads in counts {
        let [ours, our_share] = median(|| {
            let count = Mutex::new(0);
            rate(threads, || count.with(next), triangle)
        })?;
        let [std, std_share] = median(|| {
            let count = std::sync::Mutex::new(0);
            rate(threads, || count.lock().map_or(0, |mut count| next(&mut count)), triangle)
        })?;
        let [queue, _] = median(|| {
            let queue = ArrayQueue::<u64, 1024>::new();
            rate(
                threads,
                || queue.push(3).ok().and_then(|()| queue.pop()).unwrap_or(0),
                |it| 3 * it,
            )
        })?;
        let [crossbeam, _] = median(|| {
            let queue = crossbeam_queue::ArrayQueue::new(1024);
            rate(
                threads,
                || queue.push(3).ok().and_then(|()| queue.pop()).unwrap_or(0),
                |it| 3 * it,
            )
        })?;
        println!(
            "| {threads} | {ours:.1} | {std:.1} | {our_share:.2}, {std_share:.2} | {queue:.1} | {crossbeam:.1} |"
        );
    }
    Ok(())
}
