//! Values that are narrower or wider than a word.

use device_atomic::Ordering::Relaxed;
use device_atomic::launch::{self, Item};
use device_atomic::{DeviceAtomic, DeviceAtomicRef};

/// One block adds `operand` to the bytes of one word, each thread to the byte of its index mod 4.
///
/// If `owned` is a byte's index, no thread adds to that byte. Instead thread 0 writes it with plain
/// stores, and counts in `results[1]` the stores that it then finds undone. With `racy` this is the
/// control, which updates the whole word without atomicity.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn byte_neighbours(
    results: *mut u32,
    operand: u64,
    owned: usize,
    in_shared: u64,
    racy: u64,
) {
    let thread = Item::current().local_index() as usize;
    // SAFETY: the launch has a word of shared memory, which thread 0 sets before the barrier, and
    // copies out after the next. Only thread 0 touches the owned byte.
    unsafe {
        let word = if in_shared == 1 { launch::shared::<u32>()[0].as_ptr() } else { results };
        if thread == 0 {
            *word = 0;
        }
        launch::barrier();
        let byte = thread % 4;
        if owned < 4 && thread < 32 {
            for value in (1..=u8::MAX).cycle().take(if thread == 0 { 32 * 255 } else { 0 }) {
                let mine = word.cast::<u8>().add(owned);
                mine.write_volatile(value);
                *results.add(1) += u32::from(mine.read_volatile() != value);
            }
        } else if byte != owned {
            for _ in 0..35 {
                if racy == 1 {
                    word.write_volatile(
                        word.read_volatile() ^ (operand as u32 & 255) << (8 * byte),
                    );
                } else {
                    let cell = DeviceAtomicRef::<i8>::from_ptr(word.cast::<i8>().add(byte));
                    cell.fetch_add(operand as i8, Relaxed);
                }
            }
        }
        launch::barrier();
        if thread == 0 {
            *results = *word;
        }
    }
}

/// Even warps write 128-bit values whose halves are equal, and odd warps read them. `torn` counts
/// the reads whose halves differ, and `changes` those that saw a new value. With `halved` this is
/// the control, which accesses the halves as two `u64`.
#[cfg(target_feature = "sm_90")]
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn wide_races(
    cells: *mut u128,
    [torn, changes]: &[DeviceAtomic<u32>; 2],
    rounds: u64,
    halved: u64,
) {
    let thread = Item::current().index();
    // SAFETY: there is a cell for each lane, and a launch accesses it at only one width.
    let (whole, halves) = unsafe {
        let cell = cells.add(thread as usize % 32);
        let halves = DeviceAtomic::<u64>::from_raw_parts(cell.cast(), 2);
        (DeviceAtomicRef::<u128>::from_ptr(cell), halves)
    };
    let mut last = 0;
    for round in 0..rounds {
        let half = (thread << 32 | round).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let value = u128::from(half) << 64 | u128::from(half);
        let seen = match (thread / 32 % 2, halved, round % 3) {
            (0, 1, _) => {
                halves.iter().for_each(|cell| cell.store(half, Relaxed));
                continue;
            }
            (0, _, 0) => {
                whole.store(value, Relaxed);
                continue;
            }
            (0, _, 1) => whole.swap(value, Relaxed),
            (0, ..) => whole.compare_exchange(last, value, Relaxed, Relaxed).unwrap_or_else(|x| x),
            (_, 1, _) => {
                u128::from(halves[1].load(Relaxed)) << 64 | u128::from(halves[0].load(Relaxed))
            }
            _ => whole.load(Relaxed),
        };
        if seen as u64 != (seen >> 64) as u64 {
            torn.store_add(1, Relaxed);
        }
        if core::mem::replace(&mut last, seen) != seen {
            changes.contended().store_add(1);
        }
    }
}
