//! Choosing a launch's shape on a card, and queueing it.

use super::functions::Function;
use super::{Card, Loan};
use crate::executor::launch::{Kernel, Pieces};
use crate::executor::shape::{Extent, NO_CLUSTER, Preferred, check_resident};
use crate::executor::{Error, ErrorKind, Shape};
use crate::launch::NdRange;
use core::ffi::c_void;
use core::{mem, ptr};
use cudarc::driver::{DriverError, result, sys};
use std::vec::Vec;

/// The first compute capability that has clusters.
const CLUSTER_SM: u32 = 90;

/// A short loop gets blocks of a multiple of this many threads, a warp for each of a
/// multiprocessor's four schedulers.
const BLOCK_STEP: u64 = 128;

impl Card {
    pub fn range(&self, kernel: &'static Kernel, shape: Shape) -> Result<NdRange, Error> {
        self.plan(kernel, shape).map(|(_, _, range)| range)
    }

    /// # Safety
    ///
    /// `raws` must be what was sent for `kernel`'s parameters, and the lenders of `loans` must still
    /// be borrowed.
    pub unsafe fn launch(
        &self,
        kernel: &'static Kernel,
        shape: Shape,
        raws: &[&dyn Pieces],
        loans: &[Loan],
    ) -> Result<(), Error> {
        let (function, shape, range) = self.plan(kernel, shape)?;
        if range.is_empty() {
            return Ok(());
        }
        let mut parameters = Vec::with_capacity(3 * raws.len());
        for raw in raws {
            raw.visit(&mut |piece| parameters.push(piece.cast_mut().cast()));
        }
        // SAFETY: the caller's promise, and the entry point is known to have the host's layouts.
        unsafe {
            let queued = self.call(|stream| {
                queue((function.handle, kernel), range, shape, stream, &mut parameters)
            });
            loans.iter().for_each(|loan| loan.record_use());
            queued.map_err(|error| kernel.refuse(error))
        }
    }

    fn plan(
        &self,
        kernel: &'static Kernel,
        shape: Shape,
    ) -> Result<(Function, Shape, NdRange), Error> {
        let plan = |function: Function| {
            if shape.cluster != NO_CLUSTER && self.sm < CLUSTER_SM {
                let (name, sm) = (&self.name, self.sm);
                let why = std::format!(
                    "clusters need sm_{CLUSTER_SM}, and {name} is sm_{sm}; launch without them"
                );
                return Err(Error::new(ErrorKind::Shape, why));
            }
            let shape = shape.or_scatter_bytes(kernel, || self.scatter_bytes(function, shape));
            let prefer = |len| self.prefer(function, shape.shared_bytes, len);
            let range = shape.resolve(function.capacity, prefer)?;
            if kernel.is_cooperative {
                check_resident(
                    range,
                    self.resident(function, range.block_len(), shape.shared_bytes)?,
                )?;
            }
            Ok((function, shape, range))
        };
        self.function(kernel).and_then(plan).map_err(|error| kernel.refuse(error))
    }

    /// The shared memory for each block of a `GridScatter`.
    fn scatter_bytes(&self, function: Function, shape: Shape) -> usize {
        let (most, multiprocessors) =
            (function.capacity.shared_bytes, u64::from(self.multiprocessors));
        let Extent::Exact(range) = shape.extent else {
            // A block clears and reads all that it has, so it gets no more than its updates repay. Powers of
            // two keep the number of different sizes small.
            let each = shape.updates().div_ceil(multiprocessors).clamp(1 << 8, 1 << 20);
            return most.min(16 * each.next_power_of_two() as usize);
        };
        // All the blocks must fit at once, and each needs some more memory than it asks for.
        let sharers = (range.len() / u64::from(range.block_len())).div_ceil(multiprocessors).max(1);
        let overhead = self.shared_bytes as usize - most + (2 << 10);
        (self.shared_bytes as usize / sharers as usize).saturating_sub(overhead)
    }

    fn prefer(
        &self,
        function: Function,
        shared_bytes: usize,
        len: u64,
    ) -> Result<Preferred, Error> {
        let mut preferred = self.filling(function, shared_bytes)?;
        if function.capacity.bounds.required_block().is_none() {
            // A few large blocks would leave most multiprocessors idle.
            let each = len.div_ceil(self.multiprocessors.into()).next_multiple_of(BLOCK_STEP);
            preferred.threads = each.min(preferred.threads.into()) as u32;
        }
        Ok(preferred.covering(len))
    }
}

/// # Safety
///
/// `parameters` must point to the values that `function` takes.
unsafe fn queue(
    (function, kernel): (sys::CUfunction, &Kernel),
    range: NdRange,
    shape: Shape,
    stream: sys::CUstream,
    parameters: &mut [*mut c_void],
) -> Result<(), DriverError> {
    let (grid, block, shared_bytes) = (range.grid(), range.block(), shape.shared_bytes as u32);
    // SAFETY: the caller's promise. Zeros are a valid attribute.
    unsafe {
        if shape.cluster == NO_CLUSTER && !kernel.is_cooperative {
            return result::launch_kernel(
                function,
                grid.into(),
                block.into(),
                shared_bytes,
                stream,
                parameters,
            );
        }
        let mut cluster: sys::CUlaunchAttribute = mem::zeroed();
        cluster.id = sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
        let size = &mut cluster.value.clusterDim;
        [size.x, size.y, size.z] = shape.cluster;
        let mut cooperative: sys::CUlaunchAttribute = mem::zeroed();
        cooperative.id = sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
        cooperative.value.cooperative = 1;
        let all = &mut [cluster, cooperative];
        let attributes =
            &mut all[usize::from(shape.cluster == NO_CLUSTER)..=usize::from(kernel.is_cooperative)];
        let config = sys::CUlaunchConfig {
            gridDimX: grid[0],
            gridDimY: grid[1],
            gridDimZ: grid[2],
            blockDimX: block[0],
            blockDimY: block[1],
            blockDimZ: block[2],
            sharedMemBytes: shared_bytes,
            hStream: stream,
            attrs: attributes.as_mut_ptr(),
            numAttrs: attributes.len() as u32,
        };
        sys::cuLaunchKernelEx(&config, function, parameters.as_mut_ptr(), ptr::null_mut()).result()
    }
}
