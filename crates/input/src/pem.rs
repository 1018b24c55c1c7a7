//! PEM files, for the certificates that podgate trusts and serves.

use std::path::Path;

use super::{Input, Problem};

/// The file's text, without the space around its lines that pasting leaves and parsers refuse.
pub fn read(path: &Path) -> Result<String, Problem> {
    let file = Input::Named(path.into()).read()?;
    Ok(file.source.text().lines().flat_map(|line| [line.trim(), "\n"]).collect())
}
