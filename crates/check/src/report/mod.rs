//! What a run found, and the formats that it is printed in.

mod excerpt;
mod github;
mod html;
mod json;
pub mod junit;
mod objects;
mod result;
mod sarif;
mod summary;
mod terminal;

use std::io::{self, BufWriter, Write};

pub use objects::ObjectFormat;
use podgate_engine::Action;
pub use podgate_input::{Text, counted, printable};
pub use result::{Finding, Judged, Outcome, offered_fix};
use serde::{Serialize, Serializer};
pub use terminal::{Palette, print_problems, print_warnings};

use crate::status::{Status, unless_closed};
use podgate_input::Problem;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each finding, for a terminal
    #[default]
    Text,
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

#[derive(Debug, Default)]
pub struct Report {
    pub results: Vec<Judged>,
    pub problems: Vec<Problem>,
}

impl Report {
    pub fn status(&self) -> Status {
        match self.results.iter().all(Judged::allowed) {
            _ if !self.problems.is_empty() => Status::Failed,
            true => Status::Admitted,
            false => Status::Denied,
        }
    }

    /// Prints the results on standard output, and the problems on standard error.
    pub fn print(&self, format: Format) -> io::Result<Status> {
        // Annotations show in the log already, and a runner would read commands in a second copy.
        if format != Format::Github {
            print_problems(&self.problems);
        }
        if self.results.is_empty() && self.problems.is_empty() {
            anstream::eprintln!("note: no workloads found");
        }
        let palette = Palette::of(&io::stdout());
        print(|out| match format {
            Format::Text => terminal::write(out, self, palette),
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
        self.results
            .iter_mut()
            .for_each(|result| result.findings.retain(|f| f.action == Action::Deny));
        let palette = Palette::of(&io::stderr());
        unless_closed(terminal::write_findings(&mut io::stderr(), &self.results, palette))?;
        Ok(self.status())
    }

    /// Each distinct finding, with its object.
    pub fn findings(&self) -> impl Iterator<Item = (&Judged, &Finding)> + Clone {
        self.results.iter().flat_map(|result| {
            result.distinct_findings().into_iter().map(move |finding| (result, finding))
        })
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
