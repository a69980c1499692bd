//! Which threads run, and which indices each gets.

use super::{Launch, grid, in_pool, run};
use crate::Ordering::Relaxed;
use crate::launch::{Item, NdRange};
use std::vec::Vec;

#[test]
fn every_item_runs_once_whether_or_not_its_cluster_spreads() {
    for (blocks, block, cluster) in [
        ([5, 3, 2], [1, 1, 1], [1, 1, 1]),
        ([700, 2, 1], [3, 1, 1], [1, 1, 1]),
        ([4, 2, 2], [2, 3, 2], [2, 1, 2]),
        ([3, 2, 1], [7, 5, 1], [3, 2, 1]),
        ([0, 1, 1], [32, 1, 1], [1, 1, 1]),
    ] {
        let range = NdRange::from_grid(blocks, block).unwrap();
        for waits_every in [u64::MAX, 97, 5] {
            let launch = Launch { cluster, ..Launch::new(range) };
            let visits = run(launch, range.len() as usize, move |item, visits| {
                assert_eq!((range.item(item.index()), Item::current()), (Some(item), item));
                if item.index() % waits_every == 4 {
                    item.barrier();
                }
                visits[item.index() as usize].store_add(1, Relaxed);
            });
            assert!(visits.unwrap().iter().all(|&visits| visits == 1), "{range:?}");
        }
    }
}

#[test]
fn a_strided_launch_gives_each_thread_one_contiguous_part() {
    for len in [0, 1, 2, 3, 4, 1000, 1001] {
        let launch = in_pool(3, || Launch::strided(len as u64));
        let owners = run(launch, len, move |item, owners| {
            assert_eq!(Item::current(), item);
            item.grid_stride(len)
                .for_each(|at| owners[at].store_add(item.index() as u32 + 1, Relaxed));
        });
        let expected = (0..len).map(|at| (at / len.div_ceil(3)) as u32 + 1);
        assert_eq!(owners.unwrap(), expected.collect::<Vec<_>>());
    }
}

#[test]
fn an_exact_shape_keeps_the_layout_of_a_gpu() {
    let owners = run(grid(3, 1), 7, |item, owners| {
        item.grid_stride(7).for_each(|at| owners[at].store(item.index() as u32, Relaxed));
    });
    assert_eq!(owners.unwrap(), [0, 1, 2, 0, 1, 2, 0]);
}

#[test]
fn runs_of_any_length_share_out_any_range() {
    for (threads, run_len) in [(1, 1), (1, 3), (3, 1), (3, 4), (2, 100), (2, u64::MAX)] {
        let items = NdRange::covering(threads, 1).unwrap().items();
        for (item, len) in items.flat_map(|item| (0..30).map(move |len| (item, len))) {
            let is_mine = |&at: &usize| at as u64 / run_len % threads == item.index();
            let expected: Vec<_> = (0..len).filter(is_mine).collect();
            let share = item.with_run_len(run_len).grid_stride(len);
            assert_eq!(share.clone().collect::<Vec<_>>(), expected);
            assert_eq!(share.clone().last(), expected.last().copied());
            for skipped in (0..=expected.len()).chain([usize::MAX]) {
                let (mut share, mut expected) = (share.clone(), expected.iter().copied());
                assert_eq!(share.nth(skipped), expected.nth(skipped));
                assert_eq!(share.size_hint(), expected.size_hint());
                assert!(share.eq(expected));
            }
        }
    }
}

#[test]
fn runs_do_not_overflow_at_the_largest_length() {
    let item = NdRange::covering(2, 1).unwrap().item(1).unwrap().with_run_len(4);
    let share = item.grid_stride(usize::MAX);
    assert_eq!((share.clone().count(), share.last()), (usize::MAX / 2, Some(usize::MAX - 1)));
}
