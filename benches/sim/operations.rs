//! Atomic operations a second, over the default mix of schedules.

use crate::{grid, timed};
use anyhow::Result;
use device_atomic::Ordering::*;
use device_atomic::{DeviceAtomic, sim::Checker};

const SCHEDULES: u32 = 16;

/// The adds that one schedule makes.
const ADDS: u32 = 1 << 16;

/// A name, the number of cells, the operations for each add, and how to add 1 to a cell.
type Row = (&'static str, u32, u32, fn(&DeviceAtomic<u32>));

const ROWS: [Row; 5] = [
    ("Relaxed `fetch_add`, one cell", 1, 1, |cell| _ = cell.fetch_add(1, Relaxed)),
    ("Relaxed `load` and `store_add`, 1,024 cells", 1024, 2, |cell| {
        cell.load(Relaxed);
        cell.store_add(1, Relaxed);
    }),
    ("AcqRel `fetch_add`, one cell", 1, 1, |cell| _ = cell.fetch_add(1, AcqRel)),
    ("SeqCst `fetch_add`, 1,024 cells", 1024, 1, |cell| _ = cell.fetch_add(1, SeqCst)),
    ("`contended().store_add`, one cell", 1, 1, |cell| cell.contended().store_add(1)),
];

pub fn report() -> Result<()> {
    println!("\n| Millions a second | 64 threads | 4,096 threads |\n|---|--:|--:|");
    for row in ROWS {
        println!("| {} | {:.1} | {:.1} |", row.0, rate(row, 2, 32)?, rate(row, 16, 256)?);
    }
    Ok(())
}

fn rate((_, len, operations, add): Row, blocks: u32, threads: u32) -> Result<f64> {
    let (result, seconds) = timed(|| {
        Checker::new().schedules(SCHEDULES).run(|gpu| {
            let mut counts = vec![0; len as usize];
            let cells = DeviceAtomic::from_mut_slice(&mut counts);
            gpu.launch(grid(blocks, threads), |item| {
                item.grid_stride(ADDS as usize).for_each(|at| add(&cells[at % cells.len()]));
            });
            assert!(counts.iter().all(|&count| count == ADDS / len));
        })
    });
    result?;
    Ok(f64::from(SCHEDULES * ADDS * operations) / seconds / 1e6)
}
