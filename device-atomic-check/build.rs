//! Builds the stand-ins for CUDA's libraries, which the command carries inside itself.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=stand-in");
    if env::var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("Cargo did not set OUT_DIR")?);

    run(library(&out, "libcuda.so.1", "driver", 0)?.args(["stand-in/forward.c", "-ldl"]))?;
    for major in [12, 13] {
        // A program asks for each function by version, as in `cudaMalloc@libcudart.so.13`.
        let name = format!("libcudart.so.{major}");
        let script = out.join(format!("{name}.map"));
        fs::write(&script, format!("{name} {{ global: *; }};"))?;
        let mut command = library(&out, &name, "runtime", major)?;
        command.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(script);
        run(command.arg(out.join("libcuda.so.1")))?;
    }
    Ok(())
}

/// The command that builds the library `name`, with a function for each word of `list`.
fn library(out: &Path, name: &str, list: &str, major: u32) -> Result<Command> {
    let names = fs::read_to_string(format!("stand-in/{list}.txt"))?;
    let exports: Vec<_> = names.split_whitespace().map(|name| format!("EXPORT({name})")).collect();
    let source = out.join(format!("{name}.c"));
    fs::write(&source, format!("#include \"export.h\"\n{}\n", exports.join("\n")))?;

    let compiler = cc::Build::new().opt_level(0).debug(false).pic(true).try_get_compiler()?;
    let mut command = compiler.to_command();
    command.args(["-shared", "-s", "-pthread", "-Istand-in", &format!("-DRUNTIME={major}")]);
    command.arg(format!("-Wl,-soname,{name}")).arg("-o").arg(out.join(name)).arg(source);
    Ok(command)
}

fn run(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| {
        format!("cannot run {:?}: {error}; install a C compiler", command.get_program())
    })?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}
