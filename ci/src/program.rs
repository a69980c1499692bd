//! The programs that run on a GPU.
//!
//! Each is a binary of a package whose `no_std` library holds the kernels. A test suite or benchmark
//! may need its kernels built in several ways. It finds those builds in `kernels/PROGRAM/` beside
//! itself, through the `harness` crate.

use crate::cuda::{self, Cuda};
use crate::dependant::script_messages;
use crate::need::Need;
use crate::peer::Peer;
use crate::ptx::Build;
use crate::{builder, executable, shell, standalone, target_dir};
use anyhow::{Context, Result, ensure};
use harness::Gpu;
use std::path::{Path, PathBuf};
use xshell::cmd;

/// A Cargo profile.
#[derive(Clone, Copy)]
pub struct Profile {
    /// What `--profile` takes.
    pub name: &'static str,
    /// Where its outputs are, in the target folder.
    pub subfolder: &'static str,
}

const DEV: Profile = Profile { name: "dev", subfolder: "debug" };
const RELEASE: Profile = Profile { name: "release", subfolder: "release" };

const SM_70: Build = Build::sm(70).ptx(63);
const SM_90: Build = Build::sm(90).ptx(84);

/// Every program, in the order in which a bundle runs them.
#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    Program::example("histogram"),
    Program::example("scan"),
    Program::example("substrings"),
    Program::example("components"),
    Program::example("scatter-add"),
    Program::example("line-ends"),
    Program::example("search"),
    Program::example("group-by"),
    Program::new("two-crates"),
    Program::new(standalone::README),
    Program::new(standalone::GUIDE),
    Program { peers: &[Peer::Linked], ..Program::new("cuda-cpp") },

    Program { package: "gpu-tests", features: "launch", ..Program::new("kernel-tests") },
    Program { package: "gpu-tests", features: "arithmetic", ..Program::new("arithmetic-tests") },
    Program::suite("toolkit-tests", "toolkit", &[Build::sm(60), Build::sm(70), SM_90.backend("cas"), SM_90.debug(), SM_90.dev(), SM_90]),
    Program::suite("lane-tests", "lanes", &[SM_90.debug(), Build::sm(70), SM_90.opt_level("z"), SM_90.dev(), SM_90]),
    Program::suite("gpu-tests", "atomics", EVERY_PATH),
    Program::suite("scatter-tests", "scatter", &[SM_70, SM_90.dev(), SM_90.features(&["wide"])]),
    Program { builds: &[Build::sm(60), Build::sm(70), Build::sm(90)], peers: HEADER_KERNELS, ..Program::new("cxx-agreement") },

    Program {
        features: "toolkit",
        kernel_feature: Some("toolkit"),
        builds: &[SM_70, SM_90],
        peers: &[Peer::Kernels("benches/toolkit/peer.cu"), Peer::Program("benches/toolkit/cub.cu")],
        ..Program::benchmark("toolkit-bench")
    },
    Program {
        features: "grid",
        kernel_feature: Some("cells"),
        builds: &[SM_70, SM_90],
        peers: &[Peer::Kernels("benches/cells/peer.cu"), Peer::Kernels("benches/cells/header.cu"), Peer::Library("benches/cells/cub.cu")],
        ..Program::benchmark("bench")
    },
    Program { features: "sync", peers: &[Peer::Kernels("benches/sync/peer.cu")], ..Program::benchmark("sync-bench") },
    Program::benchmark("bench-host"),
    Program { features: "sim", ..Program::benchmark("bench-sim") },
    Program {
        features: "checker",
        peers: &[Peer::Ptx("benches/checker/kernels.cu", 90, &["-lineinfo"])],
        ..Program::benchmark("bench-checker")
    },
];

/// The header's kernels for each generation with code of its own, and under two flags that have
/// broken other libraries.
const HEADER_KERNELS: &[Peer] = {
    const SOURCE: &str = "tests/cxx/cpp/kernels.cu";
    const CASES: &str = "tests/cxx/cpp/agree.cu";
    &[
        Peer::Ptx(SOURCE, 52, &[]),
        Peer::Ptx(SOURCE, 60, &[]),
        Peer::Ptx(SOURCE, 70, &["--use_fast_math"]),
        Peer::Ptx(SOURCE, 80, &["--device-debug"]),
        Peer::Ptx(SOURCE, 90, &[]),
        Peer::OnCard(&Peer::Ptx(CASES, 52, &[])),
        Peer::OnCard(&Peer::Ptx(CASES, 70, &["--use_fast_math"])),
        Peer::OnCard(&Peer::Ptx(CASES, 80, &["--device-debug"])),
        Peer::OnCard(&Peer::Ptx(CASES, 90, &[])),
        Peer::OnCard(&Peer::Nvrtc(CASES)),
        Peer::Program("tests/cxx/cpp/bench.cu"),
    ]
};

