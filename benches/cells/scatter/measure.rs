//! Times every implementation on one row, and checks the result of every run.

use super::cub::{Cub, Problem, address};
use super::report::Rates;
use super::rows::{Case, UPDATES};
use anyhow::{Result, ensure};
use benches::cells::operand::unit;
use device_atomic::{ExactSum, Executor, FixedSum};
use harness::cudarc::driver::{CudaModule, CudaSlice};
use harness::{Gpu, config, launch, median};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

const PROGRAM: &str = env!("CARGO_BIN_NAME");
const BLOCK: u32 = 256;

/// Each type of cell, its size, and the APIs for which there is a kernel `scatter_TYPE_API`.
const KERNELS: [(&str, usize, &[&str]); 4] = [
    ("u32", 4, &["peer", "plain", "contended", "put", "put_all"]),
    ("f32", 4, &["peer", "plain", "contended", "put", "put_all"]),
    ("fixed", size_of::<FixedSum>(), &["plain", "put"]),
    ("exact", size_of::<ExactSum<f32>>(), &["plain", "put"]),
];

/// CUB's histogram keeps a copy of the cells for each block, which takes gigabytes with this many cells.
const MOST_HISTOGRAM_CELLS: u32 = 1 << 20;

pub struct Bench<'a> {
    gpu: &'a Gpu,
    ours: Arc<CudaModule>,
    peers: Arc<CudaModule>,
    cub: Cub,
    /// It shares the stream of `gpu`, so `gpu` can time its launches.
    pub executor: Executor,
    /// Each update's operand, which only the sort reads from memory.
    values: CudaSlice<f32>,
}

/// Cells of one type, and what they must hold after a run.
struct Cells<'a> {
    kind: &'a str,
    bytes: CudaSlice<u8>,
    expected: &'a CudaSlice<i32>,
}

impl<'a> Bench<'a> {
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        let values: Vec<_> = (0..UPDATES).into_par_iter().map(|i| unit(i) as f32).collect();
        let (ours, peers) = (gpu.load(PROGRAM)?, gpu.load_peer(PROGRAM, "peer")?);
        let executor = Executor::from_stream(gpu.stream.clone())?;
        Ok(Self {
            gpu,
            ours,
            peers,
            executor,
            cub: Cub::load(PROGRAM)?,
            values: gpu.upload(&values)?,
        })
    }

    pub fn measure(&self, case: &Case) -> Result<Rates> {
        let (gpu, len, updates) = (self.gpu, case.row.cells, case.row.updates);
        let (indices, sums) = (gpu.upload(&case.indices)?, gpu.upload(&case.sums)?);
        let mut rates = BTreeMap::new();
        for (kind, size, apis) in KERNELS {
            // A small card has no room for 2^26 exact sums, and leaves their rates blank.
            let Ok(bytes) = gpu.stream.alloc_zeros(size * len as usize) else { continue };
            let (start, mut cells) = (address(&bytes), Cells { kind, bytes, expected: &sums });
            for &api in apis {
                let name = format!("{kind}_{api}");
                let module = if api == "peer" { &self.peers } else { &self.ours };
                let kernel = module.load_function(&format!("scatter_{name}"))?;
                let resident =
                    kernel.occupancy_max_active_blocks_per_multiprocessor(BLOCK, 0, None)?;
                let blocks = (resident * gpu.multiprocessors()?).min(updates.div_ceil(BLOCK));
                let shape = config([blocks, 1, 1], [BLOCK, 1, 1], 0);
                let run = || {
                    // SAFETY: every kernel takes these arguments, and the buffers are sized for the
                    // case.
                    Ok(unsafe { launch!(gpu, &kernel, shape, &start, &len, &indices, &updates) }?)
                };
                rates.insert(name.clone(), self.rate(case, &name, &mut cells, run)?);
            }
        }

        self.measure_grid(case, (&indices, &sums), &mut rates)?;

        let counts = (len <= MOST_HISTOGRAM_CELLS).then(|| gpu.upload(&case.counts)).transpose()?;
        for (name, kind, expected) in
            [("histogram", "u32", counts), ("sort_reduce", "f32", Some(sums))]
        {
            let Some(expected) = &expected else { continue };
            let mut cells =
                Cells { kind, bytes: gpu.stream.alloc_zeros(4 * len as usize)?, expected };
            let (indices, values) = (address(&indices), address(&self.values));
            let problem = Problem { cells: address(&cells.bytes), indices, values, len, updates };
            // SAFETY: the buffers are sized for the case, and outlive `run`.
            let run = unsafe { self.cub.prepare(gpu, name, problem) }?;
            rates.insert(name.into(), self.rate(case, name, &mut cells, run)?);
        }
        Ok(Rates { row: case.row.label(), main: case.row.is_main(), updates, rates })
    }

    /// The seconds that the card spends on what `run` queues. It is kept busy while the host queues that.
    pub fn time(&self, run: impl FnOnce() -> Result<()>) -> Result<f64> {
        let stall = self.peers.load_function("stall")?;
        // SAFETY: the kernel takes no arguments.
        unsafe { launch!(self.gpu, &stall, config([1; 3], [1; 3], 0)) }?;
        self.gpu.time(run)
    }

    /// The rate in 10^9 updates a second. Each run starts with zeroed cells.
    fn rate(
        &self,
        case: &Case,
        name: &str,
        cells: &mut Cells,
        run: impl Fn() -> Result<()>,
    ) -> Result<f64> {
        let (gpu, len) = (self.gpu, case.row.cells);
        let check = self.ours.load_function(&format!("scatter_{}_check", cells.kind))?;
        let mut wrong = gpu.stream.alloc_zeros::<u32>(1)?;
        let seconds = median(|| {
            gpu.stream.memset_zeros(&mut cells.bytes)?;
            let seconds = self.time(&run)?;
            let shape = config([len.div_ceil(BLOCK), 1, 1], [BLOCK, 1, 1], 0);
            // SAFETY: the arguments are the kernel's, and there are `len` cells and results.
            unsafe { launch!(gpu, &check, shape, &cells.bytes, &len, cells.expected, &mut wrong) }?;
            let wrong = gpu.download(&wrong)?[0].checked_sub(1);
            ensure!(wrong.is_none(), "{name} on `{}` left cell {wrong:?} wrong", case.row.label());
            Ok(seconds)
        })?;
        Ok(f64::from(case.row.updates) / seconds / 1e9)
    }
}
