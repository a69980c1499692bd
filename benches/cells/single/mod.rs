//! Operations on single cells, plain and through `contended()`.

mod measure;
mod reference;
mod report;
mod rows;

pub use rows::ROWS;

use anyhow::Result;
use harness::Gpu;
use indicatif::ProgressIterator;
use rayon::prelude::*;
use reference::Case;
use report::Report;

pub fn run(gpu: &Gpu, rows: &[&'static rows::Row]) -> Result<Report> {
    let bench = measure::Bench::new(gpu)?;
    let blocks = bench.blocks;
    eprintln!("Working out the serial results");
    let cases = rows.par_iter().flat_map(|&row| {
        row.columns().par_iter().map(|&addresses| Case::new(row, addresses, blocks))
    });
    let cases: Vec<_> = cases.collect();
    eprintln!("Timing {} cells on an {}", cases.len(), gpu.name);
    let cells = cases.iter().progress().map(|case| bench.measure(case)).collect::<Result<_>>()?;
    Ok(Report { card: gpu.name.clone(), cells })
}
