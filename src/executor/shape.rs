//! What a launch asks for, and checking that against a device and a kernel.

use super::cpu::MAX_CLUSTER_BLOCKS;
use super::launch::Kernel;
use super::{Error, ErrorKind};
use crate::abi::Bounds;
use crate::launch::{Limits, NdRange};
use core::fmt;

/// The cluster size of a launch that has no clusters.
pub(super) const NO_CLUSTER: [u32; 3] = [1; 3];

/// Asks for the shape that suits a grid-stride loop over this many elements.
///
/// | Executor | Shape |
/// |---|---|
/// | a card | enough blocks to fill the card once, at the size that suits the kernel |
/// | the CPU | a few blocks of one thread for each thread of the pool |
/// | the simulator | three blocks of a little more than a warp |
///
/// A kernel's `block` and `max_threads` options hold on all three. A kernel that takes a `Grid` gets no
/// more blocks than can run at once. `Strided(0)` runs no threads.
///
/// ```
/// use device_atomic::prelude::*;
///
/// #[kernel]
/// fn count(item: Item, len: usize, total: &DeviceAtomic<usize>) {
///     total.store_add(item.grid_stride(len).count(), Relaxed);
/// }
///
/// let executor = Executor::cpu();
/// let mut total = executor.zeros(1)?;
/// count::launch(&executor, Strided(1000), 1000, &mut total)?;
/// assert_eq!(total.to_vec()?, [1000]);
/// # Ok::<(), executor::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Strided(pub usize);

/// The threads of a launch, with its shared memory and clusters.
///
/// A launch also takes a [`Strided`] or an [`NdRange`], and both have the methods of this type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use = "pass it to a launch"]
pub struct Shape {
    pub(super) extent: Extent,
    pub(super) shared_bytes: usize,
    pub(super) scratch_bytes: Option<usize>,
    pub(super) cluster: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Extent {
    Strided(u64),
    Exact(NdRange),
}

/// What one kernel may have on one device.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    pub limits: Limits,
    pub bounds: Bounds,
    /// The most dynamic shared memory for a block.
    pub shared_bytes: usize,
}

/// The blocks that a device prefers for a grid-stride loop.
#[derive(Clone, Copy)]
pub(super) struct Preferred {
    pub blocks: u32,
    pub threads: u32,
}

impl Preferred {
    /// Drops the blocks that a loop over `len` elements would leave idle.
    pub fn covering(self, len: u64) -> Self {
        Self { blocks: len.div_ceil(self.threads.into()).min(self.blocks.into()) as u32, ..self }
    }
}

impl From<Strided> for Shape {
    fn from(Strided(len): Strided) -> Self {
        Self::new(Extent::Strided(len as u64))
    }
}

impl From<NdRange> for Shape {
    fn from(range: NdRange) -> Self {
        Self::new(Extent::Exact(range))
    }
}

macro_rules! options {
    ($($type:ty),*) => {$(
        impl $type {
            /// The same launch, with this much dynamic shared memory for each block.
            ///
            /// ```
            /// # use device_atomic::prelude::*;
            /// #[kernel]
            /// fn table(item: Item) {
            ///     item.with_dynamic_shared(|memory| assert_eq!(memory.atomics(64, 0_u32).len(), 64));
            /// }
            ///
            /// table::launch(&Executor::cpu(), Strided(1).shared_bytes(256))?;
            /// # Ok::<(), executor::Error>(())
            /// ```
            pub fn shared_bytes(self, bytes: usize) -> Shape {
                Shape { shared_bytes: bytes, ..self.into() }
            }

            /// The same launch, with this much scratch memory for its `GridScatter`. Less is only slower.
            ///
            /// By default a card gives a large scatter up to 20 bytes for each update, and at most a sixteenth of
            /// its memory. The executor keeps that memory for later launches.
            ///
            /// ```
            /// # use device_atomic::prelude::*;
            /// # #[kernel]
            /// # fn count(_scatter: GridScatter) {}
            /// count::launch(&Executor::cpu(), Strided(1).scratch_bytes(1 << 20))?;
            /// # Ok::<(), executor::Error>(())
            /// ```
            pub fn scratch_bytes(self, bytes: usize) -> Shape {
                Shape { scratch_bytes: Some(bytes), ..self.into() }
            }

            /// The same launch, in clusters of this many blocks along each axis.
            ///
            /// A cluster has at most 8 blocks, and must divide the grid. A card needs sm_90.
            ///
            /// ```
            /// # use device_atomic::prelude::*;
            /// # #[kernel]
            /// # fn work() {}
            /// work::launch(&Executor::cpu(), NdRange::covering(4, 1)?.cluster([2, 1, 1]))?;
            /// # Ok::<(), executor::Error>(())
            /// ```
            pub fn cluster(self, blocks: [u32; 3]) -> Shape {
                Shape { cluster: blocks, ..self.into() }
            }
        }
    )*};
}

