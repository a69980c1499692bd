//! Builds generated source as a crate that depends on the library.

use anyhow::{Result, ensure};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use xtask::ptx::Build;
use xtask::{builder, cache, cuda, target_dir};

const KERNEL_PRELUDE: &str = "
#![no_std]
#![cfg(target_arch = \"nvptx64\")]
#![feature(abi_ptx, core_intrinsics)]
#![allow(warnings)]
use device_atomic::{*, Ordering::*, scope::*, space::*};
use half::{bf16, f16};
macro_rules! custom {
    ($name:ident($fields:ty) in $bits:ty) => {
        #[derive(Clone, Copy)] #[repr(C)] struct $name($fields);
        unsafe impl bytemuck::NoUninit for $name {}
        impl Custom for $name { type Bits = $bits; }
    };
}
custom!(Pair([u32; 2]) in u64);
custom!(Rgb([u8; 3]) in u32);
custom!(Point([u32; 3]) in u128);
fn thread() -> usize { launch::Item::current().index() as usize }
#[derive(Clone, Copy)] #[repr(C, align(16))] struct Quad([u32; 4]);
/// Two copies of `f`, which the compiler cannot join, and of which each warp runs both.
#[inline(always)]
fn in_both_arms<R>(f: impl Fn() -> R) -> R {
    static ARM: DeviceAtomic<u32> = DeviceAtomic::new(0);
    if thread() % 3 == 1 { ARM.load(Relaxed); let result = f(); ARM.store(0, Relaxed); result } else { f() }
}
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! { core::intrinsics::abort() }
";

/// The source of one kernel.
pub fn kernel(name: &str, parameters: &str, body: &str) -> String {
    format!(
        "#[unsafe(no_mangle)] unsafe extern \"ptx-kernel\" fn {name}({parameters}) {{ {body} }}\n"
    )
}

/// Compiles `kernels`, and returns the PTX file.
pub fn compile(name: &str, build: Build, kernels: &str) -> Result<PathBuf> {
    // The oldest `half` that the library takes, which is also the quickest to build.
    let dependencies = "device-atomic.features = ['bytemuck', 'half']\nbytemuck = '1'\n\
                        half = { version = '=2.4.1', default-features = false }";
    let file = {
        // Tests that run at once may write different sources under one name.
        let _lock = cache::lock(&target_dir().join("scratch").join(name))?;
        let source = [KERNEL_PRELUDE, kernels].concat();
        build.compile(&builder::scratch_package(name, dependencies, &source)?, name, None)?
    };
    // No Rust identifier starts with either sign. Checking here covers the asm of every test.
    let text = std::fs::read_to_string(&file)?;
    let plain = names_in_asm(&text).into_iter().find(|name| !name.starts_with(['%', '$']));
    ensure!(plain.is_none(), "{plain:?} in the library's asm could be a user's symbol");
    Ok(file)
}

/// The labels and registers that the inline asm in some PTX declares.
pub fn names_in_asm(ptx: &str) -> BTreeSet<&str> {
    let blocks = ptx.split("// begin inline asm").skip(1);
    let blocks = blocks.filter_map(|rest| Some(rest.split_once("// end inline asm")?.0));
    let mut names = BTreeSet::new();
    for statement in blocks.flat_map(|block| block.split([';', '{', '}', '\n'])) {
        let words = statement.split([' ', '\t', ',']).filter(|word| !word.is_empty());
        match statement.trim_start().starts_with(".reg") {
            true => names.extend(words.skip(2)),
            false => names.extend(words.filter_map(|word| word.strip_suffix(':'))),
        }
    }
    names
}

/// Assembles a PTX file and disassembles it. Returns the opcodes of each kernel's machine code.
pub fn machine_code(ptx: &Path, sm: u32) -> Result<HashMap<String, Vec<String>>> {
    machine_code_with(ptx, sm, &[])
}

/// [`machine_code`], with flags for ptxas.
pub fn machine_code_with(
    ptx: &Path,
    sm: u32,
    flags: &[&str],
) -> Result<HashMap<String, Vec<String>>> {
    let listing = cuda::disassemble(&cuda::assemble(ptx, sm, flags)?, sm)?;
    let opcode = |line: &str| {
        let (_address, instruction) = line.split_once("*/")?;
        let word =
            instruction.split([' ', ';', '{']).find(|word| word.starts_with(char::is_uppercase));
        word.map(String::from)
    };
    let sections = listing.split("\n.text.").skip(1).filter_map(|section| section.split_once(':'));
    Ok(sections
        .map(|(name, code)| (name.into(), code.lines().filter_map(opcode).collect()))
        .collect())
}
