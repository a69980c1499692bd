//! Runs forms on a card.

use crate::form::{Case, Form, Results};
use crate::kernel::{self, BLOCK};
use anyhow::{Context, Result, ensure};
use harness::cudarc::driver::CudaModule;
use harness::cudarc::nvrtc::Ptx;
use harness::{Gpu, config, launch};
use std::sync::Arc;

/// Some forms, as the driver has compiled them.
pub struct Loaded<'a> {
    gpu: &'a Gpu,
    forms: &'a [&'a Form],
    module: Arc<CudaModule>,
}

impl<'a> Loaded<'a> {
    pub fn new(gpu: &'a Gpu, forms: &'a [&'a Form]) -> Result<Self> {
        let module = gpu.stream.context().load_module(Ptx::from_src(kernel::module(forms)));
        Ok(Self { gpu, forms, module: module.context("the driver refuses the PTX")? })
    }

    /// The card's results for the form at `index`, extended to 64 bits as the interpreter's are.
    pub fn run(&self, index: usize, cases: &[Case]) -> Result<Vec<Results>> {
        ensure!(cases.len().is_multiple_of(BLOCK), "the cases must fill whole blocks");
        let (gpu, function) = (self.gpu, self.module.load_function(&format!("form_{index}"))?);
        let sources = gpu.upload(cases.as_flattened())?;
        let mut results = gpu.stream.alloc_zeros::<u64>(2 * cases.len())?;
        let shape = config([(cases.len() / BLOCK) as u32, 1, 1], [BLOCK as u32, 1, 1], 0);
        // SAFETY: the kernel takes these two, and each thread reads four words and writes two.
        unsafe { launch!(gpu, &function, shape, &sources, &mut results) }?;
        // The kernel cannot do this: ptxas merges `neg.s16` with a `cvt`, and skips the overflow.
        let result = &self.forms[index].result;
        let is_signed = result.starts_with('s') && !result.ends_with("x2");
        let spare = if is_signed { 64 - kernel::width(result) } else { 0 };
        let extend = |pair: &[u64]| [((pair[0] << spare) as i64 >> spare) as u64, pair[1]];
        Ok(gpu.download(&results)?.chunks_exact(2).map(extend).collect())
    }
}
