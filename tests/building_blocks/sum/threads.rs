//! Both sums on many threads. The control is a float add, whose result depends on the order.

use super::oracle::{self, Real};
use device_atomic::{DeviceAtomic, ExactSum, FixedSum, Ordering::Relaxed};
use fastrand::Rng;
use std::collections::HashSet;
use std::thread;

#[test]
fn the_sums_are_reproducible_and_a_float_add_is_not() {
    let rng = &mut Rng::with_seed(1);
    // Exponent 128 gives the largest digits, so words wrap and carry while other threads are
    // adding.
    let mut values: Vec<_> = (0..20_000).map(|_| f32::random(rng, 110..=128).abs()).collect();
    let expected = oracle::sum(&values);
    let (mut fixed_sums, mut float_sums) = (HashSet::new(), HashSet::new());
    for threads in (1..=4).cycle().take(20) {
        rng.shuffle(&mut values);
        let (exact, fixed, float) =
            (ExactSum::new(), FixedSum::<32>::new(), DeviceAtomic::new(0.0));
        let add = |&value: &f32| {
            exact.add(value);
            fixed.add(value.into());
            float.store_add(value, Relaxed);
        };
        thread::scope(|scope| {
            for part in values.chunks(values.len().div_ceil(threads)) {
                scope.spawn(|| part.iter().for_each(add));
            }
        });
        assert_eq!(exact.value(), expected);
        fixed_sums.insert(fixed.steps().unwrap());
        float_sums.insert(float.into_inner().bits());
    }
    assert_eq!(fixed_sums.len(), 1);
    assert!(float_sums.len() > 1, "the control never differed");
}
