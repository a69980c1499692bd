//! One build of the kernels on the GPU, and its buffers.

use anyhow::{Context, Result, anyhow};
use bytemuck::Zeroable;
use harness::cudarc::driver::{CudaModule, CudaSlice, DevicePtr, DeviceRepr, ValidAsZeroBits, sys};
use harness::{Build, Gpu};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;
use std::{ptr, thread};

/// A kernel that runs for this long has hung. None comes near it, even under compute-sanitizer.
const HANG: Duration = Duration::from_secs(60);

/// One build of the kernels. The driver compiles it at the first launch.
pub struct Device {
    pub build: Build,
    gpu: Option<&'static Gpu>,
    module: OnceLock<Result<Arc<CudaModule>>>,
}

/// The size of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub blocks: u32,
    pub block: [u32; 3],
    /// The blocks in a cluster, for a cluster launch.
    pub cluster: Option<u32>,
    pub shared_bytes: u32,
}

impl Shape {
    pub fn new(blocks: u32, threads: u32) -> Self {
        Self { blocks, block: [threads, 1, 1], cluster: None, shared_bytes: 0 }
    }
}

impl Device {
    pub fn new(build: Build, gpu: Option<&'static Gpu>) -> Self {
        Self { build, gpu, module: OnceLock::new() }
    }

    /// The GPU, if there is one that can run this build.
    pub fn gpu(&self) -> Result<&'static Gpu> {
        let (sm, gpu) = (self.build.sm, self.gpu);
        gpu.filter(|gpu| gpu.sm >= sm).with_context(|| format!("there is no GPU for sm_{sm}"))
    }

    pub fn is_cas(&self) -> bool {
        self.build.label.contains("-cas")
    }

    pub fn is_debug(&self) -> bool {
        self.build.label.contains("-debug")
    }

    pub fn upload<T: Copy>(&self, values: &[T]) -> Result<Buffer<T>> {
        let gpu = self.gpu()?;
        // SAFETY: `Raw` is transparent.
        let raw = unsafe { &*(ptr::from_ref(values) as *const [Raw<T>]) };
        Ok(Buffer { gpu, memory: gpu.upload(raw)? })
    }

    pub fn zeros<T: Zeroable + Copy>(&self, len: usize) -> Result<Buffer<T>> {
        let gpu = self.gpu()?;
        Ok(Buffer { gpu, memory: gpu.stream.alloc_zeros(len)? })
    }

    fn module(&self) -> Result<&Arc<CudaModule>> {
        let module = self.module.get_or_init(|| {
            eprintln!("Loading {}. The driver compiles it once, slowly.", self.build.label);
            self.gpu()?.load_file(&self.build.path)
        });
        module.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    /// Runs a kernel and waits for it to end. No other test uses the GPU meanwhile.
    ///
    /// # Safety
    ///
    /// `shape` and `arguments` must be what the kernel expects.
    pub unsafe fn run(&self, kernel: &str, shape: Shape, arguments: &[u64]) -> Result<()> {
        let gpu = self.gpu()?;
        let name = format!("`{kernel}` of {}", self.build.label);
        // Hold the lock while loading too: a load may stall the driver, which would make another
        // test's kernel look hung.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        gpu.stream.context().bind_to_thread()?;
        let function =
            self.module()?.load_function(kernel).with_context(|| format!("no {name}"))?;

        let mut cluster = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { pad: [0; 64] },
        };
        cluster.value.clusterDim.x = shape.cluster.unwrap_or(1);
        (cluster.value.clusterDim.y, cluster.value.clusterDim.z) = (1, 1);
        let config = sys::CUlaunchConfig {
            gridDimX: shape.blocks,
            gridDimY: 1,
            gridDimZ: 1,
            blockDimX: shape.block[0],
            blockDimY: shape.block[1],
            blockDimZ: shape.block[2],
            sharedMemBytes: shape.shared_bytes,
            hStream: gpu.stream.cu_stream(),
            attrs: &raw mut cluster,
            numAttrs: shape.cluster.is_some().into(),
        };
        let mut arguments: Vec<_> =
            arguments.iter().map(|argument| ptr::from_ref(argument).cast_mut().cast()).collect();

        let _watchdog = watchdog(format!("{name}, in {shape:?},"));
        // SAFETY: the caller guarantees the shape and arguments. This calls the driver directly,
        // because cudarc's launcher does not support clusters.
        unsafe {
            let (function, extra) = (function.cu_function(), ptr::null_mut());
            sys::cuLaunchKernelEx(&config, function, arguments.as_mut_ptr(), extra)
                .result()
                .with_context(|| format!("cannot launch {name}"))?;
        }
        gpu.stream.synchronize().with_context(|| format!("{name} failed"))
    }
}

/// The driver cannot size the stack of a kernel that recurses, and unoptimized frames are large.
pub fn enlarge_stacks(gpu: &Gpu) -> Result<()> {
    Ok(gpu.stream.context().set_limit(sys::CUlimit::CU_LIMIT_STACK_SIZE, 8 << 10)?)
}

/// Ends the process unless the returned guard is dropped within [`HANG`]. There is no other way to
/// stop a running kernel.
fn watchdog(kernel: String) -> impl Sized {
    let (alive, watch) = mpsc::channel::<()>();
    thread::spawn(move || {
        if watch.recv_timeout(HANG) == Err(RecvTimeoutError::Timeout) {
            eprintln!("error: {kernel} has not ended after {HANG:?}");
            std::process::exit(1);
        }
    });
    alive
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Raw<T>(T);

// SAFETY: the kernels use the same types, and all that are copied to them have a fixed layout.
unsafe impl<T: Copy> DeviceRepr for Raw<T> {}

// SAFETY: that is what `Zeroable` means.
unsafe impl<T: Zeroable> ValidAsZeroBits for Raw<T> {}

/// Values in global memory.
pub struct Buffer<T> {
    gpu: &'static Gpu,
    memory: CudaSlice<Raw<T>>,
}

impl<T: Copy> Buffer<T> {
    pub fn address(&self) -> u64 {
        self.memory.device_ptr(&self.gpu.stream).0
    }

    pub fn clear(&mut self) -> Result<()>
    where
        T: Zeroable,
    {
        Ok(self.gpu.stream.memset_zeros(&mut self.memory)?)
    }

    pub fn download(&self) -> Result<Vec<T>> {
        Ok(self.gpu.download(&self.memory)?.into_iter().map(|raw| raw.0).collect())
    }
}
