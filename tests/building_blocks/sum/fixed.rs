//! `FixedSum` on one thread.

use super::oracle::Real;
use device_atomic::{FixedSum, SumError};
use fastrand::Rng;

fn steps<const BITS: i32>(values: &[f64]) -> Result<i64, SumError> {
    let sum = FixedSum::<BITS>::new();
    values.iter().for_each(|&value| sum.add(value));
    sum.steps()
}

/// The operands range from far less than a step to nearly the limit, so that some totals overflow.
fn agrees_with_wide_integers<const BITS: i32>() {
    let (step, mut overflows) = ((1023 - BITS) as u64, 0);
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let low = step - 4 + rng.u64(..=60);
        let values: Vec<_> = (0..8).map(|_| f64::random(rng, low..=low + 4)).collect();
        let expected = values.iter().try_fold(0, |total: i128, value| {
            let total = total + (value / FixedSum::<BITS>::STEP).round_ties_even() as i128;
            (-1 << 61..1 << 61).contains(&total).then_some(total).ok_or(SumError::Overflow)
        });
        assert_eq!(steps::<BITS>(&values).map(i128::from), expected, "seed {seed}");
        overflows += u32::from(expected.is_err());
    }
    assert!(overflows > 0);
}

#[test]
fn agrees_with_wide_integers_at_any_scale() {
    agrees_with_wide_integers::<32>();
    agrees_with_wide_integers::<0>();
    agrees_with_wide_integers::<-900>();
    agrees_with_wide_integers::<900>();
}

#[test]
fn ties_round_to_even() {
    let rounded = [0.5, 1.5, 2.5, -0.5, -1.5, 0.500_000_1].map(|value| steps::<0>(&[value]));
    assert_eq!(rounded, [0, 2, 2, 0, -2, 1].map(Ok));
}

#[test]
fn the_error_for_a_bad_operand_is_permanent() {
    let limit = FixedSum::<32>::LIMIT;
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, limit, -limit * 1.001, f64::MAX] {
        assert_eq!(steps::<32>(&[1.0, bad, -bad, -3.0]), Err(SumError::Operand), "{bad}");
    }
}

#[test]
fn the_range_ends_exactly_at_the_limit() {
    let limit = FixedSum::<0>::LIMIT;
    assert_eq!(steps::<0>(&[-1.0, limit / 2.0, limit / 2.0]), Ok((1 << 61) - 1));
    assert_eq!(steps::<0>(&[limit / 2.0, limit / 2.0]), Err(SumError::Overflow));
    assert_eq!(steps::<0>(&[-limit]), Ok(-1 << 61));
    assert_eq!(steps::<0>(&[-limit, -1.0]), Err(SumError::Overflow));
}

#[test]
fn a_total_that_wraps_back_to_zero_is_still_an_overflow() {
    assert_eq!(steps::<0>(&[FixedSum::<0>::LIMIT / 2.0; 4]), Err(SumError::Overflow));
}

/// The layout must not change, because sums are copied between targets as words.
#[test]
fn the_layout_is_fixed() {
    let mut words = vec![0; 2];
    let sums = FixedSum::<8>::from_mut_slice(&mut words);
    sums[0].add(-1.0);
    sums[1].add(f64::NAN);
    assert_eq!(words, [-1024_i64 as u64, 1]);
}
