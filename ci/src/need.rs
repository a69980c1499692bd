//! What a step needs of the machine.

use crate::cuda::Cuda;
use crate::toolchain::{Rust, VERSION};
use crate::{cross, executable};
use std::env;

/// Something that a machine may lack.
#[derive(Clone, Copy)]
pub enum Need {
    /// The Rust toolchain for kernels, or a way to fetch it.
    DeviceRust,
    /// NVIDIA's compilers, or a way to fetch them.
    Cuda,
    /// The C++ compiler that nvcc runs.
    NvccHost,
    /// A program on `PATH`.
    Program(&'static str),
    /// Linux on x86-64.
    Linux,
    /// The emulators and cross compilers of `cargo xtask cross`.
    CrossTools,
}

impl Need {
    /// Why this machine does not meet the need, with the fix if there is one.
    pub fn lacking(self) -> Option<String> {
        let unless = |met: bool, why: &str| (!met).then(|| why.to_owned());
        match self {
            Self::DeviceRust => unless(
                Rust::has_device() || on_path("rustup") || on_path("micromamba"),
                &format!("it needs Rust {VERSION} for kernels; install rustup, which fetches that"),
            ),
            Self::Cuda if !cfg!(any(target_os = "linux", windows)) => {
                Some("it needs CUDA's compilers, which exist only for Linux and Windows".into())
            }
            Self::Cuda => unless(
                Cuda::is_fetched() || on_path("micromamba"),
                "it needs CUDA's compilers; install micromamba, which fetches them",
            ),
            Self::NvccHost if cfg!(windows) => unless(
                on_path("cl"),
                "nvcc needs cl.exe; run this from Visual Studio's developer prompt",
            ),
            Self::NvccHost => unless(on_path("g++"), "nvcc needs a C++ compiler; install g++"),
            Self::Program(name) => unless(on_path(name), &format!("it needs {name}; install that")),
            Self::Linux => unless(
                cfg!(all(target_os = "linux", target_arch = "x86_64")),
                "it runs only on x86-64 Linux",
            ),
            Self::CrossTools => {
                let missing = cross::missing_packages().join(" ");
                let why = format!("it needs x86-64 Debian 12, and `apt-get install {missing}`");
                unless(missing.is_empty(), &why)
            }
        }
    }
}

fn on_path(program: &str) -> bool {
    let path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&path).any(|folder| executable(&folder, program).is_file())
}
