//! Findings for a terminal, with the lines that they are about.

use std::fmt::Write as _;
use std::io::{self, Write};

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::excerpt::Excerpt;
use super::{Finding, Judged, Outcome, Report, counted, printable, summary};
use podgate_input::{Place, Problem};

/// The styles of a stream: all plain where colour is unwanted, as under `NO_COLOR` or in a pipe.
#[derive(Clone, Copy, Default)]
pub struct Palette {
    pub strong: Style,
    pub bad: Style,
    pub doubtful: Style,
    pub good: Style,
    pub frame: Style,
}

impl Palette {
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

    fn of_outcome(self, outcome: Outcome) -> Style {
        match outcome {
            Outcome::Denied => self.bad,
            Outcome::Warned => self.doubtful,
            Outcome::Audited | Outcome::Waived => self.good,
        }
    }
}

pub fn print_problems(problems: &[Problem]) {
    print_as("error", |palette| palette.bad, problems);
}

/// For problems that leave the exit status alone.
pub fn print_warnings(problems: &[Problem]) {
    print_as("warning", |palette| palette.doubtful, problems);
}

fn print_as(label: &str, style: fn(Palette) -> Style, problems: &[Problem]) {
    let palette = Palette::of(&io::stderr());
    for problem in problems {
        let mut page = Page { out: String::new(), palette, accent: style(palette) };
        match &problem.place {
            Some(place) => {
                page.heading(&[label], &problem.message);
                page.snippet(place, "", None);
            }
            None => page.heading(&[label], &problem.to_string()),
        }
        anstream::eprintln!("{}", page.out);
    }
}

pub fn write(out: &mut impl Write, report: &Report, palette: Palette) -> io::Result<()> {
    write_findings(out, &report.results, palette)?;
    if report.results.iter().any(|result| result.place.is_none()) {
        summary::write(out, report, palette)
    } else {
        writeln!(out, "{}", summary::totals(report))
    }
}

pub fn write_findings(
    out: &mut impl Write,
    results: &[Judged],
    palette: Palette,
) -> io::Result<()> {
    let render = |result: &Judged| {
        let mut page = Page { out: String::new(), palette, accent: Style::new() };
        match result.place {
            _ if result.findings.is_empty() => {}
            Some(_) => page.in_file(result),
            None => page.in_cluster(result),
        }
        page.out
    };
    for batch in results.chunks(1024) {
        let rendered: Vec<String> = batch.par_iter().with_min_len(64).map(render).collect();
        rendered.iter().try_for_each(|text| out.write_all(text.as_bytes()))?;
    }
    Ok(())
}

/// Text being laid out. Whatever is given to it is made [`printable`].
struct Page {
    out: String,
    palette: Palette,
    /// The colour of the finding in hand.
    accent: Style,
}

impl Page {
    fn in_file(&mut self, result: &Judged) {
        let title = result.title();
        for finding in result.distinct_findings() {
            self.finding_heading(finding);
            if let Some(place) = &finding.place {
                let label = format!(" {title}{}", finding.provenance());
                self.snippet(place, &label, finding.help.as_deref());
            }
            self.out.push('\n');
        }
    }

    /// There is no text to show and there may be very many objects, so this is brief.
    fn in_cluster(&mut self, result: &Judged) {
        self.put(self.palette.strong, &result.title());
        if let Some(pods) = result.pods.filter(|_| result.kind != "Pod") {
            _ = write!(self.out, " ({})", counted(pods, "pod", "pods"));
        }
        self.out.push('\n');
        let findings = result.distinct_findings();
        let is_alike = |a: &&Finding, b: &&Finding| {
            (&a.rule, &a.message, a.outcome(), &a.policy, &a.exception, &a.seen_in)
                == (&b.rule, &b.message, b.outcome(), &b.policy, &b.exception, &b.seen_in)
        };
        for alike in findings.chunk_by(is_alike) {
            self.out.push_str("  ");
            self.finding_heading(alike[0]);
            let provenance = alike[0].provenance();
            for finding in alike {
                let at = format!("{}{provenance}", finding.path);
                self.out.extend(["    ", &printable(at.trim_start_matches(", ")), "\n"]);
            }
        }
        self.out.push('\n');
    }

    fn finding_heading(&mut self, finding: &Finding) {
        self.accent = self.palette.of_outcome(finding.outcome());
        self.heading(&[finding.outcome().as_str(), "[", &finding.rule, "]"], &finding.message);
    }

    fn heading(&mut self, label: &[&str], message: &str) {
        self.put(self.accent, &label.concat());
        self.out.push_str(": ");
        self.put(self.palette.strong, message);
        self.out.push('\n');
    }

    fn snippet(&mut self, place: &Place, label: &str, help: Option<&str>) {
        let Excerpt { number, column, before, marked, after, cuts } = Excerpt::of(place);
        let shown = |parts: &[&str]| printable(&parts.concat()).replace('\t', "    ");
        let (before, marked) = (shown(&[cuts[0], before]), shown(&[marked]));
        let number = number.to_string();
        let margin = " ".repeat(number.len());

        self.row(&margin, "--> ");
        _ = writeln!(self.out, "{}:{number}:{column}", printable(&place.file.name));
        self.row(&margin, " |");
        self.out.push('\n');
        self.row(&number, " | ");
        self.out.extend([&before, &marked, &shown(&[after, cuts[1]]), "\n"]);
        self.row(&margin, " | ");
        self.out.push_str(&" ".repeat(width(&before)));
        self.put(self.accent, &("^".repeat(width(&marked).max(1)) + label));
        self.out.push('\n');
        if let Some(help) = help {
            self.row(&margin, " |");
            self.out.push('\n');
            self.row(&margin, " = ");
            self.put(self.palette.strong, "help");
            self.out.extend([": ", &printable(help), "\n"]);
        }
    }

    fn row(&mut self, margin: &str, rule: &str) {
        self.styled(self.palette.frame, &[margin, rule]);
    }

    fn put(&mut self, style: Style, text: &str) {
        self.styled(style, &[&printable(text)]);
    }

    fn styled(&mut self, style: Style, parts: &[&str]) {
        if style.is_plain() {
            self.out.extend(parts.iter().copied());
        } else {
            _ = write!(self.out, "{style}{}{style:#}", parts.concat());
        }
    }
}

/// How many of a terminal's cells the text takes.
pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.width() }
}