/// Each backend on each generation that has code of its own, one unoptimized build, and one with the
/// dev profile. sm_70 keeps its default PTX version, which lacks instructions that the later ones use.
const EVERY_PATH: &[Build] = &[
    SM_90.debug(),
    Build::sm(60).backend("cas"),
    Build::sm(70),
    SM_70.backend("cas"),
    SM_90.backend("cas"),
    SM_90.dev(),
    SM_90,
    // The smallest, so it is the one that is built where there is no GPU.
    Build::sm(60),
];

/// Which of a program's kernels are installed, and in what form.
#[derive(Default, clap::Args)]
pub struct Choices {
    /// Ship machine code for this GPU (90 for sm_90), to spare its driver minutes of compiling
    #[arg(long, value_name = "SM")]
    pub assemble_for: Option<u32>,
    /// Ship only these builds of each suite's kernels, such as sm_90-ptx84,sm_90-ptx84-dev
    #[arg(long, value_name = "LABELS", value_delimiter = ',')]
    pub builds: Vec<String>,
}

/// A row of [`PROGRAMS`].
pub struct Program {
    /// The binary.
    pub name: &'static str,
    /// The package that holds the binary and the kernels.
    pub package: &'static str,
    /// The package's features that the binary needs.
    pub features: &'static str,
    /// The package's feature that picks this program's kernels.
    pub kernel_feature: Option<&'static str>,
    /// Each way in which its kernels are built. A program with none has its kernels inside it.
    pub builds: &'static [Build],
    /// The CUDA C++ that it is compared with.
    pub peers: &'static [Peer],
}

impl Program {
    const fn new(name: &'static str) -> Self {
        Self { name, package: name, features: "", kernel_feature: None, builds: &[], peers: &[] }
    }

    const fn example(name: &'static str) -> Self {
        Self { package: "examples", ..Self::new(name) }
    }

    const fn suite(name: &'static str, feature: &'static str, builds: &'static [Build]) -> Self {
        Self { package: "gpu-tests", kernel_feature: Some(feature), builds, ..Self::new(name) }
    }

    const fn benchmark(name: &'static str) -> Self {
        Self { package: "benches", ..Self::new(name) }
    }

