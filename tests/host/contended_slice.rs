//! Float adds to a slice.

use crate::samples::Sample;
use crate::support::{Offset, assert_panics, holds_until_control_fails, non_atomic_update, race};
use device_atomic::{ContendedSlice, DeviceAtomic, Float};
use std::array;

const CELLS: usize = 12;

/// Adds `N` values at every index, in slices of every offset and length. No other cell may change,
/// not even in a NaN's payload or the sign of a zero.
fn check_adds<T: Sample + Float, const N: usize>(add: impl Fn(ContendedSlice<T>, usize, [T; N])) {
    let edges = T::edges();
    let mut edges = edges.iter().copied().cycle();
    for (start, end) in (0..4).flat_map(|start| (start..=CELLS).map(move |end| (start, end))) {
        for index in (start..=end).take_while(|index| index + N <= end) {
            let before: [T; CELLS] = array::from_fn(|_| edges.next().unwrap());
            let values: [T; N] = array::from_fn(|_| edges.nth(4).unwrap());
            let mut memory = Offset((), before);
            let cells = DeviceAtomic::from_mut_slice(&mut memory.1[start..end]);
            add(ContendedSlice::new(cells), index - start, values);
            for (at, (old, new)) in before.into_iter().zip(memory.1).enumerate() {
                let added = at.checked_sub(index).and_then(|offset| values.get(offset));
                let expected = added.map_or(old, |&value| old + value);
                let both_nan = [expected, new].iter().all(|x| x.partial_cmp(x).is_none());
                assert!(
                    expected.wide() == new.wide() || added.is_some() && both_nan,
                    "{values:?} at {index} of {start}..{end} made cell {at} {new:?}, from {old:?}"
                );
            }
        }
    }
}

fn adds_change_only_their_own_cells<T: Sample + Float>() {
    check_adds::<T, 1>(|slice, index, [value]| slice.store_add(index, value));
    check_adds::<T, 0>(|slice, index, values| slice.store_add_array(index, values));
    check_adds::<T, 1>(|slice, index, values| slice.store_add_array(index, values));
    check_adds::<T, 2>(|slice, index, values| slice.store_add_array(index, values));
    check_adds::<T, 3>(|slice, index, values| slice.store_add_array(index, values));
    check_adds::<T, 4>(|slice, index, values| slice.store_add_array(index, values));
    check_adds::<T, 7>(|slice, index, values| slice.store_add_array(index, values));
}
test_floats!(adds_change_only_their_own_cells);

#[test]
fn an_add_out_of_bounds_panics_and_writes_nothing() {
    let mut sums = [0.0_f32; 5];
    let slice = ContendedSlice::new(DeviceAtomic::from_mut_slice(&mut sums));
    assert_panics("out of bounds", || slice.store_add(5, 1.0));
    for index in [2, 5, 6, usize::MAX] {
        assert_panics("out of", || slice.store_add_array(index, [1.0; 4]));
    }
    assert_eq!(format!("{slice:?}"), format!("{:?}", [0.0; 5]));
}

#[test]
fn overlapping_adds_lose_no_update() {
    let sums_up = |add: fn(&[DeviceAtomic<f32>], usize)| {
        let mut sums = [0.0; 5];
        let cells = DeviceAtomic::from_mut_slice(&mut sums);
        race(4, |thread| (0..5000).for_each(|_| add(cells, thread % 2)));
        sums == [10_000.0, 20_000.0, 20_000.0, 20_000.0, 10_000.0]
    };
    let add_in_two_steps = |cells: &[DeviceAtomic<f32>], index: usize| {
        cells[index..][..4].iter().for_each(|cell| _ = non_atomic_update(cell, |sum| sum + 1.0));
    };
    holds_until_control_fails(
        || sums_up(|cells, index| ContendedSlice::new(cells).store_add_array(index, [1.0; 4])),
        || sums_up(add_in_two_steps),
    );
}
