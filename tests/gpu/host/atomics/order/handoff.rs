//! Message passing in which the reader has cached the payload's old value. It runs between blocks,
//! and between the host and the GPU.

use crate::device::{Device, Shape};
use crate::mapped::{self, Mapped};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};
use device_atomic::scope::System;
use gpu_tests::atomics::order::handoff::Form::{self, *};
use gpu_tests::atomics::order::handoff::{self, Channel};

/// Each form except the control, with the oldest GPU that supports it.
const FORMS: &[(Form, u32)] = &[
    (Load, 60),
    (SeqCst, 60),
    (Fence, 60),
    (Rmw, 60),
    (CompareExchange, 60),
    (FailedRelease, 60),
    (FailedRelaxed, 60),
    (FloatAdd, 60),
    (FloatExtreme, 60),
    (Byte, 70),
    (Wait, 70),
    (Wide, 90),
];

pub fn add(suite: &mut Suite) {
    suite.on_gpu("handoff::blocks", |device| !device.is_debug(), between_blocks);
    // Under the `cas` backend a store is a compare-exchange, which mapped memory may not support.
    let builds = |device: &Device| !device.is_debug() && !device.is_cas();
    suite.on_gpu("handoff::host_to_gpu", builds, |device| with_host(device, false));
    suite.on_gpu("handoff::gpu_to_host", builds, |device| with_host(device, true));
}

/// Runs every form at once, each between its own two blocks.
fn between_blocks(device: &Device) -> Result<Verdict> {
    const ROUNDS: u32 = 100_000;
    let forms = FORMS.iter().filter(|form| form.1 <= device.build.sm).map(|form| form.0);
    let (mut channels, mut buffers) = (Vec::new(), Vec::new());
    for form in [Relaxed].into_iter().chain(forms) {
        let payloads = device.zeros::<[u32; 2]>(ROUNDS as usize)?;
        channels.push(Channel::new(form, ROUNDS, payloads.address()));
        buffers.push(payloads);
    }
    let (shape, channels) = (Shape::new(2 * channels.len() as u32, 1), device.upload(&channels)?);
    // SAFETY: there are two blocks and the payloads for each channel.
    unsafe { device.run("handoff", shape, &[channels.address()])? };
    let channels = channels.download()?;
    let verdict = check(&channels)?;
    ensure!(channels[0].stale > 0, "a Relaxed reader saw no old payload, so this shows nothing");
    Ok(verdict)
}

/// Runs only the forms that load and store, because those need no native host atomics.
fn with_host(device: &Device, gpu_writes: bool) -> Result<Verdict> {
    const ROUNDS: u32 = 20_000;
    let mut channels = Vec::new();
    for form in [Relaxed, Load, Fence] {
        let payloads = Mapped::new(device, &[[0_u32; 2]; ROUNDS as usize])?;
        let channel = Mapped::new(device, &[Channel::new(form, ROUNDS, payloads.address())])?;
        let (address, arguments) = (channel.address(), [channel.address(), gpu_writes.into()]);
        // SAFETY: one side writes and the other reads, and both end before the channel is copied.
        unsafe {
            mapped::beside(
                || device.run("handoff_with_host", Shape::new(1, 1), &arguments),
                |running| match gpu_writes {
                    true => handoff::read::<System>(address as *mut Channel, running),
                    false => handoff::write::<System>(address as *mut Channel, running),
                },
            )?;
            channels.push(*(address as *const Channel));
        }
    }
    check(&channels)
}

/// Checks that no form read an old payload, except for the first channel, which is the control.
fn check(channels: &[Channel]) -> Result<Verdict> {
    let mut report = format!("stale in {} rounds:", channels[0].rounds);
    for &Channel { form, rounds, received, stale, .. } in channels {
        ensure!(received == rounds, "{form:?} gave up after {received} of {rounds} rounds");
        if form != Relaxed {
            ensure!(stale == 0, "{form:?} read an old payload in {stale} of {rounds} rounds");
            report += &format!(" {form:?} 0,");
        }
    }
    Ok(Verdict::Counted(format!("{report} control: Relaxed {}", channels[0].stale)))
}
