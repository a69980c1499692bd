//! Runs [`scan`] on CPU threads and on a GPU. The benchmark uses it too.

use super::{Board, GPU_QUADS, Quad, scan};
use crate::host::{self, Device, Run};
use anyhow::Result;
use device_atomic::{DeviceAtomic, DeviceCell, launch::NdRange};
use harness::cudarc::driver::DeviceRepr;
use harness::launch;
use rayon::prelude::*;

// SAFETY: it has a fixed layout, and any bits are valid.
unsafe impl DeviceRepr for Quad {}

/// A block for each tile of `len` quads.
fn range(len: usize, block: u32, quads: usize) -> Result<NdRange> {
    Ok(NdRange::covering(len.div_ceil(quads) as u64, block)?)
}

/// Scans with rayon. Each task is a block of one thread, with a tile that fits its cache.
pub fn on_threads(input: &[Quad]) -> Result<Run<Vec<Quad>>> {
    const QUADS: usize = 1024;
    let range = range(input.len(), 1, QUADS)?;
    let (mut result, mut posts) = (input.to_vec(), vec![0; range.len() as usize]);
    let board =
        Board { tickets: &DeviceAtomic::new(0), posts: DeviceAtomic::from_mut_slice(&mut posts) };
    let output = DeviceCell::from_mut_slice(&mut result);
    let seconds = host::time(|| {
        let items = (0..range.len()).into_par_iter().filter_map(|index| range.item(index));
        // SAFETY: the output is borrowed for this launch alone.
        items.for_each(|item| unsafe { scan::<QUADS, _>(item, input, output, board) });
    });
    Ok(Run { result, seconds, bytes: 2 * size_of_val(input) })
}

/// Scans on the GPU. The time includes clearing the board. `input` must not be empty.
pub fn on_gpu(Device { gpu, kernels }: &Device, input: &[Quad]) -> Result<Run<Vec<Quad>>> {
    let (kernel, len) = (kernels.load_function("scan")?, input.len());
    // Each tile waits for its look-back, so large ones are faster.
    let range = range(len, kernel.max_threads_per_block()?.try_into()?, GPU_QUADS)?;
    let config = harness::config(range.grid(), range.block(), 0);
    let input = gpu.upload(input)?;
    let mut output = input.try_clone()?;
    let mut board = gpu.stream.alloc_zeros::<u64>(1 + range.grid()[0] as usize)?;
    let seconds = harness::median(|| {
        gpu.time(|| {
            gpu.stream.memset_zeros(&mut board)?;
            // SAFETY: the arguments are the kernel's.
            Ok(unsafe { launch!(gpu, &kernel, config, &input, &mut output, &len, &mut board) }?)
        })
    })?;
    Ok(Run { result: gpu.download(&output)?, seconds, bytes: 2 * input.num_bytes() })
}
