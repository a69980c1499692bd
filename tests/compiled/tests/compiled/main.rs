//! Launches through the simulator's executor, in a package whose kernels have PTX.

#[path = "../../../gpu/host/launch/cases/collectives.rs"]
mod collectives;
mod mutants;
mod proofs;
#[path = "../../../gpu/host/launch/cases/scatter.rs"]
mod scatter;
#[path = "../../../gpu/host/launch/cases/support.rs"]
mod support;
#[path = "../../../gpu/host/launch/cases/sync.rs"]
mod sync;

use compiled_tests as kernels;
use device_atomic::sim::Checker;
use support::{Case, Outcome, assert_refused, is_card, table};

/// Samples each case, with warps of 32 lanes in both forms, and of 64 from source.
fn sample(cases: &[Case], schedules: u32) {
    for (name, case) in cases {
        for width in [32, 64] {
            let checker = Checker::new().warp_width(width).schedules(schedules);
            let summary = checker.run(|gpu| case(&gpu.executor()).unwrap());
            println!("{name}: {}", summary.unwrap_or_else(|fault| panic!("{name}: {fault:?}")));
        }
    }
}

#[test]
fn the_collectives_pass() {
    sample(collectives::CASES, 4);
}

#[test]
fn the_locks_and_queues_pass_among_many_threads() {
    sample(sync::CASES, 8);
}

#[test]
fn every_strategy_of_a_grid_scatter_passes() {
    sample(scatter::CASES, 2);
}

/// The control of the test above: the same sampling reports a scatter whose cells have too narrow a scope.
#[test]
fn a_grid_scatter_to_cells_of_one_block_is_reported() {
    use device_atomic::prelude::*;

    #[kernel]
    fn narrow(scatter: GridScatter, cells: &[DeviceAtomic<u32>]) {
        // SAFETY: the scope is too narrow, and the simulator stops at the first access that shows it.
        let cells: &[DeviceAtomic<u32, Block>] =
            unsafe { std::slice::from_raw_parts(cells.as_ptr().cast(), cells.len()) };
        scatter.add(cells, 1000, |at| (at % 50 * 37 % cells.len(), 1));
    }

    for count in [3, 3000, 6000] {
        let result = Checker::new().schedules(2).run(|gpu| {
            let executor = gpu.executor();
            narrow::launch(&executor, Strided(1000), &mut executor.zeros(count).unwrap()).unwrap();
        });
        assert_eq!(result.unwrap_err().kind(), device_atomic::sim::FaultKind::NarrowScope);
    }
}
