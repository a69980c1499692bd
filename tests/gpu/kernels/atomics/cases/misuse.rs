//! Calls that must panic, on a host and in a kernel alike.

use core::hint::black_box;
use device_atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use device_atomic::scope::System;
use device_atomic::{ContendedSlice, DeviceAtomic, DeviceAtomicRef, fence};

use crate::atomics::script::Bytes;

/// An 8-byte value at an address that is 4 mod 8. It is not a `u64`, because on these targets a
/// `&mut u64` cannot have such an address.
#[repr(C, align(8))]
struct Misaligned(u32, Bytes<8>);

/// Part of a panic's message, and the call that causes it. A kernel cannot report a message that is
/// formatted at run time, so for those calls the text is empty.
pub const MISUSES: &[(&str, fn())] = &[
    ("release load", || _ = DeviceAtomic::new(0_u32).load(Release)),
    ("acquire-release load", || _ = DeviceAtomic::new(0_u32).load(AcqRel)),
    ("acquire store", || DeviceAtomic::new(0_u32).store(1, Acquire)),
    ("acquire-release store", || DeviceAtomic::new(0_f32).store_add(1.0, AcqRel)),
    ("release failure", || _ = DeviceAtomic::new(0_u32).compare_exchange(0, 1, Relaxed, Release)),
    ("relaxed fence", || fence::<System>(Relaxed)),
    ("", || _ = DeviceAtomicRef::new(&mut black_box(Misaligned(0, Bytes([0; 8]))).1)),
    ("", || {
        ContendedSlice::new(DeviceAtomic::from_mut_slice(&mut [0_f32; 3]))
            .store_add_array(black_box(2), [1.0; 2]);
    }),
];

/// Runs `MISUSES[index]`. Sets `progress` to 1 before the call, and to 2 if the call returns.
#[cfg(target_arch = "nvptx64")]
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn misuse(index: usize, progress: &DeviceAtomic<u32>) {
    progress.store(1, Relaxed);
    MISUSES[index].1();
    progress.store(2, Relaxed);
}
