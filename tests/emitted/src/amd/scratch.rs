//! A throwaway crate of kernels, and LLVM's tools.

use anyhow::Result;
use std::path::PathBuf;
use xshell::{Cmd, Shell};
use xtask::toolchain::Rust;
use xtask::{amd, capture, root, target_dir};

pub struct Scratch {
    /// In the crate's folder.
    pub sh: Shell,
    name: &'static str,
}

impl Scratch {
    /// `tables` go at the end of the manifest, which stops within its `[dependencies]`.
    pub fn new(name: &'static str, features: &[&str], tables: &str) -> Result<Self> {
        let sh = Rust::device()?.shell()?;
        sh.change_dir(sh.create_dir(target_dir().join("amd-tests").join(name))?);
        let manifest = format!(
            "package = {{ name = '{name}', edition = '2024' }}\n[workspace]\n[dependencies]\n\
             device-atomic = {{ path = {:?}, features = {features:?} }}\n{tables}",
            root()
        );
        sh.write_file("Cargo.toml", manifest)?;
        sh.copy_file(root().join("Cargo.lock"), "Cargo.lock")?;
        Ok(Self { sh, name })
    }

    /// Links `code` for [`amd::GPU`], and returns the file. `last` are flags for this crate alone.
    pub fn link(&self, code: &str, flags: &[&str], last: &[&str]) -> Result<PathBuf> {
        let handler = "#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { core::intrinsics::abort() }";
        let head = "#![no_std] #![feature(abi_gpu_kernel, core_intrinsics)] #![allow(warnings)]";
        self.sh.write_file("src/lib.rs", format!("{head}\n{code}\n{handler}"))?;
        let cargo = amd::cargo(&self.sh, "rustc", flags)?;
        capture(cargo.args(["--crate-type=cdylib", "--"]).args(last))?;
        let folder = target_dir().join("device").join(amd::TARGET).join("release");
        Ok(folder.join(self.name).with_extension("elf"))
    }

    /// One of the `llvm-tools` of the Rust that builds the kernels.
    pub fn llvm(&self, tool: &str) -> Result<Cmd<'_>> {
        let libraries =
            capture(self.sh.cmd(Rust::device()?.tool("rustc")).arg("--print=target-libdir"))?;
        Ok(self.sh.cmd(PathBuf::from(libraries.trim()).with_file_name("bin").join(tool)))
    }

    pub fn disassemble(&self, file: PathBuf) -> Result<String> {
        capture(self.llvm("llvm-objdump")?.arg("--disassemble").arg(file))
    }
}
