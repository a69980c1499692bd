//! The CPU back end's side of a launch: its shape, and its errors. [`cpu`] runs the blocks.

use super::cpu::{self, Cause, Failure};
use super::launch::Kernel;
use super::shape::{Capacity, Extent, Preferred, check_resident};
use super::{Error, ErrorKind, Panic, Shape};
use crate::launch::{Item, NdRange};
use std::sync::OnceLock;

const STILL_RUNNING: &str = "other threads of that kernel could not be stopped, so this executor \
    and its buffers can no longer be used; make a new executor";

#[derive(Default)]
pub struct Threads {
    /// Set once a failed kernel has left threads running, which may still use any buffer.
    abandoned: OnceLock<Error>,
}

impl Threads {
    pub fn check_usable(&self) -> Result<(), Error> {
        self.abandoned.get().cloned().map_or(Ok(()), Err)
    }

    pub fn range(&self, kernel: &Kernel, shape: Shape) -> Result<NdRange, Error> {
        self.plan(kernel, shape).map(|launch| launch.range)
    }

    pub fn launch(
        &self,
        kernel: &Kernel,
        shape: Shape,
        call: impl Fn(Item) + Send + Sync + 'static,
    ) -> Result<(), Error> {
        cpu::run(self.plan(kernel, shape)?, call).map_err(|failure| self.explain(failure))
    }

    fn plan(&self, kernel: &Kernel, shape: Shape) -> Result<cpu::Launch, Error> {
        self.check_usable()?;
        let (shape, bounds) =
            (shape.or_scatter_bytes(kernel, || 48 << 10), kernel.declaration.bounds);
        let capacity =
            Capacity { limits: cpu::LIMITS, bounds, shared_bytes: cpu::MAX_SHARED_BYTES };
        let threads = bounds.required_block().map_or(1, |block| block.iter().product());
        let strided = |len| match kernel.is_cooperative {
            true => cpu::Launch::one_block_each(len, cpu::MAX_RESIDENT_THREADS / threads),
            false => cpu::Launch::strided(len),
        };
        let prefer =
            |len| Ok(Preferred { blocks: strided(len).range.grid()[0], threads }.covering(len));
        let range = shape.resolve(capacity, prefer).map_err(|error| kernel.refuse(error))?;
        let strided = match shape.extent {
            Extent::Strided(len) => Some(strided(len)),
            Extent::Exact(_) => None,
        };
        // A kernel's own block size, or clusters, can rule out the CPU's layout in long runs.
        let launch = strided.filter(|it| it.range == range).unwrap_or(cpu::Launch::new(range));
        let launch =
            cpu::Launch { shared_bytes: shape.shared_bytes, cluster: shape.cluster, ..launch };
        if !kernel.is_cooperative {
            return Ok(launch);
        }
        let most = cpu::MAX_RESIDENT_THREADS / range.block_len();
        check_resident(range, most).map_err(|error| kernel.refuse(error))?;
        Ok(cpu::Launch { cluster: range.grid(), is_cooperative: true, ..launch })
    }

    fn explain(&self, Failure { cause, still_running }: Failure) -> Error {
        let error = match cause {
            Cause::Panic { item, message, location } => {
                let (file, line, column) = location.unwrap_or_default();
                let (block, thread) = (item.block_id(), item.local_id());
                Panic { message: Some(message), file, line, column, block, thread }.into()
            }
            cause => Error::new(ErrorKind::Device, cause),
        };
        if !still_running {
            return error;
        }
        self.abandoned.get_or_init(|| error.note(STILL_RUNNING)).clone()
    }
}
