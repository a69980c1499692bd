//! One launch: checking its arguments, and handing it to a back end.

use super::backend::Backend;
use super::scatter::Cells;
use super::{Buffer, Error, ErrorKind, Executor, Shape, Slice};
use crate::abi::{Address, Declaration, Pair, Raw, Span};
use crate::launch::{GridState, Item, NdRange};
use core::fmt;

/// The unit in which a GPU reads and writes memory. The barrier's state has one to itself.
const SECTOR: usize = 32;

type Workspace = Pair<Address<GridState>, Pair<Span<u64>, Span<f32>>>;

/// What `#[kernel]` tells an executor of a kernel.
pub struct Kernel {
    /// The kernel as the host's build sees it.
    pub declaration: Declaration,
    /// Whether it takes a `Grid`, so that all its blocks must run at once.
    pub is_cooperative: bool,
    /// Whether its grid is a `GridScatter`, for which the launch picks the memory.
    pub scatters: bool,
    /// The PTX that best suits a compute capability, or why there is none.
    pub ptx_for: fn(u32) -> Result<&'static str, &'static str>,
}

/// Gives the PTX of the package that declares the kernel `K`.
///
/// Each kernel implements it for [`Kernel`]. rustc puts all the methods of one type in one codegen
/// unit, where equal constants are merged. So a crate holds its PTX once, and not once for each module.
pub trait Builds<K> {
    /// See [`Kernel::ptx_for`].
    fn ptx_for(sm: u32) -> Result<&'static str, &'static str>;
}

impl Kernel {
    /// Says which kernel `error` is about.
    pub(super) fn refuse(&self, error: Error) -> Error {
        error.within(format_args!("cannot launch `{}`", self.declaration.path))
    }
}

/// A [`Raw`] value of any type.
pub trait Pieces {
    /// Visits the address of each of the entry point's parameters that it stands for.
    #[cfg(any(feature = "cudarc", device_atomic_platform = "sim"))]
    fn visit(&self, visit: &mut dyn FnMut(*const u8));
}

impl<R: Raw> Pieces for R {
    #[cfg(any(feature = "cudarc", device_atomic_platform = "sim"))]
    fn visit(&self, visit: &mut dyn FnMut(*const u8)) {
        self.__pieces(crate::abi::DEPTH, visit);
    }
}

/// A launch whose arguments are being checked. A library's own
/// [`Parameter::send`](crate::kernel::Parameter::send) passes it on to the built-in ones.
pub struct Launch<'a> {
    executor: &'a Executor,
    kernel: &'static Kernel,
    /// How many arguments have been sent.
    sent: usize,
    /// The memory behind the kernel's `Grid`. On a card it is the card's own, which is locked.
    workspace: Option<[Buffer<u64>; 3]>,
    cells: Cells,
    #[cfg(feature = "cudarc")]
    card_workspace: Option<std::sync::MutexGuard<'a, super::cuda::Workspace>>,
    #[cfg(feature = "cudarc")]
    loans: std::vec::Vec<super::cuda::Loan>,
    #[cfg(device_atomic_platform = "sim")]
    buffers: std::vec::Vec<crate::sim::LentBuffer>,
}

impl<'a> Launch<'a> {
    #[doc(hidden)]
    #[inline]
    pub fn __new(executor: &'a Executor, kernel: &'static Kernel) -> Self {
        Self {
            executor,
            kernel,
            sent: 0,
            workspace: None,
            cells: Cells::default(),
            #[cfg(feature = "cudarc")]
            card_workspace: None,
            #[cfg(feature = "cudarc")]
            loans: std::vec::Vec::new(),
            #[cfg(device_atomic_platform = "sim")]
            buffers: std::vec::Vec::new(),
        }
    }

