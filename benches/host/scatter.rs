//! Adds of 1 to random cells: `scatter` and `contended()` beside one plain serial loop.

use anyhow::{Result, ensure};
use device_atomic::prelude::*;
use device_atomic::scatter::{Lent, Memory};
use rayon::ThreadPool;
use std::time::Instant;

const UPDATES: usize = 1 << 25;
const ROUNDS: usize = 7;

/// One thread's way to count its part of the indices.
type Count = fn(&[u32], &[DeviceAtomic<u32>]);

const CONTENDERS: [Count; 3] = [
    |part, cells| part.iter().for_each(|&at| cells[at as usize].contended().store_add(1)),
    |part, cells| {
        NdRange::covering(1, 1)
            .iter()
            .flat_map(|one| one.items())
            .for_each(|item| count(item, part, cells))
    },
    |part, cells| count(Lent(&mut vec![0_u32; cells.len()]), part, cells),
];

#[inline(never)]
fn count(memory: impl Memory, part: &[u32], cells: &[DeviceAtomic<u32>]) {
    scatter::add(memory, cells, |bins| part.iter().for_each(|&at| bins.put(at as usize, 1)));
}

#[kernel]
fn in_blocks(item: Item, indices: &[u32], cells: &[DeviceAtomic<u32>]) {
    let updates = item.grid_stride(indices.len()).map(|at| (indices[at] as usize, 1));
    scatter::add(item, cells, |bins| bins.put_all(updates));
}

#[kernel]
fn in_grid(scatter: GridScatter, indices: &[u32], cells: &[DeviceAtomic<u32>]) {
    scatter.add(cells, indices.len(), |at| (indices[at] as usize, 1));
}

#[inline(never)]
fn serial(indices: &[u32], counts: &mut [u32]) {
    indices.iter().for_each(|&at| counts[at as usize] += 1);
}

/// The median seconds of `work`, and the counts that it left, which are the same in every round.
fn time(cells: usize, rounds: usize, work: impl Fn(&mut [u32])) -> Result<(f64, Vec<u32>)> {
    let mut runs = Vec::new();
    for _ in 0..rounds {
        let mut counts = vec![0; cells];
        let start = Instant::now();
        work(&mut counts);
        runs.push((start.elapsed().as_secs_f64(), counts));
    }
    ensure!(runs.iter().all(|run| run.1 == runs[0].1), "the counts differ between rounds");
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(runs.swap_remove(rounds / 2))
}

pub fn print_table(pools: &[ThreadPool]) -> Result<()> {
    println!("\nScattered adds, against one plain serial loop\n");
    println!(
        "| Cells | Serial, Gop/s | Threads | contended() | scatter | scatter, lent memory | scatter, executor | GridScatter |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|");
    for cells in [256, 4096, 1 << 16] {
        let mut rng = fastrand::Rng::with_seed(1);
        let indices: Vec<_> = (0..UPDATES).map(|_| rng.u32(..cells as u32)).collect();
        let (plain, expected) =
            time(cells, ROUNDS, |counts| pools[0].install(|| serial(&indices, counts)))?;
        for pool in pools {
            let threads = pool.current_num_threads();
            let parts: Vec<_> = indices.chunks(UPDATES.div_ceil(threads)).collect();
            print!("| {cells} | {:.2} | {threads} |", UPDATES as f64 / plain / 1e9);
            // The first is so slow that one round must do.
            for (count, rounds) in CONTENDERS.into_iter().zip([1, ROUNDS, ROUNDS]) {
                let (seconds, counts) = time(cells, rounds, |counts| {
                    let cells = DeviceAtomic::from_mut_slice(counts);
                    pool.broadcast(|thread| count(parts[thread.index()], cells));
                })?;
                ensure!(counts == expected, "a count of {cells} cells is wrong");
                print!(" {:.2} |", plain / seconds);
            }
            let executor = Executor::cpu();
            let uploaded = executor.upload(&indices)?;
            for launch in [in_blocks::launch, in_grid::launch] {
                let mut times = Vec::new();
                for _ in 0..ROUNDS {
                    let (mut counts, start) = (executor.zeros(cells)?, Instant::now());
                    pool.install(|| launch(&executor, Strided(UPDATES), &uploaded, &mut counts))?;
                    times.push(start.elapsed().as_secs_f64());
                    ensure!(counts.to_vec()? == expected, "a count of {cells} cells is wrong");
                }
                times.sort_by(f64::total_cmp);
                print!(" {:.2} |", plain / times[ROUNDS / 2]);
            }
            println!();
        }
    }
    Ok(())
}
