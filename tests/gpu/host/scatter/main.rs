//! Checks that each scatter gives the same result as plain updates on one thread. It runs on CPU
//! threads, and in every GPU build.

mod runner;
mod streams;
mod totals;

use anyhow::{Context, Result, bail, ensure};
use device_atomic::launch::NdRange;
use gpu_tests::scatter::subjects::{SUBJECTS, Subject};
use harness::{Gpu, launch};
use libtest_mimic::{Arguments, Trial};
use runner::{Runner, Way};
use std::collections::HashSet;
use std::process::Command;
use std::sync::Arc;
use streams::Stream;

const PROGRAM: &str = env!("CARGO_BIN_NAME");

/// The control: a float add whose result depends on its order.
const CONTROL: &str = "rough_f32";

/// A trap ruins the process's CUDA context, so each misuse runs in a child process. This variable
/// tells the child which one to run.
const MISUSE: &str = "SCATTER_TESTS_MISUSE";

fn agrees(runner: &Runner, subject: &Subject) -> Result<()> {
    for stream in streams::all(runner.updates()) {
        let expected = runner::serial(subject, &stream);
        for range in runner.shapes() {
            let found = runner.run(subject, Way::Scatter, range, &stream)?;
            let mut words = found.iter().zip(&expected).enumerate();
            if let Some((at, (found, expected))) = words.find(|(_, (a, b))| a != b) {
                let name = &stream.name;
                bail!("on {name} in {range:?}, word {at} is {found:#x}, and not {expected:#x}");
            }
        }
    }
    Ok(())
}

/// A reproducible sum must give the same bits as a single thread in every run and shape, with or
/// without a scatter. The control's bits must vary.
fn repeats(runner: &Runner, subject: &Subject) -> Result<()> {
    let stream = streams::skewed(600, runner.updates());
    let mut results = HashSet::from([runner::serial(subject, &stream)]);
    for range in runner.shapes() {
        for way in [Way::Plain, Way::Scatter].into_iter().cycle().take(runner.repeats()) {
            results.insert(runner.run(subject, way, range, &stream)?);
        }
    }
    ensure!((results.len() > 1) == (subject.name == CONTROL), "{} results", results.len());
    Ok(())
}

/// Runs one misuse, in the child process. Succeeds only if the kernel traps.
fn misuse(kind: &str) -> Result<()> {
    let gpu = Arc::new(Gpu::open()?.context("there is no GPU")?);
    let (module, range) = (gpu.load(PROGRAM)?, NdRange::covering(64, 64)?);
    let outcome = if let Some(len) = kind.strip_prefix("index_past_") {
        let len: u32 = len.parse()?;
        let stream = Stream { name: kind.into(), cells: len as usize, updates: vec![[len, 1]] };
        Runner::Gpu(gpu, module).run(&SUBJECTS[1], Way::Scatter, range, &stream).map(drop)
    } else {
        let (kernel, cells) = (module.load_function("misuse")?, gpu.upload(&[0_u32; 4])?);
        let (config, end_early) =
            (harness::config([1; 3], range.block(), 0), kind == "ended_threads");
        // SAFETY: the arguments are the kernel's.
        unsafe { launch!(gpu, &kernel, config, &cells, &u32::from(end_early)) }?;
        gpu.download(&cells).map(drop)
    };
    match outcome {
        Err(error) if format!("{error:?}").contains("LAUNCH_FAILED") => Ok(()),
        other => bail!("the kernel did not trap: {other:?}"),
    }
}

fn trials(label: &str, runner: Option<Runner>, trials: &mut Vec<Trial>) {
    type Test = fn(&Runner, &Subject) -> Result<()>;
    for subject in SUBJECTS {
        let is_sum = subject.name == "fixed" || subject.name.starts_with("exact");
        let has_kernel =
            subject.name != "add_u128" || !label.starts_with("sm") || label.ends_with("wide");
        let tests: [(_, Test, _); 2] = [
            ("agrees", agrees, subject.name != CONTROL && has_kernel),
            ("repeats", repeats, subject.name == CONTROL || is_sum),
        ];
        for (name, test, _) in tests.into_iter().filter(|test| test.2) {
            let (skipped, runner) = (runner.is_none(), runner.clone());
            let run =
                move || Ok(test(runner.as_ref().ok_or("no GPU can run this build")?, subject)?);
            let trial = Trial::test(format!("{label}::{name}::{}", subject.name), run);
            trials.push(trial.with_ignored_flag(skipped));
        }
    }
}

fn main() -> Result<()> {
    if let Ok(kind) = std::env::var(MISUSE) {
        return misuse(&kind);
    }
    let (gpu, mut all) = (Gpu::open()?.map(Arc::new), Vec::new());
    trials("threads", Some(Runner::Threads), &mut all);
    for build in harness::builds(PROGRAM)? {
        let gpu = gpu.clone().filter(|gpu| gpu.sm >= build.sm);
        let module = gpu.as_ref().map(|gpu| gpu.load_file(&build.path)).transpose()?;
        let runner = gpu.zip(module).map(|(gpu, module)| Runner::Gpu(gpu, module));
        trials(&build.label, runner.clone(), &mut all);
        let skipped = runner.is_none();
        let run = move || Ok(totals::are_exact(&runner.ok_or("no GPU can run this build")?)?);
        all.push(Trial::test(format!("{}::totals", build.label), run).with_ignored_flag(skipped));
    }
    for kind in ["index_past_256", "index_past_100000", "ended_threads", "different_cells"] {
        let run = move || match Command::new(std::env::current_exe()?).env(MISUSE, kind).status()? {
            status if status.success() => Ok(()),
            _ => Err("it was not refused".into()),
        };
        all.push(Trial::test(format!("misuse::{kind}"), run).with_ignored_flag(gpu.is_none()));
    }
    libtest_mimic::run(&Arguments::from_args(), all).exit()
}
