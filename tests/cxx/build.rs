//! Compiles the host tests' C++ with `CXX`, or with nvcc if `AGREEMENT_NVCC_ARCH` names a GPU.
//! It also builds the Rust kernels of the GPU program.

use std::path::PathBuf;
use std::{env, fs};

const MIGRATING: &str = "../../docs/migrating.md";

fn main() {
    println!("cargo::rerun-if-changed=cpp");
    println!("cargo::rerun-if-env-changed=AGREEMENT_NVCC_ARCH");
    println!("cargo::rerun-if-env-changed=AGREEMENT_OPT_LEVEL");
    #[cfg(feature = "gpu")]
    device_atomic_build::Kernels::new().build();
    if !cfg!(feature = "host")
        || env::var("TARGET").is_ok_and(|target| target.starts_with("nvptx64"))
    {
        return;
    }
    let include =
        env::var_os("DEP_DEVICE_ATOMIC_INCLUDE").expect("device-atomic exports its header");
    let mut build = cc::Build::new();
    if let Ok(arch) = env::var("AGREEMENT_NVCC_ARCH") {
        build.cuda(true).flags(["-std=c++14", "-x=cu", "-Wno-deprecated-gpu-targets"]);
        build.flag(format!("-arch={arch}"));
    } else {
        // The header needs no C++ library, and the emulated targets have none.
        build.cpp(true).cpp_link_stdlib(None).std("c++14").warnings_into_errors(true);
        build.flag_if_supported("-fno-exceptions");
    }
    let level = env::var("AGREEMENT_OPT_LEVEL").unwrap_or("2".into());
    build.opt_level_str(&level).debug(false).include(include).include(write_vecmem_alias());
    build.files(["cpp/host.cpp", "cpp/surface.cpp"]).compile("agreement");
}

/// Makes a header of the manual's C++ block, and returns its folder.
fn write_vecmem_alias() -> PathBuf {
    println!("cargo::rerun-if-changed={MIGRATING}");
    let page = fs::read_to_string(MIGRATING).expect("the manual is readable");
    let block = page.split("```").find_map(|part| part.strip_prefix("cpp"));
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    fs::write(folder.join("vecmem_alias.hpp"), block.expect("the page has a C++ block"))
        .expect("OUT_DIR is writable");
    folder
}
