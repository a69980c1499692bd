//! Runs a library's kernel and the application's own, and then one that panics.

use cudarc::driver::{CudaContext, DriverError, LaunchConfig, PushKernelArg, sys};
use std::sync::Arc;

include!(env!("KERNEL_LOOKUP"));

const LIMIT: u32 = 1000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: loading NVIDIA's driver has no preconditions. Without one, cudarc would panic.
    if !unsafe { sys::is_culib_present() } || CudaContext::device_count().unwrap_or(0) == 0 {
        println!("GPU skipped: there is no NVIDIA driver or card");
        return Ok(());
    }
    let gpu = CudaContext::new(0)?;
    let (major, minor) = gpu.compute_capability()?;
    let ptx = ptx_for((10 * major + minor).try_into()?)?;
    println!(
        "{}: {}",
        gpu.name()?,
        ptx.lines().find(|line| line.contains(".target")).unwrap_or("")
    );

    let digits = run(&gpu, tally::PTX, "last_digits")?;
    println!("the library's kernel: {digits:?}");
    assert_eq!(digits, [100; 10]);

    let squares = run(&gpu, ptx, "last_digits_of_squares")?;
    println!("the application's kernel: {squares:?}");
    assert_eq!(squares, [100, 200, 0, 0, 200, 100, 200, 0, 0, 200]);

    // This comes last, as the context is of no use afterwards.
    let DriverError(code) = run(&gpu, ptx, "out_of_bounds").expect_err("the kernel panics");
    println!("a kernel that panics: {code:?}");
    assert_eq!(code, sys::CUresult::CUDA_ERROR_LAUNCH_FAILED);
    Ok(())
}

fn run(gpu: &Arc<CudaContext>, ptx: &str, kernel: &str) -> Result<Vec<u32>, DriverError> {
    let (stream, kernel) =
        (gpu.default_stream(), gpu.load_module(ptx.into())?.load_function(kernel)?);
    let (mut bins, config) = (stream.alloc_zeros(10)?, LaunchConfig::for_num_elems(LIMIT));
    // SAFETY: each of the kernels takes a limit and ten bins.
    unsafe { stream.launch_builder(&kernel).arg(&LIMIT).arg(&mut bins).launch(config) }?;
    stream.clone_dtoh(&bins)
}
