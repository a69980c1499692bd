//! Blocks, bounds, shared memory and clusters.

use super::{Case, Outcome, assert_refused, table};
use crate::kernels::blocks::*;
use crate::kernels::parameters::nothing;
use device_atomic::executor::{ErrorKind, Shape};
use device_atomic::prelude::*;

pub const CASES: &[Case] = table![
    a_launch_has_the_range_that_it_reports,
    barriers_and_warps_work_in_a_required_block,
    dynamic_shared_memory_may_pass_48_kib,
    a_shape_past_a_limit_is_refused,
];

fn a_launch_has_the_range_that_it_reports(executor: &Executor) -> Outcome {
    let exact = NdRange::from_grid([2, 1, 3], [4, 3, 2])?;
    assert_eq!(shape::range(executor, exact)?, exact);
    let mut out = executor.zeros(1)?;
    for asked in [Shape::from(exact), Strided(1).into(), Strided(usize::MAX).into()] {
        let range = shape::range(executor, asked)?;
        shape::launch(executor, asked, &mut out)?;
        assert_eq!(out.to_vec()?, [[range.grid(), range.block()]]);
        assert!(range.block_len() <= 96);
    }
    assert!(shape::range(executor, Strided(0))?.is_empty());
    Ok(())
}

fn barriers_and_warps_work_in_a_required_block(executor: &Executor) -> Outcome {
    assert_eq!(block_sums::range(executor, Strided(1000))?.block(), [8, 5, 1]);
    let host = Vec::from_iter((0..120).map(|at| at * at));
    let (values, mut sums) = (executor.upload(&host)?, executor.zeros(3)?);
    block_sums::launch(executor, NdRange::from_grid([3, 1, 1], [8, 5, 1])?, &values, &mut sums)?;
    assert_eq!(
        sums.to_vec()?,
        Vec::from_iter(host.chunks(40).map(|block| block.iter().sum::<u32>()))
    );
    Ok(())
}

/// A card gives a kernel more than that only if the launcher asks.
fn dynamic_shared_memory_may_pass_48_kib(executor: &Executor) -> Outcome {
    let (len, mut out) = (13 << 10, executor.zeros(8)?);
    rotate::launch(executor, NdRange::covering(8, 4)?.shared_bytes(4 * len), len, &mut out)?;
    assert_eq!(out.to_vec()?, [1, 2, 3, 0, 5, 6, 7, 4]);
    Ok(())
}

/// It is not in the table, as a card needs sm_90 for it.
pub fn the_blocks_of_a_cluster_run_at_once(executor: &Executor) -> Outcome {
    let (mut arrived, mut out) = (executor.zeros(3)?, executor.zeros(12)?);
    meet::launch(
        executor,
        NdRange::covering(12, 1)?.cluster([4, 1, 1]),
        4,
        &mut arrived,
        &mut out,
    )?;
    assert_eq!(out.to_vec()?, [4; 12]);
    assert_eq!(nothing::range(executor, Strided(1).cluster([2, 2, 1]))?.grid(), [2, 2, 1]);

    let six = NdRange::covering(6, 1)?;
    for (cluster, why) in [([4, 1, 1], "divide"), ([0, 1, 1], "1 to 8"), ([3, 3, 1], "1 to 8")] {
        assert_refused(nothing::launch(executor, six.cluster(cluster)), ErrorKind::Shape, &[why]);
    }
    Ok(())
}

fn a_shape_past_a_limit_is_refused(executor: &Executor) -> Outcome {
    for bytes in [228 << 10, usize::MAX] {
        let launched = nothing::launch(executor, Strided(1).shared_bytes(bytes));
        assert_refused(launched, ErrorKind::Shape, &["nothing`", "shared memory", "ask for less"]);
    }
    let (block, mut sums) = (NdRange::covering(97, 97)?, executor.zeros(1)?);
    let launched = block_sums::launch(executor, block, &executor.zeros(97)?, &mut sums);
    assert_refused(launched, ErrorKind::Shape, &["[8, 5, 1]", "[97, 1, 1]"]);
    let launched = shape::launch(executor, block, &mut executor.zeros(1)?);
    assert_refused(launched, ErrorKind::Shape, &["`max_threads` is 96"]);
    Ok(())
}
