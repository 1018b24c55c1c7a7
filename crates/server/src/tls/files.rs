//! PEM files, loaded again whenever they change.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};

use crate::poll;
use podgate_input::pem;

/// The text of each file, or why one cannot be read.
type Reading = Result<Vec<String>, String>;

/// Hands `load` the files' texts now, and after each change. Only the first failure is an error:
/// after that, what was last loaded stays.
pub fn follow<const N: usize>(
    what: &'static str,
    paths: [PathBuf; N],
    load: impl Fn([&str; N]) -> Result<()> + Send + 'static,
) -> Result<()> {
    let names = paths.each_ref().map(|path| path.display().to_string()).join(" and ");
    let load = move |reading: &Reading| {
        let loaded = match reading {
            Ok(texts) => load(std::array::from_fn(|index| &*texts[index])),
            Err(cause) => Err(anyhow!("{cause}")),
        };
        loaded.with_context(|| format!("cannot load {what} from {names}"))
    };
    let first = read(&paths);
    load(&first)?;
    if paths.iter().all(|path| poll::can_reread(path)) {
        let reload = move |reading: &Reading| {
            if let Err(error) = load(reading) {
                let error = format!("{error:#}");
                tracing::error!(error, "keeping {what} that was last loaded");
            }
        };
        poll::on_change(first, move || read(&paths), reload);
    }
    Ok(())
}

fn read(paths: &[PathBuf]) -> Reading {
    paths.iter().map(|path| pem::read(path).map_err(|problem| problem.to_string())).collect()
}
