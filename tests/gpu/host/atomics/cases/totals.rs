//! Many adds to one address.

use crate::device::{Device, Shape};
use crate::mapped::{self, Mapped};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};
use device_atomic::DeviceAtomic;
use device_atomic::Ordering::Relaxed;
use harness::cudarc::driver::sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED;

pub fn add(suite: &mut Suite) {
    // A million compare-exchange loops on one address would take minutes.
    suite.on_gpu("totals::floats", |device| !device.is_cas() && !device.is_debug(), floats);
    suite.on_gpu("totals::with_host", |device| !device.is_cas() && !device.is_debug(), with_host);
}

fn floats(device: &Device) -> Result<Verdict> {
    let (singles, doubles) = (device.zeros::<f32>(3)?, device.zeros::<f64>(3)?);
    let arguments = [singles.address(), doubles.address()];
    // SAFETY: the kernel takes three `f32` and three `f64`.
    unsafe { device.run("float_totals", Shape::new(1 << 12, 1 << 8), &arguments)? };
    let (singles, doubles) = (singles.download()?, doubles.download()?);
    ensure!(singles == [1_048_576.0; 3], "2^20 adds of 1 gave {singles:?}");
    ensure!(doubles == [-1_048_576.0; 3], "2^20 subtractions of 1 gave {doubles:?}");
    Ok(Verdict::Passed)
}

/// The host and a kernel add to one word of mapped memory at the same time.
fn with_host(device: &Device) -> Result<Verdict> {
    const ADDS: u32 = 10_000;
    let word = Mapped::new(device, &[0_u32])?;
    let arguments = [word.address(), ADDS.into()];
    // SAFETY: the word is aligned, and outlives both sides.
    let total = unsafe { &*(word.address() as *const DeviceAtomic<u32>) };
    let by_host = mapped::beside(
        // SAFETY: the kernel takes a word and a count.
        || unsafe { device.run("count_up", Shape::new(1, 1), &arguments) },
        |running| {
            while total.load(Relaxed) == 0 && running() {}
            (0..100 * ADDS).take_while(|_| running()).map(|_| total.store_add(1, Relaxed)).count()
        },
    )?;
    let expected = by_host as u32 + ADDS;
    let counts = format!("counted {} of {expected}", total.load(Relaxed));
    if device.gpu()?.attribute(CU_DEVICE_ATTRIBUTE_HOST_NATIVE_ATOMIC_SUPPORTED)? == 0 {
        return Ok(Verdict::Skipped(format!("the GPU has no native host atomics; {counts}")));
    }
    ensure!(by_host > 0 && total.load(Relaxed) == expected, "{counts}, {by_host} by the host");
    Ok(Verdict::Counted(counts))
}
