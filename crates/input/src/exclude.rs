use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::paths;

/// Patterns for files to leave out, written as the lines of a `.gitignore` are.
#[derive(Debug, Default)]
pub struct Exclusions(Vec<(PathBuf, Gitignore)>);

impl Exclusions {
    /// Adds `patterns`, which are read from `folder`. An error names the one that is no pattern.
    pub fn add(&mut self, folder: &Path, patterns: &[String]) -> Result<(), ignore::Error> {
        if patterns.is_empty() {
            return Ok(());
        }
        let (folder, mut builder) = (paths::absolute(folder), GitignoreBuilder::new("."));
        for pattern in patterns {
            builder.add_line(None, &anchored(&folder, pattern))?;
        }
        self.0.push((folder, builder.build()?));
        Ok(())
    }

    /// Whether a pattern matches the file or a folder above it.
    pub fn covers(&self, file: &Path) -> bool {
        self.0.iter().any(|(folder, patterns)| {
            let path = paths::relative(folder, &paths::absolute(file));
            patterns.matched_path_or_any_parents(path, false).is_ignore()
        })
    }
}

/// A shell completes paths as `./vendor` or in full, and Git would match neither.
fn anchored(folder: &Path, pattern: &str) -> String {
    match Path::new(pattern).strip_prefix(folder).or(Path::new(pattern).strip_prefix(".")) {
        Ok(within) => format!("/{}", paths::with_slashes(within)),
        Err(_) => pattern.into(),
    }
}
