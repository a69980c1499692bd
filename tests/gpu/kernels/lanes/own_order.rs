//! A thread's accesses to one cell keep their program order, even if another lane performs one of
//! them.

use super::Job;
use core::hint::black_box;
use device_atomic::Ordering::Relaxed;
use device_atomic::scope::Block;
use device_atomic::{AppendBuffer, AppendState, ContendedSlice, DeviceAtomic, Float, Number};

#[cfg(any(not(target_arch = "nvptx64"), target_feature = "sm_90"))]
pub type Widest = u128;
#[cfg(all(target_arch = "nvptx64", not(target_feature = "sm_90")))]
pub type Widest = i64;

/// A type that holds 0 to 255 exactly.
pub trait Count: Number + PartialOrd + From<u8> {}

impl<T: Number + PartialOrd + From<u8>> Count for T {}

/// Four cells for each warp in a block of up to 1,024 threads. A warp counts in the first of its
/// four.
type Cells<T> = [DeviceAtomic<T, Block>; 128];

/// Runs `test` on cells in global memory, and then in shared memory.
#[inline(always)]
fn in_both_spaces<T: Count>(job: Job, test: impl Fn(&[DeviceAtomic<T, Block>])) {
    let first = 4 * (job.item.local_index() / 32) as usize;
    // SAFETY: only this block uses the cells, and the markers do not change their layout.
    let mine = |cells: *const ()| unsafe { &(&*cells.cast::<Cells<T>>())[first..first + 4] };
    test(mine(job.cells::<T, 128>().as_ptr().cast()));
    job.item.with_shared(T::from(0), |cells: &[DeviceAtomic<T, _, _>; 128]| {
        test(mine(cells.as_ptr().cast()));
    });
}

/// Tests each of the `ways` in which `add` can add `unit`, with all lanes taking part and with only
/// some. Each lane follows its add with a load, or with a store of zero.
#[inline(always)]
fn each_way<T: Count>(
    job: Job,
    cell: &DeviceAtomic<T, Block>,
    ways: u32,
    unit: T,
    add: impl Fn(u32),
) {
    let (thread, zero) = (job.item.local_index(), T::from(0));
    // Hide the count from the compiler, which would otherwise copy every way into every round.
    for round in 0..black_box(4 * ways) {
        let (then_stores, takes_part) =
            (round % 2 == 1, round % 4 < 2 || !thread.is_multiple_of(3));
        if takes_part {
            let before = cell.load(Relaxed);
            add(round / 4);
            if !then_stores {
                job.check(cell.load(Relaxed) > before);
            } else if thread % 32 != 31 {
                cell.store(zero, Relaxed);
            }
        }
        job.item.barrier();
        // Every lane but the last stores zero after its add, so only that lane's add can remain.
        job.check(!then_stores || !takes_part || cell.load(Relaxed) <= unit);
        job.item.barrier();
        cell.store(zero, Relaxed);
        job.item.barrier();
    }
}

/// A merged max is seen by a later load, and a plain one by a later merged read.
#[inline(always)]
fn extremes<T: Count>(job: Job, cell: &DeviceAtomic<T, Block>) {
    let [low, high] = [1, 101].map(|least| T::from(least + job.item.local_index() as u8 % 32));
    cell.contended().store_max(low);
    job.check(cell.load(Relaxed) >= low);
    cell.store_max(high, Relaxed);
    job.check(cell.contended().fetch_max(low) >= high);
    job.check(cell.contended().update(|old| old) >= high);
}

pub fn integers<T: Count + core::ops::Add<Output = T>>(job: Job) {
    in_both_spaces(
        job,
        #[cfg_attr(not(unoptimized), inline(always))]
        |cells| {
            let (hot, one) = (cells[0].contended(), T::from(1));
            each_way(job, &cells[0], 3, one, |way| match way {
                0 => hot.store_add(one),
                1 => _ = hot.fetch_add(one),
                _ => hot.store_update(|old| old + one),
            });
            extremes(job, &cells[0]);
        },
    );
}

pub fn floats<T: Count + Float>(job: Job) {
    in_both_spaces(
        job,
        #[cfg_attr(not(unoptimized), inline(always))]
        |cells| {
            add_floats(job, cells, T::from(1));
            extremes(job, &cells[0]);
        },
    );
}

/// The operands are too small for the `f32` instruction even when a whole warp's are merged, so
/// every add uses a compare-exchange loop.
pub fn tiny(job: Job) {
    in_both_spaces(job, |cells| add_floats(job, cells, f32::from_bits(3)));
}

#[cfg_attr(not(unoptimized), inline(always))]
fn add_floats<T: Count + Float>(job: Job, cells: &[DeviceAtomic<T, Block>], unit: T) {
    let (hot, slice) = (cells[0].contended(), ContendedSlice::new(cells));
    each_way(job, &cells[0], 5, unit, |way| match way {
        0 => hot.store_add(unit),
        1 => _ = hot.fetch_add(unit),
        2 => cells[0].store_add(unit, Relaxed),
        3 => slice.store_add(0, unit),
        _ => slice.store_add_array(0, [unit; 4]),
    });
}

pub fn append(job: Job) {
    let state = job.cells::<u64, 2>().as_ptr().cast_mut().cast::<AppendState>();
    // SAFETY: the state starts as zeros and is the block's own, and the values take no room.
    let buffer = unsafe { AppendBuffer::from_raw_parts(core::ptr::dangling_mut(), 1 << 20, state) };
    let first = buffer.push(());
    let _ = buffer.push(());
    let third = buffer.extend_from_slice(&[(); 3]);
    job.check(first.is_ok_and(|first| third.is_ok_and(|third| third >= first + 2)));
}

/// The control: the first lane adds for its warp, but the other lanes do not wait for it.
pub fn control(job: Job) {
    let lanes = job.item.warp();
    let cell = &job.cells::<u16, 32>()[lanes.index() as usize];
    let before = cell.load(Relaxed);
    lanes.sync();
    if lanes.lane() == 0 {
        let _ = cell.try_wait_until(Relaxed, 8, |_| false);
        cell.store_add(1, Relaxed);
    } else {
        job.check(cell.load(Relaxed) > before);
    }
}
