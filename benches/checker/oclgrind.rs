//! Running a case under Oclgrind, which is Debian's package `oclgrind`.

use crate::{Case, THREADS};
use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

/// The CPU seconds that it takes, less those of a launch of one block. That leaves out the time in
/// which it starts and compiles the kernel.
pub fn time(case: &Case) -> Result<f64> {
    let cases = crate::cases(1);
    let least = cases.iter().find(|it| it.kernel == case.kernel).context("it has no such case")?;
    Ok(run(case)? - run(least)?)
}

fn run(Case { kernel, blocks, input, output }: &Case) -> Result<f64> {
    let sh = Shell::new()?;
    let folder = sh.create_temp_dir()?;
    sh.change_dir(folder.path());
    sh.write_file("kernels.cl", include_str!("kernels.cu"))?;
    let values: Vec<_> = input.iter().map(u32::to_string).collect();
    let lines = [
        format!("kernels.cl\n{kernel}\n{} 1 1\n{THREADS} 1 1", *blocks as usize * THREADS),
        format!("<size={} uint>\n{}", 4 * input.len(), values.join(" ")),
        format!("<size={} uint fill=0 dump>\n", 4 * output.len()),
    ];
    sh.write_file("case.sim", lines.join("\n"))?;

    // The shell's `times` ends the output with the CPU time of its children.
    let script = "oclgrind-kernel --data-races --uninitialized --num-threads 1 case.sim && times";
    let result =
        cmd!(sh, "bash -c {script}").env("LC_ALL", "C").quiet().ignore_status().output()?;
    let (text, errors) = (String::from_utf8(result.stdout)?, String::from_utf8(result.stderr)?);
    ensure!(
        result.status.success() && errors.is_empty(),
        "Oclgrind failed; install it, or pass `--alone`:\n{errors}"
    );
    let found = text.lines().filter_map(|line| line.split_once("] = ")?.1.parse::<u32>().ok());
    ensure!(found.eq(output.iter().copied()), "Oclgrind's {kernel} is wrong");
    let seconds = |time: &str| {
        let (minutes, seconds) = time.strip_suffix('s')?.split_once('m')?;
        Some(60.0 * minutes.parse::<f64>().ok()? + seconds.parse::<f64>().ok()?)
    };
    let times = text.lines().last().and_then(|line| line.split(' ').map(seconds).sum());
    times.context("the shell gave no times")
}
