//! Barriers and shared memory.

use super::Job;
use device_atomic::scope::Block;
use device_atomic::space::Shared;
use device_atomic::{DeviceAtomic, DeviceCell, Ordering::Relaxed};

type Array<T, const N: usize> = [DeviceAtomic<T, Block, Shared>; N];

pub fn barriers(job: Job) {
    let ((thread, threads), [arrived]) = (job.thread(), job.cells::<u32, 1>());
    for round in 1..4 {
        arrived.store_add(1, Relaxed);
        job.item.barrier();
        job.check(arrived.load(Relaxed) == round * threads);
        job.check(job.item.barrier_count(thread.is_multiple_of(round)) == threads.div_ceil(round));
    }
    job.check(job.item.barrier_any(thread == threads - 1) && !job.item.barrier_any(false));
    job.check(job.item.barrier_all(true) && !job.item.barrier_all(thread != threads - 1));
}

/// The control: [`barriers`] without a barrier. The last thread is delayed, so that others miss it.
pub fn control(job: Job) {
    let ((thread, threads), [arrived]) = (job.thread(), job.cells::<u32, 1>());
    if thread == threads - 1 {
        let _ = arrived.try_wait_until(Relaxed, 8, |_| false);
    }
    arrived.store_add(1, Relaxed);
    job.check(arrived.load(Relaxed) == threads);
}

/// Whether all the cells in this thread's share of `cells` hold `value`.
fn all_hold<T: device_atomic::Value + PartialEq>(
    job: Job,
    cells: &[DeviceAtomic<T, Block, Shared>],
    value: T,
) -> bool {
    // Read backwards, so that the thread reads cells that other threads wrote.
    job.item
        .block_stride(cells.len())
        .all(|index| cells[cells.len() - 1 - index].load(Relaxed) == value)
}

/// Four shared arrays are in use at once, two of them of the same type. Each round must initialize
/// them again.
pub fn arrays(job: Job) {
    #[derive(Clone, Copy, PartialEq)]
    #[repr(align(16))]
    struct Wide([u32; 4]);

    let (item, (thread, threads)) = (job.item, job.thread());
    for round in 0..core::hint::black_box(3) {
        item.with_shared(round, |first: &Array<u32, 70>| {
            item.with_shared(100 + round, |second: &Array<u32, 70>| {
                item.with_shared(true, |flags: &Array<bool, 5>| {
                    item.with_shared_cells(Wide([7; 4]), |wide: &[DeviceCell<Wide>; 1024]| {
                        let [mine, opposite] =
                            [thread, threads - 1 - thread].map(|at| &wide[at as usize]);
                        // SAFETY: each thread writes only its own cell, between two barriers.
                        unsafe {
                            job.check(opposite.read() == Wide([7; 4]));
                            item.barrier();
                            mine.write(Wide([thread, round, 1, 2]));
                            item.barrier();
                            job.check(opposite.read() == Wide([threads - 1 - thread, round, 1, 2]));
                        }
                    });
                    job.check(all_hold(job, flags, true));
                });
                job.check(all_hold(job, first, round) && all_hold(job, second, 100 + round));
                item.barrier();
                item.block_stride(70).for_each(|index| second[index].store(999, Relaxed));
            });
            first[0].store_add(1, Relaxed);
            item.barrier();
            job.check(
                first[0].load(Relaxed) == round + threads && first[69].load(Relaxed) == round,
            );
        });
    }
}

/// One `with_shared` call, reached through both arms of a branch, gives all threads the same array.
/// Two counting barriers are reached through both arms too.
pub fn branches(job: Job) {
    #[inline(always)]
    fn total(job: Job, amount: u32) -> u32 {
        job.item.with_shared(0, |[sum]| {
            sum.store_add(amount, Relaxed);
            job.item.barrier();
            sum.load(Relaxed)
        })
    }

    let ((thread, threads), [odd, even]) = (job.thread(), job.cells::<u32, 2>());
    let expected = threads + 2 * (threads / 2);
    if thread % 2 == 1 {
        odd.store_add(1, Relaxed);
        job.check(total(job, 3) == expected);
        job.check(even.load(Relaxed) == threads.div_ceil(2));
        let [all, odd] = [true, true].map(|vote| job.item.barrier_count(vote));
        job.check(all == threads && odd == threads / 2);
    } else {
        even.fetch_add(1, Relaxed);
        job.check(total(job, 1) == expected);
        job.check(odd.load(Relaxed) == threads / 2);
        job.check(job.item.barrier_count(true) == threads);
        job.check(job.item.barrier_count(false) == threads / 2);
    }
}

/// Divides dynamic shared memory into arrays, and then reuses the same bytes as another type.
pub fn dynamic(job: Job) {
    let (item, (_, threads)) = (job.item, job.thread());
    item.with_dynamic_shared(|memory| {
        let size = memory.remaining();
        let (bytes, wide) = (memory.atomics(5, 9_u8), memory.atomics(40, u64::MAX));
        let (nothing, plain) = (memory.atomics(0, 1_u32), memory.cells(3, [1.5_f32; 3]));
        job.check(size - memory.remaining() == 8 + 320 + 36 && nothing.is_empty());
        item.with_shared(0_u32, |fixed: &Array<u32, 40>| job.check(all_hold(job, fixed, 0)));
        job.check(all_hold(job, bytes, 9) && all_hold(job, wide, u64::MAX));
        // SAFETY: no thread writes the cells.
        job.check(unsafe { plain[2].read() } == [1.5; 3]);
    });
    item.with_dynamic_shared(|memory| {
        let counts = memory.atomics(super::DYNAMIC_BYTES as usize / 4, 0_u32);
        counts[1].store_add(1, Relaxed);
        item.barrier();
        job.check(counts[1].load(Relaxed) == threads && all_hold(job, &counts[2..], 0));
    });
}
