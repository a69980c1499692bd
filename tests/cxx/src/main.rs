//! Compares the header's kernels with the crate's: their instructions, and on a GPU their results.

mod floats;
mod results;

use anyhow::{Context, Result, ensure};
use cxx_agreement::Counters;
use harness::cudarc::driver::{CudaFunction, DeviceRepr};
use harness::{Gpu, config, launch};
use libtest_mimic::{Arguments, Trial};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, sync::Arc};

const PROGRAM: &str = env!("CARGO_BIN_NAME");
const SCOPES: [&str; 6] = ["thread", "warp", "block", "cluster", "device", "system"];

fn main() -> Result<ExitCode> {
    let gpu = Gpu::open()?.map(Arc::new);
    println!("GPU: {}", gpu.as_ref().map_or("none", |gpu| &gpu.name));
    let mut trials = Vec::new();
    let builds = harness::builds(PROGRAM)?;
    let folder = builds.first().context("no kernels were built")?.path.with_file_name("");
    let header_for = |sm: u32| folder.join(format!("kernels-sm_{sm}.ptx"));

    for build in builds {
        // A bundle may hold machine code in place of the PTX that this reads.
        let is_cubin = build.path.extension().is_some_and(|extension| extension == "cubin");
        let (name, cxx) = (format!("same_instructions::sm_{}", build.sm), header_for(build.sm));
        let test = move || Ok(same_instructions(&build.path, &cxx)?);
        trials.push(Trial::test(name, test).with_ignored_flag(is_cubin));
    }
    type Test = fn(&Gpu, &Path) -> Result<()>;
    let tests: [(&str, Test, u32); 5] = [
        ("one_cell", one_cell, 52),
        ("cluster", cluster, 90),
        ("rounding", floats::rounding, 52),
        ("tiny_adds", floats::tiny_adds, 52),
        ("tiny_adds_order", floats::tiny_adds_order, 52),
    ];
    for (name, test, oldest) in tests {
        for sm in [52, 60, 70, 80, 90].into_iter().filter(|&sm| sm >= oldest) {
            let gpu = gpu.clone().filter(|gpu| gpu.sm >= sm.max(60));
            let (skipped, cxx): (_, PathBuf) = (gpu.is_none(), header_for(sm));
            let test = move || Ok(test(&*gpu.context("this test needs a GPU")?, &cxx)?);
            trials.push(Trial::test(format!("{name}::sm_{sm}"), test).with_ignored_flag(skipped));
        }
    }
    for (name, sm) in [("sm_52", 52), ("sm_70", 70), ("sm_80", 80), ("sm_90", 90), ("nvrtc", 90)] {
        let gpu = gpu.clone().filter(|gpu| gpu.sm >= sm.max(60));
        let (skipped, cxx) = (gpu.is_none(), folder.join(format!("agree-{name}.ptx")));
        let test = move || Ok(results::agree(&*gpu.context("this test needs a GPU")?, &cxx, sm)?);
        trials.push(Trial::test(format!("same_results::{name}"), test).with_ignored_flag(skipped));
    }
    let arguments = Arguments { test_threads: Some(1), ..Arguments::from_args() };
    Ok(libtest_mimic::run(&arguments, trials).exit_code())
}

/// Every order at every scope becomes the same atomics and fences in both languages.
fn same_instructions(rust: &Path, cxx: &Path) -> Result<()> {
    let (rust, cxx) = (fs::read_to_string(rust)?, fs::read_to_string(cxx)?);
    for scope in SCOPES {
        let (rust, cxx) = (instructions(&rust, scope)?, instructions(&cxx, scope)?);
        ensure!(rust.len() > 80, "table_{scope} has lost its atomics: {rust:?}");
        ensure!(rust == cxx, "table_{scope} differs\nRust: {rust:?}\nC++:  {cxx:?}");
    }
    Ok(())
}

