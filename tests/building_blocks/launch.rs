//! Launch sizes and work items, on the host.

use device_atomic::launch::{Item, Limits, NdRange, RangeError};
use std::collections::HashSet;

const MOST_BLOCKS: u32 = Limits::CUDA.grid[0];

#[track_caller]
fn assert_refused(range: Result<NdRange, RangeError>, words: &[&str]) {
    let message = range.expect_err("the range is not valid").to_string();
    for word in words {
        assert!(message.contains(word), "`{word}` is missing from: {message}");
    }
}

/// Shapes whose sizes differ along each axis, so that a mix-up of two axes is detected.
fn shapes() -> impl Iterator<Item = NdRange> {
    [([1, 1, 1], [1, 1, 1]), ([3, 1, 1], [33, 1, 1]), ([2, 3, 4], [5, 7, 2])]
        .into_iter()
        .map(|(grid, block)| NdRange::from_grid(grid, block).unwrap())
}

#[test]
fn the_error_explains_a_grid_size_passed_as_a_total() {
    let range = NdRange::new([1, 1, 16], [1, 1, 64]);
    assert_refused(range, &["axis 2 (z)", "size 16", "size 64", "total is 1024", "from_grid"]);
}

#[test]
fn the_error_suggests_the_next_multiple_of_the_block_size() {
    assert_refused(NdRange::new([32, 1000, 1], [32, 16, 1]), &["(y)", "up to 1008"]);
}

#[test]
fn a_block_must_have_threads() {
    assert_refused(NdRange::new([8, 1, 1], [8, 0, 1]), &["(y)", "is 0", "use 1"]);
    assert_refused(NdRange::from_grid([1; 3], [8, 1, 0]), &["(z)", "is 0"]);
    assert_refused(NdRange::covering(0, 0), &["(x)", "is 0"]);
}

#[test]
fn a_block_may_reach_the_limits_and_not_pass_them() {
    for block in [[1024, 1, 1], [1, 1024, 1], [4, 4, 64]] {
        assert_eq!(NdRange::from_grid([1; 3], block).map(NdRange::block), Ok(block));
    }
    assert_refused(NdRange::covering(1, 1025), &["(x)", "1025", "1024", "smaller block"]);
    assert_refused(NdRange::from_grid([1; 3], [1, 1, 65]), &["(z)", "65", "64"]);
    assert_refused(NdRange::from_grid([1; 3], [32, 32, 2]), &["2048 threads", "1024"]);
    assert_refused(NdRange::from_grid([1; 3], [u32::MAX; 3]), &["(x)", "4294967295"]);
}

#[test]
fn a_grid_may_reach_the_limits_and_not_pass_them() {
    let largest = NdRange::from_grid(Limits::CUDA.grid, [2, 1, 1]).unwrap();
    assert_eq!(largest.len(), 2 * u64::from(MOST_BLOCKS) * 65_535 * 65_535);
    assert_refused(NdRange::from_grid([1, 65_536, 1], [1; 3]), &["(y)", "65536", "65535"]);
    assert_refused(NdRange::covering(u64::from(MOST_BLOCKS) + 1, 1), &["(x)", "grid_stride"]);
}

#[test]
fn huge_sizes_do_not_wrap() {
    // Truncated to 32 bits, this would be a grid of one block.
    assert_refused(NdRange::new([(1 << 32) + 1, 1, 1], [1; 3]), &["4294967297 blocks"]);
    assert_refused(NdRange::covering(u64::MAX, 256), &["72057594037927936 blocks"]);
    assert_refused(NdRange::from_grid(Limits::CUDA.grid, [3, 1, 1]), &["more than a u64"]);
}

#[test]
fn a_device_may_have_lower_limits() {
    let limits = Limits::new([100, 10, 1], [64, 8, 1], 256);
    let within = |grid, block| NdRange::from_grid(grid, block).unwrap().within(limits);
    assert!(within([100, 10, 1], [64, 4, 1]).is_ok());
    assert_refused(within([1, 11, 1], [1; 3]), &["(y)", "11", "10"]);
    assert_refused(within([1; 3], [1, 9, 1]), &["(y)", "9", "8"]);
    assert_refused(within([1; 3], [64, 8, 1]), &["512", "256"]);
}

#[test]
fn an_empty_range_is_valid_and_has_no_items() {
    let ranges = [
        NdRange::covering(0, 256),
        NdRange::new([64, 0, 1], [32, 4, 1]),
        NdRange::from_grid([1, 1, 0], [1; 3]),
    ];
    for range in ranges.map(Result::unwrap) {
        assert!(range.is_empty());
        assert_eq!((range.len(), range.items().count(), range.item(0)), (0, 0, None));
    }
}

