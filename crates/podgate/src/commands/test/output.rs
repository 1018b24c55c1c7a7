//! The outcomes, for a terminal or as JUnit XML.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use podgate_engine::words::plural;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::Outcome;
use super::suite::Suite;
use crate::input::Problem;
use crate::report::printable;
use crate::status::unless_closed;

const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Junit,
}

impl Format {
    pub fn print(self, suites: &[Suite], problems: &[Problem]) -> anyhow::Result<()> {
        let mut out = anstream::stdout().lock();
        let written = match self {
            Self::Text => text(&mut out, suites, problems),
            Self::Junit => out.write_all(junit(suites, problems).to_string()?.as_bytes()),
        };
        Ok(unless_closed(written.and_then(|()| out.flush()))?)
    }
}

fn text(out: &mut impl Write, suites: &[Suite], problems: &[Problem]) -> io::Result<()> {
    for suite in suites {
        for outcome in &suite.outcomes {
            let name = format!("{}: {}", printable(&suite.name), printable(&outcome.name));
            if outcome.passed() {
                writeln!(out, "{GOOD}pass{GOOD:#}  {name}")?;
                continue;
            }
            writeln!(out, "{BAD}FAIL{BAD:#}  {name} ({})", printable(&location(outcome)))?;
            for line in outcome.differences.iter().flat_map(|paragraph| paragraph.lines()) {
                let style = match line.bytes().next() {
                    Some(b'-') => BAD,
                    Some(b'+') => GOOD,
                    _ => Style::new(),
                };
                writeln!(out, "      {style}{}{style:#}", printable(line))?;
            }
        }
    }
    let outcomes = || suites.iter().flat_map(|suite| &suite.outcomes);
    let (total, passed) = (outcomes().count(), outcomes().filter(|case| case.passed()).count());
    write!(out, "\n{total} case{}: {passed} passed, {} failed", plural(total), total - passed)?;
    match problems.len() {
        0 => writeln!(out),
        count => writeln!(out, "; {count} error{} kept others from running", plural(count)),
    }
}

fn junit(suites: &[Suite], problems: &[Problem]) -> Report {
    let mut report = Report::new("podgate test");
    for suite in suites {
        let mut cases = TestSuite::new(&suite.name);
        for outcome in &suite.outcomes {
            let mut status = TestCaseStatus::success();
            if let Some(first) = outcome.differences.first() {
                status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status.set_message(first.lines().next().unwrap_or_default());
                let details = outcome.differences.join("\n");
                status.set_description(format!("{}\n{details}", location(outcome)));
            }
            let mut case = TestCase::new(&outcome.name, status);
            case.set_classname(&suite.name);
            cases.add_test_case(case);
        }
        report.add_test_suite(cases);
    }
    // A CI system that reads only this file must still see a test that could not run.
    for problem in problems {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(problem.to_string());
        let mut unusable = TestSuite::new(&problem.file);
        unusable.add_test_case(TestCase::new("loads", status));
        report.add_test_suite(unusable);
    }
    report
}

fn location(outcome: &Outcome) -> String {
    format!("{}:{}", outcome.place.file.name, outcome.place.position().line)
}
