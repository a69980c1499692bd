//! `fill` and its typed and grid forms, on the host.

use device_atomic::launch::NdRange;
use device_atomic::{FillError, fill, fill_grid, fill_typed};
use std::thread;

const GUARD: u8 = 0xff;

/// Fills with every item of `range`, shared between two threads.
fn fill_over<T: Copy + Sync>(
    range: NdRange,
    dst: &mut [T],
    pattern: &[T],
) -> Result<(), FillError> {
    let (address, len) = (dst.as_mut_ptr().expose_provenance(), dst.len());
    let half = |parity| {
        let dst = std::ptr::with_exposed_provenance_mut(address);
        let mut items = range.items().skip(parity).step_by(2);
        // SAFETY: `dst` is borrowed exclusively, and each item is in one half.
        items.try_for_each(|item| unsafe { fill_grid(item, dst, len, pattern) })
    };
    thread::scope(|threads| {
        let odd = threads.spawn(|| half(1));
        half(0).and(odd.join().unwrap())
    })
}

/// Checks every form on `repeats` patterns of `size` bytes, `offset` bytes after a cache line.
fn check(size: usize, repeats: usize, offset: usize) {
    let pattern: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
    let ranges = [([1; 3], [1; 3]), ([2, 1, 1], [32, 1, 1]), ([1, 2, 3], [5, 3, 2])]
        .map(|(grid, block)| NdRange::from_grid(grid, block).unwrap());
    for range in ranges.map(Some).into_iter().chain([None]) {
        let mut memory = vec![GUARD; size * repeats + 512];
        let start = 256 - memory.as_ptr().addr() % 128 + offset;
        let (before, rest) = memory.split_at_mut(start);
        let (dst, after) = rest.split_at_mut(size * repeats);
        match range {
            Some(range) => fill_over(range, dst, &pattern).unwrap(),
            None => fill(dst, &pattern).unwrap(),
        }
        let case = format!("{repeats} x {size} bytes at {offset}, over {range:?}");
        assert!(dst == pattern.repeat(repeats), "wrong bytes: {case}");
        assert!(before.iter().chain(&*after).all(|&byte| byte == GUARD), "overrun: {case}");
    }
}

#[test]
fn a_32_byte_pattern_may_start_at_16_mod_32() {
    check(32, 10, 16);
}

#[test]
fn any_pattern_at_any_alignment() {
    for size in [1, 2, 3, 7, 8, 16, 17, 24, 32, 129, 256] {
        for offset in [0, 1, 15, 16, 127] {
            for repeats in [0, 1, 5, 9000 / size] {
                check(size, repeats, offset);
            }
        }
    }
}

#[test]
fn a_pattern_may_be_longer_than_a_grid_or_a_cache() {
    check(40_001, 3, 5);
}

#[test]
fn a_bad_pattern_reports_both_lengths_and_writes_nothing() {
    let range = NdRange::covering(8, 4).unwrap();
    for (len, pattern) in [(10, &b"abc"[..]), (10, b""), (0, b""), (2, b"abc")] {
        let mut dst = vec![GUARD; len];
        let error = fill(&mut dst, pattern).unwrap_err();
        assert_eq!(fill_over(range, &mut dst, pattern), Err(error));
        assert_eq!(dst, vec![GUARD; len]);
        let numbers = format!("length of {len} with a pattern of length {}", pattern.len());
        assert!(error.to_string().contains(&numbers), "{error}");
    }
}

#[test]
fn elements_may_have_padding_pointers_or_no_size() {
    fn check_typed<T: Copy + Sync + PartialEq + std::fmt::Debug>(blank: T, pattern: [T; 2]) {
        let (mut alone, mut shared) = ([blank; 200], [blank; 200]);
        fill_typed(&mut alone, &pattern).unwrap();
        fill_over(NdRange::covering(8, 4).unwrap(), &mut shared, &pattern).unwrap();
        assert_eq!(alone[..], pattern.repeat(100));
        assert_eq!(shared, alone);
        assert_eq!(fill_typed(&mut alone[1..], &pattern).map_err(|error| error.len), Err(199));
    }
    check_typed((0u8, 0u32), [(1, 2), (3, 4)]);
    check_typed("", ["one", "two"]);
    check_typed((), [(), ()]);
}
