//! What the examples' host programs share: their arguments, and the table that compares their runs.

use anyhow::{Context, Result, ensure};
use device_atomic::launch::NdRange;
use harness::Gpu;
use harness::cudarc::driver::{CudaModule, CudaSlice, LaunchConfig};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

/// The sizes at which an example runs.
#[derive(clap::Args)]
pub struct Scales {
    /// Run with each of these multiples of the input
    #[arg(long, value_delimiter = ',', default_value = "1,10")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    scale: Vec<u16>,
}

impl Scales {
    /// Each multiple.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.scale.iter().map(|&scale| scale.into())
    }
}

/// The file that an example reads.
#[derive(clap::Args)]
pub struct Input {
    /// The file to read [default: this program]
    file: Option<PathBuf>,
}

impl Input {
    /// All its bytes.
    pub fn read(&self) -> Result<Vec<u8>> {
        let path = self.file.clone().map_or_else(env::current_exe, Ok)?;
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        println!("file: {}", path.display());
        Ok(bytes)
    }
}

/// A GPU with the examples' kernels.
pub struct Device {
    /// The GPU.
    pub gpu: Gpu,
    /// The kernels.
    pub kernels: Arc<CudaModule>,
}

impl Device {
    /// The GPU, if there is one.
    pub fn open() -> Result<Option<Self>> {
        let Some(gpu) = Gpu::open()? else { return Ok(None) };
        Ok(Some(Self {
            kernels: gpu.load(
                &std::env::current_exe()?.file_stem().unwrap_or_default().to_string_lossy(),
            )?,
            gpu,
        }))
    }
}

/// A launch that fills the GPU once with blocks of `block` threads, for a grid-stride kernel.
pub fn filling(gpu: &Gpu, block: u32, shared_bytes: u32) -> Result<LaunchConfig> {
    let range = NdRange::covering(2048 * u64::from(gpu.multiprocessors()?), block)?;
    Ok(harness::config(range.grid(), range.block(), shared_bytes))
}

/// Copies a file's bytes to the GPU. CUDA has no empty buffers, so an empty file takes a byte.
pub fn upload(gpu: &Gpu, bytes: &[u8]) -> Result<CudaSlice<u8>> {
    gpu.upload(if bytes.is_empty() { &[0] } else { bytes })
}

/// What one way of running an algorithm found, and what it cost.
pub struct Run<T> {
    /// What it found.
    pub result: T,
    /// The time in the algorithm itself, without copies to or from a GPU.
    pub seconds: f64,
    /// The size of its buffers, input included.
    pub bytes: usize,
}

/// The seconds that `work` takes on the host.
pub fn time(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// Checks that the run on CPU threads, and one on the GPU if there is one, equal `serial`.
pub fn compare<T: PartialEq>(
    serial: &T,
    threads: Run<T>,
    device: Option<&Device>,
    on_gpu: impl FnOnce(&Device) -> Result<Run<T>>,
) -> Result<()> {
    let check = |place: &str, run: Run<T>| {
        ensure!(run.result == *serial, "the result from {place} is not the serial one");
        let (milliseconds, megabytes) = (run.seconds * 1e3, run.bytes as f64 / 1e6);
        println!("  {place:<24}{milliseconds:>10.3} ms{megabytes:>9.1} MB   equals serial");
        Ok(())
    };
    check(&format!("{} CPU threads", rayon::current_num_threads()), threads)?;
    match device {
        Some(device) => check(&device.gpu.name, on_gpu(device)?)?,
        None => println!("  GPU skipped: there is no NVIDIA driver or card"),
    }
    Ok(())
}
