//! Runs a subject on CPU threads or on a GPU, and reads back its cells.

use crate::streams::Stream;
use anyhow::{Result, ensure};
use device_atomic::ExactSum;
use device_atomic::launch::NdRange;
use gpu_tests::scatter::subjects::Subject;
use harness::cudarc::driver::CudaModule;
use harness::{Gpu, launch};
use rayon::prelude::*;
use std::sync::Arc;

#[derive(Clone)]
pub enum Runner {
    Threads,
    Gpu(Arc<Gpu>, Arc<CudaModule>),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Plain,
    Scatter,
}

impl Runner {
    /// The number of updates in a stream.
    pub fn updates(&self) -> u32 {
        if let Self::Threads = self { 20_000 } else { 100_000 }
    }

    /// How often a sum is run in each shape: half of the times plain, and half through a scatter.
    pub fn repeats(&self) -> usize {
        if let Self::Threads = self { 10 } else { 200 }
    }

    /// On a GPU: whole warps, the largest block, and partial warps in three dimensions.
    pub fn shapes(&self) -> [NdRange; 3] {
        let shapes = match self {
            Self::Threads => [([1; 3], [1; 3]), ([2, 1, 1], [1; 3]), ([2, 3, 1], [1; 3])],
            Self::Gpu(..) => {
                [([7, 1, 1], [256, 1, 1]), ([2, 1, 1], [1024, 1, 1]), ([2, 3, 4], [5, 7, 2])]
            }
        };
        shapes.map(|(grid, block)| NdRange::from_grid(grid, block).expect("the shape is valid"))
    }

    /// Runs the updates of `stream`, and returns what the cells hold afterwards.
    pub fn run(
        &self,
        subject: &Subject,
        way: Way,
        range: NdRange,
        stream: &Stream,
    ) -> Result<Vec<u128>> {
        // One extra word reveals a write past the end.
        let words = (subject.bytes * stream.cells).div_ceil(16) + 1;
        let mut cells = vec![u128::from_ne_bytes([subject.fill; 16]); words];
        match self {
            Self::Threads => {
                let run = if way == Way::Plain { subject.plain } else { subject.scatter };
                let start = cells.as_mut_ptr().expose_provenance();
                // SAFETY: the buffer holds the cells, and is aligned for any of them.
                range.items().par_bridge().for_each(|item| unsafe {
                    run(
                        item,
                        std::ptr::with_exposed_provenance_mut(start),
                        stream.cells,
                        &stream.updates,
                    )
                });
            }
            Self::Gpu(gpu, module) => {
                let (kernel, buffer) = (module.load_function(subject.name)?, gpu.upload(&cells)?);
                let (updates, count) =
                    (gpu.upload(stream.updates.as_flattened())?, stream.updates.len());
                // A kernel with over 64 registers cannot have the largest block.
                let [width, height, depth] = range.block();
                let width = width.min(kernel.max_threads_per_block()?.try_into()?);
                let config = harness::config(range.grid(), [width, height, depth], 0);
                let is_plain = u32::from(way == Way::Plain);
                // SAFETY: the arguments are the kernel's, and the buffers have these lengths.
                unsafe {
                    launch!(
                        gpu,
                        &kernel,
                        config,
                        &buffer,
                        &stream.cells,
                        &updates,
                        &count,
                        &is_plain
                    )
                }?;
                cells = gpu.download(&buffer)?;
                if subject.name.starts_with("exact") {
                    let kernel = module.load_function(&format!("round_{}", subject.name))?;
                    let rounded = gpu.stream.alloc_zeros::<u128>(stream.cells)?;
                    // SAFETY: the arguments are the kernel's, and both buffers have one element a
                    // cell.
                    unsafe { launch!(gpu, &kernel, config, &buffer, &stream.cells, &rounded) }?;
                    let on_host = values(subject, cells.clone(), stream.cells);
                    ensure!(gpu.download(&rounded)? == on_host, "the GPU rounds a sum differently");
                }
            }
        }
        Ok(values(subject, cells, stream.cells))
    }
}

/// The result of plain updates on one CPU thread.
pub fn serial(subject: &Subject, stream: &Stream) -> Vec<u128> {
    let one = Runner::Threads.shapes()[0];
    Runner::Threads.run(subject, Way::Plain, one, stream).expect("only a GPU can fail")
}

/// The cells in a form that can be compared. Exact sums are rounded to their values, because where
/// their carries are stored depends on the order of the adds.
fn values(subject: &Subject, mut cells: Vec<u128>, len: usize) -> Vec<u128> {
    let start = cells.as_mut_ptr().cast();
    // SAFETY: the buffer holds `len` cells of the subject's type.
    unsafe {
        match subject.name {
            "exact_f32" => ExactSum::<f32>::from_raw_parts(start, len)
                .iter()
                .map(|sum| sum.value().to_bits().into())
                .collect(),
            "exact_f64" => ExactSum::<f64>::from_raw_parts(start, len)
                .iter()
                .map(|sum| sum.value().to_bits().into())
                .collect(),
            _ => cells,
        }
    }
}
