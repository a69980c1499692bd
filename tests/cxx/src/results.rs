//! Runs every case through the header on a GPU, and compares the outcomes with the crate's.

use crate::{PROGRAM, Plain};
use anyhow::{Result, anyhow, ensure};
use cxx_agreement::case::{Case, Kind, Op, Outcome, Slot};
use cxx_agreement::{Memory, inputs};
use harness::cudarc::driver::CudaFunction;
use harness::{Gpu, config, launch};
use std::path::Path;

/// `cxx` is `cpp/agree.cu`, compiled for `sm`.
///
/// The crate runs on the GPU too for 32- and 64-bit values, since only there does an add flush. For
/// the other types, and for merged calls, it runs on the host.
pub fn agree(gpu: &Gpu, cxx: &Path, sm: u32) -> Result<()> {
    let (rust, cxx) = (gpu.load(PROGRAM)?.load_function("agree")?, gpu.load_file(cxx)?);
    let (mut cases, mut warps) = (inputs::cases(500), inputs::warps(12));
    cases.retain(|case| {
        (sm >= 90 || case.kind < Kind::I128) && (sm >= 70 || case.op != Op::TryWait)
    });
    // Before sm_70 lanes do not merge, so they take their turns in no set order.
    warps.retain(|case| sm >= 90 || sm >= 70 && case.kind < Kind::I128);
    let on_host: Vec<_> = cases.iter().map(inputs::on_host).collect();
    let mut payloads = 0;
    for (kernel, memory) in [
        ("agree", Memory::Global),
        ("agree", Memory::Shared),
        ("agree", Memory::Stack),
        ("agree_inline", Memory::Stack),
    ] {
        let mut ours = outcomes(gpu, &rust, &cases, memory)?;
        for ((case, ours), &on_host) in cases.iter().zip(&mut ours).zip(&on_host) {
            if case.kind > Kind::Pointer || case.op == Op::TryWait {
                *ours = on_host;
            }
        }
        let theirs = outcomes(gpu, &cxx.load_function(kernel)?, &cases, memory)?;
        payloads += inputs::compare(&cases, &ours, &theirs)
            .map_err(|difference| anyhow!("{kernel} in {memory:?} memory: {difference}"))?;
    }
    if !warps.is_empty() {
        let theirs = outcomes(gpu, &cxx.load_function("agree_merged")?, &warps, Memory::Global)?;
        inputs::compare(&warps, &inputs::in_lane_order(&warps), &theirs)
            .map_err(|difference| anyhow!("merged: {difference}"))?;
    }
    print!(
        "4 x {} cases, {payloads} NaNs with another payload, {} merged ... ",
        cases.len(),
        warps.len()
    );
    Ok(())
}

fn outcomes(
    gpu: &Gpu,
    kernel: &CudaFunction,
    cases: &[Case],
    memory: Memory,
) -> Result<Vec<Outcome>> {
    let count = u32::try_from(cases.len())?;
    let cases = gpu.upload(&cases.iter().copied().map(Plain).collect::<Vec<_>>())?;
    let unwritten = Outcome { ran: 2, ..Outcome::default() };
    let mut outcomes = gpu.upload(&vec![Plain(unwritten); cases.len()])?;
    let shape = config([count.div_ceil(128), 1, 1], [128, 1, 1], 128 * size_of::<Slot>() as u32);
    // SAFETY: these are the parameters of `agree`, with a shared slot for each thread.
    unsafe { launch!(gpu, kernel, shape, &cases, &mut outcomes, &count, &Plain(memory))? };
    let outcomes: Vec<_> = gpu.download(&outcomes)?.into_iter().map(|plain| plain.0).collect();
    ensure!(!outcomes.contains(&unwritten), "a case was not run");
    Ok(outcomes)
}
