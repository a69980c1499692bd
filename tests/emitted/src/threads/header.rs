//! Runs the PTX that nvcc generates from the C++ header.

use super::calls::Call;
use super::calls::Operands::{Ordinary, Subnormal, Tiny};
use super::contention::{CELLS, Contention};
use super::merging::check_tiny_adds_merge;
use super::{U32, U64};
use crate::case::Op::{Add, Max, Min, Or, Sub, Swap, Xor};
use crate::machine::{Launch, Machine, Memory, Module, fault};
use anyhow::{Context, Result, anyhow, ensure};
use device_atomic_sim::FaultKind;
use std::sync::LazyLock;
use xtask::cuda::Cuda;
use xtask::{capture, root, shell, target_dir};

const FETCH_ADD: &str = "cell.fetch_add(x, memory_order::relaxed)";

const CALLS: &[Call] = &[
    Call::new("u32", Add, FETCH_ADD),
    Call::new("u64", Add, "cell.fetch_add(x)"),
    Call::new("f32", Add, FETCH_ADD),
    Call::new("f64", Add, FETCH_ADD),
    Call::new("f32", Add, FETCH_ADD).with(Subnormal),
    Call::new("f32", Add, "cell.fetch_add(x)").with(Tiny),
    Call::new("f32", Sub, "cell.fetch_sub(x, memory_order::acq_rel)").with(Tiny),
    Call::new("i64", Sub, "cell.fetch_sub(x, memory_order::release)"),
    Call::new("i32", Min, "cell.fetch_min(x)"),
    Call::new("u64", Max, "cell.fetch_max(x)"),
    Call::new("f32", Min, "cell.fetch_min(x)"),
    Call::new("f64", Max, "cell.fetch_max(x)"),
    Call::new("u64", Add, "cell.store_add(x)"),
    Call::new("f32", Add, "cell.store_add(x)").with(Subnormal),
    Call::new("f32", Add, "cell.store_add_flushing(x)"),
    Call::new("f32", Max, "cell.store_max(x)"),
    Call::new("u32", Or, "cell.fetch_or(x)"),
    Call::new("u64", Xor, "cell.fetch_xor(x)"),
    Call::new("f64", Swap, "cell.exchange(x)"),
    Call::new("u32", Add, "add_by_cas(cell, x)"),
    // These cells share a word, and a subtraction from zero carries out of its cell.
    Call::new("u8", Sub, "cell.fetch_sub(x)"),
    Call::new("u16", Sub, "cell.store_sub(x)"),
    Call::new("u8", Or, "cell.fetch_or(x)"),
    Call::new("i8", Min, "cell.fetch_min(x)"),
    Call::new("u16", Swap, "cell.exchange(x)"),
    Call::new("u8", Add, "cell.contended().fetch_add(x)"),
    Call::new("u32", Add, "cell.contended().store_add(x)"),
    Call::new("i64", Sub, "cell.contended().fetch_sub(x)"),
    Call::new("f32", Max, "cell.contended().fetch_max(x)"),
    Call::new("f64", Add, "cell.contended().fetch_add(x)"),
];

const PRELUDE: &str = r#"
#include "device_atomic.hpp"
using namespace device_atomic;
using u32 = unsigned; using u64 = unsigned long long; using i32 = int; using i64 = long long;
using u8 = unsigned char; using u16 = unsigned short; using i8 = signed char;
using f32 = float; using f64 = double;

__device__ u32 add_by_cas(ref<u32, scope::device> cell, u32 x) {
    u32 old = 0;
    while (!cell.compare_exchange_strong(old, old + x)) {}
    return old;
}
"#;

