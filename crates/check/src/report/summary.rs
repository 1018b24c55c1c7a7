//! The counts that close a report.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use podgate_kubernetes::pod_security::Level;
use unicode_width::UnicodeWidthStr;

use super::{Judged, Outcome, Palette, Report, counted, printable};

/// Objects, by the outcome of their sternest finding.
#[derive(Default)]
struct Tally {
    objects: usize,
    denied: usize,
    warned: usize,
}

impl Tally {
    fn add(&mut self, outcome: Option<Outcome>) {
        self.objects += 1;
        self.denied += usize::from(outcome == Some(Outcome::Denied));
        self.warned += usize::from(outcome == Some(Outcome::Warned));
    }

    fn cells(&self) -> [String; 3] {
        [self.objects, self.denied, self.warned].map(|count| count.to_string())
    }

    fn worst_first(&self) -> impl Ord + use<> {
        Reverse((self.denied, self.warned))
    }
}

/// The line that says what was in force, and the one that counts everything.
pub fn write_totals(out: &mut impl Write, report: &Report) -> io::Result<()> {
    report.about.iter().try_for_each(|about| writeln!(out, "{}", printable(&about.in_force())))?;
    let mut all = Tally::default();
    report.results.iter().for_each(|result| all.add(result.outcome()));
    let (checked, admitted) = (counted(all.objects, "object", "objects"), all.objects - all.denied);
    write!(
        out,
        "{checked} checked: {} denied, {admitted} admitted ({} with warnings)",
        all.denied, all.warned
    )?;
    besides(report).try_for_each(|(count, what)| write!(out, "; {count} {what}"))?;
    writeln!(out)
}

/// What else there is to count, beside the objects that were judged.
pub fn besides(report: &Report) -> impl Iterator<Item = (usize, &'static str)> {
    let with_exceptions =
        report.results.iter().filter(|it| it.findings.iter().any(|it| it.exception.is_some()));
    let findings = with_exceptions.flat_map(Judged::distinct_findings);
    let waived = findings.filter(|it| it.outcome() == Outcome::Waived && !it.is_repeat).count();
    let baselined = report.results.iter().map(|result| result.baselined).sum();
    let counts = [
        (waived, "finding waived", "findings waived"),
        (baselined, "finding in the baseline", "findings in the baseline"),
        (report.unjudged.len(), "not judged", "not judged"),
        (report.problems.len(), "error", "errors"),
    ];
    let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
    counts.map(|(count, one, many)| (count, if count == 1 { one } else { many }))
}

/// The Pod Security level that each namespace meets. A workload that was not read could meet any
/// level, and one that could not even be parsed could be in any namespace.
pub fn levels(report: &Report) -> BTreeMap<&str, &'static str> {
    let mut lowest = BTreeMap::<&str, Level>::new();
    for (result, level) in report.results.iter().filter_map(|it| Some((it, it.level?))) {
        lowest.entry(&result.namespace).and_modify(|it| *it = level.min(*it)).or_insert(level);
    }
    let unread: BTreeSet<_> = report.unjudged.iter().map(|object| &*object.namespace).collect();
    let word = |(namespace, level): (_, Level)| {
        let is_whole = report.problems.is_empty() && !unread.contains(namespace);
        (namespace, if is_whole || level == Level::Privileged { level.as_str() } else { "unknown" })
    };
    lowest.into_iter().map(word).collect()
}

/// A table by namespace, one by rule, and the totals.
pub fn write(out: &mut impl Write, report: &Report, palette: Palette) -> io::Result<()> {
    let heading = ["NAMESPACE", "MEETS", "OBJECTS", "DENIED", "WARNED"];
    write_table(out, heading, 2, by_namespace(report), palette)?;
    let heading = ["RULE", "NAMESPACES", "OBJECTS", "DENIED", "WARNED"];
    write_table(out, heading, 1, by_rule(report), palette)?;
    write_totals(out, report)
}

type Row = [String; 5];

fn by_namespace(report: &Report) -> Vec<Row> {
    let (mut namespaces, levels) = (BTreeMap::<&str, Tally>::new(), levels(report));
    for result in &report.results {
        namespaces.entry(&result.namespace).or_default().add(result.outcome());
    }
    rows(
        namespaces
            .into_iter()
            .map(|(name, tally)| (name, tally, levels.get(name).unwrap_or(&"-").to_string())),
    )
}

fn by_rule(report: &Report) -> Vec<Row> {
    let mut rules = BTreeMap::<Cow<'_, str>, (Tally, BTreeSet<&str>)>::new();
    for result in &report.results {
        let mut seen = BTreeSet::new();
        let findings =
            result.distinct_findings().into_iter().filter(|it| it.outcome() != Outcome::Waived);
        for finding in findings.filter(|it| seen.insert(it.heading())) {
            let (tally, namespaces) = rules.entry(finding.heading()).or_default();
            tally.add(Some(finding.outcome()));
            namespaces.insert(&result.namespace);
        }
    }
    rows(
        rules
            .into_iter()
            .map(|(rule, (tally, namespaces))| (rule, tally, namespaces.len().to_string())),
    )
}

fn rows(groups: impl Iterator<Item = (impl AsRef<str>, Tally, String)>) -> Vec<Row> {
    let mut groups: Vec<_> = groups.collect();
    groups.sort_by_key(|(_, tally, _)| tally.worst_first());
    let rows = groups.into_iter().map(|(name, tally, more)| {
        let ([objects, denied, warned], name) = (tally.cells(), name.as_ref());
        let name = if name.is_empty() { "(cluster)".into() } else { printable(name).into() };
        [name, more, objects, denied, warned]
    });
    rows.collect()
}

/// The first `words` columns are aligned to the left, and the rest, being numbers, to the right.
fn write_table(
    out: &mut impl Write,
    heading: [&str; 5],
    words: usize,
    rows: Vec<Row>,
    palette: Palette,
) -> io::Result<()> {
    // A namespace's name has at most 63 characters; a longer one may not widen every row.
    const WIDEST: usize = 63;
    if rows.is_empty() {
        return Ok(());
    }
    let widths: [usize; 5] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| row[column].width().min(WIDEST))
            .fold(heading[column].len(), usize::max)
    });
    let line = |row: &Row| {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, wide))| {
            let padding = " ".repeat(wide.saturating_sub(cell.width()));
            if column < words { format!("{cell}{padding}") } else { padding + cell }
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    writeln!(out, "{0}{1}{0:#}", palette.strong, line(&heading.map(String::from)))?;
    rows.iter().try_for_each(|row| writeln!(out, "{}", line(row)))?;
    writeln!(out)
}
