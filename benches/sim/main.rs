//! Times the simulator, in CPU time. Every run checks its own results.

mod lock;
mod operations;
mod scan;

use anyhow::Result;
use cpu_time::ProcessTime;
use device_atomic::launch::NdRange;

fn main() -> Result<()> {
    // The scans come first and grow, so that the peak of memory is each one's own.
    scan::report()?;
    operations::report()?;
    lock::report()
}

/// What `work` returns, and the seconds that it takes.
fn timed<R>(work: impl FnOnce() -> R) -> (R, f64) {
    let start = ProcessTime::now();
    (work(), start.elapsed().as_secs_f64())
}

fn grid(blocks: u32, threads: u32) -> NdRange {
    NdRange::from_grid([blocks, 1, 1], [threads, 1, 1]).expect("the sizes are small")
}
