//! Tests the probes of C++ compilers: builtins, their orders, `_Interlocked*` and inline PTX.

use crate::project::{Project, assert_quiet, script};
use anyhow::Result;
use std::path::Path;
use xtask::cross::windows;
use xtask::cuda::Cuda;
use xtask::dependant::Probed;

pub const HOST: &str = "C++";
pub const NVCC_HOST: &str = "nvcc, host pass";
pub const NVCC_DEVICE: &str = "nvcc, device pass";

pub const LIKE_GCC: [&str; 3] = ["Yes", "Yes", "No"];
const LIKE_MSVC: [&str; 3] = ["No", "No", "Yes"];
const UNASKED: [&str; 3] = ["Unknown"; 3];

/// Asserts that the Rust build is unaffected, and that dependants get the header but no nvcc.
#[track_caller]
fn assert_without_nvcc(build: &Probed) {
    assert_quiet(build);
    assert_eq!(build.field("backend"), "Backend::Intrinsic");
    assert_eq!(build.answers(NVCC_HOST), UNASKED);
    assert_eq!(build.answers(NVCC_DEVICE), ["Unknown"; 4]);
    assert_eq!(build.exported.keys().collect::<Vec<_>>(), ["INCLUDE"]);
}

#[test]
fn nvccs_host_pass_is_not_taken_for_gcc() -> Result<()> {
    let mut project = Project::new()?;
    project.nvcc(&Cuda::v13()?);
    for (cxx, expected) in [("g++".into(), LIKE_GCC), (windows::file("nvcc-host"), LIKE_MSVC)] {
        let build = project.set("CXX", cxx).check_cxx()?;
        assert_eq!(build.answers(HOST), expected);
        assert_eq!(build.answers(NVCC_HOST), expected);
        assert_eq!(build.answers(NVCC_DEVICE)[3], "Yes");
    }
    Ok(())
}

#[test]
fn nvccs_host_pass_is_probed_separately_from_the_host_compiler() -> Result<()> {
    let (nvcc, host) = (Cuda::v13()?.tool("nvcc"), windows::file("nvcc-host"));
    let text = format!(r#"shift; exec "{}" -ccbin "{host}" "$@""#, nvcc.display());
    let build =
        Project::new()?.set("NVCC", script("nvcc-with-its-own-host", &text)?).check_cxx()?;
    assert_eq!(build.answers(HOST), LIKE_GCC);
    assert_eq!(build.answers(NVCC_HOST), LIKE_MSVC);
    Ok(())
}

#[test]
fn nvcc_comes_from_nvcc_or_else_cuda_path() -> Result<()> {
    let (mut project, cuda) = (Project::new()?, Cuda::v12()?);
    assert_without_nvcc(&project.set("CUDA_PATH", &cuda.prefix).check_cxx()?);
    // An empty variable is how many shells unset one.
    let build = project.set("NVCC", "").check_cxx()?;
    assert_eq!(Path::new(&build.exported["NVCC"]), cuda.tool("nvcc"));
    Ok(())
}

#[test]
fn a_broken_nvcc_fails_no_build() -> Result<()> {
    let mut project = Project::new()?;
    let noise = script("noisy-nvcc", r"printf 'cargo::error=\377\n\\'; kill -KILL $$")?;
    for nvcc in [Path::new("no-such-nvcc"), "false".as_ref(), "true".as_ref(), &noise] {
        let build = project.set("NVCC", nvcc).check_cxx()?;
        assert_without_nvcc(&build);
        assert_eq!(build.answers(HOST), LIKE_GCC);
    }
    Ok(())
}

#[test]
fn a_broken_host_compiler_fails_no_build() -> Result<()> {
    let mut project = Project::new()?;
    project.nvcc(&Cuda::v13()?);
    for cxx in ["no-such-compiler", "false"] {
        let build = project.set("CXX", cxx).check_cxx()?;
        assert_without_nvcc(&build);
        assert_eq!(build.answers(HOST), UNASKED);
    }
    Ok(())
}

#[test]
fn a_compiler_that_accepts_or_refuses_everything_gives_unknown_answers() -> Result<()> {
    let mut project = Project::new()?;
    for status in [0, 1] {
        let text = format!(r#"case "$*" in *-E*) exec g++ "$@";; esac; exit {status}"#);
        let cxx = script(&format!("compiles-end-with-{status}"), &text)?;
        assert_eq!(project.set("CXX", cxx).check_cxx()?.answers(HOST), UNASKED);
    }
    Ok(())
}

#[test]
fn cxx_may_carry_arguments() -> Result<()> {
    let build = Project::new()?.set("CXX", "g++ -m64").check_cxx()?;
    assert_without_nvcc(&build);
    assert_eq!(build.answers(HOST), LIKE_GCC);
    Ok(())
}
