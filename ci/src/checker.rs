//! The tests of `device-atomic-check`.

use crate::cuda::Cuda;
use crate::{builder, capture, executable, manual, root, shell, target_dir};
use anyhow::{Result, ensure};
use std::path::PathBuf;
use xshell::cmd;

/// The examples that take their input from a file, and so can be given a small one.
const READERS: [&str; 3] = ["histogram", "line-ends", "substrings"];

/// The command, on the CUDA C++ programs, on the manual's, and on the examples that can be small.
pub fn quick() -> Result<()> {
    tests("--skip=slow_")?;
    manual()?;
    examples(&READERS, "--schedules=2")
}

/// All of CUB and Thrust that is tested, other compilers and flags, and the large examples.
pub fn slow() -> Result<()> {
    tests("slow_")?;
    examples(&["scan", "components", "scatter-add", "search", "group-by"], "--schedules=1")
}

/// Builds the command, and returns its path.
pub fn build() -> Result<PathBuf> {
    let sh = shell()?;
    cmd!(sh, "cargo build --quiet --package device-atomic-check").run()?;
    Ok(executable(&target_dir().join("debug"), "device-atomic-check"))
}

/// The manual's program gives the report that the manual shows, and with the fix it passes.
fn manual() -> Result<()> {
    let (sh, check, nvcc) = (shell()?, build()?, Cuda::v13()?.tool("nvcc"));
    let scratch = sh.create_temp_dir()?;
    sh.change_dir(scratch.path());
    let racy = manual::block("checker.md", "cpp")?;
    let fixed = racy.replace("is_ready = 1;", "__threadfence(); is_ready = 1;");
    let shown = manual::blocks("checker.md", "text")?;
    for (code, source) in [(1, racy), (0, fixed)] {
        sh.write_file("hand_over.cu", source)?;
        capture(cmd!(sh, "{nvcc} -cudart shared -lineinfo hand_over.cu -o hand_over"))?;
        let output = cmd!(sh, "{check} ./hand_over").quiet().ignore_status().output()?;
        let folder = format!("{}/", scratch.path().canonicalize()?.display());
        let printed = String::from_utf8(output.stderr)?.replace(&folder, "");
        let is_shown = shown.iter().any(|block| block.ends_with(&printed));
        ensure!(output.status.code() == Some(code) && is_shown, "the manual lacks:\n{printed}");
    }
    Ok(())
}

fn tests(filter: &str) -> Result<()> {
    let sh = shell()?;
    sh.set_var("NVCC_12", Cuda::v12()?.tool("nvcc"));
    sh.set_var("NVCC_13", Cuda::v13()?.tool("nvcc"));
    let test = cmd!(sh, "cargo test --quiet --package device-atomic-check");
    Ok(test.args(["--", "--include-ignored", filter]).run()?)
}

/// Runs examples through the driver's stand-in. Each checks its own result.
fn examples(names: &[&str], schedules: &str) -> Result<()> {
    let sh = builder::with_kernels(shell()?)?;
    let (folder, input) = (target_dir().join("debug"), root().join("LICENSE-APACHE"));
    let check = build()?;
    for name in names {
        cmd!(sh, "cargo build --quiet --package examples --bin {name}").run()?;
        let example = executable(&folder, name);
        let output = cmd!(sh, "{check} {schedules} {example} {input}").read()?;
        ensure!(output.contains("from device-atomic-check"), "{name} printed:\n{output}");
    }
    Ok(())
}
