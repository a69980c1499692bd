//! A `GridScatter` gives the serial result, whichever strategy it picks.

use super::{Case, Outcome, is_card, table};
use crate::kernels::scatter::*;
use bytemuck::Zeroable;
use device_atomic::executor::{Error, Shape, Slice};
use device_atomic::kernel::{Element, Plain};
use device_atomic::prelude::*;
use half::bf16;

pub const CASES: &[Case] = table![
    a_grid_adds_integers_in_every_way,
    less_memory_is_only_slower,
    a_grid_serves_every_kind_of_cell,
    a_grid_gives_sums_that_repeat,
    adding_zero_changes_only_negative_zero,
    halves_are_summed_in_f32_to_the_end,
    a_block_scatters_in_its_dynamic_memory,
];

fn mix(at: usize) -> u32 {
    ((at as u64 + 1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(29)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9)
        >> 32) as u32
}

/// A quarter each of indices that are uniform, skewed, sorted, and crowded into one bucket.
fn indices(executor: &Executor, cells: usize) -> Vec<u32> {
    let len = if is_card(executor) { 5_000_011 } else { 1_803 };
    let index = |at: usize| match 4 * at / len {
        0 => mix(at) as usize,
        1 => (mix(at) >> (mix(!at >> 1) % 32)) as usize * 7919,
        2 => at / 50,
        _ => mix(at) as usize % cells.div_ceil(16),
    };
    (0..len).map(|at| (index(at) % cells) as u32).collect()
}

/// Numbers of cells, if each has a copy of this size, of which all, most and few fit in shared memory.
fn counts(executor: &Executor, copy_bytes: usize) -> [usize; 3] {
    let fit = if is_card(executor) { 220 << 10 } else { 8 << 10 } / copy_bytes;
    [3, fit * 3 / 2, fit * if is_card(executor) { 160 } else { 3 }]
}

fn serial<T, C: Clone>(
    cells: &[C],
    indices: &[u32],
    values: &[T],
    step: impl Fn(&mut C, &T),
) -> Vec<C> {
    let mut cells = cells.to_vec();
    indices.iter().zip(values).for_each(|(&at, value)| step(&mut cells[at as usize], value));
    cells
}

fn add_in_halves(executor: &Executor, count: usize, shape: impl Fn(usize) -> Shape) -> Outcome {
    let indices = indices(executor, count);
    let values = Vec::from_iter((0..indices.len()).map(mix));
    let sums = serial(&vec![0_u32; count], &indices, &values, |cell, value| {
        *cell = cell.wrapping_add(*value)
    });
    let (shape, mut cells) = (shape(indices.len()), executor.zeros(count)?);
    add_u32::launch(
        executor,
        shape,
        &executor.upload(&indices)?,
        &executor.upload(&values)?,
        &mut cells,
        sums[0],
    )?;
    assert!(cells.to_vec()? == sums, "{count} cells, {shape:?}");
    Ok(())
}

fn a_grid_adds_integers_in_every_way(executor: &Executor) -> Outcome {
    counts(executor, 4)
        .into_iter()
        .try_for_each(|count| add_in_halves(executor, count, |len| Strided(len).into()))
}

fn less_memory_is_only_slower(executor: &Executor) -> Outcome {
    let (count, uneven) = (counts(executor, 4)[2], NdRange::from_grid([1, 2, 1], [5, 7, 1])?);
    add_in_halves(executor, count, |len| Strided(len).scratch_bytes(0))?;
    add_in_halves(executor, count, |len| Strided(len).scratch_bytes(len))?;
    add_in_halves(executor, count, |len| Strided(len).shared_bytes(4))?;
    // There is room for fewer buckets than it takes to fit one in shared memory.
    add_in_halves(executor, count, |_| uneven.shared_bytes(4080).scratch_bytes(1 << 13))
}

/// Uploads the updates, and returns what `launch` leaves in `len` cells that start as zeros.
fn scattered<T: Plain, C: Element + Zeroable>(
    executor: &Executor,
    shape: impl Into<Shape>,
    (indices, values): (&[u32], &[T]),
    len: usize,
    launch: impl FnOnce(&Executor, Shape, &Slice<u32>, &Slice<T>, &mut Slice<C>) -> Outcome,
) -> Result<Vec<C>, Error> {
    let mut cells = executor.zeros(len)?;
    launch(
        executor,
        shape.into(),
        &executor.upload(indices)?,
        &executor.upload(values)?,
        &mut cells,
    )?;
    cells.to_vec()
}

