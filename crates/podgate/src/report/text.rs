//! Findings for a terminal, with the lines that they are about.

use std::io::{self, Write};

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use foldhash::HashSet;
use podgate_engine::Action;
use rayon::prelude::*;

use super::{Finding, Judged, Report};
use crate::input::{Place, Problem};

/// A longer line, as in minified JSON, is named but not shown.
const MAX_SNIPPET_BYTES: usize = 1000;

pub fn renderer(stream: &impl RawStream) -> Renderer {
    if AutoStream::choice(stream) == ColorChoice::Never {
        Renderer::plain()
    } else {
        Renderer::styled()
    }
}

pub fn print_problems(problems: &[Problem]) {
    let renderer = renderer(&io::stderr());
    for problem in problems {
        let group = match problem.place.as_ref().and_then(|place| snippet(place, None)) {
            Some(snippet) => Level::ERROR.primary_title(&problem.message).element(snippet),
            None => Group::with_title(Level::ERROR.primary_title(problem.to_string())),
        };
        anstream::eprintln!("{}\n", renderer.render(&[group]));
    }
}

pub fn write(out: &mut impl Write, report: &Report, renderer: &Renderer) -> io::Result<()> {
    write_findings(out, &report.results, renderer)?;
    let denied = report.results.iter().filter(|result| !result.allowed()).count();
    let warns = |result: &&Judged| {
        result.allowed() && result.findings.iter().any(|f| f.action == Action::Warn)
    };
    let (total, warned) = (report.results.len(), report.results.iter().filter(warns).count());
    let noun = if total == 1 { "object" } else { "objects" };
    writeln!(
        out,
        "{total} {noun} checked: {denied} denied, {} admitted ({warned} with warnings)",
        total - denied
    )
}

pub fn write_findings(
    out: &mut impl Write,
    results: &[Judged],
    renderer: &Renderer,
) -> io::Result<()> {
    for batch in results.chunks(256) {
        let rendered: Vec<String> =
            batch.par_iter().map(|result| render(result, renderer)).collect();
        rendered.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
    }
    Ok(())
}

fn render(result: &Judged, renderer: &Renderer) -> String {
    // Two policies that object to one field for one reason are shown once, by the sterner.
    let mut findings: Vec<&Finding> = result.findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.action));
    let mut shown = HashSet::default();
    findings.retain(|finding| shown.insert((&finding.rule, &finding.path, &finding.message)));
    findings.iter().map(|finding| renderer.render(&[group(result, finding)]) + "\n\n").collect()
}

fn group<'a>(result: &Judged, finding: &'a Finding) -> Group<'a> {
    let level = match finding.action {
        Action::Deny => Level::ERROR.with_name("denied"),
        Action::Warn => Level::WARNING,
        Action::Audit => {
            Level::NOTE.with_name(if finding.exception.is_some() { "waived" } else { "audit" })
        }
    };
    let mut subject = format!("{} {}", result.kind, result.name);
    match (&finding.exception, finding.policy.as_str()) {
        (Some(exception), _) => subject += &format!(", exception {exception}"),
        (None, "") => {}
        (None, policy) => subject += &format!(", policy {policy}"),
    }
    let title = level.primary_title(&finding.message).id(&finding.rule);
    let group = match finding.place.as_ref() {
        Some(place) => match snippet(place, Some(subject.clone())) {
            Some(snippet) => title.element(snippet),
            None => {
                let origin = annotate_snippets::Origin::path(&place.file.name);
                let position = place.position();
                title.element(origin.line(position.line).char_column(position.column))
            }
        },
        None => {
            title.element(Level::NOTE.no_name().message(format!("{subject}: {}", finding.path)))
        }
    };
    group.elements(finding.help.as_ref().map(|help| Level::HELP.message(help)))
}

/// The first line of `place`, marked.
fn snippet(place: &Place, label: Option<String>) -> Option<Snippet<'_, Annotation<'_>>> {
    let (source, line) = (&place.file.source, place.position().line);
    let bytes = source.line(line).filter(|bytes| bytes.len() <= MAX_SNIPPET_BYTES)?;
    let within = |offset| {
        source.text().floor_char_boundary(offset).clamp(bytes.start, bytes.end) - bytes.start
    };
    let mark =
        AnnotationKind::Primary.span(within(place.span.start)..within(place.span.end)).label(label);
    Some(
        Snippet::source(&source.text()[bytes])
            .line_start(line)
            .path(&place.file.name)
            .annotation(mark),
    )
}
