//! Kernels that are compiled but never run. Their instructions must match those of `cpp/table.hpp`.
//!
//! Where the C++ table has consume, this one has Acquire. Where it has an order that the operation
//! cannot have, this one has SeqCst.

use device_atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use device_atomic::{DeviceAtomic, DeviceAtomicRef, fence, scope, scope::Scope};

#[inline(always)]
fn update<S: Scope>(cell: &DeviceAtomic<u32, S>, wide: &DeviceAtomic<i64, S>, order: Ordering) {
    cell.swap(1, order);
    cell.fetch_add(1, order);
    wide.fetch_sub(1, order);
    cell.fetch_min(1, order);
    wide.fetch_min(1, order);
    cell.fetch_max(1, order);
    wide.fetch_max(1, order);
    cell.fetch_and(1, order);
    cell.fetch_or(1, order);
    wide.fetch_xor(1, order);
    let _ = cell.compare_exchange(0, 1, order, Relaxed);
    let _ = cell.compare_exchange(0, 1, order, Acquire);
    let _ = cell.compare_exchange(0, 1, order, SeqCst);
    if order != Relaxed {
        fence::<S>(order);
    }
}

#[inline(always)]
fn write<S: Scope>(cell: &DeviceAtomic<u32, S>, wide: &DeviceAtomic<i64, S>, order: Ordering) {
    cell.store_add(1, order);
    wide.store_sub(1, order);
    cell.store_min(1, order);
    wide.store_max(1, order);
    cell.store_and(1, order);
    cell.store_or(1, order);
    wide.store_xor(1, order);
}

/// Uses the read, write and read-modify-write orders that the header derives from `ref`'s default.
#[inline(always)]
fn by_default<S: Scope>(cell: &DeviceAtomic<u32, S>, [read, write, both]: [Ordering; 3]) {
    let expected = cell.load(read);
    cell.store(1, write);
    cell.store_add(1, write);
    let _ = cell.compare_exchange_weak(expected, 1, both, read);
    cell.fetch_max(1, both);
    cell.fetch_add(1, both);
}

#[inline(always)]
fn table<S: Scope>(cell: &DeviceAtomic<u32, S>, wide: &DeviceAtomic<i64, S>) {
    cell.load(Relaxed);
    cell.load(Acquire);
    wide.load(Acquire);
    cell.load(SeqCst);
    cell.load(SeqCst);
    cell.store(1, Relaxed);
    wide.store(1, Release);
    cell.store(1, SeqCst);
    cell.store(1, SeqCst);
    update(cell, wide, Relaxed);
    update(cell, wide, Acquire);
    update(cell, wide, Acquire);
    update(cell, wide, Release);
    update(cell, wide, AcqRel);
    update(cell, wide, SeqCst);
    write(cell, wide, Relaxed);
    write(cell, wide, Release);
    write(cell, wide, SeqCst);
    write(cell, wide, SeqCst);
    by_default(cell, [Relaxed; 3]);
    by_default(cell, [Acquire, Release, AcqRel]);
    by_default(cell, [SeqCst; 3]);
}

macro_rules! kernels {
    ($($name:ident: $scope:ident),*) => {$(
        #[unsafe(no_mangle)]
        extern "ptx-kernel" fn $name(
            cell: DeviceAtomicRef<u32, scope::$scope>,
            wide: DeviceAtomicRef<i64, scope::$scope>,
        ) {
            table(&cell, &wide);
        }
    )*};
}

kernels!(
    table_thread: Thread, table_warp: Warp, table_block: Block,
    table_cluster: Cluster, table_device: Device, table_system: System
);
