//! Adds 1 or -1 to cells whose indices are read from memory, as a histogram or a gradient does.

mod cub;
mod files;
mod grid;
mod measure;
mod report;
mod rows;

pub use files::Files;
pub use rows::ROWS;

use anyhow::Result;
use harness::Gpu;
use indicatif::ProgressIterator;
use rayon::prelude::*;
use report::Report;
use rows::{Case, Row};

pub fn run(gpu: &Gpu, rows: &[Row], files: &Files) -> Result<Report> {
    let bench = measure::Bench::new(gpu)?;
    eprintln!("Working out the indices and the serial results");
    let cases: Vec<_> = rows.par_iter().filter_map(|&row| Case::new(row, files)).collect();
    eprintln!("Timing {} rows on an {}", cases.len(), gpu.name);
    let rows = cases.iter().progress().map(|case| bench.measure(case)).collect::<Result<_>>()?;
    Ok(Report { card: gpu.name.clone(), rows })
}
