//! Times the locks, the queue, the barriers and a block's collectives beside NVIDIA's. Every run is checked.

mod collectives;
mod contention;

use anyhow::Result;
use device_atomic::Executor;
use harness::Gpu;
use harness::cudarc::driver::CudaModule;
use std::sync::Arc;

/// The card, with the peer's kernels.
struct Device {
    gpu: Gpu,
    peer: Arc<CudaModule>,
    /// It shares the stream of `gpu`, so `gpu` can time its launches.
    executor: Executor,
    /// Only the tables whose title has this are run.
    filter: String,
}

fn main() -> Result<()> {
    let Some(gpu) = Gpu::open()? else {
        println!("skipped: there is no NVIDIA driver or card");
        return Ok(());
    };
    println!("{}", gpu.name);
    let (peer, executor) =
        (gpu.load_peer("sync-bench", "peer")?, Executor::from_stream(gpu.stream.clone())?);
    let device =
        Device { gpu, peer, executor, filter: std::env::args().nth(1).unwrap_or_default() };
    contention::run(&device)?;
    collectives::run(&device)
}
