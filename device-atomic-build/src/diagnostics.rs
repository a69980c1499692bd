//! The compiler's messages about the kernels, and advice on them.

use serde_json::Value;
use std::fmt;

/// rustc's code for a second panic handler.
pub const DUPLICATE_LANG_ITEM: &str = "E0152";

/// Advice for the errors that building for a GPU often causes, by their code or their words.
const HINTS: &[(&str, &str)] = &[
    (
        DUPLICATE_LANG_ITEM,
        "remove each `#[panic_handler]`, and device-atomic-build adds one that all crates share",
    ),
    (
        "E0463",
        "a GPU has no `std`. Mark the library `#![no_std]`, put host dependencies under \
         `[target.'cfg(any(unix, windows))'.dependencies]`, and name features that \
         need `std` in `without_features`",
    ),
    (
        "inline assembly is not stable",
        "if this points at `#[kernel]`, update Rust: for a GPU, that macro needs 1.94 or later",
    ),
];

/// rustc's messages, in its JSON format.
#[derive(Default)]
pub struct Diagnostics(pub Vec<Value>);

impl Diagnostics {
    pub fn has_error(&self, code: &str) -> bool {
        self.0.iter().any(|message| message["code"]["code"] == code)
    }

    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        // rustc calls every PTX version unstable, and the user cannot change that.
        let is_ours =
            |text: &&str| text.contains("unstable feature specified for `-Ctarget-feature`: `ptx");
        self.rendered(true).filter(move |text| !is_ours(text))
    }

    /// The error for a failed build. `fallback` is shown if rustc reported no error.
    pub fn rejection(
        &self,
        architecture: &str,
        fallback: &str,
        advice: Option<String>,
    ) -> Rejected {
        let errors: String = self.rendered(false).collect();
        let errors = if errors.is_empty() { fallback } else { &errors };
        let hints = HINTS.iter().filter(|(sign, _)| errors.contains(sign)).map(|(_, hint)| *hint);
        let hints: String =
            hints.chain(advice.as_deref()).map(|it| format!("help: {it}\n")).collect();
        Rejected(format!("the kernels do not build for {architecture}:\n\n{errors}{hints}"))
    }

    fn rendered(&self, warnings: bool) -> impl Iterator<Item = &str> {
        let chosen =
            self.0.iter().filter(move |message| (message["level"] == "warning") == warnings);
        chosen.filter_map(|message| message["rendered"].as_str())
    }
}

/// The messages of a build that failed.
#[derive(Debug)]
pub struct Rejected(String);

impl fmt::Display for Rejected {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Rejected {}
