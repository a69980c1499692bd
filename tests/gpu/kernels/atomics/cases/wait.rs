//! Lanes that wait for other lanes of their own warp.

use device_atomic::DeviceAtomic;
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use device_atomic::launch::Item;

/// Waits for `cell` to hold `value`. With `polls` of 0 it never gives up, so the host tries that
/// only after the bounded form has worked.
#[inline(always)]
fn wait_for(cell: &DeviceAtomic<u32>, value: u32, polls: u64) -> bool {
    match polls {
        0 => cell.wait_until(Acquire, |now| now == value) == value,
        _ => cell.try_wait_until(Acquire, polls as u32, |now| now == value).is_ok(),
    }
}

/// Threads take turns from the last to the first, each writing its index to `order`.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn wait_in_line(turn: &DeviceAtomic<u32>, order: *mut u32, polls: u64) {
    let item = Item::current();
    let mine = item.range().block()[0] - 1 - item.local_index();
    if wait_for(turn, mine, polls) {
        // SAFETY: `order` has a length, and then a place for each thread. It is this one's turn.
        unsafe {
            *order += 1;
            *order.add(*order as usize) = item.local_index();
        }
        turn.store(mine + 1, Release);
    }
}

/// Each thread takes a ticket lock 100 times. It draws its tickets through `contended()`, so lanes
/// merge while others of their warp wait or hold the lock.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn wait_for_lock(
    [tickets, serving]: &[DeviceAtomic<u32>; 2],
    count: *mut u32,
    polls: u64,
) {
    for _ in 0..100 {
        let ticket = tickets.contended().fetch_add(1);
        if !wait_for(serving, ticket, polls) {
            return;
        }
        // SAFETY: this thread holds the lock.
        unsafe { *count += 1 };
        serving.store(ticket + 1, Release);
    }
}

/// Waits for a change that never comes, and then for one that has come. Leaves 1 if both are right.
#[unsafe(no_mangle)]
extern "ptx-kernel" fn wait_in_vain(cell: &DeviceAtomic<u32>) {
    let right = cell.try_wait(7, Acquire, 50) == Err(7) && cell.wait(6, Relaxed) == 7;
    cell.store(right.into(), Relaxed);
}
