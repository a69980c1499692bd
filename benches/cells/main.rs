//! The benchmark that `cargo xtask bench` runs: operations on single cells, and scatters.

mod chart;
mod scatter;
mod single;
mod table;

use anyhow::{Context, Result, ensure};
use chart::Chart;
use clap::Parser;
use harness::Gpu;
use serde::Serialize;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

/// Times device-atomic beside libcu++, CUDA's intrinsics and CUB, and checks every result.
#[derive(Parser)]
struct Options {
    /// Where to write bench.* and scatter.*, as .md, .json and .svg [default: beside this program]
    #[arg(long)]
    out: Option<PathBuf>,
    #[command(flatten)]
    files: scatter::Files,
    /// Run only the rows whose titles contain one of these; `scatter` selects every scatter row
    rows: Vec<String>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let chosen = |title: &str| {
        options.rows.is_empty() || options.rows.iter().any(|part| title.contains(part))
    };
    let single_titles = single::ROWS.iter().map(|row| row.title.into());
    let titles: Vec<String> = single_titles.chain(scatter::ROWS.map(|row| row.title())).collect();
    ensure!(
        titles.iter().any(|title| chosen(title)),
        "no row matches {:?}; the rows are {titles:?}",
        options.rows
    );
    let Some(gpu) = Gpu::open()? else {
        println!(
            "skipped: this machine has no NVIDIA GPU; `cargo xtask bundle` packs the benchmark for one that has"
        );
        return Ok(());
    };
    let out = options
        .out
        .map_or_else(|| std::env::current_exe().map(|exe| exe.with_file_name("results")), Ok)?;
    fs::create_dir_all(&out).with_context(|| format!("cannot create {}", out.display()))?;

    let rows: Vec<_> = single::ROWS.iter().filter(|row| chosen(row.title)).collect();
    if !rows.is_empty() {
        let report = single::run(&gpu, &rows)?;
        publish(&report, report.chart(), &out.join("bench"))?;
    }
    let rows: Vec<_> = scatter::ROWS.into_iter().filter(|row| chosen(&row.title())).collect();
    if !rows.is_empty() {
        let report = scatter::run(&gpu, &rows, &options.files)?;
        publish(&report, report.chart(), &out.join("scatter"))?;
    }
    eprintln!("Wrote the results to {}", out.display());
    Ok(())
}

/// Prints a report, and writes it to `stem` in three formats.
fn publish(report: &(impl Display + Serialize), chart: Chart, stem: &Path) -> Result<()> {
    println!("{report}");
    fs::write(stem.with_extension("md"), report.to_string())?;
    fs::write(stem.with_extension("json"), serde_json::to_string_pretty(report)?)?;
    if chart.rows.is_empty() { Ok(()) } else { chart.draw(&stem.with_extension("svg")) }
}