    /// Takes the result of sending the next argument, and names its parameter in any error.
    #[doc(hidden)]
    #[inline]
    pub fn __sent<R>(&mut self, sent: Result<R, Error>) -> Result<R, Error> {
        let name = self.kernel.declaration.parameters[self.sent].name;
        self.sent += 1;
        sent.map_err(|error| self.kernel.refuse(error.within(format_args!("argument `{name}`"))))
    }

    #[doc(hidden)]
    pub fn __range(self, shape: Shape) -> Result<NdRange, Error> {
        match &*self.executor.0 {
            Backend::Cpu(threads) => threads.range(self.kernel, shape),
            #[cfg(feature = "cudarc")]
            Backend::Cuda(card) => card.range(self.kernel, shape),
            #[cfg(device_atomic_platform = "sim")]
            Backend::Sim(simulated) => simulated.range(self.kernel, shape),
        }
    }

    /// Runs the kernel: through its entry point with `raws`, or through `call` on the host.
    ///
    /// # Safety
    ///
    /// `raws` must be what was sent, and the arguments must stay borrowed until this returns. `call`
    /// must be safe to call once for each thread of the launch.
    #[doc(hidden)]
    #[track_caller]
    pub unsafe fn __run(
        self,
        shape: Shape,
        #[cfg_attr(
            not(any(feature = "cudarc", device_atomic_platform = "sim")),
            expect(unused_variables)
        )]
        raws: &[&dyn Pieces],
        call: impl Fn(Item) + Send + Sync + 'static,
    ) -> Result<(), Error> {
        match &*self.executor.0 {
            Backend::Cpu(threads) => threads.launch(self.kernel, shape, call),
            // SAFETY: the caller's promise.
            #[cfg(feature = "cudarc")]
            Backend::Cuda(card) => unsafe { card.launch(self.kernel, shape, raws, &self.loans) },
            // SAFETY: the caller's promise.
            #[cfg(device_atomic_platform = "sim")]
            Backend::Sim(simulated) => unsafe {
                simulated.launch(self.kernel, shape, (&call, raws), &self.buffers)
            },
        }
    }

    /// The memory for the `Grid` or `GridScatter` of a launch with this `shape`: the barrier's state, the
    /// scratch memory, and the `f32` totals.
    pub(crate) fn workspace(&mut self, shape: Shape) -> Result<Workspace, Error> {
        let is_second = self.workspace.is_some();
        #[cfg(feature = "cudarc")]
        let is_second = is_second || self.card_workspace.is_some();
        if is_second || !self.kernel.is_cooperative {
            let why = "a kernel takes at most one grid, by the name `Grid` or `GridScatter`; pass copies \
                       of it on from there";
            return Err(Error::new(ErrorKind::Shape, why));
        }
        let (scratch, totals) = match self.kernel.scatters {
            true => (
                shape.scratch_bytes.unwrap_or_else(|| self.scratch_bytes(shape)),
                self.cells.halves,
            ),
            false => (0, 0),
        };
        // With no scratch memory a scatter is only slower, so running out of it is no error.
        let scratch = scratch / SECTOR * SECTOR;
        match self.allocate_workspace(scratch, totals) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                self.allocate_workspace(0, totals)
            }
            result => result,
        }
    }

    fn scratch_bytes(&self, _shape: Shape) -> usize {
        match &*self.executor.0 {
            // A CPU's caches serve it better than lists would.
            Backend::Cpu(_) => 0,
            #[cfg(feature = "cudarc")]
            Backend::Cuda(card) => {
                self.cells.scratch_bytes(_shape, card.cache_bytes, card.memory_bytes)
            }
            #[cfg(device_atomic_platform = "sim")]
            Backend::Sim(_) => super::sim::SCRATCH_BYTES,
        }
    }

    fn allocate_workspace(&mut self, scratch: usize, totals: usize) -> Result<Workspace, Error> {
        let sizes = [SECTOR, scratch, totals.saturating_mul(4)];
        let starts: [*mut u8; 3] = match &*self.executor.0 {
            #[cfg(feature = "cudarc")]
            Backend::Cuda(card) => {
                let workspace = card.workspace(sizes.into_iter().fold(0, usize::saturating_add))?;
                let start = self.card_workspace.insert(workspace).start;
                [0, SECTOR, SECTOR + scratch].map(|offset| start.wrapping_add(offset))
            }
            // With a buffer for each, the simulator checks the bounds of each.
            _ => {
                let zeros = |part: usize| self.executor.zeros::<u64>(sizes[part].div_ceil(8));
                let (buffers, mut starts) =
                    ([zeros(0)?, zeros(1)?, zeros(2)?], [core::ptr::null_mut(); 3]);
                for (start, buffer) in starts.iter_mut().zip(&buffers) {
                    *start = self.lend::<u64, _>(buffer, None)?.0.cast();
                }
                self.workspace = Some(buffers);
                starts
            }
        };
        let (scratch, totals) =
            (Pair(Address(starts[1].cast()), scratch / 8), Pair(Address(starts[2].cast()), totals));
        Ok(Pair(Address(starts[0].cast()), Pair(scratch, totals)))
    }

    /// The address of `buffer`, for a kernel that views each value as a `Cell`. It must have `len`
    /// values, if that is given.
    pub(crate) fn lend<Cell, T>(
        &mut self,
        buffer: &Slice<T>,
        len: Option<usize>,
    ) -> Result<Address<T>, Error> {
        const {
            assert!(
                size_of::<Cell>() == size_of::<T>(),
                "device-atomic: this `Custom` type is not the size of its `Bits`, so a buffer of it \
                 cannot be viewed as cells; pad the type"
            );
        }
        let region = buffer.region();
        self.executor.check_owner(&region.executor)?;
        if let Some(len) = len.filter(|&len| len != region.len) {
            let why = std::format!(
                "the kernel takes a buffer of length {len}, and this one has length {}; \
                 pass one of that length, or a part of a longer one",
                region.len
            );
            return Err(Error::new(ErrorKind::Length, why));
        }
        if !region.start.cast::<Cell>().is_aligned() {
            let align = align_of::<Cell>();
            let why =
                std::format!("the memory is not aligned to {align} bytes; copy it to a `Buffer`");
            return Err(Error::new(ErrorKind::Layout, why));
        }
        #[cfg(feature = "cudarc")]
        self.loans.extend(region.loan);
        #[cfg(device_atomic_platform = "sim")]
        if let Backend::Sim(_) = &*self.executor.0 {
            let name = self.kernel.declaration.parameters[self.sent].name;
            let (start, len, element) = (region.start.cast(), region.len, size_of::<T>());
            self.buffers.push(crate::sim::LentBuffer {
                name,
                start,
                len,
                element,
                has_atomics: false,
            });
        }
        Ok(Address(region.start))
    }

    /// [`lend`](Self::lend) for atomics, which a GPU updates through whole words.
    pub(crate) fn lend_atomics<Cell, T>(
        &mut self,
        buffer: &Slice<T>,
        len: Option<usize>,
    ) -> Result<Address<T>, Error> {
        #[cfg(feature = "cudarc")]
        if size_of::<T>() < 4 && buffer.region().loan.is_some_and(|loan| !loan.is_whole_words) {
            let why = "a GPU updates an 8- or 16-bit cell through the 4 bytes round it, and this \
                       `CudaSlice` starts or ends inside such a word; pad it to a multiple of 4 bytes";
            return Err(Error::new(ErrorKind::Layout, why));
        }
        let address = self.lend::<Cell, T>(buffer, len)?;
        self.cells.note(buffer.len(), size_of::<T>());
        #[cfg(device_atomic_platform = "sim")]
        self.buffers.last_mut().into_iter().for_each(|buffer| buffer.has_atomics = true);
        Ok(address)
    }
}

impl fmt::Debug for Launch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Launch");
        fields.field("kernel", &self.kernel.declaration.path).field("executor", self.executor);
        fields.finish_non_exhaustive()
    }
}
