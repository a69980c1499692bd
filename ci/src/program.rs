//! The programs that run on a GPU.
//!
//! Each is a binary of a workspace package, whose `no_std` library holds the kernels. The binary
//! finds them in `kernels/PACKAGE/` beside itself, through the `harness` crate.

use crate::cuda::{self, Cuda};
use crate::need::Need;
use crate::ptx::Build;
use crate::{executable, root, shell, standalone, target_dir};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::thread;
use xshell::cmd;

/// Every program, in the order in which a bundle runs them.
#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program { package: "examples", ..Program::new("histogram") },
    Program { builds: &[], ..Program::new("line-ends") },
    Program { builds: &[], ..Program::new("two-crates") },
    Program { builds: &[], ..Program::new(standalone::GUIDE) },
    Program { package: "examples", ..Program::new("scan") },
    Program { package: "examples", ..Program::new("substrings") },
    Program { package: "examples", ..Program::new("components") },
    Program { package: "examples", ..Program::new("scatter-add") },
    Program {
        builds: &[Build::sm(60), Build::sm(70), Build::sm(90).backend("cas"), Build::sm(90).debug(), Build::sm(90)],
        ..Program::new("toolkit-tests")
    },
    Program {
        builds: &[Build::sm(90).ptx(84).debug(), Build::sm(70), Build::sm(90).ptx(84).opt_level("z"), Build::sm(90).ptx(84)],
        ..Program::new("lane-tests")
    },
    Program {
        benchmark: true,
        peers: &[Peer::Kernels("benches/toolkit/peer.cu"), Peer::Program("benches/toolkit/cub.cu")],
        ..Program::new("toolkit-bench")
    },
    Program { builds: EVERY_PATH, ..Program::new("gpu-tests") },
    Program { builds: &[Build::sm(70).ptx(63), Build::sm(90).ptx(84).features(&["wide"])], ..Program::new("scatter-tests") },
    Program {
        benchmark: true,
        peers: &[Peer::Kernels("benches/gpu/peer.cu"), Peer::Library("benches/gpu/cub.cu")],
        ..Program::new("bench")
    },
    Program { benchmark: true, builds: &[], ..Program::new("bench-host") },
    Program { benchmark: true, builds: &[], ..Program::new("bench-sim") },
    Program { builds: &[], peers: &[Peer::Linked], ..Program::new("cuda-cpp") },
    Program { builds: &[Build::sm(60), Build::sm(70), Build::sm(90)], peers: HEADER_KERNELS, ..Program::new("cxx-agreement") },
];

/// The header's kernels for each generation with code of its own, and under two flags that have
/// broken other libraries.
const HEADER_KERNELS: &[Peer] = {
    const SOURCE: &str = "tests/cxx/cpp/kernels.cu";
    &[
        Peer::Ptx(SOURCE, 52, &[]),
        Peer::Ptx(SOURCE, 60, &[]),
        Peer::Ptx(SOURCE, 70, &["--use_fast_math"]),
        Peer::Ptx(SOURCE, 80, &["--device-debug"]),
        Peer::Ptx(SOURCE, 90, &[]),
        Peer::Program("tests/cxx/cpp/bench.cu"),
    ]
};

/// Each backend on each generation that has code of its own, and one unoptimized build. sm_70
/// keeps its default PTX version, which lacks instructions that the later ones use.
const EVERY_PATH: &[Build] = &[
    Build::sm(90).ptx(84).debug(),
    Build::sm(60),
    Build::sm(60).backend("cas"),
    Build::sm(70),
    Build::sm(70).ptx(63).backend("cas"),
    Build::sm(90).ptx(84).backend("cas"),
    Build::sm(90).ptx(84),
];

/// A row of [`PROGRAMS`].
pub struct Program {
    /// The binary.
    pub name: &'static str,
    /// The package that holds the binary and the kernels.
    pub package: &'static str,
    /// Whether it is a benchmark, which `cargo xtask test` builds but does not run.
    pub benchmark: bool,
    /// Each way in which its kernels are built.
    pub builds: &'static [Build],
    /// The CUDA C++ that it is compared with.
    pub peers: &'static [Peer],
}

