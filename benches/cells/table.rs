//! What the Markdown tables have in common.

use std::fmt;

pub fn header<'a>(
    f: &mut fmt::Formatter<'_>,
    titles: impl Iterator<Item = &'a str>,
) -> fmt::Result {
    let titles: Vec<_> = titles.collect();
    writeln!(f, "| {} |\n{}|", titles.join(" | "), "|---".repeat(titles.len()))
}

/// Formats a value to three significant digits, or `None` as an empty string.
pub fn figure(value: Option<f64>) -> String {
    let digits =
        |value: f64| format!("{value:.*}", (2.0 - value.log10().floor()).max(0.0) as usize);
    value.map(digits).unwrap_or_default()
}

pub fn count(addresses: u32) -> String {
    if addresses <= 4096 { addresses.to_string() } else { format!("2^{}", addresses.ilog2()) }
}

pub fn geometric_mean(ratios: impl Iterator<Item = f64>) -> Option<f64> {
    let logs: Vec<_> = ratios.map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}
