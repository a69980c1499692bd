//! `fill_grid` beside `cuMemsetD32`.

use crate::Device;
use anyhow::{Result, ensure};
use device_atomic::launch::NdRange;
use harness::cudarc::driver::{CudaSlice, DevicePtrMut, sys};
use harness::launch;

/// The most bytes under 1 GiB that every pattern divides.
const LEN: usize = (1 << 30) / 96 * 96;

pub fn run(device @ Device { gpu, kernels, .. }: &Device) -> Result<()> {
    crate::heading("Fill of 1 GiB", "cuMemsetD32", "B");
    let kernel = kernels.load_function("fill")?;
    let mut memory = gpu.stream.alloc_zeros::<u8>(LEN + 256)?;
    let peer = harness::median(|| {
        let (dst, _in_use) = memory.device_ptr_mut(&gpu.stream);
        // SAFETY: the memory is long enough. Four different bytes keep it a true 32-bit fill.
        gpu.time(|| Ok(unsafe { sys::cuMemsetD32_v2(dst, 0x0403_0201, LEN / 4) }.result()?))
    })?;
    verify(device, &memory, 0, &gpu.upload(&[1, 2, 3, 4])?)?;

    // One item for each 256 bytes, as the docs of `fill_grid` advise.
    let range = NdRange::covering(LEN as u64 / 256, 256)?;
    let config = harness::config(range.grid(), range.block(), 0);
    for size in [1u8, 3, 8, 32] {
        let pattern = gpu.upload(&Vec::from_iter(1..=size))?;
        for offset in [0, 1, 16] {
            gpu.stream.memset_zeros(&mut memory)?;
            let (mut dst, size) = (memory.slice_mut(offset..), pattern.len());
            let ours = harness::median(|| {
                // SAFETY: the arguments are the kernel's.
                gpu.time(|| unsafe {
                    Ok(launch!(gpu, &kernel, config, &mut dst, &LEN, &pattern, &size)?)
                })
            })?;
            verify(device, &memory, offset, &pattern)?;
            crate::row(&format!("{size}-byte pattern at offset {offset}"), LEN, ours, peer);
        }
    }
    Ok(())
}

fn verify(
    device: &Device,
    memory: &CudaSlice<u8>,
    start: usize,
    pattern: &CudaSlice<u8>,
) -> Result<()> {
    let (gpu, kernel) = (&device.gpu, device.kernels.load_function("count_wrong")?);
    let (config, mut wrong) = (crate::filling(gpu, 256)?, gpu.upload(&[0u64])?);
    let (len, end, size) = (memory.len(), start + LEN, pattern.len());
    // SAFETY: the arguments are the kernel's.
    unsafe {
        launch!(gpu, &kernel, config, memory, &len, &start, &end, pattern, &size, &mut wrong)
    }?;
    let wrong = gpu.download(&wrong)?[0];
    ensure!(wrong == 0, "a pattern of {size} at offset {start} left {wrong} wrong bytes");
    Ok(())
}
