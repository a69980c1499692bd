//! Tests `Item`'s barriers and shared arrays, and what happens when safe code misuses a collective.

use super::{Suite, U32};
use crate::machine::{Launch, Machine, fault};
use crate::scratch;
use anyhow::{Result, ensure};
use device_atomic_sim::FaultKind;

const KERNELS: &str = r#"
use launch::Item;
type Cells<T> = [DeviceAtomic<T, Block, Shared>];

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn votes(out: *mut [u32; 8]) {
    let (item, out) = (Item::current(), &mut *out.add(thread()));
    let me = item.local_index();
    out[0] = item.block_index() as u32;
    out[1] = in_both_arms(|| item.barrier_count(me % 3 == 0));
    for (round, vote) in [true, me == 0, false].into_iter().enumerate() {
        out[2 + round] = in_both_arms(|| item.barrier_any(vote)).into();
        in_both_arms(|| item.barrier());
        out[5 + round] = in_both_arms(|| item.barrier_all(vote)).into();
    }
}

/// No barrier follows the final reads, so the next round's set-up must itself wait for them.
#[inline(always)]
unsafe fn tally(item: Item, a: &Cells<u32>, b: &Cells<u32>, bytes: &Cells<u8>, quads: &[DeviceCell<Quad>]) -> [u32; 5] {
    let (me, threads) = (item.local_index() as usize, item.range().block_len() as usize);
    a[me % 2 * 49].store_add(1, Relaxed);
    b[49].store_add(2, Relaxed);
    bytes[2].store_add(1, Relaxed);
    quads[me].write(Quad([quads[me].read().0[3] + me as u32; 4]));
    item.barrier();
    let load = |cell: &DeviceAtomic<u32, Block, Shared>| cell.load(Relaxed);
    [load(&a[0]) + load(&a[49]), load(&b[me % 49]), load(&b[49]), bytes[2].load(Relaxed).into(), quads[(me + 1) % threads].read().0[1]]
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn static_arrays(out: *mut [u32; 5], rounds: usize) {
    let item = Item::current();
    for round in 0..rounds {
        let start = round as u32 + 1;
        *out.add(thread() * rounds + round) = in_both_arms(|| {
            item.with_shared(start, |a: &[_; 50]| item.with_shared(100 * start, |b: &[_; 50]| {
                item.with_shared(7, |bytes: &[_; 3]| {
                    item.with_shared_cells(Quad([start; 4]), |quads: &[_; 72]| tally(item, a, b, bytes, quads))
                })
            }))
        });
    }
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn dynamic_arrays(out: *mut [u32; 5], rounds: usize) {
    let item = Item::current();
    for round in 0..rounds {
        let start = round as u32 + 1;
        *out.add(thread() * rounds + round) = in_both_arms(|| item.with_dynamic_shared(|memory| {
            let (a, bytes) = (memory.atomics(50, start), memory.atomics(3, 7));
            let (quads, b) = (memory.cells(72, Quad([start; 4])), memory.atomics(50, 100 * start));
            assert!(memory.remaining() == 0);
            tally(item, a, b, bytes, quads)
        }));
    }
}

fn pair(item: Item, f: &dyn Fn()) {
    item.with_shared(0, |_: &[DeviceAtomic<u32, Block, Shared>; 2]| f())
}
"#;

/// The size of the arrays in `dynamic_arrays`, with the padding that aligns them.
const DYNAMIC_BYTES: u32 = 200 + 4 + 4 + 72 * 16 + 200;

/// Each misuse, and the fault that it must cause. `odd` is true in exactly one thread.
const MISUSES: &[(&str, FaultKind)] = &[
    ("if !odd { pair(item, &|| ()) }", FaultKind::Panic),
    (
        "if odd { pair(item, &|| ()) } else { item.with_shared(0_u32, |_: &[_; 2]| ()) }",
        FaultKind::Panic,
    ),
    ("pair(item, &|| pair(item, &|| ()))", FaultKind::Panic),
    ("if odd { item.barrier() } else { pair(item, &|| ()) }", FaultKind::Hang),
    ("if odd { item.barrier_count(true); } else { pair(item, &|| ()) }", FaultKind::Hang),
    ("if odd { item.barrier_count(true); } else { item.barrier() }", FaultKind::Hang),
    ("item.with_dynamic_shared(|it| { it.atomics(65, 0_u8); })", FaultKind::Panic),
    ("item.with_dynamic_shared(|it| { it.atomics(usize::MAX / 4 + 2, 0_u32); })", FaultKind::Panic),
    ("item.with_dynamic_shared(|it| { it.atomics(4 + odd as usize, 0_u8); })", FaultKind::Panic),
    (
        "item.with_dynamic_shared(|it| if odd { it.atomics(4, true); } else { it.atomics(4, 2_u8); })",
        FaultKind::Panic,
    ),
    ("item.with_dynamic_shared(|it| if !odd { it.atomics(4, true); })", FaultKind::Panic),
    ("item.with_dynamic_shared(|_| item.with_dynamic_shared(|_| ()))", FaultKind::Panic),
    ("if !odd { lanes.shuffle(true, 0); }", FaultKind::Panic),
    (
        "if odd { lanes.shuffle(true, 0); } else { lanes.shuffle(Rgb([2; 3]), 0); }",
        FaultKind::Panic,
    ),
    ("if odd { lanes.shuffle(true, 1); } else { lanes.shuffle(2_u8, 0); }", FaultKind::Hang),
    ("if odd { lanes.ballot(true); } else { item.barrier() }", FaultKind::Hang),
];

static SUITE: Suite = Suite::new("blocks", |_| {
    let misuse = |(nth, (text, _)): (usize, &(&str, FaultKind))| {
        let start = "let item = Item::current(); let (lanes, odd) = (item.warp(), item.local_index() == who);";
        scratch::kernel(&format!("misuse_{nth}"), "who: u32", &format!("{start} {text}"))
    };
    MISUSES.iter().enumerate().map(misuse).chain([KERNELS.into()]).collect()
});

#[test]
fn barriers_count_the_blocks_votes() -> Result<()> {
    SUITE.check(|module, target| {
        for launch in target.launches() {
            let mut machine = Machine::new(module, launch);
            let (out, len) = (machine.output(U32, 8 * launch.threads()), launch.block_len());
            machine.run("votes", &[out.address])?;
            for (thread, found) in machine.values(out).chunks(8).enumerate() {
                let right = [thread / len, len.div_ceil(3), 1, 1, 0, 1, (len == 1).into(), 0];
                ensure!(found == right.map(|it| it as u128), "{found:?} in {launch:?}");
            }
        }
        Ok(())
    })
}

fn check_arrays(kernel: &str) -> Result<()> {
    const ROUNDS: usize = 3;
    SUITE.check(|module, target| {
        for launch in target.launches() {
            let mut machine =
                Machine::new(module, Launch { dynamic_shared: DYNAMIC_BYTES, ..launch });
            let (out, len) =
                (machine.output(U32, 5 * ROUNDS * launch.threads()), launch.block_len());
            machine.run(kernel, &[out.address, ROUNDS as u64])?;
            for (nth, found) in machine.values(out).chunks(5).enumerate() {
                let (next, start) = ((nth / ROUNDS + 1) % len, nth % ROUNDS + 1);
                let right =
                    [2 * start + len, 100 * start, 100 * start + 2 * len, 7 + len, start + next];
                ensure!(
                    found == right.map(|it| it as u128),
                    "{found:?}, not {right:?}, in {launch:?}"
                );
            }
        }
        Ok(())
    })
}

#[test]
fn static_arrays_never_overlap_and_are_set_up_on_each_call() -> Result<()> {
    check_arrays("static_arrays")
}

#[test]
fn dynamic_arrays_never_overlap_and_are_set_up_on_each_call() -> Result<()> {
    check_arrays("dynamic_arrays")
}

#[test]
fn misuse_panics_or_hangs_and_does_nothing_undefined() -> Result<()> {
    SUITE.check(|module, target| {
        for (nth, &(text, kind)) in MISUSES.iter().enumerate() {
            // The first thread writes the guard word, so test both it and another as the odd
            // thread.
            for (schedule, who) in target.schedules().zip([0, 37].into_iter().cycle()) {
                let launch = Launch { schedule, dynamic_shared: 64, ..Launch::new(1, 40) };
                let result = Machine::new(module, launch).run(&format!("misuse_{nth}"), &[who]);
                ensure!(fault(&result) == Some(kind), "`{text}` by thread {who}: {result:?}");
            }
        }
        Ok(())
    })
}
