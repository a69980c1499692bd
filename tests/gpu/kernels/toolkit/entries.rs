//! Each kernel trusts its test to pass buffers of the sizes that it uses.

use core::slice;
use device_atomic::launch::{Item, NdRange, RangeError};
use device_atomic::{AppendBuffer, AppendState, DeviceAtomic, Ordering::Relaxed, fill_grid};

/// Lets the examples below build for sm_60 too.
mod launch {
    pub use device_atomic::launch::shared;

    #[allow(unused_unsafe, reason = "the barrier is safe from sm_70 on")]
    pub fn barrier() {
        // SAFETY: only one test reaches a barrier with a diverged warp, and only from sm_70 on.
        unsafe { device_atomic::launch::barrier() }
    }
}

// The next three are the examples of the device-only items, word for word.

/// Leaves the number of threads in the launch in `count`, which starts at 0.
fn count_threads(count: &DeviceAtomic<u64>) {
    count.store_max(Item::current().index() + 1, Relaxed);
}

/// How many threads of the block pass `true`. `votes` is the block's own, and starts at 0.
fn count_votes(votes: &DeviceAtomic<u32>, vote: bool) -> u32 {
    votes.store_add(vote.into(), Relaxed);
    launch::barrier();
    votes.load(Relaxed)
}

/// Gives each thread the `value` of its opposite. The launch asks for 4 bytes a thread.
fn mirror(value: u32) -> u32 {
    // SAFETY: the cells stay in the block as `u32`s, and each is stored to before the barrier.
    let cells = unsafe { launch::shared::<u32>() };
    let mine = Item::current().local_index() as usize;
    cells[mine].store(value, Relaxed);
    launch::barrier();
    cells[cells.len() - 1 - mine].load(Relaxed)
}

/// Writes this thread's own element of `results`.
unsafe fn report<T>(results: *mut T, value: T) {
    // SAFETY: the test passes one element for each thread.
    unsafe { results.add(Item::current().index() as usize).write(value) };
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn ids(results: *mut [[u64; 3]; 6], count: &DeviceAtomic<u64>) {
    count_threads(count);
    // SAFETY: the test passes buffers of the right sizes.
    unsafe { report(results, super::ids(Item::current())) };
}

/// Calls `NdRange::new` for a total of `[1, 1, depth]` in blocks of `[1, 1, 64]`. Reports the grid,
/// or the numbers in the error.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn check_range(depth: u64, results: *mut [u64; 3]) {
    let numbers = match NdRange::new([1, 1, depth], [1, 1, 64]) {
        Ok(range) => range.grid().map(u64::from),
        Err(RangeError::NotDivisible { axis, global, local, .. }) => {
            [axis as u64, global, local.into()]
        }
        Err(_) => [0; 3],
    };
    // SAFETY: the test passes buffers of the right sizes.
    unsafe { report(results, numbers) };
}

/// Adds 1 to each cell for a visit by the grid, and 100 for a visit by a block.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn strides(visits: *mut u32, len: usize) {
    // SAFETY: the test passes buffers of the right sizes.
    let visits: &[DeviceAtomic<u32>] = unsafe { DeviceAtomic::from_raw_parts(visits, len) };
    Item::current().grid_stride(len).for_each(|index| visits[index].store_add(1, Relaxed));
    Item::current().block_stride(len).for_each(|index| visits[index].store_add(100, Relaxed));
}

/// Every third thread votes. With `diverge`, the other threads reach the barrier by a different
/// path. The control has no barrier.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn votes(
    counters: *mut u32,
    results: *mut u32,
    diverge: u32,
    control: u32,
) {
    let item = Item::current();
    let vote = item.local_index().is_multiple_of(3);
    // SAFETY: the test passes one counter for each block.
    let votes =
        unsafe { &DeviceAtomic::from_raw_parts(counters.add(item.block_id()[0] as usize), 1)[0] };
    let seen = if control != 0 {
        votes.store_add(vote.into(), Relaxed);
        votes.load(Relaxed)
    } else if diverge != 0 && !vote {
        launch::barrier();
        votes.fetch_or(0, Relaxed)
    } else {
        count_votes(votes, vote)
    };
    // SAFETY: the test passes buffers of the right sizes.
    unsafe { report(results, seen) };
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn mirrors(results: *mut u32) {
    // SAFETY: the test passes buffers of the right sizes.
    unsafe { report(results, mirror(Item::current().index() as u32)) };
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn shared_lengths(results: *mut [usize; 2]) {
    // SAFETY: no cell is used.
    unsafe { report(results, [launch::shared::<u32>().len(), launch::shared::<f64>().len()]) };
}

/// Calls `fill_grid`, and counts the threads for which it returns an error.
unsafe fn fill<T: Copy>(dst: *mut T, len: usize, pattern: &[T], refused: &DeviceAtomic<u64>) {
    // SAFETY: the test passes buffers of the right sizes.
    if unsafe { fill_grid(Item::current(), dst, len, pattern) }.is_err() {
        refused.store_add(1, Relaxed);
    }
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn fill_bytes(
    dst: *mut u8,
    len: usize,
    pattern: *const u8,
    pattern_len: usize,
    refused: &DeviceAtomic<u64>,
) {
    // SAFETY: the test passes buffers of the right sizes.
    unsafe { fill(dst, len, slice::from_raw_parts(pattern, pattern_len), refused) };
}

/// The pattern is typed, and on the thread's stack.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn fill_triples(dst: *mut f32, len: usize, refused: &DeviceAtomic<u64>) {
    // SAFETY: the test passes buffers of the right sizes.
    unsafe { fill(dst, len, &[1.0, 2.0, len as f32], refused) };
}

/// Each thread fills its own row, with no help from the others.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn fill_rows(rows: *mut u8, width: usize) {
    let index = Item::current().index() as usize;
    // SAFETY: the test passes one row for each thread.
    let row = unsafe { slice::from_raw_parts_mut(rows.add(index * width), width) };
    device_atomic::fill(row, &[index as u8, 1, 2]).expect("the width is a multiple of 3");
}

/// Request `id` is for `count + id % spread` slots, and each slot ends up as `[id, its own index]`.
/// A request for one slot uses `push`, so a warp's lanes take different paths.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn append(
    slots: *mut [u32; 2],
    capacity: usize,
    state: *mut AppendState,
    requests: usize,
    count: usize,
    spread: usize,
    accepted: &DeviceAtomic<u64>,
) {
    // SAFETY: the test passes buffers of the right sizes.
    let buffer = unsafe { AppendBuffer::from_raw_parts(slots, capacity, state) };
    for id in Item::current().grid_stride(requests) {
        // The sm_60 build runs on newer cards here, where ptxas miscompiles the counter that LLVM
        // would derive for this. Users' sm_60 builds are kept off those cards.
        let (count, value) = (core::hint::black_box(count + id % spread), [id as u32, u32::MAX]);
        let outcome = match count {
            // SAFETY: the slot is this request's own.
            1 => buffer.push(value).map(|at| unsafe { (*slots.add(at))[1] = at as u32 }),
            _ => buffer.reserve(count, value).map(|(start, mine)| {
                (start..).zip(mine).for_each(|(at, slot)| slot[1] = at as u32);
            }),
        };
        if outcome.is_ok() {
            accepted.store_add(count as u64, Relaxed);
        }
    }
}
