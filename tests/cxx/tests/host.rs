//! The header on host threads. `cargo xtask cross` runs this under each C++ compiler.

use cxx_agreement::case::{Case, Kind, Outcome};
use cxx_agreement::inputs;
use device_atomic::Ordering::Relaxed;
use device_atomic::{BUILD, DeviceAtomic};
use std::ffi::{CStr, c_char};
use std::sync::Barrier;
use std::{env, thread};

const THREADS: u32 = 8;
const ROUNDS: u32 = 100_000;
const EXACT: (u32, u64, f64, [u16; 2]) = (800_000, 800_000, 800_000.0, [400_000_u32 as u16; 2]);

#[repr(C)]
#[derive(Default)]
struct Totals {
    wide: DeviceAtomic<u64>,
    real: DeviceAtomic<f64>,
    narrow: DeviceAtomic<u32>,
    halves: [DeviceAtomic<u16>; 2],
}

unsafe extern "C" {
    safe fn cxx_backend() -> *const c_char;
    safe fn cxx_version() -> i32;
    safe fn cxx_take_turns(turn: &DeviceAtomic<u32>, first: u32, threads: u32, rounds: u32);
    safe fn cxx_run(case: &Case, outcome: &mut Outcome);
    safe fn cxx_check_surface() -> i32;
    safe fn cxx_count(totals: &Totals, rounds: u32);
    safe fn cxx_count_in_two_steps(totals: &Totals, rounds: u32, yield_now: extern "C" fn());
}

/// Starts all threads together, and gives each its number.
fn race(work: impl Fn(u32, &Totals) + Sync) -> (u32, u64, f64, [u16; 2]) {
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
    let halves = totals.halves.map(DeviceAtomic::into_inner);
    (totals.narrow.into_inner(), totals.wide.into_inner(), totals.real.into_inner(), halves)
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
    let mut cases = [inputs::cases(40), inputs::warps(1)].concat();
    cases.retain(|case| case.kind < Kind::I128 || usize::BITS == 64);
    // MSVC has 16-byte atomics, but no integer of that size.
    if cfg!(target_env = "msvc") {
        cases.retain(|case| !matches!(case.kind, Kind::I128 | Kind::U128));
    }
    let both = |case: &Case| {
        let mut cxx = Outcome::default();
        cxx_run(case, &mut cxx);
        (inputs::on_host(case), cxx)
    };
    let (rust, cxx): (Vec<_>, Vec<_>) = cases.iter().map(both).unzip();
    inputs::compare(&cases, &rust, &cxx).unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn qualified_referents_pointers_and_the_vecmem_alias_work() {
    assert_eq!(cxx_check_surface(), 0, "this line of cpp/surface.cpp failed");
}

#[test]
fn the_version_is_the_crates() {
    let version = cxx_version();
    let line =
        format!("\nversion = \"{}.{}.{}\"", version / 10_000, version / 100 % 100, version % 100);
    assert!(include_str!("../../../Cargo.toml").contains(&format!("\"device-atomic\"{line}")));
}

#[test]
fn waiting_threads_take_turns() {
    let turns = race(|number, totals| cxx_take_turns(&totals.narrow, number, THREADS, 50));
    assert_eq!(turns.0, THREADS * 50);
}

#[test]
fn cxx_threads_lose_no_add() {
    assert_eq!(race(|_, totals| cxx_count(totals, ROUNDS)), EXACT);
}

#[test]
fn rust_and_cxx_threads_share_cells() {
    let totals = race(|number, totals| {
        if number % 2 == 0 {
            return cxx_count(totals, ROUNDS);
        }
        for round in 0..ROUNDS {
            totals.halves[round as usize % 2].fetch_add(1, Relaxed);
            totals.narrow.fetch_add(1, Relaxed);
            totals.wide.fetch_add(1, Relaxed);
            totals.real.fetch_add(1.0, Relaxed);
        }
    });
    assert_eq!(totals, EXACT);
}

#[test]
fn control_a_load_and_a_store_lose_adds() {
    extern "C" fn yield_now() {
        thread::yield_now();
    }
    let count = || race(|_, totals| cxx_count_in_two_steps(totals, ROUNDS, yield_now)).0;
    assert!((0..1000).any(|_| count() < THREADS * ROUNDS));
}
