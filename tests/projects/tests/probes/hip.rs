//! The header under HIP, with Clang and no ROCm. It is compiled only: nothing here runs.

use crate::compilers::LIKE_GCC;
use crate::header::{assert_rejected, compile, unconfigured};
use crate::project::{Project, assert_quiet, script};
use anyhow::Result;
use std::path::Path;
use xtask::{amd, root};

const CLANG: &str = "clang++-19";
const HIP: [&str; 3] = ["-xhip", "-nogpuinc", "-nogpulib"];
const DEVICE: [&str; 2] = ["--cuda-device-only", "--no-gpu-bundle-output"];

/// Clang's optimized assembly of `code`, for the GPU `arch`.
pub fn assembly(arch: &str, flags: &[&str], code: &str) -> Result<String> {
    let arch = format!("--offload-arch={arch}");
    let output = ["-O3", "-S", "-o-", "-Wall", "-Wextra", "-Werror", &arch];
    compile(CLANG, &[&HIP, &DEVICE[..], &output, flags].concat(), &unconfigured(), code)
}

/// Each kernel's name, and its accesses, cache controls and waits, without their registers.
fn memory_instructions(arch: &str, flags: &[&str]) -> Result<Vec<String>> {
    let code = format!(r#"#include "{}""#, root().join("tests/cxx/cpp/hip.cpp").display());
    let text = assembly(arch, &[&["-std=c++17"], flags].concat(), &code)?;
    Ok(amd::memory_instructions(&text, "_Z"))
}

#[test]
fn instructions_are_those_of_clangs_scoped_builtins() -> Result<()> {
    for arch in amd::GPUS {
        let (ours, clangs) =
            (memory_instructions(arch, &[])?, memory_instructions(arch, &["-DREFERENCE"])?);
        assert!(ours.iter().filter(|line| line.contains("_atomic_")).count() > 350, "{arch}");
        let same = ours.iter().zip(&clangs).take_while(|(ours, clangs)| ours == clangs).count();
        let kernel = ours[..same].iter().rfind(|line| line.starts_with("_Z"));
        assert_eq!(ours.get(same), clangs.get(same), "{arch}, in {kernel:?}");
        if arch == "gfx942" {
            for fault in ["-DWRONG_SCOPE", "-DNO_ACQUIRE"] {
                assert!(ours != memory_instructions(arch, &["-DREFERENCE", fault])?, "{fault}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_release_in_global_memory_waits_for_shared_memory() -> Result<()> {
    let waits = |release: &str| {
        let code = format!(
            "#include <device_atomic.hpp>
            using namespace device_atomic;
            __attribute__((global)) void publish(int* flags) {{
                __attribute__((shared)) int data[64];
                const unsigned lane = __builtin_amdgcn_workitem_id_x();
                int& flag = flags[lane];
                const ref<int, scope::block> cell(flag);
                data[lane] = cell.load(memory_order::relaxed);
                {release};
                flag = data[lane ^ 1];
            }}"
        );
        let steps = amd::memory_instructions(&assembly("gfx942", &[], &code)?, "_Z");
        let is = |step: &String, start| step.starts_with(start);
        let written = steps.iter().position(|step| is(step, "ds_write")).expect("a shared write");
        let mut between = steps[written..].iter().take_while(|step| !is(step, "global_store"));
        anyhow::Ok(between.any(|step| step.contains("lgkmcnt(0)")))
    };
    assert!(waits("cell.store(1, memory_order::release)")?);
    assert!(!waits("__scoped_atomic_store_n(&flag, 1, __ATOMIC_RELEASE, __MEMORY_SCOPE_WRKGRP)")?);
    Ok(())
}

#[test]
fn a_cell_on_the_stack_gets_no_atomic_instruction() -> Result<()> {
    let add = |body: &str| {
        let code = format!(
            "#include <device_atomic.hpp>
            __attribute__((device, used)) int add(int* unknown) {{
                {body};
                return device_atomic::ref<int>(cell).fetch_add(1);
            }}"
        );
        assembly("gfx942", &[], &code)
    };
    assert!(!add("int cell = *unknown")?.contains("_atomic_add"));
    let unknown = add("int& cell = *unknown")?;
    assert!(unknown.contains("src_private_base") && unknown.contains("flat_atomic_add"));
    Ok(())
}

/// A device function and a host function, which each call every operation on every type.
fn every_operation() -> String {
    format!(
        r#"#include "{}"
        __attribute__((device, used)) Outcome device(const Case& test, Slot* slot) {{ return run(test, slot); }}
        Outcome host(const Case& test, Slot* slot) {{ return run(test, slot); }}"#,
        root().join("tests/cxx/cpp/case.hpp").display()
    )
}

#[test]
fn every_operation_compiles_for_both_passes() -> Result<()> {
    let ir = assembly("gfx1100", &["-std=c++14", "-O0", "-emit-llvm"], &every_operation())?;
    assert!(ir.contains("atomicrmw max"));
    let host = [&HIP[..], &["-std=c++14", "--cuda-host-only", "-S", "-o-"]].concat();
    assert!(compile(CLANG, &host, &unconfigured(), &every_operation())?.contains("cmpxchg"));
    Ok(())
}

#[test]
#[ignore = "slow; `cargo xtask cross thorough` runs it"]
fn every_operation_becomes_machine_code() -> Result<()> {
    let code = assembly("gfx1100", &["-std=c++14"], &every_operation())?;
    assert!(code.contains("flat_atomic_max_i32"));
    Ok(())
}

/// The backend of one pass, and whether it came from the config.
fn selection(clang: &Path, pass: &[&str], include: &Path) -> Result<String> {
    let code = "#include <device_atomic.hpp>\nDEVICE_ATOMIC_BACKEND [DEVICE_ATOMIC_PROBED]";
    let text = compile(clang, &[&HIP, pass, &["-E"]].concat(), include, code)?;
    Ok(text.trim().lines().last().unwrap_or_default().into())
}

#[test]
fn each_pass_is_probed() -> Result<()> {
    let (mut project, clang) = (Project::new()?, Path::new(CLANG));
    // The config that Clang gave as a host compiler does not apply when it compiles HIP.
    let build = project.set("CXX", CLANG).check_cxx()?;
    assert_eq!(build.answers("HIP, device pass"), ["Unknown"]);
    assert_eq!(selection(clang, &DEVICE, build.include()?)?, r#""amdgcn" [DEVICE_ATOMIC_PROBED]"#);

    let build = project.set("HIPCXX", CLANG).check_cxx()?;
    assert_quiet(&build);
    assert_eq!(build.exported["HIPCXX"], CLANG);
    assert_eq!(build.answers("HIP, host pass"), LIKE_GCC);
    assert_eq!(build.answers("HIP, device pass"), ["Yes"]);
    assert_eq!(selection(clang, &DEVICE, build.include()?)?, r#""amdgcn" []"#);
    assert_eq!(selection(clang, &["--cuda-host-only"], build.include()?)?, r#""builtin" []"#);

    let old =
        script("old-hipcc", &format!(r#"exec {CLANG} -D__scoped_atomic_load_n=missing "$@""#))?;
    let build = project.set("HIPCXX", &old).check_cxx()?;
    assert_eq!(build.answers("HIP, device pass"), ["No"]);
    assert_rejected(selection(&old, &DEVICE, build.include()?), "Use Clang 19 or later");
    Ok(())
}
