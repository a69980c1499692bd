//! The collectives of blocks, warps and tiles, against serial code.

use super::{Case, Outcome, is_card, table};
use crate::kernels::collectives::*;
use device_atomic::prelude::*;

pub const CASES: &[Case] = table![blocks_of_any_size, whole_and_partial_warps_and_tiles];

/// What the member `at` of a `group` should get. The last result is the caller's to give.
fn serial(group: &[u64], at: usize, last: u64) -> Results {
    let sum = |values: &[u64]| values.iter().fold(0_u64, |sum, &value| sum.wrapping_add(value));
    let small_sum = |values: &[u64]| values.iter().map(|value| value & 255).sum::<u64>();
    let composed = |values: &[u64]| values.iter().copied().reduce(compose).unwrap();
    [
        sum(group),
        sum(group) as u32 as u64,
        small_sum(group),
        group.iter().map(|&value| value as i32).min().unwrap() as u64,
        group.iter().map(|value| value & 255).max().unwrap(),
        sum(&group[..=at]) & 255,
        sum(&group[..at]) as u32 as u64,
        small_sum(&group[..at]),
        group[group.len() - 1],
        group[(group.len() - 1) / 2] % 2,
        composed(group),
        composed(&group[..=at]),
        sum(group) % 2,
        last,
    ]
}

/// Two blocks of each size, and a value for each thread. Odd factors keep `compose` from reaching zero.
fn launches(executor: &Executor) -> impl Iterator<Item = (NdRange, Vec<u64>)> {
    let sizes: Vec<u32> =
        if is_card(executor) { (1..=1024).collect() } else { vec![1, 5, 33, 77, 257] };
    sizes.into_iter().map(|threads| {
        let mut random = fastrand::Rng::with_seed(threads.into());
        let range = NdRange::covering(2 * u64::from(threads), threads).unwrap();
        (range, (0..2 * threads).map(|_| random.u64(..) | 1 << 32).collect())
    })
}

fn blocks_of_any_size(executor: &Executor) -> Outcome {
    for (range, values) in launches(executor) {
        let mut out = executor.zeros(values.len())?;
        of_block::launch(executor, range, &executor.upload(&values)?, &mut out)?;
        let expected = values.chunks(values.len() / 2).flat_map(|block| {
            let before = |at: usize| block[..at].iter().copied().reduce(compose).unwrap_or(0);
            (0..block.len()).map(move |at| serial(block, at, before(at)))
        });
        assert!(out.to_vec()?.into_iter().eq(expected), "in {range:?}");
    }
    Ok(())
}

fn whole_and_partial_warps_and_tiles(executor: &Executor) -> Outcome {
    for ((range, values), in_tiles) in
        launches(executor).flat_map(|it| [(it.clone(), false), (it, true)])
    {
        let (mut out, mut width) = (executor.zeros(values.len())?, executor.zeros(1)?);
        of_warp::launch(
            executor,
            range,
            in_tiles,
            &executor.upload(&values)?,
            &mut out,
            &mut width,
        )?;
        let width = width.to_vec()?[0] as usize;
        let warps = values.chunks(values.len() / 2).flat_map(|block| block.chunks(width));
        let expected = warps.flat_map(|warp| {
            let key = |lane: usize| warp[lane] as u8 % 3;
            let same =
                move |at| (0..warp.len()).map(|lane| u64::from(key(lane) == key(at)) << lane).sum();
            (0..warp.len()).map(move |at| serial(warp, at, same(at)))
        });
        assert!(out.to_vec()?.into_iter().eq(expected), "in {range:?}, with tiles: {in_tiles}");
    }
    Ok(())
}
