//! The simulator and its fixed schedules, on PTX whose results follow from the PTX manual.

use super::{Launch, Machine, Memory, Module, Schedule, fault};
use crate::number::Format;
use anyhow::{Result, ensure};
use device_atomic_sim::FaultKind;

/// Runs `code` in one block. It has its thread's number in `t`, and leaves a result in `r`.
fn run(threads: u32, schedule: Schedule, code: &str) -> Result<Vec<u128>> {
    let module = Module::parse(&format!(
        ".version 8.0 .target sm_90 .shared .align 4 .b8 word[4];
         .entry k(.param .u64 out) {{
             .reg .b32 t, r, x; .reg .b64 a; .reg .pred p, odd;
             mov.u32 t, %tid.x; and.b32 x, t, 1; setp.eq.u32 odd, x, 1; mov.u32 r, 0;
             {code}
             ld.param.u64 a, [out]; mad.wide.u32 a, t, 4, a; st.global.u32 [a], r; ret;
         }}"
    ))?;
    let mut machine = Machine::new(&module, Launch { schedule, ..Launch::new(1, threads) });
    let out = machine.buffer(Memory::Global, Format::unsigned(32), vec![0; threads as usize]);
    machine.run("k", &[out.address])?;
    Ok(machine.values(out))
}

#[test]
fn collectives_give_the_same_in_every_schedule() -> Result<()> {
    // A whole warp, and one of 8 lanes.
    type Expected = fn(u128) -> u128;
    let cases: [(&str, Expected); 13] = [
        ("shfl.sync.bfly.b32 r, t, 5, 31, -1;", |t| t ^ 5),
        ("shfl.sync.up.b32 r, t, 2, 0, -1;", |t| if t % 32 < 2 { t } else { t - 2 }),
        ("shfl.sync.down.b32 r, t, 3, 0x181f, -1;", |t| if t % 8 < 5 { t + 3 } else { t }),
        ("shfl.sync.idx.b32 x|p, t, 16, 15, -1; selp.u32 r, 99, x, p;", |t| t),
        ("shfl.sync.idx.b32 r, t, 7, 31, -1;", |t| if t < 32 { 7 } else { 39 }),
        ("vote.sync.ballot.b32 r, !odd, -1;", |t| if t < 32 { 0x5555_5555 } else { 0x55 }),
        ("@odd exit; vote.sync.all.pred p, !odd, -1; selp.u32 r, 1, 2, p;", |t| !t & 1),
        ("shr.u32 x, t, 2; match.any.sync.b32 r, x, -1;", |t| 15 << (t % 32 / 4 * 4)),
        ("min.u32 x, t, 32; match.all.sync.b32 r, x, -1;", |t| if t < 32 { 0 } else { 0xff }),
        ("redux.sync.add.u32 r, t, -1;", |t| if t < 32 { 496 } else { 284 }),
        ("@odd redux.sync.max.u32 r, t, -1; @!odd redux.sync.max.u32 r, t, -1;", |t| {
            (t | 31).min(39)
        }),
        (
            "setp.lt.u32 p, t, 32;
             @p barrier.red.popc.u32 r, 3, odd; @!p barrier.red.popc.u32 r, 3, odd;",
            |_| 20,
        ),
        (
            "setp.eq.u32 p, t, 0; @p st.shared.u32 [word], 0; bar.sync 0; red.shared.add.u32 [word], 1; bar.sync 1;
          ld.shared.u32 r, [word];",
            |_| 40,
        ),
    ];
    for (code, expected) in cases {
        for schedule in Schedule::several(5) {
            let found = run(40, schedule, code)?;
            ensure!(found == Vec::from_iter((0..40).map(expected)), "`{code}` gave {found:x?}");
        }
    }
    Ok(())
}

