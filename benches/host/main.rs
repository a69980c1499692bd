//! Times operations on one cell, with one thread and with all, and prints a table for each.
//!
//! The contenders of a row take turns in many short rounds, so that a change in the machine's speed
//! meets them all. A ratio is the median of the rounds' ratios. Every trial's result is checked.
//!
//! Further tables time `scatter`, the mutex and the queue, and kernels on the CPU executor. The argument
//! `scatter`, `sync` or `launch` prints only those.

mod launch;
mod rows;
mod scatter;
mod sync;
mod trial;

use anyhow::{Result, ensure};
use rayon::{ThreadPool, ThreadPoolBuilder};
use rows::Row;
use trial::Contender;

const ROUNDS: usize = 41;
/// How long the plain operation runs in one trial.
const SECONDS: f64 = 0.003;
/// An `f32` counts exactly up to here.
const MOST_OPERATIONS: u64 = 1 << 24;

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Operations per second, in one checked trial.
fn rate(pool: &ThreadPool, row: &Row, contender: Contender, steps: u64) -> Result<f64> {
    let outcome = contender(pool, steps);
    ensure!((row.is_right)(&outcome), "`{}` gave a wrong result: {outcome:?}", row.title);
    Ok(outcome.count as f64 / outcome.seconds)
}

fn print_row(pool: &ThreadPool, row: &Row) -> Result<()> {
    let (threads, mut steps) = (pool.current_num_threads() as u64, 1000);
    for _ in 0..3 {
        let wanted = (rate(pool, row, row.plain, steps)? * SECONDS) as u64;
        steps = (wanted.min(MOST_OPERATIONS) / threads).max(100);
    }
    let contenders = [row.core, Some(row.portable), Some(row.plain), row.contended];
    let mut rates = [const { Vec::new() }; 4];
    for round in 0..ROUNDS {
        for index in (round..round + 4).map(|turn| turn % 4) {
            rates[index]
                .extend(contenders[index].map(|run| rate(pool, row, run, steps)).transpose()?);
        }
    }
    let [core, portable, plain, contended] = &rates;
    let ratio = |a: &[f64], b: &[f64]| match a.is_empty() || b.is_empty() {
        true => String::new(),
        false => format!("{:.2}x", median(a.iter().zip(b).map(|(a, b)| a / b))),
    };
    println!(
        "| {:<22} | {:>8.1} | {:>7} | {:>18} | {:>20} |",
        row.title,
        median(plain.iter().copied()) / 1e6,
        ratio(plain, core),
        ratio(plain, portable),
        ratio(contended, plain),
    );
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if arguments == ["launch"] {
        return launch::print_tables();
    }
    if arguments == ["sync"] {
        return sync::print_table();
    }
    ensure!(
        arguments.is_empty() || arguments == ["scatter"],
        "give `scatter`, `sync`, `launch` or nothing"
    );
    // The second pool's size is every core's, or RAYON_NUM_THREADS.
    let pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build();
    let pools = [pool(1)?, pool(0)?];
    for pool in pools.iter().filter(|_| arguments.is_empty()) {
        println!("\nThreads on one cell: {}\n", pool.current_num_threads());
        println!(
            "| Operation              |    Mop/s | to core | to portable-atomic | contended() to plain |"
        );
        println!(
            "|------------------------|---------:|--------:|-------------------:|---------------------:|"
        );
        rows::rows().iter().try_for_each(|row| print_row(pool, row))?;
    }
    scatter::print_table(&pools)?;
    if arguments.is_empty() {
        sync::print_table().and_then(|()| launch::print_tables())
    } else {
        Ok(())
    }
}
