//! The header's float adds on a GPU: rounding, and the tiny operands that a warp merges.

use anyhow::{Result, ensure};
use fastrand::Rng;
use harness::{Gpu, config, launch};
use std::path::Path;

/// A product is rounded before it is added, in every space.
pub fn rounding(gpu: &Gpu, cxx: &Path) -> Result<()> {
    let kernel = gpu.load_file(cxx)?.load_function("add_product")?;
    // The product is 1 - 2^-104, which rounds to 1. A fused add would keep the difference.
    let (a, b) = (1.0 + f64::EPSILON, 1.0 - f64::EPSILON);
    let mut sums = gpu.upload(&[f64::NAN; 3])?;
    // SAFETY: these are the parameters of `add_product`.
    unsafe { launch!(gpu, &kernel, config([1; 3], [1; 3], 0), &mut sums, &a, &b)? };
    let sums = gpu.download(&sums)?;
    ensure!(sums == [0.0; 3], "global, shared and stack memory hold {sums:?}");
    Ok(())
}

/// Adds of tiny operands fit one serial order, and each thread's next load sees its own add.
pub fn tiny_adds(gpu: &Gpu, cxx: &Path) -> Result<()> {
    const BLOCKS: u32 = 48;
    let kernel = gpu.load_file(cxx)?.load_function("add_tiny")?;
    let mut rng = Rng::with_seed(11);
    // Subnormals, tiny numbers whose sums round, and those on both sides of 2^-101.
    let ranges = [1..1 << 10, 22 << 23..24 << 23, 25 << 23..27 << 23];
    let shapes = [(128, 1, 1.0), (128, 3, 1.0), (77, 1, 1.0), (128, 2, 0.3), (96, 200, 0.9)];
    for (range, (block, cells, busy)) in ranges.iter().flat_map(|r| shapes.map(|shape| (r, shape)))
    {
        let mut add = |_| {
            let bits = if rng.f32() < busy { rng.u32(range.clone()) } else { 0 };
            (rng.u32(..cells), f32::from_bits(bits))
        };
        let (targets, operands): (Vec<_>, Vec<_>) = (0..BLOCKS * block).map(&mut add).unzip();
        let fits = |two_steps: u32| {
            let mut sums = gpu.upload(&vec![0_f32; cells as usize])?;
            let mut seen = gpu.upload(&vec![0_f32; 2 * targets.len()])?;
            let (to, by) = (gpu.upload(&targets)?, gpu.upload(&operands)?);
            let shape = config([BLOCKS, 1, 1], [block, 1, 1], 0);
            // SAFETY: these are the parameters of `add_tiny`, with an entry for each thread.
            unsafe { launch!(gpu, &kernel, shape, &mut sums, &to, &by, &mut seen, &two_steps)? };
            anyhow::Ok(is_serial(&gpu.download(&sums)?, &targets, &operands, &gpu.download(&seen)?))
        };
        let case = format!("operands {range:x?}, blocks of {block}, {cells} cells");
        ensure!(fits(0)?, "no serial order fits {case}");
        ensure!(!fits(1)?, "the control passed with {case}");
    }
    Ok(())
}

/// Whether the adds fit a serial order. Every add increases its cell, so sorting them by the values
/// that they returned gives the only order that could fit.
fn is_serial(sums: &[f32], targets: &[u32], operands: &[f32], seen: &[f32]) -> bool {
    let mut threads: Vec<_> = (0..targets.len()).filter(|&i| operands[i] > 0.0).collect();
    threads.sort_by(|&a, &b| seen[2 * a].total_cmp(&seen[2 * b]));
    let mut replayed = vec![0_f32; sums.len()];
    let fits = |i: usize| {
        let sum = &mut replayed[targets[i] as usize];
        let old = std::mem::replace(sum, *sum + operands[i]);
        seen[2 * i] == old && seen[2 * i + 1] >= *sum
    };
    threads.into_iter().all(fits) && replayed == sums
}

/// An add of a tiny operand releases and acquires, even if another lane does its compare-exchange.
pub fn tiny_adds_order(gpu: &Gpu, cxx: &Path) -> Result<()> {
    const RELAXED: i32 = 0;
    const ACQ_REL: i32 = 4;
    let kernel = gpu.load_file(cxx)?.load_function("hand_over")?;
    let missing = |order: i32| {
        let (mut tickets, mut marks) = (gpu.upload(&[0_f32])?, gpu.upload(&[0_u32; 64 * 64])?);
        let (mut missing, shape) = (gpu.upload(&[u32::MAX])?, config([64, 1, 1], [64, 1, 1], 0));
        // SAFETY: these are the parameters of `hand_over`, with a mark for each thread.
        unsafe { launch!(gpu, &kernel, shape, &mut tickets, &mut marks, &mut missing, &order)? };
        anyhow::Ok(u64::from(gpu.download(&missing)?[0]))
    };
    let total = |order| (0..20).map(|_| missing(order)).sum::<Result<u64>>();
    let (real, control) = (total(ACQ_REL)?, total(RELAXED)?);
    ensure!(real == 0, "{real} marks were stale");
    // Before sm_70 a relaxed load is volatile and bypasses the cache, so the control sees no stale
    // mark.
    let cached = !["sm_52.ptx", "sm_60.ptx"].iter().any(|old| cxx.to_string_lossy().ends_with(old));
    ensure!(control > 0 || !cached, "the relaxed control saw every mark");
    print!("the control missed {control} ... ");
    Ok(())
}
