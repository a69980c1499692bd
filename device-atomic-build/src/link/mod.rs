//! Links the compiled crates into one file of kernels.
//!
//! Cargo could link a `cdylib` itself. But it gives all builds of one name the same file, and it
//! has no way to add a panic handler.

mod calls;
mod lines;
mod statics;

pub use lines::Sources;

use crate::architecture::{Architecture, Vendor};
use crate::diagnostics::{DUPLICATE_LANG_ITEM, Diagnostics};
use crate::script::{self, digest, strings, text};
use crate::sysroot;
use crate::toolchain::Toolchain;
use anyhow::{Context, Result};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = include_str!("root.rs");

/// What Cargo compiled.
#[derive(Default)]
pub struct Crates {
    files: Vec<PathBuf>,
    /// The files that rustc must be told of, each with its argument of `--extern`.
    externs: Vec<(&'static str, PathBuf)>,
    /// The arguments of `-L` that build scripts gave.
    search_paths: Vec<String>,
}

impl Crates {
    /// Reads Cargo's messages. `library` is the ID of the kernels' package.
    pub fn of(messages: &[Value], library: &str) -> Self {
        let mut crates = Self::default();
        for message in messages.iter().filter(|it| it["target"]["kind"][0] != "custom-build") {
            crates.search_paths.extend(strings(&message["linked_paths"]).map(String::from));
            // Cargo compiles the last two only under the user's `build-std`.
            let name = match message["target"]["name"].as_str() {
                _ if message["package_id"] == library => Some("kernels"),
                Some("core") => Some("noprelude:core"),
                Some("compiler_builtins") => Some("noprelude:compiler_builtins"),
                _ => None,
            };
            for file in strings(&message["filenames"]).map(PathBuf::from).filter(|it| it.is_file())
            {
                crates.externs.extend(name.map(|name| (name, file.clone())));
                crates.files.push(file);
            }
        }
        crates.files.sort();
        crates.search_paths.sort();
        crates
    }
}

/// A link that no longer depends on the shared target folder.
pub struct Job<'a> {
    flags: Vec<String>,
    output: &'a Path,
    scratch: &'a Path,
    /// Identifies the inputs.
    stamp: String,
}

impl<'a> Job<'a> {
    /// Puts the crates in `scratch`. Returns `None` if `output` was already made from them.
    pub fn prepare(
        crates: Crates,
        mut flags: Vec<String>,
        output: &'a Path,
        scratch: &'a Path,
    ) -> Result<Option<Self>> {
        let modified = |file: &PathBuf| file.metadata().and_then(|it| it.modified()).ok();
        let times: Vec<_> = crates.files.iter().map(modified).collect();
        let stamp = digest((ROOT, &flags, &crates.files, times));
        if output.is_file() && fs::read_to_string(stamp_file(output)).is_ok_and(|old| old == stamp)
        {
            return Ok(None);
        }
        script::write(&stamp_file(output), "")?;

        if scratch.exists() {
            fs::remove_dir_all(scratch)?;
        }
        script::write(&scratch.join("root.rs"), ROOT)?;
        let kept = |file: &Path| scratch.join(file.file_name().unwrap_or_default());
        for file in &crates.files {
            // rustc replaces a crate's file, and never writes into it, so a hard link is as good.
            fs::hard_link(file, kept(file)).or_else(|_| script::copy(file, &kept(file)))?;
        }
        for (name, file) in &crates.externs {
            flags.push(format!("--extern={name}={}", text(&kept(file))?));
        }
        flags.push(format!("-Ldependency={}", text(scratch)?));
        flags.extend(crates.search_paths.iter().map(|path| format!("-L{path}")));
        Ok(Some(Self { flags, output, scratch, stamp }))
    }

    /// Writes the kernels. With `sources`, PTX gets the user's lines.
    pub fn run(
        mut self,
        toolchain: &Toolchain,
        architecture: &Architecture,
        sysroot: &Path,
        sources: Option<&Sources>,
    ) -> Result<()> {
        match architecture.vendor {
            Vendor::Nvidia { .. } => {
                let builtins = sysroot.join(sysroot::BUILTINS);
                let ptx = self.ptx(toolchain, architecture, &builtins, sources)?;
                script::write(self.output, calls::end_blocks(&statics::pad(&ptx)))?;
            }
            // A code object's statics share segments of whole pages, so each word is in bounds.
            Vendor::Amd => script::copy(&self.rustc(toolchain, architecture, &[])?, self.output)?,
        }
        script::write(&stamp_file(self.output), self.stamp)?;
        Ok(fs::remove_dir_all(self.scratch)?)
    }

    fn ptx(
        &mut self,
        toolchain: &Toolchain,
        architecture: &Architecture,
        builtins: &Path,
        sources: Option<&Sources>,
    ) -> Result<String> {
        let mut without_lines = None;
        if let Some(sources) = sources {
            // Unless rustc believes that it will link, it drops the other crates' kernels as unused.
            let emit = ["--emit=llvm-bc,link", "-Zno-link"];
            let bitcode = self.rustc(toolchain, architecture, &emit)?.with_extension("bc");
            match lines::compile(toolchain, &bitcode, builtins, &self.flags, sources) {
                Ok(ptx) => return Ok(ptx),
                // The linker may have what is missing. If it fails too, its error is the clearer.
                Err(why) => without_lines = Some(format!("{why:#}")),
            }
        }
        let mut ptx = script::read(&self.rustc(toolchain, architecture, &[])?)?;
        // The PTX linker leaves a function that it cannot find as an external one.
        if ptx.contains(".extern .func") {
            let builtins = format!("-Clink-arg={}", text(builtins)?);
            ptx = script::read(&self.rustc(toolchain, architecture, &[&builtins])?)?;
        }
        if let Some(why) = without_lines.as_ref().and_then(|why| why.lines().next()) {
            println!("cargo::warning=the kernels have no source lines, because {why}");
        }
        Ok(ptx)
    }

    /// Compiles the root crate with `more` flags, and returns the path of the linked file.
    fn rustc(
        &mut self,
        toolchain: &Toolchain,
        architecture: &Architecture,
        more: &[&str],
    ) -> Result<PathBuf> {
        const HAS_HANDLER: &str = "--cfg=has_panic_handler";
        let linked = self.scratch.join("kernels").with_extension(architecture.extension());
        let mut rustc = toolchain.rustc();
        rustc.args(["--crate-name=device_atomic_kernels", "--crate-type=cdylib", "--edition=2024"]);
        rustc.args(["-Clto=fat", "-Ccodegen-units=1", "-Cpanic=abort", "-Zunstable-options"]);
        rustc.args(["--error-format=json", "--target", architecture.target()]);
        rustc.args(architecture.link_flags()).args(&self.flags).args(more);
        let output = rustc.arg(self.scratch.join("root.rs")).arg("-o").arg(&linked).output();
        let output = output.context("cannot start rustc")?;
        if output.status.success() {
            return Ok(linked);
        }
        let stderr = String::from_utf8_lossy(&output.stderr);
        let messages = stderr.lines().filter_map(|line| serde_json::from_str(line).ok());
        let messages = Diagnostics(messages.collect());
        // Only rustc knows whether some crate has a panic handler. If so, that one is used.
        if messages.has_error(DUPLICATE_LANG_ITEM) && !self.flags.iter().any(|it| it == HAS_HANDLER)
        {
            self.flags.push(HAS_HANDLER.into());
            return self.rustc(toolchain, architecture, more);
        }
        Err(messages.rejection(&architecture.name, &stderr, None).into())
    }
}

fn stamp_file(output: &Path) -> PathBuf {
    output.with_extension("stamp")
}