#[test]
fn items_have_every_id_once_with_x_fastest() {
    for range in shapes() {
        let ids: HashSet<_> = range.items().map(|item| item.global_id()).collect();
        assert_eq!(ids.len() as u64, range.global().iter().product::<u64>());
        assert!(ids.iter().all(|id| (0..3).all(|axis| id[axis] < range.global()[axis])));
        assert!(range.items().map(|item| item.index()).eq(0..range.len()));
    }
    let item = shapes().last().unwrap().item(70 * (1 + 2 * 2 + 3 * 6) + 4 + 6 * 5 + 35).unwrap();
    assert_eq!((item.block_id(), item.local_id()), ([1, 2, 3], [4, 6, 1]));
    assert_eq!((item.global_id(), item.local_index()), ([9, 20, 7], 69));
}

#[test]
fn strides_cover_every_index_once() {
    for range in shapes() {
        for len in [0, 1, 98, 99, 100, 5000] {
            let mut grid: Vec<_> = range.items().flat_map(|item| item.grid_stride(len)).collect();
            grid.sort_unstable();
            assert!(grid.into_iter().eq(0..len));

            let last = range.items().next_back().unwrap().block_id();
            let threads = range.items().filter(|item| item.block_id() == last);
            let mut block: Vec<_> = threads.flat_map(|item| item.block_stride(len)).collect();
            block.sort_unstable();
            assert!(block.into_iter().eq(0..len));
        }
    }
}

#[test]
fn a_stride_ends_where_the_next_index_would_wrap() {
    let range = NdRange::from_grid(Limits::CUDA.grid, [2, 1, 1]).unwrap();
    let last = range.items().next_back().unwrap();
    let expected = usize::try_from(range.len() - 1).ok();
    assert_eq!(last.grid_stride(usize::MAX).take(2).collect::<Vec<_>>(), expected.as_slice());
}

/// If the iterators stepped one item at a time, these calls would take years.
#[test]
#[cfg(target_pointer_width = "64")]
fn iterators_skip_and_count_in_constant_time() {
    const FAR: usize = 1 << 60;
    let range = NdRange::from_grid(Limits::CUDA.grid, [2, 1, 1]).unwrap();
    let (len, index) = (range.len(), |item: Option<Item>| item.map(Item::index));
    assert_eq!(index(range.items().nth(FAR)), Some(FAR as u64));
    assert_eq!(index(range.items().rev().nth(FAR)), Some(len - 1 - FAR as u64));
    assert_eq!(index(range.items().step_by(FAR).nth(3)), Some(3 << 60));
    assert_eq!(index(range.items().last()), Some(len - 1));
    assert_eq!(range.items().skip(FAR).count() as u64, len - FAR as u64);

    let item = NdRange::covering(6, 3).unwrap().item(4).unwrap();
    assert_eq!(item.grid_stride(usize::MAX).nth(FAR), Some(4 + 6 * FAR));
    assert_eq!(item.grid_stride(usize::MAX).nth(usize::MAX), None);
    assert_eq!(item.block_stride(3 * FAR).count(), FAR);
    assert_eq!(item.block_stride(3 * FAR).last(), Some(3 * FAR - 2));
}

#[test]
fn a_stride_skips_as_a_stepped_range_does() {
    let item = NdRange::covering(6, 3).unwrap().item(4).unwrap();
    for (len, n) in (0..30).flat_map(|len| (0..7).map(move |n| (len, n))) {
        let (mut ours, mut cores) = (item.grid_stride(len), (4..len).step_by(6));
        assert_eq!(ours.nth(n), cores.nth(n));
        assert_eq!(ours.size_hint(), cores.size_hint());
        assert_eq!((ours.clone().count(), ours.last()), (cores.clone().count(), cores.next_back()));
    }
}

#[test]
fn a_host_block_of_several_threads_refuses_every_collective() {
    let collectives: [fn(Item); 6] = [
        Item::barrier,
        |item| _ = item.barrier_count(true),
        |item| _ = item.warp(),
        |item| item.with_shared(0_u32, |[_]| {}),
        |item| item.with_shared_cells(0_u32, |[_]| {}),
        |item| item.with_dynamic_shared(|_| {}),
    ];
    for collective in collectives {
        collective(NdRange::covering(3, 1).unwrap().item(2).unwrap());
        let item = NdRange::new([4, 6, 1], [2, 3, 1]).unwrap().item(0).unwrap();
        let panic = std::panic::catch_unwind(|| collective(item)).unwrap_err();
        let message = panic.downcast::<String>().unwrap();
        for words in ["the 6 threads of this block", "blocks of one thread", "sim::check"] {
            assert!(message.contains(words), "`{words}` is missing from: {message}");
        }
    }
}
