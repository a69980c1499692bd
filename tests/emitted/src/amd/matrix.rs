//! Compares the library's instructions with those of Clang's `__scoped_atomic_*` builtins.
//!
//! Each side is compiled once, to LLVM IR. Rust's own `llc` then lowers both for each GPU, as
//! another release of LLVM would choose other instructions.

use super::case::Case;
use super::scratch::Scratch;
use anyhow::Result;
use operations::Op;
use xtask::{amd, capture};

const IMPORTS: &str = "use device_atomic::{*, Ordering::*};\n";

/// Removes the target GPU from `ir`, optimizes it, and writes it to the file `name`.
fn optimize(scratch: &Scratch, name: &str, ir: &str) -> Result<()> {
    let ir =
        ir.replace("\"target-cpu\"=", "\"was-cpu\"=").replace("\"target-features\"=", "\"had\"=");
    let passes = "-passes=always-inline,function(infer-address-spaces),default<O2>";
    capture(scratch.llvm("opt")?.args([passes, "-o", name]).stdin(ir)).map(drop)
}

/// Compiles and links the library's side to IR. The test for a cell on the stack is replaced with
/// `false`, because Clang's side has no such test.
fn compile_rust(scratch: &Scratch, name: &str, code: &str) -> Result<()> {
    let last = ["-Clink-arg=--lto-emit-llvm", "-Zmerge-functions=disabled"];
    let linked = scratch.link(&format!("{IMPORTS}{code}"), &amd::LINK_FLAGS, &last)?;
    let ir = capture(scratch.llvm("llvm-dis")?.arg(linked).arg("-o=-"))?;
    let ir = ir.replace("@llvm.amdgcn.is.private(", "@never(");
    let is_kept = |line: &&str| !(line.starts_with("declare") && line.contains("@never("));
    let ir = ir.lines().filter(is_kept).collect::<Vec<_>>().join("\n");
    optimize(
        scratch,
        name,
        &(ir + "\ndefine internal i1 @never(ptr) alwaysinline { ret i1 false }"),
    )
}

fn compile_hip(scratch: &Scratch, name: &str, code: &str) -> Result<()> {
    let flags = "-xhip -nogpuinc -nogpulib --cuda-device-only --no-gpu-bundle-output \
                 --offload-arch=gfx942 -O1 -w -S -emit-llvm -o- -";
    let ir = capture(scratch.sh.cmd("clang++-19").args(flags.split_whitespace()).stdin(code))?;
    // Clang 19 orders only the cell's own address space, unless the ordering is SeqCst. Remove that
    // limit, since the library orders every space.
    optimize(scratch, name, &ir.replace("-one-as\"", "\"").replace("syncscope(\"one-as\")", ""))
}

/// The memory instructions of each function, in the order of their numbers.
fn lower(scratch: &Scratch, name: &str, gpu: &str) -> Result<Vec<Vec<String>>> {
    let assembly =
        capture(scratch.llvm("llc")?.args([name, "-O1", "-o=-", &format!("-mcpu={gpu}")]))?;
    let mut functions: Vec<(usize, Vec<String>)> = Vec::new();
    for line in amd::memory_instructions(&assembly, "case") {
        match line.strip_prefix("case").and_then(|label| label.split_once(':')) {
            Some((number, _)) => functions.push((number.parse()?, Vec::new())),
            None => functions.last_mut().expect("code follows a label").1.push(line),
        }
    }
    functions.sort();
    Ok(functions.into_iter().map(|(_, code)| code).collect())
}

fn source(cases: &[Case], write: fn(Case, usize) -> String) -> String {
    cases.iter().enumerate().map(|(number, case)| write(*case, number)).collect()
}

#[test]
fn instructions_are_those_of_clangs_scoped_builtins() -> Result<()> {
    let (scratch, cases) = (Scratch::new("matrix", &[], "")?, Case::all());
    let is_control = |case: &&Case| {
        case.method.op == Op::Swap && case.scope[0] == "Device" && case.space.0 != "Shared"
    };
    let control = cases.iter().position(|case| is_control(&case)).expect("there is such a swap");
    // Add two copies of the control function, each with a planted fault.
    let wrong_scope = cases[control].rust(cases.len()).replace("scope::Device", "scope::Block");
    let no_acquire = cases[control].rust(cases.len() + 1).replace("Acquire", "Relaxed");
    compile_rust(&scratch, "ours.bc", &(source(&cases, Case::rust) + &wrong_scope + &no_acquire))?;
    compile_hip(&scratch, "clangs.bc", &source(&cases, Case::hip))?;

    for gpu in amd::GPUS {
        let (ours, clangs) = (lower(&scratch, "ours.bc", gpu)?, lower(&scratch, "clangs.bc", gpu)?);
        assert_eq!([ours.len(), clangs.len()], [cases.len() + 2, cases.len()], "{gpu}");
        let differ: Vec<_> = (0..cases.len()).filter(|&case| ours[case] != clangs[case]).collect();
        if let Some(&first) = differ.first() {
            assert_eq!(
                ours[first], clangs[first],
                "{gpu}, in {:?}, the first of {differ:?}",
                cases[first]
            );
        }
        assert_ne!(ours[cases.len()], clangs[control], "{gpu}: a wrong scope passes");
        assert_ne!(ours[cases.len() + 1], clangs[control], "{gpu}: a dropped acquire passes");
        println!("{gpu}: {} functions agree", cases.len());
    }
    Ok(())
}

/// Checks the table in docs/amd.md of the operations that need no compare-exchange loop.
#[test]
fn the_documented_operations_are_single_instructions() -> Result<()> {
    let all = &amd::GPUS[..];
    let rows: [(&str, &str, &str, &[&str]); 11] = [
        ("u32", "Block, space::Shared", "add", all),
        ("u32", "Device, space::Global", "add", all),
        ("u32", "System, space::Global", "add", all),
        ("u32", "Block, space::Shared", "max", all),
        ("f32", "Block, space::Shared", "add", all),
        ("u32", "Device, space::Global", "max", &["gfx942", "gfx1201"]),
        ("u32", "System, space::Global", "max", &[]),
        ("f32", "Device, space::Global", "add", &["gfx942", "gfx1201"]),
        ("f32", "Device, space::Global", "add_flushing", &["gfx942", "gfx1201"]),
        ("f64", "Device, space::Global", "add", &["gfx942"]),
        ("f32", "System, space::Global", "add", &[]),
    ];
    let function = |(number, (value, place, name, _)): (usize, &(&str, &str, &str, _))| {
        format!(
            "#[unsafe(no_mangle)] fn case{number}(cell: &DeviceAtomic<{value}, scope::{place}>, v: {value}) -> {value} {{
                cell.fetch_{name}(v, Relaxed)
            }}\n"
        )
    };
    let scratch = Scratch::new("native", &[], "")?;
    compile_rust(&scratch, "ours.bc", &rows.iter().enumerate().map(function).collect::<String>())?;
    let mut found = rows.map(|_| Vec::new());
    for gpu in amd::GPUS {
        for (gpus, code) in found.iter_mut().zip(lower(&scratch, "ours.bc", gpu)?) {
            gpus.extend((!code.iter().any(|line| line.contains("_cmp"))).then_some(gpu));
        }
    }
    assert_eq!(found, rows.map(|row| row.3));
    Ok(())
}
