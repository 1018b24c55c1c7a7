//! Findings for a terminal. The last lines are the ones that get read, so denials come last.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use podgate_input::Problem;

use super::snippet::Diagnostic;
use super::{Finding, Judged, Outcome, Report, concise, counted, printable, summary};

/// With more findings of one outcome than this, they are grouped by rule.
const MANY: usize = 12;
/// How many places a group lists, unless they are denials.
const SAMPLE: usize = 3;

type Shown<'a> = (&'a Judged, &'a Finding);

/// The styles of a stream: all plain where colour is unwanted, as under `NO_COLOR` or in a pipe.
#[derive(Clone, Copy, Default)]
pub struct Palette {
    /// For headings.
    pub strong: Style,
    /// For denials and errors.
    pub bad: Style,
    /// For warnings.
    pub doubtful: Style,
    /// For what is fine.
    pub good: Style,
    /// For margins.
    pub frame: Style,
}

impl Palette {
    /// The styles that suit `stream`.
    pub fn of(stream: &impl RawStream) -> Self {
        if AutoStream::choice(stream) == ColorChoice::Never {
            return Self::default();
        }
        Self {
            strong: Style::new().bold(),
            bad: AnsiColor::Red.on_default().bold(),
            doubtful: AnsiColor::Yellow.on_default().bold(),
            good: AnsiColor::Green.on_default().bold(),
            frame: AnsiColor::BrightBlue.on_default().bold(),
        }
    }

    pub(super) fn of_outcome(self, outcome: Outcome) -> Style {
        match outcome {
            Outcome::Denied => self.bad,
            Outcome::Warned => self.doubtful,
            Outcome::Audited | Outcome::Waived => self.good,
        }
    }
}

/// Prints errors on standard error.
pub fn print_problems(problems: &[Problem]) {
    print_as("error", |palette| palette.bad, problems);
}

/// The same, for problems that leave the exit status alone.
pub fn print_warnings(problems: &[Problem]) {
    print_as("warning", |palette| palette.doubtful, problems);
}

fn print_as(heading: &str, accent: fn(Palette) -> Style, problems: &[Problem]) {
    for problem in problems {
        let (palette, place) = (Palette::of(&io::stderr()), problem.place.as_ref());
        let message = if place.is_some() { &problem.message } else { &problem.to_string() };
        let (accent, label, notes) =
            (accent(palette), problem.shows_line.then_some(""), Vec::new());
        let text =
            Diagnostic { palette, accent, heading, message, place, label, notes }.to_string();
        anstream::eprintln!("{text}");
    }
}

pub fn write(out: &mut impl Write, report: &Report, palette: Palette) -> io::Result<()> {
    if report.is_quiet {
        return write_findings(out, report, palette);
    }
    write_unjudged(out, report, palette)?;
    write_findings(out, report, palette)?;
    if report.results.iter().any(|result| result.place.is_none()) {
        return summary::write(out, report, palette);
    }
    let fixes = report.shown().filter(|(_, finding)| finding.fix.is_some()).count();
    if fixes > 0 && report.offers_fixes {
        writeln!(out, "{} waiting for --fix --unsafe-fixes", counted(fixes, "fix", "fixes"))?;
    }
    summary::write_totals(out, report)
}

fn write_unjudged(out: &mut impl Write, report: &Report, palette: Palette) -> io::Result<()> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    report.unjudged.iter().for_each(|it| by_reason.entry(&it.reason).or_default().push(it));
    let most = if report.unjudged.len() > MANY { SAMPLE } else { MANY };
    for (reason, objects) in by_reason {
        writeln!(out, "{0}not judged{0:#}: {1}", palette.doubtful, printable(reason))?;
        let lines = objects.iter().map(|it| format!("{}: {} {}", it.location(), it.kind, it.name));
        write_list(out, lines, most)?;
    }
    Ok(())
}

pub fn write_findings(out: &mut impl Write, report: &Report, palette: Palette) -> io::Result<()> {
    let (in_files, in_cluster): (Vec<_>, Vec<_>) =
        report.shown().partition(|it| it.0.place.is_some());
    let mut objects: Vec<_> = in_cluster.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).collect();
    objects.sort_by_key(|findings| findings[0].1.outcome());
    objects.into_iter().try_for_each(|findings| write_object(out, findings, palette))?;

    for outcome in [Outcome::Audited, Outcome::Warned, Outcome::Denied] {
        let findings =
            Vec::from_iter(in_files.iter().copied().filter(|it| it.1.outcome() == outcome));
        if findings.len() <= MANY {
            findings
                .iter()
                .try_for_each(|&it| writeln!(out, "{}", in_full(report, it, palette)))?;
            continue;
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        findings.into_iter().for_each(|it| groups.entry(it.1.heading()).or_default().push(it));
        for group in groups.values() {
            out.write_all(in_full(report, group[0], palette).as_bytes())?;
            let lines =
                group[1..].iter().map(|&(result, finding)| concise::placed(result, finding));
            write_list(out, lines, if outcome == Outcome::Denied { usize::MAX } else { SAMPLE })?;
        }
    }
    Ok(())
}

/// The first few of `lines`, a count of the others, and an empty line.
fn write_list(
    out: &mut impl Write,
    lines: impl ExactSizeIterator<Item = String>,
    most: usize,
) -> io::Result<()> {
    let more = lines.len().saturating_sub(most);
    lines.take(most).try_for_each(|line| writeln!(out, "  {}", printable(&line)))?;
    if more > 0 {
        writeln!(out, "  and {more} more; -o concise lists them all")?;
    }
    writeln!(out)
}

fn in_full(report: &Report, (result, finding): Shown<'_>, palette: Palette) -> String {
    let help = finding.help.iter().map(|help| ("help", help.to_string()));
    let diagnostic = Diagnostic {
        palette,
        accent: palette.of_outcome(finding.outcome()),
        heading: &concise::label(finding, Palette::default()),
        message: &finding.message,
        place: finding.place.as_ref(),
        label: Some(&format!(" {}{}", result.title(), finding.provenance())),
        notes: help.chain(report.note_on_exception(finding).map(|note| ("note", note))).collect(),
    };
    diagnostic.to_string()
}

/// A cluster's object has no text to show and there may be very many, so this is brief.
fn write_object(out: &mut impl Write, findings: &[Shown<'_>], palette: Palette) -> io::Result<()> {
    let (result, strong) = (findings[0].0, palette.strong);
    write!(out, "{strong}{}{strong:#}", printable(&result.title()))?;
    if let Some(pods) = result.pods.filter(|_| result.kind != "Pod") {
        write!(out, " ({})", counted(pods, "pod", "pods"))?;
    }
    writeln!(out)?;
    let is_alike = |(_, a): &Shown, (_, b): &Shown| {
        (&a.rule, &a.message, a.outcome(), &a.policy, &a.expired, &a.seen_in)
            == (&b.rule, &b.message, b.outcome(), &b.policy, &b.expired, &b.seen_in)
    };
    for alike in findings.chunk_by(is_alike) {
        let first = alike[0].1;
        let (label, provenance) = (concise::label(first, palette), first.provenance());
        writeln!(out, "  {label}: {strong}{}{strong:#}", printable(&first.message))?;
        for (_, finding) in alike {
            let at = format!("{}{provenance}", finding.path);
            writeln!(out, "    {}", printable(at.trim_start_matches(", ")))?;
        }
    }
    writeln!(out)
}
