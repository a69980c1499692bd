//! Speed-ups as an SVG bar chart.

use crate::table::figure;
use anyhow::Result;
use plotters::prelude::*;
use std::path::Path;

const COLOURS: [RGBColor; 4] =
    [RGBColor(213, 94, 0), RGBColor(230, 159, 0), RGBColor(86, 180, 233), RGBColor(0, 90, 150)];

/// A group of bars for each row, with one bar for each of up to four series.
pub struct Chart {
    pub title: String,
    pub series: Vec<String>,
    /// A label, and a ratio for each series.
    pub rows: Vec<(String, Vec<Option<f64>>)>,
}

impl Chart {
    pub fn draw(&self, path: &Path) -> Result<()> {
        let rows: Vec<_> = self.rows.iter().rev().collect();
        let canvas = SVGBackend::new(path, (860, 110 + 62 * rows.len() as u32)).into_drawing_area();
        canvas.fill(&WHITE)?;
        let mut chart = ChartBuilder::on(&canvas)
            .caption(&self.title, ("sans-serif", 22))
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(170)
            .build_cartesian_2d((0.5..40_000.0).log_scale(), -0.5..rows.len() as f64 - 0.5)?;
        chart
            .configure_mesh()
            .disable_y_mesh()
            .max_light_lines(0)
            .label_style(("sans-serif", 16))
            .x_desc("times as fast (log scale)")
            .x_label_formatter(&|ratio| format!("{ratio}x"))
            .y_labels(rows.len())
            .y_label_formatter(&|y| rows.get(y.round() as usize).map_or("", |row| &row.0).into())
            .draw()?;

        for (column, (label, colour)) in self.series.iter().zip(COLOURS).enumerate() {
            let top = |row: usize| row as f64 + 0.42 - 0.21 * column as f64;
            let bars = rows
                .iter()
                .enumerate()
                .filter_map(|(row, (_, ratios))| Some((ratios[column]?, top(row))));
            let bar = |(x, y)| Rectangle::new([(1.0, y), (x, y - 0.19)], colour.filled());
            chart.draw_series(bars.clone().map(bar))?.label(label).legend(move |(x, y)| {
                Rectangle::new([(x, y - 5), (x + 12, y + 5)], colour.filled())
            });
            chart.draw_series(bars.map(|(x, y)| {
                Text::new(figure(Some(x)), (x.max(1.0) * 1.08, y), ("sans-serif", 13))
            }))?;
        }
        chart
            .configure_series_labels()
            .position(SeriesLabelPosition::LowerRight)
            .label_font(("sans-serif", 16))
            .draw()?;
        Ok(canvas.present()?)
    }
}
