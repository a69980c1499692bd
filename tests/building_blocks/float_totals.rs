//! Merged float adds give what plain adds give, where merging the operands first could do worse.
//!
//! In each case every order of plain adds is exact, so there is only one right result.

use device_atomic::prelude::*;
use device_atomic::scatter::{Budget, Lent};
use device_atomic::{ContendedSlice, Float};

type Add<T> = fn(Item, &[DeviceAtomic<T>], T);

/// Each way to add a value to both of two cells.
fn ways<T: Float>() -> [(&'static str, Add<T>); 8] {
    [
        ("store_add", |_, cells, x| cells.iter().for_each(|cell| cell.contended().store_add(x))),
        ("fetch_sub", |_, cells, x| {
            for cell in cells {
                let old = cell.contended().fetch_sub(T::default() - x);
                assert!(old * T::default() == T::default(), "the old value was {old:?}");
            }
        }),
        ("slice", |_, cells, x| (0..2).for_each(|at| ContendedSlice::new(cells).store_add(at, x))),
        ("array", |_, cells, x| ContendedSlice::new(cells).store_add_array(0, [x, x])),
        ("copies", |item, cells, x| {
            scatter::add(Budget::<256>(item), cells, |bins| bins.put_all([(0, x), (1, x)]));
        }),
        ("no copies", |item, cells, x| {
            scatter::add(Budget::<0>(item), cells, |bins| (0..2).for_each(|at| bins.put(at, x)));
        }),
        ("rows", |item, cells, x| {
            scatter::add(Budget::<256>(item), scatter::rows(cells), |bins| bins.put(0, [x, x]));
        }),
        ("lent", |_, cells, x| {
            scatter::add(Lent(&mut [0_u64; 2]), cells, |bins| bins.put_all([(0, x), (1, x)]));
        }),
    ]
}

/// Checks that adding the `operands` to a cell that holds `start` gives what plain adds give.
fn check<T: Float>(start: T, operands: &[T]) {
    let expected = operands.iter().fold(start, |sum, &operand| sum + operand);
    assert!(expected * T::default() == T::default(), "the case itself overflows");
    let item = NdRange::covering(1, 1).unwrap().item(0).unwrap();

    // One thread puts them all. The cells fit in the scatter's memory, or go through its table.
    for len in [2, 10_000] {
        let cells: Vec<_> = (0..len).map(|_| DeviceAtomic::new(start)).collect();
        scatter::add(item, &cells, |bins| bins.put_all(operands.iter().map(|&x| (0, x))));
        let rows = scatter::rows(&cells[1..2]);
        scatter::add(item, rows, |bins| bins.put_all(operands.iter().map(|&x| (0, [x]))));
        assert_eq!([0, 1].map(|at| cells[at].load(Relaxed)), [expected; 2], "{len} cells");
    }

    for (name, add) in ways::<T>() {
        let cells = [start; 2].map(DeviceAtomic::new);
        operands.iter().for_each(|&operand| add(item, &cells, operand));
        assert_eq!(cells.map(DeviceAtomic::into_inner), [expected; 2], "{name}");

        // Each lane of a warp adds one.
        #[cfg(device_atomic_platform = "sim")]
        {
            let warp = NdRange::covering(operands.len() as u64, operands.len() as u32).unwrap();
            let result = device_atomic::sim::Checker::new().schedules(8).run(|gpu| {
                let cells = device_atomic::Padded([start; 2].map(DeviceAtomic::new));
                gpu.launch(warp, |item| add(item, &*cells, operands[item.index() as usize]));
                assert_eq!(cells.0.map(DeviceAtomic::into_inner), [expected; 2], "{name}");
            });
            result.unwrap_or_else(|fault| panic!("{fault}"));
        }
    }
}

/// `top` is the largest power of two of its type, so twice that overflows.
fn check_near_the_limit<T: Float>(top: T, sixteen: T) {
    let zero = T::default();
    check(zero - top, &[top; 2]);
    check(top, &[zero - top; 2]);
    check(zero - top, &[top / sixteen; 32]);
}

#[test]
fn a_total_that_would_overflow_is_not_formed() {
    check_near_the_limit(f32::from_bits(254 << 23), 16.0);
    check_near_the_limit(f64::from_bits(2046 << 52), 16.0);
}

#[cfg(feature = "half")]
#[test]
fn a_total_of_halves_is_added_before_it_is_rounded() {
    use half::{bf16, f16};

    check(f16::from_f32(-60_000.0), &[f16::from_f32(40_000.0); 2]);
    check_near_the_limit(f16::from_bits(30 << 10), f16::from_f32(16.0));
    check_near_the_limit(bf16::from_bits(254 << 7), bf16::from_f32(16.0));
    // The operands' totals, 2,049 and 257, need one more bit than the types have.
    check(f16::from_f32(-2048.0), &[2048.0, 1.0].map(f16::from_f32));
    check(bf16::from_f32(-256.0), &[256.0, 1.0].map(bf16::from_f32));
}
