//! Probes what the compiler can do for the target, chooses a backend, and passes the results to the
//! crate as cfgs.

#[path = "build/amdgcn.rs"]
mod amdgcn;
#[path = "build/choice.rs"]
mod choice;
#[cfg(feature = "cxx")]
#[path = "build/cxx.rs"]
mod cxx;
#[path = "build/device.rs"]
mod device;
#[path = "build/host.rs"]
mod host;
#[path = "build/report.rs"]
mod report;
#[path = "build/rustc.rs"]
mod rustc;

use report::Report;
use rustc::Rustc;
use std::env;
use std::error::Error;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=probes");
    // Cargo notices a new target, compiler or rustflags by itself.
    println!("cargo::rerun-if-env-changed=RUSTC_BOOTSTRAP");
    if let Err(error) = run() {
        println!("cargo::error={error}");
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(env::var_os("OUT_DIR").ok_or("run this script through Cargo")?);
    let target = env::var("TARGET")?;
    let on_gpu = rustc::cargo_cfg("target_arch") == ["nvptx64"];
    let mut platform = choice::platform(on_gpu);
    let mut choice = choice::backend(on_gpu)?;
    let rustc = Rustc::new(&target, &out_dir)?;
    let mut facts = if on_gpu { device::probe(&rustc)? } else { host::probe(&rustc) };
    if amdgcn::is_target() && !choice.is_forced_intrinsic() {
        match amdgcn::probe(&rustc, &out_dir, &mut facts) {
            Ok(()) => (platform, choice) = ("amdgcn", choice.on_amdgcn()),
            Err(why) => choice.reason = why,
        }
    }
    println!("cargo::rustc-cfg=device_atomic_platform={platform:?}");
    let is_cpu = !on_gpu && !amdgcn::is_target();
    if cfg!(feature = "std") && is_cpu && host::has_std(&rustc, &mut facts) {
        println!("cargo::rustc-cfg=device_atomic_std");
        // Cargo.toml gives the executor its dependencies on these hosts.
        let families = rustc::cargo_cfg("target_family");
        if cfg!(feature = "kernel") && families.iter().any(|it| it == "unix" || it == "windows") {
            println!("cargo::rustc-cfg=device_atomic_cpu");
        }
    }
    #[cfg(feature = "cxx")]
    let facts = facts.with(cxx::probe(&out_dir));
    // Without a generated config, the header detects features from the compiler's predefined
    // macros.
    #[cfg(not(feature = "cxx"))]
    println!("cargo::metadata=include={}", env::current_dir()?.join("include").display());

    Report { target, choice, facts }.emit(&out_dir)?;
    Ok(())
}
