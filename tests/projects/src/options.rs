//! The options, and the variables that override them.

use crate::project::{Project, failure, library, stores};
use anyhow::{Result, ensure};
use xtask::capture;

#[test]
fn each_gpu_gets_the_best_build() -> Result<()> {
    let project = Project::new("lookup", "7001", "")?;
    project.script(".", r#".architectures(["sm_90", "sm_75"]).ptx_version("8.4")"#)?;
    let main = r#"include!(env!("KERNEL_LOOKUP"));
    fn main() {
        let header = |ptx: &str| ptx.lines().filter(|line| line.starts_with('.')).take(2).collect();
        println!("{}", header(include_str!(env!("KERNEL_PTX"))));
        for sm in [70, 89, 90, 120] {
            println!("{}", ptx_for(sm).map_or_else(String::from, header));
        }
    }"#;
    project.write("src/main.rs", &main.replace(".collect()", ".collect::<String>()"))?;
    let [old, new] = [75, 90].map(|sm| format!(".version 8.4.target sm_{sm}"));
    let none = "this GPU cannot run kernels built for sm_90, sm_75; add its architecture with \
                `Kernels::architectures` or DEVICE_ATOMIC_ARCHITECTURES";
    assert_eq!(project.run()?, format!("{old}\n{none}\n{old}\n{new}\n{new}\n"));

    let variables =
        [("DEVICE_ATOMIC_ARCHITECTURES", "sm_90"), ("DEVICE_ATOMIC_PTX_VERSION", "8.0")];
    let printed = capture(project.cargo("run")?.envs(variables))?;
    ensure!(printed.starts_with(".version 8.0.target sm_90\n") && !printed.contains("75"), printed);
    Ok(())
}

#[test]
fn flags_reach_the_kernel() -> Result<()> {
    let value = "7000 + 10 * cfg!(from_script) as u32 + cfg!(from_variable) as u32";
    let project = Project::new("flags", value, "lints.rust.unexpected_cfgs = 'allow'")?;
    project.script(".", r#".rustflags(["--cfg=from_script"])"#)?;
    ensure!(stores(&project.run()?, 7010));
    let run = project.cargo("run")?.env("DEVICE_ATOMIC_RUSTFLAGS", "--cfg from_variable");
    ensure!(stores(&capture(run)?, 7011));
    Ok(())
}

#[test]
fn a_prefix_names_the_variables_and_a_variable_names_the_crate() -> Result<()> {
    let project = Project::new("my-app", "7001", "")?;
    project.plain_package("k", "elsewhere", &library("elsewhere", "7002"), "[workspace]")?;
    project.script(".", r#".prefix("OTHER")"#)?;
    project.replace("src/main.rs", "KERNEL_PTX", "OTHER_PTX")?;
    let run = project.cargo("run")?.env("DEVICE_ATOMIC_KERNEL_CRATE_MY_APP", "k");
    ensure!(stores(&capture(run)?, 7002));
    Ok(())
}

#[test]
fn a_bad_choice_is_refused_with_its_fix() -> Result<()> {
    let project = Project::new("refused", "0", "")?;
    for (variable, value, fix) in [
        ("ARCHITECTURES", "7.5", "write sm_75"),
        ("ARCHITECTURES", "sm_99", "has no sm_99; choose from"),
        ("ARCHITECTURES", ",", "at least one architecture"),
        ("PTX_VERSION", "84", "such as 8.4"),
        ("PTX_VERSION", "1.1", "choose another PTX version"),
        ("RUSTFLAGS", "-Ctarget-cpu=sm_90", "DEVICE_ATOMIC_ARCHITECTURES"),
        ("TOOLCHAIN", "no-such-toolchain", "rustup toolchain install no-such-toolchain"),
        ("KERNEL_CRATE_REFUSED", "nowhere", "there is no package in"),
    ] {
        let log = failure(project.cargo("build")?.env(format!("DEVICE_ATOMIC_{variable}"), value))?;
        let ours = |line: &str| line.starts_with("error: refused@") && line.contains(fix);
        ensure!(log.lines().any(ours), "{variable}={value} should say `{fix}`:\n{log}");
    }
    Ok(())
}
