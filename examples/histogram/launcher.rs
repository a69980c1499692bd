//! Runs [`count`] on CPU threads and on a GPU. The benchmark uses it too.

use super::count;
use crate::host::{self, Device, Run};
use anyhow::Result;
use device_atomic::{DeviceAtomic, launch::NdRange};
use harness::launch;
use rayon::prelude::*;

/// Counts with rayon. Each task is a block of one thread, which has nobody to wait for.
pub fn on_threads(bytes: &[u8]) -> Result<Run<[u64; 256]>> {
    let alone = NdRange::covering(1, 1)?.item(0).expect("the range has one item");
    let totals = [const { DeviceAtomic::new(0) }; 256];
    let seconds = host::time(|| {
        bytes.par_chunks(1 << 18).for_each(|part| count(alone, part, &totals));
    });
    let bytes = bytes.len() + size_of_val(&totals);
    Ok(Run { result: totals.map(DeviceAtomic::into_inner), seconds, bytes })
}

/// Counts on the GPU. The time includes clearing the totals.
pub fn on_gpu(Device { gpu, kernels }: &Device, bytes: &[u8]) -> Result<Run<[u64; 256]>> {
    let kernel = kernels.load_function("histogram")?;
    let config = host::filling(gpu, 1024, 0)?;
    let (input, len) = (host::upload(gpu, bytes)?, bytes.len());
    let mut totals = gpu.stream.alloc_zeros::<u64>(256)?;
    let seconds = harness::median(|| {
        gpu.time(|| {
            gpu.stream.memset_zeros(&mut totals)?;
            // SAFETY: the arguments are the kernel's.
            Ok(unsafe { launch!(gpu, &kernel, config, &input, &len, &mut totals) }?)
        })
    })?;
    let result = gpu.download(&totals)?[..].try_into()?;
    Ok(Run { result, seconds, bytes: len + totals.num_bytes() })
}
