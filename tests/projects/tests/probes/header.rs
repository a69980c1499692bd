//! Tests which backend the header selects and what it rejects, with and without a generated config.

use crate::project::{Project, script};
use anyhow::Result;
use std::path::{Path, PathBuf};
use xshell::cmd;
use xtask::cross::windows;
use xtask::cuda::Cuda;
use xtask::{capture, root, shell};

/// A host function and a kernel that both call `add`.
const CALLERS: &str = "
    void host(unsigned& cell) { add(cell); }
    __global__ void kernel(unsigned* cell) { add(*cell); }";

/// Reproduces vecmem's bug: it assumes that nvcc's host pass always has GCC's builtins.
const NAIVE_ADD: &str = "
    __host__ __device__ void add(unsigned& cell) {
    #if defined(__CUDA_ARCH__)
        atomicAdd(&cell, 1);
    #elif defined(__CUDACC__)
        __atomic_fetch_add(&cell, 1, __ATOMIC_SEQ_CST);
    #endif
    }";

fn our_add(scope: &str) -> String {
    format!(
        "#include <device_atomic.hpp>
        DEVICE_ATOMIC_FN void add(unsigned& cell) {{
            device_atomic::ref<unsigned, device_atomic::scope::{scope}>(cell).fetch_add(1);
        }}"
    )
}

/// Compiles `code`, and returns what the compiler prints.
pub fn compile(
    compiler: impl AsRef<Path>,
    flags: &[&str],
    include: &Path,
    code: &str,
) -> Result<String> {
    let (sh, compiler) = (shell()?, compiler.as_ref());
    let scratch = sh.create_temp_dir()?;
    sh.change_dir(scratch.path());
    sh.write_file("test.cpp", code)?;
    capture(cmd!(sh, "{compiler} {flags...} -I {include} test.cpp"))
}

/// The header's own folder, which has no config.
pub fn unconfigured() -> PathBuf {
    root().join("include")
}

#[track_caller]
pub fn assert_rejected(result: Result<String>, words: &str) {
    let error = result.expect_err("this should not compile").to_string();
    assert!(error.contains(words), "`{words}` is not in: {error}");
}

#[test]
fn a_header_that_assumes_builtins_under_nvcc_fails_and_ours_does_not() -> Result<()> {
    let host = windows::file("nvcc-host");
    for (cuda, arch) in [(Cuda::v12()?, "-arch=sm_52"), (Cuda::v13()?, "-arch=sm_75")] {
        let nvcc = |host, add: &str| {
            let flags = ["-c", "-x=cu", "-std=c++14", arch, "-ccbin", host];
            compile(cuda.tool("nvcc"), &flags, &unconfigured(), &format!("{add}{CALLERS}"))
        };
        nvcc("g++", NAIVE_ADD)?;
        assert_rejected(nvcc(&host, NAIVE_ADD), "is undefined");

        let mut project = Project::new()?;
        let build = project.nvcc(&cuda).set("CXX", &host).check_cxx()?;
        let flags = ["-c", "-x=cu", "-std=c++14", arch, "-ccbin", &host];
        compile(cuda.tool("nvcc"), &flags, build.include()?, &(our_add("device") + CALLERS))?;
    }
    Ok(())
}

#[test]
fn system_scope_in_a_kernel_needs_sm_60() -> Result<()> {
    let nvcc = Cuda::v12()?.tool("nvcc");
    let build = |flags: &[&str], scope| {
        let flags = [&["-cubin", "-x=cu", "-std=c++14"], flags].concat();
        compile(&nvcc, &flags, &unconfigured(), &(our_add(scope) + CALLERS))
    };
    assert_rejected(build(&["-arch=sm_52"], "system"), "system_scope_needs_arch_sm_60");
    build(&["-arch=sm_60", "-G"], "system").map(drop)
}

#[test]
fn a_debug_build_for_sm_52_contains_no_newer_instruction() -> Result<()> {
    let code = format!(r#"#include "{}""#, root().join("tests/cxx/cpp/kernels.cu").display());
    let flags = ["-cubin", "-x=cu", "-std=c++14", "-arch=sm_52", "-G"];
    compile(Cuda::v12()?.tool("nvcc"), &flags, &unconfigured(), &code).map(drop)
}

/// The backend, and whether it came from the config.
fn selection(compiler: &str, include: &Path) -> Result<(String, bool)> {
    let code = "#include <device_atomic.hpp>\nDEVICE_ATOMIC_BACKEND [DEVICE_ATOMIC_PROBED]";
    let freestanding = ["-E", "-clang:-ffreestanding"];
    let flags = if compiler.ends_with("cl") { &freestanding[..] } else { &freestanding[..1] };
    let text = compile(compiler, flags, include, code)?;
    let (backend, probed) =
        text.trim().lines().last().and_then(|line| line.split_once(' ')).unwrap();
    Ok((backend.trim_matches('"').into(), probed == "[]"))
}

#[test]
fn a_config_applies_only_to_the_compiler_that_was_probed() -> Result<()> {
    let (mut project, cl) = (Project::new()?, windows::file("cl"));
    let build = project.set("CXX", "g++").check_cxx()?;
    assert_eq!(selection("g++", build.include()?)?, ("builtin".into(), true));
    assert_eq!(selection("clang++-19", build.include()?)?, ("builtin".into(), false));
    assert_eq!(selection(&cl, build.include()?)?, ("interlocked".into(), false));

    let build = project.set("CXX", windows::file("nvcc-host")).check_cxx()?;
    assert_eq!(selection("clang++-19", build.include()?)?, ("builtin".into(), false));
    Ok(())
}

#[test]
fn a_compiler_with_no_atomics_is_an_error() -> Result<()> {
    let text = format!(r#"exec g++ -include "{}" "$@""#, windows::file("no_builtins.h"));
    let mut project = Project::new()?;
    let cxx = script("no-atomics", &text)?;
    let build = project.set("CXX", &cxx).check_cxx()?;
    assert_eq!(build.answers("C++"), ["No"; 3]);
    for include in [build.include()?, &unconfigured()] {
        let result = compile(&cxx, &["-c"], include, &our_add("system"));
        assert_rejected(result, "Use GCC, Clang or MSVC");
    }
    Ok(())
}
