//! Tests what generic libraries rely on: a fallback for a missing width, and append buffers with a
//! narrow scope.

use crate::device::{Device, Shape};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};
use device_atomic::AppendState;

pub fn add(suite: &mut Suite) {
    suite.on_gpu("generic::fall_back", |device| !device.is_debug(), fall_back);
    suite.on_gpu("generic::collect", |device| !device.is_debug() && device.build.sm >= 70, collect);
}

fn fall_back(device: &Device) -> Result<Verdict> {
    let (wide, narrow) = (device.zeros::<u128>(1)?, device.zeros::<u64>(1)?);
    // SAFETY: the kernel takes one `u128` and one `u64`.
    unsafe { device.run("fall_back", Shape::new(3, 100), &[wide.address(), narrow.address()])? };
    let counts = (wide.download()?[0], narrow.download()?[0]);
    ensure!(counts == if device.build.sm >= 90 { (300, 0) } else { (0, 300) }, "{counts:?}");
    Ok(Verdict::Passed)
}

fn collect(device: &Device) -> Result<Verdict> {
    let expected: Vec<u32> = (0..50 * 120).filter(|number| number % 3 != 0).collect();
    let slots = device.zeros::<u32>(expected.len())?;
    let state = device.upload(&[<[u64; 2]>::from(AppendState::new())])?;
    let arguments = [slots.address(), expected.len() as u64, state.address()];
    // SAFETY: the kernel takes a buffer's parts, and blocks of at most 128 threads.
    unsafe { device.run("collect", Shape::new(50, 120), &arguments)? };
    let (mut values, state) = (slots.download()?, AppendState::from(state.download()?[0]));
    values.sort_unstable();
    ensure!(values == expected && !state.overflowed(), "{state:?}");
    Ok(Verdict::Passed)
}
