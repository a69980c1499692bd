//! PTX in which each `.loc` names the user's own line.
//!
//! The PTX linker strips all debug information, so this runs that linker's three tools itself, and
//! changes the locations just before the last. Only LLVM's IR has each instruction's chain of
//! inlined calls. In PTX, an inlined call has one range of addresses, which overlaps its
//! neighbours' once their instructions are interleaved.

mod locations;
mod sources;

pub use sources::Sources;

use crate::options::{codegen_option, codegen_options};
use crate::script::{self, capture};
use crate::toolchain::Toolchain;
use anyhow::{Result, bail};
use std::path::Path;

/// The functions that the driver gives every module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// Turns `bitcode`, which rustc made with `flags`, into PTX. `builtins` is linked if it is needed.
pub fn compile(
    toolchain: &Toolchain,
    bitcode: &Path,
    builtins: &Path,
    flags: &[String],
    sources: &Sources,
) -> Result<String> {
    let [whole, ir, ptx] = ["whole.bc", "ll", "lines.ptx"].map(|it| bitcode.with_extension(it));
    let level = codegen_option(flags, "opt-level").unwrap_or("3".into());
    let cpu = codegen_option(flags, "target-cpu").unwrap_or_default();
    let features = codegen_options(flags, "target-feature").join(",");
    let compile = |input: &Path| {
        let mut opt = toolchain.tool("opt")?;
        opt.arg(format!("--passes=default<O{level}>,globaldce"));
        capture(opt.arg(input).args(["-S", "-o"]).arg(&ir))?;
        script::write(&ir, locations::rewrite(&script::read(&ir)?, sources)?)?;
        let mut llc = toolchain.tool("llc")?;
        llc.args([format!("--mcpu={cpu}"), format!("--mattr={features}")]);
        // Its comments would repeat each path unescaped, and ptxas takes only ASCII.
        capture(llc.arg("--asm-verbose=false").arg(&ir).arg("-o").arg(&ptx))?;
        script::read(&ptx)
    };

    let mut text = compile(bitcode)?;
    if undefined(&text).is_some() {
        let mut link = toolchain.tool("llvm-link")?;
        link.args(["--ignore-non-bitcode", "--only-needed", "--internalize"]);
        capture(link.args([bitcode, builtins]).arg("-o").arg(&whole))?;
        text = compile(&whole)?;
    }
    match undefined(&text) {
        Some(name) => bail!("they use `{name}`, which is not Rust's"),
        None => Ok(tidy(&text)),
    }
}

/// A function or a static that the module uses, and that neither it nor the driver has.
fn undefined(ptx: &str) -> Option<&str> {
    let is_shared_memory = |line: &&str| line.contains(" .shared ");
    let lines = ptx.lines().filter(|line| line.starts_with(".extern ") && !is_shared_memory(line));
    let mut names =
        lines.filter_map(|line| line.trim_end_matches(['(', ')', ';']).rsplit(' ').next());
    names.find(|name| !SYSTEM_CALLS.contains(name))
}

/// Drops the one debug section that is left, which is empty, and starts each function at line 0.
/// One of `core` has no `.loc`, and would seem to go on at the last line of the function above.
fn tidy(ptx: &str) -> String {
    let has_file = ptx.contains("\n\t.file\t1 ");
    let (mut text, mut is_in_header) = (String::new(), false);
    for line in ptx.lines().filter(|line| !line.starts_with("\t.section\t.debug_macinfo")) {
        text.extend([line, "\n"]);
        if is_in_header && line == "{" && has_file {
            text += "\t.loc\t1 0 0\n";
        }
        is_in_header |= line.starts_with('.') && line.split(' ').any(|word| word == ".func");
        is_in_header &= line != "{" && !line.ends_with(';');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_driver_lacks_is_undefined() {
        let known = ".extern .func  (.param .b32 func_retval0) vprintf\n(\n);\n\
                     .extern .shared .align 16 .b8 dynamic[];\n";
        assert_eq!(undefined(known), None);
        assert_eq!(undefined(".extern .func  (.param .b32 r) memcmp\n(\n"), Some("memcmp"));
        assert_eq!(undefined(".extern .func other();\n"), Some("other"));
        assert_eq!(undefined(".extern .global .align 4 .u32 table;\n"), Some("table"));
    }

    #[test]
    fn a_function_starts_with_no_line() {
        let ptx = ".func a\n()\n;\n.entry k()\n{\n}\n.visible .func a()\n{\n{\n}\n}\n";
        assert_eq!(tidy(ptx), ptx);
        let ptx = format!("{ptx}\t.file\t1 \"a.rs\"\n");
        let expected = ptx.replace("a()\n{\n", "a()\n{\n\t.loc\t1 0 0\n");
        assert_eq!(tidy(&ptx), expected);
    }
}
