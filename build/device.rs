//! Probes what the compiler can do for an NVIDIA GPU.

use crate::report::{Facts, Gpu};
use crate::rustc::{Rustc, cargo_cfg};
use rustc_version::Channel;
use std::env;

pub fn probe(rustc: &Rustc) -> Result<Facts, String> {
    let with_core = rustc.can_be_asked().then(|| rustc.clone());
    let asked =
        with_core.clone().or_else(|| Some(rustc.without_core()).filter(Rustc::can_be_asked));
    // Rust-CUDA's back end writes no assembly, so with it the probes have no output to read.
    let empty = asked.as_ref().and_then(|rustc| rustc.assembly("empty"));
    let asked = asked.filter(|_| empty.is_some());
    let compiles = |probe| asked.as_ref().map(|rustc| rustc.assembly(probe).is_some());

    if !compiles("asm").unwrap_or_else(|| allows_asm(rustc)) {
        return Err("this compiler does not allow `asm!` for nvptx64; use a nightly or set `RUSTC_BOOTSTRAP=1`, \
                    and add `asm_experimental_arch` to any `-Zallow-features`"
            .into());
    }
    let gpu = empty.as_deref().and_then(header).unwrap_or_else(look_up);
    if gpu.sm < 60 {
        return Err(format!(
            "atomics with scopes need sm_60 or later, and this build is for sm_{}; \
             add `-Ctarget-cpu=sm_70`, or your GPU's architecture, to the rustflags for nvptx64-nvidia-cuda",
            gpu.sm
        ));
    }

    let mut facts = Facts::new(asked.is_some());
    facts.gpu = Some(gpu);
    facts.record("inline asm", Some(true));
    // If the answer is unknown, use the equivalent inline asm, which is slower but always works.
    facts.record_or_lack("LLVM's address-space tests", compiles("space_tests"), "space_intrinsics");
    let keeps_ordering = match with_core.and_then(|rustc| rustc.assembly("core_ordering")) {
        Some(ptx) => Some([".acquire", "fence.", "membar."].iter().any(|sign| ptx.contains(sign))),
        // Every LLVM up to 22 drops the ordering. For later ones the answer stays unknown.
        None => rustc
            .version
            .llvm_version
            .as_ref()
            .is_some_and(|llvm| llvm.major <= 22)
            .then_some(false),
    };
    facts.record("core's atomics keep their ordering", keeps_ordering);
    if keeps_ordering == Some(false) {
        facts.cfgs.push("device_atomic_no_core_ordering".into());
    }
    if gpu.sm < 70 {
        facts.cfgs.push("device_atomic_no_divergent_barrier".into());
    }
    Ok(facts)
}

/// Predicts the result of the `asm` probe from the release channel and the flags.
fn allows_asm(rustc: &Rustc) -> bool {
    let bootstrap = env::var("RUSTC_BOOTSTRAP").unwrap_or_default();
    let unstable = matches!(rustc.version.channel, Channel::Nightly | Channel::Dev)
        || bootstrap.split(',').any(|name| matches!(name, "1" | "device_atomic"));
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let allowed = flags.split('\x1f').rfind(|flag| flag.contains("allow-features="));
    unstable && allowed.is_none_or(|list| list.contains("asm_experimental_arch"))
}

/// Reads the architecture and the version from PTX lines such as `.target sm_90a` and `.version
/// 8.4`.
fn header(ptx: &str) -> Option<Gpu> {
    let after = |prefix| ptx.lines().find_map(|line| number(line.strip_prefix(prefix)?));
    Some(Gpu { sm: after(".target sm_")?, ptx: after(".version ")? })
}

/// Finds the architecture and the version in Cargo's cfgs. Those name a PTX version only if the
/// rustflags do.
fn look_up() -> Gpu {
    let features = cargo_cfg("target_feature");
    let highest =
        |prefix| features.iter().filter_map(|name| number(name.strip_prefix(prefix)?)).max();
    // Rust-CUDA says `compute_75` for `sm_75`.
    let sm = highest("sm_").or(highest("compute_")).unwrap_or(30);
    let implied = match sm {
        90.. => 78,
        75.. => 63,
        70.. => 60,
        _ => 50,
    };
    Gpu { sm, ptx: highest("ptx").unwrap_or(0).max(implied) }
}

/// Parses the digits in the first word of `text`.
fn number(text: &str) -> Option<u32> {
    text.split_whitespace()
        .next()?
        .chars()
        .filter(char::is_ascii_digit)
        .collect::<String>()
        .parse()
        .ok()
}
