//! The operations in which one lane makes a single atomic update on behalf of its warp.

use super::calls::Call;
use super::calls::Operands::{Ordinary, Subnormal, Tiny};
use super::contention::{CELLS, Contention, Picks};
use super::{Suite, U32};
use crate::case::Op::{Add, Max, Min, Or, Sub, Xor};
use crate::machine::{Launch, Machine, Memory, Module, Schedule};
use crate::number::Format;
use crate::scratch;
use anyhow::{Result, ensure};
use xtask::ptx::Build;

const STORE_ADD: &str = "cell.contended().store_add(x)";
const FETCH_ADD: &str = "cell.contended().fetch_add(x)";
const UPDATE: &str = "cell.contended().update(|old| old + x)";
const TRY_UPDATE: &str =
    "cell.contended().try_update(|old| (x > old).then_some(x)).unwrap_or_else(|old| old)";
const SLICE_ADD: &str = "ContendedSlice::new(cells).store_add(index, x)";

const CALLS: &[Call] = &[
    Call::new("u16", Add, STORE_ADD),
    Call::new("u32", Add, STORE_ADD),
    Call::new("f16", Add, STORE_ADD),
    Call::new("f32", Add, STORE_ADD),
    Call { space: "Shared", ..Call::new("f64", Add, STORE_ADD) },
    Call::new("u8", Add, FETCH_ADD),
    Call { space: "Global", ..Call::new("u32", Add, FETCH_ADD) },
    Call::new("u64", Add, FETCH_ADD),
    Call::new("u128", Add, FETCH_ADD),
    Call::new("bf16", Add, FETCH_ADD),
    Call::new("f64", Add, FETCH_ADD),
    Call::new("i64", Sub, "cell.contended().fetch_sub(x)"),
    Call::new("u16", Max, "cell.contended().store_max(x)"),
    Call::new("f32", Max, "cell.contended().fetch_max(x)"),
    Call::new("i64", Min, "cell.contended().store_min(x)"),
    Call::new("u32", Or, "cell.contended().store_or(x)"),
    Call::new("u32", Xor, "cell.contended().fetch_xor(x)"),
    Call::new("u8", Add, UPDATE),
    Call::new("u32", Max, TRY_UPDATE),
    Call::new("u64", Add, UPDATE),
    Call::new("f32", Add, UPDATE).with(Tiny),
    Call::new("f16", Add, SLICE_ADD),
    Call::new("f32", Add, SLICE_ADD),
    Call {
        width: 4,
        ..Call::new(
            "f32",
            Add,
            "ContendedSlice::new(cells).store_add_array(index, [x, x + x, x, x + x])",
        )
    },
    Call::new("f32", Add, "cell.contended().fetch_add_flushing(x)"),
    Call::new("f32", Add, "cell.contended().store_add_flushing(x)"),
    Call {
        width: 2,
        ..Call::new(
            "f32",
            Add,
            "ContendedSlice::new(cells).store_add_array_flushing(index, [x, x + x])",
        )
    },
    Call::new("f32", Add, STORE_ADD).with(Subnormal),
    Call::new("f32", Add, FETCH_ADD).with(Subnormal),
    Call::new("f32", Add, "cell.store_add(x, Relaxed)").with(Subnormal),
    Call::new("f32", Add, "cell.fetch_add(x, Relaxed)").with(Tiny),
    Call::new("f32", Add, "cell.fetch_add(x, AcqRel)").with(Tiny),
];

/// Lanes add in four ways, and as often as their operand says.
const MIXED: Call = Call::new("u32", Add, "store_mixed(cell, x)");

const OTHER_KERNELS: &str = r#"
fn store_mixed(cell: &DeviceAtomic<u32, Device>, x: u32) {
    for round in 0..x {
        match (thread() as u32 / 3 + round) % 4 {
            0 => cell.contended().store_add(1),
            1 => drop(cell.contended().fetch_add(1)),
            2 => drop(cell.contended().update(|old| old + 1)),
            _ => { cell.contended().store_add(3); cell.contended().store_sub(2) }
        }
    }
}

