//! The scan example beside CUB's `DeviceScan`.

use crate::Device;
use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use device_atomic::launch::NdRange;
use examples::scan::{QUADS_IN_REGISTERS, Quad, scan_in_blocks};
use harness::launch;

const LEN: usize = 1 << 28;

pub fn run(device: &Device) -> Result<()> {
    crate::heading("Sums of u32", "CUB", "values");
    let mut random = fastrand::Rng::with_seed(1);
    let input = Vec::from_iter((0..LEN / 4).map(|_| Quad([(); 4].map(|()| random.u32(..)))));
    scan(device, &input)
}

fn scan(device @ Device { gpu, .. }: &Device, input: &[Quad]) -> Result<()> {
    let (mut expected, mut sum) = (cast_slice::<_, u32>(input).to_vec(), 0_u32);
    for value in &mut expected {
        sum = sum.wrapping_add(*value);
        *value = sum;
    }
    let by_hand = time_scan_by_hand(device, input, &expected)?;
    let ours = time_scan(device, input, &expected)?;
    let (seconds, sums) = crate::cub("scan", cast_slice(input))?;
    ensure!(sums == expected, "CUB's scan is wrong");
    crate::row("scan of 2^28", LEN, ours, seconds);
    crate::row("the same, beside a hand-written entry in place of CUB", LEN, ours, by_hand);

    let source = gpu.upload(&expected)?;
    let mut copy = source.try_clone()?;
    let seconds =
        harness::median(|| gpu.time(|| Ok(gpu.stream.memcpy_dtod(&source, &mut copy)?)))?;
    crate::row("the same, beside a copy in place of CUB", LEN, ours, seconds);
    Ok(())
}

/// The time includes clearing the board.
fn time_scan(
    Device { gpu, executor, .. }: &Device,
    input: &[Quad],
    expected: &[u32],
) -> Result<f64> {
    let range = NdRange::covering(input.len().div_ceil(QUADS_IN_REGISTERS) as u64, 1024)?;
    let (input, mut output) = (executor.upload(input)?, executor.zeros(input.len())?);
    let mut board = executor.zeros(1 + range.grid()[0] as usize)?;
    let seconds = harness::median(|| {
        gpu.time(|| {
            board.zero()?;
            // SAFETY: the board is zeros, and the launch borrows it and the output exclusively.
            Ok(unsafe { scan_in_blocks::launch(executor, range, &input, &mut output, &mut board) }?)
        })
    })?;
    ensure!(cast_slice::<_, u32>(&output.to_vec()?) == expected, "our scan is wrong");
    Ok(seconds)
}

fn time_scan_by_hand(
    Device { gpu, kernels, .. }: &Device,
    input: &[Quad],
    expected: &[u32],
) -> Result<f64> {
    let (kernel, len) = (kernels.load_function("scan")?, input.len());
    let threads = kernel.max_threads_per_block()?.try_into()?;
    let range = NdRange::covering(len.div_ceil(QUADS_IN_REGISTERS) as u64, threads)?;
    let config = harness::config(range.grid(), range.block(), 0);
    let input = gpu.upload::<u32>(cast_slice(input))?;
    let mut output = gpu.stream.alloc_zeros::<u32>(input.len())?;
    let mut board = gpu.stream.alloc_zeros::<u64>(1 + range.grid()[0] as usize)?;
    let seconds = harness::median(|| {
        gpu.time(|| {
            gpu.stream.memset_zeros(&mut board)?;
            // SAFETY: the arguments are the kernel's.
            Ok(unsafe { launch!(gpu, &kernel, config, &input, &mut output, &len, &mut board) }?)
        })
    })?;
    ensure!(gpu.download(&output)? == expected, "the hand-written entry's scan is wrong");
    Ok(seconds)
}
