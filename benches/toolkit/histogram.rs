//! The histogram example's kernel beside CUB's `DeviceHistogram`.

use crate::Device;
use anyhow::{Result, ensure};
use device_atomic::Strided;
use examples::histogram::{Chunk, count_bytes};
use harness::launch;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use walkdir::WalkDir;

const LEN: usize = 1 << 30;

pub fn run(device: &Device, data: &[PathBuf]) -> Result<()> {
    crate::heading("Histogram of 1 GiB", "CUB", "B");
    for (case, bytes) in [("one repeated byte", vec![b'x'; LEN]), ("real files", read(data)?)] {
        let mut expected = [0; 256];
        bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
        let by_hand = time_by_hand(device, &bytes, &expected)?;
        let ours = time_launch(device, &bytes, &expected)?;
        let (seconds, totals) = crate::cub("histogram", &bytes)?;
        ensure!(
            totals.into_iter().map(u64::from).eq(expected),
            "CUB's histogram of {case} is wrong"
        );
        crate::row(case, LEN, ours, seconds);
        crate::row("the same, beside a hand-written entry in place of CUB", LEN, ours, by_hand);
    }
    Ok(())
}

/// The time includes clearing the totals.
fn time_launch(
    Device { gpu, executor, .. }: &Device,
    bytes: &[u8],
    expected: &[u64],
) -> Result<f64> {
    let (input, mut totals) = (executor.upload(bytes)?, executor.zeros(256)?);
    let seconds = harness::median(|| {
        gpu.time(|| {
            totals.zero()?;
            Ok(count_bytes::launch(
                executor,
                Strided(LEN / size_of::<Chunk>()),
                &input,
                &mut totals,
            )?)
        })
    })?;
    ensure!(totals.to_vec()? == expected, "our histogram is wrong");
    Ok(seconds)
}

fn time_by_hand(
    Device { gpu, kernels, .. }: &Device,
    bytes: &[u8],
    expected: &[u64],
) -> Result<f64> {
    let (kernel, config) = (kernels.load_function("histogram")?, crate::filling(gpu, 1024)?);
    let (input, mut totals) = (gpu.upload(bytes)?, gpu.stream.alloc_zeros::<u64>(256)?);
    let seconds = harness::median(|| {
        gpu.time(|| {
            gpu.stream.memset_zeros(&mut totals)?;
            // SAFETY: the arguments are the kernel's.
            Ok(unsafe { launch!(gpu, &kernel, config, &input, &LEN, &mut totals) }?)
        })
    })?;
    ensure!(gpu.download(&totals)? == expected, "the hand-written entry's histogram is wrong");
    Ok(seconds)
}

/// The first `LEN` bytes of the readable files in `data` that are 1 MiB or more.
fn read(data: &[PathBuf]) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(LEN);
    let entries = data.iter().flat_map(|root| WalkDir::new(root).sort_by_file_name()).flatten();
    for entry in entries
        .filter(|entry| entry.metadata().is_ok_and(|file| file.is_file() && file.len() >= 1 << 20))
    {
        if let Ok(file) = File::open(entry.path()) {
            file.take((LEN - bytes.len()) as u64).read_to_end(&mut bytes)?;
        }
        if bytes.len() == LEN {
            return Ok(bytes);
        }
    }
    anyhow::bail!("{data:?} hold only {} of {LEN} bytes in large files; name more", bytes.len())
}
