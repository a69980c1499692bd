//! What generic libraries and code ported from core depend on. Many of these tests mainly check
//! that the code compiles.

use crate::samples::Sample;
use crate::support::{
    ORDERS, assert_panics, holds_until_control_fails, non_atomic_update, pairs, race,
};
use device_atomic::prelude::*;
use device_atomic::space::Generic;
use device_atomic::{AppendBuffer, AppendState, Number, Pointer, number};

fn plain_arithmetic_matches_the_atomic_operations<T: Sample + Number>() {
    for (a, b) in pairs::<T>() {
        let [sum, difference] = [a; 2].map(DeviceAtomic::new);
        sum.store_add(b, Relaxed);
        difference.store_sub(b, Relaxed);
        for (cell, plain) in [(sum, number::add(a, b)), (difference, number::sub(a, b))] {
            let left = cell.into_inner();
            let both_nan = [left, plain].iter().all(|x| x.partial_cmp(x).is_none());
            assert!(left.wide() == plain.wide() || both_nan, "{a:?} and {b:?}");
        }
        let bits = number::to_bits(a);
        assert_eq!(bits, a.wide() & u128::MAX >> (128 - 8 * size_of::<T>()));
        assert_eq!(number::from_bits::<T>(bits).wide(), a.wide());
    }
}
test_integers!(plain_arithmetic_matches_the_atomic_operations, f32, f64);

#[test]
fn any_pointer_has_bit_operations() {
    fn tag<T: Pointer>(link: &DeviceAtomic<T>, order: Ordering) -> String {
        link.fetch_or(1, order);
        link.fetch_xor(3, order);
        assert_eq!([link.bit_set(0, order), link.bit_set(usize::BITS, order)], [false, true]);
        assert_eq!([link.bit_clear(0, order), link.bit_clear(0, order)], [true, false]);
        assert_eq!([link.bit_toggle(1, order), link.bit_toggle(1, order)], [true, false]);
        link.fetch_and(!3, order);
        format!("{:p}", *link)
    }
    let mut target = 7_u32;
    let node = &raw mut target;
    for order in ORDERS {
        let link = DeviceAtomic::new(node.cast_const());
        assert_eq!(tag(&link, order), format!("{node:p}"));
        // SAFETY: the tags are gone, and the provenance is still the target's.
        assert_eq!(unsafe { *link.into_inner() }, 7);
        assert_eq!(tag(&DeviceAtomic::new(node), order), format!("{node:p}"));
    }
    assert_eq!(format!("{:p}", DeviceAtomicRef::new(&mut target)), format!("{node:p}"));
}

#[test]
fn views_named_as_in_core_need_no_type_annotation() {
    const FIVE: u8 = DeviceAtomic::new(5).into_inner();
    let mut value = FIVE;
    // SAFETY: nothing else uses the value meanwhile.
    unsafe { DeviceAtomic::from_ptr(&raw mut value) }.store_add(1, Relaxed);
    *DeviceAtomic::from_mut(&mut value).get_mut() += 1;
    assert_eq!(value, 7);

    let mut cells = [2.0, 1.0].map(DeviceAtomic::new);
    DeviceAtomic::get_mut_slice(&mut cells).reverse();
    // SAFETY: no other thread uses the cells.
    let narrow = unsafe { DeviceAtomic::assume_slice::<Block, Generic>(&cells) };
    assert_eq!((narrow.len(), narrow[1].fetch_mul(2.0, Relaxed)), (2, 2.0));
}

#[test]
fn a_type_can_own_a_cell_of_any_scope() {
    struct Lock<S: Scope>(DeviceAtomic<bool, S>);
    // SAFETY: one thread uses the lock.
    static LOCK: Lock<Block> = Lock(unsafe { DeviceAtomic::new_scoped(false) });
    assert_eq!([LOCK.0.swap(true, Acquire), LOCK.0.swap(true, Acquire)], [false, true]);
}

/// Without `portable-atomic`, the same add under an `if` would not build.
#[test]
fn a_missing_width_falls_back() {
    fn add<T: Number>(old: T, value: T) -> Option<T> {
        let cell = DeviceAtomic::new(old);
        DeviceAtomic::<T>::if_always_lock_free(|| cell.store_add(value, Relaxed))?;
        Some(cell.into_inner())
    }
    assert_eq!(add(1_u32, 2), Some(3));
    assert_eq!(add(1_u128, 2), DeviceAtomic::<u128>::IS_ALWAYS_LOCK_FREE.then_some(3));
}

#[test]
fn an_append_buffer_works_at_block_scope_and_its_state_converts_to_words() {
    let (mut slots, mut state) = ([0; 3], AppendState::new());
    // SAFETY: one thread appends.
    let buffer = unsafe { AppendBuffer::new(&mut slots, &mut state).assume::<Block, Generic>() };
    assert_eq!([buffer.push(1).ok(), buffer.extend_from_slice(&[2; 3]).ok()], [Some(0), None]);
    let (values, state) = buffer.finish();
    assert_eq!(values, [1]);
    assert_eq!(AppendState::from(<[u64; 2]>::from(state)), state);
}

#[test]
fn contended_try_update_hands_out_the_stock_once() {
    let sells_out = |take: fn(&DeviceAtomic<u32>) -> bool| {
        let stock = DeviceAtomic::new(50_000);
        let taken = race(4, |_| (0..20_000).filter(|_| take(&stock)).count());
        (taken.iter().sum(), stock.into_inner()) == (50_000_usize, 0)
    };
    holds_until_control_fails(
        || sells_out(|stock| stock.contended().try_update(|left| left.checked_sub(1)).is_ok()),
        || sells_out(|stock| non_atomic_update(stock, |left| left.saturating_sub(1)) > 0),
    );
}

#[test]
fn impossible_orderings_panic_before_any_write() {
    let cell = DeviceAtomic::new(1.0);
    assert_panics("acquire store", || cell.store_mul(2.0, Acquire));
    assert_panics("acquire-release store", || cell.store_maximum(2.0, AcqRel));
    assert_panics("relaxed", || device_atomic::compiler_fence(std::hint::black_box(Relaxed)));
    assert_eq!(cell.into_inner(), 1.0);
}