fn instructions<'a>(ptx: &'a str, scope: &str) -> Result<Vec<&'a str>> {
    let (_, rest) =
        ptx.split_once(&format!(".entry table_{scope}(")).context("a table is missing")?;
    let words =
        rest.split([' ', '\t', '\n', ';']).take_while(|&word| word != ".entry" && word != ".func");
    let heads = ["atom.", "red.", "fence.", "membar.", "ld.", "st."];
    let wanted =
        |word: &&str| heads.iter().any(|head| word.starts_with(head)) && !word.contains(".param");
    Ok(words.filter(wanted).collect())
}

/// Lets `cudarc` copy a type from this package's library, which does not depend on `cudarc`.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Plain<T>(T);

// SAFETY: it wraps only `repr(C)` types, and what kernels write back is valid for any bits.
unsafe impl<T: Copy> DeviceRepr for Plain<T> {}

/// Flips bits of a 64-bit cell in another block's shared memory, where the PTX instruction itself
/// is not atomic.
fn cluster(gpu: &Gpu, cxx: &Path) -> Result<()> {
    let kernel = gpu.load_file(cxx)?.load_function("flip")?;
    let undone = |two_steps: u32| {
        let (mut count, shape) = (gpu.upload(&[0_u32])?, config([2, 1, 1], [32, 1, 1], 0));
        // SAFETY: these are the parameters of `flip`, and the grid is exactly one cluster.
        unsafe { launch!(gpu, &kernel, shape, &mut count, &two_steps)? };
        anyhow::Ok(gpu.download(&count)?[0])
    };
    let (real, control) = (undone(0)?, undone(1)?);
    ensure!(real == 0 && control > 0, "{real} flips were undone, and {control} of the control's");
    Ok(())
}

const BLOCKS: u32 = 16;
const BLOCK: u32 = 128;
const ROUNDS: u32 = 500;

/// A Rust kernel and a C++ kernel, on two streams, add to the same cells and take the same lock.
fn one_cell(gpu: &Gpu, cxx: &Path) -> Result<()> {
    let kernels = [
        gpu.load(PROGRAM)?.load_function("contend")?,
        gpu.load_file(cxx)?.load_function("contend")?,
    ];
    // Warm up: a kernel's first launch may wait for the GPU to go idle, which would stop the two
    // from running at once.
    contend(gpu, &kernels, 0, 0, false)?;
    let (threads, adds) = (2 * BLOCKS * BLOCK, BLOCKS * BLOCK * ROUNDS);
    let exact = u64::from(adds) << 32 | u64::from(adds);

    let counters = contend(gpu, &kernels, threads, ROUNDS, false)?;
    ensure!(counters.overlaps > 0, "the kernels did not run at once: {counters:?}");
    let totals = (exact, 2.0 * adds as f32, 2 * BLOCKS * ROUNDS);
    ensure!(
        (counters.count, counters.sum, counters.guarded) == totals,
        "{counters:?}, and not {totals:?}"
    );

    let kept = contend(gpu, &kernels, threads, ROUNDS, true)?.count as u32;
    ensure!(kept < adds, "the control's plain stores lost none of Rust's adds");
    print!("{adds} adds each, {} overlapped; the control kept {kept} ... ", counters.overlaps);
    Ok(())
}

fn contend(
    gpu: &Gpu,
    [rust, cxx]: &[CudaFunction; 2],
    threads: u32,
    rounds: u32,
    two_steps: bool,
) -> Result<Counters> {
    let counters = gpu.upload(&[Plain(Counters::default())])?;
    let context = gpu.stream.context();
    let side =
        || anyhow::Ok(Gpu { stream: context.new_stream()?, name: gpu.name.clone(), sm: gpu.sm });
    let (left, right, shape) = (side()?, side()?, config([BLOCKS, 1, 1], [BLOCK, 1, 1], 0));
    context.synchronize()?;
    // SAFETY: these are the parameters of each `contend`, and nothing else runs until both end.
    unsafe {
        launch!(left, rust, shape, &counters, &threads, &rounds)?;
        launch!(right, cxx, shape, &counters, &threads, &rounds, &u32::from(two_steps))?;
    }
    context.synchronize()?;
    Ok(gpu.download(&counters)?[0].0)
}
