//! Integer and `bool` operations, against the plain operators.

use crate::samples::Sample;
use crate::support::{ORDERS, check};
use device_atomic::Ordering::Relaxed;
use device_atomic::{Bitwise, DeviceAtomic, Integer, Unsigned};
use std::ops::{BitAnd, BitOr, BitXor, Not};

fn add_and_sub_wrap<T: Sample + Integer>() {
    check_forms!(fetch_add, store_add, |a: T, b: T| T::from_wide(a.wide().wrapping_add(b.wide())));
    check_forms!(fetch_sub, store_sub, |a: T, b: T| T::from_wide(a.wide().wrapping_sub(b.wide())));
}
test_integers!(add_and_sub_wrap);

fn products_and_negation_wrap<T: Sample + Integer>() {
    check_forms!(fetch_mul, store_mul, |a: T, b: T| T::from_wide(a.wide().wrapping_mul(b.wide())));
    let negated = |a: T, _| T::from_wide(a.wide().wrapping_neg());
    for order in ORDERS {
        check("fetch_neg", negated, |cell, _| Some(cell.fetch_neg(order)));
    }
}
test_integers!(products_and_negation_wrap);

fn single_bits_wrap_at_the_width<T: Sample + Integer>() {
    let width = 8 * size_of::<T>() as u32;
    for (old, order) in T::edges().into_iter().zip(ORDERS.into_iter().cycle()) {
        for bit in (0..2 * width).chain([u32::MAX]) {
            let (bits, mask) = (old.wide(), 1_u128 << (bit % width));
            let [set, clear, toggle] = [old; 3].map(DeviceAtomic::new);
            let were = [
                set.bit_set(bit, order),
                clear.bit_clear(bit, order),
                toggle.bit_toggle(bit, order),
            ];
            assert_eq!(were, [bits & mask != 0; 3], "bit {bit} of {old:?}");
            let left = [set, clear, toggle].map(|cell| cell.into_inner().wide());
            let right =
                [bits | mask, bits & !mask, bits ^ mask].map(|bits| T::from_wide(bits).wide());
            assert_eq!(left, right, "bit {bit} of {old:?}");
        }
    }
}
test_integers!(single_bits_wrap_at_the_width);

/// `T::min` also shows that the crate's traits bring no method that clashes with `Ord`'s.
fn min_and_max_follow_the_sign<T: Sample + Integer + Ord>() {
    check_forms!(fetch_min, store_min, T::min);
    check_forms!(fetch_max, store_max, T::max);
    check_forms!(fetch_minimum, store_minimum, T::min);
    check_forms!(fetch_maximum, store_maximum, T::max);
}
test_integers!(min_and_max_follow_the_sign);

fn bitwise<T>()
where
    T: Sample + Bitwise,
    T: BitAnd<Output = T> + BitOr<Output = T> + BitXor<Output = T> + Not<Output = T>,
{
    check_forms!(fetch_and, store_and, T::bitand);
    check_forms!(fetch_or, store_or, T::bitor);
    check_forms!(fetch_xor, store_xor, T::bitxor);
    for order in ORDERS {
        check("fetch_nand", |a: T, b| !(a & b), |cell, x| Some(cell.fetch_nand(x, order)));
        check("fetch_not", |a: T, _| !a, |cell, _| Some(cell.fetch_not(order)));
    }
}
test_integers!(bitwise, bool);

fn inc_and_dec_wrap_at_the_limit<T: Sample + Unsigned + Ord>() {
    let zero = T::from_wide(0);
    let inc = |old: T, limit| if old >= limit { zero } else { T::from_wide(old.wide() + 1) };
    let dec = |old: T, limit| match old == zero || old > limit {
        true => limit,
        false => T::from_wide(old.wide() - 1),
    };
    for order in ORDERS {
        check("fetch_inc", inc, |cell, limit| Some(cell.fetch_inc(limit, order)));
        check("fetch_dec", dec, |cell, limit| Some(cell.fetch_dec(limit, order)));
    }
}
test_unsigned!(inc_and_dec_wrap_at_the_limit);

#[test]
fn a_bool_stays_zero_or_one_in_memory() {
    for (old, operand) in [(false, false), (false, true), (true, false), (true, true)] {
        let cells = [old; 2].map(DeviceAtomic::new);
        cells[0].fetch_nand(operand, Relaxed);
        cells[1].fetch_not(Relaxed);
        // SAFETY: a `bool` is one byte, and no other thread has the cells.
        let bytes = cells.each_ref().map(|cell| unsafe { cell.as_ptr().cast::<u8>().read() });
        assert_eq!(bytes, [!(old & operand), !old].map(u8::from));
    }
}
