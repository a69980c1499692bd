//! The tests of `device-atomic-check`.

use crate::cuda::Cuda;
use crate::{builder, executable, root, shell, target_dir};
use anyhow::{Result, ensure};
use xshell::cmd;

/// The examples that take their input from a file, and so can be given a small one.
const READERS: [&str; 3] = ["histogram", "line-ends", "substrings"];

/// The command, on the CUDA C++ programs and on the examples that can be small.
pub fn quick() -> Result<()> {
    tests("--skip=slow_")?;
    examples(&READERS, "--schedules=2")
}

/// All of CUB and Thrust that is tested, other compilers and flags, and the large examples.
pub fn slow() -> Result<()> {
    tests("slow_")?;
    examples(&["scan", "components", "scatter-add"], "--schedules=1")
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
    let check = executable(&folder, "device-atomic-check");
    for name in names {
        cmd!(sh, "cargo build --quiet --package examples --bin {name}").run()?;
        let example = executable(&folder, name);
        let output = cmd!(sh, "{check} {schedules} {example} {input}").read()?;
        ensure!(output.contains("from device-atomic-check"), "{name} printed:\n{output}");
    }
    Ok(())
}
