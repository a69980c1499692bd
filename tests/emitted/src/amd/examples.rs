//! Links every example's kernels for AMD GPUs, from unchanged source.

use super::scratch::Scratch;
use anyhow::Result;
use xtask::{amd, capture, root, standalone};

const DEPENDENCIES: &str = "bytemuck = { version = '1', features = ['derive'] }\n\
    half = { version = '2', default-features = false, features = ['bytemuck'] }\n";

/// The examples as the modules of one crate, and how the mangled name of each entry ends.
fn examples(scratch: &Scratch) -> Result<(String, Vec<String>)> {
    let (mut code, mut kernels) = (String::new(), Vec::new());
    for file in scratch.sh.read_dir(root().join("examples/src"))? {
        let module = file.file_stem().unwrap_or_default().display().to_string();
        if file.is_dir() || module == "lib" {
            continue;
        }
        let text = scratch.sh.read_file(&file)?;
        let functions =
            text.split("\n#[kernel").skip(1).filter_map(|rest| rest.split("fn ").nth(1));
        let names = functions.filter_map(|function| function.split('(').next());
        kernels.extend(names.map(|name| format!("{}{name}5entry", name.len())));
        code += &format!("#[path = {file:?}] pub mod {module};\n");
    }
    assert!(kernels.len() >= 8, "{kernels:?}");
    Ok((code, kernels))
}

fn assert_linked(scratch: &Scratch, file: &str, gpu: &str, kernels: &[String]) -> Result<()> {
    let flags = ["--notes", "--dyn-symbols"];
    let notes = capture(scratch.llvm("llvm-readobj")?.args(flags).arg(file))?;
    assert!(notes.contains(&format!("amdgcn-amd-amdhsa--{gpu}")), "{notes}");
    assert!(!notes.contains("device_atomic."), "a function of the bitcode is left: {notes}");
    for kernel in kernels {
        assert!(notes.contains(&format!("{kernel}.kd")), "{gpu} lacks {kernel}: {notes}");
    }
    let code = scratch.disassemble(file.into())?;
    assert!(["s_barrier", "ds_add_", "global_atomic_"].iter().all(|word| code.contains(word)));
    Ok(())
}

/// Links them as a user does, and looks the code object up by the GPU's name.
fn link(gpu: &'static str) -> Result<()> {
    let tables = format!(
        "{DEPENDENCIES}[build-dependencies]\ndevice-atomic-build.path = {:?}",
        root().join("device-atomic-build")
    );
    let scratch = Scratch::new(gpu, &["half", "kernel"], &tables)?;
    let ((code, kernels), sh) = (examples(&scratch)?, &scratch.sh);
    sh.write_file("src/lib.rs", format!("#![no_std]\n{code}"))?;
    sh.write_file(
        "build.rs",
        format!(
            "fn main() {{ device_atomic_build::Kernels::new().architectures([{gpu:?}]).build() }}"
        ),
    )?;
    let main = r#"include!(env!("KERNEL_LOOKUP"));
        fn main() {
            assert!(code_object_for("gfx90a").unwrap_err().contains("GPU") && ptx_for(90).is_err());
            std::fs::write("kernels.elf", code_object_for("GPU:xnack-").unwrap()).unwrap();
        }"#;
    sh.write_file("src/main.rs", main.replace("GPU", gpu))?;
    sh.remove_path("kernels.elf")?;
    capture(standalone::cargo(sh)?.arg("run"))?;
    assert_linked(&scratch, "kernels.elf", gpu, &kernels)
}

#[test]
fn they_link_for_waves_of_64() -> Result<()> {
    link(amd::GPU)
}

/// Each AMD GPU takes a `core` of its own.
#[test]
#[ignore = "slow; `cargo xtask cross thorough` runs it"]
fn they_link_for_waves_of_32() -> Result<()> {
    link("gfx1100")
}