options!(Strided, NdRange, Shape);

impl Shape {
    fn new(extent: Extent) -> Self {
        Self { extent, shared_bytes: 0, scratch_bytes: None, cluster: NO_CLUSTER }
    }

    /// The same shape. If it names no shared memory, a kernel that takes a `GridScatter` gets `bytes()`.
    pub(super) fn or_scatter_bytes(self, kernel: &Kernel, bytes: impl FnOnce() -> usize) -> Self {
        match kernel.scatters && self.shared_bytes == 0 {
            true => self.shared_bytes(bytes()),
            false => self,
        }
    }

    /// The range to launch, once the whole shape is known to fit `capacity`.
    ///
    /// `prefer` is called only for a grid-stride loop, and is given its length, which is not zero.
    pub(super) fn resolve(
        self,
        capacity: Capacity,
        prefer: impl FnOnce(u64) -> Result<Preferred, Error>,
    ) -> Result<NdRange, Error> {
        let Self { extent, shared_bytes, cluster, .. } = self;
        let Capacity { limits, bounds, shared_bytes: most } = capacity;
        if shared_bytes > most {
            return refuse(format_args!(
                "the launch asks for {shared_bytes} bytes of shared memory for each block, and the \
                 device has room for {most}; ask for less"
            ));
        }
        if !(1..=MAX_CLUSTER_BLOCKS).contains(&cluster.into_iter().fold(1, u32::saturating_mul)) {
            return refuse(format_args!(
                "a cluster cannot have {cluster:?} blocks; give it 1 to {MAX_CLUSTER_BLOCKS} in all"
            ));
        }
        let range = match extent {
            Extent::Exact(range) => range,
            Extent::Strided(0) => self.arrange(bounds, Preferred { blocks: 0, threads: 1 })?,
            Extent::Strided(len) => self.arrange(bounds, prefer(len)?)?,
        };
        check_bounds(range, bounds)?;
        let grid = range.within(limits)?.grid();
        if (0..3).any(|axis| grid[axis] % cluster[axis] != 0) {
            return refuse(format_args!(
                "clusters of {cluster:?} blocks do not divide a grid of {grid:?}; round the grid up"
            ));
        }
        Ok(range)
    }

    /// The range that is nearest to `preferred`, within the kernel's bounds and in whole clusters.
    fn arrange(self, bounds: Bounds, preferred: Preferred) -> Result<NdRange, Error> {
        let threads = match bounds.max_threads {
            0 => preferred.threads,
            most => preferred.threads.min(most),
        };
        let [x, y, z] = self.cluster;
        let grid = [preferred.blocks.div_ceil(x * y * z) * x, y, z];
        Ok(NdRange::from_grid(grid, bounds.required_block().unwrap_or([threads, 1, 1]))?)
    }
}

/// Refuses a cooperative launch of `range`, if no more than `most` of its blocks can run at once.
pub(super) fn check_resident(range: NdRange, most: u32) -> Result<(), Error> {
    let (blocks, threads) = (range.len() / u64::from(range.block_len()), range.block_len());
    if blocks <= most.into() {
        return Ok(());
    }
    refuse(format_args!(
        "a kernel that takes a `Grid` needs all its blocks to run at once, and the launch has {blocks}; \
         launch at most {most} blocks of {threads} threads, or use `Strided`"
    ))
}

fn check_bounds(range: NdRange, bounds: Bounds) -> Result<(), Error> {
    let (block, threads, most) = (range.block(), range.block_len(), bounds.max_threads);
    match bounds.required_block() {
        Some(required) if block != required => refuse(format_args!(
            "the kernel's `block` option asks for blocks of {required:?}, and the launch has \
             {block:?}; launch with that size, or with `Strided`"
        )),
        _ if most != 0 && threads > most => refuse(format_args!(
            "the kernel's `max_threads` is {most}, and the launch has blocks of {threads} threads; \
             use a smaller block, and more blocks"
        )),
        _ => Ok(()),
    }
}

fn refuse<T>(why: fmt::Arguments<'_>) -> Result<T, Error> {
    Err(Error::new(ErrorKind::Shape, why))
}
