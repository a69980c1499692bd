//! `ExactSum` on one thread.

use super::oracle::{self, Real};
use device_atomic::{ExactSum, SumError};
use fastrand::Rng;

fn exact<T: Real>(values: &[T]) -> ExactSum<T> {
    let sum = ExactSum::new();
    values.iter().for_each(|&value| sum.add(value));
    sum
}

/// Checks seeded lists from `generate`: in two orders, and as two merged halves.
fn agrees<T: Real>(cases: u64, generate: impl Fn(&mut Rng) -> Vec<T>) {
    for seed in 0..cases {
        let rng = &mut Rng::with_seed(seed);
        let mut values = generate(rng);
        let (expected, in_order) = (oracle::sum(&values), exact(&values));
        rng.shuffle(&mut values);
        let (front, back) = values.split_at(rng.usize(..=values.len()));
        let merged = exact(front);
        merged.merge(&exact(back));
        for sum in [in_order, exact(&values), merged] {
            assert_eq!(
                sum.value().bits(),
                expected.bits(),
                "seed {seed}: {sum:?}, not {expected:?}"
            );
        }
    }
}

/// Up to `most` values, with exponents from `low` to `high`.
fn list<T: Real>(rng: &mut Rng, most: usize, low: u64, high: u64) -> Vec<T> {
    (0..rng.usize(1..=most)).map(|_| T::random(rng, low..=high.min(T::TOP_EXPONENT))).collect()
}

fn every_exponent_alone<T: Real>() {
    let rng = &mut Rng::with_seed(0);
    for exponent in 0..=T::TOP_EXPONENT {
        let value = T::random(rng, exponent..=exponent);
        assert_eq!(exact(&[value]).value().bits(), value.bits(), "{value:?}");
    }
}

fn nearby_exponents<T: Real>() {
    agrees::<T>(300, |rng| {
        let low = rng.u64(..=T::TOP_EXPONENT);
        list(rng, 40, low, low + 70)
    });
}

fn cancellation<T: Real>() {
    agrees::<T>(300, |rng| {
        let (large, high) = (list::<T>(rng, 20, 0, u64::MAX), rng.u64(..=T::TOP_EXPONENT));
        let rest = list(rng, 4, 0, high).split_off(1);
        large.iter().flat_map(|&value| [value, -value]).chain(rest).collect()
    });
}

/// Sums a value, half a unit in its last place, and sometimes a far smaller value that breaks the
/// tie.
fn ties<T: Real>() {
    agrees::<T>(600, |rng| {
        let precision = u64::from(T::FRACTION_BITS) + 1;
        let low = rng.u64(2..=T::TOP_EXPONENT - precision);
        let (value, half) =
            (T::random(rng, low + precision..=low + precision), T::from_fields(low, 0));
        [value, half, T::random(rng, 0..=low - 2)][..rng.usize(2..=3)].to_vec()
    });
}

fn subnormals<T: Real>() {
    agrees::<T>(300, |rng| list(rng, 8, 0, 2));
}

fn overflow<T: Real>() {
    agrees::<T>(300, |rng| list(rng, 8, T::TOP_EXPONENT - 1, u64::MAX));
    // The largest float has an odd significand. So adding half a unit in its last place rounds to
    // infinity, and adding any less does not.
    let largest = T::from_fields(T::TOP_EXPONENT, (1 << T::FRACTION_BITS) - 1);
    let half = T::from_fields(T::TOP_EXPONENT - u64::from(T::FRACTION_BITS) - 1, 0);
    assert_eq!(exact(&[largest, half]).value().into(), f64::INFINITY);
    assert_eq!(exact(&[largest, half, -T::from_fields(0, 1)]).value().bits(), largest.bits());
}

/// Adds the largest digit of one word often enough to wrap the word, and then subtracts none, most
/// or all of it again.
fn carries<T: Real>() {
    agrees::<T>(12, |rng| {
        let exponent = (32 * rng.u64(1..=T::TOP_EXPONENT / 32 + 1)).min(T::TOP_EXPONENT);
        let wide = T::from_fields(exponent, (1 << T::FRACTION_BITS) - 1);
        let wide = if rng.bool() { wide } else { -wide };
        [vec![wide; 9000], vec![-wide; [0, 8999, 9000][rng.usize(..3)]]].concat()
    });
}

