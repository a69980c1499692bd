//! Random programs give the same results, and the same panics, on a cell and on core's atomic.

use device_atomic::DeviceAtomic;
use device_atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Once;
use std::sync::atomic::*;

/// The arguments of one call. Each method takes those that it needs.
#[derive(Clone, Copy, Debug)]
struct Arguments<T> {
    x: T,
    y: T,
    order: Ordering,
    failure: Ordering,
}

/// One call, as written for a cell and for core's atomic `C`.
struct Method<T: device_atomic::Value, C> {
    text: &'static str,
    ours: fn(&DeviceAtomic<T>, Arguments<T>) -> String,
    core: fn(&C, Arguments<T>) -> String,
}

/// Each `$ours` must do on a cell what `$core` does on a `Core`. `$core` defaults to the same call.
macro_rules! methods {
    (|$cell:ident, $a:ident| $($ours:expr $(=> $core:expr)?;)*) => {
        [$(Method::<Value, Core> {
            text: stringify!($ours),
            ours: |$cell, $a| format!("{:?}", $ours),
            core: |$cell, $a| format!("{:?}", methods!(@first $($core,)? $ours)),
        }),*]
    };
    (@first $first:expr $(, $other:expr)?) => { $first };
}

macro_rules! common {
    () => {
        methods! { |cell, a|
            cell.load(a.order);
            cell.store(a.x, a.order);
            cell.swap(a.x, a.order);
            cell.compare_exchange(a.x, a.y, a.order, a.failure);
            cell.compare_exchange(cell.load(Relaxed), a.y, a.order, a.failure);
            // With a matching value the weak form could fail spuriously on one side only, so it is
            // called only with a value that differs.
            (cell.load(Relaxed) != a.x).then(|| cell.compare_exchange_weak(a.x, a.y, a.order, a.failure));
            cell.update(a.order, a.failure, |old| old.max(a.x));
            cell.try_update(a.order, a.failure, |old| (old < a.x).then_some(a.y));
            cell.fetch_update(a.order, a.failure, |old| (old > a.x).then_some(a.y));
            cell.contended().update(|old| old.min(a.x)) => cell.update(Relaxed, Relaxed, |old| old.min(a.x));
        }
    };
}

/// The four forms of each operation. A `store_*` takes the orderings that core's `store` takes.
macro_rules! forms {
    ($($fetch:ident $store:ident),*) => {
        methods! { |cell, a| $(
            cell.$fetch(a.x, a.order);
            cell.$store(a.x, a.order) => {
                Core::default().store(a.x, a.order);
                cell.$fetch(a.x, a.order);
            };
            cell.contended().$fetch(a.x) => cell.$fetch(a.x, Relaxed);
            cell.contended().$store(a.x) => _ = cell.$fetch(a.x, Relaxed);
        )*}
    };
}

/// The result of `call`, or `None` if it panics.
///
/// Thousands of calls panic, so these panics are not printed. With `RUST_BACKTRACE` set, their
/// backtraces would take minutes.
fn outcome(call: &dyn Fn() -> String) -> Option<String> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_QUIET.get() {
                print(info);
            }
        }));
    });
    IS_QUIET.set(true);
    let result = catch_unwind(AssertUnwindSafe(call)).ok();
    IS_QUIET.set(false);
    result
}

/// Runs random programs of `methods`, with operands from `values`.
fn compare<T, C>(
    values: impl Strategy<Value = T> + Clone,
    methods: Vec<Method<T, C>>,
    read: fn(&C) -> T,
) where
    T: device_atomic::Value + std::fmt::Debug + PartialEq,
    C: From<T>,
{
    // Mostly pick orderings that every method accepts, because a call that panics checks little
    // else.
    let order =
        || prop_oneof![6 => select(&[Relaxed, SeqCst]), 1 => select(&[Acquire, Release, AcqRel])];
    let arguments = (values.clone(), values.clone(), order(), order())
        .prop_map(|(x, y, order, failure)| Arguments { x, y, order, failure });
    let program = prop::collection::vec((0..methods.len(), arguments), 1..40);
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    proptest!(config, |(start in values, program in program)| {
        let (ours, core) = (DeviceAtomic::new(start), C::from(start));
        for (index, arguments) in program {
            let method = &methods[index];
            prop_assert_eq!(
                (outcome(&|| (method.ours)(&ours, arguments)), ours.load(Relaxed)),
                (outcome(&|| (method.core)(&core, arguments)), read(&core)),
                "{} with {:?}", method.text, arguments
            );
        }
    });
}

macro_rules! integers {
    ($($integer:ident $core:ident),*) => {$(
        #[test]
        fn $integer() {
            type Value = $integer;
            type Core = $core;
            let edges = select(&[0, 1, 2, !0, $integer::MIN, $integer::MAX, $integer::MAX / 2 + 1]);
            let mut methods = Vec::from(common!());
            methods.extend(forms!(fetch_add store_add, fetch_sub store_sub));
            methods.extend(forms!(fetch_min store_min, fetch_max store_max));
            methods.extend(forms!(fetch_and store_and, fetch_or store_or, fetch_xor store_xor));
            methods.extend(methods! { |cell, a|
                cell.fetch_nand(a.x, a.order);
                cell.fetch_not(a.order) => cell.fetch_xor(!0, a.order);
            });
            compare(prop_oneof![edges, any::<$integer>()], methods, |cell| cell.load(Relaxed));
        }
    )*};
}

integers!(u8 AtomicU8, u16 AtomicU16, u32 AtomicU32, u64 AtomicU64, usize AtomicUsize);
integers!(i8 AtomicI8, i16 AtomicI16, i32 AtomicI32, i64 AtomicI64, isize AtomicIsize);

#[test]
fn bool() {
    type Value = bool;
    type Core = AtomicBool;
    let mut methods = Vec::from(common!());
    methods.extend(forms!(fetch_and store_and, fetch_or store_or, fetch_xor store_xor));
    methods.extend(methods! { |cell, a|
        cell.fetch_nand(a.x, a.order);
        cell.fetch_not(a.order);
    });
    compare(any::<bool>(), methods, |cell| cell.load(Relaxed));
}

#[test]
fn pointer() {
    type Value = *mut [u32; 3];
    type Core = AtomicPtr<[u32; 3]>;
    let mut methods = Vec::from(common!());
    methods.extend(methods! { |cell, a|
        cell.fetch_ptr_add(a.x.addr(), a.order);
        cell.fetch_ptr_sub(a.x.addr(), a.order);
        cell.fetch_byte_add(a.x.addr(), a.order);
        cell.fetch_byte_sub(a.x.addr(), a.order);
        cell.fetch_and(a.x.addr(), a.order);
        cell.fetch_or(a.x.addr(), a.order);
        cell.fetch_xor(a.x.addr(), a.order);
    });
    let pointers = prop_oneof![0..4_usize, any::<usize>()].prop_map(ptr::without_provenance_mut);
    compare(pointers, methods, |cell| cell.load(Relaxed));
}
