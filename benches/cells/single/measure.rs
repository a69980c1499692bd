//! Times the kernels, and checks the result of every run.

use super::reference::{Case, Outcome};
use super::report::Cell;
use super::rows::{BLOCK, BLOCKS_PER_MULTIPROCESSOR, Stream};
use anyhow::{Result, ensure};
use harness::cudarc::driver::{CudaFunction, CudaModule, CudaSlice, LaunchConfig};
use harness::{Gpu, config, launch, median};
use std::sync::Arc;

const PROGRAM: &str = env!("CARGO_BIN_NAME");

pub struct Bench<'a> {
    gpu: &'a Gpu,
    ours: Arc<CudaModule>,
    peers: Arc<CudaModule>,
    header: Arc<CudaModule>,
    pub blocks: u32,
}

/// A kernel's buffers.
struct Buffers {
    cells: CudaSlice<u32>,
    indices: CudaSlice<u32>,
    sums: CudaSlice<u64>,
}

impl<'a> Bench<'a> {
    pub fn new(gpu: &'a Gpu) -> Result<Self> {
        let blocks = gpu.multiprocessors()? * BLOCKS_PER_MULTIPROCESSOR;
        let (peers, header) = (gpu.load_peer(PROGRAM, "peer")?, gpu.load_peer(PROGRAM, "header")?);
        Ok(Self { gpu, ours: gpu.load(PROGRAM)?, peers, header, blocks })
    }

    pub fn measure(&self, case: &Case) -> Result<Cell> {
        let mut buffers = Buffers {
            cells: self.gpu.stream.alloc_zeros(case.words as usize)?,
            indices: self.gpu.upload(if case.indices.is_empty() { &[0] } else { &case.indices })?,
            sums: self.gpu.stream.alloc_zeros((self.blocks * BLOCK) as usize)?,
        };
        let row = case.row;
        let mut rate = |module: &Arc<CudaModule>, api: &str| -> Result<f64> {
            let name = format!("{}_{api}", row.name);
            let kernel = module.load_function(&name)?;
            let seconds = median(|| {
                let (seconds, outcome) = self.run(&kernel, case, &mut buffers)?;
                let Case { addresses, expected, .. } = case;
                ensure!(
                    outcome == *expected,
                    "{name} on {addresses} addresses gave {outcome:?}, not {expected:?}"
                );
                Ok(seconds)
            })?;
            Ok(f64::from(row.operations(case.addresses)) / seconds / 1e9)
        };
        Ok(Cell {
            row: row.title,
            main: row.is_main(),
            addresses: case.addresses,
            operations: row.operations(case.addresses),
            peer: rate(&self.peers, "peer")?,
            plain: rate(&self.ours, "plain")?,
            tuned: row.tuned.then(|| rate(&self.ours, "tuned")).transpose()?,
            header_plain: rate(&self.header, "plain")?,
            header_tuned: row.tuned.then(|| rate(&self.header, "tuned")).transpose()?,
            raw: row.raw.then(|| rate(&self.peers, "raw")).transpose()?,
        })
    }

    /// Runs a kernel once on zeroed cells, and returns its time and its outcome.
    fn run(
        &self,
        kernel: &CudaFunction,
        case: &Case,
        buffers: &mut Buffers,
    ) -> Result<(f64, Outcome)> {
        let digest = self.ours.load_function("digest")?;
        let stall = self.peers.load_function("stall")?;
        self.gpu.stream.memset_zeros(&mut buffers.sums)?;
        self.gpu.stream.memset_zeros(&mut buffers.cells)?;
        let operations = case.row.operations(case.addresses);
        // SAFETY: the kernel takes no arguments.
        unsafe { launch!(self.gpu, &stall, config([1; 3], [1; 3], 0)) }?;
        let seconds = self.gpu.time(|| self.launch(kernel, case, operations, buffers))?;
        let sum = self.total(buffers)?;
        self.launch(&digest, case, case.words, buffers)?;
        Ok((seconds, Outcome { digest: self.total(buffers)?, sum }))
    }

    fn launch(
        &self,
        kernel: &CudaFunction,
        case: &Case,
        operations: u32,
        buffers: &mut Buffers,
    ) -> Result<()> {
        let Buffers { cells, indices, sums } = buffers;
        // SAFETY: every kernel takes these arguments, and the buffers are sized for the case.
        Ok(unsafe {
            launch!(
                self.gpu,
                kernel,
                self.config(case),
                cells,
                &case.addresses,
                &operations,
                indices,
                sums
            )
        }?)
    }

    fn config(&self, case: &Case) -> LaunchConfig {
        let shared_bytes = if case.row.stream == Stream::Shared { 4 * case.addresses } else { 0 };
        config([self.blocks, 1, 1], [BLOCK, 1, 1], shared_bytes)
    }

    fn total(&self, buffers: &Buffers) -> Result<u64> {
        Ok(self.gpu.download(&buffers.sums)?.into_iter().fold(0, u64::wrapping_add))
    }
}
