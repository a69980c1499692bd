//! A block's sums and scans beside CUB's `BlockReduce` and `BlockScan`.

use crate::Device;
use anyhow::{Result, ensure};
use benches::sync::{scan_f32, scan_u32, sum_f32, sum_u32};
use device_atomic::executor::{Error, Executor, Slice};
use device_atomic::launch::NdRange;
use examples::scan::Quad;
use harness::launch;
use rayon::prelude::*;

const THREADS: usize = 1 << 22;
const BLOCK: usize = 256;

type Launch = fn(&Executor, NdRange, u32, &Slice<Quad>, &mut Slice<u32>) -> Result<(), Error>;
/// Gives a result from the sum of the values before a thread, and the sum with its own.
type Serial = fn(u32, u32) -> u32;

/// Each kernel, with the mask of its operands, its serial form, and whether each thread has a result.
const KERNELS: [(&str, Launch, u32, Serial, bool); 4] = [
    ("sum_u32", sum_u32::launch, !0, |_, through| through, false),
    ("sum_f32", sum_f32::launch, 255, |_, through| (through as f32).to_bits(), false),
    ("scan_u32", scan_u32::launch, !0, |before, _| before, true),
    ("scan_f32", scan_f32::launch, 255, |_, through| (through as f32).to_bits(), true),
];

fn hashes(block: &[Quad], rounds: u32, mask: u32, serial: Serial) -> [u32; BLOCK] {
    let mut hashes = [0_u32; BLOCK];
    for round in 0..rounds {
        let mut before = 0_u32;
        for (hash, Quad(values)) in hashes.iter_mut().zip(block) {
            let mine = values.iter().fold(0_u32, |sum, value| sum.wrapping_add(value ^ round));
            let through = before.wrapping_add(mine & mask);
            (*hash, before) = (hash.wrapping_mul(3).wrapping_add(serial(before, through)), through);
        }
    }
    hashes
}

pub fn run(Device { gpu, peer, executor, filter }: &Device) -> Result<()> {
    if !"block".contains(filter) {
        return Ok(());
    }
    println!(
        "\n| Block of 256 | Calls in a kernel | device-atomic, G/s | CUB, G/s | Ratio |\n|---|--:|--:|--:|--:|"
    );
    let mut random = fastrand::Rng::with_seed(1);
    let input = Vec::from_iter((0..THREADS).map(|_| Quad([(); 4].map(|()| random.u32(..)))));
    let (values, peer_values) =
        (executor.upload(&input)?, gpu.upload::<u32>(bytemuck::cast_slice(&input))?);
    let range = NdRange::covering(THREADS as u64, BLOCK as u32)?;
    let config = harness::config(range.grid(), range.block(), 0);
    for ((name, ours, mask, serial, is_scan), rounds) in
        KERNELS.into_iter().flat_map(|it| [(it, 1), (it, 32)])
    {
        let kept = if is_scan { 0 } else { BLOCK - 1 };
        let results = |block| hashes(block, rounds, mask, serial)[kept..].to_vec();
        let expected: Vec<u32> = input.par_chunks(BLOCK).flat_map(results).collect();
        let (mut out, mut peer_out) =
            (executor.zeros(expected.len())?, gpu.stream.alloc_zeros::<u32>(expected.len())?);
        let kernel = peer.load_function(name)?;
        // Several launches in a row hide the time that the host takes for each.
        let time = |launch: &mut dyn FnMut() -> Result<()>| {
            harness::median(|| gpu.time(|| (0..20).try_for_each(|_| launch()))).map(|it| it / 20.0)
        };
        let peers = time(&mut || {
            // SAFETY: the arguments are the kernel's.
            Ok(unsafe { launch!(gpu, &kernel, config, &rounds, &peer_values, &mut peer_out) }?)
        })?;
        let ours = time(&mut || Ok(ours(executor, range, rounds, &values, &mut out)?))?;
        ensure!(
            out.to_vec()? == expected && gpu.download(&peer_out)? == expected,
            "{name} is wrong"
        );
        let [rate, peer_rate] =
            [ours, peers].map(|seconds| THREADS as f64 * f64::from(rounds) / seconds / 1e9);
        println!("| {name} | {rounds} | {rate:.0} | {peer_rate:.0} | {:.2} |", peers / ours);
    }
    Ok(())
}
