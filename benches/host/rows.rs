//! The operations that are timed, each with a check of its result.

use crate::trial::{Contender, Outcome, trial};
use device_atomic::DeviceAtomic;
use device_atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use portable_atomic as portable;
use std::sync::atomic as core;

pub struct Row {
    pub title: &'static str,
    /// `None` where core has no such type.
    pub core: Option<Contender>,
    pub portable: Contender,
    pub plain: Contender,
    /// `None` where `contended()` has no such operation.
    pub contended: Option<Contender>,
    pub is_right: fn(&Outcome) -> bool,
}

/// What an operation adds to its trial's sum.
trait Returned {
    fn summand(self) -> u64;
}

impl Returned for () {
    fn summand(self) -> u64 {
        0
    }
}

impl Returned for u64 {
    fn summand(self) -> u64 {
        self
    }
}

macro_rules! contender {
    ($type:ty = $start:expr, |$cell:ident, $k:pat_param| $operation:expr) => {
        (|pool, steps| {
            let operation = |$cell: &$type, $k: u64| Returned::summand($operation);
            trial(pool, steps, <$type>::new($start), operation, |cell| cell.into_inner() as f64)
        }) as Contender
    };
}

/// `$plain` is the source for all three libraries. `$k` is the operation's number.
macro_rules! row {
    ($title:literal, $value:ident = $start:expr, $atomic:ident $(in $core:ident)?,
     |$cell:ident, $k:pat_param| $plain:expr $(, contended: $tuned:expr)?; $is_right:expr) => {
        Row {
            title: concat!(stringify!($value), " ", $title),
            core: None $(.or(Some(contender!($core::$atomic = $start, |$cell, $k| $plain))))?,
            portable: contender!(portable::$atomic = $start, |$cell, $k| $plain),
            plain: contender!(DeviceAtomic<$value> = $start, |$cell, $k| $plain),
            contended: None
                $(.or(Some(contender!(DeviceAtomic<$value> = $start, |$cell, $k| $tuned))))?,
            is_right: $is_right,
        }
    };
}

/// 1 + 2 + ... + `n`
fn triangle(n: u64) -> u64 {
    n * (n + 1) / 2
}

/// A number below 2^24 that looks random.
fn scramble(k: u64) -> u64 {
    k.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40
}

fn counted(outcome: &Outcome) -> bool {
    outcome.last == outcome.count as f64
}

fn gave_each_ticket(outcome: &Outcome) -> bool {
    counted(outcome) && outcome.sum == triangle(outcome.count - 1)
}

fn ends_on_a_last_store(outcome: &Outcome) -> bool {
    outcome.last > (outcome.count - outcome.threads) as f64
}

fn folds_to(outcome: &Outcome, start: u64, step: fn(u64, u64) -> u64) -> bool {
    outcome.last == (1..=outcome.count).fold(start, step) as f64
}

#[rustfmt::skip]
pub fn rows() -> Vec<Row> {
    vec![
        row!("load", u64 = 3, AtomicU64 in core, |cell, _| cell.load(Acquire);
            |outcome| outcome.sum == 3 * outcome.count),
        row!("store", u64 = 0, AtomicU64 in core, |cell, k| cell.store(k, Release);
            ends_on_a_last_store),
        row!("store, SeqCst", u64 = 0, AtomicU64 in core, |cell, k| cell.store(k, SeqCst);
            ends_on_a_last_store),
        row!("swap", u64 = 0, AtomicU64 in core, |cell, k| cell.swap(k, AcqRel);
            |outcome| outcome.sum + outcome.last as u64 == triangle(outcome.count)),
        row!("compare_exchange", u64 = 0, AtomicU64 in core, |cell, _| {
                let mut old = cell.load(Relaxed);
                while let Err(found) = cell.compare_exchange(old, old + 1, AcqRel, Relaxed) {
                    old = found;
                }
                old
            };
            gave_each_ticket),
        row!("update", u64 = 0, AtomicU64 in core,
            |cell, _| cell.fetch_update(Relaxed, Relaxed, |old| Some(old + 1)).unwrap_or(0),
            contended: cell.contended().update(|old| old + 1);
            gave_each_ticket),
        row!("add, result used", u64 = 0, AtomicU64 in core, |cell, _| cell.fetch_add(1, Relaxed),
            contended: cell.contended().fetch_add(1);
            gave_each_ticket),
        row!("sub", u32 = 1 << 30, AtomicU32 in core, |cell, _| _ = cell.fetch_sub(1, Relaxed),
            contended: cell.contended().store_sub(1);
            |outcome| folds_to(outcome, 1 << 30, |old, _| old - 1)),
        row!("and", u32 = !0, AtomicU32 in core, |cell, k| _ = cell.fetch_and(!k as u32, Relaxed),
            contended: cell.contended().store_and(!k as u32);
            |outcome| folds_to(outcome, u32::MAX.into(), |old, k| old & !k)),
        row!("or", u8 = 0, AtomicU8 in core, |cell, k| _ = cell.fetch_or(1 << (k % 7), Relaxed),
            contended: cell.contended().store_or(1 << (k % 7));
            |outcome| outcome.last == 127.0),
        row!("xor", u32 = 0, AtomicU32 in core, |cell, k| _ = cell.fetch_xor(scramble(k) as u32, Relaxed),
            contended: cell.contended().store_xor(scramble(k) as u32);
            |outcome| folds_to(outcome, 0, |old, k| old ^ scramble(k))),
        row!("nand", u32 = 0, AtomicU32 in core, |cell, _| u64::from(cell.fetch_nand(!0, Relaxed) & 1);
            |outcome| outcome.sum == outcome.count / 2),
        row!("min, random", i32 = i32::MAX, AtomicI32 in core,
            |cell, k| _ = cell.fetch_min(scramble(k) as i32, Relaxed),
            contended: cell.contended().store_min(scramble(k) as i32);
            |outcome| folds_to(outcome, u64::MAX, |old, k| old.min(scramble(k)))),
        row!("max, rising", u64 = 0, AtomicU64 in core, |cell, k| _ = cell.fetch_max(k, Relaxed),
            contended: cell.contended().store_max(k);
            counted),
        row!("add", u128 = 0, AtomicU128, |cell, _| _ = cell.fetch_add(1, Relaxed),
            contended: cell.contended().store_add(1);
            counted),
        row!("add", f32 = 0.0, AtomicF32, |cell, _| _ = cell.fetch_add(1.0, Relaxed),
            contended: cell.contended().store_add(1.0);
            counted),
        row!("max, random", f32 = 0.0, AtomicF32, |cell, k| _ = cell.fetch_max(scramble(k) as f32, Relaxed),
            contended: cell.contended().store_max(scramble(k) as f32);
            |outcome| folds_to(outcome, 0, |old, k| old.max(scramble(k)))),
        row!("max, rising", f64 = 0.0, AtomicF64, |cell, k| _ = cell.fetch_max(k as f64, Relaxed),
            contended: cell.contended().store_max(k as f64);
            counted),
    ]
}
