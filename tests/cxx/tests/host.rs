//! The header on host threads. `cargo xtask cross` runs this under each C++ compiler.

use cxx_agreement::case::{Case, Outcome};
use cxx_agreement::inputs;
use device_atomic::Ordering::Relaxed;
use device_atomic::{BUILD, DeviceAtomic};
use std::ffi::{CStr, c_char};
use std::sync::Barrier;
use std::{env, thread};

const THREADS: u32 = 8;
const ROUNDS: u32 = 100_000;

#[repr(C)]
#[derive(Default)]
struct Totals {
    wide: DeviceAtomic<u64>,
    real: DeviceAtomic<f64>,
    narrow: DeviceAtomic<u32>,
}

unsafe extern "C" {
    safe fn cxx_backend() -> *const c_char;
    safe fn cxx_run(case: &Case, outcome: &mut Outcome);
    safe fn cxx_check_surface() -> i32;
    safe fn cxx_count(totals: &Totals, rounds: u32);
    safe fn cxx_count_in_two_steps(totals: &Totals, rounds: u32, yield_now: extern "C" fn());
}

/// Starts all threads together, and gives each its number.
fn race(work: impl Fn(u32, &Totals) + Sync) -> (u32, u64, f64) {
    let (totals, start) = (Totals::default(), Barrier::new(THREADS as usize));
    let run = |number| {
        start.wait();
        work(number, &totals);
    };
    thread::scope(|scope| {
        for number in 0..THREADS {
            scope.spawn(move || run(number));
        }
    });
    (totals.narrow.into_inner(), totals.wide.into_inner(), totals.real.into_inner())
}

#[test]
fn the_backend_follows_the_probes() {
    // SAFETY: the result is a string literal.
    let backend = unsafe { CStr::from_ptr(cxx_backend()) }.to_str().unwrap();
    let compiler =
        if option_env!("AGREEMENT_NVCC_ARCH").is_some() { "nvcc, host pass" } else { "C++" };
    let answer = if backend == "builtin" { "yes" } else { "no" };
    let expected = format!("{compiler}: __atomic_* builtins: {answer}");
    assert!(BUILD.to_string().lines().any(|line| line == expected), "{BUILD}");
    if let Ok(expected) = env::var("AGREEMENT_BACKEND") {
        assert_eq!(backend, expected);
    }
}

#[test]
fn every_operation_agrees_with_the_crate() {
    let cases = inputs::cases();
    let both = |case: &Case| {
        let (slot, mut cxx) = (DeviceAtomic::new(0_u64), Outcome::default());
        cxx_run(case, &mut cxx);
        // SAFETY: a cell is aligned to its size, and no other thread uses this one.
        (unsafe { case.run(slot.as_ptr()) }, cxx)
    };
    let (rust, cxx): (Vec<_>, Vec<_>) = cases.iter().map(both).unzip();
    inputs::compare(&cases, &rust, &cxx).unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn qualified_referents_pointers_and_the_vecmem_alias_work() {
    assert_eq!(cxx_check_surface(), 0, "this line of cpp/surface.cpp failed");
}

#[test]
fn cxx_threads_lose_no_add() {
    assert_eq!(race(|_, totals| cxx_count(totals, ROUNDS)), (800_000, 800_000, 800_000.0));
}

#[test]
fn rust_and_cxx_threads_share_cells() {
    let totals = race(|number, totals| {
        if number % 2 == 0 {
            return cxx_count(totals, ROUNDS);
        }
        for _ in 0..ROUNDS {
            totals.narrow.fetch_add(1, Relaxed);
            totals.wide.fetch_add(1, Relaxed);
            totals.real.fetch_add(1.0, Relaxed);
        }
    });
    assert_eq!(totals, (800_000, 800_000, 800_000.0));
}

#[test]
fn control_a_load_and_a_store_lose_adds() {
    extern "C" fn yield_now() {
        thread::yield_now();
    }
    let count = || race(|_, totals| cxx_count_in_two_steps(totals, ROUNDS, yield_now)).0;
    assert!((0..1000).any(|_| count() < THREADS * ROUNDS));
}
