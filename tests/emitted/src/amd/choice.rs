//! Tests which backend the build script chooses for an AMD GPU, and the code of linked kernels.

use super::scratch::Scratch;
use anyhow::Result;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use xtask::amd::{self, LINK_FLAGS};
use xtask::capture;
use xtask::dependant::Probed;

/// A kernel named `name`, with `out` and `n` as its arguments.
fn kernel(name: &str, body: &str) -> String {
    format!(
        "#[unsafe(no_mangle)] extern \"gpu-kernel\" fn {name}(out: &device_atomic::DeviceAtomic<u32>, n: u32) {{
            use device_atomic::{{*, Ordering::*}};
            {body}
        }}\n"
    )
}

#[test]
fn a_build_that_cannot_link_the_bitcode_falls_back_and_says_why() -> Result<()> {
    let scratch = Scratch::new("choice", &[], "")?;
    let add = kernel(
        "add",
        "unsafe { out.assume::<scope::Block, space::Global>() }.fetch_add(n, SeqCst);",
    );
    let with = |flag| [LINK_FLAGS[0], LINK_FLAGS[1], flag];
    for (flags, backend, reason, is_system) in [
        (&LINK_FLAGS[..], "Amdgcn", "compiled only", false),
        (&[], "Intrinsic", "-Clinker-plugin-lto", true),
        (&with("--cfg=device_atomic_backend=\"intrinsic\""), "Intrinsic", "set by", true),
        (&with("--cfg=device_atomic_backend=\"cas\""), "Cas", "set by", false),
    ] {
        let code = scratch.disassemble(scratch.link(&add, flags, &[])?)?;
        assert!(code.contains("_atomic_"), "{code}");
        assert_eq!(code.contains("buffer_wbl2 sc0 sc1"), is_system, "{flags:?}: {code}");
        let build = Probed::by(amd::cargo(&scratch.sh, "build", flags)?)?;
        assert_eq!(build.field("backend"), format!("Backend::{backend}"));
        assert!(build.field("reason").contains(reason), "{}", build.field("reason"));
    }
    Ok(())
}

/// Under `-Zbuild-std` the probes find no `core`. This test imitates that with a wrapper that fails
/// every probe that needs `core`, which is quicker than building one.
#[test]
fn the_probes_need_no_core() -> Result<()> {
    let scratch = Scratch::new("bare", &[], "")?;
    let text = r#"case "$*" in *no_core*) ;; *probes/rust/*) exit 1;; esac; exec "$@""#;
    let (sh, wrapper) = (&scratch.sh, scratch.sh.current_dir().join("wrapper"));
    sh.write_file(&wrapper, format!("#!/bin/sh\n{text}\n"))?;
    fs::set_permissions(&wrapper, Permissions::from_mode(0o755))?;
    sh.write_file("src/lib.rs", "#![no_std]")?;
    // The extra cfg makes Cargo run the build script again, separately from the other tests'
    // builds.
    let check = amd::cargo(sh, "check", &[LINK_FLAGS[0], LINK_FLAGS[1], "--cfg=bare"])?;
    let build = Probed::by(check.env("RUSTC_WRAPPER", wrapper))?;
    assert_eq!(build.field("backend"), "Backend::Amdgcn");
    assert!(build.field("reason").contains("could not be asked"));
    Ok(())
}

#[test]
fn a_cell_on_the_stack_gets_no_atomic_instruction() -> Result<()> {
    let scratch = Scratch::new("stack", &[], "")?;
    let compile = |cell: &str| {
        let body = format!(
            "let own = DeviceAtomic::new(n); out.store({cell}.fetch_add(n, SeqCst), Relaxed);"
        );
        scratch.disassemble(scratch.link(&kernel("add", &body), &LINK_FLAGS, &[])?)
    };
    assert!(!compile("own")?.contains("_atomic_"));
    let either = compile("core::hint::black_box(if n > 7 { &own } else { out })")?;
    assert!(either.contains("src_private_base") && either.contains("flat_atomic_add"), "{either}");
    Ok(())
}

#[test]
fn a_kernel_allocates_only_the_shared_memory_that_it_uses() -> Result<()> {
    let scratch = Scratch::new("shared", &[], "")?;
    let body = "let item = launch::Item::current();
        item.with_shared(0, |outer: &[_; 256]| item.with_shared(1, |inner: &[_; 256]| {
            let index = n as usize % 256;
            outer[index].store_add(inner[index].fetch_add(n, Relaxed), Relaxed);
            out.store(item.warp().sum(outer[0].load(Relaxed)), Relaxed);
        }));";
    let file = scratch.link(&kernel("nested", body), &LINK_FLAGS, &[])?;
    let notes = capture(scratch.llvm("llvm-readobj")?.arg("--notes").arg(&file))?;
    let bytes =
        notes.lines().find_map(|line| line.trim().strip_prefix(".group_segment_fixed_size:"));
    let bytes: u32 = bytes.expect("the kernel has a descriptor").trim().parse()?;
    assert!((2048..2200).contains(&bytes), "{bytes}");
    let code = scratch.disassemble(file)?;
    for instruction in ["s_barrier", "ds_add_rtn_u32", "ds_bpermute_b32"] {
        assert!(code.contains(instruction), "{instruction}: {code}");
    }
    Ok(())
}