    /// The row called `name`.
    pub fn named(name: &str) -> Result<&'static Self> {
        PROGRAMS.iter().find(|program| program.name == name).with_context(|| {
            let names: Vec<_> = PROGRAMS.iter().map(|program| program.name).collect();
            format!("there is no program `{name}`; choose from {}", names.join(", "))
        })
    }

    /// What it takes to test the program.
    pub fn needs(&self) -> &'static [Need] {
        match self.peers {
            [] => &[Need::DeviceRust],
            _ => &[Need::DeviceRust, Need::Cuda, Need::NvccHost],
        }
    }

    /// Builds everything, and runs the binary in the caller's folder.
    pub fn run(&self, args: &[impl AsRef<std::ffi::OsStr>]) -> Result<()> {
        let binary = self.install(&target_dir().join("programs"), &Choices::default())?;
        Ok(xshell::Shell::new()?.cmd(binary).args(args).quiet().run()?)
    }

    /// Runs the program, unless it is a benchmark. It says so if it finds no GPU.
    ///
    /// With no GPU only the last build of a suite's kernels is made, to show that they compile. The
    /// `emitted` tests run the library's code in all the others.
    pub fn test(&self) -> Result<()> {
        if standalone::PROJECTS.contains(&self.name) {
            let binary = standalone::install(self.name, &target_dir().join("programs"), DEV)?;
            return Ok(shell()?.cmd(binary).quiet().run()?);
        }
        let is_benchmark = self.package == "benches";
        if !is_benchmark && Gpu::open()?.is_some() {
            return self.run(&[] as &[&str]);
        }
        let kernels = self.empty_kernels(&target_dir().join(DEV.subfolder))?;
        self.peers.iter().try_for_each(|peer| peer.check(&kernels))?;
        // Clippy has type-checked a benchmark's Rust, for the host and for the device.
        if is_benchmark {
            return Ok(());
        }
        self.builds.last().map(|&build| self.install_build(build, &kernels, None)).transpose()?;
        shell()?.cmd(self.build_binary(DEV)?).quiet().run()?;
        if self.package == "examples" && Need::Cuda.lacking().is_none() {
            assemble_the_examples()?;
        }
        Ok(())
    }

    /// Builds the binary, the kernels and the peers into `folder`, and returns the binary.
    pub fn install(&self, folder: &Path, choices: &Choices) -> Result<PathBuf> {
        if standalone::PROJECTS.contains(&self.name) {
            return standalone::install(self.name, folder, RELEASE);
        }
        let kernels = self.empty_kernels(folder)?;
        for build in self.chosen_builds(&choices.builds)? {
            self.install_build(build, &kernels, choices.assemble_for)?;
        }
        self.peers.iter().try_for_each(|peer| peer.install(&kernels))?;
        let binary = executable(folder, self.name);
        shell()?.copy_file(self.build_binary(RELEASE)?, &binary)?;
        Ok(binary)
    }

    /// The builds whose label is among `labels`, or all if that is empty.
    pub fn chosen_builds(&self, labels: &[String]) -> Result<Vec<Build>> {
        let is_chosen = |build: &Build| labels.is_empty() || labels.contains(&build.to_string());
        let chosen: Vec<_> = self.builds.iter().copied().filter(is_chosen).collect();
        let known: Vec<_> = self.builds.iter().map(Build::to_string).collect();
        ensure!(
            chosen.is_empty() == known.is_empty(),
            "{} has none of these builds; add one of {}",
            self.name,
            known.join(", ")
        );
        Ok(chosen)
    }

    /// Empties and returns the folder in which a binary in `folder` looks for its kernels.
    pub fn empty_kernels(&self, folder: &Path) -> Result<PathBuf> {
        let (sh, kernels) = (shell()?, folder.join("kernels").join(self.name));
        sh.remove_path(&kernels)?;
        Ok(sh.create_dir(kernels)?)
    }

    /// Builds the binary, and returns its path.
    fn build_binary(&self, Profile { name: profile, subfolder }: Profile) -> Result<PathBuf> {
        let (sh, Self { name, package, features, .. }) = (builder::with_kernels(shell()?)?, self);
        if let [Peer::Linked] = self.peers {
            sh.set_var("NVCC", Cuda::v13()?.tool("nvcc"));
        }
        // The benchmarks also launch kernels that are inside their own library and the examples'.
        // `arithmetic-tests` writes its own.
        if !self.builds.is_empty() && self.package != "benches" || self.name == "arithmetic-tests" {
            sh.set_var(builder::SKIP, "1");
        }
        eprintln!("Building {name}");
        cmd!(sh, "cargo build --quiet --profile {profile} --package {package} --bin {name} --features={features}")
            .env("CARGO_PROFILE_RELEASE_STRIP", "symbols")
            .quiet()
            .run()?;
        Ok(executable(&target_dir().join(subfolder), name))
    }

    fn install_build(&self, build: Build, kernels: &Path, cubins_for: Option<u32>) -> Result<()> {
        eprintln!("Building the kernels of {} for {build}", self.name);
        let sh = builder::shell()?;
        let ptx = build.compile(&sh, self.package, self.kernel_feature)?;
        let file = match cubins_for.filter(|&sm| sm >= build.sm) {
            Some(sm) => {
                let folder = sh.create_dir(ptx.with_file_name(format!("sm_{sm}")))?;
                cuda::assemble_to(&ptx, sm, &[], folder.join(format!("{build}.cubin")))?
            }
            None if Need::Cuda.lacking().is_some() => {
                eprintln!("They are not assembled, as this machine cannot get ptxas");
                ptx
            }
            // Only ptxas checks inline asm.
            None => build.assemble(&ptx).map(|()| ptx)?,
        };
        Ok(sh.copy_file(file, kernels)?)
    }
}

/// Has ptxas check the PTX that is inside the examples. With no GPU, no driver ever reads it.
fn assemble_the_examples() -> Result<()> {
    let sh = builder::with_kernels(shell()?)?;
    let (scripts, _log) = script_messages(cmd!(sh, "cargo build --package examples --lib"))?;
    let mut variables = scripts.iter().flat_map(|script| &script.variables);
    let (_, oldest) = variables.find(|(name, _)| name == "KERNEL_PTX").context("no kernels")?;
    for sm in [75, 90] {
        let ptx = Path::new(oldest).with_file_name(format!("sm_{sm}.ptx"));
        // The builder's folder is left as the builder made it.
        let cubin = target_dir().join(format!("examples-sm_{sm}.cubin"));
        cuda::assemble_to(&ptx, sm, &[cuda::QUICKLY], cubin)?;
    }
    Ok(())
}
