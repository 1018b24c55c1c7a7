//! The counts that close a report.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use podgate_kubernetes::pod_security::Level;

use super::terminal::width;
use super::{Outcome, Palette, Report, counted, printable};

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

pub fn totals(report: &Report) -> String {
    let mut all = Tally::default();
    report.results.iter().for_each(|result| all.add(result.outcome()));
    let (checked, admitted) = (counted(all.objects, "object", "objects"), all.objects - all.denied);
    format!(
        "{checked} checked: {} denied, {admitted} admitted ({} with warnings)",
        all.denied, all.warned
    )
}

/// A table by namespace, one by rule, and the totals.
pub fn write(out: &mut impl Write, report: &Report, palette: Palette) -> io::Result<()> {
    let heading = ["NAMESPACE", "MEETS", "OBJECTS", "DENIED", "WARNED"];
    write_table(out, heading, 2, by_namespace(report), palette)?;
    let heading = ["RULE", "NAMESPACES", "OBJECTS", "DENIED", "WARNED"];
    write_table(out, heading, 1, by_rule(report), palette)?;
    writeln!(out, "{}", totals(report))
}

type Row = [String; 5];

fn by_namespace(report: &Report) -> Vec<Row> {
    let mut namespaces = BTreeMap::<&str, (Tally, Option<Level>)>::new();
    for result in &report.results {
        let (tally, level) = namespaces.entry(&result.namespace).or_default();
        tally.add(result.outcome());
        *level = level.iter().chain(&result.level).min().copied();
    }
    rows(namespaces, |level| level.map_or("-", Level::as_str).into())
}

fn by_rule(report: &Report) -> Vec<Row> {
    let mut rules = BTreeMap::<&str, (Tally, BTreeSet<&str>)>::new();
    for result in &report.results {
        let mut seen = BTreeSet::new();
        for finding in result.distinct_findings().into_iter().filter(|f| seen.insert(&f.rule)) {
            let (tally, namespaces) = rules.entry(&finding.rule).or_default();
            tally.add(Some(finding.outcome()));
            namespaces.insert(&result.namespace);
        }
    }
    rows(rules, |namespaces| namespaces.len().to_string())
}

fn rows<T>(groups: BTreeMap<&str, (Tally, T)>, cell: impl Fn(T) -> String) -> Vec<Row> {
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, (tally, _))| tally.worst_first());
    let row = |(name, (tally, more)): (&str, (Tally, T))| {
        let [objects, denied, warned] = tally.cells();
        let name = if name.is_empty() { "(cluster)".into() } else { printable(name).into() };
        [name, cell(more), objects, denied, warned]
    };
    groups.into_iter().map(row).collect()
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
            .map(|row| width(&row[column]).min(WIDEST))
            .fold(heading[column].len(), usize::max)
    });
    let line = |row: &Row| {
        let cells = row.iter().zip(widths).enumerate().map(|(column, (cell, wide))| {
            let padding = " ".repeat(wide.saturating_sub(width(cell)));
            if column < words { format!("{cell}{padding}") } else { padding + cell }
        });
        cells.collect::<Vec<_>>().join("  ")
    };
    writeln!(out, "{0}{1}{0:#}", palette.strong, line(&heading.map(String::from)))?;
    rows.iter().try_for_each(|row| writeln!(out, "{}", line(row)))?;
    writeln!(out)
}
