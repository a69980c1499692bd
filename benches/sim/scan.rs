//! One schedule of the look-back scan, at sizes ten times apart.

use crate::{grid, timed};
use anyhow::Result;
use device_atomic::{DeviceAtomic, DeviceCell, scope::System, sim::Checker};
use examples::scan::{Quad, scan_tile};
use std::fs;

const THREADS: u32 = 256;

pub fn report() -> Result<()> {
    println!("| Scan | Slowest of 4 schedules | Mean | Peak memory |\n|---|--:|--:|--:|");
    for blocks in [256, 2560] {
        let input: Vec<_> = (0..blocks * THREADS).map(|n| Quad([n, 1, 2, 3])).collect();
        let (mut slowest, mut mean) = (0.0_f64, 0.0);
        for seed in 0..4 {
            let (result, seconds) = timed(|| run(&input, blocks, seed));
            result?;
            (slowest, mean) = (slowest.max(seconds), mean + seconds / 4.0);
        }
        let (threads, peak) = (input.len(), peak_memory().unwrap_or("unknown".into()));
        println!("| {threads} threads | {slowest:.2} s | {mean:.2} s | {peak} |");
    }
    Ok(())
}

fn run(input: &[Quad], blocks: u32, seed: u64) -> Result<()> {
    Checker::new().seed(seed).schedules(1).run(|gpu| {
        let (mut output, mut board) = (input.to_vec(), vec![0; 1 + blocks as usize]);
        let (board, cells) =
            (DeviceAtomic::from_mut_slice(&mut board), DeviceCell::from_mut_slice(&mut output));
        // SAFETY: the board is zeros, and only this launch uses it and the output.
        let kernel = |item| unsafe { scan_tile::<1, System>(item, input, cells, board) };
        gpu.launch(grid(blocks, THREADS), kernel);
        let mut sum = 0_u32;
        for (value, found) in input.iter().zip(&output).flat_map(|(a, b)| a.0.into_iter().zip(b.0))
        {
            sum = sum.wrapping_add(value);
            assert_eq!(found, sum);
        }
    })?;
    Ok(())
}

/// The most that this process has had resident, on Linux.
fn peak_memory() -> Option<String> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(format!("{} MB", kilobytes * 1024 / 1_000_000))
}