fn kernel(call: Call) -> String {
    let (name, Call { ty, text, .. }) = (call.name(), call);
    let keep = if call.fetches() { "records[thread][2] =" } else { "" };
    format!(
        r#"extern "C" __global__ void {name}({ty}** cells, const u32* picks, {ty} (*records)[4]) {{
            const u32 thread = blockIdx.x * blockDim.x + threadIdx.x;
            if (picks[thread] < {CELLS}) {{
                const ref<{ty}, scope::device> cell((*cells)[picks[thread]]);
                const {ty} x = records[thread][0];
                records[thread][1] = cell.load(memory_order::relaxed);
                {keep} {text};
                records[thread][3] = cell.load(memory_order::relaxed);
            }}
            __syncthreads();
        }}
        "#
    )
}

fn compile(sm: u32) -> Result<(u32, Module)> {
    let (sh, source) = (shell()?, target_dir().join(format!("emitted/header-sm_{sm}.cu")));
    sh.write_file(&source, CALLS.iter().fold(PRELUDE.to_owned(), |all, &it| all + &kernel(it)))?;
    let (nvcc, ptx) = (Cuda::for_sm(sm)?.tool("nvcc"), source.with_extension("ptx"));
    let command = sh.cmd(nvcc).args(["--ptx", &format!("-arch=sm_{sm}"), "-I"]);
    capture(command.arg(root().join("include")).arg(&source).arg("-o").arg(&ptx))?;
    sh.write_file(&ptx, sh.read_file(&ptx)?.replace("WARP_SZ", "32"))?;
    Ok((sm, Module::read(&ptx)?))
}

fn check(check: impl Fn(&Module, u32, Call) -> Result<()>) -> Result<()> {
    static MODULES: LazyLock<Result<Vec<(u32, Module)>>> =
        LazyLock::new(|| [70, 90].into_iter().map(compile).collect());
    for (sm, module) in MODULES.as_ref().map_err(|error| anyhow!("{error:#}"))? {
        let checked = CALLS.iter().try_for_each(|&call| check(module, *sm, call));
        checked.with_context(|| format!("in the header for sm_{sm}"))?;
    }
    Ok(())
}

#[test]
fn results_fit_a_serial_order_in_every_space() -> Result<()> {
    check(|module, sm, call| {
        Contention::several(call, sm, 20).try_for_each(|contention| {
            contention.check(module, call, |outcome| {
                outcome.fits_a_serial_order()?;
                outcome.fits_each_threads_own_order()
            })
        })
    })
}

#[test]
fn tiny_float_adds_merge() -> Result<()> {
    check(|module, _, call| match call.operands {
        Ordinary => Ok(()),
        _ => check_tiny_adds_merge(module, call, 0),
    })
}

/// Another lane may do the compare-exchange, so only a lane's own fences can order its accesses.
#[test]
fn an_ordered_tiny_add_is_between_fences() -> Result<()> {
    let alone = Contention { launch: Launch::ONE_THREAD, ..Contention::HOT };
    check(|module, _, call| match call.operands {
        Tiny => alone.check(module, call, |outcome| {
            let is_fence = |text: &String| text.starts_with("fence");
            let from_first_write = outcome.trace.iter().skip_while(|it| !it.starts_with("atom"));
            let steps = from_first_write.filter(|it| is_fence(it) || it.contains(".cas."));
            ensure!(steps.map(is_fence).eq([true, false, true]), "it ran {:?}", outcome.trace);
            Ok(())
        }),
        _ => Ok(()),
    })
}

#[test]
fn a_misaligned_cell_traps() -> Result<()> {
    check(|module, _, call| {
        // A byte is always aligned.
        if call.format().bytes() == 1 {
            return Ok(());
        }
        let mut machine = Machine::new(module, Launch::ONE_THREAD);
        let cells = machine.output(U64, 2).address + call.format().bytes() / 2;
        let arguments = [
            machine.buffer(Memory::Global, U64, [cells.into()]),
            machine.buffer(Memory::Global, U32, [0]),
            machine.output(U64, 4),
        ];
        let result = machine.run(&call.name(), &arguments.map(|buffer| buffer.address));
        ensure!(fault(&result) == Some(FaultKind::Panic), "`{}`: {result:?}", call.text);
        Ok(())
    })
}
