//! The header's orders and scopes become the instructions that docs/memory-model.md lists.

use crate::header_code::{PREAMBLE, nvcc};
use anyhow::{Context, Result};

/// A call, and its fences and accesses. `S` stands for the scope's qualifier.
const CALLS: &[(&str, &str)] = &[
    ("load(relaxed)", "ld.relaxed.S"),
    ("load(consume)", "ld.acquire.S"),
    ("load(acquire)", "ld.acquire.S"),
    ("load()", "fence.sc.S ld.acquire.S"),
    ("store(2, relaxed)", "st.relaxed.S"),
    ("store(2, release)", "st.release.S"),
    ("store(2)", "fence.sc.S st.relaxed.S"),
    ("fetch_add(2, relaxed)", "atom.relaxed.S"),
    ("fetch_add(2, acquire)", "atom.acquire.S"),
    ("fetch_add(2, release)", "atom.release.S"),
    ("fetch_add(2, acq_rel)", "atom.acq_rel.S"),
    ("fetch_add(2)", "fence.sc.S atom.acquire.S"),
    ("store_add(2, relaxed)", "red.relaxed.S"),
    ("store_add(2, release)", "red.release.S"),
    ("store_add(2, seq_cst)", "fence.sc.S red.relaxed.S"),
    ("compare_exchange_strong(old, 2, relaxed, relaxed)", "atom.relaxed.S"),
    ("compare_exchange_strong(old, 2, relaxed, acquire)", "atom.acquire.S"),
    ("compare_exchange_strong(old, 2, acquire, relaxed)", "atom.acquire.S"),
    ("compare_exchange_strong(old, 2, release, relaxed)", "atom.release.S"),
    ("compare_exchange_strong(old, 2, release, acquire)", "atom.acq_rel.S"),
    ("compare_exchange_strong(old, 2, acq_rel)", "atom.acq_rel.S"),
    ("compare_exchange_strong(old, 2, relaxed, seq_cst)", "fence.sc.S atom.acquire.S"),
    ("compare_exchange_strong(old, 2)", "fence.sc.S atom.acquire.S"),
];

const SCOPES: [(&str, &str); 4] =
    [("block", "cta"), ("cluster", "cluster"), ("device", "gpu"), ("system", "sys")];

/// The instructions of `kernel` that have a scope, without their types and spaces.
fn scoped_instructions(kernel: &str) -> String {
    let has_scope = |parts: &Vec<&str>| {
        parts.len() == 3 && SCOPES.iter().any(|(_, qualifier)| parts[2] == *qualifier)
    };
    let words = kernel.split([' ', '\t', '\n', ';']);
    let opcodes = words.map(|word| word.split('.').take(3).collect()).filter(has_scope);
    Vec::from_iter(opcodes.map(|parts| parts.join("."))).join(" ")
}

#[test]
fn each_order_and_scope_reaches_the_instruction() -> Result<()> {
    let mut code = PREAMBLE.to_owned();
    for order in ["relaxed", "consume", "acquire", "release", "acq_rel", "seq_cst"] {
        code += &format!("constexpr auto {order} = memory_order::{order};\n");
    }
    for (scope, _) in SCOPES {
        for (index, (call, _)) in CALLS.iter().enumerate() {
            code += &format!(
                "extern \"C\" __global__ void {scope}{index}(int* cell, int old) {{
                    ref<int, scope::{scope}>(*cell).{call};
                }}\n"
            );
        }
    }
    let (ptx, _) = nvcc(&code)?;
    for (scope, qualifier) in SCOPES {
        for (index, (call, expected)) in CALLS.iter().enumerate() {
            let start = format!(" {scope}{index}(");
            let kernel = ptx.split(".entry").find(|kernel| kernel.starts_with(&start));
            let found = scoped_instructions(kernel.context("a kernel is missing")?);
            assert_eq!(found, expected.replace('S', qualifier), "{call} at {scope} scope");
        }
    }
    Ok(())
}
