//! Workflow commands, which GitHub Actions shows as annotations on the changed lines.

use std::io::{self, Write};

use super::{Outcome, Report, printable, summary};
use podgate_input::{Place, STDIN};

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    for problem in &report.problems {
        let message = if problem.place.is_some() { &problem.message } else { &problem.to_string() };
        annotate(out, "error", "podgate", problem.place.as_ref(), &[message])?;
    }
    for object in report.unjudged.iter().filter(|_| !report.is_quiet) {
        let message = format!("{} {} is not judged: {}", object.kind, object.name, object.reason);
        annotate(out, "notice", "podgate", object.place.as_ref(), &[message])?;
    }
    for (result, finding) in report.shown() {
        let command = match finding.outcome() {
            Outcome::Denied => "error",
            Outcome::Warned => "warning",
            Outcome::Audited | Outcome::Waived => "notice",
        };
        annotate(out, command, &finding.rule, finding.place.as_ref(), &finding.described(result))?;
    }
    if report.is_quiet { Ok(()) } else { summary::write_totals(out, report) }
}

fn annotate(
    out: &mut impl Write,
    command: &str,
    title: &str,
    place: Option<&Place>,
    lines: &[impl AsRef<str>],
) -> io::Result<()> {
    write!(out, "::{command} title={}", property(title))?;
    if let Some(place) = place.filter(|place| place.file.name != STDIN) {
        let (file, start, end) = (place.file.portable_name(), place.position(), place.end());
        write!(out, ",file={},line={},endLine={}", property(&file), start.line, end.line)?;
        // GitHub takes columns only within one line, and counts the last one in.
        if start.line == end.line {
            write!(out, ",col={},endColumn={}", start.column, start.column.max(end.column - 1))?;
        }
    }
    let lines: Vec<_> = lines.iter().map(|line| data(line.as_ref())).collect();
    writeln!(out, "::{}", lines.join("%0A"))
}

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