/// A `.cu` file, by its path in the repository. nvcc builds it for the program's GPUs.
pub enum Peer {
    /// Kernels alone, for `Gpu::load_peer`.
    Kernels(&'static str),
    /// A program with its own `main`, for `harness::peer_program`.
    Program(&'static str),
    /// A shared library, for `harness::peer_library`.
    Library(&'static str),
    /// Kernels for one GPU, with more flags for nvcc, as `STEM-sm_NN.ptx`.
    Ptx(&'static str, u32, &'static [&'static str]),
    /// Whatever the package's own build script compiles. It is told where nvcc is.
    Linked,
}

impl Program {
    /// A program named as its package, with kernels for every GPU from sm_70 on.
    pub const fn new(name: &'static str) -> Self {
        const BUILDS: &[Build] = &[Build::sm(70).ptx(63), Build::sm(90).ptx(84)];
        Self { name, package: name, benchmark: false, builds: BUILDS, peers: &[] }
    }

    /// The row called `name`.
    pub fn named(name: &str) -> Result<&'static Self> {
        PROGRAMS.iter().find(|program| program.name == name).with_context(|| {
            let names: Vec<_> = PROGRAMS.iter().map(|program| program.name).collect();
            format!("there is no program `{name}`; choose from {}", names.join(", "))
        })
    }

    /// What it takes to build the program.
    pub fn needs(&self) -> &'static [Need] {
        match self.peers {
            [] => &[Need::DeviceRust],
            _ => &[Need::DeviceRust, Need::Cuda, Need::NvccHost],
        }
    }

    /// Builds everything, and runs the binary in the caller's folder.
    pub fn run(&self, args: &[impl AsRef<std::ffi::OsStr>]) -> Result<()> {
        let binary = self.install(&target_dir().join("programs"), None)?;
        Ok(xshell::Shell::new()?.cmd(binary).args(args).quiet().run()?)
    }

    /// Builds the program, and runs it unless it is a benchmark. It uses a GPU if there is one,
    /// and says so if there is none.
    pub fn test(&self) -> Result<()> {
        if !self.benchmark {
            return self.run(&[] as &[&str]);
        }
        self.install_device_code(&target_dir().join("programs"), None)?;
        // What is not run need not be optimized.
        let (sh, Self { name, package, .. }) = (shell()?, self);
        Ok(cmd!(sh, "cargo build --quiet --package {package} --bin {name}").run()?)
    }

    /// Builds the binary, the kernels and the peers into `folder`, and returns the binary. With
    /// `cubins_for`, the kernels that such a GPU can run are its machine code, and not PTX.
    pub fn install(&self, folder: &Path, cubins_for: Option<u32>) -> Result<PathBuf> {
        if standalone::PROJECTS.contains(&self.name) {
            return standalone::install(self.name, folder);
        }
        self.install_device_code(folder, cubins_for)?;
        let sh = shell()?;
        if let [Peer::Linked] = self.peers {
            sh.set_var("NVCC", Cuda::v13()?.tool("nvcc"));
        }
        let Self { name, package, .. } = self;
        eprintln!("Building {name}");
        cmd!(sh, "cargo build --quiet --release --package {package} --bin {name}")
            .env("CARGO_PROFILE_RELEASE_STRIP", "symbols")
            .quiet()
            .run()?;
        let binary = executable(folder, name);
        sh.copy_file(executable(&target_dir().join("release"), name), &binary)?;
        Ok(binary)
    }

    /// Empties and returns the folder in which a binary in `folder` looks for its kernels.
    pub fn empty_kernels(&self, folder: &Path) -> Result<PathBuf> {
        let (sh, kernels) = (shell()?, folder.join("kernels").join(self.package));
        sh.remove_path(&kernels)?;
        Ok(sh.create_dir(kernels)?)
    }

    fn install_device_code(&self, folder: &Path, cubins_for: Option<u32>) -> Result<()> {
        let kernels = self.empty_kernels(folder)?;
        self.install_kernels(&kernels, cubins_for)?;
        self.peers.iter().try_for_each(|peer| self.install_peer(peer, &kernels))
    }

    /// Only ptxas checks inline asm. Where it can be had, each build is assembled while the next
    /// compiles.
    fn install_kernels(&self, kernels: &Path, cubins_for: Option<u32>) -> Result<()> {
        thread::scope(|scope| {
            let mut assemblers = Vec::new();
            for build in self.builds {
                eprintln!("Building the kernels of {} for {build}", self.package);
                let ptx = build.compile(self.package)?;
                assemblers.push(scope.spawn(move || {
                    let file = match cubins_for.filter(|&sm| sm >= build.sm) {
                        Some(sm) => {
                            let folder =
                                shell()?.create_dir(ptx.with_file_name(format!("sm_{sm}")))?;
                            cuda::assemble_to(&ptx, sm, &[], folder.join(format!("{build}.cubin")))?
                        }
                        None if Need::Cuda.lacking().is_some() => ptx,
                        None => build.assemble(&ptx).map(|()| ptx)?,
                    };
                    Ok(shell()?.copy_file(file, kernels)?)
                }));
            }
            assemblers
                .into_iter()
                .try_for_each(|job| job.join().expect("assembling does not panic"))
        })
    }

    fn install_peer(&self, peer: &Peer, kernels: &Path) -> Result<()> {
        let (Peer::Kernels(source)
        | Peer::Program(source)
        | Peer::Library(source)
        | Peer::Ptx(source, ..)) = *peer
        else {
            return Ok(());
        };
        eprintln!("Building {source}");
        let source = root().join(source);
        let stem = source.file_stem().context("a peer is a file")?.to_string_lossy();
        let (flags, output): (&[&str], _) = match *peer {
            Peer::Kernels(_) => (&["--fatbin"], kernels.join(format!("{stem}.fatbin"))),
            Peer::Library(_) => {
                let flags: &[_] =
                    if cfg!(windows) { &["--shared"] } else { &["--shared", "-Xcompiler=-fPIC"] };
                (flags, kernels.join(&*stem).with_extension(std::env::consts::DLL_EXTENSION))
            }
            Peer::Ptx(_, sm, flags) => {
                let (ptx, arch) =
                    (kernels.join(format!("{stem}-sm_{sm}.ptx")), format!("-arch=sm_{sm}"));
                Cuda::for_sm(sm)?.nvcc(&source, &[], &[&["--ptx", &arch], flags].concat(), &ptx)?;
                return Ok(std::fs::remove_file(cuda::assemble(&ptx, sm, &[cuda::QUICKLY])?)?);
            }
            _ => (&[], executable(kernels, &stem)),
        };
        // CUDA 13 starts at sm_75.
        let mut sms: Vec<_> = self.builds.iter().map(|build| build.sm.max(75)).collect();
        sms.dedup();
        Cuda::v13()?.nvcc(&source, &sms, flags, &output)
    }
}

/// Assembles every program's Rust kernels.
pub fn assemble_all() -> Result<()> {
    for Program { package, builds, .. } in PROGRAMS {
        builds.iter().try_for_each(|build| build.assemble(&build.compile(package)?))?;
    }
    Ok(())
}
