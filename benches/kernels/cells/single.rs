//! One kernel for each row and API, named `ROW_plain` and `ROW_tuned`.

use super::operand::{TINY, bit, grow, level, random, sign, step};
use super::stream::{self, hash};
use device_atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use device_atomic::launch::{self, Item};
use device_atomic::scope::{Block, Device};
use device_atomic::space::Shared;
use device_atomic::{ContendedSlice, DeviceAtomic, Value};
use half::f16;

/// What every kernel is given.
struct Job<T> {
    cells: *mut T,
    addresses: u32,
    operations: u32,
    /// The Zipf rows' index for each operation.
    indices: *const u32,
    /// One for each thread: the sum of the results that it used.
    sums: *mut u64,
}

/// This thread's index in the grid, and the number of threads in the grid.
#[inline]
pub fn thread() -> (u32, u32) {
    let item = Item::current();
    let [block, grid] = [item.range().block()[0], item.range().grid()[0]];
    (item.block_id()[0] * block + item.local_id()[0], grid * block)
}

/// A strided loop that counts in 32 bits, as the peer's loops do.
#[inline]
fn stride(mut i: u32, step: u32, end: u32, mut body: impl FnMut(u32)) {
    while i < end {
        body(i);
        i += step;
    }
}

impl<T: Value> Job<T> {
    /// Runs this thread's share of the operations.
    #[inline]
    fn each(&self, operation: impl FnMut(u32)) {
        let (first, threads) = thread();
        stride(first, threads, self.operations, operation);
    }

    /// [`each`](Self::each), for an operation with a result.
    #[inline]
    fn sum(&self, mut operation: impl FnMut(u32) -> u64) {
        let mut sum = 0_u64;
        self.each(|i| sum = sum.wrapping_add(operation(i)));
        // SAFETY: the launcher gives each thread a slot.
        unsafe { self.sums.add(thread().0 as usize).write(sum) }
    }

    #[inline]
    fn index(&self, i: u32) -> usize {
        // SAFETY: the launcher passes one address or more.
        unsafe { hash(i).checked_rem(self.addresses).unwrap_unchecked() as usize }
    }

    /// The cell at `index`. There is no bounds check, as the peer has none.
    #[inline]
    fn at(&self, index: usize) -> &DeviceAtomic<T, Device> {
        // SAFETY: every index is within the launcher's buffer, which only this GPU uses.
        unsafe { &DeviceAtomic::from_raw_parts(self.cells.add(index), 1)[0] }
    }

    #[inline]
    fn cell(&self, i: u32) -> &DeviceAtomic<T, Device> {
        self.at(self.index(i))
    }

    #[inline]
    fn zipf(&self, i: u32) -> &DeviceAtomic<T, Device> {
        // SAFETY: the Zipf rows have an index for each operation.
        self.at(unsafe { self.indices.add(i as usize).read() } as usize)
    }

    /// The first `len` cells.
    #[inline]
    fn first(&self, len: u32) -> &[DeviceAtomic<T, Device>] {
        // SAFETY: as for `at`.
        unsafe { DeviceAtomic::from_raw_parts(self.cells, len as usize) }
    }
}

impl<T: Value + Default> Job<T> {
    /// Runs the operations on cells in the block's shared memory, and then copies those to the
    /// block's part of the buffer.
    #[inline]
    fn in_shared(&self, operation: impl Fn(&DeviceAtomic<T, Block, Shared>, u32)) {
        let item = Item::current();
        let (len, block) = (self.addresses, item.block_id()[0]);
        let (first, step) = (item.local_id()[0], item.range().block()[0]);
        // SAFETY: the launcher asks for `len` cells, and gives each block as many in the buffer.
        unsafe {
            let own = |k| launch::shared::<T>().get_unchecked(k as usize);
            stride(first, step, len, |k| own(k).store(T::default(), Relaxed));
            launch::barrier();
            self.each(|i| operation(own(self.index(i) as u32), i));
            launch::barrier();
            stride(first, step, len, |k| {
                self.cells.add((block * len + k) as usize).write(own(k).load(Relaxed))
            });
        }
    }
}

macro_rules! kernels {
    ($($name:ident: $value:ty = |$job:ident| $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "ptx-kernel" fn $name(
            cells: *mut $value,
            addresses: u32,
            operations: u32,
            indices: *const u32,
            sums: *mut u64,
        ) {
            let $job = Job { cells, addresses, operations, indices, sums };
            $body
        }
    )*};
}

