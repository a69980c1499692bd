//! The CUDA C++ that GPU programs are compared with.

use crate::cuda::{self, Cuda};
use crate::nvrtc::Nvrtc;
use crate::{executable, root};
use anyhow::{Context, Result};
use std::env::consts::DLL_EXTENSION;
use std::path::Path;

/// A `.cu` file, by its path in the repository.
#[derive(Clone, Copy)]
pub enum Peer {
    /// Kernels alone, for `Gpu::load_peer`.
    Kernels(&'static str),
    /// A program with its own `main`, for `harness::peer_program`.
    Program(&'static str),
    /// A shared library, for `harness::peer_library`.
    Library(&'static str),
    /// Kernels for one GPU, with more flags for nvcc, as `STEM-sm_NN.ptx`.
    Ptx(&'static str, u32, &'static [&'static str]),
    /// Kernels that NVRTC compiles for sm_90, as `STEM-nvrtc.ptx`.
    Nvrtc(&'static str),
    /// A peer that is too slow to compile where nothing will run it.
    OnCard(&'static Peer),
    /// Whatever the package's own build script compiles. It is told where nvcc is.
    Linked,
}

/// CUDA 13 starts at sm_75.
const GPUS: [u32; 2] = [75, 90];

impl Peer {
    /// Builds the file into `folder`.
    pub fn install(self, folder: &Path) -> Result<()> {
        if let Self::OnCard(peer) = self {
            return peer.install(folder);
        }
        let (Self::Kernels(source)
        | Self::Nvrtc(source)
        | Self::Program(source)
        | Self::Library(source)
        | Self::Ptx(source, ..)) = self
        else {
            return Ok(());
        };
        eprintln!("Building {source}");
        let source = root().join(source);
        let stem = source.file_stem().context("a peer is a file")?.to_string_lossy();
        let (flags, output): (&[&str], _) = match self {
            Self::Kernels(_) => (&["--fatbin"], folder.join(format!("{stem}.fatbin"))),
            Self::Library(_) => {
                let flags: &[_] =
                    if cfg!(windows) { &["--shared"] } else { &["--shared", "-Xcompiler=-fPIC"] };
                (flags, folder.join(&*stem).with_extension(DLL_EXTENSION))
            }
            Self::Ptx(_, sm, flags) => {
                let (ptx, arch) =
                    (folder.join(format!("{stem}-sm_{sm}.ptx")), format!("-arch=sm_{sm}"));
                Cuda::for_sm(sm)?.nvcc(&source, &[], &[&["--ptx", &arch], flags].concat(), &ptx)?;
                return Ok(std::fs::remove_file(cuda::assemble(&ptx, sm, &[cuda::QUICKLY])?)?);
            }
            Self::Nvrtc(_) => {
                let toolkit = format!("-I{}", Cuda::v13()?.include().display());
                // Without the last flag, NVRTC takes the test's generic lambdas for host code.
                let flags = ["-arch=compute_90", "--device-int128", &toolkit, "-default-device"];
                return Nvrtc::build()?.compile(
                    &source,
                    &flags,
                    &folder.join(format!("{stem}-nvrtc.ptx")),
                );
            }
            _ => (&[], executable(folder, &stem)),
        };
        Cuda::v13()?.nvcc(&source, &GPUS, flags, &output)
    }

    /// Shows that the file compiles, where nothing will run it.
    ///
    /// The header's kernels are built in full, because only ptxas checks their inline asm. A
    /// benchmark's peer is only parsed and type-checked, which takes a fraction of the time.
    pub fn check(self, folder: &Path) -> Result<()> {
        match self {
            Self::Kernels(source) | Self::Program(source) | Self::Library(source) => {
                let flags = ["--ptx", "-arch=sm_90", "--fdevice-syntax-only"];
                Cuda::v13()?.nvcc(&root().join(source), &[], &flags, &folder.join("checked"))
            }
            Self::Ptx(..) | Self::Nvrtc(_) | Self::Linked => self.install(folder),
            Self::OnCard(_) => Ok(()),
        }
    }
}
