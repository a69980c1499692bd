//! Packages that have kernels, among others that do.

use crate::project::{Project, ensure_fresh, failure, library, stores};
use anyhow::{Result, ensure};
use xtask::capture;

const HANDLER: &str = r#"#[cfg(target_arch = "nvptx64")]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { loop { unsafe { (64 as *mut u32).write_volatile(7777) } } }
"#;
const PANICS: &str = "[1, 2][*out as usize]";

#[test]
fn a_lib_name_may_differ_from_the_packages() -> Result<()> {
    let project = Project::new("renamed", "7001", "lib.name = 'other'")?;
    ensure!(stores(&project.run()?, 7001));
    project.replace("Cargo.toml", "'other'", "'third'")?;
    project.replace("src/lib.rs", "7001", "7002")?;
    ensure!(stores(&project.run()?, 7002));
    Ok(())
}

#[test]
fn two_libraries_of_one_name_keep_their_own_kernels() -> Result<()> {
    let [first, second] = [("first", "7001"), ("second", "7002")]
        .map(|(name, value)| Project::new(name, value, "lib.name = 'same'"));
    let (first, second) = (first?, second?);
    ensure!(stores(&first.run()?, 7001) && stores(&second.run()?, 7002));
    // Runs the script again, with nothing for it to compile.
    let again = capture(first.cargo("run")?.env("DEVICE_ATOMIC_SKIP_KERNELS", "0"))?;
    ensure!(stores(&again, 7001), again);
    Ok(())
}

/// The library comes from git, and the application patches one of its dependencies.
#[test]
fn a_dependencys_kernels_follow_the_application() -> Result<()> {
    let project = Project::new("application", &format!("library::A + {PANICS}"), "")?;
    project.package("library", "library", "cfg_if::A", "dependencies.cfg-if = '1'\n[workspace]")?;
    let exports =
        r#"pub const A: u32 = 1; pub const PTX: &str = include_str!(env!("KERNEL_PTX"));"#;
    project.write("library/src/lib.rs", &(library("library", "cfg_if::A") + exports))?;
    let url = project.publish(&project.path("library"))?;
    project.plain_package("patch", "cfg-if", "#![no_std] pub const A: u32 = 7001;", "")?;
    project.replace("patch/Cargo.toml", "1.0.0", "1.99.0")?;
    let more = format!("dependencies.library.git = '{url}'\npatch.crates-io.cfg-if.path = 'patch'");
    project.replace("Cargo.toml", "[workspace]", &format!("{more}\n[workspace]"))?;
    project.sh.remove_path("Cargo.lock")?;
    let main = r#"fn main() {
        print!("{}\0{}", library::PTX, include_str!(env!("KERNEL_PTX")))
    }"#;
    project.write("src/main.rs", main)?;

    let printed = project.run()?;
    let (theirs, ours) = printed.split_once('\0').unwrap_or_default();
    ensure!(stores(theirs, 7001) && !theirs.contains("application"), theirs.to_owned());
    ensure!(ours.contains(".entry application") && ours.contains("trap;"), ours.to_owned());
    ensure_fresh(project.cargo("build")?)
}

#[test]
fn nothing_is_written_among_a_dependencys_sources() -> Result<()> {
    let project = Project::new("tidy", "0", "dependencies.untouched.path = '../untouched'")?;
    let dependency = Project::empty("untouched")?;
    dependency.package(".", "untouched", "0", "[workspace]")?;
    project.run()?;
    for (folder, entries) in [(".", 3), ("src", 1)] {
        let listing = dependency.sh.read_dir(folder)?;
        ensure!(listing.len() == entries, "{listing:?}");
    }
    Ok(())
}

#[test]
fn a_panic_handler_of_the_users_is_kept_and_two_are_explained() -> Result<()> {
    let project = Project::new("handled", "0", "dependencies.handler.path = 'h'")?;
    project.plain_package("h", "handler", &format!("#![no_std]\n{HANDLER}"), "")?;
    let kernel = library("handled", PANICS);
    for handler in [HANDLER, "extern crate handler;"] {
        project.write("src/lib.rs", &format!("{kernel}{handler}"))?;
        ensure!(stores(&project.run()?, 7777), "not the handler of `{handler}`");
    }
    project.write("src/lib.rs", &format!("{kernel}{HANDLER} extern crate handler;"))?;
    let log = failure(project.cargo("build")?)?;
    ensure!(log.contains("help: remove each `#[panic_handler]`"), log);
    Ok(())
}

#[test]
fn a_kernel_that_calls_the_compilers_builtins_gets_them() -> Result<()> {
    let value = r#"{ unsafe extern "C" { safe fn fmodf(a: f32, b: f32) -> f32; }
        fmodf(*out as f32, 7.0) as u32 }"#;
    let ptx = Project::new("builtins", value, "")?.run()?;
    ensure!(ptx.contains("fmod") && !ptx.contains(".extern"), ptx);
    Ok(())
}