kernels! {
    u32_add_plain: u32 = |job| job.each(|i| job.cell(i).store_add(random(i), Relaxed));
    u32_add_tuned: u32 = |job| job.each(|i| job.cell(i).contended().store_add(random(i)));
    ticket_plain: u32 = |job| job.sum(|i| job.cell(i).fetch_add(1, Relaxed).into());
    ticket_tuned: u32 = |job| job.sum(|i| job.cell(i).contended().fetch_add(1).into());
    f32_add_plain: f32 = |job| job.each(|i| job.cell(i).store_add(step(i, 0), Relaxed));
    f32_add_tuned: f32 = |job| job.each(|i| job.cell(i).contended().store_add(step(i, 0)));
    max_random_plain: f32 = |job| job.each(|i| job.cell(i).store_max(level(i), Relaxed));
    max_random_tuned: f32 = |job| job.each(|i| job.cell(i).contended().store_max(level(i)));
    max_rising_plain: f32 = |job| job.each(|i| job.cell(i).store_max(i as f32, Relaxed));
    max_rising_tuned: f32 = |job| job.each(|i| job.cell(i).contended().store_max(i as f32));
    u8_or_plain: u8 = |job| job.each(|i| job.cell(i).store_or(bit(i), Relaxed));
    u8_or_tuned: u8 = |job| job.each(|i| job.cell(i).contended().store_or(bit(i)));
    u16_add_plain: u16 = |job| job.each(|i| job.cell(i).store_add(random(i) as u16, Relaxed));
    u16_add_tuned: u16 = |job| job.each(|i| job.cell(i).contended().store_add(random(i) as u16));
    f16_add_plain: f16 = |job| job.each(|i| job.cell(i).store_add(sign(i), Relaxed));
    f16_add_tuned: f16 = |job| {
        // Padded to whole words, as the docs advise.
        let cells = ContendedSlice::new(job.first(job.addresses.next_multiple_of(2)));
        job.each(|i| cells.store_add(job.index(i), sign(i)))
    };
    vector_plain: f32 = |job| job.each(|i| {
        for lane in 0..4 {
            job.at(4 * job.index(i) + lane as usize).store_add(step(i, lane), Relaxed);
        }
    });
    vector_tuned: f32 = |job| {
        let cells = ContendedSlice::new(job.first(4 * job.addresses));
        job.each(|i| cells.store_add_array(4 * job.index(i), [0, 1, 2, 3].map(|lane| step(i, lane))))
    };
    update_plain: f32 = |job| job.each(|i| _ = job.cell(i).update(Relaxed, Relaxed, grow));
    update_tuned: f32 = |job| job.each(|i| job.cell(i).contended().store_update(grow));

    tiny_plain: f32 = |job| job.each(|i| job.cell(i).store_add(TINY, Relaxed));
    tiny_tuned: f32 = |job| job.each(|i| job.cell(i).contended().store_add(TINY));
    flushing_plain: f32 = |job| job.each(|i| job.cell(i).store_add_flushing(step(i, 0), Relaxed));
    flushing_tuned: f32 = |job| job.each(|i| job.cell(i).contended().store_add_flushing(step(i, 0)));
    four_flushing_plain: f32 = |job| job.each(|i| {
        for lane in 0..4 {
            job.at(4 * job.index(i) + lane as usize).store_add_flushing(step(i, lane), Relaxed);
        }
    });
    float4_flushing_plain: f32 = |job| {
        let cells = ContendedSlice::new(job.first(4 * job.addresses));
        job.each(|i| cells.store_add_array_flushing(4 * job.index(i), [0, 1, 2, 3].map(|lane| step(i, lane))))
    };
    shared_u32_plain: u32 = |job| job.in_shared(|cell, i| cell.store_add(random(i), Relaxed));
    shared_u32_tuned: u32 = |job| job.in_shared(|cell, i| cell.contended().store_add(random(i)));
    shared_f32_plain: f32 = |job| job.in_shared(|cell, i| cell.store_add(step(i, 0), Relaxed));
    shared_f32_tuned: f32 = |job| job.in_shared(|cell, i| cell.contended().store_add(step(i, 0)));
    zipf_u32_plain: u32 = |job| job.each(|i| job.zipf(i).store_add(random(i), Relaxed));
    zipf_u32_tuned: u32 = |job| job.each(|i| job.zipf(i).contended().store_add(random(i)));
    zipf_f32_plain: f32 = |job| job.each(|i| job.zipf(i).store_add(step(i, 0), Relaxed));
    zipf_f32_tuned: f32 = |job| job.each(|i| job.zipf(i).contended().store_add(step(i, 0)));
    known_u32_plain: u32 = |job| job.each(|i| job.at(0).store_add(random(i), Relaxed));
    known_u32_tuned: u32 = |job| job.each(|i| job.at(0).contended().store_add(random(i)));
    known_f32_plain: f32 = |job| job.each(|i| job.at(0).store_add(step(i, 0), Relaxed));
    known_f32_tuned: f32 = |job| job.each(|i| job.at(0).contended().store_add(step(i, 0)));
    acquire_plain: u32 = |job| job.sum(|i| job.cell(i).fetch_add(1, Acquire).into());
    release_plain: u32 = |job| job.sum(|i| job.cell(i).fetch_add(1, Release).into());
    seq_cst_plain: u32 = |job| job.sum(|i| job.cell(i).fetch_add(1, SeqCst).into());

    // This kernel is not timed. It uses no atomics, so it can check the results of those that do.
    // SAFETY: the launcher passes the buffer's length in words as the number of operations.
    digest: u32 = |job| job.sum(|i| stream::digest(i, unsafe { job.cells.add(i as usize).read() }));
}
