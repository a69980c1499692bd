//! The MSVC target under wine, with no file of Microsoft's. This is not Windows.

use super::build::{UNOPTIMIZED_SIMULATOR, isolated, target_variable};
use crate::cache::{cache, cached};
use crate::toolchain::Rust;
use crate::{capture, root, standalone, target_dir};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};
use xshell::{Cmd, Shell, cmd};

/// The target triple.
pub const TARGET: &str = "x86_64-pc-windows-msvc";
pub(super) const UCRT: &str = "/usr/lib/x86_64-linux-gnu/wine/x86_64-windows/ucrtbase.dll";
pub(super) const MINGW: &str = "/usr/x86_64-w64-mingw32/lib/libkernel32.a";

/// Arguments of `timeout` that run wine for at most ten minutes, so that a hang is an error.
pub(super) const WINE: [&str; 4] = ["--verbose", "--signal=KILL", "10m", "wine"];

/// The path of a file in `ci/windows`, such as `cl`, the imitation of cl.exe.
pub fn file(name: &str) -> String {
    root().join("ci/windows").join(name).display().to_string()
}

/// A shell in which the device toolchain's Cargo builds for [`TARGET`], and runs tests under wine.
pub fn shell() -> Result<Shell> {
    let rust = Rust::device()?;
    rust.add_target(TARGET)?;
    let sh = isolated(rust.shell()?);
    set_up_wine(&sh)?;
    sh.set_var("LIB", libraries()?);
    sh.set_var(target_variable(TARGET, "LINKER"), "lld-link-19");
    sh.set_var(target_variable(TARGET, "RUNNER"), format!("timeout {}", WINE.join(" ")));
    sh.set_var(format!("AR_{TARGET}"), "llvm-lib-19");
    // With no Windows SDK, Clang's own <intrin.h> works only so, and there are no stack cookies.
    sh.set_var(format!("CXXFLAGS_{TARGET}"), "-clang:-ffreestanding -GS-");
    Ok(sh)
}

/// The library's tests, as Windows programs.
pub fn host_suite() -> Result<()> {
    let (sh, cargo) = (shell()?, Rust::device()?.tool("cargo"));
    Ok(cmd!(sh, "{cargo} test --quiet --package device-atomic --all-features --target {TARGET}")
        .arg(UNOPTIMIZED_SIMULATOR)
        .args(["--test=host", "--test=building_blocks", "--test=kernel"])
        .run()?)
}

/// The guide's project and its kernels, cross-built as a Windows program and run with no GPU.
pub fn guide() -> Result<()> {
    let sh = shell()?;
    let folder = target_dir().join("standalone/windows");
    standalone::copy(standalone::GUIDE, &folder)?;
    sh.change_dir(folder);
    let printed = capture(standalone::cargo(&sh)?.args(["run", "--quiet", "--target", TARGET]))?;
    ensure!(printed.contains("CPU: 78498 primes"), printed);
    Ok(())
}

/// Gives `sh` a wine of our own, and returns its `C:`.
pub(super) fn set_up_wine(sh: &Shell) -> Result<PathBuf> {
    sh.set_var("WINEPREFIX", cache()?.join("wine"));
    sh.set_var("WINEDEBUG", "-all");
    // With the huge pages that CI asks glibc for, about one wine process in 500 fails to start.
    sh.set_var("GLIBC_TUNABLES", "");
    // No offer to download Mono or Gecko, and no debugger to wait on a crash. No desktop either:
    // started by a child of cargo.exe, it keeps the child's pipe open, and the build never ends.
    sh.set_var("WINEDLLOVERRIDES", "mscoree,mshtml=;winedbg.exe,explorer.exe=d");
    sh.set_var("WINEPATH", on_wine(&libraries()?));
    let drive = cached("wine", |prefix| {
        capture(cmd!(sh, "timeout {WINE...} wineboot --init")).map(|_| prefix.join("drive_c"))
    })?;
    keep_wine_running(sh)?;
    Ok(drive)
}

/// Keeps wine's server for ten idle minutes. Debian's stops after each program, and the next
/// program fails if it connects just then.
fn keep_wine_running(sh: &Shell) -> Result<()> {
    // The server and wine's services outlive these commands, so they must hold none of our pipes.
    let detached = |command: Cmd| command.quiet().ignore_stdout().ignore_stderr().run();
    // It fails if a server is already running.
    detached(cmd!(sh, "wineserver -p600").ignore_status())?;
    Ok(detached(cmd!(sh, "timeout {WINE...} cmd /c exit"))?)
}

pub(super) fn on_wine(path: &Path) -> String {
    format!("Z:{}", path.display()).replace('/', "\\")
}

/// The libraries that rustc links for MSVC, made from mingw's and wine's.
pub(super) fn libraries() -> Result<PathBuf> {
    cached("msvc-import-libraries-4", |folder| {
        let sh = crate::shell()?;
        sh.change_dir(sh.create_dir(folder)?);
        let system = "kernel32 ntdll userenv ws2_32 dbghelp advapi32 ole32 oleaut32 credui secur32";
        for name in system.split(' ') {
            sh.copy_file(
                Path::new(MINGW).with_file_name(format!("lib{name}.a")),
                format!("{name}.lib"),
            )?;
        }

        let memory = ["memcpy", "memmove", "memset", "memcmp"];
        let unwinding = ["__CxxFrameHandler3", "_CxxThrowException", "__C_specific_handler"];
        let listing = capture(cmd!(sh, "llvm-readobj-19 --coff-exports {UCRT}"))?;
        let exports = listing.lines().filter_map(|line| line.trim().strip_prefix("Name: "));
        let standard = exports.filter(|name| {
            name.starts_with(|first: char| first.is_ascii_lowercase()) && !memory.contains(name)
        });
        for (dll, names) in [
            ("vcruntime140", [&memory[..], &unwinding].concat()),
            ("ucrtbase", standard.chain(["_hypot", "_hypotf", "_resetstkoflw"]).collect()),
        ] {
            sh.write_file(
                "imports.def",
                format!("LIBRARY {dll}.dll\nEXPORTS\n{}\n", names.join("\n")),
            )?;
            capture(cmd!(sh, "llvm-dlltool-19 -m i386:x86-64 -d imports.def -l {dll}.a"))?;
        }

        let sources = [file("crt.c"), file("prng.c")];
        capture(cmd!(sh, "clang-19 --target={TARGET} -O1 -c {sources...}"))?;
        capture(cmd!(sh, "llvm-lib-19 -out:msvcrt.lib crt.o vcruntime140.a ucrtbase.a"))?;
        for empty in ["oldnames.lib", "legacy_stdio_definitions.lib"] {
            sh.write_file(empty, "!<arch>\n")?;
        }
        capture(cmd!(
            sh,
            "lld-link-19 -dll -noentry -nodefaultlib -out:bcryptprimitives.dll prng.o advapi32.lib"
        ))?;
        Ok(folder.to_owned())
    })
}
