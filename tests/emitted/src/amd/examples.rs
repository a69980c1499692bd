//! Every example's algorithm and kernels, linked. Only the target's name and the kernels' ABI change.

use super::scratch::Scratch;
use anyhow::Result;
use xtask::{amd, capture, root, standalone};

const HALF: &str = "half = { version = '2', default-features = false }\n";

/// The stand-alone examples' libraries, each under the name by which it is used.
const PROJECTS: [(&str, &str); 3] = [
    ("line_ends", "line-ends/src/lib.rs"),
    ("tally", "two-crates/tally/src/lib.rs"),
    ("two_crates", "two-crates/src/lib.rs"),
];

/// The examples as the modules of one crate, and the names of their kernels.
fn examples(scratch: &Scratch) -> Result<(String, Vec<String>)> {
    let examples = root().join("examples");
    let mut files = Vec::from(PROJECTS.map(|(name, file)| (name.to_owned(), examples.join(file))));
    for folder in scratch.sh.read_dir(&examples)? {
        let name = folder.file_name().unwrap_or_default().display().to_string();
        files.extend(Some((name, folder.join("mod.rs"))).filter(|(_, file)| file.is_file()));
    }
    let (mut code, mut kernels) = (String::new(), Vec::new());
    for (name, file) in files {
        let text = scratch.sh.read_file(file)?;
        let names =
            text.split("\"ptx-kernel\" fn ").skip(1).filter_map(|rest| rest.split('(').next());
        kernels.extend(names.map(String::from));
        code += &format!("pub mod {name} {{\n{}\n}}\n", as_module(&text));
    }
    assert!(kernels.len() >= 9, "{kernels:?}");
    Ok((code, kernels))
}

/// An example's source, as a module for an AMD GPU.
fn as_module(source: &str) -> String {
    let is_for_a_crate = |line: &&str| line.starts_with("#![") || line.contains("KERNEL_PTX");
    let lines: Vec<_> = source.lines().filter(|line| !is_for_a_crate(line)).collect();
    let changes = [
        // What is not for a GPU stays out of the host's build too, as it needs the host's crates.
        ("not(target_arch = \"nvptx64\")", "any()"),
        ("nvptx64", "amdgpu"),
        ("ptx-kernel", "gpu-kernel"),
        ("crate::visit", "super::visit"),
        ("use tally::", "use super::tally::"),
    ];
    changes.iter().fold(lines.join("\n"), |text, (old, new)| text.replace(old, new))
}

fn assert_linked(scratch: &Scratch, file: &str, gpu: &str, kernels: &[String]) -> Result<()> {
    let flags = ["--notes", "--dyn-symbols"];
    let notes = capture(scratch.llvm("llvm-readobj")?.args(flags).arg(file))?;
    assert!(notes.contains(&format!("amdgcn-amd-amdhsa--{gpu}")), "{notes}");
    assert!(!notes.contains("device_atomic."), "a function of the bitcode is left: {notes}");
    for kernel in kernels {
        assert!(notes.contains(&format!("Name: {kernel}.kd")), "{gpu} lacks {kernel}: {notes}");
    }
    let code = scratch.disassemble(file.into())?;
    assert!(["s_barrier", "ds_add_", "global_atomic_"].iter().all(|word| code.contains(word)));
    Ok(())
}

#[test]
fn they_link_for_waves_of_64() -> Result<()> {
    let scratch = Scratch::new("wave64", &["half", "std"], HALF)?;
    let (code, kernels) = examples(&scratch)?;
    let file = scratch.link(&code, &amd::LINK_FLAGS, &[])?;
    assert_linked(&scratch, &file.to_string_lossy(), amd::GPU, &kernels)
}

#[test]
fn they_link_for_waves_of_32_through_the_build_crate() -> Result<()> {
    let tables = format!(
        "{HALF}[build-dependencies]\ndevice-atomic-build.path = {:?}",
        root().join("device-atomic-build")
    );
    let scratch = Scratch::new("wave32", &["half"], &tables)?;
    let ((code, kernels), sh) = (examples(&scratch)?, &scratch.sh);
    let head = "#![no_std] #![cfg(target_arch = \"amdgpu\")] #![feature(abi_gpu_kernel)]";
    sh.write_file("src/lib.rs", format!("{head}\n{code}"))?;
    sh.write_file(
        "build.rs",
        r#"fn main() { device_atomic_build::Kernels::new().architectures(["gfx1100"]).build() }"#,
    )?;
    sh.write_file(
        "src/main.rs",
        r#"include!(env!("KERNEL_LOOKUP"));
        fn main() {
            assert!(code_object_for("gfx942").unwrap_err().contains("gfx1100") && ptx_for(90).is_err());
            std::fs::write("kernels.elf", code_object_for("gfx1100:xnack-").unwrap()).unwrap();
        }"#,
    )?;
    sh.remove_path("kernels.elf")?;
    capture(standalone::cargo(sh)?.args(["run", "--release"]))?;
    assert_linked(&scratch, "kernels.elf", "gfx1100", &kernels)
}
