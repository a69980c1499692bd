//! The results, and their table.

use super::rows::COLUMNS;
use crate::chart::Chart;
use crate::table::{count, figure, geometric_mean, header};
use serde::Serialize;
use std::fmt;

/// One row at one number of addresses. Rates are in 10^9 operations a second.
#[derive(Serialize)]
pub struct Cell {
    pub row: &'static str,
    /// Whether it counts towards the means.
    pub main: bool,
    pub addresses: u32,
    pub operations: u32,
    pub peer: f64,
    pub plain: f64,
    pub tuned: Option<f64>,
    pub header_plain: f64,
    pub header_tuned: Option<f64>,
    pub raw: Option<f64>,
}

impl Cell {
    fn plain_ratio(&self) -> Option<f64> {
        Some(self.plain / self.peer)
    }

    fn tuned_ratio(&self) -> Option<f64> {
        Some(self.tuned? / self.peer)
    }

    fn raw_ratio(&self) -> Option<f64> {
        Some(self.plain / self.raw?)
    }
}

#[derive(Serialize)]
pub struct Report {
    pub card: String,
    pub cells: Vec<Cell>,
}

type Ratio = fn(&Cell) -> Option<f64>;

const RATIOS: [(&str, Ratio); 5] = [
    ("tuned / libcu++", Cell::tuned_ratio),
    ("plain / libcu++", Cell::plain_ratio),
    ("plain / intrinsic", Cell::raw_ratio),
    ("header / crate, tuned", |cell| Some(cell.header_tuned? / cell.tuned?)),
    ("header / crate, plain", |cell| Some(cell.header_plain / cell.plain)),
];

impl Report {
    /// The tuned API's speed-up in the main rows.
    pub fn chart(&self) -> Chart {
        let main: Vec<_> = self.cells.iter().filter(|cell| cell.main).collect();
        let rows = main.chunk_by(|a, b| a.row == b.row).map(|cells| {
            (cells[0].row.into(), cells.iter().map(|cell| cell.tuned_ratio()).collect())
        });
        Chart {
            title: format!("contended() against libcu++, on an {}", self.card),
            series: COLUMNS.map(|addresses| format!("addresses: {}", count(addresses))).into(),
            rows: rows.collect(),
        }
    }

    /// The geometric mean over the main rows, in one column or in all.
    fn mean(&self, ratio: Ratio, column: Option<u32>) -> Option<f64> {
        let chosen =
            |cell: &&Cell| cell.main && column.is_none_or(|column| cell.addresses == column);
        geometric_mean(self.cells.iter().filter(chosen).filter_map(ratio))
    }

    /// The lowest ratio in any row, and where it is.
    fn lowest(&self, ratio: Ratio) -> Option<String> {
        let ratios = self.cells.iter().filter_map(|cell| Some((ratio(cell)?, cell)));
        let (lowest, cell) = ratios.min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(format!("{} ({}; {})", figure(Some(lowest)), cell.row, count(cell.addresses)))
    }
}

/// Formats the report as Markdown.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}. Every run's result matched a serial reference.\n", self.card)?;
        header(
            f,
            ["Row", "Addresses", "libcu++, Gop/s"].into_iter().chain(RATIOS.map(|ratio| ratio.0)),
        )?;
        for cell in &self.cells {
            let ratios = RATIOS.map(|(_, ratio)| figure(ratio(cell))).join(" | ");
            writeln!(
                f,
                "| {} | {} | {} | {ratios} |",
                cell.row,
                count(cell.addresses),
                figure(Some(cell.peer))
            )?;
        }
        writeln!(f, "\nGeometric means of the first ten rows, by the number of addresses:\n")?;
        let columns = COLUMNS.map(count);
        header(
            f,
            [""].into_iter()
                .chain(columns.iter().map(String::as_str))
                .chain(["All", "Lowest in any row"]),
        )?;
        for (title, ratio) in RATIOS {
            let means = COLUMNS.map(|column| figure(self.mean(ratio, Some(column)))).join(" | ");
            let (all, lowest) =
                (figure(self.mean(ratio, None)), self.lowest(ratio).unwrap_or_default());
            writeln!(f, "| {title} | {means} | {all} | {lowest} |")?;
        }
        Ok(())
    }
}
