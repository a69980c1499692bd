//! Tests `AppendBuffer`, in which the lanes of a warp reserve their slots together.

use super::{SMALL, U32, U64};
use crate::machine::{Launch, Machine, Memory, Module};
use anyhow::{Context, Result, ensure};

/// Each thread pushes its own number, and then reserves 0 to 3 more slots and fills them with that
/// number. It reports the first slot of each request, or `u64::MAX` if the request was refused.
pub const KERNELS: &str = r#"
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn append(slots: *mut u32, capacity: usize, state: *mut AppendState, out: *mut [usize; 2]) {
    let (buffer, me) = (AppendBuffer::from_raw_parts(slots, capacity, state), thread());
    let first = buffer.push(me as u32);
    let second = match me % 5 {
        0 => buffer.reserve(me % 4, me as u32).map(|(start, _)| start),
        _ => buffer.extend_from_slice(&[me as u32; 3][..me % 4]),
    };
    *out.add(me) = [first, second].map(|start| start.unwrap_or(usize::MAX));
    launch::barrier();
    if me == 0 && launch::Item::current().range().grid()[0] == 1 {
        assert!(buffer.finish().0.iter().all(|&slot| slot != u32::MAX));
    }
}
"#;

const EMPTY: u128 = u32::MAX as u128;
const REFUSED: u128 = u64::MAX as u128;

fn run(module: &Module, launch: Launch, capacity: usize) -> Result<()> {
    let mut machine = Machine::new(module, launch);
    let slots = machine.buffer(Memory::Global, U32, vec![EMPTY; capacity]);
    let state = machine.buffer(Memory::Global, U64, [0, 0]);
    let out = machine.output(U64, 2 * launch.threads());
    machine.run("append", &[slots.address, capacity as u64, state.address, out.address])?;

    let (mut owners, mut requested) = (vec![EMPTY; capacity], 0);
    for (thread, &[first, second]) in (0..).zip(machine.values(out).as_chunks().0) {
        ensure!(first < second || second == REFUSED, "thread {thread} got {first}, then {second}");
        for (start, count) in [(first, 1), (second, thread % 4)] {
            requested += count;
            for slot in (start..start + count).filter(|_| start != REFUSED) {
                let owner = owners.get_mut(slot as usize).context("a slot is past the end")?;
                ensure!(std::mem::replace(owner, thread) == EMPTY, "two threads got slot {slot}");
            }
        }
    }
    ensure!(machine.values(slots) == owners, "the slots do not hold what their owners wrote");
    let len = owners.iter().filter(|&&owner| owner != EMPTY).count();
    ensure!(!owners[..len].contains(&EMPTY), "there is a gap");
    ensure!(len + 3 > capacity.min(requested as usize), "only {len} slots were given");
    ensure!(machine.values(state)[0] == requested, "the count of requests is wrong");
    Ok(())
}

#[test]
fn every_slot_goes_to_one_thread_and_none_is_skipped() -> Result<()> {
    SMALL.check(|module, target| {
        let shapes = [(2, 40, 256), (1, 72, 100), (2, 40, 50)].into_iter().cycle();
        for (schedule, (blocks, threads, capacity)) in target.schedules().zip(shapes) {
            let launch = Launch { schedule, ..Launch::new(blocks, threads) };
            run(module, launch, capacity).with_context(|| format!("in {launch:?}"))?;
        }
        Ok(())
    })
}
