//! Checks the machine code of common uses, which must have no overhead.

use crate::scratch;
use anyhow::{Result, ensure};
use xtask::ptx::Build;

/// A kernel, and for each opcode prefix, how many such instructions its machine code must have.
struct Path {
    name: &'static str,
    parameters: &'static str,
    body: &'static str,
    counts: &'static [(&'static str, usize)],
}

/// `QSPC` is the instruction that tests which space an address is in.
const ONE_REDG: &[(&str, usize)] =
    &[("REDG", 1), ("ATOM", 0), ("QSPC", 0), ("BRA", 0), ("MEMBAR", 0)];
const ONE_ATOMG: &[(&str, usize)] =
    &[("ATOMG", 1), ("ATOM", 1), ("QSPC", 0), ("BRA", 0), ("MEMBAR", 0)];
const NO_ATOMIC: &[(&str, usize)] = &[("REDG", 0), ("ATOM", 0), ("QSPC", 0)];
/// Setting up a shared array uses one atomic increment, to count the threads that asked for it.
const SET_UP_COUNT: &str = "ATOMS.POPC.INC";

const PATHS: &[Path] = &[
    Path {
        name: "store_add_on_a_pointer",
        parameters: "bins: *mut u32, bin: &[usize; 32]",
        body: "unsafe { DeviceAtomicRef::<u32>::from_ptr(bins.add(bin[lane()])) }.store_add(7, Relaxed)",
        counts: ONE_REDG,
    },
    Path {
        name: "store_add_on_a_handle",
        parameters: "sum: DeviceAtomicRef<i64>",
        body: "sum.store_add(lane() as i64, Relaxed)",
        counts: ONE_REDG,
    },
    Path {
        name: "store_add_on_a_static",
        parameters: "",
        body: "static BINS: [DeviceAtomic<u32>; 32] = [const { DeviceAtomic::new(0) }; 32];
               BINS[lane()].store_add(7, Relaxed)",
        counts: ONE_REDG,
    },
    Path {
        name: "store_add_of_a_float_constant",
        parameters: "sums: &[DeviceAtomic<f32>; 32]",
        body: "sums[lane()].store_add(1.0, Relaxed)",
        counts: ONE_REDG,
    },
    Path {
        name: "flushing_store_add",
        parameters: "sums: &[DeviceAtomic<f32>; 32], x: &[f32; 32]",
        body: "sums[lane()].store_add_flushing(x[lane()], Relaxed)",
        counts: ONE_REDG,
    },
    Path {
        name: "flushing_fetch_add",
        parameters: "sums: &[DeviceAtomic<f32>; 32], io: &mut [f32; 32]",
        body: "io[lane()] = sums[lane()].fetch_add_flushing(io[lane()], Relaxed)",
        counts: ONE_ATOMG,
    },
    Path {
        name: "fetch_add_on_a_reference",
        parameters: "bins: &[DeviceAtomic<u32>; 32], out: &mut u32",
        body: "*out = bins[lane()].fetch_add(7, Relaxed)",
        counts: ONE_ATOMG,
    },
    Path {
        name: "store_add_in_shared_memory",
        parameters: "bins: &[&DeviceAtomic<u32, Block, Shared>; 32]",
        body: "bins[lane()].store_add(7, Relaxed)",
        counts: &[("ATOMS", 1), ("ATOM", 1), ("QSPC", 0), ("BRA", 0)],
    },
    // Without a move in the asm, ptxas would convert these floats to integers instead of storing
    // their low bits.
    Path {
        name: "low_bits_of_float_sums",
        parameters: "a: &DeviceAtomic<f32>, b: &DeviceAtomic<f64>, c: f16, out: &mut (u8, u32), low: &mut u8",
        body: "out.0 = a.fetch_add(1.0, Relaxed).to_bits() as u8;
               out.1 = b.fetch_add(1.0, Relaxed).to_bits() as u32;
               let c = DeviceAtomic::new(c);
               c.store_add(f16::ONE, Relaxed);
               *low = c.into_inner().to_bits() as u8",
        counts: &[("F2I", 0), ("STG", 3)],
    },
    Path {
        name: "swap_on_the_stack",
        parameters: "out: &mut [u32; 2]",
        body: "let mut value = 3; *out = [DeviceAtomicRef::new(&mut value).swap(123, SeqCst), value]",
        counts: NO_ATOMIC,
    },
    Path {
        name: "contended_add_on_the_stack",
        parameters: "values: &mut [f32; 32]",
        body: "let mut own = *values;
               DeviceAtomic::from_mut_slice(&mut own)[lane()].contended().store_add(1.0);
               *values = own",
        counts: NO_ATOMIC,
    },
    Path {
        name: "plain_cells_in_global_memory",
        parameters: "words: &[DeviceCell<u32>; 64], quads: &[DeviceCell<Quad>; 64]",
        body: "words[lane()].write(words[32 + lane()].read()); quads[lane()].write(quads[32 + lane()].read())",
        counts: &[
            ("LDG", 2),
            ("STG", 2),
            ("LDG.E.128", 1),
            ("STG.E.128", 1),
            ("BRA", 0),
            ("MEMBAR", 0),
        ],
    },
    Path {
        name: "plain_cells_in_shared_memory",
        parameters: "io: &mut [Quad; 32]",
        body: "let item = launch::Item::current();
               item.with_shared_cells(core::mem::MaybeUninit::uninit(), |cells: &[_; 32]| {
                   cells[lane()].write(core::mem::MaybeUninit::new(io[lane()]));
                   item.barrier();
                   io[lane()] = cells[31 - lane()].read().assume_init()
               })",
        counts: &[
            ("LDS.128", 1),
            ("STS.128", 1),
            ("LD.", 0),
            ("ST.", 0),
            (SET_UP_COUNT, 1),
            ("ATOM", 1),
            ("QSPC", 0),
        ],
    },
    Path {
        name: "plain_cells_in_dynamic_shared_memory",
        parameters: "io: &mut [Quad; 32]",
        body: "launch::Item::current().with_dynamic_shared(|memory| {
                   io[lane()] = memory.cells(32, Quad([1; 4]))[31 - lane()].read()
               })",
        // The threads are counted three times: on entry, for the array, and on exit.
        counts: &[("LDS.128", 1), ("STS.128", 1), (SET_UP_COUNT, 3), ("ATOM", 3), ("QSPC", 0)],
    },
];

