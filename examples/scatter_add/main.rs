//! Adds random `f16` values to random sums.

use anyhow::Result;
use clap::Parser;
use device_atomic::{DeviceAtomic, launch::NdRange};
use examples::host::{self, Device, Run, Scales};
use examples::scatter_add::scatter_add;
use half::f16;
use half::slice::{HalfBitsSliceExt, HalfFloatSliceExt};
use harness::launch;
use rayon::prelude::*;

/// Scatters 4,000,000 f16 adds, on CPU threads and on a GPU
#[derive(Parser)]
struct Args {
    #[command(flatten)]
    scales: Scales,
}

struct Updates {
    indices: Vec<u32>,
    values: Vec<f16>,
    sums: usize,
}

impl Updates {
    /// About 64 for each sum, in eighths from -1 to 1. Such sums stay under 256, where `f16` holds
    /// every eighth, so they are exact in any order.
    fn random(len: usize) -> Self {
        // An odd number leaves the last sum with no neighbour.
        let (sums, mut random) = ((len / 64) | 1, fastrand::Rng::with_seed(1));
        let indices = (0..len).map(|_| random.u32(..sums as u32)).collect();
        let values = (0..len).map(|_| f16::from_f32(f32::from(random.i8(-8..=8)) / 8.0)).collect();
        Self { indices, values, sums }
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.indices[..]) + (self.values.len() + self.sums) * size_of::<f16>()
    }
}

fn main() -> Result<()> {
    let (args, device) = (Args::parse(), Device::open()?);
    for scale in args.scales.iter() {
        let updates = Updates::random(4_000_000 * scale);
        println!("{} adds to {} sums", updates.values.len(), updates.sums);
        let on_gpu = |device: &Device| on_gpu(device, &updates);
        host::compare(&serial(&updates), on_threads(&updates)?, device.as_ref(), on_gpu)?;
    }
    Ok(())
}

fn serial(updates: &Updates) -> Vec<f16> {
    let mut sums = vec![0.0; updates.sums];
    for (&index, value) in updates.indices.iter().zip(&updates.values) {
        sums[index as usize] += value.to_f32();
    }
    sums.into_iter().map(f16::from_f32).collect()
}

/// Each task is a block of one thread.
fn on_threads(updates: &Updates) -> Result<Run<Vec<f16>>> {
    const TASK: usize = 1 << 16;
    let alone = NdRange::covering(1, 1)?.item(0).expect("the range has one item");
    let mut result = vec![f16::ZERO; updates.sums];
    let sums = DeviceAtomic::from_mut_slice(&mut result);
    let seconds = host::time(|| {
        let tasks = updates.indices.par_chunks(TASK).zip(updates.values.par_chunks(TASK));
        tasks.for_each(|(indices, values)| scatter_add(alone, indices, values, sums));
    });
    Ok(Run { result, seconds, bytes: updates.bytes() })
}

fn on_gpu(Device { gpu, kernels }: &Device, updates: &Updates) -> Result<Run<Vec<f16>>> {
    let (kernel, config) = (kernels.load_function("scatter_add")?, host::filling(gpu, 256, 0)?);
    let (indices, count) = (gpu.upload(&updates.indices)?, updates.indices.len());
    let (values, len) = (gpu.upload(updates.values.reinterpret_cast())?, updates.sums);
    // A GPU reaches a lone `f16` through its 32-bit word, so the buffer ends on a whole one.
    let mut sums = gpu.stream.alloc_zeros::<u16>(len.next_multiple_of(2))?;
    let seconds = harness::median(|| {
        gpu.stream.memset_zeros(&mut sums)?;
        // SAFETY: the arguments are the kernel's.
        gpu.time(|| unsafe {
            Ok(launch!(gpu, &kernel, config, &indices, &values, &count, &mut sums, &len)?)
        })
    })?;
    let result = gpu.download(&sums)?[..len].reinterpret_cast().to_vec();
    Ok(Run { result, seconds, bytes: updates.bytes() })
}