/// Launches `$kernel` on each of the `counts`, and compares what `$read` gives of each cell with `$step`'s result.
macro_rules! compare {
    ($executor:ident, $kernel:ident, $copy_bytes:expr, $row:expr, $value:expr, $step:expr, $read:expr) => {
        for count in counts($executor, $copy_bytes) {
            let indices = indices($executor, count);
            let values = Vec::from_iter((0..indices.len()).map(mix).map($value));
            let expected =
                serial(&vec![[Default::default(); $row]; count], &indices, &values, $step);
            let cells = scattered(
                $executor,
                Strided(indices.len()),
                (&indices, &values),
                count * $row,
                $kernel::launch,
            )?;
            let found = Vec::from_iter(cells.into_iter().map($read));
            assert!(found == expected.as_flattened(), "{} on {count} cells", stringify!($kernel));
        }
    };
}

fn a_grid_serves_every_kind_of_cell(executor: &Executor) -> Outcome {
    compare!(
        executor,
        add_f32,
        4,
        1,
        |it| (it % 3) as f32 - 1.0,
        |[cell]: &mut [f32; 1], it| *cell += it,
        |it| it
    );
    compare!(
        executor,
        min_i64,
        8,
        1,
        |it| i64::from(it as i32) << 20,
        |[cell]: &mut [i64; 1], it| *cell = *it.min(cell),
        |it| it
    );
    compare!(
        executor,
        or_u8,
        4,
        1,
        |it| 1_u8 << (it % 8),
        |[cell]: &mut [u8; 1], it| *cell |= it,
        |it| it
    );
    let add = |row: &mut [u32; 2], it: &[u32; 2]| *row = [row[0] + it[0], row[1] + it[1]];
    compare!(executor, add_pairs, 8, 2, |it| [it % 7, it >> 25], add, |it| it);
    let max = |row: &mut [i32; 4], it: &[i32; 4]| *row = [0, 1, 2, 3].map(|at| row[at].max(it[at]));
    compare!(
        executor,
        max_fours,
        16,
        4,
        |it| [0, 8, 16, 24].map(|by| it.rotate_left(by) as i32),
        max,
        |it| it
    );
    Ok(())
}

/// Only the first cells hold -0.0, so that other buckets have none. The rest hold a subnormal.
fn adding_zero_changes_only_negative_zero(executor: &Executor) -> Outcome {
    let count = counts(executor, 4)[2];
    let indices = Vec::from_iter((0..count / 2).map(|at| mix(at) % count as u32));
    let start =
        Vec::from_iter((0..count).map(|at| if at < count / 8 { -0.0 } else { f32::from_bits(5) }));
    let (values, mut cells) = (vec![0.0; indices.len()], executor.upload(&start)?);
    let (on_device, zeros) = (executor.upload(&indices)?, executor.upload(&values)?);
    add_f32::launch(executor, Strided(indices.len()), &on_device, &zeros, &mut cells)?;
    let expected = serial(&start, &indices, &values, |cell, it| *cell += it);
    assert!(
        cells.to_vec()?.into_iter().map(f32::to_bits).eq(expected.into_iter().map(f32::to_bits))
    );
    Ok(())
}

/// The values have 28 bits, so that an `f64` adds them exactly, and they span two of an exact sum's words.
fn a_grid_gives_sums_that_repeat(executor: &Executor) -> Outcome {
    let (value, add) = (
        |it: u32| f64::from(it as i32 >> 4) / 1_048_576.0,
        |[cell]: &mut [f64; 1], it: &f64| *cell += it,
    );
    compare!(executor, add_exact, 520, 1, value, add, |it| it.value());
    compare!(executor, add_fixed, 8, 1, value, add, |it| it.value().unwrap());
    Ok(())
}

/// A `bf16` has 8 bits, so rounding any partial sum would show.
fn halves_are_summed_in_f32_to_the_end(executor: &Executor) -> Outcome {
    for count in counts(executor, 4) {
        let indices = indices(executor, count);
        let values =
            Vec::from_iter((0..indices.len()).map(|at| bf16::from_f32([1.0, 3.0, 5.0][at % 3])));
        let sums =
            serial(&vec![0.0_f64; count], &indices, &values, |cell, it| *cell += it.to_f64());
        let cells = scattered(
            executor,
            Strided(indices.len()),
            (&indices, &values),
            count,
            add_bf16::launch,
        )?;
        assert!(
            cells.into_iter().eq(sums.into_iter().map(|sum| bf16::from_f32(sum as f32))),
            "{count} cells"
        );
    }
    Ok(())
}

fn a_block_scatters_in_its_dynamic_memory(executor: &Executor) -> Outcome {
    let bytes = if is_card(executor) { 48 << 10 } else { 1 << 10 };
    for count in [bytes / 4, 5000 + bytes] {
        let indices = indices(executor, count);
        let values = vec![3; indices.len()];
        let cells = scattered(
            executor,
            Strided(indices.len()).shared_bytes(bytes),
            (&indices, &values),
            count,
            add_in_blocks::launch,
        )?;
        assert!(cells == serial(&vec![0; count], &indices, &values, |cell, it| *cell += it));
    }
    Ok(())
}
