//! `cargo xtask doctor`: what this machine can build, and the fix for what it cannot. It installs
//! nothing.

use crate::dependant::{self, Probed};
use crate::ptx::Build;
use crate::toolchain::{Rust, VERSION};
use crate::{amd, capture, cross, shell, target_dir};
use anyhow::Result;
use std::fs;
use xshell::{Shell, cmd};

const CXX_FIX: &str =
    "install g++, clang++ or Visual Studio's C++ tools, or name a compiler in CXX";
const HIP_FIX: &str = "for AMD GPUs, put hipcc on PATH, or name Clang 19 or later in HIPCXX";
const NVCC_FIX: &str = "install the CUDA toolkit and a host compiler that it supports (cl.exe on \
                        Windows), then set CUDA_PATH or NVCC";

/// Prints the report. Fails only if the library does not build for this machine.
pub fn doctor() -> Result<()> {
    let sh = shell()?;
    // A fresh copy makes the probes run again. Cargo would not notice a compiler that has joined PATH.
    let folder = target_dir().join("doctor");
    sh.change_dir(dependant::copy_to(&folder)?);
    sh.set_var("CARGO_TARGET_DIR", folder.join("target"));
    let probed = Probed::by(cmd!(sh, "cargo check --package dependant --lib --features cxx"))?;
    println!("Rust, host: {}", version(&sh, "rustc".as_ref())?);
    show_rust(&probed);
    show_cxx(&sh, &probed)?;
    show_device(show_gpu(&sh))?;
    show_amd()?;
    show_tools();
    Ok(())
}

fn version(sh: &Shell, program: &std::path::Path) -> Result<String> {
    let text = capture(cmd!(sh, "{program} --version"))?;
    // nvcc's first line has no version.
    let line = text.lines().find(|line| line.contains("release ")).or(text.lines().next());
    Ok(line.unwrap_or_default().into())
}

fn show_answers(probed: &Probed, compiler: &str) {
    for probe in probed.probes().iter().filter(|probe| probe.compiler == compiler) {
        let answer = probe.answer.to_lowercase().replace("unknown", "could not ask");
        println!("  {:<52} {answer}", probe.question);
    }
}

fn show_rust(probed: &Probed) {
    show_answers(probed, "rustc");
    let backend = probed.field("backend").trim_start_matches("Backend::").to_lowercase();
    println!("  backend for {}: {backend} ({})", probed.field("target"), probed.field("reason"));
}

/// The config header says in a comment which program was asked, or why it could not be.
fn show_cxx(sh: &Shell, probed: &Probed) -> Result<()> {
    let config = fs::read_to_string(probed.include()?.join("device_atomic_config.hpp"))?;
    for (pass, fix) in [
        ("C++", CXX_FIX),
        ("nvcc, host pass", NVCC_FIX),
        ("nvcc, device pass", NVCC_FIX),
        ("HIP, host pass", HIP_FIX),
        ("HIP, device pass", HIP_FIX),
    ] {
        let heading = format!("// {pass}: ");
        let note = config.lines().find_map(|line| line.strip_prefix(&heading)).unwrap_or_default();
        let Some(program) = note.strip_prefix("asked ").map(|name| name.trim_matches('`')) else {
            println!("\n{pass}: {note}\n  fix, if you use the C++ header: {fix}");
            continue;
        };
        // cl.exe has no `--version`.
        let version =
            version(sh, program.as_ref()).map(|text| format!(", {text}")).unwrap_or_default();
        println!("\n{pass}: {program}{version}");
        show_answers(probed, pass);
        let yes: Vec<_> = probed.answers(pass).iter().map(|answer| answer == "Yes").collect();
        match yes[..] {
            [_, _, _, true] => println!("  backend: ptx (the device pass takes inline PTX)"),
            [true] => println!("  backend: amdgcn (it has scoped builtins; compiled only)"),
            [true, true, _] => {
                println!("  backend: builtin (it has the builtins and their orders)")
            }
            [_, _, true] => {
                println!("  backend: interlocked (it has no builtins, but MSVC's intrinsics)")
            }
            _ => println!("  backend: none, so the header is an #error\n  fix: {fix}"),
        }
    }
    Ok(())
}

/// Returns the first card's generation.
fn show_gpu(sh: &Shell) -> Option<u32> {
    let query = "--query-gpu=compute_cap,name,driver_version";
    let cards = capture(cmd!(sh, "nvidia-smi {query} --format=csv,noheader")).unwrap_or_default();
    let card: Vec<_> = cards.lines().next().unwrap_or_default().split(", ").collect();
    let [capability, name, driver] = card[..] else {
        println!("\nGPU: none, so GPU tests are skipped");
        println!(
            "  fix: install NVIDIA's driver, or take `cargo xtask bundle` to a machine with a card"
        );
        return None;
    };
    let sm = capability.replace('.', "");
    println!("\nGPU: {name}, sm_{sm}, driver {driver}");
    sm.parse().ok()
}

fn show_device(sm: Option<u32>) -> Result<()> {
    if !Rust::has_device() {
        println!(
            "\nRust, device: Rust {VERSION} with rust-src and the bitcode linker is not set up"
        );
        println!(
            "  fix, if you write kernels in Rust: run `cargo xtask test`, which fetches it through rustup or micromamba"
        );
        return Ok(());
    }
    let (rust, build) = (Rust::device()?, Build::sm(sm.unwrap_or(90)));
    let sh = rust.shell()?;
    println!("\nRust, device: {}, for {build}", version(&sh, &rust.tool("rustc"))?);
    match Probed::by(build.cargo(&sh, "check", "device-atomic")?) {
        Ok(probed) => show_rust(&probed),
        // The build script's errors name their fix.
        Err(log) => log
            .to_string()
            .lines()
            .filter(|line| line.starts_with("error"))
            .for_each(|line| println!("  {line}")),
    }
    Ok(())
}

fn show_amd() -> Result<()> {
    println!("\nRust, AMD GPUs (compiled only): for {}", amd::GPU);
    if !(Rust::has_device() && amd::has_core()?) {
        println!("  the amdgcn backend was not probed, as `core` is not built for it");
        println!("  fix, if you write kernels for AMD: run `cargo xtask lint amd`");
        return Ok(());
    }
    let sh = Rust::device()?.shell()?;
    let check = amd::cargo(&sh, "check", &amd::LINK_FLAGS)?.arg("--package=device-atomic");
    show_rust(&Probed::by(check)?);
    Ok(())
}

fn show_tools() {
    let missing = cross::missing_packages();
    if missing.is_empty() {
        println!("\nTools for `cargo xtask cross`: all found");
    } else {
        println!("\nTools for `cargo xtask cross`: some are missing");
        println!("  fix, on Debian 12: apt-get install {}", missing.join(" "));
    }
}
