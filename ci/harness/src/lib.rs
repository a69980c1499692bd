//! Loads, launches and times hand-written kernels through `cudarc`, for the benchmarks and the
//! low-level GPU suites. Those need several builds of one kernel, or CUDA C++ peers, so they cannot
//! use an `Executor`.
//!
//! `cargo xtask` puts a program's kernels in `kernels/PROGRAM/` beside its binary.

pub use cudarc;

use anyhow::{Context, Result};
use cudarc::driver::sys::{self, CUdevice_attribute, CUresult};
use cudarc::driver::{
    CudaContext, CudaModule, CudaSlice, CudaStream, DeviceRepr, DriverError, LaunchConfig,
};
use cudarc::nvrtc::Ptx;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The first GPU, and one stream on it.
pub struct Gpu {
    /// Runs every copy and launch, in order.
    pub stream: Arc<CudaStream>,
    /// The card's name.
    pub name: String,
    /// Its generation: 90 for compute capability 9.0.
    pub sm: u32,
}

impl Gpu {
    /// `None` if the machine has no NVIDIA driver or no card. A card that fails is an error.
    pub fn open() -> Result<Option<Self>> {
        // SAFETY: loading NVIDIA's driver has no preconditions. Without one, cudarc would panic.
        if !unsafe { sys::is_culib_present() } {
            return Ok(None);
        }
        let context = match CudaContext::new(0) {
            Err(DriverError(
                CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_STUB_LIBRARY,
            )) => return Ok(None),
            context => context.context("cannot open the GPU")?,
        };
        // SAFETY: one stream orders all work. The events would only add to measured times.
        unsafe { context.disable_event_tracking() };
        let (major, minor) = context.compute_capability()?;
        Ok(Some(Self {
            stream: context.default_stream(),
            name: context.name()?,
            sm: (10 * major + minor) as u32,
        }))
    }

    /// One of the card's properties.
    pub fn attribute(&self, attribute: CUdevice_attribute) -> Result<u32> {
        Ok(self.stream.context().attribute(attribute)?.try_into()?)
    }

    /// How many multiprocessors the card has.
    pub fn multiprocessors(&self) -> Result<u32> {
        self.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
    }

    /// Loads the newest build of `program` that this card can run.
    pub fn load(&self, program: &str) -> Result<Arc<CudaModule>> {
        let build = builds(program)?.into_iter().rfind(|build| build.sm <= self.sm);
        let build =
            build.with_context(|| format!("{program} has no kernels for sm_{}", self.sm))?;
        self.load_file(&build.path)
    }

    /// Loads the kernels that nvcc built from the `STEM.cu` of `program`.
    pub fn load_peer(&self, program: &str, stem: &str) -> Result<Arc<CudaModule>> {
        self.load_file(&kernels(program)?.join(stem).with_extension("fatbin"))
    }

    /// Loads a PTX, cubin or fatbin file.
    pub fn load_file(&self, path: &Path) -> Result<Arc<CudaModule>> {
        let module = self.stream.context().load_module(Ptx::from_file(path));
        module.with_context(|| format!("cannot load {}", path.display()))
    }

    /// Copies values to the GPU.
    pub fn upload<T: DeviceRepr>(&self, values: &[T]) -> Result<CudaSlice<T>> {
        Ok(self.stream.clone_htod(values)?)
    }

    /// Waits for the work so far, and copies a buffer back.
    pub fn download<T: DeviceRepr>(&self, buffer: &CudaSlice<T>) -> Result<Vec<T>> {
        let values = self.stream.clone_dtoh(buffer)?;
        self.stream.synchronize()?;
        Ok(values)
    }

    /// The seconds that the GPU spends on what `work` queues, between two events.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<f64> {
        let event = || self.stream.record_event(Some(sys::CUevent_flags::CU_EVENT_DEFAULT));
        let start = event()?;
        work()?;
        Ok(f64::from(start.elapsed_ms(&event()?)?) / 1e3)
    }
}

/// The median of five results of `measure`, after one that warms up.
pub fn median(mut measure: impl FnMut() -> Result<f64>) -> Result<f64> {
    measure()?;
    let mut results = (0..5).map(|_| measure()).collect::<Result<Vec<_>>>()?;
    results.sort_by(f64::total_cmp);
    Ok(results[2])
}

/// A launch of `grid` blocks of `block` threads, each with `shared_bytes` of dynamic shared memory.
pub fn config(grid: [u32; 3], block: [u32; 3], shared_bytes: u32) -> LaunchConfig {
    LaunchConfig { grid_dim: grid.into(), block_dim: block.into(), shared_mem_bytes: shared_bytes }
}

/// `launch!(gpu, &function, config, &mut buffer, &length)` queues a kernel and gives a `Result`.
///
/// It needs an `unsafe` block: the arguments must be what the kernel takes.
#[macro_export]
macro_rules! launch {
    ($gpu:expr, $function:expr, $config:expr $(, $argument:expr)* $(,)?) => {{
        use $crate::cudarc::driver::PushKernelArg as _;
        $gpu.stream.launch_builder($function)$(.arg($argument))*.launch($config).map(drop)
    }};
}

/// One PTX or cubin file of a program.
pub struct Build {
    /// How it was built, such as `sm_90-ptx84-cas`.
    pub label: String,
    /// The oldest GPU that runs it.
    pub sm: u32,
    /// The file.
    pub path: PathBuf,
}

/// Every build of `program`, oldest GPU first.
pub fn builds(program: &str) -> Result<Vec<Build>> {
    let parse = |path: PathBuf| {
        let name = path.file_name()?.to_str()?;
        let label = name.strip_suffix(".ptx").or(name.strip_suffix(".cubin"))?.to_owned();
        let sm = label.strip_prefix("sm_")?.split('-').next()?.parse().ok()?;
        Some(Build { label, sm, path })
    };
    let mut builds = Vec::new();
    for file in kernels(program)?.read_dir()? {
        builds.extend(parse(file?.path()));
    }
    builds.sort_by_key(|build| (build.sm, build.label.clone()));
    Ok(builds)
}

/// The program that nvcc built from the `STEM.cu` of `program`.
pub fn peer_program(program: &str, stem: &str) -> Result<PathBuf> {
    Ok(kernels(program)?.join(stem).with_extension(std::env::consts::EXE_EXTENSION))
}

/// The shared library that nvcc built from the `STEM.cu` of `program`.
pub fn peer_library(program: &str, stem: &str) -> Result<PathBuf> {
    Ok(kernels(program)?.join(stem).with_extension(std::env::consts::DLL_EXTENSION))
}

/// The PTX that nvcc made for `sm` from the `STEM.cu` of `program`.
pub fn peer_ptx(program: &str, stem: &str, sm: u32) -> Result<PathBuf> {
    Ok(kernels(program)?.join(format!("{stem}-sm_{sm}.ptx")))
}

fn kernels(program: &str) -> Result<PathBuf> {
    let folder = std::env::current_exe()?.with_file_name("kernels").join(program);
    anyhow::ensure!(
        folder.is_dir(),
        "{} is missing; start this program with `cargo xtask run`",
        folder.display()
    );
    Ok(folder)
}
