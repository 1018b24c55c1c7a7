//! One line for each finding, as compilers print them and editors read them.

use std::io::{self, Write};

use super::{Finding, Judged, Palette, Report, printable, summary};

pub fn write(out: &mut impl Write, report: &Report, palette: Palette) -> io::Result<()> {
    for object in report.unjudged.iter().filter(|_| !report.is_quiet) {
        let line = format!(
            "{}: not judged: {} {}: {}",
            object.location(),
            object.kind,
            object.name,
            object.reason
        );
        writeln!(out, "{}", printable(&line))?;
    }
    let mut findings: Vec<_> = report.shown().collect();
    findings.sort_by_key(|(_, finding)| finding.outcome());
    for (result, finding) in findings {
        let (at, label) = (location(result, finding), label(finding, palette));
        writeln!(out, "{}: {label}: {}", printable(&at), printable(&words(result, finding)))?;
    }
    // Standard output holds only lines of the one form.
    if !report.is_quiet {
        out.flush()?;
        summary::write_totals(&mut io::stderr(), report)?;
    }
    Ok(())
}

/// `denied[RULE]`.
pub fn label(finding: &Finding, palette: Palette) -> String {
    let (outcome, style) = (finding.outcome().as_str(), palette.of_outcome(finding.outcome()));
    format!("{style}{outcome}[{}]{style:#}", printable(&finding.rule))
}

/// The line without its label, for a list of findings that share one.
pub fn placed(result: &Judged, finding: &Finding) -> String {
    format!("{}: {}", location(result, finding), words(result, finding))
}

fn location(result: &Judged, finding: &Finding) -> String {
    finding.place.as_ref().map_or_else(|| result.full_title(), ToString::to_string)
}

fn words(result: &Judged, finding: &Finding) -> String {
    format!("{} ({}{})", finding.message, result.title(), finding.provenance())
}
