//! The operations that every value has.

use crate::samples::Sample;
use crate::support::{LOADS, ORDERS, STORES, check, pairs};
use device_atomic::DeviceAtomic;
use device_atomic::Ordering::Relaxed;

pub fn loads_stores_and_swaps<T: Sample>() {
    for order in LOADS {
        check("load", |old: T, _| old, |cell, _| Some(cell.load(order)));
    }
    for order in STORES {
        let store = |cell: &DeviceAtomic<T>, new| {
            cell.store(new, order);
            None
        };
        check("store", |_, new| new, store);
    }
    for order in ORDERS {
        check("swap", |_, new: T| new, |cell, new| Some(cell.swap(new, order)));
    }
}
test_primitives!(loads_stores_and_swaps);

/// For floats the edge values make this cover NaN against itself, and -0.0 against +0.0.
pub fn exchanges_compare_bits<T: Sample>() {
    let new = T::from_wide(u128::MAX / 5);
    let orders = ORDERS.into_iter().flat_map(|success| LOADS.map(|failure| (success, failure)));
    for (success, failure) in orders {
        for (old, current) in pairs::<T>() {
            let matches = old.wide() == current.wide();
            let cells = [old; 2].map(DeviceAtomic::new);
            let strong = cells[0].compare_exchange(current, new, success, failure);
            // A weak compare-exchange may fail although the bits match, so retry it in that case.
            let weak = (0..1000)
                .map(|_| cells[1].compare_exchange_weak(current, new, success, failure))
                .find(|outcome| outcome.is_ok() || !matches)
                .expect("a weak exchange succeeds in the end");
            for (outcome, cell) in [strong, weak].into_iter().zip(cells) {
                let (Ok(found) | Err(found)) = outcome;
                assert_eq!(
                    (outcome.is_ok(), found.wide(), cell.into_inner().wide()),
                    (matches, old.wide(), if matches { new } else { old }.wide()),
                    "{old:?} against {current:?}"
                );
            }
        }
    }
}
test_primitives!(exchanges_compare_bits);

pub fn updates<T: Sample>() {
    let mix = |old: T, operand: T| T::from_wide(old.wide() ^ operand.wide());
    for set in ORDERS {
        for fetch in LOADS {
            check("update", mix, |cell, x| Some(cell.update(set, fetch, |old| mix(old, x))));
        }
    }
    check("try_update", mix, |cell, x| {
        Some(cell.try_update(Relaxed, Relaxed, |old| Some(mix(old, x))).unwrap())
    });
    check("fetch_update", mix, |cell, x| {
        Some(cell.fetch_update(Relaxed, Relaxed, |old| Some(mix(old, x))).unwrap())
    });
    let refuse = |cell: &DeviceAtomic<T>, _| cell.try_update(Relaxed, Relaxed, |_| None);
    check("a refused try_update", |old, _| old, |cell, x| Some(refuse(cell, x).unwrap_err()));
    check("contended update", mix, |cell, x| Some(cell.contended().update(|old| mix(old, x))));
    check("contended store_update", mix, |cell, x| {
        cell.contended().store_update(|old| mix(old, x));
        None
    });
}
test_primitives!(updates);

#[test]
fn an_update_retries_after_an_intervening_write() {
    type Update = fn(&DeviceAtomic<u32>, &dyn Fn(u32) -> u32) -> u32;
    let forms: [Update; 2] =
        [|cell, f| cell.update(Relaxed, Relaxed, f), |cell, f| cell.contended().update(f)];
    for update in forms {
        let cell = DeviceAtomic::new(1);
        let old = update(&cell, &|old| {
            cell.store(10, Relaxed);
            old + 1
        });
        assert_eq!((old, cell.into_inner()), (10, 11));
    }
}
