//! A thread's ids, the barrier, dynamic shared memory and `fill_grid`.

use super::{SMALL, U32, U64};
use crate::machine::{Launch, Machine, Memory};
use crate::number::Format;
use anyhow::{Result, ensure};

pub const KERNELS: &str = r#"
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn ids(out: *mut [[u64; 3]; 6]) {
    let item = launch::Item::current();
    let [grid, block, block_id, local_id] = [item.range().grid(), item.range().block(), item.block_id(), item.local_id()].map(|id| id.map(u64::from));
    let strides = [item.grid_stride(700).sum::<usize>() as u64, item.block_stride(100).sum::<usize>() as u64, item.local_index().into()];
    *out.add(thread()) = [grid, block, block_id, local_id, item.global_id(), strides];
}

/// Three times, each thread takes the value of the thread about a third of a block after it.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn rotate(values: *mut u32) {
    let (cells, me) = (launch::shared::<u32>(), launch::Item::current().local_index() as usize);
    let value = &mut *values.add(thread());
    for _ in 0..3 {
        cells[me].store(*value, Relaxed);
        // One barrier, reached from both arms of a branch.
        if me % 3 == 0 { *value = 0; launch::barrier(); *value = 1 } else { launch::barrier(); *value = 1 }
        *value += cells[(me + cells.len() / 3 + 1) % cells.len()].load(Relaxed);
        launch::barrier();
    }
}

/// The compiler must not move a plain access across the barrier, or reuse an earlier load after it.
#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn plain(word: *mut u32, out: *mut [u32; 2]) {
    let before = *word;
    launch::barrier();
    let between = *word;
    launch::barrier();
    if thread() == 50 { *word = 7 }
    launch::barrier();
    let first = *word;
    launch::barrier();
    if thread() == 3 { *word = 8 }
    launch::barrier();
    *out.add(thread()) = [before + between + first, *word];
}

#[unsafe(no_mangle)]
unsafe extern "ptx-kernel" fn fill_bytes(bytes: *mut u8, len: usize, pattern: *const u8, period: usize) {
    let pattern = core::slice::from_raw_parts(pattern, period);
    assert!(fill_grid(launch::Item::current(), bytes, len, pattern).is_ok());
}
"#;

/// Every id of a shape, with x moving fastest.
fn ids([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> + Clone {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

#[test]
fn each_thread_gets_the_right_ids_and_strides() -> Result<()> {
    let (grid, block) = ([2, 3, 4], [5, 2, 3]);
    let launch = Launch { grid, block, ..Launch::ONE_THREAD };
    let mut expected = Vec::new();
    for (block_id, (local, local_id)) in
        ids(grid).flat_map(|at| (0..).zip(ids(block)).map(move |id| (at, id)))
    {
        let global_id = [0, 1, 2].map(|axis| block_id[axis] * block[axis] + local_id[axis]);
        let index = expected.len() as u32 / 18;
        let strides = [(index..700).step_by(720).sum(), (local..100).step_by(30).sum(), local];
        expected.extend(
            [grid, block, block_id, local_id, global_id, strides]
                .as_flattened()
                .iter()
                .map(|&it| u128::from(it)),
        );
    }
    SMALL.check(|module, _| {
        let mut machine = Machine::new(module, launch);
        let out = machine.output(U64, expected.len());
        machine.run("ids", &[out.address])?;
        for (found, right) in machine.values(out).chunks(18).zip(expected.chunks(18)) {
            ensure!(found == right, "a thread got {found:?}, not {right:?}");
        }
        Ok(())
    })
}

#[test]
fn a_block_passes_values_through_shared_memory() -> Result<()> {
    SMALL.check(|module, target| {
        for schedule in target.schedules() {
            // The last three bytes are too few for a cell, so there are 72 cells.
            let launch = Launch { schedule, dynamic_shared: 4 * 72 + 3, ..Launch::new(2, 72) };
            let mut machine = Machine::new(module, launch);
            let values = machine.buffer(Memory::Global, U32, 0..144);
            machine.run("rotate", &[values.address])?;
            let expected = (0..144).map(|thread| thread / 72 * 72 + (thread + 3 * 25) % 72 + 3);
            ensure!(machine.values(values).into_iter().eq(expected), "wrong in {schedule:?}");
        }
        Ok(())
    })
}

#[test]
fn the_barrier_orders_plain_accesses() -> Result<()> {
    SMALL.check(|module, target| {
        for schedule in target.schedules() {
            let mut machine = Machine::new(module, Launch { schedule, ..Launch::new(1, 72) });
            let (word, out) = (machine.buffer(Memory::Global, U32, [1]), machine.output(U32, 144));
            machine.run("plain", &[word.address, out.address])?;
            ensure!(machine.values(out) == [9, 8].repeat(72), "wrong in {schedule:?}");
        }
        Ok(())
    })
}

#[test]
fn a_grid_fills_its_range_and_no_more() -> Result<()> {
    const GUARD: u128 = 0xee;
    let byte = Format::unsigned(8);
    SMALL.check(|module, _| {
        for (start, period, repeats) in
            [(0, 1, 0), (3, 5, 4), (0, 16, 64), (77, 3, 900), (128, 24, 50)]
        {
            let mut machine = Machine::new(module, Launch::new(2, 20));
            let (end, pattern) = (start + period * repeats, 1..=period as u128);
            let bytes = machine.buffer(Memory::Global, byte, vec![GUARD; end + 20]);
            let source = machine.buffer(Memory::Global, byte, pattern.clone());
            let (first, len) = (bytes.address + start as u64, (end - start) as u64);
            machine.run("fill_bytes", &[first, len, source.address, period as u64])?;
            let mut expected = vec![GUARD; end + 20];
            expected.splice(start..end, pattern.cycle().take(end - start));
            ensure!(machine.values(bytes) == expected, "wrong for {start}..{end} by {period}");
        }
        Ok(())
    })
}