#[unsafe(no_mangle)]
extern "ptx-kernel" fn add_then_store(cell: &DeviceAtomic<u16>) {
    cell.contended().store_add(1);
    if thread() < 31 {
        cell.store(0, Relaxed);
    }
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn two_scopes(cell: *mut u32) {
    match thread() < 16 {
        true => DeviceAtomicRef::<u32, System>::from_ptr(cell).contended().store_add(1),
        false => DeviceAtomicRef::<u32, Block>::from_ptr(cell).contended().store_add(1),
    }
}

#[unsafe(no_mangle)]
extern "ptx-kernel" fn two_widths(cells: &[DeviceAtomic<f32>; 2]) {
    match thread() < 16 {
        true => ContendedSlice::new(cells).store_add(0, 1.0),
        false => ContendedSlice::new(cells).store_add_array(0, [1.0, 2.0]),
    }
}
"#;

fn calls(build: Build) -> impl Iterator<Item = Call> {
    CALLS.iter().copied().filter(move |call| call.ty != "u128" || build.sm >= 90)
}

/// Lanes that pick no cell go straight to the barrier. So the kernel hangs if the library wrongly
/// includes one of them in a warp instruction's mask.
fn kernel(call: Call) -> String {
    let Call { ty, text, space, width, .. } = call;
    let parameters = format!(
        "&cells: &&[DeviceAtomic<{ty}, Device, {space}>; {CELLS} * {width}], \
         picks: *const u32, records: *mut [{ty}; 4]"
    );
    let keep = if call.fetches() { "record[2] =" } else { "" };
    let body = format!(
        "let (index, record) = (*picks.add(thread()) as usize * {width}, &mut *records.add(thread()));
         if let Some(cell) = cells.get(index) {{
             let x = record[0];
             record[1] = cell.load(Relaxed);
             {keep} {text};
             record[3] = cell.load(Relaxed);
         }}
         launch::barrier()"
    );
    scratch::kernel(&call.name(), &parameters, &body)
}

pub fn source(build: Build) -> String {
    calls(build)
        .chain([MIXED])
        .map(kernel)
        .chain([OTHER_KERNELS.into(), super::totals::source()])
        .collect()
}

pub static SUITE: Suite = Suite::new("merging", source);

#[test]
fn results_fit_a_serial_order_and_each_threads_own() -> Result<()> {
    SUITE.check(|module, target| {
        for call in calls(target.build) {
            for contention in Contention::several(call, target.build.sm, target.seeds) {
                contention.check(module, call, |outcome| {
                    outcome.fits_a_serial_order()?;
                    outcome.fits_each_threads_own_order()
                })?;
            }
        }
        Ok(())
    })
}

#[test]
fn a_later_store_is_not_overwritten_by_the_threads_own_add() -> Result<()> {
    SUITE.check(|module, target| {
        for schedule in target.schedules() {
            let mut machine = Machine::new(module, Launch { schedule, ..Launch::new(1, 32) });
            let cell = machine.buffer(Memory::Global, Format::unsigned(16), [0]);
            machine.run("add_then_store", &[cell.address])?;
            let left = machine.values(cell)[0];
            ensure!(left <= 1, "{schedule:?} left {left}");
        }
        Ok(())
    })
}

#[test]
fn lanes_with_different_operations_are_not_merged() -> Result<()> {
    SUITE.check(|module, target| {
        for contention in Contention::several(MIXED, target.build.sm, target.seeds) {
            contention.check(module, MIXED, |outcome| outcome.fits_a_serial_order())?;
        }
        let mut machine = Machine::new(module, Launch::new(1, 32));
        let cell = machine.buffer(Memory::Global, U32, [0]);
        machine.watch(cell);
        machine.run("two_scopes", &[cell.address])?;
        ensure!(machine.values(cell) == [32]);
        let ran = machine.trace();
        ensure!(ran.iter().any(|text| text.contains(".sys.")), "a scope was narrowed: {ran:?}");
        let cells = machine.buffer(Memory::Global, U32, [0, 0]);
        machine.run("two_widths", &[cells.address])?;
        ensure!(machine.values(cells) == [32_f32.to_bits().into(); 2]);
        Ok(())
    })
}

#[test]
fn a_warp_makes_one_atomic_for_each_cell() -> Result<()> {
    // Each 7 consecutive threads pick one cell. Of 40 threads, the full warp then updates four cells,
    // and the partial warp two.
    let contention =
        Contention { launch: Launch::new(1, 40), picks: Picks::Runs, ..Contention::HOT };
    SUITE.check(|module, target| {
        for call in calls(target.build).filter(|call| call.operands == Ordinary) {
            let memory = if call.space == "Shared" { Memory::Shared } else { Memory::Global };
            // A narrow cell's compare-exchange also fails when another cell in its word changes.
            let limit = 6 * call.width * 32_u32.div_ceil(call.format().bits) as usize;
            Contention { memory, ..contention }.check(module, call, |outcome| {
                ensure!(outcome.count(&["atom", "red"]) <= limit, "it ran {:?}", outcome.trace);
                Ok(())
            })?;
        }
        Ok(())
    })
}

/// Four converged warps add to one cell. If each lane ran its own compare-exchange loop, there would
/// be thousands of attempts. A lane may make `alone` of them before it merges.
pub fn check_tiny_adds_merge(module: &Module, call: Call, alone: usize) -> Result<()> {
    let contention =
        Contention { launch: Launch::new(2, 64), ..Contention::HOT }.in_schedule(Schedule::InStep);
    contention.check(module, call, |outcome| {
        let exchanges = outcome.count(&["cas"]);
        ensure!(
            (1..=16 + 128 * alone).contains(&exchanges),
            "128 lanes made {exchanges} exchanges"
        );
        outcome.fits_a_serial_order()
    })
}

#[test]
fn tiny_float_adds_merge() -> Result<()> {
    SUITE.check(|module, target| {
        let mut tiny = calls(target.build).filter(|call| call.operands != Ordinary);
        tiny.try_for_each(|call| check_tiny_adds_merge(module, call, 2))
    })
}
