//! Lanes that wait for other lanes of their own warp.

use device_atomic::DeviceAtomic;
use device_atomic::Ordering::{Acquire, Relaxed, Release};
use device_atomic::launch::Item;

/// Waits for `cell` to hold `value`. If `polls` is 0 the wait has no limit, so the host tests that
/// only after the limited wait has worked.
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
        // SAFETY: `order` has a word for its length, and then one for each thread. No other thread
        // uses it until this one passes the turn on.
        unsafe {
            *order += 1;
            *order.add(*order as usize) = item.local_index();
        }
        turn.store(mine + 1, Release);
    }
}

/// Each thread takes a ticket lock 100 times. It draws its tickets through `contended()`, so lanes
/// merge their adds while other lanes of the warp wait for the lock or hold it.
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

/// Waits for a change that never comes, and then for one that has already come. Stores 1 if both
/// waits return the right result.
#[unsafe(no_mangle)]
extern "ptx-kernel" fn wait_gives_up(cell: &DeviceAtomic<u32>) {
    let right = cell.try_wait(7, Acquire, 50) == Err(7) && cell.wait(6, Relaxed) == 7;
    cell.store(right.into(), Relaxed);
}
