//! Merged float adds must give the exact sum where every order of plain adds does.

use crate::runner::Runner;
use anyhow::{Result, bail, ensure};
use half::{bf16, f16};
use harness::cudarc::driver::DeviceRepr;
use harness::launch;
use std::fmt::Debug;

/// Has each lane of one warp add one of the `operands` to cells that hold `start`.
fn check<B: DeviceRepr + Copy + PartialEq + Debug>(
    runner: &Runner,
    kernel: &str,
    bits: fn(f64) -> B,
    (start, operands): (f64, &[f64]),
) -> Result<()> {
    let Runner::Gpu(gpu, module) = runner else { bail!("this test needs a GPU") };
    let expected = bits(operands.iter().fold(start, |sum, operand| sum + operand));
    let config = harness::config([1; 3], [operands.len() as u32, 1, 1], 0);
    let operands = gpu.upload(&operands.iter().copied().map(bits).collect::<Vec<_>>())?;
    let (function, cells) = (module.load_function(kernel)?, gpu.upload(&[bits(start); 8])?);
    // SAFETY: the kernel takes eight cells, and an operand for each thread.
    unsafe { launch!(gpu, &function, config, &cells, &operands) }?;
    let found = gpu.download(&cells)?;
    ensure!(found == [expected; 8], "{kernel} from {start} left {found:?}, not {expected:?}");
    Ok(())
}

pub fn are_exact(runner: &Runner) -> Result<()> {
    // The operands add up to twice the type's largest power of two.
    let [in_f16, in_f32, in_f64] = [15, 127, 1023].map(|exponent| 2_f64.powi(exponent));
    let as_f16 = |x| f16::from_f64(x).to_bits();
    let as_bf16 = |x| bf16::from_f64(x).to_bits();
    check(runner, "totals_f16", as_f16, (-in_f16, &[in_f16 / 16.0; 32]))?;
    check(runner, "totals_bf16", as_bf16, (-in_f32, &[in_f32 / 16.0; 32]))?;
    check(runner, "totals_f32", |x| x as f32, (-in_f32, &[in_f32 / 16.0; 32]))?;
    check(runner, "totals_f64", |x| x, (-in_f64, &[in_f64 / 16.0; 32]))?;
    // These operands' total needs one more bit than the type has.
    check(runner, "totals_f16", as_f16, (-2048.0, &[2048.0, 1.0]))?;
    check(runner, "totals_bf16", as_bf16, (-256.0, &[256.0, 1.0]))
}
