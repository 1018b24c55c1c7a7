//! Fixes as a unified diff, which `git apply` and `patch -p1` take.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use anstyle::Style;
use similar::{ChangeTag, TextDiff};

use crate::report::{Palette, printable};
use podgate_input::{File, paths};

/// After this long on one file, the diff is still right but may not be the shortest.
const PATIENCE: Duration = Duration::from_secs(2);

pub fn write_patch(
    out: &mut impl Write,
    old: &File,
    new: &File,
    palette: Palette,
) -> io::Result<()> {
    // Git does not patch through a link.
    let path = Path::new(&old.name);
    let real = Some(paths::real(path)).filter(|real| real.starts_with(paths::current()));
    let (name, Palette { strong, frame, .. }) =
        (paths::portable(real.as_deref().unwrap_or(path)), palette);
    let name = printable(name.trim_start_matches('/'));
    // A tab tells `patch` where a name with spaces ends.
    let end = if name.contains(' ') { "\t" } else { "" };
    writeln!(out, "{strong}--- a/{name}{end}\n+++ b/{name}{end}{strong:#}")?;
    let diff =
        TextDiff::configure().timeout(PATIENCE).diff_lines(old.source.text(), new.source.text());
    for hunk in diff.unified_diff().iter_hunks() {
        writeln!(out, "{frame}{}{frame:#}", hunk.header())?;
        for change in hunk.iter_changes() {
            let style = match change.tag() {
                ChangeTag::Equal => Style::new(),
                ChangeTag::Delete => palette.bad,
                ChangeTag::Insert => palette.good,
            };
            let content = change.value().trim_end_matches(['\r', '\n']);
            let ending = match &change.value()[content.len()..] {
                "" => "\n\\ No newline at end of file\n",
                "\r\n" => "\r\n",
                _ => "\n",
            };
            write!(out, "{style}{}{}{style:#}{ending}", change.tag(), printable(content))?;
        }
    }
    Ok(())
}
