//! Raw pointers as values.

use crate::support::{ORDERS, holds_until_control_fails, non_atomic_update, race};
use device_atomic::DeviceAtomic;
use device_atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::ptr;

type TwelveBytes = [u32; 3];

#[test]
fn arithmetic_counts_elements_or_bytes() {
    let items: [TwelveBytes; 4] = [[0; 3], [1; 3], [2; 3], [3; 3]];
    let start = items.as_ptr();
    for order in ORDERS {
        let cursor = DeviceAtomic::new(start);
        assert_eq!(cursor.fetch_ptr_add(3, order), start);
        assert_eq!(cursor.fetch_ptr_sub(1, order), start.wrapping_add(3));
        assert_eq!(cursor.fetch_byte_sub(17, order), start.wrapping_byte_add(24));
        assert_eq!(cursor.fetch_byte_add(5, order), start.wrapping_byte_add(7));
        // SAFETY: the pointer is at the second item, with the array's provenance.
        assert_eq!(unsafe { *cursor.into_inner() }, [1; 3]);
    }
}

#[test]
fn arithmetic_wraps() {
    let cursor = DeviceAtomic::new(ptr::null_mut::<TwelveBytes>());
    cursor.fetch_ptr_sub(1, Relaxed);
    assert_eq!(cursor.fetch_ptr_add(usize::MAX, Relaxed).addr(), 12_usize.wrapping_neg());
    assert_eq!(cursor.into_inner().addr(), 24_usize.wrapping_neg());
}

#[test]
fn a_pointer_to_an_empty_type_moves_by_bytes_alone() {
    let cursor = DeviceAtomic::new(ptr::null::<()>());
    cursor.fetch_ptr_add(5, Relaxed);
    cursor.fetch_byte_add(3, Relaxed);
    assert_eq!(cursor.into_inner().addr(), 3);
}

#[test]
fn tag_bits_can_be_set_and_cleared() {
    let mut target = 7_u32;
    let node = &raw mut target;
    for order in ORDERS {
        let link = DeviceAtomic::new(node);
        assert_eq!(link.fetch_or(1, order), node);
        assert_eq!(link.fetch_or(1, order).addr(), node.addr() | 1);
        assert_eq!(link.fetch_xor(3, order).addr(), node.addr() | 1);
        assert_eq!(link.fetch_and(!3, order).addr(), node.addr() | 2);
        // SAFETY: the tags are gone, and the provenance is `node`'s.
        assert_eq!(unsafe { *link.into_inner() }, 7);
    }
}

#[test]
fn exchanges_store_the_new_pointers_provenance() {
    let [a, b, c] = [&1, &2, &3].map(ptr::from_ref);
    let link = DeviceAtomic::new(ptr::null());
    link.store(a, Release);
    assert_eq!(link.swap(b, AcqRel), a);
    assert_eq!(link.compare_exchange(a, c, AcqRel, Acquire), Err(b));
    assert_eq!(link.compare_exchange(b, c, AcqRel, Acquire), Ok(b));
    assert_eq!(link.contended().update(|_| a), c);
    assert_eq!(link.update(AcqRel, Acquire, |_| c), a);
    // SAFETY: it points to a constant.
    assert_eq!(unsafe { *link.load(Acquire) }, 3);
}

#[test]
fn threads_share_a_cursor() {
    let ends_right = |step: fn(&DeviceAtomic<*const TwelveBytes>)| {
        let cursor = DeviceAtomic::new(ptr::null());
        race(4, |_| (0..20_000).for_each(|_| step(&cursor)));
        cursor.into_inner().addr() == 4 * 20_000 * 12
    };
    holds_until_control_fails(
        || ends_right(|cursor| _ = cursor.fetch_ptr_add(1, Relaxed)),
        || ends_right(|cursor| _ = non_atomic_update(cursor, |old| old.wrapping_add(1))),
    );
}
