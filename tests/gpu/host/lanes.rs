//! Runs each test in blocks of one thread on the host, and in every build on a GPU.

use anyhow::{Context, Result, bail, ensure};
use device_atomic::DeviceCell;
use device_atomic::launch::NdRange;
use gpu_tests::lanes::{ALWAYS, DYNAMIC_BYTES, Ending, Job, OPTIMIZED, Report, Scratch, Test};
use harness::cudarc::driver::{CudaModule, sys};
use harness::{Gpu, launch};
use libtest_mimic::{Arguments, Trial};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

const GRID: [u32; 3] = [5, 3, 2];

/// Whole and partial warps, in one to three dimensions.
const BLOCKS: [[u32; 3]; 7] =
    [[1, 1, 1], [32, 1, 1], [33, 1, 1], [7, 9, 1], [5, 3, 7], [256, 1, 1], [16, 16, 4]];

fn main() -> Result<()> {
    let mut arguments = Arguments::from_args();
    // The tests share one stream.
    arguments.test_threads = Some(1);
    let mut trials = Vec::new();
    for test in ALWAYS.iter().chain(OPTIMIZED) {
        if matches!(test.ending, Ending::Passes | Ending::Panics(_, 1)) {
            trials.push(Trial::test(format!("host::{}", test.name), || Ok(on_host(test)?)));
        }
    }
    let gpu = Gpu::open()?.map(Arc::new);
    if let Some(gpu) = &gpu {
        // The driver cannot size the stack of a kernel that recurses.
        gpu.stream.context().set_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE, 8 << 10)?;
    }
    for build in harness::builds(env!("CARGO_BIN_NAME"))? {
        let gpu = gpu.clone().filter(|gpu| gpu.sm >= build.sm);
        let module = gpu.as_ref().map(|gpu| gpu.load_file(&build.path)).transpose()?;
        let more = if build.label.contains("-debug") { &[] } else { OPTIMIZED };
        for test in ALWAYS.iter().chain(more) {
            let (skipped, loaded) = (gpu.is_none(), gpu.clone().zip(module.clone()));
            let run = move || {
                let (gpu, module) = loaded.ok_or("no GPU can run this build")?;
                on_gpu(&gpu, &module, test).map_err(|error| format!("{error:#}").into())
            };
            let name = format!("{}::{}", build.label, test.name);
            trials.push(Trial::test(name, run).with_ignored_flag(skipped));
        }
    }
    libtest_mimic::run(&arguments, trials).exit()
}

fn on_host(test: &Test) -> Result<()> {
    let (range, report) = (NdRange::from_grid(GRID, [1; 3])?, Report::default());
    let mut scratch = vec![Scratch([0; 4096]); range.len() as usize];
    let scratch = DeviceCell::from_mut_slice(&mut scratch);
    let run =
        || range.items().for_each(|item| Job { item, report: &report, scratch }.run(test.body));
    match (catch_unwind(AssertUnwindSafe(run)), test.ending) {
        (Err(panic), Ending::Panics(words, _)) => {
            let message = panic.downcast::<String>().unwrap_or_default();
            ensure!(message.contains(words), "it panicked with `{message}`");
        }
        (Err(_), _) => bail!("it panicked"),
        (Ok(()), _) => {
            let counts = [report.finished, report.failed_line, report.panicked];
            check_report(test.ending, range, counts.map(|count| count.into_inner()))?;
        }
    }
    Ok(())
}

fn on_gpu(gpu: &Gpu, module: &Arc<CudaModule>, test: &Test) -> Result<()> {
    let kernel = module.load_function(test.name)?;
    for block in BLOCKS {
        let range = NdRange::from_grid(GRID, block)?;
        let least = match test.ending {
            Ending::Passes => 1,
            Ending::Fails => 64,
            Ending::Panics(_, least) => least,
        };
        // A kernel with many registers cannot have the largest block.
        if !(least..=kernel.max_threads_per_block()?.try_into()?).contains(&range.block_len()) {
            continue;
        }
        let blocks = GRID.iter().product::<u32>() as usize;
        let mut scratch = gpu.stream.alloc_zeros::<u8>(blocks * size_of::<Scratch>())?;
        let mut report = gpu.upload(&[[0_u32; 3]])?;
        let config = harness::config(GRID, block, DYNAMIC_BYTES);
        // SAFETY: the arguments are the kernel's.
        unsafe { launch!(gpu, &kernel, config, &mut report, &mut scratch) }?;
        gpu.download(&report)
            .and_then(|report| check_report(test.ending, range, report[0]))
            .with_context(|| format!("in blocks of {block:?}"))?;
    }
    Ok(())
}

fn check_report(
    ending: Ending,
    range: NdRange,
    [finished, line, panicked]: [u32; 3],
) -> Result<()> {
    ensure!(u64::from(finished + panicked) == range.len(), "only {finished} threads finished");
    match ending {
        Ending::Fails => ensure!(line != 0, "the control passed, so the test shows nothing"),
        _ => ensure!(line == 0, "the check on line {line} failed"),
    }
    ensure!((panicked != 0) == matches!(ending, Ending::Panics(..)), "{panicked} threads panicked");
    Ok(())
}
