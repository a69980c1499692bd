//! On a host, each operation that `core` also has compiles to the same instructions.

use crate::case::{Case, Method, Op, Type};
use anyhow::{Context, Result, ensure};
use std::collections::HashMap;
use xtask::toolchain::Rust;
use xtask::{builder, capture, target_dir};

fn cases() -> Vec<Case> {
    let is_in_core = |&Method { op, ty, contended, .. }: &Method| {
        let core_lacks_op = matches!(
            op,
            Op::Inc | Op::Dec | Op::Wait | Op::Mul | Op::Neg | Op::Minimum | Op::Maximum
        ) || op.is_on_one_bit()
            || op == Op::Not && ty != Type::BOOL;
        let core_lacks_type =
            ty.format().is_float() || ty.format().bits == 128 || Type::CUSTOM.contains(&ty);
        !(core_lacks_op || contended || core_lacks_type)
    };
    let cases = |method: Method| {
        let case = move |(order, failure)| Case {
            method,
            order,
            failure,
            scope: "System",
            space: "Generic",
        };
        method.orderings().into_iter().map(case)
    };
    Method::all().into_iter().filter(is_in_core).flat_map(cases).collect()
}

/// The source of two functions for the case: `ours_CASE` uses the crate, and `core_CASE` uses core.
fn functions(case: Case) -> String {
    let Type(ty) = case.method.ty;
    let atomic = match case.method.ty {
        Type::POINTER => "AtomicPtr<[u32; 3]>".into(),
        _ => format!("Atomic{}{}", ty[..1].to_uppercase(), &ty[1..]),
    };
    let in_core =
        case.call().replace("store_", "fetch_").replace("fence::<System>", "atomic::fence");
    let function = |(side, cell, call): (&str, String, String)| {
        let body = case.statements(&call);
        format!(
            "#[unsafe(no_mangle)] fn {side}_{case}(cell: &{cell}, io: &mut [{ty}; 4]) {{ {body} }}\n"
        )
    };
    [
        ("ours", format!("DeviceAtomic<{ty}>"), case.call()),
        ("core", format!("atomic::{atomic}"), in_core),
    ]
    .map(function)
    .concat()
}

/// Splits a listing into functions. `name` recognizes the line that starts a function, and `keep`
/// filters and normalizes the other lines.
fn bodies(
    text: &str,
    name: fn(&str) -> Option<&str>,
    keep: fn(&str) -> Option<String>,
) -> HashMap<&str, Vec<String>> {
    let (mut bodies, mut current) = (HashMap::<_, Vec<_>>::new(), "");
    for line in text.lines() {
        match name(line) {
            Some(next) => current = next,
            None => bodies.entry(current).or_default().extend(keep(line)),
        }
    }
    bodies
}

fn label(line: &str) -> Option<&str> {
    line.trim_start_matches('_').strip_suffix(':').filter(|name| !name.starts_with(['.', 'L']))
}

fn definition(line: &str) -> Option<&str> {
    Some(line.strip_prefix("define")?.split_once('@')?.1.split_once('(')?.0)
}

/// An instruction, with the number of its function taken out of any label.
fn instruction(line: &str) -> Option<String> {
    let line = line.strip_prefix('\t').filter(|line| line.starts_with(char::is_alphabetic))?;
    Some(match line.split_once("BB") {
        Some((jump, label)) => [jump, label.trim_start_matches(char::is_numeric)].concat(),
        None => line.into(),
    })
}

/// An atomic instruction in LLVM IR, without its operands. x86 uses the same instruction for most
/// orderings, so there only the IR would show a weakened ordering.
fn atomic(line: &str) -> Option<String> {
    let is_atomic =
        ["atomic ", "atomicrmw ", "cmpxchg ", "fence "].iter().any(|word| line.contains(word));
    let words = "load store atomicrmw cmpxchg weak fence monotonic acquire release acq_rel seq_cst";
    let kept = line.split([' ', ',']).filter(|word| words.split(' ').any(|known| known == *word));
    (is_atomic && line.starts_with(' ')).then(|| kept.collect::<Vec<_>>().join(" "))
}

#[test]
fn integer_operations_compile_to_the_same_code_as_cores() -> Result<()> {
    let prelude = "#![allow(unused)] use core::sync::atomic; use device_atomic::{*, Ordering::*, scope::*};\n";
    let source: String =
        [prelude.into()].into_iter().chain(cases().into_iter().map(functions)).collect();
    let sh = builder::scratch_package("host", "", &source)?;
    sh.set_var(builder::SKIP, "1");
    let (folder, cargo) = (sh.current_dir(), sh.cmd(Rust::device()?.tool("cargo")));
    let cargo = cargo.env("CARGO_TARGET_DIR", target_dir().join("device"));
    let [asm, ir] = ["host.s", "host.ll"].map(|file| folder.join(file));
    let emit = format!("--emit=asm={},llvm-ir={}", asm.display(), ir.display());
    capture(cargo.args([
        "rustc",
        "--release",
        "--",
        &emit,
        "-Ccodegen-units=1",
        "-Zmerge-functions=disabled",
    ]))?;

    let [asm, ir] = [sh.read_file(asm)?, sh.read_file(ir)?];
    let (asm, ir) = (bodies(&asm, label, instruction), bodies(&ir, definition, atomic));
    let mut differences = Vec::new();
    for case in cases() {
        // core turns a byte into a `bool` with `!= 0`, and the crate with `& 1`. So for `bool`,
        // compare only the atomics in the IR.
        let listings = if case.method.ty == Type::BOOL { vec![&ir] } else { vec![&ir, &asm] };
        for listing in listings {
            let body = |side| {
                listing.get(format!("{side}_{case}").as_str()).filter(|body| !body.is_empty())
            };
            let (ours, core) =
                body("ours").zip(body("core")).with_context(|| format!("{case} is missing"))?;
            if ours != core {
                differences.push(format!("{case}:\n  ours {ours:?}\n  core {core:?}"));
            }
        }
    }
    ensure!(
        differences.is_empty(),
        "{} cases differ:\n{}",
        differences.len(),
        differences[..differences.len().min(10)].join("\n")
    );
    println!("host: {} cases", cases().len());
    Ok(())
}
