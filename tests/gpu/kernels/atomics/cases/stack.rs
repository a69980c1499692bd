//! Atomics on a variable that the compiler can see is on the stack.

use device_atomic::Ordering::{Relaxed, SeqCst};
use device_atomic::launch::Item;
use device_atomic::scope::{Block, Cluster, Device, System, Thread, Warp};
use device_atomic::{DeviceAtomic, DeviceAtomicRef, Scope};

#[inline(never)]
fn swap_in_a_call<S: Scope>(cell: DeviceAtomicRef<u32, S>) -> u32 {
    cell.swap(123, SeqCst)
}

/// Swaps 123 into a variable that holds `start`, first inline and then in a function call. Gives
/// what each swap returned and left.
#[inline(always)]
fn swaps<S: Scope>(start: u32) -> [u32; 4] {
    let (mut first, mut second) = (start, start);
    // SAFETY: only this thread uses the variables, so any scope will do.
    let (inline, called) = unsafe {
        (
            DeviceAtomicRef::<u32, S>::from_ptr(&raw mut first).swap(123, Relaxed),
            swap_in_a_call(DeviceAtomicRef::<u32, S>::from_ptr(&raw mut second)),
        )
    };
    [inline, first, called, second]
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn stack_swaps(results: *mut [[u32; 4]; 6], start: u64) {
    let start = start as u32;
    let all = [
        swaps::<Thread>(start),
        swaps::<Warp>(start),
        swaps::<Block>(start),
        swaps::<Cluster>(start),
        swaps::<Device>(start),
        swaps::<System>(start),
    ];
    // SAFETY: there is a result for each thread.
    unsafe { *results.add(Item::current().index() as usize) = all };
}

/// Odd threads add their index to a stack variable, and even threads add theirs to `shared`, at the
/// same instruction. Every lane's variable has the same address, but their adds must not be merged.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn stack_beside_global(results: *mut u64, shared: &DeviceAtomic<u64>) {
    let (thread, own) = (Item::current().index(), DeviceAtomic::new(0));
    let cell = if thread % 2 == 1 { &own } else { shared };
    cell.contended().store_add(thread);
    cell.contended().store_update(|old| old + thread);
    own.contended().fetch_add(thread);
    // SAFETY: there is a result for each thread.
    unsafe { *results.add(thread as usize) = own.into_inner() };
}
