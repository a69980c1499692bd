//! NVIDIA's run-time compiler, fetched on first use.

use crate::cache::{cached, micromamba};
use crate::cuda::Cuda;
use crate::{capture, executable, root, shell};
use anyhow::Result;
use std::path::{Path, PathBuf};
use xshell::cmd;

/// A small program around the NVRTC library, which has no command of its own.
pub struct Nvrtc {
    prefix: PathBuf,
}

impl Nvrtc {
    /// Fetches the library and builds the program, unless that has been done.
    pub fn build() -> Result<Self> {
        let prefix = cached("nvrtc-13", |prefix| {
            let prefix = micromamba(prefix, &["cuda-version=13.0", "cuda-nvrtc-dev"])?;
            let headers = Cuda { prefix: prefix.clone() }.include();
            let (sh, nvcc) = (shell()?, Cuda::v13()?.tool("nvcc"));
            let (source, libraries) = (root().join("ci/nvrtc.cpp"), prefix.join("lib"));
            let program = executable(&sh.create_dir(prefix.join("bin"))?, "nvrtc");
            capture(cmd!(
                sh,
                "{nvcc} -cudart none -I {headers} {source} -L {libraries} -lnvrtc -o {program}"
            ))?;
            Ok(prefix)
        })?;
        Ok(Self { prefix })
    }

    /// Compiles `source` to PTX. Only its own folder and the header are on the include path.
    pub fn compile(&self, source: &Path, flags: &[&str], ptx: &Path) -> Result<()> {
        let (sh, program) = (shell()?, executable(&self.prefix.join("bin"), "nvrtc"));
        let folders = [root().join("include"), source.with_file_name("")];
        let folders = folders.map(|folder| format!("-I{}", folder.display()));
        let command = cmd!(sh, "{program} {source} {ptx} {folders...} {flags...}");
        capture(command.env("LD_LIBRARY_PATH", self.prefix.join("lib"))).map(drop)
    }
}
