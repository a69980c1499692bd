//! Tests the probes of rustc for an NVIDIA GPU.

use crate::project::{Project, assert_quiet, assert_refused, ending_probes_with, script};
use anyhow::Result;
use xtask::dependant::Probed;
use xtask::toolchain::{TARGET, device_sysroot};

const SM_70: &str = "-Ctarget-cpu=sm_70";
const SM_90: &str = "-Ctarget-cpu=sm_90";

fn nightly() -> Result<Project> {
    let mut project = Project::new()?;
    project.set("RUSTC_BOOTSTRAP", "1");
    Ok(project)
}

/// Builds for a GPU, against a prebuilt `core`.
fn build(project: &mut Project, flags: &[&str]) -> Result<Probed> {
    let sysroot = format!("--sysroot={}", device_sysroot()?.display());
    project.rustflags(&[flags, &[&sysroot]].concat());
    project.cargo(&format!("build --lib --features=add,wide --target={TARGET}"))
}

fn emitted(build: &Probed) -> [&str; 2] {
    [build.field("sm"), build.field("ptx")]
}

#[test]
fn build_std_and_a_prebuilt_core_give_the_same_answers() -> Result<()> {
    let mut project = nightly()?;
    // PTX 7.8 is in no cfg, so only a probe can know it.
    let prebuilt = build(&mut project, &[SM_90])?;
    assert_eq!(emitted(&prebuilt), ["Some(90)", "Some(78)"]);
    assert_eq!(prebuilt.answers("rustc"), ["Yes", "Yes", "No"]);

    // Use an empty sysroot, in case the toolchain has a prebuilt `core` that the probes would find.
    project.rustflags(&[SM_90, "--sysroot=no-such-folder"]);
    let from_source = project
        .cargo(&format!("build --lib --features=add,wide --target={TARGET} -Zbuild-std=core"))?;
    assert_quiet(&from_source);
    assert_eq!(from_source.field("reason"), "the target is nvptx64");
    assert_eq!(emitted(&from_source), emitted(&prebuilt));
    assert_eq!(from_source.probes(), prebuilt.probes());
    Ok(())
}

#[test]
fn too_old_a_gpu_is_an_error_that_names_the_flag() -> Result<()> {
    let mut project = nightly()?;
    assert_refused(build(&mut project, &[]), &["sm_30", "-Ctarget-cpu=sm_70"]);
    assert_refused(build(&mut project, &["-Ctarget-cpu=sm_52"]), &["sm_52", "-Ctarget-cpu=sm_70"]);
    Ok(())
}

#[test]
fn asm_is_the_only_unstable_feature_that_must_be_allowed() -> Result<()> {
    let mut project = nightly()?;
    let none = build(&mut project, &[SM_70, "-Zallow-features="]);
    assert_refused(none, &["`asm!`", "asm_experimental_arch", "-Zallow-features"]);
    let only_asm = build(&mut project, &[SM_70, "-Zallow-features=asm_experimental_arch"])?;
    assert_eq!(only_asm.answers("rustc"), ["Yes", "No", "No"]);
    Ok(())
}

#[test]
fn answers_follow_the_flags_with_no_clean() -> Result<()> {
    let mut project = nightly()?;
    for (flags, expected) in [
        (&[SM_70][..], ["Some(70)", "Some(60)"]),
        (&[SM_90], ["Some(90)", "Some(78)"]),
        (&[SM_90, "-Ctarget-feature=+ptx84"], ["Some(90)", "Some(84)"]),
        (&["-Ctarget-cpu=sm_90a"], ["Some(90)", "Some(80)"]),
        (&["-Ctarget-cpu=sm_120"], ["Some(120)", "Some(87)"]),
        (&[SM_70], ["Some(70)", "Some(60)"]),
    ] {
        assert_eq!(emitted(&build(&mut project, flags)?), expected, "{flags:?}");
    }
    assert_eq!(emitted(&project.rustflags(&[]).check()?), ["None", "None"]);
    Ok(())
}

#[test]
fn answers_follow_rustc_bootstrap_with_no_clean() -> Result<()> {
    let mut project = nightly()?;
    build(&mut project, &[SM_70])?;
    assert_refused(build(project.unset("RUSTC_BOOTSTRAP"), &[SM_70]), &["RUSTC_BOOTSTRAP=1"]);
    let for_this_crate = build(project.set("RUSTC_BOOTSTRAP", "device_atomic"), &[SM_70])?;
    assert_eq!(for_this_crate.answers("rustc"), ["Yes", "Yes", "No"]);
    Ok(())
}

#[test]
fn the_override_is_followed_or_refused() -> Result<()> {
    let mut project = nightly()?;
    let mut choose =
        |name| build(&mut project, &[SM_70, &format!(r#"--cfg=device_atomic_backend="{name}""#)]);
    assert_eq!(choose("cas")?.field("backend"), "Backend::Cas");
    assert_refused(choose("intrinsic"), &["wrong on nvptx64", "ptx"]);
    Ok(())
}

#[test]
fn cargos_cfgs_are_used_when_rustc_cannot_be_probed() -> Result<()> {
    let mut project = nightly()?;
    project.set("RUSTC_WRAPPER", ending_probes_with(1)?);
    let unasked = build(&mut project, &[SM_90])?;
    assert!(unasked.field("reason").contains("could not be asked"));
    assert_eq!(emitted(&unasked), ["Some(90)", "Some(78)"]);
    assert_eq!(unasked.answers("rustc"), ["Yes", "Unknown", "No"]);
    assert_refused(build(&mut project, &[]), &["sm_30", "-Ctarget-cpu=sm_70"]);
    assert_refused(build(&mut project, &[SM_70, "-Zallow-features="]), &["-Zallow-features"]);
    Ok(())
}

/// Rust-CUDA itself is untried. This wrapper imitates the two differences that its sources show: it
/// writes no assembly, and it names the GPU `compute_*` instead of `sm_*`.
#[test]
fn an_imitation_of_rust_cuda_is_not_refused() -> Result<()> {
    let text = r#"case "$*" in
        *--emit=asm*probes/rust/*) exit 0;;
        *--print=cfg*) "$@" | sed s/sm_/compute_/;;
        *) exec "$@";;
    esac"#;
    let mut project = nightly()?;
    project.set("RUSTC_WRAPPER", script("like-rust-cuda", text)?);
    let built = build(&mut project, &["-Ctarget-cpu=sm_75"])?;
    assert_eq!(built.field("backend"), "Backend::Ptx");
    assert!(built.field("reason").contains("could not be asked"));
    assert_eq!(emitted(&built), ["Some(75)", "Some(63)"]);
    Ok(())
}

#[test]
fn the_cxx_feature_does_not_disturb_a_kernel_build() -> Result<()> {
    let mut project = nightly()?;
    let without = build(&mut project, &[SM_70])?;
    let with = project.cargo(&format!("check --lib --features=cxx --target={TARGET}"))?;
    assert_quiet(&with);
    assert_eq!(with.answers("rustc"), without.answers("rustc"));
    assert_eq!(with.answers("C++"), ["Unknown"; 3]);
    Ok(())
}