/// Checks every sum of two or three special values. None of these sums needs rounding.
fn special_values_add_as_ieee_says<T: Real>() {
    let values = ["0", "-0", "1", "-1", "inf", "-inf", "NaN", "-NaN"].map(|x| x.parse().unwrap());
    let nan = exact::<T>(&[values[6]]).value().bits();
    for (a, b, c) in (0..512).map(|n| (values[n % 8], values[n / 8 % 8], values[n / 64])) {
        for (sum, expected) in [(exact(&[a, b]), a + b), (exact(&[a, b, c]), a + b + c)] {
            let expected = if expected.into().is_nan() { nan } else { expected.bits() };
            assert_eq!(sum.value().bits(), expected, "{a:?} {b:?} {c:?}");
        }
    }
    assert!(f64::from_bits(nan).is_nan());
    assert_eq!(exact::<T>(&[]).value().bits(), 0);
}

/// Each merge of a sum with itself doubles its number of operands.
fn holds_2_to_the_64_operands_and_reports_more<T: Real>() {
    let least = T::from_fields(0, 1);
    let copies = |value: T, doublings: u32| {
        let sum = exact(&[value]);
        (0..doublings).for_each(|_| sum.merge(&sum));
        sum
    };
    for exponent in [1, 32, T::TOP_EXPONENT / 32 * 32, T::TOP_EXPONENT] {
        let wide = T::from_fields(exponent, (1 << T::FRACTION_BITS) - 1);
        let sum = copies(wide, 64);
        let scaled = format!("{:e}", wide.into() * 2_f64.powi(64)).parse::<T>().unwrap();
        assert_eq!(sum.try_value().map(T::bits), Ok(scaled.bits()));
        // Subtracting the same total must leave exactly the smallest subnormal, so no bit was lost.
        sum.add(least);
        sum.merge(&copies(-wide, 64));
        assert_eq!(sum.value().bits(), least.bits());
    }
    let sum = copies(T::from_fields(T::TOP_EXPONENT, 0), 80);
    assert_eq!(sum.try_value().map(T::bits), Err(SumError::Overflow));
    assert!(sum.value().into().is_nan());
}

/// Reading a buffer that was never zeroed must not panic.
fn any_words_can_be_read<T: Real>() {
    let (rng, len) = (&mut Rng::with_seed(0), 200 * ExactSum::<T>::WORDS);
    let word = |rng: &mut Rng| [rng.u64(..), 1 << 63, !0 >> 1, 0][rng.usize(..4)];
    let mut words: Vec<_> = (0..len).map(|_| word(rng)).collect();
    let sums = ExactSum::<T>::from_mut_slice(&mut words);
    assert!(sums.iter().all(|sum| sum.try_value().is_ok() || sum.value().into().is_nan()));
}

macro_rules! for_both_floats {
    ($($test:ident),*) => {
        mod single { $(#[test] fn $test() { super::$test::<f32>() })* }
        mod double { $(#[test] fn $test() { super::$test::<f64>() })* }
    };
}

for_both_floats!(
    every_exponent_alone,
    nearby_exponents,
    cancellation,
    ties,
    subnormals,
    overflow,
    carries,
    special_values_add_as_ieee_says,
    holds_2_to_the_64_operands_and_reports_more,
    any_words_can_be_read
);

/// The layout must not change, because sums are copied between targets as words.
#[test]
fn the_layout_is_fixed() {
    assert_eq!((size_of::<ExactSum<f32>>(), align_of::<ExactSum<f32>>()), (80, 8));
    assert_eq!((size_of::<ExactSum<f64>>(), align_of::<ExactSum<f64>>()), (536, 8));
    let mut words = vec![0; 10];
    let sum = &ExactSum::<f32>::from_mut_slice(&mut words)[0];
    [1.0, -f32::from_bits(3), f32::INFINITY].into_iter().for_each(|value| sum.add(value));
    assert_eq!(words, [-3_i64 as u64, 0, 0, 1 << 53, 0, 0, 0, 0, 0, 1]);
}

#[test]
#[should_panic = "15 words are not a whole number of sums of 10 words each"]
fn part_of_a_sum_is_refused() {
    ExactSum::<f32>::from_mut_slice(&mut [0; 15]);
}
