//! Ids, strides, limits, the barrier and shared memory.

use crate::{Rig, Test, config, shapes};
use anyhow::Result;
use device_atomic::launch::{Limits, NdRange};
use harness::cudarc::driver::sys::CUdevice_attribute::*;
use harness::launch;

pub const TESTS: &[Test] = &[
    ("launch::ids_match_the_hosts", ids_match_the_hosts),
    ("launch::strides_cover_every_index_once", strides_cover_every_index_once),
    ("launch::limits_match_the_drivers", limits_match_the_drivers),
    ("launch::the_driver_refuses_the_same_sizes", the_driver_refuses_the_same_sizes),
    ("launch::a_grid_given_as_a_total_is_refused", a_grid_given_as_a_total_is_refused),
    ("launch::a_barrier_waits_for_the_block", a_barrier_waits_for_the_block),
    ("launch::each_block_has_its_own_shared_memory", each_block_has_its_own_shared_memory),
];

fn ids_match_the_hosts(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    // This is the range that the error for a total of 16 in blocks of 64 suggests.
    let suggested = NdRange::new([1, 1, 1024], [1, 1, 64])?;
    for range in shapes().into_iter().chain([suggested]) {
        let expected: Vec<_> = range.items().flat_map(gpu_tests::toolkit::ids).flatten().collect();
        let mut results = gpu.upload(&vec![u64::MAX; expected.len()])?;
        let mut count = gpu.upload(&[0u64])?;
        // SAFETY: the arguments are the kernel's.
        unsafe { launch!(gpu, &rig.kernel("ids")?, config(range), &mut results, &mut count) }?;
        assert!(gpu.download(&results)? == expected, "wrong ids in {range:?}");
        assert_eq!(gpu.download(&count)?, [range.len()]);
    }
    Ok(())
}

fn strides_cover_every_index_once(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    for range in shapes() {
        for len in [0, 1, 1791, 1792, 1793, 5000] {
            let mut visits = gpu.upload(&vec![0u32; len + 1])?;
            // SAFETY: the arguments are the kernel's.
            unsafe { launch!(gpu, &rig.kernel("strides")?, config(range), &mut visits, &len) }?;
            let mut expected = vec![1 + 100 * range.grid().iter().product::<u32>(); len];
            expected.push(0);
            assert!(gpu.download(&visits)? == expected, "wrong visits to {len} by {range:?}");
        }
    }
    Ok(())
}

fn limits_match_the_drivers(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    let read =
        |[x, y, z]: [_; 3]| anyhow::Ok([gpu.attribute(x)?, gpu.attribute(y)?, gpu.attribute(z)?]);
    let grid = read([
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z,
    ])?;
    let block = read([
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z,
    ])?;
    let threads = gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
    assert_eq!(Limits::new(grid, block, threads), Limits::CUDA);

    let (kernel, mut visits) = (rig.kernel("strides")?, gpu.upload(&[0u32])?);
    for (grid, block) in [([1, 65_535, 1], [1; 3]), ([1; 3], [1, 1, 64])] {
        NdRange::from_grid(grid, block)?;
        let config = harness::config(grid, block, 0);
        // SAFETY: the arguments are the kernel's.
        unsafe { launch!(gpu, &kernel, config, &mut visits, &1usize) }?;
    }
    assert_eq!(gpu.download(&visits)?, [2 + 100 * 65_536]);
    Ok(())
}

/// compute-sanitizer reports these launches, unless it has `--report-api-errors no`.
fn the_driver_refuses_the_same_sizes(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    let (kernel, mut visits) = (rig.kernel("strides")?, gpu.upload(&[0u32])?);
    let blocks = [[1025, 1, 1], [1, 1, 65], [32, 32, 2], [1, 0, 1]].map(|block| ([1; 3], block));
    let grids = [[1 << 31, 1, 1], [1, 65_536, 1], [0, 1, 1]].map(|grid| (grid, [1; 3]));
    for (grid, block) in blocks.into_iter().chain(grids) {
        assert!(NdRange::from_grid(grid, block).ok().is_none_or(NdRange::is_empty));
        let config = harness::config(grid, block, 0);
        // SAFETY: the arguments are the kernel's.
        let launched = unsafe { launch!(gpu, &kernel, config, &mut visits, &1usize) };
        assert!(launched.is_err(), "the driver took {grid:?} blocks of {block:?}");
    }
    Ok(())
}

fn a_grid_given_as_a_total_is_refused(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    let (kernel, one) = (rig.kernel("check_range")?, config(NdRange::covering(1, 1)?));
    for (depth, expected) in [(16u64, [2, 16, 64]), (1024, [1, 1, 16])] {
        let mut numbers = gpu.upload(&[9u64; 3])?;
        // SAFETY: the arguments are the kernel's.
        unsafe { launch!(gpu, &kernel, one, &depth, &mut numbers) }?;
        assert_eq!(gpu.download(&numbers)?, expected);
    }
    Ok(())
}

fn a_barrier_waits_for_the_block(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    const BLOCKS: usize = 1000;
    const THREADS: usize = 250;
    let range = NdRange::covering((BLOCKS * THREADS) as u64, THREADS as u32)?;
    let early_readers = |diverge: bool, control: bool| {
        let mut counters = gpu.upload(&[0u32; BLOCKS])?;
        let mut results = gpu.stream.alloc_zeros::<u32>(BLOCKS * THREADS)?;
        let (kernel, [diverge, control]) =
            (rig.kernel("votes")?, [diverge, control].map(u32::from));
        // SAFETY: the arguments are the kernel's.
        unsafe {
            launch!(gpu, &kernel, config(range), &mut counters, &mut results, &diverge, &control)
        }?;
        let early = |seen: &u32| *seen as usize != THREADS.div_ceil(3);
        anyhow::Ok(gpu.download(&results)?.into_iter().filter(early).count())
    };
    assert_eq!(early_readers(false, false)?, 0);
    if rig.sm >= 70 {
        assert_eq!(early_readers(true, false)?, 0);
    }
    assert_ne!(early_readers(false, true)?, 0, "the control, with no barrier, must fail");
    Ok(())
}

fn each_block_has_its_own_shared_memory(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    const BLOCKS: u32 = 1000;
    const THREADS: u32 = 210;
    let config = harness::config([BLOCKS, 1, 1], [10, 7, 3], 4 * THREADS);
    let mut results = gpu.stream.alloc_zeros::<u32>((BLOCKS * THREADS) as usize)?;
    // SAFETY: the arguments are the kernel's.
    unsafe { launch!(gpu, &rig.kernel("mirrors")?, config, &mut results) }?;
    let expected = (0..BLOCKS).flat_map(|block| (block * THREADS..(block + 1) * THREADS).rev());
    assert!(gpu.download(&results)?.into_iter().eq(expected));

    for (bytes, expected) in [(0, [0, 0]), (20, [5, 2]), (48 << 10, [12_288, 6144])] {
        let (config, mut lengths) =
            (harness::config([1; 3], [1; 3], bytes), gpu.upload(&[9u64; 2])?);
        // SAFETY: the arguments are the kernel's.
        unsafe { launch!(gpu, &rig.kernel("shared_lengths")?, config, &mut lengths) }?;
        assert_eq!(gpu.download(&lengths)?, expected);
    }
    Ok(())
}
