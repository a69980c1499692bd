//! Drawing a report with its lines of source, as rustc does.

use super::Report;
use crate::Place;
use annotate_snippets::{Level, Renderer, Snippet};
use core::ops::Range;
use std::{env, fs};

impl Report {
    /// The report as text, with a terminal's colours or without.
    pub fn render(&self, color: bool) -> String {
        let lines: Vec<_> = self.labels().iter().map(|(place, _)| source_line(place)).collect();
        let labels = || self.labels().iter().zip(&lines);
        let unseen = labels().filter(|(_, line)| line.is_none());
        let unseen: Vec<_> = unseen
            .map(|((place, label), _)| format!("{}:{}: {label}", place.file, place.line))
            .collect();

        let level = if self.is_warning() { Level::Warning } else { Level::Error };
        let mut message = level.title(self.title());
        let mut seen =
            labels().filter_map(|(label, line)| Some((label, line.as_deref()?))).peekable();
        while let Some(((place, label), line)) = seen.next() {
            let snippet = Snippet::source(line).origin(&place.file).line_start(place.line as usize);
            let mut snippet = snippet.annotation(level.span(underline(line, place)).label(label));
            let is_here = |(other, _): &(&(Place, String), _)| {
                (&other.0.file, other.0.line) == (&place.file, place.line)
            };
            while let Some(((place, label), _)) = seen.next_if(is_here) {
                snippet = snippet.annotation(level.span(underline(line, place)).label(label));
            }
            message = message.snippet(snippet);
        }
        let footers = self.footers().iter().map(|(level, text)| match *level {
            "help" => Level::Help.title(text),
            _ => Level::Note.title(text),
        });
        let message = message.footers(unseen.iter().map(|text| Level::Note.title(text)));
        let renderer = if color { Renderer::styled() } else { Renderer::plain() };
        renderer.term_width(200).render(message.footers(footers)).to_string()
    }
}

/// The text of the line. A Rust path starts at the workspace, and a test runs in a package within it.
fn source_line(place: &Place) -> Option<String> {
    let here = env::current_dir().ok()?;
    let path = here.ancestors().map(|root| root.join(&place.file)).find(|path| path.is_file())?;
    let bytes = fs::read(path).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let line =
        text.trim_start_matches('\u{feff}').lines().nth(place.line.checked_sub(1)? as usize)?;
    let line = line.replace(char::is_control, " ");
    (!line.trim().is_empty()).then_some(line)
}

/// The bytes of the name at the place's column, or of the whole line if there is no column.
fn underline(line: &str, place: &Place) -> Range<usize> {
    let at =
        place.column.checked_sub(1).and_then(|column| line.char_indices().nth(column as usize));
    let Some((start, first)) = at else {
        return line.len() - line.trim_start().len()..line.trim_end().len();
    };
    let is_in_name = |letter: char| letter.is_alphanumeric() || "_:!".contains(letter);
    let name = line[start..].split(|letter| !is_in_name(letter)).next().unwrap_or_default();
    start..start + name.trim_end_matches(':').len().max(first.len_utf8())
}
