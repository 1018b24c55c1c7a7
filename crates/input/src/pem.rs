//! PEM files, for the certificates that podgate trusts and serves.

use std::path::Path;

use super::{Input, Problem};

/// The file's text, [`trimmed`].
pub fn read(path: &Path) -> Result<String, Problem> {
    Ok(trimmed(Input::Named(path.into()).read()?.source.text()))
}

/// `text` without the space around its lines that pasting leaves and parsers refuse.
pub fn trimmed(text: &str) -> String {
    text.trim_start_matches('\u{feff}').lines().flat_map(|line| [line.trim(), "\n"]).collect()
}