const LANE: &str = "fn lane() -> usize { launch::Item::current().local_id()[0] as usize % 32 }\n";

#[test]
fn plain_uses_have_no_overhead() -> Result<()> {
    let kernels = PATHS.iter().map(|path| scratch::kernel(path.name, path.parameters, path.body));
    let source: String = kernels.chain([LANE.into()]).collect();
    for build in [Build::sm(90).ptx(84), Build::sm(120)] {
        let kernels = scratch::machine_code(&scratch::compile("fast", build, &source)?, build.sm)?;
        for Path { name, counts, .. } in PATHS {
            // After its last exit, a kernel is padded with a branch to itself.
            let code = &kernels[*name];
            let code = &code[..code.iter().rposition(|opcode| opcode == "EXIT").unwrap_or(0)];
            for &(prefix, count) in *counts {
                let found = code.iter().filter(|opcode| opcode.starts_with(prefix)).count();
                ensure!(found == count, "{name} for {build} has {found} {prefix}: {code:?}");
            }
        }
    }
    Ok(())
}

/// Groups of lanes that diverge in a loop can reconverge, and so reach one shuffle with different
/// masks. ptxas handles that with a `REDUX.OR` of the masks, but only if it cannot prove that they
/// are equal.
#[test]
fn shuffles_allow_for_different_masks() -> Result<()> {
    let parameters = "cells: &[DeviceAtomic<u32>; 32], io: &mut [u32; 32]";
    let body = "io[lane()] = cells[io[lane()] as usize % 32].contended().fetch_add(1)";
    let source = scratch::kernel("merged", parameters, body) + LANE;
    let build = Build::sm(90).ptx(84);
    let kernels = scratch::machine_code(&scratch::compile("masks", build, &source)?, build.sm)?;
    ensure!(kernels["merged"].contains(&"REDUX.OR".into()), "{:?}", kernels["merged"]);
    Ok(())
}

