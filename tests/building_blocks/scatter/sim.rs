//! `scatter` on simulated blocks and warps, under many schedules.

use device_atomic::launch::{Item, NdRange};
use device_atomic::scatter::{self, Add, Budget, Target};
use device_atomic::sim::{Checker, Fault, Summary};
use device_atomic::{DeviceAtomic, ExactSum, FixedSum, Ordering::Relaxed};

const PUTS: u64 = 6;

/// Two blocks, each of a full warp and a partial one.
fn range(width: u32) -> NdRange {
    NdRange::from_grid([2, 1, 1], [width + 3, 1, 1]).unwrap()
}

/// The indices that a thread updates. Two are the same for the whole warp, one forms short runs,
/// and the rest are hashed, with some threads skipping them.
fn indices(item: Item, len: usize) -> impl Iterator<Item = usize> {
    let index = move |step| match step {
        0 | 1 => Some(5),
        2 => Some(item.index() / 4),
        _ => Some((item.index() * step * 0x9e37_79b9) >> 13).filter(|hash| hash % 5 != 0),
    };
    (0..PUTS).filter_map(index).map(move |index| index as usize % len)
}

/// Adds `operand` at those indices, and has `check` compare each cell with its count.
fn adds<const BYTES: usize, C: Target<Add, Operand: Copy + Sync> + Sync>(
    len: usize,
    new: fn() -> C,
    operand: C::Operand,
    check: fn(&C, u32),
) {
    for width in [32, 64] {
        let mut counts = vec![0; len];
        range(width).items().flat_map(|item| indices(item, len)).for_each(|at| counts[at] += 1);
        let result = Checker::new().schedules(12).warp_width(width).run(|gpu| {
            let cells: Vec<_> = (0..len).map(|_| new()).collect();
            gpu.launch(range(width), |item| {
                let updates = indices(item, len).map(|at| (at, operand));
                scatter::add(Budget::<BYTES>(item), &cells, |bins| bins.put_all(updates));
            });
            cells.iter().zip(&counts).for_each(|(cell, &count)| check(cell, count));
        });
        result.unwrap_or_else(|fault| panic!("{fault}"));
    }
}

/// Runs the adds with many copies, with one copy, and with a table so small that threads keep
/// evicting each other.
fn adds_by_each_strategy<C: Target<Add, Operand: Copy + Sync> + Sync>(
    new: fn() -> C,
    operand: C::Operand,
    check: fn(&C, u32),
) {
    adds::<1024, C>(2, new, operand, check);
    adds::<256, C>(if size_of::<C>() > 8 { 4 } else { 32 }, new, operand, check);
    adds::<32, C>(9, new, operand, check);
}

#[test]
fn integers() {
    adds_by_each_strategy(DeviceAtomic::<u32>::default, 1, |cell, n| {
        assert_eq!(cell.load(Relaxed), n)
    });
}

#[test]
fn rows_of_floats() {
    adds_by_each_strategy(<[DeviceAtomic<f32>; 2]>::default, [1.0, -2.0], |row, n| {
        assert_eq!(row.each_ref().map(|cell| cell.load(Relaxed)), [n as f32, -2.0 * n as f32]);
    });
}

/// The operand has the largest possible digit, so that 256 of them wrap a word.
#[test]
fn exact_sums() {
    const WIDE: f32 = 4.0 - 2.0 * f32::EPSILON;
    adds_by_each_strategy(ExactSum::new, WIDE, |sum, n| assert_eq!(sum.value(), WIDE * n as f32));
}

#[test]
fn fixed_sums() {
    adds_by_each_strategy(FixedSum::<8>::new, 0.5, |sum, n| {
        assert_eq!(sum.steps(), Ok(128 * i64::from(n)))
    });
}

type Kernel = fn(Item, &[DeviceAtomic<u32>]);

fn run(kernel: Kernel) -> Result<Summary, Fault> {
    Checker::new().schedules(20).run(|gpu| {
        let cells = [const { DeviceAtomic::new(0) }; 9];
        gpu.launch(NdRange::covering(35, 35).unwrap(), |item| kernel(item, &cells));
    })
}

#[test]
fn nested_scatters_each_apply_all_updates_before_returning() {
    let result = run(|item, cells| {
        for round in 1..=2 {
            scatter::max(Budget::<24>(item), &cells[1..], |peaks| {
                scatter::add(Budget::<64>(item), &cells[..1], |counts| {
                    counts.put(0, 1);
                    peaks.put(item.index() as usize % 8, round * item.local_index());
                });
                assert_eq!(cells[0].load(Relaxed), 35 * round);
            });
            assert_eq!(cells[3].load(Relaxed), 34 * round);
        }
    });
    result.unwrap_or_else(|fault| panic!("{fault}"));
}

/// The control for the test above: inside the scatter, the simulator finds an update that has not
/// been applied yet.
#[test]
fn updates_may_be_pending_while_a_scatter_is_open() {
    let result = run(|item, cells| {
        scatter::add(Budget::<64>(item), cells, |bins| {
            bins.put(0, 1);
            item.barrier();
            assert_eq!(cells[0].load(Relaxed), 35, "not applied");
        });
    });
    assert!(result.unwrap_err().to_string().contains("not applied"));
}

#[test]
fn threads_that_open_different_scatters_panic() {
    fn recurse(item: Item, cells: &[DeviceAtomic<u32>]) {
        scatter::add(Budget::<64>(item), cells, |_| recurse(item, cells));
    }
    let kernels: [Kernel; 3] = [
        |item, cells| scatter::add(Budget::<64>(item), &cells[item.index() as usize % 2..], |_| ()),
        |item, cells| {
            if item.index() < 30 {
                scatter::add(Budget::<64>(item), cells, |_| ());
            }
        },
        recurse,
    ];
    for kernel in kernels {
        let report = run(kernel).unwrap_err().to_string();
        assert!(report.contains("every thread of a block must open a scatter"), "{report}");
    }
}
