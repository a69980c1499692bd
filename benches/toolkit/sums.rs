//! The scan example beside CUB's `DeviceScan`, and a block-wide sum beside its `BlockReduce`.

use anyhow::{Result, ensure};
use examples::host::Device;
use examples::scan::{Quad, launcher, serial};
use harness::cudarc::driver::CudaFunction;
use harness::launch;
use rayon::prelude::*;

const LEN: usize = 1 << 28;

pub fn run(device: &Device) -> Result<()> {
    crate::heading("Sums of u32", "CUB", "values");
    let mut random = fastrand::Rng::with_seed(1);
    let input = Vec::from_iter((0..LEN / 4).map(|_| Quad([(); 4].map(|()| random.u32(..)))));
    scan(device, &input)?;
    block_sums(device, &input[..LEN / 16])
}

fn scan(device @ Device { gpu, .. }: &Device, input: &[Quad]) -> Result<()> {
    let ours = launcher::on_gpu(device, input)?;
    ensure!(serial(input).eq(ours.result), "our scan is wrong");
    // SAFETY: a quad has no padding.
    let (seconds, sums) = crate::cub("scan", unsafe { input.align_to().1 })?;
    ensure!(serial(input).flat_map(|quad| quad.0).eq(sums), "CUB's scan is wrong");
    crate::row("scan of 2^28", LEN, ours.seconds, seconds);

    let source = gpu.upload(input)?;
    let mut copy = source.try_clone()?;
    let seconds =
        harness::median(|| gpu.time(|| Ok(gpu.stream.memcpy_dtod(&source, &mut copy)?)))?;
    crate::row("the same, beside a copy in place of CUB", LEN, ours.seconds, seconds);
    Ok(())
}

fn block_sums(Device { gpu, kernels }: &Device, input: &[Quad]) -> Result<()> {
    const BLOCK: usize = 256;
    let ours = kernels.load_function("block_sums")?;
    let peer = gpu.load_peer(crate::PROGRAM, "peer")?.load_function("block_sums")?;
    let (values, blocks) = (gpu.upload(input)?, input.len() / BLOCK);
    let config = harness::config([blocks as u32, 1, 1], [BLOCK as u32, 1, 1], 0);
    for rounds in [1_u32, 32] {
        let serial = |block: &[Quad]| {
            let values = || block.iter().flat_map(|quad| quad.0);
            let sum = |round| values().fold(0_u32, |sum, value| sum.wrapping_add(value ^ round));
            (0..rounds).fold(0_u32, |hash, round| hash.wrapping_mul(3).wrapping_add(sum(round)))
        };
        let expected: Vec<_> = input.par_chunks(BLOCK).map(serial).collect();
        let time = |kernel: &CudaFunction| {
            let mut sums = gpu.stream.alloc_zeros::<u32>(blocks)?;
            let seconds = harness::median(|| {
                gpu.time(|| {
                    // SAFETY: the arguments are the kernel's.
                    Ok(unsafe { launch!(gpu, kernel, config, &values, &rounds, &mut sums) }?)
                })
            })?;
            ensure!(gpu.download(&sums)? == expected, "a block's sum is wrong");
            Ok(seconds)
        };
        let amount = 4 * input.len() * rounds as usize;
        let case = format!("block-wide sum, {rounds} in each block");
        crate::race(&case, amount, [&ours, &peer], time)?;
    }
    Ok(())
}
