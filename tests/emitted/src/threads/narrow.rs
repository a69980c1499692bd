//! 8- and 16-bit cells, which share a word with their neighbours.

use super::{SMALL, Target, U32};
use crate::machine::{Launch, Machine, Memory, Module, Schedule};
use crate::number::Format;
use crate::scratch;
use anyhow::{Result, ensure};

pub const KERNELS: &str = r#"
/// The closure changes the byte beside its own, every time.
#[unsafe(no_mangle)]
extern "ptx-kernel" fn busy_closure(bytes: &[DeviceAtomic<u8>; 4], way: u32) {
    let f = |old: u8| { bytes[1].store_add(1, Relaxed); old + 1 };
    match way {
        0 => drop(bytes[0].try_update(Relaxed, Relaxed, |old| Some(f(old)))),
        1 => drop(bytes[0].update(AcqRel, Acquire, f)),
        _ => drop(bytes[0].contended().update(f)),
    }
}

/// Each `sharers` consecutive threads update one byte. A thread reports how often its closure ran.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn own_bytes(bytes: *const DeviceAtomic<u8>, sharers: usize, calls: *mut u32) {
    let (cell, mut count) = (&*bytes.add(thread() / sharers), 0);
    let f = |old: u8| { count += 1; old + 1 };
    if sharers == 1 { cell.update(Relaxed, Relaxed, f) } else { cell.contended().update(f) };
    *calls.add(thread()) = count;
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn padded_static(out: *mut u32) {
    static FLAG: Padded<DeviceAtomic<bool>> = Padded(DeviceAtomic::new(false));
    static COUNTS: Padded<[DeviceAtomic<u16>; 3]> = Padded([const { DeviceAtomic::new(0) }; 3]);
    let was_set = FLAG.swap(true, Relaxed);
    *out.add(thread()) = u32::from(COUNTS[2].fetch_add(1, Relaxed)) * 2 + u32::from(!was_set);
}

#[unsafe(no_mangle)]
static BARE: DeviceAtomic<bool> = DeviceAtomic::new(false);

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn bare_static(out: *mut u32) {
    *out.add(thread()) = BARE.swap(true, Relaxed).into();
}
"#;

const U8: Format = Format::unsigned(8);

#[test]
fn a_closure_that_changes_a_neighbour_is_called_once() -> Result<()> {
    SMALL.check(|module, _| {
        // Only a merged update calls each of several threads' closures exactly once.
        for (way, threads) in [(0, 1), (1, 1), (2, 1), (2, 5), (2, 32)] {
            let mut machine = Machine::new(module, Launch::new(1, threads));
            let bytes = machine.buffer(Memory::Global, U8, [0; 4]);
            machine.run("busy_closure", &[bytes.address, way])?;
            let (found, calls) = (machine.values(bytes), threads.into());
            ensure!(found == [calls, calls, 0, 0], "way {way} left {found:?}");
        }
        Ok(())
    })
}

#[test]
fn busy_neighbours_repeat_no_closure() -> Result<()> {
    SMALL.check(|module, target| {
        // A random schedule could make the threads that share a byte diverge. They would then
        // contend with each other, and rightly run their closures again.
        let merged = Schedule::several(0).map(|schedule| (schedule, 4));
        for (schedule, sharers) in target.schedules().map(|schedule| (schedule, 1)).chain(merged) {
            let mut machine = Machine::new(module, Launch { schedule, ..Launch::new(1, 40) });
            let bytes = machine.buffer(Memory::Global, U8, vec![0; 40 / sharers]);
            let calls = machine.output(U32, 40);
            machine.run("own_bytes", &[bytes.address, sharers as u64, calls.address])?;
            let calls = machine.values(calls);
            ensure!(calls == [1; 40], "{schedule:?} made {calls:?} calls");
            ensure!(machine.values(bytes).iter().all(|&byte| byte == sharers as u128));
        }
        Ok(())
    })
}

#[test]
fn a_narrow_static_stays_in_bounds() -> Result<()> {
    SMALL.check(|module, _| {
        let mut machine = Machine::new(module, Launch::new(1, 8));
        let out = machine.output(U32, 8);
        machine.run("padded_static", &[out.address])?;
        ensure!(machine.values(out) == [1, 2, 4, 6, 8, 10, 12, 14]);
        // The builder pads this one.
        machine.run("bare_static", &[out.address])?;
        Ok(())
    })
}

/// The control: the builder's padding is taken out of the PTX again.
#[test]
fn a_static_without_padding_is_overrun() -> Result<()> {
    let padded = scratch::compile("unpadded", Target::SM_90, KERNELS)?;
    let file = padded.with_extension("unpadded.ptx");
    std::fs::write(&file, std::fs::read_to_string(padded)?.replace(" BARE[4]", " BARE[1]"))?;
    let module = Module::read(&file)?;
    let mut machine = Machine::new(&module, Launch::new(1, 1));
    let out = machine.output(U32, 1);
    let result = machine.run("bare_static", &[out.address]).map_err(|it| format!("{it:#}"));
    ensure!(result.as_ref().is_err_and(|it| it.contains("out of bounds")), "{result:?}");
    Ok(())
}
