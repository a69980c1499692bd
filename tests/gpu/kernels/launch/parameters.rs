//! A kernel for each kind of parameter.

use super::types::{Aligned, Rgb, Table};
use device_atomic::AppendBuffer;
use device_atomic::prelude::*;

/// Has no parameters.
#[kernel]
pub fn nothing() {}

/// Copies its values to `out`. Their sizes and order leave padding between most of them.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub fn values(
    byte: u8,
    long: u64,
    flag: bool,
    short: i16,
    (): (),
    wide: u128,
    colour: Rgb,
    float: f32,
    [x, y, z]: [u16; 3],
    aligned: Aligned,
    letter: char,
    double: f64,
    out: Output<[u64; 18]>,
) {
    let (Rgb([r, g, b]), Aligned([first, _, _, last])) = (colour, aligned);
    for (at, slot) in out {
        #[rustfmt::skip]
        let all = [
            byte.into(), long, flag.into(), short as u64, wide as u64, (wide >> 64) as u64,
            r.into(), g.into(), b.into(), float.to_bits().into(), x.into(), y.into(), z.into(),
            first, last, letter.into(), double.to_bits(), at as u64,
        ];
        *slot = all;
    }
}

/// Adds twice each value to what its slot held.
#[kernel]
pub fn add_twice(values: &[u32], out: Output<u32>) {
    for (at, slot) in out {
        *slot += 2 * values[at];
    }
}

/// Reads buffers of structs and of `bool`.
#[kernel]
pub fn select<'a>(keep: &'a [bool], colours: &'a [Rgb], out: Output<'_, Aligned>) {
    for (at, slot) in out.filter(|&(at, _)| keep[at]) {
        let [r, g, b] = colours[at].0.map(u64::from);
        *slot = Aligned([r, g, b, 1]);
    }
}

/// Adds a weight for each value to one of four bins.
#[kernel]
pub fn weigh(item: Item, values: &[u32], weights: &[u32; 4], bins: &[DeviceAtomic<u32>; 4]) {
    for at in item.grid_stride(values.len()) {
        let bin = values[at] as usize % 4;
        bins[bin].store_add(weights[bin], Relaxed);
    }
}

/// Updates single cells and a slice of them, in the narrowest scope and space that are allowed.
#[kernel]
pub fn summarize(
    item: Item,
    values: &[u32],
    total: &DeviceAtomic<u64, Device, Global>,
    halves: &DeviceAtomic<f32>,
    bins: &[DeviceAtomic<u32, Device>],
) {
    for value in item.grid_stride(values.len()).map(|at| values[at]) {
        total.store_add(value.into(), Relaxed);
        halves.store_add(0.5, Relaxed);
        bins[value as usize % bins.len()].store_add(1, Relaxed);
    }
}

/// Updates cells that are narrower than a GPU's word.
#[kernel]
pub fn narrow(item: Item, rounds: usize, bytes: &[DeviceAtomic<u8>], seen: &DeviceAtomic<bool>) {
    for at in item.grid_stride(rounds * bytes.len()) {
        bytes[at % bytes.len()].fetch_add(1, Relaxed);
        seen.swap(true, Relaxed);
    }
}

/// Writes each value to the place that `order` gives, and their number to `len`.
///
/// # Safety
///
/// No place may be in `order` twice.
#[kernel]
pub unsafe fn permute(item: Item, order: &[u32], out: &[DeviceCell<u32>], len: &DeviceCell<usize>) {
    for at in item.grid_stride(order.len()) {
        // SAFETY: the caller's promise.
        unsafe { out[order[at] as usize].write(at as u32) };
    }
    if item.index() == 0 {
        // SAFETY: no other thread uses the cell.
        unsafe { len.write(order.len()) };
    }
}

/// Sums all the values exactly, and those at even and at odd places in fixed point.
#[kernel]
pub fn sums(item: Item, values: &[f64], all: &ExactSum<f64>, by_parity: &[FixedSum<8>]) {
    for at in item.grid_stride(values.len()) {
        all.add(values[at]);
        by_parity[at % 2].add(values[at] % 16.0);
    }
}

/// Appends the odd values.
#[kernel]
pub fn odd(item: Item, values: &[u32], found: &AppendBuffer<u32, Device, Global>) {
    for at in item.grid_stride(values.len()).filter(|&at| values[at] % 2 == 1) {
        // The host learns of a refusal from the list.
        let _ = found.push(values[at]);
    }
}

/// Reads each row of a table as a decimal number. `base` follows it, so a miscount would show.
#[kernel]
pub fn join_digits(table: Table, base: u32, out: Output<u32>) {
    for (row, slot) in out {
        *slot = table.0.iter().fold(0, |number, column| number * base + column[row]);
    }
}

/// Steps a generator many times, which keeps a card busy.
#[kernel]
pub fn churn(seeds: &[u64], steps: u32, out: Output<u64>) {
    for (at, slot) in out {
        *slot =
            (0..steps).fold(seeds[at], |state, _| (state ^ state >> 29).wrapping_mul(0x9e37_79b9));
    }
}
