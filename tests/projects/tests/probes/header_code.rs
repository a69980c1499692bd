//! Tests the code generated from the header: rounding, the alignment check and tiny float adds.

use crate::header::{compile, unconfigured};
use crate::hip;
use anyhow::Result;
use std::os::unix::process::ExitStatusExt;
use xshell::cmd;
use xtask::cross::windows;
use xtask::cuda::{self, Cuda};
use xtask::shell;

pub const PREAMBLE: &str = "#include <device_atomic.hpp>\nusing namespace device_atomic;\n";

/// Each host compiler, and the flag that stands in for its probes.
fn host_compilers() -> [(String, &'static str); 3] {
    let builtins = "-DDEVICE_ATOMIC_HAS_BUILTINS=";
    let like_msvc = (windows::file("nvcc-host"), "-DDEVICE_ATOMIC_HAS_INTERLOCKED=");
    [("g++".into(), builtins), ("clang++-19".into(), builtins), like_msvc]
}

/// The PTX of `code`, and its machine code, for sm_90.
pub fn nvcc(code: &str) -> Result<(String, String)> {
    let sh = shell()?;
    let scratch = sh.create_temp_dir()?;
    let (source, ptx) = (scratch.path().join("test.cu"), scratch.path().join("test.ptx"));
    sh.write_file(&source, code)?;
    Cuda::v13()?.nvcc(&source, &[], &["--ptx", "-arch=sm_90"], &ptx)?;
    Ok((sh.read_file(&ptx)?, cuda::disassemble(&cuda::assemble(&ptx, 90, &[])?, 90)?))
}

/// Generates functions with the attribute `kind`. Each declares one of `cells`, and adds a product
/// to it with the statement `add`.
fn adding_products(kind: &str, cells: &[&str], add: &str) -> String {
    let mut code = PREAMBLE.to_owned();
    for (index, cell) in cells.iter().enumerate() {
        for real in ["float", "double"] {
            code += &format!(
                "{kind} void add{index}({real}* out, {real} a, {real} b) {{
                    using T = {real}; {cell}; {add}; out[1] = cell;
                }}\n"
            );
        }
    }
    code
}

#[test]
fn a_product_is_rounded_before_it_is_added() -> Result<()> {
    let cells = ["T& cell = *out", "T cell = *out", "__attribute__((shared)) T cell; cell = *out"];
    // The bare add is the control: each compiler, with these flags, does fuse it.
    for (add, fuses) in [("ref<T>(cell).fetch_add(a * b)", false), ("cell += a * b", true)] {
        let (_, sass) = nvcc(&(adding_products("__global__", &cells, add)))?;
        assert_eq!(["DFMA", " FFMA"].map(|fused| sass.contains(fused)), [fuses; 2], "nvcc: {add}");

        let code = adding_products("__attribute__((global))", &cells, add);
        let amd = hip::assembly("gfx90a", &["-ffp-contract=fast"], &code)?;
        assert_eq!(amd.contains("v_fma"), fuses, "HIP: {add}");

        for (cxx, backend) in host_compilers() {
            let flags = ["-S", "-o-", "-O3", "-mfma", "-ffast-math", backend];
            let x86 =
                compile(&cxx, &flags, &unconfigured(), &adding_products("", &cells[..2], add))?;
            assert_eq!(x86.contains("vfmadd"), fuses, "{cxx}: {add}");
        }
    }
    Ok(())
}

#[test]
fn a_misaligned_field_traps_on_a_host() -> Result<()> {
    let sh = shell()?;
    let scratch = sh.create_temp_dir()?;
    let program = scratch.path().join("program").display().to_string();
    let code = format!(
        "{PREAMBLE}
        #pragma pack(push, 1)
        template <class T, int Offset> struct Packed {{ char before[Offset]; T field; }};
        #pragma pack(pop)
        template <class T, int Offset> int add() {{
            alignas(8) static Packed<T, Offset> packed;
            return int(ref<T>(packed.field).fetch_add(1));
        }}
        int main(int, char** arguments) {{
            switch (arguments[1][0]) {{
                case '0': return add<unsigned long long, 8>() + add<float, 4>();
                case '1': return add<unsigned long long, 4>();
                case '2': return add<double, 4>();
                default: return add<int, 2>();
            }}
        }}"
    );
    for (cxx, backend) in host_compilers() {
        for level in ["-O0", "-O2"] {
            compile(&cxx, &[level, backend, "-o", &program], &unconfigured(), &code)?;
            for case in ["0", "1", "2", "3"] {
                let status = cmd!(sh, "{program} {case}").quiet().ignore_status().output()?.status;
                // SIGILL and SIGTRAP.
                let trapped = matches!(status.signal(), Some(4 | 5));
                assert!(
                    if case == "0" { status.success() } else { trapped },
                    "{cxx} {level} {case}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_kernel_checks_alignment_too() -> Result<()> {
    let code = format!(
        "{PREAMBLE} __attribute__((global)) void kernel(long* cell) {{ ref<long>(*cell).store(1); }}"
    );
    assert!(nvcc(&code)?.1.contains("BPT.TRAP"));
    assert!(hip::assembly("gfx942", &[], &code)?.contains("s_trap"));
    Ok(())
}

/// The compare-exchange in `merged_add` is relaxed, so the caller's fences must surround the call.
#[test]
fn a_tiny_add_merges_and_backs_off_between_its_own_fences() -> Result<()> {
    let (light, full) = ("fence.acq_rel.gpu", "fence.sc.gpu");
    for (order, expected) in [
        ("relaxed", &["atom.relaxed.gpu.global.or.b32", "call"][..]),
        ("acquire", &["atom.acquire.gpu.global.or.b32", "call", light]),
        ("release", &["atom.release.gpu.global.or.b32", light, "call"]),
        ("acq_rel", &["atom.acq_rel.gpu.global.or.b32", light, "call", light]),
        ("seq_cst", &[full, "atom.acquire.gpu.global.or.b32", full, "call", light]),
    ] {
        let (ptx, _) = nvcc(&format!(
            "{PREAMBLE} __global__ void kernel(float* cell) {{
                ref<float, scope::device>(*cell).fetch_add(1e-31f, memory_order::{order});
            }}"
        ))?;
        let (_, rest) = ptx.split_once(".entry").expect("the kernel is there");
        let (kernel, callee) = rest.split_once(".func").expect("the callee follows it");
        let steps: Vec<_> = kernel
            .split([' ', '\t', '\n', ';'])
            .map(|word| word.trim_end_matches(".uni"))
            .filter(|word| {
                word.starts_with("atom.") || word.starts_with("fence.") || *word == "call"
            })
            .collect();
        assert_eq!(steps, expected, "{order}");
        for instruction in ["match.any.sync", "atom.relaxed.gpu.global.cas.b32", "nanosleep"] {
            assert!(callee.contains(instruction), "{instruction} is missing");
        }
    }
    Ok(())
}
