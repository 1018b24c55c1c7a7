//! The manual's reference is made from the code. `scripts/generate-reference` rewrites it, and
//! these tests fail until it has.

mod chart_values;
mod commands;
mod kinds;
mod rules;

use std::{env, fs};

use podgate_testbed::workspace;
use similar::TextDiff;

#[test]
fn the_commands_page_is_current() {
    keep_current("commands.md", "the commands' `--help`", &commands::page());
}

#[test]
fn the_kinds_page_is_current() {
    keep_current("kinds.md", "the fields' doc comments", &kinds::page());
}

#[test]
fn the_rules_page_is_current() {
    keep_current("rules.md", "each format's `rules()`", &rules::page());
}

#[test]
fn the_chart_values_page_is_current() {
    keep_current("chart-values.md", "the chart's values.yaml", &chart_values::page());
}

#[test]
fn the_metrics_page_is_current() {
    let rows = podgate_server::metrics()
        .into_iter()
        .map(|metric| [format!("`{}`", metric.name), metric.kind, metric.help.into()]);
    let page = format!(
        "# Metrics\n\n\
         `podgate serve` exposes these. [Monitoring](../guides/monitoring.md) tells how to collect \
         them.\n\n{}",
        table(["Metric", "Type", "Meaning"], rows)
    );
    keep_current("metrics.md", "the server's metrics", &page);
}

fn keep_current(name: &str, source: &str, page: &str) {
    let path = workspace().join("docs/reference").join(name);
    let page = format!(
        "<!-- Generated from {source} by scripts/generate-reference. Do not edit. -->\n{}\n",
        page.trim_end()
    );
    if env::var_os("PODGATE_WRITE_REFERENCE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let committed = fs::read_to_string(&path).unwrap_or_default();
    assert!(
        committed == page,
        "docs/reference/{name} is out of date: run scripts/generate-reference\n{}",
        TextDiff::from_lines(&committed, &page).unified_diff()
    );
}

/// A Markdown table, and the blank line after it.
fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| {
        let cells = cells.map(|cell| cell.replace('|', "\\|").replace('\n', " "));
        format!("| {} |\n", cells.join(" | "))
    };
    let top = [header, ["---"; N]].map(|cells| cells.map(String::from));
    top.into_iter().chain(rows).map(line).collect::<String>() + "\n"
}
