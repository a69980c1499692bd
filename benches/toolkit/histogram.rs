//! The histogram example's kernel beside CUB's `DeviceHistogram`.

use anyhow::{Result, ensure};
use examples::histogram::{launcher, serial};
use examples::host::Device;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;
use walkdir::WalkDir;

const LEN: usize = 1 << 30;

pub fn run(device: &Device, data: &[PathBuf]) -> Result<()> {
    crate::heading("Histogram of 1 GiB", "CUB", "B");
    for (case, bytes) in [("one repeated byte", vec![b'x'; LEN]), ("real files", read(data)?)] {
        let (expected, ours) = (serial(&bytes), launcher::on_gpu(device, &bytes)?);
        ensure!(ours.result == expected, "our histogram of {case} is wrong");
        let (seconds, totals) = crate::cub("histogram", &bytes)?;
        ensure!(
            totals.into_iter().map(u64::from).eq(expected),
            "CUB's histogram of {case} is wrong"
        );
        crate::row(case, LEN, ours.seconds, seconds);
    }
    Ok(())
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
