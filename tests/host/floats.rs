//! Float operations, against IEEE 754.

use crate::samples::Sample;
use crate::support::{Expected, ORDERS, check};
use device_atomic::Ordering::Relaxed;
use device_atomic::{DeviceAtomic, Float};
use std::cmp::Ordering::{self, Equal, Greater, Less};

fn is_nan<T: PartialOrd>(value: T) -> bool {
    value.partial_cmp(&value).is_none()
}

fn exactly<T: Copy + PartialOrd>(value: T) -> Expected<T> {
    if is_nan(value) { Expected::Passing(is_nan) } else { Expected::Bits(value) }
}

fn arithmetic_is_exact<T: Sample + Float>() {
    check_forms!(fetch_add, store_add, |a: T, b: T| exactly(a + b));
    check_forms!(fetch_sub, store_sub, |a: T, b: T| exactly(a - b));
    check_forms!(fetch_mul, store_mul, |a: T, b: T| exactly(a * b));
    for order in ORDERS {
        check("fetch_div", |a: T, b| exactly(a / b), |cell, x| Some(cell.fetch_div(x, order)));
    }
}
test_floats!(arithmetic_is_exact);

/// The reference for minimumNumber if `wins` is `Less`, and for maximumNumber if it is `Greater`.
fn extreme<T: Sample + PartialOrd>(a: T, b: T, wins: Ordering) -> Expected<T> {
    let a_wins = match a.partial_cmp(&b) {
        None => is_nan(b),
        // Of two zeros, the one with the sign bit is the lesser.
        Some(Equal) => b.wide().cmp(&a.wide()) == wins,
        Some(order) => order == wins,
    };
    exactly(if a_wins { a } else { b })
}

fn min_and_max_prefer_numbers_and_order_zeros<T: Sample + Float>() {
    check_forms!(fetch_min, store_min, |a: T, b: T| extreme(a, b, Less));
    check_forms!(fetch_max, store_max, |a: T, b: T| extreme(a, b, Greater));
}
test_floats!(min_and_max_prefer_numbers_and_order_zeros);

fn minimum_and_maximum_keep_a_nan<T: Sample + Float>() {
    let keeping = |a: T, b: T, wins| match is_nan(a) || is_nan(b) {
        true => Expected::Passing(is_nan),
        false => extreme(a, b, wins),
    };
    check_forms!(fetch_minimum, store_minimum, |a: T, b: T| keeping(a, b, Less));
    check_forms!(fetch_maximum, store_maximum, |a: T, b: T| keeping(a, b, Greater));
}
test_floats!(minimum_and_maximum_keep_a_nan);

fn neg_and_abs_change_only_the_sign<T: Sample + Float>() {
    let sign = 1 << (8 * size_of::<T>() - 1);
    for order in ORDERS {
        let (neg, abs) =
            (|a: T, _| T::from_wide(a.wide() ^ sign), |a: T, _| T::from_wide(a.wide() & !sign));
        check("fetch_neg", neg, |cell, _| Some(cell.fetch_neg(order)));
        check("fetch_abs", abs, |cell, _| Some(cell.fetch_abs(order)));
    }
}
test_floats!(neg_and_abs_change_only_the_sign);

#[test]
fn subnormals_are_not_flushed() {
    let cell = DeviceAtomic::new(f32::from_bits(0x1));
    cell.fetch_add(f32::from_bits(0x1), Relaxed);
    assert_eq!(cell.into_inner().to_bits(), 0x2);

    let cell = DeviceAtomic::new(f32::from_bits(0x00c0_0000));
    cell.fetch_sub(f32::from_bits(0x0080_0000), Relaxed);
    assert_eq!(cell.into_inner().to_bits(), 0x0040_0000);
}
