//! The outcomes, for a terminal or as JUnit XML.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use podgate_check::report::junit::{self, Case, Fault, FaultKind};
use podgate_check::report::printable;
use podgate_check::status::unless_closed;
use podgate_input::Problem;
use podgate_kubernetes::words::plural;

use super::{Outcome, Suite};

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
            Self::Junit => junit(&mut out, suites, problems),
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

fn junit(out: &mut impl Write, suites: &[Suite], problems: &[Problem]) -> io::Result<()> {
    let ran = suites.iter().map(|suite| junit::Suite {
        name: &suite.name,
        cases: suite.outcomes.iter().map(junit_case).collect(),
    });
    let all = Vec::from_iter(ran.chain(problems.iter().map(junit::unusable)));
    junit::write_suites(out, "podgate test", &all)
}

fn junit_case(outcome: &Outcome) -> Case<'_> {
    let details = || outcome.differences.iter().flat_map(|paragraph| paragraph.lines());
    let fault = details().next().map(|message| Fault {
        kind: FaultKind::Failure,
        rule: None,
        message,
        lines: [location(outcome)].into_iter().chain(details().map(String::from)).collect(),
    });
    Case { name: outcome.name.clone(), place: Some(&outcome.place), fault, output: Vec::new() }
}

fn location(outcome: &Outcome) -> String {
    format!("{}:{}", outcome.place.file.name, outcome.place.position().line)
}