#[test]
fn lanes_run_converged_or_apart_by_the_schedule() -> Result<()> {
    let code = "activemask.b32 r;";
    ensure!(run(32, Schedule::HighFirst, code)? == [u32::MAX.into(); 32]);
    let mut splits = 0;
    for schedule in (0..20).map(Schedule::Random) {
        let masks = run(32, schedule, code)?;
        ensure!(masks == run(32, schedule, code)?, "a seed does not replay");
        let is_in = |lane: usize, other: usize| masks[lane] >> other & 1 == 1;
        ensure!((0..32).all(|a| (0..32).all(|b| is_in(a, b) == (masks[a] == masks[b]))));
        splits += usize::from(masks[0] != u32::MAX.into());
    }
    ensure!((1..20).contains(&splits), "{splits} of 20 schedules split the warp");
    Ok(())
}

#[test]
fn only_a_sync_holds_a_lane_back() -> Result<()> {
    let code = |sync| {
        format!("setp.eq.u32 p, t, 31; @p st.shared.u32 [word], 7; {sync} ld.shared.u32 r, [word];")
    };
    ensure!(fault(&run(32, Schedule::LowFirst, &code(""))) == Some(FaultKind::DataRace));
    ensure!(run(32, Schedule::LowFirst, &code("bar.warp.sync -1;"))? == [7; 32]);
    Ok(())
}

#[test]
fn what_is_undefined_or_endless_fails() -> Result<()> {
    let cases = [
        ("bar.warp.sync 1;", "not in the mask"),
        ("@odd bar.warp.sync -1; @!odd vote.sync.any.pred p, odd, -1;", "different collectives"),
        ("barrier.sync x;", "deadlock"),
        ("@odd bar.sync 0; @!odd bar.sync 0;", "divergent barrier"),
        ("@odd barrier.sync 0; @!odd barrier.red.or.pred p, 0, odd;", "different kinds"),
        ("@odd barrier.red.or.pred p, 0, odd; @!odd barrier.red.or.pred p, 0, odd;", "two copies"),
        ("ld.shared.u32 r, [word+4];", "out of bounds"),
        ("ld.shared.u16 r, [word+1];", "misaligned"),
        ("cvta.shared.u64 a, word; ld.global.u32 r, [a];", "another space"),
        (".local .u32 own; cvta.local.u64 a, own; atom.add.u32 r, [a], 1;", "on a thread's stack"),
    ];
    for (code, message) in cases {
        let error = run(2, Schedule::InStep, code).err().map(|error| format!("{error:#}"));
        ensure!(error.as_ref().is_some_and(|it| it.contains(message)), "`{code}`: {error:?}");
    }
    ensure!(fault(&run(2, Schedule::InStep, "@odd trap;")) == Some(FaultKind::Panic));
    Ok(())
}

#[test]
fn what_ptxas_gets_wrong_across_a_cluster_fails() -> Result<()> {
    for (code, is_wrong) in [
        ("red.add.u64 [a], 1;", true),
        ("atom.max.s64 a, [a], 1;", true),
        ("red.add.noftz.f16x2 [a], r;", true),
        ("red.add.u32 [a], 1;", false),
        ("red.add.f64 [a], a;", false),
        ("atom.cas.b64 a, [a], 0, 1;", false),
    ] {
        let module = Module::parse(&format!(
            ".version 8.0 .target sm_90 .entry k(.param .u64 cell) {{
                 .reg .b32 r; .reg .b64 a; mov.u32 r, 0; ld.param.u64 a, [cell]; {code} ret;
             }}"
        ))?;
        for memory in [Memory::Shared, Memory::Neighbour] {
            let mut machine = Machine::new(&module, Launch::ONE_THREAD);
            let cell = machine.buffer(memory, Format::unsigned(64), [0]);
            let result = machine.run("k", &[cell.address]);
            let must_fail = is_wrong && memory == Memory::Neighbour;
            ensure!(result.is_err() == must_fail, "`{code}` in {memory:?}: {result:?}");
        }
    }
    Ok(())
}
