//! NVIDIA's compilers, fetched on first use.

use crate::cache::{cached, installed, micromamba};
use crate::{capture, root, shell};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use xshell::cmd;

/// One release of ptxas, nvcc, cuobjdump and nvdisasm, with libcu++ and CUB.
pub struct Cuda {
    /// Holds `bin/nvcc`.
    pub prefix: PathBuf,
}

impl Cuda {
    /// CUDA 12, which still knows sm_52 to sm_72.
    pub fn v12() -> Result<Self> {
        Self::fetch(12, 9)
    }

    /// CUDA 13, which starts at sm_75.
    pub fn v13() -> Result<Self> {
        Self::fetch(13, 0)
    }

    /// The newest release that knows `sm`.
    pub fn for_sm(sm: u32) -> Result<Self> {
        if sm < 75 { Self::v12() } else { Self::v13() }
    }

    /// Whether both releases are in the cache.
    pub fn is_fetched() -> bool {
        ["cuda-12", "cuda-13"]
            .iter()
            .all(|name| installed(name).is_ok_and(|folder| folder.is_some()))
    }

    fn fetch(major: u32, minor: u32) -> Result<Self> {
        let version = format!("cuda-version={major}.{minor}");
        let packages = [
            &version,
            "cuda-nvcc-tools",
            "cuda-nvcc-impl",
            "cuda-cccl",
            "cuda-cudart-dev",
            "cuda-cuobjdump",
            "cuda-nvdisasm",
        ];
        let prefix = cached(&format!("cuda-{major}"), |prefix| {
            micromamba(prefix, &packages).with_context(|| {
                format!(
                    "cannot fetch CUDA {major}'s compilers, which exist for Linux and Windows. Install \
                     micromamba (https://mamba.readthedocs.io), and let it reach conda-forge"
                )
            })
        })?;
        Ok(Self { prefix })
    }

    /// The path of `ptxas`, `nvcc` or another of its programs.
    pub fn tool(&self, name: &str) -> PathBuf {
        crate::executable(&self.prefix.join("bin"), name)
    }

    /// The folder of its headers.
    pub fn include(&self) -> PathBuf {
        let linux = self.prefix.join(format!("targets/{}-linux/include", std::env::consts::ARCH));
        if linux.is_dir() { linux } else { self.prefix.join("include") }
    }

    /// Runs `nvcc -O3` on `source` with machine code and PTX for each of `sms`. The companion
    /// header is on the include path.
    pub fn nvcc(&self, source: &Path, sms: &[u32], flags: &[&str], output: &Path) -> Result<()> {
        let (sh, nvcc, include) = (shell()?, self.tool("nvcc"), root().join("include"));
        let targets =
            sms.iter().map(|sm| format!("-gencode=arch=compute_{sm},code=[sm_{sm},compute_{sm}]"));
        capture(cmd!(
            sh,
            "{nvcc} -O3 -std=c++17 -I {include} {targets...} {flags...} {source} -o {output}"
        ))?;
        Ok(())
    }
}

/// A flag of ptxas, for machine code that will be neither run nor measured.
pub const QUICKLY: &str = "--Ofast-compile=max";

/// Assembles a PTX file for `sm`, and returns the cubin beside it.
pub fn assemble(ptx: &Path, sm: u32, flags: &[&str]) -> Result<PathBuf> {
    assemble_to(ptx, sm, flags, ptx.with_extension("cubin"))
}

/// [`assemble`] into the file `cubin`. ptxas runs only if the PTX is the newer of the two.
pub fn assemble_to(ptx: &Path, sm: u32, flags: &[&str], cubin: PathBuf) -> Result<PathBuf> {
    let modified = |path: &Path| path.metadata().and_then(|file| file.modified());
    let source = modified(ptx).with_context(|| format!("cannot read {}", ptx.display()))?;
    if !modified(&cubin).is_ok_and(|built| built > source) {
        let (sh, ptxas, sm) = (shell()?, Cuda::for_sm(sm)?.tool("ptxas"), sm.to_string());
        capture(cmd!(sh, "{ptxas} --gpu-name sm_{sm} {flags...} {ptx} --output-file {cubin}"))?;
    }
    Ok(cubin)
}

/// The machine code in a cubin for `sm`, as text.
pub fn disassemble(cubin: &Path, sm: u32) -> Result<String> {
    let (sh, nvdisasm) = (shell()?, Cuda::for_sm(sm)?.tool("nvdisasm"));
    capture(cmd!(sh, "{nvdisasm} --print-code --no-dataflow {cubin}"))
}
