//! The header under NVRTC and Clang's CUDA, in each standard, and beside `<windows.h>`.

use crate::header::{compile, unconfigured};
use anyhow::Result;
use xtask::cuda;
use xtask::nvrtc::Nvrtc;
use xtask::{root, shell};

const STRICT: [&str; 6] = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"];

fn including(file: &str) -> String {
    format!("#include \"{}\"\n", root().join("tests/cxx/cpp").join(file).display())
}

/// Has ptxas check `ptx`, which must have the newest instructions.
fn assemble(ptx: &str) -> Result<()> {
    for instruction in ["cas.b128", "add.v4.f32", "add.noftz.bf16x2", "match.any", "inc.u32"] {
        assert!(ptx.contains(instruction), "{instruction} is missing");
    }
    machine_code(ptx, &[cuda::QUICKLY]).map(drop)
}

fn machine_code(ptx: &str, flags: &[&str]) -> Result<String> {
    let sh = shell()?;
    let scratch = sh.create_temp_dir()?;
    let file = scratch.path().join("test.ptx");
    sh.write_file(&file, ptx)?;
    cuda::disassemble(&cuda::assemble(&file, 90, flags)?, 90)
}

fn nvrtc(code: &str) -> Result<String> {
    let sh = shell()?;
    let scratch = sh.create_temp_dir()?;
    let (source, ptx) = (scratch.path().join("test.cu"), scratch.path().join("test.ptx"));
    sh.write_file(&source, code)?;
    Nvrtc::build()?.compile(&source, &["-arch=compute_90", "-std=c++14"], &ptx)?;
    Ok(sh.read_file(ptx)?)
}

#[test]
fn nvrtc_needs_no_other_header() -> Result<()> {
    assemble(&nvrtc(&including("instructions.hpp"))?)
}

#[test]
fn clang_compiles_cuda() -> Result<()> {
    let cuda = ["-xcuda", "-nocudainc", "-nocudalib", "--cuda-gpu-arch=sm_90", "-std=c++14"];
    let device = ["--cuda-device-only", "--cuda-feature=+ptx84", "-O2", "-S", "-o-"];
    let flags = [&cuda[..], &device, &STRICT].concat();
    assemble(&compile("clang++-19", &flags, &unconfigured(), &including("instructions.hpp"))?)
}

#[test]
fn constant_memory_gets_a_plain_load() -> Result<()> {
    for (space, is_atomic) in [("__constant__", false), ("__device__", true)] {
        let ptx = nvrtc(&format!(
            "#include <device_atomic.hpp>
            {space} int limits[4];
            __global__ void read(int* out) {{ *out = device_atomic::ref<const int>(limits[threadIdx.x]); }}"
        ))?;
        let code = machine_code(&ptx, &[])?;
        assert_eq!(code.contains(".STRONG"), is_atomic, "{code}");
    }
    Ok(())
}

/// `case.hpp` calls every operation on every type. The standards in between only parse the header.
#[test]
fn there_are_no_warnings_in_any_standard() -> Result<()> {
    let (all, parsed) = (including("case.hpp"), "#include <device_atomic.hpp>");
    for (cxx, codes) in
        [("g++", [&all, parsed, parsed, parsed]), ("clang++-19", [parsed, parsed, parsed, &all])]
    {
        for (standard, code) in ["14", "17", "20", "23"].into_iter().zip(codes) {
            let flags = ["-fsyntax-only", &format!("-std=c++{standard}")];
            compile(cxx, &[&flags[..], &STRICT].concat(), &unconfigured(), code)?;
        }
    }
    Ok(())
}

#[test]
fn windows_h_may_come_first_or_last() -> Result<()> {
    let (windows, ours) = ("#include <windows.h>\n", "#include <device_atomic.hpp>\n");
    let used = "int wait(device_atomic::atomic<int>& cell) { return cell.wait(cell.fetch_max(max(1, 2))); }";
    // MinGW leaves `min` and `max` to C++'s library, which MSVC does not.
    let macros =
        "#undef min\n#undef max\n#define min(a, b) 1\n#define max(a, b) 2\n#define small char\n";
    for code in [[windows, macros, ours, used], [ours, windows, macros, used]] {
        let mingw = ["--target=x86_64-w64-mingw32", "-isystem/usr/x86_64-w64-mingw32/include"];
        let flags = [&mingw[..], &["-fsyntax-only"], &STRICT].concat();
        compile("clang++-19", &flags, &unconfigured(), &code.concat())?;
    }
    Ok(())
}
