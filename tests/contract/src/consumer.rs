//! A new crate outside the checkout uses the library, on the host and for a GPU.

use anyhow::{Result, ensure};
use std::path::Path;
use std::time::Instant;
use xshell::cmd;
use xtask::cache::{cache, lock};
use xtask::toolchain::{Rust, TARGET};
use xtask::{capture, cuda, dependant, root, shell};

const LIBRARY: &str = r#"
#![no_std]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx))]
use device_atomic::{DeviceAtomicRef, Ordering::AcqRel};

pub fn count(total: DeviceAtomicRef<u32>) {
    total.fetch_add(1, AcqRel);
}

#[cfg(target_arch = "nvptx64")]
mod device {
    #[unsafe(no_mangle)]
    extern "ptx-kernel" fn kernel(total: super::DeviceAtomicRef<u32>) {
        super::count(total)
    }

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        loop {}
    }
}
"#;

const PROGRAM: &str = r#"
fn main() {
    let mut total = 0;
    let handle = device_atomic::DeviceAtomicRef::new(&mut total);
    std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| (0..1000).for_each(|_| consumer::count(handle)));
        }
    });
    print!("{total} on {}", device_atomic::BUILD.backend);
}
"#;

/// Builds the consumer with the dependency that `publish` puts in a folder and describes.
fn consume(publish: impl FnOnce(&Path) -> Result<String>) -> Result<()> {
    let folder = cache()?.join("consumer");
    let (_lock, sh) = (lock(&folder)?, shell()?);
    let dependency = publish(&sh.create_dir(&folder)?)?;
    let package = folder.join("consumer");
    sh.remove_path(&package)?;
    sh.change_dir(sh.create_dir(&package)?);
    let manifest = "package = { name = 'consumer', edition = '2024' }\ndependencies.device-atomic";
    sh.write_file("Cargo.toml", format!("{manifest} = {{ {dependency} }}\n[workspace]\n"))?;
    sh.write_file("src/lib.rs", LIBRARY)?;
    sh.write_file("src/main.rs", PROGRAM)?;

    // On the host: the caller's own stable Rust, from nothing.
    sh.set_var("CARGO_TARGET_DIR", package.join("target"));
    capture(cmd!(sh, "cargo fetch"))?;
    let start = Instant::now();
    let build = cmd!(sh, "cargo build --package device-atomic").output()?;
    println!("{dependency}: a cold build took {:.1?}", start.elapsed());
    let messages = String::from_utf8(build.stderr)?;
    ensure!(!messages.contains("warning"), messages);
    let printed = capture(cmd!(sh, "cargo run"))?;
    ensure!(printed == "4000 on intrinsic", printed);

    // For a GPU: as the guide does it. The folder is kept, as `core` takes half a minute.
    let (rust, target) = (Rust::device()?, folder.join("target"));
    let (sh, cargo) = (rust.shell()?, rust.tool("cargo"));
    sh.change_dir(&package);
    sh.set_var("CARGO_TARGET_DIR", &target);
    sh.set_var("RUSTFLAGS", "-Ctarget-cpu=sm_80");
    capture(cmd!(
        sh,
        "{cargo} rustc --release --lib --crate-type=cdylib --target {TARGET} -Zbuild-std=core"
    ))?;
    let file = target.join(TARGET).join("release/consumer.ptx");
    let ptx = sh.read_file(&file)?;
    ensure!(ptx.contains("atom.acq_rel.sys.global.add.u32"), ptx);
    cuda::assemble(&file, 80, &[]).map(drop)
}

#[test]
fn from_git() -> Result<()> {
    consume(|folder| {
        // A repository of the files as they stand, whether they are committed or not.
        let (sh, repository) = (shell()?, folder.join("device-atomic.git"));
        sh.remove_path(&repository)?;
        sh.set_var("GIT_DIR", &repository);
        capture(cmd!(sh, "git init --bare"))?;
        sh.set_var("GIT_WORK_TREE", root());
        sh.set_var("GIT_INDEX_FILE", repository.join("index"));
        capture(cmd!(sh, "git add --all"))?;
        let identity = ["-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgsign=false"];
        capture(cmd!(sh, "git {identity...} commit --no-verify --message Snapshot"))?;
        Ok(format!("git = 'file://{}'", repository.display()))
    })
}

#[test]
fn from_the_package() -> Result<()> {
    consume(|folder| {
        dependant::copy_to(folder)?;
        Ok("path = '../device-atomic'".into())
    })
}

#[test]
fn the_package_holds_only_what_users_need() -> Result<()> {
    let sh = shell()?;
    let files = capture(cmd!(sh, "cargo package --list --allow-dirty --package device-atomic"))?;
    let is_cargos = |file: &&str| file.starts_with("Cargo.") || *file == ".cargo_vcs_info.json";
    let mut tops: Vec<_> = files
        .lines()
        .filter(|file| !is_cargos(file))
        .flat_map(|file| file.split(['/', '\\']).next())
        .collect();
    tops.dedup();
    let needed = [
        "LICENSE-APACHE",
        "LICENSE-MIT",
        "README.md",
        "build",
        "build.rs",
        "docs",
        "include",
        "probes",
        "src",
    ];
    ensure!(tops == needed, "the package holds {tops:?}");
    Ok(())
}
