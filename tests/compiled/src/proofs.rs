//! Each lock, queue and barrier, used by three threads in two blocks. The tests prove them.
//!
//! Every kernel has plain data that races if the primitive orders too little.

use device_atomic::prelude::*;
use device_atomic::sync::{ArrayQueue, Latch, Mutex, Semaphore};

/// The launch has two blocks of two threads. Threads 0 and 1 share a warp, and thread 3 does nothing.
fn thread(item: Item) -> Option<usize> {
    Some(item.index() as usize).filter(|&thread| thread < 3)
}

/// Counts the threads.
#[kernel(name = "mutex_with")]
pub fn mutex_with(item: Item, count: &Mutex<u32, Device>) {
    if thread(item).is_some() {
        count.with(|count| *count += 1);
    }
}

/// Counts the threads.
#[kernel(name = "mutex_lock")]
pub fn mutex_lock(item: Item, count: &Mutex<u32, Device>) {
    if thread(item).is_some() {
        *count.lock() += 1;
    }
}

/// Counts the threads that get the lock.
#[kernel(name = "mutex_try")]
pub fn mutex_try(item: Item, count: &Mutex<u32, Device>) {
    if let Some(mut count) = thread(item).and_then(|_| count.try_lock()) {
        *count += 1;
    }
}

/// Counts the threads, if there is one permit.
#[kernel(name = "semaphore")]
pub fn semaphore(item: Item, permits: &Semaphore<Device>, count: &DeviceCell<u32>) {
    if thread(item).is_some() {
        permits.acquire();
        // SAFETY: the caller has the only permit, or the simulator stops here.
        unsafe { count.write(count.read() + 1) };
        permits.release();
    }
}

/// Each thread writes a cell, and reads the next one's. The latch counts from 3.
#[kernel(name = "latch")]
pub fn latch(item: Item, written: &Latch<Device>, cells: &[DeviceCell<u32>; 3]) {
    let Some(thread) = thread(item) else { return };
    // SAFETY: the latch orders each write before the read, or the simulator stops here.
    unsafe {
        cells[thread].write(1);
        written.count_down();
        if thread == 1 {
            assert!(!written.try_wait() || cells[2].read() == 1);
        } else {
            written.wait();
            assert!(cells[2 - thread].read() == 1);
        }
    }
}

/// Each thread writes a cell, reads another block's, and writes its own again.
#[kernel(name = "grid_barrier")]
pub fn grid_barrier(grid: Grid, cells: &[DeviceCell<u32>; 3]) {
    let thread = thread(grid.item());
    // SAFETY: the barriers keep the writes from the reads, or the simulator stops here.
    unsafe {
        thread.inspect(|&thread| cells[thread].write(1));
        grid.barrier();
        thread.inspect(|&thread| assert!(cells[[2, 2, 1][thread]].read() == 1));
        grid.barrier();
        thread.inspect(|&thread| cells[thread].write(2));
    }
}

/// A thread pushes a bit of its own if `pushers` has that bit, and otherwise pops. It notes the value
/// that it is left with, or 0.
#[kernel(name = "queue")]
pub fn queue(pushers: u64, queue: &ArrayQueue<u32, 1, Device>, left: Output<u32>) {
    for (thread, left) in left {
        let kept =
            if pushers >> thread & 1 == 1 { queue.push(1 << thread).err() } else { queue.pop() };
        *left = kept.unwrap_or(0);
    }
}
