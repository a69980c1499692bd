//! When updates reach memory, what bad input does, and the edge cases of the two sums.

use device_atomic::launch::{Item, NdRange};
use device_atomic::scatter::{self, Budget, Lent};
use device_atomic::{DeviceAtomic, ExactSum, FixedSum, Ordering::Relaxed, SumError};
use std::panic::{self, AssertUnwindSafe};

fn item() -> Item {
    NdRange::covering(1, 1).unwrap().item(0).unwrap()
}

fn zeros(len: usize) -> Vec<DeviceAtomic<u32>> {
    (0..len).map(|_| DeviceAtomic::new(0)).collect()
}

fn total(cells: &[DeviceAtomic<u32>]) -> u32 {
    cells.iter().map(|cell| cell.load(Relaxed)).sum()
}

#[test]
fn cells_that_fit_reach_memory_only_at_the_end() {
    let cells = zeros(4096);
    let early = scatter::add(item(), &cells, |bins| {
        bins.put_all((0..4096).map(|at| (at, 1)));
        total(&cells)
    });
    assert_eq!((early, total(&cells)), (0, 4096));

    let cells = zeros(100_000);
    let early = scatter::add(Lent(&mut vec![u32::MAX; 100_000]), &cells, |bins| {
        bins.put_all((0..100_000).map(|at| (at, 1)));
        total(&cells)
    });
    assert_eq!((early, total(&cells)), (0, 100_000));
}

/// Each phase updates one new cell often, among many rarely updated ones. The table is then full of
/// the earlier phases' cells.
#[test]
fn cells_that_turn_hot_late_are_merged() {
    let (cells, rng) = (zeros(1 << 16), &mut fastrand::Rng::with_seed(1));
    scatter::add(Budget::<1024>(item()), &cells, |bins| {
        for (hot, cell) in cells[..200].iter().enumerate() {
            // The hot cell gets every fourth put, which a periodic sampler could miss every time.
            for step in 0..4000 {
                bins.put(if step % 4 == hot % 4 { hot } else { rng.usize(200..1 << 16) }, 1);
            }
            let unmerged = cell.load(Relaxed);
            assert!(unmerged < 200, "{unmerged} of cell {hot}'s 1,000 updates went to memory");
        }
    });
    assert_eq!((total(&cells[..200]), total(&cells)), (200_000, 800_000));
}

#[test]
fn memory_of_any_size_and_alignment_works() {
    for (start, len) in (0..8).flat_map(|start| (0..100).map(move |len| (start, len))) {
        let (mut memory, cells) = ([0xa5_u8; 120], [const { DeviceAtomic::new(0_u64) }; 9]);
        let lent = Lent(&mut memory[start..start + len]);
        scatter::add(lent, &cells, |bins| bins.put_all((0..90).map(|at| (at % 9, 1))));
        assert_eq!(cells.map(DeviceAtomic::into_inner), [10; 9]);
        assert!(memory[..start].iter().chain(&memory[start + len..]).all(|&byte| byte == 0xa5));
    }
    assert_eq!(scatter::add(Budget::<0>(item()), &zeros(0), |_| 7), 7);
}

#[test]
fn an_index_out_of_range_panics_and_keeps_the_earlier_updates() {
    for len in [3, 10_000] {
        for bad in [len, len + 1, usize::MAX / 2 + 1, usize::MAX] {
            let cells = zeros(len + 2);
            let run =
                || scatter::add(item(), &cells[..len], |bins| bins.put_all([(2, 1), (bad, 9)]));
            let payload = panic::catch_unwind(AssertUnwindSafe(run)).unwrap_err();
            let expected = format!("index out of bounds: the len is {len} but the index is {bad}");
            assert_eq!(payload.downcast_ref(), Some(&expected));
            assert_eq!((cells[2].load(Relaxed), total(&cells)), (1, 1));
        }
    }
}

#[test]
#[should_panic = "7 cells are not a whole number of rows of 2"]
fn part_of_a_row_is_refused() {
    scatter::rows::<2, _>(&zeros(7));
}

#[test]
#[should_panic = "the 32 threads of this block cannot wait for each other"]
fn a_larger_block_is_refused() {
    scatter::add(NdRange::covering(32, 32).unwrap().item(0).unwrap(), &zeros(1), |_| ());
}

#[test]
fn floats_keep_their_zeros_and_subnormals() {
    let tiny = f32::from_bits(1);
    let mut sums = [-0.0, -0.0, -0.0, -0.0, tiny, 1.0];
    let updates = [(1, -0.0), (2, 0.0), (3, 1.0), (3, -1.0), (4, tiny), (5, tiny)];
    scatter::add(item(), DeviceAtomic::from_mut_slice(&mut sums), |bins| bins.put_all(updates));
    assert_eq!(sums.map(f32::to_bits), [-0.0, -0.0, 0.0, 0.0, 2.0 * tiny, 1.0].map(f32::to_bits));
}

#[cfg(feature = "half")]
#[test]
fn halves_are_summed_in_f32() {
    let mut sums = [half::f16::ZERO];
    let ones = std::iter::repeat_n((0, half::f16::ONE), 6000);
    scatter::add(item(), DeviceAtomic::from_mut_slice(&mut sums), |bins| bins.put_all(ones));
    assert_eq!(sums[0].to_f32(), 6000.0);
}

/// Memory sizes, in words, that give a scatter copies, a table, and neither.
const SUM_MEMORY: [usize; 3] = [1000, 4, 0];

#[test]
fn exact_sums_keep_their_special_values_and_carries() {
    let wide = 4.0 - 2.0 * f32::EPSILON;
    let lists: [&[f32]; 6] =
        [&[], &[-0.0], &[-0.0, 1.0, -1.0], &[1.0, f32::INFINITY], &[f32::NAN], &[wide; 3000]];
    for words in SUM_MEMORY {
        let sums = lists.map(|_| ExactSum::<f32>::new());
        scatter::add(Lent(&mut vec![0_u64; words]), &sums, |bins| {
            (0..).zip(lists).for_each(|(at, list)| bins.put_all(list.iter().map(|&x| (at, x))));
        });
        let expected = [0.0, -0.0, 0.0, f32::INFINITY, f32::NAN, wide * 3000.0];
        assert_eq!(sums.map(|sum| sum.value().to_bits()), expected.map(f32::to_bits));
    }
}

#[test]
fn fixed_sums_report_what_they_cannot_hold() {
    let limit = FixedSum::<0>::LIMIT;
    // The third list wraps a private copy all the way back to zero. The fourth has operands that
    // bypass the private copy.
    let lists: [&[f64]; 5] = [
        &[f64::NAN],
        &[limit],
        &[limit / 128.0; 256],
        &[limit / 2.0; 4],
        &[limit / 2.0, -1.0, 1.0],
    ];
    for words in SUM_MEMORY {
        let sums = lists.map(|_| FixedSum::<0>::new());
        scatter::add(Lent(&mut vec![0_u64; words]), &sums, |bins| {
            (0..).zip(lists).for_each(|(at, list)| bins.put_all(list.iter().map(|&x| (at, x))));
        });
        let (operand, overflow) = (Err(SumError::Operand), Err(SumError::Overflow));
        assert_eq!(
            sums.map(|sum| sum.steps()),
            [operand, operand, overflow, overflow, Ok(1 << 60)]
        );
    }
}
