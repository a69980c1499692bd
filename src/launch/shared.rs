//! Shared arrays whose size is known at compile time.

use super::Item;
use super::block::SelectedBlock;
use crate::algorithm::set_up::{self, Guard, Guarded};
use crate::contract::{Block as _, Platform};
use crate::platform::Selected;
use crate::scope::Block;
use crate::space::Shared;
use crate::value::repr::encode;
use crate::{DeviceAtomic, DeviceCell, Value};
use core::mem::MaybeUninit;

/// The most static shared memory that CUDA gives a block, in bytes.
pub(super) const LIMIT: usize = 48 << 10;

impl Item {
    /// Sets up `N` cells in the block's shared memory, each holding `initial`, and passes them to
    /// `f`.
    ///
    /// It is a [collective](super#collectives), and acts as a barrier before `f` but not after it.
    /// Every thread passes the same `initial`. The launch need not ask for the memory.
    ///
    /// Each closure in the source code gets memory of its own, so calls can be nested. All the
    /// calls in a kernel share 48 KiB. The kernel uses 8 bytes of that, and each call uses another
    /// 8 bytes and any padding on top of its array. A single array that is too large is a compile
    /// error. Several that are too large together cause an error from ptxas, or from the driver
    /// when it loads the PTX.
    ///
    /// # Panics
    ///
    /// If some threads of the block have ended or are at a different call. In a kernel, also if `f`
    /// reaches this same call again, for example by recursion.
    ///
    /// ```
    /// # use device_atomic::{DeviceAtomic, Ordering::Relaxed, scope::Block, space::Shared};
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let odd = item.with_shared(0, |counts: &[DeviceAtomic<u32, Block, Shared>; 2]| {
    ///     for value in item.block_stride(9) {
    ///         counts[value % 2].store_add(1, Relaxed);
    ///     }
    ///     item.barrier();
    ///     counts[1].load(Relaxed)
    /// });
    /// assert_eq!(odd, 4);
    /// ```
    #[doc(alias("__shared__", "local_accessor"))]
    #[inline]
    #[track_caller]
    pub fn with_shared<T: Value, const N: usize, R>(
        self,
        initial: T,
        f: impl FnOnce(&[DeviceAtomic<T, Block, Shared>; N]) -> R,
    ) -> R {
        // SAFETY: a cell has the layout of its bits, and only this block gets the memory.
        unsafe { self.with_array(encode(initial), f) }
    }

    /// [`with_shared`](Self::with_shared) for plain data.
    ///
    /// If every cell is written before it is read, pass `MaybeUninit::uninit()` to skip the initial
    /// stores.
    ///
    /// ```
    /// # use device_atomic::DeviceCell;
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let (mine, last) = (item.local_index() as usize, item.range().block_len() as usize - 1);
    /// // SAFETY: each thread writes a cell of its own, and none reads before the barrier.
    /// let opposite = item.with_shared_cells(0.0, |cells: &[DeviceCell<f32>; 1024]| unsafe {
    ///     cells[mine].write(1.5);
    ///     item.barrier();
    ///     cells[last - mine].read()
    /// });
    /// assert_eq!(opposite, 1.5);
    /// ```
    #[inline]
    #[track_caller]
    pub fn with_shared_cells<T: Copy + Send, const N: usize, R>(
        self,
        initial: T,
        f: impl FnOnce(&[DeviceCell<T>; N]) -> R,
    ) -> R {
        // SAFETY: the cell is transparent.
        unsafe { self.with_array(initial, f) }
    }

    /// # Safety
    ///
    /// A `Cell` must have the size of a `T`, and the bytes of any `T` must be a valid `Cell`.
    #[inline]
    #[track_caller]
    pub(crate) unsafe fn with_array<T: Copy, Cell, const N: usize, R, F>(
        self,
        initial: T,
        f: F,
    ) -> R
    where
        F: FnOnce(&[Cell; N]) -> R,
    {
        // A platform may take 8 more bytes for the set-up's counter.
        const { require_room(size_of::<Guarded<[Cell; N]>>() + 8) };
        let block = self.real_block::<SelectedBlock>();
        let Some(block) = block else {
            if const { Selected::IS_DEVICE } {
                unreachable!();
            }
            // SAFETY: the caller's promise.
            return unsafe { on_stack(initial, f) };
        };
        let memory = block.static_shared::<Guarded<[Cell; N]>, F>();
        // SAFETY: the memory belongs to this call, and `f` gets it only after the whole block has
        // initialized it.
        unsafe {
            let (cells, guard) = (&raw mut (*memory).value, Guard::<Selected>::of(block, memory));
            guard.open(cells.cast(), N, initial);
            let result = f(&*cells);
            guard.close();
            result
        }
    }
}

/// # Safety
///
/// The same as for [`Item::with_array`].
#[inline]
#[track_caller]
unsafe fn on_stack<T: Copy, Cell, const N: usize, R>(
    initial: T,
    f: impl FnOnce(&[Cell; N]) -> R,
) -> R {
    let mut cells = MaybeUninit::<[Cell; N]>::uninit();
    // SAFETY: the caller's promise, and every cell is written first.
    unsafe {
        set_up::fill(cells.as_mut_ptr().cast(), N, initial);
        f(cells.assume_init_ref())
    }
}

/// Fails the build if `bytes` do not fit. A panic in a constant cannot format a number, so this
/// writes the digits into the message itself.
const fn require_room(mut bytes: usize) {
    if bytes <= LIMIT {
        return;
    }
    let mut message = *b"device-atomic: a block has 49152 bytes of static shared memory; use a \
        smaller array, or `with_dynamic_shared`. With its guard, this one takes                     ";
    let mut digit = message.len() - 20 + bytes.ilog10() as usize;
    while bytes > 0 {
        message[digit] = b'0' + (bytes % 10) as u8;
        (digit, bytes) = (digit - 1, bytes / 10);
    }
    if let Ok(message) = core::str::from_utf8(message.trim_ascii_end()) {
        panic!("{}", message);
    }
}
