//! Using a feature that the GPU lacks is a compile error that names the fix, and an invalid
//! ordering is a panic.

use crate::machine::{Launch, Machine, Memory, Module, fault};
use crate::number::Format;
use crate::scratch;
use anyhow::{Context, Result, ensure};
use device_atomic_sim::FaultKind;
use xtask::ptx::Build;

/// Checks that `source` fails to compile for `build`, with an error that contains `words`.
fn rejected(name: &str, build: Build, source: &str, words: &str) -> Result<()> {
    let error = scratch::compile(name, build, source).err().context("it compiled")?;
    ensure!(error.to_string().contains(words), error);
    Ok(())
}

/// Checks that each call, on a cell of its type, fails to compile for each of `builds`, with an error
/// that suggests `flags`. Then checks that they all compile for `fixed`.
fn need_flags(calls: &[[&str; 2]], builds: &[Build], flags: &str, fixed: Build) -> Result<()> {
    let kernel = |(index, [ty, call]): (usize, &[&str; 2])| {
        let (name, parameter) = (format!("k{index}"), format!("cell: &DeviceAtomic<{ty}>"));
        scratch::kernel(&name, &parameter, &format!("cell.{call};"))
    };
    let (name, kernels) = (format!("needs-sm_{}", fixed.sm), calls.iter().enumerate().map(kernel));
    for &build in builds {
        let advice = format!("add `{flags}`");
        kernels.clone().try_for_each(|source| rejected(&name, build, &source, &advice))?;
    }
    let file = scratch::compile(&name, fixed, &kernels.collect::<String>())?;
    scratch::machine_code(&file, fixed.sm).map(drop)
}

#[test]
fn narrow_types_and_waiting_need_sm_70() -> Result<()> {
    let calls = [
        ["bool", "load(Relaxed)"],
        ["i16", "contended().store_add(1)"],
        ["f16", "store(f16::ONE, Relaxed)"],
        ["u32", "wait(0, Acquire)"],
        ["u32", "wait_until(Acquire, |x| x > 1)"],
        ["u32", "try_wait(0, Acquire, 9)"],
    ];
    need_flags(&calls, &[Build::sm(60)], "-Ctarget-cpu=sm_70", Build::sm(70))
}

#[test]
fn a_barrier_is_safe_only_from_sm_70() -> Result<()> {
    let source = scratch::kernel("k", "", "fn safe() { launch::barrier() } safe()");
    rejected("barrier", Build::sm(60), &source, "call to unsafe function")?;
    scratch::compile("barrier", Build::sm(70), &source).map(drop)
}

#[test]
fn an_items_collectives_need_sm_70() -> Result<()> {
    let calls = [
        "barrier()",
        "barrier_any(true)",
        "warp().sum(1_u32)",
        "with_shared(0_u32, |_: &[_; 4]| ())",
        "with_dynamic_shared(|_| ())",
    ];
    for call in calls {
        let source = scratch::kernel("k", "", &format!("launch::Item::current().{call};"));
        rejected("item", Build::sm(60), &source, "add `-Ctarget-cpu=sm_70`")?;
    }
    Ok(())
}

#[test]
fn shared_memory_past_the_limit_is_refused_with_both_sizes() -> Result<()> {
    let assemble = |words: &[usize]| {
        let nest = |inner, count| {
            format!(
                "item.with_shared(0_u32, |cells: &[_; {count}]| {{ {inner}; *out += cells[thread()].load(Relaxed) }})"
            )
        };
        let body = words.iter().fold(String::new(), nest);
        let source = scratch::kernel(
            "k",
            "out: &mut u32",
            &format!("let item = launch::Item::current(); {body}"),
        );
        scratch::machine_code(&scratch::compile("room", Build::sm(70), &source)?, 70)
    };
    // Each array has a guard word of 8 bytes, and the kernel has one counter. ptxas rounds the
    // total up to 16 bytes. rustc rejects a single array that is too large, and ptxas rejects
    // several that are too large together.
    for (words, sizes) in
        [(&[12285][..], ["49160", "49152"]), (&[8192, 4096], ["0xc020", "0xc000"])]
    {
        let error = assemble(words).err().context("it assembled")?;
        ensure!(sizes.iter().all(|size| error.to_string().contains(size)), error);
    }
    assemble(&[12284]).map(drop)
}

#[test]
fn wide_types_need_sm_90_and_ptx_84() -> Result<()> {
    let flags = "-Ctarget-cpu=sm_90 -Ctarget-feature=+ptx84";
    let (calls, builds) = ([["u128", "load(Relaxed)"]], [Build::sm(80), Build::sm(90)]);
    need_flags(&calls, &builds, flags, Build::sm(90).ptx(84))
}

#[test]
fn an_impossible_ordering_panics_before_any_access() -> Result<()> {
    let calls = [
        "cell.load(Release)",
        "cell.store(1, Acquire)",
        "cell.store_add(1, AcqRel)",
        "cell.compare_exchange(0, 1, AcqRel, Release)",
        "cell.update(Relaxed, AcqRel, |_| 1)",
        "fence::<Device>(Relaxed)",
    ];
    let names = || (0..).map(|index| format!("k{index}")).zip(calls);
    let kernel = |(name, call): (String, _)| {
        scratch::kernel(&name, "cell: &DeviceAtomic<u32>", &format!("{call};"))
    };
    let file = scratch::compile("panics", Build::sm(70), &names().map(kernel).collect::<String>())?;
    let module = Module::read(&file)?;
    for (name, call) in names() {
        let mut machine = Machine::new(&module, Launch::ONE_THREAD);
        let cell = machine.buffer(Memory::Global, Format::unsigned(32), [0]);
        machine.watch(cell);
        let result = machine.run(&name, &[cell.address]);
        ensure!(fault(&result) == Some(FaultKind::Panic), "`{call}`: {result:?}");
        ensure!(machine.trace().is_empty(), "`{call}` ran {:?}", machine.trace());
    }
    Ok(())
}
