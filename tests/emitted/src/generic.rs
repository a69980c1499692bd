//! Checks what generic libraries rely on and the matrix does not cover: a scope and space given to
//! `assume` reach the instructions, and `if_always_lock_free` skips a width that the GPU lacks.

use crate::machine::Module;
use crate::scratch::{self, kernel};
use anyhow::{Result, ensure};
use xtask::ptx::Build;

/// Kernels that touch memory only at Block scope, in shared memory.
const NARROW: [(&str, &str); 2] = [
    ("slice", "DeviceAtomic::assume_slice::<Block, Shared>(*cells)[1].swap(1, Relaxed);"),
    (
        "append",
        "AppendBuffer::from_raw_parts(*slots, 9, *state).assume::<Block, Shared>().push(1);",
    ),
];

#[test]
fn assumed_scopes_reach_the_instructions_and_missing_widths_are_skipped() -> Result<()> {
    let parameters = "cells: &&[DeviceAtomic<u32>], slots: &*mut u32, state: &*mut AppendState";
    let mut source = NARROW.map(|(name, body)| kernel(name, parameters, body)).concat();
    source += &kernel("fenced", "word: *mut u32", "*word = 1; compiler_fence(SeqCst); *word = 2;");
    for ty in ["u8", "u128"] {
        let body = format!("DeviceAtomic::<{ty}>::if_always_lock_free(|| cell.swap(1, Relaxed));");
        source += &kernel(&format!("swap_{ty}"), &format!("cell: &DeviceAtomic<{ty}>"), &body);
    }
    for (build, has_widths) in [(Build::sm(60), false), (Build::sm(90).ptx(84), true)] {
        let file = scratch::compile("generic", build, &source)?;
        scratch::machine_code(&file, build.sm)?;
        let module = Module::read(&file)?;
        let starting = |name: &str, head: &str| {
            let texts =
                module.reached_from(name)?.swap_remove(0).mnemonics.into_iter().map(|it| it.text);
            anyhow::Ok(texts.filter(|text| text.starts_with(head)).collect::<Vec<_>>())
        };
        for (name, _) in NARROW {
            let atoms = starting(name, "atom")?;
            let narrow = !atoms.is_empty() && atoms.iter().all(|atom| atom.contains(".cta.shared"));
            ensure!(narrow, "{name} on {build} has {atoms:?}");
        }
        ensure!(starting("fenced", "st.")?.len() == 2, "a store was dropped across the fence");
        for name in ["swap_u8", "swap_u128"] {
            ensure!(starting(name, "atom")?.is_empty() != has_widths, "{name} on {build}");
        }
    }
    Ok(())
}
