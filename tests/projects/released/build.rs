//! Builds this package's library a second time, to PTX.

use std::env;
use std::path::Path;
use std::process::Command;

const TARGET: &str = "nvptx64-nvidia-cuda";

/// The oldest GPU to run on. The driver compiles the PTX for newer ones.
const RUSTFLAGS: &str = "-Ctarget-cpu=sm_75";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The second build runs this script too.
    if env::var("TARGET")? == TARGET {
        return Ok(());
    }
    let folder = Path::new(&env::var("OUT_DIR")?).join("kernel");
    let status = Command::new(env::var("CARGO")?)
        .args(["rustc", "--lib", "--release", "--crate-type=cdylib", "-Zbuild-std=core"])
        .args(["--target", TARGET, "--target-dir"])
        .arg(&folder)
        // Kernels need unstable features. This allows them in the second build alone.
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", RUSTFLAGS.replace(' ', "\x1f"))
        .status()?;
    if !status.success() {
        return Err("the kernel did not build; the messages above say why".into());
    }
    let file = env::var("CARGO_PKG_NAME")?.replace('-', "_") + ".ptx";
    let ptx = folder.join(TARGET).join("release").join(file);
    println!("cargo::rustc-env=KERNEL_PTX={}", ptx.display());
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=Cargo.lock");
    Ok(())
}
