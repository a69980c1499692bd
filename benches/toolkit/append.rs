//! `AppendBuffer::push` beside libcu++'s `fetch_add` with no capacity check, which has device scope.

use crate::Device;
use anyhow::{Result, ensure};
use device_atomic::AppendState;
use harness::cudarc::driver::CudaFunction;
use harness::launch;
use rayon::prelude::*;

const LEN: usize = 1 << 25;

pub fn run(Device { gpu, kernels, .. }: &Device) -> Result<()> {
    crate::heading("Append, of 2^25 values", "libcu++", "values");
    let (device, system) =
        (kernels.load_function("select_device")?, kernels.load_function("select_system")?);
    let peer = gpu.load_peer(crate::PROGRAM, "peer")?.load_function("select_unchecked")?;
    let mut random = fastrand::Rng::with_seed(1);
    let values: Vec<_> = (0..LEN).map(|_| random.u32(..)).collect();
    let (input, config) = (gpu.upload(&values)?, crate::filling(gpu, 256)?);
    for one_in in [1, 2, 32, 1024] {
        let most = u32::MAX / one_in;
        let expected: Vec<_> =
            (0..LEN as u32).filter(|&index| values[index as usize] <= most).collect();
        let time = |kernel: &CudaFunction| {
            // The peer's 32-bit count is the low half of the state's first word.
            let (mut slots, mut state) =
                (gpu.stream.alloc_zeros::<u32>(LEN)?, gpu.upload(&[[0u64; 2]])?);
            let seconds = harness::median(|| {
                gpu.stream.memset_zeros(&mut state)?;
                // SAFETY: the arguments are the kernel's, and there is a slot for every value.
                gpu.time(|| unsafe {
                    Ok(launch!(gpu, kernel, config, &input, &LEN, &most, &mut slots, &mut state)?)
                })
            })?;
            let len = AppendState::from(gpu.download(&state)?[0]).len();
            let mut selected = gpu.download(&slots)?;
            selected.truncate(len);
            selected.par_sort_unstable();
            ensure!(selected == expected, "the wrong values were appended, for 1 in {one_in}");
            Ok(seconds)
        };
        crate::race(&format!("1 in {one_in} appended"), LEN, [&device, &peer], time)?;
        crate::race("the same at System scope", LEN, [&system, &peer], time)?;
    }
    Ok(())
}
