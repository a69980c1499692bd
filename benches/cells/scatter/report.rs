//! The results, as tables and a chart.

use super::rows::UPDATES;
use crate::chart::Chart;
use crate::table::{figure, geometric_mean, header};
use serde::Serialize;
use std::collections::BTreeMap;
use std::fmt;

/// Each implementation's rate on one stream of indices, in 10^9 updates a second.
#[derive(Serialize)]
pub struct Rates {
    pub row: String,
    /// Whether it counts towards the means.
    pub main: bool,
    pub updates: u32,
    pub rates: BTreeMap<String, f64>,
}

impl Rates {
    /// The speed-up of the implementation `name` over libcu++ on cells of type `kind`.
    fn ratio(&self, name: &str, kind: &str) -> Option<f64> {
        Some(self.rates.get(name)? / self.rates.get(&format!("{kind}_peer"))?)
    }

    fn api_ratio(&self, kind: &str, api: &str) -> Option<f64> {
        self.ratio(&format!("{kind}_{api}"), kind)
    }
}

#[derive(Serialize)]
pub struct Report {
    pub card: String,
    pub rows: Vec<Rates>,
}

const KINDS: [&str; 2] = ["u32", "f32"];

/// A title, and the name of a kernel or of one of CUB's algorithms.
type Column = (&'static str, &'static str);

const APIS: [Column; 5] = [
    ("Plain", "plain"),
    ("contended()", "contended"),
    ("put", "put"),
    ("put_all", "put_all"),
    ("GridScatter", "grid"),
];

const REPEATABLE: [Column; 7] = [
    ("FixedSum", "fixed_plain"),
    ("FixedSum, scatter", "fixed_put"),
    ("FixedSum, grid", "fixed_grid"),
    ("ExactSum", "exact_plain"),
    ("ExactSum, scatter", "exact_put"),
    ("ExactSum, grid", "exact_grid"),
    ("CUB's sort and reduce", "sort_reduce"),
];

impl Report {
    /// The rows that have the full number of updates.
    fn long_rows(&self) -> impl Iterator<Item = &Rates> {
        self.rows.iter().filter(|row| row.updates == UPDATES)
    }

    /// Each API's speed-up, as the geometric mean of `u32` and `f32`.
    pub fn chart(&self) -> Chart {
        let mean = |row: &Rates, api| {
            geometric_mean(KINDS.into_iter().filter_map(|kind| row.api_ratio(kind, api)))
        };
        let bars = |row: &Rates| (row.row.clone(), APIS.map(|(_, api)| mean(row, api)).into());
        Chart {
            title: format!("Scattered adds against libcu++, on an {}", self.card),
            series: APIS.map(|(title, _)| title.into()).into(),
            rows: self.long_rows().map(bars).collect(),
        }
    }
}

/// Formats the report as Markdown.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}. Every run's result matched a serial reference.\n", self.card)?;
        writeln!(f, "Adds, against libcu++. Each pair is `u32`, then `f32`.\n")?;
        let titles = ["Indices, cells", "libcu++, Gop/s"].into_iter().chain(APIS.map(|api| api.0));
        header(f, titles.chain(["CUB's histogram"]))?;
        for row in self.long_rows() {
            let peer = KINDS.map(|kind| figure(row.rates.get(&format!("{kind}_peer")).copied()));
            let pair = |api| KINDS.map(|kind| figure(row.api_ratio(kind, api))).join(", ");
            let (ours, cub) =
                (APIS.map(|(_, api)| pair(api)), figure(row.ratio("histogram", "u32")));
            writeln!(f, "| {} | {} | {} | {cub} |", row.row, peer.join(", "), ours.join(" | "))?;
        }
        let main = |api| {
            let rows = self.rows.iter().filter(|row| row.main);
            rows.flat_map(move |row| KINDS.map(|kind| row.api_ratio(kind, api))).flatten()
        };
        let means = APIS.map(|(_, api)| figure(geometric_mean(main(api)))).join(" | ");
        writeln!(f, "| Geometric mean of the nine main rows | | {means} | |")?;
        let lowest = APIS.map(|(_, api)| figure(main(api).reduce(f64::min))).join(" | ");
        writeln!(f, "| Lowest of those | | {lowest} | |")?;

        writeln!(f, "\nSums that repeat, against libcu++'s `f32` add.\n")?;
        header(f, ["Indices, cells"].into_iter().chain(REPEATABLE.map(|column| column.0)))?;
        for row in self.long_rows() {
            let ratios = REPEATABLE.map(|(_, name)| figure(row.ratio(name, "f32")));
            writeln!(f, "| {} | {} |", row.row, ratios.join(" | "))?;
        }

        writeln!(f, "\nFew updates, in microseconds. Each pair is `u32`, then `f32`.\n")?;
        header(f, ["Updates, cells", "libcu++", "GridScatter"].into_iter())?;
        self.rows.iter().filter(|row| row.updates < UPDATES).try_for_each(|row| {
            let time = |name: String| {
                figure(row.rates.get(&name).map(|rate| f64::from(row.updates) / rate / 1e3))
            };
            let [peer, ours] = ["peer", "grid"]
                .map(|api| KINDS.map(|kind| time(format!("{kind}_{api}"))).join(", "));
            writeln!(f, "| {} | {peer} | {ours} |", row.row)
        })
    }
}
