//! What a run found, and the formats that it is printed in.

mod about;
mod concise;
mod excerpt;
mod github;
mod html;
mod identity;
mod json;
pub mod junit;
mod objects;
mod repeats;
mod result;
mod sarif;
mod snippet;
mod summary;
mod terminal;

use std::borrow::Borrow;
use std::io::{self, BufWriter, Write};

pub use about::About;
pub(crate) use identity::Identity;
pub use objects::ObjectFormat;
pub use podgate_input::{Text, counted, printable};
pub use result::{Finding, Judged, Outcome, Unjudged, offered_fix};
use serde::{Serialize, Serializer};
pub use terminal::{Palette, print_problems, print_warnings};

use crate::status::{Status, unless_closed};
use podgate_input::Problem;

/// How a report is printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Findings with their lines, grouped if there are many
    #[default]
    Text,
    /// One line for each finding
    Concise,
    /// Only the counts by namespace and by rule
    Summary,
    /// One result for each object
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// JUnit XML, with a test case for each object
    Junit,
    /// GitHub Actions annotations
    Github,
    /// One self-contained page
    Html,
}

/// What a run found.
#[derive(Debug, Default)]
pub struct Report {
    /// The objects that were judged.
    pub results: Vec<Judged>,
    /// Those that lead to pods which were not.
    pub unjudged: Vec<Unjudged>,
    /// The inputs that could not be used.
    pub problems: Vec<Problem>,
    /// See [`describe`](Self::describe).
    pub about: Option<About>,
    /// Whether the formats that people read show only denials.
    pub is_quiet: bool,
    /// Whether to say how many findings `--fix` could mend.
    pub offers_fixes: bool,
}

impl Report {
    /// The worst thing that happened.
    pub fn status(&self) -> Status {
        match self.results.iter().all(Judged::allowed) {
            _ if !self.problems.is_empty() => Status::Failed,
            true => Status::Admitted,
            false => Status::Denied,
        }
    }

    /// Adds an error for each object that is denied because podgate could not ask a registry or
    /// the cluster. That is no verdict on the object.
    pub fn count_failed_look_ups(&mut self) {
        for result in &self.results {
            let is_failure =
                |it: &&Finding| it.is_failed_look_up() && it.outcome() == Outcome::Denied;
            let Some(finding) = result.findings.iter().find(is_failure) else { continue };
            self.problems.push(match &finding.place {
                Some(place) => Problem::at(place.clone(), &finding.message),
                None => Problem::of_file(result.full_title(), &finding.message),
            });
        }
    }

    /// Prints the results on standard output, and the problems on standard error.
    pub fn print(&self, format: Format) -> io::Result<Status> {
        // Annotations show in the log already, and a runner would read commands in a second copy.
        if format != Format::Github {
            print_problems(&self.problems);
        }
        if self.results.is_empty()
            && self.problems.is_empty()
            && self.unjudged.is_empty()
            && !self.is_quiet
        {
            anstream::eprintln!("note: no workloads found");
        }
        let palette = Palette::of(&io::stdout());
        print(|out| match format {
            Format::Text => terminal::write(out, self, palette),
            Format::Concise => concise::write(out, self, palette),
            Format::Summary => summary::write(out, self, palette),
            Format::Json => json::write(out, self),
            Format::Sarif => sarif::write(out, self),
            Format::Junit => junit::write(out, self),
            Format::Github => github::write(out, self),
            Format::Html => html::write(out, self),
        })?;
        Ok(self.status())
    }

    /// Prints the denials and problems on standard error, for a command whose output is manifests.
    pub fn print_denials(mut self) -> io::Result<Status> {
        print_problems(&self.problems);
        self.is_quiet = true;
        let palette = Palette::of(&io::stderr());
        unless_closed(terminal::write_findings(&mut BufWriter::new(io::stderr()), &self, palette))?;
        Ok(self.status())
    }

    /// Each distinct finding that no exception waives, with its object.
    pub fn findings(&self) -> impl Iterator<Item = (&Judged, &Finding)> + Clone {
        self.results.iter().flat_map(|result| {
            let findings = result.distinct_findings().into_iter();
            let news = findings.filter(|it| !it.is_repeat && it.outcome() != Outcome::Waived);
            news.map(move |finding| (result, finding))
        })
    }

    /// Those of them that a person asked to see.
    fn shown(&self) -> impl Iterator<Item = (&Judged, &Finding)> {
        self.findings().filter(|(_, it)| !self.is_quiet || it.outcome() == Outcome::Denied)
    }
}

/// `a`, `a and b`, or `a, b, c and 2 more`.
fn some_of(names: &[impl Borrow<str>]) -> String {
    match names {
        [] | [_] => names.join(""),
        [first @ .., last] if names.len() <= 4 => {
            format!("{} and {}", first.join(", "), last.borrow())
        }
        _ => format!("{} and {} more", names[..3].join(", "), names.len() - 3),
    }
}

/// Writes to standard output, for as long as something reads it.
pub fn print(
    write: impl FnOnce(&mut BufWriter<io::StdoutLock<'_>>) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    unless_closed(write(&mut out).and_then(|()| out.flush()))
}

/// A list whose items are made as they are written, so that a large one is never held.
struct Streamed<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for Streamed<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}
