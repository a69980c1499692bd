//! The examples' algorithms as they ship, with warps of 32 and of 64 lanes.

use crate::{check_both_widths, grid};
use device_atomic::prelude::*;
use device_atomic::sim::{Checker, FaultKind, Gpu};
use device_atomic::{AppendBuffer, AppendState, fill_grid};
use examples::scan::{self, Board, Quad};
use examples::{components::Forest, histogram, scatter_add, substrings};
use half::f16;
use std::array;
use std::collections::BTreeMap;

#[path = "../../../examples/line-ends/src/lib.rs"]
#[allow(unused_attributes, reason = "the file is the root of a crate of its own")]
mod line_ends;

#[path = "../../../examples/two-crates/tally/src/lib.rs"]
#[allow(unused_attributes, dead_code, reason = "the file is the root of a crate of its own")]
mod tally;

const TEXT: &[u8] = b"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\nthe cat sat on the mat\n\n\
    the cat sat on the hat\n\xff\xff\xff\xff\xff\xff\xff\xff\xff\n";

fn cells<T: device_atomic::Value>(len: usize, value: T) -> Vec<DeviceAtomic<T>> {
    (0..len).map(|_| DeviceAtomic::new(value)).collect()
}

#[test]
fn histogram() {
    check_both_widths(4, |gpu| {
        let totals = array::from_fn(|_| DeviceAtomic::new(0));
        gpu.launch(grid(2, 70), |item| histogram::count(item, TEXT, &totals));
        assert_eq!(totals.map(DeviceAtomic::into_inner), histogram::serial(TEXT));
    });
}

fn run_scan<S: Scope>(gpu: &Gpu, tiles: u32, threads: u32) {
    let input: Vec<_> = (1..2 * tiles * threads).map(|n| Quad([n, 1, u32::MAX, n * n])).collect();
    let (mut output, board) = (vec![Quad::default(); input.len()], cells(1 + tiles as usize, 0));
    // SAFETY: only this launch uses the output. The simulator stops if `S` is too narrow.
    unsafe {
        let (tickets, posts) = DeviceAtomic::assume_slice::<S, _>(&board).split_first().unwrap();
        let output = DeviceCell::from_mut_slice(&mut output);
        let kernel = |item| scan::scan::<2, S>(item, &input, output, Board { tickets, posts });
        gpu.launch(grid(tiles, threads), kernel);
    }
    assert!(scan::serial(&input).eq(output));
}

#[test]
fn scan() {
    check_both_widths(10, |gpu| run_scan::<Device>(gpu, 4, 70));
    // More tiles than lanes, so that the look-back takes several rounds.
    check_both_widths(10, |gpu| run_scan::<Device>(gpu, 12, 3));
    Checker::new()
        .resident_blocks(2)
        .schedules(20)
        .run(|gpu| run_scan::<Device>(gpu, 9, 3))
        .unwrap();

    let fault = Checker::new().run(|gpu| run_scan::<Block>(gpu, 2, 32)).unwrap_err();
    assert_eq!(fault.kind(), FaultKind::NarrowScope);
}

#[test]
fn components() {
    // Each vertex is joined to those with its remainder by 3.
    let edges: Vec<_> = (0..100).map(|edge| [edge * 7 % 27 + 3, edge * 7 % 27]).collect();
    check_both_widths(30, |gpu| {
        let mut parents: Vec<u32> = (0..30).collect();
        let forest = Forest(DeviceAtomic::from_mut_slice(&mut parents));
        gpu.launch(grid(2, 40), |item| item.grid_stride(100).for_each(|at| forest.join(edges[at])));
        gpu.launch(grid(2, 9), |item| item.grid_stride(30).for_each(|at| forest.label(at as u32)));
        assert!(parents.into_iter().eq((0..30).map(|vertex| vertex % 3)));
    });
}

#[test]
fn substrings() {
    use substrings::{FREE, Table, key_at};
    let (len, slots) = (substrings::substrings(TEXT.len()), substrings::slots(TEXT.len()));
    let mut expected = BTreeMap::new();
    (0..len).for_each(|offset| *expected.entry(key_at(TEXT, offset)).or_insert(0) += 1);
    check_both_widths(30, |gpu| {
        let (mut keys, mut counts) = (vec![0; slots], vec![0; slots]);
        let start = keys.as_mut_ptr();
        // SAFETY: every thread makes this call, and no other.
        gpu.launch(grid(2, 5), |item| unsafe { fill_grid(item, start, slots, &[FREE]) }.unwrap());
        let table = Table {
            keys: DeviceAtomic::from_mut_slice(&mut keys),
            counts: DeviceAtomic::from_mut_slice(&mut counts),
        };
        gpu.launch(grid(2, 40), |item| {
            item.grid_stride(len).for_each(|at| table.add(key_at(TEXT, at)))
        });
        let mut found: Vec<_> = keys.into_iter().zip(counts).filter(|slot| slot.1 > 0).collect();
        found.sort();
        assert!(found.into_iter().eq(expected.clone()));
    });
}

#[test]
fn scatter_add() {
    let (indices, values): (Vec<u32>, _) = ((0..150).map(|n| n % 5).collect(), [f16::ONE; 150]);
    check_both_widths(20, |gpu| {
        let sums = cells(5, f16::ZERO);
        gpu.launch(grid(2, 70), |item| {
            scatter_add::scatter_add(item, &indices, &values, &sums);
        });
        assert!(sums.into_iter().all(|sum| sum.into_inner() == f16::from_f32(30.0)));
    });
}

#[test]
fn line_ends() {
    let expected: Vec<_> = (0..).zip(TEXT).filter(|at| *at.1 == b'\n').map(|at| at.0).collect();
    for capacity in [3, expected.len()] {
        check_both_widths(20, |gpu| {
            let (mut slots, mut state) = (vec![0; capacity], AppendState::new());
            let ends = AppendBuffer::new(&mut slots, &mut state);
            gpu.launch(grid(1, 70), |item| {
                item.grid_stride(TEXT.len()).for_each(|at| line_ends::visit(TEXT, at, &ends));
            });
            let (ends, state) = ends.finish();
            ends.sort();
            assert_eq!((ends.len(), state.requested()), (capacity, expected.len() as u64));
            assert!(
                ends.is_sorted_by(|a, b| a < b) && ends.iter().all(|end| expected.contains(end))
            );
        });
    }
}

#[test]
fn two_crates() {
    check_both_widths(10, |gpu| {
        let bins = tally::Bins::default();
        gpu.launch(grid(2, 40), |item| tally::tally(item, 100, &bins, |n| n % 10));
        assert_eq!(bins.map(DeviceAtomic::into_inner), [10; 10]);
    });
}