/// A merged operation ends with a vote, which makes each lane wait for its leader's atomic. ptxas
/// drops a vote whose result has no effect, and only the machine code would show that.
#[test]
fn the_closing_vote_survives_ptxas() -> Result<()> {
    let parameters = "cells: &[DeviceAtomic<u32>; 32], picks: &[u8; 32]";
    let calls = ["store_add", "fetch_add"];
    let kernel = |call| {
        let body = format!("cells[picks[lane()] as usize % 32].contended().{call}(1);");
        scratch::kernel(call, parameters, &body)
    };
    let source = calls.map(kernel).concat() + LANE;
    for build in [Build::sm(70), Build::sm(90).ptx(84), Build::sm(120)] {
        let kernels = scratch::machine_code(&scratch::compile("vote", build, &source)?, build.sm)?;
        for code in calls.map(|call| &kernels[call]) {
            let is_atomic = |opcode: &String| {
                opcode.starts_with("ATOM")
                    || opcode.starts_with("RED.")
                    || opcode.starts_with("REDG")
            };
            let after = code.iter().skip_while(|opcode| !is_atomic(opcode));
            let mut after_vote = after.skip_while(|opcode| !opcode.starts_with("VOTE"));
            ensure!(after_vote.any(|opcode| opcode == "BPT.TRAP"), "{build}: {code:?}");
        }
    }
    Ok(())
}

#[test]
fn a_warp_reduces_words_in_one_instruction_from_sm_80() -> Result<()> {
    let body = "let (lanes, x) = (launch::Item::current().warp(), io[lane()]);
                io[lane()] = lanes.sum(x) ^ lanes.min(x) ^ lanes.max(x as i32) as u32";
    let source = scratch::kernel("k", "io: &mut [u32; 32]", body) + LANE;
    for (sm, expected) in [(70, [0, 18]), (80, [3, 0])] {
        let kernels =
            scratch::machine_code(&scratch::compile("redux", Build::sm(sm), &source)?, sm)?;
        let count = |prefix| kernels["k"].iter().filter(|it| it.starts_with(prefix)).count();
        // For sm_70, ptxas starts every kernel with a shuffle of its own.
        let found = [count("REDUX"), count("SHFL") - usize::from(sm == 70)];
        ensure!(found[0] == expected[0] && found[1] <= expected[1], "sm_{sm}: {:?}", kernels["k"]);
    }
    Ok(())
}

/// If a warp's lanes reach two copies of a counting barrier, they get their results in the wrong
/// register. So both arms of a branch must call one copy.
#[test]
fn ptxas_keeps_the_call_that_a_diverged_warp_makes_to_a_counting_barrier() -> Result<()> {
    let body = "let item = launch::Item::current();
                if lane() % 2 == 0 { io[0] = item.barrier_count(true) }
                else { io[lane()] += 3 * item.barrier_count(io[1] > 0) }";
    let source = scratch::kernel("k", "io: &mut [u32; 32]", body) + LANE;
    let kernels = scratch::machine_code(&scratch::compile("count", Build::sm(90), &source)?, 90)?;
    let calls = kernels["k"].iter().filter(|opcode| opcode.starts_with("CALL")).count();
    ensure!(calls >= 2, "each arm should call the one copy: {:?}", kernels["k"]);
    Ok(())
}
