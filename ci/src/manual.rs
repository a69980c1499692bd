//! Code from the manual, so that tests run what a reader would copy.

use crate::{root, shell};
use anyhow::{Context, Result};

/// The blocks of `language` on a page.
pub fn blocks(page: &str, language: &str) -> Result<Vec<String>> {
    let text = shell()?.read_file(root().join("docs").join(page))?;
    let blocks = text.split("```").filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n'));
    Ok(blocks.map(String::from).collect())
}

/// The first of those.
pub fn block(page: &str, language: &str) -> Result<String> {
    let first = blocks(page, language)?.into_iter().next();
    first.with_context(|| format!("{page} has no {language} block"))
}
