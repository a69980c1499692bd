//! Dividing the shared memory that a launch asked for among arrays.

use super::Item;
use super::block::SelectedBlock;
use super::shared::LIMIT;
use crate::algorithm::set_up::{self, Guard, Guarded};
use crate::contract::{Block as _, Platform};
use crate::platform::Selected;
use crate::scope::Block;
use crate::space::Shared;
use crate::value::repr::{encode, type_tag};
use crate::{DeviceAtomic, DeviceCell, Value};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::slice;

/// The block's dynamic shared memory, from which arrays are taken one after another.
///
/// Taking one is a [collective](super#collectives): every thread asks for the same type, length and
/// initial value, and it acts as a barrier. An array starts at its type's alignment, and takes a
/// multiple of 4 bytes.
#[derive(Debug)]
pub struct SharedMemory<'a> {
    start: *mut u8,
    size: usize,
    used: usize,
    borrow: PhantomData<&'a mut [u8]>,
}

impl Item {
    /// Passes `f` the dynamic shared memory that the launch asked for, to divide among arrays.
    ///
    /// It is a [collective](super#collectives), and acts as a barrier before and after `f`. It takes
    /// up to 16 bytes of static shared memory. On a host, a block of one thread has 48 KiB, on its stack.
    ///
    /// # Panics
    ///
    /// If some threads of the block have ended or are at a different call. In a kernel, also if `f`
    /// calls this method again.
    ///
    /// ```
    /// # use device_atomic::Ordering::Relaxed;
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// let slots = 100; // The launch asks for 12 bytes a slot.
    /// item.with_dynamic_shared(|memory| {
    ///     let keys = memory.atomics(slots, u64::MAX);
    ///     let counts = memory.atomics(slots, 0_u32);
    ///     assert_eq!((keys[99].load(Relaxed), counts[0].load(Relaxed)), (u64::MAX, 0));
    /// });
    /// ```
    #[inline]
    #[track_caller]
    pub fn with_dynamic_shared<R>(self, f: impl FnOnce(&mut SharedMemory<'_>) -> R) -> R {
        let call =
            |(start, size)| f(&mut SharedMemory { start, size, used: 0, borrow: PhantomData });
        // Even a block of one thread gets as many bytes as its launch asked for.
        let Some(block) = self.real_block::<SelectedBlock>().or(Selected::block()) else {
            if const { Selected::IS_DEVICE } {
                unreachable!();
            }
            return on_stack(call);
        };
        with_all_dynamic(block, 0, |start, size| call((start, size)))
    }
}

/// Passes `f` the address and size of all the block's dynamic shared memory. It is a collective, and
/// panics unless the threads pass the same `tag`. A tag of 0 is not compared.
#[inline(always)]
#[track_caller]
pub(crate) fn with_all_dynamic<R>(
    block: SelectedBlock,
    tag: u64,
    f: impl FnOnce(*mut u8, usize) -> R,
) -> R {
    let guard = guard(block);
    // SAFETY: there is nothing to write.
    unsafe { guard.open(core::ptr::null_mut(), 0, ()) };
    if tag != 0 {
        guard.agree(tag);
    }
    let (start, size) = block.dynamic_shared();
    let result = f(start, size);
    // The next call may use the bytes as other types, so wait until no thread still holds an array.
    guard.agree(type_tag::<SharedMemory>());
    guard.close();
    result
}

#[inline]
fn on_stack<R>(call: impl FnOnce((*mut u8, usize)) -> R) -> R {
    #[repr(align(16))]
    struct Bytes(MaybeUninit<[u8; LIMIT]>);

    call((Bytes(MaybeUninit::uninit()).0.as_mut_ptr().cast(), LIMIT))
}

/// Every call uses the same guard, because they all use the same memory.
#[inline]
fn guard(block: SelectedBlock) -> Guard<Selected> {
    // SAFETY: the memory is the block's, and only guards use it.
    unsafe { Guard::of(block, block.static_shared::<Guarded<()>, SharedMemory>()) }
}

impl<'a> SharedMemory<'a> {
    /// Takes `len` atomic cells, each holding `initial`.
    ///
    /// # Panics
    ///
    /// If they do not fit, or the block's threads ask for different arrays.
    ///
    /// ```
    /// # use device_atomic::Ordering::Relaxed;
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// item.with_dynamic_shared(|memory| assert!(memory.atomics(3, true)[2].load(Relaxed)));
    /// ```
    #[inline]
    #[track_caller]
    pub fn atomics<T: Value + 'static>(
        &mut self,
        len: usize,
        initial: T,
    ) -> &'a [DeviceAtomic<T, Block, Shared>] {
        // SAFETY: a cell has the layout of its bits, and only this block gets the memory.
        unsafe { self.take(len, encode(initial)) }
    }

    /// Takes `len` plain cells, each holding `initial`.
    ///
    /// # Panics
    ///
    /// In the same cases as [`atomics`](Self::atomics).
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// item.with_dynamic_shared(|memory| {
    ///     // SAFETY: no thread writes the cells.
    ///     assert_eq!(unsafe { memory.cells(3, [1.0, 2.0])[2].read() }, [1.0, 2.0]);
    /// });
    /// ```
    #[inline]
    #[track_caller]
    pub fn cells<T: Copy + Send + 'static>(
        &mut self,
        len: usize,
        initial: T,
    ) -> &'a [DeviceCell<T>] {
        // SAFETY: the cell is transparent.
        unsafe { self.take(len, initial) }
    }

    /// The number of bytes that are still free.
    ///
    /// ```
    /// # let item = device_atomic::launch::NdRange::covering(1, 1).unwrap().item(0).unwrap();
    /// item.with_dynamic_shared(|memory| {
    ///     let before = memory.remaining();
    ///     memory.atomics(5, 0_u8);
    ///     assert_eq!(before - memory.remaining(), 8);
    /// });
    /// ```
    #[inline]
    pub fn remaining(&self) -> usize {
        self.size - self.used
    }

    /// # Safety
    ///
    /// A `Cell` must have the size of a `T`, and the bytes of any `T` must be a valid `Cell`.
    #[inline]
    #[track_caller]
    pub(crate) unsafe fn take<T: Copy, Cell: 'static>(
        &mut self,
        len: usize,
        initial: T,
    ) -> &'a [Cell] {
        let padding = (self.start.addr() + self.used).wrapping_neg() % align_of::<Cell>();
        let offset = self.used + padding;
        // Round up to 4 bytes, because a GPU updates an 8- or 16-bit cell through its whole word.
        let end = len.saturating_mul(size_of::<Cell>()).saturating_add(offset + 3) & !3;
        if end > self.size {
            too_little(end, self.size);
        }
        self.used = end;
        // SAFETY: the cells are aligned, in bounds and in no other array. They are returned only
        // after the whole block has asked for the same ones and has initialized them.
        unsafe {
            let cells = self.start.add(offset);
            match Selected::block() {
                Some(block) => {
                    let tag = type_tag::<Cell>() ^ (offset as u64) << 32 ^ len as u64;
                    guard(block).set_up(tag, cells.cast(), len, initial);
                }
                None => set_up::fill(cells.cast(), len, initial),
            }
            slice::from_raw_parts(cells.cast(), len)
        }
    }
}

#[cold]
#[track_caller]
fn too_little(needed: usize, size: usize) -> ! {
    panic!(
        "these arrays take {needed} bytes of dynamic shared memory, and the block has {size}; \
         ask for more in the launch, or take less"
    )
}
