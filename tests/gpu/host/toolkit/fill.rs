//! `fill_grid`, and `fill` in a kernel.

use crate::{Rig, Test, config, shapes};
use anyhow::Result;
use device_atomic::launch::NdRange;
use harness::launch;

pub const TESTS: &[Test] = &[
    ("fill::ten_wide_patterns_at_16_mod_32", |rig| check(rig, 32, 10, 16)),
    ("fill::any_pattern_at_any_alignment", any_pattern_at_any_alignment),
    ("fill::a_bad_pattern_writes_nothing", a_bad_pattern_writes_nothing),
    ("fill::a_pattern_may_be_typed", a_pattern_may_be_typed),
    ("fill::one_thread_may_fill_alone", one_thread_may_fill_alone),
];

const GUARD: u8 = 0xff;

/// The number of guard bytes on each side. It keeps offset 0 aligned like a CUDA allocation.
const MARGIN: usize = 256;

/// Fills `len` bytes at `offset`. Returns those bytes, and how many threads got an error.
fn fill(
    rig: &Rig,
    range: NdRange,
    len: usize,
    pattern: &[u8],
    offset: usize,
) -> Result<(Vec<u8>, u64)> {
    let (gpu, kernel, start) = (&rig.gpu, rig.kernel("fill_bytes")?, MARGIN + offset);
    let mut memory = gpu.upload(&vec![GUARD; start + len + MARGIN])?;
    let (source, mut refused) = (gpu.upload(&[pattern, &[0]].concat())?, gpu.upload(&[0u64])?);
    let (mut dst, size) = (memory.slice_mut(start..), pattern.len());
    // SAFETY: the arguments are the kernel's.
    unsafe { launch!(gpu, &kernel, config(range), &mut dst, &len, &source, &size, &mut refused) }?;
    let mut memory = gpu.download(&memory)?;
    let filled = memory.drain(start..start + len).collect();
    assert!(memory.iter().all(|&byte| byte == GUARD), "{len} bytes at {offset} overran");
    Ok((filled, gpu.download(&refused)?[0]))
}

fn check(rig: &Rig, size: usize, repeats: usize, offset: usize) -> Result<()> {
    let pattern: Vec<_> = (0..size).map(|index| (index % 251) as u8).collect();
    for range in shapes() {
        let outcome = fill(rig, range, size * repeats, &pattern, offset)?;
        assert!(
            outcome == (pattern.repeat(repeats), 0),
            "{repeats} x {size} at {offset}, {range:?}"
        );
    }
    Ok(())
}

fn any_pattern_at_any_alignment(rig: &Rig) -> Result<()> {
    for size in [1, 3, 8, 17, 32, 257] {
        for offset in [0, 1, 16, 127] {
            [0, 1, 5, 60_000 / size]
                .into_iter()
                .try_for_each(|repeats| check(rig, size, repeats, offset))?;
        }
    }
    Ok(())
}

fn a_bad_pattern_writes_nothing(rig: &Rig) -> Result<()> {
    let range = NdRange::covering(64, 32)?;
    for pattern in [&b"abc"[..], b""] {
        assert_eq!(fill(rig, range, 1000, pattern, 0)?, (vec![GUARD; 1000], 64));
    }
    Ok(())
}

fn a_pattern_may_be_typed(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    let (kernel, config) = (rig.kernel("fill_triples")?, config(NdRange::covering(64, 32)?));
    let (mut memory, mut refused) = (gpu.upload(&[-1f32; 3002])?, gpu.upload(&[0u64])?);
    // SAFETY: the arguments are the kernel's.
    unsafe { launch!(gpu, &kernel, config, &mut memory.slice_mut(1..), &3000usize, &mut refused) }?;
    let expected = [vec![-1.0], [1.0, 2.0, 3000.0].repeat(1000), vec![-1.0]].concat();
    assert!(gpu.download(&memory)? == expected);
    Ok(())
}

fn one_thread_may_fill_alone(rig @ Rig { gpu, .. }: &Rig) -> Result<()> {
    const WIDTH: usize = 3 * 37;
    let (kernel, config) = (rig.kernel("fill_rows")?, config(NdRange::covering(64, 32)?));
    let mut rows = gpu.upload(&[GUARD; 64 * WIDTH + 1])?;
    // SAFETY: the arguments are the kernel's.
    unsafe { launch!(gpu, &kernel, config, &mut rows, &WIDTH) }?;
    let expected = (0..64).flat_map(|row| [row, 1, 2].repeat(WIDTH / 3)).chain([GUARD]);
    assert!(gpu.download(&rows)?.into_iter().eq(expected));
    Ok(())
}
