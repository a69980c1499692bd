//! Invalid orderings, misaligned values and indices out of bounds panic in a kernel.

use crate::device::{Device, Shape};
use crate::suite::{Suite, Verdict};
use anyhow::{Result, ensure};
use gpu_tests::atomics::cases::misuse::MISUSES;

pub fn add(suite: &mut Suite) {
    suite.on_gpu("misuse::panics", |_| true, panics);
}

/// All the misuses run in one test, one at a time, because a module records only its last panic.
fn panics(device: &Device) -> Result<Verdict> {
    const LEN: usize = 128;
    for (index, &(expected, _)) in MISUSES.iter().enumerate() {
        let (progress, text) = (device.zeros::<u32>(1)?, device.zeros::<u8>(LEN)?);
        // SAFETY: `index` is in `MISUSES`, and `text` has `LEN` bytes.
        unsafe {
            device.run("misuse", Shape::new(1, 1), &[index as u64, progress.address()])?;
            device.run("last_panic", Shape::new(1, 1), &[text.address(), LEN as u64])?;
        }
        ensure!(progress.download()? == [1], "call {index} did not panic");
        let message = String::from_utf8(text.download()?)?;
        ensure!(message.contains(expected), "call {index} panicked with `{message}`");
    }
    Ok(Verdict::Passed)
}
