//! The C++ header's host tests, under each compiler and so through each backend.

use super::build::isolated;
use super::windows;
use crate::cuda::Cuda;
use crate::toolchain::Rust;
use anyhow::Result;
use xshell::{Shell, cmd};

/// The variable that sets how the tests' C++ is optimized. Optimizing takes Clang four times as long,
/// so each backend gets it under one compiler of each family.
pub const OPT_LEVEL: &str = "AGREEMENT_OPT_LEVEL";

/// g++, clang++, clang-cl, an imitation of cl.exe, and nvcc over the first and the last.
pub fn under_each_compiler() -> Result<()> {
    let native = || anyhow::Ok(isolated(Rust::device()?.shell()?));
    for cxx in ["g++", "clang++-19"] {
        test(&native()?, cxx, "builtin", &[])?;
    }
    let (cl, nvcc_host) = (windows::file("cl"), windows::file("nvcc-host"));
    for (cxx, backend, level) in [("clang-cl-19", "builtin", "0"), (&cl, "interlocked", "2")] {
        let sh = windows::shell()?;
        sh.set_var(OPT_LEVEL, level);
        test(&sh, cxx, backend, &["--target", windows::TARGET])?;
    }
    for (cuda, arch, cxx, backend, level) in [
        (Cuda::v13()?, "sm_90", "g++", "builtin", "0"),
        (Cuda::v12()?, "sm_52", &nvcc_host, "interlocked", "2"),
    ] {
        let sh = native()?;
        sh.set_var("CUDA_PATH", &cuda.prefix);
        sh.set_var("NVCC", cuda.tool("nvcc"));
        sh.set_var("AGREEMENT_NVCC_ARCH", arch);
        sh.set_var(OPT_LEVEL, level);
        eprint!("nvcc for {arch} over ");
        test(&sh, cxx, backend, &[])?;
    }
    Ok(())
}

/// Checks the layout of the header, its probes, its tests and its example, and of the checker's C and C++.
pub fn format() -> Result<()> {
    let sh = crate::shell()?;
    let mut files = Vec::new();
    let header = [
        "include",
        "include/device_atomic",
        "probes/cxx",
        "tests/cxx/cpp",
        "examples/cuda-cpp/cpp",
    ];
    let checker =
        ["stand-in", "tests/cuda", "tests/cuda/faults", "tests/cuda/libraries", "tests/cuda/sound"];
    let checker = checker.map(|folder| format!("device-atomic-check/{folder}"));
    for folder in header.map(String::from).into_iter().chain(checker) {
        files.extend(sh.read_dir(folder)?.into_iter().filter(|path| path.is_file()));
    }
    files.retain(|path| path.extension().is_none_or(|extension| extension != "txt"));
    Ok(cmd!(sh, "clang-format-19 --dry-run -Werror {files...}").quiet().run()?)
}

/// Runs the tests with `cxx` as the C++ compiler. The header must choose `backend`.
pub fn test(sh: &Shell, cxx: &str, backend: &str, flags: &[&str]) -> Result<()> {
    eprintln!("{cxx}: the header, through its {backend} backend");
    let cargo = Rust::device()?.tool("cargo");
    let tests = cmd!(
        sh,
        "{cargo} test --quiet --package cxx-agreement --no-default-features --features=host --test host {flags...}"
    );
    Ok(tests.env("CXX", cxx).env("AGREEMENT_BACKEND", backend).quiet().run()?)
}
